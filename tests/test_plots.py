"""The static figures, judged by what matplotlib draws."""

import io
import json
import pickle
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.collections import PathCollection
from numpy.testing import assert_allclose

from ordinate import CA, FAMD, MCA, MFA, PCA, OrdinateWarning, Segments, SupervisedPCA, datasets
from ordinate.show.draw.interactive import interactive_map
from ordinate.show.draw.static import map_images
from ordinate.show.draw.styles import series_of

mpl.use("agg")

CHORES, TEA, SOILS = map(datasets.load, ("housetasks", "tea", "geomorphology"))
DUNE = pd.read_csv(Path(__file__).parent / "reference/data/dune.csv", index_col=0)
FLOWERS = datasets.load("iris")
SPECIES = FLOWERS.pop("Species")
AWKWARD = ["$5-$10", "_hidden", r"$\broken{$", "</script><b>x", "bell\x07"]
AS_SHOWN = {*AWKWARD[:-1], r"bell\x07"}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def labels(ax):
    return [text for text in ax.texts if text.get_visible() and text.get_gid() != "caption"]


def caption(ax):
    return next(text for text in ax.texts if text.get_gid() == "caption")


def markers(ax):
    return [own for own in ax.collections if isinstance(own, PathCollection)]


def encloses(outer, inner):
    return outer.contains(*inner.min) and outer.contains(*inner.max)


def assert_tidy(ax):
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in labels(ax)]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(encloses(ax.bbox, box) for box in boxes)
    assert encloses(ax.figure.bbox, caption(ax).get_window_extent())
    assert not ax.get_legend() or encloses(ax.figure.bbox, ax.get_legend().get_window_extent())


def assert_equal_units(ax):
    across, up = np.diff(ax.transData.transform([[0, 0], [1, 1]]), axis=0)[0]
    assert across == pytest.approx(up, rel=0.01)


@pytest.mark.parametrize(
    ("draw", "count"),
    [
        (lambda: CA().fit(CHORES).plot(scaling="contribution", size_by_mass=True), 17),
        (lambda: CA().fit(DUNE).plot(), 50),
        (lambda: FAMD().fit(SOILS).plot(SOILS, SOILS["Altitude"]), 16),
        (lambda: SupervisedPCA().fit(FLOWERS, SPECIES).plot(FLOWERS, SPECIES), 7),
    ],
)
def test_every_label_is_clear_on_equal_units(draw, count):
    ax = draw()
    assert_tidy(ax)
    assert_equal_units(ax)
    assert len(labels(ax)) == count


@pytest.mark.parametrize(
    ("draw", "count"),
    [
        (lambda: CA(1).fit(CHORES).plot(), 17),
        (lambda: CA().fit(DUNE).plot(dims=2), 50),
        (lambda: FAMD(1).fit(SOILS).plot(SOILS, SOILS["Drift"]), 21),
    ],
)
def test_one_axis_gives_a_labelled_line(draw, count):
    ax = draw()
    assert_tidy(ax)
    assert (len(labels(ax)), ax.get_ylabel(), len(ax.get_yticks())) == (count, "", 0)


def test_markers_and_labels_are_at_the_points_and_differ_in_shape():
    ca = CA(supplementary_rows=["Holidays"]).fit(CHORES)
    ax = ca.plot()
    rows, extra, columns = markers(ax)
    for own, points in ((rows, ca.rows_), (extra, ca.supplementary_rows_), (columns, ca.columns_)):
        assert_allclose(sorted(own.get_offsets().tolist()), sorted(points.coordinates.tolist()))
        anchors = {text.get_text(): text.xy for text in labels(ax)}
        assert_allclose([anchors[label] for label in points.labels], points.coordinates)
    assert len(rows.get_paths()[0]) != len(columns.get_paths()[0])
    assert (extra.get_facecolor() == 1).all()
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert legend == ["Laundry, Main_meal, ... (rows)", "Supplementary rows", "Wife, Alternating, ... (columns)"]


