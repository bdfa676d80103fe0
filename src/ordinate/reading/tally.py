"""What a whole column holds, gathered a chunk at a time, so that no decision depends on the size of the file."""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Codes, Vector
from ordinate.reading import limits
from ordinate.reading.cells import NUMBERS, Cell, Kind, meaning, spelled
from ordinate.reading.chunks import Numbers, Piece, Texts
from ordinate.reading.options import Options

_MOST_CODES = 15
_OPEN_ENDED = re.compile(r"\d+ ?(?:\+|(?:or|and) (?:more|over|above|older))")


class Type(StrEnum):
    NUMBERS = "numbers"
    ANSWERS = "answers"
    MIXED = "numbers with a stray word"
    EMPTY = "empty"


class Spot(NamedTuple):
    line: int
    text: str


@dataclass
class Tally:
    options: Options
    order: list[str] | None = None  # Not None where the file declares the column categorical.
    counts: Counter[Kind] = field(default_factory=Counter)
    first: dict[Kind, Spot] = field(default_factory=dict)
    units: dict[str, Spot] = field(default_factory=dict)
    cells: Counter[Cell] = field(default_factory=Counter)  # Stops growing past the limit on categories.
    values: Vector = field(default_factory=lambda: np.empty(0))  # The different numbers, likewise.
    valued: int = 0  # The cells that `values` comes from.
    parsed: bool = False  # Some numbers were read without their spelling.
    whole: bool = True  # All numbers are integers that a float holds exactly.

    def add(self, piece: Piece, lines: Codes) -> None:
        if isinstance(piece, Numbers):
            self._add_numbers(piece, lines)
        else:
            self._add_texts(piece, lines)

    def _count(self, kind: Kind, count: int, line: int, cell: Cell) -> None:
        self.counts[kind] += count
        self.first.setdefault(kind, Spot(int(line), spelled(cell)))

    def _add_numbers(self, piece: Numbers, lines: Codes) -> None:
        values, gaps, start = piece.values, 0, 0
        if values.dtype.kind == "f":
            missing = np.isnan(values)
            gaps, start = int(missing.sum()), int(missing.argmin())
            self.whole = self.whole and _are_whole(values[~missing])
            if gaps:
                self._count(meaning(piece.gap, self.options).kind, gaps, lines[missing.argmax()], piece.gap)
        if gaps < len(values):
            self.parsed = True
            self._add_values(values[~missing] if gaps else values, len(values) - gaps)
            self._count(Kind.PLAIN, len(values) - gaps, lines[start], piece.cell(start))
            self.units.setdefault("", self.first[Kind.PLAIN])

    def _add_texts(self, piece: Texts, lines: Codes) -> None:
        counts = np.bincount(piece.codes, minlength=len(piece.distinct))
        for kind, count in enumerate(np.bincount(piece.kinds, counts).tolist()):
            if count:
                row = 0 if kind in self.first else int(np.argmax(piece.kinds[piece.codes] == kind))
                self._count(Kind(kind), int(count), lines[row], piece.cell(row))
        readings = np.fmin(*piece.readings)
        if (numbers := (counts > 0) & ~np.isnan(readings)).any():
            self.whole = self.whole and _are_whole(readings[numbers])
            self._add_values(readings[numbers], int(counts[numbers].sum()))
            self._add_units(piece, np.flatnonzero(numbers & (readings != 0)), lines)  # Zero needs no unit.
        if not self.crowded:
            for cell, count in zip(piece.distinct, counts.tolist(), strict=True):
                if count:
                    self.cells[cell] += count

    def _add_values(self, values: Vector, cells: int) -> None:
        # Whole numbers may be codes, and are counted in full. Of measurements it is enough to know that they vary.
        if len(self.values) <= (limits.CATEGORIES if self.whole else 1000):
            self.values, self.valued = pd.unique(np.concatenate([self.values, pd.unique(values)])), self.valued + cells

    def _add_units(self, piece: Texts, codes: Codes, lines: Codes) -> None:
        examples = {piece.units.get(code, ""): code for code in (codes[::-1] if piece.units else codes[:1]).tolist()}
        for unit in examples.keys() - self.units.keys():
            row = int(np.argmax(piece.codes == examples[unit]))
            self.units[unit] = Spot(int(lines[row]), spelled(piece.cell(row)))

    @property
    def crowded(self) -> bool:
        return len(self.cells) > limits.CATEGORIES

    @property
    def numbers(self) -> int:
        return sum(self.counts[kind] for kind in NUMBERS)

    @property
    def filled(self) -> int:
        return self.counts.total() - self.counts[Kind.BLANK] - self.counts[Kind.UNKNOWN]

    @property
    def variety(self) -> tuple[int, int]:
        """How many different values there are, and among how many cells, as far as they were counted."""
        return (
            (len(self.values), self.valued) if self.type is Type.NUMBERS else (len(self.answers), self.answers.total())
        )

    @property
    def gaps(self) -> dict[Kind, Spot]:
        return {kind: spot for kind, spot in self.first.items() if kind < Kind.PLAIN}

    @cached_property
    def answers(self) -> Counter[str]:
        """How often each text occurs, gaps aside."""
        found = Counter[str]()
        for cell, count in self.cells.items():
            if meaning(cell, self.options).kind > Kind.UNKNOWN:
                found[spelled(cell)] += count
        return found

    @cached_property
    def words(self) -> dict[str, int]:
        return {text: count for text, count in self.answers.items() if meaning(text, self.options).kind is Kind.WORD}

    @cached_property
    def type(self) -> Type:
        if self.order is not None and self.filled:
            return Type.ANSWERS
        if not self.counts[Kind.WORD]:
            if not self.numbers:
                return Type.ANSWERS if len(self.answers) > 1 or "None" in self.answers else Type.EMPTY
            return Type.ANSWERS if self._are_serial_numbers() else Type.NUMBERS
        if not self.numbers:
            return Type.ANSWERS
        few_numbers = len(self.values) <= _MOST_CODES
        if self.numbers < self.counts[Kind.WORD]:
            # Measurements of which most are "n.d." are still measurements.
            return Type.MIXED if len(self.words) <= 2 and not few_numbers else Type.ANSWERS
        # Codes with "Don't know" or "5+" are answers. A slip of the hand does not recur.
        meant = all(count >= 3 or _OPEN_ENDED.fullmatch(word) for word, count in self.words.items())
        return Type.ANSWERS if meant and few_numbers and self.whole and not self.crowded else Type.MIXED

    def _are_serial_numbers(self) -> bool:
        """Postal codes with leading zeros, and identifiers too long for a float."""
        digits = [cell for cell in self.cells if isinstance(cell, str) and cell.isdigit()]
        if self.counts[Kind.PLAIN] < self.numbers:
            return False
        lengths = set(map(len, digits))
        padded = len(lengths) == 1 and min(lengths) >= 4 and any(text[0] == "0" for text in digits)
        return padded or (bool(lengths) and min(lengths) >= 16)


def _are_whole(values: Vector) -> bool:
    return bool((values == np.rint(values)).all() and np.abs(values).max(initial=0) < 2**53)
