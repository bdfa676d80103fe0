"""A line is dropped or retyped only on evidence that real data would not give. Otherwise the user is asked."""

import decimal
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import scipy.io
import xlsxwriter
from commands import eigenvalues, refusal, result_of, run
from scipy import sparse
from tables import OF_TRIPS, SCALE, TRIPS, T, assert_clean, csv, plants, quietly, read, read_noting, rewritten, survey

from ordinate import CA, FAMD, MCA, SupervisedPCA, read_table
from ordinate.data.codebook import Codebook
from ordinate.reading.formats import delimited


def test_questions_of_many_lines_are_left_out_and_kept_as_wording():
    table = survey(SCALE, 30, [f"Q{at}" for at in range(20)])
    questions = pd.DataFrame([[f"Ride {at}?" + "\nThink." * 12 for at in range(20)]], columns=table.columns)
    found = read_noting(csv(pd.concat([questions, table])), "left out line 2")
    assert found.astype(object).to_dict() == table.to_dict()
    assert Codebook.of(found[["Q3"]])["Q3"].wording.startswith("Ride 3? Think.")


@pytest.mark.parametrize("cell", ["<5", "Don't know", "withheld"])
def test_an_unusual_first_row_is_no_heading(cell):
    with pytest.raises(ValueError, match=f"line 2.*{cell}"):
        read(T.replace("12,3,5", ",".join([cell] * 3)))
    assert len(read("a,b,c\n" + ",".join([cell] * 3) + "\n" + "yes,no,no\nno,yes,no\n" * 15)) == 31


@pytest.mark.parametrize(
    ("top", "bottom"),
    [({}, {"Total": "sum"}), ({"Total": "sum"}, {}), ({}, {"": "sum"}), ({}, {"Mean": "mean", "SD": "std"}),
     ({"Mean": "mean"}, {"Min": "min", "Max": "max"})],
)  # fmt: skip
def test_lines_that_sum_up_records_are_left_out(top, bottom):
    table = plants()
    first, last = (
        pd.DataFrame({name: table.agg(how) for name, how in end.items()}).T.round(1) for end in (top, bottom)
    )
    assert read_noting(pd.concat([first, table, last]).to_csv(), "left out").to_dict() == table.to_dict()


@pytest.mark.parametrize("name", ["Total Recall", "Mean", "Max"])
def test_a_record_that_is_only_named_like_a_summary_stays(name):
    table = plants().assign(prizes=[0] * 18 + [1, 1]).rename(index={"plant 19": name})
    table.iloc[-1, :3] = table.max()[:3]
    assert len(read(table.to_csv())) == 20


def test_a_blank_tick_box_is_an_answer_and_a_blank_row_a_respondent():
    text = "tea,coffee,juice\nx,x,x\n,,\n\nx,,\n,x,x\n,,\n"
    assert read(text)["tea"].tolist() == ["x", "not ticked", "x", "not ticked"]
    ticks = survey(["1", ""])
    ticks.iloc[-1] = "1"
    assert MCA().fit(ticks).eigenvalues_ == eigenvalues("mca", "-", "--missing", "passive", text=csv(ticks))
    assert FAMD().fit(ticks).eigenvalues_ == eigenvalues("famd", "-", text=csv(ticks))


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        (["250.1", "250.10", "401.9"], ["250.1", "250.10", "401.9"]),
        (["1", "01", "001"], ["001", "01", "1"]),
        (["2.0", "10.0", "1.0"], [1, 2, 10]),
        (["None", "2", "1"], ["1", "2", "None"]),
        (["65+", "5-17", "under 5", "18-64"], ["under 5", "5-17", "18-64", "65+"]),
        (["over $10,000", "$500-$9,999", "<$500", "$10,000"], ["<$500", "$500-$9,999", "$10,000", "over $10,000"]),
    ],
)
def test_categories_keep_their_spelling_and_follow_their_numbers(cells, categories):
    assert list(quietly(csv(survey(cells, 300)), categorical="a")["a"].cat.categories) == categories
    assert [level for name, level in MCA().fit(survey(categories)).columns_.labels if name == "a"] == categories


def test_an_open_ended_age_is_asked_about_and_never_called_missing():
    text = "age,n\n" + "".join(f"{age},1\n" for age in [*range(20, 60), "65 or older"])
    with pytest.raises(ValueError, match=r"numeric=\['age'\]") as error:
        read(text, index=False)
    assert "na=" not in str(error.value)
    assert read(text, numeric="age")["age"].tolist()[-2:] == [59, 65]


