"""Files as people save them give the clean file's table, or a message that names the cause."""

import bz2
import gzip
import lzma
import warnings

import numpy as np
import pandas as pd
import pytest
from tables import CLEAN, T, assert_clean, read, read_noting

from ordinate import OrdinateWarning, read_table


@pytest.mark.parametrize(
    "text",
    [
        T,
        T.replace(",", ";"),
        T.replace(",", "\t"),
        T.replace(",", "|"),
        T.replace(",", " , "),
        T.replace("\n", "\r\n"),
        T.replace("\n", "\r"),
        T.replace("\n", "\n\n"),
        T.replace("\n", ",\n") + ",,,,\n  \n",
        T.replace("\n", ",\n").replace("juice,", "juice"),
        T.rstrip(),
        T.removeprefix("region,"),
        T.removeprefix("region"),
        T.replace("12", "1.2e1").replace("10", "\uff11\uff10"),
        T.replace(",", ";").replace("12", "12,0"),
        "".join(f",{line}\n" for line in T.splitlines()),
        "".join(",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in T.splitlines()),
        T.encode("utf-8-sig"),
        T.encode("utf-16"),
        T.encode("utf-16-le"),
        gzip.compress(T.encode(), mtime=0),
        bz2.compress(T.encode()),
        lzma.compress(T.encode()),
    ],
)
def test_the_same_table_saved_in_other_ways(text):
    assert_clean(read(text))


@pytest.mark.parametrize(
    "text",
    [
        "Drinks by region\n\n" + T,
        "Drinks by region,,,\n,,,\n" + T,
        "Drinks, 2024\n" + T,
        "Drinks, by region, 2024\n" + T,
        "sep=,\n" + T,
        "Notes that,,,spread\nover,several,,cells\nof,,the,\n" + T + ",and,below,\n",
        "".join(f"key {at},value {at}\n" for at in range(9)) + T,
        "Details,Values,,\n" + T,
        T.replace("north", ",cups,cups,cups\nnorth"),
        T.replace("region,", "drink,").replace("north", "region,,,\nnorth"),
        T + "\nSource: the 2024 survey\n",
        T + "Source: survey, 2024\n* Provisional,,,\n",
        T.replace("east", "region,tea,coffee,juice\neast"),
        f"```csv\n{T}```\n",
        "| region | tea | coffee | juice |\n|---|---|---|---|\n"
        + "".join(f"| {line.replace(',', ' | ')} |\n" for line in T.splitlines()[1:]),
    ],
)
def test_what_is_around_the_table_is_left_out_and_said(text):
    assert_clean(read_noting(text, "left out"))


def test_spaces_separate_cells_only_in_plain_text_files(tmp_path):
    aligned = "      tea coffee juice\n" + "".join(f"{name:6}{a:3}{b:7}{c:6}\n" for name, (a, b, c) in CLEAN.items())
    (tmp_path / "t.txt").write_text(aligned)
    assert_clean(read_table(tmp_path / "t.txt"))
    assert read("drink\ngreen tea\nblack tea\ngreen tea\n").shape == (3, 1)


def test_a_guessed_encoding_is_announced_and_can_be_named():
    text = T.replace("north", "Île-de-France")
    assert read_noting(text.encode("cp1252"), "guessed the encoding").index[0] == "Île-de-France"
    assert read(T.replace("north", "Łódź").encode("cp1250"), encoding="cp1250").index[0] == "Łódź"
    with pytest.raises(ValueError, match="not all utf-8"):
        read(text.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["2,5", "1.234,5", "2.336"], [2.5, 1234.5, 2336]),
        (["2.5", "1,234.5", "2,336"], [2.5, 1234.5, 2336]),
        (["0,125", "2,336", "7"], [0.125, 2.336, 7]),
        (["1.234.567", "2.336", "7"], [1234567, 2336, 7]),
        (["1\u00a0234,5", "\u22123,5", "1'000"], [1234.5, -3.5, 1000]),
    ],
)
def test_the_whole_file_settles_the_decimal_mark(cells, values):
    text = "site;a;b\n" + "".join(f"s{at};{cell};1\n" for at, cell in enumerate(cells))
    assert read(text)["a"].tolist() == values


def test_another_column_can_settle_the_decimal_mark():
    assert read("site;a;b\nx;2.336;0,5\ny;7;1\n")["a"].tolist() == [2336, 7]


@pytest.mark.parametrize(("cell", "point", "comma"), [("2.336", 2.336, 2336), ("2,336", 2336, 2.336)])
def test_a_number_that_fits_both_conventions_is_not_guessed(cell, point, comma):
    text = T.replace(",", ";").replace("10", cell)
    with pytest.raises(ValueError, match=f"(?s)line 3, column 'coffee' holds '{cell}'.*decimal="):
        read(text)
    assert read(text, decimal=".").loc["south", "coffee"] == point
    assert read(text, decimal=",").loc["south", "coffee"] == comma


