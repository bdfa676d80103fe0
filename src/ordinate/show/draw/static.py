"""A map as a matplotlib figure."""

import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Polygon

from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError, printable
from ordinate.show.draw.canvas import PLAIN, add_colour_bar, axes_for, axes_for_file, image_of, style_axes
from ordinate.show.draw.map_labels import Label, MapLabels, Marks
from ordinate.show.draw.styles import (
    DOUBTED_OPACITY,
    GRADIENT,
    GREY,
    INK,
    MUTED,
    Series,
    diameters,
    ink_of,
    legend_of,
    opacity,
    series_of,
)
from ordinate.show.maps.curves import Curve
from ordinate.show.maps.layers import REST, Gradient, Stops
from ordinate.show.maps.map import Map
from ordinate.show.shortening import shortened

_MARKERS = {"circle": "o", "plus": "P", "star": "*", "triangle": "^", "square": "s", "diamond": "D"}
_WIDTHS = {"o": 1.0, "P": 1.1, "*": 1.45, "^": 1.1, "s": 0.88, "D": 0.8}
"""The factors that make the shapes look the same size."""
_ARROWS: dict[str, dict[str, Any]] = {
    "arrow": {"linewidth": 0.8, "mutation_scale": 9, "zorder": 3},
    "move": {"linewidth": 1.9, "mutation_scale": 10, "zorder": 4.5, "joinstyle": "miter"},
    "pointer": {"linewidth": 1.0, "mutation_scale": 10, "zorder": 3, "linestyle": (0, (1, 1))},
}
_AS_IMAGE = 3_000
"""More markers than this go into an SVG or PDF as one image."""
LEGEND_LINES = 26
_LONGEST_LINE = 30
AllSeries = dict[tuple[int, int], Series]


def draw_map(picture: Map, ax: Axes | None = None) -> Axes:
    return _drawn(picture, partial(axes_for, ax))


def map_images(picture: Map, *formats: str) -> dict[str, bytes]:
    """The map as files, such as "png" and "svg". This needs no pyplot, and the files share one layout."""
    figure = _drawn(picture, axes_for_file).figure.canvas.figure
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    return {suffix: image_of(figure, suffix) for suffix in formats}


def _drawn(picture: Map, axes_of_size: Callable[[float, float], Axes]) -> Axes:
    series = series_of(picture)
    legend, labels = _legend_entries(picture, series), _labels(picture, series)
    extent = _extent(picture, labels)
    ax = axes_of_size(*_figure_size(picture, extent, labels, [text for _, text in legend]))
    _frame(ax, picture, extent)
    framed = ax.dataLim.frozen()
    for curve in picture.curves:
        _curve(ax, picture, curve, series.get((curve.layer, curve.group)))
    marks: list[Marks] = []
    for at, layer in enumerate(picture.layers):
        if layer.kind != "variables":
            marks += _markers(ax, picture, at, [part for part in series.values() if part.layer == at])
        if isinstance(layer.colouring, Gradient) and (at, 0) in series:
            add_colour_bar(ax, _gradient(layer.colouring), shortened(layer.colouring.title), 0.45)
    ax.dataLim.set(framed)
    ax.autoscale_view()
    _legend(ax, legend)
    MapLabels(ax, picture, labels, marks)
    # The caption's length depends on what fits, and the next layout must know it.
    ax.figure.canvas.figure.draw_without_rendering()
    ax.autoscale_view()  # Equal units only ever widen the limits, also for a frame's shapes while it was laid out.
    return ax


def _extent(picture: Map, labels: list[Label]) -> Matrix:
    """Give the corners of the frame, with room for the labels at its edge."""
    low, high = picture.extent
    if not (high - low).max() > 1e-28:
        raise InputError(
            f"There is nothing to draw: all that is selected lies within {(high - low).max():.0e} of the origin. "
            "Select more, or if the data's units are that small, multiply them by a constant."
        )
    if not picture.is_line:
        span = (high - low).max()
        room, ends = np.array([0.07, 0.04]) * span, [_outer_end(picture, label, span) for label in labels]
        left, right = min([low[0] - room[0], *ends]), max([high[0] + room[0], *ends])
        return np.array([[left, low[1] - room[1]], [right, high[1] + room[1]]])
    # Across a line, a unit is an inch.
    depths = {-1: 0.15, 0: 0.0, 1: 0.15}
    for label in labels:
        side = picture.side(picture.layers[label.layer])
        depths[side] = max(depths[side], 0.5 + 0.009 * label.font.get_size() * len(label.text))
    room = 0.08 * (high - low)[0]
    return np.array([[low[0] - room, min(low[1] - 0.2, -depths[-1])], [high[0] + room, depths[1]]])


def _outer_end(picture: Map, label: Label, span: float) -> float:
    """About how far out a label reaches: one is best beyond its arrow, and may be partly over its point."""
    x, letters = picture.positions[label.layer][label.position, 0], max(map(len, label.text.split("\n")))
    if not (picture.framed[label.layer] | picture.at_edge[label.layer])[label.position]:
        return 0.0
    share = 0.014 if picture.layers[label.layer].kind == "variables" else 0.007
    return float(x + np.sign(x) * span * min(share * letters, 0.3))


