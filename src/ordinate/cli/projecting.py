"""`ordinate project`: the rows of a file on the axes of a saved model."""

import sys
from collections.abc import Hashable, Iterable, Iterator
from numbers import Real
from pathlib import Path

import pandas as pd

from ordinate.cli.arguments import Reading
from ordinate.cli.choosing import contents, index_column
from ordinate.cli.console import notices
from ordinate.cli.matrices import numbered
from ordinate.cli.publishing import saved_model
from ordinate.cli.records import Records
from ordinate.core.notices import listed
from ordinate.files.chunks import as_cell, name_of
from ordinate.files.rules.gaps import with_confirmed_zeros
from ordinate.files.rules.tally import Type
from ordinate.files.scan import Scan
from ordinate.files.sheets import write_csv
from ordinate.files.table import Table
from ordinate.inputs.categories import MISSING, Variable
from ordinate.inputs.encoding import Encoding
from ordinate.models.base import Model
from ordinate.models.ca import CA
from ordinate.results.points import by_axis


def project_file(path: Path, file: str, reading: Reading) -> None:
    model = saved_model(path)
    encoding = model._projection.encoding
    with contents(file, reading, "counts" if isinstance(model, CA) else "records") as found:
        frames = _frames(found, model, reading.index) if isinstance(found, Scan) else [numbered(found)]
        # A model fitted on a bare array knows its columns by position.
        scores = (
            by_axis(model.transform(frame if encoding.columns.are_names else _bare(frame)), frame.index)
            for frame in frames
        )
        write_csv(scores, sys.stdout)


def _bare(frame: pd.DataFrame) -> object:
    return frame.sparse.to_coo() if hasattr(frame, "sparse") else frame.to_numpy()


def _frames(scan: Scan, model: Model, index: str | None) -> Iterator[pd.DataFrame]:
    encoding = model._projection.encoding
    fitted = _fitted_columns(scan, encoding, index)
    by_label = {variable.name: variable for variable in encoding.variables}
    variables = {name: by_label[label] for name, label in fitted.items() if label in by_label}
    spellings = {name: _spellings(variable) for name, variable in variables.items()}
    known = {name: spellings[name] for name, variable in variables.items() if not _is_coded(variable)}
    labels = index_column(scan, index, [name for name in scan.tallies if name not in fitted])
    # CA warns of counts in columns that it does not know, so it has to see them.
    others = [name for name, tally in scan.tallies.items() if tally.type is Type.NUMBERS and not tally.gaps]
    extra = [name for name in others if isinstance(model, CA) and name not in fitted and name != labels]
    table = Table(scan, [*fitted, *extra], labels, coded=variables, known=known)
    for name in fitted.keys() - variables.keys():
        table.require_numbers(name, "The model was fitted on numbers there.")
    frames = _counts(table) if encoding.as_profiles else Records(table).frames("Projecting")
    notices.get().announce(table.description())
    names = {str(label): label for label in model._column_lines.labels.index} if isinstance(model, CA) else {}
    for frame in frames:
        for name in filter(table.categories, spellings.keys() & table.texts):
            frame[name] = frame[name].cat.rename_categories(spellings[name])
        yield frame.rename(columns=names | fitted)


def _counts(table: Table) -> Iterable[pd.DataFrame]:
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
    return all(
        level == MISSING or (isinstance(level, Real) and not isinstance(level, bool)) for level in variable.levels
    )


def _spellings(variable: Variable) -> dict[str, Hashable]:
    return {name_of(as_cell(level)): level for level in variable.levels}
