"""A gap costs no row: it is filled from the axes, at fit and for every later row."""

import io

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from commands import eigenvalues, refusal, result_of, run
from textbook import assert_close, mixed, survey

from ordinate import (
    FAMD,
    MCA,
    MFA,
    PCA,
    OrdinateWarning,
    SupervisedPCA,
    SupervisedPCACV,
    bootstrap,
    datasets,
    permutation_test,
)
from ordinate.ordination import imputation
from ordinate.reading.formats import delimited
from ordinate.study.table import records

WHOLE = mixed(300)
INCOMPLETE = WHOLE.mask(np.random.default_rng(0).random(WHOLE.shape) < 0.08)
NUMBERS = ["u", "v", "w"]
CLASSES = np.where(WHOLE["u"] > 10, "high", "low")
GROUPS = {"answers": ["q0", "q1", "u"], "others": ["q2", "v", "w"]}
MODELS = [
    (FAMD(), INCOMPLETE),
    (FAMD(None), INCOMPLETE),
    (FAMD(rotation="varimax", supplementary_columns=["q0", "w"]), INCOMPLETE),
    (PCA(), INCOMPLETE[NUMBERS]),
    (PCA(standardize=False), INCOMPLETE[NUMBERS] + 1e9),
    (MFA(groups=GROUPS), INCOMPLETE),
    (SupervisedPCA(missing="impute", geometry="mixed"), INCOMPLETE),
    (SupervisedPCA(missing="impute", kind="supernorm"), INCOMPLETE[NUMBERS].to_numpy()),
    (SupervisedPCACV(missing="impute", alphas=[0, 2]), INCOMPLETE[NUMBERS]),
]


@pytest.mark.parametrize(("model", "X"), MODELS)
def test_every_row_counts_and_has_one_place_whatever_its_batch(model, X):
    scores = model.fit(X, CLASSES).transform(X)
    assert "300 rows" in model.summary()
    assert any(notice.startswith("Imputed") for notice in model.notices_)
    assert_close(scores.std(axis=0), model.ordination_.projection.deviations, 1e-6)
    assert_close(np.vstack([model.transform(X[row : row + 1]) for row in range(20)]), scores[:20], 1e-6)
    empty = np.full_like(X[:1], np.nan) if isinstance(X, np.ndarray) else X[:1].mask(np.ones(X[:1].shape, bool))
    assert np.abs(model.transform(empty)).max() < 1e-5


def test_the_summary_says_how_much_was_filled_and_where():
    counts = INCOMPLETE.isna().sum()
    (notice,) = (text for text in FAMD().fit(INCOMPLETE).notices_ if "Imputed" in text)
    assert f"{counts.sum()} missing values" in notice
    assert f"{INCOMPLETE.isna().any(axis=1).sum()} of 300 rows" in notice
    assert all(f"'{name}' ({count})" in notice for name, count in counts.items())


def test_a_model_of_complete_rows_places_incomplete_ones_better_than_means_would():
    iris = datasets.load("iris")
    model, incomplete = FAMD().fit(iris), iris.assign(**{"Petal.Length": np.nan, "Species": None})
    by_means = model.transform(iris.assign(**{"Petal.Length": iris["Petal.Length"].mean()}))
    error = np.abs(model.transform(incomplete.assign(Species=iris["Species"])) - model.transform(iris))[:, 0].mean()
    assert error < np.abs(by_means - model.transform(iris))[:, 0].mean() / 3
    assert np.corrcoef(model.transform(incomplete)[:, 0], model.transform(iris)[:, 0])[0, 1] > 0.9


def test_an_unseen_answer_beside_a_gap_is_still_the_average_one():
    model, rows = FAMD().fit(WHOLE), WHOLE[:3].assign(q0="new")
    with pytest.warns(OrdinateWarning, match="did not see"):
        together, alone = model.transform(rows.assign(u=[np.nan, 10, 10])), model.transform(rows.assign(u=10))
    assert_close(together[1:], alone[1:])
    assert np.abs(together[0] - alone[0]).max() < 2


def test_answers_are_imputed_only_with_numbers_or_where_their_gaps_would_make_an_axis():
    def has_gap_category(X, **parameters):
        return "(missing)" in FAMD(1, **parameters).fit(X).columns_.labels.get_level_values(1)

    answers_only = INCOMPLETE.assign(**WHOLE[NUMBERS])
    assert has_gap_category(answers_only)
    assert not has_gap_category(answers_only, missing="impute")
    assert not has_gap_category(INCOMPLETE)
    broke_off = survey(600, 10).astype(object).mask(np.arange(600)[:, None] < np.full(10, 8))
    with pytest.warns(OrdinateWarning, match="so they are imputed"):
        assert not has_gap_category(broke_off)
    assert has_gap_category(broke_off, missing="category")


