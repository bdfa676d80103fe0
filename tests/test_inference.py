import pickle
import re
from contextlib import suppress

import error_rates
import numpy as np
import pandas as pd
import pytest
import simulated
import textbook
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, ShuffleSplit, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from textbook import T, assert_close, labelled, mixed, survey
from threadpoolctl import threadpool_limits

from ordinate import (
    CA,
    FAMD,
    MCA,
    PCA,
    Crosstab,
    SupervisedPCA,
    SupervisedPCACV,
    bootstrap,
    datasets,
    pairs,
    permutation_test,
)
from ordinate.data.sums import Sums
from ordinate.linalg import correspondence
from ordinate.messages import InputError

HAIR_EYE = datasets.load("hair_eye")
X, Y = labelled(90)
CASES = [
    (CA(), HAIR_EYE, None),
    (CA(subset_rows=["blue", "dark", "medium"]), HAIR_EYE, None),
    (MCA(method="adjusted", n_components=1), survey(200), None),
    (FAMD(), mixed(200), None),
    (SupervisedPCA(kind="usual", geometry="chi2"), HAIR_EYE, None),
    (SupervisedPCA(kind="norm"), sparse.csr_array(np.maximum(X + 3 * X[:, :1], 0)), None),
    (SupervisedPCA(kind="supernorm"), X, Y),
    (SupervisedPCA(kind="usual", against=pairs.WithinClasses()), X, Y),
    (SupervisedPCA(kind=pairs.TargetDifference(1)), X, X[:, 4] + 0.5),
]


@pytest.mark.parametrize(("model", "data", "y"), CASES)
def test_real_structure_is_found_repeatably_and_the_model_is_left_alone(model, data, y):
    before = pickle.dumps(model)
    test, result = permutation_test(model, data, y, 39), bootstrap(model, data, y, 39)
    assert test.p_values[0] == 1 / 40
    assert bootstrap(model, data, y, 199).stability["dim1"] > 0.8
    assert pickle.dumps(model) == before
    with threadpool_limits(1):
        assert str(bootstrap(model, data, y, 39)) == str(result)
    assert not bootstrap(model, data, y, 39, random_state=1).stability.equals(result.stability)


def test_testing_stops_at_the_first_failure():
    counts = simulated.table(simulated.population(8, 5, [0.4]), 1000, np.random.default_rng(0)).X
    test = permutation_test(CA(4), counts)
    assert list(test.table["verdict"]) == ["real", "not shown", "not tested", "not tested"]
    assert np.isnan(test.p_values[2:]).all()
    assert "first failure" in test.summary()


def test_axes_that_were_not_kept_are_not_counted_as_noise():
    text = permutation_test(CA(1), HAIR_EYE, None, 19).summary()
    assert "of 1 tested" in text
    assert "may be real too" in " ".join(str(text).split())


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("CA, 8 x 5, 1,000 counts", 100),
        ("CA, second axis, 8 x 5 with one strong axis", 100),
        ('CA, negative binomial, uneven rows, `units="rows"`', 40),
        ("Crosstab, weights", 40),
        ("Crosstab, stacked columns, clusters", 40),
        ("MCA, clusters", 15),
        ("PCA, second axis", 15),
        ("PCA unscaled, second axis", 15),
        ("`super`, labels by cluster, 160 x 4", 15),
    ],
)
def test_false_axes_are_rare_and_real_ones_found(name, count):
    case = error_rates.cases()[name]

    def found(make, count):
        return sum(case.is_real(make(random), random) for random in map(np.random.default_rng, range(count)))

    assert found(case.null, count) <= 0.05 * count + 2.5 * np.sqrt(0.05 * 0.95 * count)
    assert found(case.effect, 3) >= 2


@pytest.mark.parametrize("name", ["CA, 8 x 5, 1,000 counts", "Crosstab, clusters"])
def test_regions_cover_the_population(name):
    case = error_rates.cases()[name]
    truth = case.fitted(case.truth(np.random.default_rng(1000))).ordination_
    assert 0.92 < np.mean([case.coverage(truth, np.random.default_rng(seed))[0] for seed in range(60)]) < 0.99


def test_a_well_shown_point_with_a_small_base_is_not_distinct():
    counts = pd.concat([HAIR_EYE, pd.DataFrame([[10, 2, 10, 5, 0]], ["few"], HAIR_EYE.columns)])
    rows = bootstrap(CA(), counts).rows
    assert rows.loc["few", "base"] == 27
    assert rows.loc["few", "cos2"] > 0.9
    assert list(rows["distinct"]) == [True, True, True, True, False]


