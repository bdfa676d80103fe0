"""A fitted model goes out: as a summary or JSON, and to the files of --out."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordinate.cli.arguments import Output
from ordinate.cli.console import notices, say
from ordinate.cli.map_options import MapOptions
from ordinate.cli.records import Inputs, Records
from ordinate.messages import counted, quoted, require_choice, warn
from ordinate.methods.method import Method
from ordinate.ordination.points import dims
from ordinate.reading import limits
from ordinate.resample.trust import UNITS, bootstrap, permutation_test
from ordinate.saving.destination import Destination
from ordinate.saving.model_file import load, save
from ordinate.saving.result_tables import axes_table, exported_points, result_tables
from ordinate.saving.sheets import SHEET_ROWS, write_csv, write_workbook
from ordinate.show.description import Overlay
from ordinate.show.maps import Map
from ordinate.show.regions import Bootstrap
from ordinate.show.summary import Section, Summary

_USUAL_FILES = ("eigenvalues.csv", "rows.csv", "columns.csv", "map.png", "map.svg", "report.html", "model.npz")


def saved_model(path: Path) -> Method:
    return load(_model_file(path))


@dataclass(frozen=True)
class Analysis:
    """A fitted model with its data: the `rows` if they are in memory, and the `records` that they are read from."""

    model: Method
    rows: Inputs | None
    records: Records | None = None
    outside: Overlay | None = None
    """Outside variables, to draw and to report."""

    @property
    def has_individuals(self) -> bool:
        return self.model.ordination_.has_individuals

    @cached_property
    def everything(self) -> Inputs:
        if self.rows:
            return self.rows
        assert self.records
        return self.records.whole()

    @cached_property
    def shown(self) -> Inputs:
        """The rows to draw, and to measure accuracy on."""
        if self.records is None or self.records.is_small:
            return self.everything if self.has_individuals else Inputs(None)
        rows = self.records.sample()
        warn(f"Maps and accuracies use a random {counted(len(rows.X), 'row')}. The axes are those of all rows.")
        return rows

    def tables(self) -> dict[str, Iterable[pd.DataFrame]]:
        whole = {"eigenvalues": axes_table(self.model.ordination_), **result_tables(self.model.ordination_)}
        tables: dict[str, Iterable[pd.DataFrame]] = {name: [table] for name, table in whole.items()}
        return tables | {"rows": self._individuals()} if self.has_individuals else tables

    def _individuals(self) -> Iterator[pd.DataFrame]:
        batches = map(self.records.split, self.records.frames("Writing rows")) if self.records else [self.everything]
        for rows in batches:
            table = exported_points(self.model.row_points(rows.X, rows.weights))
            if (projection := self.model.ordination_.projection).groups:
                for name, scores in projection.partial_scores(self.model.coded(rows.X)).items():
                    table[[f"{axis}_{name}" for axis in dims(scores.shape[1])]] = scores
            if rows.y is not None:
                table.insert(0, rows.y.name, rows.y.array, allow_duplicates=True)
            yield table


class Publisher:
    """Checks the options for output at once, so that a mistake in them does not wait for a long fit."""

    def __init__(self, output: Output, files: Sequence[str | None]) -> None:
        """The first of the `files` is the one that is analysed."""
        self.output, text = output, output.components
        if text.lower() != "all" and not (text.isdecimal() and int(text) > 0):
            raise ValueError(f"-n must be a whole number of 1 or more, or all, not {quoted(text)}.")
        require_choice("units", output.units, UNITS)
        self.pictures = MapOptions(output, files[0])
        self.components = max(int(text), *self.pictures.dims or [1]) if text.isdecimal() else None
        self.reference = saved_model(output.align_to) if output.align_to else None
        inputs = [Path("/dev/stdin" if file == "-" else file).expanduser() for file in files if file]
        inputs += [_model_file(output.align_to)] if output.align_to else []
        self.destination = Destination(output.out.expanduser(), inputs, _USUAL_FILES) if output.out else None

    def check_size(self, rows: int) -> None:
        if self.destination and self.destination.is_workbook:
            limits.within(rows, SHEET_ROWS, "A sheet would need {} rows", "Give --out a folder instead.")

    def publish(self, analysis: Analysis) -> None:
        model = analysis.model
        self.check_size(max(map(len, model.ordination_.points.values())))
        if self.reference:
            model.align_to(self.reference)
        sections, regions = self._assessment(analysis)
        summary = model.summary().extended(*sections)
        if self.destination:
            maps = self.pictures.maps(model, analysis.shown, regions, analysis.outside)
            with self.destination.staging() as folder:
                if self.destination.is_workbook:
                    self._write_workbook(folder / self.destination.path.name, analysis, summary, maps)
                else:
                    self._write_folder(folder, analysis, sections, maps)
            say(f"Wrote the results to {str(self.destination.path)!r}.")
        print(_as_json(model, sections) if self.output.json else summary)

    def _assessment(self, analysis: Analysis) -> tuple[list[Section], Bootstrap | None]:
        """The verdict, the permutation test and the bootstrap as sections, and the regions to draw."""
        model, count, sections = analysis.model, self.output.resamples, []
        if model.ordination_.figures.get("classes") is not None:
            shown = analysis.shown
            sections += model.verdict(shown.X, shown.y, shown.weights, shown.clusters)
        if analysis.outside:
            sections += analysis.outside.sections()
        if not count:
            return sections, None
        rows = analysis.everything
        sampling = {"sample_weight": rows.weights, "clusters": rows.clusters, "strata": rows.strata}
        sampling["units"] = self.output.units
        sections += permutation_test(model, rows.X, rows.y, count, **sampling).sections()
        if not model.n_components_:
            return sections, None
        regions = bootstrap(model, rows.X, rows.y, count, **sampling)
        return sections + regions.sections(), regions if regions.spreads else None

    def _write_folder(self, folder: Path, analysis: Analysis, sections: list[Section], maps: dict[str, Map]) -> None:
        from ordinate.saving.report import report_page

        for name, parts in analysis.tables().items():
            # The byte-order mark is what tells Excel that the file is UTF-8.
            with (folder / f"{name}.csv").open("w", encoding="utf-8-sig", newline="") as stream:
                write_csv(parts, stream)
        save(analysis.model, folder / "model.npz")
        self._draw(maps, folder, "png", "svg")
        images, named = {png.stem: png.read_bytes() for png in folder.glob("*.png")}, self.output.row_labels
        read, *remarks = notices.get().texts(named or not analysis.has_individuals)
        page = report_page(analysis.model, maps, images, self.pictures.title, named, remarks, sections, read)
        (folder / "report.html").write_text(page, encoding="utf-8")

    def _write_workbook(self, path: Path, analysis: Analysis, summary: Summary, maps: dict[str, Map]) -> None:
        self._draw(maps, path.parent, "png")
        remarks = [text for text in notices.get().texts(True) if text not in analysis.model.notices_]
        text = "\n".join([*remarks, "", str(summary)])
        write_workbook(
            path, text, analysis.tables(), sorted(path.parent.glob("*.png"), key=lambda png: (png.stem != "map", png))
        )

    def _draw(self, maps: dict[str, Map], folder: Path, *suffixes: str) -> None:
        from ordinate.show.draw.static import map_images

        if not maps:
            warn("No map was drawn, since the table shows no association and has no axes.")
        for name, picture in maps.items():
            for suffix, image in map_images(picture, *suffixes).items():
                (folder / f"{name}.{suffix}").write_bytes(image)


def _model_file(path: Path) -> Path:
    return path / "model.npz" if path.is_dir() else path


def _as_json(model: Method, sections: list[Section]) -> str:
    fit = model.ordination_
    figures: dict[str, Any] = {"n_components": fit.count, "eigenvalues": fit.eigenvalues}
    figures |= {"explained_variance_ratio": fit.ratios, "total_inertia": fit.total, "spectrum": fit.spectrum}
    figures |= {name: value for name, value in fit.figures.items() if value is not None}
    tables = {name: _records(table) for name, table in result_tables(fit).items()}
    checks = [
        {"heading": part.heading, "text": " ".join(part.sentences), "table": _records(part.table)} for part in sections
    ]
    read, *given = notices.get().texts(True)
    words = {"read": read, "notices": list(dict.fromkeys([*given, *model.notices_])), "assessment": checks}
    return json.dumps(_plain({"model": type(model).__name__, **figures, **tables, **words}), allow_nan=False)


def _records(table: pd.DataFrame | None) -> list[dict[str, Any]]:
    if table is None:
        return []
    named = table.rename_axis([name or "label" for name in table.index.names])
    return list(named.reset_index(allow_duplicates=True).to_dict("records"))


def _plain(value: Any) -> Any:
    """The value in JSON's own types, which have null but no NaN."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {str(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
