"""A map as a bokeh plot, and the data with which `page.js` turns it to any pair of axes."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from bokeh.embed import json_item
from bokeh.models import (
    BoxZoomTool,
    ColumnDataSource,
    DataRange1d,
    HoverTool,
    LinearColorMapper,
    PanTool,
    ResetTool,
    SaveTool,
    WheelZoomTool,
)
from bokeh.models.annotations.geometry import Span
from bokeh.models.annotations.legends import ColorBar
from bokeh.palettes import Viridis256
from bokeh.plotting import figure

from ordinate.linalg.arrays import Mask, Vector
from ordinate.show.draw.styles import FAINT, GREY, INK, MUTED, Series, diameters, opacity, series_of
from ordinate.show.layers import Layer
from ordinate.show.maps import Map
from ordinate.show.selection import LABELS, importance
from ordinate.show.summary import label_text

MOST_AXES = 8
_ZOOM_LABELS = 2_000
"""For each layer, how many points may get a label when the reader zooms in."""
_CROWD, _ROUNDS = 2_000, 6
_MARKERS = {"arrow": "triangle"}
_PIXELS = 1.4
"""To a point of marker size."""
_FONT = "system-ui, sans-serif"


def stacked_series(picture: Map) -> list[Series]:
    """In the order of drawing. A crowd's groups are dealt out in rounds, or the last would hide the others."""
    stack, series = [], series_of(picture).values()
    for at, layer in enumerate(picture.layers):
        groups = [part for part in series if part.layer == at]
        rounds = _ROUNDS if len(layer) > _CROWD and len(groups) > 1 else 1
        stack += [replace(part, members=part.members[turn::rounds]) for turn in range(rounds) for part in groups]
    return [part for part in stack if len(part.members)]


def interactive_map(picture: Map, series: list[Series]) -> dict[str, Any]:
    """All that the page needs, as JSON."""
    plot = _figure(picture)
    areas, lines = (_empty(name, "xs", "ys", "colour", "dash") for name in ("areas", "lines"))
    drawn = [
        plot.patches("xs", "ys", source=areas, color="colour", fill_alpha=0.07, line_alpha=0.8, line_width=1.2),
        *(_points(plot, picture, part, f"series{at}") for at, part in enumerate(series)),
        plot.multi_line("xs", "ys", source=lines, color="colour", line_dash="dash", line_alpha=0.8, line_width=1.2),
    ]
    plot.x_range.renderers = plot.y_range.renderers = drawn
    _overlays(plot)
    axes = range(1, min(len(picture.axes), MOST_AXES) + 1)
    planes = [picture] if picture.is_line else [replace(picture, dims=dims) for dims in combinations(axes, 2)]
    return {
        "plot": json_item(plot),
        "series": [_looks(picture.layers[part.layer], part) for part in series],
        "planes": [_plane(plane, series) for plane in planes],
    }


def _looks(layer: Layer, series: Series) -> dict[str, Any]:
    """A faint point gets a strong marker for as long as it has a label."""
    is_faint = len(layer) > LABELS and layer.kind != "variables" and not series.gradient and not series.is_hollow
    looks = {"kind": layer.kind, "colour": series.colour, "ink": series.ink, "hollow": series.is_hollow}
    return looks | {"marker": _MARKERS.get(series.shape, series.shape), "size": 9 * is_faint}


