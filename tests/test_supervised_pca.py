import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import textbook
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.decomposition import PCA
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from textbook import P_CLASSES, M, P, T, assert_close, labelled

from ordinate import CA, FAMD, OrdinateWarning, SupervisedPCA, pairs
from ordinate.messages import Audience

unequal_units = pytest.mark.filterwarnings("ignore:The units of")


@pytest.mark.parametrize(
    ("kind", "x", "expected"),
    [
        ("super", P, [211.29785, 29.70215]),
        ("norm", P, [64.684322, 8.936455]),
        ("norm", P + 1e9, [64.684322, 8.936455]),
        ("norm", np.vstack([P, [0, 0]]), [91.95971, 10.83139]),
    ],
)
def test_known_eigenvalues(kind, x, expected):
    np.testing.assert_allclose(SupervisedPCA(kind=kind).fit(x, P_CLASSES).eigenvalues_, expected, rtol=0, atol=6e-6)


@unequal_units
@pytest.mark.parametrize("geometry", ["euclidean", "standardized"])
def test_usual_is_pca(geometry):
    x = load_wine().data
    model = SupervisedPCA(3, kind="usual", geometry=geometry).fit(x)
    points = scale(x, with_std=geometry == "standardized")
    pca = PCA(3, svd_solver="full").fit(points)
    assert_close(model.transform(x), pca.transform(points))
    assert_close(((x - model.mean_) * model.scale_) @ model.components_.T, pca.transform(points))
    assert_close(model.explained_variance_ratio_, pca.explained_variance_ratio_)
    assert_close(model.correlations_, np.corrcoef(x.T, model.transform(x).T)[:13, 13:])
    assert_close(model.columns_.cos2, model.correlations_**2)
    assert_close(model.columns_.contributions, pca.components_.T**2)
    assert_close(model.row_points(x).standard.std(ddof=0), [1, 1, 1])
    assert ('geometry="standardized"' in model.summary()) == (geometry == "euclidean")


@pytest.mark.parametrize(
    ("geometry", "peer", "table"), [("chi2", CA, T), ("chi2", CA, sparse.csr_array(T.to_numpy())), ("mixed", FAMD, M)]
)
def test_usual_is_ca_and_famd(geometry, peer, table):
    model, peer = SupervisedPCA(None, kind="usual", geometry=geometry).fit(table), peer(None).fit(table)
    assert_close(model.transform(table), peer.transform(table))
    assert_close(model.explained_variance_ratio_, peer.explained_variance_ratio_)
    assert_close(model.row_points(table).contributions, peer.row_points(table).contributions)
    assert_close(model.columns_.principal.iloc[-len(peer.columns_) :], peer.columns_.principal)


def test_empty_lines_of_counts_play_no_part():
    padded = np.pad(T.to_numpy(), ((1, 0), (0, 1)))
    with pytest.warns(OrdinateWarning, match="no counts: 1 row"):
        model = SupervisedPCA(kind="usual", geometry="chi2").fit(padded)
    assert_close(model.transform(padded), np.vstack([[0, 0], CA().fit_transform(T)]))


@pytest.mark.parametrize("columns", [4, 40, 600])
def test_axes_stay_where_the_data_vary(columns):
    x, y = labelled(20, columns)
    x = np.column_stack([x, np.full(20, 0.1), x[:, 0] + x[:, 1]])
    model = SupervisedPCA(None, kind=500).fit(x, y)
    assert model.n_components_ == min(columns, 19)
    assert model.transform(x).std(axis=0).min() > 1e-3
    assert_close(model.inverse_transform(model.transform(x)), x)


@unequal_units
@pytest.mark.parametrize("shape", [(50, 4), (12, 600)])
def test_rank_ignores_units(shape):
    x, y = labelled(*shape)
    x[:, 0] *= 1e12
    assert SupervisedPCA(None).fit(x, y).n_components_ == min(shape[1], shape[0] - 1)


def test_a_nearly_constant_category_adds_no_axis():
    table = pd.DataFrame({"rare": np.arange(50_000) == 0, "x": np.arange(50_000) % 7})
    weights = np.random.default_rng(0).uniform(1, 2, len(table))
    assert SupervisedPCA(None, kind="usual", geometry="mixed").fit(table, None, weights).n_components_ == 2


