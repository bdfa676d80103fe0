"""What a map shows, by value."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import ordinate
from ordinate import CA, FAMD, MCA, SupervisedPCA, datasets
from ordinate.saving.result_maps import maps_of
from ordinate.show.charts import Residuals, Scree
from ordinate.show.maps.layers import REST, Gradient
from ordinate.show.maps.selection import Selection

CHORES, TEA, WG93, SOILS = map(datasets.load, ("housetasks", "tea", "wg93", "geomorphology"))
FLOWERS = datasets.load("iris")
SPECIES = FLOWERS.pop("Species")


def drawn(picture):
    return {layer.name: xy for layer, xy in zip(picture.layers, picture.positions, strict=True)}


def labelled(picture):
    return [picture.layers[at].text(position) for at, position in picture.ranked(picture.labelled)]


def residuals(model, X):
    return Residuals.of(model.cells(X), model.columns_.coordinates[:, 0]).table


def curves(picture, role):
    return [curve.xy for curve in picture.curves if curve.role == role]


def mahalanobis(xy, centre, covariance):
    return np.sqrt(np.einsum("pa,ab,pb->p", xy - centre, np.linalg.inv(covariance), xy - centre))


@pytest.fixture(scope="module")
def crowded():
    counts = np.random.default_rng(0).poisson(4, (40, 200))
    return CA().fit(pd.DataFrame(counts, [f"r{at}" for at in range(40)], [f"c{at}" for at in range(200)]))


@pytest.mark.parametrize(
    ("scaling", "rows", "columns", "name"),
    [
        ("symmetric", "principal", "principal", "Symmetric map"),
        ("row_principal", "principal", "standard", "Row principal map"),
        ("column_principal", "standard", "principal", "Column principal map"),
    ],
)
def test_scalings(scaling, rows, columns, name):
    ca = CA(3, supplementary_rows=["Holidays"]).fit(CHORES)
    picture = ca.map(scaling=scaling, dims=(3, 1))
    for layer, points, kind in (
        ("Rows", ca.rows_, rows),
        ("Supplementary rows", ca.supplementary_rows_, rows),
        ("Columns", ca.columns_, columns),
    ):
        assert_allclose(drawn(picture)[layer], getattr(points, kind)[["dim3", "dim1"]])
    assert picture.notes[0].startswith(name)


def test_contribution_biplot_puts_columns_at_the_roots_of_their_contributions():
    ca = CA().fit(CHORES)
    places = drawn(ca.map(scaling="contribution"))
    assert_allclose(places["Columns"], np.sqrt(ca.columns_.contributions) * np.sign(ca.columns_.principal))
    assert_allclose(places["Rows"], ca.rows_.principal)


def test_axis_titles():
    assert [axis.title for axis in CA().fit(CHORES).map().axes] == [
        "Dimension 1 (48.7% of inertia)",
        "Dimension 2 (39.9% of inertia)",
    ]
    assert MCA().fit(WG93[list("ABCD")]).map().axes[0].title == "Dimension 1 (11.4% of inertia, 44.9% adjusted)"


def test_an_axis_that_is_not_positive_has_no_percentage():
    classes = pd.factorize(SPECIES)[0]
    same = classes[:, None] == classes
    weights = ~same / (~same).sum() - 8 * same / same.sum()
    model = SupervisedPCA(kind=np.diag(weights.sum(axis=1)) - weights).fit(FLOWERS)
    assert model.eigenvalues_[1] < 0
    assert model.map().axes[1].title == "Dimension 2"
    assert any("Dimension 2 has no percentage: its eigenvalue is not positive" in note for note in model.map().notes)
    assert np.isnan(Scree.of(model.ordination_, model.description()).percentages[1:]).all()


def test_percentages_that_were_not_computed_are_explained():
    model = SupervisedPCA(kind="usual").fit(FLOWERS)
    model.ordination_ = replace(model.ordination_, total=np.nan)
    assert [axis.title for axis in model.map().axes] == ["Dimension 1", "Dimension 2"]
    assert "not computed" in model.map().notes[0]
    assert "not computed" in Scree.of(model.ordination_, model.description()).notes[0]


def test_the_fitted_table_is_drawn_once_and_colours_follow_its_rows():
    ca, shuffled = CA().fit(CHORES), CHORES.iloc[::-1]
    rows, _ = ca.map(shuffled, shuffled.index.str[0]).layers
    assert [rows.colouring.names[code] for code in rows.codes] == list(CHORES.index.str[0])


def test_another_table_with_the_same_labels_is_added():
    ca, later = CA().fit(CHORES), CHORES + 5
    assert_allclose(drawn(ca.map(later))["Other rows"], ca.transform(later))


def test_colours_skip_the_supplementary_rows_of_the_table():
    rows = CA(supplementary_rows=["Laundry"]).fit(CHORES).map(y=np.arange(13) / 2).layers[0]
    assert_allclose(rows.colouring.values, np.arange(1, 13) / 2)


@pytest.mark.parametrize(
    "convert", [lambda X: X, np.asarray, lambda X: pl.DataFrame(X.to_dict("list")), sparse.csr_array]
)
@pytest.mark.parametrize("geometry", ["euclidean", "standardized", "chi2", "mixed"])
def test_individuals_lie_at_their_scores(geometry, convert):
    X = convert(FLOWERS)
    model = SupervisedPCA(geometry=geometry).fit(X, SPECIES)
    assert "Individuals" not in drawn(model.map())
    places = drawn(model.map(X, SPECIES))
    assert_allclose(places["Individuals"], model.transform(X))
    masses = np.asarray(FLOWERS.sum(axis=1)) ** (geometry == "chi2")
    for mean, name in zip(places["Group means"], np.unique(SPECIES), strict=True):
        assert_allclose(mean, np.average(model.transform(X), axis=0, weights=masses * (name == SPECIES)))


def test_supervised_counts_give_the_contribution_biplot_of_ca():
    ours, theirs = SupervisedPCA(kind="usual", geometry="chi2").fit(CHORES), CA().fit(CHORES)
    assert_allclose(drawn(ours.map())["Columns"], drawn(theirs.map(scaling="contribution"))["Columns"], atol=1e-12)


def test_arrows_alone_are_the_correlation_circle():
    famd = FAMD(supplementary_columns=["Altitude"]).fit(SOILS.assign(constant=1.0))
    picture = famd.map(show=["variables", "supplementary"])
    assert_allclose(drawn(picture)["Variables"], famd.correlations_.drop("Altitude"))
    assert_allclose(drawn(picture)["Supplementary variables"], famd.correlations_.loc[["Altitude"]])
    assert_allclose(picture.layers[0].contributions, famd.variables_.drop("Drift") / famd.eigenvalues_)
    assert_allclose(np.hypot(*curves(picture, "bound")[0].T), 1)


@pytest.mark.parametrize(("geometry", "X"), [("euclidean", FLOWERS), ("mixed", FLOWERS.assign(pot=["a", "b"] * 75))])
def test_the_ring_bounds_the_arrows_of_correlated_axes(geometry, X):
    model = SupervisedPCA(kind=5, geometry=geometry).fit(X, SPECIES)
    between = np.corrcoef(model.transform(X).T)
    assert abs(between[0, 1]) > 0.1
    picture = model.map(show="variables")
    assert_allclose(mahalanobis(curves(picture, "bound")[0], 0, between), 1)
    assert (mahalanobis(drawn(picture)["Variables"], 0, between) <= 1).all()


def test_class_ellipses_are_at_95_percent_of_a_normal_group():
    model = SupervisedPCA().fit(FLOWERS, SPECIES)
    scores = model.transform(FLOWERS)[SPECIES == "versicolor"]
    outline = curves(model.map(FLOWERS, SPECIES), "ellipse")[1]
    assert_allclose(mahalanobis(outline, scores.mean(axis=0), np.cov(scores.T)) ** 2, 5.991465)
    assert not curves(model.map(FLOWERS, SPECIES, ellipses=False), "ellipse")


def test_y_may_be_groups_or_numbers_with_gaps():
    model = FAMD().fit(FLOWERS)

    def colouring(y):
        return model.map(FLOWERS, y).layers[0].colouring

    gappy = colouring(SPECIES.where(SPECIES != "setosa"))
    assert (gappy.title, gappy.names, gappy.rest) == ("Species", ("versicolor", "virginica"), "(missing)")
    assert (gappy.codes[:50] == REST).all()
    assert colouring([1.0, 2.0, np.nan] * 50).names == ("1", "2")
    assert isinstance(colouring(np.arange(150)), Gradient)
    assert np.isnan(colouring([0.5, np.inf, None] * 50).values).sum() == 100
    many = colouring(["common"] * 50 + [f"g{at // 2}" for at in range(100)])
    assert (len(many.names), many.names[0], many.rest) == (10, "common", "41 other groups")
    assert colouring(["a"] * 149 + ["Ann"]).names == ("a",)


def test_many_numbered_classes_stay_classes():
    y = np.arange(150) % 15
    assert len(SupervisedPCA().fit(FLOWERS, y).map(FLOWERS, y).layers[0].colouring.names) == 15


def test_categories_are_coloured_by_variable_and_named_clearly():
    survey = TEA[["Tea", "sex", "lunch"]].assign(a=["yes", "no"] * 150, b=["often", "never", "never"] * 100)
    picture = MCA().fit(survey.assign(c=survey["b"].to_numpy()[::-1])).map()
    layer = picture.layers[0]
    assert [layer.colouring.names[code] for code in layer.codes] == [name for name, _ in layer.points.labels]
    assert {"Earl Grey", "sex: F", "Not.lunch", "a: yes", "b: often"} <= set(labelled(picture))


def test_ordered_categories_are_joined_in_order_without_the_gaps():
    levels = pd.CategoricalDtype(["low", "middle", "high"], ordered=True)
    survey = TEA[["Tea", "where"]].assign(level=pd.Series(["high", "low", "middle", None] * 75, dtype=levels))
    mca = MCA().fit(survey)
    (path,) = curves(mca.map(join=True), "path")
    assert_allclose(path, mca.columns_.principal.loc[[("level", level) for level in levels.categories]])
    assert len(curves(mca.map(join=["Tea", "where"]), "path")) == 2


def plane_share(model, points):
    return points.contributions @ model.eigenvalues_ / model.eigenvalues_.sum()


def test_a_crowded_map_labels_the_rows_and_columns_that_contribute_most_to_either_axis(crowded):
    picture = crowded.map()
    for points in (crowded.rows_, crowded.columns_):
        signed = points.contributions * np.sign(points.principal)
        ends = {label for side in (signed, -signed) for axis in side for label in side[axis].nlargest(4).index}
        others = points.contributions.max(axis=1).drop(ends).nlargest(25 - len(ends))
        assert set(labelled(picture)) & set(points.labels) == {*ends, *others.index}
    assert picture.notes[-1] == "Labelled: 50 of 240 points, those that contribute most."


@pytest.fixture(scope="module")
def corpus():
    """Counts of about 1,100 words in 600 texts on three topics."""
    random, topics = np.random.default_rng(0), np.arange(600) % 3
    counts = random.poisson(random.gamma(0.5, 0.2, (3, 1_100))[topics])
    return pd.DataFrame(counts[:, counts.any(axis=0)]).rename(index="text{}".format, columns="word{}".format), topics


def test_words_are_magnified_to_the_cloud_by_the_stated_factor(corpus):
    X, topics = corpus
    model = SupervisedPCA(geometry="chi2").fit(X, topics)
    picture, plain = model.map(X), drawn(model.map())["Columns"]
    (times,) = re.findall(r"Columns are magnified (\d+) times", " ".join(picture.notes))
    assert_allclose(drawn(picture)["Columns"], int(times) * plain)
    assert 0.6 < np.abs(drawn(picture)["Columns"]).max() / np.abs(drawn(picture)["Individuals"]).max() < 1.4
    assert picture.drawn[1].sum() == len(labelled(picture)) < 70


def test_very_many_codes_take_no_labels_unless_asked(corpus):
    ca = CA().fit(corpus[0].iloc[:, :60].loc[lambda X: X.sum(axis=1) > 0])
    assert {label[:4] for label in labelled(ca.map())} == {"word"}
    assert {label[:4] for label in labelled(ca.map(row_labels=True))} == {"word", "text"}


def test_a_supplementary_category_of_two_people_does_not_set_the_frame():
    survey = TEA.iloc[:, :18].assign(job="usual")
    survey.loc[np.argsort(MCA().fit_transform(survey.iloc[:, :18])[:, 0])[-2:], "job"] = "taster"
    with_it, without = MCA(supplementary_columns=["job"]).fit(survey).map(), MCA().fit(survey.iloc[:, :18]).map()
    assert with_it.layers[1].coordinates[:, 0].max() > 1.5 * without.extent[1, 0]
    assert_allclose(np.ptp(with_it.places(with_it.framed), axis=0), np.ptp(without.extent, axis=0))
    assert without.extent[1, 0] < drawn(with_it)["Supplementary categories"][:, 0].max() < 1.2 * without.extent[1, 0]


def test_individuals_get_a_map_of_their_own_where_they_would_hide_categories():
    def layers(model, X):
        maps = maps_of(model.fit(X), X, None, None, None, row_labels=False)
        return {name: list(drawn(picture)) for name, picture in maps.items()}

    assert layers(MCA(), WG93) == {"map": ["Categories"], "individuals": ["Individuals"]}
    assert layers(FAMD(), SOILS) == {"map": ["Individuals", "Categories", "Variables"]}


def test_new_rows_are_rows():
    assert list(drawn(CA().fit(CHORES[:9]).map(CHORES[9:], show="rows"))) == ["Rows", "Other rows"]


def test_a_caption_claims_only_the_ellipses_that_can_be_seen():
    model, huge = FAMD().fit(FLOWERS), CHORES * 10_000
    assert "Ellipses hold about 95% of each group." in model.map(FLOWERS, SPECIES).notes
    assert "has none" in model.map(FLOWERS, ["few"] * 3 + ["many"] * 147).notes[-1]
    assert "Ellipses" not in " ".join(model.map(FLOWERS.iloc[[0] * 6], ["alike"] * 6).notes)
    regions = ordinate.bootstrap(CA(), huge, n_resamples=19)
    assert "regions are too small to see" in CA().fit(huge).map(regions=regions).notes[-1]


def test_selection_by_count_name_contribution_and_cos2(crowded):
    def chosen(*args, **limits):
        return set(labelled(crowded.map(selection=Selection(*args, **limits))))

    shares = pd.concat([plane_share(crowded, crowded.rows_), plane_share(crowded, crowded.columns_)])
    cos2 = pd.concat([crowded.rows_.cos2, crowded.columns_.cos2]).sum(axis=1)
    assert (len(chosen(7)), chosen(0)) == (7, set())
    assert chosen(["r3", "c9"]) == {"r3", "c9"}
    assert chosen(min_contribution=0.02) == set(shares.index[shares >= 0.02]) != set()
    assert chosen(min_cos2=0.25) == set(cos2.index[cos2 >= 0.25]) != set()


@pytest.mark.parametrize(
    ("select", "expected"),
    [("sex", {"sex: F", "sex: M"}), (("sex", "F"), {"sex: F"}), (["sex: M", "green"], {"sex: M", "green"})],
)
def test_a_category_answers_to_its_variable_and_its_own_name(select, expected):
    assert set(labelled(MCA().fit(TEA[["Tea", "sex"]]).map(selection=Selection(select)))) == expected


def test_individuals_are_labelled_only_on_request():
    X = FLOWERS.iloc[::10].rename(lambda row: f"plant {row}")
    model = FAMD().fit(X)
    assert set(labelled(model.map(X))) == set(X.columns)
    assert set(labelled(model.map(X, selection=Selection("plant 20")))) == {"plant 20", *X.columns}
    assert set(labelled(model.map(X, row_labels=True))) == {*X.index, *X.columns}


def test_one_axis_gives_a_line():
    ca = CA(1).fit(CHORES)
    assert_allclose(drawn(ca.map())["Rows"], np.column_stack([ca.rows_.principal, np.zeros(13)]))


@pytest.mark.parametrize(("scaling", "signs"), [("symmetric", (1, 1)), ("column_principal", (1, -1))])
def test_regions_are_scaled_and_mirrored_as_their_points(scaling, signs):
    ca = CA().fit(CHORES)
    regions = ordinate.bootstrap(ca, CHORES, n_resamples=50, random_state=0).of(["Dinner"])
    found = regions.ellipses((1, 2))["rows"]
    ca.ordination_ = ca.ordination_.flipped(np.array(signs, dtype=float))
    picture = ca.map(regions=regions, scaling=scaling, selection=Selection(0))
    (outline,) = curves(picture, "region")
    principal = outline * signs * (1 if scaling == "symmetric" else np.sqrt(ca.eigenvalues_))
    assert_allclose(mahalanobis(principal, found.centres[0], found.covariances[0]), found.radius)
    assert labelled(picture) == ["Dinner"]


def test_regions_go_to_the_labelled_points_of_the_same_fit():
    mca = MCA().fit(WG93)
    regions = ordinate.bootstrap(mca, WG93, n_resamples=20, random_state=0)
    assert len(curves(mca.map(regions=regions, selection=Selection("A")), "region")) == 5
    assert 3 <= len(curves(mca.map(regions=regions), "region")) <= 8
    with pytest.raises(ValueError, match="not around this model's points"):
        curves(MCA().fit(WG93[:400]).map(regions=regions), "region")


def test_residuals_follow_the_first_axis_and_keep_the_largest(crowded):
    ca = CA().fit(CHORES)
    rows, columns = (points.principal["dim1"].sort_values().index for points in (ca.rows_, ca.columns_))
    pd.testing.assert_frame_equal(residuals(ca, CHORES), ca.cells(CHORES).pearson_residuals.loc[rows, columns])
    table = residuals(crowded, np.random.default_rng(0).poisson(4, (40, 200)))
    assert set(table.columns) == set(crowded.columns_.inertias.nlargest(40).index)


@pytest.mark.parametrize(
    ("model", "X", "y"),
    [(CA(), CHORES, None), (MCA(), WG93, None), (FAMD(), SOILS, None), (SupervisedPCA(), FLOWERS, SPECIES)],
)
def test_a_loaded_model_gives_the_same_map(model, X, y, tmp_path):
    ordinate.save(model.fit(X, y), tmp_path / "model.npz")
    before, after = (own.map(X, y) for own in (model, ordinate.load(tmp_path / "model.npz")))
    assert (labelled(before), before.notes, before.axes) == (labelled(after), after.notes, after.axes)
    assert_allclose(np.concatenate(before.positions), np.concatenate(after.positions))


def test_fitting_imports_no_plotting_library():
    script = (
        "import sys, ordinate; ordinate.CA().fit([[1, 2, 3], [4, 1, 1], [2, 7, 2]]).summary();"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_long_labels_that_would_be_cut_alike_keep_their_differences():
    stem = "How satisfied were you, all things considered, with the {} that you got on your {} visit "
    stem += "to one of our many shops"
    names = [stem.format(what, when) for what in ("advice", "service") for when in ("first", "last")]
    layer = CA().fit(ordinate.datasets.load("housetasks").set_axis(names, axis=1)).map().layers[1]
    texts = [layer.text(at) for at in range(4)]
    assert texts[0] == "How satisfied ...advice that you got on your first... of our many shops"
    assert len(set(texts)) == 4


def test_a_rare_row_far_out_is_drawn_at_the_edge_in_its_own_direction():
    table = pd.DataFrame(
        [[60, 50, 40, 1], [40, 60, 50, 2], [50, 40, 60, 0], [0, 1, 0, 3]], [*"abc", "odd"], [*"xyz", "rare"]
    )
    model = CA().fit(table)
    picture, place = model.map(), model.rows_.coordinates[3]
    assert [mask.tolist() for mask in picture.at_edge] == [[False, False, False, True]] * 2
    assert np.ptp(picture.extent, axis=0).max() < 0.2 * np.abs(place).max()
    assert_allclose(picture.positions[0][3] / np.linalg.norm(picture.positions[0][3]), place / np.linalg.norm(place))
    assert len(picture.curves_of("pointer")) == 2
    assert f"odd at {place[0]:.3g}, {place[1]:.3g}" in " ".join(picture.notes)
    assert_allclose(model.map(selection=Selection(["odd"])).positions[0], model.rows_.coordinates)