def test_only_categories_that_go_with_other_answers_are_distinct():
    answers = survey(1500).assign(coin=np.random.default_rng(3).integers(3, size=1500))
    distinct = bootstrap(MCA(), answers, None, 199).columns["distinct"]
    assert distinct["q0"].any()
    assert not distinct["coin"].any()


def test_regions_follow_a_models_signs_and_can_be_chosen():
    model = CA().fit(HAIR_EYE)
    plain = bootstrap(model, HAIR_EYE).ellipses()["rows"]
    model.ordination_ = model.ordination_.flipped(np.array([1.0, -1.0]))
    regions = bootstrap(model, HAIR_EYE).of(["blue", "red"]).ellipses()
    assert_close(regions["rows"].centres, model.rows_.principal.loc[["blue"]])
    assert_close(regions["rows"].covariances[0], plain.covariances[0] * [[1, -1], [-1, 1]])
    assert list(regions["columns"].labels) == ["red"]
    with pytest.raises(ValueError, match="Did you mean 'blue'"):
        bootstrap(model, HAIR_EYE).of(["bleu"])


def test_tied_axes_are_unstable():
    counts = np.round(simulated.population(8, 5, [0.2, 0.2], 0) * 5000)
    assert (bootstrap(CA(), counts).stability < 0.8).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_large_table_is_resampled_as_a_small_one(form, monkeypatch):
    counts = simulated.table(simulated.population(12, 40, [0.3, 0.18], 3), 1500, np.random.default_rng(0)).X
    stacked = bootstrap(CA(), form(counts), None, 400).ellipses()["rows"].covariances
    monkeypatch.setattr(correspondence, "STACKED_CELLS", 10)
    single = bootstrap(CA(), form(counts), None, 400).ellipses()["rows"].covariances
    np.testing.assert_allclose(np.trace(single, axis1=1, axis2=2), np.trace(stacked, axis1=1, axis2=2), rtol=0.35)
    assert permutation_test(CA(), form(counts), None, 19).p_values[0] == 0.05


def test_frequencies_count_as_individuals():
    answers = survey(2000, 3, 3)
    patterns = answers.value_counts().reset_index()
    repeats, model = patterns.pop("count"), MCA(weight_type="frequency")
    grouped, whole = bootstrap(model, patterns, None, 800, sample_weight=repeats), bootstrap(model, answers, None, 800)
    assert list(grouped.columns["base"]) == list(whole.columns["base"])
    np.testing.assert_allclose(*(result.ellipses((1,))["columns"].covariances for result in (grouped, whole)), rtol=0.4)
    assert permutation_test(model, patterns, None, 19, sample_weight=repeats).p_values[0] == 0.05


@pytest.mark.parametrize("function", [bootstrap, permutation_test])
@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((CA(), T / 3), {}, "not whole numbers"),
        ((CA(), T), {"sample_weight": [1, 2, 3, 4]}, "no sample_weight"),
        ((CA(), T, None, 0), {}, "1 or more"),
        ((SupervisedPCA(kind=np.zeros((90, 90))), X), {}, "Laplacian addresses rows by position"),
        ((SupervisedPCA(kind=pairs.Graph(np.ones((90, 90)))), X), {}, "Graph addresses rows by position"),
        ((SupervisedPCA(weight_type="frequency"), X, Y), {"sample_weight": np.full(90, 1.5)}, "whole numbers"),
        ((T, CA()), {}, "first argument"),
    ],
)
def test_what_cannot_be_resampled_is_refused(function, arguments, options, words):
    with pytest.raises(ValueError, match=words):
        function(*arguments, **options)


@pytest.mark.parametrize(
    "cv", [StratifiedKFold(4, shuffle=True, random_state=0), ShuffleSplit(3, test_size=0.3, random_state=0)]
)
@pytest.mark.parametrize(("columns", "scoring"), [(13, "accuracy"), (13, "neg_log_loss"), (520, "f1_macro")])
def test_cross_validation_is_a_grid_search(cv, columns, scoring):
    x, y = load_wine(return_X_y=True)
    x, y = np.hstack([x, np.random.default_rng(0).normal(size=(len(x), columns - 13))]), np.array([*"abc"])[y]
    alphas = [0, 2, 10]
    model = SupervisedPCACV(alphas=alphas, cv=cv, scoring=scoring, geometry="standardized").fit(x, y)
    pipeline = make_pipeline(SupervisedPCA(geometry="standardized"), KNeighborsClassifier())
    search = GridSearchCV(pipeline, {"supervisedpca__kind": alphas}, cv=cv, scoring=scoring).fit(x, y)
    assert_close(model.cv_results_["mean_test_score"], search.cv_results_["mean_test_score"])
    assert model.alpha_ == search.best_params_["supervisedpca__kind"]
    textbook.assert_same_model(model, search.best_estimator_[0], x)


