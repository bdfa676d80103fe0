"""Redundancy analysis."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from ordinate.data.frames import Frame
from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError, Message, Option, Phrase, counted, require_choice
from ordinate.methods.constrained import ConstrainedMethod, lone_rows
from ordinate.ordination.explained import ExplainedTable
from ordinate.ordination.notices import constant_columns, dominant_units
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes

CODINGS = {"euclidean": "centred", "standardized": "standardized", "hellinger": "as the roots of the rows' profiles"}


@dataclass(repr=False, eq=False)
class RDA(ConstrainedMethod[ExplainedTable]):
    """Redundancy analysis: the principal components of the part of a table that other variables explain.

    Parameters
    ----------
    n_components, constraints, conditions
        As in `CCA`.
    geometry : {"euclidean", "standardized", "hellinger"}, default "euclidean"
        The rows as they are, over the columns' deviations, or for counts as the square roots of their profiles.
    margins, min_frequency, absent
        As in `CA`, for the hellinger geometry.
    transformation : {"log", "log1p", "sqrt", "presence", "profile"}, optional
        As in `CA`. It comes before the geometry.

    Attributes
    ----------
    rows_, fitted_rows_, columns_, centroids_, correlations_, vif_, inertia_, r_squared_, residual_spectrum_
        As in `CCA`. Inertias are variances with the divisor n. The rows are individuals, which `save` leaves out.

    Examples
    --------
    >>> import ordinate
    >>> plants, sites = ordinate.datasets.load("dune"), ordinate.datasets.load("dune_sites")
    >>> round(float(ordinate.RDA(geometry="hellinger").fit(plants, sites["Management"]).r_squared_), 3)
    0.3
    """

    title = "Redundancy analysis"

    n_components: int | None = 2
    _: KW_ONLY
    constraints: Any = None
    conditions: Any = None
    geometry: str = "euclidean"
    margins: str = "auto"
    min_frequency: float | None = None
    absent: str = "error"
    transformation: str | None = None

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_choice("geometry", self.geometry, CODINGS)
        self._refuse_options_of_counts(Option("geometry", "hellinger"))

    def _read(self, frame: Frame) -> ExplainedTable:
        if self.geometry == "hellinger":
            return ExplainedTable.of_counts(frame, self.margins, self.min_frequency, self.transformation, as_roots=True)
        if len(frame) < 3:
            size = Message.of("{}{}", counted(len(frame), "row"), Phrase(f" (n_samples={len(frame)})"))
            raise InputError.of("Redundancy analysis needs at least three rows, but the table has {}.", size)
        return ExplainedTable.of_numbers(frame, self.geometry, self.transformation)

    def _with_rows(
        self, fit: Ordination, points: dict[str, Points], read: ExplainedTable, conditions: Matrix
    ) -> Ordination:
        triplet = read.space.triplet
        notices = constant_columns(read.rows.encoding.labels[~triplet.varies])
        if self.geometry == "euclidean":
            remedy = Message.of("{option:geometry=standardized}; if they are counts, {option:geometry=hellinger}")
            notices += dominant_units(
                Axes(triplet, fit.spectrum, fit.projection.vectors, fit.total), remedy, may_warn=True
            )
        notices += lone_rows(fit, points, read.space.shares)
        return replace(fit, size=triplet.sums.size).adding(
            notices, individuals=points, details={"coding": CODINGS[self.geometry]}
        )

    @property
    def has_counts(self) -> bool:
        return self.geometry == "hellinger"
