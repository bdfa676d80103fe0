"""Correspondence analysis of a table of counts."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ordinate.data.contingency import Contingency, read_contingency, refuse_measurements
from ordinate.data.crosstab import Crosstab
from ordinate.data.frames import Frame
from ordinate.data.inputs import as_frame
from ordinate.data.partitions import gathered
from ordinate.linalg.arrays import Matrix, Vector
from ordinate.linalg.correspondence import Correspondence
from ordinate.linalg.tables import dense
from ordinate.linalg.threads import threads_for
from ordinate.messages import InputError, Message, Notice, counted, joined, named, require_choice
from ordinate.methods.method import Method, view
from ordinate.ordination.cell_tables import Cells
from ordinate.ordination.independence import independence
from ordinate.ordination.notices import lone_points
from ordinate.ordination.points import Points
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination, too_few_axes
from ordinate.ordination.sides import placed
from ordinate.resample.clumps import are_rows_the_units
from ordinate.resample.draws import Sampling
from ordinate.resample.resampler import Resampler
from ordinate.resample.table_resampler import table_resampler
from ordinate.show.charts import Residuals, drawable
from ordinate.show.description import Description
from ordinate.show.report.headline import MOST_TOLD
from ordinate.show.wording import are_numbered

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEADINGS = {
    "rows": "Rows",
    "columns": "Columns",
    "supplementary_rows": "Supplementary rows",
    "supplementary_columns": "Supplementary columns",
}


@dataclass(repr=False, eq=False)
class CA(Method):
    """Correspondence analysis: a map of the rows and columns of a table of counts, dense or sparse.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. None keeps all that exist.
    supplementary_rows, supplementary_columns : list of labels, optional
        Rows and columns that are placed on the map, but do not shape it.
    subset_rows, subset_columns : list of labels, optional
        Analyse only these, with the masses and the average profile of the whole table.
    margins : {"auto", "keep"}, default "auto"
        Whether a first or last row or column of totals is dropped.
    min_frequency : int or float, optional
        Columns that occur in fewer rows than this number, or than this share, are left out: rare species or words.
    absent : {"error", "zero"}, default "error"
        What `transform` makes of a fitted column that a later table lacks, as a new text lacks most words.
    transformation : {"log", "log1p", "sqrt", "presence", "profile"}, optional
        What is done to the counts, once totals and rare columns are left out: log(x), log(1 + x), the square root,
        1 for any count, or each row over its total. New rows get it too.

    Attributes
    ----------
    rows_, columns_ : Points
    supplementary_rows_, supplementary_columns_ : Points or None
    grand_total_, chi_squared_, degrees_of_freedom_, p_value_ : number
        Pearson's test of independence. The p-value is NaN for a subset, for values that are not whole numbers, for
        transformed counts, and for a table of 0 and 1.

    Examples
    --------
    >>> import ordinate
    >>> ordinate.CA().fit(ordinate.datasets.load("hair_eye")).eigenvalues_.round(4)
    array([0.1992, 0.0301])
    """

    n_components: int | None = 2
    _: KW_ONLY
    supplementary_rows: Any = None
    supplementary_columns: Any = None
    subset_rows: Any = None
    subset_columns: Any = None
    margins: str = "auto"
    min_frequency: float | None = None
    absent: str = "error"
    transformation: str | None = None

    rows_ = view(lambda fit: fit.points["rows"])
    supplementary_rows_ = view(lambda fit: fit.points.get("supplementary_rows"))
    supplementary_columns_ = view(lambda fit: fit.points.get("supplementary_columns"))
    grand_total_ = view(lambda fit: fit.figures["grand_total"])
    chi_squared_ = view(lambda fit: fit.figures["chi_squared"])
    degrees_of_freedom_ = view(lambda fit: fit.figures["degrees_of_freedom"])
    p_value_ = view(lambda fit: fit.figures["p_value"])

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes of the table X. y is ignored."""
        frame = as_frame(gathered(X), leading_labels=True)
        with threads_for(min(frame.data.shape)):  # One hold, for the checks' pass too.
            table = self._read(X, frame)
            refuse_measurements(frame, table)
            rows, columns = table.sides
            spectrum, by_row, by_column = Correspondence(table.counts.values, rows, columns).axes(self.n_components)
        deviations = np.sqrt(spectrum[: by_row.standard.shape[1]])
        total = float(columns.masses[columns.chosen] @ by_column.squared_distances) if len(deviations) else 0.0
        row_points, of_columns = placed(table, table.rows, rows, by_row, deviations)
        column_points, of_rows = placed(table, table.columns, columns, by_column, deviations)
        points = {"rows": row_points, "columns": column_points}
        if len(extra := table.rows.supplementary):
            points["supplementary_rows"] = _supplementary(of_rows, frame.take(extra))
        if len(extra := table.columns.supplementary):
            points["supplementary_columns"] = _supplementary(of_columns, frame.transposed().take(extra))
        notices = (*table.notices, *too_few_axes(self.n_components, len(deviations)), *_notices(table, spectrum))
        figures, test = independence(table, total)
        fit = Ordination(spectrum, total, of_rows, of_columns, points=points, figures=figures, details={"test": test})
        self._keep(fit.adding((*notices, *lone_points(by_row.standard, row_points.weights, labels=row_points.labels))))
        return self

    def transform_columns(self, X: Any) -> Matrix:
        """The principal coordinates of any columns of counts over the fitted rows, one row for each."""
        return self.column_points(X).coordinates

    def column_points(self, X: Any) -> Points:
        """Any columns of counts over the fitted rows."""
        projection = self.ordination_.column_projection
        assert projection is not None
        frame = as_frame(X.to_frame() if isinstance(X, pd.Series) else X, leading_labels=True).transposed()
        return projection.points(projection.rows(frame, noun="row"))

    def cells(self, X: Any) -> Cells:
        """The expected and fitted counts and the residuals of the fitted table X, or of other rows."""
        return Cells.of(self.ordination_, as_frame(X, leading_labels=True))

    def plot_residuals(self, X: Any, *, ax: "Axes | None" = None) -> "Axes":
        """Draw a heat map of the Pearson residuals, with rows and columns in the order of the first axis.

        Parameters
        ----------
        X : table
            The fitted table, or other rows of counts. Past 40 rows or columns, those with the largest residuals.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        from ordinate.show.draw.chart_figures import draw_residuals

        places = drawable(self.ordination_).points["columns"].coordinates[:, 0]
        return draw_residuals(Residuals.of(self.cells(gathered(X)), places), ax)

    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> Resampler:
        if sample_weight is not None:
            raise InputError("CA takes no sample_weight: a table's counts are its weights. Use a Crosstab of records.")
        frame = as_frame(X, leading_labels=True)
        return table_resampler(self.refitted(X, y).ordination_, self._read(X, frame), frame, sampling)

    def told_counts(self, X: Any) -> pd.DataFrame | None:
        """Give the counts that a summary describes, or None if the table is large, transformed or has no names.

        The side to describe comes as the rows. It is the rows of a `Crosstab`, and otherwise the shorter side.
        """
        labels = self.rows_.labels, self.columns_.labels
        if X is None or self.transformation or min(map(len, labels)) > MOST_TOLD or any(map(are_numbered, labels)):
            return None
        table = self._read(X, as_frame(gathered(X), leading_labels=True))
        values = table.counts.values[table.rows.chosen][:, table.columns.chosen]
        if values.shape != tuple(map(len, labels)):
            return None
        sides = (
            side.to_flat_index().rename(side.name or noun) for side, noun in zip(labels, ("row", "column"), strict=True)
        )
        counts = pd.DataFrame(dense(values), *sides)
        is_by_rows = len(counts) <= (MOST_TOLD if isinstance(X, Crosstab) else len(counts.columns))
        return counts if is_by_rows else counts.T

    def check_units(self, X: Any) -> None:
        """Ask what was sampled in this table, if its tests would ask, without fitting it."""
        are_rows_the_units(self._read(X, as_frame(X, leading_labels=True)).counts, "auto", None)

    def description(self) -> Description:
        fit, total = self.ordination_, self.grand_total_
        rows, columns = (len(side.centre) for side in (fit.column_projection, fit.projection) if side)
        shown = f"{total:,.0f}" if 100 <= total < 1e15 else f"{total:.6g}"
        size = f"{counted(rows, 'row')} by {counted(columns, 'column')}, with a grand total of {shown}."
        sentences = [size, *self._transformation_remarks(), fit.details["test"]]
        return Description("Correspondence analysis", sentences, _HEADINGS)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    def _read(self, X: Any, frame: Frame) -> Contingency:
        self._check_parameters()
        require_choice("margins", self.margins, ("auto", "keep"))
        supplementary = self.supplementary_rows, self.supplementary_columns
        respondents = X.respondents if isinstance(X, Crosstab) else None
        has_margins = self.margins == "auto" and respondents is None
        subset = self.subset_rows, self.subset_columns
        table = read_contingency(frame, supplementary, subset, has_margins, self.min_frequency, self.transformation)
        return replace(table, respondents=respondents, notices=table.notices + (X.notices if respondents else []))


def _supplementary(projection: Projection, frame: Frame) -> Points:
    return projection.points(replace(projection, notes_new_counts=False).rows(frame)).as_supplementary()


def _notices(table: Contingency, spectrum: Vector) -> Iterator[Notice]:
    by_row, by_column = table.counts.row_totals, table.counts.column_totals
    if table.is_testable and (small := np.searchsorted(np.sort(by_row / by_row.sum()), 5 / by_column).sum()):
        cells = f"{small:,} of {len(by_row) * len(by_column):,} cells"
        yield Notice("small_counts", f"The expected count is below 5 in {cells}, so the p-value is approximate.")
    if len(spectrum) and spectrum[0] > 1 - 1e-9 and len(blocks := table.blocks()) > 1:
        parts = [Message.of("rows {} with columns {}", named(rows, 4), named(other, 4)) for rows, other in blocks[:5]]
        template = (
            "The table falls into {:,} disconnected blocks that share no counts: {}{}. "
            "Axes with eigenvalue 1 only tell them apart, so analyse each block on its own."
        )
        more = "; and more" if len(blocks) > 5 else ""
        yield Notice.of("disconnected", template, len(blocks), joined("; ", parts), more, warns=True)
