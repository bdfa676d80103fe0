"""A table as values with row and column labels."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.data.codebook import Codebook
from ordinate.data.parameters import as_list
from ordinate.linalg.arrays import Codes, Mask, Matrix
from ordinate.messages import InputError, Message, Option, Phrase, Words, listed, quoted, require_known

_FEW_COLUMNS = 200


class CellError(InputError, TypeError):
    """A cell that is neither a number nor a label. It is a TypeError too, as scikit-learn expects."""

    @classmethod
    def at(cls, place: str, value: object) -> "CellError":
        kind = type(value).__name__
        return cls(f"{place} holds a {kind}, but each argument must be a string or a number. Replace it.")


@dataclass(frozen=True)
class Labels:
    """The labels of a table's rows or columns. Those of a bare array are positions, and not `are_names`."""

    index: pd.Index
    are_names: bool
    codebook: Codebook = field(default_factory=Codebook)
    """What their file said of these columns."""

    def __len__(self) -> int:
        return len(self.index)

    def mask(self, chosen: Any, parameter: str) -> Mask:
        """Where the labels that a parameter lists are."""
        mask, labels = np.zeros(len(self), dtype=bool), as_list(chosen)
        if len(labels) > _FEW_COLUMNS and self.index.nlevels == 1 and self.index.is_unique:
            found = self.index.get_indexer(pd.Index(labels, tupleize_cols=False))
            mask[found[found >= 0]], labels = True, [labels[at] for at in np.flatnonzero(found < 0)]
        require_known(parameter, labels, self.index, "the table lacks")
        for label in labels:
            mask[self.index.get_loc(label)] = True
        return mask

    def find(self, needed: Codes, among: "Labels", noun: str = "column", of_counts: bool = False) -> Codes:
        """Where the `needed` ones of these labels are in another table: by name if both have names."""
        if not (self.are_names and among.are_names):
            if len(among) in (len(self), len(needed)):
                return needed if len(among) == len(self) else np.arange(len(needed))
            kind = "features" if noun == "column" else "rows"
            raise InputError(
                f"X has {len(among)} {kind}, but ordinate is expecting {len(self)} {kind} as input, as in fit."
            )
        if among.index.equals(self.index):
            return needed
        wanted, repeated = self.index[needed], among.index.duplicated(keep=False)
        if not wanted.is_unique or wanted.isin(among.index[repeated]).any():
            raise InputError(
                f"Repeated {noun} labels cannot be matched by name. Keep the order of fit, or rename them."
            )
        found = among.index[~repeated].get_indexer(wanted)
        if (found < 0).any():
            absent = wanted[found < 0]
            spare = among.index[~among.index.isin(self.index)]
            unseen = f"It has {listed(spare)}, which the model did not see."
            remedy = unseen if len(spare) else "Add it, or fit again without it."
            as_zero = Message.of(" If it has no counts there, set {option:absent=zero}." if of_counts else "")
            raise InputError.of("The table lacks the fitted {} {}. {}{}", noun, listed(absent), remedy, as_zero)
        return np.asarray(np.flatnonzero(~repeated)[found])