def test_use_and_numeric_are_obeyed():
    assert read(T, use=["juice", "tea"]).to_dict() == read(T)[["tea", "juice"]].to_dict()
    assert read("year,a,b\n2019,1,2\n2021,3,4\n", numeric="year")["year"].tolist() == [2019, 2021]
    assert read("n,zip\n1,01234\n1,01234\n2,99999\n", numeric="zip")["zip"].tolist() == [1234, 1234, 99999]


@pytest.mark.parametrize(
    ("encoding", "names"), [("cp932", "関東 九州 東北 沖縄"), ("gbk", "北京市 广东省 黑龙江 内蒙古")]
)
def test_east_asian_encodings(encoding, names):
    table = TRIPS[:4].set_axis(names.split())
    assert read_noting(table.to_csv().encode(encoding), "guessed the encoding").to_dict() == table.to_dict()


def test_an_encoding_is_applied_once_and_not_advised_after_it_failed():
    assert read_table(io.StringIO(T.replace("north", "Łódź")), encoding="cp1250").index[0] == "Łódź"
    with pytest.raises(ValueError, match="not all cp1252") as error:
        read(T.encode() + b"\x81,1,2,3\n", encoding="cp1252")
    assert str(error.value).count("cp1252") == 1


def test_commas_in_names_and_numbers_do_not_outvote_semicolons():
    assert read("Length, cm;Width, cm\n1,5;2,5\n3,5;4,5\n").to_dict("list") == {
        "Length, cm": [1.5, 3.5],
        "Width, cm": [2.5, 4.5],
    }


def test_newer_spreadsheet_errors_are_missing():
    assert read_noting("q,n\nyes,1\n#FIELD!,1\nno,1\n#BLOCKED!,1\nno,2\n", "errors")["q"].isna().sum() == 2


@pytest.mark.parametrize("label", ['"far, north"', '"north"', "north"])
def test_a_wide_table_in_blocks(monkeypatch, label):
    monkeypatch.setattr(delimited, "HEAD_ROWS", 20)
    monkeypatch.setattr(delimited, "_WIDE", 4)
    table = plants(200).assign(count=np.arange(200) % 3, serial=np.arange(200) * 7 % 200)
    text = table.to_csv().replace("plant 150", label)
    np.testing.assert_array_equal(read(text), table)
    with pytest.raises(ValueError, match="Line 152 has 7 cells"):
        read(text.replace(label, "far,north"))


def test_workbooks_with_merged_cells_percentages_and_money(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["sex", "share", "price", "literal"])
        sheet.merge_range(2, 1, 4, 1, "f")
        sheet.write(5, 1, "m")
        for column, shown in enumerate(["0%", "[$€-407] 0.00", '0.00"%"'], 2):
            sheet.write_column(2, column, [0.3, 0.07, 0.5, 0.5], book.add_format({"num_format": shown}))
    table = read_noting((tmp_path / "a.xlsx").read_bytes(), "dropped the units '%', '€'")
    assert table["sex"].tolist() == ["f", "f", "f", "m"]
    assert table.iloc[1, 1:].tolist() == [7, 0.07, 0.07]


