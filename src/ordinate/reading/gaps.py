"""Blank cells in a table of counts, which are zeros only where something vouches for that."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ordinate.data.margins import adds_up, says_total
from ordinate.doubts import Choice, ask, leaving_out
from ordinate.linalg.arrays import Mask, Matrix
from ordinate.messages import counted
from ordinate.reading.file_table import FileTable


def with_confirmed_zeros(table: FileTable) -> pd.DataFrame:
    """Give the table, with zeros for its blanks if its totals confirm them all."""
    frame = table.frame()
    ends = [frame.index[0], frame.index[-1], *table.numbers[:1], *table.numbers[-1:]]
    if not any(map(says_total, ends)) or not table.first_gap(table.numbers)[0]:
        return frame
    blank, filled = frame[table.numbers].isna().to_numpy(), table.frame(blank_as_zero=True)
    counts = filled[table.numbers].to_numpy(float)
    confirmed = _summed(counts, frame.index)[None, :] | _summed(counts.T, pd.Index(table.numbers))[:, None]
    if np.isnan(counts).any() or not confirmed[blank].all():
        return frame
    table.remarks.append(f"read {counted(blank.sum(), 'blank cell')} as 0, which the totals confirm")
    return filled


def require_counts(table: FileTable, names: Sequence[str]) -> None:
    """Ask what the gaps in these columns of counts mean, if they have any."""
    gap, is_blank = table.first_gap(names)
    if gap:
        gapped = [name for name in names if table.has_gaps(name)]
        raise ask(
            "blank_counts",
            f"A count is missing: {gap}. Fill it in, or say what such cells mean.",
            gapped,
            Choice("A blank means 0", {"blank_as_zero": True}) if is_blank else None,
            leaving_out(gapped) if len(gapped) <= max(3, len(names) / 10) else None,
            Choice("These are measurements, whose gaps can be imputed", {"analysis": "pca"}),
        )


def _summed(counts: Matrix, labels: pd.Index) -> Mask:
    """Give the columns that add up to a first or last row of totals."""
    for position in (-1, 0):
        if says_total(labels[position]):
            total, others = counts[position], counts.sum(axis=0) - counts[position]
            # Whole counts are not rounded, so a difference of 1 is a count that is missing.
            rounded = (counts % 1).any() and adds_up(total, others, len(counts) - 1, closely=True)
            return np.asarray(rounded | (total == others))
    return np.zeros(counts.shape[1], bool)
