"""Workbooks, Parquet, SPSS, Stata and Matrix Market, and the limits on every file."""

import bz2
import gzip
import io
import lzma
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import scipy.io
import xlsxwriter
from scipy import sparse
from tables import FRAME, T, assert_clean, rows_of

from ordinate import OrdinateWarning, read_table
from ordinate.reading import limits
from ordinate.reading.opening import scanned
from ordinate.reading.options import Options
from ordinate.reading.sources import Source


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return path


@pytest.mark.parametrize(("suffix", "engine"), [("xlsx", "xlsxwriter"), ("ods", "odf")])
def test_workbooks(tmp_path, suffix, engine):
    FRAME.to_excel(tmp_path / f"t.{suffix}", startrow=2, startcol=1, engine=engine)
    assert_clean(read_table(tmp_path / f"t.{suffix}"))


def test_a_notes_sheet_first_and_numbers_stored_as_text(tmp_path):
    notes = [["Drinks survey"], ["Author", "The office"], ["Year", 2024], ["Unit", "cups"]]
    path = workbook(tmp_path / "t.xlsx", Intro=notes, Data=rows_of(str))
    with pytest.warns(OrdinateWarning, match="took the sheet 'Data'"):
        assert_clean(read_table(path))
    assert_clean(read_table(path, sheet=2))
    with pytest.raises(ValueError, match="Did you mean 'Data'"):
        read_table(path, sheet="Dta")


def test_a_stored_number_is_never_ambiguous_and_an_error_cell_never_zero(tmp_path):
    assert read_table(workbook(tmp_path / "a.xlsx", S=[["s", "a"], ["x", 2.336], ["y", 7]]))["a"].tolist() == [2.336, 7]
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows_of()):
            sheet.write_row(at, 0, row)
        sheet.write_formula(2, 2, "=1/0", None, "#DIV/0!")
    with pytest.warns(OrdinateWarning, match="row 3, column 'coffee' holds '#DIV/0!'"):
        assert np.isnan(read_table(tmp_path / "b.xlsx", blank_as_zero=True).loc["south", "coffee"])


def test_text_that_calls_itself_a_workbook(tmp_path):
    (tmp_path / "export.xls").write_text(T.replace(",", "\t"))
    assert_clean(read_table(tmp_path / "export.xls"))


def test_parquet_keeps_its_index_and_the_order_of_categories(tmp_path):
    FRAME.to_parquet(tmp_path / "t.parquet")
    assert_clean(read_table(tmp_path / "t.parquet"))
    size = pd.Categorical(["small", "large", None, "small"], ["small", "large"], ordered=True)
    pd.DataFrame({"size": size, "n": pd.array([1, None, 3, 3], "Int64")}).to_parquet(tmp_path / "s.parquet")
    table = read_table(tmp_path / "s.parquet")
    assert (list(table["size"].cat.categories), table["size"].cat.ordered) == (["small", "large"], True)
    np.testing.assert_array_equal(table["n"], [1, np.nan, 3, 3])


def test_a_parquet_folder_with_partitions_and_files_that_differ(tmp_path):
    for wave, values in (("a", [1, 1]), ("b", [2.5, 4])):
        (tmp_path / f"wave={wave}").mkdir()
        pd.DataFrame({"x": values}).to_parquet(tmp_path / f"wave={wave}" / "part.parquet")
    assert read_table(tmp_path).to_dict("list") == {"x": [1, 1, 2.5, 4], "wave": ["a", "a", "b", "b"]}


@pytest.mark.parametrize(("suffix", "write"), [("sav", pyreadstat.write_sav), ("dta", pyreadstat.write_dta)])
def test_value_labels_in_the_order_of_their_codes(tmp_path, suffix, write):
    frame = pd.DataFrame({"trust": [3, 1, 2, np.nan], "age": [30.0, 41, 30, 52]})
    write(frame, str(tmp_path / f"s.{suffix}"), variable_value_labels={"trust": {1: "none at all", 3: "complete"}})
    table = read_table(tmp_path / f"s.{suffix}")
    assert list(table["trust"].cat.categories) == ["none at all", "2", "complete"]
    assert table["trust"].cat.codes.tolist() == [2, 0, 1, -1]
    assert table["age"].tolist() == [30, 41, 30, 52]


