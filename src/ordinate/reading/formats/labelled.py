"""SPSS and Stata files. A value's code is its identity, and its label only the wording."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.codebook import Entry
from ordinate.linalg.arrays import Vector
from ordinate.messages import InputError
from ordinate.reading import limits
from ordinate.reading.arrays import chunks_of_arrays
from ordinate.reading.cells import as_cell, spelled
from ordinate.reading.chunks import Contents
from ordinate.reading.formats.spss_cases import Layout
from ordinate.reading.options import Options
from ordinate.reading.sources import Source, needing

_LONGEST_SCALE = 11  # From 0 to 10.
_MANY_CELLS = 500_000
_PLAIN_FORMAT = re.compile(r"(F|N|E|COMMA|DOT|DOLLAR|PCT)\d")


def read_labelled(source: Source, options: Options, as_text: Collection[int]) -> Contents:
    program = "SPSS" if source.format == "spss" else "Stata"
    with needing("pyreadstat", f"Reading {program} files"):
        import pyreadstat

    reader: Any = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    read, weight, numbers = partial(reader, str(source.path), encoding=options.encoding), None, None
    with source.read_as(f"a file from {program}", pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError):
        _, about = read(metadataonly=True, user_missing=True)
        limits.check_width(about.number_columns)
        numeric = {
            at: name for at, name in enumerate(about.column_names) if about.readstat_variable_types[name] != "string"
        }
        if program == "SPSS":
            with source.open() as stream:
                layout = Layout.of(stream)
                weight = dict(enumerate(numeric)).get(layout.weight_rank)
                if layout.cases * len(numeric) >= _MANY_CELLS and sum(layout.is_number) == len(numeric):
                    numbers = layout.numbers(stream)
        frame = (
            _frame(read)
            if numbers is None
            else _large_frame(read, about, dict(zip(numeric.values(), numbers, strict=True)))
        )
    entries = {}
    for at, name in enumerate(frame):
        labels = {code: spelled(text) for code, text in about.variable_value_labels.get(name, {}).items()}
        if unknown := [code for code, text in labels.items() if text in options.na]:
            frame[name] = frame[name].mask(frame[name].isin(unknown))
        ranges = [[span["lo"], span["hi"]] for span in about.missing_ranges.get(name, ())]
        missing = [span for span in ranges if not isinstance(span[0], str)] + [[code] * 2 for code in unknown]
        entry = _coding(frame[name], labels, about.variable_measure.get(name))
        entries[at] = replace(entry, wording=spelled(about.column_labels[at] or ""), missing=missing)
    chunks = chunks_of_arrays([column.array for _, column in frame.items()], 1, options, as_text)
    return Contents(list(frame.columns), chunks, "case", typed=True, entries=entries, weight=weight)


def read_as_stored(source: Source, changed_at: int, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    """Read an SPSS file's values and all that it declares, keeping its dates and missing codes as numbers."""
    import pyreadstat

    if not source.path.exists() or source.path.stat().st_mtime_ns != changed_at:
        raise InputError(
            f"{source.name} cannot be read again as it was analysed. Run the study once more, on the unpacked file."
        )
    frame, about = pyreadstat.read_sav(
        source.path, user_missing=True, disable_datetime_conversion=True, encoding=encoding
    )
    return frame, about


def _frame(read: Callable[..., Any], **settings: Any) -> pd.DataFrame:
    try:
        return read(**settings)[0]
    except (OverflowError, ValueError):  # A date that Python cannot hold. Dates then stay the numbers they are.
        return read(disable_datetime_conversion=True, **settings)[0]


def _large_frame(read: Callable[..., Any], about: Any, numbers: dict[str, Vector]) -> pd.DataFrame:
    """Take plain `numbers` as they are, less their missing codes, and leave text and dates to pyreadstat."""
    columns = {
        name: numbers[name] for name in numbers if _PLAIN_FORMAT.match(about.original_variable_types[name] or "")
    }
    for name, values in columns.items():
        for span in about.missing_ranges.get(name, ()):
            values[(span["lo"] <= values) & (values <= span["hi"])] = np.nan
    if others := [name for name in about.column_names if name not in columns]:
        columns |= dict(_frame(read, usecols=others).items())
    return pd.DataFrame({name: columns[name] for name in about.column_names}, copy=False)


def _coding(values: pd.Series, labels: Mapping[Any, str], measure: str | None) -> Entry:
    """Find a variable's type, and give each code a category of its own."""
    found = set(values.dropna().unique().tolist()) - {""} if labels else set()
    if found.isdisjoint(labels):
        return Entry("nominal" if measure == "nominal" and values.dtype.kind in "iuf" else "")
    # A scale may label only its ends. Among many plain numbers, labels mark special values.
    is_coded = len(found - labels.keys()) <= _LONGEST_SCALE
    # Stata also labels its missing values, which are letters.
    codes = sorted(code for code in labels.keys() | (found if is_coded else ()) if _is_like(code, values))
    texts = {spelled(as_cell(code)): labels.get(code, "") for code in codes}
    uses = Counter(text or code for code, text in texts.items())
    categories = {code: text if text and uses[text] == 1 else f"{code} {text}".strip() for code, text in texts.items()}
    if measure == "scale":
        # R's haven declares every labelled number a scale.
        return Entry("scale" if found <= labels.keys() else "numbers", labels=categories)
    return Entry("answers" if is_coded else "", labels=categories)


def _is_like(code: object, values: pd.Series) -> bool:
    return not isinstance(code, str) or values.dtype.kind not in "iuf"