def test_units_are_dropped_only_where_they_agree():
    table = read_noting("site,price,share\na,$3.50,5%\nb,0,7.5 %\nc,-$2,1%\n", "dropped the units")
    assert table.to_dict("list") == {"price": [3.5, 0, -2], "share": [5, 7.5, 1]}
    with pytest.raises(ValueError, match=r"units.*'2 kg'.*line 3.*'300 g'"):
        read("site,mass\na,2 kg\nb,300 g\n")


def test_blank_counts():
    holed = T.replace("south,4,10", "south,4,")
    assert np.isnan(read_noting(holed, "line 3, column 'coffee' is blank.*blank_as_zero").loc["south", "coffee"])
    assert read(holed, blank_as_zero=True).loc["south", "coffee"] == 0
    assert read_noting(holed + "Total,25,15,26\n", "totals confirm").loc["south", "coffee"] == 0
    assert np.isnan(read_noting(holed + "Total,25,16,26\n", "is blank").loc["south", "coffee"])
    assert np.isnan(read_noting(T.replace("10", "NA"), "holds 'NA'", blank_as_zero=True).loc["south", "coffee"])


def test_none_is_an_answer_among_words_and_na_a_gap():
    table = read_noting("sport,hours\nNone,NA\nsome,2\nNA,None\nsome,-99\n,4\n", "NA as missing in 'sport'", na=-99)
    assert table["sport"].dropna().tolist() == ["None", "some", "some"]
    assert read("born,n\nEU,1\nNA,1\nAS,2\nNA,5\n")["born"].tolist() == ["EU", "NA", "AS", "NA"]
    assert table.isna().to_dict("list") == {
        "sport": [False, False, True, False, True],
        "hours": [True, False, True, True, False],
    }


def test_spellings_of_one_answer_merge():
    text = "q,r\nYes,a\nyes,a\nYES,b\nYes,b\nNo,a\nno.,b\nNo,a\n"
    assert read_noting(text, "as 'Yes'")["q"].value_counts().to_dict() == {"Yes": 4, "No": 3}
    assert read(text, case="keep")["q"].nunique() == 5
    assert read("q,r\ncaf\u00e9 noir,a\ncafe\u0301\u00a0noir ,a\n")["q"].nunique() == 1


@pytest.mark.parametrize("answers", [("a", "A"), ("AA", "Aa", "aa"), ("AaBb", "AABB")])
def test_case_that_may_carry_meaning_is_not_guessed(answers):
    text = "gene,site\n" + "".join(f"{answer},x\n" for answer in answers * 2)
    with pytest.raises(ValueError, match=r"(?s)'gene'.*case="):
        read(text)
    assert read(text, case="keep")["gene"].nunique() == len(answers)
    assert read_noting(text, "read", case="merge")["gene"].nunique() == 1


