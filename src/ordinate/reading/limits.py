"""The sizes past which a file is refused."""

from ordinate.messages import InputError, Words

COLUMNS = 100_000
CELL_LENGTH = 100_000
LINE_LENGTH = 20_000_000
CATEGORIES = 100_000  # In one column. A column with more is plain text.
EXPANSION = 500  # Of a compressed file. Real surveys grow some 5 to 15 times as they are unpacked.
UNPACKED_BYTES = 100_000_000  # Any compressed file may grow to this.
WORKBOOK_BYTES = 1_000_000_000  # Unpacked.
SHEET_CELLS = 30_000_000  # In the rectangle around a sheet's values.
SPARSE_ROWS = 50_000_000
SPARSE_COLUMNS = 2_000_000


def within(size: int, limit: int, what: str, remedy: Words) -> None:
    """Refuse a size past its limit. `what` holds `{}` where the size belongs."""
    if size > limit:
        raise InputError.of("{}, and the limit is {:,}. {}", what.replace("{}", f"{size:,}", 1), limit, remedy)


def check_width(columns: int) -> None:
    within(columns, COLUMNS, "The table has {} columns", "Save a table this wide in Matrix Market format.")


def check_sheet(cells: int) -> None:
    remedy = "Delete what lies far outside the table, or save the sheet as CSV."
    within(cells, SHEET_CELLS, "A sheet's values span {} cells", remedy)


def check_expansion(name: str, packed: int, unpacked: int, remedy: str = "unpack it first") -> None:
    if unpacked > max(UNPACKED_BYTES, EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to more than the limit of {EXPANSION} times its size or {UNPACKED_BYTES // 10**6} MB, "
            f"whichever is more. If you trust it, {remedy}."
        )


def long_cell(place: str) -> InputError:
    return InputError(
        f"A cell on {place} is longer than the limit of {CELL_LENGTH:,} characters. "
        "Shorten it, or close the quotation mark if one was left open there."
    )
