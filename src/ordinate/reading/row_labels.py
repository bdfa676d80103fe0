"""Which column labels the rows, and is therefore no variable."""

import re
from collections.abc import Collection

import numpy as np

from ordinate.data.margins import says_total
from ordinate.reading.numbers import values_of
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Type

_IDENTIFIER = re.compile(r"(?i:(?:.*[\W_])?(?:id|uuid|identifier)|id[\W_].*|(?:case|resp|user|row)id)|.*[a-z](?:Id|ID)")
_SERIAL = re.compile(
    r"(?:#|n[or]\.?|index|row|obs|record|case|respondent|participant|subject|patient|serial|sample|site|plot|station"
    r"|relev[eé]|quadrat|doc|document|code|year|unnamed: 0)(?:[ _.]?(?:n[or]\.?|num|number))?",
    re.I,
)
_GROUPING = re.compile(r"age|month|week|day|hour|wave|grade|class|group|cluster|level|score|rating|size|zone", re.I)


def label_column(scan: Scan, candidates: Collection[str]) -> str | None:
    """The column of names or identifiers among the candidates, if there is one."""
    first = next(iter(scan.tallies), "")
    if first in candidates and len(scan.tallies) > 1 and _leads(scan, first):
        return first
    if identifier := next((name for name in candidates if is_identifier_by_name(scan, name)), None):
        return identifier
    texts = [name for name in candidates if scan.tallies[name].type is Type.ANSWERS]
    names = [name for name in texts if _all_differ(scan, name)]
    # Elsewhere than in front, only the sole such column of a table of numbers is taken for names.
    if len(names) == 1 and len(texts) < len(candidates) and (len(texts) == 1 or scan.options.holds == "counts"):
        return names[0]
    return None


def is_identifier_by_name(scan: Scan, name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name)) and _all_differ(scan, name)


def _leads(scan: Scan, name: str) -> bool:
    tally, counts = scan.tallies[name], scan.options.holds == "counts"
    if name in scan.unnamed:
        return True
    if tally.type is Type.ANSWERS:
        return counts or _all_differ(scan, name)
    if tally.type is Type.EMPTY or not all(says_total(word) for word in tally.words if tally.type is Type.MIXED):
        return False
    if not _all_differ(scan, name):
        return False
    if tally.type is Type.MIXED or _SERIAL.fullmatch(name) or (counts and _GROUPING.fullmatch(name)):
        return True
    values = _opening_numbers(scan, name)
    steps = set(np.diff(values).tolist())
    years = len(values) > 2 and values.min() >= 1800 and values.max() <= 2100 and min(steps) > 0
    running = len(values) >= (4 if counts else 10) and (steps == {1} or (counts and len(steps) == 1 and min(steps) > 1))
    return running or (counts and bool(years))


def _all_differ(scan: Scan, name: str) -> bool:
    """Whether the column gives each row a whole number or text of its own, a few namesakes aside."""
    tally = scan.tallies[name]
    if tally.type is Type.EMPTY or tally.filled < 0.95 * scan.rows or scan.rows < 2:
        return False
    distinct, cells = tally.variety
    return distinct >= 0.95 * cells and (tally.whole or tally.type is not Type.NUMBERS)


def _opening_numbers(scan: Scan, name: str) -> np.ndarray:
    return values_of(scan.opening.pieces[scan.positions[name]], ".", scan.options, False).astype(float)
