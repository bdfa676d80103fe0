"""From what users pass to core tables and their labels, with every check on the data."""
