"""A study's files: a folder of results, or one workbook, deck, report or SPSS file."""

import codecs
import io
import os
import zipfile
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ordinate.messages import FLAGS, Audience, InputError, Notice, quoted, warn
from ordinate.reading import limits
from ordinate.saving.destination import Destination
from ordinate.saving.model_file import save
from ordinate.saving.seals import sealed_archive, sealed_page
from ordinate.saving.sheets import SHEET_ROWS, write_csv, write_workbook
from ordinate.show.maps.map import Map
from ordinate.study.options.planning import write_plan
from ordinate.study.results.back_to_spss import write_spss
from ordinate.study.results.findings import Findings

_USUAL_FILES = (
    "eigenvalues.csv",
    "rows.csv",
    "columns.csv",
    "map.png",
    "map.svg",
    "report.html",
    "model.npz",
    "plan.toml",
)


def destination(path: str | os.PathLike[str], inputs: Collection[Path]) -> Destination:
    """The place for results, once it is seen that they would replace nothing but earlier results."""
    return Destination(Path(path).expanduser(), inputs, _USUAL_FILES)


def template_file(template: Any) -> list[Path]:
    """The template as one more input, if one is given, once it is seen to be a file that can be unpacked."""
    if template is None:
        return []
    if not isinstance(template, str | os.PathLike) or not (path := Path(template).expanduser()).is_file():
        raise InputError.of("{option:template} must name a .pptx or .potx file, and {} is no file.", quoted(template))
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        limits.check_expansion(quoted(path.name), path.stat().st_size, unpacked, "save it with fewer pictures")
    return [path]


def check_size(place: Destination | None, rows: int) -> None:
    if place and place.suffix == ".xlsx":
        limits.within(rows, SHEET_ROWS, "A sheet would need {} rows", "Write to a folder instead.")


def write_results(study: Findings, path: str | os.PathLike[str], template: Any) -> None:
    """Files name options as flags, whoever writes them, so that Python's are the command's to the byte."""
    templates = template_file(template)
    place, fit = destination(path, [*study.files, *templates]), study.model.ordination_
    check_size(place, max(fit.size.rows if fit.size else 0, *map(len, fit.points.values())))
    with place.staging() as folder:
        if place.suffix == ".sav":
            write_spss(study, folder / place.path.name)
        elif place.suffix == ".xlsx":
            _write_workbook(study, study.maps(), folder / place.path.name)
        elif place.suffix == ".pptx":
            _write_slides(study, next(iter(templates), None), folder / place.path.name)
        elif place.suffix == ".html":
            _draw(study, maps := study.maps(), folder, "png")
            (folder / place.path.name).write_bytes(sealed_page(report_of(study, maps, folder).encode()))
        else:
            _write_folder(study, study.maps(), folder)


def _write_folder(study: Findings, maps: dict[str, Map], folder: Path) -> None:
    for name, parts in study.tables().items():
        # The byte-order mark is what tells Excel that the file is UTF-8.
        with (folder / f"{name}.csv").open("wb") as stream:
            stream.write(codecs.BOM_UTF8)
            write_csv(parts, stream)
    save(study.segments or study.model, folder / "model.npz")
    # These two options name classes.
    withheld = ("attraction", "repulsion") if study.hidden_classes else ()
    plan = replace(study.plan, template=None, new_rows=None)  # The analysis can be repeated without these.
    write_plan(plan, folder / "plan.toml", (*withheld, *(() if study.plan.row_labels else study.private)))
    _draw(study, maps, folder, "png", "svg")
    (folder / "report.html").write_text(report_of(study, maps, folder), encoding="utf-8")


def report_of(
    study: Findings,
    maps: dict[str, Map],
    folder: Path | None = None,
    audience: Audience = FLAGS,
    has_tables: bool = True,
) -> str:
    """The folder has the maps as pictures, for a reader whose scripts are off."""
    from ordinate.saving.report import report_page

    images = {png.stem: png.read_bytes() for png in (folder.glob("*.png") if folder else ())}
    remarks = [notice.message for notice in study.remarks if notice.kind not in ("analysis", "read")]
    title = study.plan.title or study.name
    return report_page(
        study.model,
        maps,
        images,
        title,
        study.shared(audience),
        remarks,
        study.sections(),
        study.data.shown.X,
        study.read,
        has_tables,
    )


def _write_slides(study: Findings, template: Path | None, path: Path) -> None:
    from ordinate.show.powerpoint.template import Template
    from ordinate.study.results.slides.outline import deck

    path.write_bytes(sealed_archive(io.BytesIO(deck(study, Template(template)))))


def _write_workbook(study: Findings, maps: dict[str, Map], path: Path) -> None:
    _draw(study, maps, path.parent, "png")
    pictures = sorted(path.parent.glob("*.png"), key=lambda png: (png.stem != "map", png))
    write_workbook(path, str(study.account(FLAGS)), study.tables(), pictures)


def _draw(study: Findings, maps: dict[str, Map], folder: Path, *suffixes: str) -> None:
    from ordinate.show.draw.static import map_images
    from ordinate.show.draw.tree import tree_image

    if not maps:
        warn(Notice("no_map", "No map was drawn, since the table shows no association and has no axes.", warns=True))
    for name, picture in maps.items():
        for suffix, image in map_images(picture, *suffixes).items():
            (folder / f"{name}.{suffix}").write_bytes(image)
    if study.segments:
        for suffix in suffixes:
            (folder / f"segment_tree.{suffix}").write_bytes(tree_image(study.segments.segmentation_, suffix))
