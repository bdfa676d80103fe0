"""Several files as one table, with their columns and answers matched by their codebooks."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ordinate.data.categories import MISSING
from ordinate.data.codebook import Entry
from ordinate.messages import InputError, Words, counted, listed, quoted
from ordinate.reading.answers import likeness
from ordinate.reading.cells import cleaned
from ordinate.reading.chunks import Chunk, Contents, Piece
from ordinate.reading.editing import as_number, codes_of_words, recode, spelled_as_in, vocabulary_of
from ordinate.reading.options import Options
from ordinate.reading.row_labels import label_column
from ordinate.reading.scan import LINES_A_FILE, Scan
from ordinate.reading.tally import Tally
from ordinate.reading.vocabulary import Vocabulary

FILE_COLUMN = "file"
_PACKED = re.compile(r"\.(gz|bz2|xz)$", re.I)


@dataclass
class _Question:
    """A column of the stack: its entry, and its name in each file that has it, by that file's number."""

    entry: Entry
    names: dict[int, str] = field(default_factory=dict)
    change: str = ""
    is_recoded: bool = False


def titles_of(origins: Sequence[object]) -> list[str]:
    """Give each file's name without its suffix, after its folder's if names are alike. Frames are numbered."""
    paths = [Path(one) if isinstance(one, str | os.PathLike) else Path(str(at)) for at, one in enumerate(origins, 1)]
    stems = [Path(_PACKED.sub("", path.name)).stem for path in paths]
    in_folders = [f"{path.absolute().parent.name}/{stem}" for path, stem in zip(paths, stems, strict=True)]
    for titles in (stems, in_folders, list(map(str, paths))):
        if len(set(titles)) == len(titles):
            return list(map(cleaned, titles))
    raise InputError(f"A file is named twice among {listed(titles)}, so its rows would count twice. Name each once.")


def stack(scans: Sequence[Scan], titles: Sequence[str]) -> Scan:
    """Put the files' rows one after the other, with a last column that holds each file's title."""
    questions, options = _matched(scans), scans[0].options
    recodings = _agree_on_codes(questions, scans)
    # A column of counts that a file lacks may well be zeros, as blanks may. A question that it lacks was not asked.
    gap = vocabulary_of(["" if options.holds == "counts" else MISSING])
    files = Vocabulary.of(list(titles), Options())

    def chunks(number: int, scan: Scan) -> Iterator[Chunk]:
        own = {at: one.names[number] for at, one in enumerate(questions.values()) if number in one.names}
        here, lacking = np.array(list(own)), np.setdiff1d(range(len(questions)), list(own))
        for chunk in scan.chunks():
            found = recode(chunk, recodings[number]).among(scan.positions(own.values()))
            pieces = [replace(piece, columns=here[places]) for places, piece in found]
            pieces += [Piece(lacking, np.zeros((len(lacking), len(chunk)), np.int8), gap)] if len(lacking) else []
            pieces.append(Piece(np.array([len(questions)]), np.full((1, len(chunk)), number), files))
            yield Chunk(chunk.lines + number * LINES_A_FILE, pieces)

    @contextmanager
    def reader(remarks: list[Words], as_text: Collection[int]) -> Iterator[Contents]:
        spelled_out = [one for at, one in enumerate(questions.values()) if at in as_text]
        for number, scan in enumerate(scans):
            scan.spell_out([one.names[number] for one in spelled_out if number in one.names])
        remarks += dict.fromkeys(remark for scan in scans for remark in scan.remarks)
        entries = dict(enumerate(one.entry for one in questions.values()))
        entries[len(questions)] = Entry("answers", labels={title: title for title in titles})
        yield Contents(
            [*("" if name in scans[0].unnamed else name for name in questions), FILE_COLUMN],
            (chunk for number, scan in enumerate(scans) for chunk in chunks(number, scan)),
            typed=True,
            entries=entries,
            index=_position(questions, [label_column(scan, list(scan.tallies)) for scan in scans]),
            weight=_position(questions, [scan.declared_weight for scan in scans]),
            separator=scans[0].contents.separator,
            files=[f"{scan.line} {{}} of {scan.name}" for scan in scans],
        )

    stacked = Scan(f"{counted(len(scans), 'file')}, one under the other", options, reader)
    stacked.stack.column = stacked.names[-1]
    for name, one in zip(stacked.names, questions.values(), strict=False):
        if not one.is_recoded:
            stacked.stack.members[name] = one.names
        lacking = [scan.name for number, scan in enumerate(scans) if number not in one.names]
        if lacking and options.holds != "counts":
            stacked.stack.lacking[name] = f"is not in {lacking[0]}"
        if change := one.change or _change_of_answers(one, scans):
            stacked.stack.changed[name] = change
    return stacked


