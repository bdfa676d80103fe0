"""A map as PowerPoint's own shapes. It is laid out as the static figure is, and each part is then traced."""

import io
import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection, QuadMesh
from matplotlib.colors import to_hex, to_rgba
from matplotlib.image import imsave
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.path import Path
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from ordinate.linalg.arrays import Matrix, Vector
from ordinate.messages import listening
from ordinate.show.draw.canvas import Caption, axes_for_file
from ordinate.show.draw.static import LEGEND_LINES, draw_map
from ordinate.show.draw.styles import legend_of, series_of
from ordinate.show.maps.map import Map
from ordinate.show.powerpoint.lettering import width_of
from ordinate.show.powerpoint.shapes import NO_FILL, NO_INSETS, NO_LINE, Box, Canvas, line_of, pen, run
from ordinate.show.powerpoint.theme import PAPER, Theme

_MOST_SHAPES = 300
"""In a larger set, the markers of a colour are one shape."""
_FEW_LETTERS = 450
_LEGEND_SHARE = 0.36
_BANDS = 32
_PICTURE_DPI = 250


def add_map(canvas: Canvas, theme: Theme, picture: Map, box: Box, unit: float, corner: Box) -> tuple[list[str], float]:
    """Fill the box with the map. Give its caption, and the height that its legend takes of the `corner`.

    A legend that does not fit there stays in the box. `unit` is how large a point is on a slide of this size.
    """
    zoom = unit * _zoom(picture)
    ax = axes_for_file(box.width / zoom / 72, box.height / zoom / 72)
    figure = FigureCanvasAgg(ax.figure.canvas.figure).figure
    figure.set_layout_engine("none")
    with listening(lambda notice: None):  # The fonts that this computer lacks are no concern of a slide.
        draw_map(replace(picture, title=""), ax)
    [caption] = ax.findobj(Caption)
    caption.set_visible(False)
    taken = 0.0
    if legend := ax.get_legend():
        width, height = np.array(legend.get_window_extent().size) * box.width / figure.bbox.width
        if width <= corner.width and height <= corner.height:
            place = (corner.left - box.left) / box.width, (box.bottom - corner.top) / box.height
            legend.set_in_layout(False)
            legend.set_bbox_to_anchor(place, figure.transFigure)
            taken = height
        else:
            figure.set_size_inches(*figure.get_size_inches() * max(width / box.width / _LEGEND_SHARE, 1))
    for _ in range(2):  # The ticks depend on the frame's shape, and that on the room which the ticks take.
        ConstrainedLayoutEngine().execute(figure)
        ax.autoscale_view()
    figure.draw_without_rendering()
    _Tracer(canvas, theme, picture, ax, box).trace_map()
    return caption.notes, taken


def _zoom(picture: Map) -> float:
    """A slide is read from farther off than a page, so all is enlarged as far as the labels allow."""
    letters = sum(len(picture.layers[at].text(row)) + 6 for at, row in picture.ranked(picture.labelled)[:_FEW_LETTERS])
    return 1.3 if letters <= _FEW_LETTERS else 1.125


def legend_width(picture: Map) -> float:
    """About how wide the legend will be on a slide of the usual size."""
    legend = legend_of(picture, series_of(picture))
    widths = [width_of(heading, True) for heading in legend if heading]
    widths += [width_of(series.name) for listed in legend.values() for series in listed]
    return 9 * _zoom(picture) * (max(widths, default=0) + 4.5) * math.ceil(len(widths) / LEGEND_LINES)


