"""Checks on tables of numbers and of counts."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.data.frames import Frame
from ordinate.linalg.arrays import Codes, Matrix, Vector, spans
from ordinate.linalg.tables import Dense
from ordinate.linalg.threads import parallel_map
from ordinate.messages import GapsError, InputError, Message, Option, Phrase, Words, counted, quoted

_COUNTS_REMEDY = "Counts must be numbers. If the column names the rows, make it the index; for answers use MCA."
_WHY_POSITIVE = Message.of(
    "Correspondence analysis needs counts of zero or more; for signed measurements use {}.",
    Phrase('SupervisedPCA(kind="usual")', Option("analysis", "pca")),
)


@dataclass(frozen=True)
class Counts:
    """A table in which every cell is finite and not negative."""

    values: Matrix | sparse.csr_array
    row_totals: Vector
    column_totals: Vector
    are_whole: bool
    unit: str = ""
    """The unit that their file gives the values, such as %. Values with a unit are not counts, even if whole."""
    transformation: str | None = None
    """The transformation that turned the counts into these values."""

    @classmethod
    def read(cls, frame: Frame, columns: Codes, why_positive: Words = _WHY_POSITIVE) -> "Counts":
        values = frame.numbers(columns, _COUNTS_REMEDY)
        with np.errstate(invalid="ignore", over="ignore"):
            counts, least = _scanned(values)
            total = counts.row_totals.sum()
        if not np.isfinite(total):
            refuse_gaps(frame, columns, "Where nothing was counted, write 0.")
        if least < 0:
            rows, positions = (values < 0).nonzero()
            cell = f"{frame.place(rows[0], columns[positions[0]])} holds {values[rows[0], positions[0]]:g}"
            raise InputError.of("Negative values in data: {}. {}", cell, why_positive)
        codebook = frame.columns.codebook
        units = codebook.only(frame.columns.index[columns]).units if codebook.entries else ()
        return replace(counts, are_whole=False, unit=units[0]) if units else counts

    @cached_property
    def are_binary(self) -> bool:
        """Whether every cell is 0 or 1. The totals rule that out for most tables, which spares a pass."""
        fits = self.row_totals.max() <= len(self.column_totals) and self.column_totals.max() <= len(self.row_totals)
        return bool(self.are_whole and fits and self.values.max() == 1)

    @property
    def fault(self) -> str:
        """Say why the values are not whole counts."""
        return f"are in {quoted(self.unit)} and are no counts" if self.unit else "are not whole numbers"


def _scanned(values: Matrix | sparse.csr_array) -> tuple[Counts, float]:
    """The totals and the smallest cell, in one pass, and in float64 since integer sums overflow."""
    if not isinstance(values, np.ndarray):
        by_row, by_column = values @ np.ones(values.shape[1]), np.ones(values.shape[0]) @ values
        are_whole = all(_are_whole(values.data[span]) for span in spans(values.nnz, 2**16))
        return Counts(values, by_row, by_column, are_whole), values.data.min(initial=0)
    stored = values.T if values.flags.f_contiguous else values

    def scan(rows: slice) -> tuple[Vector, Vector, bool, float]:
        block = stored[rows].astype(np.float64, copy=False)
        along, across = block @ np.ones(block.shape[1]), np.ones(len(block)) @ block
        return along, across, _are_whole(stored[rows]), block.min(initial=0)

    along, across, whole, least = zip(*parallel_map(scan, Dense(stored).blocks(least=8, cells=2**17)), strict=True)
    totals = [np.concatenate(along), np.sum(across, axis=0)]
    by_row, by_column = totals if stored is values else totals[::-1]
    return Counts(values, by_row, by_column, all(whole)), min(least)


def _are_whole(values: Matrix) -> bool:
    return values.dtype.kind != "f" or bool((np.rint(values) == values).all())


def refuse_gaps(frame: Frame, columns: Codes, remedy: str = "Drop such rows, or fill them in.") -> None:
    """Name the cause of a sum that is not finite. Looking only then spares sound data a pass."""
    values = frame.numbers(columns)
    if isinstance(values, np.ndarray):
        rows, positions = np.divmod(np.flatnonzero(~np.isfinite(values)), values.shape[1])
    else:
        entries = values.tocoo()
        rows, positions = (coordinate[~np.isfinite(entries.data)] for coordinate in entries.coords)
    if not len(rows):
        raise InputError("The values are too large to square and sum in 64 bits. Divide them by a constant.")
    value, column = values[rows[0], positions[0]], columns[positions[0]]
    raise GapsError(
        f"Column {quoted(frame.columns.index[column])} has "
        f"{counted((positions == positions[0]).sum(), 'missing or infinite value')}: "
        f"{frame.place(rows[0], column)} holds {'NaN' if np.isnan(value) else value}. {remedy}"
    )
