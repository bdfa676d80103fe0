"""What one whole column holds, and the type that follows from that."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import polars as pl

from ordinate.data.codebook import Entry
from ordinate.linalg.arrays import Vector
from ordinate.reading import limits
from ordinate.reading.cells import NUMBERS, OPEN_ENDED, Kind
from ordinate.reading.census import MOST_CODES, Census


class Type(StrEnum):
    NUMBERS = "numbers"
    ANSWERS = "answers"
    MIXED = "numbers with a stray word"
    EMPTY = "empty"


@dataclass
class Tally:
    """One column's part of the census."""

    census: Census
    position: int
    counts: list[int]
    """The number of cells of each `Kind`."""
    entry: Entry
    read_first_numbers: Callable[[int], Vector]

    def first_numbers(self) -> Vector:
        """Give the numbers of the first rows, up to just past the limit on categories."""
        return self.read_first_numbers(self.position)

    @property
    def whole(self) -> bool:
        return bool(self.census.whole[self.position])

    @property
    def has_serials(self) -> bool:
        """Whether all numbers are bare digits, and some have a leading zero or more digits than a float holds."""
        return bool(self.census.serials[self.position]) and self.counts[Kind.PLAIN] == self.numbers

    @property
    def crowded(self) -> bool:
        return bool(self.census.crowded[self.position]) or len(self.cells) > limits.CATEGORIES

    @property
    def units(self) -> set[str]:
        """The units of the numbers, with "" among them if only some numbers have one."""
        units = self.census.units.get(self.position, set())
        return units | {""} if units and self.census.bare[self.position] else units

    @property
    def numbers(self) -> int:
        return sum(self.counts[Kind.PLAIN : Kind.WORD])

    @property
    def filled(self) -> int:
        return sum(self.counts[Kind.DASH :])

    @property
    def gaps(self) -> int:
        return sum(self.counts[: Kind.PLAIN])

    @cached_property
    def cells(self) -> pl.DataFrame:
        return self.census.cells(self.position)

    @cached_property
    def answers(self) -> dict[str, int]:
        """How often each text occurs, gaps aside."""
        return dict(zip(self.cells["text"], self.cells["count"], strict=True))

    @cached_property
    def words(self) -> dict[str, int]:
        return dict(self.cells.filter(kind=Kind.WORD).select("text", "count").iter_rows())

    @cached_property
    def variety(self) -> tuple[int, int]:
        """How many different values there are, and among how many cells, as far as they were counted."""
        return self._numeric_variety if self.type is Type.NUMBERS else (len(self.cells), int(self.cells["count"].sum()))

    @cached_property
    def _numeric_variety(self) -> tuple[int, int]:
        if not self.census.measured[self.position]:
            return self.cells["number"].drop_nans().n_unique(), self.numbers
        numbers = pl.Series(self.first_numbers()).drop_nans()
        return numbers.n_unique(), len(numbers)

    @property
    def is_tick(self) -> bool:
        """Whether the column holds one value, and blanks."""
        return self.counts[Kind.BLANK] > 0 and self.variety[0] == 1 and len(self.entry.labels) < 2

    @property
    def are_codes(self) -> bool:
        return self.whole and self._numeric_variety[0] <= MOST_CODES

    @property
    def is_nominal(self) -> bool:
        """Whether SPSS declares these few codes nominal. They stay numbers here, as many files declare all so."""
        return self.entry.type == "nominal" and self.type is Type.NUMBERS and self.are_codes

    @property
    def is_factor(self) -> bool:
        """Whether the file declares these numbers to be categories. Quoted fractions are so only if they repeat."""
        if self.entry.type not in ("quoted", "categorical") or self.counts[Kind.WORD] or not self.numbers:
            return False
        return self.whole or self.entry.type == "categorical" or len(self.cells) <= min(MOST_CODES, self.numbers / 2)

    @cached_property
    def type(self) -> Type:
        words, numbers = self.counts[Kind.WORD], self.numbers
        if self.entry.type == "numbers" and self.filled:
            return Type.MIXED if words else Type.NUMBERS
        if self.entry.type in ("answers", "scale", "categorical") and self.filled:
            return Type.ANSWERS
        if not words:
            if not numbers:
                return Type.ANSWERS if len(self.answers) > 1 or "None" in self.answers else Type.EMPTY
            are_serials = self.has_serials and self._are_serials()
            return Type.ANSWERS if are_serials or self.is_factor else Type.NUMBERS
        if not numbers or (self.units and self._are_lettered()):
            return Type.ANSWERS
        if numbers < words:
            # Measurements of which most are "n.d." are still measurements.
            return Type.MIXED if len(self.words) <= 2 and self._numeric_variety[0] > MOST_CODES else Type.ANSWERS
        # Codes with "Don't know" or "5+" are answers. A slip of the hand does not recur.
        meant = all(count >= 3 or OPEN_ENDED.fullmatch(word) for word, count in self.words.items())
        return Type.ANSWERS if meant and self.are_codes and not self.crowded else Type.MIXED

    def _are_lettered(self) -> bool:
        """Tell whether the units are only letters of codes. Beside "1f", "1m" is a code and no length."""
        return self.cells.filter(pl.col("kind").is_in(NUMBERS))["text"].str.contains(r"^\d+[gm]$").all()

    def _are_serials(self) -> bool:
        """Tell whether these are postal codes with leading zeros, or identifiers too long for a float."""
        lengths = self.cells["text"].filter(self.cells["text"].str.contains(r"^\d+$")).str.len_bytes().unique()
        return len(lengths) == 1 or min(lengths) >= 16
