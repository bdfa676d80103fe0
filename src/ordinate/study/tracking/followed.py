"""The points that a tracker follows, and what each row adds to them: in a table of records, or among individuals."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.data.categories import Variable
from ordinate.data.crosstab import Crosstab
from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.coded import Coded
from ordinate.linalg.tables import Table
from ordinate.methods.method import Method
from ordinate.methods.segments import Segments
from ordinate.resample.moves import EVERYONE
from ordinate.show.maps.trails import Source
from ordinate.show.segment_sections import segment_title
from ordinate.study.table.columns import Columns
from ordinate.study.table.record_cells import RecordCells
from ordinate.study.table.records import Data, Inputs


@dataclass(frozen=True)
class Sightings:
    """Pairs of a row and a point that it has a part in."""

    rows: Codes
    points: Codes
    parts: Matrix
    """For each pair, how much of the row the point has, and then that much times where it lies."""
    traits: sparse.csr_array
    """For each pair, its amount of each column that shapes the axes, and then whatever else `means` needs."""


@dataclass(frozen=True)
class Batch:
    rows: Inputs
    repeats: Vector | None
    sightings: Iterable[Sightings]


class Followed(ABC):
    """Points are numbered from `EVERYONE`, and `sources` has them all, in their order."""

    sources: dict[Source, pd.Index]
    traits: pd.Index
    directions: Matrix
    """For each trait, where more of it takes a point."""
    is_share: Vector
    variables: Codes
    """For each trait, the question that it belongs to."""
    whole = ""
    """What a share is of, in words."""

    @abstractmethod
    def batches(self) -> Iterator[Batch]: ...

    @abstractmethod
    def means(self, sums: Vector, mass: float, weight: float, everyone: float) -> Matrix:
        """Give a row of figures to quote for a point in a wave, and rows of others that must rise and fall with them.

        The point has these `sums` of traits, this `mass` and this `weight` of rows, and its wave that of `everyone`.
        """


class TableRows(Followed):
    """The rows of a cross-tabulation or a grid, the supplementary ones too."""

    def __init__(self, model: Method, cells: RecordCells, columns: Columns) -> None:
        fit, self.cells, self.columns = model.ordination_, cells, columns
        self.counts, self.is_grid = columns.one(columns.plan.counts), bool(columns.plan.grid)
        names: tuple[Source, ...] = ("rows", "supplementary_rows")
        self.sources = {name: fit.points[name].labels for name in names if name in fit.points}
        encoding, coefficients = fit.projection.encoding, fit.projection.coefficients
        self.traits = encoding.columns.index[encoding.numeric]
        self.directions = coefficients - fit.projection.centre @ coefficients
        self.is_share, self.variables = np.ones(len(self.traits), dtype=bool), np.zeros(len(self.traits), dtype=int)
        self.whole = " of its ticks" if self.is_grid else ""

    def batches(self) -> Iterator[Batch]:
        columns = self.columns
        for frame, table in self.cells.batches("Following waves"):
            rows, size = Inputs.of(None, frame, columns), len(frame)
            # Every record counts in the size of its wave, though it may have ticked nothing.
            nothing = np.zeros((size, 1 + self.directions.shape[1])), sparse.csr_array((size, len(self.traits)))
            everyone = Sightings(np.arange(size), np.full(size, EVERYONE), *nothing)
            repeats = frame[self.counts].to_numpy(float) if self.counts else None
            yield Batch(rows, repeats, [everyone, *([self._sightings(table)] if table else [])])

    def _sightings(self, table: Crosstab) -> Sightings:
        ticks, (height, width) = table.respondents.ticks.sorted_indices(), table.respondents.shape
        points = _positions(table.labels[0], [label for labels in self.sources.values() for label in labels])
        traits = _positions(table.labels[1], self.traits)
        row, column = np.divmod(ticks.indices, width)
        pairs = np.repeat(np.arange(ticks.shape[0]) * height, np.diff(ticks.indptr)) + row
        if not (is_shown := (points >= 0)[row] & (traits >= 0)[column]).all():
            pairs, column = pairs[is_shown], column[is_shown]
        starts = np.flatnonzero(np.diff(pairs, prepend=-1))
        entries = ticks.data[is_shown], traits[column], np.append(starts, len(pairs))
        profiles = sparse.csr_array(entries, shape=(len(starts), len(self.traits)))
        records, rows = np.divmod(pairs[starts], height)
        parts = profiles @ np.column_stack([np.ones(len(self.traits)), self.directions])
        return Sightings(records, points[rows] + 1, parts, profiles)

    def means(self, sums: Vector, mass: float, weight: float, everyone: float) -> Matrix:
        """A column's share of a row's profile can rise while fewer respondents give it, so both are looked at."""
        return np.array([ratio(sums, base) for base in ((mass, everyone) if self.is_grid else (weight, mass))])


class Groups(Followed):
    """Everyone, each segment and each supplementary category."""

    def __init__(self, model: Method, data: Data, segments: Segments | None, are_repeats: bool) -> None:
        self.model, self.data, self.segments, self.are_repeats = model, data, segments, are_repeats
        fit, encoding = model.ordination_, model.ordination_.projection.encoding
        self.sources = {"everyone": pd.Index(["Everyone"])}
        if segments:
            self.sources["segments"] = segments.segmentation_.labels.map(segment_title)
        self.levels: dict[Hashable, list[Hashable]] = {}
        if (categories := fit.points.get("supplementary_columns")) and categories.z_scores is not None:
            self.sources["supplementary_columns"] = categories.labels
            for variable, level in categories.labels:
                self.levels.setdefault(variable, []).append(level)
        self.traits, self.directions = encoding.labels, fit.projection.coefficients
        self.is_share, self.variables = encoding.is_share, encoding.sources

    def batches(self) -> Iterator[Batch]:
        for rows in self.data.batches("Following waves"):
            if rows.weights is not None:
                rows = rows.take(np.asarray(rows.weights > 0))
            if len(rows.waves):
                repeats = np.asarray(rows.weights, float) if self.are_repeats and rows.weights is not None else None
                yield Batch(rows if repeats is None else replace(rows, weights=None), repeats, self._sightings(rows.X))

    def _sightings(self, X: pd.DataFrame) -> Iterator[Sightings]:
        coded, projection = self.model.coded(X), self.model.ordination_.projection
        scores, masses = projection.scores(coded), np.ones(len(X)) if coded.totals is None else coded.totals
        parts = np.column_stack([masses, scores * masses[:, None]])
        # The figures that are quoted are of the answers that were given, and never of imputed ones.
        given = _with_gaps_marked(projection.encoding.encode(coded.frame, ignores_gaps=True)[0])
        traits, first = sparse.csr_array(given * masses[:, None]), EVERYONE
        for codes, count in self._groups(X, scores):
            rows = np.flatnonzero(codes >= 0)
            yield Sightings(rows, codes[rows].astype(np.intp) + first, parts[rows], traits[rows])
            first += count

    def _groups(self, X: pd.DataFrame, scores: Matrix) -> Iterator[tuple[Codes, int]]:
        yield np.zeros(len(X), dtype=int), 1
        if self.segments:
            labels = self.segments.segmentation_.labels
            yield labels.get_indexer(self.segments.nearest(scores)), len(labels)
        for name, levels in self.levels.items():
            yield Variable(name, tuple(levels)).encode(X[name])[0], len(levels)

    def means(self, sums: Vector, mass: float, weight: float, everyone: float) -> Matrix:
        amounts, gaps = np.split(sums, 2)
        return np.where(gaps < mass * (1 - 1e-9), ratio(amounts, mass - gaps), np.nan)[None]


def _positions(labels: pd.Index, among: Iterable[Hashable]) -> Codes:
    return Variable("", tuple(among)).positions(labels)


def _with_gaps_marked(table: Table) -> sparse.csr_array:
    """Give a coded table with 0 for each gap, and beside it one of the same width that marks the gaps."""
    values = sparse.csr_array((table.numbers if isinstance(table, Coded) else table).values)  # type: ignore[attr-defined]
    for codes, size in zip(table.codes, table.sizes, strict=True) if isinstance(table, Coded) else ():
        known = np.flatnonzero(codes >= 0)
        indicators = sparse.csr_array((np.ones(len(known)), (known, codes[known])), shape=(len(codes), size))
        values = sparse.hstack([values, indicators], format="csr")
    amounts, gaps = (
        sparse.csr_array((entries, values.indices, values.indptr), shape=values.shape)
        for entries in (np.nan_to_num(values.data), np.isnan(values.data) * 1.0)
    )
    return sparse.hstack([amounts, gaps], format="csr")
