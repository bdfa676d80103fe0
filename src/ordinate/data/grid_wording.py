"""Words for the rows and columns of a grid whose names are only numbers, as in Q5_1_3."""

import re
from collections.abc import Sequence
from itertools import takewhile

_NUMBERED = re.compile(r"[a-z]{0,2}\d+", re.I)
_MARKS = " -\u2013\u2014:;,|/?.\u2026\"'\u201c\u201d[]"


def worded_labels(labels: Sequence[str], wordings: Sequence[str]) -> dict[str, str]:
    """Find words for each row, or each column, from the label on that side and the wording of every cell.

    They are what the wordings of one label's cells share, less what all labels share. The result is empty unless the
    labels are numbers and each gets words of its own.
    """
    by_label: dict[str, list[list[str]]] = {label: [] for label in labels}
    if not (all(map(_NUMBERED.fullmatch, by_label)) and all(wordings)):
        return {}
    for label, wording in zip(labels, wordings, strict=True):
        by_label[label].append(re.findall(r"\w+|\W", wording))
    shared = {label: _shared_ends(cells) for label, cells in by_label.items()}
    frames = [[*start, " ", *end] for start, end in shared.values()]
    start, end = map(len, _shared_ends(frames))
    words = [_trimmed("".join(frame[start : len(frame) - end])) for frame in frames]
    return dict(zip(by_label, words, strict=True)) if all(words) and len(set(words)) == len(words) else {}


def _shared_ends(texts: list[list[str]]) -> tuple[Sequence[str], Sequence[str]]:
    """The words with which all the texts start, and those with which the rest of each ends."""

    def opening(parts: list[list[str]]) -> list[str]:
        return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, zip(*parts, strict=False))]

    start = opening(texts)
    return start, opening([text[len(start) :][::-1] for text in texts])[::-1]


def _trimmed(text: str) -> str:
    text = " ".join(text.split()).strip(_MARKS)
    return text if text.count("(") == text.count(")") else text.strip(f"{_MARKS}()")
