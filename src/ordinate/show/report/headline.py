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
from ordinate.show.maps.importance import ends_of_real_axis, is_shared_out
from ordinate.show.maps.layers import Layer
from ordinate.show.maps.map import Map
from ordinate.show.maps.verdicts import TermTests
from ordinate.show.sections import largest, shown_percentages
from ordinate.show.summary import Section, first_of
from ordinate.show.wording import in_a_list, in_quotes, p_text, trait

MOST_TOLD = 30
"""A table is told row by row, or column by column, if it has no more of them than this."""
_TOLD_ROWS, _NAMED = 6, 3
_CLEAR_EXCESS = 1.15
_WORTH_TELLING = 0.2
"""An axis that was not tested is told only if it holds this much beside the first."""


def headline(
    fit: Ordination,
    description: Description,
    picture: Map | None,
    sections: Sequence[Section],
    counts: pd.DataFrame | None = None,
) -> list[Section]:
    """Give the finding. What was asked for beyond the map comes first, and a table of `counts` is told row by row."""
    is_noise = any(one.is_failure for one in sections)
    # Where the constraints fail together, it adds nothing that each fails alone.
    told = (one for one in sections if not (is_noise and isinstance(one, TermTests) and not one.passed.any()))
    own = [one.finding for one in told if one.finding]
    if "r_squared" in fit.figures:
        explained = _explained(fit, first_of(ModelTest, sections))
        own = [Section("What explains the table", (explained,)), *own]
    if picture is None:
        return [*own, Section("The pattern", ("The table shows no association at all, so there is no map.",))]
    pattern = tuple(_pattern(fit, description, picture, sections, counts))
    pattern = pattern if pattern or own else ("Points that lie near each other on the map are alike.",)
    return _merged([*own, *([Section("The pattern", pattern)] if pattern else [])])


def _merged(sections: list[Section]) -> list[Section]:
    by_heading: dict[str, Section] = {}
    for section in sections:
        earlier = by_heading.get(section.heading, Section(section.heading))
        by_heading[section.heading] = replace(earlier, sentences=(*earlier.sentences, *section.sentences))
    return list(by_heading.values())


def term_names(fit: Ordination) -> tuple[pd.Index, pd.Index]:
    """Give the terms of the conditions, and those of the constraints. Without interactions, these are the variables."""
    names = fit.details.get("term_names", fit.details["terms"].encoding.columns.index)
    count = fit.details["condition_count"]
    return names[:count], names[count:]


def explained_by_chance(fit: Ordination) -> float:
    """Give the share of the inertia that as many random constraints would explain, of what the conditions leave."""
    rank, left = fit.details["rank"], 1 - fit.tables["inertia"]["inertia"]["conditioned"] / fit.total
    return float(left * rank / (rank + fit.details["freedom"]))


def _explained(fit: Ordination, test: ModelTest | None) -> str:
    held, own = (list(map(in_quotes, names)) for names in term_names(fit))
    share = fit.figures["r_squared"]
    subject = f"{own[0]} explains" if len(own) == 1 else f"{in_a_list(own, 6)} together explain"
    text = f"{subject} {share:.1%} of the variation{f', after {in_a_list(held, 4)}' if held else ''}"
    if test is None or np.isnan(test.p_value):
        return (
            f"{text}. Chance alone would give about {explained_by_chance(fit):.1%}, and the difference was not tested."
        )
    verdict = "That is more than chance" if test.p_value <= test.level else "That is not shown to be more than chance"
    return f"{text}. {verdict} ({p_text(test.p_value)})."


def _pattern(
    fit: Ordination, description: Description, picture: Map, sections: Sequence[Section], counts: pd.DataFrame | None
) -> Iterator[Words]:
    tests = first_of(AxisTests, sections)
    failed = np.zeros(fit.count, bool) if tests is None else np.maximum.accumulate(tests.p_values > tests.level)
    is_noise = any(one.is_failure for one in sections)
    if tests and not (tests.p_values <= tests.level).any() and failed.any() and "r_squared" not in fit.figures:
        p = p_text(np.nanmin(tests.p_values))
        passed = [one for one in picture.layers if one.is_doubted is not None and not one.is_doubted.all()]
        if any(map(_speaks, passed)):
            yield f"No axis stands out from chance ({p}), but some points do. Read only those that are not pale."
        elif any(one.is_overlay for one in passed):
            yield f"No axis stands out from chance by itself ({p}), so read only how the map goes with other variables."
        else:
            yield f"No pattern stands out from chance ({p}). The map may show only noise, so draw nothing from it."
    elif counts is not None:
        yield from _associations(counts, picture, fit)
    elif not is_noise:
        shares = shown_percentages(fit, description.shares)
        for axis in picture.shown_axes:
            has_share = not description.axis_titles and np.isfinite(shares[axis])
            # Even random constraints make axes, so only a test can vouch for any but their first.
            is_slight = "r_squared" in fit.figures or (has_share and shares[axis] < _WORTH_TELLING * shares[0])
            is_told = (tests and tests.is_real(axis)) or not (failed[axis] or (axis and is_slight))
            if is_told and (contrast := _contrast(picture, axis)):
                share = f" ({shares[axis]:.0f}% of the variation)" if has_share and shares[axis] >= 1 else ""
                subject = {0: "The strongest pattern", 1: "The second"}.get(axis, f"That of dimension {axis + 1}")
                is_hedged = any(is_shared_out(layer, axis) for layer in picture.layers if _speaks(layer))
                hedge = ", though not each of these stands out alone" if is_hedged else ""
                yield f"{subject}{share} {contrast}{hedge}."