def _figure_size(picture: Map, extent: Matrix, labels: list[Label], legend: list[str]) -> tuple[float, float]:
    """The frame has about the points' shape, is larger for many labels, and has room beside it for the legend."""
    width, height = np.maximum(np.ptp(extent, axis=0), 1e-300)
    columns = -(-len(legend) // LEGEND_LINES)
    beside = columns * (0.55 + 0.07 * max(map(len, legend), default=0))
    if picture.is_line:
        return 9 + beside, 1.5 + max(height, 0.19 * len(legend) / max(columns, 1))
    shape = np.clip(width / height, *((1.0, 1.9) if len(labels) < 40 else (0.8, 1.6)))
    area = 26 + min(sum(0.2 + 0.02 * len(label.text) for label in labels), 36)
    return np.sqrt(area * shape) + 0.9 + beside, np.sqrt(area / shape) + 1.4


def _frame(ax: Axes, picture: Map, extent: Matrix) -> None:
    # A title does not count in the layout, so a long one would run off the figure.
    lines = textwrap.wrap(picture.title, max(int(8.5 * ax.figure.bbox.width / ax.figure.dpi) - 7, 30))
    title = "\n".join(map(printable, lines))
    titles = [picture.axes[axis].title for axis in picture.shown_axes]
    dashed: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": (0, (4, 3)), "zorder": 0.5}
    ax.update_datalim(extent)
    ax.margins(0)
    ax.axvline(0, **dashed)
    if picture.is_line:
        style_axes(ax, title, titles[0], "", ["bottom"])
        if any(layer.kind in ("rows", "columns") for layer in picture.layers):
            ax.axhline(0, color=GREY, linewidth=1.2, zorder=0.5)
        ax.set_yticks([])
    else:
        style_axes(ax, title, titles[0], titles[1], list(ax.spines))
        ax.axhline(0, **dashed)
        # matplotlib cannot widen the limits of axes that are shared.
        is_shared = len(ax.get_shared_x_axes().get_siblings(ax)) + len(ax.get_shared_y_axes().get_siblings(ax)) > 2
        ax.set_aspect("equal", adjustable="box" if is_shared else "datalim")


def _curve(ax: Axes, picture: Map, curve: Curve, series: Series | None) -> None:
    colour = series.colour if series else MUTED
    if curve.role in ("ellipse", "region"):
        fill, width = (0.0, 1.1) if curve.role == "ellipse" else (0.07, 5.0 if picture.is_line else 0.5)
        line = 0.85 if curve.role == "ellipse" else 0.3 if picture.is_line else 0.5
        face, edge = (to_rgba(colour, alpha * (DOUBTED_OPACITY if curve.is_doubted else 1)) for alpha in (fill, line))
        ax.add_patch(Polygon(curve.xy, facecolor=face, edgecolor=edge, linewidth=width, zorder=1.2))
    elif curve.role in _ARROWS:
        style: dict[str, Any] = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "linestyle": _dashes(series)}
        tail, tip = map(tuple, curve.xy)
        ax.add_patch(FancyArrowPatch(tail, tip, color=colour, **style | _ARROWS[curve.role]))
    elif curve.role == "step":
        ax.plot(*curve.xy.T, color=colour, linewidth=0.9, alpha=0.35, zorder=2)
    elif curve.role == "bound":
        ax.plot(*curve.xy.T, color=MUTED, linewidth=0.9, linestyle=(0, (1, 2.5)), zorder=0.9)
    else:
        width = 1.3 if curve.role == "path" else 0.4
        ax.plot(*curve.xy.T, color=colour, linewidth=width, linestyle=_dashes(series), alpha=0.6, zorder=2)


def _dashes(series: Series | None) -> Any:
    return (0, (4, 2)) if series and series.is_hollow else "solid"


