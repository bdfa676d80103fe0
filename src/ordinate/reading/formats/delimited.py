"""CSV, TSV and other delimited text.

polars splits each block of regular lines into cells. It cannot say on which line a row is uneven or a cell runs over
several, and it has its own way with stray quotation marks. Such a block, like the head of the file, goes to the csv
module.
"""

import codecs
import csv
import io
import os
import re
import shutil
import tempfile
from collections import deque
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice, tee
from typing import IO, Any

import numpy as np
import polars as pl

from ordinate.linalg.threads import parallel_map
from ordinate.messages import InputError, Message, Words, counted, listed
from ordinate.progress import progress
from ordinate.reading import limits
from ordinate.reading.cells import cleaned
from ordinate.reading.chunks import CHUNK_CELLS, Chunk, Contents, Grid, Piece, stacked
from ordinate.reading.header import HEAD_ROWS, find_header, too_many_cells
from ordinate.reading.options import Options
from ordinate.reading.sources import Source

BLOCK_CHARACTERS = 12_000_000
_HEAD_CHARACTERS = 400_000
_WIDE = 500
_ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp932", "gb18030", "big5", "cp949",
]  # fmt: skip


@contextmanager
def read_delimited(
    source: Source, options: Options, remarks: list[Words], as_text: Collection[int]
) -> Iterator[Contents]:
    encoding = source.encoding or options.encoding or _encoding(source, remarks)
    with _as_utf8(source, encoding) as (stream, size):
        lines = iter(lambda: _line(stream).decode(), "")
        opening = [line.removeprefix("\ufeff") for line in islice(lines, 20)]
        opening += islice(lines, 40 if sum(map(len, opening)) < _HEAD_CHARACTERS else 0)
        separator = options.separator or _separator(opening, source)
        wanted = max(20, min(HEAD_ROWS, _HEAD_CHARACTERS // max([1, *map(len, opening)])), len(opening))
        head, again = tee(chain(opening, lines))
        records = _CsvRows(separator, head)
        numbers, rows = records.take(wanted)
        in_quotes = _quoted_numbers(separator, list(islice(again, records.done)), rows)
        header = find_header(rows, [f"line {number}" for number in numbers], options, remarks, in_quotes)
        as_text = {*as_text, *(at for at, entry in header.entries.items() if entry.type)}
        body = _Body(separator, len(header.names), rows[header.start :], options, as_text)

        def chunks() -> Generator[Chunk, None, None]:
            yield from body.checked(numbers[header.start :], rows[header.start :])
            blocks = iter(lambda: stream.read(body.block_size) + _line(stream), b"")
            parsed = parallel_map(lambda block: (block, body.split(block)), blocks, ahead=1)
            with closing(parsed), progress(f"Reading {source.name}", total=size) as bar:
                for chunk in body.numbered(parsed, records.done):
                    bar.update(os.lseek(stream.fileno(), 0, os.SEEK_CUR) - bar.n)
                    yield chunk

        with closing(chunks()) as all_chunks:
            names = header.names + [""] * (body.width - body.named)
            yield Contents(names, all_chunks, "line", entries=header.entries, separator=separator)
        if body.short_count:
            short = f"{counted(body.short_count, 'line')} with too few cells (line {listed(body.short_lines)})"
            remarks.append(f"took the ends of {short} to be blank")


def _encoding(source: Source, remarks: list[Words]) -> str:
    with source.open() as stream:
        blocks = iter(lambda: stream.read(1 << 16), b"")
        first = next(blocks)
        # Only bytes outside ASCII tell the encodings apart, and the first of them may come late.
        sample = next((block + stream.read(4) for block in chain([first], blocks) if not block.isascii()), first)
    if sample.isascii() and b"\0" not in sample:
        return "ascii"  # Loading chardet's models takes as long as parsing 30 MB.
    import chardet

    if b"\0" not in sample:  # UTF-16 stays whole.
        # A few accents would be lost among many numbers.
        sample = b"".join(cell + b"\n" for cell in re.split(rb"[\r\n\t,;]", sample) if not cell.isascii())
    found = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="cp1252")["encoding"]
    if found is None:
        raise InputError.of(
            "{} holds control characters or binary data, and is no workbook, Parquet, SPSS or Stata file. If it is "
            "text, name its encoding, as in {option:encoding=utf-8}.",
            source.name,
        )
    if not found.lower().startswith(("ascii", "utf")):
        remedy = Message.of("if letters look wrong, name another, as in {option:encoding=cp1250}")
        remarks.append(Message.of("guessed the encoding {} ({})", found, remedy))
    return found


@contextmanager
def _as_utf8(source: Source, encoding: str) -> Iterator[tuple[IO[bytes], int]]:
    """The text as polars takes it, in UTF-8 and with line feeds, and its size on the disk."""
    try:
        with source.open() as raw, tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as copy:
            is_ready = codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig")
            if not is_ready or re.search(rb"\r[^\n]", raw.read(1 << 16)):
                raw.seek(0)
                shutil.copyfileobj(text := io.TextIOWrapper(raw, encoding), copy)
                text.detach()
                copy.flush()
            stream: Any = copy.buffer if copy.tell() else raw
            stream.seek(0)
            yield stream, os.fstat(stream.fileno()).st_size
    except UnicodeError as error:
        raise InputError.of(
            "{} is not all {} text. Save it as UTF-8, or name the encoding that it has with {option:encoding}.",
            source.name,
            encoding,
        ) from error


def _line(stream: IO[bytes]) -> bytes:
    if len(line := stream.readline(limits.LINE_LENGTH + 1)) > limits.LINE_LENGTH:
        raise InputError(f"A line is longer than the limit of {limits.LINE_LENGTH:,} characters.")
    return line


def _lines(block: bytes) -> Iterator[str]:
    return io.StringIO(block.decode(), newline=None)


def _separator(opening: list[str], source: Source) -> str:
    candidates = ["\t", ";", "|", ",", *([" "] if source.suffix in (".txt", ".dat") else [])]
    text = "".join(opening)
    present = [mark for mark in candidates if mark in text]
    # Quotation marks stand next to the separator, and what they enclose separates nothing.
    if fitting := [mark for mark in present if mark != " " and _is_regular(text.encode(), mark)]:
        text = re.sub('"[^"]*"', "_", text)
        present = [mark for mark in present if mark in text and (mark in fitting or mark == " ")]
    # Commas also occur in names and numbers, so another mark that every line has equally often comes first.
    for mark in present if len(present) == 1 else [mark for mark in present if mark in "\t;"]:
        if len({line.count(mark) for line in text.split("\n") if line.strip()}) == 1:
            return mark
    import clevercsv  # It is slow to import.

    sample = "".join(line if len(line) < 2000 else line[:2000].replace('"', "") + "\n" for line in opening)
    sample += '"' * (sample.count('"') % 2)  # It may end inside a cell of several lines.
    dialect = clevercsv.Detector().detect(sample.replace("\0", ""), delimiters=candidates)
    if dialect is None and any(candidate in sample for candidate in candidates):
        raise InputError.of(
            "Cannot tell what separates the cells of {}. Name it, as in {option:separator=,}.", source.name
        )
    return str(dialect.delimiter) if dialect and dialect.delimiter else "\t"


def _quoted_numbers(separator: str, lines: list[str], rows: list[list[str]]) -> list[set[int]]:
    """For each row, the columns with a number in quotation marks. They change when such numbers are marked."""
    marked = [re.sub(r'"(-?[0-9][0-9.]*)"', r'"\1*"', line) for line in lines]
    others = rows if marked == lines else _CsvRows(separator, iter(marked)).take(len(rows))[1]
    return [
        {at for at, cell in enumerate(row) if other[at] == f"{cell}*"} if row != other else set()
        for row, other in zip(rows, others, strict=True)
    ]


class _CsvRows:
    """Rows one by one, each with the line on which it starts."""

    def __init__(self, separator: str, lines: Iterator[str], done: int = 0) -> None:
        self._reader, self._before = csv.reader(lines, delimiter=separator, skipinitialspace=True), done

    @property
    def done(self) -> int:
        return self._before + self._reader.line_num

    def take(self, count: int, waiting: Collection[str] = "x") -> tuple[list[int], list[list[str]]]:
        """So many rows, or as many as start while lines are `waiting`."""
        starts, rows = [self.done + 1], list[list[str]]()
        try:
            while waiting and len(rows) < count and (row := next(self._reader, None)) is not None:
                rows.append(row)
                starts.append(self.done + 1)
        except csv.Error:
            raise limits.long_cell(f"line {starts[-1]}") from None
        return starts[:-1], rows


class _Body:
    """The rows under the header, a block of lines at a time."""

    def __init__(self, separator: str, named: int, first: list[list[str]], options: Options, as_text: Collection[int]):
        self.separator, self.named, self.options, self.as_text = separator, named, options, as_text
        self.width = max(named, *map(len, first), 0)  # Wider than the header if rows end in a separator.
        # A chunk's memory goes with its cells, and its overhead with its columns.
        cell_length = 1 + len("".join(chain.from_iterable(first))) / max(1, len(first) * self.width)
        self.block_size = max(min(BLOCK_CHARACTERS, int(cell_length * options.chunk_cells)), 400 * (self.width - 100))
        self.short_count, self.short_lines = 0, list[int]()

    def split(self, data: bytes) -> list[Piece] | None:
        """The pieces of a block in which each line is one whole row."""
        has_quotes, separator = b'"' in data, self.separator
        if separator == " " or not separator.isascii() or not _is_regular(data, separator):
            return None
        try:
            grid = self._grid(data) if self.width < _WIDE else self._wide_grid(data)
        except pl.exceptions.PolarsError:
            return None
        if not grid.rows or (has_quotes and grid.rows != _count(data, "\n") + (not data.endswith(b"\n"))):
            return None
        if self.width > self.named and grid.only(np.arange(self.width) >= self.named).cells.count():
            return None
        if not grid.by_row and grid.cells[-grid.rows :].has_nulls():  # They may stand for cells that a line lacks.
            quoted_marks = grid.cells.str.count_matches(separator, literal=True).sum() if has_quotes else 0
            if _count(data, separator) - quoted_marks != grid.rows * (self.width - 1):
                return None
        pieces = grid.pieces(self.options, self.as_text)
        is_long = any((piece.vocabulary.texts.str.len_bytes() > limits.CELL_LENGTH).any() for piece in pieces)
        return None if is_long else pieces

    def _grid(self, data: bytes) -> Grid:
        schema = dict.fromkeys(map(str, range(self.width)), pl.String)
        return Grid(stacked(self._parsed(data, schema)), self.width)

    def _wide_grid(self, data: bytes) -> Grid:
        """The parser takes longer to set up thousands of columns than to fill them, so each cell gets a line."""
        counts = [_count(line, self.separator) + 1 for line in data.splitlines()]
        data = data.translate(bytes.maketrans(self.separator.encode(), b"\n"))
        cells = self._parsed(data, {"": pl.String}).to_series()
        is_even = set(counts) == {self.width} and len(cells) == sum(counts)
        return Grid(cells if is_even else cells.clear(), self.width, by_row=True)

    def _parsed(self, data: bytes, schema: dict[str, Any]) -> pl.DataFrame:
        skip = int(data.startswith(b"x"))  # polars takes text that starts with "x^" and the like to be compressed.
        return pl.read_csv(
            b"\n" * skip + data, has_header=False, separator=self.separator, schema=schema, skip_lines=skip
        )

    def numbered(self, blocks: Iterator[tuple[bytes, list[Piece] | None]], done: int) -> Iterator[Chunk]:
        waiting: deque[str] = deque()

        def lines() -> Iterator[str]:
            """A cell that is still open at the end of a block draws in the next."""
            while True:
                if not waiting:
                    waiting.extend(_lines(next(blocks, (b"", None))[0]))
                if not waiting:
                    return
                yield waiting.popleft()

        for block, pieces in blocks:
            if pieces:
                yield Chunk(done + 1 + np.arange(count := pieces[0].codes.shape[1]), pieces)
                done += count
                continue
            waiting.extend(_lines(block))
            records = _CsvRows(self.separator, lines(), done)
            while waiting:
                yield from self.checked(*records.take(max(100, CHUNK_CELLS // 4 // self.width), waiting))
            done = records.done

    def checked(self, lines: list[int], rows: list[list[str]]) -> Iterator[Chunk]:
        kept, cells = [], []
        for line, row in zip(lines, rows, strict=True):
            text = "".join(row)
            if len(row) > self.named and cleaned("".join(row[self.named :])):
                raise too_many_cells(f"line {line}", row, self.named)
            if len(text) > limits.CELL_LENGTH and max(map(len, row)) > limits.CELL_LENGTH:
                raise limits.long_cell(f"line {line}")
            if "\n" in text and any(map(self._swallows_rows, row)):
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
            grid = Grid(pl.Series(cells), self.width, by_row=True)
            yield Chunk(np.array(kept), grid.pieces(self.options, self.as_text))

    def _swallows_rows(self, cell: str) -> bool:
        """Whether a quoted cell runs over whole rows of the table."""
        breaks, separator = cell.rstrip("\n").count("\n"), self.separator
        # In prose and addresses, a space or a line break follows each comma.
        bare = cell.count(separator) - cell.count(f"{separator} ") - cell.count(f"{separator}\n")
        return breaks > 0 and separator != " " and bare >= max(1, self.named - 1) * breaks


def _is_regular(data: bytes, separator: str) -> bool:
    """Whether quotation marks enclose whole cells, and each carriage return ends a line. Else the parsers differ."""
    text = np.frombuffer(data, np.uint8)
    if b"\r" in data and ((text[:-1] == ord("\r")) & (text[1:] != ord("\n"))).any():
        return False
    if b'"' not in data:
        return True
    marks, is_edge = np.flatnonzero(text == ord('"')), np.isin(range(256), list(f'{separator}"\r\n'.encode()))
    # At either end of the block a mark is its own neighbour.
    before, after = text.take(marks[::2] - 1, mode="clip"), text.take(marks[1::2] + 1, mode="clip")
    return len(marks) % 2 == 0 and bool(is_edge.take(before).all() and is_edge.take(after).all())


def _count(data: bytes, mark: str) -> int:
    # Three times as fast as `bytes.count`, and other threads may run meanwhile.
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(mark)))
