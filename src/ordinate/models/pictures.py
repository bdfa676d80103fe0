"""The plotting methods of the models."""


class Pictures:
    """`plot`, `plot_scree` and `plot_contributions`."""
