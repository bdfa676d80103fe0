"""The summary of any ordination, section by section."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Codes, Vector, ratio
from ordinate.ordination.points import Points, dims
from ordinate.ordination.result import Ordination
from ordinate.show.description import Description
from ordinate.show.summary import Section, Summary, label_text

NOT_COMPUTED = "Percentages need every eigenvalue, and are not computed for so large a table."
_LISTED_AXES = 3
_MOST_ROTATED = 8
LISTED_POINTS = 60
_NAMED_PER_SIDE = 5
_OPPOSED_AXES = 10
_SHORT = {"position": "dim{}", "contribution %": "ctr{} %", "test value": "test{}", "cos2": "cos2 {}"}


Verdicts = Mapping[str, pd.Series]
"""For each set of points that the bootstrap tested, whether each is distinct."""


def summary_of(ordination: Ordination, description: Description, verdicts: Verdicts | None = None) -> Summary:
    notices = tuple(dict.fromkeys(notice.message for notice in ordination.notices))
    sections = [
        Section("", tuple(description.sentences)),
        *([Section("Notices", notices)] if notices else []),
        axes_section(ordination, description),
        *oppositions(ordination, verdicts),
        *table_sections(ordination, description, verdicts),
    ]
    return Summary(description.title, tuple(sections))


def shown_percentages(ordination: Ordination, shares: Vector | None = None) -> Vector:
    """Give every known axis's percentage, or NaN if its eigenvalue is not positive, to rounding, and so is no share."""
    shares = ratio(ordination.spectrum, ordination.total) if shares is None else shares
    return np.where((ordination.spectrum > 0) & (shares > 1e-12), 100 * shares, np.nan)


def largest(values: Vector, count: int | None = None) -> Codes:
    """Give the positions of the largest values, in order. Those that differ only by rounding keep their order."""
    return np.argsort(-values.round(12), kind="stable")[:count]


def axes_section(ordination: Ordination, description: Description) -> Section:
    if not ordination.count:
        return Section("Axes", ("There are no axes: the table shows no association at all.",))
    percentages = shown_percentages(ordination, description.shares)[: ordination.count]
    columns = {"eigenvalue": ordination.eigenvalues, description.percent_heading: percentages}
    table = pd.DataFrame(columns | {"cumulative %": np.cumsum(percentages)}, index=dims(ordination.count))
    sentences = description.axis_sentences or [f"The total {description.whole} is {ordination.total:.6g}."]
    more = description.axis_columns
    return Section("Axes", tuple(sentences), table if more is None else table.join(more))


def oppositions(ordination: Ordination, verdicts: Verdicts | None = None) -> list[Section]:
    """Name the points that make each of the first axes, on each side. A result with no axes gets no section."""
    sets, codebook = ordination.signed_contributions(), ordination.projection.encoding.codebook
    doubted = {side: set(map(codebook.title, passed.index[~passed])) for side, passed in (verdicts or {}).items()}
    sentences = [
        _opposition(f"{axis}, among the {noun}," if len(sets) > 1 else axis, table[axis], doubted.get(noun, ()))
        for axis in dims(min(ordination.count, _OPPOSED_AXES))
        for noun, table in sets.items()
    ]
    return [Section("What makes each axis (contributions)", tuple(sentences))] if sentences else []


def table_sections(ordination: Ordination, description: Description, verdicts: Verdicts | None = None) -> list[Section]:
    """Tabulate each set of points, and each table, that the description gives a heading."""
    tables, sections = {**ordination.tables, **ordination.signed_tables}, []
    listed = _MOST_ROTATED if ordination.projection.is_rotated else _LISTED_AXES  # Rotated axes count alike.
    for name, heading in description.headings.items() if ordination.count else ():
        if name in ordination.points:
            sections += _points_section(heading, ordination.points[name], name in (verdicts or {}))
        elif name == "components":
            sections += _components_section(heading, tables[name].iloc[:, :listed])
        elif name in tables:
            later_axes = dims(ordination.count)[listed:]
            sections += table_section(heading, tables[name].drop(columns=later_axes, errors="ignore"))
    return with_wording(sections, ordination)


