"""From a user's words, such as `q*=9` or `q1=Agree->4`, to the entries of the columns that they change."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from ordinate.data.categories import MISSING
from ordinate.data.codebook import Entry
from ordinate.messages import InputError, Message, Option, Private, listed, quoted, suggestion
from ordinate.reading.answers import likeness
from ordinate.reading.cells import Kind, cleaned, spelled
from ordinate.reading.editing import as_number, is_number, recoded
from ordinate.reading.matching import matching_all
from ordinate.reading.questionnaire.batteries import Battery, batteries_of
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Tally

Recodings: TypeAlias = dict[str, dict[str, str]]
"""For each column, the new answer for each old one."""
_LONGEST_SLIDER = 1_000


def is_for_columns(na: str) -> bool:
    """Tell whether a missing value is given as COLUMNS=VALUE. One such as <=0 is a value for every column."""
    return bool(re.match(r"[^<>=!].*=.", na, re.S))


def columns_and_rest(text: str, scan: Scan, marks: str = "=") -> tuple[list[str], str, str]:
    """Split a text at the first mark that has columns before it, since a column's name may hold the mark too."""
    errors = []
    for mark in re.finditer(marks, text):
        try:
            return matching_all([text[: mark.start()]], scan.own_columns), mark[0], text[mark.end() :].strip()
        except InputError as error:
            errors.append(error)
    raise errors[0]


def cell_texts(tally: Tally, answer: str) -> list[str]:
    """Give the texts that a column's cells have for an answer, given by its label, its code or in any letter case."""
    answer, labels = cleaned(answer), tally.entry.labels
    if found := [code for code, label in labels.items() if label == answer]:
        return found
    if is_number(answer):
        return [spelled(as_number(answer)) if tally.numbers > tally.counts[Kind.WORD] else answer]
    known = {**{text: text for text in tally.answers}, **labels}
    # Short codes, such as AA and Aa, may differ in nothing but letter case.
    return [text for text, words in known.items() if answer == text or (len(answer) > 2 and _alike(words, answer))]


def _alike(one: str, other: str) -> bool:
    return likeness(one).replace("\u2019", "'") == likeness(other).replace("\u2019", "'")


def several(given: str, known: Iterable[str]) -> list[str]:
    """Give the answers in a list with commas, or the one answer that has those commas itself."""
    return [given] if any(_alike(answer, given) for answer in known) else [part.strip() for part in given.split(",")]


def typed_recodings(scan: Scan, na: Sequence[str], recode: Sequence[str]) -> Recodings:
    """Parse what is asked for each column. A missing value becomes MISSING, before recoding or after."""
    recodings: Recodings = defaultdict(dict)
    for text in recode:
        names, _, pairs = columns_and_rest(text, scan)
        are_several = 1 < pairs.count("->") == pairs.count(";") + 1
        for pair in pairs.split(";") if are_several else [pairs]:
            olds, _, new = map(cleaned, pair.rpartition("->"))
            for old in several(olds, _known(scan, names)):
                for name in names:
                    recodings[name][old] = new or MISSING
    for text in filter(is_for_columns, na):
        names, _, given = columns_and_rest(text, scan)
        gaps = dict.fromkeys(several(given, _known(scan, names)), MISSING)
        for name in names:
            recodings[name] = {old: gaps.get(new, new) for old, new in recodings[name].items()} | gaps
    return recodings


def scorings(scan: Scan, names: Sequence[str]) -> Recodings:
    """Score the columns that hold ratings in words of a known order. What is no rating becomes a gap."""
    batteries = batteries_of(scan) if names else {}
    recodings: Recodings = {}
    for battery in dict.fromkeys(batteries[name] for name in names if name in batteries):
        if battery.scores and not battery.is_coded:
            scores = dict.fromkeys(battery.off_scale, MISSING) | {text: str(at) for text, at in battery.scores.items()}
            recodings |= dict.fromkeys(own := [name for name in battery.columns if name in names], scores)
            scan.remarks.append(f"scored {listed(own, 3)} {battery.scoring}")
    return recodings


def with_gaps(scan: Scan, na: Sequence[str]) -> Scan:
    """Give the scan in which the values that are given as COLUMNS=VALUE are missing."""
    return recoded(scan, recoded_entries(scan, typed_recodings(scan, na, ())))


def _known(scan: Scan, names: Iterable[str]) -> set[str]:
    tallies = (scan.tallies[name] for name in names)
    return {text for tally in tallies for text in (*tally.words, *tally.entry.labels.values())}


def recoded_boxes(boxes: Mapping[str, Entry], recodings: Recodings) -> dict[str, Entry]:
    """Give the tick boxes once their options are merged, renamed or made gaps."""
    found = {}
    for name, entry in boxes.items():
        source, option = entry.box["source"], entry.box["option"]
        typed = recodings.get(source, {})
        renamed = {
            one: new for one in (*entry.box["options"], option) for old, new in typed.items() if _alike(one, old)
        }
        if (new := renamed.get(option, option)) != MISSING:
            wording = entry.wording.removesuffix(option) + new
            box = {**entry.box, "option": new, "renamed": renamed}
            found[name.removesuffix(option) + new] = replace(entry, wording=wording, box=box)
    return found


