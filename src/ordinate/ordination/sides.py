"""One side of a table of counts on the map."""

import numpy as np

from ordinate.data.contingency import Lines
from ordinate.data.encoding import Encoding
from ordinate.linalg.arrays import Vector
from ordinate.linalg.correspondence import Placement, Side
from ordinate.ordination.points import Points
from ordinate.ordination.projection import Projection


def placed(lines: Lines, side: Side, placement: Placement, deviations: Vector) -> tuple[Points, Projection]:
    """One side's points, and the projection that places lines of the other side among them."""
    masses, shown = side.masses[side.chosen], lines.active[lines.chosen]
    labels = lines.labels.index[shown] if len(shown) < len(lines.labels) else lines.labels.index
    points = Points(labels, placement.standard * deviations, masses, placement.squared_distances, deviations)
    vectors = np.zeros((len(side.chosen), len(deviations)))
    vectors[side.chosen] = placement.standard * np.sqrt(masses)[:, None]
    encoding = Encoding(lines.labels, lines.active, lines.active[:0], (), as_profiles=True)
    metric, total = (side.masses, side.scale), float(side.totals.sum())
    return points, Projection(encoding, *metric, vectors, deviations, total, 1.0, lines.empty, notes_new_counts=True)
