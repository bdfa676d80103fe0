"""Detrended correspondence analysis."""

from dataclasses import KW_ONLY, dataclass, replace
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd

from ordinate.data.contingency import Contingency, read_contingency
from ordinate.data.counts import Counts
from ordinate.data.inputs import as_frame
from ordinate.data.partitions import gathered
from ordinate.data.schema import require_squarable
from ordinate.linalg.arrays import Matrix, Vector
from ordinate.linalg.correspondence import Placement, Side
from ordinate.linalg.detrending import Averaging, additive_eigenvalues, detrended_axes
from ordinate.linalg.threads import own_threads
from ordinate.messages import DegenerateError, InputError, Option, Phrase, counted, listed, quoted, require_choice
from ordinate.methods.method import Method, view
from ordinate.ordination.notices import lone_points
from ordinate.ordination.points import Points, dims
from ordinate.ordination.result import Ordination, too_few_axes
from ordinate.ordination.sides import placed
from ordinate.resample.draws import Sampling
from ordinate.resample.resampler import Resampler
from ordinate.show.description import Description
from ordinate.show.maps.layers import Layout

_USUAL_AXES = 4
_DISCONNECTED = 0.999


@dataclass(repr=False, eq=False)
class DCA(Method):
    """Hill and Gauch's detrended correspondence analysis: CA without its arch, in units of turnover.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. None keeps four, as is usual.
    downweight : bool, default False
        Whether columns under a fifth as widespread as the commonest count for less, in proportion.
    margins, min_frequency, absent, transformation
        As in `CA`.

    Attributes
    ----------
    rows_, columns_ : Points
        Measured from the mean row. A row lies at the mean of its columns. cos2 is a share of the kept axes.
    axis_lengths_ : ndarray
        The rows' range, in standard deviations of the columns within a row. Rows 4 apart share hardly a column.
    eigenvalues_ : ndarray
        The rows' variance over the columns'. They need not fall, and do not add up to the inertia.
    explained_variance_ratio_ : ndarray
        The share of the inertia that each axis adds to the earlier ones, from vegan's additive eigenvalues.

    Examples
    --------
    >>> import ordinate
    >>> ordinate.DCA().fit(ordinate.datasets.load("dune")).axis_lengths_.round(2)
    array([3.7 , 3.12])
    """

    n_components: int | None = 2
    _: KW_ONLY
    downweight: bool = False
    margins: str = "auto"
    min_frequency: float | None = None
    absent: str = "error"
    transformation: str | None = None

    has_counts = True
    rows_ = view(lambda fit: fit.points["rows"])
    axis_lengths_ = view(lambda fit: fit.figures["axis_lengths"])
    # A model from release 0.2.0 has no additive eigenvalues.
    explained_variance_ratio_ = view(
        lambda fit: fit.figures.get("additive_eigenvalues", np.full(fit.count, np.nan)) / fit.total
    )

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes of the table X. y is ignored."""
        self._check_parameters()
        frame = as_frame(gathered(X), leading_labels=True)
        choices = self.margins == "auto", self.min_frequency, self.transformation
        table = read_contingency(frame, (None, None), (None, None), *choices)
        require_squarable(table.counts.row_totals, "row total")
        if (least := table.counts.row_totals.min()) < 1e-100:
            raise InputError(f"A row's total is only {least:g}, too small to square. Write 0 there, or leave it out.")
        weights = _downweights(table.counts) if self.downweight else np.ones(len(table.columns.active))
        with own_threads():
            averaging = Averaging(table.counts.values, weights)
            columns = self._column_scores(table, averaging)
        self._keep(self._ordinate(table, averaging, weights, columns - averaging.column_masses @ columns))
        return self

    def row_points(self, X: Any, sample_weight: Any = None) -> Points:
        """Place any rows, each at the mean of its columns."""
        points = super().row_points(X, sample_weight)
        return replace(points, squared_distances=(points.coordinates**2).sum(axis=1))

    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> Resampler:
        raise InputError.of(
            "DCA's axes have no test and no regions. Test the table with {}, or outside variables on this map with {}.",
            Phrase("CA", Option("analysis", "ca")),
            Phrase("ordinate.associate", Option("outside")),
        )

    def description(self) -> Description:
        fit, lengths = self.ordination_, self.axis_lengths_
        rare = ", with rare columns downweighted" if fit.projection.encoding.column_weights is not None else ""
        advice = "Under 3, PCA and RDA suit the table; over 4, CA and CCA; between, either."
        if lengths[0] > 4:
            advice = "Columns rise and fall along it, which suits CA and CCA."
        sentences = [
            f"{counted(len(self.rows_), 'row')} by {counted(len(self.columns_), 'column')}{rare}.",
            *self._transformation_remarks(),
            f"The first axis is {lengths[0]:.2f} standard deviations of turnover long. {advice}",
        ]
        overlap = "These axes overlap, so a percentage is what its axis adds to the earlier ones."
        rows = fit.points["rows"].standard.to_numpy()
        return Description(
            "Detrended correspondence analysis", sentences, {"rows": "Rows", "columns": "Columns"},
            sides=("Sites", "Species"),
            has_test=False,
            axis_sentences=[f"The total inertia is {fit.total:.6g}. {overlap}"],
            axis_columns=fit.axis_figures, shares=self.explained_variance_ratio_,
            axis_titles=[f"{length:.2f} SD long" for length in lengths],
            axis_correlations=(rows.T * fit.points["rows"].weights) @ rows,
        )  # fmt: skip

    def layout(self, X: Any, y: Any, sample_weight: Any, scaling: str, named: bool, anonymous: bool) -> Layout:
        if scaling != "symmetric":
            raise InputError(f"DCA has a scale of its own, so scaling={quoted(scaling)} is no use. Leave it out.")
        remark = "A row lies at the mean of its columns, in standard deviations (SD) of turnover."
        return replace(super().layout(X, y, sample_weight, scaling, named, anonymous), remarks=[remark])

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_choice("margins", self.margins, ("auto", "keep"))
        self._require_switch("downweight")

    def _column_scores(self, table: Contingency, averaging: Averaging) -> Matrix:
        axes = []
        for value, scores in islice(detrended_axes(averaging), self.n_components or _USUAL_AXES):
            if value > _DISCONNECTED:
                apart = min(blocks, key=lambda block: len(block[0]))[0] if len(blocks := table.blocks()) > 1 else None
                raise DegenerateError(
                    f"{f'The rows {listed(apart)} share no column' if apart else 'Some rows share almost no counts'} "
                    "with the others, so no length of gradient lies between them. Analyse each part on its own."
                )
            axes.append(scores)
        if not axes:
            raise DegenerateError("All rows have the same profile, so there is nothing to map. Check the table.")
        return np.column_stack(axes)

    def _ordinate(self, table: Contingency, averaging: Averaging, weights: Vector, columns: Matrix) -> Ordination:
        rows, column_totals = np.apply_along_axis(averaging.row_means, 0, columns), table.counts.column_totals * weights
        deviations, variances = np.sqrt(averaging.row_masses @ rows**2), averaging.column_masses @ columns**2
        by_row = Side(averaging.row_masses * column_totals.sum(), table.rows.chosen)
        by_column = Side(column_totals, table.columns.chosen)
        placements = Placement(rows / deviations, (rows**2).sum(axis=1)), Placement(columns, (columns**2).sum(axis=1))
        row_points, of_columns = placed(table, table.rows, by_row, placements[0], deviations)
        column_points, of_rows = placed(table, table.columns, by_column, placements[1], deviations)
        shares = column_points.weights[:, None] * columns**2 / variances
        column_points = replace(column_points, coordinates=columns, shares=shares)
        if self.downweight:
            of_rows = replace(of_rows, encoding=replace(of_rows.encoding, column_weights=weights))
        lengths = np.ptp(rows, axis=0)
        return Ordination(
            deviations**2 / variances, averaging.inertia, of_rows, of_columns,
            points={"rows": row_points, "columns": column_points},
            axis_figures=pd.DataFrame({"length": lengths}, dims(len(lengths))),
            figures={"axis_lengths": lengths, "additive_eigenvalues": additive_eigenvalues(averaging, columns)},
            notices=(
                *table.notices,
                *too_few_axes(self.n_components, len(lengths)),
                *lone_points(rows / deviations, averaging.row_masses, labels=row_points.labels),
            ),
        )  # fmt: skip


def _downweights(counts: Counts) -> Vector:
    """Give min(1, 5 e / max e), where e = sum² / sum of squares is the number of equal rows that a column is worth."""
    breadths = counts.column_totals**2 / (counts.values.astype(np.float64, copy=False) ** 2).sum(axis=0)
    return np.asarray(np.minimum(1.0, 5 * breadths / breadths.max()))
