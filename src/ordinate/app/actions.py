"""What each control of the page does to the choices. A page sends words, and never a path."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ordinate.app.uploads import Uploads
from ordinate.app.workspace import Workspace
from ordinate.messages import InputError, listed
from ordinate.study.options import revising
from ordinate.study.options.examples import EXAMPLES
from ordinate.study.options.plan import ANALYSES, OPTIONS
from ordinate.study.options.planning import make_plan, saved_options
from ordinate.study.options.values import FILE


class RefusedError(Exception):
    """The request is none that our own page makes."""


def act(workspace: Workspace, uploads: Uploads, request: Mapping[str, Any]) -> None:
    files, options = workspace.choices.files, workspace.choices.options
    match request:
        case {"action": "undo" | "redo" | "cancel" as step}:
            getattr(workspace, step)()
        case {"action": "example", "name": str(name)} if name in EXAMPLES:
            workspace.choose([Path(EXAMPLES[name].file)], EXAMPLES[name].options)
        case {"action": "open", "name": "table", "batch": int(batch)}:
            plans = [path for path in uploads.of(batch) if path.suffix.lower() == ".toml"]
            tables = [path for path in uploads.of(batch) if path not in plans]
            # What was chosen for another table is dropped, and what was chosen before any table is kept.
            kept = {} if tables and files else options
            workspace.choose(tables or files, kept)
            for plan in plans[:1]:  # If it asks for a file that has not been given, the table is open all the same.
                workspace.choose(tables or files, _planned(plan, kept))
        case {"action": "open", "name": "waves", "batch": int(batch)}:
            if twice := {path.name for path in files} & {path.name for path in uploads.of(batch)}:
                raise InputError(f"{listed(sorted(twice))} is open already. Give each wave's file a name of its own.")
            workspace.choose([*files, *uploads.of(batch)], revising.with_files_as_waves(options, workspace.analysis))
        case {"action": "open", "name": str(name), "batch": int(batch)} if _takes_a_file(name):
            workspace.choose(files, options | {name: str(uploads.of(batch)[0])})
        case {"action": "close", "value": str(number)} if number in map(str, range(len(files))):
            workspace.choose([path for at, path in enumerate(files) if str(at) != number], options)
        case _:
            workspace.choose(files, _revised(workspace, request))


def _takes_a_file(name: str) -> bool:
    return name in OPTIONS and OPTIONS[name].type is FILE


def _planned(path: Path, options: dict[str, Any]) -> dict[str, Any]:
    """A saved plan takes the place of all options but those that it could not hold, which it may insist on."""
    asked = saved_options(path)[1]
    kept = {name: value for name, value in options.items() if _takes_a_file(name) or name in asked}
    return revising.tidied(make_plan(path, kept).given())


def _revised(workspace: Workspace, request: Mapping[str, Any]) -> dict[str, Any]:
    options = workspace.choices.options
    match request:
        case {"action": "clear", "name": str(name)} if name in OPTIONS:
            return revising.with_value(options, name, None)
        case {"name": str(name)} if name not in OPTIONS or OPTIONS[name].type.is_private:
            raise RefusedError
        case {"action": "set", "name": "analysis", "value": str(value)} if value in ("", *ANALYSES):
            return revising.for_another_analysis(options, value or None)
        case {"action": "set", "name": str(name), "value": str() | bool() | list() as value} if name != "analysis":
            return revising.with_value(options, name, value)
        case {"action": "add", "name": str(name), "value": str(value)} if OPTIONS[name].type.repeats:
            return revising.following(options, {name: [value.strip()]}) if value.strip() else options
        case {"action": "remove", "name": str(name), "value": str(value)} if OPTIONS[name].type.repeats:
            return revising.with_value(options, name, [one for one in options.get(name, ()) if one != value])
        case {"action": "filter", "column": str(column), "mark": str(mark), "value": str(value)}:
            return revising.following(options, {"where": [column + mark + value]})
    return _revised_by_column(workspace, request)


def _revised_by_column(workspace: Workspace, request: Mapping[str, Any]) -> dict[str, Any]:
    """These requests refer to what the page was shown of the table."""
    options, inspection = workspace.choices.options, workspace.inspection
    if inspection is None:
        raise RefusedError
    named = revising.as_now_named(options, workspace.inspected.options, inspection.glimpse.named)
    key = request.get("columns")
    columns = [entry["name"] for entry in inspection.entries if key in (f"q{entry['question']}", f"c{entry['name']}")]
    match request:
        case {"action": "choose", "doubt": str(doubt), "value": str(value)}:
            choices = {
                (str(n), str(m)): one for n, d in enumerate(inspection.doubts) for m, one in enumerate(d.choices)
            }
            return revising.following(options, choices[doubt, value].options) if (doubt, value) in choices else options
        case {"action": "choose_first"}:
            for one in inspection.doubts:
                options = revising.following(options, one.choices[0].options)
            return options
        case {"action": "role", "value": str(role)} if columns and role in ("", *revising.ROLES):
            return revising.with_role(options, named, columns, role)
        case {"action": "type", "value": str(type)} if columns and type in ("", *revising.TYPES):
            return revising.with_type(options, named, columns, type)
        case {"action": "reverse", "value": bool(is_on)} if columns:
            return revising.with_reversal(options, named, columns, is_on)
        case {"action": "answers", "edits": list(edits)} if columns:
            for old, new, drops_rows in edits:
                options = revising.with_answer(options, columns, old, new, drops_rows)
            return options
    raise RefusedError
