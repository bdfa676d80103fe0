"""Any table that a user may pass, as values with row and column labels."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Integral, Number, Real
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.data.codebook import Codebook, Entry
from ordinate.linalg.arrays import Codes, Mask, Matrix
from ordinate.messages import counted, listed, option, phrase, quoted, suggestion


class CellError(ValueError, TypeError):
    """A cell that is neither a number nor a label. It is a TypeError too, as scikit-learn expects."""

    def __init__(self, place: str, value: object) -> None:
        super().__init__(place, value)

    def __str__(self) -> str:
        place, value = self.args
        return f"{place} holds a {type(value).__name__}, but each argument must be a string or a number. Replace it."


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
        mask = np.zeros(len(self), dtype=bool)
        for label in as_list(chosen):
            if not isinstance(label, Hashable) or label not in self.index:
                raise ValueError(
                    f"{option(parameter)} names {quoted(label)}, which the table lacks. {suggestion(label, self.index)}"
                )
            mask[self.index.get_loc(label)] = True
        return mask

    def find(self, needed: Codes, among: "Labels", noun: str = "column", of_counts: bool = False) -> Codes:
        """Where the `needed` ones of these labels are in another table: by name if both have names."""
        if not (self.are_names and among.are_names):
            if len(among) in (len(self), len(needed)):
                return needed if len(among) == len(self) else np.arange(len(needed))
            kind = "features" if noun == "column" else "rows"
            raise ValueError(
                f"X has {len(among)} {kind}, but ordinate is expecting {len(self)} {kind} as input, as in fit."
            )
        if among.index.equals(self.index):
            return needed
        wanted, repeated = self.index[needed], among.index.duplicated(keep=False)
        if not wanted.is_unique or wanted.isin(among.index[repeated]).any():
            raise ValueError(
                f"Repeated {noun} labels cannot be matched by name. Keep the order of fit, or rename them."
            )
        found = among.index[~repeated].get_indexer(wanted)
        if (found < 0).any():
            absent = wanted[found < 0]
            spare = among.index[~among.index.isin(self.index)]
            unseen = f"It has {listed(spare)}, which {phrase('fit', 'the model')} did not see."
            remedy = unseen if len(spare) else "Add it, or fit again without it."
            remedy += f" If it has no counts there, set {option('absent', 'zero')}." if of_counts else ""
            raise ValueError(f"The table lacks the fitted {noun} {listed(absent)}. {remedy}")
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

    def transposed(self) -> "Frame":
        values = self.numbers(np.arange(len(self.columns))).T
        return Frame(values if isinstance(values, np.ndarray) else values.tocsr(), self.columns, self.rows)

    def take(self, rows: Codes) -> "Frame":
        if len(rows) == len(self) and (np.diff(rows) == 1).all():
            return self
        data = self.data.iloc[rows] if isinstance(self.data, pd.DataFrame) else self.data[rows]
        return Frame(data, Labels(self.rows.index[rows], self.rows.are_names), self.columns)

    def in_order_of(self, columns: Labels) -> "Frame":
        """Only the columns of an earlier table, under its labels."""
        found = columns.find(np.arange(len(columns)), self.columns)
        if np.array_equal(found, np.arange(len(self.columns))):
            return Frame(self.data, self.rows, columns)
        data = self.data.iloc[:, found] if isinstance(self.data, pd.DataFrame) else self.data[:, found]
        return Frame(data, self.rows, columns)

    def padded(self, needed: pd.Index) -> "Frame":
        """With zeros for the named columns that it lacks."""
        absent = needed[~needed.isin(self.columns.index)] if self.columns.are_names else needed[:0]
        if len(absent) == len(needed):
            raise ValueError(f"The table has none of the fitted columns, such as {listed(needed, 3)}. Check its names.")
        if not len(absent):
            return self
        kept = np.flatnonzero(
            [
                self.is_numeric or holds_numbers(self.column(at)) or label in needed
                for at, label in enumerate(self.columns.index)
            ]
        )
        data = sparse.hstack([sparse.csr_array(self.numbers(kept)), sparse.csr_array((len(self), len(absent)))])
        return Frame(_canonical(data), self.rows, replace(self.columns, index=self.columns.index[kept].append(absent)))

    def column(self, position: int | np.integer[Any]) -> pd.Series:
        if isinstance(self.data, pd.DataFrame):
            return self.data.iloc[:, position]
        if not isinstance(self.data, np.ndarray):
            remedy = f"Use {phrase('CA', '`ordinate ca`')} for a sparse table of counts or indicators."
            raise ValueError(f"A sparse matrix cannot hold categories. {remedy}")
        return pd.Series(self.data[:, position], copy=False)

    def numbers(self, positions: Codes, remedy: str = "Leave it out.") -> Matrix | sparse.csr_array:
        """These columns as an array, with no copy where none is needed. Missing values are NaN."""
        is_all = len(positions) == len(self.columns) and bool((np.diff(positions) == 1).all())
        if isinstance(self.data, pd.DataFrame):
            chosen = self.data if is_all else self.data.iloc[:, positions]
            dtypes = set(chosen.dtypes)
            if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
                return chosen.to_numpy(dtype=None if len(dtypes) == 1 else np.float64)
            if all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes):
                return _canonical(chosen.sparse.to_coo())
        elif self.data.dtype.kind in "biuf":
            return self.data if is_all else self.data[:, positions]
        values = np.empty((len(self), len(positions)), order="F")
        for at, position in enumerate(positions):
            values[:, at] = self._as_numbers(position, remedy)
        return values

    def place(self, row: int, column: int) -> str:
        return f"row {quoted(self.rows.index[row])}, column {quoted(self.columns.index[column])}"

    def _as_numbers(self, position: int, remedy: str) -> Matrix:
        values = self.column(position)
        if values.dtype.kind in "biuf" or holds_numbers(values) or values.isna().all():
            filled = values.astype(object).where(values.notna(), np.nan) if values.hasnans else values
            return np.asarray(filled, dtype=float)
        strays = values.notna() & ~values.astype(object).map(lambda value: isinstance(value, Number | np.bool_))
        if isinstance(values.dtype, pd.CategoricalDtype) and not strays.any():
            raise ValueError(f"Column {quoted(self.columns.index[position])} holds categories, not numbers. {remedy}")
        if not strays.any():
            return np.asarray(values.where(values.notna(), np.nan), dtype=float)
        words = strays & pd.to_numeric(values.astype(str), errors="coerce").isna()
        row = int(np.argmax(words if words.any() else strays))
        if not isinstance(values.iloc[row], Hashable):
            raise CellError(self.place(row, position), values.iloc[row])
        raise ValueError(f"Not a number: {self.place(row, position)} holds {quoted(values.iloc[row])}. {remedy}")


class Labelled(ABC):
    """An input of ours that stands for a table."""

    @abstractmethod
    def as_frame(self) -> Frame: ...


def holds_numbers(values: pd.Series) -> bool:
    """Whether a column is numeric. Booleans and categoricals are not."""
    if values.dtype == object:
        return pd.api.types.infer_dtype(values) in ("integer", "floating", "mixed-integer-float", "decimal")
    return bool(values.dtype.kind in "iuf" or values.dtype.type is Decimal)


def is_whole(number: object) -> bool:
    """Whether a parameter is an integer. True and False are not."""
    return isinstance(number, Integral) and not isinstance(number, bool)


def require_count(name: str, count: Any) -> None:
    if not (is_whole(count) and count >= 1):
        raise ValueError(f"{name} must be a whole number of 1 or more, not {quoted(count)}.")


def require_frequency(least: Any) -> None:
    is_number = isinstance(least, Real) and not isinstance(least, bool)
    if least is not None and not (is_number and 0 <= least <= (np.inf if is_whole(least) else 1)):
        raise ValueError(
            f"{option('min_frequency')} is a whole number of rows or a share from 0 to 1, not {quoted(least)}."
        )


def as_list(labels: Any) -> list[Any]:
    """A parameter that lists labels, which may also be None or a single label."""
    if labels is None:
        return []
    return list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str | bytes) else [labels]


def as_frame(X: Any, *, leading_labels: bool = False) -> Frame:
    """With `leading_labels`, a first column of text labels the rows of a frame that has no index of its own."""
    if isinstance(X, Frame | Labelled):
        return X if isinstance(X, Frame) else X.as_frame()
    if all(hasattr(type(X), name) for name in ("X", "obs_names", "var_names")):
        return _of_anndata(X)
    if not isinstance(X, pd.DataFrame | np.ndarray) and nw.dependencies.is_into_dataframe(X):
        X = _to_pandas(nw.from_native(X, eager_only=True), leading_labels)
    if isinstance(X, pd.DataFrame):
        frame = Frame(X, Labels(X.index, True), Labels(X.columns, True, _codebook(X)))
        kinds = {dtype.kind for dtype in set(X.dtypes)}
    else:
        data = _as_array(X)
        frame = Frame(data, *(Labels(pd.RangeIndex(length), False) for length in data.shape))
        kinds = {data.dtype.kind}
    if "c" in kinds:
        raise ValueError("Complex data not supported. Use the real part or the modulus.")
    if not len(frame.columns):
        raise ValueError(f"The table has 0 feature(s) (shape=({len(frame)}, 0)) while a minimum of 1 is required.")
    return frame


def with_labels(frame: Frame, rows: Any, columns: Any) -> Frame:
    """A side whose labels are None stays as it is."""
    for name, given in (("rows", rows), ("columns", columns)):
        if given is None:
            continue
        if isinstance(given, Mapping | Set | str):
            raise ValueError(f"{name} must list the labels in the matrix's order, and not be a {type(given).__name__}.")
        index = given if isinstance(given, pd.Index) else pd.Index(list(given))
        if len(index) != (size := len(getattr(frame, name))):
            raise ValueError(f"The matrix has {size:,} {name}, but there are {len(index):,} labels. Give one for each.")
        frame = replace(frame, **{name: Labels(index, True)})
    return frame


def _of_anndata(X: Any) -> Frame:
    """One that is backed by a file is read whole, and stays sparse."""
    if (matrix := X.X) is None:
        raise ValueError("The AnnData object has no X. Pass a layer, as Named(layer, data.obs_names, data.var_names).")
    matrix = next((getattr(matrix, way)() for way in ("to_memory", "compute") if hasattr(matrix, way)), matrix)
    return with_labels(as_frame(matrix), X.obs_names, X.var_names)


def _codebook(table: pd.DataFrame) -> Codebook:
    """With nothing of the columns that were left out. In a transposed table, only their units still hold."""
    whole = Codebook.of(table)
    kept = whole.only(table.columns)
    if whole.units and not kept.entries and (units := whole.only(table.index).units):
        return Codebook({str(name): Entry(unit=units[0]) for name in table.columns})
    return kept


def as_series(values: Any, name: str) -> pd.Series:
    """One value a row, such as y or the weights."""
    if nw.dependencies.is_into_series(values) and not isinstance(values, pd.Series):
        return _series_to_pandas(nw.from_native(values, series_only=True))
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values)
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"{name} must hold one value for each row, but has shape {array.shape}.")
    return pd.Series(array.ravel()).infer_objects()


def one_a_row(values: Any, name: str, rows: Labels) -> pd.Series:
    """Values for these rows: by position, unless they have the rows' own labels in another order."""
    series = as_series(values, name)
    if len(series) != len(rows):
        raise ValueError(
            f"{name} has {counted(len(series), 'value')} and X has {counted(len(rows), 'row')}: "
            "inconsistent numbers of samples. Pass one value for each row."
        )
    return series.iloc[order_of(series.index, rows, name)] if isinstance(values, pd.Series | pd.DataFrame) else series


