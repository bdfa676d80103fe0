"""What ordinate tells its users: messages, notices and errors.

A message keeps its facts apart from its words, because they are spelled differently for each audience. The same
option is `sample_weight` to an estimator's user, `weight` to a caller of `analyse`, and `--weight` in a terminal.
"""

import difflib
import os
import shlex
import string
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from types import FrameType
from typing import Any, Literal, Self, TypeAlias

from ordinate.sharing import may_share

STUDY_NAMES = {
    "clusters": "cluster",
    "groups": "group",
    "n_segments": "segments",
    "sample_weight": "weight",
    "supplementary_columns": "supplementary",
    "y": "label",
}
"""The parameters of the estimators that a study knows by another name."""


_CONTROL_TITLES = {
    "n_components": "Axes to keep",
    "dims": "Axes to draw",
    "use": "Use only",
    "exclude": "Leave out",
    "where": "Keep rows where",
    "na": "Missing values",
    "by": "Waves",
    "label": "Classes",
    "index": "Names of the rows",
    "colour": "Colour by",
    "row_labels": "Name individuals",
    "label_at": "Moved labels",
    "missing": "Gaps",
    "kind": "Pair weights",
    "outside": "Outside variables",
}
"""The options whose names alone would not tell the user of a window what they do."""


@dataclass(frozen=True)
class Audience:
    """Who reads a message: how they type options, and whether they may see the names of individuals."""

    types: Literal["parameters", "keywords", "flags", "controls"] = "parameters"
    sees_names: bool = True
    title: Callable[[Hashable], str] | None = None
    """Only the readers of a report have this. It gives a category in the wording of its question."""


KEYWORDS, FLAGS, CONTROLS = Audience("keywords"), Audience("flags"), Audience("controls")


class Fact(ABC):
    """A part of a message whose wording depends on the audience. As a `str`, it is worded for an estimator's user."""

    @abstractmethod
    def worded(self, audience: Audience) -> str: ...

    def __str__(self) -> str:
        return self.worded(Audience())

    def __format__(self, spec: str) -> str:
        raise TypeError("An f-string would fix the wording for one audience. Use Message.of.")


Words: TypeAlias = str | Fact


def worded(words: Words, audience: Audience) -> str:
    return words if isinstance(words, str) else words.worded(audience)


@dataclass(frozen=True)
class Message(Fact):
    """Words with facts among them."""

    parts: tuple[Words, ...]

    @classmethod
    def of(cls, template: str, *facts: Any) -> "Message":
        """Fill each `{}` of the template with the next fact. `{option:margins=keep}` names an option and its value.

        The template is always our own constant, so the braces in a user's text are never interpreted.
        """
        parts: list[Words] = []
        remaining = iter(facts)
        for words, field, spec, _ in string.Formatter().parse(template):
            parts.append(words)
            if field == "option":
                name, _, value = (spec or "").partition("=")
                parts.append(Option(name, {"": None, "True": True, "False": False}.get(value, value)))
            elif field is not None:
                fact = next(remaining)
                parts.append(fact if isinstance(fact, Fact) else format(fact, spec or ""))
        return cls(tuple(filter(None, parts)))

    def worded(self, audience: Audience) -> str:
        return "".join(worded(part, audience) for part in self.parts)


@dataclass(frozen=True)
class Option(Fact):
    """An option, with or without its value."""

    name: str
    value: str | bool | None = None

    @property
    def flag(self) -> str:
        name = STUDY_NAMES.get(self.name, self.name).replace("_", "-")
        return "-n" if name == "n-components" else f"--no-{name}" if self.value is False else f"--{name}"

    @property
    def title(self) -> str:
        """What a window calls its control."""
        name = STUDY_NAMES.get(self.name, self.name)
        return _CONTROL_TITLES.get(name, name.replace("_", " ").capitalize())

    def worded(self, audience: Audience) -> str:
        if audience.types == "controls":
            value = {True: "on", False: "off"}[self.value] if isinstance(self.value, bool) else self.value
            return f"\u201c{self.title}{'' if value is None else f': {printable(value)}'}\u201d"
        if audience.types != "flags":
            name = self.name if audience.types == "parameters" else STUDY_NAMES.get(self.name, self.name)
            shown = (
                self.value
                if isinstance(self.value, bool) or str(self.value).isdecimal()
                else f'"{printable(self.value)}"'
            )
            return name if self.value is None else f"{name}={shown}"
        if not isinstance(self.value, str):
            return self.flag
        return f"`ordinate {self.value}`" if self.name == "analysis" else f"{self.flag} {shell_word(self.value)}"


@dataclass(frozen=True)
class Phrase(Fact):
    """Words for the user of an estimator, and others for the user of a study."""

    estimator: str
    study: Words = ""

    def worded(self, audience: Audience) -> str:
        return worded(self.estimator if audience.types == "parameters" else self.study, audience)


@dataclass(frozen=True)
class Term(Fact):
    """A technical term, such as dim1, and the plain words that a report has for it."""

    technical: str
    plain: Words

    def worded(self, audience: Audience) -> str:
        return worded(self.plain if audience.title else self.technical, audience)


@dataclass(frozen=True)
class Category(Fact):
    """The label of a category, which is a pair of its variable and its answer."""

    label: tuple[Hashable, ...]

    def worded(self, audience: Audience) -> str:
        return f"'{audience.title(self.label)}'" if audience.title else quoted(self.label)


