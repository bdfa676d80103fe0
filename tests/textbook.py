"""The formulas as a textbook gives them, dense and slow, and small tables whose answers are known."""

import io

import numpy as np
import pandas as pd

T = pd.DataFrame(
    [[12, 3, 5], [4, 10, 6], [2, 5, 13], [7, 7, 2]], ["north", "south", "east", "west"], ["tea", "coffee", "juice"]
)
SOILS = """soil,light,crop,mass,pods,w
clay,sun,bean,2.5,7,3
clay,sun,bean,3.1,9,1
clay,shade,kale,1.2,3,1
sand,shade,kale,0.8,2,1
sand,shade,leek,1.0,4,2
sand,sun,leek,2.2,5,1
loam,sun,bean,4.0,12,1
loam,shade,leek,1.9,6,1
loam,sun,kale,3.3,8,1
clay,sun,kale,2.8,10,1
"""
GARDEN = pd.read_csv(io.StringIO(SOILS))
S = GARDEN[["soil", "light", "crop"]]
M = GARDEN[["soil", "light", "mass", "pods"]]
P = np.array([[0, 0], [0, 4], [1, 8], [2, 1], [2, 5], [3, 9]], dtype=float)
P_CLASSES = [0, 0, 0, 1, 1, 1]


def signs(vectors):
    reach = np.abs(vectors)
    return np.sign(vectors[(reach >= (1 - 1e-8) * reach.max(axis=0)).argmax(axis=0), range(vectors.shape[1])])


def ca(counts, k):
    """Eigenvalues, and the principal coordinates of rows and columns."""
    shares = np.asarray(counts, dtype=float) / np.sum(np.asarray(counts, dtype=float))
    r, c = shares.sum(axis=1), shares.sum(axis=0)
    u, s, vt = np.linalg.svd((shares - np.outer(r, c)) / np.sqrt(np.outer(r, c)), full_matrices=False)
    rows, columns = (u * s / np.sqrt(r)[:, None])[:, :k], (vt.T * s / np.sqrt(c)[:, None])[:, :k]
    return s**2, rows * signs(columns), columns * signs(columns)


def indicators(frame):
    return np.hstack([pd.get_dummies(frame[name]).to_numpy(dtype=float) for name in frame])


def famd_coding(frame, weights=None):
    numbers = frame.select_dtypes("number")
    x, z = numbers.to_numpy(dtype=float), indicators(frame.drop(columns=numbers.columns))
    x, shares = x - np.average(x, axis=0, weights=weights), np.average(z, axis=0, weights=weights)
    return np.hstack([x / np.sqrt(np.average(x**2, axis=0, weights=weights)), (z - shares) / np.sqrt(shares)])


def pair_sum(x, w):
    i, j = np.triu_indices(len(x), 1)
    gaps = x[i] - x[j]
    return (gaps.T * w[i, j]) @ gaps


def inverse_distances(x, power):
    distances = np.linalg.norm(x[:, None] - x, axis=2)
    return np.where(distances > 0, np.where(distances > 0, distances, 1) ** -float(power), 0)


def eigen(matrix, k):
    values, vectors = np.linalg.eigh(matrix)
    vectors = vectors[:, ::-1][:, :k]
    return values[::-1], vectors * signs(vectors)


def survey(rows, variables=5, levels=4, seed=0):
    """Answers that share one latent trait."""
    random = np.random.default_rng(seed)
    trait = random.normal(size=(rows, 1)) + random.normal(size=(rows, variables))
    codes = (trait.argsort(axis=0).argsort(axis=0) * levels // rows + random.integers(2, size=trait.shape)) % levels
    return pd.DataFrame(codes, columns=[f"q{at}" for at in range(variables)]).map("a{:04}".format)


def mixed(rows, seed=0):
    numbers = np.random.default_rng(seed + 1).normal(size=(rows, 3)) @ [[3, 1, 0], [0, 2, 1], [0, 0, 0.5]]
    return survey(rows, 3, 3, seed).join(pd.DataFrame(numbers + 10, columns=["u", "v", "w"]))


def labelled(rows=60, columns=5, classes=3, seed=0):
    random = np.random.default_rng(seed)
    y = np.concatenate([np.arange(classes), random.integers(classes, size=rows - classes)])
    return random.normal(size=(rows, columns)) * np.linspace(1, 3, columns) + 2 * random.normal(
        size=(classes, columns)
    )[y], y


def assert_close(actual, expected, tolerance=1e-9):
    """Relative to the largest entry."""
    actual, expected = np.asarray(actual, dtype=float), np.asarray(expected, dtype=float)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max(initial=0))


def assert_digits(actual, expected):
    """For values that are known to six decimals."""
    np.testing.assert_allclose(np.asarray(actual, dtype=float), expected, rtol=0, atol=6e-7)


def assert_same_model(a, b, X, tolerance=1e-9):
    assert_close(a.eigenvalues_, b.eigenvalues_, tolerance)
    assert_close(a.explained_variance_ratio_, b.explained_variance_ratio_, tolerance)
    assert_close(a.transform(X), b.transform(X), tolerance)
    assert_close(a.columns_.principal, b.columns_.principal, tolerance)