def _figure(picture: Map) -> Any:
    # A bare wheel must go on scrolling the page.
    wheel = WheelZoomTool(zoom_on_axis=False, modifiers="ctrl")
    plot: Any = figure(
        name="map",
        height=640,
        sizing_mode="stretch_width",
        match_aspect=not picture.is_line,
        # Units stay equal only if both ranges are padded alike.
        x_range=DataRange1d(range_padding=0.14),
        y_range=DataRange1d(range_padding=0.14),
        tools=[PanTool(), BoxZoomTool(match_aspect=True), wheel, ResetTool(), SaveTool(filename="map")],
        toolbar_location="above",
        outline_line_color=FAINT,
    )
    plot.toolbar.update(logo=None, active_scroll=wheel)
    plot.grid.visible = False
    for axis, name in ((plot.xaxis[0], "x"), (plot.yaxis[0], "y")):
        axis.update(
            name=name,
            axis_label_text_font=_FONT,
            axis_label_text_font_style="normal",
            axis_label_text_color=INK,
            major_label_text_font=_FONT,
            major_label_text_color=MUTED,
            axis_line_color=None,
            major_tick_line_color=FAINT,
            minor_tick_line_color=None,
        )
    if picture.is_line:
        plot.yaxis.visible = False
        depth = -min(xy[:, 1].min() for xy in picture.positions)
        room = 2.0 * any(layer.kind in ("rows", "columns") for layer in picture.layers)
        plot.y_range.update(start=-max(depth + 0.3, room * (picture.layers[0].kind == "rows")), end=room + 0.1)
        plot.height = int(100 + 90 * (plot.y_range.end - plot.y_range.start))
    for dimension in ("width", "height"):
        plot.add_layout(Span(location=0, dimension=dimension, line_color=GREY, line_dash="dashed", level="underlay"))
    return plot


def _empty(name: str, *columns: str) -> ColumnDataSource:
    return ColumnDataSource({column: [] for column in columns}, name=name)


def _overlays(plot: Any) -> None:
    """The rings around what a search finds, and the labels. A text glyph, unlike a Label, never reads `$$` as TeX."""
    plot.scatter("x", "y", source=_empty("found", "x", "y"), size=20, fill_color=None, line_color=INK, line_width=2)
    labels = _empty("labels", "x", "y", "text", "colour", "ink", "dx", "dy", "style", "angle", "marker", "size")
    plot.scatter("x", "y", source=labels, marker="marker", size="size", fill_color="colour", line_color=None)
    plot.text(
        source=labels,
        angle="angle",
        text_color="ink",
        x_offset="dx",
        y_offset="dy",
        text_font={"value": _FONT},
        text_font_size="12px",
        text_font_style="style",
        text_align="center",
        text_baseline="middle",
        background_fill_color="white",
        background_fill_alpha=0.65,
    )


def _points(plot: Any, picture: Map, series: Series, name: str) -> Any:
    layer, colour = picture.layers[series.layer], series.colour
    source = ColumnDataSource(_columns(picture, series), name=f"{name} data")
    fill: Any = "white" if series.is_hollow else colour
    if series.gradient:
        values = source.data["value"]
        mapper = LinearColorMapper(palette=Viridis256, low=float(np.min(values)), high=float(np.max(values)))
        plot.add_layout(ColorBar(color_mapper=mapper, width=12), "right")
        fill = {"field": "value", "transform": mapper}
    renderer: Any = plot.scatter(
        *(["dim1", "lane"] if picture.is_line else ["dim1", "dim2"]) if layer.kind != "variables" else ["x", "y"],
        source=source,
        name=name,
        marker=_MARKERS.get(series.shape, series.shape),
        size=_PIXELS * (7 if layer.kind == "variables" else diameters(picture, series.layer)[0] + 0.5),
        angle="angle" if layer.kind == "variables" else 0,
        fill_color=fill,
        fill_alpha=opacity(picture, series.layer) if layer.kind == "individuals" or len(layer) > LABELS else 1.0,
        line_color=INK if layer.kind == "means" else colour if series.is_hollow else None,
        line_width=1.4,
    )
    formats: Any = dict.fromkeys(["@value", *(f"@dim{axis + 1}" for axis in range(MOST_AXES))], "printf")
    tooltips = _tooltips(picture, series)
    plot.add_tools(HoverTool(renderers=[renderer], tooltips=tooltips, formatters=formats, visible=False, limit=4))
    return renderer


