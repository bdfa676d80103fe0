"""PCoA, DbRDA and the dispersion test. reference/distances.R wrote vegan's numbers."""

import json
import re
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from r_results import FOLDER, PERMUTATIONS
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import f_oneway
from textbook import assert_close

import ordinate
from ordinate import CCA, PCA, RDA, DbRDA, PCoA, Segments, associate, bootstrap, dispersion_test, permutation_test
from ordinate.linalg import overlaps
from ordinate.messages import InputError, OrdinateWarning
from ordinate.ordination import gram_space
from ordinate.resample.dispersion import place_or_spread

VEGAN = json.loads((FOLDER / "distances.json").read_text("utf-8"))
PLANTS = pd.read_csv(FOLDER / "data/dune.csv").iloc[:, 1:].rename("meadow {}".format)
SITES = pd.read_csv(FOLDER / "data/dune_env.csv").set_axis(PLANTS.index)
GIVEN = pd.DataFrame(cdist(PLANTS, PLANTS, "braycurtis"), PLANTS.index, PLANTS.index)
DISTANCES = ["braycurtis", "jaccard", "hellinger", "aitchison", "euclidean"]


def counts(rows, columns, mean=0.3):
    random = np.random.default_rng(0)
    X = random.poisson(mean * np.exp(np.outer(random.normal(size=rows), random.normal(size=columns)) / 2))
    return X + (np.arange(rows)[:, None] % columns == np.arange(columns))


def assert_same_axes(found, expected):
    found, expected = np.asarray(found), np.reshape(expected, np.shape(found))
    assert_close(found * np.sign((found * expected).sum(axis=0)), expected)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("distance", DISTANCES)
def test_vegans_results(distance, form):
    X, vegan = form(PLANTS), {key.removeprefix(f"{distance} "): np.array(value) for key, value in VEGAN.items()}
    free, values = PCoA(distance=distance).fit(X), vegan["eigenvalues"]
    assert_close(free.spectrum_, values[values > 1e-10])
    assert_close(free.total_inertia_, values.sum())
    assert_same_axes(free.transform(X), vegan["rows"])
    model = DbRDA(constraints=["A1", "Management"], conditions=["Use"], distance=distance).fit(X, SITES)
    assert_close(model.explained_variance_ratio_, vegan["constrained"])
    assert_close(model.residual_spectrum_[:2] / model.total_inertia_, vegan["residual"])
    assert_same_axes(model.fitted_rows_.standard, vegan["fitted rows"])
    for by, name, terms in (("term", "terms", ["A1*Management"]), ("margin", "margin", ["A1", "Management", "Use"])):
        test = permutation_test(DbRDA(constraints=terms, distance=distance), X, SITES, 9, by=by)
        assert_close(test.table[["df", "r_squared", "F"]], vegan[name].reshape(3, 3))
    test = permutation_test(
        DbRDA(distance=distance), X, SITES["Use"], by="model", permutations=np.argsort(PERMUTATIONS)
    )
    assert_close(test.p_values, vegan["p"])
    spread = dispersion_test(free, X, SITES["Management"], 9)
    assert_close(spread.distances, vegan["to centroids"])
    assert_close(spread.table.loc["Management", ["df", "F"]], vegan["dispersion"][:2])


def test_vegans_interactions():
    assert_close(CCA(constraints=["A1*Management"]).fit(PLANTS, SITES).spectrum_, VEGAN["cca of an interaction"])
    model = RDA(constraints=["Use"], conditions=["A1*Management"], transformation="log1p").fit(PLANTS, SITES)
    assert_close(model.spectrum_, VEGAN["rda beside an interaction"])


@pytest.mark.parametrize(("distance", "mean"), [("braycurtis", 0.05), ("braycurtis", 5), ("jaccard", 0.05)])
def test_the_routes_for_large_tables_give_the_definition(distance, mean, monkeypatch):
    monkeypatch.setattr(overlaps, "_COMPILED_WORK", 0)
    X = counts(610, 40, mean)
    old, coded = X[:603], X > 0 if distance == "jaccard" else X
    squares, centring = cdist(coded, coded[:603], distance) ** 2, np.eye(603) - 1 / 603
    values, vectors = np.linalg.eigh(-centring @ squares[:603] @ centring / 1206)
    weights = vectors[:, :-3:-1] / np.sqrt(603 * values[:-3:-1])
    for fitted, new in ((old, sparse.csr_array(X)), (sparse.csr_array(old), X)):
        model = PCoA(distance=distance).fit(fitted)
        assert_close(model.eigenvalues_, values[:-3:-1])
        assert_same_axes(model.transform(new), (squares[:603].mean(axis=0) - squares) @ weights / 2)


