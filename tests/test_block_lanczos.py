"""Iterating on several vectors at once finds what LAPACK finds, repeated eigenvalues included."""

import numpy as np
import pytest
from scipy import linalg, sparse
from textbook import assert_close

from ordinate import CA
from ordinate.linalg import implicit_covariance
from ordinate.linalg.lanczos import Operator, leading_pairs

SIZE = 600
TAIL = np.linspace(0.5, 0, SIZE)
SPECTRA = {
    "slow decay": np.arange(1.0, SIZE + 1) ** -0.05,
    "a pair": [1, 0.9, 0.9, *TAIL],
    "as many as a block": [1, *[0.9] * 4, 0.8, *TAIL],
    "more than a block": [1, *[0.9] * 9, 0.89, *TAIL],
    "more than are asked for": [*[1] * 30, *TAIL],
    "nearly equal": [*(1 - 1e-12 * np.arange(10)), *TAIL],
    "low rank": [3, 2, 1, *0 * TAIL],
    "one value": np.ones(SIZE),
    "steep": 0.1 ** np.arange(SIZE),
    "zero": np.zeros(SIZE),
}


@pytest.mark.parametrize("block_size", [1, 4, 8])
@pytest.mark.parametrize("name", SPECTRA)
def test_the_leading_pairs_are_found(name, block_size):
    diagonal = np.array(SPECTRA[name], dtype=float)[:SIZE]
    values, vectors = leading_pairs(Operator(lambda v: (v.T * diagonal).T, SIZE, block_size), 12)
    assert np.abs(values - diagonal[:12]).max() < 1e-11
    assert np.abs(vectors * (diagonal[:, None] - values)).max() < 1e-10
    assert np.abs(vectors.T @ vectors - np.eye(12)).max() < 1e-12


def residual_eigenvalues(counts):
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    residuals = (counts - expected) / np.sqrt(expected * counts.sum())
    return np.linalg.eigvalsh(residuals.T @ residuals)[::-1]


def test_a_sparse_table_of_equal_blocks_has_each_axis_as_often(monkeypatch):
    monkeypatch.setattr(implicit_covariance, "COMPILED_ENTRIES", 0)
    block = np.random.default_rng(0).poisson(1 + 3 * np.kron(np.eye(2), np.ones((60, 50))))
    counts = linalg.block_diag(*[block] * 6)
    with pytest.warns(UserWarning, match="6 disconnected blocks"):
        model = CA(12).fit(sparse.csr_array(counts))
    assert_close(model.eigenvalues_, residual_eigenvalues(counts)[:12], 1e-11)


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_squarish_table_gets_the_axes_of_its_residuals(turn):
    random = np.random.default_rng(0)
    counts = turn(random.poisson(np.exp(0.3 * random.normal(size=(1500, 4)) @ random.normal(size=(4, 1400)))))
    model = CA(3).fit(counts)
    assert_close(model.eigenvalues_, residual_eigenvalues(counts)[:3], 1e-11)
    assert_close(model.transform(counts), model.rows_.coordinates, 1e-9)
    assert_close(model.transform_columns(counts), model.columns_.coordinates, 1e-9)
