"""What R, QIIME, Excel, pandas and Arrow write is read as they mean it."""

import bz2
import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from tables import FRAME, T, assert_clean, read, read_noting, rewritten, rows_of

from ordinate import AmbiguousInputError, InputError, OrdinateWarning, read_table
from ordinate.data.codebook import Codebook
from ordinate.reading import limits

quietly = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")


def short_header(firsts, last="wild"):
    return "length,mass\n" + "".join(f"{first},{at % 2 + 7},{last}\n" for at, first in enumerate(firsts))


@pytest.mark.parametrize(
    ("firsts", "last", "likeliest"),
    [([20.5, 31.25, 18], "wild", "none"), ([20.5, 31.25, 18], "4", "none"), ([52, 17, 80], "wild", "column 1")],
)
def test_a_header_that_may_lack_its_first_name_or_its_last(firsts, last, likeliest):
    text = short_header(firsts, last)
    with pytest.raises(AmbiguousInputError) as raised:
        read(text)
    assert raised.value.doubts[0].choices[0].options == {"index": likeliest}
    assert read(text, index="none")["length"].tolist() == read(text, index=False)["length"].tolist() == firsts
    assert read(text, index="column 1")["length"].tolist() == [7, 8, 7]


@pytest.mark.parametrize(
    ("firsts", "last"),
    [([1, 2, 3], "wild"), ([4, 5, 6, 9], "wild"), (['"52"', '"17"', '"80"'], "wild"), ([5210, 17, 80], "4")],
)
@quietly
def test_the_row_names_of_r_raise_no_doubt(firsts, last):
    table = read(short_header(firsts, last))
    assert (table["length"].tolist()[:3], table.index.dtype) == ([7, 8, 7], "int64")


def from_r(rows):
    lines = (f'"{at + 1}","{at % 12 + 1}","{at % 2 + 0.5}",{at % 5},{at / 8}\n' for at in range(rows))
    return '"","block","dose","n","ph"\n' + "".join(lines)


@pytest.mark.parametrize("rows", [24, 600])
def test_quoted_numbers_beside_bare_ones_are_a_factor(rows):
    table = read_noting(from_r(rows).replace('"2","2"', '"2",NA'), "NA as missing")
    assert list(table.select_dtypes("category")) == ["block", "dose"]
    assert list(table["block"].cat.categories) == list(range(1, 13))
    assert table["block"].isna().sum() == 1
    assert table.index.tolist() == list(range(1, rows + 1))
    assert read(from_r(rows), numeric="block")["block"].dtype == "int64"


@quietly
@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("price", ["$1,159.02", "12%", "2,5", "1,250,000", "1e-5", "+3", ".5"])
def test_a_file_with_every_cell_quoted_has_no_factors(separator, price):
    table = pd.DataFrame({"shop": ["north", "south"] * 6, "visits": [1, 2, 3] * 4, "price": price})
    assert read(table.to_csv(index=False, sep=separator, quoting=1))["visits"].dtype == "int64"


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_thousands_are_not_taken_for_decimals_on_the_word_of_another_column(mark, other):
    text = f"shop;rate;sales\na;2{mark}5;800\nb;3{mark}25;1{mark}250\nc;4{mark}5;2{mark}000\n"
    with pytest.raises(AmbiguousInputError, match=f"line 3, column 'sales' holds '1{mark}250' beside whole numbers"):
        read(text)
    assert read(text, decimal=mark)["sales"].tolist() == [800, 1.25, 2]
    assert read(text.replace("800", f"8{mark}000"))["sales"].tolist() == [8, 1.25, 2]
    assert read(text.replace(f"1{mark}250", f"1{other}250").replace(f"2{mark}000", "7"))["sales"].max() == 1250


def test_bare_decimal_commas_show_that_quoted_numbers_are_a_factor():
    assert read('"block";"mass"\n' + '"1";2,5\n"2";3,25\n"1";1,5\n' * 4)["block"].dtype == "category"


@quietly
def test_an_identifier_that_grew_too_long_for_a_float_labels_the_rows():
    labels = [str(3**power) for power in (20, 22, 25, 30, 35, 36, 37, 38)]
    table = pd.DataFrame({"device": ["phone", "web"] * 4, "id_str": labels, "likes": [3, 9, 2, 2, 8, 1, 0, 4]})
    assert read(table.to_csv(index=False)).index.tolist() == labels
    assert read(table.rename(columns={"id_str": "gdp"}).to_csv(index=False))["gdp"].dtype == float