@dataclass(frozen=True)
class Frame:
    data: Matrix | sparse.csr_array | pd.DataFrame
    rows: Labels
    columns: Labels

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_numeric(self) -> bool:
        """Whether the table is one array of numbers."""
        return not isinstance(self.data, pd.DataFrame) and (self.data.dtype.kind in "iuf")

    @cached_property
    def dtypes(self) -> set[Any]:
        return set(self.data.dtypes.to_numpy()) if isinstance(self.data, pd.DataFrame) else {self.data.dtype}

    def transposed(self) -> "Frame":
        values = self.numbers(np.arange(len(self.columns))).T
        return Frame(values if isinstance(values, np.ndarray) else values.tocsr(), self.columns, self.rows)

    def take(self, rows: Codes) -> "Frame":
        if _are_all(rows, len(self)):
            return self
        data = self.data.iloc[rows] if isinstance(self.data, pd.DataFrame) else self.data[rows]
        return Frame(data, Labels(self.rows.index[rows], self.rows.are_names), self.columns)

    def in_order_of(self, columns: Labels) -> "Frame":
        """Select the columns of an earlier table, in its order and under its labels."""
        found = columns.find(np.arange(len(columns)), self.columns)
        if np.array_equal(found, np.arange(len(self.columns))):
            return Frame(self.data, self.rows, columns)
        data = self.data.iloc[:, found] if isinstance(self.data, pd.DataFrame) else self.data[:, found]
        return Frame(data, self.rows, columns)

    def padded(self, needed: pd.Index) -> "Frame":
        """Add a column of zeros for each needed name that the frame lacks."""
        absent = needed[~needed.isin(self.columns.index)] if self.columns.are_names else needed[:0]
        if len(absent) == len(needed):
            raise InputError(f"The table has none of the fitted columns, such as {listed(needed, 3)}. Check its names.")
        if not len(absent):
            return self
        labels = self.columns.index
        are_numbers = [self.is_numeric or holds_numbers(self.column(at)) for at in range(len(labels))]
        kept = np.flatnonzero(labels.isin(needed) | are_numbers)
        data = sparse.hstack([sparse.csr_array(self.numbers(kept)), sparse.csr_array((len(self), len(absent)))])
        return Frame(canonical_csr(data), self.rows, replace(self.columns, index=labels[kept].append(absent)))

    def column(self, position: int | np.integer[Any]) -> pd.Series:
        if isinstance(self.data, pd.DataFrame):
            return self._series[position] if len(self.columns) <= _FEW_COLUMNS else self.data.iloc[:, position]
        if not isinstance(self.data, np.ndarray):
            raise InputError.of(
                "A sparse matrix cannot hold categories. Use {} for a sparse table of counts or indicators.",
                Phrase("CA", Option("analysis", "ca")),
            )
        return pd.Series(self.data[:, position], copy=False)

    @cached_property
    def _series(self) -> list[pd.Series]:
        """Taking all columns at once is twice as quick as taking them one by one."""
        assert isinstance(self.data, pd.DataFrame)
        return [values for _, values in self.data.items()]

    def numbers(self, positions: Codes, remedy: Words = "Leave it out.") -> Matrix | sparse.csr_array:
        """These columns as an array, with no copy where none is needed. Missing values are NaN."""
        is_all = _are_all(positions, len(self.columns))
        if isinstance(self.data, pd.DataFrame):
            chosen = self.data if is_all else self.data.iloc[:, positions]
            dtypes = self.dtypes if is_all else set(chosen.dtypes)
            if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
                return chosen.to_numpy(dtype=None if len(dtypes) == 1 else np.float64)
            if all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes):
                return canonical_csr(chosen.sparse.to_coo())
        elif self.data.dtype.kind in "biuf":
            return self.data if is_all else self.data[:, positions]
        values = np.empty((len(self), len(positions)), order="F")
        for at, position in enumerate(positions):
            values[:, at] = self._as_numbers(position, remedy)
        return values

    def place(self, row: int, column: int) -> str:
        return f"row {quoted(self.rows.index[row])}, column {quoted(self.columns.index[column])}"

    def refuse_infinite(self, values: Matrix, positions: Codes) -> None:
        """Check `values`, which are the numbers in the columns at these positions."""
        if (infinite := np.isinf(values)).any():
            row, at = np.argwhere(infinite)[0]
            place = self.place(row, positions[at])
            raise InputError(f"Not a finite number: {place} holds {quoted(values[row, at])}. Use NaN for a gap.")

    def _as_numbers(self, position: int, remedy: Words) -> Matrix:
        values = self.column(position)
        if values.dtype.kind in "biuf" or holds_numbers(values) or values.isna().all():
            filled = values.astype(object).where(values.notna(), np.nan) if values.hasnans else values
            return np.asarray(filled, dtype=float)
        strays = values.notna() & ~values.astype(object).map(lambda value: isinstance(value, Number | np.bool_))
        if isinstance(values.dtype, pd.CategoricalDtype) and not strays.any():
            raise InputError.of(
                "Column {} holds categories, not numbers. {}", quoted(self.columns.index[position]), remedy
            )
        if not strays.any():
            return np.asarray(values.where(values.notna(), np.nan), dtype=float)
        words = strays & pd.to_numeric(values.astype(str), errors="coerce").isna()
        row = int(np.argmax(words if words.any() else strays))
        if not isinstance(values.iloc[row], Hashable):
            raise CellError.at(self.place(row, position), values.iloc[row])
        raise InputError.of(
            "Not a number: {} holds {}. {}", self.place(row, position), quoted(values.iloc[row]), remedy
        )


def _are_all(positions: Codes, count: int) -> bool:
    """Whether they are 0, 1, ... in order."""
    return len(positions) == count and bool((positions[1:] > positions[:-1]).all())


def holds_numbers(values: pd.Series) -> bool:
    """Whether a column is numeric. Booleans and categoricals are not."""
    if values.dtype == object:
        return pd.api.types.infer_dtype(values) in ("integer", "floating", "mixed-integer-float", "decimal")
    return bool(values.dtype.kind in "iuf" or values.dtype.type is Decimal)


def canonical_csr(matrix: Any) -> sparse.csr_array:
    """Convert to float64 CSR with no repeated entries. SciPy's conversions may sort the caller's arrays in place."""
    if matrix.format != "csr":
        entries = sparse.coo_array(matrix)
        return sparse.csr_array((entries.data.astype(np.float64), entries.coords), shape=matrix.shape)
    shared = sparse.csr_array((matrix.data.astype(np.float64, copy=False), matrix.indices, matrix.indptr), matrix.shape)
    if shared.has_canonical_format:
        return shared
    summed = shared.copy()
    summed.sum_duplicates()
    return summed


def sparse_frame(matrix: sparse.sparray, rows: pd.Index, columns: pd.Index, dtype: type = float) -> pd.DataFrame:
    frame = pd.DataFrame.sparse.from_spmatrix(sparse.csc_array(matrix, dtype=dtype))
    if dtype is not float:
        return frame.set_axis(rows).set_axis(columns, axis=1)
    # pandas fills a frame of sparse floats with NaN, so each column is rebuilt around zeros.
    arrays = (column.array for _, column in frame.items())
    zeroed = (pd.arrays.SparseArray(array.sp_values, array.sp_index, 0.0) for array in arrays)
    return pd.DataFrame(dict(enumerate(zeroed)), copy=False).set_axis(rows).set_axis(columns, axis=1)
