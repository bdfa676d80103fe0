"""The maps that a folder of results or a report holds."""

from dataclasses import replace
from typing import Any

from ordinate.data.partitions import gathered
from ordinate.methods.method import Method
from ordinate.show.maps.groups import groups_map, partial_map
from ordinate.show.maps.map import Map

_CATEGORIES_AMONG_INDIVIDUALS = 15
_PARTIAL_POINTS = 8


def maps_of(
    model: Method, X: Any, y: Any, sample_weight: Any, groups: Any, row_labels: bool, **options: Any
) -> dict[str, Map]:
    """Give the maps by the names of their files, the main one first. `options` are those of `Method.map`."""
    if not (fit := model.ordination_).count:
        return {}
    whole = model.map(X, y, sample_weight, groups, row_labels=row_labels, anonymous=not row_labels, **options)
    maps = {"map": whole}
    if fit.figures.get("classes") is None and _hides_categories(whole):
        rows = tuple(layer for layer in whole.layers if layer.kind in ("individuals", "means"))
        individuals = replace(whole, title=f"{whole.title}: individuals", layers=rows, paths=(), regions=None)
        maps = {"map": model.map(**options), "individuals": individuals}
    if fit.projection.groups:
        maps["groups"] = groups_map(model.empty_map(whole.dims), fit)
        if (has_categories := "partial_categories" in fit.signed_tables) or X is not None:
            partial_rows = None if has_categories else model.coded(gathered(X))
            maps["partial_points"] = partial_map(
                model.empty_map(whole.dims), fit, partial_rows, _PARTIAL_POINTS, row_labels
            )
    return maps


def _hides_categories(picture: Map) -> bool:
    """Whether individuals would lie over categories that are many, or are all that the map is made of."""
    categories = sum(len(layer) for layer in picture.layers if layer.points.z_scores is not None)
    has_arrows = any(layer.kind == "variables" and not layer.is_supplementary for layer in picture.layers)
    return picture.layers[0].kind == "individuals" and categories > _CATEGORIES_AMONG_INDIVIDUALS * has_arrows
