"""Slides: the map's shapes lie where its points do, text fits, and templates and earlier files are respected."""

import re
import shutil
import zipfile
from itertools import combinations

import numpy as np
import pandas as pd
import pptx
import pytest
from commands import refusal, run
from decks import assert_on_the_slides, deck_of, named, titles
from example_surveys import write_examples
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath
from PIL import Image

import ordinate
from ordinate.show.powerpoint.lettering import Paragraph, fitted

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
TASKS = ordinate.datasets.path("housetasks")


def markers(slide, name):
    return [shape for shape in named(slide, name) if not shape.element.xpath(".//a:t")]


def middle(shape):
    return np.array([shape.left + shape.width / 2, shape.top + shape.height / 2])


def words(deck):
    return "\n".join(text for slide in deck.slides for text in slide.element.xpath(".//a:t/text()"))


def table_of(slide):
    return [[cell.text for cell in row.cells] for row in named(slide, "Table")[0].table.rows]


def everything_in(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    return deck_of(tmp_path_factory.mktemp("tasks"), TASKS, resamples=99)


def test_a_deck_has_the_finding_the_map_and_the_tests(tasks):
    study, deck = tasks
    assert deck.slide_width / deck.slide_height == pytest.approx(16 / 9)
    assert "Laundry" in titles(deck)[1]
    assert all(sentence in words(deck) for section in study.headline() for sentence in section.sentences)
    assert titles(deck)[3] == "Dimensions 1 and 2 stand out from chance (p = 0.01)"
    assert table_of(deck.slides[3])[1][:4] == ["Dimension 1", "0.010", "Yes", "48.7%"]
    assert_on_the_slides(deck)


def test_markers_lie_at_their_coordinates_in_equal_units(tasks):
    study, deck = tasks
    layer = study.maps()["map"].layers[0]
    drawn = np.array([middle(shape) for shape in markers(deck.slides[2], layer.name)]) * [1, -1]
    drawn, true = (xy[xy[:, 0].argsort()] - xy.mean(axis=0) for xy in (drawn, layer.coordinates))
    np.testing.assert_allclose(drawn / np.abs(drawn).max(), true / np.abs(true).max(), atol=2e-3)


def test_labels_are_loose_text_boxes_that_do_not_overlap(tasks):
    study, deck = tasks
    wanted = {*study.model.rows_.labels, *study.model.columns_.labels}
    labels = [shape for shape in deck.slides[2].shapes if shape.has_text_frame and shape.text_frame.text in wanted]
    assert len(labels) == len(wanted)
    for one, other in combinations(labels, 2):
        reach = np.array([one.width + other.width, one.height + other.height]) / 2
        assert (np.abs(middle(one) - middle(other)) >= reach).any()


def test_colours_and_fonts_are_the_themes(tasks):
    slide = tasks[1].slides[2].element
    assert {"accent1", "accent2", "tx1"} <= set(slide.xpath(".//a:schemeClr/@val"))
    assert not slide.xpath(".//a:srgbClr | .//a:latin | .//p:pic")


def test_on_a_line_labels_stand_upright_and_leaders_are_glued_to_them(tmp_path):
    slide = deck_of(tmp_path, TASKS, dims=1)[1].slides[2]
    assert named(slide, "Laundry")[0].element.xpath(".//a:bodyPr/@vert") == ["vert270"]
    labels, leaders = {str(shape.shape_id): shape for shape in slide.shapes}, named(slide, "Leader")
    assert len(leaders) == 17
    for leader in leaders:
        [glue] = leader.element.xpath(".//a:endCxn")
        label = labels[glue.get("id")]
        side = [(0, -1), (-1, 0), (0, 1), (1, 0)][int(glue.get("idx"))]
        site = middle(label) + np.multiply(side, [label.width, label.height]) / 2
        np.testing.assert_allclose([leader.end_x, leader.end_y], site, atol=3)


def test_arrows_point_the_way_of_their_variables(tmp_path):
    study, deck = deck_of(tmp_path, ordinate.datasets.path("iris"), analysis="pca", exclude="Species")
    drawn = [np.arctan2(one.begin_y - one.end_y, one.end_x - one.begin_x) for one in named(deck.slides[2], "Arrow")]
    true = [np.arctan2(*curve.xy[1, ::-1]) for curve in study.maps()["map"].curves_of("arrow")]
    assert len(true) == 4
    np.testing.assert_allclose(drawn, true, atol=3e-3)


@pytest.mark.parametrize("rows", [1_000, 4_000])
def test_a_cloud_is_one_shape_or_one_picture(tmp_path, rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 1)) + random.normal(size=(rows, 3)), columns=list("abc"))
    cloud = markers(deck_of(tmp_path, frame, analysis="pca")[1].slides[2], "Individuals")
    if rows == 1_000:
        assert len(cloud) == 1
        assert sum(len(shape.element.xpath(".//a:arcTo")) for shape in cloud) == rows
    else:
        [picture] = cloud
        (tmp_path / "cloud.png").write_bytes(picture.image.blob)
        with Image.open(tmp_path / "cloud.png") as image:
            opacity = np.asarray(image)[..., 3]
        assert opacity.shape[1] / opacity.shape[0] == pytest.approx(picture.width / picture.height, rel=0.01)
        assert opacity[0, 0] == 0 < opacity.max()


