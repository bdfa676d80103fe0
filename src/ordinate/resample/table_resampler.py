"""The three ways in which a table arises: from independent counts, sampled rows, or a survey's respondents."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.data.contingency import Contingency
from ordinate.data.design import Design
from ordinate.data.frames import Frame
from ordinate.data.respondents import Respondents
from ordinate.data.transformations import refuse_transformation
from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.linalg.correspondence import STACKED_CELLS, Correspondence, Tables, is_stacked, squared_singular_values
from ordinate.linalg.eigen import padded
from ordinate.linalg.tables import dense
from ordinate.messages import InputError
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination
from ordinate.resample.clumps import are_rows_the_units
from ordinate.resample.distinct import against_changes, against_same_margins
from ordinate.resample.draws import Random, Resampling, Sampling, widening
from ordinate.resample.gradients import against_other_columns
from ordinate.resample.halves import by_eigenvalue_or_halves
from ordinate.resample.random_tables import PermutedTables, batch_size, drawn_from, redrawn_counts
from ordinate.resample.resampler import Base, PointSet, Resampler, Solution
from ordinate.resample.significance import NullWords, PermutationTest

_SETS = ("rows", "columns", "supplementary_rows", "supplementary_columns")
_MOST_FITTED_CELLS = 10_000_000
"""The null of a later axis is a dense table."""
_SHORTEST_SPARSE_SIDE, _MOST_SPARSE_CELLS = 20, 20_000


def table_resampler(ordination: Ordination, table: Contingency, frame: Frame, sampling: Sampling) -> Resampler:
    sample, design = table.respondents, None
    if sample is not None:
        reason = "The records behind a cross-tabulation can be resampled only if its counts stay as they are."
        refuse_transformation(table.counts.transformation, reason)
    frame = table.transformed(frame)
    if table.holds_presences:
        sample = None  # Its records are the ones of the table, and were not sampled one by one.
    if sample is None:
        design = Design.of(frame.rows, sampling.clusters, sampling.strata)
    elif sampling.clusters is not None or sampling.strata is not None or sampling.units == "rows":
        raise InputError.of(
            "A cross-tabulation of records knows what was sampled. Give it the design, and drop {option:units}."
        )
    elif not sample.are_independent_counts:
        if not is_stacked(sample.shape):
            raise InputError(
                f"Respondents are resampled for tables of up to {STACKED_CELLS:,} cells. Merge some answers."
            )
        return SampledRespondents(ordination, table, frame, sample)
    if are_rows_the_units(table.counts, sampling.units if sample is None else "counts", design):
        return SampledRows(ordination, table, frame, (design or Design.simple(len(frame))).take(table.rows.active))
    return IndependentCounts(ordination, table, frame)


@dataclass(frozen=True)
class TableResampler(Resampler):
    """The bootstrap of a table of counts. A subclass says how tables are drawn, and how points are tested."""

    ordination: Ordination
    table: Contingency
    frame: Frame

    @abstractmethod
    def _draw(self, size: int, random: Random) -> tuple[Tables, Matrix, Matrix]:
        """Draw resamples of the active table, and of both parts of `_supplementary`."""

    @property
    @abstractmethod
    def _bases(self) -> dict[str, Base]:
        """The bases of each set of points that may get regions."""

    @abstractmethod
    def _distinct(self, resampling: Resampling) -> Vector:
        """The p-values of the active points that get regions, with the rows first."""

    @cached_property
    def _values(self) -> Tables:
        values = self.table.counts.values
        return dense(values) if is_stacked(values.shape) else values

    @cached_property
    def _supplementary(self) -> tuple[Matrix, Matrix]:
        """The supplementary rows over the active columns, and the supplementary columns, transposed, likewise."""
        rows, columns = self.table.rows, self.table.columns
        below = self.frame.take(rows.supplementary).numbers(columns.active)
        beside = self.frame.take(rows.active).numbers(columns.supplementary).T
        return dense(below).astype(np.float64), dense(beside).astype(np.float64)

    @property
    def _batch(self) -> int:
        return batch_size(self._values.shape)

    def _correspondence(self, tables: Tables) -> Correspondence:
        return Correspondence.of(tables, self.table.rows.chosen, self.table.columns.chosen)

    def _eigenvalues(self, draw: Callable[[int, Random], Tables], resampling: Resampling, axis: int) -> Vector:
        """One axis's eigenvalue in each table that is drawn."""

        def of_batch(size: int, random: Random) -> Vector:
            return self._correspondence(draw(size, random)).eigenvalue(axis)

        return resampling.drawn(f"Testing dim{axis + 1}", of_batch, self._batch)

    @cached_property
    def _points(self) -> dict[str, Points]:
        points = self.ordination.points
        return {name: points[name] for name in _SETS if name in self._bases and name in points}

    @property
    def _sample(self) -> tuple[Solution, Vector]:
        coordinates = np.vstack([points.coordinates for points in self._points.values()])
        masses = np.concatenate([points.weights * (not points.is_supplementary) for points in self._points.values()])
        return Solution(coordinates, self.ordination.projection.vectors[self.table.columns.chosen]), masses

    def _resamples(self, size: int, random: Random) -> Solution:
        active, below, beside = self._draw(size, random)
        table, count = self._correspondence(active), self.ordination.count
        values, of_rows, of_columns = table.axes(count)
        deviations, maps = np.sqrt(padded(values[..., None, :count], count)), {}
        # The rows place the supplementary columns, and the columns the supplementary rows.
        for name, side, placement, extra_name, extra in (
            ("rows", table.rows, of_rows, "supplementary_columns", beside),
            ("columns", table.columns, of_columns, "supplementary_rows", below),
        ):
            standard = padded(placement.standard, count).reshape(size, -1, count)
            masses, totals = side.masses[..., side.chosen, None], extra.sum(axis=2, keepdims=True)
            maps[name] = np.where(masses, standard * deviations, np.nan)
            maps[extra_name] = np.where(totals, (ratio(extra, totals)[..., side.chosen] - masses.mT) @ standard, np.nan)
        return Solution(np.hstack([maps[name] for name in self._points]), standard * np.sqrt(masses))

    def _point_sets(self, resampling: Resampling, statistics: list[Matrix]) -> dict[str, PointSet]:
        # One count lies at a standard coordinate of the other side, whose variance is 1.
        distinct, variances, start, sets = self._distinct(resampling), np.ones(self.ordination.count), 0, {}
        for name, points in self._points.items():
            at = slice(start, start + len(points))
            sets[name] = PointSet(at, self._bases[name], variances, None if points.is_supplementary else distinct[at])
            start = at.stop
        return sets