def test_sums_within_groups_give_the_test_that_products_do(monkeypatch):
    X, random = counts(400, 10), np.random.default_rng(0)
    groups, orders = random.choice([*"aaabcde"], 400), [random.permutation(400) for _ in range(99)]
    by_products = permutation_test(DbRDA(), X, groups, by="model", permutations=orders).table
    monkeypatch.setattr(gram_space, "_FEWEST_ROWS", 0)
    pd.testing.assert_frame_equal(
        permutation_test(DbRDA(), X, groups, by="model", permutations=orders).table, by_products
    )
    assert 0.02 < by_products["p"].item() < 0.99


def test_euclidean_distances_give_pca_and_rda():
    for ours, theirs in ((PCoA(distance="euclidean"), PCA(standardize=False)), (DbRDA(distance="euclidean"), RDA())):
        y = SITES[["A1", "Use"]]
        assert_close(ours.fit(PLANTS, y).transform(PLANTS - 3), theirs.fit(PLANTS, y).transform(PLANTS - 3))
        assert_close(ours.columns_.principal, theirs.columns_.principal)
        assert_close(ours.correlations_, theirs.correlations_)


@pytest.mark.parametrize("distance", ["braycurtis", "aitchison"])
def test_correlations_are_of_the_coded_columns(distance):
    model, logs = PCoA(distance=distance).fit(PLANTS), np.log1p(PLANTS)
    coded = logs.sub(logs.mean(axis=1), axis=0) if distance == "aitchison" else PLANTS
    assert_close(model.correlations_, np.corrcoef(coded.T, model.rows_.coordinates.T)[:-2, -2:])


def test_aitchisons_distance_takes_fractions_without_zeros_as_they_are():
    shares = (PLANTS + 1).div((PLANTS + 1).sum(axis=1), axis=0)
    model = PCoA(distance="aitchison")
    assert_close(model.fit(shares).eigenvalues_, model.fit(PLANTS).eigenvalues_)
    with pytest.raises(InputError, match="no fractions"):
        model.transform(shares)
    with pytest.raises(InputError, match="fractions with zeros: row 'meadow 0', column 'Agrostol'"):
        model.fit(PLANTS / 7)


def peak(run):
    tracemalloc.start()
    run()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


