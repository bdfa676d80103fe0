"""The tables of a report: every kept axis, in words that need no Python, and narrow enough to print."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Integral, Real

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Mask
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination
from ordinate.show.description import Description
from ordinate.show.maps.layers import Layer
from ordinate.show.maps.layouts import active_numbers
from ordinate.show.regions import PointTests
from ordinate.show.sections import point_measures, point_ranking, table_section, with_wording
from ordinate.show.summary import Section, cell_text, label_text

_MOST_ROWS, _MOST_CELLS = 1_000, 100_000
_WIDEST = 10
TERMS = {
    "eigenvalue": "How much an axis shows. Its percentage is its share of all axes together.",
    "inertia": "All the variation in the table: how far its rows, together, lie from the average.",
    "position": "Where a point lies on an axis: negative on the left or at the bottom.",
    "mass": "A point's share of the data. A light point can lie far out by chance.",
    "contribution": "How much of an axis a point or variable makes. Those of all rows, or all columns, sum to 100%.",
    "cos2": "How well an axis shows a point, from 0 (not at all) to 1 (wholly).",
    "correlation": "How closely a variable follows an axis, from -1 to 1. This is what its arrow shows.",
    "weight": "What a variable is multiplied by to compute an axis. Where variables rise together, an axis may "
    "subtract one from another, so a weight can have the opposite sign to the correlation.",
    "test value": "How many standard errors a category lies from the average. It ranks categories, and is no "
    "verdict: among many, or in clustered data, some pass 2 by chance alone.",
    "eta squared": "How much of an axis the categories of a variable account for, from 0 to 1.",
    "r squared": "How much of an axis and a variable is common to both, from 0 to 1.",
    "R squared": "How much of all the variation a constraint explains, from 0 to 1.",
    "mean distance": "How far the rows of a group lie from its centre, on average.",
    "p": "How often chance alone would give so strong a result. Under 0.05 is the usual bar.",
    "df": "Degrees of freedom: how many separate things are tested.",
    "F": "What a constraint explains, against what is left unexplained, for each degree of freedom.",
    "base": "How many individuals or counts a point rests on.",
    "distinct": "Whether a point differs from the average by more than chance, allowing for the number of points.",
}


@dataclass(frozen=True)
class PrintedTable:
    """Some columns of a table, as text."""

    axes: list[tuple[str, int]]
    """The axis over each run of headings, if they have one, and how many it spans."""
    headings: list[str]
    rows: list[tuple[str, ...]]
    ranks: list[str]
    """For each column of numbers, the ranks of its unrounded values, by which the page sorts it."""


def full_tables(ordination: Ordination, description: Description, layers: Sequence[Layer]) -> list[Section]:
    """Tabulate each result that the description gives a heading, and the drawn points that the model does not keep."""
    tables, sections = {**ordination.tables, **ordination.signed_tables}, []
    titles = _side_titles(layers)
    verdicts = {layer.source: ~layer.is_doubted for layer in layers if layer.is_doubted is not None}
    for name, heading in description.headings.items():
        if name in ordination.points:
            sections += _of_points(titles.get(name, heading), ordination.points[name], verdicts.get(name))
        elif name == "components":
            shares = 100 * tables[name] ** 2 / (tables[name] ** 2).sum()
            table = _by_axis({"weight": tables[name], "contribution %": shares})
            sections += _cut("Weights and contributions", table, shares, "contribute most")
        elif name == "correlations" and name in tables:
            parts = {"correlation": tables[name]}
            if (numbers := active_numbers(ordination)) is not None:
                parts["contribution %"] = 100 * numbers.contributions.reindex(tables[name].index)
            sections += _cut(heading, _by_axis(parts), tables[name] ** 2, "correlate most")
        elif name in tables:
            sections += table_section(heading, tables[name], most=_MOST_ROWS)
    rows = (layer for layer in layers if layer.is_named and layer.kind in ("rows", "individuals"))
    listed = {section.heading for section in sections}
    added = (layer for layer in rows if not layer.source and not layer.are_centroids and layer.title not in listed)
    return [
        *with_wording(sections, ordination),
        *(part for layer in added for part in _of_points(layer.name, layer.points)),
    ]


def with_side_named(section: Section, layers: Sequence[Layer]) -> Section:
    """Head the tests of some points with what the legend calls them."""
    if isinstance(section, PointTests) and (title := _side_titles(layers).get(section.side)):
        return replace(section, heading=f"Which differ from the average: {title}")
    return section


def _side_titles(layers: Sequence[Layer]) -> dict[str, str]:
    """What the legend calls each set of the ordination's points, by its name there."""
    rows = {"rows": layers[0].title} if layers[0].kind == "rows" and not layers[0].are_centroids else {}
    return rows | {layer.source: layer.title for layer in layers if layer.source}


