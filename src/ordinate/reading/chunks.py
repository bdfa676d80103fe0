"""Rows of a file as they were found: what every format hands to the rules.

A cell is a code into a vocabulary, in which each distinct text is interpreted once. Columns that are alike share one,
so the work in Python grows with neither the rows nor the columns.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from ordinate.data.codebook import Entry
from ordinate.linalg.arrays import Codes, Mask, Matrix, Positions, Vector, compact, spans
from ordinate.reading.cells import PLAIN_WORDS, Cell, Kind, as_cell, meaning, missing_codes, spelled
from ordinate.reading.options import Options

CHUNK_CELLS = 1_000_000
_SAMPLE_ROWS = 14
_MEASURED = 999_999_999_999_998.0  # Stands in a vocabulary for the measurements: whole, and no one's code for a gap.


@dataclass(frozen=True, eq=False)
class Vocabulary:
    texts: pl.Series
    kinds: Codes
    figures: Codes
    """The codes of the numbers. Each has a unit, and a reading with a decimal point and with a decimal comma."""
    units: list[str]
    readings: Matrix

    @classmethod
    def of(cls, cells: pl.Series | list[Cell], options: Options) -> "Vocabulary":
        texts, doubtful = cells, np.arange(len(cells))
        if isinstance(cells, pl.Series):
            is_word = cells.str.contains(PLAIN_WORDS)
            doubtful = np.flatnonzero(~(is_word & ~cells.is_in(options.na) if options.na else is_word).to_numpy())
            cells = cells[doubtful].to_list() if len(doubtful) else []
        spellings = list(map(spelled, cells))
        found = [
            meaning(text if isinstance(cell, str) else cell, options)
            for cell, text in zip(cells, spellings, strict=True)
        ]
        kinds = np.full(len(texts), Kind.WORD, np.int8)
        kinds[doubtful] = [cell.kind for cell in found]
        numbers = [cell for cell in found if cell.kind.is_number]
        figures = doubtful[[cell.kind.is_number for cell in found]] if found else doubtful
        readings = np.array([cell[1:3] for cell in numbers]).reshape(-1, 2).T
        if not isinstance(texts, pl.Series):
            texts = pl.Series(spellings, dtype=pl.String)
        elif spellings != cells:
            texts = texts.clone().scatter(doubtful, spellings)
        return cls(texts, kinds, figures, [cell.unit for cell in numbers], readings)

    def followed_by(self, other: "Vocabulary") -> "Vocabulary":
        return Vocabulary(
            pl.concat([self.texts, other.texts]),
            np.concatenate([self.kinds, other.kinds]),
            np.concatenate([self.figures, other.figures + len(self.kinds)]),
            self.units + other.units,
            np.hstack([self.readings, other.readings]),
        )

    def numbers(self, decimal: str | None = None) -> Vector:
        """NaN for what is no number. With no decimal mark, the smaller reading."""
        numbers = np.full(len(self.kinds), np.nan)
        numbers[self.figures] = self.readings[int(decimal == ",")] if decimal else np.fmin(*self.readings)
        return numbers


@dataclass(frozen=True)
class Piece:
    """Some columns of a chunk. The arrays have a line for each."""

    columns: Codes
    codes: Codes
    vocabulary: Vocabulary
    values: Matrix | None = None
    """Measurements, which seldom repeat and so are kept as numbers. They are the cells whose code is 0."""

    @classmethod
    def of(cls, columns: Sequence[int] | Codes, cells: Matrix, options: Options) -> "Piece":
        codes, distinct = _factorized(cells.ravel())
        return cls(np.array(columns, int), codes.reshape(len(columns), -1), Vocabulary.of(distinct, options))

    def take(self, rows: Positions = slice(None), columns: Positions = slice(None)) -> "Piece":
        values = None if self.values is None else self.values[columns][:, rows]
        return Piece(self.columns[columns], self.codes[columns][:, rows], self.vocabulary, values)

    def numbers(self, by_code: Vector) -> Matrix:
        if self.values is None:
            return by_code.take(self.codes)
        numbers, others = self.values.copy(), np.flatnonzero(self.codes > 0)
        numbers.flat[others] = by_code[self.codes.flat[others]]
        return numbers

    def texts(self) -> pl.Series:
        """Column after column."""
        texts = self.vocabulary.texts.gather(self.codes.ravel())
        if self.values is None:
            return texts
        numbers = pl.Series(self.values.ravel()).cast(pl.String).str.strip_suffix(".0")
        return numbers.zip_with(pl.Series(self.codes.ravel() == 0), texts)


@dataclass(frozen=True)
class Chunk:
    lines: Codes
    pieces: list[Piece]

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Positions) -> "Chunk":
        return Chunk(self.lines[rows], [piece.take(rows) for piece in self.pieces])

    def with_pieces(self, pieces: list[Piece]) -> "Chunk":
        """The chunk in which these pieces take the place of their columns."""
        taken = np.concatenate([np.empty(0, int), *(piece.columns for piece in pieces)])
        rest = ((piece, ~np.isin(piece.columns, taken)) for piece in self.pieces)
        kept = [piece if left.all() else piece.take(columns=left) for piece, left in rest if left.any()]
        return Chunk(self.lines, kept + pieces)

    def all_blank(self, positions: Sequence[int]) -> Mask:
        """The rows that are blank in all of these columns."""
        blanks = ((piece.vocabulary.kinds == Kind.BLANK)[piece.codes].all(axis=0) for _, piece in self.among(positions))
        return np.asarray(reduce(np.logical_and, blanks))

    @cached_property
    def _places(self) -> tuple[Codes, Codes]:
        """For each column, its piece and its line there."""
        sizes, order = (
            [len(piece.columns) for piece in self.pieces],
            np.argsort(np.hstack([p.columns for p in self.pieces])),
        )
        return np.repeat(range(len(sizes)), sizes)[order], np.hstack(list(map(np.arange, sizes)))[order]

    def column(self, position: int) -> Piece:
        piece, at = (int(places[position]) for places in self._places)
        return self.pieces[piece].take(columns=slice(at, at + 1))

    def among(self, positions: Sequence[int]) -> Iterator[tuple[Codes, Piece]]:
        """The pieces that hold these columns, each with the places of its own among them."""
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
        """Those of the rows that hold just these texts."""
        rows = np.arange(len(self))
        for piece in self.pieces:
            for column, codes in zip(piece.columns, piece.codes, strict=True):
                rows = rows[(piece.vocabulary.texts == texts[column]).to_numpy().take(codes[rows])]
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


def _factorized(cells: Vector) -> tuple[Codes, list[Cell]]:
    codes, distinct = (cells.codes, cells.categories) if isinstance(cells, pd.Categorical) else pd.factorize(cells)
    return compact(codes, len(distinct) + 2) + 1, ["", *map(as_cell, distinct.tolist())]


def _coded(cells: pl.Series) -> tuple[Codes, pl.Series]:
    """Codes into the distinct texts."""
    codes = cells.fill_null("").cast(pl.Categorical(categories := pl.Categories.random()))
    return compact(codes.to_physical().to_numpy(), len(distinct := categories.to_series()) + 1), distinct


def _coded_among(cells: pl.Series, likely: pl.Series) -> tuple[Codes, pl.Series]:
    """The same in half the time, if most cells are among a few `likely` texts. These are known by their hashes."""
    cells, known = cells.fill_null(""), likely.hash().to_numpy()
    by_slot, codes = compact(np.zeros(2**16), len(known)), compact(np.zeros(len(cells), np.int8), len(known))
    by_slot[known.astype(np.uint16)], is_other = np.arange(len(known)), np.empty(len(cells), bool)
    for span in spans(len(cells), 2**17):
        hashes = cells[span].hash().to_numpy()
        by_slot.take(hashes.astype(np.uint16), out=codes[span], mode="clip")
        np.not_equal(known.take(codes[span], mode="clip"), hashes, out=is_other[span])
    if not is_other.any():
        return codes, likely
    others, distinct = _coded(pl.concat([likely, cells.filter(pl.Series(is_other))]))
    codes = others[: len(likely)].take(codes)
    codes[is_other] = others[len(likely) :]
    return codes, distinct


def stacked(parts: Iterable[pl.Series]) -> pl.Series:
    """One after the other, with no copy."""
    return reduce(pl.Series.append, parts, pl.Series(dtype=pl.String))


@dataclass(frozen=True)
class Grid:
    """Cells of text, which come column after column or row after row."""

    cells: pl.Series
    width: int
    by_row: bool = False

    @property
    def rows(self) -> int:
        return len(self.cells) // self.width

    def only(self, columns: Mask) -> "Grid":
        if self.by_row:
            return Grid(self.cells.filter(pl.Series(np.tile(columns, self.rows))), int(columns.sum()), True)
        runs = np.flatnonzero(np.diff(columns, prepend=False, append=False)).reshape(-1, 2) * self.rows
        return Grid(stacked(self.cells[start:stop] for start, stop in runs), int(columns.sum()))

    def at(self, columns: Codes, rows: Codes) -> pl.Series:
        return self.cells.gather((rows * self.width + columns if self.by_row else columns * self.rows + rows).ravel())

    def shaped(self, by_cell: Vector) -> Matrix:
        """With a line for each column."""
        return np.ascontiguousarray(by_cell.reshape(self.width, -1, order="F" if self.by_row else "C"))

    def pieces(self, options: Options, as_text: Collection[int]) -> list[Piece]:
        """The first rows of a column show how it is best kept. What its cells mean does not depend on that."""
        columns, shown = np.arange(self.width), min(self.rows, _SAMPLE_ROWS)
        codes, distinct = _coded(self.at(columns[:, None], np.arange(shown)))
        kinds = Vocabulary.of(distinct, options).kinds[codes := codes.reshape(self.width, shown)]
        point, comma, words = ((kinds == kind).any(axis=1) for kind in (Kind.POINT, Kind.COMMA, Kind.WORD))
        varied = _is_varied(codes) & (self.rows > shown)
        # Ratings come as 3.0 from programs that hold a column with gaps as fractions. They too are few texts.
        are_whole = distinct.str.contains(r"^(-?\d+\.0)?$").to_numpy()[codes].all(axis=1)
        are_ratings = are_whole & ~varied & (np.count_nonzero(np.diff(np.sort(codes)), axis=1) > 0)
        numeric = ~words & ~are_ratings & ~np.isin(columns, list(as_text)) & (self.rows > shown)
        marks = {".": numeric & point, ",": numeric & comma & ~point, "": numeric & varied & ~point & ~comma}
        pieces = [self.only(at)._measured(columns[at], mark, shown, options) for mark, at in marks.items() if at.any()]
        names = varied & words  # Looking for repeats among names and identifiers would be wasted.
        pieces += [_uncoded(one, self.at(one, np.arange(self.rows)), options) for one in columns[names]]
        if (rest := ~np.any([names, *marks.values()], axis=0)).any():
            likely = distinct[np.flatnonzero(np.bincount(codes[rest].ravel()))]
            codes, distinct = _coded_among((part := self.only(rest)).cells, likely)
            pieces.append(Piece(columns[rest], part.shaped(codes), Vocabulary.of(distinct, options)))
        return pieces

    def _measured(self, columns: Codes, mark: str, shown: int, options: Options) -> Piece:
        """The first rows, which prove the decimal mark, keep their text. With no mark, only integers are safe."""
        digits = self.cells.str.replace_many([",", "."], [".", ","]) if mark == "," else self.cells
        if not mark:
            digits = digits.set(digits.str.starts_with("0"), None).cast(pl.Int64, strict=False)
        values = self.shaped(digits.cast(pl.Float64, strict=False).to_numpy())
        unread = ~_is_plain(values, options)
        unread[:, :shown] = True
        codes, distinct = _coded(self.at(*np.divmod(np.flatnonzero(unread), self.rows)))
        return _beside(columns, values, unread, codes, distinct, options)


def _uncoded(column: int, cells: pl.Series, options: Options) -> Piece:
    return Piece(
        np.array([column]), np.arange(len(cells), dtype=np.int32)[None], Vocabulary.of(cells.fill_null(""), options)
    )


def _is_varied(sample: Matrix) -> Mask:
    return np.asarray(np.count_nonzero(np.diff(np.sort(sample)), axis=1) > 0.8 * sample.shape[1])


def _is_plain(values: Matrix, options: Options) -> Mask:
    plain = (values < 2**53) & (values > -(2**53))
    return np.asarray(plain & ~np.isin(values, missing_codes(options.na)) if options.na else plain)


def _beside(
    columns: Codes, values: Matrix, unread: Mask, rest: Codes, cells: Iterable[Cell], options: Options
) -> Piece:
    """A piece of numbers. Where there is more to a cell than its value, the `rest` are codes into `cells`."""
    codes = np.zeros(values.shape, rest.dtype)
    codes[unread] = rest + 1
    return Piece(columns, codes, Vocabulary.of([_MEASURED, *cells], options), values)


def pieces_of_arrays(arrays: Sequence[Any], options: Options, as_text: Collection[int], start: int = 0) -> list[Piece]:
    """Of columns that have types, numbered from `start`. Each is an array of pandas, or polars's text."""
    numeric = [at for at, array in enumerate(arrays) if getattr(array.dtype, "kind", "O") in "iuf"]
    values = np.array([np.asarray(arrays[at], float) for at in numeric]).reshape(len(numeric), len(arrays[0]))
    exact = ~(np.abs(values) >= 2**53).any(axis=1)
    positions, values = np.array(numeric, int)[exact] + start, values[exact]
    first = values[:, :64]
    varied = (_is_varied(np.nan_to_num(first)) | (first % 1 > 0).any(axis=1)) & ~np.isin(positions, list(as_text))
    pieces = [Piece.of(positions[~varied], values[~varied], options)] if not varied.all() else []
    if varied.any():
        unread = ~_is_plain(values := values[varied], options)
        pieces.append(_beside(positions[varied], values, unread, *_factorized(values[unread]), options))
    for at in np.setdiff1d(np.arange(len(arrays)), positions - start):
        if isinstance(array := arrays[at], pl.Series):
            pieces.append(_uncoded(at + start, array, options))
        else:
            pieces.append(Piece.of([at + start], array, options))
    return pieces
