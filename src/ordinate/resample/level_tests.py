"""The tests of some hypotheses at one level: by permuting the constraints, or within clusters by changing signs."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Codes, Matrix, Vector, compact
from ordinate.linalg.permuted_fits import PermutedFits
from ordinate.linalg.regression import Regressors
from ordinate.ordination.levels import Hypothesis, Level
from ordinate.resample.draws import p_values
from ordinate.resample.permutations import TIED, Permutations


def level_tests(
    level: Level, hypotheses: Sequence[Hypothesis], permutations: Permutations, is_within: bool
) -> tuple[pd.DataFrame, Vector]:
    """Give each hypothesis its `df`, `inertia`, `F` and `p`, and each permutation the inertia that it explains."""
    inertias = np.array([one.inertia(one.tested.T @ level.explained @ one.tested) for one in hypotheses])
    freedoms = [one.freedom for one in hypotheses]
    ratios = level.f_ratios(inertias, freedoms, np.trace(level.explained))
    found, permuted = np.full(len(hypotheses), np.nan), np.empty(0)
    testable = list(compress(hypotheses, np.isfinite(ratios)))
    if is_within:
        found[np.isfinite(ratios)] = [_sign_test(level, one, permutations) for one in testable]
    elif testable:
        null, permuted = _permuted_ratios(level, testable, permutations)
        found[np.isfinite(ratios)] = p_values(null[0], null[1:], TIED)
    return pd.DataFrame({"df": freedoms, "inertia": inertias, "F": ratios, "p": found}), permuted


def _permuted_ratios(
    level: Level, hypotheses: Sequence[Hypothesis], permutations: Permutations
) -> tuple[Vector, Vector]:
    """Give each F as it is, and then under permutations of the rows of all the constraints, with what these explain."""
    by, own = permutations.resampling.by, level.regressors.kept & level.is_constraint
    constraints = Regressors.of(level.columns[:, own], level.shares).scores
    explained = (_of_axes if by == "axis" else partial(_of_terms, by=by))(level, constraints, hypotheses)
    observed, cells = explained(np.arange(len(constraints))[None]), level.cells * constraints.shape[1]
    if by != "axis" and len(hypotheses) == 1 and (of_groups := _of_groups(level, hypotheses[0])):
        explained, cells = of_groups, 2 * level.cells
    drawn = np.concatenate([observed, permutations.null(explained, cells)])
    tested, together = drawn[..., 0], drawn[..., 1]
    statistics = level.f_ratios(tested, [hypothesis.freedom for hypothesis in hypotheses], together)
    return statistics, together[1:, 0]


def _sign_test(level: Level, hypothesis: Hypothesis, permutations: Permutations) -> float:
    """Give the p of a hypothesis within clusters, from random signs s, one for each cluster.

    Let Q be the tested scores, R the projection off the clusters and all that is held fixed, and X = R diag(s) Q. The
    statistic is tr(X'DKDX) / tr(X'DX), with the first eigenvalue in place of the first trace for an axis. A sign
    changes a cluster as a whole, so its rows may be correlated in any way.
    """
    clusters, tested = permutations.design.units, level.constraints @ hypothesis.tested
    held = np.hstack([level.conditions, level.constraints @ hypothesis.held])

    def statistics(signs: Matrix) -> Vector:
        drawn = signs.T[clusters, :, None] * tested[:, None]
        fits = PermutedFits.of(drawn, held, level.shares, level.products)
        variances = np.trace(fits.covariances, axis1=1, axis2=2)
        # Where the rows of a cluster are alike only rounding is left, which must not decide the test.
        inertias = np.maximum(hypothesis.inertia(fits.explained), level.space.rounding)
        return np.asarray(inertias / np.maximum(variances, TIED))

    observed = statistics(np.ones((1, clusters.max() + 1)))
    return float(p_values(observed, permutations.null_of_signs(statistics, level.cells * tested.shape[1]))[0])


_Explained = Callable[[Codes], Matrix]
"""For each permutation and hypothesis, it gives the inertia in question and that of all the constraints together."""


def _of_groups(level: Level, hypothesis: Hypothesis) -> _Explained | None:
    """Constraints that only put the rows in groups explain the inertia between those, which a space may sum quickly."""
    rank, is_of_rows = level.constraints.shape[1], level.products == level.space.products
    if level.held or hypothesis.freedom < rank or not is_of_rows or not (between := level.space.between_each(rank + 1)):
        return None
    columns = pd.DataFrame(level.columns)
    groups = compact(columns.groupby(list(columns)).ngroup().to_numpy(), len(columns))
    if groups.max() > rank:
        return None
    return lambda permutations: np.tile(between(groups[permutations])[:, None, None], 2)


def _of_axes(level: Level, constraints: Matrix, hypotheses: Sequence[Hypothesis]) -> _Explained:
    """An axis is tested by the first eigenvalue of what is left once the earlier axes have joined the conditions."""

    def of_axis(hypothesis: Hypothesis, permutations: Codes) -> Matrix:
        earlier = hypothesis.held
        columns = level.constraints @ hypothesis.tested if earlier.size else constraints
        held = np.hstack([level.conditions, level.constraints @ earlier])
        fits = PermutedFits.of(columns.take(permutations.T, axis=0), held, level.shares, level.products)
        return np.column_stack(
            [fits.first_eigenvalues(), np.trace(earlier.T @ level.explained @ earlier) + fits.inertias()]
        )

    return lambda permutations: np.stack([of_axis(hypothesis, permutations) for hypothesis in hypotheses], axis=1)


def _of_terms(level: Level, constraints: Matrix, hypotheses: Sequence[Hypothesis], by: str) -> _Explained:
    """A term is tested by the inertia that is lost without it, once the terms that its hypothesis ignores are gone."""
    overlap = (constraints.T * level.shares) @ level.constraints  # It takes a hypothesis to contrasts of coefficients.
    contrasts = [overlap @ np.hstack([hypothesis.ignored, hypothesis.tested]) for hypothesis in hypotheses]
    shapes = [(one.shape[1], hypothesis.freedom) for one, hypothesis in zip(contrasts, hypotheses, strict=True)]

    def explained(permutations: Codes) -> Matrix:
        fits = PermutedFits.of(constraints.take(permutations.T, axis=0), level.conditions, level.shares, level.products)
        together = fits.inertias()[:, None]
        if by == "model":
            losses = together
        elif by == "term":
            # Each score is dropped in turn, from the last, and a term loses what its own scores do.
            in_order = fits.losses(overlap[None, :, ::-1])[:, 0, ::-1]
            losses = in_order @ np.column_stack([hypothesis.tested.sum(axis=1) for hypothesis in hypotheses])
        else:
            losses = np.empty((len(permutations), len(hypotheses)))
            for width, freedom in set(shapes):
                alike = [at for at, shape in enumerate(shapes) if shape == (width, freedom)]
                losses[:, alike] = fits.losses(np.stack([contrasts[at] for at in alike]))[..., -freedom:].sum(axis=2)
        return np.stack(np.broadcast_arrays(np.maximum(losses, 0.0), together), axis=2)

    return explained
