"""What the workbook reader does not tell of an Excel file: its size, its units and its hidden rows."""

import posixpath
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import IO
from xml.etree.ElementTree import fromstring

from ordinate.reading import limits
from ordinate.reading.formats.opendocument import Run
from ordinate.reading.sources import Source

_SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml")
_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_VALUE_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_MAY_SHOW_UNITS = re.compile(r'<xf [^>]*numFmtId="([5-9]|10|42|44)"|formatCode="[^"]*[%$€£¥₹]')
# A % in quotation marks or after a backslash is only a letter, and [$-409] is only a language.
_UNIT = re.compile(r'(?:[^"\\%]|"[^"]*"|\\.)*(%)|.*?([€£¥₹]|(?<!\[)\$)')
_PADDING = re.compile(r'("[^"]*"|\\.)|[_*].')  # "_€" is a space as wide as that sign.
_HIDDEN_ROW = re.compile(rb'<row (?=[^>]*hidden="(?:1|true)")[^>]*?\br="(\d{1,9})"')


def part_of(source: Source, name: str) -> bytes:
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(source.path) as archive:
        return archive.read(name)
    return b""


def cells_with_units(source: Source, sheet: str) -> Iterator[tuple[int, int, str]]:
    """Yield the cells that are shown as percentages or money. Only openpyxl tells, slowly, so it is seldom asked."""
    if _MAY_SHOW_UNITS.search(part_of(source, "xl/styles.xml").decode(errors="replace")):
        import openpyxl

        with source.open() as stream, warnings.catch_warnings(action="ignore"):
            cells = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)[sheet]
            cells.reset_dimensions()
            for cell in chain.from_iterable(cells.iter_rows()):
                if isinstance(cell.value, int | float) and (
                    unit := _UNIT.match(_PADDING.sub(r"\1", cell.number_format))
                ):
                    yield cell.row - 1, cell.column - 1, unit[unit.lastindex or 0]


def hidden_rows(source: Source, sheet: str) -> list[Run]:
    """Give the rows of an Excel sheet that are hidden by hand or by a filter."""
    book, links = (
        fromstring(part_of(source, f"xl/{name}") or "<_/>") for name in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    tabs = (tab for tab in book.iterfind(".//{*}sheet") if tab.get("name") == sheet)
    keys = [value for tab in tabs for name, value in tab.items() if name.endswith("}id")]
    parts = (posixpath.join("/xl", link.get("Target", ""))[1:] for link in links if link.get("Id") in keys)
    return [(int(row) - 1, int(row)) for part in parts for row in _HIDDEN_ROW.findall(part_of(source, part))]


def check_size(source: Source) -> None:
    if zipfile.is_zipfile(source.path):
        with zipfile.ZipFile(source.path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.within(size, limits.WORKBOOK_BYTES, "The workbook unpacks to {} bytes", "Save the sheet as CSV.")
            for name in filter(_SHEET_PART.fullmatch, archive.namelist()):
                with archive.open(name) as part:
                    limits.check_sheet(_span(part))


def _span(part: IO[bytes]) -> int:
    """Give a bound on the cells from A1 to the last value, all of which the reader would allocate."""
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
