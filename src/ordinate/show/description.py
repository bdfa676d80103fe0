"""All that summaries and pictures know of a model: its ordination, and its words for it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ordinate.linalg.arrays import Matrix, Vector
from ordinate.messages import Words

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
    has_test: bool = True
    """Whether the method's axes can be tested at all."""
