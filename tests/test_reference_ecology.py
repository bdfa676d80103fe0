"""Results of vegan, and of Mirkes's DAPCA. Each case names its source, and reference/README.md gives the credits."""

import json

import numpy as np
import pandas as pd
import pytest
from r_results import FOLDER, PERMUTATIONS, assert_agrees, table

import ordinate

TESTS = {"model": "overall", "term": "sequential", "margin": "marginal", "axis": "axis"}


def first_table(case):
    X = table(case, "data")
    return X.iloc[:, 1:] if case["data"] == "dune" else X  # Its first column numbers the sites.


def constrained(case, n_components, constraints, conditions, transform):
    X, y = first_table(case), table(case, "second_table")
    model = getattr(ordinate, case["model"])(n_components, constraints=constraints, conditions=conditions)
    if case["model"] == "RDA":
        model.geometry = {"none": "euclidean", "standardize": "standardized", "hellinger": "hellinger"}[transform]
    model.fit(X, y)
    yield "columns_standard", model.columns_.standard
    yield "columns_principal", model.columns_.principal
    yield "eigenvalues", model.spectrum_
    yield "total_inertia", model.total_inertia_
    yield "residual_eigenvalues", model.residual_spectrum_[:2]
    yield "r_squared", model.r_squared_
    yield "rows_wa_principal", model.rows_.principal
    yield "rows_wa_principal", np.vstack([model.transform(X[part], y[part]) for part in (slice(5), slice(5, None))])
    yield "rows_lc_principal", model.fitted_rows_.principal
    yield "rows_lc_principal", model.fitted_points(y[::-1]).principal[::-1]
    yield "arrows", model.correlations_
    yield "vif", model.vif_
    yield "centroids_principal", model.centroids_.principal
    yield from ((f"{part}_inertia", inertia) for part, inertia in model.inertia_.items())
    for by, name in TESTS.items():
        test = ordinate.permutation_test(model, X, y, by=by, permutations=PERMUTATIONS)
        yield from ((f"test_{name}_{column.lower()}", values) for column, values in test.table.items())
        yield "adjusted_r_squared", test.adjusted_r_squared
    yield from vegan_scalings(model, len(X))


def vegan_scalings(model, n):
    """By the rules that docs/coming-from.md gives."""
    rows, columns, shares = model.rows_, model.columns_, np.sqrt(model.explained_variance_ratio_)
    if isinstance(model, ordinate.CCA):
        found = rows.principal, columns.standard, rows.standard, columns.principal
    else:
        a = ((n - 1 if model.geometry == "standardized" else n) * model.total_inertia_) ** 0.25
        sites, species = rows.standard * a / np.sqrt(n), columns.standard * a
        found = sites * shares, species, sites, species * shares
    return zip((f"vegan_scaling{kind}_{side}" for kind in "12" for side in ("sites", "species")), found, strict=True)


def envfit(case, n_components, map):
    X = first_table(case)
    model = (ordinate.CA(n_components) if map == "CA" else ordinate.PCA(n_components, standardize=False)).fit(X)
    found = ordinate.associate(model, X, table(case, "second_table"), permutations=PERMUTATIONS)
    yield "rows_standard", model.row_points(X).standard
    yield "directions_principal", found.directions
    yield "centroids_principal", found.centroids
    yield from ((name, found.table["r_squared"]) for name in ("r_squared", "factor_r_squared_principal"))
    yield from ((name, found.table["p"]) for name in ("p", "factor_p_principal"))


def dca(case, n_components, downweight):
    X, origin = first_table(case), np.array(case["expect"]["origin"]["values"])
    model = ordinate.DCA(n_components, downweight=downweight).fit(X)
    yield "rows", model.rows_.principal + origin
    yield "rows", model.transform(X) + origin
    yield "columns", model.columns_.principal + origin
    yield "eigenvalues", model.eigenvalues_
    yield "axis_lengths", model.axis_lengths_


def dapca(case, neighbors, **parameters):
    source, target = table(case, "data"), table(case, "second_table")
    X = pd.concat([source, target], ignore_index=True)
    model = ordinate.DAPCA(n_neighbors=neighbors, **parameters).fit(X, X.pop(case["label"]))
    yield "components", pd.DataFrame(model.components_.T, X.columns)
    yield "eigenvalues", model.eigenvalues_


RUNS = {"CCA": constrained, "RDA": constrained, "envfit": envfit, "DCA": dca, "DAPCA": dapca}


@pytest.mark.filterwarnings("ignore:Left out as aliased")
@pytest.mark.parametrize("path", sorted(FOLDER.glob("ecology/*.json")), ids=lambda path: path.stem)
def test_reference_case(path):
    case = json.loads(path.read_text(encoding="utf-8"))
    assert_agrees(case, RUNS[case["model"]](case, **case["params"]))
