"""A matrix that is analysed whole, with its labels and all that its file says of its rows and columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.data.codebook import Codebook, Entry
from ordinate.data.frames import Frame, Labels, canonical_csr
from ordinate.data.named import Named
from ordinate.linalg.arrays import Matrix, spans
from ordinate.messages import InputError, Message, Notice, Words, counted, joined, listed, quoted
from ordinate.reading.feature_names import feature_names
from ordinate.reading.header import unique_names
from ordinate.reading.matching import matching

Content: TypeAlias = Literal["reads", "distances", "measurements"]
"""What the numbers of a table are, where its file tells."""


class Annotated(Named):
    """A matrix with the `annotations` of its rows, and the reader's `remarks`.

    It stands where a frame would, since a frame of sparse columns takes longer to build than to analyse.
    """

    def __init__(
        self,
        frame: Frame,
        annotations: pd.DataFrame | None = None,
        content: Content | None = None,
        remarks: Sequence[Words] = (),
    ) -> None:
        super().__init__(frame)
        self.annotations = pd.DataFrame(index=self.index) if annotations is None else annotations
        self.content, self.remarks = content, remarks

    @classmethod
    def of_samples(
        cls,
        values: Matrix | sparse.sparray,
        samples: pd.DataFrame,
        features: pd.DataFrame,
        content: Content | None = None,
        remarks: Sequence[Words] = (),
    ) -> "Annotated":
        """Make one from frames whose indexes are the identifiers. Sizes that disagree are a ValueError."""
        if values.shape != (len(samples), len(features)):
            rows, columns = values.shape
            raise ValueError(f"{len(samples):,} by {len(features):,} labels for a matrix of {rows:,} by {columns:,}")
        if not len(samples) or not len(features):
            raise InputError(
                f"The table has {counted(len(samples), 'sample')} and {counted(len(features), 'feature')}."
            )
        said = list(remarks)
        labels = features.index if features.index.is_unique else pd.Index(unique_names(list(features.index), said))
        names = feature_names(features.set_axis(labels))
        codebook = Codebook({label: Entry(wording=name) for label, name in names.items()})
        if sparse.issparse(values):
            values = sparse.csr_array(values)
            values.sum_duplicates()  # In place, which spares a copy.
            values = canonical_csr(values)
        return cls(Frame(values, Labels(samples.index, True), Labels(labels, True, codebook)), samples, content, said)

    @property
    def index(self) -> pd.Index:
        return self.rows

    @property
    def may_be_counts(self) -> bool:
        return self.content != "measurements" and bool(self.matrix.min() >= 0)

    def __getitem__(self, rows: Any) -> "Annotated":
        positions = np.atleast_1d(np.arange(len(self))[rows])
        return Annotated(self.as_frame().take(positions), self.annotations.iloc[positions], self.content)

    def with_index(self, index: pd.Index) -> "Annotated":
        frame = replace(self.as_frame(), rows=Labels(index, True))
        return Annotated(frame, self.annotations.set_axis(index), self.content, self.remarks)

    def transposed(self) -> "Annotated":
        """Transpose the matrix, and drop the annotations and the features' names, which would be on the wrong side."""
        frame = self.as_frame().transposed()
        frame = replace(frame, rows=Labels(frame.rows.index, True))
        return Annotated(frame, None, self.content, [*self.remarks, "transposed the table"])

    def description(self, name: str) -> Notice:
        size = f"{counted(len(self), 'row')} by {counted(self.shape[1], 'column')}"
        size += " of distances" if self.content == "distances" else ""
        parts: list[Words] = [size + (", numbered from 1" if isinstance(self.index, pd.RangeIndex) else "")]
        if sparse.issparse(self.matrix):
            parts.append(f"sparse, with {counted(self.matrix.nnz, 'entry', 'entries')}")
        if len(self.annotations.columns):
            parts.append(f"the samples are annotated with {listed(self.annotations.columns, 5)}")
        return Notice.of("read", "Read {}: {}.", name, joined("; ", [*parts, *self.remarks]))


def are_counts(values: Matrix | sparse.sparray) -> bool:
    """Tell whether the values are all whole and not negative, and are more than presences."""
    cells = values.ravel("K") if isinstance(values, np.ndarray) else values.data
    are_whole = all((np.rint(cells[span]) == cells[span]).all() for span in spans(len(cells), 2**16))
    return are_whole and bool(cells.min(initial=0) >= 0 and cells.max(initial=0) > 1)


def chosen_part(parts: Sequence[str], sheet: str | int | None, noun: str) -> tuple[str, list[Words]]:
    """Give the one of a file's matrices that `sheet` names, or else the first, with a remark that names the others."""
    if sheet is not None:
        return matching(str(sheet), parts, noun), []
    remark = Message.of(
        "took the {} {} (for {}, use {option:sheet=NAME})", noun, quoted(parts[0]), listed(parts[1:], 4)
    )
    return parts[0], [remark] if parts[1:] else []
