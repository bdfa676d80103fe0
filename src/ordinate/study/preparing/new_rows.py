"""Reading a later file as the rows that a fitted model takes, by the model's own codebook."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.categories import Variable
from ordinate.data.codebook import Codebook, Entry
from ordinate.data.crosstab import Crosstab
from ordinate.data.encoding import Encoding
from ordinate.messages import InputError, Message, listed, warn
from ordinate.methods.distance_method import DistanceMethod
from ordinate.methods.method import Method
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination
from ordinate.reading.cells import OPEN_ENDED, as_cell, spelled
from ordinate.reading.editing import as_fitted
from ordinate.reading.file_table import FileTable
from ordinate.reading.frames import FrameSource
from ordinate.reading.gaps import require_counts, with_confirmed_zeros
from ordinate.reading.recoding import with_gaps
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Tally, Type
from ordinate.study.options.plan import PROJECTING, Plan
from ordinate.study.options.planning import make_plan, require_taken
from ordinate.study.table.columns import Columns
from ordinate.study.table.crossing import crossed
from ordinate.study.table.opening import Opener, Table, index_column
from ordinate.study.table.records import complete_frames


def parts_for(opener: Opener, model: Method, plan: Plan, _: bool) -> Iterable[tuple[pd.DataFrame, list[pd.DataFrame]]]:
    """The rows in consecutive parts, each with the conditions that a partial CCA or RDA takes out."""
    require_taken(plan, PROJECTING, "project")
    fit = model.ordination_
    codebook = fit.projection.encoding.codebook
    fitted = codebook.settings
    plan = replace(plan, na=(*plan.na, *fitted.get("na", ())), case=plan.case or fitted.get("case"))
    plan = replace(plan, blank_as_zero=plan.blank_as_zero or fitted.get("blank_as_zero", False))
    if "crossing" in fitted and (crossing := _crossed(opener, plan, fitted["crossing"], fit)) is not None:
        return [(crossing, [])]
    table = opener.unedited(plan, "records" if fit.has_individuals else "counts")
    if table.samples_are_columns and not plan.transpose and isinstance(model, DistanceMethod):
        table = opener.unedited(plan := replace(plan, transpose=True), "counts")
    table = replace(table, scan=as_fitted(with_gaps(table.scan, plan.na), codebook.entries))
    table.scan.declare_numeric(table.scan.named(plan.numeric))
    held = list(map(str, model.condition_columns()))
    if lacking := [name for name in held if name not in table.scan.tallies]:
        template = "The model needs the condition {}. Add it to the file, or give {option:metadata}."
        raise InputError.of(template, listed(lacking))
    if table.matrix is not None:
        return [(table.matrix, [FileTable(table.scan, held).frame().set_axis(table.matrix.index)] if held else [])]
    frames = _frames(table.scan, fit.projection, plan, model.absent, held)
    if isinstance(opener.source, FrameSource):
        frames = _with_index(frames, opener.source, table.scan)
    return ((frame.drop(columns=held), [frame[held]]) if held else (frame, []) for frame in frames)


def _crossed(opener: Opener, plan: Plan, crossing: Mapping[str, Any], fit: Ordination) -> pd.DataFrame | None:
    """The table that a later file's records give, or None if the file is a table already."""
    scan, encoding = opener.unedited(plan, "records").scan, fit.projection.encoding
    entries = {name: Entry(**entry) for name, entry in crossing["entries"].items()}
    own = {entry.box.get("source", name).casefold() for name, entry in entries.items()}
    is_table = "grid" not in crossing["options"] and crossing["options"]["rows"] not in scan.tallies
    if own.isdisjoint(map(str.casefold, scan.tallies)) or (is_table or _labels_a_table(scan, crossing, encoding)):
        return None
    scan = as_fitted(with_gaps(scan, plan.na), entries).under(scan.options)
    # An export without labels is read by those of the file that was fitted.
    for name in entries.keys() & scan.tallies.keys():
        entry = scan.tallies[name].entry
        known = replace(
            entry, wording=entry.wording or entries[name].wording, labels=entry.labels or entries[name].labels
        )
        scan.tallies[name] = replace(scan.tallies[name], entry=known)
    options = {**crossing["options"], "analysis": "ca", "margins": "keep"}
    X, _ = crossed(Columns(Table(scan), make_plan(plan, options)))
    return X.table if isinstance(X, Crosstab) else X