def _matched(scans: Sequence[Scan]) -> dict[str, _Question]:
    """Match the files' columns. A unique wording counts for more than a name, since questions get renumbered."""
    questions: dict[str, _Question] = {}
    for number, scan in enumerate(scans):
        by_wording = _by_wording({name: one.entry for name, one in questions.items()})
        own = _by_wording({name: tally.entry for name, tally in scan.tallies.items()})
        matches = {name: by_wording[wording] for wording, name in own.items() if wording in by_wording}
        by_name = {key: name for name in questions.keys() - matches.values() for key in (name.casefold(), name)}
        for name, tally in scan.tallies.items():
            found = matches.get(name) or by_name.get(name) or by_name.get(name.casefold())
            if found is None or number in questions[found].names:
                found = f"{name} ({number + 1})" if name in questions else name
            question = questions.setdefault(found, _Question(tally.entry))
            question.names[number], before, now = name, question.entry.wording, tally.entry.wording
            if before and now and likeness(before) != likeness(now):
                question.change = f"is worded {quoted(now)} in {scan.name}, and {quoted(before)} before it"
            question.entry = replace(question.entry, wording=before or now)
    return questions


def _by_wording(entries: dict[str, Entry]) -> dict[str, str]:
    uses = Counter(likeness(entry.wording) for entry in entries.values())
    return {key: name for name, entry in entries.items() if (key := likeness(entry.wording)) and uses[key] == 1}


def _agree_on_codes(questions: dict[str, _Question], scans: Sequence[Scan]) -> list[dict[int, dict[str, str]]]:
    """Give each label the code that it first had. The result is each file's recoding, by its own positions."""
    recodings: list[dict[int, dict[str, str]]] = [{} for _ in scans]
    for question in questions.values():
        tallies = {number: scans[number].tallies[name] for number, name in question.names.items()}
        if not (labelled := [tally.entry for tally in tallies.values() if tally.entry.labels]):
            continue
        question.entry = replace(labelled[0], wording=question.entry.wording)
        for number, tally in tallies.items():
            if tally.entry.labels != question.entry.labels:
                recoding = recodings[number][tally.position] = _to_first_codes(question, tally, scans[number].name)
                question.is_recoded |= any(old != new and old in tally.answers for old, new in recoding.items())
    return recodings


def _to_first_codes(question: _Question, tally: Tally, file: str) -> dict[str, str]:
    """Recode a file to the question's codes. A new label keeps its code, unless another label now has that."""
    labels = dict(question.entry.labels)
    codes = codes_of_words(labels)
    gaps = {str(int(low)): MISSING for low, high in question.entry.missing if low == high and not tally.entry.labels}
    recoding = spelled_as_in(tally, {label: gaps.get(code, code) for label, code in codes.items()})
    taken = {recoding[code] for code in tally.entry.labels if code in recoding}
    new = {code: label for code, label in tally.entry.labels.items() if code not in recoding and label != code}
    for code, label in new.items():
        if code in taken:
            recoding[code] = f"{np.nanmax([0, *map(as_number, [*labels, *new])]) + 1:g}"
        labels.setdefault(recoding.get(code, code), label)
    own = {likeness(label) for label in tally.entry.labels.values()}
    if dropped := [label for label in codes if own and likeness(label) not in own]:
        question.change = f"no longer offers {listed(dropped, 3)} in {file}"
    if added := [label for label in new.values() if label not in question.entry.labels.values()]:
        question.change = f"has {listed(added, 3)} only from {file} on"
    question.entry = replace(question.entry, labels=labels)
    return recoding | gaps


def _change_of_answers(question: _Question, scans: Sequence[Scan]) -> str:
    """Describe an unlabelled answer that is common in one file and never given in another, if there is one."""
    tallies = {number: scans[number].tallies[name] for number, name in question.names.items()}
    if all(tally.entry.labels for tally in tallies.values()):
        return ""
    labels, given = {likeness(label): code for code, label in question.entry.labels.items()}, {}
    for number, tally in tallies.items():
        if not (counts := tally.census.few_answers.get(tally.position)):
            return ""
        keys = {text: likeness(tally.entry.labels.get(text, text)).removesuffix(".0") for text in counts}
        given[number] = {labels.get(keys[text], keys[text]): (text, count) for text, count in counts.items()}
    if len({key for answers in given.values() for key in answers}) < 3:
        return ""
    for number, answers in given.items():
        for other in given:
            for key, (text, count) in answers.items():
                expected = count * tallies[other].filled / tallies[number].filled
                if key not in given[other] and min(count, expected) >= 12:
                    return f"often has {quoted(text)} in {scans[number].name}, and never in {scans[other].name}"
    return ""


def _position(questions: dict[str, _Question], names: Sequence[str | None]) -> int | None:
    """Give the question that is the named column of some file."""
    found = (at for at, one in enumerate(questions.values()) if any(names[n] == name for n, name in one.names.items()))
    return next(found, None)
