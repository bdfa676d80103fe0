"""The maps of a result whose columns come in groups."""

from dataclasses import replace

import numpy as np

from ordinate.data.parameters import require_count
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination
from ordinate.show.maps.layers import Groups, Layer
from ordinate.show.maps.map import Map
from ordinate.show.summary import label_text


def groups_map(picture: Map, fit: Ordination) -> Map:
    """Fill an empty map with the groups, each at its links with the axes."""
    table, ones = fit.tables["groups"], np.ones(len(fit.tables["groups"]))
    points = Points(table.index, table.to_numpy(), ones, ones, fit.projection.deviations)
    is_active = table.index.isin(list(fit.projection.groups))
    sets = {"Groups": points.take(is_active), "Supplementary groups": points.take(~is_active).as_supplementary()}
    layers = tuple(Layer(name, "columns", groups) for name, groups in sets.items() if len(groups))
    remark = "A group lies at 1 on an axis that is its own first axis, and at 0 on one that it has no link with."
    return replace(picture, title="Groups", layers=layers, remarks=(remark,))


def partial_map(picture: Map, fit: Ordination, rows: Rows | None, top: int, row_labels: bool = True) -> Map:
    """Fill an empty map with the farthest rows, or else categories, each joined to its partial points."""
    require_count("top", top)
    layer, partial = _categories(fit) if rows is None else _rows(fit, rows)
    farthest = np.argsort(-np.linalg.norm(layer.coordinates[:, picture.shown_axes], axis=1), kind="stable")[:top]
    remark = "Lines lead from a point to where each group alone would put it: the longer, the more they disagree."
    cut = [f"Drawn: the {top} of {len(layer):,} that lie farthest out."] if len(layer) > top else []
    layer = replace(layer, points=layer.points.take(farthest), is_named=row_labels or rows is None)
    names, xy = tuple(map(label_text, fit.projection.groups)), np.concatenate(partial[:, farthest])
    ends = replace(layer.points.take(np.tile(np.arange(len(layer)), len(names))), coordinates=xy)
    colouring = Groups("Groups", names, np.repeat(np.arange(len(names)), len(layer)))
    origins = np.tile(layer.coordinates, (len(names), 1))
    layers = Layer("Partial points", "individuals", ends, colouring, is_named=False, origins=origins), layer
    return replace(picture, title="Partial points", layers=layers, remarks=(remark, *cut), ellipses=False)


def _rows(fit: Ordination, rows: Rows) -> tuple[Layer, Matrix]:
    partial = np.array(list(fit.projection.partial_scores(rows).values()))
    return Layer("Individuals", "rows", fit.projection.points(rows)), partial


def _categories(fit: Ordination) -> tuple[Layer, Matrix]:
    if (table := fit.signed_tables.get("partial_categories")) is None:
        raise InputError("The model has no categories, and keeps no rows. Pass X to draw the partial points of rows.")
    partial = table.to_numpy().reshape(len(fit.projection.groups), -1, fit.count)
    labels, ones = table.index[: partial.shape[1]].droplevel(0), np.ones(partial.shape[1])
    points = Points(labels, partial.mean(axis=0), ones, ones, fit.projection.deviations)
    return Layer("Categories", "columns", points), partial
