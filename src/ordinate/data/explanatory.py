"""A second table about the rows of X: numbers and factors that may explain it."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.data.encoding import Encoding
from ordinate.data.frames import Labels
from ordinate.data.inputs import as_frame, as_series
from ordinate.data.matching import are_positions, is_text, of_one_type, order_of
from ordinate.data.schema import Schema
from ordinate.linalg.arrays import Codes, Matrix
from ordinate.messages import InputError, Phrase, counted, listed, quoted

MOST_CELLS = 100_000_000


def as_table(values: Any, name: str, like: pd.Index | None = None) -> pd.DataFrame:
    """Read any table, or one value a row. Columns that have no names take those of `like`, if it has as many."""
    if len(values.shape if hasattr(values, "shape") else np.asarray(values, dtype=object).shape) == 1:
        series, label = as_series(values, name), getattr(values, "name", None)
        table, has_names = series.to_frame(label or name), bool(label)
    else:
        frame = as_frame(values)
        data: Any = frame.data.toarray() if sparse.issparse(frame.data) else frame.data  # type: ignore[union-attr]
        table = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data).infer_objects()
        table = table.set_axis(frame.rows.index).set_axis(frame.columns.index, axis=1)
        has_names = frame.columns.are_names
    return table if has_names or like is None or len(like) != table.shape[1] else table.set_axis(like, axis=1)


def beside(table: pd.DataFrame, rows: Labels, name: str) -> pd.DataFrame:
    """Give the table the order and the labels of X. Rows match by label if it has those of X, and else by position."""
    table = _labelled_by_column(table, rows, name)
    # Positions that pandas gave by default say nothing of the order.
    is_unlabelled = isinstance(table.index, pd.RangeIndex) and are_positions(table.index)
    order = None if is_unlabelled else order_of(table.index, rows, name)
    if order is None and len(table) != len(rows):
        raise InputError(
            f"{name} has {counted(len(table), 'row')} and X has {len(rows):,}: inconsistent numbers of samples. "
            "Pass one row for each."
        )
    return (table if order is None else table.iloc[order]).set_axis(rows.index)


def _labelled_by_column(table: pd.DataFrame, rows: Labels, name: str) -> pd.DataFrame:
    """Make an index of the column that holds the labels of X, unless the table's own index has them."""

    def share_in(labels: pd.Index) -> float:
        theirs, own = of_one_type(labels, rows.index)
        return float(own.isin(theirs).mean())

    has_labels = rows.are_names and rows.index.nlevels == 1 and not are_positions(rows.index)
    if not has_labels or table.shape[1] < 2 or table.index.equals(rows.index):
        return table
    if table.index.nlevels == 1 and not are_positions(table.index) and share_in(table.index) == 1:
        return table
    for column, values in table.items():
        labels = pd.Index(values)
        if not labels.is_unique or (share := share_in(labels)) <= 0.5:
            continue
        if is_text(labels):
            return table.drop(columns=[column]).set_axis(labels)
        # Numbers may be a variable, such as a rank, that has the same values by chance.
        if share == 1 and not pd.Index.equals(*of_one_type(labels, rows.index)):
            raise InputError(
                f"The column {quoted(column)} of {name} has the labels of X in another order. To match by it, pass "
                f"{name}.set_index({quoted(column)}).loc[X.index]; to match by position, pass {name}.set_axis(X.index)."
            )
    return table


@dataclass(frozen=True)
class Variables:
    """The values hold numbers as they are, and each factor as the indicators of all its categories."""

    encoding: Encoding
    values: Matrix

    @classmethod
    def of(cls, table: pd.DataFrame, meant: Collection[Hashable] = ()) -> "Variables":
        """A column of text that names the rows is refused, unless it is `meant`."""
        rows = Schema("mixed", (), "sampling").rows(table, None, None)
        assert rows is not None
        rows.encoding.refuse_identifiers(len(rows), meant)
        require_cells(*rows.table.shape)
        values = rows.table.minus(0.0)
        if not np.isfinite(values).all():
            rows.encoding.refuse_gaps(rows.frame)
        return cls(rows.encoding, values)

    @property
    def names(self) -> pd.Index:
        return self.encoding.columns.index

    @property
    def sources(self) -> Codes:
        """Each column of the values belongs to this variable."""
        return self.encoding.sources


def require_cells(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"The variables make {counted(columns, 'column')} of {counted(rows, 'row')}, and the limit is "
            f"{MOST_CELLS:,} cells. Leave some out, or merge categories."
        )


def refuse_missing(table: pd.DataFrame) -> None:
    if (gaps := table.isna().to_numpy()).any():
        column = int(gaps.any(axis=0).argmax())
        rows = table.index[gaps[:, column]]
        raise InputError.of(
            "{} is missing (NaN) on {}: {}. Fill it in, or leave out those rows{} or that variable.",
            quoted(table.columns[column]),
            counted(len(rows), "row"),
            listed(rows),
            Phrase(" of both tables"),
        )
