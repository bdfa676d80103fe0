"""Results and models out: tables, the report and the model file."""
