"""What a file says of its columns reaches the model, its pictures, its file, and the rows projected later."""

import decimal
import io

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from commands import eigenvalues, refusal, result_of, run
from tables import OF_TRIPS, SCALE, TRIPS, csv, plants, quietly, survey

import ordinate
from ordinate import CA, FAMD, MCA, OrdinateWarning, SupervisedPCA, pairs, read_table
from ordinate.data.codebook import Codebook, Entry

CODES = survey([1.0, 2.0, 3.0]).astype(float)
WORDING = [f"How often do you: {verb}" for verb in ("swim", "row", "sail")]


def sav(path, table=CODES, words=SCALE, **options):
    labels = {name: dict(enumerate(words, 1)) for name in table}
    pyreadstat.write_sav(table, path, column_labels=WORDING, variable_value_labels=labels, **options)
    return path


def fit(folder, *arguments, text=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ordinate.study.results.writing._draw", lambda *_: None)
        run(*arguments, "--out", folder / "out", text=text)
    return folder / "out"


def projected(model, file="-", text=None):
    return pd.read_csv(io.StringIO(run("project", model, file, text=text).stdout), index_col=0).to_numpy()


def test_wording_is_shown_without_its_stem_and_names_still_select(tmp_path):
    table = read_table(sav(tmp_path / "a.sav"))
    table.to_parquet(tmp_path / "copy.parquet")
    ordinate.save(MCA(supplementary_columns=["c"]).fit(table.iloc[5:]), tmp_path / "model.npz")
    model = ordinate.load(tmp_path / "model.npz")
    summary, texts = str(model.summary()), {text.get_text() for text in model.plot(select=["a"]).texts}
    assert ("swim: agree" in summary, "sail: agree" in summary, "How often" in summary) == (True, True, False)
    assert "swim: agree" in texts
    assert ("a", "agree") in model.columns_.labels
    assert list(MCA().fit(table[["a", "b"]]).ordination_.projection.encoding.codebook.entries) == ["a", "b"]


def test_titles_that_would_be_equal_keep_their_names():
    wording = {
        "a": "Age",
        "b": "Age",
        "c": "Age at marriage",
        "d": "Trust in the local police",
        "e": "Trust in the local press",
        "f": "Trust in the local courts",
        "g": "Caring strains my ties with friends",
        "h": "Caring strains my ties with family",
    }
    titles = Codebook({name: Entry(wording=text) for name, text in wording.items()}).titles
    assert list(titles.values()) == [
        "Age (a)",
        "Age (b)",
        "Age at marriage",
        "police",
        "press",
        "courts",
        wording["g"],
        wording["h"],
    ]


def test_codes_and_reworded_labels_give_the_same_coordinates(tmp_path):
    model = fit(tmp_path, "mca", sav(tmp_path / "a.sav", missing_ranges={"a": [9.0]}))
    expected = projected(model, tmp_path / "a.sav")
    reworded = sav(tmp_path / "b.sav", words=["agree not", "disagree", "agree"])
    np.testing.assert_array_equal(projected(model, reworded), expected)
    for table in (CODES, CODES.astype(int), CODES.map(lambda code: SCALE[int(code) - 1])):
        np.testing.assert_array_equal(projected(model, text=csv(table)), expected)
    assert "'(missing)'" in run("project", model, "-", text="a,b,c\n9,1,1\n2,2,3\n").stderr
    assert "none of the answers in column 'a'" in refusal("project", model, "-", text=csv(survey(["oui", "non"])))


def test_a_model_of_codes_takes_a_labelled_file_but_not_other_spellings(tmp_path):
    model = fit(tmp_path, "mca", "-", text=csv(CODES.astype(int)))
    np.testing.assert_array_equal(projected(model, sav(tmp_path / "a.sav")), projected(model, text=csv(CODES)))
    assert "'a' has '01'" in run("project", model, "-", text="a,b,c\n01,1,1\n1,2,3\n").stderr


def test_project_reads_gaps_and_ticks_as_the_fit_did(tmp_path):
    table = plants().assign(pot=["x", ""] * 10)
    model = fit(tmp_path, "famd", "-", "--na", -99, text=table.to_csv())
    marked, blank = (table.assign(mass=table["mass"].mask(table.index == "plant 3", gap)) for gap in (-99, np.nan))
    np.testing.assert_array_equal(projected(model, text=marked.to_csv()), projected(model, text=blank.to_csv()))
    np.testing.assert_array_equal(
        projected(model, text=table[1::2].to_csv()), projected(model, text=table.to_csv())[1::2]
    )


def test_project_minds_units(tmp_path):
    def text(mass):
        return plants().assign(mass=plants()["mass"].astype(str) + mass).to_csv()

    model = fit(tmp_path, "pca", "-", text=text("%"))
    assert "in 'kg', but the model was fitted on '%'" in refusal(
        "project", model, "-", text=text(" kg").replace("mass", "Mass")
    )
    with xlsxwriter.Workbook(tmp_path / "new.xlsx") as book:
        sheet = book.add_worksheet()
        for at, (name, column) in enumerate(plants().items()):
            shown = book.add_format({"num_format": "0.0%"}) if name == "mass" else None
            sheet.write_column(0, at, [name, *(column / 100 if shown else column)], shown)
    np.testing.assert_allclose(projected(model, tmp_path / "new.xlsx"), projected(model, text=text("")))


@pytest.mark.parametrize("cells", [TRIPS.astype(str) + "%", "$" + TRIPS.astype(str)])
def test_percentages_and_money_have_a_map_but_no_test(cells):
    found = result_of("ca", "-", text=cells.to_csv())
    assert (found["eigenvalues"], found["p_value"]) == (pytest.approx(OF_TRIPS), None)
    assert "no counts" in refusal("ca", "-", "--resamples", 99, text=cells.to_csv())
    table = quietly(cells.to_csv())
    assert np.isnan([CA().fit(table).p_value_, CA().fit(table.T).p_value_]).all()


@pytest.mark.parametrize("name", ["Subtotal", "port and mill"])
def test_a_subtotal_is_left_out_anywhere(name):
    table = pd.concat([TRIPS[:2], TRIPS[:2].sum().to_frame(name).T, TRIPS[2:]]) * 5
    for lines in (table, table.T, table[::-1]):
        with pytest.warns(OrdinateWarning, match=f"Left out as totals: \\w+ '{name}'"):
            np.testing.assert_allclose(CA().fit(lines).eigenvalues_, OF_TRIPS)
    assert len(CA().fit(table.to_numpy()).rows_) == 7


def test_nets_are_left_out_and_rare_species_stay():
    table = pd.concat([TRIPS, (TRIPS.max() + 3).to_frame("NET").T])
    assert eigenvalues("ca", "-", text=table.assign(**{"Any (net)": table.max(axis=1)}).to_csv()) == OF_TRIPS
    rare = TRIPS.assign(a=[1, 0, 0, 0, 0, 2], b=[0, 1, 0, 0, 0, 0], c=[1, 1, 0, 0, 0, 2], d=[0, 0, 0, 1, 0, 0])
    assert len(CA().fit(rare).columns_) == 8


PATIENTS = plants(40).reset_index(drop=True).assign(patient=[f"Zq name {at % 25}" for at in range(40)])


def test_names_reach_nothing_that_is_shared(tmp_path):
    groups = ["Zq name 0"] + ["u", "v"] * 19 + ["u"]
    options = ["--label", "group", "--geometry", "mixed", "--out", tmp_path]
    result = run("spca", "-", *options, text=csv(PATIENTS.assign(group=groups)))
    assert "left out 'patient'" in result.stderr
    assert not any(
        "Zq name " in (tmp_path / name).read_text("utf-8") for name in ("report.html", "map.svg", "columns.csv")
    )


def test_names_are_refused_unless_they_are_meant_or_repeat():
    sparse_names = PATIENTS.assign(patient=PATIENTS["patient"].where(PATIENTS.index < 12))
    for table in (PATIENTS, sparse_names):
        with pytest.raises(ValueError, match="'patient' looks like an identifier") as error:
            FAMD().fit(table)
        assert "Zq name " not in str(error.value)
    meant = FAMD(categorical=["patient"]).fit(PATIENTS).eigenvalues_
    assert meant == eigenvalues("famd", "-", "--categorical", "patient", text=csv(PATIENTS))
    repeats = ["--weight", "n", "--weight-type", "frequency"]
    assert meant == eigenvalues("famd", "-", *repeats, text=csv(PATIENTS.assign(n=9)))
    chunked = FAMD().partial_fit(PATIENTS).partial_fit(PATIENTS)
    np.testing.assert_allclose(chunked.eigenvalues_, meant)
    assert len(MCA(categorical=["patient"]).fit(PATIENTS[["patient"]].assign(q=[0, 1] * 20)).columns_) == 27


def test_many_rare_categories_are_asked_about():
    text = csv(survey(SCALE, 90).assign(age=np.arange(90) % 30 + 20))
    assert "30 categories in 90 rows" in refusal("mca", "-", text=text)
    assert eigenvalues("mca", "-", "--numeric", "age", text=text) == MCA().fit(survey(SCALE, 90)).eigenvalues_


def test_arrow_tables_keep_their_index_apart_and_decimals_are_numbers():
    table = plants().sample(frac=1, random_state=0)
    expected, exact = FAMD().fit(table).eigenvalues_, table.map(lambda value: decimal.Decimal(str(value)))
    arrow = pa.Table.from_pandas(exact)
    for X in (arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype), pl.from_arrow(arrow.select([0, 1, 2]))):
        np.testing.assert_allclose(FAMD().fit(X).eigenvalues_, expected)


def test_dask_columns_of_parquet_give_the_result_in_memory(tmp_path):
    X, y = plants(120).reset_index(drop=True), np.arange(120) % 3
    dd.from_pandas(X.assign(y=y, spare=0), npartitions=8).to_parquet(tmp_path)
    parts, expected = dd.read_parquet(tmp_path), SupervisedPCA().fit(X, y).eigenvalues_
    for labels in (parts["y"], y):
        np.testing.assert_allclose(
            SupervisedPCA().fit(parts[["height", "width", "mass"]], labels).eigenvalues_, expected
        )


def test_python_takes_the_commands_words_for_pair_weights():
    X, y = plants(), [0, 1] * 10
    models = [SupervisedPCA(1, kind="usual", against=against) for against in ("within", pairs.WithinClasses())]
    assert models[0].fit(X, y).eigenvalues_ == models[1].fit(X, y).eigenvalues_
    with pytest.raises(ValueError, match="SupervisedPCACV"):
        SupervisedPCA(kind="auto").fit(X, y)
