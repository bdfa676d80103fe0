"""A model's summary and its interactive map, as one HTML file."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ordinate.data.inputs import as_frame
from ordinate.data.parameters import as_list
from ordinate.data.partitions import gathered
from ordinate.messages import Audience, InputError, Words, printable, quoted, worded
from ordinate.methods.method import Method
from ordinate.resample.outside import OutsideFit
from ordinate.saving.model_file import segments_and_model
from ordinate.saving.replacing import replacing
from ordinate.saving.result_maps import maps_of
from ordinate.show.charts import Scree
from ordinate.show.checks import trust_sentences
from ordinate.show.draw.interactive import offered_dims
from ordinate.show.draw.page import page
from ordinate.show.draw.static import map_images
from ordinate.show.draw.tree import tree_image
from ordinate.show.maps.layers import Overlay
from ordinate.show.maps.map import Map
from ordinate.show.regions import Bootstrap
from ordinate.show.report.headline import headline
from ordinate.show.report.readings import reading_guide, readings
from ordinate.show.report.tables import full_tables, terms, with_side_named
from ordinate.show.sections import axes_section, with_wording
from ordinate.show.summary import Section
from ordinate.show.wording import plain_section, report_readers


def report(
    model: Any,
    path: str | os.PathLike[str],
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    row_labels: bool = False,
    notices: Iterable[str] = (),
    sections: Iterable[Section] = (),
    regions: Bootstrap | None = None,
    title: str | None = None,
    dims: Any = (1, 2),
    scaling: str = "symmetric",
    join: Any = False,
    outside: Overlay | None = None,
) -> None:
    """Write one HTML file that works offline: what was found, a map to explore, how to read it, and tables.

    Parameters
    ----------
    model : a fitted model, or `Segments`
    path : str or path
        An earlier file there is replaced only once the new one is whole.
    X, y : optional
        Rows to draw, and a group or a number to colour each by, as in `plot`. Given its classes, a supervised
        model's report also shows how well the map tells them apart on held-out rows.
    sample_weight, groups : optional
        The rows' weights, and their clusters, which stay together when rows are held out.
    row_labels : bool, default False
        Whether the page names individuals. By default it holds neither their labels nor their order, and no group
        of y or outside category that has a single row. The rows of CA are categories, and always named.
    notices : list of str, optional
        More sentences about the data. Without `row_labels`, a quoted label of a row of X is blanked in them. That
        cannot cover rows that X lacks, or labels that are numbers: count such rows, and do not name them.
    sections : list of Section, optional
        More sections, such as those of `permutation_test` and `bootstrap`. They are shown whole.
    regions : result of `ordinate.bootstrap`, optional
        Confidence regions to draw.
    title : str, optional
        By default the file's name or, if that is only "report", the method's.
    dims, scaling, join : optional
        As in `plot`. The map opens on `dims`.
    outside : result of `ordinate.associate`, optional
        Outside variables to draw.

    Examples
    --------
    >>> import ordinate, tempfile
    >>> model = ordinate.CA().fit(ordinate.datasets.load("housetasks"))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ordinate.report(model, f"{folder}/report.html")
    """
    segments, model = segments_and_model(model)
    if not isinstance(model, Method):
        raise InputError(f"report takes a fitted ordinate model and then a path, not a {type(model).__name__}.")
    ordination, X, y = model.ordination_, gathered(X), gathered(y)
    remarks, extra, stem = as_list(notices), list(sections), Path(path).stem
    if remarks and X is not None and ordination.has_individuals and not row_labels:
        frame = as_frame(X, leading_labels=ordination.projection.encoding.as_profiles)
        remarks = _without_names(remarks, frame.rows.index)
    if isinstance(outside, OutsideFit):
        outside = outside.shared(row_labels or not ordination.has_individuals)
    verdict = [] if any(section.is_verdict for section in extra) else model.verdict(X, y, sample_weight, groups)
    extra += verdict
    options = {"dims": dims, "scaling": scaling, "join": join, "regions": regions, "outside": outside, "title": title}
    maps = maps_of(model, X, y, sample_weight, groups, row_labels, verdict=verdict, checks=extra, **options)
    if segments and X is not None:
        maps["segments"] = segments.map(X, y, dims, row_labels, anonymous=not row_labels)
    images = {name: map_images(picture, "png")["png"] for name, picture in maps.items()}
    if segments:
        extra, images["segment_tree"] = [*segments.sections(), *extra], tree_image(segments.segmentation_, "png")
    heading = title or (None if stem.lower() in ("report", "index") else stem)
    with replacing(Path(path)) as draft:
        draft.write_text(
            report_page(model, maps, images, heading, Audience(sees_names=row_labels), remarks, extra, X),
            encoding="utf-8",
        )


def report_page(
    model: Method,
    maps: Mapping[str, Map],
    images: Mapping[str, bytes],
    title: str | None,
    audience: Audience,
    notices: Iterable[Words],
    sections: Sequence[Section],
    X: Any = None,
    source: Words = "",
    has_tables: bool = True,
) -> str:
    """`images` are the maps as PNG, for a reader whose scripts are off. `source` says what was read."""
    ordination, description, main = model.ordination_, model.description(), maps.get("map")
    readers = report_readers(ordination, audience)
    notices = [*notices, *(notice.message for notice in ordination.notices)]
    verdicts = [sentence for section in sections if section.is_verdict for sentence in section.sentences]
    tables = with_wording([section for section in sections if not section.is_verdict], ordination)
    subject = [maps[name] for name in ("map", "individuals") if name in maps]
    by_axes = {"": verdicts}
    if not has_tables:
        tables = []
    if main:
        layers = [layer for picture in subject for layer in picture.layers]
        tables = [with_side_named(table, layers) for table in tables]
        tables += full_tables(ordination, description, layers) if has_tables else []
        by_axes = {
            " and ".join(map(str, dims)): [
                *verdicts,
                *trust_sentences(ordination, description, [dim - 1 for dim in dims], sections),
            ]
            for dims in offered_dims(main)
        }
    tables = [
        plain_section(section, ordination, readers) for section in (axes_section(ordination, description), *tables)
    ]
    return page(
        maps,
        images,
        title=title or description.title,
        finding=[
            section.worded(readers)
            for section in headline(ordination, description, main, sections, model.told_counts(X))
        ],
        method=description.title,
        analysed=[worded(sentence, readers) for sentence in description.sentences],
        source=worded(source, readers),
        trust={axes: printable(" ".join(worded(one, readers) for one in said)) for axes, said in by_axes.items()},
        notices=list(dict.fromkeys(worded(notice, readers) for notice in notices)),
        readings=readings(main, sections) if main else [],
        guide=list(reading_guide(subject)) if main else [],
        scree=Scree.of(ordination, description) if main else None,
        terms=terms(tables, description.whole),
        tables=tables,
    )


def _without_names(notices: list[str], labels: pd.Index) -> list[str]:
    """The user's own sentences, which cannot say whether they may be shared."""
    parts = (part for level in range(labels.nlevels) for part in labels.get_level_values(level))
    text = "\n".join(notices)
    names = {name for part in parts if isinstance(part, str) and (name := quoted(part)) in text}
    for name in sorted(names, key=len, reverse=True):
        notices = [notice.replace(name, "(a row)") for notice in notices]
    return notices
