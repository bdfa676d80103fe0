"""A cross-tabulation that knows its respondents."""

from collections.abc import Hashable
from copy import copy
from dataclasses import replace
from functools import partial, reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.data.categories import MISSING, TICKED, Variable, category_index
from ordinate.data.codebook import Codebook, Entry
from ordinate.data.design import Design
from ordinate.data.frames import Frame, sparse_frame
from ordinate.data.grids import TickGrid, ticks_in
from ordinate.data.inputs import Labelled, as_frame
from ordinate.data.parameters import as_list
from ordinate.data.partitions import gathered
from ordinate.data.respondents import Respondents
from ordinate.data.schema import read_weights
from ordinate.linalg.arrays import Codes, Vector
from ordinate.linalg.tables import part
from ordinate.messages import DegenerateError, InputError, Notice, listed, quoted

SIDES = "(rows)", "(columns)"
"""Under these names, a table's codebook says what its rows and its columns are."""
_DENSE_CELLS = 5_000_000


class Crosstab(Labelled):
    """A table of answers by answers that keeps its respondents, so that tests and regions follow how they were sampled.

    `CA`, `bootstrap` and `permutation_test` take it in place of a table. A respondent with no answer is left out of
    the cells that need it.

    Parameters
    ----------
    records : table
        One row a respondent.
    rows : label
    columns : label or list of labels
        Several stand side by side, and the table's columns are then (variable, category).
    ticks : list of labels, optional
        Those of the columns that are tick boxes. Each gives one column, of its ticks. `rows` may be a list of them.
    sample_weight, clusters, strata : label of a column, or one value a row, optional
        Sampling weights, and the design.
    counts : the same, optional
        How many respondents each record stands for.

    Attributes
    ----------
    table : DataFrame
        The summed weights.

    Examples
    --------
    >>> import ordinate
    >>> ordinate.Crosstab(ordinate.datasets.load("tea"), rows="SPC", columns=["Tea", "where"]).table.shape
    (7, 6)
    """

    def __init__(
        self,
        records: Any,
        *,
        rows: Any,
        columns: Any,
        ticks: Any = None,
        sample_weight: Any = None,
        clusters: Any = None,
        strata: Any = None,
        counts: Any = None,
    ) -> None:
        frame = as_frame(gathered(records))
        down, across = (_names(given, frame) for given in (rows, columns))
        if not (down and across) or len({*down, *across}) < len(down + across):
            raise InputError.of("{option:rows} and {option:columns} must name different columns.")
        if len(down) > 1 and not set(down) <= set(as_list(ticks)):
            raise InputError("Only one column can give the rows, unless all that do are among the ticks.")
        row_codes, row_labels = _side(frame, down, as_list(ticks), "rows")
        codes, labels = _side(frame, across, as_list(ticks), "columns")
        records, cells = [], []
        for row in row_codes.T:
            answered, block = np.nonzero((codes >= 0) & (row >= 0)[:, None])
            records.append(answered)
            cells.append(row[answered] * len(labels) + codes[answered, block])
        if not any(map(len, records)):
            raise DegenerateError(f"No record has an answer in both {listed(down)} and {listed(across)}.")
        pairs = np.concatenate(records), np.concatenate(cells)
        self._tabulate(frame, pairs, (row_labels, labels), sample_weight, clusters, strata, counts)
        self._nouns = "Groups", "Answers"

    @classmethod
    def of_grid(
        cls,
        records: Any,
        pattern: str,
        *,
        sample_weight: Any = None,
        clusters: Any = None,
        strata: Any = None,
        counts: Any = None,
    ) -> Self:
        """The table of a pick-any grid, whose records have a column of ticks for each cell.

        In `pattern`, such as "Q5_*_*" or "* - *", the first star is the table's row and the second its column. It is
        matched on the columns' names, or on their wording if they came from `read_table`. Where unticked cells are
        coded, as 0 or "No", a respondent with only gaps for a brand was not asked, and is not in its base.
        """
        frame, table = as_frame(gathered(records)), cls.__new__(cls)
        grid = TickGrid.matching(frame.columns, pattern)
        ticked, asked = grid.ticks(frame)
        columns, ticking = np.nonzero(ticked)
        if not len(ticking):
            raise DegenerateError(f"Nothing is ticked in the columns that {quoted(pattern)} matches.")
        cells = (grid.codes[0] * len(grid.labels[1]) + grid.codes[1])[columns]
        repeats = table._tabulate(frame, (ticking, cells), grid.labels, sample_weight, clusters, strata, counts)
        table.respondents = replace(table.respondents, asked=grid.bases(asked, repeats))
        table._nouns = grid.nouns
        return table

    def pooled(self, other: "Crosstab | None" = None) -> "Crosstab":
        """Pool all respondents, and those of `other`, into one record. That is enough for a map, but not for a test."""
        parts, pool = [self] if other is None else [self, other], copy(self)
        table = reduce(partial(pd.DataFrame.add, fill_value=0.0), (one.table for one in parts)).fillna(0.0)
        count = np.array([sum(one.respondents.count for one in parts)])
        asked = self.respondents.asked and other and other.respondents.asked
        bases = tuple(map(np.add, self.respondents.asked or (), asked)) if asked else self.respondents.asked
        ticks = sparse.csr_array(table.to_numpy().reshape(1, -1))
        pool.table, pool.labels = table, (table.index, table.columns)
        pool.respondents = Respondents(ticks, table.shape, np.ones(1), None, count, asked=bases)
        return pool

    @property
    def notices(self) -> list[Notice]:
        """A notice of the rows and columns of a grid that fewer were asked about."""
        sides = zip(self.labels, self.respondents.asked or (), strict=False)
        bases = pd.concat([pd.Series(dtype=float), *(pd.Series(asked, labels) for labels, asked in sides)])
        fewer = bases[bases < 0.9 * bases.max()].sort_values()
        some = ", ".join(f"{quoted(label)} ({base:,.0f})" for label, base in fewer.head(8).items())
        text = f"Of {bases.max():,.0f} respondents, fewer were asked about {some}{' and more' * (len(fewer) > 8)}"
        return [Notice("uneven_bases", f"{text}, so these have less weight on the axes.")] if len(fewer) else []

    def _tabulate(
        self, frame: Frame, ticks: tuple[Codes, Codes], labels: tuple[pd.Index, pd.Index], *beside: Any
    ) -> Vector:
        """`ticks` pairs records with cells, and `beside` is the weights, clusters, strata and counts.

        Gives the respondents that each record stands for.
        """
        weights, clusters, strata, counts = (_column_or_values(frame, given) for given in beside)
        weights, repeats = read_weights(weights, frame), read_weights(counts, frame)
        shape = len(labels[0]), len(labels[1])
        weights = repeats if weights is None else weights if repeats is None else weights * repeats
        individuals = (np.ones(len(frame)) if repeats is None else repeats) * (weights is None or weights > 0)
        matrix = sparse.csr_array((np.ones(len(ticks[0])), ticks), shape=(len(frame), shape[0] * shape[1]))
        design = Design.of(frame.rows, clusters, strata)
        if weights is not None and not weights.all():
            kept, is_repeated = np.flatnonzero(weights), weights is repeats
            matrix, design, repeats = matrix[kept], design and design.take(kept), part(repeats, kept)
            weights = repeats if is_repeated else weights[kept]
        self.labels, self.respondents = labels, Respondents(matrix, shape, weights, design, repeats)
        self.codebook = frame.columns.codebook
        return individuals

    @cached_property
    def table(self) -> pd.DataFrame:
        summed = self.respondents.summed()
        if np.prod(summed.shape) > _DENSE_CELLS:
            return sparse_frame(summed, *self.labels)
        return pd.DataFrame(summed.toarray(), *self.labels)

    def as_frame(self) -> Frame:
        frame = as_frame(self.table)
        stacked = self.labels[1].levels[0] if isinstance(self.labels[1], pd.MultiIndex) else ()
        worded = self.codebook.only([*stacked, *(labels.name for labels in self.labels if labels.name is not None)])
        sides = {key: Entry(wording=noun) for key, noun in zip(SIDES, self._nouns, strict=True)}
        codebook = Codebook({**worded.entries, **sides}, worded.settings)
        return replace(frame, columns=replace(frame.columns, codebook=codebook))

    def __repr__(self) -> str:
        return f"Crosstab of {self.respondents.count:,.0f} respondents\n{self.table!r}"