@quietly
def test_quotation_marks_that_declare_nothing():
    table = read(from_r(24), numeric=["block", "dose"])
    assert read(table.to_csv(quoting=1)).select_dtypes("category").empty
    assert read('s,a,b\nx,"1,200",3\ny,"2,500,000",4\n')["a"].tolist() == [1200, 2_500_000]
    assert read('s,a,b\nx,"1.25",3\ny,"2.5",4\n')["a"].tolist() == [1.25, 2.5]
    with pytest.raises(AmbiguousInputError, match="holds '<5'"):
        read(from_r(600).replace('"500","8"', '"500","<5"'))


@pytest.mark.parametrize(
    ("metadata", "factors"),
    [
        ('"region","block","ph"\n"north","1",5\n"south","2",6\n"east","1",8\n"west","2",7\n', ["block"]),
        ('"region","block","ph"\n"north","1","5"\n"south","2","6"\n"east","1","8"\n"west","2","7"\n', []),
        (
            "id\tblock\tph\n#q2:types\tcategorical\tnumeric\nnorth\t1\t5\nsouth\t2\t6\neast\t1\t8\nwest\t2\t7\n",
            ["block"],
        ),
        ("id\tblock\n#q2:types\tCategorical\nnorth\t1\nsouth\tb\neast\t1\nwest\t2\n", ["block"]),
    ],
)
@quietly
def test_metadata_declare_their_factors(metadata, factors):
    assert len(read(metadata)) == 4
    assert list(read(T, metadata=io.StringIO(metadata)).select_dtypes("category")) == factors


@quietly
def test_a_letter_after_a_number_is_a_unit_only_where_it_is_no_code():
    table = read("site,depth,animal,age\na,11m,1m,20s\nb,2.5m,1f,30s\nc,7 m,2m,20s\n")
    assert (table["depth"].tolist(), Codebook.of(table)["depth"].unit) == ([11, 2.5, 7], "m")
    assert (table["animal"].tolist(), table["age"].tolist()) == (["1m", "1f", "2m"], ["20s", "30s", "20s"])
    assert list(read(T.replace("tea,coffee,juice", "5m,10m,50m"))) == ["5m", "10m", "50m"]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Céréales", "Légumes"]),
        ("cp932", ["東京", "大阪"]),
        ("cp949", ["서울", "부산"]),
        ("gbk", ["苹果", "满意"]),
    ],
)
def test_a_few_letters_among_many_numbers_decide_the_encoding(encoding, names):
    text = f"site;{';'.join(names)}\n" + "".join(f"S{at};{at * 7 % 90};{at * 11 % 70}\n" for at in range(40))
    assert list(read_noting(text.encode(encoding), "guessed the encoding")) == names


@pytest.mark.parametrize("row", [' "yes",no', 'no,  "yes"', '"yes" ,no'])
def test_padded_quotation_marks_on_a_late_line(row):
    assert read("a,b\n" + "yes,no\nno,yes\n" * 300 + row + "\n").stack().nunique() == 2


def test_text_that_starts_as_a_zlib_stream_does():
    assert read("x^2,y\n" + "x^2,1\nx^2,5\n" * 300).shape == (600, 2)


@pytest.mark.parametrize("level", [1, 8])
def test_bzip2_at_any_level(level):
    assert_clean(read(bz2.compress(T.encode(), level)))
    assert read("BZh1,b\n1,2\n3,5\n").shape == (2, 2)
    with pytest.raises(InputError, match="damaged"):
        read(bz2.compress(T.encode(), level)[:20] + bytes(60))


def test_a_large_survey_stays_under_the_limit_on_expansion(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 0)
    answers = np.random.default_rng(0).choice(["Not asked in this wave", "Agree"], (2000, 20), p=[0.9, 0.1])
    assert read(bz2.compress(pd.DataFrame(answers).add_prefix("q").to_csv(index=False).encode())).shape == (2000, 20)
    with pytest.raises(InputError, match="limit of 500 times"):
        read(gzip.compress(b"\n" * 1_000_000))


