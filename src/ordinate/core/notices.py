"""The warning class, and the wording that messages share."""

import difflib
import sys
import warnings
from collections.abc import Collection, Iterable
from itertools import islice
from types import FrameType


class OrdinateWarning(UserWarning):
    """The class of every warning that ordinate gives."""


def warn(message: str) -> None:
    """Warn at the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(("ordinate.", "sklearn.utils.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, OrdinateWarning, stacklevel=level)


def quoted(label: object) -> str:
    """A label or value as a message shows it: short, and with no control characters."""
    if isinstance(label, tuple):
        return f"({', '.join(map(quoted, label))})"
    text = repr(str(label)) if isinstance(label, str) else printable(label)
    return text if len(text) <= 80 else f"{text[:76]}...{text[-1]}"


def printable(label: object) -> str:
    """The label as text, with the characters that would steer a terminal spelled out."""
    text = str(label)
    if text.isprintable():
        return text
    return "".join(repr(letter)[1:-1] if _steers(letter) else letter for letter in text)


def _steers(letter: str) -> bool:
    controls = letter < " " or "\x7f" <= letter <= "\x9f" or "\ud800" <= letter <= "\udfff" or letter in "\ufffe\uffff"
    return controls or "\u2028" <= letter <= "\u202e" or "\u2066" <= letter <= "\u2069"


def listed(labels: Collection[object], most: int = 8) -> str:
    """The first few labels, quoted, and how many more there are."""
    shown = ", ".join(map(quoted, islice(labels, most)))
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """Such as '1 row' or '2,500 rows'."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or else lists the known ones."""
    by_text = {str(label).casefold(): label for label in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_text, n=1)
    return f"Did you mean {quoted(by_text[nearest[0]])}?" if nearest else f"Choose from {listed(by_text.values())}."
