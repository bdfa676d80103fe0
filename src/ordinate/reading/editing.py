"""A scan as its codebook's entries would have it: answers recoded, cells split into tick boxes, and skips made gaps.

A study makes such entries from its plan and from the evidence. `project` takes them from the model.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl

from ordinate.data.categories import MISSING, TICKED
from ordinate.data.codebook import Entry
from ordinate.linalg.arrays import Codes, compact
from ordinate.reading.answers import likeness
from ordinate.reading.cells import Kind, meaning
from ordinate.reading.chunks import Chunk, Piece
from ordinate.reading.options import Options
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Tally
from ordinate.reading.vocabulary import Vocabulary

OTHER_ANSWERS = "(other)"
"""The box for all the answers in a cell that are none of its options."""
_GAP_IS_MISSING = Options(na=(MISSING,))


def as_number(text: str) -> float:
    """Give the number that a user typed or a codebook holds, or NaN."""
    found = meaning(text, Options(decimal="."))
    return found.with_point if found.kind.is_number and not found.unit else np.nan


def is_number(text: str) -> bool:
    return not np.isnan(as_number(text))


def codes_of_words(labels: Mapping[str, str]) -> dict[str, str]:
    """Give the code of each label that is in words."""
    return {label: code for code, label in labels.items() if not is_number(label)}


def places_among(piece: Piece, texts: Sequence[str]) -> Codes:
    """Give the position of each cell's text or number among these texts, or -1."""
    numbers = pd.Series(range(len(texts)), list(map(as_number, texts)))
    numbers = numbers[numbers.index.notna() & ~numbers.index.duplicated()]

    def by_number(values: Codes) -> Codes:
        return np.reshape(np.append(numbers, -1)[numbers.index.get_indexer(values.ravel())], values.shape)

    words = piece.vocabulary
    by_text = words.texts.replace_strict(texts, range(len(texts)), default=-1, return_dtype=pl.Int64).to_numpy()
    places = compact(np.where(by_text >= 0, by_text, by_number(words.numbers())), len(texts)).take(piece.codes)
    return places if piece.values is None else np.where(piece.codes > 0, places, by_number(piece.values))


def vocabulary_of(texts: Sequence[str]) -> Vocabulary:
    """Interpret texts that we write into cells. Their numbers have a decimal point, and MISSING is a gap."""
    return Vocabulary.of([as_number(text) if is_number(text) else text for text in texts], _GAP_IS_MISSING)


def _overwritten(piece: Piece, places: Codes, words: Vocabulary) -> Piece:
    """Give the piece with one of these words in each cell whose place among them is not -1."""
    start, both = len(piece.vocabulary.kinds), piece.vocabulary.followed_by(words)
    codes = np.where(places >= 0, places + np.int64(start), piece.codes)
    return Piece(piece.columns, compact(codes, len(both.kinds)), both, piece.values)


def recode(chunk: Chunk, recodings: Mapping[int, Mapping[str, str]]) -> Chunk:
    """Give the chunk with new texts for old ones in the columns at these positions."""
    alike = defaultdict(list)
    for position, recoding in recodings.items():
        alike[tuple(recoding.items())].append(position)
    pieces = []
    for pairs, positions in alike.items():
        olds, words = [old for old, _ in pairs], vocabulary_of([new for _, new in pairs])
        pieces += [_overwritten(piece, places_among(piece, olds), words) for _, piece in chunk.among(positions)]
    return chunk.with_pieces(pieces)


def recoded(scan: Scan, entries: Mapping[str, Entry]) -> Scan:
    """Give the scan in which these columns have these entries, and the answers that their `recoded` gives."""
    own = {name: spelled_as_in(scan.tallies[name], entry.recoded) for name, entry in entries.items()}
    recodings = {scan.tallies[name].position: recoding for name, recoding in own.items() if recoding}
    return scan.rewritten(lambda chunk: recode(chunk, recodings), entries) if entries else scan


def spelled_as_in(tally: Tally, recoding: Mapping[str, str]) -> dict[str, str]:
    """Extend a recoding to this column's own spellings. A label outranks its code, and letter case is ignored."""
    by_likeness = {likeness(old): new for old, new in recoding.items()}
    texts = {text: text for text in tally.answers if len(text) > 2} if tally.counts[Kind.WORD] else {}
    worded = {code: label for code, label in tally.entry.labels.items() if not is_number(label)}
    found = {text: recoding.get(word, by_likeness.get(likeness(word))) for text, word in (texts | worded).items()}
    return {**recoding, **{text: new for text, new in found.items() if new is not None}}