def _markers(ax: Axes, picture: Map, at: int, series: list[Series]) -> Iterator[Marks]:
    """Draw each shape's markers in random order, so that no group hides the others. Labelled points go on top."""
    layer, labelled, sizes = picture.layers[at], picture.labelled[at], _diameters(picture, at)
    colours = np.empty((len(layer), 4))
    for part in series:
        colours[part.members] = to_rgba(part.colour)
        if isinstance(layer.colouring, Gradient) and part.group != REST:
            colours[part.members] = _gradient(layer.colouring).to_rgba(layer.colouring.values[part.members])
    if layer.is_doubted is not None:
        # Mixed with white, since the labels set their markers' opacity.
        colours[layer.is_doubted] = 1 - DOUBTED_OPACITY * (1 - colours[layer.is_doubted])
    colours[:, 3] = np.where(labelled, 0.8 if picture.size_by_mass else 1.0, opacity(picture, at))
    for shape in dict.fromkeys(part.shape for part in series):
        alike = np.random.default_rng(0).permutation(np.concatenate([s.members for s in series if s.shape == shape]))
        for is_labelled in (False, True):
            if len(which := alike[(labelled[alike] == is_labelled) & picture.drawn[at][alike]]):
                edges = "white" if is_labelled else "none"
                if layer.kind == "means":
                    edges = "none" if isinstance(layer, Stops) else INK
                collection = ax.scatter(
                    picture.positions[at][which, 0],
                    picture.positions[at][which, 1],
                    s=(sizes[which] * _WIDTHS[_MARKERS[shape]] * (0.85 if layer.is_supplementary else 1)) ** 2,
                    marker=_MARKERS[shape],
                    facecolors="white" if layer.is_supplementary else colours[which],
                    edgecolors=colours[which] if layer.is_supplementary else edges,
                    linewidths=1.0 if layer.is_supplementary or layer.kind == "means" else 0.4,
                    zorder=4 if is_labelled else 1 if layer.kind == "individuals" or layer.has_code_labels else 1.5,
                    rasterized=len(layer) > _AS_IMAGE and not is_labelled,
                    label=f"_{layer.name}",
                )
                if is_labelled and layer.kind != "means" and not picture.size_by_mass:
                    yield Marks(collection, at, which)


def _diameters(picture: Map, at: int) -> Matrix:
    """Give the markers' diameters, so that a point with a label stands out."""
    sizes, layer = diameters(picture, at), picture.layers[at]
    if picture.size_by_mass or layer.kind == "means":
        return sizes
    return np.where(picture.labelled[at], 6.5, sizes if layer.kind == "individuals" else 0.75 * sizes)


def _gradient(gradient: Gradient) -> ScalarMappable:
    known = gradient.values[~np.isnan(gradient.values)]
    return ScalarMappable(Normalize(known.min(), known.max()), colormaps[GRADIENT])


def _legend_entries(picture: Map, series: AllSeries) -> list[tuple[Series | None, str]]:
    """A heading is an entry with no series. One entry alone says nothing, and makes no legend."""
    entries: list[tuple[Series | None, str]] = []
    for heading, listed in legend_of(picture, series).items():
        if heading:
            entries.append((None, heading))
        entries += [(part, part.name) for part in listed]
    return entries if len(entries) > 1 else []


def _legend(ax: Axes, entries: list[tuple[Series | None, str]]) -> None:
    if not entries:
        return
    columns, points = -(-len(entries) // LEGEND_LINES), ax.bbox.height * 72 / ax.figure.dpi
    legend = ax.legend(
        [_handle(series) for series, _ in entries],
        ["-"] * len(entries),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        ncols=columns,
        fontsize=np.clip(points * columns / len(entries) / 1.45, 6, 9),
        frameon=False,
        borderaxespad=0,
        handlelength=1.5,
        markerscale=min(1.0, points * columns / len(entries) / 13),
        handletextpad=0.5,
        columnspacing=1.0,
        labelspacing=0.4,
    )
    # Set afterwards, since a legend drops an entry that starts with an underscore.
    for text, (series, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, color=INK, fontweight="normal" if series else "bold", **PLAIN)


def _handle(series: Series | None) -> Line2D:
    if series is None:
        return Line2D([], [], linestyle="none")
    if series.shape == "arrow":
        return Line2D([], [], color=series.colour, linewidth=1, linestyle=_dashes(series))
    marker, face = _MARKERS[series.shape], "white" if series.is_hollow else series.colour
    size = 6 * _WIDTHS[marker]
    return Line2D([], [], linestyle="none", marker=marker, markersize=size, color=series.colour, markerfacecolor=face)


def _labels(picture: Map, series: AllSeries) -> list[Label]:
    places = picture.ranked(picture.labelled)
    size = 10.0 if len(places) <= 20 and len(picture.layers) < 3 else 9.0 if len(places) <= 40 else 8.0
    sizes = [_diameters(picture, at) for at in range(len(picture.layers))]
    codes = [layer.codes for layer in picture.layers]
    labels = []
    for at, position in places:
        layer = picture.layers[at]
        own_size = 7.5 if isinstance(layer, Stops) else 10.5 if layer.follows_rows else size
        font = FontProperties(
            size=max(size, 9.0) if layer.kind == "variables" or layer.has_trail is not None else own_size,
            style="italic" if layer.is_supplementary else "normal",
            weight="bold" if layer.is_bold(position) else "normal",
        )
        text = layer.text(position) if picture.is_line else _folded(layer.text(position))
        radius = 2.0 if layer.kind == "variables" else max(sizes[at][position] / 2, 2.0)
        ink = ink_of(layer, position, series[at, codes[at][position]])
        labels.append(Label(at, position, text, radius, ink, font))
    return labels


def _folded(text: str) -> str:
    """A long label finds room more easily on two lines."""
    spaces = [at for at, letter in enumerate(text) if letter == " "]
    if len(text) <= _LONGEST_LINE or not spaces:
        return text
    middle = min(spaces, key=lambda at: abs(2 * at - len(text)))
    return f"{text[:middle]}\n{text[middle + 1 :]}"