def recoded_entries(scan: Scan, recodings: Recodings) -> dict[str, Entry]:
    """Give the entry of each column that is recoded. An answer that no column has may be a slip, and gets a remark."""
    entries, met = {}, set()
    for name, typed in recodings.items():
        tally = scan.tallies[name]
        if name in scan.boxes:
            options = scan.tallies[scan.boxes[name][0]].entry.box["options"]
            met |= {old for old in typed for option in options if _alike(old, option)}
            continue
        texts = {old: cell_texts(tally, old) for old in typed}
        met |= {old for old in typed if texts[old]}
        news = [new for new in typed.values() if new != MISSING]
        is_scored = len(news) > 1 and all(map(is_number, news)) and not all(map(is_number, typed))
        entry = _with_answers(tally.entry, {text: typed[old] for old in typed for text in texts[old]}, is_scored)
        # A later file may have an answer that nobody gave in this one.
        unseen = {
            old: new
            for old, new in typed.items()
            if not texts[old] and (new == MISSING or not entry.labels or is_scored)
        }
        entries[name] = replace(entry, recoded={**unseen, **entry.recoded})
    if unmet := [old for old in dict.fromkeys(old for typed in recodings.values() for old in typed) if old not in met]:
        hint = suggestion(unmet[0], _known(scan, recodings) - met, "")
        scan.remarks.append(Message.of("found no {} to change{}", listed(unmet, 3), Private(hint and f" ({hint})")))
    return entries


def _with_answers(entry: Entry, news: Mapping[str, str], is_scored: bool = False) -> Entry:
    """Give the entry after some cells' texts get new ones.

    Labels follow their answers, and words that get scores become labels. A labelled column keeps its codes where it is
    given new words, and answers with the same words take one code.
    """
    labels = entry.labels
    targets = {old: spelled(as_number(new)) if is_number(new) else new for old, new in news.items()}
    words = {**labels, **{old: old for old in news if is_scored and old not in labels}}
    if labels:
        final = {**labels, **{old: new for old, new in news.items() if not is_number(new) and new != MISSING}}
        staying = [code for code in final if final[code] == labels.get(code)]
        codes = {final[code]: code for code in (*reversed(final), *staying)}
        renamed = {old: codes[new] for old, new in news.items() if final.get(old) == new}
        words = final | {code: final[old] for old, code in renamed.items()}
        targets |= renamed
    merged = defaultdict(list)
    for code, label in words.items():
        merged[targets.get(code, code)].append((code, label))
    new_labels = {code: _label(code, olds) for code, olds in merged.items() if code != MISSING}
    if all(map(is_number, new_labels)):
        new_labels = dict(sorted(new_labels.items(), key=lambda pair: as_number(pair[0])))
    changes = {old: new for old, new in targets.items() if old != new or news[old] in (old, labels.get(old))}
    by_label = {labels[old]: new for old, new in targets.items() if old in labels and not is_number(labels[old])}
    earlier = {old: targets.get(new, new) for old, new in entry.recoded.items()}
    return replace(
        entry, labels=new_labels, recoded=by_label | changes | earlier, type="numbers" if is_scored else entry.type
    )


def _label(code: str, olds: list[tuple[str, str]]) -> str:
    """Give a code's label: its own if it stays, and otherwise the words of the answers that come to it."""
    worded = [label for old, label in olds if old == code] or [label for _, label in olds if not is_number(label)]
    return " or ".join({likeness(label): label for label in worded}.values()) or code


def reversed_entries(scan: Scan, names: Sequence[str], batteries: Mapping[str, Battery]) -> dict[str, Entry]:
    """Give the entries of these ratings with their scales turned round: x becomes the sum of the two ends less x."""
    entries = {}
    for name in names:
        entry, battery = scan.tallies[name].entry, batteries.get(name)
        if battery and battery.scores and not battery.is_coded:
            continue  # Words are the same categories in either order, and are turned round once they have scores.
        low, high = _ends(scan, name, battery)
        # A later file may use more of the scale than this one does.
        codes = range(low, high + 1) if entry.labels else range(min(low, 0), max(high, low + high) + 1)
        spared = battery.off_scale if battery else {}
        turned = _with_answers(entry, {str(x): str(low + high - x) for x in codes if str(x) not in spared})
        is_told = battery and battery.ends
        entries[name] = turned if is_told else replace(turned, wording=f"{entry.wording or name} (reversed)")
    return entries


def _ends(scan: Scan, name: str, battery: Battery | None) -> tuple[int, int]:
    tally = scan.tallies[name]
    if battery and battery.scores:
        return min(battery.scores.values()), max(battery.scores.values())
    if tally.numbers and tally.whole and not tally.counts[Kind.WORD]:
        values = np.concatenate([chunk.numbers([tally.position])[0] for chunk in scan.chunks()])
        if np.nanmax(np.abs(values)) <= _LONGEST_SLIDER:
            return int(np.nanmin(values)), int(np.nanmax(values))
    template = (
        "{} is for ratings, which are small whole numbers, and {} holds others. Score words with {option:recode}."
    )
    raise InputError.of(template, Option("reverse"), quoted(name))
