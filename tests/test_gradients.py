"""DCA, outside variables, rare and absent columns, and names for sparse tables."""

import numpy as np
import pandas as pd
import pytest
from saved_fits import VERSION_2
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from textbook import assert_close

import ordinate
from ordinate import CA, CCA, DCA, PCA, RDA, Named, OrdinateWarning, associate

PLANTS, SITES = ordinate.datasets.load("dune"), ordinate.datasets.load("dune_sites")
TEXTS = ["oil price oil", "oil barrel price", "barrel oil crude", "bank share price", "share bank stock", "stock bank"]


def test_dca_straightens_an_arch_and_measures_turnover():
    places, optima = np.linspace(0, 10, 120), np.linspace(-4, 14, 150)
    counts = np.rint(50 * np.exp(-((places[:, None] - optima) ** 2) / 2)).astype(np.int8)
    counts = counts[:, counts.any(axis=0)]
    arch, (dense, model) = CA().fit(counts), (DCA().fit(X) for X in (counts, sparse.csr_array(counts)))
    bends = [abs(np.corrcoef((places - 5) ** 2, fit.rows_.principal["dim2"])[0, 1]) for fit in (arch, model)]
    assert bends[0] > 0.9 > 0.2 > bends[1]
    assert model.axis_lengths_[0] == pytest.approx(10, rel=0.05)
    assert_close(dense.axis_lengths_[0], model.axis_lengths_[0])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_dca_is_saved_with_its_downweights(form, tmp_path):
    model = DCA(None, downweight=True).fit(form(PLANTS))
    ordinate.save(model, tmp_path / "model.npz")
    points = ordinate.load(tmp_path / "model.npz").row_points(form(PLANTS))
    assert model.n_components_ == 4
    for name in ("principal", "contributions", "cos2"):
        assert_close(getattr(points, name), getattr(model.rows_, name))
    assert_close(model.ordination_.signed_contributions()["columns"].abs(), model.columns_.contributions)


def test_dcas_refusals():
    with pytest.raises(ValueError, match="The rows 20, 21 share no column"):
        DCA().fit(sparse.block_diag([PLANTS.to_numpy(), np.ones((2, 2))]))
    with pytest.raises(ValueError, match="same profile"):
        DCA().fit(np.ones((4, 3)))
    with pytest.raises(ValueError, match="no test"):
        ordinate.permutation_test(DCA(), PLANTS)
    assert DCA().fit(PLANTS).plot().get_xlabel() == "Dimension 1 (3.70 SD long)"


def test_a_number_is_regressed_on_axes_that_may_be_correlated_on_the_rows_that_have_it():
    model, depth = DCA(3).fit(PLANTS), SITES["A1"].where(SITES.index > 3) + 1e6
    found = associate(model, PLANTS, SITES.assign(A1=depth), dims=(1, 3))
    roots = np.sqrt(model.rows_.masses.to_numpy()[3:])
    design = np.c_[np.ones(17), model.rows_.principal.to_numpy()[3:, [0, 2]]] * roots[:, None]
    fits = [np.linalg.lstsq(part, SITES["A1"][3:] * roots) for part in (design, design[:, :1])]
    assert_close(found.table.loc["A1", "r_squared"], 1 - fits[0][1][0] / fits[1][1][0])
    assert_close(found.directions.loc["A1", ["dim1", "dim3"]], fits[0][0][1:] / np.linalg.norm(fits[0][0][1:]))
    assert list(found.table.index) == list(SITES)
    assert "have a value: 'A1'" in found.summary()


def test_totals_and_supplementary_rows_take_no_part():
    X, y = (table.rename("site{}".format) for table in (PLANTS, SITES))
    expected = associate(CA().fit(X[1:]), X[1:], y[1:])
    assert_close(associate(CA(supplementary_rows=["site1"]).fit(X), X, y[::-1]).table, expected.table)


@pytest.mark.parametrize("model", [CA(), PCA(), RDA(conditions=["Use"], constraints=["Manure", "Moisture"])], ids=repr)
def test_outside_variables_are_drawn(model):
    outside = SITES[["A1", "Management"]].assign(flat=1.0)
    found = associate(model.fit(PLANTS, SITES), PLANTS, outside, 99)
    picture, points = model.map(PLANTS, outside=found), model.row_points(PLANTS)
    layers = {layer.name: layer.coordinates for layer in picture.layers}
    covariances = np.cov(SITES["A1"], points.coordinates.T, aweights=points.weights)
    assert_close(
        layers["Outside variables"][0], covariances[0, 1:] / np.sqrt(np.diag(covariances)[1:] * covariances[0, 0])
    )
    assert_close(layers["Outside categories"], found.of("Management").centroids)
    assert found.table.loc["flat"].tolist() == [0, 1]
    assert any("No better than chance" in note and "'flat'" in note for note in picture.notes)


def test_outside_variables_are_permuted_within_strata_and_name_nobody():
    model = CA().fit(PLANTS)
    assert associate(model, PLANTS, SITES["Moisture"], strata=SITES["Moisture"]).table["p"].isna().all()
    with pytest.raises(ValueError, match="looks like an identifier"):
        associate(model, PLANTS, list("abcdefghijklmnopqrst"))
    with pytest.raises(ValueError, match="the model has 2 axes"):
        associate(model, PLANTS, SITES, dims=(1, 3))


