"""Permutation tests and the bootstrap of a constrained ordination."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordinate.caching import cached_property
from ordinate.data.design import Design
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.regression import Regressors, orthonormal
from ordinate.linalg.shuffled_fits import ShuffledFits
from ordinate.linalg.threads import own_threads
from ordinate.messages import DegenerateError, Message
from ordinate.ordination.canonical import Canonical
from ordinate.ordination.points import dims
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Triplet
from ordinate.resample.draws import Random, Resampling
from ordinate.resample.orders import chance, over_shuffles, read_orders, shuffles_of
from ordinate.resample.significance import PermutationTest
from ordinate.resample.spreads import Base, Moves, Spreads, pooled, require_fitted
from ordinate.resample.table_axes import padded
from ordinate.show.regions import Bootstrap
from ordinate.show.summary import Section

TESTS = {
    "axis": "Each axis is tested with those before it held fixed.",
    "model": "The constraints are tested together.",
    "term": "The order of the constraints matters.",
    "margin": "Constraints that overlap can all fail here.",
}
_HEADINGS = {
    "model": "Whether the constraints explain the table",
    "term": "What each constraint adds to those before it",
    "margin": "What each constraint adds to all the others",
}


@dataclass(frozen=True, repr=False)
class ConstraintTest(PermutationTest):
    """The result of `permutation_test` for CCA and RDA.

    Attributes
    ----------
    table : DataFrame
        One line a test: its degrees of freedom `df`, the `inertia` in question, `F` and `p`.
    adjusted_r_squared : float
        The share of the inertia that the constraints explain, less what as many random ones would.
    p_values, n_significant
        Of the lines of the table.
    """

    by: str
    tests: pd.DataFrame
    adjusted_r_squared: float

    @property
    def table(self) -> pd.DataFrame:
        return self.tests.copy()

    def sections(self) -> list[Section]:
        return super().sections() if self.by == "axis" else [Section(_HEADINGS[self.by], self.sentences, self.table)]


@dataclass(frozen=True)
class ConstraintResampler:
    ordination: Ordination
    canonical: Canonical
    rows: Rows
    passed: int
    kept: Codes
    """Which of the rows that were passed these are."""
    triplet: Callable[[Rows], Triplet]

    def test(self, resampling: Resampling) -> ConstraintTest:
        """The table and the conditions stay in place, and the rows of the constraints are shuffled."""
        fit, design, given = (
            self.canonical,
            self.rows.sampling,
            read_orders(resampling.permutations, self.passed, self.kept),
        )
        with own_threads():
            labels, freedoms, statistics = self._statistics(resampling.by)
            inertias, residuals, _ = statistics(np.arange(len(self.rows))[None])[0].T
            shuffled = over_shuffles(statistics, resampling, design, given, self._cells)
            adjusted = self._adjusted(resampling, given, shuffled[:, 0, 2])
        observed, null = self._f(inertias, residuals, freedoms), self._f(shuffled[..., 0], shuffled[..., 1], freedoms)
        found = np.maximum.accumulate(chance(observed, null)) if resampling.by == "axis" else chance(observed, null)
        table = pd.DataFrame({"df": freedoms, "inertia": inertias, "F": observed, "p": found}, labels)
        sentences = [
            f"From {len(shuffled):,} {shuffles_of('the constraints', design)}, which take {self.rows.units} to be "
            f"independent. {TESTS[resampling.by]}",
        ]
        if resampling.by == "model":
            share = fit.inertias[1] / fit.total
            sentences.append(f"They explain {share:.1%} of the inertia, or {adjusted:z.1%} adjusted for their number.")
        if (freedoms == 0).any():
            sentences.append("A constraint with no degree of freedom follows from the others, and was not tested.")
        return ConstraintTest(
            inertias, found, resampling.level, len(shuffled), tuple(sentences), resampling.by, table, adjusted
        )

    def _f(self, inertias: Matrix, residuals: Matrix, freedoms: Codes) -> Matrix:
        # An exact fit leaves only rounding, which must not decide between two of them.
        floor = self.canonical.triplet.error * self.canonical.total
        with np.errstate(invalid="ignore", divide="ignore"):
            values = inertias / freedoms / (np.maximum(residuals, floor) / self.canonical.freedom)
        return np.where(freedoms > 0, values, np.nan)

    @cached_property
    def _product(self) -> Callable[[Matrix], Matrix]:
        return self.canonical.response.condensed()

    @property
    def _cells(self) -> int:
        return max(self.rows.table.shape) * self.canonical.rank

    def _fits(self, columns: Matrix, orders: Codes, conditions: Matrix) -> ShuffledFits:
        return ShuffledFits.of(columns, orders, conditions, self.canonical.shares, self._product)

    def _statistics(self, by: str) -> tuple[pd.Index, Codes, Callable[[Codes], Matrix]]:
        """Each test's label and degrees of freedom, and what gives for each shuffle and test three inertias.

        They are the one in question, the residual one, and that of all the constraints.
        """
        fit, regressors = self.canonical, self.canonical.regressors
        conditions, scores = np.hsplit(regressors.scores, [fit.held])
        own = Regressors.of(
            fit.terms.variables.values[:, fit.terms.columns[regressors.kept & fit.is_constraint]], fit.shares
        )
        left = fit.total - fit.inertias[0]
        if by == "axis":
            axes = scores @ np.linalg.qr(fit.turn, mode="complete")[0]
            earlier = np.append(0.0, np.cumsum(fit.spectrum.leading))

            def of_axis(axis: int, orders: Codes) -> Matrix:
                fits = self._fits(
                    axes[:, axis:] if axis else own.scores, orders, np.hstack([conditions, axes[:, :axis]])
                )
                whole = fits.inertias()
                return np.column_stack([fits.first_eigenvalues(), left - earlier[axis] - whole, whole])

            count = len(fit.deviations)
            return (
                pd.Index(dims(count)),
                np.ones(count, dtype=np.int64),
                lambda orders: np.stack([of_axis(axis, orders) for axis in range(count)], axis=1),
            )
        labels, pairs = self._nested_models(by, own.scores.T @ (scores * fit.shares[:, None]))

        def of_terms(orders: Codes) -> Matrix:
            fits = self._fits(own.scores, orders, conditions)
            whole = fits.inertias()
            gains = [np.maximum(fits.inertias(larger) - fits.inertias(smaller), 0.0) for smaller, larger in pairs]
            return np.stack([np.column_stack([gain, left - whole, whole]) for gain in gains], axis=1)

        return labels, np.array([larger.shape[1] - smaller.shape[1] for smaller, larger in pairs]), of_terms

    def _nested_models(self, by: str, overlap: Matrix) -> tuple[pd.Index, list[tuple[Matrix, Matrix]]]:
        """For each test the smaller model and the larger, as mixes of the scores that are shuffled.

        `overlap` takes such a mix to what the conditions leave of it.
        """
        fit, everything = self.canonical, np.eye(len(overlap))
        if by == "model":
            return pd.Index(["model"]), [(everything[:, :0], everything)]

        def span(terms: Vector) -> Matrix:
            # A column that was aliased counts again once the term that it followed from is gone.
            basis, _ = orthonormal(fit.regressors.correlations[fit.held :, terms & fit.is_constraint])
            return np.asarray(np.linalg.qr(np.linalg.solve(overlap.T, basis))[0])

        sources, terms = fit.terms.sources, range(fit.terms.condition_count, len(fit.terms.names))
        if by == "term":
            return fit.terms.names[terms], [(span(sources < term), span(sources <= term)) for term in terms]
        return fit.terms.names[terms], [(span(sources != term), everything) for term in terms]

    def _adjusted(self, resampling: Resampling, given: Codes | None, shuffled: Vector) -> float:
        """1 - (1 - R²) / (1 - e), for e the R² of random columns: that of all terms, less that of the conditions."""
        fit, count = self.canonical, len(self.rows)
        if not self.rows.encoding.as_profiles:
            expected = np.array([fit.held, fit.held + fit.rank]) / (count - 1)
        elif not fit.held and not self.rows.design:
            expected = np.array([0.0, shuffled.mean() / fit.total])
        else:
            scores = fit.regressors.scores

            def explained(orders: Codes) -> Matrix:
                fits = self._fits(scores, orders, scores[:, :0])
                return np.column_stack([fits.inertias(np.eye(scores.shape[1])[:, : fit.held]), fits.inertias()])

            # Shuffles inside strata would keep what the strata explain, so these are free.
            cells = self._cells // fit.rank * scores.shape[1]
            expected = over_shuffles(explained, resampling, Design.simple(count), given, cells).mean(axis=0) / fit.total
        return float(np.diff(1 - ratio(1 - np.cumsum(fit.inertias[:2]) / fit.total, 1 - expected))[0])

    def bootstrap(self, resampling: Resampling) -> Bootstrap:
        """Rows are drawn with their variables, and the columns get regions."""
        points = self.ordination.points["columns"]
        covariances, cosines = pooled(resampling.batches("Resampling", self._moves, 8))
        cause = Message.of("the rows are too few for these variables. Name fewer in {option:constraints}.")
        require_fitted(len(cosines), resampling, cause)
        sizes, units = self._bases()
        freedom = self.rows.sampling.freedom(self.rows.masses, None)
        spreads = Spreads(resampling, self.rows.units)
        spreads.add("columns", points, Base(sizes, sizes, freedom), covariances, units, np.full(len(points), np.nan))
        return spreads.result(cosines)

    def _bases(self) -> tuple[Vector, Vector]:
        """The rows that each column rests on, and the variance of a column that rests on one."""
        table, fit = self.rows.table, self.canonical
        if not self.rows.encoding.as_profiles:
            return np.full(table.shape[1], len(table)), np.zeros(self.ordination.count)
        occurs = sum(
            (table.take(rows).centred(np.zeros(table.shape[1]))[0] != 0).sum(axis=0) for rows in table.blocks()
        )
        return np.asarray(occurs), np.ones(len(fit.deviations))

    def _moves(self, size: int, random: Random) -> Moves:
        points, vectors = self.ordination.points["columns"], self.ordination.projection.vectors
        variables, maps, cosines = self.canonical.terms.variables, [], []
        for _ in range(size):
            factors = self.rows.sampling.multipliers(None, random)
            drawn = np.flatnonzero(factors)
            terms = replace(self.canonical.terms, variables=replace(variables, values=variables.values[drawn]))
            with suppress(DegenerateError):
                fit = Canonical(self.triplet(self.rows.take(drawn).reweighted(factors[drawn])), terms, vectors.shape[1])
                coordinates = padded(fit.standard_columns * fit.deviations, vectors.shape[1])
                maps.append(np.where(fit.masses[:, None] > 1e-15, coordinates, np.nan))
                cosines.append((padded(fit.spectrum.vectors, vectors.shape[1]) * vectors).sum(axis=0))
        stack = np.reshape(maps, (-1, *vectors.shape))
        return Moves.of(stack, points.coordinates, points.weights, np.reshape(cosines, (-1, vectors.shape[1])))
