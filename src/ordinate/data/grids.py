"""Pick-any grids: one column of ticks for each pair of a brand and an attribute."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.data.categories import MISSING, NOT_TICKED, Variable
from ordinate.data.codebook import Entry
from ordinate.data.frames import Frame, Labels
from ordinate.data.grid_wording import worded_labels
from ordinate.linalg.arrays import Codes, Mask, Vector
from ordinate.messages import InputError, Option, Phrase, listed, quoted

_BLANKS = (MISSING, NOT_TICKED, "")
_NO = re.compile(r"0|n|false|no(t|n|pe)?\b.*|un(checked|ticked|selected)|nein|nee|nej|não|nie|off", re.I | re.S)
_DESCRIBES = re.compile(
    r"(?<!\w)(is|has|for|to|me|my|you|good|high|low|easy|value|quality|price|cheap|modern|fun|cool|fresh|premium"
    r"|\w{3,}(able|ible|ive|ful|less|ous|ish|ed|ing|ly|al|thy|ty|dy))(?!\w)",
    re.I,
)
"""Words and endings that attributes often have, and brands seldom."""


@dataclass(frozen=True)
class TickGrid:
    positions: Codes
    """The positions of the grid's columns in the records."""
    codes: tuple[Codes, Codes]
    """The table's row and column for each of them."""
    labels: tuple[pd.Index, pd.Index]

    @classmethod
    def matching(cls, columns: Labels, pattern: str) -> "TickGrid":
        """Find the grid by the columns' names or, failing that, by their wording."""
        name = Phrase("The pattern", Option("grid"))
        if not isinstance(pattern, str) or pattern.count("*") != 2 or "**" in pattern:
            need = "two stars with text between them, for the row and the column, as in 'Q5_*_*'"
            raise InputError.of("{} needs {}. It is {}.", name, need, quoted(pattern))
        names = [str(label) for label in columns.index]
        wordings = [columns.codebook[name].wording for name in names]
        for texts in (names, wordings):
            # A star may itself hold what parts the two, as in Coca_Cola_modern. The fuller grid is the right reading.
            cells = min((_cells(texts, pattern, star) for star in ("(.+?)", "(.+)")), key=_emptiness)
            if cells:
                break
        else:
            examples = listed([text for text in wordings if text] or names, 6)
            fault = "matches no grid of two rows and two columns or more, by names or by wording"
            raise InputError.of("{} {} {}. The columns are {}.", name, quoted(pattern), fault, examples)
        if repeated := [cell for cell, count in Counter(cells.values()).items() if count > 1]:
            same = [names[at] for at, cell in cells.items() if cell == repeated[0]]
            raise InputError(f"The columns {listed(same)} are one cell of the grid. Make the pattern narrower.")
        # A variable's label often starts with its name, which would tell every cell from every other.
        texts = [wordings[at].removeprefix(names[at]) for at in cells]
        sides = ((side, worded_labels(side, texts)) for side in zip(*cells.values(), strict=True))
        rows, others = (pd.factorize(pd.Index([words.get(one, one) for one in side])) for side, words in sides)
        return cls(np.array(list(cells)), (rows[0], others[0]), (rows[1], others[1]))

    @property
    def nouns(self) -> tuple[str, str]:
        """What the rows and the columns are. Either side may be the brands, so only the words can tell."""
        rows, columns = (np.mean([_is_attribute(str(label)) for label in side]) for side in self.labels)
        if abs(rows - columns) < 0.25:
            return "Items", "Answers"
        return ("Brands", "Attributes") if rows < columns else ("Attributes", "Brands")

    def ticks(self, frame: Frame) -> tuple[Mask, Mask]:
        """Who ticked each column of the grid, and who was asked, with one row for each such column."""
        read = [ticks_in(frame, at) for at in self.positions.tolist()]
        ticked, answered = (np.array(part) for part in zip(*read, strict=True))
        codes_unticked = (answered & ~ticked).any()
        return ticked, answered if codes_unticked else np.ones_like(answered)

    def bases(self, asked: Mask, repeats: Vector) -> tuple[Vector, Vector]:
        """Count the respondents who were asked about any cell of each row, and of each column."""
        rows, columns = (
            np.array([repeats @ asked[codes == code].any(axis=0) for code in range(codes.max() + 1)])
            for codes in self.codes
        )
        return rows, columns


def _is_attribute(label: str) -> bool:
    """A brand is a name, whose words have capitals. An attribute is an adjective or a phrase."""
    is_phrase = label[:1].isupper() and bool(re.search(r"[ -][a-z]{3}", label))
    return is_phrase or bool(_DESCRIBES.search(label.replace("_", " ")))


def _cells(texts: list[str], pattern: str, first_star: str) -> dict[int, tuple[str, str]]:
    before, between, after = map(re.escape, pattern.split("*"))
    matches = (re.fullmatch(f"{before}{first_star}{between}(.+){after}", text, re.I | re.S) for text in texts)
    cells = {at: (match[1].strip(), match[2].strip()) for at, match in enumerate(matches) if match}
    rows, columns = (Counter(cell[side] for cell in set(cells.values())) for side in (0, 1))
    # A name that only happens to match, such as age_band, shares neither part with another.
    cells = {at: cell for at, cell in cells.items() if rows[cell[0]] > 1 or columns[cell[1]] > 1}
    return cells if all(len({cell[side] for cell in cells.values()}) > 1 for side in (0, 1)) else {}


def _emptiness(cells: dict[int, tuple[str, str]]) -> float:
    rows, columns = (len({cell[side] for cell in cells.values()}) for side in (0, 1))
    return rows * columns / len(cells) if cells else np.inf


def ticks_in(frame: Frame, position: int) -> tuple[Mask, Mask]:
    """Who ticked a column, and who has any value in it."""
    name = frame.columns.index[position]
    variable, codes = Variable.learn(name, frame.column(position))
    is_blank = np.array([level in _BLANKS for level in variable.levels])
    if len(ticks := ticks_among(variable.levels, frame.columns.codebook[name])) > 1:
        answers = [level for level in variable.levels if level not in _BLANKS]
        raise InputError(
            f"Column {quoted(name)} holds {listed(answers)}, so it is unclear what a tick is. Recode it as 1 for "
            "ticked, and 0 or a blank for not ticked, or leave it out of the pattern."
        )
    return np.array([level in ticks for level in variable.levels])[codes], ~is_blank[codes]


def ticks_among(answers: Iterable[Hashable], entry: Entry) -> list[Hashable]:
    """Those of a column's answers that say neither no nor nothing. A tick box has one at most."""
    return [answer for answer in answers if answer not in _BLANKS and not _means_no(answer, entry)]


def _means_no(level: object, entry: Entry) -> bool:
    return level == entry.labels["0"] if "0" in entry.labels else bool(_NO.fullmatch(str(level).strip()))
