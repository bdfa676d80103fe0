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

from ordinate.messages import InputError, quoted

_RESERVED = {"all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"}
_PRODUCT = slice(4, 64)
"""The place in the header for the name of the program that wrote the file."""
_WEIGHT_AT = 76


@dataclass(frozen=True)
class SpssVariable:
    name: str
    values: pd.Series
    label: str = ""
    value_labels: Mapping[Any, str] = field(default_factory=dict)
    declared: Mapping[str, Any] = field(default_factory=dict)
    """Its measure, format, width and missing values, by the keywords of `pyreadstat.write_sav`."""
    is_weight: bool = False


def write_sav(path: Path, variables: Sequence[SpssVariable], **about: Any) -> None:
    """A name that SPSS does not allow is changed, and becomes the variable's label if it has none."""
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
