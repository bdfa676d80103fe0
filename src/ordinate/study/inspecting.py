"""`inspect`: what is understood of each column of a table, before anything is fitted."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from ordinate.doubts import Doubt, questions
from ordinate.messages import FLAGS, KEYWORDS, Audience, InputError, Message, Option, Words, listening, worded
from ordinate.reading.answers import count_gaps
from ordinate.reading.tally import Type
from ordinate.show.summary import Section, Summary
from ordinate.study.noting import noting
from ordinate.study.options.plan import ANALYSES, OPTIONS, Plan
from ordinate.study.options.planning import make_plan
from ordinate.study.preparing.prepare import Prepared, prepared
from ordinate.study.preparing.settling import Settling
from ordinate.study.table.columns import Columns
from ordinate.study.table.crossing import is_crossing
from ordinate.study.table.glimpse import Glimpse
from ordinate.study.table.opening import Opener, opening
from ordinate.study.table.questions import questions_in

_PARTS = {
    "exclude": "left out",
    "label": "classes",
    "target": "target",
    "weight": "weight",
    "by": "waves",
    "counts": "counts",
    "rows": "crossed",
    "columns": "crossed",
    "supplementary": "supplementary",
    "supplementary_numeric": "supplementary",
    "conditions": "condition",
    "constraints": "constraint",
}
_PARTS_BESIDE = {"outside": "outside", "cluster": "cluster", "strata": "strata", "colour": "colour"}
"""A column may play one of these parts and be analysed too."""


@dataclass(frozen=True, repr=False, eq=False)
class Inspection:
    """The result of `inspect`. Where there are doubts, it shows what their likeliest choices would give.

    Attributes
    ----------
    analysis : str or None
        The one that would run.
    doubts : list of Doubt
    questions : list of str
        The batteries, scales, multiple choices and grids that were found. `columns` refers to them by number, from 1.
    glimpse
        The table's size, its `first_rows` as text, and the `answers` of each column that has few.
    """

    analysis: str | None
    doubts: list[Doubt]
    sentences: list[Words]
    entries: list[dict[str, Any]]
    questions: list[str]
    glimpse: Glimpse

    @property
    def columns(self) -> pd.DataFrame:
        """Each column's `wording`, `type`, `gaps`, `role` with its `reason`, and the `question` that it is part of."""
        names = ["name", "wording", "type", "gaps", "role", "reason", "question"]
        return pd.DataFrame(self.worded_entries(KEYWORDS), columns=names).set_index("name")

    def summary(self, audience: Audience = KEYWORDS) -> Summary:
        table = self.columns.assign(reason=[entry["reason"] for entry in self.worded_entries(audience)])
        table = table.drop(columns=[name for name in ("wording", "question") if not table[name].any()])
        sections = [Section("", tuple(self.sentences)), *([Section("Columns", (), table)] if len(table) else [])]
        if self.questions:
            lines = tuple(f"{number}. {text}" for number, text in enumerate(self.questions, 1))
            sections.append(Section("Questions", lines))
        if self.doubts:
            sections.append(Section("Doubts", tuple(worded(questions(self.doubts), audience).splitlines())))
        return Summary("What was understood", tuple(sections)).worded(audience)

    def to_json(self) -> str:
        found = {
            "analysis": self.analysis,
            "questions": self.questions,
            "notices": [worded(sentence, replace(FLAGS, sees_names=False)) for sentence in self.sentences],
        }
        return json.dumps(
            found | {"columns": self.worded_entries(FLAGS), "doubts": [doubt.as_dict() for doubt in self.doubts]}
        )

    def worded_entries(self, audience: Audience) -> list[dict[str, Any]]:
        return [entry | {"reason": worded(entry["reason"], audience)} for entry in self.entries]

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def inspect(
    source: Any, analysis: str | None = None, *, plan: Plan | str | os.PathLike[str] | None = None, **options: Any
) -> Inspection:
    """Show how `analyse` would read a table with the same arguments, and what it would ask. Nothing is fitted.

    Examples
    --------
    >>> import ordinate
    >>> found = ordinate.inspect(ordinate.datasets.path("iris"), label="Species")
    >>> found.analysis, found.columns.loc["Species", "role"]
    ('spca', 'classes')
    """
    with opening(source) as opener:
        given = make_plan(plan, {"analysis": analysis, **options})
        return inspection_of(tried(opener, given), opener, given)