def test_a_protected_workbook_says_so():
    with pytest.raises(ValueError, match="password"):
        read(b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"))


def test_stored_numbers_stay_unambiguous_when_transposed(tmp_path):
    book = openpyxl.Workbook()
    for row in (["", "x", "y"], ["a", 2.336, 1], ["b", 4, 5]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert quietly(tmp_path / "a.xlsx", transpose=True).to_dict("list") == {"a": [2.336, 1], "b": [4, 5]}


def test_text_that_transposing_leaves_out_raises_no_doubt():
    lines = "".join(f"f{at},{at % 5},{at % 7},{at % 4},{['AA', 'Aa', 'aa'][at % 3]}\n" for at in range(30))
    assert read_noting(f",a,b,c,class\n{lines}", "left out 'class'", transpose=True).shape == (3, 30)


def test_row_numbers_without_a_heading_are_labels_wherever_they_stand():
    numbers = [7 * at % 12 + 100 for at in range(12)]
    found = read("a,b,\n" + "".join(f"{at % 3}.5,{at % 4}.25,{number}\n" for at, number in enumerate(numbers)))
    assert (list(found), list(found.index)) == (["a", "b"], numbers)


def test_labels_that_repeat_or_are_blank_merge_nothing(tmp_path):
    table = survey([1.0, 2.0, 3.0, 4.0, 5.0]).astype(float)
    labels = {1: "None", 2: ".", 3: ".", 4: " ", 5: "NONE"}
    pyreadstat.write_sav(
        table, tmp_path / "a.sav", variable_value_labels=dict.fromkeys("ab", labels), variable_measure={"b": "scale"}
    )
    found = quietly(tmp_path / "a.sav")
    assert list(found["a"].cat.categories) == ["None", "2 .", "3 .", "4", "NONE"]
    assert (found["a"].cat.codes + 1).tolist() == table["a"].tolist()
    assert (found["b"].cat.codes + 1).tolist() == table["b"].tolist()
    assert quietly(tmp_path / "a.sav", numeric="a")["a"].tolist() == table["a"].tolist()


def test_one_labelled_code_among_measurements_is_asked_about(tmp_path):
    ages = pd.DataFrame({"age": [*range(20, 50), 99] * 2, "n": 1.0}).astype(float)
    pyreadstat.write_sav(ages, tmp_path / "a.sav", variable_value_labels={"age": {99: "Refused"}})
    with pytest.raises(ValueError, match=r"(?s)case 31.*'Refused'"):
        read_table(tmp_path / "a.sav")
    assert read_table(tmp_path / "a.sav", na="Refused")["age"].max() == 49


def test_a_date_beyond_the_calendar_does_not_stop_an_spss_file(tmp_path):
    table = pd.DataFrame({"day": [1.3e10, 9e13, 1.3e10], "n": [1.0, 1, 4]})
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_format={"day": "DATE11"})
    assert read_table(tmp_path / "a.sav", exclude="day")["n"].tolist() == [1, 1, 4]


def test_the_types_of_parquet_are_believed(tmp_path):
    table = pd.DataFrame(
        {"price": map(decimal.Decimal, ["2.336", "1.000", "7.000"]), "ward": ["1", "01", "1"], "q": ["NA", "No", "no"]},
        pd.Index([5, 5, 9], name="visit"),
    )
    (tmp_path / "wave=1").mkdir()
    table.to_parquet(tmp_path / "wave=1" / "a.parquet")
    found = quietly(tmp_path / "wave=1" / "a.parquet")
    assert found.index.tolist() == [5, 5, 9]
    assert found.to_dict("list") == table.astype({"price": float}).to_dict("list")


def test_parquet_folders_open_in_natural_order_whatever_else_they_hold(tmp_path):
    pl.DataFrame({"part": np.arange(24) // 2, "x": np.arange(24) / 2}).write_parquet(tmp_path, partition_by="part")
    for name in ("desktop.ini", "_SUCCESS", ".part.parquet.crc"):
        (tmp_path / name).write_text("[.ShellClassInfo]")
    assert read_table(tmp_path).to_dict("list") == {"part": [*np.arange(24) // 2], "x": [*np.arange(24) / 2]}


def test_bookkeeping_columns_among_counts():
    shared = TRIPS.reset_index().assign(label=0.03, numOtus=4)[["label", "site", "numOtus", *TRIPS]]
    assert eigenvalues("ca", "-", text=csv(shared)) == OF_TRIPS
    taxa = TRIPS.set_axis(pd.Index([4479946, 145205, 4436710, 244331, 851704, 1110763], name="OTUID"))
    assert eigenvalues("ca", "-", text=taxa.to_csv()) == OF_TRIPS
    assert eigenvalues("ca", "-", text=(taxa * 10**6).rename_axis("#OTU ID").to_csv()) == OF_TRIPS
    assert "several tables" in refusal("ca", "-", text=csv(shared.assign(numOtus=[4, 4, 4, 3, 3, 3])))
    assert "--counts" in refusal("ca", "-", text=csv(TRIPS.assign(n=[7, 3, 9, 1, 4, 2]).melt("n")))


@pytest.mark.parametrize("values", [[60.1, 60.4, 61, 61.5, 62.2, 62.9], [2020, 2021] * 3])
def test_a_column_that_seems_no_count_is_asked_about_until_it_is_named(values):
    table = TRIPS.assign(odd=values)
    assert "--exclude odd" in refusal("ca", "-", text=table.to_csv())
    assert CA().fit(table).eigenvalues_ == eigenvalues("ca", "-", "--numeric", "odd", text=table.to_csv())
    assert eigenvalues("ca", "-", text=(TRIPS / 8).to_csv()) == OF_TRIPS


@pytest.mark.parametrize("names", [["WA", "ID", "OR", "MT"], ["Passport", "Photo ID", "Card", "Bill"], ["No", *"abc"]])
def test_counts_that_are_named_like_identifiers(names):
    table = TRIPS.set_axis(names, axis=1)
    assert eigenvalues("ca", "-", text=table.to_csv(index=names[0] != "No")) == OF_TRIPS


def test_rows_of_percentages_under_counts_are_never_points():
    shares = (100 * TRIPS / TRIPS.sum()).round().astype(int).set_axis([""] * 6)
    for below in (shares, shares.astype(str) + "%"):
        export = pd.concat([TRIPS, below]).iloc[np.arange(12).reshape(2, 6).T.ravel()]
        assert "line 3" in refusal("ca", "-", text=export.to_csv())


def test_a_table_given_to_the_wrong_command():
    codes = csv(survey([1, 2, 3, 4]))
    assert "--rows" in refusal("ca", "-", text=codes)
    assert "ordinate ca" in refusal("mca", "-", text=TRIPS.to_csv())
    assert "ordinate ca" in refusal("mca", "-", text=csv(pd.get_dummies(survey(SCALE)).astype(int)))
    run("ca", "-", "--numeric", "*", text=codes)
    run("mca", "-", text=csv(survey([0, 1])))


def test_transposing():
    assert_clean(read_noting(read(T).T.to_csv(), "transposed", transpose=True))
    taxa = "# Made by a pipeline\n" + TRIPS.T.assign(taxonomy=list("wxyz")).to_csv(sep="\t")
    found = result_of("ca", "-", "--transpose", text=taxa)
    assert (found["eigenvalues"], found["rows"][0]["row"]) == (pytest.approx(OF_TRIPS), "port")


@pytest.fixture
def about(tmp_path):
    """Metadata in another order and with decimal commas, which lack one plant and have one too many."""
    table = pd.DataFrame({"bed": ["shade", "sun"] * 10, "w": np.arange(20) / 4 + 1, "note": "x"}, plants().index)
    table.rename(index={"plant 0": "weed"})[::-1].to_csv(tmp_path / "about.csv", sep=";", decimal=",")
    return tmp_path / "about.csv", table


def test_metadata_are_joined_by_label_and_strays_are_named(about):
    path, table = about
    found = read_noting(plants().to_csv(), r"for 1 row \('plant 0'\).*1 row \('weed'\)", metadata=path)
    assert found["w"].tolist()[1:] == table["w"].tolist()[1:]
    with pytest.raises(ValueError, match="No row label"):
        read(T, metadata=path)


def test_metadata_are_classes_weights_or_supplementary_and_else_not_analysed(about):
    (path, table), X = about, plants()
    expected = SupervisedPCA().fit(X[1:], table["bed"][1:], sample_weight=table["w"][1:]).eigenvalues_
    assert expected == eigenvalues("spca", "-", "--metadata", path, "--label", "bed", "--weight", "w", text=X.to_csv())
    found = result_of("pca", "-", "--metadata", path, "--supplementary", "bed", text=X.to_csv())
    assert found["eigenvalues"] == pytest.approx(FAMD().fit(X).eigenvalues_)
    assert [row["category"] for row in found["supplementary_columns"]][:2] == ["shade", "sun"]


def test_metadata_give_a_matrix_its_names_and_classes(tmp_path):
    scipy.io.mmwrite(tmp_path / "t.mtx", sparse.coo_array(TRIPS.T.to_numpy()))
    about = pd.DataFrame({"coast": list("yynnyn")}, TRIPS.index)
    about.to_csv(tmp_path / "about.csv")
    options = [tmp_path / "t.mtx", "--metadata", tmp_path / "about.csv"]
    assert "--transpose" in refusal("ca", *options)
    assert [row["site"] for row in result_of("ca", *options, "--transpose")["rows"]] == list(TRIPS.index)
    expected = SupervisedPCA().fit(TRIPS, about["coast"]).eigenvalues_
    assert expected == eigenvalues("spca", *options, "--transpose", "--label", "coast")


def test_an_opendocument_sheet_has_its_merged_cells_and_its_limit(tmp_path, monkeypatch):
    table = pd.DataFrame({"region": [*"nnss"], "town": [*"abcd"], "size": [1.5, 2, 3, 4], "cost": [4.5, 3, 2, 2]})
    table.set_index(["region", "town"]).to_excel(tmp_path / "a.ods", engine="odf")
    # pandas writes where a merged cell ends, in place of its size.
    spans = re.compile(rb'rows-spanned="\d" table:number-columns-spanned="0"')
    mended = rewritten(tmp_path / "a.ods", "content.xml", lambda xml: spans.sub(b'rows-spanned="2"', xml))
    (tmp_path / "a.ods").write_bytes(mended)
    assert list(read_table(tmp_path / "a.ods", index=False)["region"]) == [*"nnss"]
    monkeypatch.setattr("ordinate.reading.limits.SHEET_CELLS", 19)
    with pytest.raises(ValueError, match="span 20 cells"):
        read_table(tmp_path / "a.ods")


def test_a_column_that_numbers_the_sites_is_no_species_wherever_it_stands():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(4, (12, 4)), columns=[*"abcd"])
    text = counts.assign(site=np.arange(12) + 1).to_csv(index=False)
    assert eigenvalues("ca", "-", text=text) == CA().fit(counts).eigenvalues_
