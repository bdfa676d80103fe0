"""A table's covariance with its metric, from which every method of individuals takes its axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ordinate.data.partitions import Partitions
from ordinate.data.rows import Imputed, Rows
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import EPSILON, Mask, Matrix, Vector, ratio
from ordinate.linalg.correspondence import chi2_scale, standard_coordinates
from ordinate.linalg.covariance import Covariance, StoredCovariance
from ordinate.linalg.drawn import drawn_covariance
from ordinate.linalg.eigen import orientation, rounding_error
from ordinate.linalg.implicit_covariance import ImplicitCovariance
from ordinate.linalg.varimax import scoring, varimax
from ordinate.messages import DegenerateError

GEOMETRIES: dict[str, Literal["numbers", "counts", "mixed"]] = {
    "euclidean": "numbers",
    "standardized": "numbers",
    "chi2": "counts",
    "mixed": "mixed",
}
"""What each geometry takes a table's columns to be."""


@dataclass(frozen=True)
class Triplet:
    """Weighted rows as the points (row - centre) * scale. Masks and vectors run over the coded table's columns."""

    sums: Sums
    covariance: Covariance
    rows: Rows | Partitions | None
    """The rows themselves, unless they came in chunks."""
    varies: Mask
    """The columns of the variables that differ from row to row by more than rounding."""
    scale: Vector
    """The root of the metric. Zero for a column that takes no part."""
    imputed: Imputed | None = None

    @classmethod
    def of(cls, sums: Sums, rows: Rows | Partitions | None = None) -> "Triplet":
        """With moments, the covariance is a matrix. Without, it works from the rows, as suits a wide table."""
        covariance = _stored(sums) if sums.moments else _implicit(rows)
        is_level, sources, centre = sums.encoding.is_level, sums.encoding.sources, covariance.centre
        occurs = is_level & (centre > 0)
        has_two_levels = np.bincount(sources, occurs)[sources] > 1
        number_varies = np.sqrt(covariance.variances) > np.maximum(2 * EPSILON * np.abs(centre), 1e-150)
        varies = np.where(is_level, occurs & has_two_levels, number_varies)
        imputed = rows.imputed if isinstance(rows, Rows) else None
        return cls(sums, covariance, rows, varies, varies.astype(np.float64), imputed)

    @property
    def error(self) -> float:
        """The relative rounding error of an eigenvalue."""
        return rounding_error(self.sums.size.rows, len(self.scale))

    @property
    def masses(self) -> Vector:
        """The mass of each column as a point. A share c has (c * scale)², which is c in the chi-squared metric."""
        shares = self.covariance.centre * self.sums.encoding.is_share
        return np.where(self.sums.encoding.is_share, (shares * self.scale) ** 2, ratio(1.0, self.scale**2))

    @property
    def observed(self) -> dict[int, Covariance]:
        """For each supplementary number with gaps, the covariance of the rows that have it."""
        if isinstance(self.rows, Rows) and not self.sums.moments:
            return {
                at: _implicit(self.rows.take(np.flatnonzero(has)))
                for at, has in self.rows.observed.items()
                if has.any()
            }
        return {at: StoredCovariance.of(moments) for at, moments in self.sums.observed.items() if moments.weight}

    def in_geometry(self, geometry: str, unscaled: Mask | bool = False) -> "Triplet":
        """Put categories and counts in the chi-squared metric, and standardize the numbers unless they are unscaled."""
        if not self.varies.any():
            raise DegenerateError(
                "All rows are the same, so there is nothing to map. Check that the right columns were passed."
            )
        is_share = self.sums.encoding.is_share
        of_numbers = np.where(unscaled | (geometry == "euclidean"), 1.0, ratio(1.0, np.sqrt(self.covariance.variances)))
        return self.rescaled(np.where(is_share, chi2_scale(self.covariance.centre * is_share), of_numbers))

    def as_draw(self, most: int | None = None) -> "Triplet":
        """Prepare a resampled or permuted triplet, which needs only its leading eigenvalues, and at most `most`."""
        return replace(self, covariance=drawn_covariance(self.covariance, most))

    def only(self, columns: Mask) -> "Triplet":
        return self.rescaled(columns)

    def rescaled(self, factors: Vector) -> "Triplet":
        return replace(self, scale=self.scale * factors)

    def within(self, tables: Sequence[Mask]) -> "Triplet":
        """Measure each table of counts from its own margins: p_j - c_j sum(p) / sum(c), over its columns."""
        if not tables:
            return self
        assert isinstance(self.covariance, StoredCovariance)
        members, centre = np.array(tables, dtype=np.float64), self.covariance.centre
        shares = ratio(members * centre, (members @ centre)[:, None])
        half = self.covariance.matrix - (self.covariance.matrix @ members.T) @ shares
        covariance = StoredCovariance(centre, half - shares.T @ (members @ half))
        is_left = covariance.variances > self.error * (self.covariance.variances + EPSILON * centre**2)
        varies = np.where(members.any(axis=0), (members @ is_left > 0) @ members * centre > 0, self.varies)
        return replace(self, covariance=covariance, varies=varies, scale=varies.astype(np.float64))

    def axes(self, count: int | None) -> "Axes":
        """The leading eigenvectors of diag(scale) C diag(scale)."""
        if not self.scale.any():
            raise DegenerateError("No active column varies. Make fewer columns supplementary.")
        spectrum = self.covariance.spectrum(self.scale, count)
        spectrum = spectrum.above(self.error * spectrum.values[0]).oriented(count)
        return Axes(self, spectrum.values, spectrum.vectors, float(self.covariance.variances @ self.scale**2))


