"""Blank cells in a table of counts, which are zeros only where something vouches for that."""

import numpy as np
import pandas as pd

from ordinate.data.margins import adds_up, says_total
from ordinate.linalg.arrays import Mask, Matrix
from ordinate.messages import Words, counted
from ordinate.reading.file_table import FileTable


def with_confirmed_zeros(table: FileTable) -> tuple[pd.DataFrame, Words]:
    """The table, with zeros for its blanks if its totals confirm them all, and a message about any gap left."""
    frame, fault = table.frame(), table.gap_among(table.numbers)
    if not fault:
        return frame, ""
    blank, filled = frame[table.numbers].isna().to_numpy(), table.frame(blank_as_zero=True)
    counts = filled[table.numbers].to_numpy(float)
    confirmed = _summed(counts, frame.index)[None, :] | _summed(counts.T, pd.Index(table.numbers))[:, None]
    if np.isnan(counts).any() or not confirmed[blank].all():
        return frame, fault
    table.remarks.append(f"read {counted(blank.sum(), 'blank cell')} as 0, which the totals confirm")
    return filled, ""


def _summed(counts: Matrix, labels: pd.Index) -> Mask:
    """The columns that add up to a first or last row of totals."""
    for position in (-1, 0):
        if says_total(labels[position]):
            total, others = counts[position], counts.sum(axis=0) - counts[position]
            # Whole counts are not rounded, so a difference of 1 is a count that is missing.
            rounded = (counts % 1).any() and adds_up(total, others, len(counts) - 1, closely=True)
            return np.asarray(rounded | (total == others))
    return np.zeros(counts.shape[1], bool)
