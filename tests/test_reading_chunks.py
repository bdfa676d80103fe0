"""A file that comes in many blocks is read exactly as one that fits in the first."""

import io

import numpy as np
import pandas as pd
import pytest
from tables import ROWS, in_blocks_and_whole

from ordinate import read_table
from ordinate.reading.formats import delimited

COLUMNS = {
    "id": [f"R{at}" for at in range(ROWS)],
    "count": [str(at % 7) for at in range(ROWS)],
    "mass": [f"{at % 97 / 8}" for at in range(ROWS)],
    "answer": [("yes", "no", "NA", "")[at % 4] for at in range(ROWS)],
    "gappy": [("1", "2", "NA")[at % 3] for at in range(ROWS)],
}
LATE = [
    *["", " ", "NA", "None", "-", "oops", "YES", "2.336", "2.000", "2,5", "1e3", "1e999", "inf", "nan", "True", "007"],
    *["-99", "5+", "$5", "#N/A", "1_000", "0x1F", " 3 ", '"4"', '"a;b"', '"two\nlines"', '"open', '5" disk', "1;2"],
    *["é", "x\0", "99999999999999999999", "9007199254740993", "+4", "1.", "1D3"],
]


def text_with(**changes):
    columns = {name: cells.copy() for name, cells in COLUMNS.items()}
    for name, cells in changes.items():
        for row, cell in cells.items():
            columns[name][row] = cell
    return "\n".join(map(";".join, [columns, *zip(*columns.values(), strict=True)])) + "\n"


@pytest.mark.parametrize("column", COLUMNS)
def test_any_late_cell_gives_the_same_table_or_message(monkeypatch, column):
    for cell in LATE:
        data = text_with(**{column: {500: cell}}).encode()
        in_blocks, whole = in_blocks_and_whole(monkeypatch, data, separator=";", na=-99)
        assert in_blocks == whole, cell


@pytest.mark.parametrize(
    "text",
    [
        text_with().replace(".", ","),
        text_with().replace("\n", "\r\n\r\n"),
        text_with().replace("\n", ";\n"),
        text_with().replace("R400;", "R400;1\nR400b;"),
        text_with() + "\nSource: a survey\nTotal;1795;;;\n",
        text_with() + text_with(),
        text_with(answer=dict.fromkeys(range(0, ROWS, 2), '"yes,\nvery\nmuch"'), mass={550: "oops"}),
        text_with(count={300: "01", 400: "5+", 401: "5+"}),
    ],
    ids=range(8),
)
def test_layouts_that_change_late(monkeypatch, text):
    in_blocks, whole = in_blocks_and_whole(monkeypatch, text.encode())
    assert in_blocks == whole


def test_a_late_stray_word_is_named_with_its_line():
    with pytest.raises(ValueError, match="line 502, column 'count' holds 'oops'"):
        read_table(io.StringIO(text_with(count={500: "oops"})))


def test_a_late_accent_decides_the_encoding():
    data = ("drink,n\n" + "tea,1\ncoffee,2\n" * 30_000 + "café,3\n").encode("cp1252")
    with pytest.warns(UserWarning, match="guessed the encoding"):
        assert read_table(io.BytesIO(data))["drink"].iloc[-1] == "café"


def test_numbers_come_back_as_they_were_written(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 5000)
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=2000), "n": random.integers(-(2**40), 2**40, 2000)})
    pd.testing.assert_frame_equal(read_table(io.StringIO(table.to_csv(index=False))), table, check_exact=True)
