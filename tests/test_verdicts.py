"""What a map and its text say of each point, each group and each side of the table."""

import re

import numpy as np
import pandas as pd
import pytest

import ordinate
from ordinate import CA, CCA, MCA, PCA, RDA, Crosstab, datasets
from ordinate.show.draw.styles import DOUBTED_INK
from ordinate.show.report.readings import reading_guide, readings
from ordinate.show.sections import summary_of

TEA, DUNE, SITES = datasets.load("tea"), datasets.load("dune"), datasets.load("dune_sites")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.fixture(scope="module")
def tea():
    answers = TEA[[*TEA.columns[:18], "sex", "SPC"]]
    mca = MCA(5, supplementary_columns=["sex", "SPC"]).fit(answers)
    return mca, ordinate.bootstrap(mca, answers, n_resamples=39)


def test_the_map_and_its_sentences_follow_distinct(tea):
    mca, regions = tea
    picture = mca.map(regions=regions)
    distinct = np.concatenate([regions.columns["distinct"], regions.supplementary_columns["distinct"]])
    texts = np.array([layer.text(at) for layer in picture.layers for at in range(len(layer))])

    def named(picture):
        return {name for axis in readings(picture) for end in axis.ends for _, names in end.names for name in names}

    assert named(mca.map()) & set(texts[~distinct])
    assert named(picture) <= set(texts[distinct])
    inks = {label.get_text(): label.get_color() for label in mca.plot(regions=regions).texts}
    assert {text for text, ink in inks.items() if ink == DOUBTED_INK} == inks.keys() & set(texts[~distinct]) != set()
    assert "pale labels are not shown to differ" in " ".join(picture.notes)
    assert "covers the centre" not in " ".join(reading_guide([picture]))


def test_a_real_axis_without_a_distinct_species_names_some_with_a_perhaps():
    ca = CA().fit(DUNE)
    regions = ordinate.bootstrap(ca, DUNE, n_resamples=19, units="rows")
    regions.columns["distinct"] = False
    picture, test = ca.map(regions=regions), ordinate.permutation_test(ca, DUNE, n_permutations=99, units="rows")
    for checks, leads in ((test.sections(), ["perhaps"]), ([], [])):
        assert [[lead for lead, _ in end.names] for end in readings(picture, checks)[0].ends] == [leads, leads]


def test_test_values_give_way_to_distinct(tea, tmp_path, blank_pictures):
    mca, regions = tea
    ordinate.report(mca, tmp_path / "report.html", regions=regions)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "test value" not in page
    assert len(re.findall("<th>[^<]*<td>no<td>", page)) == sum((~part).sum() for part in regions.verdicts.values())
    summary = summary_of(mca.ordination_, mca.description(), regions.verdicts)
    assert ("test1" in mca.summary(), "test1" in summary) == (True, False)
    doubted = {": ".join(label) for label in regions.columns.index[~regions.columns["distinct"]]}
    opposed = " ".join(" ".join(part.sentences) for part in summary.sections if part.heading.startswith("What makes"))
    marks = re.findall(r"(?:opposes|made by|to|,) (\S+: [^(]+) \(\d+%(, not distinct)?\)", opposed)
    assert {bool(mark) for _, mark in marks} == {True, False}
    assert all((name in doubted) == bool(mark) for name, mark in marks)


@pytest.mark.parametrize("method", [CCA, RDA])
def test_constrained_groups_get_ellipses_only_by_a_test(method):
    real = SITES["Moisture"].astype(int).gt(2).map({True: "wet", False: "dry"})
    random = pd.Series(np.random.default_rng(1).permutation(np.arange(20) % 3).astype(str), SITES.index, name="random")
    for groups, passes in ((real, True), (random, False)):
        terms = pd.concat([groups], axis=1) if groups is random else groups.to_frame().assign(A1=SITES["A1"])
        model = method().fit(DUNE, terms)
        untested = model.map(DUNE, groups)
        assert not untested.curves_of("ellipse")
        assert "were not tested" in " ".join(untested.notes)
        assert model.map(DUNE, groups, ellipses=True).curves_of("ellipse")
        checks = ordinate.permutation_test(model, DUNE, terms, 99, by="model").sections()
        picture = model.map(DUNE, groups, checks=checks)
        # The test of two constraints together says nothing of either.
        assert not picture.curves_of("ellipse")
        assert ("'random' is not shown" in " ".join(picture.notes)) != passes


