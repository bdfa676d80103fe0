"""The types of a plan's values. Each reads what a flag, a keyword or `plan.toml` may give, and has one form for it."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any


@dataclass(frozen=True)
class ValueType:
    """`read` raises a ValueError for anything that is not as `expected`."""

    shown: str
    """What stands for the value in the help. A switch has nothing."""
    expected: str
    read: Callable[[Any], Any]
    repeats: bool = False
    is_private: bool = False
    """A saved plan does not hold such a value, and only records that one was given."""
    choices: tuple[str, ...] = ()


def _each(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping) else [given]


def _text(given: Any) -> str:
    [value] = _each(given)
    if isinstance(value, bool) or not isinstance(value, str | Real):
        raise ValueError
    return str(value)


def _texts(given: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_text, _each(given))))


def _parts(given: Any) -> list[str]:
    return [part.strip() for part in given.split(",")] if isinstance(given, str) else list(map(_text, _each(given)))


def _names(given: Any) -> tuple[str, ...]:
    """In one text, a name that holds a comma stands in double quotes, as in a CSV file."""
    if isinstance(given, str) and '"' in given:
        return tuple(name.strip() for line in csv.reader(given.splitlines(), skipinitialspace=True) for name in line)
    return tuple(_parts(given))


def _switch(given: Any) -> bool:
    if given not in (True, False):
        raise ValueError
    return bool(given)


def _share(given: Any) -> float:
    with suppress(ValueError):
        return int(_text(given))
    text = _text(given)
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def _axes(given: Any) -> tuple[int, ...]:
    axes = tuple(map(int, _parts(given)))
    if not 1 <= len(axes) == len(set(axes)) <= 2 or min(axes) < 1:
        raise ValueError
    return axes


def _groups(given: Any) -> tuple[str, ...]:
    if isinstance(given, Mapping):
        given = [f"{name}={column}" for name, columns in given.items() for column in _texts(columns)]
    groups = tuple(map(_text, _each(given)))
    if not all(re.fullmatch(r"\s*[^=\s][^=]*=.+|[^=]*\*[^=]*", text, re.S) for text in groups):
        raise ValueError
    return groups


def _conditions(given: Any) -> tuple[str, ...]:
    if not all(re.fullmatch(r"[^<>=].*[<>=].*", text, re.S) for text in _texts(given)):
        raise ValueError
    return _texts(given)


def _recodings(given: Any) -> tuple[str, ...]:
    """A dict from columns to a dict from old answers to new ones gives a text for each pair. None makes a gap."""
    texts = []
    for one in _each(given):
        if not isinstance(one, Mapping):
            texts.append(_text(one))
        elif all(isinstance(pairs, Mapping) for pairs in one.values()):
            triples = (
                (name, *pair) for names, pairs in one.items() for name in _texts(names) for pair in pairs.items()
            )
            texts += [f"{name}={old}->{'' if new is None else new}" for name, old, new in triples]
        else:
            raise ValueError
    if not all(re.fullmatch(r"[^=].*=.+->.*", text, re.S) for text in texts):
        raise ValueError
    return tuple(dict.fromkeys(texts))


def offset_of(text: str) -> tuple[str, tuple[float, float]]:
    """A label and where it stands from its marker."""
    label, _, offset = text.rpartition("=")
    across, up = map(float, offset.split(","))
    if not label or not max(abs(across), abs(up)) < 1e4:
        raise ValueError
    return label, (across, up)


def _offsets(given: Any) -> tuple[str, ...]:
    """Of two places for one label, the later holds."""
    return tuple({offset_of(text)[0]: text for text in _texts(given)}.values())


def _path_or_object(given: Any) -> Any:
    return os.fspath(given) if isinstance(given, os.PathLike) else given


def text(shown: str) -> ValueType:
    return ValueType(shown, "one name or text", _text)


def texts(shown: str) -> ValueType:
    return ValueType(shown, "a name or a list of names", _texts, repeats=True)


def whole(least: int, otherwise: str | int | None = None) -> ValueType:
    """A whole number of `least` or more, or else one special value, such as "all"."""

    def read(given: Any) -> Any:
        if (value := _text(given)).lower() == str(otherwise):
            return otherwise
        if int(value) < least:
            raise ValueError
        return int(value)

    shown = f"N|{otherwise}" if isinstance(otherwise, str) else "N"
    return ValueType(
        shown, f"a whole number of {least} or more{'' if otherwise is None else f', or {otherwise}'}", read
    )


def one_of(*choices: str) -> ValueType:
    expected = f"one of {', '.join(map(repr, choices))}"
    return ValueType("|".join(choices), expected, lambda given: choices[choices.index(_text(given))], choices=choices)


COLUMN, COLUMNS = text("COLUMN"), texts("COLUMNS")
LABELS = ValueType("COLUMN|none", "a column or none", lambda given: "none" if given is False else _text(given))
NUMBER = ValueType("X", "a number", lambda given: float(_text(given)))
SWITCH = ValueType("", "true or false", _switch)
YES_OR_NO = ValueType("", "true, false or not given", _switch)
FREQUENCY = ValueType("N|SHARE", "a number of rows, or a share such as 5%", _share)
AXES = ValueType("N,N", "one or two different axes, counted from 1, such as 3,4", _axes)
NAMES = ValueType("A,B,C", "a list of names", _names)
COLUMN_GROUPS = ValueType(
    "NAME=COLUMNS", "NAME=COLUMNS, such as taste=sweet,sour, or a pattern such as '*_*'", _groups, repeats=True
)
CONDITIONS = ValueType("CONDITION", "a condition, such as region=north,east or age>=18", _conditions, repeats=True)
RECODINGS = ValueType(
    "COLUMNS=OLD->NEW", "COLUMNS=OLD->NEW, or a dict such as {'q*': {'Agree': 4}}", _recodings, repeats=True
)
OFFSETS = ValueType("LABEL=X,Y", "a label and two numbers, such as Laundry=-30,12", _offsets, repeats=True)
FILE = ValueType("FILE", "a file", _path_or_object, is_private=True)
ADDRESS = ValueType("ADDRESS", "an address", _text, is_private=True)
