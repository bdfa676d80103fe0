"""What the cells of a file mean: the same rules for every format and every size."""
