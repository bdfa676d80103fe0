"""Sparse tables, with labels."""

import pandas as pd
from scipy import sparse

from ordinate.data.frames import sparse_frame

NO_NAMES = "A Matrix Market file has no named columns, so it is analysed whole. Drop the options that name one."


def numbered(matrix: sparse.sparray) -> pd.DataFrame:
    return sparse_frame(matrix, *(pd.RangeIndex(1, length + 1) for length in matrix.shape))
