"""Excel and OpenDocument workbooks."""

import io
import posixpath
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import IO
from xml.etree.ElementTree import ParseError, fromstring

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ordinate.linalg.arrays import spans
from ordinate.messages import InputError, Message, Words, counted, listed, quoted, suggestion
from ordinate.reading import limits
from ordinate.reading.cells import Cell, Kind, Meaning, as_cell
from ordinate.reading.chunks import CHUNK_CELLS, Chunk, Contents, Piece
from ordinate.reading.formats.opendocument import Run, sheet_layouts
from ordinate.reading.header import HEAD_ROWS, find_header
from ordinate.reading.options import Options
from ordinate.reading.sources import Source

_SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml")
_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_VALUE_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_MAY_SHOW_UNITS = re.compile(r'<xf [^>]*numFmtId="([5-9]|10|42|44)"|formatCode="[^"]*[%$€£¥₹]')
# A % in quotation marks or after a backslash is only a letter, and [$-409] is only a language.
_UNIT = re.compile(r'(?:[^"\\%]|"[^"]*"|\\.)*(%)|.*?([€£¥₹]|(?<!\[)\$)')
_PADDING = re.compile(r'("[^"]*"|\\.)|[_*].')  # "_€" is a space as wide as that sign.
_HIDDEN_ROW = re.compile(rb'<row (?=[^>]*hidden="(?:1|true)")[^>]*?\br="(\d{1,9})"')
_NOT_DATA = re.compile(r"notes?|read ?me|about|info\w*|cover|contents|index|meta ?data|code ?book|legend|key", re.I)


def read_workbook(source: Source, options: Options, remarks: list[Words]) -> Contents:
    with (
        source.read_as("a workbook", CalamineError, ParseError, zipfile.BadZipFile, zlib.error),
        source.open() as stream,
    ):
        _check_size(source)
        locked = InputError(f"{source.name} is protected by a password. Save a copy without one.")
        if b"encryption-data" in _part(source, "META-INF/manifest.xml"):
            raise locked
        layouts = sheet_layouts(io.BytesIO(content)) if (content := _part(source, "content.xml")) else {}
        try:
            with CalamineWorkbook.from_filelike(stream) as book:
                sheet = _chosen_sheet(book, options.sheet, remarks, merges=not layouts)
        except CalamineError as error:
            if isinstance(error, PasswordError) or _ENCRYPTED in source.path.read_bytes():
                raise locked from None
            raise
        merges, hidden_runs = layouts.get(sheet.name) or (sheet.merged_cell_ranges, _hidden_rows(source, sheet.name))
    cells = np.array(sheet.to_python(preserve_errors=True), object).reshape(sheet.height, sheet.width)
    cells, (top, left) = np.frompyfunc(_cell, 1, 1)(cells), sheet.start or (0, 0)
    for row, column, unit in _units(source, sheet.name):
        if isinstance(number := cells[row - top, column - left], float):
            number = float(f"{number * 100:.15g}") if unit == "%" else number
            cells[row - top, column - left] = Meaning(Kind.PLAIN, number, number, unit)
    head = cells[:HEAD_ROWS].tolist()
    header = find_header(head, [f"row {top + 1 + at}" for at in range(len(head))], options, remarks)
    for (first, column), (last, end) in merges:
        if header.start <= first - top < sheet.height and left <= column == end < left + sheet.width:
            cells[first - top : last - top + 1, column - left].fill(cells[first - top, column - left])
    body, lines = cells[header.start :], np.arange(header.start, len(cells)) + top + 1
    parts = spans(len(body), CHUNK_CELLS // sheet.width)
    chunks = (Chunk(lines[span], [Piece.of(range(sheet.width), body[span].T, options)]) for span in parts)
    hidden = np.zeros(len(body), bool)
    for run in hidden_runs:
        hidden[slice(*np.searchsorted(lines - 1, run))] = True
    if rows := lines[hidden][(body[hidden] != "").any(axis=1)].tolist():
        remarks.append(f"kept {counted(len(rows), 'row')} that the sheet hides (row {listed(rows, 3)})")
    return Contents(header.names + [""] * (sheet.width - len(header.names)), chunks, entries=header.entries)


def _cell(value: object) -> Cell:
    return value.value if isinstance(value, CellError) else as_cell(value)


def _part(source: Source, name: str) -> bytes:
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(source.path) as archive:
        return archive.read(name)
    return b""


def _units(source: Source, sheet: str) -> Iterator[tuple[int, int, str]]:
    """The cells that are shown as percentages or money. Only openpyxl tells, and it is slow, so it is seldom asked."""
    if _MAY_SHOW_UNITS.search(_part(source, "xl/styles.xml").decode(errors="replace")):
        import openpyxl

        with source.open() as stream, warnings.catch_warnings(action="ignore"):
            cells = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)[sheet]
            cells.reset_dimensions()
            for cell in chain.from_iterable(cells.iter_rows()):
                if isinstance(cell.value, int | float) and (
                    unit := _UNIT.match(_PADDING.sub(r"\1", cell.number_format))
                ):
                    yield cell.row - 1, cell.column - 1, unit[unit.lastindex or 0]


