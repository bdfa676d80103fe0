"""The axes of the part of a table that some variables explain, once the effect of others is taken out."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.caching import cached_property
from ordinate.data.explanatory import Terms
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, ratio
from ordinate.linalg.correspondence import standard_coordinates
from ordinate.linalg.covariance import ImplicitCovariance
from ordinate.linalg.eigen import Spectrum
from ordinate.linalg.regression import Regressors, Response
from ordinate.messages import DegenerateError, Notice, Option, Phrase, counted, listed, named
from ordinate.ordination.points import Points, by_axis
from ordinate.ordination.projection import Projection
from ordinate.ordination.triplet import Triplet

PARTS = ("conditioned", "constrained", "residual")
_INFLATED = 10


@dataclass(frozen=True)
class Canonical:
    """With Y the triplet's table and Q the scores of what the constraints add to the conditions, the SVD of Q'DY."""

    triplet: Triplet
    terms: Terms
    count: int | None

    @cached_property
    def response(self) -> Response:
        assert isinstance(self.triplet.covariance, ImplicitCovariance)
        return Response(self.triplet.covariance, self.triplet.scale)

    @property
    def shares(self) -> Vector:
        return self.response.rows.shares

    @cached_property
    def regressors(self) -> Regressors:
        return Regressors.of(self.terms.variables.values[:, self.terms.columns], self.shares)

    @cached_property
    def is_constraint(self) -> Mask:
        """Of the terms' columns."""
        return self.terms.sources >= self.terms.condition_count

    @cached_property
    def held(self) -> int:
        """The conditions' degrees of freedom. Their scores come first."""
        return int((self.regressors.kept & ~self.is_constraint).sum())

    @property
    def rank(self) -> int:
        """The constraints' degrees of freedom."""
        return int(self.regressors.kept.sum()) - self.held

    @property
    def freedom(self) -> int:
        """Of the residuals."""
        return len(self.shares) - 1 - self.held - self.rank

    @cached_property
    def coefficients(self) -> Matrix:
        """Of the table's columns on each score."""
        return self.response.covariances(self.regressors.scores)

    @cached_property
    def column_inertias(self) -> Vector:
        """What the conditions leave of each."""
        whole = self.triplet.covariance.variances * self.triplet.scale**2
        return np.asarray(np.maximum(whole - (self.coefficients[: self.held] ** 2).sum(axis=0), 0.0))

    @cached_property
    def total(self) -> float:
        return float(self.triplet.covariance.variances @ self.triplet.scale**2)

    @cached_property
    def inertias(self) -> Vector:
        """In the order of PARTS."""
        fitted = [np.vdot(part, part) for part in np.split(self.coefficients, [self.held])]
        return np.array([*fitted, max(self.total - sum(fitted), 0.0)])

    @cached_property
    def masses(self) -> Vector:
        """Of the columns."""
        return (
            self.triplet.covariance.centre
            if self.triplet.sums.encoding.as_profiles
            else np.ones(len(self.triplet.scale))
        )

    @cached_property
    def spectrum(self) -> Spectrum:
        vectors, singular, _ = np.linalg.svd(self.coefficients[self.held :].T, full_matrices=False)
        spectrum = Spectrum(singular**2, vectors, complete=True).above(self.triplet.error * self.total)
        if not len(spectrum.values):
            raise DegenerateError("The constraints explain none of the table, so there are no axes. Choose others.")
        return spectrum.oriented(self.count, ratio(1.0, np.sqrt(self.masses)))

    @property
    def deviations(self) -> Vector:
        return np.sqrt(self.spectrum.leading)

    @property
    def turn(self) -> Matrix:
        """From the constraints' scores to the standard fitted rows."""
        return np.asarray(self.coefficients[self.held :] @ self.spectrum.vectors / self.deviations)

    @property
    def standard_columns(self) -> Matrix:
        return standard_coordinates(self.spectrum.vectors, self.masses)

    def residual_eigenvalues(self) -> Vector:
        count = min(self.count or 2, self.freedom, len(self.triplet.scale))
        values = self.response.residual_eigenvalues(self.regressors.scores, self.coefficients, count)
        return np.asarray(values[values > self.triplet.error * self.total])

    def check(self) -> None:
        rows, kept = len(self.shares), self.held + self.rank
        if not self.rank:
            cause = "constant, or follow from the conditions" if self.terms.condition_count else "constant"
            names = listed(self.terms.names[self.terms.condition_count :])
            raise DegenerateError(f"The constraints ({names}) are {cause}, and so explain nothing. Choose others.")
        if self.freedom < 1:
            raise DegenerateError.of(
                "The variables make {} (a factor makes one less than its categories), and {:,} would fit any table of "
                "{} exactly, so nothing is constrained and nothing can be tested{}. Name far fewer in "
                "{option:constraints}, or relate them to an unconstrained map with {}.",
                counted(len(self.is_constraint), "column"),
                kept,
                counted(rows, "row"),
                Phrase(f" (n_samples={rows})"),
                Phrase("ordinate.associate", Option("outside")),
            )

    def projection(self, terms: int) -> Projection:
        """From the first so many terms to their scores."""
        variables, regressors = self.terms.variables, self.regressors
        used, scores = variables.encoding.sources < terms, int((regressors.kept & (self.terms.sources < terms)).sum())
        vectors = np.zeros((len(used), scores))
        vectors[self.terms.columns] = regressors.coefficients[:, :scores]
        encoding = variables.encoding.only(np.arange(len(self.terms.names)) < terms)
        centre, nothing = (self.shares @ variables.values)[used], np.empty(0, dtype=np.intp)
        return Projection(encoding, centre, np.ones(used.sum()), vectors[used], np.ones(scores), 1.0, 1.0, nothing)

    def fitted_points(self, labels: pd.Index, scores: Matrix, weights: Vector) -> Points:
        return fitted_points(
            labels, scores[:, self.held :], weights, self.coefficients[self.held :], self.spectrum.vectors
        )

    def centroids(self) -> Points | None:
        """Each category of a constraint, at the mean of its rows' fitted places."""
        variables = self.terms.variables
        levels = variables.encoding.is_level & (variables.encoding.sources >= self.terms.condition_count)
        if not levels.any():
            return None
        members = variables.values[:, levels].T * self.shares
        masses = members.sum(axis=1)
        means = members @ self.regressors.scores / masses[:, None]
        return self.fitted_points(variables.encoding.labels[levels], means, masses).as_supplementary()

    def correlations(self) -> pd.DataFrame:
        """Of the constraints' columns with the fitted rows."""
        shown = self.regressors.kept & self.is_constraint
        return by_axis(self.regressors.correlations[self.held :, shown].T @ self.turn, self._labels(shown))

    def inflations(self) -> pd.DataFrame:
        return pd.DataFrame({"VIF": self.regressors.inflations}, self._labels(self.regressors.kept))

    def notices(self) -> Iterator[Notice]:
        kept, rows = self.regressors.kept, len(self.shares)
        lone = self.terms.names.delete(np.unique(self.terms.sources))  # A factor of one category has no column.
        if len(dropped := [*self._labels(~kept), *lone]):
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
        """By Fox and Monette's generalised VIF a degree of freedom, which no choice of a first category changes."""
        kept, found = self.regressors.kept, []
        factor, sources = self.regressors.correlations[:, kept], self.terms.sources[kept]
        inverse = np.linalg.inv(factor)
        for term in np.unique(sources[self.is_constraint[kept]]):
            sides = factor.T[sources == term], inverse[sources == term]
            if sum(np.linalg.slogdet(side @ side.T)[1] for side in sides) > len(sides[0]) * np.log(_INFLATED):
                found.append(self.terms.names[term])
        return found

    def _labels(self, columns: Mask | Codes) -> pd.Index:
        return self.terms.variables.labels(self.terms.columns[columns])


def fitted_points(labels: pd.Index, scores: Matrix, weights: Vector, coefficients: Matrix, vectors: Matrix) -> Points:
    """Where the constraints' scores put rows: scores @ coefficients is the fitted table, and `vectors` are its axes."""
    along = coefficients @ vectors
    squared = np.einsum("ij,ij->i", scores @ (coefficients @ coefficients.T), scores)
    return Points(labels, scores @ along, weights, squared, np.linalg.norm(along, axis=0))
