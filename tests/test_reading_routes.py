"""The quick routes for many cells, and for each way of storing a column, give what the plain ones give."""

import unicodedata
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from tables import in_blocks_and_whole

from ordinate import InputError, inspect, read_table
from ordinate.linalg.arrays import looked_up
from ordinate.reading.options import Options
from ordinate.reading.scan import Scan
from ordinate.reading.vocabulary import Vocabulary

ROWS = 12_000


def assert_read_as_one_by_one(texts, options):
    quick, plain = Vocabulary.of_texts(pl.Series(texts), options), Vocabulary.one_by_one(texts, options)
    assert quick.texts.equals(plain.texts)
    np.testing.assert_array_equal(quick.kinds, plain.kinds)
    np.testing.assert_array_equal(quick.units[np.argsort(quick.figures)], plain.units)
    for decimal in ".,":
        np.testing.assert_array_equal(quick.numbers(decimal), plain.numbers(decimal))


OPTIONS = [Options(), Options(na=("1", "e", "111", "a b")), Options(decimal=","), Options(decimal=".")]


@pytest.mark.parametrize("options", OPTIONS)
def test_many_texts_mean_what_each_means_alone(options):
    parts = ["", "-", "0", "1", "12", "123", ".", ",", "e", "f", "m", "na", "kg", " ", "9" * 15]
    assert_read_as_one_by_one(list(dict.fromkeys(map("".join, product(parts, repeat=4)))), options)


@pytest.mark.parametrize("options", OPTIONS)
def test_many_amounts_dates_and_odd_figures_mean_what_each_means_alone(options):
    signs = ["", "-", "\u2212", "+$", "€ -", "#DIV/", "a\u00a0", "\uff10"]
    wholes = ["", "0", "07", "30", "2,480", "0.125", "9.875", "12.34.567", "1\u2019000", "3 000", "5.1.2020", "9" * 320]
    ends = ["", ".", ".50", ",5", "e-3", "e\u22123", "e308", "e00002", ":05", "/1/20", "\uff0e5"]
    units = ["", "%", " EUR", "!", "b", " \n"]
    assert_read_as_one_by_one(list(map("".join, product(signs, wholes, ends, units))), options)


def test_many_texts_in_any_script_are_cleaned_as_each_is_alone():
    characters = [chr(code) for code in range(2**16) if unicodedata.category(chr(code)) not in ("Cn", "Cs", "Co")]
    texts = [text for one in characters for text in (one, f"{one}a", f" e{one} {one}")]
    assert_read_as_one_by_one(texts, Options())


@pytest.mark.parametrize("width", [3, 600])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_lines_are_counted_past_cells_that_run_over_several(tmp_path, width, ending):
    comments = ['"Good, but\nslow"', "fine", '"One\n\ntwo"', "poor"] * 1000
    rows = [",".join([comment, *"7" * (width - 1)]) for comment in comments]
    lines = [",".join(f"q{at}" for at in range(width)), *rows, rows[1][:-1] + "seven", *rows]
    (path := tmp_path / "survey.csv").write_text("\n".join(lines), newline=ending)
    with pytest.raises(InputError, match=f"line 7002, column 'q{width - 1}' holds 'seven'"):
        read_table(path)
    answers = read_table(path, use="q0")["q0"]
    assert answers[:4].tolist() == ["Good, but slow", "fine", "One two", "poor"]


def test_a_late_quotation_mark_that_would_swallow_rows_is_refused(tmp_path):
    rows = ["a,1,2"] * 1000
    (path := tmp_path / "open.csv").write_text("\n".join(["x,y,z", *rows, '"b,1,2', "c,1,2", 'd",1,2', *rows]))
    with pytest.raises(InputError, match="line 1002 is not closed"):
        read_table(path)


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Paris"])
@pytest.mark.parametrize("last", ["2021-07-01 09:30:00.25", "1969-12-31 23:59:59.000000001"])
def test_times_are_spelled_as_pandas_spells_each(tmp_path, zone, last):
    times = pd.DatetimeIndex(["2021-01-05", "2021-01-05 10:00:00", None, last]).tz_localize(zone)
    pd.DataFrame({"when": times}).to_parquet(path := tmp_path / "times.parquet")
    expected = [str(time).removesuffix(" 00:00:00") for time in times.dropna()]
    assert read_table(path, index=False)["when"].dropna().tolist() == expected


