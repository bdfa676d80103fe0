"""Grids of ticks in a study: finding one, naming its lines, and those of them that stand for "none of these"."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from os.path import commonprefix

import numpy as np
import pandas as pd

from ordinate.data.codebook import Codebook
from ordinate.data.frames import Labels
from ordinate.data.grids import TickGrid
from ordinate.linalg.arrays import Codes, Mask, ratio
from ordinate.messages import InputError
from ordinate.reading.matching import matching_all
from ordinate.reading.questionnaire.rating_words import says_no_rating
from ordinate.reading.scan import Scan
from ordinate.study.options.plan import Names, Plan

_MARKS = ("]: ", "? - ", " - ", ": ", "_", ".", ":", "-")
_NONE = re.compile(r"\W*(none\b|nothing|no brand|kein|aucun|ningun|nessun|geen\b|nenhum)", re.I)


def grid_among(scan: Scan, names: Sequence[str], pattern: str) -> TickGrid:
    codebook = Codebook({name: scan.tallies[name].entry for name in names})
    return TickGrid.matching(Labels(pd.Index(names), True, codebook), pattern)


def grid_pattern(scan: Scan, names: Sequence[str]) -> str | None:
    """The pattern, if there is one, by which most of the columns are the ticks of a full grid, at least 3 by 3."""
    ticks = [name for name in names if scan.tallies[name].whole and scan.tallies[name].variety[0] <= 2]
    if len(ticks) < 9 or 2 * len(ticks) <= len(names):
        return None
    for pattern in _patterns(ticks, [scan.tallies[name].entry.wording for name in ticks]):
        with suppress(InputError):
            grid = grid_among(scan, names, pattern)
            cells, (height, width) = [names[at] for at in grid.positions], map(len, grid.labels)
            is_full = min(height, width) >= 3 and len(cells) >= 0.9 * height * width
            if is_full and 2 * len(cells) > len(names) and set(cells) <= set(ticks):
                return pattern
    return None


def _patterns(names: list[str], wordings: list[str]) -> Iterator[str]:
    """The patterns that the ticks of a grid may follow, by their names or else by their wording."""

    def opening(texts: Iterable[str]) -> str:
        """The whole words with which the middle half start. A few other ticks may stand beside the grid."""
        shared = commonprefix(sorted(texts)[len(names) // 4 : -len(names) // 4])  # noqa: RUF071  These are no paths.
        return re.sub(r"[^\W_]*$", "", shared)

    stem, closing = opening(names), opening(text[::-1] for text in wordings)[::-1]
    yield from (f"{stem}*{mark}*" for mark in _MARKS if stem)
    # Some programs write the cell in the third row and the first column as Q5r3c1.
    if found := re.fullmatch(r"(.+)r\d+c\d+", names[len(names) // 2]):
        yield f"{found[1]}r*c*"
    yield from (f"{opening(wordings)}*{mark}*{closing}" for mark in _MARKS if any(wordings))
    yield from (f"*{mark}*" for mark in _MARKS)


def with_lines_as_columns(scan: Scan, plan: Plan) -> Plan:
    """The plan in which `use` and `exclude` name a grid's columns, where they named its brands or attributes."""
    names = [name for name in scan.tallies if name not in scan.boxes]
    with suppress(InputError):
        scan.named(plan.use + plan.exclude)
        return plan
    if plan.analysis not in (None, "ca") or not (pattern := plan.grid or grid_pattern(scan, names)):
        return plan
    grid = grid_among(scan, names, pattern)
    lines = [*grid.labels[0], *grid.labels[1]]

    def cells(given: Names, both_sides: bool) -> Names:
        found = matching_all(given, [*scan.tallies, *lines], "column, brand or attribute")
        sides = [labels.isin(found)[codes] for labels, codes in zip(grid.labels, grid.codes, strict=True)]
        is_named = sides[0] & sides[1] if both_sides and all(map(np.any, sides)) else sides[0] | sides[1]
        return (*(name for name in found if name in scan.tallies), *(names[at] for at in grid.positions[is_named]))

    return replace(plan, grid=pattern, use=cells(plan.use, True), exclude=cells(plan.exclude, False))


def lone_lines(ticked: Mask, lines: Codes, questions: Codes, labels: pd.Index) -> list[object]:
    """The lines that are ticked only when no other is, as "None of these" and "Don't know" are.

    `ticked` has a row for each cell, which lies on one of the `lines` and is an option of one of the `questions`.
    """
    totals = np.array([ticked[questions == at].sum(axis=0, dtype=np.int16) for at in range(questions.max() + 1)])
    has_other = totals[questions] > ticked
    together = np.bincount(lines, (ticked & has_other).sum(axis=1))
    expected = np.bincount(lines, ticked.sum(axis=1) * has_other.mean(axis=1))
    is_worded = np.array([bool(says_no_rating(text) or _NONE.match(text)) for text in map(_last_words, labels)])
    is_lone = (ratio(together, expected) <= 0.02) & ((expected >= 10) | is_worded)
    # Where only one option can be chosen, all are ticked alone, and only their words tell.
    is_lone &= is_worded | (is_lone.sum() <= min(3, len(labels) / 2))
    return list(labels[is_lone]) if (~is_lone).sum() >= 2 else []


def _last_words(label: object) -> str:
    return str(label[-1] if isinstance(label, tuple) else label)
