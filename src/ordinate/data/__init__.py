"""From what users pass to coded rows and their sums, with every check on the data."""