def order_of(labels: pd.Index, rows: Labels, name: str) -> Codes | slice:
    """What puts something with as many labels as X in the order of X."""
    if not rows.are_names or labels.equals(rows.index) or labels.nlevels != rows.index.nlevels:
        return slice(None)
    if not (labels.isin(rows.index).all() and rows.index.isin(labels).all()):
        return slice(None)
    # Numbers may be positions that were reset on one side alone.
    if not labels.is_unique or labels.inferred_type in ("integer", "floating"):
        raise ValueError(
            f"{name} has the labels of X in another order. To match them by label, pass {name}.loc[X.index]; "
            f"to match by position, pass {name}.to_numpy()."
        )
    return np.asarray(labels.get_indexer(rows.index))


def _as_array(X: Any) -> Matrix | sparse.csr_array:
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.array(None), X.data) if np.ma.is_masked(X) else X.data
    array = X if sparse.issparse(X) else np.asarray(X)
    if array.ndim != 2:
        remedy = "Pass an array or a frame; read_table reads a file."
        raise ValueError(
            f"Expected a table of rows and columns, but got {type(X).__name__} of shape {array.shape}. "
            f"{'Reshape your data: pass one row as [row].' if array.ndim else remedy}"
        )
    if sparse.issparse(array):
        return array if array.dtype.kind == "c" else _canonical(array)
    # NumPy turns the numbers in a list into text if any cell is text.
    return np.array(X, dtype=object) if array.dtype.kind == "U" and not isinstance(X, np.ndarray) else array


