"""Neighbourhood components: shrunken discriminant axes, improved until a row's neighbours are of its own class.

The objective is that of Goldberger, Roweis, Hinton and Salakhutdinov (2004), with a ridge penalty.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, members, ratio
from ordinate.linalg.eigen import padded
from ordinate.linalg.tables import membership

SHRINKAGES = np.array([0.9, 0.5, 0.2, 0.05, 0.01, 1e-3, 1e-5])
MOST_PAIRED_ROWS = 2_000
_ENOUGH_JUDGED = 600
"""So many held-out rows give an accuracy to two points, so no more folds are needed to choose the shrinkage."""
_STEPS = 20
_FLOOR = 0.02
"""This is added to each row's chance of a right neighbour, so that a mislabelled row cannot steer the map."""
_PENALTY = 0.7
"""The ridge penalty is this times the effective number of columns, over the effective number of rows."""
_FEWEST_OF_A_CLASS = 20


@dataclass(frozen=True)
class LabelledPoints:
    """Weighted points near the origin, with their classes. Points of one unit are not each other's neighbours."""

    points: Matrix
    weights: Vector
    codes: Codes
    units: Codes

    def take(self, rows: Codes, factors: Vector | float = 1.0) -> "LabelledPoints":
        return LabelledPoints(self.points[rows], self.weights[rows] * factors, self.codes[rows], self.units[rows])

    def sums(self, classes: int) -> tuple[Vector, Matrix, Matrix]:
        """Give each class's weight, its weighted sum of points, and the weighted sum of x x' over all points."""
        rooted = self.points * np.sqrt(self.weights)[:, None]
        by_class = membership(self.codes, self.weights, classes) @ self.points
        return np.bincount(self.codes, self.weights, classes), by_class, rooted.T @ rooted


@dataclass(frozen=True)
class _Discriminants:
    """The within-class covariance W by its eigenvalues and eigenvectors, and the class means in their basis."""

    variances: Vector
    basis: Matrix
    means: Matrix
    """Centred, and times the root of their class's share, so that their cross product is the covariance between."""

    @classmethod
    def of(cls, sizes: Vector, by_class: Matrix, second: Matrix) -> "_Discriminants":
        present, total = sizes > 0, sizes.sum()
        means, shares = by_class[present] / sizes[present, None], sizes[present] / total
        variances, basis = np.linalg.eigh((second - by_class[present].T @ means) / total)
        # Classes that are single points still need a unit of length.
        variances = np.maximum(variances, 1e-12 * np.trace(second) / total / len(second) + np.finfo(float).tiny)
        return cls(variances, basis, (means - shares @ means) @ basis * np.sqrt(shares)[:, None])

    def whitening(self, shrinkage: float) -> Vector:
        """Give the eigenvalues of ((1 - g) W + g tr(W) / m I) to the power -1/2, for the shrinkage g and m columns."""
        return np.asarray(((1 - shrinkage) * self.variances + shrinkage * self.variances.mean()) ** -0.5)

    def axes(self, whitening: Vector, count: int) -> Matrix:
        """Find the leading eigenvectors of the whitened covariance between classes. K classes have at most K - 1."""
        directions = np.linalg.svd(self.means * whitening, full_matrices=False)[2]
        return np.asarray(directions[: min(count, max(1, len(self.means) - 1))].T)