def test_each_segment_and_each_step_between_waves_has_a_slide(tmp_path):
    write_examples(tmp_path)
    names = ["Impulsive", "Green", "Thrifty"]
    study, deck = deck_of(tmp_path, tmp_path / "shoppers.csv", analysis="pca", numeric="Q1_*", segment_names=names)
    for name, share in study.segments.sizes_["share"].items():
        [slide] = (one for one in deck.slides if one.shapes.title.text.startswith(f"{name} ({share:.0%}) stands out"))
        strongest = study.segments.segmentation_.profile.loc[name].iloc[0]
        assert table_of(slide)[1][1:3] == [f"{strongest['in_group']:.2f}", f"{strongest['overall']:.2f}"]
    deck = deck_of(tmp_path, [tmp_path / "spring.sav", tmp_path / "autumn.sav"], weight="wt", by="file")[1]
    step = deck.slides[titles(deck).index("From spring to autumn, Erica moved by more than chance")]
    assert [row[2] for row in table_of(step)[1:]] == ["Yes", *["Not shown"] * 4]
    assert len(named(deck.slides[2], "Arrow")) == 1


def test_each_test_of_constraints_has_a_slide(tmp_path):
    dune, sites = map(ordinate.datasets.path, ("dune", "dune_sites"))
    study, deck = deck_of(tmp_path, dune, analysis="dbrda", metadata=sites, constraints="Management,A1", resamples=99)
    tested = [table_of(slide) for slide in deck.slides if named(slide, "Table")]
    assert [[row[1] for row in table[1:]] for table in tested[:4]] == [
        [f"{p_value:.3f}" for p_value in test.p_values] for test in study.tests.values()
    ]
    assert "spread" in titles(deck)[-2]


def test_noise_gets_no_title_that_claims_a_pattern(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(1).choice(list("abc"), (200, 6)), columns=list("uvwxyz"))
    study, deck = deck_of(tmp_path, frame, analysis="mca", resamples=99)
    assert study.test.n_significant == 0
    assert titles(deck)[1:3] == ["The pattern on the map is not shown to be more than chance"] * 2


def test_a_remark_is_kept_without_its_advice_on_options(tmp_path):
    table = ordinate.datasets.load("housetasks")
    study, deck = deck_of(tmp_path, table.assign(Total=table.sum(axis=1)), analysis="ca")
    assert "margins" in str(study.account())
    assert "Left out as totals" in words(deck)
    assert not re.search(r"--[a-z]|margins", words(deck))


def test_individuals_and_small_segments_are_kept_back(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(24, 3)), [f"Person{at}" for at in range(24)], list("abc"))
    frame.iloc[:2] += 30
    assert "too small to describe" in "".join(titles(deck_of(tmp_path, frame, analysis="pca", segments=2)[1]))
    assert b"Person" not in everything_in(tmp_path / "deck.pptx")
    assert "Person" in words(deck_of(tmp_path, frame, analysis="pca", row_labels=True)[1])


def test_odd_and_long_text_stays_text_and_on_the_slides(tmp_path):
    odd = {"Laundry": '=A1 & <b x="y">', "Repairs": "a\x01b $x^2$", "Holidays": "far away " * 150, "Dinner": "東京"}
    deck = deck_of(tmp_path, ordinate.datasets.load("housetasks").rename(index=odd), title="W" * 3000)[1]
    assert {'=A1 & <b x="y">', "a\\x01b $x^2$", "東京"} <= set(words(deck).split("\n"))
    assert titles(deck)[0].endswith("…")
    assert_on_the_slides(deck)


