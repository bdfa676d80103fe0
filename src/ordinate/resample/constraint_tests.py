"""Permutation tests and the bootstrap of a constrained ordination."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordinate.data.design import Design
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, ratio
from ordinate.linalg.eigen import padded
from ordinate.linalg.permuted_fits import PermutedFits
from ordinate.linalg.regression import Regressors, orthonormal
from ordinate.linalg.threads import own_threads
from ordinate.messages import Message
from ordinate.ordination.canonical import Canonical
from ordinate.ordination.points import dims
from ordinate.ordination.result import Ordination
from ordinate.ordination.spaces import TableSpace
from ordinate.resample.draws import Random, Resampling, p_values
from ordinate.resample.permutations import TIED, Permutations, permutations_of
from ordinate.resample.resampler import Base, PointSet, Resampler, Solution
from ordinate.resample.significance import PermutationTest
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
        Each test has a row, with its degrees of freedom `df`, the `inertia` in question, `F` and `p`.
    adjusted_r_squared : float
        The share of the inertia that the constraints explain, less what as many random ones would.
    p_values, n_significant
        These refer to the rows of the table.
    """

    by: str
    tests: pd.DataFrame
    adjusted_r_squared: float

    @property
    def table(self) -> pd.DataFrame:
        return self.tests.copy()

    def sections(self) -> list[Section]:
        return super().sections() if self.by == "axis" else [Section(_HEADINGS[self.by], self.sentences, self.table)]


def constraint_test(fit: Canonical, permutations: Permutations, has_masses: bool) -> ConstraintTest:
    """Test F = (inertia / df) / (residual inertia / its df) by permuting the rows of the constraints, in any space.

    The space and the conditions stay in place. `has_masses` says that the rows' weights came from the data, as in CCA.
    """
    by, level, design = permutations.resampling.by, permutations.resampling.level, permutations.design
    own = fit.terms.columns[fit.regressors.kept & fit.terms.is_constraint]
    constraints = Regressors.of(fit.terms.variables.values[:, own], fit.space.shares).scores
    labels, freedoms, explained = _of_axes(fit, constraints) if by == "axis" else _of_terms(fit, constraints, by)
    observed = explained(np.arange(len(constraints))[None])
    permuted = permutations.null(explained, max(len(constraints), fit.space.width) * fit.rank)
    tested, together = np.concatenate([observed, permuted]).T
    # An exact fit leaves only rounding, which must not decide between two of them.
    residuals = np.maximum(fit.space.total - fit.inertias[0] - together.T, fit.space.rounding)
    statistics = tested.T / np.where(freedoms > 0, freedoms, np.nan) / (residuals / fit.freedom)
    found = p_values(statistics[0], statistics[1:], TIED)
    found = np.maximum.accumulate(found) if by == "axis" else found
    inertias, adjusted = tested[:, 0], _adjusted_r_squared(fit, permutations, has_masses, together[0, 1:])
    table = pd.DataFrame({"df": freedoms, "inertia": inertias, "F": statistics[0], "p": found}, labels)
    sentences = [
        f"From {len(permuted):,} {permutations_of('the constraints', design)}, which take {design} to be "
        f"independent. {TESTS[by]}",
    ]
    if by == "model":
        share = fit.inertias[1] / fit.space.total
        sentences.append(f"They explain {share:.1%} of the inertia, or {adjusted:z.1%} adjusted for their number.")
    if (freedoms == 0).any():
        sentences.append("A constraint with no degree of freedom follows from the others, and was not tested.")
    return ConstraintTest(inertias, found, level, len(permuted), tuple(sentences), by, table, adjusted)


_Tests = tuple[pd.Index, Codes, Callable[[Codes], Matrix]]
"""Some tests are their labels, their degrees of freedom, and a function of permutations.

For each permutation and test, it gives the inertia in question and that of all the constraints together.
"""


def _of_axes(fit: Canonical, constraints: Matrix) -> _Tests:
    """An axis is tested by the first eigenvalue of what is left once the earlier axes have joined the conditions."""
    conditions, scores = np.hsplit(fit.regressors.scores, [fit.held])
    axes, values = scores @ np.linalg.qr(fit.rotation, mode="complete")[0], fit.spectrum.leading

    def of_axis(axis: int, permutations: Codes) -> Matrix:
        columns, held = axes[:, axis:] if axis else constraints, np.hstack([conditions, axes[:, :axis]])
        fits = PermutedFits.of(columns, permutations, held, fit.space.shares, fit.space.products)
        return np.column_stack([fits.first_eigenvalues(), values[:axis].sum() + fits.inertias()])

    def explained(permutations: Codes) -> Matrix:
        return np.stack([of_axis(axis, permutations) for axis in range(len(values))], axis=1)

    return pd.Index(dims(len(values))), np.ones(len(values), dtype=np.int64), explained


