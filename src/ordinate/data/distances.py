"""The distances between rows: how each codes a table, and the checks on distances that a user gives."""

from dataclasses import replace

import numpy as np

from ordinate.data.counts import Counts, refuse_gaps
from ordinate.data.frames import Frame
from ordinate.data.matching import are_positions, of_one_type
from ordinate.data.transformations import NEGATIVE_LOGARITHM, refuse_cells, refuse_zeros, row_totals, transformed
from ordinate.linalg.arrays import Codes, Mask, Matrix
from ordinate.linalg.tables import Dense, Sparse, table_of
from ordinate.messages import InputError, Message, counted, listed

DISTANCES = {
    "braycurtis": "Bray-Curtis distances",
    "jaccard": "Jaccard distances of presences",
    "hellinger": "Hellinger distances",
    "aitchison": "Aitchison distances",
    "euclidean": "Euclidean distances",
    "precomputed": "the given distances",
}
OF_COUNTS = ("braycurtis", "jaccard", "hellinger", "aitchison")
BY_PAIRS = ("braycurtis", "jaccard", "precomputed")
"""These need the distance of every pair of rows. The others are Euclidean on a coded table."""
MOST_ROWS = 30_000
"""The pairs of so many rows take 3.6 GB."""
NEEDS_COUNTS = Message.of(
    "This distance cannot take negative values. For signed measurements use {option:distance=euclidean}."
)
_ROUNDING = 1e-6
"""Given distances may be off by this share of the largest, as those in single precision are."""


def require_pairs(rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError.of(
            "The distances between all pairs of {:,} rows would take {:,.1f} GB, and the limit is {:,} rows. Analyse "
            "some of the rows, or use {option:distance=hellinger} or {option:distance=aitchison}, which have no limit.",
            rows,
            4 * rows**2 / 1e9,
            MOST_ROWS,
        )


def coded_for(
    distance: str, frame: Frame, columns: Codes, transformation: str | None, adds_one: bool | None
) -> tuple[Dense | Sparse, Mask, bool]:
    """Give the table that a distance compares, the rows that have anything to compare, and `adds_one`.

    Aitchison's distance takes the logarithms of whole counts plus 1, and of fractions as they are. `adds_one` says
    which a fit did, and is None for the fit itself.
    """
    labels = replace(frame.columns, index=frame.columns.index[columns])
    frame = Frame(frame.numbers(columns, "Leave it out, or make it the index."), frame.rows, labels)
    frame = transformed(frame, every := np.arange(len(columns)), transformation)
    if distance not in OF_COUNTS:
        if not np.isfinite(frame.numbers(every).sum()):
            refuse_gaps(frame, every)
        is_filled = row_totals(frame, every) > 0 if transformation == "profile" else np.ones(len(frame), dtype=bool)
    else:
        counts = Counts.read(frame, every, NEGATIVE_LOGARITHM if transformation == "log" else NEEDS_COUNTS)
        is_filled, adds_one = counts.row_totals > 0, counts.are_whole if adds_one is None else adds_one
        if distance == "aitchison":
            frame = _logarithms(frame, counts, adds_one)
        for step in {"jaccard": ["presence"], "hellinger": ["profile", "sqrt"]}.get(distance, []):
            frame = transformed(frame, every, step)
    return table_of(frame.numbers(every)), is_filled, bool(adds_one)


def _logarithms(frame: Frame, counts: Counts, adds_one: bool) -> Frame:
    every, filled = np.arange(len(frame.columns)), np.flatnonzero(counts.row_totals)
    if adds_one:
        if not counts.are_whole:
            raise InputError("The model took the logarithms of whole counts plus 1. Pass counts, and no fractions.")
        return transformed(frame, every, "log1p")
    remedy = "Pass the whole counts, to which 1 is added, or use {option:distance=hellinger}."
    refuse_zeros(frame.take(filled), every, "Aitchison's distance cannot take fractions with zeros", remedy)
    values = table_of(counts.values).minus(0.0)
    values[filled] = np.log(values[filled])
    return replace(frame, data=values)


def square_of(frame: Frame) -> Frame:
    """Give a table of distances with its columns in the order of its rows. `checked_strip` looks at its values."""
    if len(frame) != len(frame.columns):
        raise InputError.of(
            "{option:distance=precomputed} needs a square table, but this one has {} and {}. Give a row and a column "
            "for each sample, or name another distance.",
            counted(len(frame), "row"),
            counted(len(frame.columns), "column"),
        )
    order, labels = np.arange(len(frame)), (frame.rows.index, frame.columns.index)
    if not any(map(are_positions, labels)) and labels[0].nlevels == labels[1].nlevels:
        rows, columns = of_one_type(*labels)
        if not rows.equals(columns) and (is_found := rows.isin(columns)).any():
            if not (is_found.all() and rows.is_unique):
                odd = labels[0][~is_found | rows.duplicated()]
                raise InputError(f"The row {listed(odd)} of the distances has no column of its own. Label both alike.")
            order = columns.get_indexer(rows)
    return Frame(given_distances(frame, order), frame.rows, replace(frame.columns, index=labels[1][order]))


def given_distances(frame: Frame, columns: Codes) -> Matrix:
    values = frame.numbers(columns, "Distances must be numbers. If the column names the rows, make it the index.")
    if not isinstance(values, np.ndarray):
        raise InputError(
            "A sparse table of distances is incomplete. Pass a dense one, with the distance of every pair."
        )
    return values


def refuse_unsound(frame: Frame, columns: Codes) -> None:
    """Name a distance that is missing, infinite or negative."""
    values = given_distances(frame, columns)
    if values.size and not 0 <= values.min() <= values.max() < np.inf:
        refuse_cells(frame, columns, ~np.isfinite(values), "The distances are incomplete", "Give one for every pair.")
        refuse_cells(frame, columns, values < 0, "A distance is negative", "Distances must be zero or more.")


def checked_strip(frame: Frame, rows: slice, out: Matrix) -> None:
    """Copy the distances of these rows to those up to the last of them, and compare them with their mirror images."""
    values, stop = frame.data, rows.stop
    assert isinstance(values, np.ndarray)
    stored = values.T if values.flags.f_contiguous else values
    out[:] = stored[rows, :stop]
    mirror, largest = stored[:stop, rows].T, out.max()
    if 0 <= out.min() <= largest < np.inf and not out[:, rows].diagonal().any() and np.array_equal(out, mirror):
        return
    own, earlier = np.arange(rows.start, stop), np.arange(stop)
    below, above = (_part(frame, *sides) for sides in ((own, earlier), (earlier, own)))
    refuse_unsound(below, earlier)
    refuse_unsound(above, own - rows.start)
    is_diagonal = own[:, None] == earlier
    remedy = "If these are similarities, turn them into distances."
    refuse_cells(below, earlier, is_diagonal & (out > _ROUNDING * largest), "A row must be at 0 from itself", remedy)
    if len(cells := np.argwhere(np.abs(out - mirror) > _ROUNDING * largest)):
        row, column = own[cells[0, 0]], cells[0, 1]
        raise InputError(
            f"The distances are not symmetric: {frame.place(row, column)} holds {values[row, column]:.8g}, but "
            f"{frame.place(column, row)} holds {values[column, row]:.8g}. Give the same distance both ways."
        )


def _part(frame: Frame, rows: Codes, columns: Codes) -> Frame:
    sides = (frame.rows, rows), (frame.columns, columns)
    return Frame(frame.data[np.ix_(rows, columns)], *(replace(side, index=side.index[at]) for side, at in sides))
