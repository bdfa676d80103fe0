"""The bootstrap of a table's map, however the table is drawn again."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ordinate.caching import cached_property
from ordinate.data.contingency import Contingency
from ordinate.data.frames import Frame
from ordinate.linalg.arrays import Mask, Matrix, Vector, ratio
from ordinate.linalg.tables import dense
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination
from ordinate.resample.draws import Random, Resampling
from ordinate.resample.random_tables import Tables, batch_size, dense_if_small
from ordinate.resample.resampler import Base, PointSet, Resampler, Solution
from ordinate.resample.table_axes import Solved, solved

SIDES = ("rows", "columns", "supplementary_rows", "supplementary_columns")


@dataclass(frozen=True)
class TableResampler(Resampler):
    ordination: Ordination
    table: Contingency
    frame: Frame

    @abstractmethod
    def _draw(self, size: int, random: Random) -> tuple[Tables, Matrix, Matrix]:
        """Resamples of the active table, and of both parts of `_supplementary`."""

    @abstractmethod
    def _bases(self) -> dict[str, Base]:
        """Of each set of points that gets regions."""

    @abstractmethod
    def _distinct(self, resampling: Resampling) -> Vector:
        """The p-values of the active rows, then of the active columns."""

    @property
    def chosen(self) -> tuple[Mask, Mask]:
        return self.table.rows.chosen, self.table.columns.chosen

    @cached_property
    def _values(self) -> Tables:
        return dense_if_small(self.table.counts.values)

    @property
    def _batch(self) -> int:
        return batch_size(self._values.shape)

    @cached_property
    def _supplementary(self) -> tuple[Matrix, Matrix]:
        """The supplementary rows, then columns: one row for each, over the other side's active lines."""
        rows, columns = self.table.rows, self.table.columns
        below = self.frame.take(rows.supplementary).numbers(columns.active)
        beside = self.frame.take(rows.active).numbers(columns.supplementary).T
        return dense(below).astype(np.float64), dense(beside).astype(np.float64)

    @cached_property
    def _sides(self) -> dict[str, Points]:
        """The sets of points that get regions."""
        bases, points = self._bases(), self.ordination.points
        return {name: points[name] for name in SIDES if name in bases and name in points}

    @property
    def _sample(self) -> tuple[Solution, Vector]:
        sides = self._sides.values()
        coordinates = np.vstack([side.coordinates for side in sides])
        masses = np.concatenate([side.weights * (not side.is_supplementary) for side in sides])
        return Solution(coordinates, self.ordination.projection.vectors[self.chosen[1]]), masses

    def _resamples(self, size: int, random: Random) -> Solution:
        active, *supplementary = self._draw(size, random)
        found = solved(active, *self.chosen, self.ordination.count)
        maps = dict(zip(SIDES, self._maps(found, supplementary), strict=True))
        vectors = found.standard[1] * np.sqrt(found.masses[1][:, self.chosen[1], None])
        return Solution(np.hstack([maps[name] for name in self._sides]), vectors)

    def _point_sets(self, resampling: Resampling, statistics: list[Matrix]) -> dict[str, PointSet]:
        distinct = dict(zip(SIDES, np.split(self._distinct(resampling), [self.chosen[0].sum()]), strict=False))
        bases, ends = self._bases(), np.cumsum([len(side) for side in self._sides.values()])
        # One count lies at a standard coordinate of the other side, whose variance is 1.
        variances = np.ones(self.ordination.count)
        return {
            name: PointSet(slice(end - len(side), end), bases[name], variances, distinct.get(name))
            for (name, side), end in zip(self._sides.items(), ends, strict=True)
        }

    def _maps(self, found: Solved, supplementary: list[Matrix]) -> Iterator[Matrix]:
        """The principal coordinates of each of SIDES, with NaN for a line that has no counts."""
        for standard, masses, chosen in zip(found.standard, found.masses, self.chosen, strict=True):
            yield np.where(masses[:, chosen, None], standard * np.sqrt(found.eigenvalues)[:, None], np.nan)
        for lines, other in zip(supplementary, (1, 0), strict=True):
            totals = lines.sum(axis=2, keepdims=True)
            offsets = (ratio(lines, totals) - found.masses[other][:, None])[:, :, self.chosen[other]]
            yield np.where(totals, offsets @ found.standard[other], np.nan)
