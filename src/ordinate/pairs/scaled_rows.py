"""Rows as weighted, labelled points in a geometry: what pair weights act on."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse.linalg import LinearOperator

from ordinate.caching import cached_property
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Codes, Matrix, Positions, Vector, spans
from ordinate.linalg.tables import CELLS_PER_BLOCK, Table, membership, part
from ordinate.linalg.threads import parallel_map


@dataclass(frozen=True)
class Classes:
    """The classes of the rows. Unlabelled rows form one class."""

    labels: tuple[Hashable, ...]
    sizes: Vector
    """The summed weight of each."""
    self_pairs: Vector
    """The part of a size's square that pairs a row with itself."""

    @classmethod
    def of(cls, sums: Sums) -> "Classes":
        return cls(sums.classes.levels, *sums.by_class[1:])

    @property
    def pairs(self) -> Vector:
        """The summed weight of the pairs inside each."""
        pairs = (self.sizes**2 - self.self_pairs) / 2
        return np.where(pairs > 1e-14 * self.sizes**2, pairs, 0.0)


@dataclass(frozen=True)
class ScaledRows:
    """Weighted rows with their classes, which stand for the points (row - centre) * scale."""

    table: Table
    weights: Vector | None
    codes: Codes
    target: Vector | None
    classes: Classes
    centre: Vector
    scale: Vector
    split: int | None = field(default=None, kw_only=True)
    """If set, only the pairs with one row on each side of this position count."""

    def points(self, rows: Positions) -> Matrix:
        return self.table.take(rows).minus(self.centre) * self.scale

    def encoded(self, rows: Positions) -> Matrix:
        """The points as a user knows them: not centred."""
        return self.table.rows_at(rows) * self.scale

    def differences(self, i: Codes, j: Codes) -> Matrix:
        """Subtract rows before centring and scaling, which would round away the digits in which close rows differ."""
        differences = self.table.rows_at(i)
        differences -= self.table.rows_at(j)
        differences *= self.scale
        return differences

    @cached_property
    def class_sums(self) -> Matrix:
        """The weighted sum of row - centre in each class."""
        order = np.argsort(self.codes, kind="stable")

        def of_block(span: slice) -> tuple[int, Matrix]:
            codes = self.codes[order[span]]
            members = membership(codes - codes[0], part(self.weights, order[span]), int(codes[-1] - codes[0]) + 1)
            rows, remaining = self.table.take(order[span]).centred(self.centre)
            return int(codes[0]), members @ rows - np.outer(members.sum(axis=1), remaining)

        total = np.zeros((len(self.classes.sizes), len(self.centre)))
        for first, sums in parallel_map(of_block, self.table.blocks()):
            total[first : first + len(sums)] += sums
        return total

    def pair_blocks(self, count: int) -> list[slice]:
        """Parts of a list of pairs, each small enough to hold the differences of."""
        return spans(count, max(64, CELLS_PER_BLOCK // 4 // len(self.scale)))


@dataclass(frozen=True)
class RowsInBasis(ScaledRows):
    """Rows that are fewer than their columns, written in an orthonormal basis of the space that they span."""

    source: ScaledRows
    basis: Matrix | LinearOperator

    def encoded(self, rows: Positions) -> Matrix:
        return self.source.encoded(rows)

    def differences(self, i: Codes, j: Codes) -> Matrix:
        return np.asarray(self.basis.T @ self.source.differences(i, j).T).T

    def pair_blocks(self, count: int) -> list[slice]:
        return self.source.pair_blocks(count)
