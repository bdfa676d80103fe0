"""Each route to a random table keeps what its null holds fixed, and moves the rest."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import ordinate
from ordinate.data.counts import Counts
from ordinate.linalg.tables import dense
from ordinate.resample.random_tables import redrawn_counts, with_permuted_columns, with_same_margins

RANDOM = np.random.default_rng


@pytest.mark.parametrize(("shape", "size"), [((40, 30), 20), ((600, 500), 1)])
def test_counts_that_are_dealt_out_keep_the_totals(shape, size):
    table = RANDOM(0).poisson(0.5, shape).astype(float)
    drawn = with_same_margins(Counts(table, table.sum(axis=1), table.sum(axis=0), True), size, RANDOM(1))
    drawn = drawn.toarray()[None] if sparse.issparse(drawn) else drawn
    assert (drawn.sum(axis=2) == table.sum(axis=1)).all()
    assert (drawn.sum(axis=1) == table.sum(axis=0)).all()
    assert np.corrcoef(drawn.mean(axis=0).ravel(), table.ravel())[0, 1] < 0.35


def test_a_thin_table_is_resampled_from_its_own_counts():
    table = RANDOM(0).poisson(1, (40, 30)).astype(float)
    drawn = dense(redrawn_counts(table, 400, RANDOM(1)))
    assert (drawn.sum(axis=(1, 2)) == table.sum()).all()
    assert (np.abs(drawn.mean(axis=0) - table) <= 5 * np.sqrt(table / 400)).all()
    assert drawn.var(axis=0).sum() == pytest.approx(table.sum(), rel=0.05)


def test_columns_are_permuted_within_strata():
    table, strata = np.arange(60.0).reshape(12, 5), np.arange(12) % 2
    [drawn] = with_permuted_columns(table, strata, 1, RANDOM(0))
    assert all((np.sort(drawn[strata == one], axis=0) == table[strata == one]).all() for one in (0, 1))
    assert np.ptp(drawn // 5, axis=1).any()


def test_weights_that_balance_the_classes_make_no_axis_real():
    classes = pd.Series(["rare"] * 15 + ["common"] * 85)
    weights = classes.map(1 / classes.value_counts())

    def p_value(shift, seed):
        X = RANDOM(seed).normal(size=(100, 3)) + shift * (classes == "rare").to_numpy()[:, None]
        return ordinate.permutation_test(ordinate.SupervisedPCA(1), X, classes, 39, sample_weight=weights).p_values[0]

    assert sum(p_value(0, seed) <= 0.05 for seed in range(20)) <= 3
    assert p_value(2, 0) == 1 / 40