def _associations(table: pd.DataFrame, picture: Map, fit: Ordination) -> Iterator[str]:
    """Name what each row has most in excess in the table itself, which the map only comes close to."""
    counts, title = table.to_numpy(float), fit.projection.encoding.codebook.title
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    excess, residuals = counts / expected, (counts - expected) / np.sqrt(expected)
    # Where both sides have the same labels, as of fathers' and sons' trades, each must say which it is on.
    are_alike = not {*map(str, table.index)}.isdisjoint(map(str, table.columns))
    own, other = (f"{side.name} " if are_alike else "" for side in (table.index, table.columns))
    (doubted_rows, doubted_columns), sentences = _doubted_sides(table, picture), []
    for at in largest((residuals**2).sum(axis=1)):
        is_clear = (excess[at] >= _CLEAR_EXCESS) & (residuals[at] >= 0.4 * residuals[at].max()) & ~doubted_columns
        leading = [one for one in largest(residuals[at], _NAMED) if is_clear[one]]
        if leading and not doubted_rows[at]:
            units = [" times the average", *[" times"] * _NAMED]
            traits = [
                f"{in_quotes(title(table.columns[one]))} ({excess[at, one]:.1f}{unit})"
                for one, unit in zip(leading, units, strict=False)
            ]
            subject = f"{own[:1].upper()}{own[1:]}{in_quotes(title(table.index[at]))}"
            sentences.append(f"{subject} goes with {other}{in_a_list(traits)}.")
    yield from sentences[:_TOLD_ROWS]
    doubted = table.index[doubted_rows] if sentences or doubted_rows.any() else table.columns[doubted_columns]
    if names := [in_quotes(title(label)) for label in doubted]:
        yield f"{in_a_list(names, 5)} {'is' if len(names) == 1 else 'are'} not shown to differ from the average."
    elif not sentences:
        yield "All lie close to the average."


def _doubted_sides(table: pd.DataFrame, picture: Map) -> list[Mask]:
    """Mark the rows and the columns that the map draws pale. The table may be the transpose of the fitted one."""
    rows, columns = (next(one for one in picture.layers if one.source == side) for side in ("rows", "columns"))
    layers = (rows, columns) if rows.points.labels.equals(table.index) else (columns, rows)
    return [np.zeros(len(layer), dtype=bool) if layer.is_doubted is None else layer.is_doubted for layer in layers]


def _contrast(picture: Map, axis: int) -> str:
    """Say what lies at the two ends of an axis. Numbers alone are told as what goes together at its positive end."""
    layers = [layer for layer in picture.layers if _speaks(layer)]
    found = [(layer, ends_of_real_axis(layer, axis)) for layer in layers]
    most = _NAMED if len(layers) < 2 else 2

    def names(side: int, layer: Layer, positions: Codes) -> list[str]:
        labels = layer.points.labels[positions[:most]]
        if layer.kind != "variables":
            return [in_quotes(layer.codebook.title(label)) for label in labels]
        return [trait(layer.codebook, label, side == 1) for label in labels]

    if all(layer.kind == "variables" for layer in layers):
        together = [name for layer, at in found for side in (1, 0) for name in names(side, layer, at[side])]
        if len(together) > 1:
            return f"is that {in_a_list(together)} go together"
        return f"is mostly {together[0]}" if together else ""
    low, high = ([name for layer, at in found for name in names(1, layer, at[side])] for side in (0, 1))
    if low and high:
        return f"sets {in_a_list(high)} against {in_a_list(low)}"
    return f"sets {in_a_list(low or high)} apart from the rest" if low or high else ""


def _speaks(layer: Layer) -> bool:
    """Rows are too many to tell a pattern by, and supplementary points and overlays did not make it."""
    is_added = layer.is_overlay or (layer.is_supplementary and bool(layer.source))
    return layer.is_named and (layer.kind in ("columns", "variables", "means") or layer.are_centroids) and not is_added
