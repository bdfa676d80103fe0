"""The report as one HTML page that needs no other file."""

import base64
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import jinja2

from ordinate.messages import printable
from ordinate.show.draw.interactive import MOST_AXES, interactive_map
from ordinate.show.draw.placement import BETWEEN_LABELS, GAP, SHORT_LEADER, SPOTS
from ordinate.show.maps import Map
from ordinate.show.report_tables import blocks

_SCRIPTS = (
    "elements",
    "scene",
    "view",
    "placement",
    "painting",
    "drawing",
    "legend",
    "gestures",
    "saving",
    "explorer",
    "tables",
)


def page(maps: Mapping[str, Map], images: Mapping[str, bytes], **parts: Any) -> str:
    """`parts` are the words and tables that `web/page.html` names."""
    folder = files("ordinate.show.draw") / "web"
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["printable"] = printable
    figures = {
        name: {
            "picture": picture,
            "data": interactive_map(picture),
            "image": base64.b64encode(images.get(name, b"")).decode(),
        }
        for name, picture in maps.items()
    }
    return environment.from_string((folder / "page.html").read_text("utf-8")).render(
        figures=figures,
        tree=base64.b64encode(images.get("segment_tree", b"")).decode(),
        blocks=blocks,
        most_axes=MOST_AXES,
        placement={"spots": SPOTS.tolist(), "gap": GAP, "shortLeader": SHORT_LEADER, "between": BETWEEN_LABELS},
        style=(folder / "page.css").read_text("utf-8"),
        script="\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
        **parts,
    )
