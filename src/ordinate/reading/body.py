"""Take out of the rows what is not data: spacing, repeated headers, footnotes, and lines that sum up the others."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from ordinate.data.margins import last_digit, says_total
from ordinate.linalg.arrays import Codes, Vector
from ordinate.messages import counted, listed
from ordinate.reading.cells import Kind
from ordinate.reading.chunks import Chunk
from ordinate.reading.header import left_out
from ordinate.reading.scan import Scan

_NOTE = re.compile(r"(?:sources?|notes?|base|quelle|fuente|n ?=|copyright)\b|[*#†©]|[^:]{1,30}:( |$)", re.I)
_STATISTIC = re.compile(
    r"(?P<mean>mean|average|avg|mittelwert|moyenne)|(?P<std>s\.?d|st(andar)?d?\.? ?dev\w*|std)|(?P<median>median)"
    r"|(?P<min>min(imum)?)|(?P<max>max(imum)?)|(?P<count>n|count)|(?P<sem>s\.?e\.?m?)|(?P<var>variance)",
    re.I,
)
_CELLS_SUMMED = 4_000_000


class _EdgeRow(NamedTuple):
    line: int
    texts: list[str]
    kinds: list[Kind]
    chunk: Chunk

    @property
    def label(self) -> str:
        """The first cell that is filled, if it is a word."""
        return next(text if kind is Kind.WORD else "" for text, kind in zip(*self[1:3], strict=True) if text)


def drop_what_is_no_data(scan: Scan) -> Scan:
    if scan.contents.typed:
        return scan
    names, none = scan.contents.names, np.empty(0, int)
    found = [(chunk.lines_like([""] * len(names)), chunk.lines_like(names)) for chunk in scan.chunks()]
    blanks, headers = map(np.concatenate, zip(*found, strict=True))
    # Where each answer is its question's name or blank, a row like the header is a respondent who ticked everything.
    if len(headers) and all(tally.answers.get(name, 0) > len(headers) for name, tally in scan.tallies.items()):
        headers = none
    if len(headers):
        scan.remarks.append(f"left out the header repeated on {scan.line} {listed(headers.tolist(), 3)}")
    scan.drop(np.concatenate([blanks, headers]))
    if notes := list(takewhile(lambda row: _is_note(row, scan), islice(_rows(scan, True), 100)))[::-1]:
        scan.remarks.append(left_out(f"{counted(len(notes), scan.line)} below the data", [row.label for row in notes]))
    others = np.array([*headers, *(row.line for row in notes)], int)
    scan.drop(np.concatenate([blanks, others]))
    if summaries := _summaries(scan):
        labels, place = listed([row.label or "totals" for row in summaries]), listed([row.line for row in summaries])
        scan.remarks.append(f"left out {labels} on {scan.line} {place}")
        others = np.append(others, [row.line for row in summaries])
    scan.drop(np.concatenate([blanks, others]))
    if len(blanks):
        scan.drop(np.concatenate([_spacing(scan, blanks), others]))
    return scan


def _spacing(scan: Scan, blanks: Codes) -> Codes:
    """Give the blank lines that are mere spacing. Among tick boxes, one is a respondent who ticked nothing."""
    filled = (tally for tally in scan.tallies.values() if tally.filled)
    if scan.options.holds == "counts" or any(tally.variety[0] > 1 for tally in filled):
        return blanks
    return blanks[blanks > next(_rows(scan, True)).line]


def _rows(scan: Scan, backwards: bool) -> Iterator[_EdgeRow]:
    for chunk in scan.chunks(backwards):
        for at in range(len(chunk))[:: -1 if backwards else 1]:
            yield _EdgeRow(int(chunk.lines[at]), *chunk.row(at), chunk.take(slice(at, at + 1)))


def _has_answers(row: _EdgeRow, scan: Scan) -> bool:
    """Tell whether one of the row's words occurs again in its column."""
    cells = zip(scan.names, row.texts, row.kinds, strict=True)
    words = ((name, text) for name, text, kind in cells if kind is Kind.WORD or text[:1].isalpha())
    return any((scan.tallies[name].cells.filter(text=text)["count"] > 1).any() for name, text in words)


