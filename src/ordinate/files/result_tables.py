"""A model's results as the flat tables that files hold."""

import numpy as np
import pandas as pd

from ordinate.models.base import Model
from ordinate.results.points import Points, by_axis, dims


def points_table(points: Points, noun: str = "row", contributes: bool = True) -> pd.DataFrame:
    """Principal coordinates, then what says how well each point is shown and how much it matters."""
    parts = [points.principal, points.masses, points.cos2.add_prefix("cos2_")]
    parts += [points.contributions.add_prefix("contribution_")] if contributes else []
    parts += [points.test_values.add_prefix("test_value_")] if points.z_scores is not None else []
    table = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    return _named(table.set_axis(points.labels), noun)


def _named(table: pd.DataFrame, noun: str) -> pd.DataFrame:
    return table.rename_axis(noun) if table.index.names == [None] else table


def model_tables(model: Model) -> dict[str, pd.DataFrame]:
    """Every table that the model holds, by name. Those of individuals are not among them."""
    ratios = model.explained_variance_ratio_
    axes = {"eigenvalue": model.eigenvalues_, "explained_variance_ratio": ratios, "cumulative": np.cumsum(ratios)}
    eigenvalues = pd.DataFrame(axes, pd.Index(dims(model.n_components_), name="axis"))
    tables = {"eigenvalues": eigenvalues.join(getattr(model, "percentages_", eigenvalues[[]]))}
    for name in ("rows", "columns", "supplementary_rows", "supplementary_columns"):
        if (points := getattr(model, f"{name}_", None)) is not None:
            tables[name] = points_table(points, name.split("_")[-1][:-1], contributes="_" not in name)
    for name in ("variables", "supplementary_variables", "correlations"):
        if len(table := getattr(model, f"{name}_", ())):
            tables[name] = _named(table, "variable")
    if hasattr(model, "components_"):
        tables["components"] = _named(by_axis(model.components_.T, model.columns_.labels), "column")
    return tables
