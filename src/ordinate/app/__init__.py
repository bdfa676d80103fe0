"""The window: a local server whose pages show a study, and turn clicks into changes of its options."""
