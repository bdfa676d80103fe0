"""The report as one HTML page that needs no other file."""

import base64
import io
from collections.abc import Sequence
from importlib.resources import files

import jinja2
from bokeh.resources import Resources
from matplotlib.figure import Figure

from ordinate.plots.charts import draw_scree
from ordinate.plots.interactive import MOST_AXES, interactive_map
from ordinate.plots.styles import Series, legend_of, series_of
from ordinate.results.charts import Scree
from ordinate.results.maps import Map
from ordinate.results.summary import Section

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
    title: str, opening: Sequence[Section], picture: Map | None, scree: Scree | None, rest: Sequence[Section]
) -> str:
    """The map follows the `opening` sections, and the scree plot goes in the first of the `rest`."""
    folder = files("ordinate.plots")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    # bokeh reads a model's definition before the references to it, so its keys must keep their order.
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string((folder / "page.html").read_text("utf-8")).render(
        title=title,
        opening=opening,
        rest=rest,
        map=picture and interactive_map(picture),
        legend=picture and _legend(picture),
        axes_left_out=picture and len(picture.axes) > MOST_AXES and MOST_AXES,
        scree=scree and _scree_image(scree),
        bokeh=Resources("inline", components=["bokeh", "bokeh-gl"], log_level="warn").render_js(),
        script=(folder / "page.js").read_text("utf-8"),
    )


def _legend(picture: Map) -> dict[str, list[dict[str, str]]]:
    series = series_of(picture)

    def entry(own: Series) -> dict[str, str]:
        """A group's mean is hidden with the group."""
        switched = [
            at
            for at, other in enumerate(series.values())
            if other is own
            or (picture.layers[other.layer].kind == "means" and own.layer == 0 and other.group == own.group)
        ]
        name = f"{own.name}, by {own.gradient.title or 'y'}" if own.gradient else own.name
        symbol = _SYMBOLS[own.shape][own.is_hollow]
        return {"series": " ".join(map(str, switched)), "colour": own.colour, "symbol": symbol, "name": name}

    return {heading: list(map(entry, listed)) for heading, listed in legend_of(picture, series).items()}


def _scree_image(scree: Scree) -> str:
    figure, image = (
        Figure(figsize=(max(5.5, 1.5 + 0.42 * len(scree.eigenvalues)), 3.4), layout="constrained"),
        io.BytesIO(),
    )
    draw_scree(scree, figure.add_subplot())
    figure.savefig(image, format="svg", metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()
