"""Reading tables, writing results, the model format and the report."""