def tried(opener: Opener, plan: Plan) -> Settling[Prepared] | InputError:
    """The doubts of a plan and what it prepares, or else the error that it ends in."""
    try:
        with noting([]), listening(lambda notice: None):
            return Settling(partial(prepared, opener), plan)
    except InputError as error:
        return error


def inspection_of(settling: Settling[Prepared] | InputError, opener: Opener, plan: Plan) -> Inspection:
    if isinstance(settling, InputError):
        with noting([]), listening(lambda notice: None):
            columns = Columns(opener.table(plan, "records"), plan)
        sentence = Message.of("No analysis can run yet. {}", settling.message)
        return Inspection(None, [], [sentence], *_described(columns, []), Glimpse.of(columns, plan))
    ready, doubts = settling.result, settling.doubts
    name, because = ready.plan.analysis or "", Message.of(", because {}", ready.reason) if ready.reason else ""
    template = "With the first choice of each doubt, the analysis is {}{}. {}" if doubts else "The analysis is {}{}. {}"
    sentences: list[Words] = [Message.of(template, type(ready.model).__name__, because, ANALYSES[name].summary)]
    sentences += [notice.message for notice in settling.notices]
    return Inspection(name, doubts, sentences, *_described(ready.columns, doubts), Glimpse.of(ready.columns, plan))


def _described(columns: Columns, doubts: list[Doubt]) -> tuple[list[dict[str, Any]], list[str]]:
    questions = list(questions_in(columns))
    numbers = {name: str(at) for at, (_, names) in reversed(list(enumerate(questions, 1))) for name in names}
    entries = [entry | {"question": numbers.get(entry["name"], "")} for entry in _entries(columns, doubts)]
    return entries, [text for text, _ in questions]


def _entries(columns: Columns, doubts: list[Doubt]) -> list[dict[str, Any]]:
    """The first of the rules for a column's role comes last here, so that it overrides the others."""
    plan, tallies = columns.plan, columns.tallies
    are_answers = plan.analysis is not None and ANALYSES[plan.analysis].reads == "answers"
    roles: dict[str, tuple[str, Words]] = dict.fromkeys(tallies, ("not used", "the analysis does not take it"))
    roles |= _named_in(columns, _PARTS_BESIDE) | dict.fromkeys(columns.terms, ("constraint", "it is in the metadata"))
    for name in columns.analysed:
        is_coded = are_answers or is_crossing(plan) or name in columns.codes or tallies[name].type is Type.ANSWERS
        roles[name] = ("analysed", "as categories" if is_coded else "as numbers")
    roles |= dict.fromkeys(columns.scan.numeric if are_answers else (), ("supplementary", "it holds numbers"))
    roles |= {name: ("left out", reason) for name, reason in columns.left_out.items()} | _named_in(columns, _PARTS)
    roles |= dict.fromkeys(columns.scan.boxes, ("split", "it has several answers in a cell"))
    if columns.index:
        roles[columns.index] = (
            "row labels",
            Message.of("named in {option:index}" if plan.index else "it names the rows"),
        )
    roles |= {name: ("in doubt", f"see doubt {at}") for at, doubt in enumerate(doubts, 1) for name in doubt.columns}
    return [
        {"name": name, "wording": tally.entry.wording, "type": str(tally.type)}
        | {"gaps": count_gaps(tally, columns.scan.rows), "role": roles[name][0], "reason": roles[name][1]}
        for name, tally in tallies.items()
    ]


def _named_in(columns: Columns, roles: dict[str, str]) -> dict[str, tuple[str, Words]]:
    found: dict[str, tuple[str, Words]] = {}
    for option, role in roles.items():
        given = getattr(columns.plan, option)
        # In MFA and in a cross-tabulation, an option may name groups or answers instead.
        with suppress(InputError):
            names = columns.named(given) if OPTIONS[option].type.repeats else filter(None, [columns.one(given)])
            found |= dict.fromkeys(names, (role, Message.of("named in {}", Option(option))))
    return found
