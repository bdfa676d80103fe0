"""From the maps of many resamples to each point's spread."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.ordination.points import Points, dims
from ordinate.resample.draws import Plan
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


def spread(plan: Plan, points: Points, base: Vector, p_values: Vector, covariances: Matrix, units: Vector) -> Spread:
    """`units` is the variance, on each axis, of a point with a base of one."""
    # A few rows cannot show their own spread, and one has none, so each point borrows some of the usual spread.
    size = base[:, None, None]
    borrowed = _BORROWED_ROWS * np.diag(units[:REGION_AXES]) / size
    covariances = (size * covariances + borrowed) / (size + _BORROWED_ROWS - 1)
    columns = {"base": np.rint(base).astype(np.int64), "cos2": points.cos2.sum(axis=1).to_numpy()}
    columns |= {"distinct": p_values <= 1 - plan.level + 1e-12, "p_value": p_values}
    return Spread(pd.DataFrame(columns, points.labels), points.coordinates[:, :REGION_AXES], covariances)


def outcome(plan: Plan, spreads: dict[str, Spread], components: pd.DataFrame | None, cosines: Matrix) -> Bootstrap:
    stability = pd.Series(np.abs(cosines).mean(axis=0), dims(cosines.shape[1]), name="stability")
    return Bootstrap(spreads, components, stability, plan.level, len(cosines))