def _labels_a_table(scan: Scan, crossing: Mapping[str, Any], encoding: Encoding) -> bool:
    """Whether the file has the model's columns, with each of its rows once."""
    rows = scan.tallies.get(crossing["options"].get("rows"))
    has_columns = any(str(label) in scan.tallies for label in encoding.columns.index)
    return has_columns and (rows is None or rows.variety[0] == scan.rows)


def _with_index(frames: Iterable[pd.DataFrame], source: FrameSource, scan: Scan) -> Iterator[pd.DataFrame]:
    """Rows that were numbered from 1 get their frame's own index back, so that the result can be joined to it."""
    positions = np.concatenate([chunk.lines for chunk in scan.chunks()])
    for frame in frames:
        is_numbered = not source.has_labels and frame.index.name is None and frame.index.dtype.kind == "i"
        yield frame.set_axis(positions[frame.index - 1]) if is_numbered else frame


def _frames(scan: Scan, projection: Projection, plan: Plan, absent: str, held: list[str]) -> Iterator[pd.DataFrame]:
    encoding, notes_new_counts = projection.encoding, projection.notes_new_counts
    fitted = _fitted_columns(scan, encoding, plan, absent)
    by_label = {variable.name: variable for variable in encoding.variables}
    known = {name: _spellings(by_label[label]) for name, label in fitted.items() if label in by_label}
    labels = index_column(scan, plan, [name for name in scan.tallies if name not in fitted and name not in held])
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
    numbers = [name for name in table.numbers if name not in held]
    needed = () if projection.imputer else numbers
    frames = _counts(table, numbers) if projection.holds_counts else complete_frames(table, needed, "Projecting")
    warn(table.description())
    names = {str(label): label for label in encoding.columns.index} if notes_new_counts else {}
    # The model compares units by its own names for the columns.
    attrs = Codebook(
        {str(fitted[name]): entry for name, entry in table.codebook.only(fitted).entries.items()}
    ).as_attrs()

    def renamed(frame: pd.DataFrame) -> pd.DataFrame:
        frame.attrs = attrs
        return frame.rename(columns=names | fitted)

    return map(renamed, frames)


def _is_all_numbers(tally: Tally) -> bool:
    """Whether a column that seems to hold answers can be the numbers that a model takes."""
    return tally.type is not Type.NUMBERS and tally.numbers > 0 and all(map(OPEN_ENDED.fullmatch, tally.words))


def _counts(table: FileTable, names: list[str]) -> Iterable[pd.DataFrame]:
    if not table.first_gap(names)[0]:
        return complete_frames(table, (), "Projecting")
    if (frame := with_confirmed_zeros(table))[names].isna().any(axis=None):
        require_counts(table, names)
    return [frame]


def _fitted_columns(scan: Scan, encoding: Encoding, plan: Plan, absent: str) -> dict[str, Hashable]:
    """The model's label for each column of the file that it needs."""
    if not encoding.columns.are_names:
        labels = index_column(scan, plan, list(scan.tallies))
        return {name: at for at, name in enumerate(name for name in scan.tallies if name != labels)}
    needed = encoding.columns.index[sorted([*encoding.numeric, *encoding.categorical])]
    if absent == "zero" and (present := [label for label in needed if str(label) in scan.tallies]):
        return {str(label): label for label in present}
    try:
        return {scan.column(str(label)): label for label in needed}
    except InputError as error:
        remedy = Message.of(
            " If the file has no counts there, use {option:absent=zero}." if encoding.as_profiles else ""
        )
        raise InputError.of("{} The model needs the columns {}.{}", error.message, listed(needed), remedy) from None


def _spellings(variable: Variable) -> dict[str, Hashable]:
    return {spelled(as_cell(level)): level for level in variable.levels}
