"""From the maps of many resamples to each point's spread."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, chdtri, fdtri

from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.messages import InputError, Words
from ordinate.ordination.points import Points, dims
from ordinate.resample.draws import Resampling
from ordinate.show.regions import Bootstrap, Spread

REGION_AXES = 10
"""Regions are kept for this many axes, since each point holds their square."""
_BORROWED_ROWS = 4


def aligned(moved: Matrix, target: Matrix, masses: Vector) -> Matrix:
    """Each map of a stack, turned or mirrored to lie closest to `target`. Absent points are NaN, and stay so."""
    left, _, right = np.linalg.svd(np.nan_to_num(moved).mT @ (target * masses[:, None]))
    return np.asarray(moved @ (left @ right))


@dataclass(frozen=True)
class Moves:
    """Sums over some resamples."""

    squares: Matrix
    present: Vector
    cosines: Matrix

    @classmethod
    def of(cls, maps: Matrix, target: Matrix, masses: Vector, cosines: Matrix) -> "Moves":
        moves = (aligned(maps, target, masses) - target)[:, :, :REGION_AXES].transpose(1, 0, 2)
        present = np.isfinite(moves[:, :, 0]).sum(axis=1)
        moves = np.nan_to_num(moves)
        return cls(moves.mT @ moves, present, cosines)


def pooled(parts: Iterable[Moves]) -> tuple[Matrix, Matrix]:
    """Each point's mean square of moves, and every resample's cosines."""
    squares, present, cosines = np.zeros(1), np.zeros(1), []
    for part in parts:
        squares, present = squares + part.squares, present + part.present
        cosines.append(part.cosines)
    return ratio(squares, present[:, None, None]), np.concatenate(cosines)


def require_fitted(count: int, resampling: Resampling, cause: Words) -> None:
    """Regions from the resamples that happened to fit would be too small, if many did not."""
    if count < 0.9 * resampling.count:
        raise InputError.of("Only {:,} of {:,} resamples could be fitted: {}", count, resampling.count, cause)


@dataclass(frozen=True)
class Base:
    """What each of some points rests on."""

    counts: Vector
    sizes: Vector
    """The number of equal, independent observations that would be as good."""
    freedom: float = np.inf
    """Of the design, whose few clusters show their own spread only roughly."""


def widening(freedom: Vector | float, axes: int, level: float) -> Vector:
    """Hotelling's squared radius over that of a spread that is known."""
    below = np.clip(freedom - axes + 1, 2.0, 1e9)
    return np.asarray(axes * (below + axes - 1) / below * fdtri(axes, below, level) / chdtri(axes, 1 - level))


class Spreads:
    """Gathers each set of points' regions and verdicts."""

    def __init__(self, resampling: Resampling, independent: str) -> None:
        self.resampling, self.independent, self.spreads = resampling, independent, dict[str, Spread]()

    def add(self, name: str, points: Points, base: Base, moves: Matrix, units: Vector, p_values: Vector | None) -> None:
        """`units` is the variance of a point with a base of one. With no `p_values`, they come from the regions."""
        # A few rows cannot show their own spread, and one has none, so each point borrows some of the usual spread.
        size, centres = np.maximum(base.sizes, 1e-9)[:, None, None], points.coordinates[:, :REGION_AXES]
        covariances = (size * moves + _BORROWED_ROWS * np.diag(units[:REGION_AXES]) / size) / (
            size + _BORROWED_ROWS - 1
        )
        covariances *= widening(base.freedom, 2, self.resampling.level)
        if p_values is None:
            # A supplementary point did not shape the axes, so its distance from the origin is a fair test.
            squared = np.einsum("pa,pab,pb->p", centres, np.linalg.pinv(covariances), centres)
            p_values = np.minimum(len(points) * chdtrc(centres.shape[1], squared), 1.0)
        distinct = p_values <= 1 - self.resampling.level + 1e-12
        columns = {"base": np.rint(base.counts).astype(np.int64), "cos2": points.cos2.sum(axis=1).to_numpy()}
        table = pd.DataFrame(columns | {"distinct": distinct, "p_value": p_values}, points.labels)
        self.spreads[name] = Spread(table.iloc[:, :2] if np.isnan(p_values).all() else table, centres, covariances)

    def result(self, cosines: Matrix, components: pd.DataFrame | None = None) -> Bootstrap:
        stability = pd.Series(np.abs(cosines).mean(axis=0), dims(cosines.shape[1]), name="stability")
        return Bootstrap(self.spreads, components, stability, self.resampling.level, len(cosines), self.independent)
