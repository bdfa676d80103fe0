"""`ordinate project`: the rows of a file on the axes of a saved model."""

import sys
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ordinate.cli.arguments import FileOptions
from ordinate.cli.choosing import contents, described, index_column
from ordinate.cli.console import notices
from ordinate.cli.explaining import Beside
from ordinate.cli.publishing import saved_model
from ordinate.cli.records import Records
from ordinate.cli.segmenting import with_segments
from ordinate.data.categories import Variable
from ordinate.data.codebook import Codebook
from ordinate.data.encoding import Encoding
from ordinate.messages import InputError, listed, require_choice
from ordinate.methods.method import Method
from ordinate.ordination.points import by_axis
from ordinate.ordination.projection import Projection
from ordinate.reading.cells import OPEN_ENDED, as_cell, spelled
from ordinate.reading.file_table import FileTable
from ordinate.reading.gaps import with_confirmed_zeros
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Tally, Type
from ordinate.saving.sheets import write_csv


def project_file(path: Path, file: str, reading: FileOptions, absent: str | None) -> None:
    model, segments = saved_model(path)
    projection = model.ordination_.projection
    if absent:
        require_choice("absent", absent, ("error", "zero"))
        if absent == "zero" and not (projection.encoding.as_profiles or projection.encoding.as_roots):
            raise InputError("--absent is for a model of counts. Leave it out.")
        model.absent = absent
    fitted = projection.encoding.codebook.settings
    reading = replace(
        reading,
        na=[*(reading.na or ()), *fitted.get("na", ())],
        case=reading.case or fitted.get("case"),
        blank_as_zero=reading.blank_as_zero or fitted.get("blank_as_zero", False),
    )
    with contents(file, reading, "records" if model.ordination_.has_individuals else "counts") as found:
        table, metadata = (None, found) if isinstance(found, Scan) else described(found, reading)
        held = _conditions(model, metadata)
        frames = _frames(found, projection, reading.index, model.absent, held) if isinstance(found, Scan) else [table]
        by_name = projection.encoding.columns.are_names  # A model fitted on a bare array knows columns by position.

        def scores(frame: pd.DataFrame) -> pd.DataFrame:
            y = [(frame if isinstance(metadata, Scan) else metadata)[held]] if held else []
            frame = frame.drop(columns=held) if held and table is None else frame
            return by_axis(model.transform(frame if by_name else _bare(frame), *y), frame.index)

        write_csv((with_segments(scores(frame), segments) for frame in frames), sys.stdout.buffer)


def _conditions(model: Method, source: Scan | pd.DataFrame) -> list[str]:
    """The columns whose effect a partial CCA or RDA takes out."""
    needed, known = list(map(str, model.condition_columns())), Beside(source).known
    if absent := [name for name in needed if name not in known]:
        raise InputError(f"The model needs the condition {listed(absent)}. Add it to the file, or give --metadata.")
    return needed


def _bare(frame: pd.DataFrame) -> object:
    return frame.sparse.to_coo() if hasattr(frame, "sparse") else frame.to_numpy()


def _frames(
    scan: Scan, projection: Projection, index: str | None, absent: str, held: list[str]
) -> Iterator[pd.DataFrame]:
    encoding, notes_new_counts = projection.encoding, projection.notes_new_counts
    fitted = _fitted_columns(scan, encoding, index, absent)
    by_label = {variable.name: variable for variable in encoding.variables}
    known = {name: _spellings(by_label[label]) for name, label in fitted.items() if label in by_label}
    labels = index_column(scan, index, [name for name in scan.tallies if name not in fitted and name not in held])
    scan.declare_numeric([name for name in fitted if name not in known and _is_all_numbers(scan.tallies[name])])
    # To warn of counts in columns that it does not know, a model has to see them.
    others = [name for name, tally in scan.tallies.items() if tally.type is Type.NUMBERS and not tally.gaps]
    extra = [
        name for name in others if notes_new_counts and name not in (*scan.joined, labels, *held) and name not in fitted
    ]
    entries = {name: encoding.codebook[label] for name, label in fitted.items()}
    table = FileTable(
        scan, [*fitted, *extra, *held], labels, known=known, fitted=replace(encoding.codebook, entries=entries)
    )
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
        raise InputError(fault)
    return [frame]


def _fitted_columns(scan: Scan, encoding: Encoding, index: str | None, absent: str) -> dict[str, Hashable]:
    """The model's label for each column of the file that it needs."""
    if not encoding.columns.are_names:
        labels = index_column(scan, index, list(scan.tallies))
        return {name: at for at, name in enumerate(name for name in scan.tallies if name != labels)}
    needed = encoding.columns.index[sorted([*encoding.numeric, *encoding.categorical])]
    if absent == "zero" and (present := [label for label in needed if str(label) in scan.tallies]):
        return {str(label): label for label in present}
    try:
        return {scan.column(str(label)): label for label in needed}
    except ValueError as error:
        remedy = " If the file has no counts there, use --absent zero." if encoding.as_profiles else ""
        raise InputError(f"{error} The model needs the columns {listed(needed)}.{remedy}") from None


def _spellings(variable: Variable) -> dict[str, Hashable]:
    return {spelled(as_cell(level)): level for level in variable.levels}
