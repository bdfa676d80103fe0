"""A table of counts, sorted into the rows and columns that make the axes and those that do not."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.data.counts import Counts
from ordinate.data.frames import Frame, Labels
from ordinate.data.margins import edges, judge_margins, subtotals
from ordinate.data.parameters import is_whole, require_frequency
from ordinate.data.respondents import Respondents
from ordinate.data.transformations import NEGATIVE_LOGARITHM, row_totals, transformed
from ordinate.linalg.arrays import Codes, Mask, Vector
from ordinate.linalg.correspondence import Side
from ordinate.linalg.tables import dense
from ordinate.messages import InputError, Message, Notice, Option, Phrase, counted, joined, listed, named

_SHARING_PAIRS = 7
"""Where so many pairs of independent counts should share a cell, none does in about one table of a thousand."""


@dataclass(frozen=True)
class Roles:
    """The part that each row, or each column, plays. All are positions in the table."""

    labels: Labels
    active: Codes
    chosen: Mask
    """Which of the active ones are in the subset."""
    supplementary: Codes
    empty: Codes


@dataclass(frozen=True)
class Contingency:
    counts: Counts
    """The active rows by the active columns."""
    rows: Roles
    columns: Roles
    notices: list[Notice]
    respondents: Respondents | None = None
    row_sizes: Vector | None = None
    """If the rows were made profiles, the total that each had in the frame."""

    @property
    def sides(self) -> tuple[Side, Side]:
        return Side(self.counts.row_totals, self.rows.chosen), Side(self.counts.column_totals, self.columns.chosen)

    @property
    def is_subset(self) -> bool:
        return not (self.rows.chosen.all() and self.columns.chosen.all())

    @cached_property
    def holds_presences(self) -> bool:
        """Whether the cells are presences and absences. Those are not independent counts, since none can pass 1.

        A few respondents can give such a table by chance, but many records that never share a cell list presences.
        """
        if self.respondents is None:
            return self.counts.are_binary
        by_row, by_column = self.counts.row_totals, self.counts.column_totals
        if not (self.respondents.are_independent_counts and self.counts.are_binary):
            return False
        pairs = by_row.sum() * (by_row.sum() - 1)
        return bool((by_row @ (by_row - 1)) * (by_column @ (by_column - 1)) / (2 * pairs) > _SHARING_PAIRS)

    @property
    def is_testable(self) -> bool:
        is_plain = self.respondents is None or self.respondents.are_independent_counts
        is_changed = self.is_subset or self.counts.transformation
        return is_plain and self.counts.are_whole and not (is_changed or self.holds_presences)

    def transformed(self, frame: Frame) -> Frame:
        """Give the frame with its active and supplementary columns as they are analysed."""
        columns = np.concatenate([self.columns.active, self.columns.supplementary])
        return transformed(frame, columns, self.counts.transformation, self.row_sizes)

    def blocks(self) -> list[tuple[list[Hashable], list[Hashable]]]:
        """The groups of rows and columns that share no count with the rest."""
        links = sparse.csr_array(self.counts.values > 0)
        count, block = sparse.csgraph.connected_components(
            sparse.block_array([[None, links], [links.T, None]]), directed=False
        )
        labels = [*self.rows.labels.index[self.rows.active], *self.columns.labels.index[self.columns.active]]
        blocks: list[tuple[list[Hashable], list[Hashable]]] = [([], []) for _ in range(count)]
        for position, (label, number) in enumerate(zip(labels, block, strict=True)):
            blocks[number][position >= links.shape[0]].append(label)
        return blocks


def read_contingency(
    frame: Frame,
    supplementary: tuple[Any, Any],
    subset: tuple[Any, Any],
    margins: bool,
    min_frequency: Any = None,
    transformation: str | None = None,
    names_rows: bool = True,
) -> Contingency:
    """`supplementary` and `subset` hold labels of rows, then of columns. With `margins`, totals are dropped."""
    extra_rows = frame.rows.mask(supplementary[0], "supplementary_rows")
    extra_columns = frame.columns.mask(supplementary[1], "supplementary_columns")
    counts = Counts.read(frame.take(np.flatnonzero(~extra_rows)), np.flatnonzero(~extra_columns))
    _require_two(counts.row_totals, counts.column_totals)
    rows, columns, counts, notices = trimmed(frame, counts, (extra_rows, extra_columns), margins, min_frequency)
    row_sizes = None
    if transformation:
        row_sizes = row_totals(frame, columns) if transformation == "profile" else None
        frame = transformed(frame, columns, transformation)
        counts = Counts.read(frame.take(rows), columns, NEGATIVE_LOGARITHM)
    of_rows = _roles("row", frame.rows, rows, counts.row_totals, extra_rows, subset[0])
    of_columns = _roles("column", frame.columns, columns, counts.column_totals, extra_columns, subset[1])
    _require_two(of_rows.active, of_columns.active)
    empties = [
        Message.of("{} ({})" if is_named else "{}", counted(len(one.empty), noun), named(one.labels.index[one.empty]))
        for noun, one, is_named in (("row", of_rows, names_rows), ("column", of_columns, True))
        if len(one.empty)
    ]
    if empties:
        notices.append(Notice.of("empty", "Left out for having no counts: {}.", joined(" and ", empties), warns=True))
        counts = Counts.read(frame.take(of_rows.active), of_columns.active)
    counts = replace(counts, transformation=transformation) if transformation else counts
    return Contingency(counts, of_rows, of_columns, notices, row_sizes=row_sizes)


def trimmed(
    frame: Frame, counts: Counts, extra: tuple[Mask, Mask], margins: bool, min_frequency: Any
) -> tuple[Codes, Codes, Counts, list[Notice]]:
    """Leave out totals and rare columns. Give the rows and columns that remain, their counts, and the notices.

    `extra` marks the supplementary rows and columns, and `counts` are those of all the others.
    """
    extra_rows, extra_columns = extra
    rows, columns = np.flatnonzero(~extra_rows), np.flatnonzero(~extra_columns)
    notices: list[Notice] = []
    if margins:
        more_rows, more_columns = np.flatnonzero(extra_rows), np.flatnonzero(extra_columns)
        beside = Counts.read(frame.take(rows), more_columns).row_totals if len(more_columns) else None
        below = Counts.read(frame.take(more_rows), columns).column_totals if len(more_rows) else None
        row_sums = _sums(counts.column_totals, len(rows), below, len(frame))
        column_sums = _sums(counts.row_totals, len(columns), beside, len(frame.columns))
        dropped, notices = judge_margins(
            edges("row", counts.values, frame.rows.index[rows], row_sums),
            edges("column", counts.values.T, frame.columns.index[columns], column_sums),
            subtotals("row", counts.values, counts.row_totals, frame.rows.index[rows])
            + subtotals("column", counts.values.T, counts.column_totals, frame.columns.index[columns]),
        )
        if dropped:
            rows = np.delete(rows, [edge.position for edge in dropped if edge.noun == "row"])
            columns = np.delete(columns, [edge.position for edge in dropped if edge.noun == "column"])
            counts = Counts.read(frame.take(rows), columns)
    rare, rarities = _rare(counts, min_frequency, frame.columns.index[columns])
    if rare.any():
        columns = columns[~rare]
        counts = Counts.read(frame.take(rows), columns)
    return rows, columns, counts, [*rarities, *notices]


def refuse_measurements(frame: Frame, table: Contingency) -> None:
    """A supplementary column is placed by its profile over the rows, which says nothing true of a measurement."""
    extra = table.columns.supplementary
    if not (len(extra) and table.counts.are_whole) or table.counts.transformation:
        return
    values = dense(frame.take(table.rows.active).numbers(extra))
    if (fractions := (np.floor(values) < values).any(axis=0)).any():
        raise InputError.of(
            "The supplementary column {} holds fractions, and the table whole counts. A measurement would be placed "
            "as if it were counts, near the origin whatever its link with the axes. Relate it to the map with {} "
            "instead.",
            listed(frame.columns.index[extra[fractions]]),
            Phrase("ordinate.associate", Option("outside")),
        )


def _rare(counts: Counts, least: Any, labels: pd.Index) -> tuple[Mask, list[Notice]]:
    """The columns that occur in fewer rows than a number, or than a share of those that have counts."""
    require_frequency(least)
    if not least:
        return np.zeros(len(labels), dtype=bool), []
    needed = least if is_whole(least) else math.ceil(least * np.count_nonzero(counts.row_totals) * (1 - 1e-12))
    rare = (counts.values > 0).sum(axis=0) < needed
    if (~rare).sum() < 2:
        raise InputError.of("Fewer than two columns occur in {}. Lower {option:min_frequency}.", counted(needed, "row"))
    share = counts.column_totals[rare].sum() / counts.column_totals.sum()
    cause = f"Left out for occurring in fewer than {counted(needed, 'row')}: {counted(rare.sum(), 'column')}"
    notice = Notice.of("rare_columns", "{} ({}), with {:.1%} of the counts.", cause, named(labels[rare]), share)
    return rare, [notice] if rare.any() else []


def _sums(active: Vector, count: int, extra: Vector | None, count_with_extra: int) -> list[tuple[Vector, int]]:
    """A total may or may not cover the supplementary rows or columns."""
    return [(active, count)] if extra is None else [(active, count), (active + extra, count_with_extra)]


def _roles(noun: str, labels: Labels, positions: Codes, totals: Vector, extra: Mask, subset: Any) -> Roles:
    active, option = positions[totals > 0], Option(f"subset_{noun}s")
    chosen = np.ones(len(labels), dtype=bool) if subset is None else labels.mask(subset, option.name)
    if subset is not None and (chosen & extra).any():
        template = "{} cannot be in both {} and {}. Keep each label in one of them."
        raise InputError.of(template, listed(labels.index[chosen & extra]), option, Option(f"supplementary_{noun}s"))
    if len(active) and not chosen[active].any():
        raise InputError.of("{} names no {} that has counts. Name some, or leave it out.", option, noun)
    return Roles(labels, active, chosen[active], np.flatnonzero(extra), positions[totals == 0])


def _require_two(rows: Codes, columns: Codes) -> None:
    if len(rows) < 2 or len(columns) < 2:
        size = f"{counted(len(rows), 'row')} and {counted(len(columns), 'column')}"
        need = "Correspondence analysis needs at least two rows and two columns with counts"
        shape = Phrase(f" (n_samples={len(rows)}, n_features={len(columns)})")
        raise InputError.of("{}, but the table has {}{}.", need, size, shape)
