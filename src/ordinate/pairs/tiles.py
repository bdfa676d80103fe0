"""The scatter under any pair weights, summed over tiles of the pairs that fit the cache."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, spans
from ordinate.linalg.threads import own_threads, parallel_map
from ordinate.messages import warn
from ordinate.pairs.cloud import Cloud
from ordinate.pairs.edges import edge_scatter, squared_gaps
from ordinate.progress import progress

HEIGHT, WIDTH = 384, 192
_PANEL = 96
_UNPACKED = 1_000_000
"""Up to this many multiplications, OpenBLAS skips copying a product's factors, which is a fifth of a tile's time."""
PATIENCE = 60.0
"""Seconds of work past which the user is told how long it will take."""
_TILES_PER_TASK = 160
_CLOSE = 2e-5
"""Below this share of a point's squared norm, a squared distance from the product form has under 11 digits."""

WeighTile = Callable[[Codes, Codes, Matrix], Matrix]
"""From two blocks of rows, each sorted by class, and their squared distances (free to overwrite) to their weights."""


def tiled_scatter(cloud: Cloud, weigh: WeighTile, *, skip_within: bool = False, remedy: str = "") -> Matrix:
    """The sum over all pairs. With `skip_within`, tiles inside one class are known to be zero."""
    tiling = _Tiling.of(cloud, weigh)
    tasks = list(tiling.tasks(skip_within))
    costs = [columns.stop - columns.start for _, columns in tasks]
    total, work, done = np.zeros((len(cloud.scale), len(cloud.scale))), sum(costs), 0
    started, is_forecast = time.monotonic(), False
    with own_threads(), progress("Weighing pairs", total=work) as bar:
        for half, cost in zip(parallel_map(tiling.half_scatter, tasks), costs, strict=True):
            total += half
            bar.update(cost)
            done, elapsed = done + cost, time.monotonic() - started
            if not is_forecast and elapsed > PATIENCE / 60:
                is_forecast = True
                _forecast(elapsed * work / done, len(cloud.table), remedy)
    return total + total.T


def _forecast(seconds: float, rows: int, remedy: str) -> None:
    if seconds > PATIENCE:
        duration = f"{seconds / 60:.1f} minutes" if seconds < 7200 else f"{seconds / 3600:,.1f} hours"
        warn(f"Weighing every pair of {rows:,} rows will take about {duration}. {remedy}".strip())


@dataclass(frozen=True)
class _Tiling:
    cloud: Cloud
    weigh: WeighTile
    order: Codes
    extended: Matrix
    """[x, 1, |x|²] for the rows in `order`: its product with [-2x, |x|², 1] is a tile of squared distances."""
    weights: Vector

    @classmethod
    def of(cls, cloud: Cloud, weigh: WeighTile) -> "_Tiling":
        rows, width = cloud.table.shape
        order = np.lexsort((cloud.codes, np.arange(rows) >= (cloud.split or 0)))
        extended = np.ones((rows, width + 2))
        for span in spans(rows, 4 * HEIGHT):
            extended[span, :width] = cloud.points(order[span])
        # Outliers drag the mean away from the bulk, all of whose pairs would then count as close.
        extended[:, :width] -= np.median(extended[:: max(1, rows // 64), :width], axis=0)
        extended[:, -1] = np.einsum("ij,ij->i", extended[:, :width], extended[:, :width])
        return cls(cloud, weigh, order, extended, np.ones(rows) if cloud.weights is None else cloud.weights[order])

    def tasks(self, skip_within: bool) -> Iterator[tuple[slice, slice]]:
        """Strips of rows, each with a range of the columns from the diagonal on."""
        codes, count, split = self.cloud.codes[self.order], len(self.order), self.cloud.split
        for top in range(0, split or count, HEIGHT):
            rows, start = slice(top, min(top + HEIGHT, split or count)), split or top
            if skip_within and codes[top] == codes[rows.stop - 1]:
                start += int(np.searchsorted(codes[start:], codes[top], "right")) if codes[start] == codes[top] else 0
            reach = WIDTH * max(_TILES_PER_TASK, count // WIDTH // 4)
            yield from ((rows, slice(left, min(left + reach, count))) for left in range(start, count, reach))

    def half_scatter(self, task: tuple[slice, slice]) -> Matrix:
        """A matrix that, added to its transpose, is the scatter of the task's pairs."""
        rows, columns = task
        points, row_weights = self.extended[rows, :-2], self.weights[rows]
        height, width = points.shape
        panel = _PANEL if height % _PANEL == 0 and _PANEL * WIDTH * (width + 2) <= _UNPACKED else height
        left = np.hstack([-2 * points, self.extended[rows, :-3:-1]]).reshape(-1, panel, width + 2)
        pulls, degrees = np.zeros((height, width + 1)), np.empty(columns.stop - columns.start)
        buffer, close = np.empty(height * WIDTH), np.zeros((width, width))
        for start in range(columns.start, columns.stop, WIDTH):
            others = slice(start, min(start + WIDTH, columns.stop))
            squared = buffer[: height * (others.stop - start)].reshape(len(left), panel, -1)
            np.matmul(left, self.extended[others].T.copy(), out=squared)
            tile = self._tile(rows, others, squared.reshape(height, -1), close)
            if self.cloud.weights is not None:
                tile *= self.weights[others]
            pulls += (tile.reshape(squared.shape) @ self.extended[others, :-1]).reshape(pulls.shape)
            degrees[start - columns.start : others.stop - columns.start] = row_weights @ tile
        far = self.extended[columns, :-2]
        pulls *= row_weights[:, None]
        near = points.T @ (points * (pulls[:, -1:] / 2) - pulls[:, :-1])
        return np.asarray(near + ((far.T * degrees) @ far + close) / 2)

    def _tile(self, rows: slice, others: slice, squared: Matrix, close_scatter: Matrix) -> Matrix:
        """The weights of a tile. Close pairs are moved out of it, into `close_scatter`."""
        a, b = self.order[rows], self.order[others]
        bounds = _CLOSE * self.extended[rows, -1:]
        repeats = np.tri(len(a), len(b), rows.start - others.start, np.bool_) if others.start < rows.stop else None
        if repeats is not None:
            squared[repeats] = np.inf
        close = np.divmod(np.flatnonzero(squared <= bounds), len(b)) if squared.min() <= bounds.max() else None
        if close is not None:
            squared[close] = squared_gaps(self.cloud, a[close[0]], b[close[1]])
        tile = self.weigh(a, b, squared)
        if repeats is not None:
            tile[repeats] = 0.0
        if close is not None:
            close_scatter += edge_scatter(self.cloud, a[close[0]], b[close[1]], tile[close])
            tile[close] = 0.0
        return tile
