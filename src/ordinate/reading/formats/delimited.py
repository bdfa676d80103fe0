"""CSV, TSV and other delimited text.

polars splits each block of regular lines into cells. It cannot say on which line a row is uneven, and it has its own
way with stray quotation marks. Such a block, like the head of the file, goes to the csv module.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice, tee
from threading import Lock
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl

from ordinate.linalg.arrays import Codes
from ordinate.linalg.threads import parallel_map
from ordinate.messages import InputError, Words, counted, listed, quoted
from ordinate.progress import progress
from ordinate.reading import limits
from ordinate.reading.arrays import piece_of_measurements
from ordinate.reading.cells import Kind, cleaned
from ordinate.reading.chunks import CHUNK_CELLS, Chunk, Contents, Piece, stacked
from ordinate.reading.formats.dialect import as_utf8, find_encoding, find_separator, is_regular
from ordinate.reading.grid import Grid
from ordinate.reading.header import HEAD_ROWS, find_header
from ordinate.reading.options import Options
from ordinate.reading.sources import Source

BLOCK_CHARACTERS = 12_000_000
_HEAD_CHARACTERS = 400_000
_WIDE = 500


@contextmanager
def read_delimited(
    source: Source, options: Options, remarks: list[Words], as_text: Collection[int]
) -> Iterator[Contents]:
    encoding = source.encoding or options.encoding or find_encoding(source, remarks)
    with as_utf8(source, encoding) as (stream, size):
        lines = iter(lambda: _line(stream).decode(), "")
        opening = [line.removeprefix("\ufeff") for line in islice(lines, 20)]
        opening += islice(lines, 40 if sum(map(len, opening)) < _HEAD_CHARACTERS else 0)
        separator = options.separator or find_separator(opening, source)
        wanted = max(20, min(HEAD_ROWS, _HEAD_CHARACTERS // max([1, *map(len, opening)])), len(opening))
        head, again = tee(chain(opening, lines))
        records = _CsvRows(separator, head)
        numbers, rows = records.take(wanted)
        in_quotes = _quoted_numbers(separator, list(islice(again, records.done)), rows)
        header = find_header(rows, [f"line {number}" for number in numbers], options, remarks, in_quotes)
        as_text = {*as_text, *(at for at, entry in header.entries.items() if entry.type)}
        body = _Body(separator, len(header.names), rows[header.start :], options, as_text)

        def chunks() -> Generator[Chunk, None, None]:
            yield from body.first_chunks(numbers[header.start :], rows[header.start :])
            blocks = _blocks(stream, body.block_size, size)
            parsed = parallel_map(lambda block: body.split(block.read()), blocks, ahead=1)
            with closing(parsed), progress(f"Reading {source.name}", blocks) as shown:
                yield from body.numbered(zip(shown, parsed, strict=True), records.done)

        with closing(chunks()) as all_chunks:
            names = header.names + [""] * (body.width - body.named)
            yield Contents(names, all_chunks, "line", entries=header.entries, separator=separator)
        if body.short_count:
            short = f"{counted(body.short_count, 'line')} with too few cells (line {listed(body.short_lines)})"
            remarks.append(f"took the ends of {short} to be blank")


def _line(stream: IO[bytes]) -> bytes:
    if len(line := stream.readline(limits.LINE_LENGTH + 1)) > limits.LINE_LENGTH:
        raise InputError(f"A line is longer than the limit of {limits.LINE_LENGTH:,} characters.")
    return line


@dataclass(frozen=True)
class _Block:
    """Some whole lines of a file. They are read only when wanted, so that each block reuses the last one's memory."""

    stream: IO[bytes]
    lock: Lock
    start: int
    stop: int

    def read(self) -> bytes:
        with self.lock:
            self.stream.seek(self.start)
            return self.stream.read(self.stop - self.start)

    def lines(self) -> Iterator[str]:
        return io.StringIO(self.read().decode(), newline=None)


def _blocks(stream: IO[bytes], size: int, end: int) -> list[_Block]:
    """Cut the rest of a file into blocks of so many bytes and the rest of their last line."""
    blocks, lock, start = [], Lock(), stream.tell()
    while start < end:
        stop = stream.seek(start + size) + len(_line(stream))
        blocks.append(_Block(stream, lock, start, stop))
        start = stop
    return blocks


def _quoted_numbers(separator: str, lines: list[str], rows: list[list[str]]) -> list[dict[int, bool]]:
    """Tell which plain numbers of each row are quoted, by marking those and parsing the lines again."""
    # A number that holds the separator has to be quoted, which then says nothing about it.
    plain = re.compile(r"-?[0-9][0-9.]*" if separator == "," else r"-?[0-9][0-9.,]*")
    marked = [re.sub(f'"({plain.pattern})"', r'"\1*"', line) for line in lines]
    if marked == lines:
        return []
    return [
        {at: other[at] == f"{cell}*" for at, cell in enumerate(row) if plain.fullmatch(cell)}
        for row, other in zip(rows, _CsvRows(separator, iter(marked)).take(len(rows))[1], strict=True)
    ]


