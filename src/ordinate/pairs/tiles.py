"""The scatter under any pair weights, summed over tiles of the pairs that fit the cache."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ordinate.caching import cached_property
from ordinate.linalg.arrays import Codes, Matrix, Vector, spans
from ordinate.linalg.tables import CELLS_PER_BLOCK, Dense
from ordinate.linalg.threads import own_threads, parallel_map
from ordinate.messages import Notice, Words, warn
from ordinate.pairs.edges import edge_scatter, pair_count, squared_distances
from ordinate.pairs.scaled_rows import ScaledRows
from ordinate.progress import progress

HEIGHT, WIDTH = 384, 192
_PANEL = 96
_UNPACKED = 1_000_000
"""Up to this many multiplications, OpenBLAS skips copying a product's factors, which is a fifth of a tile's time."""
PATIENCE = 60.0
"""Seconds of work past which the user is told how long it will take."""
_TILES_PER_TASK = 160
_NARROW = 100
COMPILED_PAIRS = 100_000_000
"""Fewer pairs take less time than loading the compiled loop."""
_CLOSE = 2e-5
"""Below this share of a point's squared norm, a squared distance from the product form has under 11 digits."""

WeighTile = Callable[[Codes, Codes, Matrix], Matrix]
"""From two blocks of rows, each sorted by class, and their squared distances (free to overwrite) to their weights."""


@dataclass(frozen=True)
class InverseDistance:
    """Says that pairs across classes weigh `factor` / distance, and with `within_too` that all do."""

    factor: float
    within_too: bool


def tiled_scatter(
    scaled: ScaledRows,
    weigh: WeighTile,
    *,
    skip_within: bool = False,
    rule: InverseDistance | None = None,
    remedy: Words = "",
) -> Matrix:
    """The sum over all pairs. With `skip_within`, tiles inside one class are known to be zero."""
    with own_threads():
        tiling = _Tiling.of(scaled, weigh, rule if pair_count(scaled) >= COMPILED_PAIRS else None)
        tasks = list(tiling.tasks(skip_within))
        costs = [columns.stop - columns.start for _, columns in tasks]
        total, degrees, done = np.zeros((len(scaled.scale), len(scaled.scale))), np.zeros(len(tiling.order)), 0
        started, is_forecast = time.monotonic(), False
        with progress("Weighing pairs", total=sum(costs)) as bar:
            results = parallel_map(tiling.sums, tasks)
            for (half, by_row, by_column), (rows, columns), cost in zip(results, tasks, costs, strict=True):
                total -= half
                degrees[rows] += by_row
                degrees[columns] += by_column
                bar.update(cost)
                done, elapsed = done + cost, time.monotonic() - started
                if not is_forecast and elapsed > PATIENCE / 60:
                    is_forecast = True
                    _forecast(elapsed * sum(costs) / done, len(scaled.table), remedy)
        points = Dense(tiling.extended[:, :-2])
        return total + total.T + points.moments(np.zeros(len(total)), degrees * tiling.weights).second


def _forecast(seconds: float, rows: int, remedy: Words) -> None:
    if seconds > PATIENCE:
        duration = f"{seconds / 60:.1f} minutes" if seconds < 7200 else f"{seconds / 3600:,.1f} hours"
        warn(Notice.of("slow", "Weighing every pair of {:,} rows will take about {}. {}", rows, duration, remedy))