def _of_points(heading: str, points: Points, distinct: Mask | None = None) -> list[Section]:
    table = _by_axis(point_measures(points, distinct is not None))
    table.insert(0, ("", "mass %"), 100 * points.weights)
    if distinct is not None:
        table.insert(0, ("", "distinct"), distinct)
    return _cut(heading, table, *point_ranking(points))


def _by_axis(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    first = next(iter(parts.values()))
    columns = {(axis, name): table[axis].to_numpy() for axis in first.columns for name, table in parts.items()}
    return pd.DataFrame(columns, first.index)


def _cut(heading: str, table: pd.DataFrame, shares: pd.DataFrame, why: str) -> list[Section]:
    most = min(_MOST_ROWS, max(_MOST_CELLS // max(table.shape[1], 1), 20))
    return table_section(heading, table, shares.to_numpy().max(axis=1, initial=0), why, most)


def blocks(table: pd.DataFrame | None) -> Iterator[PrintedTable]:
    """A wide table is cut between axes, and each part has the names again."""
    if table is None:
        return
    names = list(map(label_text, table.index))
    columns = [(*_heading(heading), table.iloc[:, at]) for at, heading in enumerate(table.columns)]
    parts: list[list[tuple[str, str, pd.Series]]] = [[]]
    for axis, alike in groupby(columns, lambda column: column[0]):
        for together in [list(alike)] if axis else ([column] for column in alike):
            if len(parts[-1]) + len(together) > _WIDEST:
                parts.append([])
            parts[-1] += together
    for part in filter(None, parts):
        axes = [(axis, len(list(alike))) for axis, alike in groupby(axis for axis, _, _ in part)]
        cells = zip(names, *(_cells(heading, values) for _, heading, values in part), strict=True)
        ranks = [_ranks(values) for _, _, values in part]
        yield PrintedTable(axes, [heading for _, heading, _ in part], list(cells), ranks)


def _ranks(values: pd.Series) -> str:
    """List the ranks between commas, with none for a gap. A column of words has no list."""
    numbers = pd.Series([float(value) if isinstance(value, Real) else np.nan for value in values.tolist()])
    ranks = ("" if np.isnan(rank) else f"{rank:.0f}" for rank in numbers.rank(method="dense"))
    return ",".join(ranks) if numbers.notna().any() else ""


def _heading(heading: object) -> tuple[str, str]:
    """The axis that a column belongs to, if it shares one with others, and its own heading."""
    axis, own = (heading[0], heading[1:]) if isinstance(heading, tuple) else ("", heading)
    return label_text(axis), label_text(own)


def _cells(heading: str, values: pd.Series) -> list[str]:
    """Write a column with enough digits that no mass, and no whole column, reads as zero."""
    largest = values.abs().max() if values.dtype.kind == "f" else np.nan

    def text(value: object) -> str:
        if isinstance(value, Integral) or not isinstance(value, Real) or np.isnan(number := float(value)):
            return cell_text(value, heading)
        if heading == "p":
            return "<0.001" if number < 0.001 else f"{number:.3f}"
        if heading == "eigenvalue":
            return f"{number:,.0f}" if 1e3 <= abs(number) < 1e9 else f"{number:z.4g}"
        if heading == "mass %":
            return f"{number:.1f}" if number >= 1 else np.format_float_positional(number, 2, False, False, "-")
        if heading.endswith("%"):
            return "<0.1" if 0 < number < 0.05 else f"{number:z.1f}"
        return f"{number:z.3g}" if 1e-12 < largest < 0.02 and heading != "cos2" else cell_text(number, heading)

    return list(map(text, values.tolist()))


def terms(sections: Sequence[Section], whole: str) -> dict[str, str]:
    """Explain the terms that the headings use, and the `whole` that the percentages are of."""
    used = [
        text
        for section in sections
        if section.table is not None
        for text in (section.heading, *(_heading(heading)[1] for heading in section.table.columns))
    ]
    return {term: meaning for term, meaning in TERMS.items() if re.search(rf"\b{term}\b", "\n".join([whole, *used]))}