def test_each_fold_is_summarised_once_for_all_alphas(monkeypatch):
    sizes, summarise = [], Sums.of
    monkeypatch.setattr(
        Sums,
        "of",
        lambda rows, *rest, **options: sizes.append(len(rows)) or summarise(rows, *rest, **options),
    )
    model = SupervisedPCACV().fit(*load_wine(return_X_y=True))
    assert sum(sizes) == 2 * 178
    assert model.alpha_ >= 1
    assert f"chose alpha {model.alpha_:g}" in model.summary()


def test_a_picture_of_random_labels_overfits():
    x, y = np.random.default_rng(0).normal(size=(60, 200)), np.arange(60) % 3
    model = SupervisedPCA(kind=20).fit(x, y)
    (text, _, warning, *_) = model.verdict(x, y)[0].sentences
    held_out, training, chance = map(float, re.findall(r"([\d.]+)%", text))
    assert training > 90 > 50 > held_out
    assert chance == 33.3
    assert "overfits" in warning
    assert "overfits" not in SupervisedPCA().fit(X, Y).verdict(X, Y)[0].text()
    assert SupervisedPCA(kind="usual").fit(X).verdict(X, Y) == []


@pytest.mark.parametrize("resample", [bootstrap, permutation_test])
def test_a_bug_is_not_counted_as_a_degenerate_resample(resample):
    calls = []

    def weights(a, b, *_):
        calls.append(len(a))
        if len(calls) == 9:
            raise ValueError("a bug")
        return np.ones((len(a), len(b)))

    with pytest.raises(ValueError, match="a bug"):
        resample(SupervisedPCA(kind=pairs.Blockwise(weights), geometry="standardized"), X[:40], None, 99)


@pytest.mark.parametrize("model", [MCA(), FAMD()], ids=repr)
def test_a_category_of_one_row_has_a_region_as_wide_as_the_rows_spread(model):
    answers = survey(1000).assign(rare=np.arange(1000) == 0)
    model = clone(model).fit(answers)
    region = bootstrap(model, answers, None, 39).of([("rare", True)]).ellipses()["columns"]
    spread = np.ones(2) if isinstance(model, MCA) else model.eigenvalues_
    assert (np.diag(region.covariances[0]) > 0.99 * spread).all()


@pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
@pytest.mark.parametrize("resample", [bootstrap, permutation_test])
@pytest.mark.parametrize(
    "model",
    [
        PCA(None, standardize=False),
        FAMD(None, rotation="varimax"),
        MCA(None, method="adjusted"),
        SupervisedPCA(None, geometry="mixed", missing="impute"),
    ],
    ids=repr,
)
def test_a_tiny_table_with_gaps_gives_a_result_or_a_message(model, resample):
    """Its resamples can have fewer axes than the sample, or more."""
    results = 0
    for random in map(np.random.default_rng, range(6)):
        frame = pd.DataFrame(random.integers(3, size=(6, 4))).mask(random.random((6, 4)) < 0.2)
        frame = frame if isinstance(model, PCA) else frame.astype({0: "category", 1: "category"})
        with suppress(InputError):
            results += bool(str(resample(model, frame, np.arange(6) % 2, 5)))
    assert results


def test_a_resample_with_nobody_in_the_table_gets_a_message():
    records = pd.DataFrame({"a": [*"xxyy", *[None] * 8], "b": [*"uvvv"] * 3})
    with pytest.raises(InputError, match="a resample had none"):
        permutation_test(CA(1), Crosstab(records, rows="a", columns="b", clusters=np.arange(12) // 4), None, 19)


def test_regions_are_refused_where_over_a_tenth_of_the_resamples_cannot_be_fitted():
    with pytest.raises(InputError, match="of 99 resamples could be fitted"):
        bootstrap(PCA(1), np.array([[0.0, 0], [0, 0], [0, 0], [1, 2]]), None, 99)
