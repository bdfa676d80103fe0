"""The options that say how the maps of --out are drawn."""

import re
from pathlib import Path
from typing import Any

from ordinate.cli.arguments import Output
from ordinate.cli.choosing import named
from ordinate.cli.records import Inputs
from ordinate.messages import InputError, listed, quoted, require_choice
from ordinate.methods.method import Method
from ordinate.methods.segments import Segments
from ordinate.show.description import Overlay
from ordinate.show.map_layers import SCALINGS
from ordinate.show.maps import Map
from ordinate.show.regions import Bootstrap
from ordinate.show.result_maps import maps_of
from ordinate.show.summary import Section


class MapOptions:
    def __init__(self, output: Output, file: str | None) -> None:
        self.output, self.dims = output, _dims(output.dims)
        self.file = Path(file).name if file and file != "-" else None
        self.title = output.title or self.file
        require_choice("scaling", output.scaling, SCALINGS)
        given = {"--title": output.title, "--scaling": output.scaling != "symmetric", "--join": output.join}
        given["--colour"] = output.colour
        if not output.out and (unused := [name for name, value in given.items() if value]):
            raise InputError(f"There is no map for {listed(unused)} to change. Add --out and a folder.")

    def maps(
        self, model: Method, rows: Inputs, regions: Bootstrap | None, outside: Overlay | None, sections: list[Section]
    ) -> dict[str, Map]:
        method = model.description().title
        title = self.output.title or (f"{method} of {self.file}" if self.file else method)
        verdict = [section for section in sections if section.is_verdict] if rows.colour is None else []
        return maps_of(
            model, rows.X, rows.y if rows.colour is None else rows.colour, rows.weights, rows.clusters,
            self.output.row_labels, dims=self.dims or (1, 2), scaling=self.output.scaling, join=self._join(model),
            regions=regions, outside=outside, title=title, verdict=verdict,
        )  # fmt: skip

    def of_segments(self, segments: Segments, rows: Inputs) -> Map:
        named = self.output.row_labels
        return segments.map(rows.X, rows.y, self.dims or (1, 2), named, anonymous=not named)

    def _join(self, model: Method) -> Any:
        sets = (points for points in model.ordination_.points.values() if points.z_scores is not None)
        variables = {str(label[0]): label[0] for points in sets for label in points.labels}
        if not self.output.join or not variables or (self.output.join == ["ordered"] and "ordered" not in variables):
            return bool(self.output.join)
        return [variables[name] for name in named(self.output.join, list(variables))]


def _dims(text: str | None) -> tuple[int, ...]:
    if text is None:
        return ()
    found = tuple(map(int, text.split(","))) if re.fullmatch(r" *[1-9]\d* *(, *[1-9]\d* *)?", text) else ()
    if not found or len(set(found)) < len(found):
        raise InputError(f"--dims takes one or two different axes, counted from 1, such as 3,4, not {quoted(text)}.")
    return found