def parts_of(text: str, separator: str, options: Collection[str] = ()) -> list[str]:
    """Give the answers in a cell. Those of the `options` that hold the separator stay whole."""
    whole = sorted((option for option in options if separator in option), key=len, reverse=True)
    # A program that joins answers with a bare comma leaves the comma and space of a sentence alone.
    mark = ",(?! )" if separator == "," else re.escape(separator)
    part = "|".join([*map(re.escape, whole), r"(?:\([^()]*\)|.)+?"])
    return [found for found in re.findall(rf"\s*({part})\s*(?:{mark}|$)", text) if found]


def with_boxes(scan: Scan, entries: Mapping[str, Entry]) -> Scan:
    """Give the scan with these tick boxes, each after the column from whose cells it is read."""
    sources = defaultdict(list)
    for position, entry in enumerate(entries.values(), len(scan.names)):
        sources[entry.box["source"]].append((position, entry.box))
    scan.spell_out(sources)
    words = vocabulary_of(["", TICKED, MISSING])

    def boxes(chunk: Chunk, source: str) -> Piece:
        piece, first = chunk.column(scan.tallies[source].position), sources[source][0][1]
        used, codes = np.unique(piece.codes[0], return_inverse=True)
        texts, options = piece.vocabulary.texts[used].to_list(), set(first["options"])
        split = (parts_of(text, first["separator"], options) if text != "NA" else () for text in texts)
        known = ([part if part in options else OTHER_ANSWERS for part in parts] for parts in split)
        given = [{first["renamed"].get(part, part) for part in parts} for parts in known]
        ticks = np.array([[box["option"] in parts for parts in given] for _, box in sources[source]], np.int8)
        ticks[:, (piece.vocabulary.kinds[used] == Kind.UNKNOWN) | [MISSING in parts for parts in given]] = 2
        return Piece(np.array([position for position, _ in sources[source]]), ticks[:, codes], words)

    def change(chunk: Chunk) -> Chunk:
        return replace(chunk, pieces=[*chunk.pieces, *(boxes(chunk, source) for source in sources)])

    if not entries:
        return scan
    split = scan.rewritten(change, entries)
    split.boxes = scan.boxes | {source: [split.names[at] for at, _ in found] for source, found in sources.items()}
    split.joined = [box for name in scan.joined for box in split.boxes.get(name, [name])]
    split.order()
    return split


def with_skips(scan: Scan, blocks: Sequence[Sequence[str]]) -> Scan:
    """Give the scan in which a row that ticked nothing in one of these blocks has gaps there."""
    gap = vocabulary_of([MISSING])

    def change(chunk: Chunk) -> Chunk:
        pieces = []
        for positions in map(scan.positions, blocks):
            places = np.where(chunk.all_blank(positions), 0, -1)
            pieces += [_overwritten(piece, places, gap) for _, piece in chunk.among(positions)]
        return chunk.with_pieces(pieces)

    entries = {name: replace(scan.tallies[name].entry, block=list(block)) for block in blocks for name in block}
    return scan.rewritten(change, entries) if blocks else scan


def as_fitted(scan: Scan, entries: Mapping[str, Entry]) -> Scan:
    """Give the scan of a later file, with the edits that a model's entries record, unless it shows them already."""
    by_name = {name.casefold(): name for name in scan.tallies}

    def own(name: str) -> str | None:
        return name if name in scan.tallies else by_name.get(name.casefold())

    boxes = {name: entry for name, entry in entries.items() if entry.box and not own(name) and own(entry.box["source"])}
    sourced = {name: {**entry.box, "source": own(entry.box["source"])} for name, entry in boxes.items()}
    scan = with_boxes(scan, {name: replace(boxes[name], box=box, block=[]) for name, box in sourced.items()})
    present = {found: entry for name, entry in entries.items() if (found := own(name))}
    blocks = {tuple(filter(None, map(own, entry.block))) for entry in present.values() if entry.block}
    scan = with_skips(scan, sorted(blocks))
    due = {}
    for name, entry in present.items():
        had = scan.tallies[name].entry
        if (entry.recoded or entry.ends) and (had.recoded, had.ends) != (entry.recoded, entry.ends):
            # The file may hold labels for codes, or other codes under the same labels.
            due[name] = replace(entry, recoded=codes_of_words(entry.labels) | dict(entry.recoded))
    return recoded(scan, due)