@dataclass(frozen=True)
class Private(Fact):
    """Words that may name an individual. An audience that may not see names gets their stand-in."""

    words: Words
    instead: Words = ""

    def worded(self, audience: Audience) -> str:
        return worded(self.words if may_share("name", 1, audience.sees_names) else self.instead, audience)


@dataclass(frozen=True)
class Notice:
    """A remark on the data. Programs can tell notices apart by their `kind`."""

    kind: str
    message: Words
    warns: bool = False
    """Whether Python also gives it as a warning."""

    @classmethod
    def of(cls, kind: str, template: str, *facts: Any, warns: bool = False) -> Self:
        return cls(kind, Message.of(template, *facts), warns)

    def __str__(self) -> str:
        return worded(self.message, Audience())


class OrdinateWarning(UserWarning):
    """The class of every warning that ordinate gives."""


listener: ContextVar[Callable[[Notice], None] | None] = ContextVar("listener", default=None)
"""What takes the notices of the work in hand, in place of Python's warnings, whose filters all threads share."""


@contextmanager
def listening(hear: Callable[[Notice], None] | None) -> Iterator[None]:
    token = listener.set(hear)
    try:
        yield
    finally:
        listener.reset(token)


def warn(notice: Notice) -> None:
    """Tell the listener, or else warn at the first caller outside this package."""
    if hear := listener.get():
        return hear(notice)
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(("ordinate.", "sklearn.utils.")):
        frame, level = frame.f_back, level + 1
    return warnings.warn(OrdinateWarning(notice), stacklevel=level)


class InputError(ValueError):
    """Data or options that cannot be used. The message names the place and the remedy."""

    audience = Audience()

    def __init__(self, message: Words) -> None:
        super().__init__(message)
        self.message = message

    @classmethod
    def of(cls, template: str, *facts: Any) -> Self:
        return cls(Message.of(template, *facts))

    def __str__(self) -> str:
        return worded(self.message, self.audience)


class DegenerateError(InputError):
    """Sound data that give no axes. A resample may be so by chance, and then no other error is forgiven."""


class GapsError(InputError):
    """The rows have gaps that only imputation can fill."""


def explained(error: BaseException, audience: Audience) -> str:
    """A failure that is no bug of ours, as a front end tells it."""
    if isinstance(error, MemoryError):
        return "There is not enough memory for this analysis. Choose fewer columns or axes."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {os.fsdecode(error.filename)!r}." if error.filename else f"{error.strerror}."
    return worded(error.message, audience) if isinstance(error, InputError) else str(error)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError.of("Unknown {} {}. Choose from {}.", Option(name), quoted(value), listed(choices))


def require_known(parameter: str, names: Iterable[object], known: Collection[Any], fault: str) -> None:
    """`fault` says what is wrong with a name that is not known, such as "is no group"."""
    for name in names:
        if not isinstance(name, Hashable) or name not in known:
            raise InputError.of(
                "{} names {}, which {}. {}", Option(parameter), quoted(name), fault, suggestion(name, known)
            )


def joined(separator: Words, parts: Iterable[Words]) -> Message:
    return Message(tuple(words for part in parts for words in (separator, part))[1:])


def named(labels: Collection[object], most: int = 8) -> Message:
    """Like `listed`, for a sentence that may reach a report, where a category is given in its question's wording."""
    shown = joined(", ", (Category(one) if isinstance(one, tuple) else quoted(one) for one in islice(labels, most)))
    return shown if len(labels) <= most else Message.of("{} and {:,} more", shown, len(labels) - most)


def listed(labels: Collection[object], most: int = 8) -> str:
    """The first few labels, quoted, and how many more there are."""
    return str(named(labels, most))


def quoted(label: object) -> str:
    """A label or value as a message shows it: short, and with no control characters."""
    if isinstance(label, tuple):
        return f"({', '.join(map(quoted, label))})"
    text = repr(str(label)) if isinstance(label, str) else printable(label)
    return text if len(text) <= 80 else f"{text[:76]}...{text[-1]}"


def shell_word(value: str) -> str:
    """A value as it is typed in a terminal. A lone mark is quoted, so that it is not read as punctuation."""
    return f'"{value}"' if value in (".", ",") else shlex.quote(printable(value))


def printable(label: object) -> str:
    """The label as text, with the characters that would steer a terminal spelled out."""
    text = str(label)
    if text.isprintable():
        return text
    return "".join(repr(letter)[1:-1] if _steers(letter) else letter for letter in text)


def _steers(letter: str) -> bool:
    controls = letter < " " or "\x7f" <= letter <= "\x9f" or "\ud800" <= letter <= "\udfff" or letter in "\ufffe\uffff"
    return controls or "\u2028" <= letter <= "\u202e" or "\u2066" <= letter <= "\u2069"


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """Such as '1 row' or '2,500 rows'."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def suggestion(name: object, known: Iterable[object], otherwise: str = "Choose from {}.") -> str:
    """A sentence that offers the nearest known name, or else lists the known ones."""
    by_text = {str(label).casefold(): label for label in known}
    if nearest := difflib.get_close_matches(str(name).casefold(), by_text, n=1):
        return f"Did you mean {quoted(by_text[nearest[0]])}?"
    return otherwise.format(listed(by_text.values()))
