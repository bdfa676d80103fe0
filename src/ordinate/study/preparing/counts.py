"""Preparing a table of counts, and the doubts about one that does not look like counts."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from ordinate.data.crosstab import Crosstab
from ordinate.data.margins import says_total
from ordinate.doubts import Choice, ask, leaving_out, likewise
from ordinate.messages import InputError, Message, Notice, listed, quoted, warn
from ordinate.methods.method import Method
from ordinate.reading.cells import Kind
from ordinate.reading.file_table import FileTable
from ordinate.reading.gaps import require_counts, with_confirmed_zeros
from ordinate.reading.matching import matching_all
from ordinate.reading.tally import Type
from ordinate.study.options.plan import Names
from ordinate.study.preparing.communities import note_unused_metadata
from ordinate.study.preparing.estimators import estimator
from ordinate.study.table.columns import Columns
from ordinate.study.table.crossing import crossed, is_crossing
from ordinate.study.table.records import Data, Inputs, described

_BASE = re.compile(r"((un)?weighted|effective) (base|total|n|sample( size)?)\b.*|base ?[:(].*|sample size", re.I)
_BOOKKEEPING = {"label", "numotus", "numasvs"}  # As mothur writes them.


def of_counts(columns: Columns) -> tuple[Method, Data]:
    plan = columns.plan
    if plan.categorical and not (plan.outside or plan.colour or is_crossing(plan)):
        template = (
            "Counts are never categories. {option:categorical} is for codes in {option:outside} or {option:colour}."
        )
        raise InputError.of(template)
    X, (lone_rows, lone_columns) = crossed(columns) if is_crossing(plan) else (None, ([], []))
    inputs = read_counts(columns) if X is None else Inputs(X)
    if X is None:
        note_unused_metadata(columns)
    table = inputs.X.table if isinstance(inputs.X, Crosstab) else inputs.X
    named = {
        "supplementary_rows": _labels(plan.supplementary_rows, table.index, "row"),
        "subset_rows": _labels(plan.subset_rows, table.index, "row"),
        "supplementary_columns": _labels(plan.supplementary, table.columns, "column"),
        "subset_columns": _labels(plan.subset_columns, table.columns, "column"),
    }
    if lone := [*lone_rows, *lone_columns]:
        named["supplementary_rows"] += [row for row in lone_rows if row not in named["supplementary_rows"]]
        named["supplementary_columns"] += [one for one in lone_columns if one not in named["supplementary_columns"]]
        template = "{} is ticked only when nothing else is, and so is supplementary. {option:margins=keep} analyses it."
        warn(Notice.of("none_of_these", template, listed(lone)))
    model = estimator(plan, **{name: labels for name, labels in named.items() if labels})
    knows_units = plan.units != "auto" or plan.cluster or plan.strata or isinstance(inputs.X, Crosstab)
    if plan.resamples and plan.analysis == "ca" and not knows_units:
        model.check_units(table)
    return model, Data(inputs)


def _labels(given: Names, index: pd.Index, noun: str) -> list[object]:
    """The labels that are named. Of stacked columns, COLUMN=ANSWER names one, and COLUMN all of its answers."""
    by_text: dict[str, list[object]] = {}
    for label in index.tolist() if given else ():
        for text in (f"{label[0]}={label[1]}", label[0]) if isinstance(label, tuple) else (label,):
            by_text.setdefault(str(text), []).append(label)
    return [label for text in matching_all(given, list(by_text), noun) for label in by_text[text]]


def read_counts(columns: Columns) -> Inputs:
    """The table of counts, with the columns that describe its rows."""
    plan, scan = columns.plan, columns.scan
    if columns.matrix is not None:
        columns.choose()
        return described(columns.matrix, columns)
    extra = columns.named(plan.supplementary)
    columns.choose([*extra, *columns.named(plan.subset_columns)])
    _ask_if_stacked(columns)
    finer = _finer_labels(columns)
    columns.analysed = columns.analysed[len(finer) :]
    remedy = "For records, use {option:rows} and {option:columns}; for a survey, use {option:analysis=mca}."
    columns.keep_numbers(Message.of(remedy))
    frame = with_confirmed_zeros(table := FileTable(scan, columns.analysed, columns.index))
    if constant := _ask_about_odd_columns(frame, columns):
        columns.leave_out(constant, "the same in every row")
        frame = with_confirmed_zeros(table := FileTable(scan, columns.analysed, columns.index))
    if not scan.numeric:
        _ask_if_answers(frame, columns)
    if columns.index and finer:
        frame.index = _joined_labels(FileTable(scan, [columns.index, *finer], categorical=[columns.index]).frame())
        columns.remarks.append(f"joined {listed(finer)} to the labels")
    elif columns.index and scan.stack.column and frame.index.has_duplicates:
        frame.index = _joined_labels(
            FileTable(scan, [columns.index, scan.stack.column], categorical=[columns.index]).frame()
        )
    elif columns.index and (cell := scan.cell(columns.index, Kind.BLANK)):
        raise InputError.of(
            "A row of the table has no label: {}. If such rows hold percentages of the rows above, export the counts "
            "alone. Otherwise label them, or use {option:index=none}.",
            cell,
        )
    # Where supplementary rows meet supplementary columns, no count is needed.
    extra_rows = frame.index.isin(_labels(plan.supplementary_rows, frame.index, "row"))
    if (frame.isna().to_numpy() & ~np.outer(extra_rows, frame.columns.isin(extra))).any():
        require_counts(table, table.numbers)
    is_base = np.array([plan.margins == "auto" and bool(_BASE.fullmatch(str(label))) for label in frame.index])
    if is_base.any():
        columns.remarks.append(f"left out {listed(frame.index[is_base])} (sample sizes)")
    if not columns.index:
        columns.remarks.append(Message.of("numbered the rows (if a column labels them, use {option:index=COLUMN})"))
    warn(table.description(columns.remarks))
    inputs = described(frame, columns)
    return inputs.take(~is_base) if is_base.any() else inputs


def _finer_labels(columns: Columns) -> list[str]:
    """The columns of text that follow labels which do not tell the rows apart, as age follows sex."""
    first = next(iter(columns.tallies))
    if columns.index != first or columns.tallies[first].variety[0] >= columns.scan.rows:
        return []
    words = {name for name in columns.of_type(Type.ANSWERS) if not columns.tallies[name].numbers}
    finer = list(takewhile(words.__contains__, columns.analysed))
    return finer if len(columns.analysed) - len(finer) > 1 else []


def _joined_labels(parts: pd.DataFrame) -> pd.Index:
    """A merged cell is blank below its first row, so an outer label carries down."""
    outer = parts.iloc[:, :-1].astype(object).ffill()
    rows = pd.concat([outer, parts.iloc[:, -1].astype(object)], axis=1).itertuples(index=False)
    return pd.Index([" / ".join(map(str, filter(pd.notna, row))) for row in rows], name=" / ".join(parts.columns))


def _ask_about_odd_columns(table: pd.DataFrame, columns: Columns) -> list[str]:
    """Ask about the columns that seem to hold fractions or codes, and give those that are plainly bookkeeping."""
    values = table.to_numpy(float)
    least, greatest = values.min(axis=0), values.max(axis=0)
    fractions = (np.floor(values) < values).any(axis=0)
    codes = (least > 1) & (greatest <= 1.02 * least) & (len(table) > 3)
    # Where many columns are so, they are cover values or large counts.
    fractions &= fractions.sum() <= max(1, table.shape[1] / 10) + (table.shape[1] > 6) and (~fractions).sum() > 1
    codes &= 2 * codes.sum() < table.shape[1]
    years = (least >= 1800) & (greatest <= 2100) & (len(table) > 3) & ~fractions
    codes |= years & (2 * years.sum() <= table.shape[1]) & (greatest[~years] < 1000).all()
    # Depth and age rise down a core, and no count does so at every step.
    rises = (np.diff(values, axis=0) > 0).all(axis=0) & (len(table) >= 10)
    rises &= (~rises).sum() >= max(2, 0.9 * table.shape[1] - 3)
    bookkeeping = table.columns.str.lower().isin(_BOOKKEEPING) & (least == greatest)
    odd = np.flatnonzero(fractions | codes | rises | bookkeeping).tolist()
    odd = [at for at in odd if table.columns[at] not in columns.asked and not says_total(table.columns[at])]
    if varying := [at for at in odd if least[at] != greatest[at]]:
        names, first = list(table.columns[varying]), table.iloc[:, varying[0]]
        why = "a year or a code" if codes[varying[0]] else "a value that rises at every row, such as depth"
        why = "fractions, unlike the others" if fractions[varying[0]] else why
        raise ask(
            "odd_counts",
            f"Column {quoted(names[0])} seems to hold {why}: {first.min():g} to {first.max():g}.{likewise(names)}",
            names,
            leaving_out(names),
            Choice("Relate it to the map as an outside variable", {"outside": names}),
            Choice("These are counts", {"numeric": names}),
            Choice("The table holds measurements", {"analysis": "pca"}) if len(names) + 2 > table.shape[1] else None,
        )
    return list(table.columns[odd])


def _ask_if_stacked(columns: Columns) -> None:
    """Ask if the file holds several tables, or one count a line."""
    names, tallies, words = columns.analysed, columns.tallies, columns.of_type(Type.ANSWERS)
    if "numOtus" in names and "numOtus" not in columns.asked and tallies["numOtus"].variety[0] > 1:
        raise InputError("'numOtus' varies, so the file stacks several tables. Keep the rows of one 'label'.")
    if len(names) == 3 == len(tallies) and len(words) == 1 and 2 * tallies[words[0]].variety[0] < columns.scan.rows:
        as_records = {"rows": names[0], "columns": [names[1]], "counts": names[2]}
        raise ask(
            "long_table",
            f"The columns {listed(names)} look like records with one count a line.",
            names,
            Choice("Cross the first two, and add up the third", as_records),
            Choice(f"{quoted(words[0])} labels the rows of a table", {"index": words[0]}),
        )


def _ask_if_answers(table: pd.DataFrame, columns: Columns) -> None:
    values, names = table.to_numpy(), list(table.columns)
    if len(table) >= 30 and values.min() >= 1 and values.max() <= 10 and not (values % 1).any():
        raise ask(
            "answers_as_counts",
            f"The {len(table):,} rows hold only whole numbers from 1 to {values.max():g}, like coded answers.",
            names,
            Choice("Map all the answers", {"analysis": "mca"}),
            Choice("Cross the first two columns", {"rows": names[0], "columns": names[1:2]}),
            Choice("These are counts", {"numeric": columns.briefly(names)}),
        )
