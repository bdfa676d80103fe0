"""Domain adaptation PCA, and the remark on a supervised map that is hardly supervised."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from textbook import assert_close

import ordinate
from ordinate import DAPCA, SupervisedPCA, pairs

IRIS = ordinate.datasets.load("iris")
SPECIES = IRIS.pop("Species")
SOME = SPECIES.where(IRIS.index % 3 > 0)


def by_pairs(X, codes, alpha, beta, gamma, neighbours, rounds):
    """The eigenvalues from the weight of every pair. The target's code is -1."""
    sizes = np.array([(codes == code).sum() for code in codes])
    target, same = codes < 0, codes == codes[:, None]
    inside = np.where(target, beta, -alpha) / (sizes * (sizes - 1))
    fixed, points = np.where(same, inside, np.outer(~target / sizes, ~target / sizes)), X
    for _ in range(rounds):
        nearest = np.argsort(np.where(target, np.inf, cdist(points[target], points)))[:, :neighbours]
        pulls = np.zeros_like(fixed)
        pulls[np.flatnonzero(target)[:, None], nearest] = gamma / nearest.size
        weights = fixed - pulls - pulls.T
        values, vectors = np.linalg.eigh(X.T @ (np.diag(weights.sum(axis=1)) - weights) @ X)
        points = X @ vectors[:, -2:]
    return values[:-3:-1]


@pytest.mark.parametrize("columns", [5, 510])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_definition_for_unsorted_classes_of_unequal_size(columns, form):
    random = np.random.default_rng(0)
    codes = random.choice(4, 40, p=[0.4, 0.1, 0.2, 0.3]) - 1
    X = random.normal(size=(40, columns)) + random.normal(size=(4, columns))[codes]
    model = DAPCA(alpha=0.5, gamma=0.7, n_neighbors=2, max_iter=3).fit(form(X), np.where(codes < 0, np.nan, codes))
    assert_close(model.eigenvalues_, by_pairs(X, codes, 0.5, 0.9, 0.7, 2, 3))
    assert model.classes_.tolist() == [0, 1, 2]


def test_with_no_target_only_the_classes_count():
    expected = SupervisedPCA(kind=pairs.Generalized({"setosa": 1}, {("setosa", "virginica"): 3})).fit(IRIS, SPECIES)
    model = DAPCA(alpha={"setosa": 2}, delta={("setosa", "virginica"): 3}, beta=9, gamma=9).fit(IRIS, SPECIES)
    assert_close(model.transform(IRIS), expected.transform(IRIS))
    assert "Held-out accuracy" in model.verdict(IRIS, SPECIES)[0].text()


def test_frequencies_are_repeats():
    X, repeats = IRIS + np.random.default_rng(0).normal(size=IRIS.shape) / 100, 1 + IRIS.index % 4
    model = DAPCA(alpha=1, weight_type="frequency").fit(X, SOME, sample_weight=repeats)
    rows = IRIS.index.repeat(repeats)
    assert_close(model.eigenvalues_, DAPCA(alpha=1).fit(X.loc[rows], SOME[rows]).eigenvalues_)


def test_gaps_in_the_numbers_are_filled_if_asked():
    incomplete = IRIS.mask(np.eye(*IRIS.shape, dtype=bool))
    np.testing.assert_allclose(
        DAPCA(missing="impute").fit(incomplete, SOME).components_[0], DAPCA().fit(IRIS, SOME).components_[0], atol=0.01
    )


def test_the_target_is_no_class(tmp_path):
    model = DAPCA(delta={("setosa", "virginica"): 3}).fit(IRIS, SOME)
    first = pd.Series(model.transform(IRIS)[:, 0])[SOME.notna()]
    between = first.groupby(SOME).transform("mean").var() / first.var()
    assert f"{between:.1%} between classes" in model.plot(IRIS, SOME).get_xlabel()
    assert "in 3 classes" in model.summary()
    assert np.isnan(ordinate.permutation_test(model, IRIS, SOME).p_values).all()
    assert ordinate.bootstrap(model, IRIS, SOME, 19).stability["dim1"] > 0.99
    ordinate.save(model, tmp_path / "model.npz")
    loaded = ordinate.load(tmp_path / "model.npz")
    assert str(loaded.summary()) == str(model.summary())
    assert_close(loaded.fit(IRIS, SOME).components_, model.components_)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (DAPCA(), SOME.where(SOME == "setosa"), "have 1 class"),
        (DAPCA(n_neighbors=101), SOME, "there are 100 labelled rows"),
        (DAPCA(alpha=-1), SOME, "^alpha must be"),
        (DAPCA(max_iter=0), SOME, "max_iter must be"),
    ],
)
def test_refusals(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(IRIS, y)


def test_the_summary_says_when_super_is_nearly_pca():
    planes = [SupervisedPCA(kind=kind).fit(IRIS, SPECIES).components_ for kind in ("super", "usual")]
    angle = np.degrees(np.arccos(np.linalg.svd(planes[0] @ planes[1].T, compute_uv=False)[-1]))
    assert f"within {np.ceil(angle):.0f} degree" in SupervisedPCA().fit(IRIS, SPECIES).summary()
    assert "plain PCA" not in SupervisedPCA(kind=2).fit(IRIS, SPECIES).summary()
    # The classes differ along the third principal axis, which super brings onto the map.
    y = np.arange(3000) % 2
    X = np.random.default_rng(0).normal(size=(3000, 3)) * [3, 1.2, 0.1] + np.outer(y, [0, 0, 2])
    assert "plain PCA" not in SupervisedPCA().fit(X, y).summary()
