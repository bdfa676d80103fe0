"""What the workbook reader does not tell of an OpenDocument file: how far its values reach, and its merged cells."""

from typing import IO, TypeAlias
from xml.etree.ElementTree import iterparse

from ordinate.reading import limits

Merge: TypeAlias = tuple[tuple[int, int], tuple[int, int]]
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_cells(content: IO[bytes]) -> dict[str, list[Merge]]:
    """By sheet, their first and last (row, column). A few bytes can repeat a cell past the limit, which is refused."""
    sheets, merges = dict[str, list[Merge]](), list[Merge]()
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
            row += int(counts.get(f"{_TABLE}number-rows-repeated", 1))
            height, column, has_values = row if has_values else height, 0, False
            element.clear()
        elif tag == "table":
            limits.check_sheet(height * width)
            sheets[counts.get(f"{_TABLE}name", "")], merges = merges, []
            row = height = width = 0
    return sheets
