"""What the maps and reports of communities and texts say, and what they must not claim."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ordinate
from ordinate import CA, CCA, DCA, DbRDA, PCoA, datasets
from ordinate.show.checks import AxisTests, trust_sentences
from ordinate.show.maps.curves import points_with_regions
from ordinate.show.report.headline import headline
from ordinate.show.report.readings import reading_guide, readings

DUNE, SITES, CHORES = map(datasets.load, ("dune", "dune_sites", "housetasks"))
DISTANCES = pd.DataFrame(np.linalg.norm(DUNE.to_numpy()[:, None] - DUNE.to_numpy(), axis=2), DUNE.index, DUNE.index)


def finding(model, *sections, **options):
    picture = model.map(checks=sections, **options)
    told = headline(model.ordination_, model.description(), picture, sections)
    return " ".join(str(sentence) for section in told for sentence in section.sentences)


def axis_tests(*p_values):
    return AxisTests("Axes", p_values=np.array(p_values), level=0.05)


@pytest.fixture(scope="module")
def chores():
    ca = CA().fit(CHORES)
    return ca, ordinate.bootstrap(ca, CHORES, n_resamples=99)


def with_huge_region(regions, label, is_distinct):
    columns = regions.point_sets["columns"]
    is_huge = columns.table.index == label
    covariances = np.where(is_huge[:, None, None], 100 * np.eye(2), columns.covariances)
    columns = replace(columns, covariances=covariances, table=columns.table.assign(distinct=~is_huge | is_distinct))
    return replace(regions, point_sets=regions.point_sets | {"columns": columns})


@pytest.mark.parametrize("dims", [(1, 2), 1])
def test_a_huge_region_does_not_crush_the_points(chores, dims):
    ca, regions = chores
    regions = with_huge_region(regions, "Jointly", True)
    plain, picture, chosen = (ca.map(dims=dims, regions=one) for one in (None, regions, regions.of("Jointly")))
    width = np.ptp(plain.extent, axis=0).max()
    assert width < np.ptp(picture.extent, axis=0).max() < 1.41 * width
    assert "may run past the frame" in " ".join(picture.notes)
    assert np.ptp(chosen.extent, axis=0).max() > 10 * width
    assert "past the frame" not in " ".join(chosen.notes)


def test_a_doubted_point_does_not_take_the_room_of_the_other_regions(chores):
    ca, regions = chores
    drawn = points_with_regions(ca.map(regions=with_huge_region(regions, "Jointly", False)))
    assert len(drawn) == sum(CHORES.shape) - 1
    assert (1, CHORES.columns.get_loc("Jointly")) not in drawn


@pytest.mark.parametrize(
    ("model", "rows", "columns", "titles"),
    [
        (CA(), "document", None, ["Documents", "Words"]),
        (CA(), "Site", "species", ["Sites", "Species"]),
        (CA(), "brand", "region", ["brand", "region"]),
        (DCA(), "locality", "taxon", ["Sites (locality)", "Species (taxon)"]),
    ],
)
def test_the_two_sides_are_named_alike(model, rows, columns, titles):
    picture = model.fit(DUNE.rename_axis(index=rows, columns=columns)).map()
    assert [layer.legend_title for layer in picture.layers] == titles


def test_a_second_constrained_axis_is_told_only_if_it_passed():
    cca = CCA(constraints=["Moisture", "Management"]).fit(DUNE, SITES)
    assert "The second" in finding(cca, axis_tests(0.001, 0.01))
    untested = axis_tests(np.nan, np.nan)
    assert "The strongest" in finding(cca, untested)
    assert "The second" not in finding(cca, untested) + finding(cca)
    assert readings(cca.map(), [untested])[1].caution == "This axis was not tested."


def test_a_slight_axis_is_not_told_untested():
    assert "The second" in finding(PCoA().fit(DUNE))
    lopsided = PCoA(distance="euclidean").fit(DUNE.assign(Poatriv=20 * DUNE["Poatriv"]))
    assert "The strongest" in finding(lopsided)
    assert "The second" not in finding(lopsided)


def test_two_groups_are_told_with_their_species():
    sites = SITES.assign(soil=np.where(SITES["Moisture"].astype(int) > 3, "wet", "dry"))
    model = DbRDA(1, constraints=["soil"]).fit(DUNE, sites)
    [with_wet] = (side for side in finding(model).split(" against ") if "'soil: wet'" in side)
    assert "'Agrostol'" in with_wet
    assert "'soil: dry'" in finding(model).replace(with_wet, "")
    assert "did not shape the axes" not in " ".join(reading_guide([model.map()]))


def test_a_constraint_that_hardly_follows_an_axis_does_not_describe_it():
    sites = SITES.assign(noise=np.random.default_rng(2).normal(size=20))
    cca = CCA(constraints=["Moisture", "noise"]).fit(DUNE, sites)
    assert 0.2 < abs(cca.correlations_.loc["noise", "dim1"]) < 0.4
    assert "'noise'" not in finding(cca).partition("The strongest")[2]


def test_constraints_that_fail_together_are_not_said_to_overlap():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 2)), DUNE.index, ["a", "b"])
    cca = CCA().fit(DUNE, noise)
    tests = (ordinate.permutation_test(cca, DUNE, noise, 99, by=by) for by in ("model", "margin"))
    told = finding(cca, *(section for test in tests for section in test.sections()))
    assert "not shown to be more than chance" in told
    assert "overlap" not in told


def test_a_map_that_goes_with_outside_variables_is_not_called_noise():
    ca = CA().fit(DUNE)
    outside, failed = ordinate.associate(ca, DUNE, SITES[["Moisture"]]), axis_tests(0.2, np.nan)
    assert "draw nothing" in finding(ca, failed)
    assert "read only how the map goes with other variables" in finding(ca, failed, outside=outside)


def test_equal_p_values_are_not_given_as_a_bound():
    assert "(p = 1)" in next(axis_tests(1.0, 1.0).conclusions())


@pytest.mark.parametrize("model", [DCA(), PCoA()])
def test_a_test_that_does_not_exist_is_not_offered(model):
    said = list(trust_sentences(model.fit(DUNE).ordination_, model.description(), [0, 1], []))
    assert said[-1] == "These axes have no test against chance."


def test_given_distances_have_no_columns_to_speak_of():
    assert readings(PCoA(distance="precomputed").fit(DISTANCES).map()) == []
    picture = DbRDA(distance="precomputed", constraints=["Management"]).fit(DISTANCES, SITES).map()
    assert picture.layers[0].title == "Samples"
    assert "responses" not in " ".join(picture.notes)


@pytest.mark.parametrize("analysis", ["ca", "pcoa"])
def test_metadata_that_play_no_part_get_a_notice(analysis):
    def kinds(**options):
        study = ordinate.analyse(datasets.path("dune"), analysis=analysis, resamples=0, **options)
        return {notice.kind for notice in study.notices}

    sites = datasets.path("dune_sites")
    with pytest.warns(ordinate.OrdinateWarning, match="play no part"):
        assert "unused_metadata" in kinds(metadata=sites)
    assert "unused_metadata" not in kinds() | kinds(metadata=sites, colour="Use")
