"""The names under which constraint_tests.py knows the bootstrap."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.messages import InputError, Words
from ordinate.ordination.points import Points, dims
from ordinate.resample.draws import Resampling
from ordinate.resample.resampler import REGION_AXES, PointSet, _regions, aligned
from ordinate.resample.resampler import Base as Base
from ordinate.show.regions import Bootstrap, Regions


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


class Spreads:
    """Gathers each set of points' regions and verdicts."""

    def __init__(self, resampling: Resampling, independent: str) -> None:
        self.resampling, self.independent, self.spreads = resampling, independent, dict[str, Regions]()

    def add(self, name: str, points: Points, base: Base, moves: Matrix, units: Vector, p_values: Vector | None) -> None:
        self.spreads[name] = _regions(
            points, PointSet(slice(None), base, units, p_values), moves, self.resampling.level
        )

    def result(self, cosines: Matrix, components: pd.DataFrame | None = None) -> Bootstrap:
        stability = pd.Series(np.abs(cosines).mean(axis=0), dims(cosines.shape[1]), name="stability")
        return Bootstrap(self.spreads, components, stability, self.resampling.level, len(cosines), self.independent)