def _names(given: Any, frame: Frame) -> list[Hashable]:
    return [given] if isinstance(given, tuple) and given in frame.columns.index else as_list(given)


def _side(frame: Frame, names: list[Hashable], ticks: list[Hashable], parameter: str) -> tuple[Codes, pd.Index]:
    """Code these columns as one side of the table. Give each record's position on it, or -1, and the labels."""
    blocks = [(_ticks if name in ticks else _answers)(frame, name, parameter) for name in names]
    starts = np.cumsum([0, *(len(labels) for _, labels in blocks)])
    codes = np.column_stack([np.where(one < 0, -1, one + at) for (one, _), at in zip(blocks, starts, strict=False)])
    pairs = [(labels.name, label) for _, labels in blocks for label in labels]
    variables, answers = ([pair[side] for pair in pairs] for side in (0, 1))
    if len(set(variables)) == 1:
        return codes, pd.Index(answers, name=variables[0], tupleize_cols=False)
    if set(answers) == {TICKED}:
        return codes, pd.Index(list(map(frame.columns.codebook.wording, variables)), tupleize_cols=False)
    return codes, category_index(variables, answers)


def _ticks(frame: Frame, name: Hashable, parameter: str) -> tuple[Codes, pd.Index]:
    """A tick box as a column with one answer. A box that was read from a multiple choice is an answer to that."""
    ticked, _ = ticks_in(frame, _position(frame, name, parameter))
    box = frame.columns.codebook[name].box
    return ticked.astype(np.int64) - 1, pd.Index([box.get("option", TICKED)], name=box.get("source", name))


def _answers(frame: Frame, name: Hashable, parameter: str) -> tuple[Codes, pd.Index]:
    """A column as codes, with -1 for no answer, and its answers."""
    variable, codes = Variable.learn(name, frame.column(_position(frame, name, parameter)))
    levels = [level for level in variable.levels if level != MISSING]
    return np.where(codes < len(levels), codes.astype(np.int64), -1), pd.Index(levels, name=name, tupleize_cols=False)


def _position(frame: Frame, name: Hashable, parameter: str) -> int:
    return int(frame.columns.mask([name], parameter).argmax())


def _column_or_values(frame: Frame, given: Any) -> Any:
    return frame.column(_position(frame, given, "Crosstab")) if isinstance(given, str) else given