class _Tracer:
    def __init__(self, canvas: Canvas, theme: Theme, picture: Map, ax: Axes, box: Box) -> None:
        self._canvas, self._theme, self._ax, self._box = canvas, theme, ax, box
        self._per_pixel = box.width / ax.figure.bbox.width
        self._per_point = self._per_pixel * ax.figure.dpi / 72
        self._colours_of_inks = {series.ink: series.colour for series in series_of(picture).values()}

    def trace_map(self) -> None:
        """Labels come last, and belong to no group, so that one click takes hold of any."""
        ax = self._ax
        axes = [ax.patch, *ax.spines.values(), ax.xaxis, ax.yaxis]
        with self._canvas.group("Axes"):
            for part in axes:
                self._trace(part)
        for part in sorted(ax.get_children(), key=Artist.get_zorder):
            if part not in axes and not isinstance(part, Annotation | LineCollection):
                self._trace(part)
        [lines] = (part for part in ax.collections if isinstance(part, LineCollection))
        leaders = [ax.transData.transform(segment)[[0, -1]] for segment in lines.get_segments()]
        for label in ax.texts:
            if isinstance(label, Annotation) and label.get_visible():
                self._label(label, leaders)

    def _trace(self, part: Any) -> None:
        if not part.get_visible():
            return
        match part:
            case Text() if part.get_text():
                self._text(part, {"left": "l", "right": "r"}.get(part.get_horizontalalignment(), "ctr"))
            case Line2D():
                self._line(part)
            case Patch():
                self._patch(part)
            case PathCollection() if part.get_rasterized():
                self._picture(part)
            case PathCollection():
                self._collection(part)
            case QuadMesh():
                self._colour_bar(part)
            case Axis():
                low, high = sorted(part.get_view_interval())
                ticks = (tick for tick in part.get_major_ticks() if low <= tick.get_loc() <= high)
                for child in (part.label, part.get_offset_text(), *ticks):
                    self._trace(child)
            case Legend() | Axes():
                with self._canvas.group("Legend"):
                    for piece in part.get_children():
                        if piece is not getattr(part, "patch", None):
                            self._trace(piece)
            case _:
                for piece in part.get_children():
                    self._trace(piece)

    def _on_slide(self, pixels: Any) -> Matrix:
        return np.asarray([self._box.left, self._box.bottom] + np.asarray(pixels) * [1, -1] * self._per_pixel)

    def _box_of(self, bounds: Bbox) -> Box:
        return Box.around(self._on_slide(bounds.get_points()))

    def _fill(self, colour: Any, opacity: float | None = None) -> str:
        opacity = to_rgba(colour, opacity)[3]
        return self._theme.fill(colour, opacity) if opacity else NO_FILL

    def _pen(self, colour: Any, width: float, dashes: Any = "-", has_head: bool = False) -> str:
        if not (width and to_rgba(colour)[3]):
            return NO_LINE
        is_dotted = dashes == ":" or (isinstance(dashes, tuple) and dashes[1][0] <= 1)
        dash = "solid" if dashes in ("-", "solid") else "sysDot" if is_dotted else "dash"
        return pen(self._fill(colour), width * self._per_point, dash, has_head)

    def _ink(self, text: Text) -> str:
        code = to_hex(text.get_color())
        return self._theme.fill(self._colours_of_inks.get(code, code), is_text=True)

    def _text(self, text: Text, align: str, fill: str = NO_FILL) -> int:
        words = text.get_text()
        size, is_bold = text.get_fontproperties().get_size() * self._per_point, text.get_fontweight() == "bold"
        style = round(2 * size) / 2, self._ink(text), is_bold, text.get_fontstyle() == "italic"
        lines = "".join(line_of(run(line, *style), align) for line in words.split("\n"))
        layout = f'wrap="none" {NO_INSETS} anchor="ctr"' + ' vert="vert270"' * bool(text.get_rotation())
        return self._canvas.text(" ".join(words.split()), self._box_of(text.get_window_extent()), lines, layout, fill)

    def _label(self, label: Annotation, leaders: list[Matrix]) -> None:
        """The theme's font may be narrower than ours, so a label keeps to the side of its box that faces its point."""
        point, bounds = self._ax.transData.transform(label.xy), label.get_window_extent()
        align = "l" if point[0] <= bounds.x0 else "r" if point[0] >= bounds.x1 else "ctr"
        if label.get_rotation():
            align = "l" if point[1] < bounds.y0 else "r"
        near = bounds.padded(3 * self._ax.figure.dpi / 72)
        own = (ends for ends in leaders if near.contains(*ends[1]) and np.abs(ends[0] - point).max() < 1)
        number = self._text(label, align, self._fill(PAPER, 0.72))
        if (leader := next(own, None)) is not None:
            (start, end), box = self._on_slide(leader), self._box_of(bounds)
            faces_point = [start[1] < box.top, start[0] < box.left, start[1] > box.bottom, start[0] > box.right]
            site = int(np.where(faces_point, np.linalg.norm(box.sites - end, axis=1), np.inf).argmin())
            stroke = pen(self._ink(label), 0.5 * self._per_point)
            self._canvas.line("Leader", start, box.sites[site], stroke, (number, site))

    def _line(self, line: Line2D) -> None:
        pixels = line.get_transform().transform(line.get_xydata())
        if len(pixels) > 1 and line.get_linestyle() != "None":
            # matplotlib calls any pattern of dashes "--".
            dashes = "-" if line.get_linestyle() == "-" else line._unscaled_dash_pattern  # type: ignore[attr-defined]
            stroke = self._pen(to_rgba(line.get_color(), line.get_alpha()), line.get_linewidth(), dashes)
            frame = line.get_clip_box() if line in self._ax.lines else None
            visible = Path(pixels).cleaned(clip=frame.extents if frame else None)
            for part in visible.to_polygons(closed_only=False):
                self._stroke(self._on_slide(part), stroke)
        if len(pixels) and (marker := MarkerStyle(line.get_marker())):
            style = self._fill(line.get_markerfacecolor())
            style += self._pen(line.get_markeredgecolor(), line.get_markeredgewidth())
            path = marker.get_path().transformed(marker.get_transform())
            self._markers("Mark", path, pixels.mean(axis=0)[None], np.array([line.get_markersize()]), style)

    def _stroke(self, points: Matrix, stroke: str) -> None:
        if len(points) == 2:
            self._canvas.line("Line", points[0], points[1], stroke)
        elif len(points) > 2:
            self._canvas.outlines("Line", [points], NO_FILL + stroke, is_closed=False)

    def _patch(self, patch: Patch) -> None:
        is_arrow = isinstance(patch, FancyArrowPatch)
        stroke = self._pen(patch.get_edgecolor(), patch.get_linewidth(), patch.get_linestyle(), is_arrow)
        if is_arrow:
            tail, tip = self._on_slide(self._ax.transData.transform(patch._posA_posB))  # type: ignore[attr-defined]
            self._canvas.line("Arrow", tail, tip, stroke)
        elif len(points := self._on_slide(patch.get_transform().transform(patch.get_path().vertices))) == 2:
            self._stroke(points, stroke)
        else:
            self._canvas.outlines("Outline", [points], self._fill(patch.get_facecolor()) + stroke)

    def _collection(self, markers: Any) -> None:
        pixels = markers.get_offset_transform().transform(markers.get_offsets())
        count = len(pixels)
        faces, edges = (
            np.broadcast_to(colours if len(colours) else 0.0, (count, 4)).tolist()
            for colours in (markers.get_facecolor(), markers.get_edgecolor())
        )
        sizes, frame = np.broadcast_to(np.sqrt(markers.get_sizes()), count), self._ax.bbox
        alike = defaultdict(list)
        for at in np.flatnonzero(((pixels >= frame.min) & (pixels <= frame.max)).all(axis=1)).tolist():
            alike[tuple(faces[at]), tuple(edges[at])].append(at)
        name = markers.get_label().removeprefix("_")
        for (face, edge), members in alike.items():
            style = self._fill(face) + self._pen(edge, markers.get_linewidth()[0])
            with self._canvas.group(name):
                for which in [members] if count > _MOST_SHAPES else [[at] for at in members]:
                    self._markers(name, markers.get_paths()[0], pixels[which], sizes[which], style)

    def _markers(self, name: str, marker: Any, pixels: Matrix, sizes: Vector, style: str) -> None:
        centres, sizes = self._on_slide(pixels), sizes * self._per_point
        if marker.codes is not None and Path.CURVE4 in marker.codes:
            self._canvas.discs(name, centres, sizes / 2, style)
        else:
            [outline] = marker.to_polygons(closed_only=False)
            self._canvas.outlines(name, list(centres[:, None] + sizes[:, None, None] * outline * [1, -1]), style)

    def _picture(self, markers: Any) -> None:
        """Draw a cloud alone, in the theme's colours, on a clear ground."""
        for read, write in (
            (markers.get_facecolor, markers.set_facecolor),
            (markers.get_edgecolor, markers.set_edgecolor),
        ):
            if len(read()):
                colours, codes = np.unique(read(), axis=0, return_inverse=True)
                write(np.array([[*self._theme.rgb(colour), colour[3]] for colour in colours])[codes.ravel()])
        figure = self._ax.figure.canvas.figure
        dpi, box = figure.dpi, self._box_of(self._ax.bbox)
        figure.set_dpi(_PICTURE_DPI)
        renderer = FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
        markers.draw(renderer)
        left, bottom, right, top = np.rint(self._ax.bbox.extents).astype(int)
        figure.set_dpi(dpi)
        pixels = np.asarray(renderer.buffer_rgba())[::-1][bottom:top, left:right][::-1]
        imsave(image := io.BytesIO(), np.ascontiguousarray(pixels), format="png")
        self._canvas.picture(markers.get_label().removeprefix("_"), box, image.getvalue())

    def _colour_bar(self, mesh: Any) -> None:
        """It is made of bands, since not every program can show a gradient of many colours."""
        bar = self._box_of(mesh.axes.bbox)
        for band, colour in enumerate(mesh.get_cmap()(np.linspace(1, 0, _BANDS))):
            rest = bar.cut_across(band * bar.height / _BANDS)[1]
            self._canvas.rectangle("Colour", rest, self._fill(colour) + NO_LINE)
