"""A second table that describes the rows of the first."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from ordinate.data.codebook import Codebook
from ordinate.messages import InputError, Message, Private, Words, counted, listed, quoted
from ordinate.reading.arrays import pieces_of_arrays
from ordinate.reading.chunks import Chunk, Contents
from ordinate.reading.file_table import FileTable
from ordinate.reading.frames import entries_of
from ordinate.reading.opening import scanned
from ordinate.reading.options import Options
from ordinate.reading.row_labels import label_column
from ordinate.reading.scan import Scan
from ordinate.reading.sources import Origin, Source, opened
from ordinate.reading.tally import Type


class TurnedError(InputError):
    """The metadata describe the table's columns, and not its rows."""


def scan_metadata(origin: Origin, options: Options, sheet: str | None = None, rows: int | None = None) -> Scan:
    """Scan a table of metadata. A text file with as many lines as the data have `rows` has no header."""
    with opened(origin) as source:
        header = None
        if rows and isinstance(source, Source) and source.format == "text":
            with source.open() as lines:
                header = sum(1 for line in lines if line.strip()) != rows
        own = Options(sheet, decimal=options.decimal, header=header, na=options.na, case=options.case, in_memory=True)
        scan = scanned(source, own)
        scan.spell_out(scan.tallies)  # Any column may turn out to hold the labels.
        return scan


def key_column(metadata: Scan, key: str | None, labels: Collection[str] = ()) -> str | None:
    """Find the column of labels by the name `key` or by its looks. If it has none of the `labels`, try others."""
    alike = [name for name in metadata.tallies if key and name.casefold() == key.casefold()]
    likeliest = alike[0] if alike else label_column(metadata, list(metadata.tallies))
    if likeliest and not metadata.tallies[likeliest].answers.keys().isdisjoint(labels):
        return likeliest
    matching = _columns_with(metadata, labels)
    return matching[0] if len(matching) == 1 else likeliest


def _columns_with(metadata: Scan, labels: Collection[str]) -> list[str]:
    """Give the columns that give each row a value of its own, and have most of the labels or are mostly among them."""
    unique = {name: tally.answers for name, tally in metadata.tallies.items() if len(tally.answers) == metadata.rows}
    return [name for name in unique if 2 * len(unique[name].keys() & labels) > min(len(labels), metadata.rows) > 0]


def metadata_table(metadata: Scan, key: str | None) -> pd.DataFrame:
    """Give the table with a row for each label. Stray words stay in it."""
    tallies = {name: tally for name, tally in metadata.tallies.items() if name != key}
    mixed = [name for name, tally in tallies.items() if tally.type is Type.MIXED or len(tally.units) > 1]
    table = FileTable(metadata, list(tallies), key, mixed).frame()
    if not table.index.is_unique:
        repeated = table.index[table.index.duplicated()].unique()
        raise InputError(f"{metadata.name} has more than one row for {listed(repeated)}. Keep one row a label.")
    return table


def with_metadata(scan: Scan, metadata: Scan, index: str | None) -> Scan:
    """Give the scan with the metadata's columns. Rows are matched by label or, where neither has labels, in order."""
    labels = set(next(FileTable(scan, [], index).frames())[0].index.astype(str)) if index else set()
    key = key_column(metadata, index, labels)
    is_matched = key is not None and not labels.isdisjoint(metadata.tallies[key].answers)
    if not is_matched and _columns_with(metadata, scan.names):
        raise TurnedError.of(
            "The metadata describe the table's columns, and not its rows. Use {option:transpose=True}."
        )
    if index is None and (key is not None or metadata.rows != scan.rows):
        raise InputError.of("Metadata are joined by row label. Name the column of labels with {option:index}.")
    if index is not None and key is None:
        raise InputError(f"No column of {metadata.name} labels its rows. Name one {quoted(index)}, or put it first.")
    if (table := metadata_table(metadata, key)).columns.empty:
        raise InputError("The metadata have no column but the labels.")
    both = _joined(scan, table.set_axis(table.index.astype(str)), index)
    if index is None:
        both.remarks.append("joined the metadata in the order of the rows, since neither table has labels")
    for name, own in zip(table, [*both.joined], strict=True):
        if name != own and name in scan.tallies:
            _settle_namesakes(both, name, own)
    return both


def _settle_namesakes(scan: Scan, name: str, own: str) -> None:
    """Keep a column that both tables have once if it agrees. If not, options about rows mean the metadata's."""
    positions, are_numbers = scan.positions([name, own]), scan.tallies[name].type is Type.NUMBERS

    def agree(chunk: Chunk) -> bool:
        if are_numbers:
            first, second = chunk.numbers(positions)
            return np.array_equal(first, second, equal_nan=True)
        texts = [chunk.column(at).texts() for at in positions]
        return texts[0].equals(texts[1])

    if all(map(agree, scan.chunks())):
        scan.joined.remove(own)
        scan.leave_out(own)
    scan.namesakes[name] = own if own in scan.tallies else name


def _joined(scan: Scan, table: pd.DataFrame, index: str | None) -> Scan:
    start = len(scan.names)
    # Stray words were let into the metadata as answers, which was not the user's word, and is decided again.
    entries = {
        at: replace(entry, is_meant=False, type=entry.type if entry.labels else Codebook.of(table)[name].type)
        for at, (name, entry) in enumerate(zip(table, entries_of(table), strict=True), start)
    }

    @contextmanager
    def reader(remarks: list[Words], as_text: Collection[int]) -> Iterator[Contents]:
        scan.spell_out([scan.names[at] for at in as_text if at < start])
        labels, used, unmatched = FileTable(scan, [], index), np.zeros(len(table), bool), list[str]()

        def chunks() -> Iterator[Chunk]:
            for chunk, (frame, _) in zip(scan.chunks(), labels.frames(), strict=True):
                rows = table.index.get_indexer(names := frame.index.astype(str))
                used[rows[rows >= 0]] = True
                unmatched.extend(names[rows < 0])
                arrays = [column.array for _, column in table.reindex(names).items()]
                yield Chunk(chunk.lines, chunk.pieces + pieces_of_arrays(arrays, scan.options, as_text, start))

        known = {tally.position: tally.entry for tally in scan.tallies.values()} | entries
        remarks += scan.remarks
        first = scan.tallies[index].position if index else None
        names = [*scan.headings, *table]
        yield replace(scan.contents, names=names, chunks=chunks(), typed=True, entries=known, index=first)
        if not used.any():
            raise InputError.of(
                "No row label ({}) is in the metadata, which has {}. Name the right column with {option:index}.",
                listed(unmatched, 3),
                listed(table.index, 3),
            )
        for lacking, what in ((unmatched, "no metadata for {}"), (table.index[~used], "no data for the metadata's {}")):
            if len(lacking):
                summary = "found " + what.format(counted(len(lacking), "row"))
                remarks.append(Message.of("{}{}", summary, Private(f" ({listed(lacking, 5)})")))

    both = Scan(scan.name, scan.options, reader)
    both.joined = both.names[start:]
    both.stack = scan.stack
    return both
