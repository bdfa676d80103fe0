"""A table that is in memory already. It goes through the same rules as a file, so that the two agree."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import pandas as pd
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.data.codebook import Codebook, Entry
from ordinate.data.crosstab import Crosstab
from ordinate.data.frames import Frame, Labels, sparse_frame
from ordinate.data.inputs import as_frame
from ordinate.data.matching import are_positions
from ordinate.data.partitions import gathered
from ordinate.messages import InputError
from ordinate.reading import limits
from ordinate.reading.arrays import chunks_of_arrays
from ordinate.reading.cells import as_cell, spelled
from ordinate.reading.chunks import Contents
from ordinate.reading.options import Options


@dataclass(frozen=True, eq=False)
class FrameSource:
    """A frame, and what messages call it."""

    data: pd.DataFrame | Frame
    """A sparse matrix stays as it is, until its columns are asked for."""
    name: str = "the table"
    format: ClassVar[str] = "frame"

    @classmethod
    def of(cls, X: Any) -> "FrameSource":
        """Take any table that an estimator takes. Columns that have no names are numbered from 1."""
        if isinstance(X, Crosstab):
            raise InputError.of("Give a study the records themselves, with {option:rows} and {option:columns}.")
        if isinstance(X := gathered(X), pd.DataFrame | pd.Series):
            return cls(X.to_frame() if isinstance(X, pd.Series) else X)
        frame = as_frame(X)
        if isinstance(frame.data, pd.DataFrame):
            # On the way from another library text became unordered categories, which the user did not declare.
            texts = [name for name, dtype in frame.data.dtypes.items() if not getattr(dtype, "ordered", True)]
            return cls(frame.data.astype(dict.fromkeys(texts, object)))
        columns = frame.columns.index if frame.columns.are_names else pd.RangeIndex(1, len(frame.columns) + 1)
        if sparse.issparse(frame.data):
            return cls(Frame(frame.data, Labels(frame.rows.index, True), Labels(columns, True, frame.columns.codebook)))
        names = columns if frame.columns.are_names else [f"column {number}" for number in columns]
        return cls(pd.DataFrame(frame.data, frame.rows.index, names))

    @cached_property
    def table(self) -> pd.DataFrame:
        data = self.data
        return sparse_frame(data.data, data.rows.index, data.columns.index) if isinstance(data, Frame) else data

    @property
    def is_sparse(self) -> bool:
        if isinstance(self.data, Frame):
            return True
        return self.table.shape[1] > 0 and all(isinstance(dtype, pd.SparseDtype) for dtype in self.table.dtypes)

    @property
    def has_labels(self) -> bool:
        """Whether the index says more than the position of each row."""
        index = self.table.index
        return index.name is not None or not are_positions(index)


def read_frame(source: FrameSource, options: Options, as_text: Collection[int]) -> Contents:
    table, index = source.table, source.table.index
    limits.check_width(table.shape[1])
    names, arrays = list(map(_text, table.columns)), [_cells(column) for _, column in table.items()]
    if source.has_labels:
        names.insert(0, _text(tuple(filter(None, index.names))))
        arrays.insert(0, (index.map(_text) if index.nlevels > 1 else index).array)
    if not arrays:
        raise InputError("The table has no columns.")
    chunks = chunks_of_arrays(arrays, 0, options, as_text)
    entries = dict(enumerate(entries_of(table), source.has_labels))
    return Contents(names, chunks, "position", entries=entries, index=0 if source.has_labels else None)


def _cells(column: pd.Series) -> Any:
    """Give a column's values. Lists and other objects that cannot be counted become text, as in a file."""
    is_plain = column.dtype != object or pd.api.types.infer_dtype(column) not in ("mixed", "mixed-integer")
    return (column if is_plain else column.map(as_cell, na_action="ignore")).array


def entries_of(table: pd.DataFrame) -> list[Entry]:
    """Give what the frame's codebook says of each column. An ordered dtype gives the order of its answers."""
    codebook, entries = Codebook.of(table), []
    for name, dtype in table.dtypes.items():
        entry = codebook[name]
        if isinstance(dtype, pd.CategoricalDtype):
            order = {text: text for text in map(_text, dtype.categories)} if dtype.ordered else {}
            entry = replace(entry, type="answers", labels=order | dict(entry.labels) | order)
        entries.append(entry)
    return entries


def _text(label: object) -> str:
    return " / ".join(map(_text, label)) if isinstance(label, tuple) else spelled(as_cell(label))
