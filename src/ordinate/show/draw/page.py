"""The report as one HTML page that needs no other file."""

import base64
import io
from collections.abc import Iterable, Sequence
from importlib.resources import files

import jinja2
from bokeh.resources import Resources
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ordinate.show.charts import Scree
from ordinate.show.draw.chart_figures import draw_scree, scree_size
from ordinate.show.draw.interactive import MOST_AXES, interactive_map, stacked_series
from ordinate.show.draw.static import draw_map
from ordinate.show.draw.styles import Series, legend_of, series_of
from ordinate.show.maps import Map
from ordinate.show.summary import Section

_SYMBOLS = {
    "circle": "●○",
    "plus": "✚✚",
    "star": "★☆",
    "triangle": "▲△",
    "square": "■□",
    "diamond": "◆◇",
    "arrow": "→⇢",
}
"""Filled, then hollow."""


def page(
    title: str,
    opening: Sequence[Section],
    picture: Map | None,
    scree: Scree | None,
    rest: Sequence[Section],
    beside: Iterable[Map] = (),
) -> str:
    """The map follows the `opening` sections, and the scree plot goes in the first of the `rest`."""
    folder = files("ordinate.show.draw")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    # bokeh reads a model's definition before the references to it, so its keys must keep their order.
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    series = stacked_series(picture) if picture else []
    return environment.from_string((folder / "page.html").read_text("utf-8")).render(
        title=title,
        opening=opening,
        rest=rest,
        map=picture and interactive_map(picture, series),
        legend=picture and _legend(picture, series),
        most_axes=MOST_AXES if picture and len(picture.axes) > MOST_AXES else None,
        scree=scree and _scree_image(scree),
        beside=[
            (side.title, _image(draw_map(side, Figure(figsize=(7.5, 6), layout="constrained").add_subplot())))
            for side in beside
        ],
        bokeh=Resources("inline", components=["bokeh"], log_level="warn").render_js(),
        script=(folder / "page.js").read_text("utf-8"),
    )


def _legend(picture: Map, series: list[Series]) -> dict[str, list[dict[str, str]]]:
    # Means belong to the individuals, which are the first layer, and are hidden with them.
    owners = [(0 if picture.layers[part.layer].kind == "means" else part.layer, part.group) for part in series]

    def entry(shown: Series) -> dict[str, str]:
        return {
            "series": " ".join(str(at) for at, owner in enumerate(owners) if owner == (shown.layer, shown.group)),
            "colour": shown.colour,
            "symbol": _SYMBOLS[shown.shape][shown.is_hollow],
            "name": f"{shown.name}, by {shown.gradient.title or 'y'}" if shown.gradient else shown.name,
        }

    return {heading: list(map(entry, listed)) for heading, listed in legend_of(picture, series_of(picture)).items()}


def _scree_image(scree: Scree) -> str:
    return _image(draw_scree(scree, Figure(figsize=scree_size(scree), layout="constrained").add_subplot()))


def _image(ax: Axes) -> str:
    image = io.BytesIO()
    ax.figure.canvas.figure.savefig(image, format="svg", metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()
