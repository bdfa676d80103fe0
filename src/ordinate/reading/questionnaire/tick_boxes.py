"""Multiple choice as it is exported: several answers in a cell, or a block of columns that are ticked or blank."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby, islice, pairwise

import numpy as np

from ordinate.data.codebook import Entry
from ordinate.reading.cells import Kind
from ordinate.reading.editing import OTHER_ANSWERS, parts_of
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Type

_SEPARATORS = (";", "|", ",", ", ")
_MOST_OPTIONS = 200
_EVIDENCE_TEXTS = 5_000
_NEAR_COLUMNS = 10
_STEM = re.compile(r"(.*[_.:\[-]|\D*(?=\d+$)|)", re.S)


def boxes_in_cells(scan: Scan) -> dict[str, Entry]:
    """Give a tick box, by its name, for each option of each column that has several answers in a cell."""
    words = (name for name, tally in scan.tallies.items() if tally.counts[Kind.WORD] and not tally.entry.labels)
    joining = [name for name in words if scan.tallies[name].position in scan.tallies[name].census.with_separators]
    found = {name: choice for name in joining if (choice := _multiple_choice(scan.tallies[name].answers))}
    # One brand of a grid may have too few ticks to show what its neighbours do.
    for name in (name for name in joining if name not in found):
        texts = scan.tallies[name].answers
        if like := next((choice for choice in found.values() if _is_made_of(texts, *choice)), None):
            found[name] = like
    scan.spell_out(found)  # The codes 1,3 may have been taken for a number.
    boxes = {}
    for name in (name for name in joining if name in found):
        (separator, options), tally = found[name], scan.tallies[name]
        has_others = tally.crowded or not _is_made_of(tally.answers, separator, options)
        for option in [*options, *[OTHER_ANSWERS] * has_others]:
            box = {"source": name, "separator": separator, "options": options, "option": option, "renamed": {}}
            wording = f"{tally.entry.wording or name} - {option}"
            boxes[f"{name}: {option}"] = Entry("answers", wording, box=box)
    # A file that has such columns already is left as it is.
    return {} if boxes.keys() & scan.tallies.keys() else boxes


def _is_made_of(texts: Iterable[str], separator: str, options: Collection[str]) -> bool:
    return all({*parts_of(text, separator, options)} <= {*options} for text in texts)


def _multiple_choice(answers: Mapping[str, int]) -> tuple[str, list[str]] | None:
    """Give the separator and the options, if a few parts come in many combinations.

    An option comes early or late, as others are ticked. The parts of "Yes, often" or "Leeds, UK" keep their places.
    """
    sample = dict(islice(answers.items(), _EVIDENCE_TEXTS))
    for separator in _SEPARATORS:
        if sum(len(parts_of(text, separator)) > 1 for text in sample) < 2:
            continue
        whole = _with_commas_inside(sample, separator) if "," in separator else ()
        counts, places = Counter[str](), defaultdict[str, list[int]](list)
        for text, count in sample.items():
            for place, part in enumerate(parts_of(text, separator, whole)):
                counts[part] += count
                places[part].append(place)
        # What one row wrote is free text beside "Other".
        options = [part for part, count in counts.items() if count > 1]
        combinations = {frozenset(parts_of(text, separator, whole)).intersection(options) for text in sample}
        are_few = 3 <= len(options) <= _MOST_OPTIONS and len(options) < len(combinations - {frozenset()})
        moving = sum(len({*places[option]}) > 1 for option in options)
        if are_few and 2 * moving >= len(options) and sum(map(counts.__getitem__, options)) >= 0.8 * counts.total():
            return separator, sorted(options, key=lambda option: (np.mean(places[option]), option))
    return None


def _with_commas_inside(answers: Mapping[str, int], separator: str) -> list[str]:
    """Give the options that hold the separator themselves. Their pieces never come apart."""
    pieces, pairs = Counter[str](), Counter[tuple[str, str]]()
    for text, count in answers.items():
        parts = parts_of(text, separator)
        pieces.update(dict.fromkeys(parts, count))
        pairs.update(dict.fromkeys(pairwise(parts), count))
    following = {one: other for (one, other), count in pairs.items() if pieces[one] == pieces[other] == count > 1}
    options = []
    for start in following.keys() - following.values():
        chain = [start]
        while chain[-1] in following and len(chain) <= len(following):
            chain.append(following[chain[-1]])
        options.append(separator.join(chain))
    return options


def blocks_among(scan: Scan, names: Collection[str]) -> list[list[str]]:
    """Give the runs of these columns that belong to one question, by the stem of their names."""

    def question(name: str) -> str | None:
        return scan.tallies[name].entry.box.get("source", _STEM.match(name)[1]) if name in names else None  # type: ignore[index]

    return [list(run) for stem, run in groupby(scan.tallies, question) if stem is not None]


def skipped_blocks(scan: Scan, names: Sequence[str]) -> list[tuple[list[str], int]]:
    """Find the blocks of tick boxes that seem not to have been put to everyone, and count their blank rows.

    Such a block is wholly blank for over a tenth of the rows. These are over twice as many as independent ticks
    explain, which a small block seldom shows, or else an earlier question routed them past it.
    """
    tallies = {name: tally for name in names if (tally := scan.tallies[name]).type is not Type.MIXED}
    boxes = {name for name, tally in tallies.items() if tally.is_tick and not tally.entry.block}
    found = []
    for block in (block for block in blocks_among(scan, boxes) if len(block) >= 3):
        expected = scan.rows * np.prod([tallies[name].counts[Kind.BLANK] / scan.rows for name in block])
        blank = sum(int(chunk.all_blank(scan.positions(block)).sum()) for chunk in scan.chunks())
        if blank > scan.rows / 10 and (blank > 2 * expected or _is_routed(scan, block)):
            found.append((block, blank))
    return found


def _is_routed(scan: Scan, block: list[str]) -> bool:
    """Tell whether, of a tenth of the first rows who gave certain answers just before the block, not one ticked it."""
    chunk, names = next(scan.chunks()).take(slice(_EVIDENCE_TEXTS)), list(scan.tallies)
    is_blank = chunk.all_blank(scan.positions(block))
    for name in names[: names.index(block[0])][-_NEAR_COLUMNS:]:
        answers = chunk.column(scan.tallies[name].position).texts().rank("dense").fill_null(0).to_numpy()
        sizes, blanks = np.bincount(answers), np.bincount(answers, is_blank)
        if sizes[(blanks == sizes) & (is_blank.mean() ** sizes < 1e-6)].sum() > len(chunk) / 10:
            return True
    return False
