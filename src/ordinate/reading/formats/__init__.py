"""One reader for each kind of file. Each gives column names and chunks of cells, and interprets nothing."""
