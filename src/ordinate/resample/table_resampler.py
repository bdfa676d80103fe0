"""The bootstrap of a table's map, however the table is drawn again."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ordinate.caching import cached_property
from ordinate.data.contingency import Contingency
from ordinate.data.frames import Frame
from ordinate.linalg.arrays import Mask, Matrix, Vector, ratio
from ordinate.linalg.tables import dense
from ordinate.ordination.result import Ordination
from ordinate.resample.draws import Random, Resampling
from ordinate.resample.random_tables import Tables, batch_size, dense_if_small
from ordinate.resample.significance import PermutationTest
from ordinate.resample.spreads import Base, Moves, Spreads, pooled
from ordinate.resample.table_axes import Solved, solved
from ordinate.show.regions import Bootstrap

SIDES = ("rows", "columns", "supplementary_rows", "supplementary_columns")


@dataclass(frozen=True)
class TableResampler(ABC):
    ordination: Ordination
    table: Contingency
    frame: Frame

    @property
    @abstractmethod
    def independent(self) -> str:
        """What is taken to be independent."""

    @abstractmethod
    def test(self, resampling: Resampling) -> PermutationTest: ...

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

    def bootstrap(self, resampling: Resampling) -> Bootstrap:
        bases, fit = self._bases(), self.ordination
        sides = {name: fit.points[name] for name in SIDES if name in bases and name in fit.points}
        target = np.vstack([side.coordinates for side in sides.values()])
        masses = np.concatenate([side.weights * (not side.is_supplementary) for side in sides.values()])
        vectors = fit.projection.vectors[self.chosen[1]]

        def moves(size: int, stream: Random) -> Moves:
            active, *supplementary = self._draw(size, stream)
            found = solved(active, *self.chosen, fit.count)
            maps = dict(zip(SIDES, self._maps(found, supplementary), strict=True))
            cosines = (found.standard[1] * np.sqrt(found.masses[1][:, self.chosen[1], None]) * vectors).sum(axis=1)
            return Moves.of(np.hstack([maps[name] for name in sides]), target, masses, cosines)

        covariances, cosines = pooled(resampling.batches("Resampling", moves, self._batch))
        distinct = dict(zip(SIDES, np.split(self._distinct(resampling), [self.chosen[0].sum()]), strict=False))
        spreads = Spreads(resampling, self.independent)
        parts = np.split(covariances, np.cumsum([len(side) for side in sides.values()]))
        for (name, side), part in zip(sides.items(), parts, strict=False):
            # One count lies at a standard coordinate of the other side, whose variance is 1.
            spreads.add(name, side, bases[name], part, np.ones(fit.count), distinct.get(name))
        return spreads.result(cosines)

    def _maps(self, found: Solved, supplementary: list[Matrix]) -> Iterator[Matrix]:
        """The principal coordinates of each of SIDES, with NaN for a line that has no counts."""
        for standard, masses, chosen in zip(found.standard, found.masses, self.chosen, strict=True):
            yield np.where(masses[:, chosen, None], standard * np.sqrt(found.eigenvalues)[:, None], np.nan)
        for lines, other in zip(supplementary, (1, 0), strict=True):
            totals = lines.sum(axis=2, keepdims=True)
            offsets = (ratio(lines, totals) - found.masses[other][:, None])[:, :, self.chosen[other]]
            yield np.where(totals, offsets @ found.standard[other], np.nan)
