"""The choices that a user can make about how a file is read."""

import io
from dataclasses import dataclass
from typing import Literal

from ordinate.messages import InputError, Option, listed, quoted

FIRST_IS_LABEL: dict[object, bool] = {"column 1": True, "none": False, False: False}
"""What each value of `index` says of whether the first cell of a row is its label."""


@dataclass(frozen=True)
class Options:
    """See `read_table` for their meaning. `holds` says what the caller expects, where it knows."""

    sheet: str | int | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header: bool | None = None
    na: tuple[str, ...] = ()
    case: str | None = None
    blank_as_zero: bool = False
    holds: Literal["counts", "records"] | None = None
    transpose: bool = False
    in_memory: bool = False
    """Whether the whole table is wanted at once, so that nothing is gained by keeping chunks on the disk."""
    first_is_label: bool | None = None
    """What `index` says of the first cell of each row, where the header is one name short."""

    @property
    def chunk_cells(self) -> int:
        """Larger chunks are quicker, and take more memory."""
        return 2_000_000 if self.in_memory else 700_000

    def chunk_rows(self, width: int) -> int:
        return max(100, self.chunk_cells // max(1, width))

    def __post_init__(self) -> None:
        for name, known in (("decimal", (".", ",")), ("case", ("merge", "keep"))):
            if (value := getattr(self, name)) not in (None, *known):
                raise InputError.of("{} is not known. Choose from {}.", Option(name, str(value)), listed(known))
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError.of(
                "{} must be the one character that is between cells.", Option("separator", self.separator)
            )
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"The encoding {quoted(self.encoding)} is not known. Try utf-8 or cp1252.") from None
