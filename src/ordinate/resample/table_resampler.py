"""The test and the bootstrap of a table of independent counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ordinate.data.contingency import Contingency
from ordinate.linalg.arrays import Vector, ratio
from ordinate.ordination.result import Ordination
from ordinate.resample import random_tables as tables
from ordinate.resample.distinct import of_lines
from ordinate.resample.draws import Plan, Random, p_values
from ordinate.resample.spreads import Moves, outcome, pooled, spread
from ordinate.show.regions import Bootstrap

_MOST_FITTED_CELLS = 10_000_000
"""The null of a later axis is a dense table."""


@dataclass(frozen=True)
class TableResampler:
    ordination: Ordination
    table: Contingency

    def test(self, plan: Plan) -> tuple[Vector, str]:
        tables.require_counts(self.table.counts)
        found = np.full(self.ordination.count, np.nan)
        for axis in range(len(found)):
            found[axis] = self._p_value(axis, plan)
            if not found[axis] <= plan.level:
                break
        return found, tables.SAME_MARGINS

    def bootstrap(self, plan: Plan) -> Bootstrap:
        table, count, total = self.table, self.ordination.count, self.ordination.projection.total_mass
        tables.require_counts(table.counts)
        sides = {name: self.ordination.points[name] for name in ("rows", "columns")}
        target = np.vstack([side.coordinates for side in sides.values()])
        masses = np.concatenate([side.weights for side in sides.values()])
        vectors = self.ordination.projection.vectors[table.columns.chosen]

        def moves(size: int, stream: Random) -> Moves:
            drawn = tables.drawn_from(table.counts.values, total, size, stream)
            solved = tables.solved(drawn, table.rows.chosen, table.columns.chosen, count)
            scaled = np.nan_to_num(solved.columns) * np.sqrt(solved.column_masses)
            cosines = (ratio(scaled, np.sqrt(solved.eigenvalues)[:, None]) * vectors).sum(axis=1)
            return Moves.of(np.hstack([solved.rows, solved.columns]), target, masses, cosines)

        covariances, cosines = pooled(plan.batches("Resampling", moves, tables.batch_size(table.counts)))
        found, parts = of_lines(table, plan), (slice(len(sides["rows"])), slice(len(sides["rows"]), None))
        units = np.ones(count)  # One count lies at a standard coordinate of the other side.
        spreads = {
            name: spread(plan, side, side.weights * total, found[part], covariances[part], units)
            for (name, side), part in zip(sides.items(), parts, strict=True)
        }
        return outcome(plan, spreads, None, cosines)

    def _p_value(self, axis: int, plan: Plan) -> float:
        """Against tables drawn from the fit of the earlier axes."""
        table, rows, columns = self.table, self.ordination.points["rows"], self.ordination.points["columns"]
        draw: Callable[[int, Random], Any] = partial(tables.with_same_margins, table.counts)
        if axis:
            if table.is_subset or len(rows) * len(columns) > _MOST_FITTED_CELLS:
                return np.nan
            link = rows.coordinates[:, :axis] @ columns.standard.to_numpy()[:, :axis].T
            means = np.outer(rows.weights, columns.weights) * np.maximum(1 + link, 0.0)
            draw = partial(tables.drawn_from, means, self.ordination.projection.total_mass)

        def eigenvalues(size: int, stream: Random) -> Vector:
            solved = tables.solved(draw(size, stream), table.rows.chosen, table.columns.chosen, axis + 1)
            return solved.eigenvalues[:, axis]

        null = plan.batches(f"Testing dim{axis + 1}", eigenvalues, tables.batch_size(table.counts))
        return float(p_values(self.ordination.eigenvalues[axis], np.concatenate(list(null))))
