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
from ordinate.pairs.edges import edge_scatter
from ordinate.pairs.scaled_rows import Classes, ScaledRows
from ordinate.pairs.weights import PairWeights


def has_target(labels: tuple[object, ...]) -> bool:
    """Rows with no label form the last class."""
    return labels[-1] == MISSING


@dataclass(repr=False, eq=False)
class Domains(ClassWeights):
    """Labelled rows are weighted by `classes` with half its attraction. The others add beta times their covariance."""

    classes: Generalized
    beta: float

    @property
    def attracts(self) -> bool:
        return self.classes.attracts

    def of_classes(self, classes: Classes) -> ClassPairs:
        count = len(classes.labels) - has_target(classes.labels)
        labelled = Classes(classes.labels[:count], classes.sizes[:count], classes.self_pairs[:count])
        source = self.classes.of_classes(labelled)
        within = np.append(source.within, ratio(self.beta, classes.pairs[count:])) / 2
        return ClassPairs(classes.sizes, within, np.pad(source.between, (0, len(within) - count)))


@dataclass(repr=False, eq=False)
class Neighbours(PairWeights):
    """Pairs each unlabelled row with its nearest labelled ones. The weights of all these pairs sum to 1."""

    targets: Codes
    nearest: Codes

    def scatter(self, scaled: ScaledRows) -> Matrix:
        i, j = np.repeat(self.targets, self.nearest.shape[1]), self.nearest.ravel()
        # A pair counts for its unlabelled row's weight alone.
        weights = np.ones(len(j)) if scaled.weights is None else 1 / scaled.weights[j]
        return edge_scatter(scaled, i, j, weights / (self.nearest.shape[1] * scaled.classes.sizes[-1]))


@dataclass(frozen=True)
class Adaptation(Criterion):
    """The scatter under `kind`, less gamma times that of the neighbours, which are found again on each map."""

    gamma: float
    tca: float
    neighbours: int
    rounds: int

    has_summary = False

    def _iterates(self, rows: Rows) -> bool:
        return not has_target(rows.classes.levels) and super()._iterates(rows)

    def _in_basis(self, span: Span) -> Axes:
        if not has_target(span.triplet.sums.classes.levels):
            return super()._in_basis(span)
        [fixed], scaled = span.estimates(self.kind), span.scaled_rows
        if self.tca:
            sums, sizes = scaled.class_sums * scaled.scale, scaled.classes.sizes
            gap = span.basis.T @ (sums[-1] / sizes[-1] - sums[:-1].sum(axis=0) / sizes[:-1].sum())
            return span.axes(decompose(fixed - self.tca * np.outer(gap, gap), self.count))
        if not self.gamma:
            return span.axes(decompose(fixed, self.count))
        is_target = scaled.codes == len(scaled.classes.labels) - 1
        targets, sources = np.flatnonzero(is_target), np.flatnonzero(~is_target)
        if len(sources) < self.neighbours:
            labelled = counted(len(sources), "labelled row")
            raise DegenerateError.of(
                "{option:n_neighbors} is {:,}, but there are {}. Lower it.", self.neighbours, labelled
            )
        points, nearest = scaled.table.centred(scaled.centre)[0] @ sparse.diags_array(scaled.scale), None
        for solved in range(1, self.rounds + 1):
            found = sources[_nearest(points[sources], points[targets], self.neighbours)]
            if nearest is not None and np.array_equal(found, nearest):
                break
            nearest = found
            [pull] = span.estimates(Neighbours(targets, nearest))
            axes = replace(span.axes(decompose(fixed - self.gamma * pull, self.count)), figures={"n_iter": solved})
            points = scaled.table.times(scaled.centre, axes.coefficients[:, : self.count])
        return axes


def _nearest(among: Matrix | sparse.csr_array, points: Matrix | sparse.csr_array, count: int) -> Codes:
    from sklearn.neighbors import NearestNeighbors  # It is slow to import.

    return np.sort(NearestNeighbors(n_neighbors=count).fit(among).kneighbors(points, return_distance=False), axis=1)
