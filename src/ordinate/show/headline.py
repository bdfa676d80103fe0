"""The finding: a few plain sentences that tell the result, with which a report and a deck of slides open."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Codes, Mask
from ordinate.messages import Words
from ordinate.ordination.result import Ordination
from ordinate.show.checks import AxisTests, ModelTest
from ordinate.show.description import Description
from ordinate.show.importance import ends_of_real_axis, is_shared_out, largest
from ordinate.show.layers import Layer
from ordinate.show.maps import Map
from ordinate.show.plain_words import chance, in_a_list, said, trait
from ordinate.show.sections import shown_percentages
from ordinate.show.summary import Section

MOST_LINES = 30
"""A table is told line by line if one of its sides has no more lines than this."""
_TOLD_LINES, _NAMED = 6, 3
_CLEAR_EXCESS = 1.15


def headline(
    fit: Ordination,
    description: Description,
    picture: Map | None,
    sections: Sequence[Section],
    lines: pd.DataFrame | None = None,
) -> list[Section]:
    """What was asked for beyond the map comes first. `lines` is a table of counts, to be told row by row."""
    own = [one.finding for one in sections if one.finding]
    if "r_squared" in fit.figures:
        explained = _explained(fit, next((one for one in sections if isinstance(one, ModelTest)), None))
        own = [Section("What explains the table", (explained,)), *own]
    if picture is None:
        return [*own, Section("The pattern", ("The table shows no association at all, so there is no map.",))]
    pattern = tuple(_pattern(fit, description, picture, sections, lines))
    pattern = pattern if pattern or own else ("Points that lie near each other on the map are alike.",)
    return _merged([*own, *([Section("The pattern", pattern)] if pattern else [])])


def _merged(sections: list[Section]) -> list[Section]:
    by_heading: dict[str, Section] = {}
    for section in sections:
        earlier = by_heading.get(section.heading, Section(section.heading))
        by_heading[section.heading] = replace(earlier, sentences=(*earlier.sentences, *section.sentences))
    return list(by_heading.values())


def _explained(fit: Ordination, test: ModelTest | None) -> str:
    names = fit.details.get("term_names", fit.details["terms"].encoding.columns.index)
    held, own = (list(map(said, part)) for part in np.split(names.to_numpy(), [fit.details["condition_count"]]))
    rank, share = fit.details["rank"], fit.figures["r_squared"]
    by_chance = (1 - fit.tables["inertia"]["%"].iloc[0] / 100) * rank / (rank + fit.details["freedom"])
    subject = f"{own[0]} explains" if len(own) == 1 else f"{in_a_list(own, 6)} together explain"
    text = f"{subject} {share:.1%} of the variation{f', after {in_a_list(held, 4)}' if held else ''}"
    if test is None or np.isnan(test.p_value):
        return f"{text}. Chance alone would give about {by_chance:.1%}, and the difference was not tested."
    verdict = "That is more than chance" if test.p_value <= test.level else "That is not shown to be more than chance"
    return f"{text}. {verdict} ({chance(test.p_value)})."


def _pattern(
    fit: Ordination, description: Description, picture: Map, sections: Sequence[Section], lines: pd.DataFrame | None
) -> Iterator[Words]:
    tests = next((one for one in sections if isinstance(one, AxisTests)), None)
    failed = np.zeros(fit.count, bool) if tests is None else np.maximum.accumulate(tests.p_values > tests.level)
    is_noise = any(one.is_failure for one in sections)
    if tests and not (tests.p_values <= tests.level).any() and failed.any() and "r_squared" not in fit.figures:
        p = chance(np.nanmin(tests.p_values))
        yield f"No pattern stands out from chance ({p}). The map may show only noise, so draw nothing from it."
    elif lines is not None:
        yield from _associations(lines, picture, fit)
    elif not is_noise:
        is_real = ~failed if tests is None else ~failed | (tests.p_values <= tests.level)
        shares = shown_percentages(fit, description.shares)
        for axis in (axis for axis in picture.shown_axes if is_real[axis]):
            if contrast := _contrast(picture, axis):
                has_share = not description.axis_titles and np.isfinite(shares[axis])
                share = f" ({shares[axis]:.0f}% of the variation)" if has_share and shares[axis] >= 1 else ""
                subject = {0: "The strongest pattern", 1: "The second"}.get(axis, f"That of dimension {axis + 1}")
                is_hedged = any(is_shared_out(layer, axis) for layer in picture.layers if _speaks(layer))
                yield f"{subject}{share} {contrast}{', though not each of these stands out alone' * is_hedged}."


def _associations(table: pd.DataFrame, picture: Map, fit: Ordination) -> Iterator[str]:
    """Each line with what it has most in excess in the table itself, which the map only comes close to."""
    counts, title = table.to_numpy(float), fit.projection.encoding.codebook.title
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    excess, residuals = counts / expected, (counts - expected) / np.sqrt(expected)
    # Where both sides have the same labels, as of fathers' and sons' trades, each must say which it is on.
    are_alike = not {*map(str, table.index)}.isdisjoint(map(str, table.columns))
    own, other = (f"{side.name} " * are_alike for side in (table.index, table.columns))
    is_ordinary, told = _not_distinct(table.index, picture), 0
    for at in largest((residuals**2).sum(axis=1)):
        leading = [one for one in largest(residuals[at], _NAMED) if excess[at, one] >= _CLEAR_EXCESS]
        leading = [one for one in leading if residuals[at, one] >= 0.4 * residuals[at].max()]
        if leading and not is_ordinary[at] and (told := told + 1) <= _TOLD_LINES:
            units = [" times the average", *[" times"] * _NAMED]
            traits = [
                f"{said(title(table.columns[one]))} ({excess[at, one]:.1f}{unit})"
                for one, unit in zip(leading, units, strict=False)
            ]
            yield f"{own[:1].upper()}{own[1:]}{said(title(table.index[at]))} goes with {other}{in_a_list(traits)}."
    if ordinary := [said(title(label)) for label in table.index[is_ordinary]]:
        yield f"{in_a_list(ordinary, 5)} {'is' if len(ordinary) == 1 else 'are'} not shown to differ from the average."
    elif not told:
        yield "All lie close to the average."


def _not_distinct(labels: pd.Index, picture: Map) -> Mask:
    for layer in picture.layers:
        table = picture.region_table(layer)
        if table is not None and "distinct" in table and layer.points.labels.equals(labels):
            return np.asarray(~table["distinct"].astype(bool) & table["p_value"].notna())
    return np.zeros(len(labels), bool)


def _contrast(picture: Map, axis: int) -> str:
    """What lies at the two ends of an axis. Numbers alone are told as what goes together at its positive end."""
    layers = [layer for layer in picture.layers if _speaks(layer)]
    found = [(layer, ends_of_real_axis(layer, axis)) for layer in layers]
    most = _NAMED if len(layers) < 2 else 2

    def names(side: int, layer: Layer, positions: Codes) -> list[str]:
        labels = layer.points.labels[positions[:most]]
        if layer.kind != "variables":
            return [said(layer.codebook.title(label)) for label in labels]
        return [trait(layer.codebook, label, side == 1) for label in labels]

    if all(layer.kind == "variables" for layer in layers):
        together = [name for layer, at in found for side in (1, 0) for name in names(side, layer, at[side])]
        return (
            f"is that {in_a_list(together)} go together"
            if len(together) > 1
            else f"is mostly {together[0]}"
            if together
            else ""
        )
    low, high = ([name for layer, at in found for name in names(1, layer, at[side])] for side in (0, 1))
    if low and high:
        return f"sets {in_a_list(high)} against {in_a_list(low)}"
    return f"sets {in_a_list(low or high)} apart from the rest" if low or high else ""


def _speaks(layer: Layer) -> bool:
    """Rows are too many to tell a pattern by, and supplementary points and outside variables did not make it."""
    is_added = layer.is_outside or (layer.is_supplementary and bool(layer.source))
    return layer.is_named and layer.kind in ("columns", "variables", "means") and not is_added
