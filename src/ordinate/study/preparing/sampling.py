"""Columns that may say how the rows were sampled, and are asked about before they are analysed."""

import re

import numpy as np

from ordinate.doubts import Choice, as_categories, ask, leaving_out
from ordinate.messages import Notice, Option, listed, quoted, warn
from ordinate.reading.row_labels import repeats_people
from ordinate.reading.tally import Type
from ordinate.study.table.columns import Columns

_WEIGHT = re.compile(
    r"(w|wt|\w*wgh?t|(final|post|resp\w*?)?[ _.]?weights?|poids|gewicht|peso|pond(er)?)[ _.]?\d*", re.I
)
_SAMPLING_WEIGHT = re.compile(
    r"(sampl\w*?|survey|design|rak\w*?|psp)[ _.]?(weight|wgh?t|wt)s?|(d|p|an)weight|fi?na?l_?wgt"
    r"|wt(ss(all|nr)?(ps)?|(int|mec)\dyr)",
    re.I,
)
"""Names that no measurement has."""
_DESIGN = {
    "cluster": re.compile(r"(sdmv|v)?psu[ _.]?(id)?", re.I),
    "strata": re.compile(r"sdmvstra|v?strat(a|um)?[ _.]?(id)?", re.I),
}


def ask_about_weight(columns: Columns) -> None:
    """Ask before a likely sampling weight is analysed as a variable, and say so if one is passed over."""
    if columns.weight:
        numbers = columns.unasked(columns.of_type(Type.NUMBERS))
        columns.leave_out(list(filter(_SAMPLING_WEIGHT.fullmatch, numbers)), "another weight")
    if columns.weight or not (names := _likely_weights(columns)):
        return
    if (name := names[0]) not in columns.analysed:
        template = "Column {} looks like a sampling weight, and was not used. If it is one, add {}."
        warn(Notice.of("unused_weight", template, quoted(name), Option("weight", name), warns=True))
        return
    names, mean = columns.among(names) or [], np.nanmean(columns.numbers(name))
    others = f" Also named like a weight: {listed(names[1:], 5)}." if names[1:] else ""
    raise ask(
        "weight",
        f"Column {quoted(name)} looks like a sampling weight. Its mean is {mean:,.2f}.{others}",
        names,
        *(Choice(f"Weight the rows by {quoted(one) if names[1:] else 'it'}", {"weight": one}) for one in names),
        leaving_out(names),
        Choice("These are measurements" if names[1:] else "It is a measurement", {"numeric": names}),
    )


def ask_about_design(columns: Columns) -> None:
    """Ask before a weighted survey's sampling units and strata are analysed as variables."""
    names = columns.unasked(columns.analysed) if columns.weight else []
    open_parts = {part: pattern for part, pattern in _DESIGN.items() if not getattr(columns.plan, part)}
    if not (design := {part: name for part in open_parts for name in names if open_parts[part].fullmatch(name)}):
        return
    names = list(design.values())
    raise ask(
        "design",
        f"{listed(names)} may say how the rows were sampled.",
        names,
        Choice("Allow for that design in tests and regions", design),
        leaving_out(names),
        as_categories(names),
        Choice("These are measurements", {"numeric": names}),
    )


def ask_about_people(columns: Columns) -> None:
    """Ask before one person's rows can fall on both sides of a fold, where they would give each other's class away."""
    names = [] if columns.clusters else columns.unasked(columns.analysed)
    if name := next((name for name in names if repeats_people(columns.scan, name)), None):
        raise ask(
            "design",
            f"Column {quoted(name)} may say which rows come from one individual.",
            [name],
            Choice("Hold each individual's rows out together", {"cluster": name}),
            leaving_out([name]),
            Choice("It is a measurement", {"numeric": [name]}) if columns.tallies[name].numbers else None,
        )


def _likely_weights(columns: Columns) -> list[str]:
    """The columns with a sampling weight's name, or else the only one with fractions beside answers, if it fits."""
    taken = {*columns.asked, *columns.parts, *columns.codes, *columns.named(columns.plan.exclude)}
    numbers = {name: tally for name, tally in columns.tallies.items() if tally.type is Type.NUMBERS}
    if names := [name for name in numbers if name not in taken and _SAMPLING_WEIGHT.fullmatch(name)]:
        return names
    fractions = [name for name, tally in numbers.items() if not tally.whole]
    if len(fractions) != 1 or (name := fractions[0]) in taken:
        return []
    measured = [other for other in columns.analysed if other in numbers and not numbers[other].are_codes]
    if len(columns.analysed) - len(measured) < 2 or np.nanmin(values := columns.numbers(name)) <= 0:
        return []
    # Beside another measurement, a column that is just called "weight" is one too, unless no people could vary so.
    is_survey = len(columns.analysed) > 3 * len(measured) and np.nanmax(values) > 20 * np.nanmin(values)
    is_named = _WEIGHT.fullmatch(name) and (is_survey or set(measured) <= {name})
    return [name] if is_named or abs(np.nanmean(values) - 1) <= 0.02 else []