@dataclass(frozen=True)
class _Tiling:
    """The scatter is X' diag(degrees) X - X'WX. Its second part is summed over the tiles above the diagonal."""

    scaled: ScaledRows
    weigh: WeighTile
    rule: InverseDistance | None
    order: Codes
    extended: Matrix
    """[x, 1, |x|²] for the rows in `order`: its product with [-2x, |x|², 1] is a tile of squared distances."""
    weights: Vector
    step: int
    """The width of a tile."""

    @classmethod
    def of(cls, scaled: ScaledRows, weigh: WeighTile, rule: InverseDistance | None) -> "_Tiling":
        rows, width = scaled.table.shape
        order = np.lexsort((scaled.codes, np.arange(rows) >= (scaled.split or 0)))
        extended, centre = np.ones((rows, width + 2)), np.median(scaled.points(order[:: max(1, rows // 64)]), axis=0)

        def fill(span: slice) -> None:
            # Outliers drag the mean away from the bulk, all of whose pairs would then count as close.
            points = np.subtract(scaled.points(order[span]), centre, out=extended[span, :width])
            extended[span, -1] = np.einsum("ij,ij->i", points, points)

        list(parallel_map(fill, spans(rows, max(HEIGHT, CELLS_PER_BLOCK // width))))
        if rule:  # It is loaded now, so that no forecast counts the wait.
            from ordinate.linalg.kernels.distances import invert_distances

            invert_distances(np.ones((1, 1)), np.ones(1), 1.0, 1.0, np.ones(1), np.ones(1))
        weights = np.ones(rows) if scaled.weights is None else scaled.weights[order]
        return cls(scaled, weigh, rule, order, extended, weights, WIDTH if width <= _NARROW else 4 * WIDTH)

    def tasks(self, skip_within: bool) -> Iterator[tuple[slice, slice]]:
        """Strips of rows, each with a range of the columns from the diagonal on."""
        codes, count, split = self.scaled.codes[self.order], len(self.order), self.scaled.split
        for top in range(0, split or count, HEIGHT):
            rows, start = slice(top, min(top + HEIGHT, split or count)), split or top
            if skip_within and codes[top] == codes[rows.stop - 1]:
                start += int(np.searchsorted(codes[start:], codes[top], "right")) if codes[start] == codes[top] else 0
            reach = WIDTH * max(_TILES_PER_TASK, count // WIDTH // 4)
            yield from ((rows, slice(left, min(left + reach, count))) for left in range(start, count, reach))

    def sums(self, task: tuple[slice, slice]) -> tuple[Matrix, Vector, Vector]:
        """Compute the task's part of X'WX, and of the degrees of its rows and of its columns."""
        rows, columns = task
        points, row_weights = self.extended[rows, :-2], self.weights[rows]
        height, width = points.shape
        panel = _PANEL if height % _PANEL == 0 and _PANEL * WIDTH * (width + 2) <= _UNPACKED else height
        left = np.hstack([-2 * points, self.extended[rows, :-3:-1]]).reshape(-1, panel, width + 2)
        pulls, degrees = np.zeros((len(left), panel, width + 1)), np.empty(columns.stop - columns.start)
        buffer, close, bounds = np.empty(height * self.step), np.zeros((width, width)), _CLOSE * self.extended[rows, -1]
        for start in range(columns.start, columns.stop, self.step):
            others = slice(start, min(start + self.step, columns.stop))
            squared = buffer[: height * (others.stop - start)].reshape(len(left), panel, -1)
            np.matmul(left, self._transposed[:, others], out=squared)
            sums = degrees[start - columns.start : others.stop - columns.start]
            tile = self._tile(rows, others, squared.reshape(height, -1), bounds, sums, close)
            pulls += tile.reshape(squared.shape) @ self._weighted[others]
        pulls = pulls.reshape(height, -1)
        return (points.T * row_weights) @ pulls[:, :-1] - close / 2, pulls[:, -1], degrees

    @cached_property
    def _transposed(self) -> Matrix:
        """Narrow tiles skip BLAS's own copy of their factors, and then need them in this order."""
        return np.ascontiguousarray(self.extended.T) if self.step == WIDTH else self.extended.T

    @cached_property
    def _weighted(self) -> Matrix:
        return self.extended[:, :-1] if self.scaled.weights is None else self.extended[:, :-1] * self.weights[:, None]

    @cached_property
    def _unit(self) -> float:
        """A typical squared distance, in units of which the compiled loop stays inside the range of float32."""
        norms = self.extended[:, -1]
        return float(np.median(norms[norms > 0])) if norms.any() else 1.0

    def _tile(
        self, rows: slice, others: slice, squared: Matrix, bounds: Vector, sums: Vector, close_scatter: Matrix
    ) -> Matrix:
        """The weights of a tile, with its column sums put in `sums`. Close pairs are moved into `close_scatter`."""
        a, b, rule = self.order[rows], self.order[others], self.rule
        if (
            rule
            and others.start >= rows.stop
            and (rule.within_too or self.scaled.codes[a[-1]] < self.scaled.codes[b[0]])
        ):
            from ordinate.linalg.kernels.distances import invert_distances

            if invert_distances(squared, bounds, self._unit, rule.factor, self.weights[rows], sums):
                i, j = np.divmod(np.flatnonzero(squared == 0), len(b))
                weights = rule.factor / np.sqrt(squared_distances(self.scaled, a[i], b[j]))
                close_scatter += edge_scatter(self.scaled, a[i], b[j], weights)
            return squared
        repeats = np.tri(len(a), len(b), rows.start - others.start, np.bool_) if others.start < rows.stop else None
        if repeats is not None:
            squared[repeats] = np.inf
        close = np.divmod(np.flatnonzero(squared <= bounds[:, None]), len(b)) if squared.min() <= bounds.max() else None
        if close is not None:
            squared[close] = squared_distances(self.scaled, a[close[0]], b[close[1]])
        tile = self.weigh(a, b, squared)
        if repeats is not None:
            tile[repeats] = 0.0
        if close is not None:
            close_scatter += edge_scatter(self.scaled, a[close[0]], b[close[1]], tile[close])
            tile[close] = 0.0
        np.matmul(self.weights[rows], tile, out=sums)
        return tile
