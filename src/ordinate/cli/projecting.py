"""`ordinate project`: the rows of a file on the axes of a saved model."""

import sys
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ordinate.cli.arguments import FileOptions
from ordinate.cli.choosing import contents, described, index_column
from ordinate.cli.console import notices
from ordinate.cli.publishing import saved_model
from ordinate.cli.records import Records
from ordinate.cli.segmenting import with_segments
from ordinate.data.categories import Variable
from ordinate.data.codebook import Codebook
from ordinate.data.encoding import Encoding
from ordinate.messages import listed
from ordinate.ordination.points import by_axis
from ordinate.ordination.projection import Projection
from ordinate.reading.cells import OPEN_ENDED, as_cell, spelled
from ordinate.reading.file_table import FileTable
from ordinate.reading.gaps import with_confirmed_zeros
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Tally, Type
from ordinate.saving.sheets import write_csv


def project_file(path: Path, file: str, reading: FileOptions) -> None:
    model, segments = saved_model(path)
    projection = model.ordination_.projection
    fitted = projection.encoding.codebook.settings
    reading = replace(
        reading,
        na=[*(reading.na or ()), *fitted.get("na", ())],
        case=reading.case or fitted.get("case"),
        blank_as_zero=reading.blank_as_zero or fitted.get("blank_as_zero", False),
    )
    with contents(file, reading, "records" if model.ordination_.has_individuals else "counts") as found:
        frames = _frames(found, projection, reading.index) if isinstance(found, Scan) else described(found, reading)[:1]
        by_name = projection.encoding.columns.are_names  # A model fitted on a bare array knows columns by position.
        scores = (by_axis(model.transform(frame if by_name else _bare(frame)), frame.index) for frame in frames)
        write_csv((with_segments(table, segments) for table in scores), sys.stdout)


def _bare(frame: pd.DataFrame) -> object:
    return frame.sparse.to_coo() if hasattr(frame, "sparse") else frame.to_numpy()


def _frames(scan: Scan, projection: Projection, index: str | None) -> Iterator[pd.DataFrame]:
    encoding, notes_new_counts = projection.encoding, projection.notes_new_counts
    fitted = _fitted_columns(scan, encoding, index)
    by_label = {variable.name: variable for variable in encoding.variables}
    known = {name: _spellings(by_label[label]) for name, label in fitted.items() if label in by_label}
    labels = index_column(scan, index, [name for name in scan.tallies if name not in fitted])
    scan.declare_numeric([name for name in fitted if name not in known and _is_all_numbers(scan.tallies[name])])
    # To warn of counts in columns that it does not know, a model has to see them.
    others = [name for name, tally in scan.tallies.items() if tally.type is Type.NUMBERS and not tally.gaps]
    extra = [name for name in others if notes_new_counts and name not in (*scan.joined, labels) and name not in fitted]
    entries = {name: encoding.codebook[label] for name, label in fitted.items()}
    table = FileTable(scan, [*fitted, *extra], labels, known=known, fitted=replace(encoding.codebook, entries=entries))
    for name in fitted.keys() - known.keys():
        table.require_numbers(name, "The model was fitted on numbers there.")
    frames = (
        _counts(table)
        if encoding.as_profiles
        else Records(table, optional=table.numbers if projection.imputer else ()).frames("Projecting")
    )
    notices.get().announce(table.description())
    names = {str(label): label for label in encoding.columns.index} if notes_new_counts else {}
    # The model compares units by its own names for the columns.
    attrs = Codebook(
        {str(fitted[name]): entry for name, entry in table.codebook.only(fitted).entries.items()}
    ).as_attrs()
    for frame in frames:
        frame.attrs = attrs
        yield frame.rename(columns=names | fitted)


def _is_all_numbers(tally: Tally) -> bool:
    """Whether a column that seems to hold answers can be the numbers that a model takes."""
    return tally.type is not Type.NUMBERS and tally.numbers > 0 and all(map(OPEN_ENDED.fullmatch, tally.words))


def _counts(table: FileTable) -> Iterable[pd.DataFrame]:
    if not table.gap_among(table.numbers):
        return Records(table).frames("Projecting")
    frame, fault = with_confirmed_zeros(table)
    if fault:
        raise ValueError(fault)
    return [frame]


def _fitted_columns(scan: Scan, encoding: Encoding, index: str | None) -> dict[str, Hashable]:
    """The model's label for each column of the file that it needs."""
    if not encoding.columns.are_names:
        labels = index_column(scan, index, list(scan.tallies))
        return {name: at for at, name in enumerate(name for name in scan.tallies if name != labels)}
    needed = encoding.columns.index[sorted([*encoding.numeric, *encoding.categorical])]
    try:
        return {scan.column(str(label)): label for label in needed}
    except ValueError as error:
        raise ValueError(f"{error} The model needs the columns {listed(needed)}.") from None


def _spellings(variable: Variable) -> dict[str, Hashable]:
    return {spelled(as_cell(level)): level for level in variable.levels}