def _is_note(row: _EdgeRow, scan: Scan) -> bool:
    names = scan.contents.names
    filled, width = sum(map(bool, row.texts)), sum(map(bool, names))
    numbers = any(kind.is_number for kind in row.kinds)
    is_sparse = 2 * filled <= width if numbers else filled < width
    cells = (scan.tallies[name] for name, kind in zip(scan.names, row.kinds, strict=True) if kind is Kind.WORD)
    is_stray = 2 * filled <= width and not numbers and any(one.numbers > 2 * one.counts[Kind.WORD] for one in cells)
    is_alone = is_stray or (filled == 1 and (width > 1 or not names[0]))
    is_note = is_alone or row.label == "```" or (is_sparse and _NOTE.match(row.label) and not _statistic(row))
    return bool(row.label and is_note) and not _has_answers(row, scan)


def _statistic(row: _EdgeRow) -> str | None:
    named = _STATISTIC.fullmatch(row.label.strip(" .:"))
    return named.lastgroup if named else "sum" if says_total(row.label) or not row.label else None


def _summaries(scan: Scan) -> list[_EdgeRow]:
    """Give the first and last rows whose numbers bear out their label. "Total Recall" is a film."""
    tallies = scan.tallies.values()
    numeric = [tally for tally in tallies if tally.numbers > tally.counts[Kind.WORD]]
    positions = [tally.position for tally in numeric[: max(1, min(50, _CELLS_SUMMED // scan.rows))]]
    # The totals of a table of counts stay: correspondence analysis checks them, and they can vouch for blanks.
    are_counts = len(tallies) <= len(numeric) + 1 and all(tally.whole for tally in numeric)
    are_counts = scan.options.holds == "counts" or (scan.options.holds is None and are_counts)

    def is_suspect(row: _EdgeRow) -> bool:
        is_full = all(row.texts[tally.position] for tally in tallies)
        if not _statistic(row) or (are_counts and is_full and _statistic(row) == "sum") or _has_answers(row, scan):
            return False
        others = next(scan.chunks()).take(slice(1, 6)).numbers(positions)
        return bool(row.label) or (scan.rows > 5 and (row.chunk.numbers(positions) > others).all(axis=1).sum() > 1)

    last, first = (list(takewhile(is_suspect, islice(_rows(scan, end), 8))) if numeric else [] for end in (True, False))
    if not (first or last):
        return []
    table = pd.concat(pd.DataFrame(chunk.numbers(positions).T, chunk.lines) for chunk in scan.chunks())
    trials = (first[:top] + last[:end][::-1] for top in range(len(first) + 1) for end in range(len(last) + 1))
    for rows in sorted(filter(None, trials), key=len, reverse=True):
        data = table.drop(index=[row.line for row in rows])
        # One record may well hold the largest values and be called Max.
        is_telling = len(rows) > 1 or _statistic(rows[0]) in ("sum", "mean", "std")
        if len(data) > 1 and is_telling and all(_sums_up(data, row, table.loc[row.line].to_numpy()) for row in rows):
            return rows
    return []


def _sums_up(data: pd.DataFrame, row: _EdgeRow, given: Vector) -> bool:
    statistic, filled = _statistic(row), ~np.isnan(given)
    rounding = 0.51 * last_digit(given[filled]) if row.label else 0

    def agrees(expected: pd.Series) -> Vector:
        return np.asarray(np.isclose(given, expected, 0.005 if row.label else 1e-4, rounding)[filled])

    agreeing = agrees(data.agg(statistic))
    if row.label and agreeing.any() and statistic in ("sum", "std"):
        # Rates are averaged in a line of totals, and a deviation may have the divisor n.
        agreeing |= agrees(data.mean() if statistic == "sum" else data.std(ddof=0))
    return bool(2 * agreeing.sum() > filled.sum())
