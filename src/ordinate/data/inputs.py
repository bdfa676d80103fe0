"""Whatever a user may pass as a table, or as one value a row."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.data.codebook import Codebook, Entry
from ordinate.data.frames import Frame, Labels, canonical_csr
from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError


class Labelled(ABC):
    """An input of ours that stands for a table."""

    @abstractmethod
    def as_frame(self) -> Frame: ...


def as_frame(X: Any, *, leading_labels: bool = False) -> Frame:
    """With `leading_labels`, a first column of text labels the rows of a frame that has no index of its own."""
    if isinstance(X, Frame | Labelled):
        return X if isinstance(X, Frame) else X.as_frame()
    if all(hasattr(type(X), name) for name in ("X", "obs_names", "var_names")):
        return _of_anndata(X)
    if all(hasattr(type(X), name) for name in ("ids", "redundant_form")):  # It is a distance matrix of scikit-bio.
        return with_labels(as_frame(X.redundant_form()), X.ids, X.ids)
    if not isinstance(X, pd.DataFrame | np.ndarray) and nw.dependencies.is_into_dataframe(X):
        X = _to_pandas(nw.from_native(X, eager_only=True), leading_labels)
    if isinstance(X, pd.DataFrame):
        frame = Frame(X, Labels(X.index, True), Labels(X.columns, True, _codebook(X)))
    else:
        data = _as_array(X)
        frame = Frame(data, *(Labels(pd.RangeIndex(length), False) for length in data.shape))
    if any(dtype.kind == "c" for dtype in frame.dtypes):
        raise InputError("Complex data not supported. Use the real part or the modulus.")
    if not len(frame.columns):
        raise InputError(f"The table has 0 feature(s) (shape=({len(frame)}, 0)) while a minimum of 1 is required.")
    return frame


def with_labels(frame: Frame, rows: Any, columns: Any) -> Frame:
    """A side whose labels are None stays as it is."""
    for name, given in (("rows", rows), ("columns", columns)):
        if given is None:
            continue
        if isinstance(given, Mapping | Set | str):
            raise InputError(f"{name} must list the labels in the matrix's order, and not be a {type(given).__name__}.")
        index = given if isinstance(given, pd.Index) else pd.Index(list(given))
        if len(index) != (size := len(getattr(frame, name))):
            raise InputError(f"The matrix has {size:,} {name}, but there are {len(index):,} labels. Give one for each.")
        frame = replace(frame, **{name: Labels(index, True)})
    return frame


def _of_anndata(X: Any) -> Frame:
    """An AnnData object that is backed by a file is read whole, and stays sparse."""
    if (matrix := X.X) is None:
        raise InputError("The AnnData object has no X. Pass a layer, as Named(layer, data.obs_names, data.var_names).")
    matrix = next((getattr(matrix, way)() for way in ("to_memory", "compute") if hasattr(matrix, way)), matrix)
    return with_labels(as_frame(matrix), X.obs_names, X.var_names)


def _codebook(table: pd.DataFrame) -> Codebook:
    """Keep the entries of the columns that remain. In a transposed table, only their units still hold."""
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
        raise InputError(f"{name} must hold one value for each row, but has shape {array.shape}.")
    return pd.Series(array.ravel()).infer_objects()


def _as_array(X: Any) -> Matrix | sparse.csr_array:
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.array(None), X.data) if np.ma.is_masked(X) else X.data
    array = X if sparse.issparse(X) else np.asarray(X)
    if array.ndim != 2:
        remedy = "Pass an array or a frame; read_table reads a file."
        raise InputError(
            f"Expected a table of rows and columns, but got {type(X).__name__} of shape {array.shape}. "
            f"{'Reshape your data: pass one row as [row].' if array.ndim else remedy}"
        )
    if sparse.issparse(array):
        return array if array.dtype.kind == "c" else canonical_csr(array)
    # NumPy turns the numbers in a list into text if any cell is text.
    return np.array(X, dtype=object) if array.dtype.kind == "U" and not isinstance(X, np.ndarray) else array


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
    """Convert through NumPy, so that pyarrow is not needed. Text goes as codes, so that no strings are made."""
    series = series.cast(nw.Float64) if series.dtype == nw.Decimal else series
    if series.dtype not in (nw.String, nw.Categorical, nw.Enum):
        return pd.Series(series.to_numpy())
    dtype, text = series.dtype, series.cast(nw.String)
    levels = list(dtype.categories) if isinstance(dtype, nw.Enum) else text.drop_nulls().unique().to_list()
    codes = np.full(len(text), -1)
    if levels:
        codes[~text.is_null().to_numpy()] = text.drop_nulls().replace_strict(levels, range(len(levels))).to_numpy()
    return pd.Series(pd.Categorical.from_codes(codes, levels, ordered=dtype == nw.Enum))
