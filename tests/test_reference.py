"""Results of R's ca and FactoMineR, and of the pair sum taken term by term. reference/README.md gives the credits."""

import json
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from r_results import FOLDER, as_in_r

import ordinate


def fitted(case):
    is_table = case["model"] == "CA"
    text = dict.fromkeys(case.get("text", ()), "str")
    data = pd.read_csv(FOLDER / f"data/{case['data']}.csv", dtype=text, keep_default_na=False, na_values="")
    if is_table:
        data = data.set_index(data.columns[0]).rename(index=str)
    parameters = case["params"]
    if isinstance(parameters.get("kind"), dict):
        parameters["kind"] = getattr(ordinate.pairs, parameters["kind"]["pairs"])(**parameters["kind"]["args"])
    beside = {name: data.pop(case[key]) for name, key in (("y", "label"), ("sample_weight",) * 2) if case.get(key)}
    return getattr(ordinate, case["model"])(**parameters).fit(data, **beside), data


@pytest.mark.parametrize("path", sorted(FOLDER.glob("cases/*.json")), ids=lambda path: path.stem)
def test_reference_case(path):
    case = json.loads(path.read_text(encoding="utf-8"))
    model, data = fitted(case)
    flips = None
    for name, reference in case["expect"].items():
        expected = np.array(reference["values"], dtype=float)
        found = (
            model.transform(data)[: len(expected)] if name == "transform" else reduce(getattr, name.split("."), model)
        )
        if "index" in reference:
            positions = {as_in_r(label): at for at, label in enumerate(found.index)}
            found = found.iloc[[positions[label] for label in reference["index"]]]
        found = np.array(found, dtype=float, ndmin=1)
        if reference.get("signed"):
            # R points an axis either way, but the same way in all of a model's tables.
            flips = np.sign(np.einsum("ij,ij->j", found, expected)) if flips is None else flips
            found *= flips
        assert found.shape == expected.shape, name
        assert np.abs(found - expected).max() <= case["rtol"] * np.abs(expected).max(), name
