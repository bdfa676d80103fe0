"""Axes that maximise the ratio of two scatters."""

import numpy as np

from ordinate.core.arrays import Matrix, Vector
from ordinate.core.eigen import Spectrum, ties


class SingularError(ValueError):
    """The denominator is zero or negative in some direction."""


def ratio_axes(numerator: Matrix, denominator: Matrix, variances: Vector, error: float) -> Spectrum:
    """Every ratio with its unit vector. `variances` gives each coordinate's units, and `error` the sums' rounding."""
    spread = np.diag(denominator) / variances
    if spread.min() <= error * spread.max():
        raise SingularError
    units = np.sqrt(np.diag(denominator))
    sizes, directions = np.linalg.eigh(denominator / units / units[:, None])
    if sizes[0] <= error * sizes[-1]:
        raise SingularError
    whitening = directions / np.sqrt(sizes) / units[:, None]
    values, vectors = np.linalg.eigh(whitening.T @ numerator @ whitening)
    values, vectors = values[::-1], whitening @ vectors[:, ::-1]
    # Ties are the rule here, and the order of the rows must not choose among their axes.
    for run in ties(values, relative=1e-9, absolute=error * np.abs(values).max() * min(sizes[-1] / sizes[0], 1e3)):
        tied = np.linalg.qr(vectors[:, run])[0]
        vectors[:, run] = tied @ np.linalg.eigh(tied.T @ numerator @ tied)[1][:, ::-1]
    return Spectrum(values, vectors, complete=True)
