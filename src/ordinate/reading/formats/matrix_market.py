"""Matrix Market files, which stay sparse."""

import io
import re

import scipy  # Its subpackages load on first use.
from scipy import sparse

from ordinate.messages import InputError
from ordinate.reading import limits
from ordinate.reading.sources import Source

_EMPTY = "Leave out the empty ones."


def read_matrix_market(source: Source, transpose: bool = False) -> sparse.csr_array:
    data = source.path.read_bytes()
    with source.read_as("Matrix Market", ValueError, OverflowError):
        rows, columns, entries, layout, field, _ = scipy.io.mminfo(io.BytesIO(data))
    remedy = "Check the line of sizes at the top of the file."
    limits.within(rows, limits.SPARSE_ROWS, "The matrix has {} rows", remedy)
    limits.within(columns, limits.SPARSE_COLUMNS, "The matrix has {} columns", remedy)
    # Each row and column takes memory, even if it is empty.
    limits.within(rows, max(entries, 5_000_000), f"The matrix has {{}} rows for {entries:,} entries", _EMPTY)
    limits.within(columns, max(entries, 200_000), f"The matrix has {{}} columns for {entries:,} entries", _EMPTY)
    # The reader allocates what the header promises, so a false promise is caught first.
    if entries > len(data) or (layout == "array" and rows * columns > len(data)):
        raise InputError(f"{source.name} is too short for the {entries:,} entries that it announces. {remedy}")
    if field == "complex":
        raise InputError(f"{source.name} holds complex numbers, and only real ones can be analysed.")
    if field.endswith("integer"):
        # R writes 100000 as 1e+05, and SciPy's reader of integers would stop at the "e".
        data = re.sub(rb"(?i)(unsigned-)?integer", b"real", data, count=1)
    with source.read_as("Matrix Market", ValueError, OverflowError):
        matrix = scipy.io.mmread(io.BytesIO(data))
    del data
    matrix = sparse.csr_array(matrix.T if transpose else matrix)
    if field.endswith("integer") and (abs(matrix.data) <= 2**53).all() and (matrix.data.round() == matrix.data).all():
        matrix.data = matrix.data.astype("int64")  # The matrix's own astype would sort and copy every entry.
    return matrix
