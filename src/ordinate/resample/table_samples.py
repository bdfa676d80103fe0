"""The three ways in which a table arises: from independent counts, sampled rows, or a survey's respondents."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.data.contingency import Contingency
from ordinate.data.design import Design
from ordinate.data.frames import Frame
from ordinate.data.respondents import Respondents
from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.messages import InputError
from ordinate.ordination.result import Ordination
from ordinate.resample import random_tables as tables
from ordinate.resample.clumps import are_rows_the_units
from ordinate.resample.distinct import against_changes, against_largest, of_lines
from ordinate.resample.draws import Random, Resampling, Sampling, p_values, widening
from ordinate.resample.random_tables import Tables
from ordinate.resample.resampler import Base
from ordinate.resample.significance import CAUTIOUS, UNEVEN_ROWS, PermutationTest, in_turn
from ordinate.resample.table_axes import eigenvalues, residuals, solved, squared_singular_values
from ordinate.resample.table_resampler import SIDES, TableResampler

_MOST_FITTED_CELLS = 10_000_000
"""The null of a later axis is a dense table."""


def table_resampler(ordination: Ordination, table: Contingency, frame: Frame, sampling: Sampling) -> TableResampler:
    sample, design = table.respondents, None
    if sample is None:
        design = Design.of(frame.rows, sampling.clusters, sampling.strata)
    elif sampling.clusters is not None or sampling.strata is not None or sampling.units == "rows":
        raise InputError.of(
            "A cross-tabulation of records knows what was sampled. Give it the design, and drop {option:units}."
        )
    elif not sample.are_independent_counts:
        return SampledRespondents(ordination, table, frame, sample)
    if are_rows_the_units(table.counts, sampling.units if sample is None else "counts", design):
        return SampledRows(ordination, table, frame, design and design.take(table.rows.active))
    return IndependentCounts(ordination, table, frame)


@dataclass(frozen=True)
class IndependentCounts(TableResampler):
    independent = "the counts"

    def test(self, resampling: Resampling) -> PermutationTest:
        """Each axis against tables drawn from the fit of the earlier ones."""
        fit, rows, columns = self.ordination, self.ordination.points["rows"], self.ordination.points["columns"]
        first = (
            self._null(partial(tables.with_same_margins, self.table.counts), 0, resampling)
            if fit.count
            else np.empty(0)
        )
        has_fit = not self.table.is_subset and len(rows) * len(columns) <= _MOST_FITTED_CELLS

        def null(axis: int) -> Vector:
            # The first axis's null is the stricter, so an axis far above it needs no other.
            if not axis or not has_fit or fit.eigenvalues[axis] > 2 * first.max():
                return first
            link = rows.coordinates[:, :axis] @ columns.standard.to_numpy()[:, :axis].T
            means = np.outer(rows.weights, columns.weights) * np.maximum(1 + link, 0.0)
            return self._null(partial(tables.drawn_from, means, fit.projection.total_mass), axis, resampling)

        found = in_turn(fit, resampling, lambda axis: float(p_values(fit.eigenvalues[axis], null(axis))))
        return PermutationTest.of(
            fit, resampling, found, tables.SAME_MARGINS, self.independent, *([] if has_fit else [CAUTIOUS])
        )

    def _null(self, draw: Callable[[int, Random], Tables], axis: int, resampling: Resampling) -> Vector:
        def values(size: int, stream: Random) -> Vector:
            return eigenvalues(draw(size, stream), *self.chosen, axis + 1)[:, axis]

        return resampling.drawn(f"Testing dim{axis + 1}", values, self._batch)

    def _draw(self, size: int, random: Random) -> tuple[Tables, Matrix, Matrix]:
        active, below, beside = (
            tables.redrawn_counts(part, size, random) for part in (self._values, *self._supplementary)
        )
        return active, np.asarray(below), np.asarray(beside)

    def _bases(self) -> dict[str, Base]:
        totals = (self.table.counts.row_totals[self.chosen[0]], self.table.counts.column_totals[self.chosen[1]])
        bases = {name: Base(total, total) for name, total in zip(SIDES, totals, strict=False)}
        for name, lines in zip(SIDES[2:], self._supplementary, strict=True):
            if not (lines % 1).any():
                bases[name] = Base(lines.sum(axis=1), lines.sum(axis=1))
        return bases

    def _distinct(self, resampling: Resampling) -> Vector:
        return of_lines(self.table, resampling)


@dataclass(frozen=True)
class SampledRows(TableResampler):
    """Each row was seen once, so only the columns have regions."""

    design: Design | None

    @property
    def independent(self) -> str:
        return str(self.design or "the rows")

    def test(self, resampling: Resampling) -> PermutationTest:
        fit = self.ordination
        if self.design and self.design.clusters is not None:
            return PermutationTest.none(
                fit, resampling, "no valid null is known for clumped counts whose rows are in clusters"
            )

        def first(size: int, stream: Random) -> Vector:
            return eigenvalues(self._shuffled(size, stream), *self.chosen, 1)[:, 0]

        null = resampling.drawn("Shuffling", first, self._batch)
        found = in_turn(fit, resampling, lambda axis: float(p_values(fit.eigenvalues[axis], null)))
        return PermutationTest.of(
            fit, resampling, found, tables.SHUFFLED_COLUMNS, self.independent, CAUTIOUS, UNEVEN_ROWS
        )

    def _shuffled(self, size: int, random: Random) -> Tables:
        return tables.with_shuffled_columns(self._values, self.design.strata if self.design else None, size, random)

    @cached_property
    def _sampling(self) -> Design:
        return self.design or Design.simple(self._values.shape[0])

    def _draw(self, size: int, random: Random) -> tuple[Tables, Matrix, Matrix]:
        factors = np.array([self._sampling.multipliers(None, random) for _ in range(size)])
        (below, beside), values = self._supplementary, self._values
        active = (
            values * factors[:, :, None] if isinstance(values, np.ndarray) else sparse.csr_array(values * factors.T)
        )
        return active, np.broadcast_to(below, (size, *below.shape)), beside * factors[:, None]

    def _bases(self) -> dict[str, Base]:
        bases, by_unit = {}, self._sampling.by_unit()
        for name, columns in zip(SIDES[1::2], (self._values[:, self.chosen[1]], self._supplementary[1].T), strict=True):
            sums = by_unit @ columns
            sizes = ratio(sums.sum(axis=0) ** 2, (sums**2).sum(axis=0))
            bases[name] = Base(
                (columns > 0).sum(axis=0), sizes, self._sampling.freedom(self.table.counts.row_totals, None)
            )
        return bases

    def _distinct(self, resampling: Resampling) -> Vector:
        """Whether a column has more inertia on the kept axes than it has in shuffles."""
        rows, columns = np.full(self.chosen[0].sum(), np.nan), self.ordination.points["columns"]
        if self.design and self.design.clusters is not None:
            return np.concatenate([rows, np.full(len(columns), np.nan)])

        def inertias(size: int, stream: Random) -> Matrix:
            found = solved(self._shuffled(size, stream), *self.chosen, self.ordination.count)
            return np.asarray((found.standard[1] ** 2 * found.eigenvalues[:, None]).sum(axis=2))

        null = resampling.drawn("Testing points", inertias, self._batch)
        return np.concatenate([rows, against_largest((columns.coordinates**2).sum(axis=1), null)])


@dataclass(frozen=True)
class SampledRespondents(TableResampler):
    """A resample's departure from the sample stands for the noise in a table with no structure."""

    sample: Respondents

    def __post_init__(self) -> None:
        if np.prod(self.sample.shape) > tables.STACKED_CELLS:
            raise InputError(
                f"Respondents are resampled for tables of up to {tables.STACKED_CELLS:,} cells. Merge some answers."
            )

    @property
    def independent(self) -> str:
        return str(self.sample.design or "the respondents")

    def test(self, resampling: Resampling) -> PermutationTest:
        left, _, right = np.linalg.svd(self._residuals, full_matrices=False)
        caution = widening(float(np.median(self._freedom)), 2, 0.95)  # Resamples show the noise's size only roughly.

        def null(axis: int, size: int, stream: Random) -> Vector:
            noise = self._noise(size, stream)
            noise -= left[:, :axis] @ (left[:, :axis].T @ noise)
            return squared_singular_values(noise - noise @ right[:axis].T @ right[:axis])[:, 0]

        def p_value(axis: int) -> float:
            drawn = resampling.drawn(f"Testing dim{axis + 1}", partial(null, axis), self._batch)
            return float(p_values(self.ordination.eigenvalues[axis], drawn * caution))

        found = in_turn(self.ordination, resampling, p_value)
        return PermutationTest.of(self.ordination, resampling, found, "resamples of the respondents", self.independent)

    @cached_property
    def _residuals(self) -> Matrix:
        return np.asarray(residuals(np.asarray(self._values, dtype=np.float64)[None], *self.chosen)[0])

    @cached_property
    def _freedom(self) -> Vector:
        """For each active row, then column: the design's, or its own effective size if that is less."""
        bases = self._bases()
        return np.asarray(np.minimum(np.append(bases["rows"].sizes, bases["columns"].sizes), bases["rows"].freedom))

    def _noise(self, size: int, random: Random) -> Matrix:
        return np.asarray(residuals(np.asarray(self._draw(size, random)[0]), *self.chosen) - self._residuals)

    def _draw(self, size: int, random: Random) -> tuple[Tables, Matrix, Matrix]:
        sample, rows, columns = self.sample, self.table.rows, self.table.columns
        weights = 1.0 if sample.weights is None else sample.weights
        drawn = [(weights * sample.sampling.multipliers(sample.repeats, random)) @ sample.ticks for _ in range(size)]
        whole = np.reshape(drawn, (size, *sample.shape))
        active, below = whole[:, rows.active], whole[:, rows.supplementary]
        return active[:, :, columns.active], below[:, :, columns.active], active[:, :, columns.supplementary].mT

    def _bases(self) -> dict[str, Base]:
        bases, freedom = {}, self.sample.sampling.freedom(self.sample.weights, self.sample.repeats)
        for side, lines in enumerate((self.table.rows, self.table.columns)):
            counts, sizes = self.sample.bases(side)
            for name, positions in zip(SIDES[side::2], (lines.active[lines.chosen], lines.supplementary), strict=True):
                bases[name] = Base(counts[positions], sizes[positions], freedom)
        return bases

    def _distinct(self, resampling: Resampling) -> Vector:
        def inertias(stack: Matrix) -> Matrix:
            return np.hstack([(stack**2).sum(axis=2), (stack**2).sum(axis=1)])

        changes = resampling.drawn(
            "Testing points", lambda size, stream: inertias(self._noise(size, stream)), self._batch
        )
        return against_changes(inertias(self._residuals[None])[0], changes, self._freedom)
