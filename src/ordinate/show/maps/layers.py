"""The sets of points on a map, and what colours them."""

import re
import textwrap
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Literal, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from ordinate.data.codebook import Codebook
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector
from ordinate.messages import Words
from ordinate.ordination.points import Points
from ordinate.show.shortening import shortened, shortened_apart
from ordinate.show.summary import Section, label_text

LayerKind = Literal["rows", "individuals", "means", "columns", "variables"]
_LEGEND_LETTERS = 24
REST = -1
"""The group of the points that have no colour of their own."""
FEWEST_TO_FRAME = 10
"""A supplementary point of fewer rows than this does not set the frame of a map."""


def is_word_for(name: str, plural: str) -> bool:
    """Whether a table's name for one of its sides is this plural noun, or its singular."""
    return plural.casefold() in (name.casefold(), f"{name.casefold()}s")


@dataclass(frozen=True, eq=False)
class Groups:
    title: str
    names: tuple[str, ...]
    codes: Codes
    """Each point's position in `names`, or REST."""
    rest: str = ""

    def take(self, which: Codes) -> "Groups":
        return replace(self, codes=self.codes[which])


@dataclass(frozen=True, eq=False)
class Gradient:
    title: str
    values: Vector
    """Each point's value, or NaN if it has none."""

    def take(self, which: Codes) -> "Gradient":
        return replace(self, values=self.values[which])


