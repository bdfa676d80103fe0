"""Where coded rows lack a value."""

import numpy as np

from ordinate.data.categories import MISSING
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Mask
from ordinate.linalg.coded import UNSEEN, Coded, numbers_of
from ordinate.linalg.tables import Dense, Sparse


def lacks_numbers_early(rows: Rows) -> bool:
    """Whether the first rows show a gap among the numbers, as most tables that have one do."""
    numbers = numbers_of(rows.table)
    return isinstance(numbers, Dense) and bool(np.isnan(numbers.values[:100]).any())


def never_together(missing: Mask) -> tuple[int, int] | None:
    """The first two columns of which no row has both, if there are such. `missing` marks the gaps by row and column."""
    present = np.packbits(~missing.T, axis=1)
    counts = len(missing) - np.bitwise_count(present).sum(axis=1, dtype=np.intp)
    for one in np.flatnonzero(2 * counts >= len(missing)):  # One of the two must lack half of the rows.
        others = np.flatnonzero(counts >= len(missing) - counts[one])
        if len(apart := others[~(present[others] & present[one]).any(axis=1) & (others != one)]):
            return int(one), int(apart[0])
    return None


def missing_cells(rows: Rows, gaps: Mask) -> Mask:
    """Mark gaps by row and variable, numbers first. `gaps` marks the categories that stand for a missing answer."""
    table, encoding = rows.table, rows.encoding
    numbers, width = numbers_of(table), len(encoding.numeric)
    missing = np.zeros((len(rows), width + len(encoding.variables)), dtype=bool, order="F")
    if isinstance(numbers, Sparse) and not np.isfinite(numbers.values.data).all():
        encoding.refuse_gaps(rows.frame)
    if isinstance(numbers, Dense) and numbers.values.dtype.kind == "f":
        missing[:, :width] = ~np.isfinite(numbers.values)
        if missing.any():
            rows.frame.refuse_infinite(numbers.values, encoding.find(rows.frame))
    ends = width + np.cumsum([len(variable.levels) for variable in encoding.variables], dtype=np.intp)
    for at, codes in enumerate(table.codes if isinstance(table, Coded) else ()):
        variable = encoding.variables[at]
        if gaps[ends[at] - 1]:
            missing[:, width + at] = codes == len(variable.levels) - 1
        elif variable.levels[-1] != MISSING and codes.min(initial=0) == UNSEEN:  # The fit saw no gap there.
            missing[:, width + at] = rows.frame.column(encoding.find(rows.frame)[width + at]).isna()
    return missing
