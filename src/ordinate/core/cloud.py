"""Rows as weighted, labelled points in a geometry: what pair weights act on."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np

from ordinate.core.arrays import Codes, Matrix, Rows, Vector, spans
from ordinate.core.tables import CELLS_PER_BLOCK, Table


@dataclass(frozen=True)
class Classes:
    """The classes of the rows. Unlabelled rows form one class."""

    labels: tuple[Hashable, ...]
    sizes: Vector
    """The summed weight of each."""
    self_pairs: Vector
    """The part of a size's square that pairs a row with itself."""

    @property
    def pairs(self) -> Vector:
        """The summed weight of the pairs inside each."""
        pairs = (self.sizes**2 - self.self_pairs) / 2
        return np.where(pairs > 1e-14 * self.sizes**2, pairs, 0.0)


@dataclass(frozen=True)
class Sample:
    """Rows with all that is known of each."""

    table: Table
    weights: Vector | None
    codes: Codes
    """Each row's class."""
    target: Vector | None
    """y, where pair weights read more of it than the classes."""


@dataclass(frozen=True)
class Cloud(Sample):
    """The points (row - centre) * scale."""

    classes: Classes
    centre: Vector
    scale: Vector
    split: int | None = field(default=None, kw_only=True)
    """If set, only the pairs with one row on each side of this position count."""

    def points(self, rows: Rows) -> Matrix:
        return self.table.take(rows).less(self.centre) * self.scale

    def encoded(self, rows: Rows) -> Matrix:
        """The points as a user knows them: not centred."""
        return self.table.take(rows).less(0.0) * self.scale

    def differences(self, i: Codes, j: Codes) -> Matrix:
        """Taken before centring and scaling, which would round away the digits in which close rows differ."""
        gaps = self.table.take(i).less(0.0)
        gaps -= self.table.take(j).less(0.0)
        gaps *= self.scale
        return gaps

    def pair_blocks(self, count: int) -> list[slice]:
        """Parts of a list of pairs, each small enough to hold the differences of."""
        return spans(count, max(64, CELLS_PER_BLOCK // 4 // len(self.scale)))


@dataclass(frozen=True)
class SpanCloud(Cloud):
    """A cloud with more columns than rows, written in an orthonormal basis of the space that its rows span."""

    source: Cloud
    project: Callable[[Matrix], Matrix]

    def encoded(self, rows: Rows) -> Matrix:
        return self.source.encoded(rows)

    def differences(self, i: Codes, j: Codes) -> Matrix:
        return self.project(self.source.differences(i, j))

    def pair_blocks(self, count: int) -> list[slice]:
        return self.source.pair_blocks(count)
