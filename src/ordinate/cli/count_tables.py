"""`ordinate ca`: a table of counts."""

import re
from collections.abc import Collection
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from ordinate.cli.analysis import Analysis
from ordinate.cli.arguments import Choice, FileOptions, Names, Output
from ordinate.cli.choosing import ColumnChoice, contents, described, named
from ordinate.cli.console import note, notices
from ordinate.cli.crossing import Crossing, crossed
from ordinate.cli.explaining import Beside, with_outside
from ordinate.cli.matrices import NO_NAMES
from ordinate.cli.publishing import Publisher
from ordinate.cli.questions import ask_if_records, ask_if_stacked, ask_if_unlabelled, constants_among_counts
from ordinate.cli.records import Inputs, design_columns
from ordinate.data.crosstab import Crosstab
from ordinate.messages import InputError, listed
from ordinate.methods.ca import CA
from ordinate.methods.dca import DCA
from ordinate.reading.file_table import FileTable
from ordinate.reading.gaps import with_confirmed_zeros
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Type

_BASE = re.compile(r"((un)?weighted|effective) (base|total|n|sample( size)?)\b.*|base ?[:(].*|sample size", re.I)


def analyse_counts(
    model: CA | DCA,
    file: str,
    crossing: Crossing | None,
    choice: Choice,
    lines: dict[str, Names],
    reading: FileOptions,
    output: Output,
    outside: Names,
    categorical: Names,
) -> None:
    """`lines` holds what the user typed for each parameter of CA that lists labels."""
    publisher = Publisher(output, [file, reading.metadata])
    if output.scheduler and not crossing:
        note("A table of counts is analysed on this machine. Only cross-tabulating uses --scheduler.")
    if outside and crossing:
        raise InputError("--outside describes the rows of a table, and these are records. Add it to --columns instead.")
    if output.colour and crossing:
        raise InputError("--colour describes the rows of a table, and these are records. Leave it out.")
    if categorical and not (outside or output.colour):
        raise InputError("Counts are never categories. --categorical is for the codes among --outside or --colour.")
    with contents(file, reading, "records" if crossing else "counts") as found:
        if isinstance(found, Scan) and crossing:
            rows = Inputs(crossed(found, crossing, output))
        elif isinstance(found, Scan):
            beside = Beside(found, categorical)
            apart = [*design_columns(found, output).values(), *beside.named(outside)]
            table = counts_in(found, choice, reading.index, lines, model.margins, apart)
            rows = beside.inputs(table, output, outside)
        elif crossing or choice.use or choice.exclude:
            raise InputError(NO_NAMES)
        else:
            table, metadata = described(found, reading)
            rows = Beside(metadata, categorical).inputs(table, output, outside)
    table = rows.X.table if isinstance(rows.X, Crosstab) else rows.X
    sides = dict.fromkeys(("supplementary_rows", "subset_rows"), (table.index, "row"))
    sides |= dict.fromkeys(("supplementary_columns", "subset_columns"), (table.columns, "column"))
    labels: dict[str, Any] = {name: _labels(given, *sides[name]) for name, given in lines.items() if given}
    model.set_params(n_components=publisher.components, **labels).fit(rows.X)
    publisher.publish(with_outside(Analysis(model, rows), publisher))


def _labels(given: Names, index: pd.Index, noun: str) -> list[object]:
    """Of stacked columns, COLUMN=ANSWER names one, and COLUMN all of its answers."""
    by_text: dict[str, list[object]] = {}
    for label in index.tolist():
        for text in (f"{label[0]}={label[1]}", label[0]) if isinstance(label, tuple) else (label,):
            by_text.setdefault(str(text), []).append(label)
    return [label for text in named(given, list(by_text), noun) for label in by_text[text]]


def counts_in(
    scan: Scan, choice: Choice, index: str | None, lines: dict[str, Names], margins: str, design: Collection[str]
) -> pd.DataFrame:
    extra = named(lines.get("supplementary_columns"), list(scan.tallies))
    chosen = ColumnChoice(
        scan, choice, index, (), [*extra, *named(lines.get("subset_columns"), list(scan.tallies))], design
    )
    ask_if_stacked(scan, chosen.columns, chosen.asked)
    finer = _finer_labels(scan, chosen)
    chosen.columns = chosen.columns[len(finer) :]
    chosen.keep_numbers("For records, name two columns with --rows and --columns; for a survey, use `ordinate mca`.")
    table = FileTable(scan, chosen.columns, chosen.index)
    frame, fault = with_confirmed_zeros(table)
    chosen.leave_out(constants_among_counts(frame, chosen.asked), "the same in every row")
    if len(chosen.columns) < frame.shape[1]:
        frame, fault = with_confirmed_zeros(table := FileTable(scan, chosen.columns, chosen.index))
    if not scan.numeric:
        ask_if_records(frame)
    if chosen.index and not finer:
        ask_if_unlabelled(scan, chosen.index)
    if chosen.index and finer:
        frame.index = _joined_labels(FileTable(scan, [chosen.index, *finer], categorical=[chosen.index]).frame())
        chosen.remarks.append(f"joined {listed(finer)} to the labels")
    if fault:
        # Where supplementary rows meet supplementary columns, no count is needed.
        extra_rows = _labels(lines.get("supplementary_rows"), frame.index, "row")
        corner = np.outer(frame.index.isin(extra_rows), frame.columns.isin(extra))
        if (frame.isna().to_numpy() & ~corner).any():
            raise InputError(fault)
    if bases := [label for label in frame.index if margins == "auto" and _BASE.fullmatch(str(label))]:
        frame = frame.drop(index=bases)
        chosen.remarks.append(f"left out {listed(bases)} (sample sizes)")
    unlabelled = [] if chosen.index else ["numbered the rows (if a column labels them, use --index COLUMN)"]
    notices.get().announce(table.description([*chosen.remarks, *unlabelled]))
    return frame


def _finer_labels(scan: Scan, chosen: ColumnChoice) -> list[str]:
    """The columns of text that follow labels which do not tell the rows apart, as age follows sex."""
    first = next(iter(scan.tallies))
    if chosen.index != first or scan.tallies[first].variety[0] >= scan.rows:
        return []
    words = {name for name, tally in scan.tallies.items() if tally.type is Type.ANSWERS and not tally.numbers}
    finer = list(takewhile(words.__contains__, chosen.columns))
    return finer if len(chosen.columns) - len(finer) > 1 else []


def _joined_labels(parts: pd.DataFrame) -> pd.Index:
    """A merged cell is blank below its first row, so an outer label carries down."""
    outer = parts.iloc[:, :-1].astype(object).ffill()
    rows = pd.concat([outer, parts.iloc[:, -1].astype(object)], axis=1).itertuples(index=False)
    return pd.Index([" / ".join(map(str, filter(pd.notna, row))) for row in rows], name=" / ".join(parts.columns))
