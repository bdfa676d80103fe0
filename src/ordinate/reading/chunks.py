"""Rows of a file as they were found: what every format hands to the rules.

A cell is a code into a vocabulary, in which each distinct text is interpreted once. Columns that are alike share one,
so the work in Python grows with neither the rows nor the columns.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np
import polars as pl

from ordinate.data.codebook import Entry
from ordinate.linalg.arrays import Codes, Mask, Matrix, Positions, Vector, looked_up, spans
from ordinate.reading.cells import Kind, missing_codes
from ordinate.reading.options import Options
from ordinate.reading.vocabulary import Vocabulary

CHUNK_CELLS = 1_000_000
_MEASURED = 999_999_999_999_998.0  # Stands in a vocabulary for the measurements: whole, and no one's code for a gap.


@dataclass(frozen=True)
class Piece:
    """Some columns of a chunk that share a vocabulary. `codes` and `values` have a row for each column."""

    columns: Codes
    codes: Codes
    vocabulary: Vocabulary
    values: Matrix | None = None
    """Measurements, which seldom repeat and so are kept as numbers. They are the cells whose code is 0."""

    @classmethod
    def of_measurements(cls, columns: Codes, values: Matrix, others: Codes, codes: Codes, words: Vocabulary) -> "Piece":
        """Keep these values as numbers, but for the flat positions in `others`, which have `codes` into `words`."""
        all_codes = np.zeros(values.shape, codes.dtype)
        all_codes.flat[others] = codes + 1
        return cls(columns, all_codes, Vocabulary.of([_MEASURED], Options()).followed_by(words), values)

    def take(self, rows: Positions = slice(None), columns: Positions = slice(None)) -> "Piece":
        values = None if self.values is None else self.values[columns][:, rows]
        return Piece(self.columns[columns], self.codes[columns][:, rows], self.vocabulary, values)

    def has_kind(self, *kinds: Kind) -> Mask:
        """Mark the cells that are of one of these kinds."""
        return looked_up(np.isin(self.vocabulary.kinds, kinds), self.codes)

    def numbers(self, by_code: Vector) -> Matrix:
        if self.values is None:
            return by_code.take(self.codes)
        if not len(others := np.flatnonzero(self.codes > 0)):
            return self.values
        numbers = self.values.copy()
        numbers.flat[others] = by_code[self.codes.flat[others]]
        return numbers

    def texts(self) -> pl.Series:
        """Give the text of every cell, column after column."""
        texts, codes = self.vocabulary.texts, self.codes.ravel()
        is_in_order = len(codes) == len(texts) and (codes[1:] > codes[:-1]).all()
        texts = texts if is_in_order else texts.gather(codes)
        if self.values is None:
            return texts
        numbers = pl.Series(self.values.ravel()).cast(pl.String).str.strip_suffix(".0")
        return numbers.zip_with(pl.Series(self.codes.ravel() == 0), texts)


@dataclass(frozen=True)
class Chunk:
    """Some rows of a file, with the number of the line that each is on."""

    lines: Codes
    pieces: list[Piece]

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Positions) -> "Chunk":
        return Chunk(self.lines[rows], [piece.take(rows) for piece in self.pieces])

    def with_pieces(self, pieces: list[Piece]) -> "Chunk":
        """Give the chunk in which these pieces take the place of their columns."""
        taken = np.concatenate([np.empty(0, int), *(piece.columns for piece in pieces)])
        rest = ((piece, ~np.isin(piece.columns, taken)) for piece in self.pieces)
        kept = [piece if left.all() else piece.take(columns=left) for piece, left in rest if left.any()]
        return Chunk(self.lines, kept + pieces)

    def all_blank(self, positions: Sequence[int]) -> Mask:
        """Give the rows that are blank in all of these columns."""
        blanks = (piece.has_kind(Kind.BLANK).all(axis=0) for _, piece in self.among(positions))
        return np.asarray(reduce(np.logical_and, blanks))

    @cached_property
    def _places(self) -> tuple[Codes, Codes]:
        """For each column, the number of its piece and its row in that piece."""
        sizes = [len(piece.columns) for piece in self.pieces]
        order = np.argsort(np.hstack([piece.columns for piece in self.pieces]))
        return np.repeat(range(len(sizes)), sizes)[order], np.hstack(list(map(np.arange, sizes)))[order]

    def column(self, position: int) -> Piece:
        piece, at = (int(places[position]) for places in self._places)
        return self.pieces[piece].take(columns=slice(at, at + 1))

    def among(self, positions: Sequence[int]) -> Iterator[tuple[Codes, Piece]]:
        """Give the pieces that hold these columns, each with the places of its own among them."""
        places = np.full(len(self._places[0]), -1)
        places[positions] = np.arange(len(positions))
        for piece in self.pieces:
            used = places[piece.columns] >= 0
            part = piece if used.all() else piece.take(columns=used)
            # A few columns at a time stay in the cache.
            for span in spans(len(part.columns), 100_000 // (len(self) + 1)) if used.any() else ():
                yield places[part.columns[span]], part.take(columns=span)

    def numbers(self, positions: Sequence[int], decimal: str | None = None) -> Matrix:
        numbers = np.empty((len(positions), len(self)))
        for places, piece in self.among(positions):
            numbers[places] = piece.numbers(piece.vocabulary.numbers(decimal))
        return numbers

    def row(self, row: int) -> tuple[list[str], list[Kind]]:
        pieces = self.take(np.array([row])).pieces
        order = np.argsort(np.concatenate([piece.columns for piece in pieces]))
        kinds = np.concatenate([piece.vocabulary.kinds[piece.codes[:, 0]] for piece in pieces])
        return stacked(piece.texts() for piece in pieces)[order].to_list(), list(map(Kind, kinds[order]))

    def lines_like(self, texts: Sequence[str]) -> Codes:
        """Give the lines of the rows that hold just these texts."""
        rows = np.arange(len(self))
        for piece in self.pieces:
            for column, codes in zip(piece.columns, piece.codes, strict=True):
                rows = rows[looked_up((piece.vocabulary.texts == texts[column]).to_numpy(), codes[rows])]
                if not len(rows):
                    return np.asarray(rows)
        return self.lines.take(rows)


@dataclass(frozen=True)
class Contents:
    """A table in a file. A column without a name has the name ""."""

    names: list[str]
    chunks: Iterator[Chunk]
    line: str = "row"  # What a message calls the numbers in `Chunk.lines`.
    typed: bool = False  # Made by a program, with no titles, footnotes or spacing rows.
    entries: dict[int, Entry] = field(default_factory=dict)
    index: int | None = None  # The column that the file declares to label its rows.
    weight: int | None = None  # The column that the file declares to weight its rows.
    separator: str = ""
    files: Sequence[str] = ()  # Of stacked files, what a message calls a line of each, with {} for its number.


def stacked(parts: Iterable[pl.Series]) -> pl.Series:
    """Put the parts one after the other, with no copy."""
    return reduce(pl.Series.append, parts, pl.Series(dtype=pl.String))


def is_varied(sample: Matrix) -> Mask:
    """Tell whether the first cells of each column nearly all differ. The sample has a row for each column."""
    return np.asarray(np.count_nonzero(np.diff(np.sort(sample)), axis=1) > 0.8 * sample.shape[1])


def is_measurement(values: Matrix, options: Options) -> Mask:
    """Tell whether each value says all there is to its cell: it is exact, and no gap or code for one."""
    exact = (values < 2**53) & (values > -(2**53))
    return np.asarray(exact & ~np.isin(values, missing_codes(options.na)) if options.na else exact)
