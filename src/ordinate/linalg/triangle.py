"""A large symmetric matrix, of which only the lower half is held."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, spans
from ordinate.linalg.threads import parallel_map
from ordinate.progress import progress

STRIP_ROWS = 256


@dataclass(frozen=True)
class Triangle:
    """The matrix is L + L'. L is held as strips of rows, each of which ends with half of its square on the diagonal."""

    strips: list[tuple[slice, Matrix]]

    @classmethod
    def gower(cls, size: int, fill: Callable[[slice, Matrix], None]) -> tuple["Triangle", Vector]:
        """Give JAJ and the column means of A, where A = -D²/2 cell by cell and J centres.

        `fill(rows, out)` writes the distances D of some rows to all those up to the last of them.
        """
        parts = spans(size, STRIP_ROWS)
        ends = np.cumsum([(rows.stop - rows.start) * rows.stop for rows in parts])
        cells = np.split(np.empty(ends[-1]), ends[:-1])
        matrix = cls([(rows, part.reshape(-1, rows.stop)) for rows, part in zip(parts, cells, strict=True)])

        def squared(rows: slice, strip: Matrix) -> Vector:
            fill(rows, strip)
            np.square(strip, out=strip)
            strip *= -0.5
            sums = np.zeros(size)
            sums[: rows.start], sums[rows] = np.ones(len(strip)) @ strip[:, : rows.start], strip @ np.ones(rows.stop)
            return sums / size

        def centred(rows: slice, strip: Matrix) -> None:
            strip -= offsets[: rows.stop]
            strip -= offsets[rows, None]
            strip[:, rows] /= 2

        means = np.zeros(size)
        with progress("Measuring distances", total=ends[-1]) as bar:
            for part, sums in zip(cells, matrix._by_strip(squared), strict=True):
                means += sums
                bar.update(part.size)
        offsets = means - means.mean() / 2
        list(matrix._by_strip(centred))
        return matrix, means

    def __len__(self) -> int:
        return int(self.strips[-1][0].stop)

    @property
    def diagonal(self) -> Vector:
        return np.concatenate([2 * strip[:, rows].diagonal() for rows, strip in self.strips])

    def square(self) -> Matrix:
        lower = np.zeros((len(self), len(self)))
        for rows, strip in self.strips:
            lower[rows, : rows.stop] = strip
        return np.asarray(lower + lower.T)

    def times(self, matrix: Matrix) -> Matrix:
        return np.asarray(sum(self._by_strip(partial(_times, matrix=matrix))))

    def between(self, stack: Matrix) -> Matrix:
        """Give BKB' for each B of a stack, where K is this matrix. It is BLB' plus its transpose, at half the work."""
        columns = stack.reshape(-1, len(self)).T
        image = np.empty(columns.shape)
        list(self._by_strip(lambda rows, strip: np.matmul(strip, columns[: rows.stop], out=image[rows])))
        half = image.T.reshape(stack.shape) @ stack.mT
        return np.asarray(half + half.mT)

    def sums_within(self, groups: Codes) -> Vector:
        """Sum each row over the columns of its own group."""
        ones = np.ones(len(self))

        def of_strip(rows: slice, strip: Matrix) -> Vector:
            return _times(rows, strip * (groups[rows, None] == groups[: rows.stop]), ones)

        return np.asarray(sum(self._by_strip(of_strip)))

    def sums_within_each(self, groups: Codes) -> Matrix:
        """Do the same for each row of `groups`, reading only the cells within its groups."""
        from ordinate.linalg.kernels.distances import add_within

        members, sums = _members(groups), np.zeros(groups.shape)
        starts = np.cumsum([np.bincount(one + 1, minlength=groups.max() + 2) for one in groups], axis=1)
        for rows, strip in self.strips:
            add_within(strip, rows.start, groups, members, starts, sums)
        return sums

    def block_sums(self, groups: Codes, weights: Vector) -> Vector:
        """For each row of `groups`, sum over its groups the weight times all the cells within the group."""
        from ordinate.linalg.kernels.distances import sum_blocks

        members = _members(groups)
        starts = np.append(0, np.cumsum(np.bincount(groups[0])))
        halves = (sum_blocks(strip, rows.start, groups, members, starts, weights) for rows, strip in self.strips)
        return np.asarray(2 * sum(halves))

    def _by_strip(self, work: Callable[[slice, Matrix], Any]) -> Iterator[Any]:
        return parallel_map(lambda strip: work(*strip), self.strips)


def _members(groups: Codes) -> Codes:
    """List the rows of each grouping group by group, and in order within each."""
    return np.argsort(groups, axis=1, kind="stable").astype(np.min_scalar_type(groups.shape[1]))


def _times(rows: slice, strip: Matrix, matrix: Matrix) -> Matrix:
    """Give one strip's part of (L + L') @ matrix."""
    image = np.zeros(matrix.shape)
    image[: rows.stop] = (matrix[rows].T @ strip).T
    image[rows] += strip @ matrix[: rows.stop]
    return image
