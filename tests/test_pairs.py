"""Every weighting, by every route, against the sum over pairs taken term by term."""

import numpy as np
import pandas as pd
import pytest
import textbook
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from textbook import assert_close, inverse_distances, labelled, pair_sum

from ordinate import OrdinateWarning, SupervisedPCA, pairs
from ordinate.ordination import criterion
from ordinate.pairs import tiles


class Product(pairs.PairWeights):
    def __init__(self, gap=1):
        self.gap = gap

    def weights(self, X_a, X_b, y_a, y_b):
        return np.abs(y_a[:, None] - y_b) >= self.gap


KINDS = {
    "usual": "usual",
    "super": "SUPER",
    "norm": "norm",
    "supernorm": "supernorm",
    "alpha": 0.7,
    "partly within": pairs.BetweenClasses(0.3),
    "within": pairs.WithinClasses(),
    "power 2": pairs.Normalized(2, within=0.25, between=2),
    "power 0.5": pairs.Normalized(0.5),
    "generalized": pairs.Generalized(0.2, 3),
    "by label": pairs.Generalized({0: 0.4}, {(2, 1): 5}),
    "target 2": pairs.TargetDifference(),
    "target 1": pairs.TargetDifference(1),
    "target 0.5": pairs.TargetDifference(0.5),
    "function": pairs.Blockwise(lambda a, b, y_a, y_b: np.exp(-np.abs(a[:, :1] - b[:, 0]))),
    "subclass": Product(2),
}


def weights_of(name, x, y, s):
    """The weight of every pair, with sampling weights s."""
    same, gap = y[:, None] == y, np.abs(y[:, None] - y)
    sizes = np.bincount(y, s)[y]
    inner = (sizes**2 - np.bincount(y, s**2)[y]) / 2
    within = same / np.where(inner > 1e-9, inner, np.inf)
    across = ~same / np.outer(sizes, sizes)
    return (
        np.outer(s, s)
        * {
            "usual": lambda: 1.0,
            "super": lambda: ~same,
            "norm": lambda: inverse_distances(x, 1),
            "supernorm": lambda: inverse_distances(x, 1) * ~same,
            "alpha": lambda: ~same / (s @ ~same @ s / 2) - 0.7 / (y.max() + 1) * within,
            "partly within": lambda: np.where(same, 0.3, 1),
            "within": lambda: same / sizes,
            "power 2": lambda: inverse_distances(x, 2) * np.where(same, 0.25, 2),
            "power 0.5": lambda: inverse_distances(x, 0.5),
            "generalized": lambda: 3 * across - 0.2 * within,
            "by label": lambda: np.where(np.outer(y, y) == 2, 5, 1) * across - 0.4 * (y == 0) * within,
            "target 2": lambda: gap**2,
            "target 1": lambda: gap,
            "target 0.5": lambda: gap**0.5,
            "function": lambda: np.exp(-np.abs(x[:, :1] - x[:, 0])),
            "subclass": lambda: gap >= 2,
        }[name]()
    )


def assert_is_pair_sum(model, x, w, tolerance=1e-9):
    values, vectors = textbook.eigen(pair_sum(x, w), model.n_components_)
    assert_close(model.eigenvalues_, values[: model.n_components_], tolerance)
    assert_close(model.total_inertia_, np.abs(values).sum(), tolerance)
    assert_close(model.components_.T, vectors, 100 * tolerance)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("shape", "form"),
    [
        ((600, 5, 3), np.asarray),
        ((60, 5, 3), pd.DataFrame),
        ((300, 40, 3), sparse.csr_array),
        ((600, 4, 110), np.asarray),
        ((25, 510, 3), np.asarray),
        ((25, 510, 3), sparse.csc_array),
    ],
    ids=["tiles", "frame", "sparse", "many classes", "wide", "wide sparse"],
)
def test_each_route_is_the_pair_sum(name, weighted, shape, form):
    x, y = labelled(*shape)
    random = np.random.default_rng(1)
    if form in (sparse.csr_array, sparse.csc_array):
        x[:, 1:] *= random.random(x[:, 1:].shape) < 0.06
    s = random.uniform(0.2, 3, len(x)) if weighted else np.ones(len(x))
    model = SupervisedPCA(kind=KINDS[name]).fit(form(x), y, s if weighted else None)
    assert_is_pair_sum(model, x, weights_of(name, x, y, s))
    assert_close(model.transform(form(x)), (x - np.average(x, axis=0, weights=s)) @ model.components_.T)