@dataclass(frozen=True)
class Axes:
    """The numbers that a fit finds, before they are labelled. Resampling needs no more."""

    triplet: Triplet
    values: Vector
    """Every eigenvalue that is known, kept or not."""
    vectors: Matrix
    total: float
    is_symmetric: bool = False
    """Whether columns have the variance of the eigenvalue, as in CA. Otherwise a category is its rows' mean."""
    supplementary_stretch: Vector | float = 1.0
    """What takes a supplementary category from its rows' mean to its place."""
    errors: Vector | None = None
    """The standard errors of eigenvalues that come from random pairs."""
    figures: Mapping[str, int] = field(default_factory=dict)
    """What a solver reports of its work."""
    in_span: Matrix | None = None
    """For a wide table, the vectors in the basis of its rows, which spares passes over its columns."""
    scores: Matrix | None = None
    """The rows' coordinates, where the solver found them on its way."""
    is_rotated: bool = False
    """Whether the vectors are rotated loadings of unit length. The scores are then regressed on them."""

    def rotated(self, rotation: str | None) -> "Axes":
        """Turn the loadings V sqrt(l) by varimax. The eigenvalues become the variances that the axes then have."""
        if rotation is None or self.vectors.shape[1] < 2:
            return self
        active, loadings = self.triplet.scale > 0, self.vectors * np.sqrt(self.eigenvalues)
        variable_of = np.unique(self.triplet.sums.encoding.sources[active], return_inverse=True)[1]
        loadings = loadings @ varimax(
            loadings[active] / np.abs(loadings).max(), variable_of, kaiser=rotation == "varimax_kaiser"
        )
        variances = (loadings**2).sum(axis=0)
        order = np.argsort(-variances, kind="stable")
        vectors = (loadings / np.sqrt(variances))[:, order]
        vectors = vectors @ orientation(-np.arange(len(order), dtype=np.float64), vectors, None)
        values = np.concatenate([variances[order], self.values[len(order) :]])
        return replace(self, values=values, vectors=vectors, is_rotated=True)

    @property
    def eigenvalues(self) -> Vector:
        return self.values[: self.vectors.shape[1]]

    @property
    def coefficients(self) -> Matrix:
        """A row lies at (row - centre) @ coefficients."""
        return np.asarray(scoring(self.vectors, self.is_rotated) * self.triplet.scale[:, None])

    @property
    def column_coordinates(self) -> Matrix:
        """Give the principal coordinates of the columns that take part."""
        deviations = np.sqrt(self.eigenvalues) if self.is_symmetric else self.eigenvalues
        return np.asarray(standard_coordinates(self.vectors, self.triplet.masses) * deviations)


def _stored(sums: Sums) -> StoredCovariance:
    covariance = StoredCovariance.of(sums.total)
    # As if each gap held its column's mean, whatever stood in for it in its chunk.
    for at, moments in sums.observed.items():
        covariance.centre[at] = moments.mean[at]
        covariance.matrix[at] = covariance.matrix[:, at] = moments.scatter[at] / sums.total.weight
    return covariance


def _implicit(rows: Rows | Partitions | None) -> ImplicitCovariance:
    assert isinstance(rows, Rows)
    shares = np.full(len(rows), 1 / len(rows)) if rows.masses is None else rows.masses / rows.masses.sum()
    with np.errstate(invalid="ignore", over="ignore"):
        covariance = ImplicitCovariance(rows.table, shares)
        if not np.isfinite(covariance.variances).all():
            rows.encoding.refuse_gaps(rows.frame)
    return covariance
