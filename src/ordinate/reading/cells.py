"""What one cell holds: a gap, a number in one convention or another, or words."""

import math
import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from ordinate.reading.options import Options


class Kind(IntEnum):
    BLANK = 0
    UNKNOWN = 1  # A spreadsheet error, or a value that the user calls missing.
    DASH = 2
    MARKER = 3  # Such as "NA": a gap among numbers, an answer among words.
    PLAIN = 4  # The same number in both conventions.
    POINT = 5
    COMMA = 6
    EITHER = 7  # Such as 2.336: a different number in each convention.
    WORD = 8

    @property
    def is_number(self) -> bool:
        return self in NUMBERS


NUMBERS = (Kind.PLAIN, Kind.POINT, Kind.COMMA, Kind.EITHER)


class Meaning(NamedTuple):
    kind: Kind
    with_point: float = math.nan
    with_comma: float = math.nan
    unit: str = ""


Cell: TypeAlias = str | float | Meaning
"""Text, or a number that the file itself stores as one: bare, or shown with a unit."""


def _digits(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return re.compile(rf"(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_WITH_POINT, _WITH_COMMA = _digits(".", ","), _digits(",", ".")
_FIGURE = re.compile(
    r"([-+]?)(?:([$€£¥₹]) ?(-?))?([\d.,](?:[\d.,' ]*[\d.,])?(?:[eE][-+]?\d+)?)"
    r"( ?(?:[%‰$€£¥₹°]|°[CF]|[kmµ]g|[kcmµn]m|m[lLs]|min|[gm]|ha|lbs?|oz|ft|ppm|EUR|USD|GBP|CHF)| [lLsht])?",
    re.ASCII,
)
_TYPOGRAPHY = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: 0x2D, 0x2013: 0x2D, 0x2019: 0x27}
_ERROR = re.compile(r"#N/A|#NAME\?|#GETTING_DATA|#[A-Z]{3,}(?:/0)?!")
_MARKERS = {"na", "n/a", "n.a.", "<na>", "nan", "null", "none", "missing", "\\n", "?", ".", "..", "...", "…"}
_DASHES = re.compile(r":?[-\u2013\u2014]+:?")
_MAYBE_NUMBER = frozenset("0123456789+-.,$€£¥₹")
_WORD = Meaning(Kind.WORD)
INVISIBLE = dict.fromkeys([0, 0x200B, 0xFEFF])
OPEN_ENDED = re.compile(r"(\d+) ?(?:\+|(?:years? )?(?:or|and) (?:more|over|above|older|less|under|younger))", re.I)


def cleaned(text: str) -> str:
    """Give the text without the differences that nobody sees: padding, kinds of space and forms of accent."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text).translate(INVISIBLE)
    return " ".join(text.split())


def spelled(cell: Cell) -> str:
    """Give a cell as clean text."""
    if isinstance(cell, Meaning):
        return spelled(cell.with_point) + cell.unit
    return cleaned(cell) if isinstance(cell, str) else repr(cell).removesuffix(".0")


def as_cell(value: object) -> Cell:
    """Make a cell of a value of any type that a workbook or a data frame can hold."""
    if isinstance(value, str | Meaning):
        return value
    if isinstance(value, float) or (type(value) is int and abs(value) <= 2**53):
        return float(value)
    return str(value).removesuffix(" 00:00:00")


def meaning(cell: Cell, options: Options) -> Meaning:
    """Give the meaning of a cleaned cell."""
    if isinstance(cell, float):
        cell = Meaning(Kind.PLAIN, cell, cell) if math.isfinite(cell) else _WORD
    found = cell if isinstance(cell, Meaning) else _meaning_of_text(cell, options.decimal)
    if options.na and (cell in options.na or found.with_point in missing_codes(options.na)):
        return Meaning(Kind.UNKNOWN)
    return found


@lru_cache
def missing_codes(na: tuple[str, ...]) -> tuple[float, ...]:
    """Give the numbers among the values that the user calls missing."""
    return tuple(found.with_point for text in na if (found := _meaning_of_text(text, ".")).kind.is_number)


@lru_cache(maxsize=4096)
def _meaning_of_text(text: str, decimal: str | None) -> Meaning:
    if not text:
        return Meaning(Kind.BLANK)
    if _ERROR.fullmatch(text):
        return Meaning(Kind.UNKNOWN)
    if text.lower() in _MARKERS:
        return Meaning(Kind.MARKER)
    text = text if text.isascii() else text.translate(_TYPOGRAPHY)
    if text[0] in _MAYBE_NUMBER and (figure := _FIGURE.fullmatch(text)):
        return _number(figure, decimal)
    return Meaning(Kind.DASH) if _DASHES.fullmatch(text) else _WORD


def _number(figure: re.Match[str], decimal: str | None) -> Meaning:
    sign, currency, inner_sign, digits, unit = figure.groups("")
    signed = (sign or inner_sign) + digits.replace(" ", "").replace("'", "")
    point = comma = math.nan
    if decimal != "," and _WITH_POINT.fullmatch(digits):
        point = float(signed.replace(",", ""))
    if decimal != "." and _WITH_COMMA.fullmatch(digits):
        comma = float(signed.replace(".", "").replace(",", "."))
    if math.isfinite(point):
        kind = Kind.PLAIN if point == comma else Kind.EITHER if math.isfinite(comma) else Kind.POINT
    else:
        kind = Kind.COMMA if math.isfinite(comma) else Kind.WORD
    return Meaning(kind, point, comma, currency + unit.strip())
