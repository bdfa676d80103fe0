"""From a file to its scan: in any format, and turned on its side if that is asked for."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
import polars as pl

from ordinate.data.codebook import Entry
from ordinate.messages import InputError, Words, listed
from ordinate.reading import limits
from ordinate.reading.body import drop_what_is_no_data
from ordinate.reading.chunks import Chunk, Contents, stacked
from ordinate.reading.feature_names import feature_names
from ordinate.reading.file_table import FileTable
from ordinate.reading.formats.delimited import read_delimited
from ordinate.reading.formats.labelled import read_labelled
from ordinate.reading.formats.parquet import read_parquet
from ordinate.reading.formats.workbook import read_workbook
from ordinate.reading.frames import FrameSource, read_frame
from ordinate.reading.grid import Grid
from ordinate.reading.matrices import OMICS, read_omics
from ordinate.reading.options import Options
from ordinate.reading.row_labels import label_column
from ordinate.reading.scan import Scan
from ordinate.reading.sources import Source
from ordinate.reading.tally import Type


def scanned(source: Source | FrameSource, options: Options) -> Scan:
    """Give the source's table, without the rows that are no data."""
    return drop_what_is_no_data(raw_scan(source, options))


def raw_scan(source: Source | FrameSource, options: Options) -> Scan:
    """Scan all that lies under the source's header, turned on its side if the options ask for that."""
    first = replace(options, holds="counts") if options.transpose else options
    scan = Scan(source.name, first, partial(_contents, source, options))
    if not options.transpose:
        return scan
    # Numbers that the file stores as such become text on the way, with a decimal point.
    options = options if source.format == "text" else replace(options, decimal=".")
    return Scan(source.name, options, partial(_transposed, drop_what_is_no_data(scan), options))


def _contents(
    source: Source | FrameSource, options: Options, remarks: list[Words], as_text: Collection[int]
) -> AbstractContextManager[Contents]:
    if options.sheet is not None and source.format != "workbook":
        raise InputError(f"There is no sheet to choose, since {source.name} is no workbook.")
    if isinstance(source, FrameSource):
        return nullcontext(read_frame(source, options, as_text))
    if source.format in OMICS:  # Such a file is scanned only as the metadata of another table.
        return nullcontext(read_frame(FrameSource(read_omics(source, options).annotations), options, as_text))
    match source.format:
        case "text":
            return read_delimited(source, options, remarks, as_text)
        case "workbook":
            return nullcontext(read_workbook(source, options, remarks))
        case "parquet":
            return nullcontext(read_parquet(source, options, remarks, as_text))
        case "spss" | "stata":
            return nullcontext(read_labelled(source, options, as_text))
    raise InputError(f"{source.name} is a Matrix Market file: it has counts, but no named columns.")


@contextmanager
def _transposed(scan: Scan, options: Options, remarks: list[Words], as_text: Collection[int]) -> Iterator[Contents]:
    limits.within(scan.rows, limits.COLUMNS, "Transposed, the table has {} columns", "Keep fewer rows.")
    index = label_column(scan, list(scan.tallies))
    rows = [name for name in scan.tallies if name != index]
    # Beside numbers, a column of words describes the file's rows, as a taxonomy does.
    words = [name for name in rows if scan.tallies[name].type is Type.ANSWERS and not scan.tallies[name].numbers]
    words = words if 2 * len(words) < len(rows) else []
    rows = [name for name in rows if name not in words]
    remarks += [*scan.remarks, "transposed the table", *([f"left out {listed(words)} (text)"] if words else [])]
    scan.spell_out(scan.tallies)
    names, chunks = list(map(str, FileTable(scan, [], index).frame().index)), list(scan.chunks())

    def texts(name: str) -> pl.Series:
        return stacked(chunk.column(scan.tallies[name].position).texts() for chunk in chunks)

    shown = feature_names(pd.DataFrame({name: texts(name).to_list() for name in words}, names))
    entries = {at: Entry(wording=shown[name]) for at, name in enumerate(names, 1) if name in shown}
    lines = ((pl.Series([name]), texts(name)) for name in rows)
    grid = Grid(stacked(chain.from_iterable(lines)).rechunk(), np.arange(1 + len(names)), by_row=True)
    chunk = Chunk(np.array(scan.positions(rows)) + 1, grid.pieces(options, as_text))
    yield Contents(["", *names], iter([chunk]), "the file's column", entries=entries)
