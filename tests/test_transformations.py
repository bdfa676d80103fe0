"""A transformed table gives what the same table gives if it is transformed beforehand."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from textbook import GARDEN, assert_close

import ordinate
from ordinate import CA, CCA, DCA, PCA, RDA, DbRDA, PCoA, bootstrap, permutation_test
from ordinate.messages import InputError, OrdinateWarning

PLANTS, SITES = ordinate.datasets.load("dune"), ordinate.datasets.load("dune_sites")[["A1", "Management"]]
BY_HAND = {
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "presence": lambda X: (X > 0) * 1.0,
    "profile": lambda X: X.div(X.sum(axis=1), axis=0),
}


@pytest.mark.parametrize("name", BY_HAND)
@pytest.mark.parametrize("kind", [CA, DCA, CCA, RDA, PCA, PCoA, DbRDA])
def test_fitted_and_new_rows_are_transformed(kind, name, tmp_path):
    X = PLANTS + 2 * (name == "log")
    new, options = X[:4] * 3, {"save_table": True} if kind in (PCoA, DbRDA) else {}
    expected = kind().fit(BY_HAND[name](X), SITES)
    ordinate.save(kind(transformation=name, **options).fit(sparse.csr_array(X), SITES), tmp_path / "model.npz")
    model = ordinate.load(tmp_path / "model.npz")
    assert_close(model.eigenvalues_, expected.eigenvalues_)
    assert_close(model.transform(new), expected.transform(BY_HAND[name](new)))
    assert "Each " in str(model.description().sentences[1])


@pytest.mark.parametrize("name", ["sqrt", "profile"])
def test_totals_go_first_and_supplementary_points_follow(name):
    X = PLANTS.assign(copy=PLANTS["Poatriv"], Total=PLANTS.sum(axis=1)).rename(str)
    with pytest.warns(OrdinateWarning, match="Left out as totals"):
        model = CA(transformation=name, supplementary_columns=["copy"]).fit(X)
    assert_close(model.eigenvalues_, CA().fit(BY_HAND[name](PLANTS)).eigenvalues_)
    assert_close(model.supplementary_columns_.principal, model.columns_.principal.loc[["Poatriv"]])
    assert_close(model.transform(X.iloc[:, ::-1].assign(note="text")), model.rows_.principal)
    regions = bootstrap(model.set_params(margins="keep"), X.drop(columns="Total"), n_resamples=19).point_sets
    at = PLANTS.columns.get_loc("Poatriv")
    assert_close(regions["supplementary_columns"].covariances[0], regions["columns"].covariances[at])


def test_pca_keeps_supplementary_columns_gaps_and_chunks():
    X = pd.concat([PLANTS.iloc[:, :5], SITES.assign(A1=SITES["A1"] - 5)], axis=1)
    roots = X.assign(**np.sqrt(X.iloc[:, :5]))
    model, expected = (PCA(supplementary_columns=list(SITES), transformation=name) for name in ("sqrt", None))
    model.partial_fit(X[:9]).partial_fit(X[9:])
    assert_close(model.correlations_, expected.fit(roots).correlations_)
    assert_close(np.sqrt(model.inverse_transform(np.zeros((1, 2)))), [roots.iloc[:, :5].mean()])
    gaps = np.eye(*X.shape, dtype=bool) & (np.arange(7) < 5)
    assert_close(model.fit_transform(X.mask(gaps)), expected.fit_transform(roots.mask(gaps)))


@pytest.mark.parametrize("kind", [PCA, RDA])
def test_an_empty_row_has_no_profile(kind):
    X = PLANTS.mul(np.arange(20) > 0, axis=0)
    with pytest.warns(OrdinateWarning, match="no counts: 1 row"):
        points = kind(transformation="profile").fit(X, SITES).row_points(X)
    assert_close(points.coordinates[1:], kind(transformation="profile").fit_transform(X[1:], SITES[1:]))
    assert not points.coordinates[0].any()
    assert points.weights[0] == 0


def test_transformed_counts_are_resampled_by_rows_alone():
    model = CA(transformation="sqrt").fit(PLANTS**2)
    assert np.isnan(model.p_value_)
    assert "Transformed counts have no chi-squared test" in str(model.summary())
    expected = permutation_test(CA(), PLANTS, n_permutations=39, units="rows")
    assert str(permutation_test(model, PLANTS**2, n_permutations=39)) == str(expected)


@pytest.mark.parametrize("kind", [CA, PCA])
def test_free_axes_of_profiles_are_not_tested(kind):
    test = permutation_test(kind(transformation="profile"), PLANTS)
    assert np.isnan(test.p_values).all()
    assert "The axes were not tested" in str(test)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PCA(transformation="log").fit(PLANTS), "column 'Agrostol' holds 0. Use transformation=\"log1p\""),
        (lambda: CA(transformation="log").fit(PLANTS + 0.5), "logarithm of a value below 1"),
        (lambda: RDA(transformation="sqrt").fit(PLANTS - 1, SITES), "column 'Agrostol' holds -1"),
        (lambda: PCA(transformation="profile").fit(PLANTS.replace(7, np.nan)), "has no total"),
        (lambda: CA(transformation="root").fit(PLANTS), "Unknown transformation"),
        (lambda: bootstrap(CA(transformation="sqrt"), PLANTS, units="counts"), "only their rows"),
        (
            lambda: bootstrap(CA(1, transformation="sqrt"), ordinate.Crosstab(GARDEN, rows="crop", columns="soil")),
            "cross-tabulation",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()
