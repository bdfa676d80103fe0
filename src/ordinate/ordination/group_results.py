"""How groups of columns relate to the axes and to each other."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ordinate.data.groups import ColumnGroups
from ordinate.linalg.arrays import Vector, ratio
from ordinate.ordination.associations import Associations
from ordinate.ordination.points import by_axis, dims
from ordinate.ordination.result import Ordination


def with_groups(fit: Ordination, found: Associations, scale: Vector, groups: ColumnGroups) -> Ordination:
    """`scale` balances every group, the supplementary ones too.

    A group's coordinate is the sum of its columns' squared covariances with the standard rows. Lg(g, h) is the sum of
    the squared covariances between two groups, and RV(g, h) = Lg(g, h) / sqrt(Lg(g, g) Lg(h, h)).
    """
    encoding, coefficients = found.encoding, found.axes.coefficients
    masks = groups.coded(groups.columns, encoding)
    names, metrics = pd.Index(list(masks), name="group", tupleize_cols=False), np.array(list(masks.values())) * scale**2
    coordinates = metrics @ ratio(found.covariances, found.deviations) ** 2
    lg = metrics @ np.column_stack([found.covariance.squares_times(metric) for metric in metrics])
    tables = {
        "groups": by_axis(coordinates, names),
        "group_contributions": by_axis(coordinates / fit.eigenvalues, names)[names.isin(groups.active)],
        "group_cos2": by_axis(ratio(coordinates**2, np.diag(lg)[:, None]), names),
        "rv": pd.DataFrame(ratio(lg, np.sqrt(np.outer(np.diag(lg), np.diag(lg)))), names, names.rename(None)),
    }
    partial = {name: len(groups.active) * coefficients * masks[name][:, None] for name in groups.active}
    covariances = {name: found.covariance.times(matrix) for name, matrix in partial.items()}
    variances = np.mean([(partial[name] * covariances[name]).sum(axis=0) for name in partial], axis=0)
    active, shown = found.triplet.scale > 0, encoding.is_level & (scale > 0)
    means = [
        by_axis(matrix[shown] / found.shares[shown, None], encoding.labels[shown]) for matrix in covariances.values()
    ]
    fit = fit.adding(
        points={"frequencies": found.plain_columns(counts)} if (counts := encoding.is_count & active).any() else {},
        tables=tables,
        signed_tables={"partial_categories": pd.concat(means, keys=list(partial), names=["group"])}
        if shown.any()
        else {},
        details={
            "groups": {label: name for name in [*groups.active, *groups.columns] for label in groups.columns[name]}
        },
    )
    projection = replace(fit.projection, groups=groups.coded(groups.active, fit.projection.encoding))
    ratios = pd.DataFrame({"inertia ratio": fit.eigenvalues / variances}, index=dims(fit.count))
    return replace(fit, projection=projection, axis_figures=ratios)