class _CsvRows:
    """Rows one by one, each with the line on which it starts."""

    def __init__(self, separator: str, lines: Iterator[str], done: int = 0) -> None:
        self._reader, self._before = csv.reader(lines, delimiter=separator, skipinitialspace=True), done

    @property
    def done(self) -> int:
        return self._before + self._reader.line_num

    def take(self, count: int, waiting: Collection[str] = "x") -> tuple[list[int], list[list[str]]]:
        """Take so many rows, or as many as start while lines are `waiting`."""
        starts, rows = [self.done + 1], list[list[str]]()
        try:
            while waiting and len(rows) < count and (row := next(self._reader, None)) is not None:
                rows.append(row)
                starts.append(self.done + 1)
        except csv.Error:
            raise limits.long_cell(f"line {starts[-1]}") from None
        return starts[:-1], rows


class _Split(NamedTuple):
    """The rows of a block."""

    pieces: list[Piece]
    breaks: Codes
    """How many line breaks the cells of each row hold."""

    def chunk(self, done: int) -> tuple[Chunk, int]:
        """Give the chunk that comes after so many lines, and its last line."""
        ends = done + np.cumsum(1 + self.breaks)
        return Chunk(ends - self.breaks, self.pieces), int(ends[-1])


class _Body:
    """The rows under the header, a block of lines at a time."""

    def __init__(self, separator: str, named: int, first: list[list[str]], options: Options, as_text: Collection[int]):
        self.separator, self.named, self.options, self.as_text = separator, named, options, as_text
        self.width = max(named, *map(len, first), 0)  # Wider than the header if rows end in a separator.
        # A chunk's memory goes with its cells, and its overhead with its columns.
        cell_length = 1 + len("".join(chain.from_iterable(first))) / max(1, len(first) * self.width)
        self.block_size = max(min(BLOCK_CHARACTERS, int(cell_length * options.chunk_cells)), 400 * (self.width - 100))
        self.short_count, self.short_lines = 0, list[int]()
        self.fractions: list[int] = []  # The columns that polars may parse as numbers, which spares making their text.

    def first_chunks(self, lines: list[int], rows: list[list[str]]) -> list[Chunk]:
        """Make chunks of the rows that came with the header, and learn from them which columns hold fractions."""
        chunks = list(self.checked(lines, rows))
        for piece in (piece for chunk in chunks for piece in chunk.pieces if piece.values is not None):
            kinds = piece.vocabulary.kinds[piece.codes]
            are_clean = np.isin(kinds, (Kind.BLANK, Kind.PLAIN, Kind.POINT, Kind.EITHER)).all(axis=1)
            self.fractions += piece.columns[are_clean & (kinds == Kind.POINT).any(axis=1)].tolist()
        return chunks

    def split(self, data: bytes) -> _Split | None:
        """Give the rows of a block, or None unless all are whole and regular."""
        if self.separator == " " or not self.separator.isascii() or not is_regular(data, self.separator):
            return None
        if self.width >= _WIDE and (rows := self._split_wide(data)):
            return rows
        if (fractions := self.fractions) and (rows := self._split_narrow(data, sorted(fractions))):
            return rows
        self.fractions = []  # What one block holds among its numbers, such as NA, the next is likely to hold too.
        return self._split_narrow(data, [])

    def _split_narrow(self, data: bytes, fractions: list[int]) -> _Split | None:
        is_fraction = np.isin(range(self.width), fractions)
        table = self._parsed(data, [pl.Float64 if flag else pl.String for flag in is_fraction])
        if table.is_empty():
            return None
        texts, has_quotes = stacked(column for column in table if column.dtype == pl.String), b'"' in data
        breaks = np.zeros(len(table), int)
        if has_quotes and (extra := _count(data, "\n") + (not data.endswith(b"\n")) - len(table)):
            breaks = self._breaks(texts, len(table))
            if breaks.sum() != extra:
                return None
        if table[:, -1].has_nulls():  # They may stand for cells that a line lacks.
            quoted_marks = texts.str.count_matches(self.separator, literal=True).sum() if has_quotes else 0
            if _count(data, self.separator) - quoted_marks != len(table) * (self.width - 1):
                return None
        pieces = self._pieces(Grid(texts, np.flatnonzero(~is_fraction))) if len(texts) else []
        if pieces is not None and fractions:
            numbers = table[:, fractions]
            pieces.append(piece_of_measurements(np.array(fractions), numbers.to_numpy().T, self.options))
            # Only blanks may differ from measurements here, since the text of "nan" or "inf" has been lost.
            if np.count_nonzero(pieces[-1].codes) != sum(numbers.null_count().row(0)):
                return None
        return _Split(pieces, breaks) if pieces else None

    def _breaks(self, texts: pl.Series, rows: int) -> Codes:
        """Count the line breaks in each row's cells, but not those of a cell that `checked` must refuse."""
        places = texts.str.contains("\n", literal=True).arg_true().to_numpy()
        cells = texts[places].str.replace_all("\r", "", literal=True)
        counts = [0 if self._swallows_rows(cell) else cell.count("\n") for cell in cells.to_list()]
        return np.bincount(places % rows, counts, rows).astype(int)

    def _split_wide(self, data: bytes) -> _Split | None:
        """Give each cell a line, since the parser takes longer to set up thousands of columns than to fill them."""
        counts = [_count(line, self.separator) + 1 for line in data.splitlines()]
        if set(counts) != {self.width}:
            return None
        cells = self._parsed(data.translate(bytes.maketrans(self.separator.encode(), b"\n")), [pl.String])
        pieces = len(cells) == sum(counts) and self._pieces(Grid(cells.to_series(), np.arange(self.width), by_row=True))
        return _Split(pieces, np.zeros(len(counts), int)) if pieces else None

    def _parsed(self, data: bytes, types: list[Any]) -> pl.DataFrame:
        """Parse a block into columns of these types. The table is empty if that fails."""
        skip = int(data.startswith(b"x"))  # polars takes text that starts with "x^" and the like to be compressed.
        schema = {str(at): type for at, type in enumerate(types)}
        try:
            return pl.read_csv(
                b"\n" * skip + data, has_header=False, separator=self.separator, schema=schema, skip_lines=skip
            )
        except pl.exceptions.PolarsError:
            return pl.DataFrame()

    def _pieces(self, grid: Grid) -> list[Piece] | None:
        """Give None if a cell lies beyond the header or is too long, since only `checked` can name its line."""
        if self.width > self.named and grid.only(grid.columns >= self.named).cells.count():
            return None
        pieces = grid.pieces(self.options, self.as_text)
        is_long = any((piece.vocabulary.texts.str.len_bytes() > limits.CELL_LENGTH).any() for piece in pieces)
        return None if is_long else pieces

    def numbered(self, blocks: Iterator[tuple[_Block, _Split | None]], done: int) -> Iterator[Chunk]:
        waiting: deque[str] = deque()

        def lines() -> Iterator[str]:
            """A cell that is still open at the end of a block draws in the next."""
            while True:
                if not waiting and (following := next(blocks, None)):
                    waiting.extend(following[0].lines())
                if not waiting:
                    return
                yield waiting.popleft()

        for block, rows in blocks:
            if rows:
                chunk, done = rows.chunk(done)
                yield chunk
                continue
            waiting.extend(block.lines())
            records = _CsvRows(self.separator, lines(), done)
            while waiting:
                yield from self.checked(*records.take(max(100, CHUNK_CELLS // 4 // self.width), waiting))
            done = records.done

    def checked(self, lines: list[int], rows: list[list[str]]) -> Iterator[Chunk]:
        kept, cells = [], []
        for line, row in zip(lines, rows, strict=True):
            text = "".join(row)
            if len(row) > self.named and cleaned("".join(row[self.named :])):
                extra = next(filter(cleaned, row[self.named :]))
                raise InputError(
                    f"Line {line} has {len(row):,} cells but the header has {self.named:,}, so {quoted(extra)} is in "
                    "no column. Put quotation marks around any cell that holds the separator, or name the extra column."
                )
            if len(text) > limits.CELL_LENGTH and max(map(len, row)) > limits.CELL_LENGTH:
                raise limits.long_cell(f"line {line}")
            if "\n" in text and any(self._swallows_rows(cell) for cell in row if "\n" in cell):
                raise InputError(
                    f"A quotation mark on line {line} is not closed there, and would swallow the rows after it. "
                    'Close it, or write the cell with the mark doubled, as in """big".'
                )
            if 1 < len(row) < self.named and text.strip():
                self.short_count, self.short_lines = self.short_count + 1, [*self.short_lines, line][:3]
            if len(row) > 1 or text.strip():
                kept.append(line)
                cells += row[: self.width] + [""] * (self.width - len(row))
        if kept:
            grid = Grid(pl.Series(cells), np.arange(self.width), by_row=True)
            yield Chunk(np.array(kept), grid.pieces(self.options, self.as_text))

    def _swallows_rows(self, cell: str) -> bool:
        """Tell whether a quoted cell runs over whole rows of the table."""
        breaks, separator = cell.rstrip("\n").count("\n"), self.separator
        # In prose and addresses, a space or a line break follows each comma.
        bare = cell.count(separator) - cell.count(f"{separator} ") - cell.count(f"{separator}\n")
        return breaks > 0 and separator != " " and bare >= max(1, self.named - 1) * breaks


def _count(data: bytes, mark: str) -> int:
    # Three times as fast as `bytes.count`, and other threads may run meanwhile.
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(mark)))
