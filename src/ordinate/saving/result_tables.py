"""A model's results as the flat tables that files hold."""

import numpy as np
import pandas as pd

from ordinate.ordination.points import Points, dims
from ordinate.ordination.result import Ordination
from ordinate.show.maps.layouts import active_numbers

_NOUNS = {"rows": "row", "supplementary_rows": "row", "components": "column"}
"""What heads labels that have no name of their own."""


def exported_points(points: Points) -> pd.DataFrame:
    """Principal coordinates, then what says how well each point is shown and how much it matters."""
    parts = [points.principal, points.masses, points.cos2.add_prefix("cos2_")]
    parts += [] if points.is_supplementary else [points.contributions.add_prefix("contribution_")]
    parts += [points.test_values.add_prefix("test_value_")] if points.z_scores is not None else []
    table = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    return table.set_axis(points.labels)


def axes_table(ordination: Ordination) -> pd.DataFrame:
    table = pd.DataFrame({"eigenvalue": ordination.eigenvalues}, pd.Index(dims(ordination.count), name="axis"))
    table = table.assign(explained_variance_ratio=ordination.ratios, cumulative=np.cumsum(ordination.ratios))
    return table if ordination.axis_figures is None else table.join(ordination.axis_figures)


def result_tables(ordination: Ordination) -> dict[str, pd.DataFrame]:
    """Every set of points and every table that has a line, by name. Those of individuals are not among them."""
    tables = {name: exported_points(points) for name, points in ordination.points.items()}
    if (numbers := active_numbers(ordination)) is not None:
        tables["columns"] = _with_numbers(tables["columns"], numbers)
    every = {**tables, **ordination.tables, **ordination.signed_tables}
    tables = {name: table for name, table in every.items() if len(table)}
    for name, table in tables.items():
        if table.index.names == [None]:
            tables[name] = table.rename_axis(_NOUNS.get(name, "column" if name in ordination.points else "variable"))
    return tables


def _with_numbers(categories: pd.DataFrame, numbers: Points) -> pd.DataFrame:
    """Numeric variables follow the categories, at their correlations, with no category, mass or test value."""
    table = exported_points(numbers).drop(columns="mass").reindex(columns=categories.columns)
    if categories.index.nlevels > 1:
        table.index = pd.MultiIndex.from_product([table.index, [""]], names=categories.index.names)
    return pd.concat([categories, table]) if len(categories) else table
