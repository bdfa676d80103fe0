"""What each whole column holds, gathered a chunk at a time, so that no decision depends on the size of the file."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import polars as pl

from ordinate.data.codebook import Entry
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, spans
from ordinate.reading import limits
from ordinate.reading.cells import NUMBERS, OPEN_ENDED, Kind
from ordinate.reading.chunks import Piece

MOST_CODES = 15
_CELLS = {"column": pl.Int64, "text": pl.String, "kind": pl.Int8, "number": pl.Float64, "count": pl.Int64}


class Type(StrEnum):
    NUMBERS = "numbers"
    ANSWERS = "answers"
    MIXED = "numbers with a stray word"
    EMPTY = "empty"


class Census:
    """Counts for all columns at once."""

    def __init__(self, width: int) -> None:
        self.kinds = np.zeros((width, len(Kind)), np.int64)
        self.whole = np.ones(width, bool)  # All numbers are integers that a float holds exactly.
        self.measured = np.zeros(width, bool)  # Some numbers were kept without their text.
        self.crowded = np.zeros(width, bool)  # Past the limit on categories, where texts are counted no further.
        self.units: dict[int, set[str]] = defaultdict(set)
        self.bare = np.zeros(width, bool)  # Some number but zero has no unit.
        self.serials = np.zeros(width, bool)  # Some number has a leading zero, or more digits than a float.
        self._cells = [pl.DataFrame(schema=_CELLS)]

    def add(self, piece: Piece) -> None:
        if self.crowded[piece.columns].all() and (piece.vocabulary.kinds == Kind.WORD).all():
            self.kinds[piece.columns, Kind.WORD] += piece.codes.shape[1]
            return
        words, (at, codes, counts) = piece.vocabulary, _counted(piece.codes, len(piece.vocabulary.kinds))
        columns, numbers = piece.columns[at], words.numbers()[codes]
        np.add.at(self.kinds.reshape(-1), columns * len(Kind) + words.kinds[codes], counts)
        if len(words.figures):
            self.whole[columns[_is_fraction(numbers)]] = False
            self.serials[columns[words.texts.str.contains(r"^(0\d{3,}|\d{16,})$").to_numpy()[codes]]] = True
            figures = np.abs(numbers) > 0
            units = np.array(words.units)[np.searchsorted(words.figures, codes[figures])]
            self.bare[columns[figures][units == ""]] = True
            for column, unit in zip(columns[figures][units != ""].tolist(), units[units != ""].tolist(), strict=True):
                self.units[column].add(unit)
        kept = ~self.crowded[columns]
        if piece.values is not None:
            whole = self.whole[piece.columns]
            self.whole[piece.columns[whole]] = ~(_is_fraction(piece.values[whole]) & (piece.codes[whole] == 0)).any(1)
            self.measured[columns[codes == 0]], kept = True, kept & (codes > 0)
        if kept.any():
            found = {"column": columns[kept], "text": words.texts[codes[kept]], "kind": words.kinds[codes[kept]]}
            self._cells.append(pl.DataFrame(found | {"number": numbers[kept], "count": counts[kept]}))
            if sum(map(len, self._cells)) > 2 * len(self._cells[0]) + limits.CATEGORIES + 100 * len(self.whole):
                self._merge()

    def _merge(self) -> None:
        self._cells = [_summed(pl.concat(self._cells))]
        self.crowded |= np.bincount(self._cells[0]["column"], minlength=len(self.whole)) > limits.CATEGORIES

    @cached_property
    def _by_column(self) -> pl.DataFrame:
        return (
            pl.concat(self._cells).filter(pl.col("kind") > Kind.UNKNOWN).sort("column", maintain_order=True).rechunk()
        )

    @cached_property
    def few_answers(self) -> dict[int, dict[str, int]]:
        """How often each text occurs, for all the columns that have about as few as a scale has."""
        columns = np.flatnonzero(~(self.crowded | self.measured))
        cells = _summed(self._by_column.filter(pl.col("column").is_in(columns)))
        lists = cells.filter(pl.len().over("column") <= MOST_CODES + 5).group_by("column").agg("text", "count")
        return {column: dict(zip(texts, counts, strict=True)) for column, texts, counts in lists.iter_rows()}

    @cached_property
    def with_separators(self) -> set[int]:
        """The columns in which some words hold a mark that may stand between several answers."""
        words = self._by_column.filter(pl.col("kind") == Kind.WORD, pl.col("text").str.contains("[;|,]"))
        return set(words["column"].unique())

    def cells(self, column: int) -> pl.DataFrame:
        """Each text of a column with its kind, its number and its count, gaps aside. For when all chunks are in."""
        start, stop = np.searchsorted(self._by_column["column"].to_numpy(), [column, column + 1])
        return _summed(self._by_column[start:stop]) if len(self._cells) > 1 else self._by_column[start:stop]


def _summed(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.group_by("column", "text", maintain_order=True).agg(pl.first("kind", "number"), pl.sum("count"))


def _counted(codes: Codes, size: int) -> tuple[Codes, Codes, Codes]:
    """Each pair of a line and a code that occurs in it, and how often."""
    if size > 4 * codes.shape[1]:
        pairs, counts = np.unique(codes + size * np.arange(len(codes))[:, None], return_counts=True)
        return *np.divmod(pairs, size), counts
    if 1000 * size < codes.shape[1] and size < 20:  # Comparing bytes is twenty times as fast as counting them.
        table = np.array([[np.count_nonzero(line == code) for code in range(size)] for line in codes])
    else:
        table = np.vstack([_table(codes[span], size) for span in spans(len(codes), 100_000 // codes.shape[1])])
    return *np.divmod(pairs := np.flatnonzero(table), size), table.ravel()[pairs]


def _table(codes: Codes, size: int) -> Matrix:
    keys = codes + size * np.arange(len(codes))[:, None] if len(codes) > 1 else codes
    # Among measurements, nearly every code is 0.
    table = np.bincount(
        keys[codes > 0] if 4 * np.count_nonzero(codes) < codes.size else keys.ravel(), None, size * len(codes)
    )
    table = table.reshape(-1, size)
    table[:, 0] = codes.shape[1] - table[:, 1:].sum(axis=1)
    return table


def _is_fraction(values: Matrix) -> Mask:
    return np.asarray((np.floor(values) < values) | (np.abs(values) >= 2**53))


@dataclass
class Tally:
    """Of one column."""

    census: Census
    position: int
    counts: list[int]
    """By kind."""
    entry: Entry
    opening: Callable[[int], Vector]
    """Gives a column's first numbers."""

    @property
    def whole(self) -> bool:
        return bool(self.census.whole[self.position])

    @property
    def crowded(self) -> bool:
        return bool(self.census.crowded[self.position]) or len(self.cells) > limits.CATEGORIES

    @property
    def units(self) -> set[str]:
        """With "" among them, if only some numbers have one."""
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
        numbers = pl.Series(self.opening(self.position)).drop_nans()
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
            are_serials = self.census.serials[self.position] and self._are_serials()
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
        """Beside "1f", "1m" is a code and no length."""
        return self.cells.filter(pl.col("kind").is_in(NUMBERS))["text"].str.contains(r"^\d+[gm]$").all()

    def _are_serials(self) -> bool:
        """Postal codes with leading zeros, and identifiers too long for a float."""
        lengths = self.cells["text"].filter(self.cells["text"].str.contains(r"^\d+$")).str.len_bytes().unique()
        return self.counts[Kind.PLAIN] == self.numbers and (len(lengths) == 1 or min(lengths) >= 16)
