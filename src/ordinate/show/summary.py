"""A readable account of a result, as text and as HTML."""

import textwrap
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from html import escape
from numbers import Integral, Real
from typing import ClassVar, Self, TypeVar

import numpy as np
import pandas as pd

from ordinate.messages import Audience, Words, printable, worded
from ordinate.show.shortening import shortened_apart

_WIDTH = 100


def label_text(label: Hashable) -> str:
    """A label as people read it: a category follows its variable."""
    parts = label if isinstance(label, tuple) else (label,)
    return printable(": ".join(str(part) for part in parts if not (isinstance(part, str) and not part)))


def cell_text(value: object, heading: str) -> str:
    """An entry of a table. The column's heading says whether it is a percentage or an eigenvalue."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if not isinstance(value, Real):
        return printable(value)
    number = float(value)
    if np.isnan(number):
        return "-"
    if heading.endswith("%"):
        return f"{number:z.2f}"
    if heading == "eigenvalue":
        return f"{number:z.6f}" if 1e-4 <= abs(number) < 1e6 else f"{number:z.6g}"
    return f"{number:z.3f}" if abs(number) < 1e6 else f"{number:.3e}"


@dataclass(frozen=True, eq=False)
class Section:
    heading: str
    sentences: tuple[Words, ...] = ()
    table: pd.DataFrame | None = None
    is_verdict: bool = False
    """Whether a report shows it before the map."""
    whole: pd.DataFrame | None = None
    """What a report shows in place of a table that was cut to fit a terminal."""
    finding: "Section | None" = None
    """Its result in a few plain sentences, for the opening of a report. Findings with one heading are joined."""
    is_failure: bool = False
    """Whether it shows that the map is not to be read at all."""
    is_under_map: bool = False
    """Whether a report sets it right under the map, and not among the tables."""

    def worded(self, audience: Audience) -> Self:
        return replace(self, sentences=tuple(worded(sentence, audience) for sentence in self.sentences))

    def cells(self) -> list[list[str]]:
        """The table as text, headings first, with each row's label in front."""
        if self.table is None:
            return []
        headings = [label_text(heading) for heading in self.table.columns]
        rows = zip(self.table.index, self.table.itertuples(index=False), strict=True)
        return [["", *headings], *([label_text(label), *map(cell_text, row, headings)] for label, row in rows)]

    def text(self) -> str:
        wrap = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
        paragraphs = [wrap.fill(printable(sentence)) for sentence in self.sentences]
        lines = [textwrap.indent(line, "  ") for line in [*paragraphs, *_aligned(self.cells(), self._are_texts())]]
        return "\n".join([printable(self.heading), *lines] if self.heading else lines)

    def _are_texts(self) -> list[bool]:
        """For each column of `cells`, whether it holds words, which are set to the left."""
        return [] if self.table is None else [True, *(dtype.kind == "O" for dtype in self.table.dtypes)]

    def html(self) -> str:
        parts = [f"<h4>{escape(self.heading)}</h4>"] if self.heading else []
        parts += [f"<p>{escape(printable(sentence))}</p>" for sentence in self.sentences]
        if cells := self.cells():
            head = "".join(f"<th>{escape(heading)}</th>" for heading in cells[0])
            body = "".join(
                f"<tr><th>{escape(label)}</th>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>"
                for label, *row in cells[1:]
            )
            parts.append(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")
        return "".join(parts)


Kind = TypeVar("Kind", bound=Section)


def first_of(kind: type[Kind], sections: Iterable[Section]) -> Kind | None:
    return next((section for section in sections if isinstance(section, kind)), None)


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """Print it, or leave it as the last line of a notebook cell."""

    title: str
    sections: tuple[Section, ...]

    def extended(self, *sections: Section) -> "Summary":
        """Add sections, other than a verdict that the summary gives already."""
        given = {section.heading for section in self.sections if section.is_verdict}
        return Summary(self.title, (*self.sections, *(section for section in sections if section.heading not in given)))

    def worded(self, audience: Audience) -> "Summary":
        return Summary(self.title, tuple(section.worded(audience) for section in self.sections))

    def __contains__(self, text: str) -> bool:
        return text in str(self)

    def __repr__(self) -> str:
        return f"{self.title}\n" + "\n\n".join(section.text() for section in self.sections)

    def _repr_html_(self) -> str:
        # The classes keep MathJax from reading a label such as $5-$10 as a formula.
        body = "".join(section.html() for section in self.sections)
        return f'<div class="tex2jax_ignore mathjax_ignore"><h3>{escape(self.title)}</h3>{body}</div>'


class Finding(ABC):
    """A result that shows itself as its summary."""

    title: ClassVar[str]

    @abstractmethod
    def sections(self) -> list[Section]: ...

    def summary(self) -> Summary:
        return Summary(self.title, tuple(self.sections()))

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def _aligned(cells: list[list[str]], are_texts: list[bool]) -> list[str]:
    short = shortened_apart(row[0] for row in cells)
    cells = [[short[row[0]], *row[1:]] for row in cells]
    widths = [max(map(_columns_taken, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, width: int, is_text: bool) -> str:
        gap = " " * (width - _columns_taken(cell))
        return cell + gap if is_text else gap + cell

    return ["  ".join(map(padded, row, widths, are_texts)).rstrip() for row in cells]


def _columns_taken(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