@pytest.mark.parametrize("distance", ["hellinger", "aitchison"])
def test_a_euclidean_distance_keeps_a_table_sparse_and_makes_no_square(distance):
    X = sparse.csr_array((np.ones(9000), (np.arange(9000) // 3, np.arange(9000) ** 2 // 9000)), (3000, 9000))
    X = sparse.hstack([X, counts(3000, 3, 2)], format="csr")
    assert peak(lambda: PCoA(distance=distance).fit(X)) < 3000**2 * 8 / 4


def test_half_a_square_is_held():
    X = np.random.default_rng(0).random((4000, 3))
    assert peak(lambda: PCoA().fit(X)) < 0.8 * 4000**2 * 8


def changed(row, column, value, both=False):
    table = GIVEN.copy()
    table.iloc[row, column] = value
    return table.mask(table.T.ne(GIVEN), value) if both else table


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (GIVEN.iloc[:, 1:], "square table, but this one has 20 rows and 19 columns"),
        (changed(3, 5, 0.9), "not symmetric: row 'meadow 3', column 'meadow 5' holds 0.9, but"),
        (changed(3, 5, -1, both=True), "negative: row 'meadow 3', column 'meadow 5' holds -1"),
        (changed(3, 5, np.nan), "incomplete: row 'meadow 3', column 'meadow 5'"),
        (changed(5, 3, np.inf, both=True), "incomplete: row 'meadow 3', column 'meadow 5'"),
        (1 - GIVEN, "0 from itself: row 'meadow 0', column 'meadow 0' holds 1"),
        (GIVEN.rename(columns={"meadow 2": "other"}), "'meadow 2' of the distances has no column"),
        (sparse.csr_array(GIVEN), "sparse"),
        (GIVEN * 0, "All distances are zero"),
        (GIVEN * 1e200, "too large"),
    ],
)
def test_unsound_distances_are_refused(X, message):
    with pytest.raises(InputError, match=message):
        PCoA(distance="precomputed").fit(X)


def test_a_cell_is_named_in_a_later_strip():
    X = cdist(*[np.arange(500.0)[:, None]] * 2)
    X[7, 450] = np.nan
    with pytest.raises(InputError, match="row 7, column 450"):
        PCoA(distance="precomputed").fit(X)


def test_given_distances_are_matched_by_label():
    model, expected = PCoA(distance="precomputed").fit(GIVEN.iloc[:, ::-1]), PCoA().fit(PLANTS)
    assert_close(model.rows_.principal, expected.rows_.principal)
    assert_close(model.transform(GIVEN.iloc[:3, ::-1]), expected.transform(PLANTS[:3]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PCoA().fit(sparse.csr_array((30_001, 5))), "the limit is 30,000 rows"),
        (lambda: PCoA().fit(PLANTS - 1), "row 'meadow 0', column 'Agrostol' holds -1.*negative"),
        (lambda: PCoA(distance="euclidean").fit(PLANTS.replace(7, np.nan)), "missing"),
        (lambda: PCoA(distance="precomputed", transformation="sqrt").fit(GIVEN), "Leave transformation out"),
        (lambda: PCoA().fit(np.ones((5, 3))), "All distances are zero"),
        (lambda: PCoA().fit(PLANTS).inverse_transform(np.zeros((1, 2))), "no inverse"),
        (lambda: PCoA(distance="precomputed").fit(GIVEN).plot_contributions(), "no columns"),
        (lambda: permutation_test(PCoA(), PLANTS), "have no test"),
        (lambda: bootstrap(PCoA(), PLANTS), "no confidence regions"),
        (lambda: bootstrap(DbRDA(), PLANTS, SITES), "no confidence regions"),
        (lambda: dispersion_test(CCA(), PLANTS, SITES["Use"]), "PCoA, DbRDA or RDA"),
        (lambda: dispersion_test(PCoA(), PLANTS, np.arange(20) / 3), "not measurements"),
        (lambda: dispersion_test(PCoA(), PLANTS, SITES), "one factor at a time"),
        (lambda: dispersion_test(PCoA(), PLANTS, SITES["Use"].mask(SITES["A1"] > 9)), "'Use' is missing"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_fitted_row_lands_on_itself_along_the_smallest_axis_too():
    X = PLANTS.iloc[:, [3, 3]].to_numpy() + 1
    model = PCoA(None).fit(X)
    assert_close(model.transform(X[:4]), model.rows_.coordinates[:4])


def test_a_negative_eigenvalue_is_noted_only_if_it_outweighs_a_kept_axis():
    values = np.array(VEGAN["braycurtis eigenvalues"])
    outweighing = int((values > -values.min()).sum())
    assert not PCoA(outweighing).fit(PLANTS).notices_
    assert f"eigenvalue of {values.min():.3g} outweighs" in PCoA(outweighing + 1).fit(PLANTS).notices_[0]


def test_totals_and_empty_rows_take_no_part(tmp_path):
    X = pd.concat([PLANTS, (PLANTS[:1] * 0).set_axis(["Ann"]), PLANTS.sum().to_frame("Total").T])
    with pytest.warns(OrdinateWarning) as caught:
        model = PCoA().fit(X)
    assert "1 row ('Ann')" in str(caught[1].message)
    assert_close(model.transform(X), np.vstack([PCoA().fit_transform(PLANTS), np.zeros((2, 2))]))
    found = associate(model, X, SITES.reindex(X.index), 9).table
    assert_close(found["r_squared"], associate(model, PLANTS, SITES, 9).table["r_squared"])
    ordinate.save(model, tmp_path / "model.npz")
    assert "Ann" not in str(ordinate.load(tmp_path / "model.npz").summary())


@pytest.mark.parametrize("kind", [PCoA, DbRDA])
@pytest.mark.parametrize(
    ("distance", "X"), [("jaccard", PLANTS.astype(pd.SparseDtype(int, 0))), ("precomputed", GIVEN)]
)
def test_a_file_holds_rows_only_with_save_table(kind, distance, X, tmp_path):
    path, y = tmp_path / "model.npz", SITES[["A1", "Use"]]
    ordinate.save(model := kind(distance=distance).fit(X, y), path)
    assert b"meadow" not in zipfile.ZipFile(path).read("header.npy")
    assert not any(20 in array.shape for array in np.load(path).values())
    assert str(ordinate.load(path).summary()) == str(model.summary())
    with pytest.raises(InputError, match="save_table=True"):
        ordinate.load(path).transform(X)
    ordinate.save(model.set_params(save_table=True), path)
    assert_close(ordinate.load(path).transform(X[:5]), model.rows_.principal[:5])


@pytest.mark.parametrize("kind", [PCoA, DbRDA])
@pytest.mark.parametrize(("distance", "X"), [("braycurtis", PLANTS), ("precomputed", GIVEN)])
def test_what_every_model_can_do(kind, distance, X, tmp_path):
    model, y = kind(distance=distance), SITES[["A1", "Use"]]
    scores, mirrored = model.fit_transform(X, y), kind(distance=distance).fit(X, y)
    mirrored.ordination_ = mirrored.ordination_.flipped(np.array([-1.0, 1.0]))
    assert_close(model.align_to(mirrored).transform(X), scores * [-1, 1])
    assert_close(model.map().layers[0].coordinates, scores * [-1, 1])
    segments = Segments(model, 3).fit(X, y)
    assert (segments.predict(X[:7]) == segments.labels_[:7]).all()
    assert "meadow" not in str(segments.summary())


def test_a_report_names_permanova_and_no_row(tmp_path):
    model, y = DbRDA(distance="precomputed"), SITES["Management"]
    sections = [
        *permutation_test(model, GIVEN, y, 9, by="term").sections(),
        *dispersion_test(model, GIVEN, y, 9).sections(),
    ]
    ordinate.report(model.fit(GIVEN, y), tmp_path / "report.html", GIVEN, y, sections=sections)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(words in page for words in ("PERMANOVA", "R squared", "differ in spread"))
    assert "meadow" not in page


def test_a_lone_row_has_no_spread():
    groups = SITES["Use"].mask(SITES.index == "meadow 0", "Ann")
    found, expected = dispersion_test(PCoA(), PLANTS, groups), dispersion_test(PCoA(), PLANTS[1:], groups[1:])
    assert_close(found.table, expected.table)
    assert np.isnan(found.distances["meadow 0"])
    assert "Ann" not in str(found)


def test_spread_is_tested_at_the_level_of_its_groups():
    random, subject = np.random.default_rng(0), np.arange(60) // 3
    X, model = random.normal(size=(20, 4)), PCoA(distance="euclidean")
    # Rows that only repeat their subject add nothing to what the subjects show.
    of_subjects = dispersion_test(model, X, np.arange(20) < 6)
    between = dispersion_test(model, X[subject], subject < 6, clusters=subject)
    assert_close(between.distances[::3], of_subjects.distances)
    assert_close(between.table["F"], [f_oneway(of_subjects.distances[:6], of_subjects.distances[6:]).statistic])
    visit = np.arange(60) % 3
    within = dispersion_test(model, random.normal(size=(60, 4)) * 2.0 ** visit[:, None], visit, clusters=subject)
    assert [*between.table["level"], *within.table["level"]] == ["between clusters", "within clusters"]
    assert within.table["p"].item() < 0.01


@pytest.mark.parametrize(
    ("shift", "stretch", "words"),
    [
        (0, 1, "are not shown to differ in place"),
        (3, 1, "differ in place .*, and are not shown to differ in spread"),
        (0, 4, "differ in spread .*, and are not shown to differ in place"),
        (9, 4, "differ in spread .*, and seem to differ in place"),
    ],
)
def test_place_or_spread(shift, stretch, words):
    first, groups = np.random.default_rng(0).normal(size=(20, 3)), np.repeat([*"ab"], 20)
    X, y = np.vstack([first, (first - first.mean(axis=0)) * stretch + shift]), pd.DataFrame({"soil": groups})
    model = DbRDA(distance="euclidean")
    said = place_or_spread(permutation_test(model, X, y, 99, by="margin"), dispersion_test(model, X, y, 99))
    assert re.match(f"The groups of 'soil' {words}", said)
