"""What the workbook reader does not tell of an OpenDocument file: its reach, merged cells and hidden rows."""

from typing import IO, TypeAlias
from xml.etree.ElementTree import iterparse

from ordinate.reading import limits

Merge: TypeAlias = tuple[tuple[int, int], tuple[int, int]]
Run: TypeAlias = tuple[int, int]  # Of rows, counted from 0, with the end left out.
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def sheet_layouts(content: IO[bytes]) -> dict[str, tuple[list[Merge], list[Run]]]:
    """By sheet, the first and last (row, column) of each merged cell, and the hidden rows.

    A few bytes can repeat a cell past the limit, which is refused.
    """
    sheets, merges, hidden = {}, list[Merge](), list[Run]()
    row = column = height = width = 0
    has_values = False
    for _, element in iterparse(content):
        tag, counts = element.tag.removeprefix(_TABLE), element.attrib
        if tag in ("table-cell", "covered-table-cell"):
            down, across = (int(counts.get(f"{_TABLE}number-{side}-spanned", 1)) - 1 for side in ("rows", "columns"))
            if down:
                merges.append(((row, column), (row + down, column + across)))
            column += int(counts.get(f"{_TABLE}number-columns-repeated", 1))
            if any(name.endswith("value-type") for name in counts):
                width, has_values = max(width, column), True
        elif tag == "table-row":
            start, row = row, row + int(counts.get(f"{_TABLE}number-rows-repeated", 1))
            if counts.get(f"{_TABLE}visibility") in ("collapse", "filter"):
                hidden.append((start, row))
            height, column, has_values = row if has_values else height, 0, False
            element.clear()
        elif tag == "table":
            limits.check_sheet(height * width)
            sheets[counts.get(f"{_TABLE}name", "")], merges, hidden = (merges, hidden), [], []
            row = height = width = 0
    return sheets
