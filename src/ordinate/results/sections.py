"""The sections that the models' summaries share."""

import numpy as np
import pandas as pd

from ordinate.core.arrays import Vector
from ordinate.results.points import Points, dims
from ordinate.results.summary import Section, label_text

NOT_COMPUTED = "Percentages need every eigenvalue, and are not computed for so large a table."
LISTED_AXES = 3
LISTED_POINTS = 60
_NAMED_PER_SIDE = 5


def shown_percentages(eigenvalues: Vector, ratios: Vector) -> Vector:
    """The axes' shares in percent, and NaN where an eigenvalue is not positive, to rounding, and so is no share."""
    return np.where((eigenvalues > 0) & (ratios > 1e-12), 100 * ratios, np.nan)


def axes_section(
    eigenvalues: Vector, ratios: Vector, sentences: list[str], more: pd.DataFrame | None = None
) -> Section:
    if not len(eigenvalues):
        return Section("Axes", ("There are no axes: the table shows no association at all.",))
    percentages = shown_percentages(eigenvalues, ratios)
    columns = {"eigenvalue": eigenvalues, "%": percentages, "cumulative %": np.cumsum(percentages)}
    table = pd.DataFrame(columns, index=dims(len(eigenvalues)))
    return Section("Axes", tuple(sentences), table if more is None else table.join(more))


def oppositions(*signed_contributions: tuple[str, pd.DataFrame]) -> Section:
    """For each axis, the points that make it, on each side. Each table comes with what its points are."""
    axes = signed_contributions[0][1].columns
    sentences = [
        _opposition(f"{axis}, among the {noun}," if len(signed_contributions) > 1 else axis, table[axis])
        for axis in axes[:10]
        for noun, table in signed_contributions
    ]
    return Section("What makes each axis (contributions)", tuple(sentences))


def _opposition(name: str, signed: pd.Series) -> str:
    average = signed.abs().sum() / max(1, np.count_nonzero(signed))
    sides = []
    for side, shares in (("negative", -signed), ("positive", signed)):
        leading = shares.iloc[np.argsort(-shares.to_numpy().round(12), kind="stable")[:_NAMED_PER_SIDE]]
        # The far side of an axis is worth its first name even if that is below the average.
        named = leading[(leading >= average * (1 - 1e-9)) | (np.arange(len(leading)) == 0) & (leading >= 0.01)]
        if len(named):
            names = ", ".join(f"{label_text(label)} ({share:.0%})" for label, share in named.items())
            sides.append(f"{names} on the {side} side")
    if len(sides) == 2:
        return f"{name} opposes {sides[0]} to {sides[1]}."
    return f"{name} is made by {sides[0] if sides else 'many points, of which none stands out'}."


def points_table(points: Points, axes: int | None = None, *, contributes: bool = True) -> pd.DataFrame:
    """Each point's mass, then for each axis its coordinate, contribution or test value, and cos2."""
    tables = {"": points.principal}
    if contributes:
        tables["ctr"] = 100 * points.contributions
    elif points.z_scores is not None:
        tables["test"] = points.test_values
    tables["cos2"] = points.cos2
    columns = {"mass": points.weights}
    for axis, name in enumerate(points.principal.columns[:axes], start=1):
        headings = {"": name, "ctr": f"ctr{axis} %", "test": f"test{axis}", "cos2": f"cos2 {axis}"}
        columns |= {headings[kind]: table[name].to_numpy() for kind, table in tables.items()}
    return pd.DataFrame(columns, index=points.labels)


def points_section(heading: str, points: Points | None, *, contributes: bool = True) -> list[Section]:
    if points is None or not len(points):
        return []
    table = points_table(points, LISTED_AXES, contributes=contributes)
    weight = (points.contributions if contributes else points.cos2).iloc[:, :LISTED_AXES].sum(axis=1)
    return table_section(heading, table, weight.to_numpy(), "contribute most" if contributes else "are shown best")


def table_section(
    heading: str, table: pd.DataFrame, weight: Vector | None = None, why: str = "weigh most"
) -> list[Section]:
    """A table cut to its weightiest rows, and no section for an empty one."""
    if table.empty:
        return []
    if len(table) <= LISTED_POINTS:
        return [Section(heading, (), table)]
    weight = table.select_dtypes("number").abs().max(axis=1).to_numpy() if weight is None else weight
    kept = np.sort(np.argsort(-weight, kind="stable")[:LISTED_POINTS])
    return [Section(heading, (f"The {LISTED_POINTS} of {len(table):,} that {why}.",), table.iloc[kept])]
