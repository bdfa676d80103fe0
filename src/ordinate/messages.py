"""Warnings, notices, and the wording that messages share between Python and the command."""

import difflib
import shlex
import sys
import warnings
from collections.abc import Collection, Hashable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from types import FrameType
from typing import Any, Self, TypeAlias

in_command = ContextVar("in_command", default=False)
"""Whether messages are read by a user of the command, who knows flags and no parameters."""

_FLAGS = {
    "groups": "--group",
    "clusters": "--cluster",
    "n_components": "-n",
    "n_segments": "--segments",
    "sample_weight": "--weight",
    "supplementary_columns": "--supplementary",
    "y": "--label",
}


class OrdinateWarning(UserWarning):
    """The class of every warning that ordinate gives."""


class DegenerateError(ValueError):
    """Sound data that give no axes. A resample may be so by chance, and then no other error is forgiven."""


class GapsError(ValueError):
    """The rows have gaps that only imputation can fill."""


Fragment: TypeAlias = str | tuple[Hashable, ...]
"""Plain words, or the label of a category."""


class Text(str):
    """What a terminal shows, with the pieces from which a report or a caption says it without Python.

    `+` and `joined` keep the pieces. An f-string does not.
    """

    pieces: tuple[Fragment, ...]

    def __new__(cls, shown: str, *pieces: Fragment) -> Self:
        text = super().__new__(cls, shown)
        text.pieces = pieces
        return text

    def __add__(self, other: str) -> str:
        return joined("", (self, other))

    def __radd__(self, other: str) -> str:
        return joined("", (other, self))


def pieces_of(text: str) -> tuple[Fragment, ...]:
    return text.pieces if isinstance(text, Text) else (text,)


def joined(separator: str, parts: Iterable[str]) -> str:
    shown = separator.join(parts := list(parts))
    if not any(isinstance(part, Text) for part in parts):
        return shown
    return Text(shown, *[piece for part in parts for piece in (separator, *pieces_of(part))][1:])


@dataclass(frozen=True)
class Notice:
    """A remark on the data."""

    text: str
    anonymous: str | None = None
    """The same remark for a file that is passed on, if `text` may name an individual."""
    warns: bool = False
    """Whether a fit also gives it as a warning."""

    @property
    def shareable(self) -> str:
        return self.text if self.anonymous is None else self.anonymous

    def __str__(self) -> str:
        return self.text


Remarks: TypeAlias = list[str | Notice]
"""Plain text names no individual."""


def warn(message: str | Notice) -> None:
    """Warn at the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(("ordinate.", "sklearn.utils.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(OrdinateWarning(message), stacklevel=level)


def phrase(python: str, command: str = "") -> str:
    """Words that differ between the two, beyond the name of an option."""
    return command if in_command.get() else python


class Placeholder(str):
    """An option's value that the user is to fill in, such as COLUMN."""


def option(name: str, value: str | bool | None = None) -> str:
    """A parameter, or its setting, as the reader would type it: margins="keep", or --margins keep."""
    if not in_command.get():
        shown = value if isinstance(value, bool | Placeholder) else f'"{printable(value)}"'
        return name if value is None else f"{name}={shown}"
    flag = _FLAGS.get(name, f"--{'no-' if value is False else ''}{name.replace('_', '-')}")
    if value is None or isinstance(value, bool):
        return flag
    return f'{flag} "{value}"' if value in (".", ",") else f"{flag} {shlex.quote(printable(value))}"


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"Unknown {option(name)} {quoted(value)}. Choose from {listed(choices)}.")


def require_known(parameter: str, names: Iterable[object], known: Collection[Any], fault: str) -> None:
    """`fault` says what is wrong with a name that is not known, such as "is no group"."""
    for name in names:
        if not isinstance(name, Hashable) or name not in known:
            raise ValueError(f"{option(parameter)} names {quoted(name)}, which {fault}. {suggestion(name, known)}")


def quoted(label: object) -> str:
    """A label or value as a message shows it: short, and with no control characters."""
    if isinstance(label, tuple):
        return Text(f"({', '.join(map(quoted, label))})", label)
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
    shown = joined(", ", map(quoted, islice(labels, most)))
    return shown if len(labels) <= most else shown + f" and {len(labels) - most:,} more"


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """Such as '1 row' or '2,500 rows'."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def suggestion(name: object, known: Iterable[object], otherwise: str = "Choose from {}.") -> str:
    """A sentence that offers the nearest known name, or else lists the known ones."""
    by_text = {str(label).casefold(): label for label in known}
    if nearest := difflib.get_close_matches(str(name).casefold(), by_text, n=1):
        return f"Did you mean {quoted(by_text[nearest[0]])}?"
    return otherwise.format(listed(by_text.values()))