@unequal_units
def test_an_eigenvalue_of_zero_still_has_its_axis():
    model = SupervisedPCA(kind=1).fit(*load_breast_cancer(return_X_y=True))
    assert model.n_components_ == 2
    assert "not positive has no percentage" in model.summary()


def test_spreads_that_differ_a_hundredfold_are_a_warning():
    x, y = labelled(200, 4)
    assert "The units of 0 dominate" in SupervisedPCA().fit(scale(x) * [40, 1, 1, 1], y).summary()
    with pytest.warns(OrdinateWarning, match='The units of 0 dominate.*geometry="standardized"'):
        SupervisedPCA().fit(scale(x) * [100, 1, 1, 1], y)


@pytest.mark.parametrize("geometry", ["euclidean", "standardized", "chi2", "mixed"])
def test_an_axis_that_repeats_another_is_said_to(geometry):
    """The classes lie far apart, on a line that is oblique to the noise within them."""
    random, y = np.random.default_rng(0), np.arange(300) % 2
    x = 1000 + np.outer(y, [300, -200, -100]) + np.rint(random.normal(size=(300, 3)) * [1, 20, 10])
    for kind in ("usual", 500):
        model = SupervisedPCA(kind=kind, geometry=geometry).fit(x, y)
        covariance = np.cov(model.transform(x).T, aweights=x.sum(axis=1) if geometry == "chi2" else None)
        r = covariance[0, 1] / np.sqrt(covariance.diagonal().prod())
        assert model.description().axis_correlations[0, 1] == pytest.approx(r, abs=1e-9)
        said = f"Axis 2 nearly repeats axis 1: the rows' coordinates on the two correlate at {r:.2f}"
        assert (said in " ".join(model.description().axis_sentences)) == (kind == 500)


def verdict_on(x, y, audience=Audience(), weights=None):  # noqa: B008
    return " ".join(SupervisedPCA().fit(x, y).verdict(x, y, weights)[0].worded(audience).sentences)


def test_a_rare_class_counts_as_much_as_a_common_one():
    x, y = np.random.default_rng(0).normal(size=(1000, 3)), np.where(np.arange(1000) < 15, "ill", "well")
    assert all(
        words in verdict_on(x, y) for words in ("is 98.5%", "is 50.0% held out", " 0% for 'ill', 100% for 'well'")
    )
    assert "no better than guessing" in verdict_on(x, y)
    x[:12, 0] += 20  # Plain accuracy now beats guessing by hardly a point.
    assert all(
        words in verdict_on(x, y) for words in ("is 99.7%", "is 90.0% held out", "80% for 'ill', 100% for 'well'")
    )
    assert "no better than guessing" not in verdict_on(x, y)


def test_balanced_accuracy_is_scikit_learns():
    x, y, weights = np.random.default_rng(0).normal(size=(300, 3)), np.arange(300) % 7 // 3, np.arange(300) % 4 + 1
    guesses = KNeighborsClassifier().fit(SupervisedPCA().fit_transform(x, y), y).predict(None)
    expected = balanced_accuracy_score(y, guesses, sample_weight=weights)
    assert f"{expected:.1%} in training, and 33.3% by chance" in verdict_on(x, y, weights=weights)


def test_recall_names_a_class_of_one_row_only_to_those_who_may_see_names():
    x, y = labelled(60, 3, 2)[0], ["Ann", *"ab" * 29, "a"]
    assert " 0% for 'Ann'" in verdict_on(x, y)
    assert "Ann" not in verdict_on(x, y, Audience(sees_names=False))


def test_a_sparse_column_far_from_the_origin():
    x, y = labelled(400, 30)
    x = np.round(x * 8) * (np.random.default_rng(0).random(x.shape) < 0.04)
    shifted = sparse.csr_array(x + np.eye(30)[0] * 1e9)
    assert_close(SupervisedPCA().fit(shifted, y).eigenvalues_, SupervisedPCA().fit(x, y).eigenvalues_)


@pytest.mark.parametrize(
    "y",
    [
        [*"aaabbb"],
        np.array(P_CLASSES, dtype=bool),
        np.array(P_CLASSES, dtype=float)[:, None],
        pd.Categorical([*"aaabbb"], [*"cba"]),
        pl.Series([*"aaabbb"]),
    ],
)
def test_labels_of_any_type(y):
    model = SupervisedPCA().fit(P, y)
    assert_close(model.eigenvalues_, SupervisedPCA().fit(P, P_CLASSES).eigenvalues_)
    assert len(model.classes_) == 2