def test_a_measurement_is_no_supplementary_column():
    with pytest.raises(ValueError, match=r"'A1' holds fractions.*associate"):
        CA(supplementary_columns=["A1"]).fit(PLANTS.join(SITES["A1"]))
    assert len(CA(supplementary_columns=["A1"]).fit(PLANTS.join(SITES["A1"]) / 7).supplementary_columns_) == 1


@pytest.mark.parametrize("least", [4, 0.2, 0.16])
@pytest.mark.parametrize("model", [CA, DCA, CCA])
def test_rare_columns_are_left_out(model, least):
    common, y = PLANTS.loc[:, (PLANTS > 0).sum() >= 4], SITES["Management"]
    found, expected = model(min_frequency=least).fit(PLANTS, y), model().fit(common, y)
    assert_close(found.transform(PLANTS), expected.transform(common))
    assert f"fewer than 4 rows: {30 - common.shape[1]} columns ('Airaprae'" in found.notices_[0]


def test_rare_columns_stay_out_of_resamples():
    common = PLANTS.loc[:, (PLANTS > 0).sum() >= 4]
    for resample, name in ((ordinate.permutation_test, "p_values"), (ordinate.bootstrap, "stability")):
        found, expected = (resample(CA(min_frequency=4), X, None, 19, units="rows") for X in (PLANTS, common))
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name))


@pytest.mark.parametrize("model", [CA(), DCA(), RDA(geometry="hellinger")], ids=repr)
def test_absent_columns_count_as_zero_if_asked(model):
    model.fit(PLANTS, SITES["Management"])
    later = PLANTS.iloc[:4, 20:3:-1]
    with pytest.raises(ValueError, match='set absent="zero"'):
        model.transform(later)
    expected = model.transform(later.reindex(columns=PLANTS.columns, fill_value=0))
    assert_close(model.set_params(absent="zero").transform(later.assign(note="text")), expected)
    with pytest.warns(OrdinateWarning, match="'novel'"):
        assert_close(
            model.transform(Named(sparse.csr_array(later.assign(novel=1)), columns=[*later, "novel"])), expected
        )
    with pytest.raises(ValueError, match="none of the fitted columns"):
        model.transform(later.add_prefix("x"))


class AnnData:
    """The attributes by which such an object is known."""

    X = property(lambda _: sparse.csr_matrix(PLANTS.to_numpy(np.float32)))
    obs_names = property(lambda _: PLANTS.index.astype(str))
    var_names = property(lambda _: PLANTS.columns)


@pytest.mark.parametrize("model", [CA(), PCA(), CCA(), ordinate.SupervisedPCA(geometry="chi2")], ids=repr)
@pytest.mark.parametrize("X", [Named(sparse.coo_array(PLANTS), map(str, PLANTS.index), PLANTS.columns), AnnData()])
def test_sparse_tables_keep_their_names(model, X):
    y = SITES["Management"].rename(str)
    expected = model.fit(PLANTS.rename(str), y).row_points(PLANTS.rename(str)).principal
    pd.testing.assert_frame_equal(model.fit(X, y[::-1]).row_points(X).principal, expected, check_names=False)
    assert "Lolipere" in model.summary()


def test_a_word_is_no_subtotal():
    words = [f"word{at}" for at in range(300)]
    words[100], words[200] = "net", "total"
    model = CA().fit(Named(np.random.default_rng(0).poisson(9, (8, 300)), columns=words))
    assert len(model.columns_) == 300
    assert "total" not in " ".join(model.notices_)


def test_names_must_fit_the_matrix():
    with pytest.raises(ValueError, match="30 columns, but there are 2 labels"):
        Named(PLANTS.to_numpy(), columns=["a", "b"])
    with pytest.raises(ValueError, match="in the matrix's order"):
        Named(np.eye(2), columns={"b": 1, "a": 0})


def test_words_come_out_of_a_pipeline():
    pipeline = make_pipeline(Named.output_of(CountVectorizer()), CA(1), LogisticRegression())
    topics = [*"ooosss"]
    assert pipeline.fit(TEXTS, topics).predict(["crude oil", "bank of stock"]).tolist() == ["o", "s"]
    assert "oil (" in pipeline[1].summary()
    assert cross_val_score(pipeline[1:], pipeline[0].transform(TEXTS * 2), topics * 2, cv=2).min() == 1


# From decorana(dune, iweigh = ...)$evals.ortho of R's vegan 2.6-4.
@pytest.mark.parametrize(
    ("downweight", "additive"),
    [(False, [0.5116675, 0.2984998, 0.1224188, 0.1298392]), (True, [0.5032768, 0.2600818, 0.1333440, 0.0809287])],
)
def test_dcas_shares_come_from_additive_eigenvalues(downweight, additive):
    model = DCA(4, downweight=downweight).fit(PLANTS)
    assert_close(model.explained_variance_ratio_ * model.total_inertia_, additive, 1e-5)
    assert f"{100 * sum(additive) / model.total_inertia_:.2f}" in model.summary()


def test_dcas_shares_never_pass_the_whole():
    random = np.random.default_rng(0)
    fits = [DCA(4).fit(random.poisson(random.gamma(1, 8, (20, 5))) + 1) for _ in range(8)]
    assert max(fit.eigenvalues_.sum() / fit.total_inertia_ for fit in fits) > 1
    assert all(1 - 1e-9 < fit.explained_variance_ratio_.sum() <= 1 for fit in fits)


def test_a_dca_that_was_saved_without_additive_eigenvalues_has_no_shares():
    model = ordinate.load(VERSION_2 / "dca.npz")
    assert np.isnan(model.explained_variance_ratio_).all()
    assert "turnover" in model.summary()