def test_spss_measures_are_weighed_with_the_values(tmp_path):
    codes, path = np.arange(40.0) % 4, tmp_path / "s.sav"
    frame = pd.DataFrame({"all": codes, "ends": codes, "bare": codes, "many": np.arange(40.0), "half": codes / 2})
    labels = {"all": dict(enumerate("abcd")), "ends": {0: "none", 3: "much"}}
    measures = dict.fromkeys(frame, "nominal") | dict.fromkeys(labels, "scale")
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, variable_measure=measures)
    tallies = scanned(Source(path, "s"), Options()).tallies
    assert [tally.type for tally in tallies.values()] == ["answers", *["numbers"] * 4]
    assert [name for name, tally in tallies.items() if tally.is_nominal] == ["bare"]


@pytest.mark.parametrize(("record", "position"), [(0, None), (1, 0), (5, 2), (44, 4), (45, None)])
def test_the_weight_that_spss_declares_is_found_past_long_strings(tmp_path, record, position):
    frame, path = pd.DataFrame({"a": 1.0, "s": "x" * 20, "b": 2.0, "t": "y" * 300, "w": [0.5, 2]}), tmp_path / "s.sav"
    pyreadstat.write_sav(frame, path, column_labels={"a": "Seven c"}, missing_ranges={"b": [{"lo": 8, "hi": 9}]})
    data = path.read_bytes()
    path.write_bytes(data[:76] + struct.pack("=i", record) + data[80:])
    assert scanned(Source(path, "s"), Options()).contents.weight == position


def test_matrix_market_stays_sparse(tmp_path):
    matrix = sparse.coo_array(([1.0, 2.0], ([0, 899_999], [5, 99_999])), shape=(900_000, 100_000))
    scipy.io.mmwrite(tmp_path / "m.mtx", matrix)
    (tmp_path / "m.mtx.gz").write_bytes(gzip.compress((tmp_path / "m.mtx").read_bytes()))
    for name in ("m.mtx", "m.mtx.gz"):
        assert (read_table(tmp_path / name) != matrix.tocsr()).nnz == 0


@pytest.mark.parametrize(
    "start", [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15", b"$FL2", b"<stata_dta>", b"%%MatrixMarket"]
)
def test_a_damaged_file_of_any_format(start):
    with pytest.raises(ValueError, match="cannot be read as"):
        read_table(io.BytesIO(start + bytes(range(200))))


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    FRAME.to_parquet(tmp_path / "t.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImportError, match="pip install pyarrow"):
        read_table(tmp_path / "t.parquet")


UNDER_A_CAP = """
import resource, sys
from ordinate import read_table
held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 400_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        read_table(path)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is read from /proc")
def test_limits_are_met_with_a_refusal_and_little_memory(tmp_path):
    banner = "%%MatrixMarket matrix coordinate real general\n"
    files = {
        "wide.csv": ("a," * limits.COLUMNS + "a\n1,2\n", "100,001 columns"),
        "cell.csv": (f"a,b\n1,{'x' * (limits.CELL_LENGTH + 1)}\n", "line 2 is longer"),
        "tall.mtx": (f"{banner}9000000000 2 1\n1 1 1\n", "9,000,000,000 rows"),
        "promise.mtx": (f"{banner}2 2 9000000000\n1 1 1\n", "too short"),
    }
    for name, (text, _) in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "line.gz").write_bytes(gzip.compress(b"a," * 5_000_000) * 5)
    for suffix, pack in (("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress)):
        (tmp_path / f"blank.{suffix}").write_bytes(pack(b"\n" * 2_000_000) * 55)
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("CQ1000000", 1)
    with zipfile.ZipFile(workbook(tmp_path / "packed.xlsx", S=rows_of()), "a") as archive:
        archive.writestr("xl/large.xml", "")
        archive.getinfo("xl/large.xml").file_size = limits.WORKBOOK_BYTES
    expected = {name: phrase for name, (_, phrase) in files.items()}
    expected |= {"line.gz": "A line is longer", "far.xlsx": "95,000,000 cells", "packed.xlsx": "unpacks to"}
    expected |= dict.fromkeys(["blank.gz", "blank.bz2", "blank.xz"], "limit of 500 times")
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *expected], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for message, phrase in zip(done.stdout.splitlines(), expected.values(), strict=True):
        assert phrase in message