@pytest.mark.parametrize("values", [bool, np.int8, float])
@pytest.mark.parametrize(("size", "most"), [(3, 2), (300, 127), (300, 299)])
def test_codes_of_any_width_and_layout_are_looked_up(values, size, most):
    random = np.random.default_rng(0)
    by_code = random.integers(-1, 5, size).astype(values)
    codes = random.integers(most + 1, size=(4, 500)).astype(np.int8 if most < 128 else np.int16)
    for part in (codes, codes.T, codes[1, ::3], codes[:, :0], codes[0, :1]):
        np.testing.assert_array_equal(looked_up(by_code, part), by_code[part], strict=True)


@pytest.mark.parametrize("rows_each", [1, 2])
def test_very_many_texts_label_the_rows_only_if_they_differ(tmp_path, rows_each):
    names = [f"R{at // rows_each}" for at in range(240_000)]
    pd.DataFrame({"person": names, "mass": 1.5}).to_csv(tmp_path / "people.csv", index=False)
    table = read_table(tmp_path / "people.csv")
    assert table.index.name == ("person" if rows_each == 1 else None)
    assert table.reset_index()["person"].tolist() == names


def test_a_late_cell_among_fractions_alone_is_read_as_an_early_one(monkeypatch):
    rows = [f"{at / 7:.4f},{-at / 3:.5f}" for at in range(600)]
    for cell in ["", "NA", "nan", "inf", "1e999", "2,5", "2.336", "$5", "9007199254740993", "1_000"]:
        data = "\n".join(["x,y", *rows[:500], f"0.5,{cell}", *rows[500:]]).encode()
        in_blocks, whole = in_blocks_and_whole(monkeypatch, data, separator=",")
        assert in_blocks == whole, cell


@pytest.fixture(scope="module")
def survey():
    random = np.random.default_rng(0)
    columns = {
        "answer": np.array(["no", "yes", None])[random.integers(3, size=ROWS)],
        "late": ["usual"] * (ROWS - 5000) + ["rare"] + ["usual"] * 4999,
        "town": [f"town {at // 40:03}" for at in range(ROWS)],
        "rating": random.integers(1, 6, ROWS).astype(np.int8),
        "extreme": random.choice([-128, 127, 0], ROWS),
        "gappy": random.choice([-3, 2, np.nan], ROWS),
        "refused": random.choice([1, 2, 999], ROWS).astype(np.int32),
        "mass": random.normal(size=ROWS),
    }
    return pd.DataFrame(columns, pd.Index([random.bytes(16).hex() for _ in range(ROWS)], name="id"))


@pytest.mark.parametrize("storage", ["dictionary", "plain", "categorical"])
@pytest.mark.parametrize("group", [500, ROWS])
def test_parquet_gives_the_same_table_however_it_is_stored(survey, tmp_path, storage, group):
    texts = dict.fromkeys(["answer", "late", "town"], "category")
    table = survey.reset_index()
    table = table.astype(texts | {"id": "category"}) if storage == "categorical" else table
    table.to_parquet(path := tmp_path / "survey.parquet", use_dictionary=storage != "plain", row_group_size=group)
    pd.testing.assert_frame_equal(read_table(path), survey.astype(texts | {"rating": np.int64, "refused": np.int64}))


def test_row_groups_may_have_more_categories_together_than_their_codes_can_count(tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    parts = [pd.DataFrame({"town": pd.Categorical([f"{side} {at % 100}" for at in range(1000)])}) for side in "NS"]
    with pq.ParquetWriter(path := tmp_path / "towns.parquet", pa.Table.from_pandas(parts[0]).schema) as writer:
        for part in parts:
            writer.write_table(pa.Table.from_pandas(part))
    assert read_table(path)["town"].tolist() == [town for part in parts for town in part["town"]]


def test_a_wide_file_is_not_loaded_again_for_each_column(tmp_path, monkeypatch):
    table = pd.DataFrame(np.random.default_rng(0).integers(10**7, size=(100, 600))).add_prefix("gene")
    table.to_csv(tmp_path / "wide.csv", index=False)
    loads, load = [], Scan._loaded
    monkeypatch.setattr("ordinate.reading.scan._CELLS_IN_MEMORY", 20_000)
    monkeypatch.setattr(Scan, "_loaded", lambda scan, kept: loads.append(kept) or load(scan, kept))
    assert (read_table(tmp_path / "wide.csv").to_numpy() == table.to_numpy()).all()
    assert len(inspect(tmp_path / "wide.csv").columns) == 600
    assert 0 < len(loads) < 100