def test_a_study_outlines_the_groups_whose_term_passed():
    wet = SITES["Moisture"].astype(int).gt(2).map({True: "wet", False: "dry"})
    table = DUNE.assign(wet=wet, random=np.random.default_rng(1).permutation(list("abc" * 7)[:20]))
    for colour, passes in (("wet", True), ("random", False)):
        study = ordinate.analyse(table, "cca", constraints=["wet", "random"], colour=colour, resamples=99)
        picture = study.maps()["map"]
        assert bool(picture.curves_of("ellipse")) == passes
        [centroids] = [layer for layer in picture.layers if layer.are_centroids]
        assert list(centroids.is_doubted) == [variable == "random" for variable, _ in centroids.points.labels]


def test_a_study_summary_has_one_verdict():
    summary = ordinate.analyse(TEA, "mca", use="breakfast:price", supplementary="sex", resamples=19).summary()
    assert ("test1" in summary, "distinct" in summary) == (False, True)


def test_rows_that_only_lie_far_out_do_not_make_a_constrained_axis():
    random = np.random.default_rng(0)
    x = random.normal(size=60)
    X = np.outer(x, np.ones(4)) + 0.1 * random.normal(size=(60, 4))
    X[np.argsort(abs(x))[:2]] += [[12], [-12]]
    rda = RDA(1).fit(X, x)
    assert rda.rows_.contributions["dim1"].nlargest(2).sum() > 0.8
    assert not rda.notices_


def grid(first, second):
    names = [f"Q5_{one}_{other}" for one in first for other in second]
    ticks = pd.DataFrame(np.random.default_rng(0).integers(2, size=(50, len(names))), columns=names)
    return Crosstab.of_grid(ticks, "Q5_*_*")


BRANDS, TRAITS = ["Aster", "Bryony", "Campion"], ["modern", "reliable", "Good value"]


@pytest.mark.parametrize(
    ("table", "names"),
    [
        (grid(BRANDS, TRAITS), ["Brands", "Attributes"]),
        (grid(TRAITS, BRANDS), ["Attributes", "Brands"]),
        (grid("123", "123"), ["Items", "Answers"]),
        (Crosstab(TEA, rows="SPC", columns=["Tea", "where"]), ["SPC", "Answers"]),
        (DUNE.rename_axis("site"), ["Sites", "Species"]),
        (DUNE.rename_axis(None), ["Rows", "Achimill, Agrostol, ... (columns)"]),
    ],
)
def test_the_legend_says_what_the_points_are(table, names, tmp_path):
    ordinate.save(CA().fit(table), tmp_path / "model.npz")
    assert legend(ordinate.load(tmp_path / "model.npz").plot()) == names


def test_a_triplot_has_sites_and_species():
    cca = CCA(constraints=["A1", "Use"]).fit(DUNE.rename_axis(None), SITES)
    assert legend(cca.plot())[:2] == ["Sites", "Species"]
    assert "Sites, by Use" in " ".join(legend(cca.plot(y=SITES["Use"])))
    assert any("a site and a species" in sentence for sentence in reading_guide([cca.map()]))


def test_an_axis_is_mostly_a_few_rows_only_if_it_needs_them():
    random = np.random.default_rng(0)
    noise = random.normal(size=(40, 6))
    gradient = np.append(random.normal(size=38), [5.5, -5.5])[:, None] * np.ones(6) + 0.1 * noise
    assert abs(PCA(1).fit(gradient).components_ @ PCA(1).fit(gradient[:38]).components_.T).item() > 0.99
    [notice] = PCA(1).fit(gradient).notices_
    assert re.match(r"dim1 gets \d+% of its variance from 2 rows", notice)
    noise[:2] += [[15], [-15]]
    [notice] = PCA(1).fit(noise).notices_
    assert notice.startswith("dim1 is mostly 2 rows")
