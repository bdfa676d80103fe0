"""Correspondence analysis of a table of counts."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ordinate.core.arrays import Matrix
from ordinate.core.correspondence import Placement, Side, correspondence
from ordinate.core.eigen import SQUARE_LIMIT
from ordinate.core.notices import counted, listed, warn
from ordinate.inputs.contingency import Contingency, Lines, read_contingency
from ordinate.inputs.encoding import Encoded, Encoding
from ordinate.inputs.frames import Frame, as_frame
from ordinate.inputs.partitions import gathered
from ordinate.models.base import Model
from ordinate.models.pictures import CAPictures
from ordinate.models.projection import Projection
from ordinate.results.cells import Cells
from ordinate.results.points import Points
from ordinate.results.sections import axes_section, points_section
from ordinate.results.summary import Section


class CA(CAPictures, Model):
    """Correspondence analysis: a map of the rows and columns of a table of counts, dense or sparse.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. None keeps all that exist.
    supplementary_rows, supplementary_columns : list of labels, optional
        Lines that are placed on the map, but do not shape it.
    subset_rows, subset_columns : list of labels, optional
        Analyse only these lines, with the masses and the average profile of the whole table.
    margins : {"auto", "keep"}, default "auto"
        Whether a first or last line of totals is dropped.

    Attributes
    ----------
    rows_, columns_ : Points
    supplementary_rows_, supplementary_columns_ : Points or None
    grand_total_, chi_squared_, degrees_of_freedom_, p_value_ : number
        Pearson's test of independence. The p-value is NaN for a subset, or for values that are not whole numbers.

    Examples
    --------
    >>> import ordinate
    >>> ordinate.CA().fit(ordinate.datasets.load("hair_eye")).eigenvalues_.round(4)
    array([0.1992, 0.0301])
    """

    _title = "Correspondence analysis"
    _result_names = ("_projection", "_column_projection", "_row_lines", "_column_lines")

    def __init__(
        self,
        n_components: int | None = 2,
        *,
        supplementary_rows: Any = None,
        supplementary_columns: Any = None,
        subset_rows: Any = None,
        subset_columns: Any = None,
        margins: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.supplementary_rows = supplementary_rows
        self.supplementary_columns = supplementary_columns
        self.subset_rows = subset_rows
        self.subset_columns = subset_columns
        self.margins = margins

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes of the table X. y is ignored."""
        frame = as_frame(gathered(X), leading_labels=True)
        table = self._read(frame)
        rows, columns = table.sides
        found = correspondence(table.counts.values, rows, columns, self.n_components)
        with self._fitting():
            self.notices_ = ()
            for notice in table.notices:
                self._notice(notice)
            total = float(columns.masses[columns.chosen] @ found.columns.squared_distances)
            self._set_axes(found.spectrum, found.rows.standard.shape[1], total)
            self._row_lines, self._column_lines = table.rows, table.columns
            self.rows_, self._column_projection = self._placed(table.rows, rows, found.rows)
            self.columns_, self._projection = self._placed(table.columns, columns, found.columns)
            self._test_independence(table)
            self._place_supplementary(frame)
            self._set_columns(frame.columns)
        return self

    def transform_columns(self, X: Any) -> Matrix:
        """The principal coordinates of any columns of counts over the fitted rows, one row for each."""
        return self.column_points(X).coordinates

    def row_points(self, X: Any) -> Points:
        """Any rows of counts over the fitted columns. A mass is the row's total over the fitted grand total."""
        check_is_fitted(self)
        return self._points(self._projection, *self._encode(X))

    def column_points(self, X: Any) -> Points:
        """Any columns of counts over the fitted rows."""
        check_is_fitted(self)
        frame = as_frame(X.to_frame() if isinstance(X, pd.Series) else X, leading_labels=True).transposed()
        return self._points(
            self._column_projection, frame, _encoded(frame, self._column_projection, self._row_lines, "row")
        )

    def cells(self, X: Any) -> Cells:
        """The expected and fitted counts and the residuals of the fitted table X, or of other rows."""
        check_is_fitted(self)
        frame, lines, projection = as_frame(X, leading_labels=True), self._row_lines, self._projection
        if len(frame) * len(projection.centre) > SQUARE_LIMIT**2:
            raise ValueError(f"The cell tables are dense, and limited to {SQUARE_LIMIT**2:,} cells. Pass fewer rows.")
        is_fitted_table = len(frame) == len(lines.labels) and (
            not (frame.rows.are_names and lines.labels.are_names) or frame.rows.index.isin(lines.labels.index).all()
        )
        if is_fitted_table:
            frame = frame.take(lines.labels.find(lines.active, frame.rows, "row"))
        encoded = _encoded(frame, projection, self._column_lines, "column")
        assert encoded.totals is not None
        shown = (encoded.totals > 0) & (lines.chosen if is_fitted_table else True)
        observed, fitted = encoded.table.less(0.0), projection.restored(projection.scores(frame, encoded))
        observed_counts, expected_counts, fitted_counts = (
            pd.DataFrame(
                (profiles * encoded.totals[:, None])[shown][:, self._column_lines.chosen],
                frame.rows.index[shown],
                self.columns_.labels,
            )
            for profiles in (observed, projection.centre, fitted)
        )
        return Cells(observed_counts, expected_counts, fitted_counts, float(encoded.totals.sum()))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _read(self, frame: Frame) -> Contingency:
        self._check_parameters()
        self._check_choice("margins", ("auto", "keep"))
        supplementary = self.supplementary_rows, self.supplementary_columns
        return read_contingency(frame, supplementary, (self.subset_rows, self.subset_columns), self.margins == "auto")

    def _placed(self, lines: Lines, side: Side, placement: Placement) -> tuple[Points, Projection]:
        """One side's points, and the projection that places lines of the other side among them."""
        deviations, masses = np.sqrt(self.eigenvalues_), side.masses[side.chosen]
        labels = lines.labels.index[lines.shown] if len(lines.shown) < len(lines.labels) else lines.labels.index
        points = Points(labels, placement.standard * deviations, masses, placement.squared_distances, deviations)
        vectors = np.zeros((len(side.chosen), self.n_components_))
        vectors[side.chosen] = placement.standard * np.sqrt(masses)[:, None]
        encoding = Encoding(lines.labels, lines.active, lines.active[:0], (), as_profiles=True)
        return points, Projection(encoding, side.masses, side.scale, vectors, deviations)

    def _test_independence(self, table: Contingency) -> None:
        by_row, by_column = table.counts.row_totals, table.counts.column_totals
        self.grand_total_ = float(by_row.sum())
        self.chi_squared_ = self.grand_total_ * self.total_inertia_
        self.degrees_of_freedom_ = (len(by_row) - 1) * (len(by_column) - 1)
        is_testable = table.counts.are_whole and not table.is_subset
        self.p_value_ = float(chdtrc(self.degrees_of_freedom_, self.chi_squared_)) if is_testable else np.nan
        small = np.searchsorted(np.sort(by_row / self.grand_total_), 5 / by_column).sum() if is_testable else 0
        if small:
            cells = f"{small:,} of {len(by_row) * len(by_column):,} cells"
            self._notice(f"The expected count is below 5 in {cells}, so the p-value is approximate.", warns=False)
        if self.n_components_ and self.eigenvalues_[0] > 1 - 1e-9 and len(blocks := table.blocks()) > 1:
            named = "; ".join(
                f"rows {listed(rows, 4)} with columns {listed(columns, 4)}" for rows, columns in blocks[:5]
            )
            self._notice(
                f"The table falls into {len(blocks):,} disconnected blocks that share no counts: {named}"
                f"{'; and more' if len(blocks) > 5 else ''}. Axes with eigenvalue 1 only tell them apart, "
                "so analyse each block on its own."
            )

    def _place_supplementary(self, frame: Frame) -> None:
        def placed(lines: Lines, projection: Projection, table: Frame) -> Points:
            extra = table.take(lines.supplementary)
            return self._points(projection, extra, projection.encoding.encode(extra)).as_supplementary()

        rows, columns = self._row_lines, self._column_lines
        self.supplementary_rows_ = placed(rows, self._projection, frame) if len(rows.supplementary) else None
        self.supplementary_columns_ = (
            placed(columns, self._column_projection, frame.transposed()) if len(columns.supplementary) else None
        )

    def _points(self, projection: Projection, frame: Frame, encoded: Encoded) -> Points:
        assert encoded.totals is not None
        return projection.points(frame, encoded, encoded.totals / self.grand_total_)

    def _encode(self, X: Any) -> tuple[Frame, Encoded]:
        frame = as_frame(X, leading_labels=True)
        return frame, _encoded(frame, self._projection, self._column_lines, "column")

    def _decoded(self, table: Matrix) -> Matrix:
        lines = self._column_lines
        order = np.argsort(np.concatenate([lines.active, lines.empty]))
        return np.pad(table, ((0, 0), (0, len(lines.empty))))[:, order]

    def _description(self) -> list[str]:
        rows, columns = len(self._row_lines.active), len(self._column_lines.active)
        total = f"{self.grand_total_:,.0f}" if 100 <= self.grand_total_ < 1e15 else f"{self.grand_total_:.6g}"
        size = f"{counted(rows, 'row')} by {counted(columns, 'column')}, with a grand total of {total}."
        if (len(self.rows_), len(self.columns_)) != (rows, columns):
            subset = f"{counted(len(self.rows_), 'row')} and {counted(len(self.columns_), 'column')}"
            return [size, f"A subset of {subset} is analysed with the whole table's masses, so there is no test."]
        if np.isnan(self.p_value_):
            return [size, "The values are not whole numbers, so there is no chi-squared test."]
        p_value = "p < 1e-300" if self.p_value_ < 1e-300 else f"p = {self.p_value_:.3g}"
        freedom = counted(self.degrees_of_freedom_, "degree of freedom", "degrees of freedom")
        return [size, f"Chi-squared is {self.chi_squared_:.6g} on {freedom}, {p_value}."]

    def _axes_section(self) -> Section:
        sentences = [f"The total inertia is {self.total_inertia_:.6g}."]
        return axes_section(self.eigenvalues_, self.explained_variance_ratio_, sentences)

    def _signed_contributions(self) -> list[tuple[str, pd.DataFrame]]:
        loadings = self._column_projection.loadings
        return [("rows", loadings * loadings.abs()), *super()._signed_contributions()]

    def _tables(self) -> list[Section]:
        return [
            *points_section("Rows", self.rows_),
            *points_section("Columns", self.columns_),
            *points_section("Supplementary rows", self.supplementary_rows_, contributes=False),
            *points_section("Supplementary columns", self.supplementary_columns_, contributes=False),
        ]


def _encoded(frame: Frame, projection: Projection, lines: Lines, noun: str) -> Encoded:
    """The frame's profiles over the active `lines`, with a warning of counts that lie anywhere else."""
    lines.labels.find(lines.active, frame.columns, noun)
    if strays := lines.strays(frame):
        warn(f"The counts in {counted(len(strays), noun)} that fit did not see ({listed(strays)}) are ignored.")
    return projection.encoding.encode(frame)
