"""Small tables as users type them, and ways to write and read them."""

import io
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest

from ordinate import CA, OrdinateWarning, read_table
from ordinate.reading.formats import delimited

T = "region,tea,coffee,juice\nnorth,12,3,5\nsouth,4,10,6\neast,2,5,13\nwest,7,7,2\n"
CLEAN = {"north": [12, 3, 5], "south": [4, 10, 6], "east": [2, 5, 13], "west": [7, 7, 2]}


def read(text, **options):
    return read_table(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


def read_noting(text, phrase, **options):
    with pytest.warns(OrdinateWarning, match=phrase):
        return read(text, **options)


def assert_clean(table):
    assert list(table.columns) == ["tea", "coffee", "juice"]
    assert table.T.to_dict("list") == CLEAN


FRAME = pd.read_csv(io.StringIO(T), index_col=0)


def rows_of(convert=int):
    return [["region", *FRAME.columns], *([name, *map(convert, row)] for name, row in CLEAN.items())]


TRIPS = pd.DataFrame(
    [[41, 22, 6, 3], [28, 37, 11, 5], [9, 33, 31, 8], [3, 7, 15, 13], [8, 2, 24, 19], [17, 12, 9, 26]],
    pd.Index(["port", "mill", "ford", "moor", "dale", "fell"], name="site"),
    ["bus", "bike", "car", "boat"],
)
OF_TRIPS = CA().fit(TRIPS).eigenvalues_
SCALE = ["disagree", "unsure", "agree"]


def survey(levels, rows=60, names="abc"):
    codes = np.random.default_rng(0).integers(len(levels), size=(rows, len(names)))
    return pd.DataFrame(np.array(levels, object)[codes], columns=list(names))


def plants(rows=20):
    values = np.random.default_rng(0).normal(50, 9, (rows, 3)).round(1)
    return pd.DataFrame(values, [f"plant {at}" for at in range(rows)], ["height", "width", "mass"])


def quietly(source, **options):
    with warnings.catch_warnings(action="ignore", category=OrdinateWarning):
        return read(source, **options) if isinstance(source, str | bytes) else read_table(source, **options)


def csv(table):
    return table.to_csv(index=False)


def rewritten(path, part, change):
    data = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(data, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))
    return data.getvalue()


ROWS = 600


def outcome(data, **options):
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        try:
            table = read_table(io.BytesIO(data), **options)
        except ValueError as error:
            return str(error), []
    return (table.to_csv(), table.dtypes.tolist()), [str(notice.message) for notice in notices]


def in_blocks_and_whole(monkeypatch, data, **options):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 4000)
    in_blocks = outcome(data, **options)
    monkeypatch.setattr(delimited, "HEAD_ROWS", 10 * ROWS)
    whole = outcome(data, **options)
    monkeypatch.undo()
    return in_blocks, whole