@pytest.mark.parametrize("name", ["usual", "super", "alpha", "by label"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_iteration_on_a_table_that_is_large_both_ways(name, form, monkeypatch):
    x, y = labelled(600, 520)
    x *= np.random.default_rng(0).random(x.shape) < 0.05
    s = np.random.default_rng(1).uniform(1, 2, len(x))
    direct = SupervisedPCA(kind=KINDS[name]).fit(x, y, s)
    monkeypatch.setattr(criterion, "SQUARE_PREFERRED", 100)
    monkeypatch.setattr(criterion, "_SQUARE_FOR_ATTRACTION", 100)
    model = SupervisedPCA(kind=KINDS[name]).fit(form(x), y, s)
    assert len(model.spectrum_) == 2
    textbook.assert_same_model(model, direct, x, 1e-8)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("geometry", ["standardized", "chi2", "mixed"])
def test_each_geometry_with_each_kind(name, geometry):
    x, y = labelled(50, 4)
    table, s, points = x, np.ones(len(x)), x / x.std(axis=0)
    if geometry == "chi2":
        table = np.random.default_rng(0).poisson(np.abs(x) + 1) + 1
        s = table.sum(axis=1).astype(float)
        points = table / s[:, None] / np.sqrt(table.sum(axis=0) / s.sum())
    elif geometry == "mixed":
        table = textbook.mixed(50)
        points = textbook.famd_coding(table)
    values = np.linalg.eigvalsh(pair_sum(points, weights_of(name, points, y, s)))[::-1]
    assert_close(SupervisedPCA(kind=KINDS[name], geometry=geometry).fit(table, y).eigenvalues_, values[:2])


@pytest.mark.parametrize("name", [name for name in KINDS if name != "function"])
@pytest.mark.parametrize("seed", range(2))
def test_shifts_row_order_and_the_scale_of_weights_change_no_axis(name, seed):
    x, y = labelled(seed=seed)
    x, random = np.round(x * 64) / 64, np.random.default_rng(seed)
    s, order = random.uniform(1, 2, len(x)), random.permutation(len(x))
    model = SupervisedPCA(kind=KINDS[name]).fit(x, y, s)
    shifted = SupervisedPCA(kind=KINDS[name]).fit(x[order] + 1e9, y[order], s[order])
    assert_close(shifted.eigenvalues_, model.eigenvalues_)
    assert_close(shifted.components_, model.components_)
    assert_close(SupervisedPCA(kind=KINDS[name]).fit(x * 1e-6, y, s * 1e4).components_, model.components_)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("geometry", ["euclidean", "chi2"])
def test_frequencies_are_repeated_rows(name, geometry):
    x, y = labelled(40)
    x, repeats = np.abs(x), np.random.default_rng(0).integers(4, size=40)
    weighted = SupervisedPCA(kind=KINDS[name], geometry=geometry, weight_type="frequency").fit(x, y, repeats)
    repeated = SupervisedPCA(kind=KINDS[name], geometry=geometry).fit(x.repeat(repeats, axis=0), y.repeat(repeats))
    textbook.assert_same_model(weighted, repeated, x)


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("columns", [3, 520])
def test_close_and_equal_rows(power, columns):
    x, _ = labelled(30, columns)
    x = np.vstack([x, x[:5] + 1e-9 * np.random.default_rng(0).normal(size=(5, columns)), x[5:8]])
    model = SupervisedPCA(kind=pairs.Normalized(power)).fit(x)
    values = np.linalg.eigvalsh(pair_sum(x, inverse_distances(x, power)))[::-1]
    assert_close([*model.eigenvalues_, model.total_inertia_], [*values[:2], values.sum()])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_a_matrix_of_weights(form):
    x, _ = labelled(300)
    random = np.random.default_rng(0)
    w = np.triu(random.normal(1, 1, (300, 300)) * (random.random((300, 300)) < 0.1), 1)
    w, s = w + w.T, random.integers(3, size=300)
    assert_is_pair_sum(SupervisedPCA(kind=form(np.diag(w.sum(axis=1)) - w)).fit(x + 1e3), x, w)
    assert_is_pair_sum(SupervisedPCA(kind=pairs.Graph(form(w))).fit(x, sample_weight=s), x, w * np.outer(s, s))
    for kind, words in [
        (form(w), "Graph"),
        (pairs.Graph(form(np.triu(w))), "symmetric"),
        (pairs.Graph(form(w[:9, :9])), "9 rows"),
    ]:
        with pytest.raises(ValueError, match=words):
            SupervisedPCA(kind=kind).fit(x)


def test_a_ratio_gives_fishers_axes_whatever_the_row_order():
    x, y = load_wine(return_X_y=True)
    model = SupervisedPCA(4, kind="usual", against=pairs.WithinClasses()).fit(x, y)
    fisher = LinearDiscriminantAnalysis().fit(x, y).scalings_
    fisher = fisher / np.linalg.norm(fisher, axis=0)
    assert_close(model.components_[:2].T, fisher * textbook.signs(fisher))
    assert_close(model.eigenvalues_[2:], [len(x)] * 2)
    assert_close(
        SupervisedPCA(**model.get_params(deep=False)).fit(x[::-1], y[::-1]).components_, model.components_, 1e-7
    )
    assert_close(model.transform(model.inverse_transform(model.transform(x))), model.transform(x))


@pytest.mark.parametrize("columns", [40, 510])
def test_a_singular_denominator_needs_shrinkage(columns):
    x, y = labelled(20, columns)
    with pytest.raises(ValueError, match="shrinkage"):
        SupervisedPCA(against=pairs.WithinClasses()).fit(x, y)
    top, bottom = (pair_sum(x, weights_of(name, x, y, np.ones(20))) for name in ("supernorm", "within"))
    bottom = 0.8 * bottom + 0.2 * np.diag(bottom).mean() * np.eye(columns)
    model = SupervisedPCA(kind="supernorm", against=pairs.WithinClasses(), shrinkage=0.2).fit(x, y)
    assert_close(model.eigenvalues_, np.sort(np.linalg.eigvals(np.linalg.solve(bottom, top)).real)[:-3:-1])
    assert_close(np.linalg.norm(model.components_, axis=1), [1, 1])


def test_parameters_can_be_searched():
    x, y = labelled()
    pipeline = make_pipeline(SupervisedPCA(kind=pairs.Normalized()), KNeighborsClassifier())
    grid = [{"supervisedpca__kind__power": [1, 2]}, {"supervisedpca__kind": ["super", 0.5, Product()]}]
    assert GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(x, y).cv_results_["mean_test_score"].min() > 0.6


def test_generalized_weights_may_be_a_series_and_a_frame():
    x, y = labelled()
    repulsion = pd.DataFrame([[0, 1, 1], [1, 0, 5], [1, 5, 0]], [*"abc"], [*"abc"])
    model = SupervisedPCA(kind=pairs.Generalized(pd.Series({"a": 0.4}), repulsion)).fit(x, np.array([*"abc"])[y])
    assert_is_pair_sum(model, x, weights_of("by label", x, y, np.ones(len(x))))


def test_random_pairs_are_seeded_unbiased_and_know_their_error():
    x, y = labelled(1500)
    exact = SupervisedPCA(kind="supernorm").fit(x, y)
    kinds = [pairs.Normalized(within=0, max_pairs=20_000, random_state=seed) for seed in [*range(60), 0]]
    *models, again = (SupervisedPCA(kind=kind).fit(x, y) for kind in kinds)
    np.testing.assert_array_equal(again.eigenvalues_, models[0].eigenvalues_)
    values, errors = (
        np.array([getattr(model, name) for model in models]) for name in ("eigenvalues_", "eigenvalue_errors_")
    )
    assert (np.abs(values.mean(axis=0) - exact.eigenvalues_) < 3 * values.std(axis=0) / np.sqrt(60)).all()
    np.testing.assert_allclose(errors.mean(axis=0), values.std(axis=0), rtol=0.3)
    assert "standard error" in again.summary()
    assert SupervisedPCA(kind=pairs.Normalized(max_pairs=10**7)).fit(x).eigenvalue_errors_ is None


def test_long_work_says_how_long_and_names_the_remedy(monkeypatch):
    monkeypatch.setattr(tiles, "PATIENCE", 0.0)
    with pytest.warns(OrdinateWarning, match="minutes.*max_pairs"):
        SupervisedPCA(kind="norm").fit(labelled(600)[0])


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"kind": "sup"}, "'usual', 'norm', 'super', 'supernorm'"),
        ({"kind": True}, "Unknown kind"),
        ({"kind": -1}, "alpha must be"),
        ({"kind": np.nan}, "alpha must be"),
        ({"kind": pairs.Normalized(power=-1)}, "power must be"),
        ({"kind": pairs.Normalized(within=0, between=0)}, "weight zero"),
        ({"kind": pairs.Generalized({"x": 1})}, "class 'x'"),
        ({"kind": pairs.Generalized([1, 2, 3])}, "by class label"),
        ({"kind": pairs.Generalized(0, {(0, 1): 2, (1, 0): 3})}, "two repulsions"),
        ({"kind": pairs.Blockwise(lambda a, b, *_: np.ones(3))}, "shape"),
        ({"kind": pairs.Blockwise(lambda a, b, *_: a[:, :1] - b[:, 0])}, "swap"),
        ({"kind": pairs.Blockwise(lambda a, b, *_: np.full((len(a), len(b)), np.nan))}, "finite weight"),
        ({"shrinkage": 0.5}, "against. Set that too"),
        ({"against": "usual", "shrinkage": 2}, "from 0 to 1"),
        ({"against": 50}, "no attraction"),
        ({"categorical": [0]}, "mixed"),
        ({"geometry": "chi2"}, "Negative values"),
        ({"geometry": "cosine"}, "'euclidean'"),
    ],
)
def test_what_makes_no_sense_is_refused(parameters, words):
    with pytest.raises(ValueError, match=words):
        SupervisedPCA(**parameters).fit(*labelled())
