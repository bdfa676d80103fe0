"""The fast route through a block of delimited text: pandas parses it, wherever that loses nothing."""

import csv
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.files import limits
from ordinate.files.chunks import Chunk, Numbers, Piece, Texts, numbers_of, texts
from ordinate.files.options import Options
from ordinate.files.rules.cells import Kind

_MARKS = {".": Kind.POINT, ",": Kind.COMMA}


@dataclass
class _Habit:
    """What a column has held so far, which says how its next block can be parsed."""

    textual: bool
    mark: str | None = None  # The decimal mark, once this column's own text has proved it.
    gap: str | None = None
    varied: bool = False

    def learn(self, piece: Texts) -> None:
        kinds = set(piece.kinds.tolist())
        gaps = {str(piece.distinct[code]) for code in np.flatnonzero(piece.kinds < Kind.PLAIN)}
        self.textual |= Kind.WORD in kinds or bool(piece.units)
        self.mark = self.mark or next((mark for mark, kind in _MARKS.items() if kind in kinds), None)
        self.gap = max(gaps, default=self.gap)
        self.varied = len(piece.distinct) > max(100, len(piece.codes) // 10)

    def is_numeric(self, decimal: str) -> bool:
        # A gap makes pandas read floats, and 2.000 would then pass for 2.
        return not self.textual and (self.mark == decimal or (self.mark is None and self.gap is None))


class BlockParser:
    """Parses regular blocks. A column is parsed as numbers only where its text could tell nothing more."""

    def __init__(self, first: Chunk, separator: str, options: Options, as_text: Collection[int]) -> None:
        self.separator, self.options = separator, options
        self.habits = [_Habit(column in as_text) for column in range(len(first.pieces))]
        self.learn(first)

    def learn(self, chunk: Chunk) -> None:
        for habit, piece in zip(self.habits, chunk.pieces, strict=True):
            if isinstance(piece, Texts):
                habit.learn(piece)

    def parse(self, text: str, done: int) -> Chunk | None:
        """The chunk for the lines after line `done`, or None if they need reading one by one."""
        try:
            first = next(csv.reader(io.StringIO(text[: text.find("\n") + 1] or text), delimiter=self.separator))
            if "\0" in text or len(first) > len(self.habits) or not self.separator.isascii():
                return None
            pieces, raw = self._pieces(text.encode())
        except (pd.errors.ParserError, pd.errors.EmptyDataError, csv.Error, OverflowError):
            return None
        heights = np.ones(len(pieces[0].codes if isinstance(pieces[0], Texts) else pieces[0].values), np.int64)
        for codes, cells in raw:
            if max(map(len, cells), default=0) > limits.CELL_LENGTH:
                return None
            if "\n" in "".join(cells):
                if any(self.swallows_rows(cell, self.separator, len(self.habits) - 1) for cell in cells):
                    return None
                heights += np.array([cell.count("\n") for cell in cells] + [0])[codes]
        if heights.sum() != text.count("\n") + (not text.endswith("\n")):
            return None
        return Chunk(done + 1 + np.cumsum(heights) - heights, pieces)

    def _pieces(self, data: bytes) -> tuple[list[Piece], list[tuple[np.ndarray, list[str]]]]:
        decimal = "," if self.separator != "," and any(habit.mark == "," for habit in self.habits) else "."
        numeric = {column for column, habit in enumerate(self.habits) if habit.is_numeric(decimal)}
        frame = self._frame(data, numeric, decimal)
        pieces: dict[int, Piece] = {}
        for column in numeric:
            habit, values = self.habits[column], frame[column].to_numpy()
            proved = habit.mark == decimal or values.dtype.kind == "i"
            if proved and (numbers := numbers_of(values, self.options, habit.gap or "")):
                pieces[column] = numbers
        if surprises := numeric - set(pieces):
            frame = self._frame(data, numeric - surprises, decimal)
        raw = []
        for column in set(range(len(self.habits))) - set(pieces):
            codes, distinct = _coded(frame[column])
            raw.append((codes, distinct))
            pieces[column] = texts(codes, distinct, self.options)
        return [pieces[column] for column in range(len(self.habits))], raw

    def _frame(self, data: bytes, numeric: set[int], decimal: str) -> pd.DataFrame:
        habits = dict(enumerate(self.habits))
        return pd.read_csv(
            io.BytesIO(data),
            sep=self.separator,
            names=list(habits),
            index_col=False,
            decimal=decimal,
            dtype={at: object if habit.varied else "category" for at, habit in habits.items() if at not in numeric},
            na_values={at: [habits[at].gap] for at in numeric if habits[at].gap is not None},
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )

    def short_lines(self, text: str, chunk: Chunk, named: int) -> Iterator[int]:
        """The lines with too few cells, which pandas pads without a word."""
        last = chunk.pieces[named - 1]
        blank = np.isnan(last.values) if isinstance(last, Numbers) else last.kinds[last.codes] == Kind.BLANK
        suspects = chunk.lines[blank & (np.diff(chunk.lines, append=chunk.lines[-1] + 1) == 1)].tolist()
        lines = text.split("\n") if suspects else []
        for number in suspects:
            line = lines[number - chunk.lines[0]]
            if 0 < line.count(self.separator) < named - 1 and line.replace(self.separator, "").strip():
                yield number

    @staticmethod
    def swallows_rows(cell: str, separator: str, width: int) -> bool:
        """Whether a quoted cell runs over whole rows of the table."""
        return "\n" in cell and separator != " " and cell.count(separator) >= max(2, width - 1) * cell.count("\n")

    @staticmethod
    def has_values(pieces: list[Piece]) -> bool:
        return any(
            not np.isnan(piece.values).all() if isinstance(piece, Numbers) else piece.kinds.any() for piece in pieces
        )


def _coded(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, column.array.categories.tolist()
    codes, distinct = pd.factorize(column.to_numpy())
    return codes, distinct.tolist()
