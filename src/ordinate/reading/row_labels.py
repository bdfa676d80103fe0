"""Which column labels the rows, and is therefore no variable."""

import re
from collections.abc import Collection

import numpy as np

from ordinate.data.margins import says_total
from ordinate.reading.questionnaire.fieldwork import fieldwork_columns
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Type

_IDENTIFIER = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|uuid|identifier)|id(?:[\W_].*|no|num)"
    r"|(?:case|resp|user|row|otu|asv|tax|gene|sample|site|plot|[psu])id(?:num)?)|.*[a-z](?:Id|ID)"
)
_SERIAL = re.compile(
    r"(?:#|n[or]\.?|index|row|obs|record|case|respondent|participant|subject|patient|serial|sample|site|plot|station"
    r"|relev[eé]|quadrat|doc|document|code|year|unnamed: 0)(?:[ _.]?(?:n[or]\.?|num|number|code))?",
    re.I,
)
_PERSON = re.compile(r"respondent|participant|subject|panell?ist", re.I)
_GROUPING = re.compile(r"age|month|week|day|hour|wave|grade|class|group|cluster|level|score|rating|size|zone", re.I)


def label_column(scan: Scan, candidates: Collection[str]) -> str | None:
    """Give the column of names or identifiers among the candidates, if there is one."""
    apart = {*scan.numeric, *scan.joined, *fieldwork_columns(scan)} - {"ResponseId"}
    candidates = dict.fromkeys(name for name in candidates if name not in apart)
    if scan.contents.index is not None and scan.names[scan.contents.index] in candidates:
        return scan.names[scan.contents.index]
    first = next(iter(scan.tallies), "")
    if first in candidates and len(scan.tallies) > 1 and _labels_from_front(scan, first):
        return first
    if identifier := next((name for name in candidates if is_identifier_by_name(scan, name)), None):
        return identifier
    unnamed = (name for name in candidates if name in scan.unnamed and scan.rows >= 10)
    if moved := next((name for name in unnamed if _all_differ(scan, name)), None):
        return moved  # R and pandas give their row names no heading, and a user may have moved them.
    texts = [name for name in candidates if scan.tallies[name].type is Type.ANSWERS]
    names = [name for name in texts if _all_differ(scan, name)]
    # Elsewhere than in front, only the sole such column of a table of numbers is taken for names.
    if len(names) == 1 and (scan.options.holds == "counts" or len(texts) == 1 < len(candidates)):
        return names[0]
    return None


def is_identifier_by_name(scan: Scan, name: str) -> bool:
    if not (_IDENTIFIER.fullmatch(name) and _all_differ(scan, name)):
        return _is_serial(scan, name)
    return name == next(iter(scan.tallies)) or not _is_like_the_counts(scan, name)


def numbers_people(scan: Scan, name: str) -> bool:
    """Tell whether a column numbers people who may have several rows each. A party's "ID" has only a few codes."""
    tally = scan.tallies[name]
    is_named = bool(_IDENTIFIER.fullmatch(name) or _PERSON.fullmatch(name))
    return is_named and tally.type is Type.NUMBERS and tally.whole and not tally.are_codes


def repeats_people(scan: Scan, name: str) -> bool:
    """Tell whether a column names or numbers people, of whom some have several rows."""
    tally = scan.tallies[name]
    is_text = tally.type is Type.ANSWERS and bool(_IDENTIFIER.fullmatch(name) or _PERSON.fullmatch(name))
    return (is_text or numbers_people(scan, name)) and not tally.gaps and 4 < tally.variety[0] < tally.variety[1]


def _is_serial(scan: Scan, name: str) -> bool:
    """Tell whether a column such as "site" counts the rows, wherever it stands."""
    tally = scan.tallies[name]
    if not _SERIAL.fullmatch(name) or name.lower().startswith("year") or tally.type is not Type.NUMBERS:
        return False
    steps = np.diff(tally.first_numbers()[:200])
    return _all_differ(scan, name) and len(steps) >= 5 and bool((steps > 0).all() and np.median(steps) == 1)


def _is_like_the_counts(scan: Scan, name: str) -> bool:
    """Tell whether a column "ID" or "No" holds counts, as for Idaho. Identifiers rise, or are far larger."""
    tally, first = scan.tallies[name], next(iter(scan.tallies.values()))
    if scan.options.holds == "records" or tally.type is not Type.NUMBERS:
        return False
    others = [other for other in scan.tallies.values() if other.type is Type.NUMBERS and other is not tally][:50]
    is_table = len(others) + 2 >= min(52, len(scan.tallies)) and all(other.whole for other in others)
    if not others or not (scan.options.holds == "counts" or (is_table and first.type is Type.ANSWERS)):
        return False
    first_rows = next(scan.chunks()).numbers([tally.position, *(other.position for other in others)])
    steps = np.diff(first_rows[0])
    rises = (steps > 0).all() and (len(steps) > 5 or (steps == 1).all() or tally is first)
    typical = np.median(np.nan_to_num(first_rows), axis=1)
    return not rises and bool(typical[0] <= 20 * max(1, *typical[1:]))


def _labels_from_front(scan: Scan, name: str) -> bool:
    tally, counts = scan.tallies[name], scan.options.holds == "counts"
    if name in scan.unnamed:
        return True
    if tally.type is Type.ANSWERS:
        return counts or _all_differ(scan, name)
    if counts and tally.units and not any(other.units for other in scan.tallies.values() if other is not tally):
        return True  # Depths such as "10m" are no counts.
    if tally.type is Type.EMPTY or not all(says_total(word) for word in tally.words if tally.type is Type.MIXED):
        return False
    if not tally.whole and (_SERIAL.fullmatch(name) or _IDENTIFIER.fullmatch(name)):
        # Stations that were added later get codes such as 2.1, between 2 and 3.
        return scan.rows > 2 and bool((np.diff(tally.first_numbers()) > 0).all())
    if not _all_differ(scan, name) or (name.lower() == "no" and _is_like_the_counts(scan, name)):
        return False
    if tally.type is Type.MIXED or _SERIAL.fullmatch(name) or (counts and _GROUPING.fullmatch(name)):
        return True
    values = tally.first_numbers()[:200]
    steps = set(np.diff(values).tolist())
    years = len(values) > 2 and values.min() >= 1800 and values.max() <= 2100 and min(steps) > 0
    running = len(values) >= (4 if counts else 10) and (steps == {1} or (counts and len(steps) == 1 and min(steps) > 1))
    return running or (counts and bool(years))


def _all_differ(scan: Scan, name: str) -> bool:
    """Tell whether the column gives each row a whole number or text of its own, a few namesakes aside."""
    tally = scan.tallies[name]
    if tally.type is Type.EMPTY or tally.filled < 0.95 * scan.rows or scan.rows < 2:
        return False
    are_whole = tally.whole or tally.has_serials
    return (are_whole or tally.type is not Type.NUMBERS) and tally.variety[0] >= 0.95 * tally.variety[1]
