"""The summary of any ordination, section by section."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Vector, ratio
from ordinate.ordination.points import Points, dims
from ordinate.ordination.result import Ordination
from ordinate.show.description import Description
from ordinate.show.summary import Section, Summary, label_text

NOT_COMPUTED = "Percentages need every eigenvalue, and are not computed for so large a table."
LISTED_AXES = 3
_MOST_ROTATED = 8
LISTED_POINTS = 60
_NAMED_PER_SIDE = 5
_OPPOSED_AXES = 10


def summary_of(ordination: Ordination, description: Description) -> Summary:
    notices = tuple(dict.fromkeys(notice.message for notice in ordination.notices))
    sections = [
        Section("", tuple(description.sentences)),
        *([Section("Notices", notices)] if notices else []),
        axes_section(ordination, description),
        *oppositions(ordination),
        *table_sections(ordination, description),
    ]
    return Summary(description.title, tuple(sections))


def shown_percentages(ordination: Ordination, shares: Vector | None = None) -> Vector:
    """Of every known axis, with NaN where an eigenvalue is not positive, to rounding, and so is no share."""
    shares = ratio(ordination.spectrum, ordination.total) if shares is None else shares
    return np.where((ordination.spectrum > 0) & (shares > 1e-12), 100 * shares, np.nan)


def axes_section(ordination: Ordination, description: Description) -> Section:
    if not ordination.count:
        return Section("Axes", ("There are no axes: the table shows no association at all.",))
    percentages = shown_percentages(ordination, description.shares)[: ordination.count]
    columns = {"eigenvalue": ordination.eigenvalues, description.percent_heading: percentages}
    table = pd.DataFrame(columns | {"cumulative %": np.cumsum(percentages)}, index=dims(ordination.count))
    sentences = description.axis_sentences or [f"The total {description.whole} is {ordination.total:.6g}."]
    more = description.axis_columns
    return Section("Axes", tuple(sentences), table if more is None else table.join(more))


def oppositions(ordination: Ordination) -> list[Section]:
    """For the first axes, the points that make each, on each side. No section if there are no axes."""
    sets = ordination.signed_contributions()
    sentences = [
        _opposition(f"{axis}, among the {noun}," if len(sets) > 1 else axis, table[axis])
        for axis in dims(min(ordination.count, _OPPOSED_AXES))
        for noun, table in sets.items()
    ]
    return [Section("What makes each axis (contributions)", tuple(sentences))] if sentences else []


def table_sections(ordination: Ordination, description: Description) -> list[Section]:
    """The points and tables that the description gives a heading."""
    tables, sections = {**ordination.tables, **ordination.signed_tables}, []
    listed = _MOST_ROTATED if ordination.projection.is_rotated else LISTED_AXES  # Rotated axes count alike.
    for name, heading in description.headings.items() if ordination.count else ():
        if name in ordination.points:
            sections += points_section(heading, ordination.points[name])
        elif name == "components":
            sections += _components_section(heading, tables[name].iloc[:, :listed])
        elif name in tables:
            later_axes = dims(ordination.count)[listed:]
            sections += table_section(heading, tables[name].drop(columns=later_axes, errors="ignore"))
    return with_wording(sections, ordination)


def with_wording(sections: list[Section], ordination: Ordination) -> list[Section]:
    """With the columns' wording in place of their names."""

    def titled(table: pd.DataFrame | None) -> pd.DataFrame | None:
        return None if table is None else ordination.projection.encoding.codebook.worded(table)

    return [replace(section, table=titled(section.table), whole=titled(section.whole)) for section in sections]


def _components_section(heading: str, components: pd.DataFrame) -> list[Section]:
    shares = (100 * components**2).set_axis([f"ctr{axis + 1} %" for axis in range(components.shape[1])], axis=1)
    return table_section(heading, pd.concat([components, shares], axis=1), why="contribute most")


def _opposition(name: str, signed: pd.Series) -> str:
    average = signed.abs().sum() / max(1, np.count_nonzero(signed))
    sides = []
    for side, shares in (("negative", -signed), ("positive", signed)):
        leading = shares.iloc[np.argsort(-shares.to_numpy().round(12), kind="stable")[:_NAMED_PER_SIDE]]
        # The far side of an axis is worth its first name even if that is below the average.
        named = leading[(leading >= average * (1 - 1e-9)) | (np.arange(len(leading)) == 0) & (leading >= 0.01)]
        if len(named):
            names = ", ".join(f"{label_text(label)} ({_percent(share)})" for label, share in named.items())
            sides.append(f"{names} on the {side} side")
    if len(sides) == 2:
        return f"{name} opposes {sides[0]} to {sides[1]}."
    return f"{name} is made by {sides[0] if sides else 'many points, of which none stands out'}."


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else f"{100 * share:.1g}%"


def _points_table(points: Points, axes: int) -> pd.DataFrame:
    """Each point's mass, then for each axis its coordinate, contribution or test value, and cos2."""
    tables = {"": points.principal}
    if not points.is_supplementary:
        tables["ctr"] = 100 * points.contributions
    elif points.z_scores is not None:
        tables["test"] = points.test_values
    tables["cos2"] = points.cos2
    columns = {"mass": points.weights}
    for axis, name in enumerate(points.principal.columns[:axes], start=1):
        headings = {"": name, "ctr": f"ctr{axis} %", "test": f"test{axis}", "cos2": f"cos2 {axis}"}
        columns |= {headings[kind]: table[name].to_numpy() for kind, table in tables.items()}
    return pd.DataFrame(columns, index=points.labels)


def points_section(heading: str, points: Points, axes: int = LISTED_AXES, most: int = LISTED_POINTS) -> list[Section]:
    shares = points.cos2 if points.is_supplementary else points.contributions
    why = "are shown best" if points.is_supplementary else "contribute most"
    return table_section(heading, _points_table(points, axes), shares.to_numpy()[:, :axes].sum(axis=1), why, most)


def table_section(
    heading: str, table: pd.DataFrame, weight: Vector | None = None, why: str = "weigh most", most: int = LISTED_POINTS
) -> list[Section]:
    """A table cut to its weightiest rows, and no section for an empty one."""
    if table.empty:
        return []
    if len(table) <= most:
        return [Section(heading, (), table)]
    weight = table.select_dtypes("number").abs().max(axis=1).to_numpy() if weight is None else weight
    kept = np.sort(np.argsort(-weight, kind="stable")[:most])
    return [Section(heading, (f"The {most:,} of {len(table):,} that {why}.",), table.iloc[kept])]
