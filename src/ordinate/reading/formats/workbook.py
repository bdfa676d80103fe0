"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from itertools import islice
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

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
from ordinate.reading.arrays import piece_of_cells
from ordinate.reading.cells import Cell, Kind, Meaning, as_cell
from ordinate.reading.chunks import CHUNK_CELLS, Chunk, Contents
from ordinate.reading.formats.excel import cells_with_units, check_size, hidden_rows, part_of
from ordinate.reading.formats.opendocument import Layout, sheet_layouts
from ordinate.reading.header import HEAD_ROWS, find_header
from ordinate.reading.options import Options
from ordinate.reading.sources import Source

_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_NOT_DATA = re.compile(r"notes?|read ?me|about|info\w*|cover|contents|index|meta ?data|code ?book|legend|key", re.I)


def read_workbook(source: Source, options: Options, remarks: list[Words]) -> Contents:
    with (
        source.read_as("a workbook", CalamineError, ExpatError, ParseError, zipfile.BadZipFile, zlib.error),
        source.open() as stream,
    ):
        check_size(source)
        locked = InputError(f"{source.name} is protected by a password. Save a copy without one.")
        if b"encryption-data" in part_of(source, "META-INF/manifest.xml"):
            raise locked
        layouts = sheet_layouts(content) if (content := part_of(source, "content.xml")) else {}
        try:
            with CalamineWorkbook.from_filelike(stream) as book:
                sheet = _chosen_sheet(book, options.sheet, remarks, merges=not layouts)
        except CalamineError as error:
            if isinstance(error, PasswordError) or _ENCRYPTED in source.path.read_bytes():
                raise locked from None
            raise
        layout = layouts.get(sheet.name) or Layout(sheet.merged_cell_ranges or [], hidden_rows(source, sheet.name))
    cells = np.array(sheet.to_python(preserve_errors=True), object).reshape(sheet.height, sheet.width)
    cells, (top, left) = np.frompyfunc(_cell, 1, 1)(cells), sheet.start or (0, 0)
    for row, column, unit in cells_with_units(source, sheet.name):
        if isinstance(number := cells[row - top, column - left], float):
            number = float(f"{number * 100:.15g}") if unit == "%" else number
            cells[row - top, column - left] = Meaning(Kind.PLAIN, number, number, unit)
    head = cells[:HEAD_ROWS].tolist()
    header = find_header(head, [f"row {top + 1 + at}" for at in range(len(head))], options, remarks)
    for (first, column), (last, end) in layout.merges:
        if header.start <= first - top < sheet.height and left <= column == end < left + sheet.width:
            cells[first - top : last - top + 1, column - left].fill(cells[first - top, column - left])
    body, lines = cells[header.start :], np.arange(header.start, len(cells)) + top + 1
    parts = spans(len(body), CHUNK_CELLS // sheet.width)
    chunks = (Chunk(lines[span], [piece_of_cells(np.arange(sheet.width), body[span].T, options)]) for span in parts)
    hidden = np.zeros(len(body), bool)
    for run in layout.hidden:
        hidden[slice(*np.searchsorted(lines - 1, run))] = True
    if rows := lines[hidden][(body[hidden] != "").any(axis=1)].tolist():
        remarks.append(f"kept {counted(len(rows), 'row')} that the sheet hides (row {listed(rows, 3)})")
    return Contents(header.names + [""] * (sheet.width - len(header.names)), chunks, entries=header.entries)


def _cell(value: object) -> Cell:
    return value.value if isinstance(value, CellError) else as_cell(value)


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
    """Tell whether the sheet seems to hold a table, and how many columns, up to three, its rows fill."""
    rows = islice(sheet.iter_rows(), HEAD_ROWS) if sheet.start else iter([])
    widths = sorted(sum(cell != "" for cell in row) for row in rows)
    width = min(3, widths[-3]) if len(widths) > 2 else 0
    return width > 1 and not _NOT_DATA.fullmatch(sheet.name.strip()), width
