"""Write an SPSS file, sealed so that a later run can tell that nobody has changed it."""

import hashlib
import math
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ordinate.messages import InputError, Notice, listed, quoted, warn

_RESERVED = {"all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"}
_PRODUCT = slice(4, 64)
"""The place in the header for the name of the program that wrote the file."""
_WEIGHT_AT = 76
_EXTENSION, _SETS, _LONG_NAMES, _LATER_SETS = 7, 7, 13, 19
"""A type of record and three of its subtypes, as the PSPP Developers Guide describes them."""


@dataclass(frozen=True)
class SpssVariable:
    name: str
    values: pd.Series
    label: str = ""
    value_labels: Mapping[Any, str] = field(default_factory=dict)
    declared: Mapping[str, Any] = field(default_factory=dict)
    """Its measure, format, width and missing values, by the keywords of `pyreadstat.write_sav`."""
    is_weight: bool = False


def write_sav(
    path: Path, variables: Sequence[SpssVariable], sets: Mapping[str, Any] | None = None, **about: Any
) -> None:
    """A name that SPSS does not allow is changed, and becomes the variable's label if it has none.

    `sets` are multiple-response sets, as pyreadstat reads them.
    """
    import pyreadstat

    named = dict(zip(_allowed([one.name for one in variables]), variables, strict=True))
    declared: dict[str, dict[str, Any]] = {}
    for name, one in named.items():
        value_labels = {code: _cut(label, 120) for code, label in one.value_labels.items()}
        label = _cut(one.label or (one.name if name != one.name else ""), 255)
        for keyword, value in {"variable_value_labels": value_labels, "column_labels": label, **one.declared}.items():
            declared.setdefault(keyword, {}).update({name: value} if value else {})
    table = pd.DataFrame({name: one.values.reset_index(drop=True) for name, one in named.items()})
    try:
        pyreadstat.write_sav(table, path, row_compress=True, **declared, **about)
    except (pyreadstat.PyreadstatError, pyreadstat.ReadstatError) as error:
        raise InputError(f"SPSS's format cannot hold this table: {quoted(str(error))}. Write to a folder.") from None
    if sets:
        path.write_bytes(_with_sets(path.read_bytes(), sets))
    formats = pyreadstat.read_sav(path, metadataonly=True)[1].original_variable_types
    with path.open("r+b") as stream:
        # pyreadstat cannot declare a weight, which the header gives as the number of its record.
        for name in (name for name, one in named.items() if one.is_weight):
            stream.seek(_WEIGHT_AT)
            stream.write(
                struct.pack("=i", 1 + sum(_records(formats[one]) for one in table.columns[: list(table).index(name)]))
            )
        stream.flush()
        stream.seek(_PRODUCT.start)
        stream.write(_seal(path))


def _with_sets(content: bytes, sets: Mapping[str, Any]) -> bytes:
    """Add the records of the sets, which pyreadstat cannot write. They know variables by their short names."""
    start = content.index(struct.pack("=3i", _EXTENSION, _LONG_NAMES, 1))
    [length] = struct.unpack_from("=i", content, start + 12)
    pairs = (pair.split(b"=") for pair in content[start + 16 : start + 16 + length].split(b"\t"))
    short_names = {name.decode(): short.lower() for short, name in pairs}
    records, lost = {_SETS: b"", _LATER_SETS: b""}, []
    for name, one in sets.items():
        # pyreadstat does not read a counted value that is text or negative, nor find every name that has accents.
        if (one["is_dichotomy"] and one["counted_value"] is None) or {*one["variable_list"]} - short_names.keys():
            lost.append(f"${name}")
            continue
        kind = {"C": b"C ", "D": b"D", "E": b"E 1 "}[one["type"]]
        ticked = _with_length(str(one["counted_value"])) if one["is_dichotomy"] else b""
        members = b" ".join(short_names[member] for member in one["variable_list"])
        line = b"$%s=%s%s%s%s\n" % (name.encode(), kind, ticked, _with_length(one["label"]), members)
        records[_LATER_SETS if one["type"] == "E" else _SETS] += line
    if lost:
        warn(Notice("lost_sets", f"Define the multiple-response sets {listed(lost)} again in SPSS.", warns=True))
    added = (struct.pack("=4i", _EXTENSION, kind, 1, len(text)) + text for kind, text in records.items() if text)
    return b"".join([content[:start], *added, content[start:]])


def _with_length(text: str) -> bytes:
    return b"%d %s " % (len(text.encode()), text.encode())


def is_as_written(path: Path) -> bool:
    """Whether an SPSS file is ours, and no program has changed it."""
    with path.open("rb") as stream:
        return stream.read(_PRODUCT.stop)[_PRODUCT] == _seal(path)


def _seal(path: Path) -> bytes:
    with path.open("rb") as stream:
        stream.seek(_PRODUCT.stop)
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    return f"@(#) SPSS DATA FILE ordinate {digest}".encode()[: _PRODUCT.stop - _PRODUCT.start]


def _records(format: str) -> int:
    """A variable has a record for every 8 bytes. A text of over 255 is cut into parts of 252, which take 256 each."""
    width = int(format[1:]) if re.fullmatch(r"A\d+", format) else 8
    full_parts = math.ceil(width / 252) - 1 if width > 255 else 0
    return 32 * full_parts + math.ceil((width - 252 * full_parts) / 8)


def _allowed(names: Sequence[str]) -> list[str]:
    """Names of up to 64 bytes that start with a letter, have no space or mark, and differ in more than letter case."""
    allowed: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^\w.@#$]+", "_", name)
        stem = stem if stem == name else stem.strip("_")
        stem = f"v_{stem}" if not re.match(r"[^\W\d_]|@", stem) or stem.casefold() in _RESERVED else stem
        free, number = _cut(stem, 64).rstrip("."), 1
        while free.casefold() in allowed:
            free = f"{_cut(stem, 57)}_{(number := number + 1)}"
        allowed[free.casefold()] = free
    return list(allowed.values())


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
