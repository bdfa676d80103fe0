"""Filters, missing values by column, recoding, stacked files, and the way back to SPSS."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from commands import refusal, result_of
from numpy.testing import assert_allclose
from questionnaires import AGREE, ITEMS, labelled, ratings, with_gaps, worded
from studies import analyse, doubts_of

import ordinate
from ordinate import InputError
from ordinate.saving.spss import SpssVariable, write_sav

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
RANDOM = np.random.default_rng(0)
LABELS = dict(enumerate(AGREE, 1))
PEOPLE = worded(ratings()).assign(
    region=RANDOM.choice(["north", "south", "east, far", None], 400),
    age=RANDOM.integers(15, 80, 400),
    day=[f"2026-{month:02}-15" for month in RANDOM.integers(1, 13, 400)],
)


def assert_is_mca_of(study, table):
    assert_allclose(study.model.eigenvalues_, ordinate.MCA().fit(table).eigenvalues_)


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("region=North,south", "region in ['north', 'south']"),
        ("region=east, far", "region == 'east, far'"),
        ("region != south", "region != 'south' and region.notna()"),
        ("region=(missing)", "region.isna()"),
        (["age>=18", "age<65"], "18 <= age < 65"),
        ("day>2026-06", "day > '2026-07'"),
    ],
)
def test_a_filter_keeps_its_rows_with_their_numbers(where, query):
    study, kept = analyse(PEOPLE, use="a1:a5", where=where), PEOPLE.query(query, engine="python")
    assert_is_mca_of(study, kept[ITEMS])
    assert list(pd.concat(study.tables()["rows"]).index) == list(kept.index + 1)
    assert len(study.project(PEOPLE)) == len(PEOPLE)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("region=nroth", "Did you mean 'north'"),
        ("regoin=north", "Did you mean 'region'"),
        ("region>north", "List the answers"),
        ("age>200", "No row meets"),
        ("region", "must be a condition"),
    ],
)
def test_a_wrong_filter_is_an_error(where, words):
    with pytest.raises(InputError, match=words):
        analyse(PEOPLE, use="a1:a5", where=where)


def test_a_filter_knows_labels_and_passes_no_code_for_a_rating(tmp_path):
    gapped = with_gaps(ratings())
    path = labelled(gapped.fillna(9), tmp_path / "a.sav", LABELS | {9: "Don't know"})
    for where, count in (
        ("a1>=Disagree", gapped["a1"] >= 4),
        ("a1=Agree,1", gapped["a1"] <= 2),
        ("a1!=9", gapped["a1"] > 0),
    ):
        assert len(analyse(path, "pca", where=where).data.everything.X) == count.sum()


def test_a_filter_keeps_the_labels_of_rows_and_applies_to_a_sparse_matrix():
    table = ratings().assign(number=range(1, 401)).iloc[:, ::-1]
    assert list(analyse(table, "pca", where="a1>=3").model.feature_names_in_) == ITEMS[::-1]
    counts = pd.DataFrame(RANDOM.poisson(2, (400, 6))).add_prefix("sp")
    study = analyse(counts.astype(pd.SparseDtype(int, 0)), metadata=PEOPLE, where="age>50")
    assert_allclose(study.model.eigenvalues_, ordinate.CA().fit(counts[PEOPLE["age"] > 50]).eigenvalues_)


def test_a_filter_that_names_a_person_is_not_passed_on(tmp_path):
    table = PEOPLE[ITEMS].assign(name=[f"Person {at}" for at in range(400)])
    study = analyse(table, where="name!=Person 17", out=tmp_path)
    assert "Person 17" not in study.to_json()
    assert not [
        path.name for path in tmp_path.iterdir() if b"Person 17" in path.read_bytes() and path.name != "rows.csv"
    ]
    with pytest.raises(InputError, match="made with where"):
        analyse(table, plan=tmp_path)


def test_missing_values_belong_to_their_columns(tmp_path):
    gapped, path = with_gaps(ratings()), tmp_path / "a.csv"
    table = gapped.assign(**{"size (1=small)": RANDOM.integers(1, 12, 400), "mass": RANDOM.normal(9, 1, 400).round(1)})
    table.fillna(9).to_csv(path, index=False)
    assert_allclose(result_of("pca", path, "--na", "a*=9")["eigenvalues"], ordinate.PCA().fit(table).eigenvalues_)
    read = ordinate.read_table(path, na=["a1:a5=9", "size (1=small)=10,11", "mass=9"])
    expected = table.replace({"size (1=small)": {10: np.nan, 11: np.nan}, "mass": {9: np.nan}})
    pd.testing.assert_frame_equal(read, expected)
    assert "no column 'z*'" in refusal("pca", path, "--na", "z*=9")


@pytest.mark.parametrize("is_labelled", [False, True])
@pytest.mark.parametrize(
    "changes",
    [
        {"Strongly agree": "Agree", "Strongly disagree": "Disagree"},
        {"Strongly agree": "Agree", "Agree": "Rather", "Neither": None},
        {"Agree": "Disagree", "Disagree": "Agree"},
    ],
)
def test_recoding_is_kept_for_the_next_file(changes, is_labelled, tmp_path):
    source = labelled(ratings(), tmp_path / "a.sav", LABELS) if is_labelled else worded(ratings())
    expected = worded(ratings()).map(lambda answer: changes.get(answer, answer))
    study = analyse(source, recode={"a*": changes}, out=tmp_path / "out")
    assert_is_mca_of(study, expected)
    assert_is_mca_of(analyse(source, plan=tmp_path / "out"), expected)
    for later in (source, worded(ratings())):
        assert_allclose(ordinate.project(tmp_path / "out", later), study.model.transform(expected))


def test_a_slip_in_a_recoding_is_pointed_out():
    with pytest.warns(ordinate.OrdinateWarning, match="found no 'Agre' to change.*Did you mean 'Agree'"):
        analyse(PEOPLE[ITEMS], recode="a*=Agre->Yes;Disagree->No")


def waves(folder, labels=LABELS, later=None, **declared):
    first = labelled(ratings(), folder / "may.sav", LABELS, column_labels=[f"About {name}" for name in ITEMS])
    declared = {"column_labels": [f"About {name}" for name in ITEMS]} | declared
    return [first, labelled(ratings(seed=1) if later is None else later, folder / "june.sav", labels, **declared)]


BOTH = worded(pd.concat([ratings(), ratings(seed=1)], ignore_index=True))


def test_files_are_matched_by_wording_and_by_label(tmp_path):
    later = (6 - ratings(seed=1)).set_axis(ITEMS[::-1], axis=1)
    files = waves(tmp_path, dict(enumerate(AGREE[::-1], 1)), later)
    study = analyse(files, supplementary="file")
    assert_is_mca_of(study, BOTH)
    assert [answer for _, answer in study.model.supplementary_columns_.labels] == ["may", "june"]
    worded(ratings(seed=1)).to_csv(tmp_path / "june.csv", index=False)
    assert_allclose(result_of("mca", files[0], tmp_path / "june.csv")["eigenvalues"], study.model.eigenvalues_)


@pytest.mark.parametrize(
    ("kind", "columns", "change"),
    [
        ("lacking_question", ["a5"], {"later": ratings(seed=1).drop(columns="a5"), "column_labels": None}),
        ("changed_question", ["a2"], {"column_labels": ["About a1", "Other", "About a3", "About a4", "About a5"]}),
        ("changed_question", ITEMS, {"labels": LABELS | {3: "Undecided"}}),
    ],
)
def test_a_question_that_differs_between_files_is_a_doubt(kind, columns, change, tmp_path):
    files = waves(tmp_path, **change)
    [doubt] = doubts_of(files)
    assert (doubt.kind, doubt.columns) == (kind, columns)
    kept = analyse(files, comparable=columns)
    assert_is_mca_of(kept, BOTH.assign(a5=BOTH["a5"][:400]) if kind == "lacking_question" else BOTH)


def test_an_unlabelled_scale_that_grew_is_a_doubt():
    later = ratings(seed=1).assign(a1=RANDOM.integers(1, 8, 400))
    [doubt] = doubts_of([ratings(), later], "pca")
    assert doubt.columns == ["a1"]
    assert len(analyse([ratings(), later], "pca", use="a2:a5").data.everything.X) == 800


def test_stacked_files_keep_their_labels_and_a_fault_names_its_file(tmp_path):
    paths = [tmp_path / "one.csv", tmp_path / "two.csv"]
    table = pd.DataFrame(RANDOM.normal(size=(30, 3)).round(2), pd.RangeIndex(1, 31, name="id"), list("xyz"))
    for path in paths:
        table.to_csv(path)
    assert list(analyse(paths).model.feature_names_in_) == list("xyz")
    table.astype(object).replace(table.iloc[4, 1], "lost").to_csv(paths[1])
    assert "line 6 of 'two.csv'" in refusal("pca", *paths)
    assert "named twice" in refusal("pca", paths[0], paths[0])


def test_an_spss_file_comes_back_whole(tmp_path):
    gapped = with_gaps(ratings())
    table = gapped.fillna(9).assign(note="x" * 300, day=13e9, w=RANDOM.uniform(0.5, 2, 400), age=PEOPLE["age"])
    declared = {"missing_ranges": {name: [9.0] for name in ITEMS}, "variable_format": {"day": "DATE11"}}
    source = labelled(table, tmp_path / "a.sav", LABELS | {9: "Refused"}, file_label="Wave 1", **declared)
    study = analyse(source, "pca", use="a1:a5", where="age>=30", segments=3, out=tmp_path / "b.sav")
    (given, before), (back, after) = (
        pyreadstat.read_sav(path, user_missing=True, disable_datetime_conversion=True)
        for path in (source, tmp_path / "b.sav")
    )
    pd.testing.assert_frame_equal(back[list(table)], given)
    for name in ("variable_value_labels", "missing_ranges", "variable_measure", "original_variable_types"):
        assert getattr(before, name).items() <= getattr(after, name).items()
    rows, is_kept = pd.concat(study.tables()["rows"]), table["age"] >= 30
    assert_allclose(back.loc[is_kept, ["segment", "dim1", "dim2"]], rows[["segment", "dim1", "dim2"]])
    assert back.loc[~is_kept, ["segment", "dim1"]].isna().all(axis=None)
    assert (after.file_label, after.variable_value_labels["segment"][3]) == ("Wave 1", "Segment 3")


def test_multiple_response_sets_go_back_to_spss(tmp_path):
    ticks = {"is_dichotomy": True, "counted_value": 1, "variable_list": ["brand_used_first", "brand_used_second"]}
    sets = {
        "used": ticks | {"type": "D", "label": "Marques utilisées"},
        "liked": {
            "type": "C",
            "is_dichotomy": False,
            "counted_value": None,
            "label": "",
            "variable_list": ["a1", "a2"],
        },
        "counted": ticks | {"type": "E", "label": ""},
    }
    table = ratings().assign(**{name: RANDOM.integers(2, size=400) for name in ticks["variable_list"]})
    variables = [SpssVariable(name, table[name]) for name in table]
    write_sav(tmp_path / "a.sav", variables, sets)
    analyse(tmp_path / "a.sav", "mca", out=tmp_path / "b.sav")
    assert pyreadstat.read_sav(tmp_path / "b.sav")[1].mr_sets == sets
    with pytest.warns(ordinate.OrdinateWarning, match="sets '.used' again"):
        write_sav(tmp_path / "c.sav", variables, {"used": sets["used"] | {"counted_value": None}})
    assert not pyreadstat.read_sav(tmp_path / "c.sav")[1].mr_sets


def test_any_table_can_go_to_spss_and_stacked_files_too(tmp_path):
    table = PEOPLE.rename(columns={"region": "Where do you live?", "age": "dim1", "day": "by"})
    analyse(table, use="a1:a5", out=tmp_path / "a.sav")
    back, about = pyreadstat.read_sav(tmp_path / "a.sav")
    assert list(back)[5:] == ["Where_do_you_live", "dim1", "v_by", "dim1_2", "dim2"]
    assert about.column_names_to_labels["Where_do_you_live"] == "Where do you live?"
    assert back["a1"].tolist() == table["a1"].tolist()
    analyse(waves(tmp_path), out=tmp_path / "both.sav")
    back, _ = pyreadstat.read_sav(tmp_path / "both.sav", apply_value_formats=True)
    assert back[ITEMS].astype(str).equals(BOTH.astype(str))
    assert back["file"].value_counts().to_dict() == {"may": 400, "june": 400}


def test_an_spss_file_replaces_nothing_but_an_unchanged_result(tmp_path):
    source, out = labelled(ratings(), tmp_path / "a.sav", LABELS), tmp_path / "b.sav"
    assert "overwrite the input" in refusal("mca", source, "--out", source)
    for axes in (2, 3):
        analyse(source, n_components=axes, out=out)
    pyreadstat.write_sav(back := pyreadstat.read_sav(out)[0], out)
    assert "dim3" in back
    assert "has been changed" in refusal("mca", source, "--out", out)
    assert "has none to give" in refusal("ca", source, "--rows", "a1", "--columns", "a2", "--out", tmp_path / "c.sav")


@pytest.mark.parametrize("length", [8, 255, 256, 600])
def test_the_declared_weight_goes_back_to_spss(length, tmp_path):
    table = ratings().assign(note="x" * length, w=RANDOM.uniform(0.5, 2, 400))
    write_sav(tmp_path / "a.sav", [SpssVariable(name, table[name], is_weight=name == "w") for name in table])
    analyse(tmp_path / "a.sav", "pca", out=tmp_path / "b.sav")
    assert analyse(tmp_path / "b.sav", "pca", use="a*").plan.weight == "w"
