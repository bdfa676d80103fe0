"""What the workbook reader does not tell of an OpenDocument file: its reach, merged cells and hidden rows."""

from dataclasses import dataclass, field
from typing import TypeAlias
from xml.parsers import expat

from ordinate.reading import limits

Merge: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # The row and column of its first and its last cell.
Run: TypeAlias = tuple[int, int]  # Of rows, counted from 0, with the end left out.
_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "
_CELLS = {f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"}
_COLUMNS_REPEATED, _ROWS_SPANNED = f"{_TABLE}number-columns-repeated", f"{_TABLE}number-rows-spanned"


@dataclass
class Layout:
    merges: list[Merge] = field(default_factory=list)
    hidden: list[Run] = field(default_factory=list)
    height: int = 0
    width: int = 0


def sheet_layouts(content: bytes) -> dict[str, Layout]:
    """Give the layout of each sheet by its name. A few bytes can repeat a cell past the limit, which is refused."""
    sheets, sheet = dict[str, Layout](), Layout()
    row = next_row = column = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal sheet, row, next_row, column
        if tag in _CELLS:
            if _ROWS_SPANNED in attributes and (down := int(attributes[_ROWS_SPANNED]) - 1):
                across = int(attributes.get(f"{_TABLE}number-columns-spanned", 1)) - 1
                sheet.merges.append(((row, column), (row + down, column + across)))
            column += int(attributes.get(_COLUMNS_REPEATED, 1))
            if (column > sheet.width or next_row > sheet.height) and any("value-type" in name for name in attributes):
                sheet.height, sheet.width = next_row, max(sheet.width, column)
                limits.check_sheet(sheet.height * sheet.width)
        elif tag == f"{_TABLE}table-row":
            row, next_row, column = next_row, next_row + int(attributes.get(f"{_TABLE}number-rows-repeated", 1)), 0
            if attributes.get(f"{_TABLE}visibility") in ("collapse", "filter"):
                sheet.hidden.append((row, next_row))
        elif tag == f"{_TABLE}table":
            sheet = sheets[attributes.get(f"{_TABLE}name", "")] = Layout()
            next_row = 0

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = start
    parser.Parse(content, True)
    return sheets