def drawn_by_class(codes: Codes, most: int, random: np.random.Generator) -> tuple[Codes, Vector]:
    """Draw about `most` rows, in proportion but with enough of a rare class. Give how many each stands for, too."""
    if len(codes) <= most:
        return np.arange(len(codes)), np.ones(len(codes))
    sizes = np.bincount(codes)
    fewest = np.clip(most // len(sizes), 2, _FEWEST_OF_A_CLASS)
    counts = np.minimum(sizes, np.maximum(sizes * most // len(codes), fewest))
    groups = zip(members(codes, len(sizes)), counts, strict=True)
    drawn = np.sort(np.concatenate([random.choice(rows, count, replace=False) for rows, count in groups]))
    return drawn, ratio(sizes, counts)[codes[drawn]]


def neighbourhood_axes(
    rows: LabelledPoints, count: int, folds: Sequence[Codes], neighbours: int, random: np.random.Generator
) -> tuple[Matrix, float]:
    """Give `count` axes, whose lengths matter, and the shrinkage that was chosen by holding out each of `folds`."""
    sums = rows.sums(rows.codes.max() + 1)
    paired, factors = drawn_by_class(rows.codes, MOST_PAIRED_ROWS, random)
    shrinkage = _chosen_shrinkage(rows, sums, folds, paired, count, neighbours)
    discriminants = _Discriminants.of(*sums)
    whitening, order = discriminants.whitening(shrinkage), np.argsort(rows.codes[paired], kind="stable")
    sample, to_white = rows.take(paired[order], factors[order]), discriminants.basis * whitening
    white = LabelledPoints(sample.points @ to_white, sample.weights / sample.weights.sum(), sample.codes, sample.units)
    starts = _starts(discriminants.axes(whitening, count), white, count)
    penalty = _PENALTY * (discriminants.variances @ whitening**2) * (white.weights @ white.weights)
    return to_white @ _ascended(starts, white, penalty), shrinkage


def _chosen_shrinkage(
    rows: LabelledPoints,
    sums: tuple[Vector, Matrix, Matrix],
    folds: Sequence[Codes],
    paired: Codes,
    count: int,
    neighbours: int,
) -> float:
    """Take the largest shrinkage whose discriminant axes class held-out rows within a standard error of the best."""
    from ordinate.linalg.kernels.neighbours import nearest_classes

    sample, right = rows.take(paired), np.zeros((len(SHRINKAGES), len(paired)))
    is_judged = np.zeros(len(paired), dtype=bool)
    for held in folds:
        if is_judged.sum() >= _ENOUGH_JUDGED:
            break
        if (is_held := np.isin(paired, held)).all():
            continue
        is_judged |= is_held
        of_held = rows.take(held).sums(len(sums[0]))
        sizes, by_class, second = (whole - part for whole, part in zip(sums, of_held, strict=True))
        is_left = np.bincount(np.delete(rows.codes, held), minlength=len(sizes)) > 0
        found = _Discriminants.of(sizes * is_left, by_class, second)
        axes = [found.axes(scale, count) * scale[:, None] for scale in map(found.whitening, SHRINKAGES)]
        places, codes = sample.points @ (found.basis @ np.hstack(axes)), sample.codes[~is_held]
        maps = (np.hsplit(places[side], len(SHRINKAGES)) for side in (~is_held, is_held))
        for at, (reference, judged) in enumerate(zip(*maps, strict=True)):
            order = np.argsort(reference[:, 0])
            guesses = nearest_classes(reference[order], codes[order], judged.copy(), min(neighbours, len(codes)))
            right[at, is_held] = guesses == sample.codes[is_held]
    shares = ratio(sample.weights * is_judged, sample.weights @ is_judged)
    best = (accuracies := right @ shares).max()
    error = np.sqrt(best * abs(1 - best) * (shares @ shares))
    return float(SHRINKAGES[np.argmax(accuracies >= best - error - 1e-12)])


def _starts(discriminant: Matrix, white: LabelledPoints, count: int) -> list[Matrix]:
    """Give the discriminant axes, and those along which the classes differ most in spread, as a ring and its core do.

    The second are the leading eigenvectors of the weighted sum of (C_k - C)², for the classes' covariances C_k and
    their mean C. Where the discriminant axes are too few, such directions at right angles to them fill the gap.
    """
    sizes, offsets = np.bincount(white.codes, white.weights), []
    for size, rows in zip(sizes, members(white.codes, len(sizes)), strict=True):
        points, weights = white.points[rows], white.weights[rows]
        offsets.append((points - weights @ points / size) * np.sqrt(weights)[:, None])

    def by_spread(offsets: list[Matrix], count: int) -> Matrix:
        # A class's cross product is its share times C_k. With few rows, its square is quicker from the inside out.
        pooled = (stacked := np.vstack(offsets)).T @ stacked
        images = [np.linalg.multi_dot([one, one.T, one]) / size for one, size in zip(offsets, sizes, strict=True)]
        return np.asarray(np.linalg.eigh(stacked.T @ np.vstack(images) - pooled @ pooled)[1][:, : -count - 1 : -1])

    if lacking := count - discriminant.shape[1]:
        rest = np.linalg.qr(discriminant, mode="complete")[0][:, discriminant.shape[1] :]
        discriminant = np.hstack([discriminant, rest @ by_spread([one @ rest for one in offsets], lacking)])
    return [discriminant, by_spread(offsets, count)]


def _ascended(starts: list[Matrix], white: LabelledPoints, penalty: float) -> Matrix:
    """Climb f(V) = sum of w_i log(p_i + floor) - penalty |V|², where p_i is row i's chance of a right neighbour.

    The weights sum to 1, and the rows are sorted by class. The climb is from the highest start. A step that raises f
    is taken, and the next is longer.
    """
    from ordinate.linalg.kernels.neighbours import soft_neighbours

    count, weights = starts[0].shape[1], (white.weights * len(white.weights)).astype(np.float32)
    units, bounds = white.units.astype(np.int32), np.cumsum([0, *np.bincount(white.codes)])

    def objective(axes: Matrix) -> tuple[float, Matrix]:
        places = np.ascontiguousarray(padded(white.points @ axes, count + count % 2).T, dtype=np.float32)
        total, by_place = soft_neighbours(places, weights, units, bounds, _FLOOR)
        gradient = (by_place[:count].astype(np.float64) @ white.points).T / len(weights)
        return total / len(weights) - penalty * np.vdot(axes, axes), gradient - penalty * axes

    axes, (height, gradient) = max(((start, objective(start)) for start in starts), key=lambda pair: pair[1][0])
    step = 1.0
    for _ in range(_STEPS):
        tried = axes + step * gradient
        if (there := objective(tried))[0] > height:
            axes, (height, gradient), step = tried, there, 1.5 * step
        else:
            step /= 3
    return axes
