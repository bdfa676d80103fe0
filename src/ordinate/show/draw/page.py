"""The report as one HTML page that needs no other file."""

import base64
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import jinja2

from ordinate.messages import printable
from ordinate.show.draw.interactive import MOST_AXES, interactive_map
from ordinate.show.draw.placement import BETWEEN_LABELS, GAP, SHORT_LEADER, SPOTS
from ordinate.show.draw.styles import DOUBTED_INK, DOUBTED_OPACITY
from ordinate.show.maps.map import Map
from ordinate.show.report.readings import PLACES, UNDRAWN
from ordinate.show.report.tables import blocks


def page(maps: Mapping[str, Map], images: Mapping[str, bytes], **parts: Any) -> str:
    """`parts` are the words and tables that `web/page.html` names."""
    folder = files("ordinate.show.draw") / "web"
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"printable": printable, "base64": lambda image: base64.b64encode(image).decode()}
    # The explorer starts the maps, so every other script must come before it.
    scripts = sorted((file.name == "explorer.js", file.name) for file in folder.iterdir() if file.name.endswith(".js"))
    return environment.from_string((folder / "page.html").read_text("utf-8")).render(
        maps=maps,
        images=images,
        interactive_map=interactive_map,
        blocks=blocks,
        most_axes=MOST_AXES,
        placement={"spots": SPOTS.tolist(), "gap": GAP, "shortLeader": SHORT_LEADER, "between": BETWEEN_LABELS},
        doubted={"ink": DOUBTED_INK, "opacity": DOUBTED_OPACITY},
        places={"drawn": PLACES, "others": UNDRAWN},
        style=(folder / "page.css").read_text("utf-8"),
        script="\n".join((folder / name).read_text("utf-8") for _, name in scripts),
        **parts,
    )
