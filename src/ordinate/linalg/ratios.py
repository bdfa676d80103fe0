"""Axes that maximise the ratio of two scatters."""

import numpy as np

from ordinate.linalg.arrays import Matrix, Vector
from ordinate.linalg.eigen import Spectrum, ties
from ordinate.messages import DegenerateError


def ratio_axes(numerator: Matrix, denominator: Matrix, variances: Vector, error: float, count: int | None) -> Spectrum:
    """Every ratio, and `count` unit vectors. `variances` gives the coordinates' units; `error` the sums' rounding."""
    relative_variances = np.diag(denominator) / variances
    if relative_variances.min() <= error * abs(relative_variances.max()):
        raise _singular()
    units = np.sqrt(np.diag(denominator))
    sizes, directions = np.linalg.eigh(denominator / units / units[:, None])
    if sizes[0] <= error * sizes[-1]:
        raise _singular()
    whitening = directions / np.sqrt(sizes) / units[:, None]
    values, vectors = np.linalg.eigh(whitening.T @ numerator @ whitening)
    values, vectors = values[::-1], whitening @ vectors[:, ::-1]
    # Ties are the rule here, and the order of the rows must not choose among their axes.
    for run in ties(values, relative=1e-9, absolute=error * np.abs(values).max() * min(sizes[-1] / sizes[0], 1e3)):
        if count is not None and run.start >= count:
            break
        tied = np.linalg.qr(vectors[:, run])[0]
        vectors[:, run] = tied @ np.linalg.eigh(tied.T @ numerator @ tied)[1][:, ::-1]
    return Spectrum(values, vectors[:, :count], complete=True)


def _singular() -> DegenerateError:
    return DegenerateError.of(
        "The scatter under {option:against} is singular: in some direction in which the data vary it is not positive, "
        "so the ratio has no maximum. Raise {option:shrinkage}, to 0.1 say, and give {option:against} no attraction."
    )