def with_wording(sections: list[Section], ordination: Ordination) -> list[Section]:
    """Put the columns' wording in place of their names."""

    def titled(table: pd.DataFrame | None) -> pd.DataFrame | None:
        return None if table is None else ordination.projection.encoding.codebook.worded(table)

    return [replace(section, table=titled(section.table), whole=titled(section.whole)) for section in sections]


def _components_section(heading: str, components: pd.DataFrame) -> list[Section]:
    squares = components**2
    shares = (100 * squares / squares.sum()).set_axis([f"ctr{at + 1} %" for at in range(squares.shape[1])], axis=1)
    table = pd.concat([components, shares], axis=1)
    return table_section(heading, table, shares.max(axis=1).to_numpy(), "contribute most")


def _opposition(name: str, signed: pd.Series, doubted: Collection[Hashable]) -> str:
    average = signed.abs().sum() / max(1, np.count_nonzero(signed))
    sides = []
    for side, shares in (("negative", -signed), ("positive", signed)):
        leading = shares.iloc[largest(shares.to_numpy(), _NAMED_PER_SIDE)]
        # The far side of an axis is worth its first name even if that is below the average.
        named = leading[(leading >= average * (1 - 1e-9)) | (np.arange(len(leading)) == 0) & (leading >= 0.01)]
        if len(named):
            names = ", ".join(
                f"{label_text(label)} ({_percent(share)}{', not distinct' * (label in doubted)})"
                for label, share in named.items()
            )
            sides.append(f"{names} on the {side} side")
    if len(sides) == 2:
        return f"{name} opposes {sides[0]} to {sides[1]}."
    return f"{name} is made by {sides[0] if sides else 'many points, of which none stands out'}."


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else f"{100 * share:.1g}%"


def point_measures(points: Points, has_verdicts: bool) -> dict[str, pd.DataFrame]:
    """Give what a table says of each point on each axis, by its heading in a report.

    Test values allow neither for the number of points nor for clusters, so they give way to the bootstrap's verdicts.
    """
    measures = {"position": points.principal}
    if not points.is_supplementary:
        measures["contribution %"] = 100 * points.contributions
    elif points.z_scores is not None and not has_verdicts:
        measures["test value"] = points.test_values
    return measures | {"cos2": points.cos2}


def point_ranking(points: Points) -> tuple[pd.DataFrame, str]:
    """Give the shares by which a long table of points is cut, and the words that say so."""
    return (points.cos2, "are shown best") if points.is_supplementary else (points.contributions, "contribute most")


def _points_section(heading: str, points: Points, has_verdicts: bool) -> list[Section]:
    columns, measures = {"mass": points.weights}, point_measures(points, has_verdicts)
    for axis, name in enumerate(points.principal.columns[:_LISTED_AXES], start=1):
        columns |= {_SHORT[measure].format(axis): table[name].to_numpy() for measure, table in measures.items()}
    shares, why = point_ranking(points)
    weight = shares.to_numpy()[:, :_LISTED_AXES].sum(axis=1)
    return table_section(heading, pd.DataFrame(columns, points.labels), weight, why)


def table_section(
    heading: str, table: pd.DataFrame, weight: Vector | None = None, why: str = "weigh most", most: int = LISTED_POINTS
) -> list[Section]:
    """Cut a table to the rows with the most `weight`. An empty table gets no section."""
    if table.empty:
        return []
    if len(table) <= most:
        return [Section(heading, (), table)]
    weight = table.select_dtypes("number").abs().max(axis=1).to_numpy() if weight is None else weight
    kept = np.sort(np.argsort(-weight, kind="stable")[:most])
    return [Section(heading, (f"The {most:,} of {len(table):,} that {why}.",), table.iloc[kept])]
