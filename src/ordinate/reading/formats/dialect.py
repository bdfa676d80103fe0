"""How a text file is written: its encoding, and the mark between its cells."""

import codecs
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

import numpy as np

from ordinate.messages import InputError, Message, Words
from ordinate.reading.sources import Source

_ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp932", "gb18030", "big5", "cp949",
]  # fmt: skip


def find_encoding(source: Source, remarks: list[Words]) -> str:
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
def as_utf8(source: Source, encoding: str) -> Iterator[tuple[IO[bytes], int]]:
    """Give the text as polars takes it, in UTF-8 and with line feeds, and its size on the disk."""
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


def find_separator(opening: list[str], source: Source) -> str:
    candidates = ["\t", ";", "|", ",", *([" "] if source.suffix in (".txt", ".dat") else [])]
    text = "".join(opening)
    present = [mark for mark in candidates if mark in text]
    # Quotation marks stand next to the separator, and what they enclose separates nothing.
    if fitting := [mark for mark in present if mark != " " and is_regular(text.encode(), mark)]:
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


def is_regular(data: bytes, separator: str) -> bool:
    """Tell whether quotation marks enclose whole cells and each carriage return ends a line, so the parsers agree."""
    text = np.frombuffer(data, np.uint8)
    if b"\r" in data and ((text[:-1] == ord("\r")) & (text[1:] != ord("\n"))).any():
        return False
    if b'"' not in data:
        return True
    marks, is_edge = np.flatnonzero(text == ord('"')), np.isin(range(256), list(f'{separator}"\r\n'.encode()))
    # At either end of the block a mark is its own neighbour.
    before, after = text.take(marks[::2] - 1, mode="clip"), text.take(marks[1::2] + 1, mode="clip")
    return len(marks) % 2 == 0 and bool(is_edge.take(before).all() and is_edge.take(after).all())
