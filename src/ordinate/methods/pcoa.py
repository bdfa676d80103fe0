"""Principal coordinates analysis."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from ordinate.linalg.arrays import ratio
from ordinate.linalg.threads import own_threads
from ordinate.messages import InputError, Option, Phrase
from ordinate.methods.distance_method import DistanceMethod, negative_eigenvalues
from ordinate.methods.method import view
from ordinate.ordination.gram_space import GramSpace
from ordinate.ordination.notices import lone_points
from ordinate.ordination.points import by_axis
from ordinate.ordination.result import too_few_axes
from ordinate.resample.draws import Sampling
from ordinate.resample.resampler import Resampler
from ordinate.show.description import Description
from ordinate.show.maps.layers import Layout
from ordinate.show.maps.triplots import distance_map


@dataclass(repr=False, eq=False)
class PCoA(DistanceMethod):
    """Gower's principal coordinates analysis, or classical scaling: the map that best keeps the rows' distances.

    The axes are the eigenvectors of -J D² J / (2n), where J centres. Negative eigenvalues are not corrected.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. None keeps all with a positive eigenvalue.
    distance : {"braycurtis", "jaccard", "hellinger", "aitchison", "euclidean", "precomputed"}, default "braycurtis"
        Jaccard's is of presences, and Aitchison's of the counts plus 1. With "precomputed", X holds the distances, and
        `transform` takes those of new rows to the fitted ones. That and the first two take up to 30,000 rows.
    transformation, margins, min_frequency, absent
        As in `CA`. Use the transformation "profile" where the rows' totals mean nothing, as for sequence reads.
    save_table : bool, default False
        Whether `save` writes the fitted rows too. Under Bray-Curtis, Jaccard and given distances, a saved model needs
        them to place new rows.

    Attributes
    ----------
    rows_ : Points
        The fitted rows. They are individuals, which `save` leaves out.
    correlations_ : DataFrame
        The correlations of the columns, as the distance codes them, with the axes.
    columns_ : Points
        Each column at its covariances with the standard rows. Under Bray-Curtis and Jaccard, the table is first scaled
        to the inertia of the distances.

    Examples
    --------
    >>> import ordinate
    >>> ordinate.PCoA().fit(ordinate.datasets.load("dune")).explained_variance_ratio_.round(3)
    array([0.399, 0.238])
    """

    n_components: int | None = 2
    _: KW_ONLY
    distance: str = "braycurtis"
    transformation: str | None = None
    margins: str = "auto"
    min_frequency: float | None = None
    absent: str = "error"
    save_table: bool = False

    correlations_ = view(lambda fit: fit.signed_tables["correlations"])

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes of the distances between the rows of X. y is ignored."""
        _, read = self.explained(X)
        with own_threads():
            space, spectrum = read.space, read.space.principal_axes(self.n_components)
            standard = space.coordinates(spectrum.vectors) / np.sqrt(spectrum.leading)
            fit = read.mapped(spectrum, spectrum.vectors, standard, standard[:, :0])
            lowest = space.lowest_eigenvalue(fit.eigenvalues[-1]) if isinstance(space, GramSpace) else 0.0
            rows, columns = fit.projection.points(read.rows), fit.points["columns"]
        correlations = by_axis(ratio(columns.coordinates, np.sqrt(columns.squared_distances)[:, None]), columns.labels)
        notices = [*read.notices, *too_few_axes(self.n_components, fit.count), *negative_eigenvalues(lowest, fit)]
        notices += lone_points(standard, space.shares)
        self._keep(fit.adding(notices, individuals={"rows": rows}, signed_tables={"correlations": correlations}))
        return self

    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> Resampler:
        raise InputError.of(
            "PCoA's axes have no test, since any distances have a best map. Test what explains the rows with {}, or "
            "outside variables on this map with {}.",
            Phrase("DbRDA", Option("constraints")),
            Phrase("ordinate.associate", Option("outside")),
        )

    def description(self) -> Description:
        fit = self.ordination_
        assert fit.size
        return Description(
            "Principal coordinates analysis",
            [f"{self._size(fit.size.rows)}.", *self._transformation_remarks()],
            {"correlations": "Correlations of the columns with the axes"},
            axis_sentences=[f"The total inertia is {fit.total:.6g}.", *self._column_remarks()],
            has_test=False,
        )

    def layout(self, X: Any, y: Any, sample_weight: Any, scaling: str, named: bool, anonymous: bool) -> Layout:
        if scaling != "symmetric":
            raise InputError.of("A map of distances has one scale. Leave {option:scaling} out.")
        if X is None:
            rows, labels = self._fitted_rows(y)
        else:
            rows, labels = self.ordination_.projection.points(coded := self.coded(X)), coded.frame.rows
        if rows is None and not len(self.columns_):
            raise InputError("A saved map of given distances holds nothing to draw. Pass the distances as X.")
        return distance_map(self.ordination_, rows, y, labels, named, anonymous)
