"""The table that a constrained analysis explains: its rows, their space, and the map of its columns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ordinate.caching import cached_property
from ordinate.data.contingency import Contingency, read_contingency
from ordinate.data.encoding import Encoding
from ordinate.data.explanatory import beside
from ordinate.data.frames import Frame
from ordinate.data.rows import Rows
from ordinate.data.schema import NO_ROWS, Schema, require_squarable
from ordinate.linalg.arrays import Codes, ratio
from ordinate.messages import InputError, Notice, require_choice
from ordinate.ordination.canonical import Canonical
from ordinate.ordination.notices import empty_rows
from ordinate.ordination.points import Points
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination
from ordinate.ordination.spaces import Space, TableSpace


@dataclass(frozen=True)
class Explained(ABC):
    """The rows of X that take part are those at the positions `kept`."""

    rows: Rows
    kept: Codes
    transformation: str | None
    notices: list[Notice]

    @property
    @abstractmethod
    def space(self) -> Space: ...

    @abstractmethod
    def axes(self, canonical: Canonical) -> Ordination:
        """Give the axes and the columns, which are all of the result that resampling needs."""

    def beside(self, table: pd.DataFrame, frame: Frame, name: str) -> pd.DataFrame:
        """Give the kept rows of a table that is about those of `frame`. It may lack the others, such as a total."""
        if len(table) == len(self.kept) < len(frame):
            return beside(table, self.rows.frame.rows, name)
        return beside(table, frame.rows, name).iloc[self.kept]


@dataclass(frozen=True)
class ExplainedTable(Explained):
    geometry: str
    table: Contingency | None = None
    """How X was read, if it holds counts."""

    @classmethod
    def of_counts(
        cls, frame: Frame, margins: str, min_frequency: Any, transformation: str | None, as_roots: bool = False
    ) -> "ExplainedTable":
        require_choice("margins", margins, ("auto", "keep"))
        choices = margins == "auto", min_frequency, transformation
        table = read_contingency(frame, (None, None), (None, None), *choices, names_rows=not as_roots)
        if not as_roots:
            require_squarable(table.counts.row_totals, "row total")
        active, frame = table.columns.active, frame.take(table.rows.active)
        encoding = Encoding(frame.columns, active, active[:0], (), as_profiles=not as_roots, as_roots=as_roots)
        rows = Rows.unlabelled(frame, encoding, *encoding.of_counts(table.counts))
        return cls(rows, table.rows.active, transformation, table.notices, "euclidean" if as_roots else "chi2", table)

    @classmethod
    def of_numbers(cls, frame: Frame, geometry: str, transformation: str | None) -> "ExplainedTable":
        if (rows := Schema("numbers", (), "sampling", transformation=transformation).rows(frame, None, None)) is None:
            raise InputError(NO_ROWS)
        kept = np.arange(len(frame)) if rows.kept is None else np.flatnonzero(rows.kept)
        return cls(rows, kept, transformation, empty_rows(rows.empty), geometry)

    @cached_property
    def space(self) -> TableSpace:
        return TableSpace(self.rows, self.geometry)

    def axes(self, canonical: Canonical) -> Ordination:
        space, spectrum, encoding = self.space, canonical.spectrum, self.rows.encoding
        deviations, total_mass = np.sqrt(spectrum.leading), float(space.triplet.sums.by_class[1].sum())
        projection = Projection(
            encoding, space.covariance.centre, space.scale, spectrum.vectors, deviations, total_mass,
            mean_weight=1.0,
            empty=self.table.columns.empty if self.table else self.kept[:0],
            notes_new_counts=bool(self.table),
            transformation=self.transformation,
        )  # fmt: skip
        # A column's distance is of what the conditions leave of it.
        conditioned = (canonical.coefficients[: canonical.held] ** 2).sum(axis=0)
        squared = ratio(np.maximum(space.covariance.variances * space.scale**2 - conditioned, 0.0), space.column_masses)
        columns = Points(encoding.labels, space.column_coordinates(spectrum), space.column_masses, squared, deviations)
        details = {"coefficients": canonical.coefficients}
        return Ordination(spectrum.values, space.total, projection, points={"columns": columns}, details=details)