@dataclass(frozen=True, eq=False)
class Layer:
    """Points that are drawn alike. Numeric variables are points too, at their correlations with the axes."""

    name: str
    kind: LayerKind
    points: Points
    colouring: Groups | Gradient | None = None
    stretch: Matrix | float = 1.0
    """What a scaling multiplies the principal coordinates by."""
    codebook: Codebook = field(default_factory=Codebook)
    """It gives the wording of columns."""
    has_spokes: bool = False
    is_named: bool = True
    """Whether points are labelled without being asked for by name."""
    stands_alone: Mask | None = None
    """The categories that are clear without the name of their variable."""
    source: str = ""
    """The name of these points in the ordination, if they are its own."""
    origins: Matrix | None = None
    """For each point, the place that a line joins it to."""
    is_magnified: bool = False
    """Whether only directions and relative lengths mean something, so that a map may magnify them."""
    has_code_labels: bool = False
    """Whether the labels are codes, which are worth reading only for a point that makes an axis."""
    is_rare: Mask | None = None
    """The points that rest on too few rows to set the frame."""
    has_contributions: bool = True
    """The arrows of constraints have none: their squared correlations, which overlap, only rank them."""
    has_trail: Mask | None = None
    """The points that a tracker follows on the map."""
    are_centroids: bool = False
    """Whether these are the categories of constraints."""
    is_overlay: bool = False
    """Whether these were laid over a finished map, as outside variables and the groups of a tracker are."""
    is_doubted: Mask | None = None
    """The points that failed their test, if they had one. They are drawn pale, and no sentence leans on them."""

    def __len__(self) -> int:
        return len(self.points)

    @property
    def is_supplementary(self) -> bool:
        return self.points.is_supplementary

    @property
    def has_units(self) -> bool:
        """Whether the points are drawn in their own units, and not scaled to fit among others."""
        return self.kind != "variables" and not self.is_magnified

    @property
    def follows_rows(self) -> bool:
        """Whether these are the means of the groups that colour the individuals, and so need no legend of their own."""
        return self.kind == "means" and self.colouring is not None

    def is_bold(self, position: int) -> bool:
        """Whether a point is an average: of a group, or over the waves of its trail."""
        return self.kind == "means" or bool(self.has_trail is not None and self.has_trail[position])

    def doubts(self, position: int) -> bool:
        return self.is_doubted is not None and bool(self.is_doubted[position])

    @property
    def verdicts(self) -> tuple[str, str]:
        """What is said of a point that passed its test, and of one that did not."""
        if self.is_overlay:
            return "Its variable passed its test.", "Its variable is not shown to go with the map."
        if self.are_centroids:
            return "Its variable passed its test.", "Its variable is not shown to explain anything of its own."
        return "It differs from the average by more than chance.", "It is not shown to differ from the average."

    @property
    def title(self) -> str:
        """What the points are called. The table's own name for them is never made plural, which would be a guess."""
        own = self.points.labels.name
        is_side = self.source or (self.kind == "rows" and not self.is_supplementary)
        if self.kind not in ("rows", "columns") or not is_side or not isinstance(own, str):
            return self.name
        if not own.strip() or own.startswith("Unnamed: "):  # What pandas calls an empty corner.
            return self.name
        own = label_text(self.codebook.title(own))
        if is_word_for(own, self.name.removeprefix("Supplementary ")):
            return self.name
        if self.name in ("Sites", "Species"):  # Captions call them so, whatever the table does.
            return f"{self.name} ({own})"
        return own + (" (supplementary)" if self.is_supplementary else "")

    @property
    def legend_title(self) -> str:
        """Where the table does not say what its rows and columns are, their first labels show it."""
        labels = self.points.labels
        if self.title not in ("Rows", "Columns") or not self.is_named or not isinstance(labels[0], str):
            return self.title
        first = textwrap.shorten(
            ", ".join(map(label_text, labels[:_LEGEND_LETTERS])), _LEGEND_LETTERS, placeholder=" ..."
        )
        return self.title if first == "..." else f"{first} ({self.title.lower()})"

    @property
    def plural(self) -> str:
        """What a sentence calls these points."""
        return self.name.lower() if self.title.partition(" (")[0] == self.name else f"points of '{self.title}'"

    @property
    def singular(self) -> str:
        """What a sentence calls one of them, with its article."""
        noun = "species" if self.plural == "species" else re.sub(r"s\b", "", self.plural, count=1)
        return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"

    @cached_property
    def coordinates(self) -> Matrix:
        """The points' coordinates as they are drawn, on every axis."""
        return self.points.coordinates * self.stretch

    @cached_property
    def contributions(self) -> Matrix:
        return np.asarray(self.points.contributions)

    @cached_property
    def cos2(self) -> Matrix:
        return np.asarray(self.points.cos2)

    @property
    def codes(self) -> Codes:
        """Each point's group."""
        if isinstance(self.colouring, Gradient):
            return np.where(np.isnan(self.colouring.values), REST, 0)
        return self.colouring.codes if self.colouring else np.zeros(len(self), dtype=np.intp)

    def full_text(self, position: int) -> str:
        return label_text(self._label(position))

    def text(self, position: int) -> str:
        """The label as a map shows it."""
        text = self._whole_text(position)
        return text if shortened(text) == text else self._short_texts[text]

    @cached_property
    def _short_texts(self) -> dict[str, str]:
        return shortened_apart(map(self._whole_text, range(len(self))))

    def _whole_text(self, position: int) -> str:
        label = self._label(position)
        if isinstance(label, tuple) and self.kind == "columns":
            repeats = len(label) == 2 and len(str(label[0])) > 2 and str(label[0]) in str(label[1])
            label = label[-1] if repeats or (self.stands_alone is not None and self.stands_alone[position]) else label
        return label_text(label)

    def anonymous(self) -> "Layer":
        """Drop the labels, and the table's order too, which would give them away."""
        order = np.lexsort([self.codes, *self.coordinates.T])
        points = replace(self.points.take(order), labels=pd.RangeIndex(len(self)))
        return replace(self, points=points, colouring=self.colouring and self.colouring.take(order), is_named=False)

    def _label(self, position: int) -> Hashable:
        label = self.codebook.title(self.points.labels[position])
        # As scikit-learn names an array's columns. A bare number would pass for a class.
        return f"x{label}" if self.kind == "variables" and isinstance(label, Integral) else label


@dataclass(frozen=True, eq=False, kw_only=True)
class Stops(Layer):
    """Where the points of a tracker lay in each wave: trail after trail, each in the order of its waves."""

    waves: Codes
    is_end: Mask
    """The stops at which a real move starts or ends. Only these are labelled, with their wave."""
    steps: Codes
    """The stops from which a trail goes on to the next."""
    is_real: Mask
    """For each step, whether it is more than chance on the `tested_axes`."""
    tested_axes: list[int]

    def is_tested_on(self, axes: list[int]) -> bool:
        return set(axes) == set(self.tested_axes)

    def is_bold(self, position: int) -> bool:
        return False

    def _whole_text(self, position: int) -> str:
        return label_text(self.points.labels[position][-1])


@dataclass(frozen=True)
class Layout:
    """Layers of a map, and what its caption says of them."""

    layers: Sequence[Layer]
    remarks: Sequence[Words] = ()


@runtime_checkable
class Overlay(Protocol):
    """A result that is drawn over a model's map."""

    def layout(self, dims: tuple[int, ...]) -> Layout: ...

    def sections(self) -> list[Section]: ...
