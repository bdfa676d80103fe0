"""The space in which the centred rows vary. Axes are kept inside it, so that scores never collapse to a point."""

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator

from ordinate.linalg.arrays import EPSILON, Mask, Matrix, Vector
from ordinate.linalg.covariance import StoredCovariance
from ordinate.linalg.eigen import rounding_error
from ordinate.linalg.implicit_covariance import ImplicitCovariance
from ordinate.linalg.tables import Dense
from ordinate.pairs.scaled_rows import RowsInBasis, ScaledRows


def column_basis(covariance: StoredCovariance, scale: Vector, rows: float, counted: Mask) -> Matrix:
    """An orthonormal basis of the span, as columns. Rank is judged on correlations, so units play no part.

    The `counted` columns are indicators, whose products were centred only after they were summed.
    """
    live = np.flatnonzero(scale)
    deviations = np.sqrt(covariance.variances[live])
    correlations = covariance.matrix[np.ix_(live, live)] / deviations / deviations[:, None]
    error = rounding_error(rows, len(live))
    noise = np.where(counted[live], error, EPSILON**2) * (covariance.centre[live] / deviations) ** 2
    # Most tables have full rank, which a Cholesky factor shows in a tenth of the time of their eigenvectors.
    _, failed = linalg.lapack.dpotrf(correlations - np.diag(2 * (error * len(live) + noise)))
    if not failed:
        return np.eye(len(scale))[:, live]
    values, vectors = np.linalg.eigh(correlations)
    null = vectors[:, values <= error * values[-1] + noise @ vectors**2]
    # Columns outside every dependency stay apart: mixing them in would let large units swamp small ones.
    tied = np.linalg.norm(null, axis=1) > 100 * error
    normals = null[tied] / (deviations * scale[live])[tied, None]
    inside = linalg.qr(normals)[0][:, null.shape[1] :] if null.size else np.empty((0, 0))
    basis = np.zeros((len(scale), len(live) - null.shape[1]))
    basis[live[~tied], np.arange((~tied).sum())] = 1.0
    basis[live[tied], (~tied).sum() :] = inside
    return basis


def in_row_basis(scaled: ScaledRows, rows: ImplicitCovariance) -> RowsInBasis:
    """Write the rows of a wide table in an orthonormal basis of their span. `rows` is their covariance."""
    points, basis = _by_gram(rows, scaled.scale)
    lengths = np.linalg.norm(points, axis=0)
    # The Gram matrix squares the rows' condition, so dense rows use it only where no direction is faint or lost.
    if rows.is_dense and (len(lengths) < len(points) - 1 or lengths.min() < 1e-3 * lengths.max()):
        points, basis = _by_reflections(scaled.points(slice(None)))
    centre, scale = np.average(points, axis=0, weights=scaled.weights), np.ones(points.shape[1])
    labels = scaled.weights, scaled.codes, scaled.target, scaled.classes
    return RowsInBasis(Dense(points), *labels, centre, scale, scaled, basis)


def _by_reflections(points: Matrix) -> tuple[Matrix, Matrix]:
    points -= points.mean(axis=0)
    norms = np.linalg.norm(points, axis=0)
    standard = points / np.where(norms > 0, norms, 1.0)
    values, mixes = np.linalg.eigh(standard @ standard.T)
    error = rounding_error(*points.shape[::-1])
    # The Gram matrix squares away a difference of two close rows, which distance weights can make an axis.
    doubtful = mixes[:, values <= error * values[-1]]
    turn, lengths, _ = np.linalg.svd(doubtful.T @ standard, full_matrices=False)
    mixes = np.hstack([mixes[:, len(lengths) :], doubtful @ turn[:, lengths > 10 * error * np.sqrt(values[-1])]])
    # Householder's method keeps small columns accurate when the large ones come first.
    order = np.argsort(-norms, kind="stable")
    basis = np.empty((len(order), mixes.shape[1]))
    basis[order] = linalg.qr((mixes.T @ points[:, order]).T, mode="economic", overwrite_a=True)[0]
    basis[norms == 0] = 0.0
    return points @ basis, basis


def _by_gram(rows: ImplicitCovariance, scale: Vector) -> tuple[Matrix, LinearOperator]:
    gram = rows.gram(scale)
    size = np.trace(gram) / len(gram)
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    values, mixes = np.linalg.eigh(gram)
    exists = values > rounding_error(len(scale), len(gram)) * max(values[-1], size)
    lengths = np.sqrt(values[exists])
    mixes = (mixes[:, exists] - mixes[:, exists].mean(axis=0)) / lengths

    def from_basis(matrix: Matrix) -> Matrix:
        return np.asarray((rows.rows_transposed_times(mixes @ matrix).T * scale).T)

    def to_basis(matrix: Matrix) -> Matrix:
        return np.asarray(mixes.T @ rows.rows_times((matrix.T * scale).T))

    basis = LinearOperator((len(scale), len(lengths)), from_basis, to_basis, from_basis, np.float64, to_basis)
    return mixes * values[exists], basis