def test_codes_with_a_recurring_word_are_answers():
    text = "q,r\n" + "1,x\n2,y\n3,x\nDon't know,y\n" * 3
    assert list(read_noting(text, "as answers")["q"].cat.categories) == ["1", "2", "3", "Don't know"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (T.replace("10", "ten"), "line 3, column 'coffee' holds 'ten'"),
        (T.replace("12", "about 12"), "line 2, column 'tea' holds 'about 12'"),
        (T.replace("10", "10\u00b9"), "line 3, column 'coffee'"),
        (T.replace("10", "inf"), "line 3, column 'coffee' holds 'inf'"),
        (T.replace("north", '"far\nnorth"').replace("10", "ten"), "line 4, column 'coffee'"),
        (T.replace("south", "south, coast"), "Line 3 has 5 cells but the header has 4"),
        (T.replace("south", '"south'), "quotation mark on line 3"),
        ('n,q,r\n1,"x,a\n1,y,b\n', "quotation mark on line 2"),
        ("s;a;b\nx;2.5;1,5\ny;1;2\n", "two conventions"),
        (T.partition("\n")[2], "(?s)whether line 1.*header=True"),
        (T.partition("\n")[0], "no rows of data"),
        ("", "is empty"),
        ("\n\n", "no table"),
        (bytes(range(256)), "binary"),
        (gzip.compress(T.encode(), mtime=0)[:-12], "damaged"),
    ],
)
def test_bad_files_name_the_place(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_quoted_cell_may_hold_commas_and_line_breaks():
    table = read('n,address,q\n1,"1 High St, Old Town,\nKent, UK",a\n1,none,a\n1,none,b\n')
    assert table["address"][0] == "1 High St, Old Town, Kent, UK"


def test_headers_of_numbers_and_files_without_one():
    assert list(read("region,2022,2023\nnorth,5,7\nsouth,1,3\n").columns) == ["2022", "2023"]
    assert list(read(",7,3\nnorth,5,7\nsouth,1,3\n").columns) == ["7", "3"]
    assert read_noting("0,1,2\n5,3,1\n2,2,8\n", "for column names").shape == (2, 3)
    assert read_noting("5.1,3.5,a\n4.9,3.0,a\n6.3,3.3,b\n", "no column names").shape == (3, 3)
    assert read_noting(T.partition("\n")[2], "no column names", header=False).shape == (4, 3)


def test_a_row_of_questions_under_the_names_is_no_respondent():
    text = "Q1,Q2,Q3\nDo you like tea?,And coffee?,Where do you live?\n" + "yes,no,north\nno,yes,south\n" * 3
    assert read_noting(text, "left out line 2").shape == (6, 3)


def test_repeated_names_take_their_group_or_a_number():
    table = read(",Tea,,Coffee,\nregion,yes,no,yes,no\nnorth,1,2,3,4\nsouth,5,6,7,8\n")
    assert list(table.columns) == ["Tea yes", "Tea no", "Coffee yes", "Coffee no"]
    assert list(read_noting("s,a,a\nx,1,2\ny,3,4\n", "repeated").columns) == ["a", "a (2)"]


def test_row_labels():
    assert read_noting("year,a,b\n2019,1,2\n2021,3,4\n", "labels from 'year'").index.tolist() == [2019, 2021]
    assert read(",a,b\n1.1,1,2\n1.10,3,4\n").index.tolist() == ["1.1", "1.10"]
    assert read("a,b,site\n1,2,x\n3,5,y\n").index.tolist() == ["x", "y"]
    assert read(T, index=False).shape == (4, 4)
    assert read("soil,mass\nclay,1\nclay,2\nsand,4\n").index.tolist() == [0, 1, 2]
    assert read("n,zip\n1,01234\n1,01234\n2,99999\n")["zip"].tolist() == ["01234", "01234", "99999"]


def test_a_line_of_totals_under_records_is_no_record():
    records = "film,genre,takings\nAlien,horror,10\nBrazil,comedy,3\nHeat,comedy,5\n"
    assert len(read_noting(records + "Total,,18\n", "left out 'Total'")) == 3
    assert len(read_noting(records + "Average,,6\n", "left out 'Average'")) == 3
    assert len(read(records + "Average,,2\n")) == 4
    assert len(read(records + "Total Recall,,2\n")) == 4


def test_a_last_respondent_with_one_answer_is_no_footnote():
    assert len(read("soil,light,crop\nclay,sun,bean\nsand,sun,kale\nclay,,\n")) == 3
    assert len(read("soil,light,crop\nclay,sun,bean\nclay,sun,kale\nOther: peat,,kale\n")) == 3


def test_a_mistyped_name_gets_the_nearest(tmp_path):
    with pytest.raises(ValueError, match="Did you mean 'coffee'"):
        read(T, exclude=["cofee"])
    assert list(read(T.replace("10", "ten"), exclude="Coffee").columns) == ["tea", "juice"]
    (tmp_path / "drinks.csv").write_text(T)
    with pytest.raises(FileNotFoundError, match=r"Did you mean 'drinks\.csv'"):
        read_table(tmp_path / "drink.csv")


PARTS = [*',,,;;\t\n\n\n\r""| 0011.-%#', "NA", "Total", "a", "A", "yes", "2.336", "2,5", "1e999", "\0", "é", "id", "$"]


@pytest.mark.parametrize("seed", range(4))
def test_any_text_gives_a_table_or_our_own_error(seed):
    random = np.random.default_rng(seed)
    outcomes = set()
    for trial in range(150):
        parts = list(T) if trial % 2 else []
        for _ in range(random.integers(1, 6 if parts else 40)):
            at = random.integers(len(parts) + 1)
            parts[at : at + random.integers(2)] = [PARTS[random.integers(len(PARTS))]]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", OrdinateWarning)
            try:
                outcomes.add(type(read("".join(parts))))
            except ValueError as error:
                outcomes.add(raiser(error))
    assert outcomes == {pd.DataFrame, "ordinate"}


def raiser(error):
    """The package whose own `raise` statement gave the error."""
    last = pytest.ExceptionInfo.from_exception(error).traceback[-1]
    return last.frame.f_globals["__name__"].split(".")[0] if "raise " in str(last.statement) else repr(error)


@pytest.mark.parametrize("seed", range(40))
def test_a_random_table_is_found_among_random_decoration(seed):
    random = np.random.default_rng(seed)
    rows, columns = random.integers(3, 9, size=2)
    table = pd.DataFrame(random.integers(0, 4000, (rows, columns)) / 4 + 0.25, [f"site {at}" for at in range(rows)])
    table = table.add_prefix("species ")
    separator = str(random.choice([",", ";", "\t"]))
    decimal = "." if separator == "," else random.choice([".", ","])
    above = random.choice(["Table 3", "", separator * columns, "# Exported: today", f"Year{separator}2024"], seed % 4)
    below = random.choice(["Source: our survey", "", separator * columns, "* provisional"], seed % 3)
    lines = [*dict.fromkeys(above), *table.to_csv(sep=separator, decimal=decimal).splitlines(), *dict.fromkeys(below)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", OrdinateWarning)
        found = read(random.choice(["\n", "\r\n"]).join(lines))
    assert found.to_dict() == table.to_dict()