def test_a_class_of_one_row_is_fine_and_named():
    assert "fewer than 5 rows can make an axis alone: 'b'" in SupervisedPCA(kind=2).fit(P, [*"aaaaab"]).summary()


@pytest.mark.parametrize(
    ("kind", "y", "words"),
    [
        ("super", None, "requires y"),
        ("super", [1] * 6, "one class"),
        ("super", ["a", None, "a", "b", "b", "b"], "missing.*1 row"),
        ("supernorm", np.linspace(0, 1, 6), "TargetDifference"),
        (2, [0, 1], "2 values and X has 6 rows"),
        (pairs.TargetDifference(), [*"aaabbb"], "numbers"),
        (pairs.TargetDifference(), [1.5] * 6, "weight zero"),
    ],
)
def test_bad_labels(kind, y, words):
    with pytest.raises(ValueError, match=words):
        SupervisedPCA(kind=kind).fit(P, y)


@pytest.mark.parametrize("kind", ["super", "norm"])
@pytest.mark.parametrize("columns", [3, 600])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_gap_is_named(kind, columns, form):
    x, y = labelled(20, columns)
    model = SupervisedPCA(kind=kind).fit(x, y)
    x[7, 2] = np.nan
    for call in (lambda: model.fit(form(x), y), lambda: model.transform(form(x))):
        with pytest.raises(ValueError, match="row 7, column 2 holds NaN"):
            call()


def test_text_points_to_the_mixed_geometry():
    with pytest.raises(ValueError, match=r"column 'soil'.*mixed"):
        SupervisedPCA(kind="usual").fit(M)


@pytest.mark.parametrize(
    ("kind", "classes"), [("super", 5), (2, 3000), ("supernorm", 2), (pairs.TargetDifference(1), 9)]
)
def test_no_square_of_the_rows_is_built(kind, classes):
    x, y = labelled(8000, 6, classes)
    y = y.astype(str) if classes > 1000 else y
    tracemalloc.start()
    SupervisedPCA(kind=kind).fit(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 / 2


def test_past_the_limit_is_refused_at_once():
    x = sparse.eye_array(10_001, 10_500, format="csr")
    with pytest.raises(ValueError, match="limit is 10,000"):
        SupervisedPCA(kind="norm").fit(x)


def test_many_blocks_give_the_result_of_one():
    x, y = labelled(40_000, 60, 4)
    means = np.array([x[y == k].mean(axis=0) for k in range(4)])
    inner = sum((y == k).sum() * (x[y == k] - means[k]).T @ (x[y == k] - means[k]) for k in range(4))
    values, _ = textbook.eigen(len(x) ** 2 * np.cov(x.T, bias=True) - inner, 2)
    for form in (np.asarray, np.asfortranarray):
        assert_close(SupervisedPCA().fit(form(x), y).spectrum_, values)


@pytest.mark.parametrize("kind", ["super", "norm", pairs.Normalized(max_pairs=500), pairs.TargetDifference(1)])
@pytest.mark.parametrize("shape", [(60, 5), (12, 600)])
def test_a_fit_never_writes_to_its_table(kind, shape):
    x, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 3
    expected = SupervisedPCA(kind=kind).fit(x.copy(), y).eigenvalues_
    x.flags.writeable = False
    assert_close(SupervisedPCA(kind=kind).fit(x, y).eigenvalues_, expected)


@pytest.mark.parametrize("constant", [slice(0), slice(None, None, 7)])
def test_a_table_so_wide_that_its_columns_are_taken_in_parts(constant):
    x, y = np.random.default_rng(0).normal(1e3, size=(20, 250_000)), np.arange(20) % 3
    x[:, constant] = 5
    points = np.linalg.qr((x - x.mean(axis=0)).T, mode="r").T
    expected = np.linalg.eigvalsh(textbook.pair_sum(points, 1.0 * (y[:, None] != y)))[:-3:-1]
    assert_close(SupervisedPCA().fit(x, y).eigenvalues_, expected)
