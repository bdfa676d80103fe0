"""A fitted model goes out: as a summary or JSON, and to the files of --out."""

import codecs
from collections.abc import Sequence
from pathlib import Path

from ordinate.cli.analysis import Analysis
from ordinate.cli.arguments import Output
from ordinate.cli.console import COMMAND, note, notices, say
from ordinate.cli.json_output import as_json
from ordinate.cli.map_options import MapOptions
from ordinate.cli.segmenting import SegmentOptions
from ordinate.messages import Audience, InputError, quoted, require_choice
from ordinate.methods.method import Method
from ordinate.methods.segments import Segments
from ordinate.reading import limits
from ordinate.resample.trust import UNITS, bootstrap, permutation_test
from ordinate.saving.destination import Destination
from ordinate.saving.model_file import load, save
from ordinate.saving.sheets import SHEET_ROWS, write_csv, write_workbook
from ordinate.show.maps import Map
from ordinate.show.regions import Bootstrap
from ordinate.show.summary import Section, Summary

_USUAL_FILES = ("eigenvalues.csv", "rows.csv", "columns.csv", "map.png", "map.svg", "report.html", "model.npz")


def saved_model(path: Path) -> tuple[Method, Segments | None]:
    saved = load(_model_file(path))
    return (saved.model_, saved) if isinstance(saved, Segments) else (saved, None)


class Publisher:
    """Checks the options for output at once, so that a mistake in them does not wait for a long fit."""

    def __init__(self, output: Output, files: Sequence[str | None]) -> None:
        """The first of the `files` is the one that is analysed."""
        self.output, text = output, output.components
        if text.lower() != "all" and not (text.isdecimal() and int(text) > 0):
            raise InputError(f"-n must be a whole number of 1 or more, or all, not {quoted(text)}.")
        require_choice("units", output.units, UNITS)
        self.pictures, self.segments = MapOptions(output, files[0]), SegmentOptions.of(output)
        self.components = max(int(text), *self.pictures.dims or [1]) if text.isdecimal() else None
        self.reference = saved_model(output.align_to)[0] if output.align_to else None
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
        analysis = analysis.segmented(self.segments) if self.segments else analysis
        sections, regions = self._assessment(analysis)
        summary = model.summary().extended(*sections).worded(COMMAND)
        if self.destination:
            maps = self.pictures.maps(model, analysis.shown, regions, analysis.outside, sections)
            if analysis.segments:
                maps["segments"] = self.pictures.of_segments(
                    analysis.segments, analysis.shown if analysis.has_individuals else analysis.everything
                )
            with self.destination.staging() as folder:
                if self.destination.is_workbook:
                    self._write_workbook(folder / self.destination.path.name, analysis, summary, maps)
                else:
                    self._write_folder(folder, analysis, sections, maps)
            say(f"Wrote the results to {str(self.destination.path)!r}.")
        print(as_json(analysis, sections) if self.output.json else summary)

    def _assessment(self, analysis: Analysis) -> tuple[list[Section], Bootstrap | None]:
        """The verdict, the permutation test and the bootstrap as sections, and the regions to draw."""
        model, count, sections = analysis.model, self.output.resamples, []
        if model.ordination_.figures.get("classes") is not None:
            shown = analysis.shown
            sections += model.verdict(shown.X, shown.y, shown.weights, shown.clusters)
        if analysis.outside:
            sections += analysis.outside.sections()
        if analysis.segments:
            sections += analysis.segments.sections()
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
            with (folder / f"{name}.csv").open("wb") as stream:
                stream.write(codecs.BOM_UTF8)
                write_csv(parts, stream)
        save(analysis.segments or analysis.model, folder / "model.npz")
        self._draw(maps, analysis.segments, folder, "png", "svg")
        images, named = {png.stem: png.read_bytes() for png in folder.glob("*.png")}, self.output.row_labels
        read, *remarks = notices.get().texts(named or not analysis.has_individuals)
        page = report_page(
            analysis.model, maps, images, self.pictures.title, Audience("flags", named), remarks, sections, read
        )
        (folder / "report.html").write_text(page, encoding="utf-8")

    def _write_workbook(self, path: Path, analysis: Analysis, summary: Summary, maps: dict[str, Map]) -> None:
        self._draw(maps, analysis.segments, path.parent, "png")
        remarks = [text for text in notices.get().texts(True) if text not in analysis.model.notices_]
        text = "\n".join([*remarks, "", str(summary)])
        write_workbook(
            path, text, analysis.tables(), sorted(path.parent.glob("*.png"), key=lambda png: (png.stem != "map", png))
        )

    def _draw(self, maps: dict[str, Map], segments: Segments | None, folder: Path, *suffixes: str) -> None:
        from ordinate.show.draw.static import map_images
        from ordinate.show.draw.tree import tree_image

        if not maps:
            note("No map was drawn, since the table shows no association and has no axes.")
        for name, picture in maps.items():
            for suffix, image in map_images(picture, *suffixes).items():
                (folder / f"{name}.{suffix}").write_bytes(image)
        if segments:
            for suffix in suffixes:
                (folder / f"segment_tree.{suffix}").write_bytes(tree_image(segments.segmentation_, suffix))


def _model_file(path: Path) -> Path:
    return path / "model.npz" if path.is_dir() else path