def _columns(picture: Map, series: Series) -> dict[str, Any]:
    layer, rows = picture.layers[series.layer], series.members
    tables = {"dim": layer.coordinates} | ({"ctr": layer.contributions, "cos": layer.cos2} if layer.is_named else {})
    numbers = {
        f"{prefix}{axis + 1}": values
        for prefix, table in tables.items()
        for axis, values in enumerate(table[rows, :MOST_AXES].T)
    }
    numbers |= {"lane": picture.positions[series.layer][rows, 1]} if picture.is_line else {}
    numbers |= dict.fromkeys(("x", "y", "angle"), np.zeros(len(rows))) if layer.kind == "variables" else {}
    columns: dict[str, Any] = {name: _compact(values) for name, values in numbers.items()}
    if series.gradient:
        columns["value"] = series.gradient.values[rows]
    if layer.is_named:
        columns |= {
            "label": [label_text(layer.codebook.title(label)) for label in layer.points.labels[rows]],
            "text": list(map(layer.text, rows)),
        }
    return columns


def _compact(values: Vector) -> Vector:
    """Single precision halves the page, and serves all but extreme units."""
    return values.astype(np.float32) if 1e-30 < np.abs(values).max() < 1e30 else values.copy()


def _tooltips(picture: Map, series: Series) -> list[tuple[str, str]]:
    """Users' text comes only from columns or as a row's heading, both of which bokeh shows as text."""
    layer = picture.layers[series.layer]
    rows = [(layer.name, "@label")] if layer.is_named else []
    rows += [(series.name, "")] if layer.kind in ("individuals", "rows") and series.name != layer.name else []
    rows += [(series.gradient.title or "y", "@value{%.7g}")] if series.gradient else []
    for dim in range(1, min(len(picture.axes), MOST_AXES) + 1):
        text = f"{'correlation ' * (layer.kind == 'variables')}@dim{dim}{{%.4g}}"
        if layer.is_named and layer.kind != "means":
            text += f", contribution @ctr{dim}{{0.0%}}" * (not layer.is_supplementary) + f", cos2 @cos{dim}{{0.00}}"
        rows.append((f"Dimension {dim}", text))
    return rows


def _plane(picture: Map, series: list[Series]) -> dict[str, Any]:
    """A point is [its series, its row in that series's source]."""
    numbers = {(part.layer, part.group): at for at, part in enumerate(series)}
    addresses = [np.empty((len(layer), 2), dtype=int) for layer in picture.layers]
    for number, part in enumerate(series):
        addresses[part.layer][part.members] = np.column_stack(np.broadcast_arrays(number, np.arange(len(part.members))))

    def addressed(masks: list[Mask]) -> list[list[int]]:
        return [addresses[at][position].tolist() for at, position in picture.ranked(masks)]

    spare = [_spare(picture, at) for at in range(len(picture.layers))]
    return {
        "name": " and ".join(map(str, picture.dims)),
        "fields": [f"dim{dim}" for dim in picture.dims] + ["lane"] * picture.is_line,
        "titles": [picture.axes[axis].title for axis in picture.shown_axes],
        "notes": " ".join(picture.notes),
        "labelled": addressed(picture.labelled),
        "spare": addressed(spare),
        "magnifications": [picture.magnification(picture.layers[part.layer]) for part in series],
        "curves": [
            {"role": curve.role, "series": numbers.get((curve.layer, curve.group), -1)}
            | dict(zip(("xs", "ys"), ([float(f"{value:.5g}") for value in line] for line in curve.xy.T), strict=True))
            for curve in picture.curves
        ],
    }


def _spare(picture: Map, at: int) -> Mask:
    """The points that are next in line for a label."""
    layer, mask = picture.layers[at], np.zeros(len(picture.layers[at]), dtype=bool)
    if layer.is_named and layer.kind != "variables":
        mask[np.argsort(-importance(layer, picture.shown_axes), kind="stable")[:_ZOOM_LABELS]] = True
    return mask & ~picture.labelled[at]