def test_whole_numbers_with_an_exponent_in_matrix_market():
    banner = "%%MatrixMarket matrix coordinate integer general\n2 2 2\n"
    matrix = read(banner + "1 1 1e+05\n2 2 7\n")
    assert (matrix.dtype, matrix.diagonal().tolist()) == ("int64", [100_000, 7])
    assert read(banner + "1 1 2.5\n2 2 7\n")[0, 0] == 2.5


def excel(path, number_format="0", hidden=()):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").set_row(1, options={"hidden": True})
        sheet, style = book.add_worksheet(), book.add_format({"num_format": number_format})
        for at, row in enumerate(rows_of()):
            sheet.write_row(at, 0, row, style)
        for row in hidden:
            sheet.set_row(row, options={"hidden": True})
    return path


@pytest.mark.parametrize(
    ("shown", "units"), [("#,##0\\ _€", []), ("0_%", []), ('_-* #,##0\\ "€"_-', ["€"]), ('_("$"* #,##0_)', ["$"])]
)
@quietly
def test_padding_in_a_number_format_is_no_unit(tmp_path, shown, units):
    table = read_table(excel(tmp_path / "t.xlsx", shown))
    assert_clean(table)
    assert Codebook.of(table).units == units


def test_hidden_rows_are_kept_and_named(tmp_path):
    with pytest.warns(OrdinateWarning, match=r"kept 2 rows that the sheet hides \(row 3, 5\)"):
        assert_clean(read_table(excel(tmp_path / "t.xlsx", hidden=[2, 4, 9]), sheet=2))
    FRAME.to_excel(tmp_path / "t.ods", engine="odf")
    row = b"<table:table-row"
    data = rewritten(
        tmp_path / "t.ods", "content.xml", lambda xml: xml.replace(row, row + b' table:visibility="filter"', 2)
    )
    assert_clean(read_noting(data, r"kept 1 row that the sheet hides \(row 2\)"))


def test_an_encrypted_opendocument_file_says_so():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("META-INF/manifest.xml", "<manifest:file-entry><manifest:encryption-data/>")
        archive.writestr("content.xml", bytes(range(256)))
    with pytest.raises(InputError, match="password"):
        read(data.getvalue())


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(1990, 2010, 5, name="year"), pd.RangeIndex(4, name="n"), pd.RangeIndex(7, 11)]
)
@quietly
def test_a_range_index_in_parquet_labels_the_rows(tmp_path, index):
    table = FRAME.set_axis(index)
    table.to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.parquet"), table)
    (tmp_path / "parts").mkdir()
    table[:1].to_parquet(tmp_path / "parts" / "1.parquet")
    table[1:].to_parquet(tmp_path / "parts" / "2.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "parts"), table)


def test_parquet_files_with_different_dictionaries_keep_their_order(tmp_path):
    for at, (levels, width) in enumerate([(["low", "high"], pa.int8()), (["low", "mid", "high", "full"], pa.int32())]):
        codes = pa.array(np.arange(2000)[::-1] % len(levels), width)
        column = pa.DictionaryArray.from_arrays(codes, levels, ordered=True)
        pq.write_table(pa.table({"size": column}), tmp_path / f"{at}.parquet")
    pd.DataFrame({"size": ["mid"]}).to_parquet(tmp_path / "2.parquet")
    pl.DataFrame({"size": pl.Series(levels[::-1] * 500, dtype=pl.Enum(levels))}).write_parquet(tmp_path / "3.parquet")
    for path in (tmp_path, tmp_path / "1.parquet", tmp_path / "3.parquet"):
        assert list(read_table(path)["size"].cat.categories) == levels


FORKS = """
import io, multiprocessing, ordinate
read = ordinate.read_table
def child():
    try:
        print(read(io.StringIO("a,b\\nx,1\\ny,2\\n")).shape, flush=True)
    except ordinate.InputError as error:
        print(error, flush=True)
for _ in range(2):
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(30)
    process.kill()
    read(io.StringIO("a,b\\nx,1\\ny,2\\n"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_forked_child_reads_or_says_to_use_spawn():
    before, after = subprocess.check_output([sys.executable, "-c", FORKS], text=True).splitlines()
    assert before == "(2, 1)"
    assert '"spawn"' in after
