"""A study's input as an SPSS file, with each row's coordinates and segment added."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.codebook import Entry
from ordinate.messages import InputError, listening
from ordinate.ordination.points import axis_title, dims
from ordinate.reading.cells import Kind
from ordinate.reading.chunks import stacked
from ordinate.reading.editing import as_number
from ordinate.reading.formats.labelled import read_as_stored
from ordinate.reading.numbers import decimal_mark
from ordinate.reading.scan import Scan
from ordinate.reading.sources import needing
from ordinate.reading.tally import Type
from ordinate.saving.spss import SpssVariable, write_sav
from ordinate.show.segment_sections import segment_title
from ordinate.study.results.findings import Findings
from ordinate.study.table.records import Data, Records

_DECLARATIONS = {
    "variable_measure": "variable_measure",
    "variable_display_width": "variable_display_width",
    "missing_ranges": "missing_ranges",
    "variable_format": "original_variable_types",
}
"""pyreadstat's name for each when it writes, and when it reads."""


def require_individuals(data: Data) -> Records:
    with needing("pyreadstat", "Writing SPSS files"):
        import pyreadstat  # noqa: F401

    if not isinstance(data, Records):
        raise InputError(
            "A .sav file gives each individual a place, as mca, famd, pca, mfa and spca of a table do, and this "
            "study has none to give. Write to a folder or a workbook."
        )
    return data


def write_spss(study: Findings, path: Path) -> None:
    """The input is written as it came, whatever was filtered or recoded. A row that was not analysed has gaps."""
    records = require_individuals(study.data)
    scan = records.columns.edits.whole
    stored = [read_as_stored(*file) if file else None for file in records.columns.spss_files]
    variables = [
        replace(_variable(scan, name, stored), is_weight=name == scan.declared_weight) for name in scan.tallies
    ]
    first = next((about for _, about in filter(None, stored)), None)
    about = {"file_label": first.file_label or "", "note": first.notes or None} if first else {}
    write_sav(path, [*variables, *_results(study, records, scan.rows)], first.mr_sets if first else {}, **about)


def _results(study: Findings, records: Records, count: int) -> Iterator[SpssVariable]:
    numbered = Records(copy(records.table), records.columns, records.needed, records.questions)
    numbered.table.index = None
    scores = np.full((count, study.model.n_components_), np.nan)
    with listening(lambda notice: None):  # The rows that are left out were named when the model was fitted.
        for rows in numbered.batches("Writing rows"):
            scores[rows.X.index - 1] = study.model.transform(rows.X)
    for axis, name in enumerate(dims(scores.shape[1])):
        declared = {"variable_measure": "scale", "variable_format": "F8.3"}
        yield SpssVariable(name, pd.Series(scores[:, axis]), axis_title(axis), declared=declared)
    if study.segments:
        labels, codes = pd.Index(study.segments.segmentation_.labels), np.full(count, np.nan)
        is_placed = np.isfinite(scores).all(axis=1)
        codes[is_placed] = labels.get_indexer(study.segments.nearest(scores[is_placed])) + 1
        titles = dict(enumerate(map(segment_title, labels), 1))
        declared = {"variable_measure": "nominal", "variable_format": "F3.0"}
        yield SpssVariable("segment", pd.Series(codes), "Segment", titles, declared)


def _variable(scan: Scan, name: str, stored: list[tuple[pd.DataFrame, Any] | None]) -> SpssVariable:
    """As the SPSS files store it, with the codes that they declare missing, unless stacking had to change its codes."""
    names = scan.stack.members.get(name, {}) if scan.stack.column else {0: name}
    files = {number: file for number, file in enumerate(stored) if file and names.get(number) in file[0]}
    if not names or len(files) < len(names) or None in stored:
        return _as_read(scan, name)
    parts = [
        file[0][names[number]] if number in files else pd.Series(np.nan, file[0].index)
        for number, file in enumerate(filter(None, stored))
    ]
    owners = [(about, names[number]) for number, (_, about) in files.items()]
    if len({about.readstat_variable_types[own] == "string" for about, own in owners}) > 1:
        return _as_read(scan, name)
    labels = {
        code: text for about, own in owners[::-1] for code, text in about.variable_value_labels.get(own, {}).items()
    }
    about, own = owners[0]
    declared = {keyword: getattr(about, source).get(own) for keyword, source in _DECLARATIONS.items()}
    if about.readstat_variable_types[own] == "string":
        del declared["variable_format"]  # A later file may have longer texts.
        parts = [part.astype(object).fillna("") for part in parts]
    return SpssVariable(name, pd.concat(parts), about.column_names_to_labels[own] or "", labels, declared)


def _as_read(scan: Scan, name: str) -> SpssVariable:
    """Numbers and labelled codes as numbers, and anything else as its text."""
    tally = scan.tallies[name]
    entry: Entry = tally.entry
    codes = {as_number(code): label for code, label in entry.labels.items() if label != code}
    is_numeric = tally.type is Type.NUMBERS or (entry.labels and not np.isnan(list(map(as_number, entry.labels))).any())
    if is_numeric and not tally.counts[Kind.WORD] and len(tally.units) < 2:
        mark = decimal_mark(scan, [name])
        numbers = np.concatenate([chunk.numbers([tally.position], mark)[0] for chunk in scan.chunks()])
        declared = {"variable_format": "F8.0" if tally.whole else None}
        return SpssVariable(name, pd.Series(numbers), entry.wording, codes, declared)
    scan.spell_out([name])
    texts = stacked(chunk.column(tally.position).texts() for chunk in scan.chunks())
    return SpssVariable(name, pd.Series(texts.to_list(), dtype=object), entry.wording)
