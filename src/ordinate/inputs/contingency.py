"""A table of counts, sorted into the lines that make the axes and those that do not."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ordinate.core.arrays import Codes, Mask, Vector
from ordinate.core.correspondence import Side
from ordinate.core.notices import counted, listed
from ordinate.inputs.frames import Frame, Labels, holds_numbers
from ordinate.inputs.margins import edges, judge_margins
from ordinate.inputs.numbers import Counts


@dataclass(frozen=True)
class Lines:
    """The part that each row, or each column, plays. All are positions in the table."""

    labels: Labels
    active: Codes
    chosen: Mask
    """Which of the active lines are in the subset."""
    supplementary: Codes
    empty: Codes

    @property
    def shown(self) -> Codes:
        return np.asarray(self.active[self.chosen])

    def strays(self, frame: Frame) -> list[Hashable]:
        """The columns of a later frame that hold counts, though these lines had none of that name."""
        if len(frame.columns) == len(self.active):
            return []
        if self.labels.are_names and frame.columns.are_names:
            unknown = np.flatnonzero(~frame.columns.index.isin(self.labels.index.delete(self.empty)))
            numeric = np.array(
                [at for at in unknown if frame.is_numeric or holds_numbers(frame.column(at))], dtype=np.intp
            )
        else:
            numeric = self.empty
        return list(frame.columns.index[numeric[(frame.numbers(numeric) > 0).sum(axis=0) > 0]]) if len(numeric) else []


@dataclass(frozen=True)
class Contingency:
    counts: Counts
    """The active rows by the active columns."""
    rows: Lines
    columns: Lines
    notices: list[str]

    @property
    def sides(self) -> tuple[Side, Side]:
        return Side(self.counts.row_totals, self.rows.chosen), Side(self.counts.column_totals, self.columns.chosen)

    @property
    def is_subset(self) -> bool:
        return not (self.rows.chosen.all() and self.columns.chosen.all())

    def blocks(self) -> list[tuple[list[Hashable], list[Hashable]]]:
        """The groups of rows and columns that share no count with the rest."""
        links = sparse.csr_array(self.counts.values > 0)
        count, block = connected_components(sparse.block_array([[None, links], [links.T, None]]), directed=False)
        labels = [*self.rows.labels.index[self.rows.active], *self.columns.labels.index[self.columns.active]]
        blocks: list[tuple[list[Hashable], list[Hashable]]] = [([], []) for _ in range(count)]
        for position, (label, own) in enumerate(zip(labels, block, strict=True)):
            blocks[own][position >= links.shape[0]].append(label)
        return blocks


def read_contingency(
    frame: Frame, supplementary: tuple[Any, Any], subset: tuple[Any, Any], margins: bool
) -> Contingency:
    """`supplementary` and `subset` hold labels of rows, then of columns. With `margins`, totals are dropped."""
    extra_rows = frame.rows.mask(supplementary[0], "supplementary_rows")
    extra_columns = frame.columns.mask(supplementary[1], "supplementary_columns")
    rows, columns = np.flatnonzero(~extra_rows), np.flatnonzero(~extra_columns)
    counts = Counts.read(frame.take(rows), columns)
    _require_two(rows, columns)
    notices: list[str] = []
    if margins:
        beside = (
            Counts.read(frame.take(rows), np.flatnonzero(extra_columns)).row_totals if extra_columns.any() else None
        )
        below = Counts.read(frame.take(np.flatnonzero(extra_rows)), columns).column_totals if extra_rows.any() else None
        row_sums = _sums(counts.column_totals, len(rows), below, len(frame))
        column_sums = _sums(counts.row_totals, len(columns), beside, len(frame.columns))
        dropped, notices = judge_margins(
            edges("row", counts.values, _ends(frame.rows, rows), row_sums),
            edges("column", counts.values.T, _ends(frame.columns, columns), column_sums),
        )
        if dropped:
            rows = np.delete(rows, [edge.position for edge in dropped if edge.noun == "row"])
            columns = np.delete(columns, [edge.position for edge in dropped if edge.noun == "column"])
            counts = Counts.read(frame.take(rows), columns)
    row_lines = _lines("row", frame.rows, rows, counts.row_totals, extra_rows, subset[0])
    column_lines = _lines("column", frame.columns, columns, counts.column_totals, extra_columns, subset[1])
    _require_two(row_lines.active, column_lines.active)
    empties = [
        f"{counted(len(lines.empty), noun)} ({listed(lines.labels.index[lines.empty])})"
        for noun, lines in (("row", row_lines), ("column", column_lines))
        if len(lines.empty)
    ]
    if empties:
        notices.append(f"Left out for having no counts: {' and '.join(empties)}.")
        counts = Counts.read(frame.take(row_lines.active), column_lines.active)
    return Contingency(counts, row_lines, column_lines, notices)


def _ends(labels: Labels, positions: Codes) -> list[Hashable]:
    return [labels.index[positions[-1]], labels.index[positions[0]]]


def _sums(active: Vector, count: int, extra: Vector | None, count_with_extra: int) -> list[tuple[Vector, int]]:
    """A total may or may not cover the supplementary lines."""
    return [(active, count)] if extra is None else [(active, count), (active + extra, count_with_extra)]


def _lines(noun: str, labels: Labels, positions: Codes, totals: Vector, extra: Mask, subset: Any) -> Lines:
    active = positions[totals > 0]
    chosen = np.ones(len(labels), dtype=bool) if subset is None else labels.mask(subset, f"subset_{noun}s")
    if subset is not None and (chosen & extra).any():
        raise ValueError(
            f"{listed(labels.index[chosen & extra])} cannot be in both subset_{noun}s and supplementary_{noun}s. "
            "Keep each label in one of them."
        )
    if len(active) and not chosen[active].any():
        raise ValueError(f"subset_{noun}s names no {noun} that has counts. Name some, or leave it at None.")
    return Lines(labels, active, chosen[active], np.flatnonzero(extra), positions[totals == 0])


def _require_two(rows: Codes, columns: Codes) -> None:
    if len(rows) < 2 or len(columns) < 2:
        raise ValueError(
            "Correspondence analysis needs at least two rows and two columns with counts, but the table has "
            f"{counted(len(rows), 'row')} and {counted(len(columns), 'column')} "
            f"(n_samples={len(rows)}, n_features={len(columns)})."
        )
