"""Axes that two halves of the columns agree on, and columns that only the rows' size carries along."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ordinate import CA, analyse, permutation_test
from ordinate.resample.draws import Resampling
from ordinate.resample.gradients import _lean, against_other_columns
from ordinate.resample.halves import by_eigenvalue_or_halves


def community(seed, rows=60, real=20, growth=0.0):
    """The first `real` of 30 clumped species peak along a gradient. Rows differ a hundredfold in size."""
    random, gradient = np.random.default_rng(seed), np.linspace(-1, 1, rows)[:, None]
    peaks = np.exp(-((gradient - np.linspace(-1, 1, real)) ** 2) / 0.8)
    noise = np.tile(np.geomspace(0.05, 8, 30 - real), (rows, 1))
    shares = np.hstack([real * peaks / peaks.sum(axis=1, keepdims=True), noise])
    return random.poisson(random.gamma(1.0, 8 * random.lognormal(growth * gradient, 1.2) * shares))


def passing(table, **options):
    table = table[table.any(axis=1)]
    return permutation_test(CA(3), table, None, 39, units="rows", random_state=0, **options).n_significant


def test_a_gradient_is_found_among_rows_of_very_different_sizes():
    found = [passing(community(seed, real=29)) for seed in range(10)]
    assert np.count_nonzero(found) >= 8
    assert max(found) <= 2


@pytest.mark.parametrize("is_rarefied", [False, True])
def test_noise_has_no_axis(is_rarefied):
    tables = [community(seed, real=0) for seed in range(30)]
    if is_rarefied:
        random = np.random.default_rng(0)
        tables = [random.multinomial(300, table / table.sum(axis=1, keepdims=True)) for table in tables]
    assert np.count_nonzero([passing(table) for table in tables]) <= 3


def test_an_axis_of_one_clump_does_not_pass_on_the_gradient_behind_it():
    table = community(0, real=29)
    assert passing(table)
    table[0, -1] = table.sum() // 5
    assert not passing(table)


def test_a_gradient_that_only_parts_the_strata_counts_for_nothing():
    strata = np.arange(60) // 30
    table = community(0, real=0) * np.where(strata[:, None] == np.arange(30) // 2 % 2, 6, 1)
    assert passing(table)
    assert not passing(table, strata=strata)


def test_sparse_and_dense_tables_agree():
    table, permuted = community(1), np.linspace(0.5, 0.9, 99)
    rows, strata = CA().fit(table).rows_, np.zeros(60, dtype=np.intp)
    found = [
        by_eigenvalue_or_halves(one, strata, rows, permuted, Resampling(99, 1.0, np.random.default_rng(0)))
        for one in (table, sparse.csr_array(table))
    ]
    assert found[0] == pytest.approx(found[1])


@pytest.mark.parametrize("columns", [2, 3, 4])
def test_a_narrow_table_is_still_tested(columns):
    table = np.random.default_rng(0).poisson(np.where(np.arange(40)[:, None] % 2 == np.arange(columns) % 2, 40, 4))
    assert 0 < permutation_test(CA(1), table, None, 39, units="rows").p_values[0] <= 1


def test_noise_does_not_pass_where_rows_grow_along_the_gradient():
    def passed(seed):
        table = community(seed, 600, growth=1.0)
        table, resampling = table[table.any(axis=1)], Resampling(39, 0.95, np.random.default_rng(0))
        return against_other_columns(table, np.zeros(len(table), dtype=np.intp), 2, resampling) <= 0.05

    found = np.array([passed(seed) for seed in range(15)])
    assert found[:, :20].mean() > 0.5
    assert found[:, 20:].any(axis=1).sum() <= 2


def test_a_lean_is_a_sum_over_its_own_spread():
    random = np.random.default_rng(0)
    values, ranks, directions = random.random((4, 30)), random.normal(size=(30, 3)), random.normal(size=(4, 3))
    ranks -= ranks.mean(axis=0)
    terms = (values - values.mean(axis=1, keepdims=True)) * (directions @ ranks.T)
    assert _lean(values, ranks, directions) == pytest.approx(terms.sum(axis=1) / np.linalg.norm(terms, axis=1))


@pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
def test_the_finding_does_not_dismiss_a_map_whose_columns_pass():
    table = community(0, real=29)
    table[0, -1] = table.sum() // 5
    study = analyse(pd.DataFrame(table).add_prefix("species"), "ca", units="rows", resamples=99)
    [sentence] = study.headline()[0].sentences
    assert "but some points do" in sentence