def _hidden_rows(source: Source, sheet: str) -> list[Run]:
    """The rows of an Excel sheet that are hidden by hand or by a filter."""
    book, links = (
        fromstring(_part(source, f"xl/{name}") or "<_/>") for name in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    tabs = (tab for tab in book.iterfind(".//{*}sheet") if tab.get("name") == sheet)
    keys = [value for tab in tabs for name, value in tab.items() if name.endswith("}id")]
    parts = (posixpath.join("/xl", link.get("Target", ""))[1:] for link in links if link.get("Id") in keys)
    return [(int(row) - 1, int(row)) for part in parts for row in _HIDDEN_ROW.findall(_part(source, part))]


def _check_size(source: Source) -> None:
    if zipfile.is_zipfile(source.path):
        with zipfile.ZipFile(source.path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.within(size, limits.WORKBOOK_BYTES, "The workbook unpacks to {} bytes", "Save the sheet as CSV.")
            for name in filter(_SHEET_PART.fullmatch, archive.namelist()):
                with archive.open(name) as part:
                    limits.check_sheet(_span(part))


def _span(part: IO[bytes]) -> int:
    """A bound on the cells from A1 to the last value, all of which the reader would allocate."""
    block = part.read(1 << 20)
    if (declared := _DIMENSION.search(block)) and (cells := _area([declared.groups()])) <= limits.SHEET_CELLS:
        return cells
    # The declared size also counts cells that only have a format.
    corners = [(b"A", b"1")]
    while block:
        if found := _VALUE_CELL.findall(block):
            corners += [found[-1], max(found, key=lambda cell: (len(cell[0]), cell[0]))]
        block = part.read(1 << 20)
    return _area(corners)


def _area(corners: Sequence[Sequence[bytes]]) -> int:
    columns = (sum((letter - 64) * 26**place for place, letter in enumerate(name[::-1])) for name, _ in corners)
    return int(max(columns)) * max(int(row) for _, row in corners)


def _chosen_sheet(
    book: CalamineWorkbook, wanted: str | int | None, remarks: list[Words], merges: bool
) -> CalamineSheet:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        return book.get_sheet_by_name(_sheet_name(wanted, names), load_merged_cells=merges)
    shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    if not shown:
        raise InputError("The workbook has no worksheet.")
    candidates = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in shown)
    best = next(candidates)
    while _sheet_score(best) < (True, 3) and (other := next(candidates, None)) is not None:
        best = max(best, other, key=_sheet_score)
    if others := [name for name in shown if name != best.name]:
        remedy = Message.of("for {}, use {option:sheet=NAME}", listed(others, 3))
        remarks.append(Message.of("took the sheet {} ({})", quoted(best.name), remedy))
    return best


def _sheet_name(wanted: str | int, names: list[str]) -> str:
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    known = by_position | {name.casefold(): name for name in names}
    if str(wanted).casefold() not in known:
        raise InputError(f"The workbook has no sheet {quoted(wanted)}. {suggestion(wanted, names)}")
    return known[str(wanted).casefold()]


def _sheet_score(sheet: CalamineSheet) -> tuple[bool, int]:
    """Whether the sheet seems to hold a table, and how many columns, up to three, its rows fill."""
    rows = islice(sheet.iter_rows(), HEAD_ROWS) if sheet.start else iter([])
    widths = sorted(sum(cell != "" for cell in row) for row in rows)
    width = min(3, widths[-3]) if len(widths) > 2 else 0
    return width > 1 and not _NOT_DATA.fullmatch(sheet.name.strip()), width
