"""SPSS and Stata files, with their value labels."""

import pandas as pd

from ordinate.linalg.arrays import spans
from ordinate.reading import limits
from ordinate.reading.chunks import CHUNK_CELLS, Contents, as_cell, chunks_of_frames, name_of
from ordinate.reading.options import Options
from ordinate.reading.sources import Source, needing

_LONGEST_SCALE = 11  # From 0 to 10.


def read_labelled(source: Source, options: Options) -> Contents:
    program = "SPSS" if source.format == "spss" else "Stata"
    with needing("pyreadstat", f"Reading {program} files"):
        import pyreadstat

    read = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    with source.read_as(f"a file from {program}", pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError):
        frame, about = read(str(source.path), encoding=options.encoding)
    limits.check_width(frame.shape[1])
    orders = {}
    for name, labels in about.variable_value_labels.items():
        codes = sorted(frame[name].dropna().unique().tolist())
        unlabelled = [code for code in codes if code not in labels]
        if len(unlabelled) == len(codes):
            continue
        frame[name] = frame[name].map({code: labels.get(code, code) for code in codes})
        # A scale may label only its ends. Among many plain numbers, a label is judged like any word in any file.
        if len(unlabelled) <= _LONGEST_SCALE:
            order = (name_of(as_cell(labels.get(code, code))) for code in codes)
            orders[frame.columns.get_loc(name)] = list(dict.fromkeys(order))
    frames: list[pd.DataFrame] = [frame.iloc[span] for span in spans(len(frame), CHUNK_CELLS // max(1, frame.shape[1]))]
    return Contents(list(frame.columns), chunks_of_frames(frames, options), "case", typed=True, orders=orders)
