"""All that summaries and pictures know of a model: its ordination, and its words for it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Matrix, Vector
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination

MIXED_HEADINGS = {
    "variables": "Variables (r squared or eta squared)",
    "correlations": "Correlations with the axes",
    "columns": "Categories",
    "supplementary_columns": "Supplementary categories",
}


@dataclass(frozen=True)
class Description:
    title: str
    sentences: Sequence[str]
    """What was analysed."""
    headings: Mapping[str, str]
    """The points and tables that a summary shows, in order, by their names in the ordination."""
    whole: str = "inertia"
    """What the percentages are of."""
    percent_heading: str = "%"
    axis_sentences: Sequence[str] = ()
    """Above the table of axes. By default they give the total inertia."""
    axis_columns: pd.DataFrame | None = None
    adjusted_percentages: Vector | None = None
    """For the axes' titles, where the plain percentages are so low that they mislead on their own."""
    remarks: Sequence[str] = ()
    """Under the map."""
    axis_correlations: Matrix | None = None
    """Between the rows' coordinates, where the axes are not uncorrelated."""
    column_groups: Mapping[Hashable, Hashable] | None = None
    """The group of each variable, to colour it by."""


class Fitted(ABC):
    n_components: int | None

    @property
    @abstractmethod
    def ordination_(self) -> Ordination: ...

    @abstractmethod
    def description(self) -> Description: ...

    @abstractmethod
    def coded(self, X: Any) -> Rows: ...

    @abstractmethod
    def row_points(self, X: Any) -> Points: ...
