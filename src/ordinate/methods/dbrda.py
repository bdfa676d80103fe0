"""Distance-based redundancy analysis."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ordinate.linalg.arrays import Matrix
from ordinate.methods.constrained import ConstrainedMethod, lone_rows
from ordinate.methods.distance_method import DistanceMethod, negative_eigenvalues
from ordinate.ordination.canonical import Canonical
from ordinate.ordination.compared import Compared
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination


@dataclass(repr=False, eq=False)
class DbRDA(DistanceMethod, ConstrainedMethod[Compared]):
    """McArdle and Anderson's distance-based redundancy analysis: RDA of the distances between the rows.

    Its `permutation_test` is PERMANOVA. Groups that differ only in spread can pass that, so run `dispersion_test` too.

    Parameters
    ----------
    n_components, constraints, conditions
        As in `CCA`.
    distance, transformation, margins, min_frequency, absent, save_table
        As in `PCoA`.

    Attributes
    ----------
    rows_, fitted_rows_, centroids_, correlations_, vif_, inertia_, r_squared_, residual_spectrum_
        As in `RDA`. The spectra hold the positive eigenvalues, and the inertias count the negative ones too.
    columns_ : Points
        Each column at its covariances with the standard fitted rows, scaled as in `PCoA`.

    Examples
    --------
    >>> import ordinate
    >>> plants, sites = ordinate.datasets.load("dune"), ordinate.datasets.load("dune_sites")
    >>> test = ordinate.permutation_test(ordinate.DbRDA(constraints=["Management"]), plants, sites, by="model")
    >>> test.table.loc["model", ["F", "r_squared"]].astype(float).round(3).tolist()
    [2.767, 0.342]
    """

    title = "Distance-based redundancy analysis"

    n_components: int | None = 2
    _: KW_ONLY
    constraints: Any = None
    conditions: Any = None
    distance: str = "braycurtis"
    transformation: str | None = None
    margins: str = "auto"
    min_frequency: float | None = None
    absent: str = "error"
    save_table: bool = False

    def _ordinate(self, read: Compared, canonical: Canonical) -> Ordination:
        fit, own = super()._ordinate(read, canonical), slice(canonical.held, None)
        return fit.adding(negative_eigenvalues(np.linalg.eigvalsh(canonical.products[own, own])[0], fit))

    def _with_rows(self, fit: Ordination, points: dict[str, Points], read: Compared, conditions: Matrix) -> Ordination:
        return fit.adding(lone_rows(fit, points, read.space.shares), individuals=points)
