"""What a file says of its columns, beyond their values. It travels with a frame, and a model keeps it."""

import json
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import takewhile
from typing import Any, Literal

import pandas as pd

from ordinate.caching import cached_property


@dataclass(frozen=True)
class Entry:
    """What a file says of one column."""

    type: Literal["numbers", "answers", "scale", "nominal", "quoted", "categorical", ""] = ""
    """The type that the file declares, if it does.

    In SPSS, "scale" is a scale with a label for every value, and "nominal" has no labels. "quoted" is for numbers in
    quotation marks, and "categorical" is QIIME's word.
    """
    wording: str = ""
    """The question, or the variable's label."""
    unit: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The category of each code, in their order."""
    missing: list[list[float]] = field(default_factory=list)
    """The least and the greatest of each range of codes that stand for a missing value."""
    is_meant: bool = False
    """Whether the user named the column as categorical, and so wants its values shown."""
    ends: list[str] = field(default_factory=list)
    """Of ratings that are analysed as numbers, the labels at the low and the high end of their scale."""
    recoded: Mapping[str, str] = field(default_factory=dict)
    """What the file's answers were turned into, where they were merged, scored, reversed or made gaps."""
    box: Mapping[str, Any] = field(default_factory=dict)
    """Of a tick box that is read from cells with several answers: their `source`, `separator` and `options`, those
    that were `renamed`, and its own `option`."""
    block: list[str] = field(default_factory=list)
    """The tick boxes, this among them, that a row was not asked if it has none of them ticked."""

    @property
    def is_verbatim(self) -> bool:
        """Whether a program stored the answers, so that neither letter case nor "NA" is an accident of typing."""
        return self.type in ("numbers", "answers", "scale")


@dataclass(frozen=True)
class Codebook:
    entries: Mapping[str, Entry] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The options of `read_table` by which the cells were interpreted, such as `na`."""

    @classmethod
    def of(cls, table: object) -> "Codebook":
        """Give the codebook of a frame from `read_table`, or of a part of one. Any other table has an empty one."""
        text = table.attrs.get("ordinate") if isinstance(table, pd.DataFrame | pd.Series) else None
        return _parsed(text) if isinstance(text, str) else cls()

    def as_attrs(self) -> dict[str, str]:
        """Pack it as one string for `DataFrame.attrs`, which pandas copies at every step and writes to Parquet."""
        parts = {"entries": self.entries, "settings": self.settings}
        return {"ordinate": json.dumps(parts, default=vars)} if self.entries or self.settings else {}

    def __getitem__(self, name: Hashable) -> Entry:
        return self.entries.get(str(name), _NOTHING)

    def only(self, names: Iterable[Hashable]) -> "Codebook":
        if not self.entries:
            return self
        return replace(self, entries={name: self[name] for name in map(str, names) if name in self.entries})

    @property
    def units(self) -> list[str]:
        return sorted({entry.unit for entry in self.entries.values()} - {""})

    @cached_property
    def titles(self) -> dict[str, str]:
        """What to show in place of names: each wording, without the opening that its battery shares."""
        worded = {name: entry.wording for name, entry in self.entries.items() if entry.wording}
        texts = sorted(set(worded.values()))
        short = {text: _without_stem(text, texts[max(0, at - 2) : at + 3]) for at, text in enumerate(texts)}
        titles = pd.Series(worded, dtype=object).map(short)
        repeated = titles.duplicated(keep=False)
        return {name: f"{title} ({name})" if repeated[name] else title for name, title in titles.items()}

    def title(self, label: Hashable) -> Hashable:
        """A column's name, or a pair of it and a category, in the column's wording.

        A rating comes with the label at its high end, since that is what its arrow and its correlations point to.
        """
        if isinstance(label, tuple) and label:
            return (self.wording(label[0]), *label[1:])
        return (self.wording(label), self[label].ends[1]) if self[label].ends else self.wording(label)

    def wording(self, name: Hashable) -> Hashable:
        return self.titles.get(name, name) if isinstance(name, str) else name

    def worded(self, table: pd.DataFrame) -> pd.DataFrame:
        """Relabel a table whose rows stand for columns or categories, in their wording."""
        if not self.titles and not any(entry.ends for entry in self.entries.values()):
            return table
        return table.set_axis(pd.Index(list(map(self.title, table.index)), tupleize_cols=False))


_NOTHING = Entry()
_MARKED_STEM = re.compile(r".*(?:[?:\u2026]|\.\.\.| [-\u2013\u2014]) +")
_LONG_STEM = re.compile(r"(?:\S+ +){4,}")


def _without_stem(text: str, neighbours: list[str]) -> str:
    """A stem ends at a mark, as in "How often do you: swim". Or it is four words long, and three questions have it."""
    pairs = (zip(text, other, strict=False) for other in neighbours if other != text)
    shared = sorted(sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], letters)) for letters in pairs) or [0]
    stem = _MARKED_STEM.match(text[: shared[-1]]) or _LONG_STEM.match(text[: shared[-2:][0]])
    return text[stem.end() :] or text if stem else text


@lru_cache(maxsize=8)
def _parsed(text: str) -> Codebook:
    parts = json.loads(text)
    return Codebook({name: Entry(**entry) for name, entry in parts["entries"].items()}, parts["settings"])
