"""The screens as HTML. Their controls follow from the declarations of the plan's options."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2

from ordinate.app.uploads import MOST_BYTES
from ordinate.app.workspace import Result, Workspace
from ordinate.messages import CONTROLS, Option, printable, worded
from ordinate.study.options import values
from ordinate.study.options.examples import EXAMPLES
from ordinate.study.options.plan import ANALYSES, ANSWERS, GROUPS, OPTIONS, READING, Plan
from ordinate.study.options.recipes import as_command, as_python
from ordinate.study.options.revising import ROLES, TYPES, edit_of

STEPS = {"open": "Open", "check": "Check", "explore": "Explore", "hand_on": "Hand on"}
_ROWS_A_PAGE = 40
_EXAMPLES = {"dims": "1,2", "resamples": "999", "min_frequency": "3, or 5%"}
_ELSEWHERE = (
    "analysis",
    "segments",
    "segment_names",
    "colour",
    "dims",
    "n_components",
    "metadata",
    "template",
    "new_rows",
    "absent",
    "scheduler",
)
"""These have places of their own. A page may name no address, so it has no scheduler."""
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("ordinate.app", "web"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: printable(value) if type(value) is str and "\n" not in value else value,
)


@dataclass(frozen=True)
class Control:
    name: str
    title: str
    help: str
    kind: str
    value: Any
    choices: tuple[str, ...]
    example: str
    """What stands in an empty field."""
    found: str
    """What the study took for an option that was left to it."""


@dataclass(frozen=True)
class Line:
    """A row of the table of columns: one column, or all those of a question."""

    key: str
    entries: list[dict[str, Any]]
    question: str = ""
    is_member: bool = False

    def shared(self, field: str) -> str:
        found = {str(entry[field]) for entry in self.entries}
        return found.pop() if len(found) == 1 else "mixed"


def screen(workspace: Workspace, asked: Mapping[str, str]) -> dict[str, str]:
    """The parts of the page that change, by the ids of their elements. `asked` is where the user is looking."""
    step = asked.get("step") if asked.get("step") in STEPS and workspace.choices.files else "open"
    inspection, options = workspace.inspection, workspace.choices.options
    analysis, result = workspace.analysis, workspace.result
    # The last result stands in while the next is on its way, so that the controls do not flicker.
    study = result.study if result and result.study.plan.analysis == analysis else None
    context = {
        "workspace": workspace,
        "inspection": inspection,
        "doubts": inspection.doubts if inspection and workspace.inspected == workspace.choices else [],
        "steps": STEPS,
        "step": step,
        "analysis": analysis,
        "analyses": ANALYSES,
        "estimator": study and type(study.model).__name__,
        "examples": EXAMPLES,
        "most_gigabytes": MOST_BYTES / 1e9,
        "control": lambda name: _control(name, options, analysis, result if study else None),
        "words": lambda words: worded(words, CONTROLS),
        **_option_groups(workspace),
        **(_columns(workspace, asked) if step == "check" and inspection else {}),
        **(_recipes(workspace) if step == "hand_on" else {}),
    }
    parts = {"steps": "steps", "alerts": "alerts", "screen": step}
    return {part: _TEMPLATES.get_template(f"{name}.html").render(context) for part, name in parts.items()}


def _option_groups(workspace: Workspace) -> dict[str, Any]:
    """An option that was given keeps its control, even in an analysis that refuses it, so that it can be cleared."""
    analysis, choices = ANALYSES.get(workspace.analysis or ""), workspace.choices
    offered = {*(analysis.options if analysis else OPTIONS), *choices.options} - {*_ELSEWHERE}
    taken = [name for name in OPTIONS if name in offered]
    usual = [
        name for name in (*["by"] * (len(choices.files) > 1), *(analysis.usual if analysis else ())) if name in taken
    ]
    groups = {group: [name for name in taken if OPTIONS[name].group == group and name not in usual] for group in GROUPS}
    apart = {"reading": groups.pop(READING), "editing": groups.pop(ANSWERS)}
    return {"usual": usual, "groups": {group: names for group, names in groups.items() if names}, **apart}


def _control(name: str, options: Mapping[str, Any], analysis: str | None, result: Result | None) -> Control:
    declared, value = OPTIONS[name], options.get(name, getattr(Plan, name))
    type, choices = (
        declared.type,
        declared.type.choices or (ANALYSES[analysis].choices.get(name, ()) if analysis else ()),
    )
    if type is values.FILE:
        kind, value = "file", value and Path(value).name
    elif type.repeats:
        kind = "columns" if type is values.COLUMNS else "list"
    elif type in (values.SWITCH, values.YES_OR_NO):
        kind = "switch" if type is values.SWITCH else "yes_or_no"
    else:
        kind = "choice" if choices else "column" if type in (values.COLUMN, values.LABELS) else "text"
        value = ",".join(map(str, value)) if isinstance(value, tuple | list) else "" if value is None else value
    example = "Choose a column" if kind.startswith("column") else _EXAMPLES.get(name, type.shown.lower())
    settled = getattr(result.study.plan, name) if result and name not in result.choices.options else None
    found = settled if isinstance(settled, str) and not type.is_private else ""
    return Control(name, Option(name).title, declared.help, kind, value, tuple(choices), example, found)


def _columns(workspace: Workspace, asked: Mapping[str, str]) -> dict[str, Any]:
    """One page of the table of columns. A question is one line, unless it is unfolded or the user is searching."""
    assert workspace.inspection
    inspection, search = workspace.inspection, asked.get("search", "").strip().casefold()
    entries, lines = inspection.worded_entries(CONTROLS), list[Line]()
    by_question = {key: list(own) for key, own in groupby(sorted(entries, key=_question), _question)}
    for entry in entries:
        members = by_question[entry["question"]]
        if search or not entry["question"] or len(members) == 1:
            is_found = search in f"{entry['name']} {entry['wording']}".casefold()
            lines += [Line(f"c{entry['name']}", [entry])] if is_found else []
        elif entry is members[0]:
            lines.append(
                whole := Line(f"q{entry['question']}", members, inspection.questions[int(entry["question"]) - 1])
            )
            unfolded = members if asked.get("unfolded") == whole.key else ()
            lines += [Line(f"c{one['name']}", [one], is_member=True) for one in unfolded]
    pages = max(1, -(-len(lines) // _ROWS_A_PAGE))
    page = min(int(number) if (number := asked.get("page", "")).isdecimal() and len(number) < 9 else 0, pages - 1)
    shown = lines[page * _ROWS_A_PAGE :][:_ROWS_A_PAGE]

    def chosen(line: Line, among: Mapping[str, str]) -> str:
        names = {entry["name"] for entry in line.entries}
        return next((option for option in among if names <= {*inspection.glimpse.named[option]}), "")

    def answers(line: Line) -> dict[str, int]:
        total: dict[str, int] = {}
        for entry in line.entries:
            for answer, count in inspection.glimpse.answers.get(entry["name"], {}).items():
                total[answer] = total.get(answer, 0) + count
        return total

    def edit(line: Line, answer: str) -> tuple[str | None, bool]:
        return edit_of(workspace.choices.options, [entry["name"] for entry in line.entries], answer)

    paging = {"lines": shown, "page": page, "pages": pages, "asked": asked}
    return paging | {"roles": ROLES, "types": TYPES, "chosen": chosen, "answers": answers, "edit": edit}


def _question(entry: Mapping[str, Any]) -> str:
    return str(entry["question"])


def _recipes(workspace: Workspace) -> dict[str, str]:
    """Files are named as they would be in the folder that holds them."""
    choices = workspace.result.choices if workspace.result else workspace.choices
    options = {
        name: Path(value).name if OPTIONS[name].type is values.FILE else value
        for name, value in choices.options.items()
    }
    names = [path.name for path in choices.files]
    return {"command": as_command(names, options), "python": as_python(names, options)}