def _canonical(matrix: Any) -> sparse.csr_array:
    """As float64 CSR with no repeated entries. SciPy's own conversions may sort the caller's arrays in place."""
    if matrix.format != "csr":
        entries = sparse.coo_array(matrix)
        return sparse.csr_array((entries.data.astype(np.float64), entries.coords), shape=matrix.shape)
    shared = sparse.csr_array((matrix.data.astype(np.float64, copy=False), matrix.indices, matrix.indptr), matrix.shape)
    if shared.has_canonical_format:
        return shared
    summed = shared.copy()
    summed.sum_duplicates()
    return summed


def _to_pandas(frame: nw.DataFrame[Any], leading_labels: bool) -> pd.DataFrame:
    columns = {name: _series_to_pandas(frame[name]) for name in frame.columns}
    table = pd.DataFrame(columns, copy=False)
    # An Arrow table that came from pandas holds its index among the columns.
    about = getattr(getattr(frame.to_native(), "schema", None), "pandas_metadata", None) or {}
    if index := [name for name in about.get("index_columns", ()) if isinstance(name, str) and name in columns]:
        table = table.astype({name: object for name in index if table[name].dtype == "category"}).set_index(index)
        return table.rename_axis([None if name.startswith("__") else name for name in index])
    if leading_labels and len(columns) > 1 and isinstance(table.dtypes.iloc[0], pd.CategoricalDtype):
        return table.iloc[:, 1:].set_axis(pd.Index(table.iloc[:, 0].astype(object)))
    return table


