"""The regression of a space on its terms, at the level of the rows, within clusters of them, or between clusters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ordinate.caching import cached_property
from ordinate.data.terms import Terms
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector
from ordinate.linalg.regression import ALIASED, Regressors, group_means, orthonormal
from ordinate.ordination.canonical import Canonical
from ordinate.ordination.spaces import Space

_MOST_BETWEEN = 0.5
"""A slope is carried from within clusters to their means if these have at most so much of the variance within."""


@dataclass(frozen=True)
class Hypothesis:
    """What is `tested` adds nothing to what is `held` fixed. Both are orthonormal combinations of the constraints."""

    held: Matrix
    tested: Matrix
    is_axis: bool = False

    @property
    def freedom(self) -> int:
        return min(self.tested.shape[1], 1) if self.is_axis else self.tested.shape[1]

    @property
    def ignored(self) -> Matrix:
        """The combinations that are neither held nor tested."""
        used = np.hstack([self.held, self.tested])
        return np.linalg.qr(used, mode="complete")[0][:, used.shape[1] :]

    def inertia(self, explained: Matrix) -> Vector:
        """Give the inertia in question from X'DKDX of the tested columns: its trace, or an axis's first eigenvalue."""
        if self.is_axis:
            return np.asarray(np.linalg.eigvalsh(explained).max(axis=-1, initial=0.0))
        return np.asarray(np.trace(explained, axis1=-2, axis2=-1))


@dataclass(frozen=True)
class Level:
    """Weighted rows, and the columns that explain them: the conditions', and then the constraints'.

    The notation is that of `Space`, and `products` takes B to BKB'.
    """

    space: Space
    """The level was made from this space."""
    shares: Vector
    products: Callable[[Matrix], Matrix]
    total: float
    total_freedom: int
    columns: Matrix
    terms: Terms

    @classmethod
    def of_rows(cls, fit: Canonical) -> "Level":
        space, terms = fit.space, fit.terms
        columns, freedom = terms.values, len(space.shares) - 1
        return cls(space, space.shares, space.products, space.total, freedom, columns, terms)

    @classmethod
    def within(cls, fit: Canonical, clusters: Codes) -> "Level":
        """Take each cluster's mean out of its rows, as if the clusters' indicators were conditions."""
        level, columns = cls.of_rows(fit), fit.regressors.standardized
        return replace(
            level,
            total=level.total - fit.space.between(clusters),
            total_freedom=len(clusters) - int(clusters.max()) - 1,
            columns=deviations_within(columns, level.shares, clusters),
        )

    @classmethod
    def between(cls, fit: Canonical, clusters: Codes) -> "Level":
        """Give the clusters' weighted means, less the effects that the variation within clusters shows.

        With M the matrix that takes means, W the scores of the columns within clusters, and U the means of those same
        combinations of the columns, the rows are (M - UW'D)Y. The columns are transformed alike, so those whose
        effect was taken out vanish.
        """
        space, columns = fit.space, fit.regressors.standardized
        masses, means = np.bincount(clusters, space.shares), group_means(columns, space.shares, clusters)
        scores, carried = _carried(deviations_within(columns, space.shares, clusters), means, space.shares, masses)
        slopes, parts = scores.T * space.shares, space.shares / masses[clusters]

        def products(basis: Matrix) -> Matrix:
            return space.products(basis[..., clusters] * parts - (basis @ carried) @ slopes)

        total = space.between(clusters)
        if len(slopes):
            # The means change only in the span of U, so its inertia before and after corrects the total.
            basis = np.linalg.qr(carried * np.sqrt(masses)[:, None])[0].T * np.sqrt(masses)
            total += np.trace(products(basis) - space.products(basis[:, clusters] * parts))
        columns = _without_rounding(means - carried @ (slopes @ columns), masses)
        return cls(space, masses, products, total, len(masses) - 1, columns, fit.terms)

    @property
    def is_constraint(self) -> Mask:
        return self.terms.is_constraint

    @cached_property
    def regressors(self) -> Regressors:
        return Regressors.of(self.columns, self.shares)

    @property
    def held(self) -> int:
        """The conditions have so many degrees of freedom."""
        return int((self.regressors.kept & ~self.is_constraint).sum())

    @property
    def conditions(self) -> Matrix:
        return self.regressors.scores[:, : self.held]

    @property
    def constraints(self) -> Matrix:
        """These are the scores of what the constraints add to the conditions."""
        return self.regressors.scores[:, self.held :]

    @property
    def freedom(self) -> int:
        """The residuals have so many degrees of freedom."""
        return self.total_freedom - int(self.regressors.kept.sum())

    @cached_property
    def _products(self) -> Matrix:
        basis = self.regressors.scores.T * self.shares
        return self.products(basis) if len(basis) else np.empty((0, 0))

    @property
    def explained(self) -> Matrix:
        """Give X'DKDX for the scores X of the constraints."""
        return self._products[self.held :, self.held :]

    @property
    def cells(self) -> int:
        """A product with one column takes so many cells."""
        return max(len(self.space.shares), self.space.width)

    def f_ratios(self, inertias: Matrix, freedoms: Sequence[int], together: Matrix) -> Matrix:
        """Give F = (inertia / df) / (residual inertia / its df), where all the constraints explain `together`."""
        conditioned = np.trace(self._products[: self.held, : self.held])
        # An exact fit leaves only rounding, which must not decide between two of them.
        residuals = np.maximum(self.total - conditioned - together, self.space.rounding)
        can_be_tested = (np.asarray(freedoms) > 0) & (self.freedom > 0)
        return np.asarray(inertias / np.where(can_be_tested, freedoms, np.nan) / residuals * self.freedom)

    def hypothesis(self, by: str, at: int) -> Hypothesis:
        """Give what is tested: the whole "model", the "axis" at this position, or the term, by "term" or "margin".

        Margins are of type II: a term is adjusted for all the others but the interactions that it is part of.
        """
        sources = self.terms.sources[self.regressors.kept & self.is_constraint]
        scores = np.eye(len(sources))
        if by == "model":
            return Hypothesis(scores[:, :0], scores)
        if by == "term":
            return Hypothesis(scores[:, sources < at], scores[:, sources == at])
        if by == "axis":
            axes = np.linalg.eigh(self.explained)[1][:, ::-1]
            return Hypothesis(axes[:, :at], axes[:, at:], is_axis=True)
        # A column that was aliased counts again once the term that it followed from is gone.
        columns, is_own = self.regressors.correlations[self.held :], self.terms.sources == at
        is_other = self.is_constraint & ~np.isin(self.terms.sources, self.terms.containing(at))
        basis, kept = orthonormal(np.hstack([columns[:, is_other], columns[:, is_own]]))
        others, own = np.hsplit(basis, [kept[: is_other.sum()].sum()])
        return Hypothesis(others, own)


def deviations_within(columns: Matrix, shares: Vector, clusters: Codes) -> Matrix:
    """Subtract from columns of variance at most 1 the weighted mean of each cluster."""
    return _without_rounding(columns - group_means(columns, shares, clusters)[clusters], shares)


def _without_rounding(columns: Matrix, shares: Vector) -> Matrix:
    """Clear the columns of which only rounding is left, which a regression would standardize and take for data."""
    return np.asarray(columns * (shares @ columns**2 >= ALIASED**2))


def _carried(deviations: Matrix, means: Matrix, shares: Vector, masses: Vector) -> tuple[Matrix, Matrix]:
    """Give the scores W of the deviations whose slopes may be carried to the clusters' means, and those means U.

    A column such as age varies far more between clusters than within them. Its slope's error would be magnified, and
    be taken for the effect of any term that it correlates with. Its means stay in the regression instead.
    """
    every = Regressors.of(deviations, shares)
    is_carried = np.ones(deviations.shape[1], dtype=bool)
    is_carried[every.kept] = masses @ (means @ every.coefficients) ** 2 <= _MOST_BETWEEN
    chosen = Regressors.of(deviations * is_carried, shares)
    return chosen.scores, means @ chosen.coefficients
