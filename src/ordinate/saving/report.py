"""A model's summary and its interactive map, as one HTML file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from ordinate.data.frames import as_frame, as_list
from ordinate.data.partitions import gathered
from ordinate.messages import quoted
from ordinate.methods.method import Method
from ordinate.saving.replacing import replacing
from ordinate.show.description import Overlay
from ordinate.show.draw.page import page
from ordinate.show.group_maps import side_maps
from ordinate.show.layers import Layer
from ordinate.show.pictures import map_of, scree_of
from ordinate.show.regions import Bootstrap
from ordinate.show.sections import axes_section, opening_sections, oppositions, points_section, table_sections, worded
from ordinate.show.summary import Section

_TABLE_ROWS = 1_000
_TABLE_AXES = 5


def report(
    model: Method,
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
    outside: Overlay | None = None,
) -> None:
    """Write one HTML file that works offline: what was analysed, every notice, a map to explore, and tables.

    Parameters
    ----------
    model : a fitted model
    path : str or path
        An earlier file there is replaced only once the new one is whole.
    X, y : optional
        Rows to draw, and a group or a number to colour each by, as in `plot`. Given its classes, a supervised
        model's report also shows how well the map tells them apart on held-out rows.
    sample_weight, groups : optional
        The rows' weights, and their clusters, which stay together when rows are held out.
    row_labels : bool, default False
        Whether the page names individuals. By default it holds neither their labels nor their order, and no group
        of y that has a single row. The rows of CA are categories, and always named.
    notices : list of str, optional
        More sentences about the data. Without `row_labels`, a quoted label of a row of X is blanked in them. That
        cannot cover rows that X lacks, or labels that are numbers: count such rows, and do not name them.
    sections : list of Section, optional
        More sections, such as those of `permutation_test` and `bootstrap`. They are shown as they are.
    regions : result of `ordinate.bootstrap`, optional
        Confidence regions to draw.
    outside : result of `ordinate.associate`, optional
        Outside variables to draw.

    Examples
    --------
    >>> import ordinate, tempfile
    >>> model = ordinate.CA().fit(ordinate.datasets.load("housetasks"))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ordinate.report(model, f"{folder}/report.html")
    """
    if not isinstance(model, Method):
        raise ValueError(f"report takes a fitted ordinate model and then a path, not a {type(model).__name__}.")
    ordination, description, X, y = model.ordination_, model.description(), gathered(X), gathered(y)
    remarks, extra = as_list(notices), list(sections)
    if remarks and X is not None and ordination.has_individuals and not row_labels:
        frame = as_frame(X, leading_labels=ordination.projection.encoding.as_profiles)
        remarks = _without_names(remarks, frame.rows.index)
    opening, axes = (
        opening_sections(description, [*remarks, *_notices(model, row_labels)]),
        axes_section(ordination, description),
    )
    if ordination.count:
        picture = map_of(
            model,
            X,
            y,
            sample_weight,
            groups,
            row_labels=row_labels,
            anonymous=not row_labels,
            regions=regions,
            outside=outside,
        )
        opening += oppositions(ordination, slice(2))
        opening += [section for section in extra if section.is_verdict] or model.verdict(X, y, sample_weight, groups)
        rest = [axes, *oppositions(ordination, slice(2, None), "What makes the later axes")]
        rest += [section for section in extra if not section.is_verdict]
        rest += worded(_in_full(table_sections(ordination, description), picture.layers), ordination)
        html = page(
            description.title, opening, picture, scree_of(model), rest, side_maps(model, X, row_labels).values()
        )
    else:
        html = page(description.title, opening, None, None, [axes, *extra])
    with replacing(Path(path)) as draft:
        draft.write_text(html, encoding="utf-8")


def _notices(model: Method, with_names: bool) -> list[str]:
    return [notice.text if with_names else notice.shareable for notice in model.ordination_.notices]


def _without_names(notices: list[str], labels: pd.Index) -> list[str]:
    """The user's own sentences, which cannot say whether they may be shared."""
    parts = (part for level in range(labels.nlevels) for part in labels.get_level_values(level))
    text = "\n".join(notices)
    names = {name for part in parts if isinstance(part, str) and (name := quoted(part)) in text}
    for name in sorted(names, key=len, reverse=True):
        notices = [notice.replace(name, "(a row)") for notice in notices]
    return notices


def _in_full(tables: list[Section], layers: Iterable[Layer]) -> list[Section]:
    """A page can scroll, so its tables of points are far longer than the summary's."""
    named = (layer for layer in layers if layer.is_named and layer.kind not in ("means", "variables"))
    full = {layer.name: points_section(layer.name, layer.points, _TABLE_AXES, _TABLE_ROWS)[0] for layer in named}
    return [*(full.pop(section.heading, section) for section in tables), *full.values()]
