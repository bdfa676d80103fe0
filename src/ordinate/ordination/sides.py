"""One side of a table of counts on the map."""

from dataclasses import replace

import numpy as np

from ordinate.data.contingency import Contingency, Roles
from ordinate.data.encoding import Encoding
from ordinate.linalg.arrays import Vector
from ordinate.linalg.correspondence import Placement, Side
from ordinate.ordination.points import Points
from ordinate.ordination.projection import Projection


def placed(
    table: Contingency, roles: Roles, side: Side, placement: Placement, deviations: Vector
) -> tuple[Points, Projection]:
    """One side's points, and the projection that places rows among these columns, or columns among these rows."""
    masses, shown = side.masses[side.chosen], roles.active[roles.chosen]
    labels = roles.labels.index[shown] if len(shown) < len(roles.labels) else roles.labels.index
    points = Points(labels, placement.standard * deviations, masses, placement.squared_distances, deviations)
    vectors = np.zeros((len(side.chosen), len(deviations)))
    vectors[side.chosen] = placement.standard * np.sqrt(masses)[:, None]
    encoding = Encoding(roles.labels, roles.active, roles.active[:0], (), as_profiles=True)
    metric, total = (side.masses, side.scale), float(side.totals.sum())
    projection = Projection(encoding, *metric, vectors, deviations, total, 1.0, roles.empty, notes_new_counts=True)
    if roles is table.rows and table.row_sizes is not None:
        # A later column is divided by the totals of the fitted rows, as the fitted columns were.
        return points, replace(projection, encoding=replace(encoding, column_weights=1 / table.row_sizes[roles.active]))
    return points, replace(projection, transformation=table.counts.transformation)
