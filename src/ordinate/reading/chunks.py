"""Rows of a file as they were found, column by column: what every format hands to the rules."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Codes, Positions, Vector, compact
from ordinate.reading.cells import Cell, Kind, beyond_plain_words, cleaned, meaning, missing_codes, spelled
from ordinate.reading.options import Options

CHUNK_CELLS = 1_000_000


@dataclass(frozen=True)
class Numbers:
    """Cells that are all plain numbers or, where NaN, the one text `gap`."""

    values: Vector
    gap: str = ""

    def take(self, rows: Positions) -> "Numbers":
        return replace(self, values=self.values[rows])

    def cell(self, row: int) -> Cell:
        return self.gap if np.isnan(value := float(self.values[row])) else value


@dataclass(frozen=True)
class Texts:
    """Any cells. Each distinct one is stored and interpreted once, which is what makes a survey quick to read."""

    codes: Codes
    distinct: list[Cell]
    kinds: Codes
    readings: Vector  # Two rows: the numbers with a decimal point, and with a decimal comma.
    units: dict[int, str]

    def take(self, rows: Positions) -> "Texts":
        return replace(self, codes=self.codes[rows])

    def cell(self, row: int) -> Cell:
        return self.distinct[int(self.codes[row])]


Piece: TypeAlias = Numbers | Texts


@dataclass(frozen=True)
class Chunk:
    lines: Codes
    pieces: list[Piece]

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Positions) -> "Chunk":
        return Chunk(self.lines[rows], [piece.take(rows) for piece in self.pieces])

    def row(self, row: int) -> list[Cell]:
        return [piece.cell(row) for piece in self.pieces]


@dataclass(frozen=True)
class Contents:
    """A table in a file. A column without a name has the name ""."""

    names: list[str]
    chunks: Iterator[Chunk]
    line: str = "row"  # What a message calls the numbers in `Chunk.lines`.
    typed: bool = False  # Made by a program, with no titles, footnotes or spacing rows.
    orders: dict[int, list[str]] | None = None  # The columns declared categorical; the order, where there is one.


def texts(codes: Codes, cells: Iterable[Cell], options: Options) -> Texts:
    """The piece for codes into distinct cells, where -1 is a blank."""
    distinct = list(cells)
    if codes.min(initial=0) < 0 or not distinct:
        codes, distinct = np.where(codes < 0, len(distinct), codes), [*distinct, ""]
    kinds, readings = np.full(len(distinct), Kind.WORD, np.int8), np.full((2, len(distinct)), np.nan)
    doubtful, units = beyond_plain_words(distinct, options), {}
    for code in doubtful:
        if isinstance(cell := distinct[code], str):
            distinct[code] = cleaned(cell)
    if doubtful:
        kinds[doubtful], *readings[:, doubtful], found = zip(
            *(meaning(distinct[at], options) for at in doubtful), strict=True
        )
        units = {code: unit for code, unit in zip(doubtful, found, strict=True) if unit}
    return Texts(compact(codes, len(distinct)), distinct, kinds, readings, units)


def texts_of(cells: Sequence[Any] | Vector, options: Options) -> Texts:
    codes, distinct = pd.factorize(np.asarray(cells, dtype=object))
    return texts(codes, distinct.tolist(), options)


def numbers_of(values: Vector, options: Options, gap: str = "") -> Numbers | None:
    """The piece for an array, if it holds nothing that needs interpreting."""
    if values.dtype.kind not in "iuf" or (options.na and np.isin(values, missing_codes(options.na)).any()):
        return None
    if values.dtype.kind == "f":
        return None if np.isinf(values).any() else Numbers(values, gap)
    largest = max(-int(values.min(initial=0)), int(values.max(initial=0)))
    return Numbers(compact(values, largest)) if largest <= 2**53 else None


def as_texts(piece: Piece, options: Options) -> Texts:
    if isinstance(piece, Texts):
        return piece
    codes, values = pd.factorize(piece.values.astype(float), use_na_sentinel=False)
    return texts(codes, [piece.gap if value != value else value for value in values.tolist()], options)


def as_cell(value: object) -> Cell:
    """A value of any type that a workbook or a data frame can hold."""
    if isinstance(value, str | float):
        return value
    if isinstance(value, int) and not isinstance(value, bool) and abs(value) <= 2**53:
        return float(value)
    return str(value).removesuffix(" 00:00:00")


def chunk_of_rows(rows: Sequence[Sequence[Cell]], lines: Sequence[int], width: int, options: Options) -> Chunk:
    grid = np.full((len(rows), width), "", dtype=object)
    for target, row in zip(grid, rows, strict=True):
        target[: len(row)] = row[:width]
    return Chunk(np.array(lines, dtype=np.int64), [texts_of(column, options) for column in grid.T])


def chunks_of_frames(frames: Iterable[pd.DataFrame], options: Options) -> Iterator[Chunk]:
    done = 0
    for frame in frames:
        yield Chunk(np.arange(len(frame)) + done + 1, [_piece_of(column, options) for _, column in frame.items()])
        done += len(frame)


def _piece_of(column: pd.Series, options: Options) -> Piece:
    if column.dtype.kind in "iuf" and (numbers := numbers_of(column.to_numpy(), options)):
        return numbers
    codes, distinct = pd.factorize(column)
    return texts(codes, map(as_cell, distinct.tolist()), options)


def name_of(cell: Cell) -> str:
    return cleaned(spelled(cell))