def test_a_blank_tick_box_is_no_gap():
    model = FAMD().fit(INCOMPLETE.assign(tick=np.where(WHOLE["u"] > 10, "x", None)))
    assert ("tick", "(missing)") in model.columns_.labels


def test_supervised_imputation_never_reads_the_labels():
    a, b = (SupervisedPCA(missing="impute").fit(INCOMPLETE[NUMBERS], y) for y in (CLASSES, np.arange(300) % 3))
    assert_close(a.coded(INCOMPLETE[NUMBERS]).table.minus(0.0), b.coded(INCOMPLETE[NUMBERS]).table.minus(0.0))
    assert "Held-out" in a.verdict(INCOMPLETE[NUMBERS], CLASSES)[0].text()
    assert permutation_test(a, INCOMPLETE[NUMBERS], CLASSES, 19).n_significant


def test_frequencies_count_as_repeated_rows():
    repeats = np.arange(300) % 3 + 1
    expected = FAMD().fit(INCOMPLETE.loc[INCOMPLETE.index.repeat(repeats)]).eigenvalues_
    assert_close(FAMD(weight_type="frequency").fit(INCOMPLETE, sample_weight=repeats).eigenvalues_, expected, 1e-8)


@pytest.mark.parametrize(
    "setting",
    [
        "linalg.completion._MOST_CONDENSED_CELLS",
        "linalg.completion._MOST_SWEPT",
        "ordination.imputation.SQUARE_PREFERRED",
    ],
)
def test_routes_for_large_and_wide_tables_agree(setting, monkeypatch):
    X, weights = mixed(3000), np.arange(3000) % 5 + 1
    X = X.assign(u=X["u"] * 1e-6, w=X["w"] * 1e6).mask(np.random.default_rng(0).random(X.shape) < 0.1)
    expected = FAMD().fit(X, sample_weight=weights).eigenvalues_
    monkeypatch.setattr(f"ordinate.{setting}", 1)
    assert_close(FAMD().fit(X, sample_weight=weights).eigenvalues_, expected)


def test_resamples_are_imputed_afresh(monkeypatch):
    calls, completed = [], imputation.Imputation.completed
    monkeypatch.setattr(imputation.Imputation, "completed", lambda *a, **k: calls.append(1) or completed(*a, **k))
    assert bootstrap(FAMD(), INCOMPLETE, None, 19).columns["base"].sum() == pytest.approx(900, abs=5)
    assert len(calls) > 19
    assert permutation_test(PCA(), INCOMPLETE[NUMBERS], None, 19).n_significant == 1


@pytest.mark.filterwarnings("ignore:Over half of")
@pytest.mark.parametrize("standardize", [True, False])
def test_jumps_reach_what_plain_steps_would_in_far_fewer(standardize, monkeypatch):
    X = datasets.load("iris").iloc[:, :4]
    X = X.mask(np.random.default_rng(1).random(X.shape) < 0.45)
    steps, imputer = [], imputation.Imputation.imputer
    monkeypatch.setattr(imputation.Imputation, "imputer", lambda *given: steps.append(1) or imputer(*given))
    quick, count = PCA(3, standardize=standardize).fit(X).eigenvalues_, len(steps)
    monkeypatch.setattr(imputation.Anderson, "after", lambda self, image: image)
    assert_close(quick, PCA(3, standardize=standardize).fit(X).eigenvalues_, 1e-8)
    assert len(steps) - count > 3 * count


