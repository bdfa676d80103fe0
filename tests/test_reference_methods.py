"""Results of FactoMineR and other packages. Each case names its source, and reference/README.md gives the credits."""

import json

import numpy as np
import pandas as pd
import pytest
from r_results import FOLDER, assert_agrees, table

import ordinate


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
        "first_partial_axes_absolute_correlations": model.partial_axes_.xs(1, level="axis").abs(),
        "inertia_ratio": fit.axis_figures["inertia ratio"],
        "correlations": model.correlations_,
        "categories_principal": pd.concat([points.principal for points in categories if points is not None]),
    } | {f"partial_rows_{name}": rows for name, rows in model.partial_rows(X[:12]).items()}


def pca_or_famd(X, n_components, standardize=True, **parameters):
    if X.select_dtypes("number").shape == X.shape:
        return ordinate.PCA(n_components, standardize=standardize, **parameters)
    return ordinate.FAMD(n_components, **parameters)


def impute(case, **parameters):
    X = table(case, "data")
    weights = X.pop(case["sample_weight"]) if "sample_weight" in case else None
    model = pca_or_famd(X, **parameters, missing="impute").fit(X, sample_weight=weights)
    in_batches = np.vstack([model.transform(X[:5]), model.transform(X[5:])])
    return {"rows_principal": in_batches, "eigenvalues": model.eigenvalues_}


def varimax(case, n_components, kaiser):
    X = table(case, "data")
    model = pca_or_famd(X, n_components, rotation="varimax_kaiser" if kaiser else "varimax").fit(X)
    return {
        "rows_standard": model.row_points(X).standard[:12],
        "variances": model.eigenvalues_,
        "squared_loadings": model.variables_,
        "correlations": model.correlations_,
        "category_mean_standard_rows": model.columns_.standard,
    }


def clusters(case, map, n_components):
    X, model = table(case, "data"), getattr(ordinate, map)(n_components)
    X = X.iloc[:, 1:] if case["data"] == "dune" else X  # Its first column numbers the sites.
    found = ordinate.Segments(model).fit(X)
    results = {"merge_costs": found.merge_costs_[:12], "k_by_within_ratio": found.n_segments_}
    for k in (3, 5):
        results[f"tree_labels_{k}"] = pd.factorize(ordinate.Segments(model, k, consolidate=False).fit(X).labels_)[0]
        if map != "CA":  # FactoMineR's k-means ignores the masses.
            results[f"unweighted_hartigan_labels_{k}"] = pd.factorize(ordinate.Segments(model, k).fit(X).labels_)[0]
    return results


def describe(case):
    found = ordinate.describe(table(case, "data"), case["label"])
    return {
        "number_v": found.numbers["test_value"],
        "number_p": found.numbers["p"],
        "category_v": found.categories["test_value"],
        "category_p": found.categories["p"],
        "eta_squared": found.variables["explained"],
        "f_test_p": found.variables["p"],
        "chi_squared_p": found.variables["p"],
    }


@pytest.mark.parametrize("path", sorted(FOLDER.glob("methods/*.json")), ids=lambda path: path.stem)
def test_reference_case(path):
    case = json.loads(path.read_text(encoding="utf-8"))
    assert_agrees(case, globals()[case["model"].lower()](case, **dict(case["params"])).items())
