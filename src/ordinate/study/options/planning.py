"""Making a plan from what a user gives, and keeping it as `plan.toml`."""

import os
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ordinate.messages import KEYWORDS, InputError, Option, joined, listed, quoted, require_choice, suggestion, worded
from ordinate.study.options.plan import ANALYSES, DAPCA, OPTIONS, PAIRS, Plan

FORMAT_VERSION = 1
_BY_ALIAS = {alias: name for name, declared in OPTIONS.items() for alias in (name, *declared.aliases)}
_HEADING = "# To repeat this analysis on another file: ordinate analyse FILE --plan plan.toml\n"


def make_plan(base: Plan | str | os.PathLike[str] | None, options: Mapping[str, Any]) -> Plan:
    """The options laid over a plan, or over the one in a file or a folder of results. None means "not given"."""
    given = _checked(options)
    if base is None or isinstance(base, Plan):
        return replace(base or Plan(), **given)
    path = Path(base).expanduser()
    path = path / "plan.toml" if path.is_dir() else path
    saved, asked = saved_options(path)
    if lacking := [Option(name) for name in asked if name not in given]:
        raise InputError.of(
            "The plan was made with {}, which it does not hold. Give it again, or take it out of ask_for in {}.",
            joined(" and ", lacking),
            quoted(path.name),
        )
    return Plan(**saved | given)


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    checked = {}
    for key, value in options.items():
        if (name := _BY_ALIAS.get(key)) is None:
            raise InputError(f"There is no option {quoted(key)}. {suggestion(key, OPTIONS, '')}".strip())
        if value is not None:
            try:
                checked[name] = OPTIONS[name].type.read(value)
            except ValueError:
                expected = OPTIONS[name].type.expected
                shown = listed(value, 3) if isinstance(value, list | tuple) else quoted(value)
                raise InputError.of("{} must be {}, not {}.", Option(name), expected, shown) from None
    if "analysis" in checked:
        require_choice("analysis", checked["analysis"], ANALYSES)
    return checked


def following(plan: Plan, options: Mapping[str, Any]) -> Plan:
    """The plan after a choice. Lists add up, as repeated flags do, and any other value is replaced."""
    checked = _checked(options)
    lists = {name: getattr(plan, name) + more for name, more in checked.items() if OPTIONS[name].type.repeats}
    return replace(plan, **checked | _checked(lists))


def for_analysis(plan: Plan, analysis: str) -> Plan:
    """The plan with this analysis and its own defaults, once every option is seen to suit it."""
    require_taken(plan, ANALYSES[analysis].options, analysis)
    if (plan.kind or "").lower() == "nca":
        plan = replace(plan, geometry=plan.geometry or "standardized")
    settled: dict[str, Any] = {}
    for name, choices in ANALYSES[analysis].choices.items():
        settled[name] = getattr(plan, name) or choices[0]
        require_choice(name, settled[name], choices)
    return replace(plan, analysis=analysis, **settled)


def fixed_weights(plan: Plan) -> list[str]:
    """Name the given options that set pair weights, which NCA would learn."""
    return [name for name in (*plan.given(PAIRS), *plan.given(DAPCA)) if name not in ("kind", "seed")]


def with_best_kind(plan: Plan) -> Plan:
    """Where the study chooses the analysis, classes get NCA, unless the plan says how to weigh pairs."""
    return replace(plan, kind="nca") if plan.label and not (plan.kind or plan.target or fixed_weights(plan)) else plan


def require_taken(plan: Plan, options: Collection[str], command: str) -> None:
    for name in plan.given():
        if name not in options:
            takers = [other for other, analysis in ANALYSES.items() if name in analysis.options] or ["project"]
            template = "{} is for {}, and this is {}. Leave it out, or choose the analysis with {option:analysis}."
            raise InputError.of(template, Option(name), " or ".join(takers), command)


def write_plan(plan: Plan, path: Path, withheld: Collection[str] = ()) -> None:
    """Write each option of the analysis that has a value. Of a private or `withheld` one, only that it was given."""
    import tomli_w

    assert plan.analysis
    values = {name: value for name in ANALYSES[plan.analysis].options if (value := getattr(plan, name)) is not None}
    private = [name for name in values if OPTIONS[name].type.is_private or (name in withheld and values[name])]
    shared = {name: value for name, value in values.items() if name not in private and value != ()}
    text = tomli_w.dumps({"version": FORMAT_VERSION, **shared, **({"ask_for": private} if private else {})})
    path.write_text(_HEADING + text, encoding="utf-8", errors="replace")


def saved_options(path: Path) -> tuple[dict[str, Any], list[str]]:
    """The options in a file, and those that it asks for again."""
    try:
        return _read(path)
    except InputError as error:
        raise InputError(f"In the plan {quoted(path.name)}: {worded(error.message, KEYWORDS)}") from None


def _read(path: Path) -> tuple[dict[str, Any], list[str]]:
    try:
        saved = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"It is not TOML in UTF-8: {error}.") from None
    version, asked = saved.pop("version", None), saved.pop("ask_for", [])
    if type(version) is not int or version < 1:
        raise InputError(f"It needs the line version = {FORMAT_VERSION}.")
    if version > FORMAT_VERSION:
        raise InputError(f"Its version is {version}, and this ordinate reads up to {FORMAT_VERSION}. Upgrade ordinate.")
    if not isinstance(asked, list) or not all(isinstance(name, str) and name in OPTIONS for name in asked):
        raise InputError(f"ask_for must list options, such as metadata, not {quoted(asked)}.")
    options = _checked(saved)
    # Plans are passed on, so one must never send the data to an address, or open a file, of its own accord.
    if private := [name for name in options if OPTIONS[name].type.is_private]:
        raise InputError(f"A plan holds no path or address. Take {private[0]} out, and give it beside the plan.")
    return options, asked
