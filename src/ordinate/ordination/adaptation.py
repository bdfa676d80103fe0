"""Domain adaptation PCA's axes: classes apart, unlabelled rows spread out, and each drawn to labelled ones."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ordinate.data.categories import MISSING
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Codes, Matrix, ratio
from ordinate.linalg.eigen import decompose
from ordinate.messages import DegenerateError, counted
from ordinate.ordination.criterion import Criterion
from ordinate.ordination.span import Span
from ordinate.ordination.triplet import Axes
from ordinate.pairs.class_scatter import ClassPairs
from ordinate.pairs.classes import ClassWeights, Generalized
from ordinate.pairs.cloud import Classes, Cloud
from ordinate.pairs.edges import edge_scatter
from ordinate.pairs.weights import PairWeights


def has_target(labels: tuple[object, ...]) -> bool:
    """Rows with no label form the last class."""
    return labels[-1] == MISSING


@dataclass(repr=False, eq=False)
class Domains(ClassWeights):
    """Among labelled rows, `classes` with half its attraction. Among the others, beta times their covariance."""

    classes: Generalized
    beta: float

    @property
    def attracts(self) -> bool:
        return self.classes.attracts

    def of_classes(self, classes: Classes) -> ClassPairs:
        count = len(classes.labels) - has_target(classes.labels)
        source = self.classes.of_classes(
            Classes(classes.labels[:count], classes.sizes[:count], classes.self_pairs[:count])
        )
        within = np.append(source.within, ratio(self.beta, classes.pairs[count:])) / 2
        return ClassPairs(classes.sizes, within, np.pad(source.between, (0, len(within) - count)))


@dataclass(repr=False, eq=False)
class Neighbours(PairWeights):
    """Each unlabelled row with some labelled ones. The weights of all these pairs sum to 1."""

    targets: Codes
    nearest: Codes

    def scatter(self, cloud: Cloud) -> Matrix:
        i, j = np.repeat(self.targets, self.nearest.shape[1]), self.nearest.ravel()
        # A pair counts for its unlabelled row's weight alone.
        weights = np.ones(len(j)) if cloud.weights is None else 1 / cloud.weights[j]
        return edge_scatter(cloud, i, j, weights / (self.nearest.shape[1] * cloud.classes.sizes[-1]))


@dataclass(frozen=True)
class Adaptation(Criterion):
    """The scatter under `kind`, less gamma times that of the neighbours, which are found again on each map."""

    gamma: float
    tca: float
    neighbours: int
    rounds: int

    @property
    def has_summary(self) -> bool:
        return False

    def merges(self, rows: Rows) -> bool:
        return False

    def _iterates(self, rows: Rows) -> bool:
        return not has_target(rows.classes.levels) and super()._iterates(rows)

    def _in_basis(self, span: Span) -> Axes:
        if not has_target(span.triplet.sums.classes.levels):
            return super()._in_basis(span)
        [fixed], cloud = span.estimates(self.kind), span.cloud
        if self.tca:
            sums, sizes = cloud.class_sums * cloud.scale, cloud.classes.sizes
            gap = span.basis.T @ (sums[-1] / sizes[-1] - sums[:-1].sum(axis=0) / sizes[:-1].sum())
            return self._axes(span, fixed - self.tca * np.outer(gap, gap))
        if not self.gamma:
            return self._axes(span, fixed)
        is_target = cloud.codes == len(cloud.classes.labels) - 1
        targets, sources = np.flatnonzero(is_target), np.flatnonzero(~is_target)
        if len(sources) < self.neighbours:
            labelled = counted(len(sources), "labelled row")
            raise DegenerateError.of(
                "{option:n_neighbors} is {:,}, but there are {}. Lower it.", self.neighbours, labelled
            )
        points, nearest = cloud.table.centred(cloud.centre)[0] @ sparse.diags_array(cloud.scale), None
        for solved in range(1, self.rounds + 1):
            found = sources[_nearest(points[sources], points[targets], self.neighbours)]
            if nearest is not None and np.array_equal(found, nearest):
                break
            nearest = found
            [pull] = span.estimates(Neighbours(targets, nearest))
            axes = replace(self._axes(span, fixed - self.gamma * pull), figures={"n_iter": solved})
            points = cloud.table.times(cloud.centre, axes.coefficients[:, : self.count])
        return axes

    def _axes(self, span: Span, scatter: Matrix) -> Axes:
        spectrum = decompose(scatter, self.count)
        return Axes(span.triplet, spectrum.values, span.basis @ spectrum.vectors, np.abs(spectrum.values).sum())


def _nearest(among: Matrix | sparse.csr_array, points: Matrix | sparse.csr_array, count: int) -> Codes:
    from sklearn.neighbors import NearestNeighbors  # It is slow to import.

    return np.sort(NearestNeighbors(n_neighbors=count).fit(among).kneighbors(points, return_distance=False), axis=1)
