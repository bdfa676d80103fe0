"""The models that tests/models keeps, and their results as numbers.

`python tests/saved_fits.py FOLDER [NAME...]` writes their files with the release that is installed.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from textbook import GARDEN, M, S, T

import ordinate
from ordinate import (
    CA,
    CCA,
    DAPCA,
    DCA,
    FAMD,
    MCA,
    MFA,
    PCA,
    RDA,
    DbRDA,
    PCoA,
    Points,
    SupervisedPCA,
    SupervisedPCACV,
    pairs,
)
from ordinate.data.codebook import Codebook, Entry

SITES = pd.DataFrame({"rain": [3, 1, 4, 2], "coast": [*"abba"]}, T.index)
WORDED = S.copy()
WORDED.attrs = Codebook({"crop": Entry("answers", "What grows")}).as_attrs()
FITS = {
    "ca": (CA(supplementary_rows=["west"]), T, None),
    "mca": (
        MCA(passive=[("crop", "leek")], supplementary_columns=["w"], supplementary_numeric=["mass", "pods"]),
        GARDEN,
        None,
    ),
    "famd": (FAMD(supplementary_columns=["crop", "w"]), GARDEN, None),
    "supervised_pca": (
        SupervisedPCA(kind=pairs.Generalized({"bean": 1}, {("bean", "kale"): 2}), geometry="mixed"),
        M,
        S["crop"],
    ),
    "supervised_pca_cv": (SupervisedPCACV(alphas=[0, 2], cv=2), M[["mass", "pods"]], S["light"]),
    "ca_subset": (CA(subset_rows=["north", "east", "west"], subset_columns=["tea", "juice"]), T, None),
    "mca_joint": (MCA(1, method="joint", missing="passive"), S.mask(np.eye(*S.shape, dtype=bool)), None),
    "ratio": (
        SupervisedPCA(kind="usual", against=pairs.WithinClasses(), shrinkage=0.1),
        M[["mass", "pods"]],
        S["crop"],
    ),
    "chi2": (SupervisedPCA(geometry="chi2"), T.assign(water=0), pd.Series([*"aabb"])),
    "pca": (PCA(supplementary_columns=["soil", "light"]), M, None),
    "imputed": (FAMD(rotation="varimax"), M.mask(np.eye(*M.shape, dtype=bool)), None),
    "cca": (CCA(), T, SITES),
    "partial_cca": (CCA(1, conditions=["rain"]), T, SITES),
    "rda": (RDA(geometry="hellinger"), T, SITES),
    "rotated": (PCA(rotation="varimax"), GARDEN[["mass", "pods", "w"]], None),
    "lone_class": (SupervisedPCA(), M[["mass", "pods"]], S["light"].astype(object).mask(M.index == 0, "Ann")),
    "passive": (MCA(passive=[("crop", "leek")]), WORDED, None),
    "crosstab": (CA(), ordinate.Crosstab(GARDEN, rows="crop", columns=["soil", "light"]), None),
    "dca": (DCA(downweight=True), T, None),
    "dapca": (DAPCA(), M[["mass", "pods"]], S["light"].mask(M.index > 6)),
    "mfa": (MFA(groups={"place": list(S), 2: ["pods", "w"]}, frequencies=[2]), GARDEN, None),
    "transformed": (CA(transformation="profile"), T, None),
    "pcoa": (PCoA(transformation="sqrt", save_table=True), T, None),
    "dbrda": (DbRDA(distance="aitchison"), T, SITES),
    "interaction": (RDA(constraints=["light*mass"]), GARDEN[["pods", "w"]], GARDEN),
}
WEIGHTS = {"mca_joint": GARDEN["w"], "chi2": [1, 2, 3, 4]}
SEGMENTED = ("imputed",)
RESULTS = """
    n_features_in_ feature_names_in_ n_components_ eigenvalues_ explained_variance_ratio_ spectrum_ total_inertia_
    rows_ columns_ supplementary_rows_ supplementary_columns_ grand_total_ chi_squared_ degrees_of_freedom_ p_value_
    variables_ supplementary_variables_ correlations_ percentages_ joint_explained_ratio_ components_ mean_ scale_
    classes_ eigenvalue_errors_ alpha_ best_score_ cv_results_ groups_ rv_ frequencies_ partial_axes_
    fitted_rows_ centroids_ vif_ inertia_ r_squared_ residual_spectrum_ axis_lengths_
""".split()  # noqa: SIM905


def fitted(name):
    model, X, y = FITS[name]
    return clone(model).fit(X, y, **({"sample_weight": WEIGHTS[name]} if name in WEIGHTS else {})), X


def flattened(name, value):
    """A result as named lists of numbers or of text."""
    if isinstance(value, Points):
        parts = ("principal", "standard", "contributions", "cos2", "test_values", "masses", "distances")
        value = {part: getattr(value, part) for part in parts if hasattr(value, part)}
    elif isinstance(value, pd.DataFrame | pd.Series):
        value = {"labels": list(map(repr, value.index)), "values": value.to_numpy()}
    if not isinstance(value, dict):
        return {name: np.ravel(value).tolist()}
    return {key: flat for part, inner in value.items() for key, flat in flattened(f"{name}.{part}", inner).items()}


def results_of(model, X):
    results = {name: getattr(model, name) for name in RESULTS if hasattr(model, name)}
    if model.ordination_.has_individuals:  # No file holds them.
        results = {name: value for name, value in results.items() if name not in ("rows_", "fitted_rows_")}
    X = X.table if isinstance(X, ordinate.Crosstab) else X
    given = {"y": SITES} if model.condition_columns() else {}
    results |= {"transform": model.transform(X, **given), "row_points": model.row_points(X, **given)}
    results["notices"] = len(model.notices_)
    if not isinstance(model, PCoA | DbRDA):
        restored = model.inverse_transform(results["transform"])
        results["inverse_transform"] = pd.DataFrame(restored).fillna("").to_dict("series")
    if isinstance(model, CA):
        results |= {"column_points": model.column_points(X), "cells": model.cells(X).fitted}
    return flattened("model", results)


def write(folder, name):
    model, X = fitted(name)
    results = results_of(model, X)
    if name in SEGMENTED:
        model = ordinate.Segments(model, 3).fit(X)
        results["segments"] = model.predict(X).tolist()
    ordinate.save(model, folder / f"{name}.npz")
    (folder / f"{name}.json").write_text(json.dumps(results) + "\n", "utf-8")


if __name__ == "__main__":
    folder, *names = sys.argv[1:]
    Path(folder).mkdir(exist_ok=True)
    for name in names or FITS:
        write(Path(folder), name)

MODELS = Path(__file__).parent / "models"
VERSION_1, VERSION_2, VERSION_3 = (MODELS / f"version{number}" for number in (1, 2, 3))
