"""What a study of communities settles: whether its table holds distances, sequencing depth, and idle metadata."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.distances import require_pairs
from ordinate.data.frames import Frame, Labels
from ordinate.data.inputs import as_frame
from ordinate.doubts import Choice, Decided, ask
from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError, Notice, counted, warn
from ordinate.reading.annotated import Annotated, are_counts
from ordinate.reading.file_table import FileTable
from ordinate.reading.tally import Type
from ordinate.study.table.columns import Columns
from ordinate.study.table.records import Inputs, described

_EVIDENCE_ROWS = 60


def holds_distances(columns: Columns) -> bool:
    """Whether the file says so, or is a square table that is about symmetric, with 0 on its diagonal.

    Counts of pairs can be so too, but they break the triangle inequality far more often than distances do.
    """
    if columns.content or columns.matrix is not None:
        return columns.content == "distances"
    scan = columns.edits.whole
    numbers = [name for name, tally in scan.tallies.items() if tally.numbers and name not in scan.joined]
    if not 3 <= scan.rows <= len(numbers) <= scan.rows + 1:
        return False
    chunk = next(scan.chunks()).take(slice(_EVIDENCE_ROWS))
    values = chunk.numbers(scan.positions(numbers[-scan.rows :][: len(chunk)]))
    return len(values) >= 3 and not np.nan_to_num(values.diagonal()).any() and _are_like_distances(values)


def _are_like_distances(values: Matrix) -> bool:
    """A few wrong cells, or an empty half, are faults to name and do not make the table another kind."""
    others, both = ~np.eye(len(values), dtype=bool), np.fmax(values, values.T)
    differ = np.abs(values - values.T) > 1e-6 * np.abs(both)
    is_short_cut = both[:, None, :] > 1.2 * (both[:, :, None] + both[None, :, :])
    return bool(differ[others].mean() <= 0.2 and (both > 0)[others].mean() >= 0.9 and is_short_cut.mean() <= 0.03)


def read_distances(columns: Columns) -> Inputs:
    """The given distances, with a column still for every row of the file."""
    columns.choose()
    if columns.matrix is not None:
        return described(columns.matrix, columns)
    require_pairs(columns.scan.rows)
    columns.analysed = [name for name in columns.tallies if name in {*columns.analysed, *columns.left_out}]
    columns.left_out, columns.remarks = {}, []
    columns.leave_out(columns.of_type(Type.ANSWERS), "text")
    table = FileTable(columns.scan, columns.analysed, columns.index)
    warn(table.description(columns.remarks))
    return described(table.frame(), columns)


def among_rows(X: Any, columns: Columns) -> Any:
    """Given distances without the columns of the rows that were filtered out, or left out for a gap."""
    frame, count = as_frame(X), columns.edits.whole.rows
    if len(frame) == count or len(frame.columns) != count:
        return X
    labels = frame.rows.index
    positions = frame.columns.index.astype(str).get_indexer(labels.astype(str))
    if (positions < 0).any():
        if columns.index or columns.matrix is not None:
            template = "To take {} of the distances, their rows and columns need the same labels."
            raise InputError.of(template, counted(len(frame), "row"))
        positions = labels.to_numpy() - 1
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, positions]
    return Annotated(Frame(frame.numbers(positions), frame.rows, Labels(labels, True)), content="distances")


def with_samples_as_rows(columns: Columns) -> None:
    """QIIME's text table has a line for each feature, and distances are wanted between samples."""
    if columns.samples_are_columns and not columns.plan.transpose:
        notice = Notice(
            "transposed", "The table has a line for each feature, so its columns were taken as the samples."
        )
        raise Decided(notice, {"transpose": True})


def settle_depth(columns: Columns, X: Any) -> None:
    """Where the result depends on the rows' totals, take profiles of reads, and ask about other uneven counts."""
    plan = columns.plan
    by_totals = plan.geometry != "hellinger" if plan.analysis == "rda" else plan.distance in ("braycurtis", "euclidean")
    if plan.transformation or not by_totals:
        return
    if columns.content == "reads":
        template = (
            "These are sequence reads, so each row was divided by its total, which is only its depth. "
            "To compare the counts as they are, set {option:transformation=none}."
        )
        raise Decided(Notice.of("depth", template), {"transformation": "profile"})
    frame = as_frame(X)
    if not are_counts(values := frame.numbers(np.arange(len(frame.columns)))):
        return
    totals = np.asarray(values.sum(axis=1))
    if totals.max() > 10 * (least := totals[totals > 0].min()):
        hellinger = {"geometry" if plan.analysis == "rda" else "distance": "hellinger"}
        raise ask(
            "uneven_totals",
            f"The rows' totals run from {least:,.0f} to {totals.max():,.0f}, so the result would largely be about "
            "those. Do they mean anything, or do they only reflect effort or sequencing depth?",
            [],
            Choice("Compare each row's shares", {"transformation": "profile"}),
            Choice("Compare the square roots of the shares, so that rare columns count for more", hellinger),
            Choice("The totals are part of what is studied", {"transformation": "none"}),
        )


def note_unused_metadata(columns: Columns) -> None:
    """Someone who gives a file of variables expects them to do something."""
    plan = columns.plan
    if plan.metadata is not None and not (columns.parts or plan.where or columns.asked & {*columns.scan.joined}):
        template = (
            "The metadata play no part. Name their columns in {option:constraints} to explain the table, in "
            "{option:outside} to relate them to this map, or in {option:colour}."
        )
        warn(Notice.of("unused_metadata", template))


def with_distance(columns: Columns) -> None:
    """Settle the plan's distance, which by default is Bray-Curtis unless the table holds distances."""
    if columns.plan.distance is None:
        columns.plan = replace(columns.plan, distance="precomputed" if holds_distances(columns) else "braycurtis")
    elif columns.content == "distances" and columns.plan.distance != "precomputed":
        raise InputError.of("The file holds distances already. Leave {option:distance} out.")
