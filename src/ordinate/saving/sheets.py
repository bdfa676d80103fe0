"""Write tables as CSV or as a workbook, in which a label is always text and a number always a number."""

import io
import math
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import polars as pl

from ordinate.linalg.threads import parallel_map
from ordinate.messages import InputError, printable
from ordinate.saving.seals import sealed_archive

SHEET_ROWS, SHEET_COLUMNS = 1_048_575, 16_384
_ROWS_PER_PICTURE = 50
_STARTS_FORMULA = re.compile(r"\s*[-+=@](?!\d+(?:\.\d+)?$)|\s*=")
_PLAIN = r"^[0-9A-Za-z_][0-9A-Za-z_ .:/()+=@-]*$"
"""Text that is written as it stands."""
_NEEDS_QUOTES = re.compile(r'[",;]')  # Some spreadsheets split a line at semicolons.


def _labelled(table: pd.DataFrame) -> tuple[list[str], list[pd.Index | pd.Series]]:
    """The headings and columns of a table, its labels first."""
    levels = [table.index.get_level_values(at) for at in range(table.index.nlevels)]
    headings = ["row" if level.name is None else str(level.name) for level in levels]
    return [*headings, *map(str, table.columns)], [*levels, *(column for _, column in table.items())]


def write_csv(parts: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    """One table, which comes in consecutive parts."""
    for position, (headings, lines) in enumerate(parallel_map(_as_lines, iter(parts), ahead=1)):
        if position == 0:
            stream.write(f"{','.join(map(_field, headings))}\n".encode())
        stream.write(lines.getbuffer())


def _as_lines(part: pd.DataFrame) -> tuple[list[str], io.BytesIO]:
    (headings, columns), lines = _labelled(part), io.BytesIO()
    cells = pl.DataFrame({str(at): _fields(column) for at, column in enumerate(columns)})
    cells.write_csv(lines, include_header=False, quote_style="never")
    return headings, lines


def _fields(column: pd.Index | pd.Series) -> pl.Series:
    """Numbers, or text that is ready to be written. Only unusual labels are looked at one by one."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = _fields(column.dtype.categories)
        return pl.concat([levels, levels.clear(1)]).gather(column.array.codes.astype(np.int64) % (len(levels) + 1))
    if not isinstance(column.dtype, pd.StringDtype) or column.hasnans:
        return pl.Series(list(map(_field, column.tolist())), dtype=pl.String)
    is_arrow = column.dtype.storage == "pyarrow"
    texts = pl.Series(column.array.__arrow_array__() if is_arrow else column.tolist(), dtype=pl.String)
    unusual = (~texts.str.contains(_PLAIN)).arg_true()
    return texts.scatter(unusual, list(map(_field, texts[unusual]))) if len(unusual) else texts


def _field(value: object) -> str:
    if _is_number(value):
        return "" if value != value else f"{value:.15g}" if isinstance(value, float) else str(value)
    text = printable(value)
    text = f"'{text}" if _STARTS_FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _is_number(value: object) -> bool:
    return not isinstance(value, str | bool) and isinstance(value, Real)


def write_workbook(
    path: Path, summary: str, tables: Mapping[str, Iterable[pd.DataFrame]], pictures: Iterable[Path]
) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError, FileSizeError

    # XlsxWriter leaves its archive open if it fails, and one on a full disk would fail again as Python exits.
    packed = io.BytesIO()
    try:
        with xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": str(path.parent)}) as book:
            _add_sheets(book, summary, tables, pictures)
    except FileCreateError as error:
        reason = error.args[0].strerror
        raise OSError(f"Cannot finish the workbook {path.name!r} ({reason}). Make room, or write elsewhere.") from error
    except FileSizeError:
        raise InputError(f"The results are too large for the workbook {path.name!r}. Write to a folder.") from None
    path.write_bytes(sealed_archive(packed))


def _add_sheets(
    book: Any, summary: str, tables: Mapping[str, Iterable[pd.DataFrame]], pictures: Iterable[Path]
) -> None:
    book.set_properties({"author": "ordinate"})
    sheet, typewriter = book.add_worksheet("summary"), book.add_format({"font_name": "Courier New"})
    for row, line in enumerate(summary.splitlines()):
        sheet.write_string(row, 0, line, typewriter)
    for at, picture in enumerate(pictures):
        sheet = sheet if at else book.add_worksheet("map")
        sheet.insert_image(at * _ROWS_PER_PICTURE, 0, str(picture))
    bold = book.add_format({"bold": True})
    for name, parts in tables.items():
        _fill(book.add_worksheet(name), parts, bold)


def _fill(sheet: Any, parts: Iterable[pd.DataFrame], bold: Any) -> None:
    row = 0
    for part in parts:
        headings, columns = _labelled(part)
        if len(headings) > SHEET_COLUMNS:
            raise InputError(
                f"The sheet {sheet.name!r} would need {len(headings):,} columns, and the limit is {SHEET_COLUMNS:,}. "
                "Write to a folder instead, or keep fewer axes."
            )
        if row == 0:
            sheet.freeze_panes(1, part.index.nlevels)
            sheet.set_column(0, len(headings) - 1, 18)
            for column, heading in enumerate(headings):
                sheet.write_string(0, column, printable(heading), bold)
        for values in zip(*(column.tolist() for column in columns), strict=True):
            row += 1
            for column, value in enumerate(values):
                if not _is_number(value):
                    _write_text(sheet, row, column, printable(value))
                elif math.isfinite(value):
                    sheet.write_number(row, column, value)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    # XlsxWriter takes a string between these tags for markup that it made itself.
    is_markup = text.startswith("<r>") and text.endswith("</r>")
    sheet.write_string(row, column, f"{text} " if is_markup else text)
