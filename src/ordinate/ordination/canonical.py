"""The axes of the part of a space that some variables explain, once the effect of others is taken out."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordinate.caching import cached_property
from ordinate.data.terms import Terms
from ordinate.linalg.arrays import Matrix, Vector
from ordinate.linalg.eigen import Spectrum
from ordinate.linalg.regression import Regressors
from ordinate.messages import DegenerateError, Notice, Option, Phrase, counted, listed, named
from ordinate.ordination.points import Points, by_axis
from ordinate.ordination.projection import InteractionProjection, Projection
from ordinate.ordination.spaces import Space

PARTS = ("conditioned", "constrained", "residual")
_INFLATED = 10


@dataclass(frozen=True)
class Canonical:
    """The partial, constrained and residual steps, for any space. The notation is that of `Space`.

    The terms give the scores Q, of which the first `held` are the conditions', Z. The others, X, are what the
    constraints add to those. The axes are the eigenvectors of X'DKDX.
    """

    space: Space
    terms: Terms
    count: int | None

    @cached_property
    def regressors(self) -> Regressors:
        return Regressors.of(self.terms.values, self.space.shares)

    @cached_property
    def held(self) -> int:
        """The conditions have so many degrees of freedom."""
        return int((self.regressors.kept & ~self.terms.is_constraint).sum())

    @property
    def rank(self) -> int:
        """The constraints have so many degrees of freedom."""
        return int(self.regressors.kept.sum()) - self.held

    @property
    def freedom(self) -> int:
        """The residuals have so many degrees of freedom."""
        return len(self.space.shares) - 1 - self.held - self.rank

    @property
    def basis(self) -> Matrix:
        return np.asarray(self.regressors.scores.T * self.space.shares)

    @cached_property
    def coefficients(self) -> Matrix:
        return self.space.coefficients(self.basis)

    @cached_property
    def products(self) -> Matrix:
        return self.space.products(self.basis, self.coefficients)

    @property
    def inertias(self) -> Vector:
        """The PARTS are the traces of Z'DKDZ and X'DKDX, and what these leave of the total."""
        explained = [part.sum() for part in np.split(np.diag(self.products), [self.held])]
        return np.array([*explained, max(self.space.total - sum(explained), 0.0)])

    @cached_property
    def spectrum(self) -> Spectrum:
        spectrum = self.space.axes(self.basis[self.held :], self.coefficients[self.held :], self.count)
        if not len(spectrum.values):
            raise DegenerateError("The constraints explain none of the table, so there are no axes. Choose others.")
        return spectrum

    @property
    def slopes(self) -> Matrix:
        """BTV holds the regression coefficients of the axes on the scores."""
        return np.asarray(self.coefficients @ self.spectrum.vectors)

    @property
    def rotation(self) -> Matrix:
        """X times this matrix gives the standard coordinates of the fitted rows."""
        return np.asarray(self.slopes[self.held :] / np.sqrt(self.spectrum.leading))

    def row_scores(self) -> Matrix:
        """Give the rows' principal coordinates (WA scores), which are TV less its regression on Z."""
        conditioned = self.regressors.scores[:, : self.held] @ self.slopes[: self.held]
        return np.asarray(self.space.coordinates(self.spectrum.vectors) - conditioned)

    def residual_eigenvalues(self) -> Vector:
        count = min(self.count or 2, self.freedom, self.space.width)
        values = self.space.residual_eigenvalues(self.regressors.scores, self.coefficients, count)
        return np.asarray(values[values > self.space.rounding])

    def check(self) -> None:
        rows = len(self.space.shares)
        if not self.rank:
            cause = "constant, or follow from the conditions" if self.terms.condition_count else "constant"
            names = listed(self.terms.names[self.terms.condition_count :])
            raise DegenerateError(f"The constraints ({names}) are {cause}, and so explain nothing. Choose others.")
        if self.freedom < 1:
            raise DegenerateError.of(
                "The variables make {} (a factor makes one less than its categories), and {:,} would fit any table of "
                "{} exactly, so nothing is constrained and nothing can be tested{}. Name far fewer in "
                "{option:constraints}, or relate them to an unconstrained map with {}.",
                counted(len(self.terms.sources), "column"),
                self.held + self.rank,
                counted(rows, "row"),
                Phrase(f" (n_samples={rows})"),
                Phrase("ordinate.associate", Option("outside")),
            )

    def projection(self, terms: int) -> Projection:
        """Give the map from the variables of the first so many terms to their scores."""
        variables, count, is_own = self.terms.variables, self.terms.variable_count(terms), self.terms.sources < terms
        used, scores = variables.sources < count, int((self.regressors.kept & is_own).sum())
        places, vectors = np.cumsum(used) - 1, self.regressors.coefficients[is_own, :scores]
        products = tuple(tuple(places[list(factors)].tolist()) for factors in self.terms.products[: len(vectors)])
        coding = variables.encoding.only(np.arange(len(variables.names)) < count)
        of_columns, centre = np.zeros((used.sum(), scores)), (self.space.shares @ variables.values)[used]
        plain = Projection(coding, centre, np.ones(len(centre)), of_columns, np.ones(scores), 1.0, 1.0, places[:0])
        if count == terms:
            of_columns[[column for [column] in products]] = vectors
            return plain
        origin, means = variables.values.mean(axis=0)[used], (self.space.shares @ self.terms.values)[is_own]
        fields = vars(replace(plain, vectors=vectors))
        return InteractionProjection(**fields, products=products, origin=origin, means=means)

    def fitted_points(self, labels: pd.Index, scores: Matrix, weights: Vector) -> Points:
        own = slice(self.held, None)
        return fitted_points(labels, scores[:, own], weights, self.slopes[own], self.products[own, own])

    def centroids(self) -> Points | None:
        """Place each category of a constraint at the mean of its fitted rows."""
        variables, held = self.terms.variables, self.terms.variable_count(self.terms.condition_count)
        levels = variables.encoding.is_level & (variables.encoding.sources >= held)
        if not levels.any():
            return None
        members = variables.values[:, levels].T * self.space.shares
        masses = members.sum(axis=1)
        means = members @ self.regressors.scores / masses[:, None]
        return self.fitted_points(variables.encoding.labels[levels], means, masses).as_supplementary()

    def correlations(self) -> pd.DataFrame:
        """Correlate the constraints' columns with the fitted rows."""
        shown = self.regressors.kept & self.terms.is_constraint
        return by_axis(self.regressors.correlations[self.held :, shown].T @ self.rotation, self.terms.labels[shown])

    def inflations(self) -> pd.DataFrame:
        return pd.DataFrame({"VIF": self.regressors.inflations}, self.terms.labels[self.regressors.kept])

    def notices(self) -> Iterator[Notice]:
        kept, rows = self.regressors.kept, len(self.space.shares)
        lone = self.terms.names.delete(np.unique(self.terms.sources))  # A factor of one category has no column.
        if len(dropped := [*self.terms.labels[~kept], *lone]):
            template = "Left out as aliased, for being constant, or for following from the variables before them: {}."
            yield Notice.of("aliased", template, named(dropped, 20), warns=True)
        if inflated := self._inflated_terms():
            yield Notice(
                "collinear",
                f"The other variables nearly determine {listed(inflated)} (VIF over {_INFLATED}), so their effects "
                "cannot be told apart. Leave some out.",
            )
        if self.rank >= self.freedom:
            yield Notice(
                "many_constraints",
                f"{counted(self.rank, 'column')} of constraints barely constrain {counted(rows, 'row')}: the map "
                "would look much the same with random numbers in their place. Name fewer.",
            )

    def _inflated_terms(self) -> list[Hashable]:
        """Judge by Fox and Monette's generalised VIF per degree of freedom, which no first category changes."""
        kept, found = self.regressors.kept, []
        factor, sources = self.regressors.correlations[:, kept], self.terms.sources[kept]
        inverse = np.linalg.inv(factor)
        for term in np.unique(sources[self.terms.is_constraint[kept]]):
            sides = factor.T[sources == term], inverse[sources == term]
            if sum(np.linalg.slogdet(side @ side.T)[1] for side in sides) > len(sides[0]) * np.log(_INFLATED):
                found.append(self.terms.names[term])
        return found


def fitted_points(labels: pd.Index, scores: Matrix, weights: Vector, slopes: Matrix, products: Matrix) -> Points:
    """A row whose constraints have the scores x lies at x @ slopes (LC scores), at the distance sqrt(x products x')."""
    squared_distances = np.einsum("ij,ij->i", scores @ products, scores)
    # With negative eigenvalues, a row can be nearer to the centre than the map shows it.
    squared_distances = np.maximum(squared_distances, ((scores @ slopes) ** 2).sum(axis=1))
    return Points(labels, scores @ slopes, weights, squared_distances, np.linalg.norm(slopes, axis=0))
