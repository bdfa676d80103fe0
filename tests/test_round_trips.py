"""Any small table reads back as itself from any format, and any small text gives a table or an error of our own."""

import bz2
import gzip
import io
import lzma
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import scipy.io
from generated import examples
from hypothesis import assume, example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from ordinate import AmbiguousInputError, InputError, read_table
from ordinate.reading.formats.delimited import _Body, _CsvRows
from ordinate.reading.options import Options

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")


# Three letters at the start keep a word from being a number, a marker of a gap, or "Total".
WORDS = st.builds(
    lambda stem, rest: " ".join((stem + rest).split()),
    st.sampled_from(["oak", "elm", "x^y", "été", "東京都"]),
    st.text("abz019 ,;|\"'-#é", max_size=6),
)
WHOLE = st.integers(-(10**9), 10**9) | st.integers(0, 5)
FRACTIONS = st.builds(lambda digits, places: digits / 10**places, st.integers(-(10**7), 10**7), st.integers(0, 9))


@st.composite
def tables(draw, names=WORDS):
    """Rows under text labels, with columns of whole numbers, fractions and answers. Only the first row has no gap."""
    labels = draw(st.lists(WORDS, min_size=2, max_size=8, unique=True))
    columns = {}
    for name in draw(st.lists(names.filter(lambda name: name not in labels), min_size=2, max_size=5, unique=True)):
        answers = st.lists(WORDS.filter(lambda word, name=name: word != name), min_size=2, max_size=3, unique=True)
        if are_answers := draw(st.booleans()):
            first = draw(answers)
            cells, first = st.sampled_from(first), first[:2]  # One answer among gaps would be a tick box.
        else:
            cells = draw(st.sampled_from([WHOLE, FRACTIONS]))
            first = [draw(cells), draw(cells)]
        rest = draw(
            st.lists(cells | st.none() if columns else cells, min_size=len(labels) - 2, max_size=len(labels) - 2)
        )
        columns[name] = pd.Series(first + rest, dtype=object if are_answers else None)
    return pd.DataFrame(columns).set_axis(pd.Index(labels, name="site"))


def cells_of(table):
    return table.astype(object).where(table.notna(), None).reset_index().to_dict("split")


def read_back(write, name, decimal="."):
    """Only the decimal mark may be in doubt, as it is where the only fraction is like 2.336."""
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, name))
        try:
            return read_table(path)
        except AmbiguousInputError as error:
            if error.doubts[0].kind != "decimal_mark":
                raise
            return read_table(path, decimal=decimal)


@examples(40)
@given(
    tables(),
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", "|,", ",,"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([bytes, gzip.compress, lzma.compress, partial(bz2.compress, compresslevel=3)]),
)
def test_delimited_text(table, marks, encoding, ending, pack):
    # With a semicolon among the names and as many on each line, there is no telling it from a separator.
    assume(marks[0] in ";\t" or ";" not in "".join(table))
    data = pack(table.to_csv(sep=marks[0], decimal=marks[1], lineterminator=ending).encode(encoding))
    assert cells_of(read_back(lambda path: path.write_bytes(data), "t.csv", marks[1])) == cells_of(table)


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "parquet"])
@examples(15)
@given(table=tables())
def test_workbooks_and_parquet(suffix, table):
    engine = {"xlsx": "xlsxwriter", "ods": "odf", "parquet": "pyarrow"}[suffix]
    write = partial(table.to_parquet if suffix == "parquet" else table.to_excel, engine=engine)
    assert cells_of(read_back(write, f"t.{suffix}")) == cells_of(table)


@pytest.mark.parametrize(("suffix", "write"), [("sav", pyreadstat.write_sav), ("dta", pyreadstat.write_dta)])
@examples(15)
@given(table=tables(st.text("abcxyz", min_size=3, max_size=6)))
def test_spss_and_stata(suffix, write, table):
    assert cells_of(read_back(partial(write, table.reset_index()), f"t.{suffix}")) == cells_of(table)


@examples(25)
@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2), elements=WHOLE)
    | arrays(float, array_shapes(min_dims=2, max_dims=2), elements=FRACTIONS),
    st.sampled_from([np.asarray, sparse.coo_array]),
)
def test_matrix_market(matrix, layout):
    found = read_back(lambda path: scipy.io.mmwrite(path, layout(matrix)), "t.mtx")
    np.testing.assert_array_equal(found.toarray(), matrix)


PARTS = [
    *',,,;;\t\n\n\n\r""| 0011.-%#',
    "NA",
    "Total",
    "a",
    "A",
    "2.336",
    "2,5",
    "1e999",
    "\0",
    "é",
    "id",
    "$",
    "x^",
    "5m",
]
PARTS += ['"1"', "#q2:types", "categorical", "\u00b2", "\ufeff"]


@examples(100)
@given(
    st.lists(st.sampled_from(PARTS), max_size=40).map("".join).map(str.encode) | st.binary(max_size=40), st.booleans()
)
@example(b"\xef\xbb\xbf", False)
@example("é\n,\0".encode(), False)
def test_any_text_gives_a_table_or_an_input_error(data, transpose):
    try:
        table = read_table(io.BytesIO(data), transpose=transpose)
    except InputError as error:
        assert str(error).strip()  # noqa: PT017  Either outcome is right.
    else:
        assert len(table) > 0
        assert table.columns.is_unique


QUOTED = ['"', '""', '"a"', '"a,b"', '"a\nb"', '"a,\r\n\r\nb"', '"a,b\nc"']
CELLS = st.lists(st.sampled_from([*QUOTED, " ", "\t", "\r", "a", "1", "x^", "\0"]), max_size=2).map("".join)


@pytest.mark.parametrize("width", [2, 500])
@examples(100)
@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=3), ending=st.sampled_from(["\n", "\r\n"]))
def test_a_block_that_polars_takes_is_split_as_the_csv_module_splits_it(width, rows, ending):
    block = "".join(",".join([row[0], *"7" * (width - 2), row[1]]) + ending for row in rows).encode()
    body = _Body(",", width, [], Options(), ())
    if split := body.split(block):
        [chunk] = body.checked(*_CsvRows(",", io.StringIO(block.decode(), newline=None)).take(100))
        quick, last = split.chunk(0)
        assert (quick.lines.tolist(), last) == (chunk.lines.tolist(), block.count(b"\n"))
        assert [quick.row(at) for at in range(len(chunk))] == [chunk.row(at) for at in range(len(chunk))]
