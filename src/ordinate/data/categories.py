"""Categorical variables: their levels, the order of these, and columns as integer codes."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.frames import CellError
from ordinate.linalg.arrays import Codes, compact
from ordinate.linalg.coded import UNSEEN
from ordinate.messages import InputError, quoted

MISSING = "(missing)"
"""The category of a missing answer."""
TICKED = "ticked"
NOT_TICKED = "not ticked"
"""The category of a blank, in a file's column that has only one other value."""
_NUMBER = re.compile(r"((?:^-)?[0-9]+(?:,[0-9]{3})*(?:[.,][0-9]+)?)")
_PROSE = re.compile(r"\S+ \S+ \S|\w@\w|[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{8}")
"""Three words, a mail address, or a long run in a script that has no spaces."""
_BAND = re.compile(
    r"(?:(?P<below>[<\u2264]=?|under|below|less than|fewer than|up to)|(?P<above>[>\u2265+]=?|over|above|more than))?"
    r"[ (\[$€£¥]*(?=-?[0-9])",
    re.I,
)


@dataclass(frozen=True)
class Variable:
    name: Hashable
    levels: tuple[Hashable, ...]
    """The categories that occur, in order."""
    declared: tuple[Hashable, ...] = ()
    """The categories of an ordered dtype, used or not."""

    @classmethod
    def learn(cls, name: Hashable, values: pd.Series) -> tuple["Variable", Codes]:
        """The variable that a column holds, and the column as codes."""
        codes, found = _factorized(name, values)
        is_ordered = isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered
        declared = tuple(_plain(values.dtype.categories)) if is_ordered else ()
        variable = cls(name, _in_order(found, declared), declared)
        return variable, variable._recoded(codes, found)

    def encode(self, values: pd.Series) -> tuple[Codes, list[Hashable]]:
        """A column as codes, and the categories in it that this variable lacks."""
        codes, found = _factorized(self.name, values)
        known = set(self.levels)
        return self._recoded(codes, found), [level for level in found if level not in known]

    def union(self, other: "Variable") -> "Variable":
        longer, shorter = sorted([self.declared, other.declared], key=len, reverse=True)
        declared = tuple(dict.fromkeys(longer + shorter))
        return Variable(self.name, _in_order(self.levels + other.levels, declared), declared)

    def positions(self, levels: Iterable[Hashable]) -> Codes:
        where = {level: at for at, level in enumerate(self.levels)}
        return np.array([where.get(level, UNSEEN) for level in levels], dtype=np.intp)

    def _recoded(self, codes: Codes, found: list[Hashable]) -> Codes:
        positions = self.positions(found)
        if np.array_equal(positions, np.arange(len(found))):
            return compact(codes, len(self.levels))
        return compact(positions, len(self.levels)).take(codes)


def is_identifier(distinct: int, rows: float) -> bool:
    """Whether a categorical column names its rows, and does not group them."""
    return rows >= 50 and distinct >= 0.95 * rows


def names_individuals(distinct: int, filled: float) -> bool:
    """Whether a column of text with so many different values in so many cells may hold names or addresses."""
    return distinct >= 10 and 2 * distinct > filled


def is_free_text(counts: Mapping[str, int]) -> bool:
    """Whether a column with these counts of texts holds comments or addresses, perhaps among many rows of "no".

    Most of its different texts occur once, and most of those read like sentences, as a long tail of countries does not.
    """
    once = [text for text, count in counts.items() if count == 1]
    return len(once) >= 10 and 2 * len(once) > len(counts) and 2 * sum(map(bool, map(_PROSE.search, once))) > len(once)


def category_index(variables: Sequence[Hashable], categories: Sequence[Hashable]) -> pd.MultiIndex:
    """Pairs of a variable and a category. The levels stay in order of appearance, so lookups need no sorting."""
    levels, codes = [], []
    for labels in (variables, categories):
        where: dict[Hashable, int] = {}
        codes.append([where.setdefault(label, len(where)) for label in labels])
        # One level cannot hold both True and 1. A boolean shown as 1 misleads less than a code shown as True.
        has_bits = any(type(label) is int and label in (0, 1) for label in labels)
        shown = [int(label) if has_bits and isinstance(label, bool) else label for label in where]
        levels.append(pd.Index(shown, dtype=object, tupleize_cols=False))
    return pd.MultiIndex(levels, codes, names=["variable", "category"], verify_integrity=False)


def _factorized(name: Hashable, values: pd.Series) -> tuple[Codes, list[Hashable]]:
    """Codes into the list of the values that occur, `MISSING` among them."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, found = values.array.codes, values.dtype.categories
        # Most columns show every level early on, which spares a count of the rest.
        if np.count_nonzero(np.bincount(codes[:2048].astype(np.intp) + 1, minlength=1)[1:]) < len(found):
            used = np.bincount(codes.astype(np.intp) + 1, minlength=len(found) + 1)[1:] > 0
            codes, found = np.append(np.cumsum(used) - 1, -1).take(codes), found[used]
    else:
        try:
            codes, found = pd.factorize(values)
        except TypeError:
            stray = next(value for value in values if not pd.api.types.is_hashable(value))
            raise CellError.at(f"Column {quoted(name)}", stray) from None
    levels = _plain(found)
    if np.inf in levels or -np.inf in levels:
        raise InputError(f"Column {quoted(name)} holds inf, which is no category. Use NaN for a missing answer.")
    if codes.min(initial=0) >= 0:
        return codes, levels
    return np.where(codes < 0, compact(np.array(len(levels)), len(levels)), codes), [*levels, MISSING]


def _plain(values: pd.Index) -> list[Hashable]:
    """Python's own types, and whole floats as integers: a gap in a column of codes must not rename them."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iu":
        return list(values.tolist())
    plain = (value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value for value in values.tolist())
    return [int(value) if isinstance(value, float) and value.is_integer() else value for value in plain]


@lru_cache(maxsize=1024)
def natural_order(text: str) -> tuple[list[Any], int, str]:
    """A key that sorts numbers in text by their value: "under 18", "18-24", "100+", and "site 2" before "site 10"."""
    band = _BAND.match(text)
    parts: list[Any] = _NUMBER.split(text[band.end() :] if band else text)
    parts[1::2] = (float(re.sub(r",(?=\d{3})", "", number).replace(",", ".")) for number in parts[1::2])
    if band and band["below"]:
        return parts[:2], 0, text
    return [*parts[:2], "\U0010ffff"] if band and band["above"] else parts, 1, text


def _in_order(levels: Iterable[Hashable], declared: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
    """Order the levels: the declared ones first, then the others sorted, and the missing answer last."""
    present = dict.fromkeys(levels)
    others: list[Any] = list(present.keys() - {*declared, MISSING})
    try:
        others.sort(key=natural_order if all(isinstance(level, str) for level in others) else None)
    except TypeError:
        others.sort(key=lambda level: ("", level) if isinstance(level, Real) else (type(level).__name__, str(level)))
    return tuple(level for level in dict.fromkeys([*declared, *others, MISSING]) if level in present)
