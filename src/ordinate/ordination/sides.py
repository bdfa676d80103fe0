"""One side of a table of counts on the map."""

import numpy as np

from ordinate.data.contingency import Roles
from ordinate.data.encoding import Encoding
from ordinate.linalg.arrays import Vector
from ordinate.linalg.correspondence import Placement, Side
from ordinate.ordination.points import Points
from ordinate.ordination.projection import Projection


def placed(roles: Roles, side: Side, placement: Placement, deviations: Vector) -> tuple[Points, Projection]:
    """One side's points, and the projection that places rows among these columns, or columns among these rows."""
    masses, shown = side.masses[side.chosen], roles.active[roles.chosen]
    labels = roles.labels.index[shown] if len(shown) < len(roles.labels) else roles.labels.index
    points = Points(labels, placement.standard * deviations, masses, placement.squared_distances, deviations)
    vectors = np.zeros((len(side.chosen), len(deviations)))
    vectors[side.chosen] = placement.standard * np.sqrt(masses)[:, None]
    encoding = Encoding(roles.labels, roles.active, roles.active[:0], (), as_profiles=True)
    metric, total = (side.masses, side.scale), float(side.totals.sum())
    return points, Projection(encoding, *metric, vectors, deviations, total, 1.0, roles.empty, notes_new_counts=True)
