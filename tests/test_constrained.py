"""CCA and RDA, and their tests."""

import pickle
import tracemalloc
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.utils import estimator_checks
from textbook import assert_close

import ordinate
from ordinate import CCA, DAPCA, DCA, RDA, DbRDA, OrdinateWarning, PCoA, bootstrap, permutation_test
from ordinate.data.design import Design
from ordinate.data.frames import Labels
from ordinate.resample.constraint_tests import TESTS
from ordinate.resample.draws import Resampling
from ordinate.resample.permutations import Permutations
from ordinate.show.draw.interactive import interactive_map

PLANTS, SITES = ordinate.datasets.load("dune"), ordinate.datasets.load("dune_sites")
TERMS = ["A1", "Management"]
MODELS = [CCA(constraints=TERMS), CCA(constraints=TERMS, conditions=["Use"]), RDA(constraints=TERMS)]
MODELS += [RDA(constraints=TERMS, conditions="Moisture", geometry="hellinger")]


@pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
@estimator_checks.parametrize_with_checks([RDA(), DAPCA(), CCA(), DCA(), PCoA(), DbRDA()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def by_definition(counts, variables, held):
    """The eigenvalues of the fitted and the residual part, and the rows' squared distances, with dense algebra."""
    shares = counts / counts.sum()
    r, c = shares.sum(axis=1), shares.sum(axis=0)
    table = (shares - np.outer(r, c)) / np.sqrt(np.outer(r, c))
    design = np.column_stack([np.ones(len(r)), variables]) * np.sqrt(r)[:, None]
    conditioned, fitted = (part @ np.linalg.lstsq(part, table)[0] for part in (design[:, : 1 + held], design))
    values = [np.linalg.svd(part, compute_uv=False) ** 2 for part in (fitted - conditioned, table - fitted)]
    return *values, ((table - conditioned) ** 2).sum(axis=1) / r


@pytest.mark.parametrize("shape", [(60, 12), (20, 700), (505, 501)])
def test_every_route_gives_the_definition_dense_or_sparse(shape):
    random = np.random.default_rng(0)
    y = random.normal(size=(shape[0], 3)) + 1e4
    counts = random.poisson(0.02 * np.exp(np.outer(y[:, 1] - 1e4, random.normal(size=shape[1])) / 2))
    counts[np.arange(max(shape)) % shape[0], np.arange(max(shape)) % shape[1]] += 1
    constrained, residual, distances = by_definition(counts, y - 1e4, 1)
    permutations, tests = [random.permutation(shape[0]) for _ in range(4)], []
    for X in (counts, sparse.csr_array(counts)):
        model = CCA(conditions=[0]).fit(X, y)
        assert_close(model.spectrum_, constrained[:2])
        assert_close(model.residual_spectrum_[:2], residual[:2])
        assert_close(model.rows_.distances**2, distances)
        tests.append(permutation_test(model, X, y, by="model", permutations=permutations))
    freedom = shape[0] - 4
    ratios = [
        np.divide(*(part.sum() for part in by_definition(counts, np.c_[y[:, 0], y[order, 1:]] - 1e4, 1)[:2]))
        for order in permutations
    ]
    observed = constrained.sum() / residual.sum()
    for test in tests:
        assert_close(
            test.table.loc["model", ["F", "p"]], [observed * freedom / 2, (1 + (ratios >= observed).sum()) / 5]
        )


@pytest.mark.parametrize("conditions", [None, ["Use", "Moisture"]])
def test_a_space_of_euclidean_distances_gives_rda(conditions):
    model = RDA(3, constraints=TERMS, conditions=conditions).fit(PLANTS, SITES)
    distances = cdist(PLANTS, PLANTS)
    given = DbRDA(3, constraints=TERMS, conditions=conditions, distance="precomputed")
    given.fit(pd.DataFrame(distances, PLANTS.index, PLANTS.index), SITES).align_to(model)
    for result in ("spectrum_", "inertia_", "residual_spectrum_", "correlations_"):
        assert_close(getattr(given, result), getattr(model, result))
    for points, measure in product(("rows_", "fitted_rows_", "centroids_"), ("principal", "cos2", "contributions")):
        assert_close(*(getattr(getattr(one, points), measure) for one in (given, model)))
    assert_close(given.transform(cdist(PLANTS + 1, PLANTS), SITES), model.transform(PLANTS + 1, SITES))
    assert_close(given.fitted_points(SITES[::-1]).cos2, model.fitted_points(SITES[::-1]).cos2)
    for by, clusters in product(TESTS, [None, np.arange(20) // 2]):
        found, expected = (
            permutation_test(one, X, SITES, 199, by=by, clusters=clusters)
            for one, X in ((given, distances), (model, PLANTS))
        )
        pd.testing.assert_frame_equal(found.table.drop(columns="r_squared"), expected.table, rtol=1e-10)
        assert_close(found.adjusted_r_squared, expected.adjusted_r_squared)


@pytest.mark.parametrize("model", [CCA(conditions=[0]), RDA(geometry="hellinger"), DCA(1)], ids=repr)
def test_a_sparse_table_is_never_made_dense(model):
    random, size = np.random.default_rng(0), 3000
    rows, y = np.arange(20 * size) // 20, np.c_[np.arange(size) % 3, random.normal(size=(size, 2))]
    X = sparse.csr_array((np.ones(len(rows)), (rows, (rows % 5 * 300 + random.integers(1800, size=len(rows))))))
    tracemalloc.start()
    model.fit(X, y).row_points(X)
    if not isinstance(model, DCA):
        permutation_test(model, X, y, 9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * size**2 / 4


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_saving_flipping_and_new_rows(model, tmp_path):
    model = clone(model)
    scores, fitted = model.fit_transform(PLANTS, SITES), model.fitted_rows_.principal
    assert_close(model.row_points(PLANTS).contributions.sum(), [1, 1])
    assert_close(model.row_points(PLANTS[3:], y=SITES[3:]).cos2, model.rows_.cos2[3:])
    ordinate.save(model, tmp_path / "model.npz")
    for copy in (ordinate.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert str(copy.summary()) == str(model.summary())
        assert_close(copy.transform(PLANTS.iloc[:, ::-1], SITES), scores)
        assert_close(copy.fitted_points(SITES).principal, fitted)
    copy.ordination_, arrows = copy.ordination_.flipped(np.array([1.0, -1.0])), model.correlations_
    model.align_to(copy)
    assert_close(model.transform(PLANTS, SITES), scores * [1, -1])
    assert_close(model.rows_.principal, scores * [1, -1])
    assert_close(model.fitted_points(SITES).principal, fitted * [1, -1])
    assert_close(model.correlations_, arrows * [1, -1])


def test_rdas_rows_are_individuals(tmp_path):
    X, y = (table.rename("patient{}".format) for table in (PLANTS, SITES[TERMS]))
    X.iloc[3] = 0
    with pytest.warns(OrdinateWarning, match="no counts: 1 row"):
        model = RDA(geometry="hellinger").fit(X, y)
    ordinate.save(model, tmp_path / "model.npz")
    ordinate.report(model, tmp_path / "report.html", X)
    assert not any(b"patient1" in path.read_bytes() for path in tmp_path.iterdir())
    assert "patient" not in model.summary()
    with pytest.raises(AttributeError, match="holds no individuals"):
        ordinate.load(tmp_path / "model.npz").rows_  # noqa: B018
    assert model.map(row_labels=True).layers[0].is_named


def test_the_second_table_is_matched_by_label_and_may_have_any_form():
    X, y = (table.rename("site{}".format) for table in (PLANTS, SITES[TERMS]))
    expected = CCA().fit(X, y).eigenvalues_
    forms = [
        y[::-1],
        y.reset_index(drop=True),
        y.to_numpy(),
        y.to_numpy().tolist(),
        pd.concat([y, y[:1].rename(str.upper)]),
    ]
    forms += [y.assign(A1=y["A1"] * unit) for unit in (1e200, 1e-200)]
    for form in forms:
        assert_close(CCA().fit(X, form).eigenvalues_, expected)
    with pytest.warns(OrdinateWarning, match="Left out as totals"):
        assert_close(CCA().fit(pd.concat([X, X.sum().to_frame("Total").T]), y).eigenvalues_, expected)
    with pytest.raises(ValueError, match="lacks the row 'site3'"):
        CCA().fit(X, y.rename({"site3": "site 3"}))
    with pytest.raises(ValueError, match="another order"):
        CCA().fit(PLANTS, SITES.sort_values("A1"))
    assert CCA(1).fit(X, y["A1"].to_numpy()).vif_.to_dict() == {"y": pytest.approx(1)}


ORDER = np.random.default_rng(0).permutation(20)
NUMBERS, DATES = pd.RangeIndex(1, 21), pd.date_range("2020-01-01", periods=20)
PAIRS = pd.MultiIndex.from_product([range(4), [*"abcde"]])


@pytest.mark.parametrize(
    ("own", "theirs"),
    [
        (NUMBERS, NUMBERS.astype(str)),
        (NUMBERS, NUMBERS.map("{:03}".format)),
        (NUMBERS.astype(str), NUMBERS.astype(float)),
        (NUMBERS, pd.CategoricalIndex(NUMBERS.astype(str))),
        (DATES, DATES.astype(str)),
        (PAIRS, PAIRS.map(lambda pair: (str(pair[0]), pair[1]))),
        (pd.Index([*range(19), "last"]), pd.Index([*map(str, range(19)), "last"])),
    ],
)
def test_labels_of_another_type_are_matched(own, theirs):
    def results(y):
        X = PLANTS.set_axis(own)
        pca = ordinate.PCA().fit(X, sample_weight=y["A1"])
        outside = ordinate.associate(pca, X, y[TERMS], 19, clusters=y["Manure"]).table
        return np.r_[CCA().fit(X, y[TERMS]).eigenvalues_, pca.eigenvalues_, outside["r_squared"], outside["p"]]

    assert_close(results(SITES.set_axis(theirs).iloc[ORDER]), results(SITES.set_axis(own)))


def test_labels_in_a_column_are_matched_and_doubtful_ones_refused():
    X, y = (table.set_axis(NUMBERS).rename_axis("site") for table in (PLANTS, SITES[TERMS]))
    expected = CCA().fit(X, y).eigenvalues_
    for rename in (str, "site{}".format):
        assert_close(CCA().fit(X.rename(rename), y.rename(rename).iloc[ORDER].reset_index()).eigenvalues_, expected)
    assert_close(CCA().fit(X, y.rename(str).iloc[ORDER].reset_index()).eigenvalues_, expected)
    ranked = y.assign(rank=ORDER + 1)
    assert_close(CCA().fit(X, ranked).eigenvalues_, CCA().fit(X, y.assign(rank=ORDER)).eigenvalues_)
    for doubtful in (y.iloc[ORDER].reset_index(), y[::-1], y.rename({7: 70}).iloc[ORDER]):
        with pytest.raises(ValueError, match="another order"):
            CCA().fit(X, doubtful)
    with pytest.raises(ValueError, match="sample_weight lacks the row '7'"):
        ordinate.PCA().fit(X.rename(str), sample_weight=y["A1"].rename({7: 70}).rename(str).iloc[ORDER])
    # Labels that are shifted, or were reset, say nothing against the order.
    for labels in (NUMBERS + 1, range(20)):
        assert_close(CCA().fit(X, y.set_axis(labels)).eigenvalues_, expected)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_row_has_one_contribution(model):
    model = clone(model).fit(PLANTS, SITES)
    squares = model.rows_.principal.pow(2).mul(model.rows_.masses, axis=0)
    for points in (model.rows_, model.fitted_rows_):
        assert_close(points.contributions, squares / squares.sum())


def test_the_summary_and_the_tooltips_give_that_contribution_and_none_for_an_arrow():
    model = CCA(constraints=TERMS).fit(PLANTS, SITES)
    shares = model.rows_.contributions["dim1"]
    assert_close(model.ordination_.signed_contributions()["rows"].abs(), model.rows_.contributions)
    assert f"{shares.idxmax()} ({shares.max():.0%})" in model.summary()
    layers = interactive_map(model.map())["layers"]
    assert [layer["name"] for layer in layers if "contributions" in layer["tables"]] == ["Sites", "Species"]


def test_aliased_and_inflated_columns_are_named():
    y = SITES[TERMS].assign(twice=2 * SITES["A1"] + 1, flat=0.1, one="x")
    with pytest.warns(OrdinateWarning, match="aliased.*'twice', 'flat', 'one'"):
        model = CCA().fit(PLANTS, y)
    assert_close(model.spectrum_, CCA().fit(PLANTS, y[TERMS]).spectrum_)
    table = permutation_test(model, PLANTS, y, 19, by="margin").table
    assert table["df"].tolist() == [0, 3, 0, 0, 0]
    assert table["p"].isna().tolist() == [True, False, True, True, True]
    near = CCA().fit(PLANTS, SITES[TERMS].assign(near=SITES["A1"] + SITES["Moisture"] / 10))
    assert "nearly determine 'A1', 'near' (VIF" in " ".join(near.notices_)
    # A rare first category inflates the VIF of each other one, and means nothing.
    rare = CCA().fit(pd.concat([PLANTS] * 5), ["a", *"bc" * 49, "b"])
    assert rare.vif_.min() > 10
    assert "VIF" not in " ".join(rare.notices_)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (CCA(), np.random.default_rng(0).normal(size=(20, 19)), "would fit any table of 20 rows exactly"),
        (CCA(constraints=["a1"]), SITES, "Did you mean 'A1'"),
        (CCA(constraints=["A1"], conditions=["A1"]), SITES, "cannot be in both"),
        (CCA(conditions=["A1"]), SITES[["A1"]], "no constraints"),
        (CCA(conditions=["A1"]), SITES[["A1"]].assign(b=SITES["A1"]), "follow from the conditions"),
        (CCA(), SITES.assign(Use=SITES["Use"].where(SITES.index != 7)), "'Use' is missing .* 1 row: 7"),
        (CCA(), SITES.assign(name=list("abcdefghijklmnopqrst")), "'name' looks like an identifier"),
        (CCA(), SITES[:19], "19 rows and X has 20"),
        (RDA(), None, "table of explanatory variables"),
        (RDA(geometry="chi2"), SITES, "Unknown geometry"),
        (RDA(min_frequency=2), SITES, "is for counts"),
        (RDA(absent="zero"), SITES, "is for counts"),
    ],
)
def test_refusals(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(PLANTS, y)


def test_conditions_are_needed_for_any_rows_but_the_fitted_ones():
    model = CCA(constraints=TERMS, conditions=["Use"]).fit(PLANTS, SITES)
    assert_close(model.row_points(PLANTS).principal, model.transform(PLANTS, SITES[["Use"]]))
    for call in (lambda: model.transform(PLANTS), lambda: model.row_points(PLANTS[::-1])):
        with pytest.raises(ValueError, match=r"conditions \('Use'\)"):
            call()


@pytest.mark.parametrize("method", [CCA, RDA])
def test_fitted_rows_keep_their_conditions_and_changed_ones_do_not(method):
    X, y = (table.rename("site{}".format) for table in (PLANTS, SITES))
    model = method(constraints=TERMS, conditions=["Use"]).fit(X, y)
    assert_close(model.row_points(X[9:2:-1]).principal, model.rows_.principal[9:2:-1])
    one_more = X.copy()
    one_more.iloc[7, 0] += 1
    others = [one_more, X[::-1].set_axis(X.index), X + 1, pd.concat([X, X[:1].rename(str.upper)])]
    for other in [*others, 2 * X.mean() - X] if method is RDA else others:
        for call in (model.row_points, model.map, partial(ordinate.associate, model, outside=y["Manure"])):
            with pytest.raises(ValueError, match=r"conditions \('Use'\)"):
                call(other)
    places = model.transform(one_more, y)
    assert_close(model.map(one_more, y).layers[0].coordinates, places)
    found = ordinate.associate(model, one_more, y["Use"], 9, y=y)
    is_pasture, masses = y["Use"] == "Pasture", model.row_points(one_more, y=y).weights
    assert_close(found.centroids.loc["Use", "Pasture"], np.average(places[is_pasture], 0, masses[is_pasture]))


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("model", [CCA(conditions=["Use"]), RDA(conditions=["Use"], geometry="hellinger")], ids=repr)
def test_totals_and_empty_rows_stay_off_a_partial_map(model):
    X, y = (table.rename("site{}".format) for table in (PLANTS, SITES[[*TERMS, "Use"]]))
    X.iloc[3] = 0
    X.loc["Total"], y.loc["Total"] = X.sum(), y.iloc[0]
    model.fit(X, y)
    for given in (None, y, y["Management"]):
        assert_close(model.map(X, given).layers[0].coordinates, model.rows_.principal)
    found, expected = (ordinate.associate(model, rows, y["A1"], 99, y=y) for rows in (X, X.drop(["site4", "Total"])))
    assert_close(found.table, expected.table)
    refilled = X.drop("Total")
    refilled.iloc[3] = X.iloc[4]
    with pytest.raises(ValueError, match="Pass those as y"):
        model.row_points(refilled)


def test_a_file_holds_the_conditions_of_ccas_rows_but_not_of_individuals(tmp_path):
    cca, rda = (method(constraints=TERMS, conditions=["Use"]).fit(PLANTS, SITES) for method in (CCA, RDA))
    ordinate.save(cca, tmp_path / "cca.npz")
    assert_close(ordinate.load(tmp_path / "cca.npz").row_points(PLANTS).principal, cca.rows_.principal)
    ordinate.save(rda, tmp_path / "rda.npz")
    with np.load(tmp_path / "rda.npz") as arrays:
        assert not any(len(PLANTS) in array.shape for array in arrays.values())


def test_a_partial_model_of_release_0_2_0_opens_and_asks_for_conditions():
    model = ordinate.load(Path(__file__).parent / "models" / "partial_cca_0.2.0.npz")
    expected = CCA(constraints=TERMS, conditions=["Use"]).fit(PLANTS, SITES).rows_.principal
    assert_close(model.row_points(PLANTS, y=SITES).principal, expected)
    assert_close(model.map().layers[0].coordinates, expected)
    with pytest.raises(ValueError, match="Pass those as y"):
        model.row_points(PLANTS)


def test_whole_clusters_of_any_size_trade_places_within_strata():
    strata, clusters = np.arange(24) % 2, np.r_[np.arange(16) % 8, 8 + np.arange(8)]
    design = Design.of(Labels(pd.RangeIndex(24), False), clusters, strata)
    permutations = Permutations(Resampling(200, 0.05, np.random.default_rng(0)), design).of_clusters()
    drawn = permutations.null(lambda batch: batch, 2**15)
    assert (np.sort(drawn) == np.arange(16)).all()
    assert (design.unit_strata[drawn] == design.unit_strata).all()
    assert set(drawn[:, 0]) == set(range(8))


@pytest.mark.parametrize("by", ["term", "margin"])
def test_terms_are_tested_by_their_definition_even_where_a_permutation_aliases_them(by):
    random, counts = np.random.default_rng(0), PLANTS.to_numpy()[:8]
    counts = counts[:, counts.any(axis=0)]
    y = np.c_[np.eye(8)[:, :2], random.normal(size=8), np.eye(8)[:, 2]]
    permutations = [np.arange(8)] + [random.permutation(8) for _ in range(60)]

    def ratios(order):
        def parts(terms):
            return [part.sum() for part in by_definition(counts, np.c_[y[:, 0], y[order][:, terms]], 1)[:2]]

        larger = [[1], [1, 2], [1, 2, 3]] if by == "term" else [[2, 3, 1], [1, 3, 2], [1, 2, 3]]
        return [(parts(terms)[0] - parts(terms[:-1])[0]) / parts([1, 2, 3])[1] * 3 for terms in larger]

    null = np.array([ratios(order) for order in permutations])
    table = permutation_test(CCA(conditions=[0]), counts, y, by=by, permutations=permutations[1:]).table
    assert_close(table["F"], null[0])
    assert_close(table["p"], (null >= null[0] - 1e-8).mean(axis=0))


def test_strata_take_their_effect_out_of_the_test_but_not_of_the_adjustment():
    y = SITES["Management"]
    free, held = (permutation_test(CCA(), PLANTS, y, by="model", strata=strata) for strata in (None, y))
    assert free.p_values[0] < 0.02
    assert np.isnan(held.p_values[0])
    assert held.adjusted_r_squared == pytest.approx(free.adjusted_r_squared, abs=0.01)
    assert "constant in each stratum" in held.summary()


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (ordinate.CA(), {"by": "term"}, "are for CCA, RDA and DbRDA"),
        (CCA(), {"by": "terms"}, "Unknown by"),
        (CCA(), {"permutations": [np.arange(1, 21)]}, "inverses of ours"),
        (CCA(), {"strata": np.arange(20)}, "there is never another row to trade with"),
        (CCA(), {"strata": SITES["Use"], "permutations": [np.arange(20)]}, "not both"),
        (RDA(), {"sample_weight": np.ones(20)}, "takes no sample_weight"),
    ],
)
def test_refused_tests(model, options, message):
    with pytest.raises(ValueError, match=message):
        permutation_test(model, PLANTS, SITES[TERMS], **options)


@pytest.mark.parametrize("model", [CCA(constraints=TERMS), RDA(constraints=TERMS)], ids=repr)
def test_regions_shrink_with_more_rows(model):
    small, large = (bootstrap(model, pd.concat([PLANTS] * times), pd.concat([SITES] * times), 39) for times in (2, 32))
    areas = [
        np.median(np.trace(result.ellipses()["columns"].covariances, axis1=1, axis2=2)) for result in (small, large)
    ]
    assert 8 < areas[0] / areas[1] < 50
    assert large.stability.min() > 0.95


def test_outside_variables_need_different_names():
    outside = pd.concat([SITES["A1"], SITES["A1"].where(SITES.index > 3)], axis=1)
    with pytest.raises(ValueError, match="More than one column is named 'A1'"):
        ordinate.associate(ordinate.CA().fit(PLANTS), PLANTS, outside)


def test_outside_categories_are_counted_and_can_be_left_out():
    outside = SITES.assign(Use=SITES["Use"].where(SITES.index > 3))
    found = ordinate.associate(ordinate.CA().fit(PLANTS), PLANTS, outside, 9)
    assert found.sizes.index.equals(found.centroids.index)
    assert found.of("Use").sizes["Use"].to_dict() == outside["Use"].value_counts().to_dict()
    fewer = found.without([("Management", "BF")])
    assert fewer.centroids.equals(found.centroids.drop(("Management", "BF")))
    assert fewer.sizes.index.equals(fewer.centroids.index)
    assert "BF" not in str(fewer)
    assert found.without([]).centroids.equals(found.centroids)
    assert "Means of" not in str(found.without(found.sizes.index))


def test_a_treatment_of_two_levels_is_drawn_on_a_line():
    model = CCA(1).fit(PLANTS, (SITES["Management"] == "NM").rename("reserve"))
    ax = model.plot(outside=ordinate.associate(model, PLANTS, SITES["Use"], 9))
    assert {"reserve: True", "reserve: False", "Use: Pasture"} <= {text.get_text() for text in ax.texts}


def test_the_triplot():
    model = CCA(constraints=TERMS).fit(PLANTS, SITES)
    layers = {layer.name: layer for layer in model.map(scaling="column_principal").layers}
    assert_close(layers["Sites"].coordinates, model.rows_.standard)
    assert_close(layers["Species"].coordinates, model.columns_.principal)
    assert_close(layers["Categories"].coordinates, model.centroids_.standard)
    assert_close(layers["Constraints"].coordinates, model.correlations_[:1])
    for X in (None, PLANTS):
        assert model.map(X, SITES["Use"]).layers[0].colouring.names == ("Hayfield", "Haypastu", "Pasture")
    assert "Management: NM" in [text.get_text() for text in model.plot(PLANTS, SITES).texts]
