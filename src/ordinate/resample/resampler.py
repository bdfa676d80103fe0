"""The bootstrap of every method: draw, solve, align, pool, and make regions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ordinate.linalg.arrays import Matrix, Positions, Vector, ratio
from ordinate.messages import DegenerateError, InputError, Words
from ordinate.ordination.points import Points, dims
from ordinate.ordination.result import Ordination
from ordinate.resample.draws import Random, Resampling, widening
from ordinate.resample.significance import PermutationTest
from ordinate.show.regions import Bootstrap, Regions

REGION_AXES = 10
"""Regions are kept for this many axes, since each point holds their square."""
_BORROWED_ROWS = 4


@dataclass(frozen=True)
class Solution:
    """What the bootstrap follows of a fit. For a batch of resamples, each array is a stack with one entry for each."""

    coordinates: Matrix
    """The principal coordinates of the points, with NaN for a point that a resample lacks."""
    vectors: Matrix
    """The unit vectors of the axes, one to a column, with zeros for an axis that a resample lacks."""
    statistics: Matrix = field(default_factory=lambda: np.empty(0))
    """Whatever else the resampler wants to keep of every resample."""


@dataclass(frozen=True)
class Base:
    """The observations that each of some points rests on."""

    counts: Vector
    sizes: Vector
    """The number of equal, independent observations that would be as good."""
    freedom: float = np.inf
    """The degrees of freedom of the design, whose few clusters show their own variance only roughly."""


@dataclass(frozen=True)
class PointSet:
    """One of an ordination's sets of points, as the bootstrap needs it to make their regions."""

    positions: Positions
    """Where these points are among the coordinates of a `Solution`."""
    base: Base
    unit_variances: Vector
    """The variance, on each axis, of a point with a base of one."""
    p_values: Vector | None = None
    """Whether each point differs from the average, or NaN if that has no test. With None, the regions tell."""


class _Batch(NamedTuple):
    """Each point's summed squares of moves and the resamples that have it, and what is kept of each resample."""

    squares: Matrix
    present: Vector
    cosines: Matrix
    statistics: Matrix


class Resampler(ABC):
    """A fit with its data. A subclass says how these are drawn again and mapped, and how the axes are tested."""

    ordination: Ordination
    why_fits_fail: ClassVar[Words] = "the rows are too few for this model."

    @abstractmethod
    def test(self, resampling: Resampling) -> PermutationTest: ...

    @property
    @abstractmethod
    def independent(self) -> str:
        """The words for what is taken to be independent."""

    @property
    @abstractmethod
    def _sample(self) -> tuple[Solution, Vector]:
        """The solution of the sample itself, and the weight that each of its points has in the alignment."""

    @abstractmethod
    def _resamples(self, size: int, random: Random) -> Solution:
        """Draw and solve a batch of resamples."""

    @abstractmethod
    def _point_sets(self, resampling: Resampling, statistics: list[Matrix]) -> dict[str, PointSet]:
        """The points that get regions, by their names in the ordination."""

    def _intervals(self, resampling: Resampling, statistics: list[Matrix]) -> pd.DataFrame | None:
        """The components with their intervals, for a method that has them."""
        return None

    @property
    def _batch(self) -> int:
        """How many resamples share a random stream and a thread."""
        return 8

    def bootstrap(self, resampling: Resampling) -> Bootstrap:
        """Each point's region comes from the mean of (y - x)(y - x)', for x its place and y that in a resample."""
        sample, masses = self._sample

        def sums(size: int, random: Random) -> _Batch:
            drawn = self._resamples(size, random)
            moves = aligned(drawn.coordinates, sample.coordinates, masses) - sample.coordinates
            moves = moves[:, :, :REGION_AXES].transpose(1, 0, 2)
            present = np.isfinite(moves[:, :, 0]).sum(axis=1)
            moves = np.nan_to_num(moves)
            return _Batch(moves.mT @ moves, present, (drawn.vectors * sample.vectors).sum(axis=1), drawn.statistics)

        squares, present, by_batch = np.zeros(1), np.zeros(1), []
        statistics: list[Matrix] = []
        for batch in resampling.batches("Resampling", sums, self._batch):
            squares, present = squares + batch.squares, present + batch.present
            by_batch.append(batch.cosines)
            statistics.extend(batch.statistics)
        cosines = np.concatenate(by_batch)
        # Regions from the resamples that happened to fit would be too small, if many did not.
        if len(cosines) < 0.9 * resampling.count:
            template = "Only {:,} of {:,} resamples could be fitted: {}"
            raise InputError.of(template, len(cosines), resampling.count, self.why_fits_fail)
        mean_squares = ratio(squares, present[:, None, None])
        regions = {
            name: _regions(self.ordination.points[name], points, mean_squares[points.positions], resampling.level)
            for name, points in self._point_sets(resampling, statistics).items()
        }
        stability = pd.Series(np.abs(cosines).mean(axis=0), dims(self.ordination.count), name="stability")
        intervals = self._intervals(resampling, statistics)
        return Bootstrap(regions, intervals, stability, resampling.level, len(cosines), self.independent)

    def _one_by_one(self, resample: Callable[[Random], Solution], size: int, random: Random) -> Solution:
        """Make a batch from single resamples. A resample of few rows may have nothing that varies, and is left out."""
        found = []
        for _ in range(size):
            with suppress(DegenerateError):
                found.append(resample(random))
        sample, _ = self._sample
        return Solution(
            np.reshape([one.coordinates for one in found], (len(found), *sample.coordinates.shape)),
            np.reshape([one.vectors for one in found], (len(found), *sample.vectors.shape)),
            np.array([one.statistics for one in found]),
        )


def aligned(maps: Matrix, target: Matrix, masses: Vector) -> Matrix:
    """Turn or mirror each map Y of a stack to lie closest to the target X. Absent points are NaN, and stay so.

    This is Procrustes' solution YUV', where USV' is the singular value decomposition of Y' diag(masses) X.
    """
    left, _, right = np.linalg.svd(np.nan_to_num(maps).mT @ (target * masses[:, None]))
    return np.asarray(maps @ (left @ right))


def _regions(points: Points, of_set: PointSet, mean_squares: Matrix, confidence: float) -> Regions:
    """A point of effective size n has the covariance (n M + 4 U / n) / (n + 3), for M its mean square of moves.

    A few rows cannot show their own variance, and one has none, so each point borrows four rows of typical variance U.
    """
    base, centres, p_values = of_set.base, points.coordinates[:, :REGION_AXES], of_set.p_values
    size = np.maximum(base.sizes, 1e-9)[:, None, None]
    borrowed = _BORROWED_ROWS * np.diag(of_set.unit_variances[:REGION_AXES]) / size
    covariances = (size * mean_squares + borrowed) / (size + _BORROWED_ROWS - 1) * widening(base.freedom, 2, confidence)
    if p_values is None:
        # A supplementary point did not shape the axes, so its distance from the origin is a fair test.
        squared = np.einsum("pa,pab,pb->p", centres, np.linalg.pinv(covariances), centres)
        p_values = np.minimum(len(points) * chdtrc(centres.shape[1], squared), 1.0)
    columns = {"base": np.rint(base.counts).astype(np.int64), "cos2": points.cos2.sum(axis=1).to_numpy()}
    if not np.isnan(p_values).all():
        columns |= {"distinct": p_values <= 1 - confidence + 1e-12, "p_value": p_values}
    return Regions(pd.DataFrame(columns, points.labels), centres, covariances)
