"""All that summaries and pictures know of a model: its ordination, and its words for it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

import pandas as pd

from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Matrix, Vector
from ordinate.messages import Words
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination
from ordinate.show.layers import Layer
from ordinate.show.summary import Section

MIXED_HEADINGS = {
    "variables": "Variables (r squared or eta squared)",
    "correlations": "Correlations with the axes",
    "columns": "Categories",
    "supplementary_columns": "Supplementary categories",
}


@dataclass(frozen=True)
class Description:
    title: str
    sentences: Sequence[Words]
    """These say what was analysed."""
    headings: Mapping[str, str]
    """The points and tables that a summary shows, in order, by their names in the ordination."""
    whole: str = "inertia"
    """What the percentages are of."""
    percent_heading: str = "%"
    axis_sentences: Sequence[str] = ()
    """These stand above the table of axes. By default they give the total inertia."""
    axis_columns: pd.DataFrame | None = None
    shares: Vector | None = None
    """The share of every axis in the spectrum, where it is not the eigenvalue over the total."""
    axis_titles: Sequence[str] = ()
    """What each axis holds, where its percentage would mislead on its own."""
    remarks: Sequence[str] = ()
    """These stand under the map."""
    axis_correlations: Matrix | None = None
    """The correlations between the rows' coordinates, if the axes have any."""
    column_groups: Mapping[Hashable, Hashable] | None = None
    """The group of each variable, to colour it by."""
    sides: tuple[str, str] = ("Rows", "Columns")
    """What the rows and the columns of a table of counts usually are, for this method."""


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


class Fitted(ABC):
    n_components: int | None
    has_constraints: ClassVar[bool]

    @property
    @abstractmethod
    def ordination_(self) -> Ordination: ...

    @abstractmethod
    def description(self) -> Description: ...

    @abstractmethod
    def coded(self, X: Any) -> Rows: ...

    @abstractmethod
    def row_points(self, X: Any, sample_weight: Any = None) -> Points: ...

    def placed(self, X: Any, y: Any, sample_weight: Any = None) -> Points:
        """`row_points`, for a caller that has what `fit` takes, and does not know whether this method needs y."""
        return self.row_points(X, sample_weight)

    def layout(self, X: Any, y: Any, scaling: str, named: bool, anonymous: bool) -> Layout | None:
        """The layers of a method whose map is not the usual one of its rows and columns."""
        return None

    def warning(self, X: Any, y: Any, sample_weight: Any, groups: Any, verdict: Sequence[Section] = ()) -> list[Words]:
        """Give sentences for the caption, if a map of these rows may mislead. `verdict` is theirs, if known."""
        return []