def test_text_shrinks_then_goes_on_and_is_cut_only_if_one_paragraph_cannot_fit():
    line = Paragraph("The quick brown fox")
    width = TextToPath().get_text_width_height_descent(line.text, FontProperties(family="DejaVu Sans", size=20), False)[
        0
    ]
    assert fitted([line], 1.02 * width, 25, 20, 10) == (20, [line], [])
    assert fitted([line], 0.97 * width, 25, 20, 10)[0] == 19
    assert fitted([line] * 3, width, 31, 20, 10) == (10, [line] * 2, [line])
    _, [cut], rest = fitted([Paragraph(line.text * 9)], width, 13, 20, 10)
    assert (cut.text[-1], rest) == ("…", [])
    assert len(cut.text) < 2.1 * len(line.text)


def firms_deck(path, is_blank=False):
    """A deck of 4:3, with a slide of its own in a section."""
    deck = pptx.Presentation()
    if is_blank:
        for layout in [layout for layout in deck.slide_layouts if layout.name != "Blank"]:
            deck.slide_layouts.remove(layout)
    slide = deck.slides.add_slide(deck.slide_layouts[0])
    slide.shapes.add_textbox(0, 0, 9, 9).text = slide.notes_slide.notes_text_frame.text = "Confidential"
    deck.core_properties.title = "Confidential"
    deck.save(path)
    return path


@pytest.mark.parametrize("kind", ["deck", "potx", "blank"])
def test_a_template_gives_its_design_and_none_of_its_slides(tmp_path, kind):
    template = firms_deck(tmp_path / "firm.pptx", kind == "blank")
    if kind == "potx":
        with zipfile.ZipFile(template) as deck, zipfile.ZipFile(template := tmp_path / "firm.potx", "w") as potx:
            for name in deck.namelist():
                potx.writestr(name, deck.read(name).replace(b"presentation.main", b"template.main"))
    run("ca", TASKS, "--out", tmp_path / "deck.pptx", "--template", template)
    deck = pptx.Presentation(tmp_path / "deck.pptx")
    assert deck.slide_width / deck.slide_height == pytest.approx(4 / 3)
    assert deck.slides[2].slide_layout.name == ("Blank" if kind == "blank" else "Title and Content")
    assert len(titles(deck)) == 4
    assert b"Confidential" not in everything_in(tmp_path / "deck.pptx")
    assert_on_the_slides(deck)


def test_a_template_is_never_replaced_nor_saved_in_a_plan(tmp_path):
    study, _ = deck_of(tmp_path, TASKS)
    ours = tmp_path / "deck.pptx"
    assert "overwrite the input" in refusal("ca", TASKS, "--out", ours, "--template", ours)
    with pytest.raises(ordinate.InputError, match="overwrite the input"):
        study.write(ours, template=ours)
    ordinate.analyse(TASKS, resamples=0, template=ours, out=tmp_path / "results")
    assert "template" not in (tmp_path / "results" / "plan.toml").read_text()


def test_a_wrong_template_is_refused(tmp_path):
    out = ["--out", tmp_path / "deck.pptx"]
    shutil.copy(TASKS, tmp_path / "text.pptx")
    pd.DataFrame([1]).to_excel(tmp_path / "book.xlsx")
    for name in ("text.pptx", "book.xlsx"):
        assert f"'{name}' cannot be read" in refusal("ca", TASKS, *out, "--template", tmp_path / name)
    assert "is no file" in refusal("ca", TASKS, *out, "--template", tmp_path / "absent.pptx")
    assert "no slides for --template" in refusal("ca", TASKS, "--template", tmp_path / "text.pptx")
    assert not (tmp_path / "deck.pptx").exists()


@pytest.mark.parametrize("name", ["deck.pptx", "report.html"])
def test_a_file_is_the_same_each_time_and_is_replaced_until_it_is_edited(tmp_path, name):
    path = tmp_path / name
    run("ca", TASKS, "--out", path)
    first = path.read_bytes()
    ordinate.analyse(TASKS, "ca", resamples=0).write(path)
    assert path.read_bytes() == first
    assert [file.name for file in tmp_path.iterdir()] == [name]
    if name == "deck.pptx":
        pptx.Presentation(path).save(path)
    else:
        assert first.count(b"data:image/png") == 1
        path.write_bytes(first.replace(b"Laundry", b"Washing", 1))
    assert "has been changed" in refusal("ca", TASKS, "--out", path)
