"""One pass over a file: tally every column, and keep the parsed chunks for the passes that follow."""

import pickle
import tempfile
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import IO

from ordinate.messages import Remarks, listed, quoted
from ordinate.reading.body import data_chunks
from ordinate.reading.cells import Kind
from ordinate.reading.chunks import Chunk, Contents
from ordinate.reading.formats.delimited import read_delimited
from ordinate.reading.formats.labelled import read_labelled
from ordinate.reading.formats.parquet import read_parquet
from ordinate.reading.formats.workbook import read_workbook
from ordinate.reading.header import HEAD_ROWS, unique_names
from ordinate.reading.matching import matching
from ordinate.reading.options import Options
from ordinate.reading.sources import Source
from ordinate.reading.tally import Spot, Tally

_IN_MEMORY = 8_000_000


class Scan:
    """The columns of a file, by name, with all that is known of them before any is interpreted."""

    def __init__(self, source: Source, options: Options, store: IO[bytes]) -> None:
        self.source, self.options, self._store = source, options, store
        self._as_text: set[int] = set()
        self._read()

    def _read(self) -> None:
        self.remarks: Remarks = []
        self.rows = self.chunk_count = 0
        self._store.seek(0)
        with self._contents() as contents:
            tallies = [Tally(self.options, (contents.orders or {}).get(at)) for at in range(len(contents.names))]
            for chunk in data_chunks(contents, self.options, self.remarks):
                self._keep(chunk, tallies)
        if not self.rows:
            header = listed([name for name in contents.names if name])
            raise ValueError(f"{self.source.name} has no rows of data under its header ({header}).")
        self.line = contents.line
        names = unique_names(contents.names, self.remarks)
        used = [at for at, name in enumerate(contents.names) if name or tallies[at].filled]
        self.positions = {names[at]: at for at in used}
        self.tallies = {names[at]: tallies[at] for at in used}
        self.unnamed = {names[at] for at in used if not contents.names[at]}

    def _contents(self) -> AbstractContextManager[Contents]:
        if self.options.sheet is not None and self.source.format != "workbook":
            raise ValueError(f"There is no sheet to choose, since {self.source.name} is no workbook.")
        match self.source.format:
            case "text":
                return read_delimited(self.source, self.options, self.remarks, self._as_text)
            case "workbook":
                return nullcontext(read_workbook(self.source, self.options, self.remarks))
            case "parquet":
                return nullcontext(read_parquet(self.source, self.options, self.remarks))
            case "spss" | "stata":
                return nullcontext(read_labelled(self.source, self.options))
        raise ValueError(f"{self.source.name} is a Matrix Market file: it has counts, but no named columns.")

    def _keep(self, chunk: Chunk, tallies: list[Tally]) -> None:
        if not self.rows:
            self.opening = chunk.take(slice(HEAD_ROWS))
        for tally, piece in zip(tallies, chunk.pieces, strict=True):
            tally.add(piece, chunk.lines)
        # Only this process can reach the store, which has no name: nothing foreign is ever unpickled.
        pickle.dump(chunk, self._store, pickle.HIGHEST_PROTOCOL)
        self.rows += len(chunk)
        self.chunk_count += 1

    def chunks(self) -> Iterator[Chunk]:
        offset = 0
        for _ in range(self.chunk_count):
            self._store.seek(offset)
            chunk, offset = pickle.load(self._store), self._store.tell()
            yield chunk

    def spell_out(self, names: Collection[str]) -> None:
        """Read the file again if some of these columns' cells were taken for numbers: "1.10" is not "1.1"."""
        lost = {self.positions[name] for name in names if self.tallies[name].parsed} - self._as_text
        if lost and self.source.format == "text":
            self._as_text |= lost
            self._read()

    def column(self, name: str) -> str:
        """The column that a user means by this name, which may be in another letter case."""
        return matching(str(name), self.tallies)

    def cell(self, name: str, spot: Spot | Kind) -> str:
        """A cell, or the first of a kind, in the words of a message."""
        line, text = spot if isinstance(spot, Spot) else self.tallies[name].first[spot]
        return f"{self.line} {line}, column {quoted(name)} " + (f"holds {quoted(text)}" if text else "is blank")


@contextmanager
def scanned(source: Source, options: Options) -> Iterator[Scan]:
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as store:
        yield Scan(source, options, store)
