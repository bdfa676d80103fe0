import numpy as np
import pandas as pd
import pytest
import textbook
from scipy import sparse
from textbook import assert_close

from ordinate import FAMD, PCA, bootstrap, datasets

IRIS = datasets.load("iris")
FLOWERS = IRIS.drop(columns="Species")


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("shape", [(40, 6), (12, 2100)])
def test_the_axes_are_those_of_the_weighted_covariance(standardize, shape):
    random = np.random.default_rng(0)
    x, weights = random.normal(size=shape) * random.uniform(1, 5, shape[1]) + 50, random.uniform(1, 3, shape[0])
    centred = x - np.average(x, axis=0, weights=weights)
    points = centred / np.sqrt(np.average(centred**2, axis=0, weights=weights)) if standardize else centred
    _, singular, vectors = np.linalg.svd(points * np.sqrt(weights / weights.sum())[:, None], full_matrices=False)
    vectors = vectors[:3].T * textbook.signs(vectors[:3].T)
    model = PCA(3, standardize=standardize).fit(x, sample_weight=weights)
    assert_close(model.eigenvalues_, singular[:3] ** 2)
    assert_close(model.explained_variance_ratio_, singular[:3] ** 2 / (singular**2).sum())
    assert_close(model.components_, vectors.T)
    assert_close(model.transform(x), points @ vectors)
    assert_close(model.columns_.principal, vectors * singular[:3])
    assert_close(model.columns_.cos2, model.correlations_**2)


def test_a_wide_sparse_table_gives_the_dense_result():
    x = sparse.random_array((30, 2500), density=0.02, random_state=0, format="csr")
    textbook.assert_same_model(PCA(standardize=False).fit(x), PCA(standardize=False).fit(x.toarray()), x)


def test_supplementary_columns_of_either_type_are_as_in_famd():
    extra = ["Species", "Sepal.Width"]
    pca, famd = (model(supplementary_columns=extra).fit(IRIS) for model in (PCA, FAMD))
    assert list(pca.columns_.labels) == ["Sepal.Length", "Petal.Length", "Petal.Width"]
    assert_close(pca.transform(IRIS.drop(columns=extra)), famd.transform(IRIS))
    assert_close(pca.supplementary_columns_.test_values, famd.supplementary_columns_.test_values)
    pd.testing.assert_frame_equal(pca.supplementary_variables_, famd.supplementary_variables_)


def test_categories_cannot_be_active():
    with pytest.raises(ValueError, match=r"'Species'.*FAMD.*supplementary_columns"):
        PCA().fit(IRIS)


def test_tiny_units_lose_no_axis_and_large_ones_are_pointed_out():
    assert_close(
        PCA(4, standardize=False).fit(FLOWERS * 1e-12).eigenvalues_ * 1e24,
        PCA(4, standardize=False).fit(FLOWERS).eigenvalues_,
    )
    assert "units of 'Sepal.Width' dominate dim1" in PCA(standardize=False).fit(FLOWERS * [1, 1000, 1, 1]).notices_[0]


def test_the_bootstrap_gives_intervals_for_the_active_columns():
    intervals = bootstrap(PCA(supplementary_columns=["Species"]), IRIS.assign(same=1.0), n_resamples=99).components
    assert list(intervals.index) == list(FLOWERS)
    assert (intervals["dim1 high"] - intervals["dim1 low"]).between(0.001, 0.3).all()
