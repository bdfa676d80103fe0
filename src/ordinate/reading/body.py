"""Take out of the rows what is not data: spacing, repeated headers, footnotes and a line of totals."""

import re
from collections.abc import Iterator

import numpy as np

from ordinate.data.margins import says_total
from ordinate.linalg.arrays import Mask, Vector, ratio
from ordinate.messages import Remarks, counted, listed, quoted
from ordinate.reading.cells import Cell, Kind, meaning
from ordinate.reading.chunks import Chunk, Contents, Numbers, Piece, Texts, name_of
from ordinate.reading.header import left_out
from ordinate.reading.options import Options

_NOTE = re.compile(r"(?:sources?|notes?|base|quelle|fuente|n ?=|copyright)\b|[*#†©]|[^:]{1,30}:( |$)", re.I)
_LONGEST_FOOTER = 100


def data_chunks(contents: Contents, options: Options, remarks: Remarks) -> Iterator[Chunk]:
    """The chunks with only their data."""
    if contents.typed:
        yield from filter(len, contents.chunks)
        return
    held: list[Chunk] = []  # The footer may straddle two chunks.
    repeats: list[int] = []
    for chunk in contents.chunks:
        headers = _repeated_headers(chunk, contents.names)
        repeats += chunk.lines[headers].tolist()
        skipped = headers | _rows_equal_to(chunk, [""] * len(chunk.pieces))
        if not skipped.all():
            held.append(chunk.take(np.flatnonzero(~skipped)) if skipped.any() else chunk)
        if len(held) > 2:
            yield held.pop(0)
    if repeats:
        remarks.append(f"left out the header repeated on {contents.line} {listed(repeats, 3)}")
    yield from _without_footer(held, contents, options, remarks)


def _holds(piece: Piece, text: str) -> Mask:
    if isinstance(piece, Numbers):
        return np.isnan(piece.values) & (piece.gap == text)
    if text not in piece.distinct:
        return np.zeros(len(piece.codes), bool)
    return np.array([cell == text for cell in piece.distinct])[piece.codes]


def _rows_equal_to(chunk: Chunk, cells: list[str]) -> Mask:
    equal = np.ones(len(chunk), bool)
    for piece, cell in zip(chunk.pieces, cells, strict=True):
        equal &= _holds(piece, cell)
        if not equal.any():
            break
    return equal


def _repeated_headers(chunk: Chunk, names: list[str]) -> Mask:
    rows = _rows_equal_to(chunk, names)
    # Where each answer is its question's name or blank, a row like the header is a respondent who ticked everything.
    if rows.any() and all(_holds(*pair).sum() > rows.sum() for pair in zip(chunk.pieces, names, strict=True)):
        rows[:] = False
    return rows


def _without_footer(held: list[Chunk], contents: Contents, options: Options, remarks: Remarks) -> list[Chunk]:
    notes: list[Cell] = []
    while held and len(notes) < _LONGEST_FOOTER:
        line, row = held[-1].lines[-1], held[-1].row(-1)
        column = next(at for at, cell in enumerate(row) if cell != "")
        text = name_of(row[column])
        if meaning(row[column], options).kind is not Kind.WORD or _occurrences(held, column, text) > 1:
            break
        if _is_total(text, held, contents.names, options):
            remarks.append(f"left out {quoted(text)} on {contents.line} {line}")
        elif _is_note(text, row, contents.names, options) and not _has_answers(held, row):
            notes.insert(0, text)
        else:
            break
        held[-1] = held[-1].take(slice(-1))
        held = list(filter(len, held))
    if notes:
        remarks.append(left_out(f"{counted(len(notes), contents.line)} below the data", notes))
    return held


def _occurrences(held: list[Chunk], column: int, text: str) -> int:
    return sum(int(_holds(piece, text).sum()) for chunk in held if isinstance(piece := chunk.pieces[column], Texts))


def _has_answers(held: list[Chunk], row: list[Cell]) -> bool:
    return any(
        isinstance(cell, str) and cell[:1].isalpha() and _occurrences(held, at, cell) > 1 for at, cell in enumerate(row)
    )


def _is_total(label: str, held: list[Chunk], names: list[str], options: Options) -> bool:
    """Whether the last row sums up the others. "Total Recall" is a film, so the label alone does not say."""
    found = {at: meaning(cell, options) for at, cell in enumerate(held[-1].row(-1)) if names[at]}
    kinds = [cell.kind for cell in found.values()]
    # The totals of a table of counts stay: correspondence analysis checks them, and they can vouch for blanks.
    if kinds.count(Kind.WORD) > 1 or not (options.holds == "records" or Kind.BLANK in kinds):
        return False
    last = np.array([np.fmin(cell.with_point, cell.with_comma) for cell in found.values() if cell.kind.is_number])
    above = [_values(held, at)[:-1] for at, cell in found.items() if cell.kind.is_number]
    sums = np.array([np.nansum(values) for values in above])
    if label.lower() in ("mean", "average"):
        means = ratio(sums, np.array([np.isfinite(values).sum() for values in above]))
        return len(last) > 0 and np.allclose(last, means, rtol=0.05, atol=0.05)
    # In a large file, only the last rows are at hand to add up.
    return says_total(label) and bool((np.abs(last) >= 0.99 * np.abs(sums)).any())


def _values(held: list[Chunk], column: int) -> Vector:
    pieces = (chunk.pieces[column] for chunk in held)
    parts = [piece.values if isinstance(piece, Numbers) else np.fmin(*piece.readings)[piece.codes] for piece in pieces]
    return np.concatenate(parts, dtype=float)


def _is_note(text: str, row: list[Cell], names: list[str], options: Options) -> bool:
    filled, width = sum(cell != "" for cell in row), sum(name != "" for name in names)
    if filled == 1 and (width > 1 or names[0] == ""):
        return True
    numbers = any(meaning(cell, options).kind.is_number for cell in row)
    return text == "```" or (bool(_NOTE.match(text)) and (filled < width if not numbers else 2 * filled <= width))
