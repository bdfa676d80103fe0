"""CSV, TSV and other delimited text."""

import csv
import io
import os
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import accumulate, chain, islice
from typing import IO, TypeGuard

import chardet
import clevercsv
import numpy as np

from ordinate.linalg.threads import one_ahead, parallel_map
from ordinate.messages import Remarks, counted, listed, option, quoted
from ordinate.progress import progress
from ordinate.reading import limits
from ordinate.reading.chunks import CHUNK_CELLS, Chunk, Contents, chunk_of_rows
from ordinate.reading.formats.blocks import BlockParser
from ordinate.reading.header import HEAD_ROWS, find_header, too_many_cells
from ordinate.reading.options import Options
from ordinate.reading.sources import Source

BLOCK_CHARACTERS = 3_000_000
_BLOCKS_AT_ONCE = 2
_HEAD_CHARACTERS = 400_000
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


@contextmanager
def read_delimited(source: Source, options: Options, remarks: Remarks, as_text: Collection[int]) -> Iterator[Contents]:
    """The table in a text file. The columns `as_text` keep the spelling of their numbers."""
    encoding = options.encoding or _encoding(source, remarks)
    with source.open() as raw, _decoded(raw, encoding, source) as stream:
        opening = _opening(stream)
        separator = options.separator or _separator(opening, source)
        lines, rows, done = _records(opening, _lines(stream), separator, 0)
        header = find_header(rows, [f"line {line}" for line in lines], options, remarks)
        body = _Body(stream, separator, len(header.names), rows[header.start :], options)

        def chunks() -> Generator[Chunk, None, None]:
            first = body.chunk(rows[header.start :], lines[header.start :])
            rest = one_ahead(body.rest(BlockParser(first, separator, options, as_text), done))
            with closing(rest), progress(f"Reading {source.name}", total=source.path.stat().st_size) as bar:
                for chunk in chain([first], chain.from_iterable(rest)):
                    bar.update(os.lseek(raw.fileno(), 0, os.SEEK_CUR) - bar.n)
                    yield chunk

        with closing(chunks()) as all_chunks:
            yield Contents(header.names + [""] * (body.width - body.named), all_chunks, "line")
        if body.short_count:
            short = f"{counted(body.short_count, 'line')} with too few cells (line {listed(body.short_lines)})"
            remarks.append(f"took the ends of {short} to be blank")


def _encoding(source: Source, remarks: Remarks) -> str:
    with source.open() as stream:
        blocks = iter(lambda: stream.read(1 << 16), b"")
        first = next(blocks)
        # Only bytes outside ASCII tell the encodings apart, and the first of them may come late.
        sample = next((block + stream.read(4) for block in chain([first], blocks) if not block.isascii()), first)
    found = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="cp1252")["encoding"]
    if found is None:
        raise ValueError(
            f"{source.name} holds control characters or binary data, and is no workbook, Parquet, SPSS or Stata "
            f"file. If it is text, name its encoding, as in {option('encoding', 'utf-8')}."
        )
    if not found.lower().startswith(("ascii", "utf")):
        remedy = f"if letters look wrong, name another, as in {option('encoding', 'cp1250')}"
        remarks.append(f"guessed the encoding {found} ({remedy})")
    return found


@contextmanager
def _decoded(raw: IO[bytes], encoding: str, source: Source) -> Iterator[IO[str]]:
    try:
        stream = io.TextIOWrapper(raw, encoding)
    except LookupError:
        raise ValueError(f"The encoding {quoted(encoding)} is not known. Try utf-8, cp1252 or shift_jis.") from None
    try:
        yield stream
    except UnicodeError as error:
        raise ValueError(
            f"{source.name} is not all {encoding} text. Save it as UTF-8, or name its encoding: "
            f"{option('encoding', 'cp1252')}."
        ) from error


def _lines(stream: IO[str]) -> Iterator[str]:
    while line := stream.readline(limits.LINE_LENGTH + 1):
        if len(line) > limits.LINE_LENGTH:
            raise ValueError(f"A line is longer than the limit of {limits.LINE_LENGTH:,} characters.")
        yield line


def _line_count(text: str) -> int:
    # Three times as fast as `str.count`, and other threads may run meanwhile.
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n"))) + (not text.endswith("\n"))


def _opening(stream: IO[str]) -> list[str]:
    opening, size = [], 0
    for line in islice(_lines(stream), HEAD_ROWS):
        opening.append(line.removeprefix("\ufeff"))
        size += len(line)
        if size > _HEAD_CHARACTERS and len(opening) >= 20:
            break
    return opening


