"""SPSS and Stata files. A value's code is its identity, and its label only the wording."""

import struct
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.codebook import Entry
from ordinate.linalg.arrays import spans
from ordinate.messages import InputError
from ordinate.reading import limits
from ordinate.reading.cells import as_cell, spelled
from ordinate.reading.chunks import CHUNK_CELLS, Chunk, Contents, pieces_of_arrays
from ordinate.reading.options import Options
from ordinate.reading.sources import Source, needing

_LONGEST_SCALE = 11  # From 0 to 10.


def read_labelled(source: Source, options: Options, as_text: Collection[int]) -> Contents:
    program = "SPSS" if source.format == "spss" else "Stata"
    with needing("pyreadstat", f"Reading {program} files"):
        import pyreadstat

    read: Any = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    path, settings = str(source.path), {"encoding": options.encoding}
    with source.read_as(f"a file from {program}", pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError):
        _, about = read(path, metadataonly=True, user_missing=True, **settings)
        limits.check_width(about.number_columns)
        try:
            frame, _ = read(path, **settings)
        except (OverflowError, ValueError):  # A date that Python cannot hold. Dates then stay the numbers they are.
            frame, _ = read(path, disable_datetime_conversion=True, **settings)
    entries = {}
    for at, name in enumerate(frame):
        labels = {code: spelled(text) for code, text in about.variable_value_labels.get(name, {}).items()}
        if unknown := [code for code, text in labels.items() if text in options.na]:
            frame[name] = frame[name].mask(frame[name].isin(unknown))
        ranges = [[span["lo"], span["hi"]] for span in about.missing_ranges.get(name, ())]
        missing = [span for span in ranges if not isinstance(span[0], str)] + [[code] * 2 for code in unknown]
        entry = _coding(frame[name], labels, about.variable_measure.get(name))
        entries[at] = replace(entry, wording=spelled(about.column_labels[at] or ""), missing=missing)
    arrays, lines = [column.array for _, column in frame.items()], np.arange(len(frame)) + 1
    chunks = (
        Chunk(lines[span], pieces_of_arrays([array[span] for array in arrays], options, as_text))
        for span in spans(len(frame), CHUNK_CELLS // max(1, len(arrays)))
        if len(frame)
    )
    numeric = [at for at, name in enumerate(frame) if about.readstat_variable_types[name] != "string"]
    weight = dict(enumerate(numeric)).get(_weight_rank(source)) if program == "SPSS" else None
    return Contents(list(frame.columns), chunks, "case", typed=True, entries=entries, weight=weight)


def read_as_stored(source: Source, changed_at: int, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    """An SPSS file's values and all that it declares, with its dates and missing codes as the numbers that they are."""
    import pyreadstat

    if not source.path.exists() or source.path.stat().st_mtime_ns != changed_at:
        raise InputError(
            f"{source.name} cannot be read again as it was analysed. Run the study once more, on the unpacked file."
        )
    frame, about = pyreadstat.read_sav(
        source.path, user_missing=True, disable_datetime_conversion=True, encoding=encoding
    )
    return frame, about


def _weight_rank(source: Source) -> int:
    """How many numeric variables come before the one that weights the cases, or -1 if none does.

    pyreadstat does not tell. The header points to a variable record, and a string has one for every 8 bytes.
    """
    with source.open() as stream:
        header, rank = stream.read(176), -1
        order = "<" if header[64] else ">"  # The layout code is a small number.
        for _ in range(*struct.unpack_from(f"{order}i", header, 76)):
            record, width, has_label, missing = struct.unpack(f"{order}4i16x", stream.read(32).ljust(32))
            if record != 2:
                return -1
            label = struct.unpack(f"{order}i", stream.read(4))[0] if has_label else 0
            stream.seek(label + -label % 4 + 8 * abs(missing), 1)
            rank += width == 0
    return rank


def _coding(values: pd.Series, labels: Mapping[Any, str], measure: str | None) -> Entry:
    """A variable's type, and a category of its own for each code."""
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