@dataclass(frozen=True)
class IndependentCounts(TableResampler):
    independent = "the counts"

    def test(self, resampling: Resampling) -> PermutationTest:
        """The first axis is tested against permuted tables, and each later one against the fit of the earlier ones."""
        fit, rows, columns = self.ordination, self.ordination.points["rows"], self.ordination.points["columns"]
        permuted = PermutedTables(self.table.counts, None)
        first = cache(lambda: self._eigenvalues(permuted.draw, resampling, 0))

        def null(axis: int) -> Vector:
            # The first axis's null is the stricter, so an axis far above it needs no other.
            if not axis or fit.eigenvalues[axis] > 2 * first().max():
                return first()
            link = rows.coordinates[:, :axis] @ columns.standard.to_numpy()[:, :axis].T
            means = np.outer(rows.weights, columns.weights) * np.maximum(1 + link, 0.0)
            return self._eigenvalues(partial(drawn_from, means, fit.projection.total_mass), resampling, axis)

        has_fit = not self.table.is_subset and len(rows) * len(columns) <= _MOST_FITTED_CELLS
        return permuted.test(fit, resampling, null, by_axis=has_fit)

    def _draw(self, size: int, random: Random) -> tuple[Tables, Matrix, Matrix]:
        active, below, beside = (redrawn_counts(part, size, random) for part in (self._values, *self._supplementary))
        return active, np.asarray(below), np.asarray(beside)

    @cached_property
    def _bases(self) -> dict[str, Base]:
        active = (side.totals[side.chosen] for side in self.table.sides)
        totals = *active, *(None if (part % 1).any() else part.sum(axis=1) for part in self._supplementary)
        return {name: Base(total, total) for name, total in zip(_SETS, totals, strict=True) if total is not None}

    def _distinct(self, resampling: Resampling) -> Vector:
        """In a sparse table, chi-squared spreads over too many cells to see a gradient. So that is tested too.

        Chi-squared then has half of the level, and the gradients of the rows and of the columns a quarter each.
        A large table has chi-squared alone, since its gradients would add much to the wait.
        """
        found, values = against_same_margins(self.table, resampling), self._values
        is_middling = min(values.shape) >= _SHORTEST_SPARSE_SIDE and math.prod(values.shape) <= _MOST_SPARSE_CELLS
        if self.table.is_subset or not is_middling or (values > 0).mean() > 0.5:
            return found
        along = [
            against_other_columns(side, np.zeros(side.shape[0], dtype=np.intp), self.ordination.count, resampling)
            for side in (values.T, values)
        ]
        return np.asarray(np.minimum(2 * found, 4 * np.concatenate(along)).clip(max=1.0))


