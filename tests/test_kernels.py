"""The compiled loops, which only long work takes, give what the plain routes give."""

import subprocess
import sys

import numpy as np
import pytest
import textbook
from scipy import sparse
from textbook import assert_close, labelled

from ordinate import CA, MCA, SupervisedPCA, datasets, pairs
from ordinate.linalg import correspondence, implicit_covariance
from ordinate.pairs import tiles

X, Y = labelled(1100, 4, 2)


def hard(name):
    random = np.random.default_rng(1)
    twins = np.vstack([X[:550], X[:550] + 1e-9 * random.normal(size=(550, 4)) * (np.arange(550) % 2)[:, None]])
    outlying = np.vstack([X[:-1], 1e20 * X[-1]])
    return {"plain": X, "close pairs": twins, "tiny": X * 1e-60, "huge": X * 1e60, "outlier": outlying}[name]


@pytest.mark.parametrize("name", ["plain", "close pairs", "tiny", "huge", "outlier"])
@pytest.mark.parametrize("within", [1, 0, 0.25])
def test_distance_weights_are_the_pair_sum(name, within, monkeypatch):
    monkeypatch.setattr(tiles, "COMPILED_PAIRS", 0)
    x, weights = hard(name), np.arange(1100) % 3 + 1.0
    model = SupervisedPCA(1, kind=pairs.Normalized(within=2 * within, between=2)).fit(x, Y, weights)
    w = 2 * textbook.inverse_distances(x, 1) * np.outer(weights, weights) * np.where(Y[:, None] == Y, within, 1)
    values, vectors = textbook.eigen(textbook.pair_sum(x, w), 1)
    assert_close(model.spectrum_, values[: len(model.spectrum_)], 1e-12)
    assert_close(model.components_.T, vectors, 1e-10)


def test_sparse_products_give_the_same_axes(monkeypatch):
    random = np.random.default_rng(0)
    counts = sparse.csr_array(
        random.poisson(0.05 + np.kron(np.eye(3), np.ones((300, 200))) * [[0.2]] + np.eye(1, 600) * 3)
    )
    answers = textbook.survey(3000, 8, 300)
    models = [(CA(3), counts), (MCA(3), answers)]
    expected = [model.fit(table).eigenvalues_ for model, table in models]
    monkeypatch.setattr(implicit_covariance, "COMPILED_ENTRIES", 0)
    for (model, table), values in zip(models, expected, strict=True):
        assert_close(model.fit(table).eigenvalues_, values, 1e-11)


def test_iterating_on_a_large_dense_table_gives_the_same_axes(monkeypatch):
    counts = np.random.default_rng(0).poisson(1 + np.kron(np.eye(3), np.ones((200, 180))))
    expected = CA(3).fit(counts)
    monkeypatch.setattr(correspondence, "_REDUCED_UP_TO", 0)
    assert_close((model := CA(3).fit(counts)).rows_.principal, expected.rows_.principal)
    assert len(model.spectrum_) == 3


@pytest.mark.parametrize(
    "fault",
    ["caching.CacheImpl._locator_classes.clear()", "caching.IndexDataCacheFile._open_for_write = read_only"],
    ids=["no folder", "read-only files"],
)
def test_the_loops_work_where_nothing_can_be_cached(fault, tmp_path):
    program = f"""
import os
os.environ["NUMBA_CACHE_DIR"] = {str(tmp_path)!r}
import numpy as np
from numba.core import caching
def read_only(*_):
    raise OSError(30, "Read-only file system")
{fault}
from ordinate.linalg.kernels.distances import invert_distances
invert_distances(tile := np.full((1, 1), 4.0), np.zeros(1), 1.0, 1.0, np.ones(1), np.ones(1))
assert tile == 0.5
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_commands_on_small_files_load_no_compiler(tmp_path):
    iris, chores = (str(datasets.path(name)) for name in ("iris", "housetasks"))
    lines = [
        ["ca", chores, "--segments", "3", "--resamples", "19"],
        ["dca", chores],
        ["famd", iris, "--rotation", "varimax", "--resamples", "19", "--segments", "auto", "--out", str(tmp_path)],
        ["project", str(tmp_path), iris],
        ["mfa", iris, "--group", "a=Sepal*", "--group", "b=Petal*"],
        ["rda", iris, "--constraints", "Species", "--resamples", "19"],
        ["spca", iris, "--kind", "norm", "--power", "2"],
    ]
    program = f"""
import sys, ordinate.cli
for line in {lines!r}:
    sys.argv[1:] = line
    try:
        ordinate.cli.main()
    except SystemExit as exit:
        assert not exit.code, line
assert "numba" not in sys.modules
sys.argv[1:] = ["spca", {iris!r}, "--label", "Species", "--kind", "auto", "--resamples", "19"]
ordinate.cli.main()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
