"""`ordinate ca`: a table of counts, as the file has it or cross-tabulated from records."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.cli.arguments import Choice, Names, Output, Reading
from ordinate.cli.choosing import Selection, contents, named
from ordinate.cli.cluster import connected
from ordinate.cli.console import notices
from ordinate.cli.publishing import Analysis, Publisher
from ordinate.cli.records import Rows
from ordinate.core.notices import counted, listed, quoted, warn
from ordinate.core.progress import progress
from ordinate.files.rules.gaps import with_confirmed_zeros
from ordinate.files.rules.numbers import refuse_negative
from ordinate.files.rules.tally import Type
from ordinate.files.scan import Scan
from ordinate.files.table import Table
from ordinate.inputs.margins import says_total
from ordinate.models.ca import CA

_DENSE_CELLS = 5_000_000
_BASE = re.compile(r"((un)?weighted|effective) (base|total|n|sample( size)?)\b.*|base ?[:(].*|sample size", re.I)
NO_NAMES = "A Matrix Market file has no named columns, so it is analysed whole. Drop the options that name one."


@dataclass(frozen=True)
class Crossing:
    rows: str
    columns: str
    counts: str | None

    @classmethod
    def of(cls, rows: str | None, columns: str | None, counts: str | None, choice: Choice) -> "Crossing | None":
        if rows is None and columns is None and counts is None:
            return None
        if rows is None or columns is None:
            raise ValueError(
                "Cross-tabulating records needs both --rows and --columns. "
                "To choose among the columns of a table of counts, use --use or --exclude."
            )
        if choice.use or choice.exclude:
            raise ValueError("With --rows and --columns no other column is read, so drop --use and --exclude.")
        return cls(rows, columns, counts)


def analyse_counts(
    file: str,
    crossing: Crossing | None,
    choice: Choice,
    lines: dict[str, Names],
    margins: str,
    reading: Reading,
    output: Output,
) -> None:
    """`lines` holds what the user typed for each parameter of CA that lists labels."""
    publisher = Publisher(output, [file])
    if output.scheduler and not crossing:
        warn("A table of counts is analysed on this machine. Only cross-tabulating uses --scheduler.")
    with contents(file, reading, "records" if crossing else "counts") as found:
        if isinstance(found, Scan):
            table = (
                _crossed(found, crossing, output.scheduler)
                if crossing
                else _counts_in(found, choice, reading.index, lines, margins)
            )
        elif crossing or choice.use or choice.exclude:
            raise ValueError(NO_NAMES)
        else:
            table = numbered(found)
    sides = {name: table.index if name.endswith("rows") else table.columns for name in lines}
    labels = {name: _labels(given, sides[name], name.split("_")[1][:-1]) for name, given in lines.items() if given}
    model = CA(publisher.components, margins=margins, **labels).fit(table)
    publisher.publish(Analysis(model, Rows(table)))


def _labels(given: Names, index: pd.Index, noun: str) -> list[object]:
    by_text = {str(label): label for label in index.tolist()}
    return [by_text[text] for text in named(given, list(by_text), noun)]


def _counts_in(scan: Scan, choice: Choice, index: str | None, lines: dict[str, Names], margins: str) -> pd.DataFrame:
    extra = named(lines["supplementary_columns"], list(scan.tallies))
    chosen = Selection(scan, choice, index, (), [*extra, *named(lines["subset_columns"], list(scan.tallies))])
    finer = _finer_labels(scan, chosen)
    chosen.columns = chosen.columns[len(finer) :]
    chosen.keep_numbers("For records, name two columns with --rows and --columns; for a survey, use `ordinate mca`.")
    table = Table(scan, chosen.columns, chosen.index)
    frame, fault = with_confirmed_zeros(table)
    if chosen.index and finer:
        frame.index = _joined_labels(Table(scan, [chosen.index, *finer], categorical=[chosen.index]).frame())
        chosen.remarks.append(f"joined {listed(finer)} to the labels")
    if fault:
        # Where supplementary rows meet supplementary columns, no count is needed.
        corner = np.outer(
            frame.index.isin(_labels(lines["supplementary_rows"], frame.index, "row")), frame.columns.isin(extra)
        )
        if (frame.isna().to_numpy() & ~corner).any():
            raise ValueError(fault)
    if bases := [label for label in frame.index if margins == "auto" and _BASE.fullmatch(str(label))]:
        frame = frame.drop(index=bases)
        chosen.remarks.append(f"left out {listed(bases)} (sample sizes)")
    if subtotals := [label for label in (*frame.index[1:-1], *frame.columns[1:-1]) if _says_subtotal(label)]:
        warn(f"Named like totals, but inside the table and so kept: {listed(subtotals)}. Remove any that is a total.")
    unlabelled = [] if chosen.index else ["numbered the rows (if a column labels them, use index=COLUMN)"]
    notices.get().announce(table.description([*chosen.remarks, *unlabelled]))
    return frame


def _says_subtotal(label: object) -> bool:
    return (
        isinstance(label, str) and "total" in label.lower() and says_total(label.lower().replace("subtotal", "total"))
    )


def _finer_labels(scan: Scan, chosen: Selection) -> list[str]:
    """The columns of text that follow labels which do not tell the rows apart, as age follows sex."""
    first = next(iter(scan.tallies))
    if chosen.index != first or scan.tallies[first].variety[0] >= scan.rows:
        return []
    finer = list(
        takewhile(
            lambda name: scan.tallies[name].type is Type.ANSWERS and not scan.tallies[name].numbers, chosen.columns
        )
    )
    return finer if len(chosen.columns) - len(finer) > 1 else []


def _joined_labels(parts: pd.DataFrame) -> pd.Index:
    """A merged cell is blank below its first row, so an outer label carries down."""
    outer = parts.iloc[:, :-1].astype(object).ffill()
    rows = pd.concat([outer, parts.iloc[:, -1].astype(object)], axis=1).itertuples(index=False)
    return pd.Index([" / ".join(map(str, filter(pd.notna, row))) for row in rows], name=" / ".join(parts.columns))


def numbered(matrix: sparse.sparray) -> pd.DataFrame:
    return _sparse_frame(matrix, *(pd.RangeIndex(1, length + 1) for length in matrix.shape))


def _sparse_frame(matrix: sparse.sparray, rows: pd.Index, columns: pd.Index) -> pd.DataFrame:
    # pandas fills a frame of sparse floats with NaN, so each column is rebuilt around zeros.
    frame = pd.DataFrame.sparse.from_spmatrix(sparse.csc_array(matrix, dtype=float))
    arrays = (column.array for _, column in frame.items())
    zeroed = (pd.arrays.SparseArray(array.sp_values, array.sp_index, 0.0) for array in arrays)
    return pd.DataFrame(dict(enumerate(zeroed)), copy=False).set_axis(rows).set_axis(columns, axis=1)


def _crossed(scan: Scan, crossing: Crossing, scheduler: str | None) -> pd.DataFrame:
    pair = [scan.column(crossing.rows), scan.column(crossing.columns)]
    counts = [scan.column(crossing.counts)] if crossing.counts else []
    if len({*pair, *counts}) < len(pair + counts):
        raise ValueError("--rows, --columns and --counts must name different columns.")
    table = Table(scan, pair + counts, coded=pair)
    for name in counts:
        if fault := table.gap_among([name]):
            raise ValueError(fault)
        refuse_negative(scan, name, table.decimal)
    frames = (frame for frame, _ in progress("Counting", table.frames(labelled=False), scan.chunk_count))
    count = partial(_pair_counts, pair=pair)
    if scheduler:
        with connected(scheduler) as client:
            futures = [client.submit(count, client.scatter(frame, hash=False), pure=False) for frame in frames]
            cells = _merged(future.result() for future in futures)
    else:
        cells = _merged(map(count, frames))
    if (skipped := scan.rows - int(cells["records"].sum())) == scan.rows:
        raise ValueError(f"No record has an answer in both {quoted(pair[0])} and {quoted(pair[1])}.")
    remarks = [f"left out {counted(skipped, 'record')} with a missing answer"] * bool(skipped)
    notices.get().announce(table.description([f"crossed {quoted(pair[0])} by {quoted(pair[1])}", *remarks]))
    (row_codes, rows), (column_codes, columns) = (_levels(cells.index.get_level_values(side)) for side in (0, 1))
    matrix = sparse.coo_array((cells["count"].to_numpy(), (row_codes, column_codes)))
    if len(rows) * len(columns) > _DENSE_CELLS:
        return _sparse_frame(matrix, rows, columns)
    return pd.DataFrame(matrix.toarray(), rows, columns)


def _levels(labels: pd.Index) -> tuple[np.ndarray, pd.Index]:
    codes, levels = pd.factorize(labels, sort=True)
    return codes, pd.Index(levels.tolist(), name=labels.name)


def _pair_counts(frame: pd.DataFrame, pair: list[str]) -> pd.DataFrame:
    weights = frame.iloc[:, 2].astype(float) if frame.shape[1] > 2 else 1.0
    cells = pd.DataFrame({"count": weights, "records": 1}, frame.index)
    return cells.groupby([frame[name] for name in pair], observed=True).sum()


def _merged(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The sum of the parts. They are merged whenever they have doubled, which keeps time and memory linear."""

    def total(held: list[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(held).groupby(level=[0, 1], observed=True).sum()

    held: list[pd.DataFrame] = []
    for part in parts:
        held.append(part)
        if sum(map(len, held)) > 2 * len(held[0]) + 100_000:
            held = [total(held)]
    return total(held)