@dataclass(frozen=True)
class SampledRows(TableResampler):
    """Each row was seen once, so only the columns have regions."""

    design: Design

    @property
    def independent(self) -> str:
        return str(self.design)

    @cached_property
    def _permuted(self) -> PermutedTables:
        return PermutedTables(replace(self.table.counts, values=self._values), self.design)

    def test(self, resampling: Resampling) -> PermutationTest:
        null = partial(self._eigenvalues, self._permuted.draw, resampling)
        if self._permuted.obstacle or self.table.counts.are_binary:
            return self._permuted.test(self.ordination, resampling, null)
        rows, columns = self.table.rows.chosen, self.table.columns.chosen
        table, strata = self._values[rows][:, columns], self.design.strata[rows]
        found = by_eigenvalue_or_halves(table, strata, self.ordination.points["rows"], null(0), resampling)
        return PermutationTest.of(self.ordination, resampling, found, self._permuted.words)

    def _draw(self, size: int, random: Random) -> tuple[Tables, Matrix, Matrix]:
        factors = np.array([self.design.multipliers(None, random) for _ in range(size)])
        (below, beside), values = self._supplementary, self._values
        active = sparse.csr_array(values * factors.T) if sparse.issparse(values) else values * factors[:, :, None]
        return active, np.broadcast_to(below, (size, *below.shape)), beside * factors[:, None]

    @cached_property
    def _bases(self) -> dict[str, Base]:
        def base(columns: Tables) -> Base:
            sums = self.design.by_unit() @ columns
            sizes = ratio(sums.sum(axis=0) ** 2, (sums**2).sum(axis=0))
            return Base((columns > 0).sum(axis=0), sizes, self.design.freedom(self.table.counts.row_totals, None))

        active, (_, beside) = self._values[:, self.table.columns.chosen], self._supplementary
        return {"columns": base(active), "supplementary_columns": base(beside.T)}

    def _distinct(self, resampling: Resampling) -> Vector:
        rows, columns = self.table.rows.chosen, self.table.columns.chosen
        if self._permuted.obstacle:
            return np.full(columns.sum(), np.nan)
        table, strata = self._values[rows], self.design.strata[rows]
        return against_other_columns(table, strata, self.ordination.count, resampling)[columns]


@dataclass(frozen=True)
class SampledRespondents(TableResampler):
    """Its tests are centred bootstrap tests: a resample's residuals less the sample's stand for pure noise."""

    sample: Respondents

    @property
    def independent(self) -> str:
        return str(self.sample.design or "the respondents")

    def test(self, resampling: Resampling) -> PermutationTest:
        left, _, right = np.linalg.svd(self._residuals, full_matrices=False)
        caution = widening(float(np.median(self._freedom)), 2, 0.95)  # Resamples show the noise's size only roughly.

        def largest(axis: int, size: int, random: Random) -> Vector:
            noise = self._noise(size, random)
            noise -= left[:, :axis] @ (left[:, :axis].T @ noise)
            return squared_singular_values(noise - noise @ right[:axis].T @ right[:axis])[:, 0] * caution

        def null(axis: int) -> Vector:
            return resampling.drawn(f"Testing dim{axis + 1}", partial(largest, axis), self._batch)

        words = NullWords("resamples of the respondents, in a centred bootstrap test", self.independent)
        return PermutationTest.in_turn(self.ordination, resampling, null, words, by_axis=True)

    @cached_property
    def _residuals(self) -> Matrix:
        return self._correspondence(self._values).residuals()

    @cached_property
    def _freedom(self) -> Vector:
        """For each active row, then column: the design's, or its own effective size if that is less."""
        rows, columns = self._bases["rows"], self._bases["columns"]
        return np.asarray(np.minimum(np.append(rows.sizes, columns.sizes), rows.freedom))

    def _noise(self, size: int, random: Random) -> Matrix:
        return np.asarray(self._correspondence(self._draw(size, random)[0]).residuals() - self._residuals)

    def _draw(self, size: int, random: Random) -> tuple[Tables, Matrix, Matrix]:
        sample, rows, columns = self.sample, self.table.rows, self.table.columns
        weights = 1.0 if sample.weights is None else sample.weights
        drawn = [(weights * sample.sampling.multipliers(sample.repeats, random)) @ sample.ticks for _ in range(size)]
        whole = np.reshape(drawn, (size, *sample.shape))
        active, below = whole[:, rows.active], whole[:, rows.supplementary]
        if not active[:, :, columns.active].any(axis=(1, 2)).all():
            raise InputError("Too few respondents or clusters are in the table: a resample had none. Add records.")
        return active[:, :, columns.active], below[:, :, columns.active], active[:, :, columns.supplementary].mT

    @cached_property
    def _bases(self) -> dict[str, Base]:
        bases, freedom = {}, self.sample.sampling.freedom(self.sample.weights, self.sample.repeats)
        for side, roles in enumerate((self.table.rows, self.table.columns)):
            counts, sizes = self.sample.bases(side)
            for name, positions in zip(_SETS[side::2], (roles.active[roles.chosen], roles.supplementary), strict=True):
                bases[name] = Base(counts[positions], sizes[positions], freedom)
        return bases

    def _distinct(self, resampling: Resampling) -> Vector:
        def inertias(residuals: Matrix) -> Matrix:
            return np.hstack([(residuals**2).sum(axis=-1), (residuals**2).sum(axis=-2)])

        changes = resampling.drawn("Testing points", lambda *batch: inertias(self._noise(*batch)), self._batch)
        return against_changes(inertias(self._residuals), changes, self._freedom)
