"""A model's summary and its interactive map, as one HTML file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordinate.core.notices import quoted
from ordinate.files.replacing import replacing
from ordinate.inference import assessment
from ordinate.inputs.frames import as_frame, as_list, as_series
from ordinate.inputs.partitions import gathered
from ordinate.models.base import Model
from ordinate.models.individuals import IndividualsModel
from ordinate.plots.page import page
from ordinate.results.layers import Layer
from ordinate.results.regions import Bootstrap
from ordinate.results.sections import points_table
from ordinate.results.summary import Section

_TABLE_ROWS = 1_000
_TABLE_AXES = 5
_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def report(
    model: Model,
    path: str | os.PathLike[str],
    X: Any = None,
    y: Any = None,
    *,
    row_labels: bool = False,
    notices: Iterable[str] = (),
    sections: Iterable[Section] = (),
    regions: Bootstrap | None = None,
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

    Examples
    --------
    >>> import ordinate, tempfile
    >>> model = ordinate.CA().fit(ordinate.datasets.load("housetasks"))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ordinate.report(model, f"{folder}/report.html")
    """
    if not isinstance(model, Model):
        raise ValueError(f"report takes a fitted ordinate model and then a path, not a {type(model).__name__}.")
    summary, X, y, remarks = model.summary(), gathered(X), gathered(y), as_list(notices)
    if X is not None and isinstance(model, IndividualsModel) and not row_labels:
        remarks = _without_names(remarks, as_frame(X, leading_labels=model._projection.encoding.as_profiles).rows.index)
    description, axes, *details = (section for section in summary.sections if section.heading != "Notices")
    remarks = list(dict.fromkeys([*remarks, *model.notices_]))
    opening, extra = [description, *[Section("Notices", tuple(remarks))] * bool(remarks)], list(sections)
    if model.n_components_:
        picture = model._map(X, y, row_labels=row_labels, anonymous=not row_labels, regions=regions)
        verdict = [section for section in extra if section.heading == assessment.HEADING] or _accuracy(model, X, y)
        (first_axes, *later_axes), tables = _split(details[0]), _in_full(details[1:], picture.layers)
        rest = [axes, *later_axes, *(section for section in extra if section not in verdict), *tables]
        html = page(summary.title, [*opening, first_axes, *verdict], picture, model._scree(), rest)
    else:
        html = page(summary.title, opening, None, None, [axes, *extra])
    with replacing(Path(path)) as draft:
        draft.write_text(html, encoding="utf-8")


def _split(oppositions: Section) -> list[Section]:
    """Only what makes the first two axes comes before the map."""
    first = tuple(sentence for sentence in oppositions.sentences if re.match(r"dim[12]\b", sentence))
    later = oppositions.sentences[len(first) :]
    return [Section(oppositions.heading, first), *[Section("What makes the later axes", later)] * bool(later)]


def _without_names(notices: list[str], labels: pd.Index) -> list[str]:
    if not notices:
        return []
    names = {quoted(part) for level in range(labels.nlevels) for part in labels.get_level_values(level)}
    return [_QUOTED.sub(lambda found: "(a row)" if found[0] in names else found[0], notice) for notice in notices]


def _accuracy(model: Model, X: Any, y: Any) -> list[Section]:
    """Only where y is the model's classes, and not something else to colour by."""
    classes = getattr(model, "classes_", None)
    if classes is None or y is None or not as_series(y, "y").isin(classes).all():
        return []
    return assessment.accuracy_section(model, X, y)


def _in_full(tables: list[Section], layers: Iterable[Layer]) -> list[Section]:
    """A page can scroll, so its tables of points are far longer than the summary's."""
    full = {
        layer.name: _points_section(layer)
        for layer in layers
        if layer.is_named and layer.kind not in ("means", "variables")
    }
    return [*(full.pop(section.heading, section) for section in tables), *full.values()]


def _points_section(layer: Layer) -> Section:
    weights = (layer.cos2 if layer.is_supplementary else layer.contributions)[:, :_TABLE_AXES].sum(axis=1)
    kept = layer.points.take(np.sort(np.argsort(-weights, kind="stable")[:_TABLE_ROWS]))
    why = "are shown best" if layer.is_supplementary else "contribute most"
    cut = (f"The {len(kept):,} of {len(layer):,} that {why}.",) if len(kept) < len(layer) else ()
    return Section(layer.name, cut, points_table(kept, _TABLE_AXES, contributes=not layer.is_supplementary))
