"""`ordinate project`: the rows of a file on the axes of a saved model."""

import sys
from collections.abc import Hashable, Iterable, Iterator
from numbers import Real
from pathlib import Path

import pandas as pd

from ordinate.cli.arguments import FileOptions
from ordinate.cli.choosing import contents, index_column
from ordinate.cli.console import notices
from ordinate.cli.matrices import numbered
from ordinate.cli.publishing import saved_model
from ordinate.cli.records import Records
from ordinate.data.categories import MISSING, Variable
from ordinate.data.encoding import Encoding
from ordinate.messages import listed
from ordinate.ordination.points import by_axis
from ordinate.ordination.projection import Projection
from ordinate.reading.chunks import as_cell, name_of
from ordinate.reading.file_table import FileTable
from ordinate.reading.gaps import with_confirmed_zeros
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Type
from ordinate.saving.sheets import write_csv


def project_file(path: Path, file: str, reading: FileOptions) -> None:
    model = saved_model(path)
    projection = model.ordination_.projection
    with contents(file, reading, "records" if model.ordination_.has_individuals else "counts") as found:
        frames = _frames(found, projection, reading.index) if isinstance(found, Scan) else [numbered(found)]
        by_name = projection.encoding.columns.are_names  # A model fitted on a bare array knows columns by position.
        scores = (by_axis(model.transform(frame if by_name else _bare(frame)), frame.index) for frame in frames)
        write_csv(scores, sys.stdout)


def _bare(frame: pd.DataFrame) -> object:
    return frame.sparse.to_coo() if hasattr(frame, "sparse") else frame.to_numpy()


def _frames(scan: Scan, projection: Projection, index: str | None) -> Iterator[pd.DataFrame]:
    encoding, notes_new_counts = projection.encoding, projection.notes_new_counts
    fitted = _fitted_columns(scan, encoding, index)
    by_label = {variable.name: variable for variable in encoding.variables}
    variables = {name: by_label[label] for name, label in fitted.items() if label in by_label}
    spellings = {name: _spellings(variable) for name, variable in variables.items()}
    known = {name: spellings[name] for name, variable in variables.items() if not _is_coded(variable)}
    labels = index_column(scan, index, [name for name in scan.tallies if name not in fitted])
    # To warn of counts in columns that it does not know, a model has to see them.
    others = [name for name, tally in scan.tallies.items() if tally.type is Type.NUMBERS and not tally.gaps]
    extra = [name for name in others if notes_new_counts and name not in fitted and name != labels]
    table = FileTable(scan, [*fitted, *extra], labels, coded=variables, known=known)
    for name in fitted.keys() - variables.keys():
        table.require_numbers(name, "The model was fitted on numbers there.")
    frames = _counts(table) if encoding.as_profiles else Records(table).frames("Projecting")
    notices.get().announce(table.description())
    names = {str(label): label for label in encoding.columns.index} if notes_new_counts else {}
    for frame in frames:
        for name in filter(table.categories, spellings.keys() & table.texts):
            frame[name] = frame[name].cat.rename_categories(spellings[name])
        yield frame.rename(columns=names | fitted)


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


def _is_coded(variable: Variable) -> bool:
    answers = (level for level in variable.levels if level != MISSING)
    return all(isinstance(level, Real) and not isinstance(level, bool) for level in answers)


def _spellings(variable: Variable) -> dict[str, Hashable]:
    return {name_of(as_cell(level)): level for level in variable.levels}
