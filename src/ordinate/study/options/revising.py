"""Changes to a study's options, in the terms in which people think of them: a column's role, type and answers."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from ordinate.messages import InputError, Option
from ordinate.study.options.plan import ANALYSES, OPTIONS

Options: TypeAlias = dict[str, Any]
Named: TypeAlias = Mapping[str, Sequence[str]]
"""For each option that names columns, those that it names, with its ranges and patterns written out."""

ROLES = {
    "exclude": "Left out",
    "supplementary": "Supplementary",
    "weight": "Weight",
    "index": "Names of the rows",
    "label": "Classes to tell apart",
    "by": "Waves",
    "rows": "Rows of a cross-table",
    "columns": "Columns of a cross-table",
    "counts": "Counts of a cross-table",
    "constraints": "Explains the table",
    "conditions": "Effect taken out first",
    "outside": "Outside variable",
    "cluster": "Sampled together",
    "strata": "Strata",
}
"""The options that give a column a part, each with the words for it."""
TYPES = {"numeric": "Numbers", "categorical": "Answers"}
NAMING = ("use", "reverse", *ROLES, *TYPES)
"""The options whose columns an inspection writes out."""


def with_role(options: Options, named: Named, columns: Sequence[str], role: str) -> Options:
    """Give the columns the role of this option, or with "" the one that the study finds for them."""
    revised = _moved(options, named, columns, ROLES, role)
    # Where only some columns are used, one that loses its other role is meant to be among them.
    return (
        revised | {"use": [*dict.fromkeys([*named["use"], *columns])]} if options.get("use") and not role else revised
    )


def with_type(options: Options, named: Named, columns: Sequence[str], type: str) -> Options:
    return _moved(options, named, columns, TYPES, type)


def _moved(options: Options, named: Named, columns: Sequence[str], among: Iterable[str], chosen: str) -> Options:
    revised = dict(options)
    for name in among:
        repeats, kept = OPTIONS[name].type.repeats, [one for one in named.get(name, ()) if one not in columns]
        if name == chosen and not repeats and len(columns) > 1:
            raise InputError.of("{} is one column. Choose it alone.", Option(name))
        if name == chosen:
            revised[name] = [*kept, *columns] if repeats else columns[0]
        elif len(kept) < len(named.get(name, ())):
            revised[name] = kept or None
    return tidied(revised)


def with_reversal(options: Options, named: Named, columns: Sequence[str], is_reversed: bool) -> Options:
    return _moved(options, named, columns, ["reverse"], "reverse" if is_reversed else "")


def as_now_named(options: Options, earlier: Options, named: Named) -> Named:
    """What was written out for the `earlier` options, but for those that have changed since."""
    now = {name: [value] if isinstance(value, str) else value for name, value in options.items() if name in NAMING}
    return {name: named[name] if options.get(name) == earlier.get(name) else now.get(name, []) for name in NAMING}


def with_answer(options: Options, columns: Sequence[str], old: str, new: str | None, drops_rows: bool) -> Options:
    """Give an answer a new name, or with "" make it a gap, or with None keep it. This replaces its earlier edit."""
    starts, conditions = for_columns(columns, f"={old}->"), for_columns(columns, f"!={old}")
    recode = [text for text in options.get("recode", ()) if not text.startswith(tuple(starts))]
    where = [text for text in options.get("where", ()) if text not in conditions]
    recode += [] if new is None else [start + new for start in starts]
    return tidied(options | {"recode": recode, "where": where + conditions * drops_rows})


def edit_of(options: Options, columns: Sequence[str], old: str) -> tuple[str | None, bool]:
    """Give the `new` and `drops_rows` that `with_answer` was last given for an answer."""
    start, condition = for_columns(columns, f"={old}->")[0], for_columns(columns, f"!={old}")[0]
    news = (text.removeprefix(start) for text in reversed(options.get("recode", ())) if text.startswith(start))
    return next(news, None), condition in options.get("where", ())


def for_columns(names: Sequence[str], rest: str) -> list[str]:
    """Values of `na`, `recode` or `where`. A name that has a comma cannot stand in a list."""
    return [one + rest for one in (names if any("," in name for name in names) else [",".join(names)])]


def with_value(options: Options, name: str, value: Any) -> Options:
    """Segments' names are for one number of them, and labels' places for one pair of axes and one set of labels."""
    outdated = {"segments": "segment_names", "dims": "label_at", "row_labels": "label_at"}.get(name)
    return tidied({key: one for key, one in options.items() if key != outdated} | {name: value})


def following(options: Options, more: Mapping[str, Any]) -> Options:
    """The options after a choice. Lists add up, and any other value is replaced."""
    lists = {name: [*options.get(name, ()), *value] for name, value in more.items() if OPTIONS[name].type.repeats}
    revised = tidied({**options, **more, **lists})
    return for_another_analysis(revised, more["analysis"]) if "analysis" in more else revised


def with_files_as_waves(options: Options, analysis: str | None) -> Options:
    """Compare stacked files, unless a column already gives the waves or the analysis has none."""
    return {"by": "file"} | options if analysis is None or "by" in ANALYSES[analysis].options else options


def for_another_analysis(options: Options, analysis: str | None) -> Options:
    """Keep the options that this analysis takes too. With None, the study chooses it."""
    if analysis is None:
        return {name: value for name, value in options.items() if name != "analysis"}
    chosen = ANALYSES[analysis]
    taken = {name: value for name, value in options.items() if name in chosen.options}
    kept = {name: value for name, value in taken.items() if value in chosen.choices.get(name, [value])}
    return kept | {"analysis": analysis}


def tidied(options: Options) -> Options:
    """Put each value in its one form, and drop blanks and defaults. A wrong value is left for a plan to refuse."""
    tidy = {}
    for name, value in options.items():
        if value not in (None, "", [], ()):
            with suppress(ValueError):
                value = OPTIONS[name].type.read(value)
            tidy[name] = value
    return {name: value for name, value in tidy.items() if value != OPTIONS[name].default}
