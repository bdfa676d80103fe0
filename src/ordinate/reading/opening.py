"""From a file to its scan: in any format, turned on its side, or with the columns of a second file."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
import polars as pl

from ordinate.data.codebook import Codebook
from ordinate.messages import InputError, Message, Private, Words, counted, listed, quoted
from ordinate.reading import limits
from ordinate.reading.body import drop_what_is_no_data
from ordinate.reading.chunks import Chunk, Contents, Grid, pieces_of_arrays, stacked
from ordinate.reading.file_table import FileTable
from ordinate.reading.formats.delimited import read_delimited
from ordinate.reading.formats.labelled import read_labelled
from ordinate.reading.formats.parquet import read_parquet
from ordinate.reading.formats.workbook import read_workbook
from ordinate.reading.frames import FrameSource, entries_of, read_frame
from ordinate.reading.options import Options
from ordinate.reading.row_labels import label_column
from ordinate.reading.scan import Scan
from ordinate.reading.sources import Origin, Source, opened
from ordinate.reading.tally import Type


def scanned(source: Source | FrameSource, options: Options) -> Scan:
    """The source's table, without the rows that are no data."""
    return drop_what_is_no_data(raw_scan(source, options))


def raw_scan(source: Source | FrameSource, options: Options) -> Scan:
    """All that lies under the source's header, turned on its side if the options ask for that."""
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
    lines = (
        [pl.Series([name]), *(chunk.column(scan.tallies[name].position).texts() for chunk in chunks)] for name in rows
    )
    grid = Grid(stacked(chain.from_iterable(lines)).rechunk(), 1 + len(names), by_row=True)
    chunk = Chunk(np.array(scan.positions(rows)) + 1, grid.pieces(options, as_text))
    yield Contents(["", *names], iter([chunk]), "the file's column")


def read_metadata(origin: Origin, options: Options, key: str | None, rows: int | None = None) -> pd.DataFrame:
    """A table with a row for each label: in the column `key`, if it has one of that name. Stray words stay in it.

    Given the number of `rows`, it needs no labels, and may be a bare list of them.
    """
    with opened(origin) as source:
        header = None
        if rows and isinstance(source, Source) and source.format == "text":
            with source.open() as lines:
                header = sum(1 for line in lines if line.strip()) != rows
        settings = Options(decimal=options.decimal, header=header, na=options.na, case=options.case, in_memory=True)
        scan = scanned(source, settings)
        alike = [name for name in scan.tallies if key and name.casefold() == key.casefold()]
        index = alike[0] if alike else label_column(scan, list(scan.tallies))
        tallies = {name: tally for name, tally in scan.tallies.items() if name != index}
        mixed = [name for name, tally in tallies.items() if tally.type is Type.MIXED or len(tally.units) > 1]
        table = FileTable(scan, list(tallies), index, mixed).frame()
    if index is None and rows is None:
        raise InputError(f"No column of {source.name} labels its rows. Name one {quoted(key)}, or put it first.")
    if not table.index.is_unique:
        repeated = table.index[table.index.duplicated()].unique()
        raise InputError(f"{source.name} has more than one row for {listed(repeated)}. Keep one row a label.")
    return table


def with_metadata(scan: Scan, origin: Origin, index: str | None) -> Scan:
    """The scan with the columns of a second file, whose rows are matched by label."""
    if index is None:
        raise InputError.of("Metadata are joined by row label. Name the column of labels with {option:index}.")
    table = read_metadata(origin, scan.options, index)
    if table.columns.empty:
        raise InputError("The metadata have no column but the labels.")
    table.index, start = table.index.astype(str), len(scan.names)
    # Stray words were let into the metadata as answers, which was not the user's word, and is decided again.
    entries = {
        at: replace(entry, is_meant=False, type=entry.type if entry.labels else Codebook.of(table)[name].type)
        for at, (name, entry) in enumerate(zip(table, entries_of(table), strict=True), start)
    }

    @contextmanager
    def reader(remarks: list[Words], as_text: Collection[int]) -> Iterator[Contents]:
        scan.spell_out([scan.names[at] for at in as_text if at < start])
        labels, used, strangers = FileTable(scan, [], index), np.zeros(len(table), bool), list[str]()

        def chunks() -> Iterator[Chunk]:
            for chunk, (frame, _) in zip(scan.chunks(), labels.frames(), strict=True):
                rows = table.index.get_indexer(names := frame.index.astype(str))
                used[rows[rows >= 0]] = True
                strangers.extend(names[rows < 0])
                more = pieces_of_arrays(
                    [column.array for _, column in table.reindex(names).items()], scan.options, as_text, start
                )
                yield Chunk(chunk.lines, chunk.pieces + more)

        known = {tally.position: tally.entry for tally in scan.tallies.values()} | entries
        names = [name if given else "" for name, given in zip(scan.names, scan.contents.names, strict=True)]
        remarks += scan.remarks
        yield Contents([*names, *table], chunks(), scan.line, True, known, scan.tallies[index].position)
        if not used.any():
            raise InputError.of(
                "No row label ({}) is in the metadata, which has {}. Name the right column with {option:index}, or "
                "use {option:transpose=True}.",
                listed(strangers, 3),
                listed(table.index, 3),
            )
        for lacking, what in ((strangers, "no metadata for {}"), (table.index[~used], "no data for the metadata's {}")):
            if len(lacking):
                summary = "found " + what.format(counted(len(lacking), "row"))
                remarks.append(Message.of("{}{}", summary, Private(f" ({listed(lacking, 5)})")))

    both = Scan(scan.name, scan.options, reader)
    both.joined = both.names[start:]
    return both