def test_not_converging_is_said(monkeypatch):
    monkeypatch.setattr(imputation, "MOST_STEPS", 2)
    with pytest.warns(OrdinateWarning, match="did not converge"):
        FAMD().fit(INCOMPLETE)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: FAMD().fit(INCOMPLETE.assign(v=np.nan)), "Column 'v' has no value at all"),
        (
            lambda: FAMD().fit(INCOMPLETE.assign(v=INCOMPLETE["v"].where(INCOMPLETE.index != 7, np.inf))),
            "row 7, column 'v' holds inf",
        ),
        (lambda: FAMD(missing="mean").fit(INCOMPLETE), "Unknown missing"),
        (lambda: SupervisedPCA().fit(INCOMPLETE[NUMBERS], CLASSES), 'missing="impute"'),
        (lambda: FAMD().partial_fit(INCOMPLETE), "all in memory"),
        (lambda: PCA().fit(dd.from_pandas(INCOMPLETE[NUMBERS], 2)), "all in memory"),
        (lambda: FAMD(missing="impute").partial_fit(INCOMPLETE[["q0", "q1"]]).eigenvalues_, "came in chunks"),
        (lambda: FAMD().fit(INCOMPLETE).partial_fit(WHOLE), "imputed"),
    ],
)
def test_what_cannot_be_imputed_is_named(fit, message):
    with pytest.raises(ValueError, match=message):
        fit()


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("command", "model"),
    [
        ("famd -x class", FAMD()),
        (
            "famd -x class --supplementary q0,w --rotation varimax",
            FAMD(supplementary_columns=["q0", "w"], rotation="varimax"),
        ),
        ("mfa --group answers=q0,q1,u --group others=q2,v,w", MFA(groups=GROUPS)),
        ("spca --label class --geometry mixed --kind 2", SupervisedPCA(kind=2, geometry="mixed", missing="impute")),
    ],
)
def test_the_commands_impute(command, model, is_large, monkeypatch):
    if is_large:
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 2000)
        for name in ("SAMPLE_ROWS", "CHUNK_CELLS", "BATCH_CELLS"):
            monkeypatch.setattr(records, name, 100)
        monkeypatch.setattr(records.Records, "everything", None)
    weights, X = (
        np.arange(300) % 4,
        INCOMPLETE.assign(q1=INCOMPLETE["q1"].mask(INCOMPLETE["u"].isna() & (INCOMPLETE.index > 200), "late")),
    )
    text = X.assign(**{"class": CLASSES, "weight": weights}).to_csv(index=False)
    name, *flags = command.split()
    assert (
        eigenvalues(name, "-", *flags, "--weight", "weight", text=text) == model.fit(X, CLASSES, weights).eigenvalues_
    )


def test_project_scores_every_row(tmp_path):
    text = INCOMPLETE.to_csv(index=False)
    run("famd", "-", "--out", tmp_path, text=WHOLE.to_csv(index=False))
    found = pd.read_csv(io.StringIO(run("project", tmp_path, "-", text=text).stdout), index_col=0)
    assert_close(found, FAMD().fit(WHOLE).transform(INCOMPLETE))
    assert "--missing drop" in refusal("famd", "-", "--missing", "category", text=text)
    assert "Left out" in " ".join(result_of("pca", "-", "--missing", "drop", text=text)["notices"])


def test_rotation_keeps_the_plane_and_what_it_shows():
    events = datasets.load("decathlon").iloc[:, :10]
    plain, turned = PCA(4).fit(events), PCA(4, rotation="varimax").fit(events)
    assert_close(np.cov(turned.transform(events).T, bias=True), np.diag(turned.eigenvalues_))
    assert_close(turned.columns_.cos2.sum(axis=1), plain.columns_.cos2.sum(axis=1))
    assert_close(*(model.row_points(events).cos2.sum(axis=1) for model in (turned, plain)))
    assert_close(*(model.inverse_transform(model.transform(events)) for model in (turned, plain)))
    assert_close(turned.columns_.contributions, turned.correlations_**2 / turned.eigenvalues_)
    assert_close(
        *(model.columns_.cos2.sum(axis=1) for model in (FAMD(3, rotation="varimax").fit(WHOLE), FAMD(3).fit(WHOLE)))
    )
    test = permutation_test(turned, events, None, 19)
    assert_close(test.eigenvalues, plain.eigenvalues_)
    assert "before rotation" in " ".join(test.sentences)
    with pytest.raises(ValueError, match="Unknown rotation"):
        PCA(rotation="promax").fit(events)


@pytest.mark.parametrize("model", [PCA(), FAMD(missing="impute"), SupervisedPCA(missing="impute")], ids=repr)
def test_a_model_that_is_forbidden_to_impute_refuses_a_missing_number(model):
    model.forbid_imputing()
    with pytest.raises(ValueError, match='set missing="impute"'):
        model.fit(INCOMPLETE[NUMBERS], CLASSES)


@pytest.mark.parametrize("missing", ["auto", "passive"])
def test_forbidding_imputation_leaves_mca_as_it_is(missing):
    model = MCA(missing=missing)
    model.forbid_imputing()
    assert model.missing == missing