def test_a_label_without_a_leader_is_nearest_its_own_point():
    ax = CA().fit(DUNE).plot()
    anchors = ax.transData.transform([text.xy for text in labels(ax)])
    (leaders,) = (own for own in ax.collections if own.get_gid() == "leaders")
    led = ax.transData.transform([line[0] for line in leaders.get_segments()])
    for at, text in enumerate(labels(ax)):
        box = text.get_window_extent()
        nearest = np.hypot(*(np.clip(anchors, box.min, box.max) - anchors).T).argmin()
        assert nearest == at or np.hypot(*(led - anchors[at]).T).min() < 1


def test_marker_areas_follow_masses():
    ca = CA().fit(CHORES)
    sizes = markers(ca.plot(size_by_mass=True, select=0))[0].get_sizes()
    assert_allclose(np.sort(sizes) / sizes.sum(), np.sort(ca.rows_.masses))


def test_labels_move_when_the_figure_shrinks_and_losses_are_counted():
    ax = CA().fit(DUNE).plot(select=30)
    ax.figure.set_size_inches(3.4, 2.8)
    ax.figure.canvas.draw()
    assert_tidy(ax)
    assert 0 < len(labels(ax)) < 30
    assert f"Labelled: {len(labels(ax))} of 50 points" in caption(ax).get_text().replace("\n", " ")


def test_a_crowded_map_names_what_makes_each_axis_with_no_crossing_leaders():
    deaths = pd.read_csv(Path(__file__).parent / "reference/data/mortality.csv")
    for model in (CA().fit(deaths), MCA().fit(TEA.iloc[:, :18])):
        ax = model.plot()
        assert_tidy(ax)
        sets = model.ordination_.points.values()
        makers = np.concatenate([own.coordinates[own.contributions.max(axis=1) >= 0.05] for own in sets])
        assert set(map(tuple, makers)) <= {text.xy for text in labels(ax)}
        assert f"Labelled: {len(labels(ax))} of {sum(map(len, sets))} " in caption(ax).get_text().replace("\n", " ")
        (leaders,) = (own for own in ax.collections if own.get_gid() == "leaders")
        assert not any(one.intersects_path(other, filled=False) for one, other in combinations(leaders.get_paths(), 2))


def test_strays_from_a_crowd_lie_beyond_the_frame_and_are_counted():
    X = np.random.default_rng(0).normal(size=(2_000, 2))
    ax = FAMD().fit(X).plot(np.vstack([X, [[90, 40], [-70, 5]]]))
    assert np.abs(ax.axis()).max() < 8
    assert "2 points lie beyond the frame" in caption(ax).get_text().replace("\n", " ")


def test_a_long_title_stays_in_the_figure():
    ax = CA().fit(CHORES).plot(title="Who does which chore, by a survey of households. " * 3, select=0)
    ax.figure.canvas.draw()
    (title,) = (text for text in ax.findobj(mpl.text.Text) if text.get_text().startswith("Who"))
    assert encloses(ax.figure.bbox, title.get_window_extent())


def test_legends_use_the_names_of_the_table():
    ax = CA(supplementary_rows=["Holidays"]).fit(CHORES.rename_axis(index="Chore", columns="Who")).plot(select=0)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Chore", "Chore (supplementary)", "Who"]


@pytest.mark.filterwarnings("error:Glyph")
def test_letters_that_the_usual_font_lacks_come_from_another():
    letter = "\N{CIRCLED LATIN CAPITAL LETTER A}"  # It is in a font that comes with matplotlib, but not in the default.
    ca = CA().fit(CHORES.rename(index={"Repairs": letter}))
    for ax in (ca.plot(select=letter), ca.plot_contributions()):
        ax.figure.canvas.draw()
        (text,) = (text for text in (*ax.texts, *ax.get_yticklabels()) if text.get_text() == letter)
        assert len(text.get_fontfamily()) == 2


