"""What is done to a table's values before they are analysed: the same at fit, and for every later row."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.data.counts import refuse_gaps
from ordinate.data.frames import Frame, canonical_csr, sparse_frame
from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.tables import dense, scaled_rows, with_entries
from ordinate.messages import InputError, Message, Option

TRANSFORMATIONS = {
    "log": "Each value x is replaced by log(x).",
    "log1p": "Each value x is replaced by log(1 + x).",
    "sqrt": "Each value is replaced by its square root.",
    "presence": "Each value above zero is replaced by 1.",
    "profile": "Each row is divided by its total.",
}
"""The transformations, each with its sentence for a summary."""
INVERSES: dict[str | None, Callable[[Matrix], Matrix]] = {
    "log": np.exp,
    "log1p": np.expm1,
    "sqrt": lambda roots: np.maximum(roots, 0.0) ** 2,
}
NEGATIVE_LOGARITHM = Message.of("That is the logarithm of a value below 1. Use {option:transformation=log1p}.")
_BY_CELL: dict[str, Callable[[Matrix], Matrix]] = {
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "presence": lambda values: np.where(np.isfinite(values), values > 0, values),
}


def transformed(frame: Frame, columns: Codes, name: str | None, totals: Vector | None = None) -> Frame:
    """Transform these columns, and keep the others. A gap stays a gap, and a sparse table stays sparse.

    A profile divides by `totals`, which by default are the rows' sums over these columns.
    """
    if name is None:
        return frame
    values = frame.numbers(columns).astype(np.float64, copy=False)
    if name == "log":
        refuse_zeros(frame, columns, "Zero has no logarithm", "Use {option:transformation=log1p}.")
    remedy = "{option:transformation} is for amounts of zero or more. Leave it out."
    refuse_cells(frame, columns, values < 0, "Negative values in data", remedy)
    if name == "profile":
        factors = ratio(1.0, row_totals(frame, columns) if totals is None else totals)
        values = values * factors[:, None] if isinstance(values, np.ndarray) else scaled_rows(values, factors)
    else:
        change = _BY_CELL[name]
        values = change(values) if isinstance(values, np.ndarray) else with_entries(values, change(values.data))
    return _with_values(frame, columns, values)


def row_totals(frame: Frame, columns: Codes) -> Vector:
    totals = frame.numbers(columns) @ np.ones(len(columns))
    if not np.isfinite(totals).all():
        refuse_gaps(frame, columns, "A row with a gap has no total. Where nothing was counted, write 0.")
    return np.asarray(totals)


def refuse_cells(frame: Frame, columns: Codes, marked: Matrix | sparse.sparray, fault: str, remedy: str) -> None:
    """Name the first of the `marked` cells of these columns, if there is any. `remedy` is a template."""
    rows, positions = marked.nonzero()
    if len(rows):
        row, column = rows[0], columns[positions[0]]
        value = dense(frame.take(rows[:1]).numbers(np.array([column]))).item()
        raise InputError.of("{}: {} holds {:g}. " + remedy, fault, frame.place(row, column), value)


def refuse_zeros(frame: Frame, columns: Codes, fault: str, remedy: str) -> None:
    """The first row with a zero is enough to name one, which spares a sparse table a dense copy."""
    row = frame.take(np.flatnonzero((frame.numbers(columns) != 0).sum(axis=1) < len(columns))[:1])
    refuse_cells(row, columns, dense(row.numbers(columns)) == 0, fault, remedy)


def refuse_transformation(name: str | None, reason: str) -> None:
    if name is not None:
        raise InputError.of("{} Leave {} out.", reason, Option("transformation"))


def _with_values(frame: Frame, columns: Codes, values: Matrix | sparse.csr_array) -> Frame:
    others = np.setdiff1d(np.arange(len(frame.columns)), columns)
    order = np.argsort(np.concatenate([columns, others]))
    if not len(others):
        return replace(frame, data=values if (np.diff(order) > 0).all() else values[:, order])
    if isinstance(frame.data, pd.DataFrame):
        labels = frame.data.index, frame.data.columns[columns]
        own = pd.DataFrame(values, *labels) if isinstance(values, np.ndarray) else sparse_frame(values, *labels)
        return replace(frame, data=pd.concat([own, frame.data.iloc[:, others]], axis=1).iloc[:, order])
    if isinstance(values, np.ndarray):
        return replace(frame, data=np.hstack([values, frame.data[:, others]])[:, order])
    return replace(frame, data=canonical_csr(sparse.hstack([values, frame.data[:, others]], format="csr")[:, order]))
