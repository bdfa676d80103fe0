"""Several answers in a cell, skipped blocks, grids and tastings."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from example_surveys import shoppers
from numpy.testing import assert_allclose
from questionnaires import BRANDS, TRAITS, in_cells, ratings, tabulated, ticks, worded
from studies import analyse, doubts_of

import ordinate

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
RANDOM = np.random.default_rng(0)
ANSWERS = worded(ratings(300)).iloc[:, :3]
REGION = pd.Series(RANDOM.choice(["north", "south", "west"], 300), name="region")


def boxes(*options):
    chances = np.where(REGION.to_numpy()[:, None] == "north", np.linspace(0.8, 0.3, len(options)), 0.5)
    return pd.DataFrame(np.random.default_rng(1).random(chances.shape) < chances, columns=options)


def assert_is_ca_of(study, table):
    assert_allclose(study.model.eigenvalues_, ordinate.CA().fit(table).eigenvalues_)


@pytest.mark.parametrize(
    ("separator", "options"),
    [
        (";", ["bus", "bike", "car, shared", "train"]),
        (", ", ["bus", "bike", "Car, van or lorry", "rail (tram, metro)"]),
        (",", ["bus", "bike", "car, shared", "train"]),
        (",", ["1", "2", "3", "4", "12"]),
        ("|", ["bus", "bike", "car", "train"]),
    ],
)
def test_several_answers_in_a_cell_are_tick_boxes(separator, options, tmp_path):
    ticked, path = boxes(*options), tmp_path / "a.csv"
    ANSWERS.assign(region=REGION, travel=in_cells(ticked, separator)).to_csv(path, index=False)
    crossed = analyse(path, rows="region", columns="travel")
    pd.testing.assert_frame_equal(
        crossed.data.everything.X.table[options], ticked.groupby(REGION).sum(), check_dtype=False, check_names=False
    )
    assert_is_ca_of(analyse(path, rows="travel", columns="region"), ticked.groupby(REGION).sum())
    study, model = (
        analyse(path, "mca", exclude="region", out=tmp_path / "out"),
        ordinate.MCA().fit(ANSWERS.join(ticked)),
    )
    assert_allclose(study.model.eigenvalues_, model.eigenvalues_)
    pd.read_csv(path, dtype=str)[:2].to_csv(tmp_path / "b.csv", index=False)
    assert_allclose(
        np.abs(ordinate.project(tmp_path / "out", tmp_path / "b.csv")),
        np.abs(model.transform(ANSWERS.join(ticked)[:2])),
    )


def test_respondents_are_the_units_of_a_multiple_choice():
    ticked = boxes("bus", "bike", "car", "train")
    study = analyse(
        pd.DataFrame({"region": REGION, "travel": in_cells(ticked)}), rows="region", columns="travel", resamples=99
    )
    assert "respondents" in str(study.test.summary())
    assert study.model.grand_total_ == ticked.to_numpy().sum()


def test_what_one_person_wrote_under_other_is_not_shown(tmp_path):
    cells = in_cells(boxes("bus", "bike", "car", "train"))
    cells[:12] = [f"bus;my cousin number {at} drives me" for at in range(12)]
    study = analyse(ANSWERS.assign(travel=cells), out=tmp_path)
    assert "travel: (other)" in study.model.variables_.index
    assert not any(b"cousin" in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    "answers",
    [
        ["Yes, often", "Yes, rarely", "No, never", "No, rarely"],
        [f"{sex}, {age}" for sex in "fmx" for age in ("young", "old", "older")],
    ],
)
def test_answers_with_commas_stay_whole(answers):
    table = ANSWERS.assign(q=RANDOM.choice(answers, 300))
    assert_allclose(analyse(table).model.eigenvalues_, ordinate.MCA().fit(table).eigenvalues_)


def test_options_can_be_merged_filtered_on_or_kept_whole():
    ticked = boxes("bus", "bike", "car", "train")
    table = ANSWERS.assign(region=REGION, travel=in_cells(ticked))
    merged = ticked.assign(public=ticked["bus"] | ticked["train"]).drop(columns=["bus", "train"])
    crossing = {"rows": "region", "columns": "travel"}
    assert_is_ca_of(analyse(table, recode="travel=bus,train->public", **crossing), merged.groupby(REGION).sum())
    assert_is_ca_of(analyse(table, exclude="travel: car", **crossing), ticked.drop(columns="car").groupby(REGION).sum())
    assert len(analyse(table, use="a*", where="travel=bike").data.everything.X) == ticked["bike"].sum()
    assert "travel" in analyse(table, categorical="travel").model.variables_.index


@pytest.mark.parametrize("in_one_cell", [False, True])
def test_those_who_were_not_asked_have_gaps(in_one_cell):
    ticked = boxes(*(f"car_{letter}" for letter in "abcdef"))
    ticked.loc[~ticked.any(axis=1), "car_a"], ticked.iloc[:120] = True, False
    table = (
        ANSWERS.assign(car=in_cells(ticked)) if in_one_cell else ANSWERS.join(ticked.map({True: "x", False: None}.get))
    )
    [doubt] = doubts_of(table)
    gapped = ANSWERS.join(ticked.astype(object).mask(~ticked.any(axis=1)))
    study, model = analyse(table, **doubt.choices[0].options), ordinate.MCA(missing="passive").fit(gapped)
    assert_allclose(study.model.eigenvalues_, model.eigenvalues_)
    assert_allclose(np.abs(study.project(table[115:125])), np.abs(model.transform(gapped[115:125])))
    unticked = analyse(table, **doubt.choices[1].options)
    assert_allclose(unticked.model.eigenvalues_, ordinate.MCA().fit(ANSWERS.join(ticked)).eigenvalues_)


def numbered_grid(path, wording, name="Q7_{}_{}", seed=0):
    grid = ticks(seed=seed)
    cells = {(brand, trait): grid[f"g_{brand}_{trait}"] for brand in BRANDS for trait in TRAITS}
    cells |= {(brand, "Żadne"): 1 - grid.filter(like=brand).max(axis=1) for brand in BRANDS}
    numbers = {label: at for side in (BRANDS, [*TRAITS, "Żadne"]) for at, label in enumerate(side, 1)}
    table = pd.DataFrame(
        {name.format(numbers[brand], numbers[trait]): values for (brand, trait), values in cells.items()}
    )
    pyreadstat.write_sav(table, path, column_labels=[wording.format(*cell) for cell in cells])
    return table


@pytest.mark.parametrize(
    ("name", "wording"),
    [
        ("Q7_{}_{}", "What fits {}? - {}"),
        ("Q7_{}_{}", "Q7 [{1}] describes [{0}]. Tick all."),
        ("Q7r{}c{}", "{}: {} - Which fit?"),
    ],
)
def test_a_numbered_grid_takes_its_words_from_the_wording(name, wording, tmp_path):
    numbered_grid(tmp_path / "a.sav", wording, name)
    study = analyse(tmp_path / "a.sav")
    assert_is_ca_of(study, tabulated(ticks()))
    assert (list(study.model.rows_.labels), list(study.model.columns_.labels)) == (BRANDS, TRAITS)
    assert list(study.model.supplementary_columns_.labels) == ["Żadne"]


def test_lines_of_a_grid_can_be_named_and_the_next_wave_placed(tmp_path):
    path, table = tmp_path / "a.sav", tabulated(ticks())
    numbered_grid(path, "What fits {}? - {}")
    assert_is_ca_of(analyse(path, exclude="Lark"), table.drop(index="Lark"))
    assert_is_ca_of(analyse(path, "ca", grid="Q7_*_*", use="Kite,Moa,Nene,cheap:old"), table.iloc[[0, 2, 3], :4])
    assert len(analyse(path, margins="keep").model.columns_) == len(TRAITS) + 1
    study = analyse(path, out=tmp_path / "out")
    later = numbered_grid(tmp_path / "b.sav", "Now, what fits {}? - {}", seed=1)
    for source in (tmp_path / "b.sav", later, tabulated(ticks(seed=1))):
        placed = ordinate.project(tmp_path / "out", source)
        assert_allclose(placed.loc[BRANDS], study.model.transform(tabulated(ticks(seed=1))))


def test_a_grid_with_a_cell_for_each_brand():
    grid = ticks()
    cells = {
        f"What fits? [{brand}]": in_cells(grid.filter(like=brand).set_axis(TRAITS, axis=1), ", ") for brand in BRANDS
    }
    study = analyse(pd.DataFrame(cells).join(REGION))
    assert_is_ca_of(study, tabulated(grid))
    assert list(study.model.rows_.labels) == BRANDS


def test_a_tasting_gives_one_column_for_each_tick():
    lines = pd.DataFrame(ticks(60).to_numpy().reshape(-1, len(TRAITS)), columns=TRAITS)
    lines = lines.assign(taster=np.repeat(range(60), 4), product=BRANDS * 60)
    crossing = {"rows": "product", "columns": "cheap:green"}
    study = analyse(lines, cluster="taster", **crossing)
    assert_is_ca_of(study, tabulated(ticks(60)))
    assert_allclose(study.project(lines).loc[BRANDS], study.model.rows_.principal.loc[BRANDS])
    for both in (analyse(lines, **crossing), analyse(lines, cluster="taster", categorical="cheap:green", **crossing)):
        assert len(both.model.columns_) == 2 * len(TRAITS)


def test_an_export_of_qualtrics_is_read_without_its_fieldwork(tmp_path):
    shoppers(tmp_path / "a.csv", 200, np.random.default_rng(0))
    study = analyse(tmp_path / "a.csv")
    assert {name[:2] for name in study.model.feature_names_in_} == {"Q1", "Q2", "Q3"}
    assert study.data.everything.X.index.name == "ResponseId"
    (tmp_path / "a.csv").write_text((tmp_path / "a.csv").read_text().replace("IP Address", "Survey Preview", 3))
    with pytest.warns(ordinate.OrdinateWarning, match='3 rows as a preview.*where="Status!=Survey Preview"'):
        analyse(tmp_path / "a.csv")


def test_a_grid_that_was_read_from_spss_is_still_a_grid(tmp_path):
    labels = {name: {0: "Left blank", 1: "Chosen"} for name in ticks()}
    pyreadstat.write_sav(ticks(), tmp_path / "a.sav", variable_value_labels=labels)
    assert_is_ca_of(analyse(ordinate.read_table(tmp_path / "a.sav"), grid="g_*_*"), tabulated(ticks()))
