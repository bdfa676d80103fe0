"""Sparse tables, with labels."""

import pandas as pd
from scipy import sparse

NO_NAMES = "A Matrix Market file has no named columns, so it is analysed whole. Drop the options that name one."


def numbered(matrix: sparse.sparray) -> pd.DataFrame:
    return sparse_frame(matrix, *(pd.RangeIndex(1, length + 1) for length in matrix.shape))


def sparse_frame(matrix: sparse.sparray, rows: pd.Index, columns: pd.Index) -> pd.DataFrame:
    # pandas fills a frame of sparse floats with NaN, so each column is rebuilt around zeros.
    frame = pd.DataFrame.sparse.from_spmatrix(sparse.csc_array(matrix, dtype=float))
    arrays = (column.array for _, column in frame.items())
    zeroed = (pd.arrays.SparseArray(array.sp_values, array.sp_index, 0.0) for array in arrays)
    return pd.DataFrame(dict(enumerate(zeroed)), copy=False).set_axis(rows).set_axis(columns, axis=1)