@pytest.mark.filterwarnings("ignore:Glyph")
def test_letters_that_no_font_has_get_a_notice(monkeypatch):
    monkeypatch.setattr("ordinate.show.draw.fonts._installed", list)
    with pytest.warns(OrdinateWarning, match="No installed font has '修', '理'"):
        CA().fit(CHORES.rename(index={"Repairs": "修理"})).plot(select="修理")


@pytest.mark.parametrize("dpi", [72, 100])
def test_axes_with_no_layout_engine_keep_their_legend_and_caption_in_the_figure(dpi):
    _, ax = plt.subplots(dpi=dpi)
    CA(supplementary_columns=["Jointly"]).fit(CHORES).plot(ax=ax, scaling="row_principal")
    assert_tidy(ax)
    assert_equal_units(ax)
    assert len(labels(ax)) == 17


def test_panels_with_shared_axes():
    _, panels = plt.subplots(1, 2, figsize=(11, 5), sharex=True, sharey=True, layout="constrained")
    ca = CA(3).fit(CHORES)
    assert [ca.plot(ax=ax, dims=dims) for ax, dims in zip(panels, [(1, 2), (1, 3)], strict=True)] == list(panels)
    for ax in panels:
        assert_tidy(ax)
        assert_equal_units(ax)


def test_drawing_is_repeatable_silent_and_changes_no_setting(monkeypatch, capsys):
    monkeypatch.setattr(plt, "show", pytest.fail)
    ca, before = CA().fit(CHORES), dict(mpl.rcParams)
    first, second, *_ = ca.plot(), ca.plot(), ca.plot_scree(), ca.plot_contributions(), ca.plot_residuals(CHORES)
    assert [text.xyann for text in labels(first)] == [text.xyann for text in labels(second)]
    assert dict(mpl.rcParams) == before
    assert capsys.readouterr() == ("", "")
    assert len(labels(pickle.loads(pickle.dumps(first.figure)).axes[0])) == 17


def svg_texts(ax):
    image = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(image, format="svg")
    return {node.text for node in ElementTree.fromstring(image.getvalue()).findall(".//{*}text")}


def test_users_text_stays_text():
    table = CHORES.iloc[:5].set_axis(AWKWARD)
    ca, y = CA().fit(table), pd.Series(AWKWARD * 30, name="$y$")
    for ax in (ca.plot(), ca.plot(dims=1), ca.plot_contributions(), ca.plot_residuals(table)):
        assert svg_texts(ax) >= AS_SHOWN
    famd = FAMD().fit(FLOWERS)
    ax = famd.plot(FLOWERS, y, title="$a$")
    assert svg_texts(ax) >= {"$y$", "$a$"}
    assert {text.get_text() for text in ax.get_legend().get_texts()} >= AS_SHOWN
    assert "$y$" in svg_texts(famd.plot(FLOWERS, pd.Series(np.arange(150) / 7, name="$y$")))


def test_200000_points_make_a_small_svg():
    random = np.random.default_rng(0)
    y = random.integers(3, size=200_000)
    X = random.normal(size=(len(y), 4)) + y[:, None]
    ax, image = SupervisedPCA().fit(X, y).plot(X, y), io.BytesIO()
    ax.figure.savefig(image, format="svg")
    assert len(markers(ax)[0].get_offsets()) == len(y)
    assert image.tell() < 5_000_000


@pytest.mark.parametrize(
    "y",
    [
        [None] * 150,
        [np.nan] * 150,
        ["same"] * 150,
        [0.5] * 150,
        pd.Categorical(np.arange(150) % 30),
        list(map(str, range(150))),
    ],
)
@pytest.mark.parametrize("dims", [1, (1, 2)])
def test_any_y_can_be_drawn(y, dims):
    ax = FAMD().fit(FLOWERS).plot(FLOWERS, y, dims=dims, select=0)
    assert_tidy(ax)
    assert sum(len(own.get_offsets()) for own in markers(ax) if own.get_label() == "_Individuals") == 150


