"""R's results in `reference/`, and ways to compare ours with them."""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent / "reference"


def as_in_r(label):
    return "=".join(label).removesuffix("(missing)") if isinstance(label, tuple) else str(label)


def table(case, key):
    text = dict.fromkeys(case.get("text", ()), "str")
    return pd.read_csv(FOLDER / f"data/{case[key]}.csv", dtype=text, keep_default_na=False, na_values="")


def assert_agrees(case, results):
    """Each (name, result) that the case has a value for, with one choice of the axes' signs."""
    shared, flips = [pair for pair in results if pair[0] in case["expect"]], None
    assert len(shared) >= 2
    for name, found in shared:
        reference = case["expect"][name]
        expected = np.array(reference["values"], dtype=float)
        if "index" in reference:
            found = found.set_axis(list(map(as_in_r, found.index))).loc[reference["index"]]
        found = np.array(found[reference["columns"]] if "columns" in reference else found, dtype=float, ndmin=1)
        if reference.get("signed"):
            flips = np.sign(np.einsum("ij,ij->j", found, expected)) if flips is None else flips
            found *= flips
        assert found.shape == expected.shape, name
        assert np.abs(found - expected).max() <= case["rtol"] * (np.abs(expected).max() or 1), name


PERMUTATIONS = pd.read_csv(FOLDER / "data/shuffles20.csv", header=None).to_numpy()
