"""The fast route through a block of delimited text: pandas parses it, wherever that loses nothing."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from ordinate.linalg.arrays import Codes
from ordinate.reading import limits
from ordinate.reading.cells import Kind
from ordinate.reading.chunks import Chunk, Numbers, Piece, Texts, numbers_of, texts
from ordinate.reading.options import Options

# Older versions drop a float's last digits unless asked not to, and newer ones deprecate the request.
_EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
_MARKS = {".": Kind.POINT, ",": Kind.COMMA}


@dataclass
class _ColumnHistory:
    """What a column has held so far, which says how its next block can be parsed."""

    spelled: bool  # The spelling of its numbers matters.
    mark: str | None = None  # The decimal mark, once this column's own text has proved it.
    gap: str | None = None
    has_text: bool = False
    doubtful: bool = False

    def learn(self, piece: Texts) -> None:
        kinds = set(np.flatnonzero(np.bincount(piece.kinds)).tolist())
        gaps = {str(piece.distinct[code]) for code in np.flatnonzero(piece.kinds < Kind.PLAIN)}
        self.has_text = Kind.WORD in kinds or bool(piece.units)
        self.mark = self.mark or next((mark for mark, kind in _MARKS.items() if kind in kinds), None)
        self.gap = max(gaps, default=self.gap)
        self.doubtful = self.mark is None and Kind.EITHER in kinds

    @property
    def is_numeric(self) -> bool:
        return not (self.spelled or self.has_text or self.doubtful)


class BlockParser:
    """Parses regular blocks. A column is parsed as numbers only where its text could tell nothing more."""

    def __init__(self, first: Chunk, separator: str, options: Options, as_text: Collection[int]) -> None:
        self.separator, self.options = separator, options
        self.histories = [_ColumnHistory(column in as_text) for column in range(len(first.pieces))]
        self.learn(first)

    def learn(self, chunk: Chunk) -> None:
        for history, piece in zip(self.histories, chunk.pieces, strict=True):
            if isinstance(piece, Texts):
                history.learn(piece)

    def parse(self, text: str, done: int, count: int) -> Chunk | None:
        """The chunk for the `count` lines after line `done`, or None if they need reading one by one."""
        try:
            first = next(csv.reader(io.StringIO(text[: text.find("\n") + 1] or text), delimiter=self.separator))
            if "\0" in text or len(first) > len(self.histories) or not self.separator.isascii():
                return None
            pieces, raw = self._pieces(text.encode())
        except (pd.errors.ParserError, pd.errors.EmptyDataError, csv.Error, OverflowError):
            return None
        heights = np.ones(len(pieces[0].codes if isinstance(pieces[0], Texts) else pieces[0].values), np.int64)
        for codes, cells in raw:
            if max(map(len, cells), default=0) > limits.CELL_LENGTH:
                return None
            if "\n" in "".join(cells):
                if any(self.swallows_rows(cell, self.separator, len(self.histories) - 1) for cell in cells):
                    return None
                heights += np.array([cell.count("\n") for cell in cells] + [0])[codes]
        if heights.sum() != count:
            return None
        return Chunk(done + 1 + np.cumsum(heights) - heights, pieces)

    def _pieces(self, data: bytes) -> tuple[list[Piece], list[tuple[Codes, list[str]]]]:
        """The columns, and for those of text their codes and cells as they stand in the file."""
        decimal = "," if self.separator != "," and any(history.mark == "," for history in self.histories) else "."
        # Left to infer a column of words, pandas is several times as fast as when told that it is text.
        forced = [at for at, history in enumerate(self.histories) if not (history.is_numeric or history.has_text)]
        columns = self._columns(data, decimal, forced)
        has_round_thousands = cache(lambda: re.search(rf"\{decimal}000(?!\d)".encode(), data) is not None)
        pieces: dict[int, Piece] = {}
        for at, history in enumerate(self.histories):
            if history.is_numeric and columns[at].dtype.kind in "if":
                values = columns[at].to_numpy()
                # Until the mark is proved only integers are safe, and with a gap they come as floats, as 2.000 does.
                is_safe = history.mark == decimal or values.dtype.kind == "i"
                is_safe = is_safe or not ((np.floor(values) < values).any() or has_round_thousands())
                if is_safe and (numbers := numbers_of(values, self.options, history.gap or "")):
                    pieces[at] = numbers
        others = [at for at in range(len(self.histories)) if at not in pieces]
        if changed := [at for at in others if self.histories[at].is_numeric or not is_string_dtype(columns[at])]:
            columns |= self._columns(data, decimal, changed, only_these=True)
        raw = [(codes, cells.tolist()) for codes, cells in (pd.factorize(columns[at].values) for at in others)]
        pieces |= {at: texts(*coded, self.options) for at, coded in zip(others, raw, strict=True)}
        return [pieces[at] for at in range(len(self.histories))], raw

    def _columns(self, data: bytes, decimal: str, as_text: list[int], only_these: bool = False) -> dict[int, pd.Series]:
        gaps = {
            at: [history.gap]
            for at, history in enumerate(self.histories)
            if history.is_numeric and history.gap is not None
        }
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=self.separator,
            names=range(len(self.histories)),
            index_col=False,
            decimal=decimal,
            dtype=dict.fromkeys(as_text, str) or None,
            na_values=None if only_these else gaps,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=b" " in data,  # It costs a fifth of the time.
            low_memory=False,
            **_EXACT,
        )
        return dict((frame[as_text] if only_these else frame).items())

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
        breaks = cell.rstrip("\n").count("\n")
        # In prose and addresses, a space or a line break follows each comma.
        bare = cell.count(separator) - cell.count(f"{separator} ") - cell.count(f"{separator}\n")
        return breaks > 0 and separator != " " and bare >= max(1, width - 1) * breaks

    @staticmethod
    def has_values(pieces: list[Piece]) -> bool:
        return any(
            not np.isnan(piece.values).all() if isinstance(piece, Numbers) else piece.kinds.any() for piece in pieces
        )