def test_scree_contributions_and_residuals():
    ca = CA().fit(CHORES)
    scree = ca.plot_scree()
    assert_allclose([bar.get_height() for bar in scree.patches], ca.spectrum_)
    assert [text.get_text() for text in labels(scree)] == ["48.7%", "39.9%", "11.4%"]

    bars = ca.plot_contributions(2, top=3)
    widths = {tick.get_text(): bar.get_width() for tick, bar in zip(bars.get_yticklabels(), bars.patches, strict=True)}
    shares = [(100 * own.contributions * np.sign(own.principal))["dim2"] for own in (ca.rows_, ca.columns_)]
    assert widths == pytest.approx(pd.concat(own[own.abs().nlargest(3).index] for own in shares).to_dict())

    heat = ca.plot_residuals(CHORES)
    rows, columns = ([tick.get_text() for tick in ticks] for ticks in (heat.get_yticklabels(), heat.get_xticklabels()))
    assert_allclose(heat.collections[0].get_array(), ca.cells(CHORES).pearson_residuals.loc[rows, columns])


@pytest.mark.parametrize("method", ["plot", "plot_scree", "plot_contributions"])
def test_no_axes_is_explained(method):
    with pytest.warns(OrdinateWarning, match="no axis exists"):
        ca = CA().fit(np.outer([1, 2, 3], [1, 2, 3]))
    with pytest.raises(ValueError, match="nothing to draw: the table shows no association"):
        getattr(ca, method)()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dims": (0, 1)}, "counted from 1"),
        ({"dims": (2, 2)}, "two different axes"),
        ({"dims": (1, 3)}, "axis 3, but the model has 2 axes. Fit with a larger n_components"),
        ({"select": "Altitud"}, "Did you mean 'Altitude'"),
        ({"select": 0.5}, "For a share use min_contribution"),
        ({"min_contribution": 5}, "from 0 to 1"),
        ({"show": "row"}, "Did you mean 'rows'"),
        ({"show": "rows"}, "individuals need X"),
        ({"scaling": "contribution"}, "Only CA"),
        ({"join": True}, "no ordered categories"),
        ({"join": "Drif"}, "Did you mean 'Drift'"),
        ({"y": [1, 2]}, "Pass X too"),
        ({"X": SOILS, "y": [1, 2]}, "2 values and X has 75 rows"),
        ({"regions": True}, "result of ordinate.bootstrap"),
        ({"ax": "left"}, "one matplotlib Axes"),
    ],
)
def test_bad_options_are_named_and_leave_no_figure(options, message):
    with pytest.raises(ValueError, match=message):
        FAMD().fit(SOILS).plot(**options)
    assert not plt.get_fignums()


def test_many_groups_and_segments_each_have_a_look_of_their_own():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 24))).add_prefix("x")
    groups = MFA(groups={f"g{at}": [name] for at, name in enumerate(X)}).fit(X)
    for picture, count in ((groups.map(), 24), (Segments(PCA(), 100).fit(X).map(X, None, (1, 2), False), 100)):
        looks = [(part.colour, part.shape) for part in series_of(picture).values() if part.layer == 0]
        assert len(set(looks)) == len(looks) == count
    assert len(groups.plot().get_legend().get_texts()) >= 24


def test_control_characters_are_spelled_out_in_every_text():
    def marked(label):
        return f"{label}\x01\ufffe"

    chores = CHORES.rename(index=marked, columns=marked).rename_axis(index=marked("task"), columns=marked("who"))
    flowers, species = FLOWERS.rename(columns=marked), SPECIES.map(marked).rename(marked("kind"))
    ca, title = CA().fit(chores), marked("Q3")
    for picture in (ca.map(title=title), PCA().fit(flowers).map(flowers, species, title=title)):
        ElementTree.fromstring(map_images(picture, "svg")["svg"])
        assert r"\u0001" not in json.dumps(interactive_map(picture))
    for ax in (ca.plot_contributions(), ca.plot_residuals(chores)):
        ax.figure.savefig(image := io.BytesIO(), format="svg")
        ElementTree.fromstring(image.getvalue())
