"""Cross-tabulate two columns of records, a chunk at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.cli.arguments import Choice
from ordinate.cli.cluster import connected
from ordinate.cli.console import notices
from ordinate.data.frames import sparse_frame
from ordinate.messages import counted, quoted
from ordinate.progress import progress
from ordinate.reading.file_table import FileTable
from ordinate.reading.numbers import refuse_negative
from ordinate.reading.scan import Scan

_DENSE_CELLS = 5_000_000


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


def crossed(scan: Scan, crossing: Crossing, scheduler: str | None) -> pd.DataFrame:
    pair = [scan.column(crossing.rows), scan.column(crossing.columns)]
    counts = [scan.column(crossing.counts)] if crossing.counts else []
    if len({*pair, *counts}) < len(pair + counts):
        raise ValueError("--rows, --columns and --counts must name different columns.")
    table = FileTable(scan, pair + counts, coded=pair)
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
    remarks = [f"left out {counted(skipped, 'record')} with a missing answer"] if skipped else []
    notices.get().announce(table.description([f"crossed {quoted(pair[0])} by {quoted(pair[1])}", *remarks]))
    (row_codes, rows), (column_codes, columns) = (_levels(cells.index.get_level_values(side)) for side in (0, 1))
    matrix = sparse.coo_array((cells["count"].to_numpy(), (row_codes, column_codes)))
    if len(rows) * len(columns) > _DENSE_CELLS:
        return sparse_frame(matrix, rows, columns)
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
