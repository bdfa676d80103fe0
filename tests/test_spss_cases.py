"""The numbers of a large SPSS file are taken from its bytes, and must be those that pyreadstat gives."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import ordinate
from ordinate.reading.formats import labelled
from ordinate.reading.formats.spss_cases import Layout

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
ASKING = np.frombuffer(bytes([253] * 6 + [16, 64]), "<f8")[0]
"""A number whose own bytes are the code for a number that is written out."""


def survey(path, **writing):
    random, rows = np.random.default_rng(0), 301
    frame = pd.DataFrame(
        {
            "rating": random.choice([1, 2, 3, 9, np.nan], rows),
            "name": random.choice(["", "Zoë", "a name that takes several slots"], rows),
            "size": random.choice([ASKING, -99, -100, 151, 152, 0.5, 1e300, np.nan], rows),
            "essay": random.choice(["", "word " * 70], rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(9, size=rows), "D"),
            "empty": np.nan,
            "income": random.normal(size=rows),
        }
    )
    labels, missing = {"rating": {1: "low", 2: "the middle", 3: "highest"}}, {"rating": [9]}
    missing["income"] = [{"lo": -9, "hi": -1}]
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges=missing, note="A note.", **writing)
    return path


@pytest.mark.parametrize("writing", [{}, {"row_compress": True}, {"compress": True}])
def test_both_routes_give_the_same_table(tmp_path, monkeypatch, writing):
    path = survey(tmp_path / "a.sav", **writing)
    expected = ordinate.read_table(path)
    monkeypatch.setattr(labelled, "_MANY_CELLS", 0)
    found = ordinate.read_table(path)
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert found.attrs == expected.attrs
    with path.open("rb") as stream:
        assert (Layout.of(stream).numbers(stream) is None) == ("compress" in writing)


@pytest.mark.parametrize("writing", [{}, {"row_compress": True}])
def test_a_file_that_is_cut_short_is_refused(tmp_path, monkeypatch, writing):
    path = survey(tmp_path / "a.sav", **writing)
    path.write_bytes(path.read_bytes()[:-2_003])
    monkeypatch.setattr(labelled, "_MANY_CELLS", 0)
    with pytest.raises(ordinate.InputError, match="SPSS"):
        ordinate.read_table(path)
