"""A look at a table's own cells, for the user who checks it. Unlike a study's results, it is not to be passed on."""

import re
from contextlib import suppress
from dataclasses import dataclass

from ordinate.data.categories import natural_order
from ordinate.messages import InputError
from ordinate.reading.matching import matching_all
from ordinate.study.options.plan import OPTIONS, Plan
from ordinate.study.options.revising import NAMING
from ordinate.study.table.columns import Columns

_ROWS, _MOST_ANSWERS = 6, 60


@dataclass(frozen=True)
class Glimpse:
    rows: int
    first_rows: dict[str, list[str]]
    """The first cells of each column, as they are analysed."""
    answers: dict[str, dict[str, int]]
    """How often each answer occurs in the file, for the columns that have few."""
    named: dict[str, list[str]]
    """The columns that each option of the plan names, with its ranges and patterns written out."""

    @classmethod
    def of(cls, columns: Columns, plan: Plan) -> "Glimpse":
        scan, whole = columns.scan, columns.edits.whole
        chunk = next(scan.chunks())
        cells = [chunk.row(at)[0] for at in range(min(_ROWS, len(chunk)))]
        first_rows = {
            name: [tally.entry.labels.get(row[tally.position], _brief(row[tally.position])) for row in cells]
            for name, tally in scan.tallies.items()
        }
        answers = {}
        for name, tally in whole.tallies.items():
            counts = tally.census.few_answers.get(tally.position)
            if counts is None and not tally.numbers and len(tally.cells) <= _MOST_ANSWERS:
                counts = tally.answers
            if counts and name not in scan.boxes:
                labels = tally.entry.labels
                order = dict.fromkeys([*labels, *sorted(counts, key=natural_order)])
                answers[name] = {labels.get(text, text): counts[text] for text in order if text in counts}
        return cls(scan.rows, first_rows, answers, {name: _named(columns, plan, name) for name in NAMING})


def _brief(cell: str) -> str:
    """A number that a program wrote can have sixteen decimals."""
    return f"{float(cell):.3f}" if re.fullmatch(r"-?[1-9]\d*\.\d{5,}|-?0\.0?[1-9]\d{4,}", cell) else cell


def _named(columns: Columns, plan: Plan, option: str) -> list[str]:
    """A text that names no column, as an interaction or a group does, stays as it is."""
    given, names = getattr(plan, option), []
    for text in given if OPTIONS[option].type.repeats else filter(None, [given]):
        found = [text]
        with suppress(InputError):
            found = matching_all([text], list(columns.tallies))
        names += found
    return list(dict.fromkeys(names))
