"""Results of FactoMineR and other packages. Each case names its source, and reference/README.md gives the credits."""

import json

import numpy as np
import pandas as pd
import pytest
from test_reference import FOLDER, as_in_r

import ordinate


def table(case, key):
    text = dict.fromkeys(case.get("text", ()), "str")
    return pd.read_csv(FOLDER / f"data/{case[key]}.csv", dtype=text, keep_default_na=False, na_values="")


def mfa(case, n_components, groups):
    X, kinds = table(case, "data"), pd.DataFrame(groups).set_index("name")
    model = ordinate.MFA(
        n_components,
        groups=kinds["columns"].to_dict(),
        unscaled=kinds.index[kinds["kind"] == "centered"],
        frequencies=kinds.index[kinds["kind"] == "frequency"],
        supplementary_groups=kinds.index[kinds["supplementary"]],
    ).fit(X)
    fit, categories = model.ordination_, (model.columns_, model.supplementary_columns_)
    return {
        "rows_principal": model.transform(X[:12]),
        "eigenvalues": model.eigenvalues_,
        "explained_variance_ratio": model.explained_variance_ratio_,
        "group_coordinates": model.groups_,
        "group_contributions": fit.tables["group_contributions"],
        "group_cos2": fit.tables["group_cos2"],
        "rv": model.rv_,
        "inertia_ratio": fit.axis_figures["inertia ratio"],
        "correlations": model.correlations_,
        "categories_principal": pd.concat([points.principal for points in categories if points is not None]),
    } | {f"partial_rows_{name}": rows for name, rows in model.partial_rows(X[:12]).items()}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("methods/*.json")), ids=lambda path: path.stem)
def test_reference_case(path):
    case = json.loads(path.read_text(encoding="utf-8"))
    results, flips = globals()[case["model"].lower()](case, **case["params"]), None
    shared = [name for name in results if name in case["expect"]]
    assert len(shared) >= 2
    for name in shared:
        found, reference = results[name], case["expect"][name]
        expected = np.array(reference["values"], dtype=float)
        if "index" in reference:
            found = found.set_axis(list(map(as_in_r, found.index))).loc[reference["index"]]
        found = np.array(found[reference["columns"]] if "columns" in reference else found, dtype=float, ndmin=1)
        if reference.get("signed"):
            flips = np.sign(np.einsum("ij,ij->j", found, expected)) if flips is None else flips
            found *= flips
        assert found.shape == expected.shape, name
        assert np.abs(found - expected).max() <= case["rtol"] * (np.abs(expected).max() or 1), name