def _separator(opening: list[str], source: Source) -> str:
    candidates = [",", ";", "\t", "|", *([" "] if source.suffix in (".txt", ".dat") else [])]
    sample = "".join(line if len(line) < 2000 else line[:2000].replace('"', "") + "\n" for line in opening[:60])
    dialect = clevercsv.Detector().detect(sample.replace("\0", ""), delimiters=candidates)
    if dialect is None and any(candidate in sample for candidate in candidates):
        raise ValueError(
            f"Cannot tell what separates the cells of {source.name}. Name it, as in {option('separator', ',')}."
        )
    return str(dialect.delimiter) if dialect and dialect.delimiter else "\t"


def _records(
    block: list[str], more: Iterable[str], separator: str, done: int
) -> tuple[list[int], list[list[str]], int]:
    """The rows that start in the block, each with its line, and the number of lines read by then."""
    reader = csv.reader(chain(block, more), delimiter=separator, skipinitialspace=True)
    lines, rows = [], []
    while reader.line_num < len(block):
        lines.append(done + reader.line_num + 1)
        try:
            rows.append(next(reader))
        except csv.Error:
            raise limits.long_cell(f"line {lines[-1]}") from None
    return lines, rows, done + reader.line_num


class _Body:
    """The rows under the header, a block of lines at a time."""

    def __init__(self, stream: IO[str], separator: str, named: int, first: list[list[str]], options: Options) -> None:
        self.stream, self.separator, self.named, self.options = stream, separator, named, options
        self.width = max(named, *map(len, first), 0)  # Wider than the header if rows end in a separator.
        self.short_count = 0
        # A chunk's memory goes with its cells, and its overhead with its columns.
        cell_length = 1 + sum(len(cell) for row in first for cell in row) / max(1, len(first) * self.width)
        self.block_size = max(min(BLOCK_CHARACTERS, int(cell_length * CHUNK_CELLS)), 1000 * (self.width - 100))
        self.short_lines: list[int] = []

    def rest(self, parser: BlockParser, done: int) -> Iterator[list[Chunk]]:
        while blocks := list(islice(iter(self._block, ""), _BLOCKS_AT_ONCE)):
            counts = [_line_count(text) for text in blocks]
            jobs = list(zip(blocks, accumulate(counts, initial=done), counts, strict=False))
            chunks = [chunk for chunk in parallel_map(lambda job: parser.parse(*job), jobs) if self._is_regular(chunk)]
            if len(chunks) == len(blocks):
                done += sum(counts)
                for text, chunk in zip(blocks, chunks, strict=True):
                    self._note_short(parser.short_lines(text, chunk, self.named))
                    parser.learn(chunk)
                yield chunks
                continue
            # Line by line is slow and takes much memory, so it goes in small steps.
            waiting = io.StringIO("".join(blocks))
            while step := waiting.readlines(self.block_size // 8 + 1):
                lines, rows, done = _records(step, chain(waiting, _lines(self.stream)), self.separator, done)
                parser.learn(chunk := self.chunk(rows, lines))
                yield [chunk]

    def _block(self) -> str:
        return self.stream.read(self.block_size) + next(_lines(self.stream), "")

    def chunk(self, rows: list[list[str]], lines: list[int]) -> Chunk:
        for line, row in zip(lines, rows, strict=True):
            if any(cell.strip() for cell in row[self.named :]):
                raise too_many_cells(f"line {line}", row, self.named)
            text = "".join(row)
            if len(text) > limits.CELL_LENGTH and max(map(len, row)) > limits.CELL_LENGTH:
                raise limits.long_cell(f"line {line}")
            if "\n" in text:
                self._check_quotes(line, row)
        self._note_short(
            line
            for line, row in zip(lines, rows, strict=True)
            if 1 < len(row) < self.named and any(cell.strip() for cell in row)
        )
        return chunk_of_rows(rows, lines, self.width, self.options)

    def _check_quotes(self, line: int, row: list[str]) -> None:
        if any(BlockParser.swallows_rows(cell, self.separator, self.named) for cell in row):
            raise ValueError(
                f"A quotation mark on line {line} is not closed there, and would swallow the rows after it. "
                'Close it, or write the cell with the mark doubled, as in """big".'
            )

    def _is_regular(self, chunk: Chunk | None) -> TypeGuard[Chunk]:
        return chunk is not None and not BlockParser.has_values(chunk.pieces[self.named :])

    def _note_short(self, lines: Iterable[int]) -> None:
        short = list(lines)
        self.short_count += len(short)
        self.short_lines = (self.short_lines + short)[:3]