def _of_terms(fit: Canonical, constraints: Matrix, by: str) -> _Tests:
    """A term is tested by what a larger model explains beyond a smaller. Each is a span of the `constraints`."""
    conditions, everything = fit.regressors.scores[:, : fit.held], np.eye(constraints.shape[1])
    overlap = fit.basis[fit.held :] @ constraints  # It takes a span to what the conditions leave of it.

    def span(columns: Mask) -> Matrix:
        # A column that was aliased counts again once the term that it followed from is gone.
        basis, _ = orthonormal(fit.regressors.correlations[fit.held :, columns & fit.terms.is_constraint])
        return np.asarray(np.linalg.qr(np.linalg.solve(overlap, basis))[0])

    sources, terms = fit.terms.sources, range(fit.terms.condition_count, len(fit.terms.names))
    if by == "model":
        models = [(everything[:, :0], everything)]
    elif by == "term":
        models = [(span(sources < term), span(sources <= term)) for term in terms]
    else:
        models = [(span(sources != term), everything) for term in terms]

    def explained(permutations: Codes) -> Matrix:
        fits = PermutedFits.of(constraints, permutations, conditions, fit.space.shares, fit.space.products)
        gains = np.column_stack([fits.inertias(larger) - fits.inertias(smaller) for smaller, larger in models])
        return np.stack(np.broadcast_arrays(np.maximum(gains, 0.0), fits.inertias()[:, None]), axis=2)

    labels = pd.Index(["model"]) if by == "model" else fit.terms.names[terms]
    return labels, np.array([larger.shape[1] - smaller.shape[1] for smaller, larger in models]), explained


def _adjusted_r_squared(fit: Canonical, permutations: Permutations, has_masses: bool, permuted: Vector) -> float:
    """Give 1 - (1 - R²) / (1 - e) for all the terms, less the same for the conditions.

    Here e is the R² that q random columns would have: q / (n - 1), or with masses the mean over free permutations.
    """
    space, scores, design = fit.space, fit.regressors.scores, permutations.design

    def explained(drawn: Codes) -> Matrix:
        fits = PermutedFits.of(scores, drawn, scores[:, :0], space.shares, space.products)
        return np.column_stack([fits.inertias(np.eye(scores.shape[1])[:, : fit.held]), fits.inertias()])

    if not has_masses:
        expected = np.array([fit.held, fit.held + fit.rank]) / (len(scores) - 1)
    elif not fit.held and design.clusters is None and design.names is None:
        expected = np.array([0.0, permuted.mean() / space.total])
    else:
        # Permutations inside strata would keep what the strata explain.
        free = replace(permutations, design=Design.simple(len(scores)))
        expected = free.null(explained, max(len(scores), space.width) * scores.shape[1]).mean(axis=0) / space.total
    return float(np.diff(1 - ratio(1 - np.cumsum(fit.inertias[:2]) / space.total, 1 - expected))[0])


@dataclass(frozen=True)
class ConstraintResampler(Resampler):
    """The bootstrap draws a table's rows with their variables, and gives regions for its columns."""

    why_fits_fail = Message.of("the rows are too few for these variables. Name fewer in {option:constraints}.")

    ordination: Ordination
    canonical: Canonical
    space: TableSpace
    design: Design
    passed: int
    kept: Codes
    """These of the `passed` rows took part."""

    def test(self, resampling: Resampling) -> ConstraintTest:
        permutations = Permutations.of(resampling, self.design, self.passed, self.kept)
        with own_threads():
            return constraint_test(self.canonical, permutations, self.space.rows.encoding.as_profiles)

    @property
    def independent(self) -> str:
        return str(self.design)

    @property
    def _sample(self) -> tuple[Solution, Vector]:
        columns = self.ordination.points["columns"]
        return Solution(columns.coordinates, self.ordination.projection.vectors), columns.weights

    def _resamples(self, size: int, random: Random) -> Solution:
        return self._one_by_one(self._resample, size, random)

    def _resample(self, random: Random) -> Solution:
        factors, terms, count = self.design.multipliers(None, random), self.canonical.terms, self.ordination.count
        drawn = np.flatnonzero(factors)
        space = TableSpace(self.space.rows.take(drawn).reweighted(factors[drawn]), self.space.geometry)
        variables = replace(terms.variables, values=terms.variables.values[drawn])
        axes = Canonical(space, replace(terms, variables=variables), count).spectrum
        columns = np.where(space.column_masses[:, None] > 1e-15, padded(space.column_coordinates(axes), count), np.nan)
        return Solution(columns, padded(axes.vectors, count))

    def _point_sets(self, resampling: Resampling, statistics: list[Matrix]) -> dict[str, PointSet]:
        """A column of CCA rests on the rows in which it occurs, and a column of RDA on all of them."""
        rows, width = self.space.rows, self.space.width
        if rows.encoding.as_profiles:
            blocks = (rows.table.take(block).centred(np.zeros(width))[0] for block in rows.table.blocks())
            sizes, variances = np.asarray(sum((block != 0).sum(axis=0) for block in blocks)), 1.0
        else:
            sizes, variances = np.full(width, len(rows)), 0.0
        base = Base(sizes, sizes, self.design.freedom(rows.masses, None))
        return {
            "columns": PointSet(slice(None), base, np.full(self.ordination.count, variances), np.full(width, np.nan))
        }
