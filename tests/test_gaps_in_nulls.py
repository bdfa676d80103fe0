"""Who was asked what is no structure: a null has the gaps that the data have."""

import numpy as np
import pandas as pd
import pytest
from simulated import split
from textbook import assert_close, survey

from ordinate import FAMD, MCA, MFA, PCA, OrdinateWarning, SupervisedPCA, bootstrap, permutation_test
from ordinate.data.missing import missing_cells, never_together
from ordinate.data.schema import Schema
from ordinate.data.sums import Sums
from ordinate.resample.random_rows import column_permuter

pytestmark = pytest.mark.filterwarnings("ignore:Missing answers would make")
HALVES = {"first": list(range(6)), "second": list(range(6, 12))}


def studies(kind, strength, design, count):
    return [split(kind, strength, design, np.random.default_rng(seed)) for seed in range(count)]


def real_axes(model, study):
    return permutation_test(model, study.X, None, 19, **study.options).n_significant


@pytest.mark.parametrize(
    ("model", "kind", "design"),
    [
        (PCA(1), "numbers", ""),
        (PCA(1, standardize=False), "numbers", ""),
        (SupervisedPCA(1, kind="usual", geometry="standardized", missing="impute"), "numbers", ""),
        (FAMD(1), "mixed", "weights"),
        (MCA(4), "answers", ""),
        (MCA(4), "answers", "weights"),
        (MCA(4, missing="category"), "answers", "clusters"),
        (FAMD(4, missing="category"), "answers", ""),
        (MFA(4, groups=HALVES, missing="category"), "answers", ""),
        (SupervisedPCA(4, kind="usual", geometry="mixed"), "answers", ""),
    ],
    ids=str,
)
def test_a_split_questionnaire_has_only_the_axes_of_its_answers(model, kind, design):
    assert sum(real_axes(model, study) for study in studies(kind, 0, design, 3)) <= 1
    assert real_axes(model, *studies(kind, 1, design, 1)) == 1


@pytest.mark.parametrize("method", ["indicator", "adjusted"])
def test_axes_that_set_modules_against_each_other_are_not_real(method):
    random = np.random.default_rng(0)
    answers = pd.DataFrame(random.normal(size=(2000, 18)) + random.choice([-1, 1], (2000, 1)) > 0).astype(object)
    answers = answers.mask(random.integers(3, size=(2000, 1)) == np.arange(18) // 6)
    test = permutation_test(MCA(5, missing="category", method=method), answers, None, 19)
    # Two axes tell who got which module, and the last two are the trait in one module against the same in another.
    assert list(test.table["verdict"] == "real") == [False, False, True, False, False]


def test_a_table_too_wide_for_a_square_matrix_gets_the_same_test(monkeypatch):
    [study], model = studies("answers", 0.3, "", 1), MCA(4, missing="category")
    expected = permutation_test(model, study.X, None, 19).p_values
    monkeypatch.setattr(MCA, "_sums", lambda _, rows: Sums.counting(rows))
    assert_close(permutation_test(model, study.X, None, 19).p_values, expected)
    assert expected.min() < 1


@pytest.mark.parametrize("by_group", [False, True])
def test_permuting_moves_the_values_and_leaves_the_gaps(by_group):
    rows = Schema("mixed", (), "sampling").rows(studies("mixed", 0, "", 1)[0].X, None, None)
    gaps, groups = rows.encoding.gaps(), rows.encoding.sources // 6 if by_group else None
    permuted = column_permuter(rows, groups, gaps)(np.random.default_rng(0))
    assert (missing_cells(permuted, gaps) == missing_cells(rows, gaps)).all()
    before, after = (np.nan_to_num(one.table.minus(0.0)) for one in (rows, permuted))
    assert (np.sort(before, axis=0) == np.sort(after, axis=0)).all()
    assert (before != after).any(axis=1).mean() > 0.9


def test_groups_whose_rows_all_differ_in_their_gaps_are_still_permuted():
    values = np.random.default_rng(0).normal(size=(8, 16))
    values[np.arange(8), 8 + np.arange(8)] = np.nan
    rows = Schema("numbers", (), "sampling").rows(values, None, None)
    permuted = column_permuter(rows, np.arange(16) // 8, np.zeros(16, dtype=bool))(np.random.default_rng(0))
    assert not np.array_equal(permuted.table.minus(0.0), values, equal_nan=True)


def test_gaps_in_a_supplementary_question_leave_the_test_as_it_is():
    answers, model = survey(60, 4).astype(object), MCA(3, supplementary_columns=["q3"])
    holed = answers.assign(q3=answers["q3"].where(np.arange(60) % 3 > 0))
    assert permutation_test(model, holed, None, 19).sentences == permutation_test(model, answers, None, 19).sentences


@pytest.mark.parametrize("missing", ["passive", "category"])
def test_a_category_is_not_distinct_for_the_module_that_it_is_in(missing):
    def distinct(strength):
        [study] = studies("answers", strength, "", 1)
        return bootstrap(MCA(missing=missing), study.X, None, 39).columns["distinct"]

    assert not distinct(0).any()
    assert distinct(1).xs(0, level="category").all()


def test_a_gap_is_distinct_if_its_rows_give_other_answers():
    answers = survey(600, 4).astype(object)
    refusing = answers.assign(q3=answers["q3"].mask(answers["q0"] == answers["q0"].min()))
    assert bootstrap(MCA(missing="category"), refusing, None, 39).columns["distinct"]["q3", "(missing)"]
    answers[:50] = np.nan
    found = bootstrap(MCA(missing="category"), answers, None, 39).columns["distinct"]
    assert not found.xs("(missing)", level="category").any()


def test_columns_that_no_row_has_together_are_named():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=[*"abcd"])
    X.loc[:19, "b"] = X.loc[20:, "d"] = np.nan
    with pytest.warns(OrdinateWarning, match="No row has both 'b' and 'd'"):
        PCA(1).fit(X)
    X.loc[0, "b"] = 1.0
    assert never_together(X.isna().to_numpy()) is None