def _series_to_pandas(series: nw.Series[Any]) -> pd.Series:
    """By way of NumPy, so that pyarrow is not needed, and with text as codes, so that no strings are made."""
    series = series.cast(nw.Float64) if series.dtype == nw.Decimal else series
    if series.dtype not in (nw.String, nw.Categorical, nw.Enum):
        return pd.Series(series.to_numpy())
    dtype, text = series.dtype, series.cast(nw.String)
    levels = list(dtype.categories) if isinstance(dtype, nw.Enum) else text.drop_nulls().unique().to_list()
    codes = np.full(len(text), -1)
    if levels:
        codes[~text.is_null().to_numpy()] = text.drop_nulls().replace_strict(levels, range(len(levels))).to_numpy()
    return pd.Series(pd.Categorical.from_codes(codes, levels, ordered=dtype == nw.Enum))


def sparse_frame(matrix: sparse.sparray, rows: pd.Index, columns: pd.Index) -> pd.DataFrame:
    # pandas fills a frame of sparse floats with NaN, so each column is rebuilt around zeros.
    frame = pd.DataFrame.sparse.from_spmatrix(sparse.csc_array(matrix, dtype=float))
    arrays = (column.array for _, column in frame.items())
    zeroed = (pd.arrays.SparseArray(array.sp_values, array.sp_index, 0.0) for array in arrays)
    return pd.DataFrame(dict(enumerate(zeroed)), copy=False).set_axis(rows).set_axis(columns, axis=1)
