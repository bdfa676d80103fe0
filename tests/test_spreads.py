"""The null distribution of the dispersion test, and the display of work of unknown length."""

import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import f_oneway
from textbook import assert_close

from ordinate import PCoA, dispersion_test
from ordinate.linalg import triangle
from ordinate.ordination import gram_space
from ordinate.progress import progress
from ordinate.resample.permutations import Permutations


def centred(gram, groups, clusters):
    """Give the inner products that are permuted, and the rows' corrected distances, by whole matrices."""
    same, together = groups[:, None] == groups, clusters[:, None] == clusters
    of_group, of_unit = same / same.sum(axis=1), together / together.sum(axis=1)
    gram = (np.eye(len(gram)) - of_group) @ gram @ (np.eye(len(gram)) - of_group)
    offsets, shares = np.diag(of_unit @ gram @ of_unit), together.sum(axis=1) / same.sum(axis=1)
    variances = of_group @ (shares * offsets) / (1 - of_group @ shares)
    units = np.array([len(set(clusters[own])) for own in same])
    added = variances / 2 + (offsets - of_group @ offsets) / np.maximum(units - 2, 1)
    factors = 1 + np.maximum(variances / (of_group @ np.diag(gram)), 0)
    return gram + same * (added + added[:, None]), np.sqrt(np.abs(np.diag(gram)) * factors)


def r_squared(gram, groups, clusters):
    distances = centred(gram, groups, clusters)[1]
    of_groups, of_units = (np.bincount(by, distances)[by] / np.bincount(by)[by] for by in (groups, clusters))
    return of_groups.var() / of_units.var()


@pytest.mark.parametrize("has_clusters", [False, True])
@pytest.mark.parametrize("route", ["dense", "sparse", "products", "sums"])
def test_the_null_is_that_of_whole_matrices(route, has_clusters, monkeypatch):
    random, of_units = np.random.default_rng(0), np.repeat(np.arange(5), [2, 3, 4, 3, 6])
    clusters = np.repeat(np.arange(18), random.integers(1, 4, 18) if has_clusters else 1)
    groups, orders = of_units[clusters], np.array([random.permutation(18) for _ in range(9)])
    X = random.poisson(1.0 + groups[:, None], (len(groups), 4))
    moved = centred(X @ X.T, groups, clusters)[0]
    expected = [r_squared(moved, of_units[order][clusters], clusters) for order in orders]

    def null(self, statistics, cells):
        found.extend(statistics(orders))
        return np.array(found)

    found = []
    monkeypatch.setattr(Permutations, "null", null)
    monkeypatch.setattr(triangle, "STRIP_ROWS", 7)
    monkeypatch.setattr(gram_space, "_LEAST_WORK", 0 if route == "sums" else np.inf)
    # A lone row comes first, and must take no part.
    table = np.vstack([[9, 0, 3, 7], X])
    table = {"dense": table, "sparse": sparse.csr_array(table)}.get(route, cdist(table, table))
    model = PCoA(distance="euclidean" if route in ("dense", "sparse") else "precomputed")
    test = dispersion_test(model, table, [-1, *groups], clusters=[-1, *clusters] if has_clusters else None)
    assert_close(found, expected)
    assert_close(test.table["p"], [(1 + np.sum(np.array(expected) >= r_squared(X @ X.T, groups, clusters))) / 10])
    if not has_clusters:
        assert_close(test.table["F"], [f_oneway(*(test.distances[1:][groups == one] for one in range(5))).statistic])


def test_the_groups_places_do_not_change_p():
    X, groups = np.random.default_rng(0).normal(size=(30, 3)), np.repeat([0, 1, 2], [4, 8, 18])
    near, far = (dispersion_test(PCoA(distance="euclidean"), X + by * groups[:, None], groups) for by in (0, 1000))
    assert_close(far.table, near.table)


@pytest.mark.parametrize("columns", [2, 300])
def test_small_groups_of_equal_spread_raise_few_alarms(columns):
    random, groups, model = np.random.default_rng(0), np.arange(24) // 3, PCoA(distance="euclidean")
    p = [dispersion_test(model, random.normal(size=(24, columns)), groups, 19).table["p"].item() for _ in range(150)]
    assert np.mean(np.array(p) <= 0.05) < 0.09


def test_few_clusters_raise_few_alarms_within_them():
    random, model = np.random.default_rng(0), PCoA(distance="euclidean")
    subjects, days = np.nonzero(np.arange(4) < np.repeat([3, 4], [5, 3])[:, None])
    tests = [dispersion_test(model, random.normal(size=(27, 50)), days, 19, clusters=subjects) for _ in range(150)]
    assert np.mean([test.table["p"].item() <= 0.05 for test in tests]) < 0.07


def test_groups_that_are_the_strata_are_not_tested():
    X, groups = np.random.default_rng(0).normal(size=(12, 3)), np.arange(12) % 2
    test = dispersion_test(PCoA(distance="euclidean"), X, groups, 9, strata=groups)
    assert test.table["p"].isna().all()
    assert "constant in each stratum" in " ".join(test.sentences)


def test_only_work_of_known_length_shows_the_time_left(monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress("Finding axes") as endless, progress("Reading", total=3) as known, progress("", range(3)) as listed:
        assert str(endless).startswith("Finding axes: ")
        assert str(endless).endswith(" so far")
        assert all(str(bar).endswith(" left") for bar in (known, listed))


def test_given_permutations_are_the_null():
    X, groups = np.random.default_rng(0).normal(size=(12, 3)) * np.repeat([1, 9], 6)[:, None], np.arange(12) // 6
    # The first two keep the groups as they are, and the third mixes them.
    orders = [np.arange(12), np.arange(12)[::-1], np.roll(np.arange(12), 3)]
    assert dispersion_test(PCoA(distance="euclidean"), X, groups, permutations=orders).table["p"].item() == 3 / 4
