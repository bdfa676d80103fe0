"""The varimax rotation, for variables that may take several columns each (Kiers; Chavent and others)."""

from itertools import combinations

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio

ROTATIONS = {"varimax": "varimax", "varimax_kaiser": "varimax, with Kaiser's normalisation"}
_MOST_SWEEPS = 10_000


def varimax(loadings: Matrix, variable_of: Codes, kaiser: bool) -> Matrix:
    """The orthogonal T that maximises the variance, over variables, of their summed squares in loadings @ T.

    With `kaiser`, each variable's loadings have unit length meanwhile.
    """
    p, count = variable_of.max() + 1, loadings.shape[1]
    lengths = np.sqrt(np.bincount(variable_of, (loadings**2).sum(axis=1)))[variable_of, None] if kaiser else 1.0
    # Two axes as the parts of one complex number: its square holds a² - b² and 2ab, and a product turns it.
    axes = np.vstack([ratio(loadings, lengths), np.eye(count)]).T.copy()
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for a, b in combinations(range(count), 2):
            plane = axes[a] + 1j * axes[b]
            squares = plane[:-count] ** 2
            sums = np.bincount(variable_of, squares.real) + 1j * np.bincount(variable_of, squares.imag)
            pull = p * (sums**2).sum() - sums.sum() ** 2
            angle = np.angle(pull) / 4 if abs(pull) > 1e-13 * p * (np.abs(sums) ** 2).sum() else 0.0
            plane *= np.exp(-1j * angle)
            axes[a], axes[b], largest = plane.real, plane.imag, max(largest, abs(angle))
        if largest < 1e-12:
            break
    return np.asarray(axes[:, -count:].T)


def scoring(vectors: Matrix, is_rotated: bool) -> Matrix:
    """Give the matrix that takes a row to its scores. For rotated loadings U, it is U (U'U)^-1."""
    return np.linalg.pinv(vectors).T if is_rotated else vectors


def stretched(squared_distances: Vector, scores: Matrix, vectors: Matrix) -> Vector:
    """Rescale the squared distances of rotated points, so that their cos2 over all kept axes stays what it was."""
    before = ((scores @ (vectors.T @ vectors)) * scores).sum(axis=1)
    return np.asarray(squared_distances * np.where(before > 0, ratio((scores**2).sum(axis=1), before), 1.0))
