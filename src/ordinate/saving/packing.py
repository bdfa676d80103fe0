"""Values as JSON and arrays, and back. Only the types listed here are ever built, so reading runs no code."""

import dataclasses
import datetime
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.categories import Variable
from ordinate.data.codebook import Codebook, Entry
from ordinate.data.encoding import Encoding
from ordinate.data.frames import Labels
from ordinate.data.sums import SampleSize
from ordinate.linalg.arrays import Matrix
from ordinate.linalg.completion import Imputer
from ordinate.messages import Category, InputError, Message, Notice, Option, Phrase, Private, Term, joined, quoted
from ordinate.ordination.points import Points
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination
from ordinate.ordination.segmentation import Segmentation

RECORDS: dict[str, Callable[..., Any]] = {
    record.__name__: record
    for record in (
        Codebook,
        Encoding,
        Entry,
        Imputer,
        Labels,
        Notice,
        Message,
        Option,
        Phrase,
        Term,
        Category,
        Private,
        Ordination,
        Points,
        Projection,
        SampleSize,
        Segmentation,
        Variable,
    )
}
_ARRAY_KINDS = "biufMm"
_INDEX_DTYPES = {None: None, "object": object, "str": str, "string": "string"}

# Each label type, a subclass before its base, with the values that make it and what builds it from them.
_LABELS: dict[str, tuple[type, Callable[[Any], list[Any]], Callable[..., Any]]] = {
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


def packed(value: Any, arrays: dict[str, Matrix]) -> Any:
    """The value as JSON. Its arrays of numbers are added to `arrays`, and named."""

    def tagged(tag: str, *parts: Any) -> dict[str, Any]:
        return {tag: [packed(part, arrays) for part in parts]}

    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, list):
        return [packed(item, arrays) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"fields": {str(key): packed(item, arrays) for key, item in value.items()}}
    if isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS:
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": [name]}
    if dataclasses.is_dataclass(value) and type(value) in RECORDS.values():
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return tagged("record", type(value).__name__, fields)
    tag, parts = _parts(value)
    return tagged(tag, *parts)


def _parts(value: Any) -> tuple[str, list[Any]]:
    if isinstance(value, tuple):
        return "tuple", list(value)
    if isinstance(value, Mapping):
        return "dict", [[key, item] for key, item in value.items()]
    if isinstance(value, np.ndarray):
        return "objects", value.tolist()
    if isinstance(value, pd.RangeIndex):
        return "range", [value.start, value.stop, value.step, value.name]
    if isinstance(value, pd.MultiIndex):
        used = value.remove_unused_levels()
        return "multiindex", [list(used.levels), [np.asarray(codes) for codes in used.codes], list(used.names)]
    if isinstance(value, pd.CategoricalIndex):
        return "categoricalindex", [value.codes, value.categories, value.ordered, value.name]
    if isinstance(value, pd.Index):
        is_plain = isinstance(value.dtype, np.dtype) and value.dtype.kind in _ARRAY_KINDS
        dtype = str(value.dtype) if str(value.dtype) in _INDEX_DTYPES else None
        return "index", [value.to_numpy() if is_plain else value.tolist(), dtype, value.name]
    if isinstance(value, pd.DataFrame):
        return "frame", [value.to_numpy(), value.index, value.columns]
    for tag, (kind, parts, _) in _LABELS.items():
        if isinstance(value, kind):
            return tag, parts(value)
    raise InputError(
        f"The label {quoted(value)} is a {type(value).__name__}, which a model file cannot hold. "
        "Use text, numbers, dates, intervals or tuples of these."
    )


def unpacked(node: Any, arrays: Mapping[str, Matrix], records: Mapping[str, Callable[..., Any]] = RECORDS) -> Any:
    if isinstance(node, list):
        return [unpacked(item, arrays, records) for item in node]
    if not isinstance(node, dict):
        return node
    [(tag, parts)] = node.items()
    if tag == "array":
        return arrays[parts[0]]
    if tag == "fields":
        return {name: unpacked(part, arrays, records) for name, part in parts.items()}
    if tag == "record":
        return records[parts[0]](**unpacked(parts[1], arrays, records))
    # A range takes no room in the file, but what is built from it does. Each line that it labels is in some array.
    if tag == "range" and len(range(*parts[:3])) > sum(array.size for array in arrays.values()):
        raise InputError("There are more labels than values.")
    return (_LABELS[tag][2] if tag in _LABELS else _BUILDERS[tag])(*unpacked(parts, arrays, records))


def _multiindex(levels: list[pd.Index], codes: list[Matrix], names: list[Any]) -> pd.MultiIndex:
    # pandas's own check refuses levels that hold both 1 and True, and without one it reads past their ends.
    pd.MultiIndex([range(len(level)) for level in levels], codes)
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=False)


_BUILDERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda *items: items,
    "text": lambda shown, *pieces: Term(shown, joined("", (p if isinstance(p, str) else Category(p) for p in pieces))),
    "dict": lambda *pairs: dict(pairs),
    "objects": lambda *items: np.fromiter(items, dtype=object, count=len(items)),
    "range": lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    "multiindex": _multiindex,
    "categoricalindex": lambda codes, categories, ordered, name: pd.CategoricalIndex(
        pd.Categorical.from_codes(codes, categories, ordered), name=name
    ),
    "index": lambda values, dtype, name: pd.Index(values, _INDEX_DTYPES[dtype], name=name, tupleize_cols=False),
    "frame": pd.DataFrame,
}
