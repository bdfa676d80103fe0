"""Neighbourhood components analysis: its formulas, its verdict, and its place in the family."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from textbook import assert_close
from threadpoolctl import threadpool_limits

import ordinate
from ordinate import NCA, SupervisedPCACV
from ordinate.linalg import neighbourhoods
from ordinate.linalg.kernels.neighbours import nearest_classes, soft_neighbours
from ordinate.messages import InputError
from ordinate.methods import neighbourhood_criterion

IRIS = ordinate.datasets.load("iris")
X, Y = IRIS.drop(columns="Species"), IRIS["Species"]
NOISE, COIN = np.random.default_rng(0).normal(size=(40, 600)), np.arange(40) % 2
NOT_APART = "The classes are not told apart"
pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")


@pytest.fixture(scope="module")
def model():
    return NCA().fit(X, Y)


def expected_failures(model):
    reason = "The folds, and so the shrinkage, depend on the order of the rows."
    return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")}


@estimator_checks.parametrize_with_checks([NCA()], expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("check", ["check_transformer_get_feature_names_out", "check_set_output_transform_pandas"])
def test_feature_names_and_set_output(check):
    getattr(estimator_checks, check)("NCA", NCA())


@pytest.mark.parametrize("axes", [2, 4])
def test_the_objective_and_its_gradient_follow_their_formulas(axes):
    random = np.random.default_rng(0)
    places, weights = random.normal(size=(70, axes)).astype("f4"), random.uniform(0.2, 3, 70).astype("f4")
    places[5, 0] = 12  # All its neighbours are too far away for exp in float32.
    codes, units = np.repeat([0, 1, 2], [40, 29, 1]), np.arange(70, dtype="i4") // 2

    def objective(places):
        logits = np.where(units[:, None] == units, -np.inf, np.log(weights) - cdist(places, places, "sqeuclidean"))
        return weights @ np.log((softmax(logits, axis=1) * (codes[:, None] == codes)).sum(axis=1) + 0.02)

    found, gradient = soft_neighbours(places.T.copy(), weights, units, np.array([0, 40, 69, 70]), 0.02)
    steps = 1e-5 * np.eye(places.size).reshape(-1, *places.shape)
    slopes = np.reshape([(objective(places + step) - objective(places - step)) / 2e-5 for step in steps], places.shape)
    assert found == pytest.approx(objective(places), rel=1e-5)
    np.testing.assert_allclose(2 * gradient.T, slopes, atol=1e-4 * np.abs(slopes).max())


@pytest.mark.parametrize("axes", [1, 3])
def test_the_quick_classifier_agrees_with_scikit_learns(axes):
    random = np.random.default_rng(0)
    reference, judged, classes = random.normal(size=(200, axes)), 2 * random.normal(size=(99, axes)), np.arange(200) % 2
    reference = reference[np.argsort(reference[:, 0])]
    expected = KNeighborsClassifier(5).fit(reference, classes).predict(judged)
    assert (nearest_classes(reference, classes, judged, 5) == expected).all()


def test_it_finds_a_ring_around_a_class_that_supervised_pca_misses():
    table = np.random.default_rng(0).normal(size=(400, 8))
    is_outside = (table[:, :2] ** 2).sum(axis=1) > 1.4
    table[:, 2:] += table[:, [2]]
    ours, theirs = (
        cross_val_score(make_pipeline(one, KNeighborsClassifier()), table, is_outside, cv=2).mean()
        for one in (NCA(), SupervisedPCACV(alphas=[0, 1, 10], cv=2))
    )
    assert ours > 0.85 > 0.75 > theirs


def test_the_results_describe_the_map(model):
    scores = pd.DataFrame(model.transform(X))
    assert_close(scores, ((X - model.mean_) * model.scale_) @ model.components_.T)
    assert_close(np.cov(scores.groupby(Y.to_numpy()).mean().T, bias=True), np.diag(model.eigenvalues_))
    assert_close(model.total_inertia_, scores.var(ddof=0).sum())
    assert_close(model.columns_.contributions.sum(), [1, 1])
    standard, plane = ((X - model.mean_) * model.scale_).to_numpy(), np.linalg.qr(model.components_.T)[0]
    assert_close(model.row_points(X).cos2.sum(axis=1), ((standard @ plane) ** 2).sum(1) / (standard**2).sum(1))
    assert "all but collapsed along dim2" in model.summary()


def test_fits_agree_whatever_the_threads_or_the_scale_of_the_weights(model):
    with threadpool_limits(1):
        again = NCA().fit(X, Y)
    assert (again.components_ == model.components_).all()
    assert str(again.summary()) == str(model.summary())
    np.testing.assert_allclose(NCA().fit(X, Y, np.full(150, 1e6)).components_, model.components_, atol=1e-4)


def test_frequencies_are_repeated_rows():
    repeats = np.arange(150) % 3 + 1
    weighted, repeated = NCA(weight_type="frequency").fit(X, Y, repeats), np.repeat(np.arange(150), repeats)
    assert weighted.balanced_accuracy_ == pytest.approx(
        NCA().fit(X.iloc[repeated], Y.iloc[repeated]).balanced_accuracy_, abs=0.02
    )


def test_weights_decide_which_classes_the_axis_serves():
    y = np.arange(300) % 3
    table = np.random.default_rng(0).normal(size=(300, 2)) + 3 * np.array([[0, 0], [1, 0], [0, 1]])[y]
    for light, column in ((2, 0), (1, 1)):
        assert NCA(1).fit(table, y, np.where(y == light, 1e-3, 1)).columns_.contributions.iloc[column, 0] > 0.9


def test_random_labels_land_apart_but_are_not_told_apart(tmp_path):
    model = NCA().fit(NOISE, COIN)
    assert not model.told_apart_
    assert "100.0% in training" in " ".join(str(model.summary()).split())
    assert str(model.summary()).splitlines()[1].strip().startswith(NOT_APART)
    picture = model.map(NOISE, COIN)
    assert picture.title.startswith("Classes not told apart")
    assert picture.notes[0].startswith(NOT_APART)
    ordinate.report(model, tmp_path / "noise.html")
    assert re.search(
        f"</h1>\\s*<div[^>]*>\\s*<h2>[^<]*</h2>\\s*<ul><li>{NOT_APART}", (tmp_path / "noise.html").read_text()
    )


def test_each_fold_learns_its_axes_and_shrinkage_without_its_held_out_rows(monkeypatch):
    sizes, learn = [], neighbourhood_criterion.neighbourhood_axes

    def recorded(rows, count, folds, *others):
        sizes.append((len(rows.points), sum(map(len, folds))))
        return learn(rows, count, folds, *others)

    monkeypatch.setattr(neighbourhood_criterion, "neighbourhood_axes", recorded)
    NCA().fit(X, Y)
    assert sizes == [(150, 150)] + [(120, 120)] * 5


def test_clusters_are_held_out_whole():
    subjects = np.repeat(np.arange(20), 4)
    visits = NOISE[subjects, :30] + np.random.default_rng(1).normal(size=(80, 30)) / 10
    careless = NCA().fit(visits, COIN[subjects])
    assert careless.told_apart_
    assert not NCA().fit(visits, COIN[subjects], groups=subjects).told_apart_
    with pytest.raises(InputError, match="Pass groups to fit too"):
        careless.plot(visits, COIN[subjects], groups=subjects)


@pytest.mark.parametrize("columns", [4, 30, 600])
def test_copies_of_a_row_are_held_out_together(columns):
    rows = np.repeat(np.arange(40), 4)
    copies, labels = NOISE[rows, :columns].round(1), COIN[rows]
    model = NCA().fit(copies, labels)
    assert not model.told_apart_
    assert "each row and its copies count as one cluster" in " ".join(str(model.summary()).split())
    assert ordinate.SupervisedPCA().fit(copies, labels).verdict(copies, labels)[0].is_failure


def test_answers_that_are_equal_by_chance_are_no_copies():
    random = np.random.default_rng(0)
    answers = pd.DataFrame(random.choice(list("abc"), (600, 4))).add_prefix("q")
    model = NCA(geometry="mixed").fit(answers, answers["q0"] == answers["q1"])
    assert "copies" not in str(model.summary())


@pytest.mark.parametrize(
    ("options", "table"),
    [
        ({"geometry": "euclidean"}, sparse.csr_array(X)),
        ({"geometry": "chi2"}, (10 * X).round()),
        ({"geometry": "mixed"}, X.assign(size=pd.cut(X["Petal.Width"], 3).astype(str))),
        ({"missing": "impute"}, X.mask(np.random.default_rng(0).random(X.shape) < 0.05)),
        ({"n_components": None}, X.assign(constant=1.0, twice=2 * X["Petal.Width"])),
        ({"n_components": 1}, np.eye(3)[pd.factorize(Y)[0]] @ [[1], [2], [3]]),
        ({}, sparse.csr_array(np.tile(X, 150))),
    ],
)
def test_any_table_is_mapped_and_saved(options, table, tmp_path):
    model = NCA(**options).fit(table, Y)
    assert model.balanced_accuracy_ > 0.9
    ordinate.save(model, tmp_path / "model.npz")
    loaded = ordinate.load(tmp_path / "model.npz")
    assert_close(loaded.transform(table), model.transform(table))
    assert (str(loaded.summary()), loaded.get_params()) == (str(model.summary()), model.get_params())


def test_large_tables_are_sampled_and_reduced_and_keep_a_rare_class(monkeypatch):
    monkeypatch.setattr(neighbourhood_criterion, "SQUARE_PREFERRED", 50)
    monkeypatch.setattr(neighbourhood_criterion, "_STRONG_DIRECTIONS", 5)
    monkeypatch.setattr(neighbourhood_criterion, "MOST_ROWS", 200)
    monkeypatch.setattr(neighbourhoods, "MOST_PAIRED_ROWS", 100)
    y = np.repeat([0, 1, 2], [300, 285, 15])
    model = NCA().fit(np.random.default_rng(0).normal(size=(600, 60)) + 4 * np.repeat(np.eye(3), 20, axis=1)[y], y)
    assert model.balanced_accuracy_ > 0.95
    assert "large both ways" in model.summary()


def test_awkward_classes_get_a_result_or_a_clear_message():
    with pytest.raises(InputError, match="one class, 'a', and NCA needs at least two"):
        NCA().fit(X, ["a"] * 150)
    with pytest.raises(InputError, match="All rows are the same"):
        NCA().fit(0 * X, Y)
    with pytest.raises(InputError, match="partial_fit has no meaning"):
        NCA().partial_fit(X, Y)
    assert "Constant, and so left out: 'c'." in NCA().fit(X.assign(c=1), Y).notices_
    assert NCA().fit(X, ["lone", *Y[1:]]).told_apart_
    unjudged = NCA().fit(X, ["lone"] + ["other"] * 149)
    assert np.isnan(unjudged.balanced_accuracy_)
    assert f"{NOT_APART}: there are too few rows" in unjudged.summary()


def test_resampling_refits_the_map(model):
    assert ordinate.permutation_test(model, X, Y, 19).p_values[0] == pytest.approx(0.05)
    assert 0.9 < ordinate.bootstrap(model, X, Y, 19).stability["dim1"] <= 1


def test_intervals_and_contributions_allow_for_the_lengths_of_the_axes(model):
    table = ordinate.bootstrap(model, X, Y, 19).sections()[-1].table
    assert table["dim1"].max() > 1
    assert ((table["dim1 low"] < table["dim1"]) & (table["dim1"] < table["dim1 high"])).all()
    [arrows] = model.map().layers
    assert_close(arrows.points.contributions.sum(), [1, 1])


def test_a_study_of_classes_uses_it_and_its_plan_repeats_it(model, tmp_path):
    study = ordinate.analyse(IRIS, label="Species", out=tmp_path)
    assert (study.plan.kind, study.plan.geometry) == ("nca", "standardized")
    assert_close(study.model.components_, model.components_)
    summary = str(study.summary())
    assert summary.splitlines()[1].strip().startswith("Held-out balanced accuracy is")
    assert summary.count("How well the map tells the classes apart") == 1
    assert json.loads(study.to_json())["told_apart"] is True
    assert ordinate.analyse(IRIS, plan=tmp_path).to_json() == ordinate.analyse(IRIS, plan=study.plan).to_json()
    assert_close(ordinate.analyse(IRIS, plan=tmp_path).model.components_, model.components_)


@pytest.mark.parametrize(
    ("options", "kind", "geometry"),
    [
        ({"analysis": "spca"}, "super", "euclidean"),
        ({"analysis": "spca", "kind": "NCA"}, "nca", "standardized"),
        ({"geometry": "euclidean"}, "nca", "euclidean"),
        ({"kind": "super"}, "super", "euclidean"),
        ({"against": "within"}, "super", "euclidean"),
    ],
)
def test_what_a_plan_names_is_kept(options, kind, geometry):
    study = ordinate.analyse(IRIS, label="Species", **options)
    assert (study.plan.kind, study.model.geometry, isinstance(study.model, NCA)) == (kind, geometry, kind == "nca")


def test_a_study_refuses_what_it_cannot_use():
    with pytest.raises(InputError, match="power does not apply"):
        ordinate.analyse(IRIS, label="Species", kind="nca", power=2)
    with pytest.raises(InputError, match="needs classes"):
        ordinate.analyse(IRIS, kind="nca")


@pytest.mark.parametrize("options", [{}, {"categorical": "Species"}])
def test_classes_may_be_numbers_with_a_word_among_them(options):
    study = ordinate.analyse(IRIS.assign(Species=["4"] * 75 + ["6"] * 69 + ["rotary"] * 6), label="Species", **options)
    assert ([*map(str, study.model.classes_)], study.model.n_features_in_) == (["4", "6", "rotary"], 4)


def test_a_study_does_not_name_a_class_of_one_row(tmp_path):
    study = ordinate.analyse(IRIS.assign(Species=["Mrs Lone", *Y[1:]]), label="Species", out=tmp_path)
    shared = [str(study.summary()), study.to_json(), (tmp_path / "report.html").read_text()]
    assert not any("Mrs Lone" in text for text in shared)
    assert all("a class of one row" in " ".join(text.split()) for text in shared)


@pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
def test_classes_of_a_survey_need_no_geometry():
    tea = ordinate.datasets.load("tea").iloc[:, :18]
    study = ordinate.analyse(tea, label="where")
    assert (study.plan.geometry, study.model.told_apart_) == ("mixed", True)
