"""Values as JSON and arrays, and back. Only the types here and in the schema are built, so reading runs no code."""

import datetime
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError, quoted
from ordinate.saving.schema import RECORDS

Builders: TypeAlias = dict[str, Callable[..., Any]]
"""For each tag in a file, the function that builds its value from its parts."""

_ARRAY_KINDS = "biufMm"
_INDEX_DTYPES = {None: None, "object": object, "str": str, "string": "string"}
_RECORD_NAMES = {record.kind: name for name, record in RECORDS.items()}


def packed(value: Any, arrays: dict[str, Matrix]) -> Any:
    """Give the value as JSON. Its arrays of numbers are added to `arrays`, and the JSON has their names."""
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, list):
        return [packed(item, arrays) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"fields": {str(key): packed(item, arrays) for key, item in value.items()}}
    if isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS:
        arrays[array := f"array{len(arrays)}"] = value
        return {"array": [array]}
    if name := _RECORD_NAMES.get(type(value)):
        fields = {field: getattr(value, attribute) for field, attribute in RECORDS[name].attributes().items()}
        return {"record": [name, packed(fields, arrays)]}
    for tag, (kind, parts, _) in _TYPES.items():
        if isinstance(value, kind):
            return {tag: packed(parts(value), arrays)}
    raise InputError(
        f"The label {quoted(value)} is a {type(value).__name__}, which a model file cannot hold. "
        "Use text, numbers, dates, intervals or tuples of these."
    )


def unpacked(node: Any, builders: Builders) -> Any:
    """Give the value that `packed` made this JSON of."""
    if isinstance(node, list):
        return [unpacked(item, builders) for item in node]
    if not isinstance(node, dict):
        return node
    [(tag, parts)] = node.items()
    if tag == "fields":
        return {name: unpacked(part, builders) for name, part in parts.items()}
    return builders[tag](*unpacked(parts, builders))


def builders_for(arrays: Mapping[str, Matrix], version: int) -> Builders:
    return {tag: build for tag, (_, _, build) in _TYPES.items()} | {
        "array": arrays.__getitem__,
        "record": lambda name, fields: RECORDS[name].built(fields, version),
        "range": partial(_range, most=sum(array.size for array in arrays.values())),
    }


def _range(start: int, stop: int, step: int, name: Any, *, most: int) -> pd.RangeIndex:
    # A range takes no room in the file, but what is built from it does. Each row that it labels is in some array.
    if len(range(start, stop, step)) > most:
        raise InputError("There are more labels than values.")
    return pd.RangeIndex(start, stop, step, name=name)


def _index_parts(index: pd.Index) -> list[Any]:
    is_plain = isinstance(index.dtype, np.dtype) and index.dtype.kind in _ARRAY_KINDS
    dtype = str(index.dtype) if str(index.dtype) in _INDEX_DTYPES else None
    return [index.to_numpy() if is_plain else index.tolist(), dtype, index.name]


def _multiindex_parts(index: pd.MultiIndex) -> list[Any]:
    used = index.remove_unused_levels()
    return [list(used.levels), [np.asarray(codes) for codes in used.codes], list(used.names)]


def _multiindex(levels: list[pd.Index], codes: list[Matrix], names: list[Any]) -> pd.MultiIndex:
    # pandas's own check refuses levels that hold both 1 and True, and without one it reads past their ends.
    pd.MultiIndex([range(len(level)) for level in levels], codes)
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=False)


def _sparse(entries: Matrix, columns: Matrix, pointers: Matrix, shape: tuple[int, int]) -> sparse.csr_array:
    matrix = sparse.csr_array((entries, columns, pointers), shape)
    matrix.check_format(full_check=True)  # Compiled loops trust its positions.
    return matrix


# Each tag has its type, what takes a value apart, and what builds it again. A subclass comes before its base.
_TYPES: dict[str, tuple[type, Callable[[Any], list[Any]], Callable[..., Any]]] = {
    "tuple": (tuple, list, lambda *items: items),
    "dict": (Mapping, lambda value: list(map(list, value.items())), lambda *pairs: dict(pairs)),
    "objects": (np.ndarray, np.ndarray.tolist, lambda *items: np.fromiter(items, dtype=object, count=len(items))),
    "range": (pd.RangeIndex, lambda value: [value.start, value.stop, value.step, value.name], _range),
    "multiindex": (pd.MultiIndex, _multiindex_parts, _multiindex),
    "categoricalindex": (
        pd.CategoricalIndex,
        lambda value: [value.codes, value.categories, value.ordered, value.name],
        lambda codes, levels, ordered, name: pd.Index(pd.Categorical.from_codes(codes, levels, ordered), name=name),
    ),
    "index": (
        pd.Index,
        _index_parts,
        lambda values, dtype, name: pd.Index(values, _INDEX_DTYPES[dtype], name=name, tupleize_cols=False),
    ),
    "series": (pd.Series, lambda value: [value.tolist(), value.index], lambda values, index: pd.Series(values, index)),
    "frame": (pd.DataFrame, lambda value: [value.to_numpy(), value.index, value.columns], pd.DataFrame),
    "sparse": (sparse.csr_array, lambda value: [value.data, value.indices, value.indptr, value.shape], _sparse),
    "nat": (type(pd.NaT), lambda _: [], lambda: pd.NaT),
    "float": (float, lambda value: [repr(value)], float),
    "bytes": (bytes, lambda value: [value.hex()], bytes.fromhex),
    "decimal": (Decimal, lambda value: [str(value)], Decimal),
    "timestamp": (
        pd.Timestamp,
        lambda value: [value.isoformat(), getattr(value.tz, "key", getattr(value.tz, "zone", None))],
        lambda text, zone: pd.Timestamp(text).tz_convert(zone) if zone else pd.Timestamp(text),
    ),
    "datetime": (datetime.datetime, lambda value: [value.isoformat()], datetime.datetime.fromisoformat),
    "date": (datetime.date, lambda value: [value.isoformat()], datetime.date.fromisoformat),
    "time": (datetime.time, lambda value: [value.isoformat()], datetime.time.fromisoformat),
    "timedelta": (datetime.timedelta, lambda value: [pd.Timedelta(value).isoformat()], pd.Timedelta),
    "period": (
        pd.Period,
        lambda value: [value.ordinal, value.freqstr],
        lambda at, freq: pd.Period(ordinal=at, freq=freq),
    ),
    "interval": (pd.Interval, lambda value: [value.left, value.right, value.closed], pd.Interval),
    "na": (type(pd.NA), lambda _: [], lambda: pd.NA),
}
