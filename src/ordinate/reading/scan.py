"""One pass over a file: tally every column, and keep the parsed chunks for the passes that follow."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import IO, Literal, NamedTuple, TypeAlias, cast

import numpy as np

from ordinate.data.codebook import Entry
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector
from ordinate.messages import InputError, Words, listed, quoted
from ordinate.reading import limits
from ordinate.reading.cells import Kind
from ordinate.reading.census import Census
from ordinate.reading.chunks import Chunk, Contents, Piece
from ordinate.reading.header import unique_names
from ordinate.reading.matching import matching, matching_all
from ordinate.reading.options import Options
from ordinate.reading.tally import Tally

Reader: TypeAlias = Callable[[list[Words], Collection[int]], AbstractContextManager[Contents]]
"""Opens a table, given a place for remarks and the columns whose numbers must keep their text."""

LINES_A_FILE = 2**40
"""The lines of stacked files are numbered from multiples of this, so that each tells its file."""
_CELLS_IN_MEMORY = 1_000_000


class FoundCell(NamedTuple):
    line: int = 0
    words: str = ""
    """Where the cell is and what it holds, in the words of a message."""
    text: str = ""


@dataclass
class Stack:
    """What is known of files that were stacked. For a single file it is empty."""

    column: str | None = None
    """The column that tells the files apart."""
    members: dict[str, dict[int, str]] = field(default_factory=dict)
    """Each column's name in each file that has it, by the file's number, unless its codes had to be changed."""
    lacking: dict[str, str] = field(default_factory=dict)
    """The columns that some file lacks, each with the words that say which."""
    changed: dict[str, str] = field(default_factory=dict)
    """The columns whose wording or answers differ between the files, each with the words that say how."""


class _Store:
    """A temporary file for chunks, which lasts for as long as a scan uses it."""

    @cached_property
    def file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115  It is closed with the store.
        weakref.finalize(self, file.close)
        return file


@cache
def _first_reader() -> int:
    """Give the process that started polars's threads. A fork inherits this answer but not the threads."""
    return os.getpid()


class Scan:
    """The columns of a file, by name, with all that is known of them before any is interpreted."""

    def __init__(self, name: str, options: Options, reader: Reader) -> None:
        if _first_reader() != os.getpid():
            raise InputError(
                "A table cannot be read in a process that was forked after its parent had read one. Start the process "
                'with "spawn", as in multiprocessing.get_context("spawn").'
            )
        self.name, self.options, self._reader, self._store = name, options, reader, _Store()
        self.remarks: list[Words] = []
        self.joined: list[str] = []  # The columns that come from a file of metadata.
        self.namesakes: dict[str, str] = {}  # For a name that both have, the column that has the metadata's values.
        self.boxes: dict[str, list[str]] = {}  # The tick boxes of each column that has several answers in a cell.
        self.stack = Stack()
        self.numbering: Codes | None = None  # After a filter, each row's number among all the rows, from 1.
        self._left_out: frozenset[str] = frozenset()
        self.numeric: Collection[str] = ()  # Those that the user calls numbers.
        self.tallies: dict[str, Tally] = {}
        self._as_text: frozenset[int] = frozenset()
        self._dropped: Codes = np.empty(0, int)
        self._read(self.remarks)

    def under(self, options: Options) -> "Scan":
        """Give a copy that is interpreted by other options. It shares the chunks, so the file is not read again."""
        other = copy(self)
        other.options, other.remarks, other.tallies = options, [*self.remarks], {**self.tallies}
        return other

    def rewritten(
        self, change: Callable[[Chunk], Chunk], entries: Mapping[str, Entry], **declared: int | None
    ) -> "Scan":
        """Scan what `change` makes of each chunk. Of the columns with these `entries`, the new ones come last."""
        added = [name for name in entries if name not in self.tallies]
        known = {tally.position: entries.get(name, tally.entry) for name, tally in self.tallies.items()}
        known |= dict(enumerate(map(entries.__getitem__, added), len(self.names)))

        @contextmanager
        def reader(_: list[Words], as_text: Collection[int]) -> Iterator[Contents]:
            self.spell_out([name for name, tally in self.tallies.items() if tally.position in as_text])
            chunks = filter(len, map(change, self.chunks()))
            yield replace(self.contents, names=[*self.headings, *added], chunks=chunks, entries=known, **declared)  # type: ignore[arg-type]

        other = self.under(self.options)
        other._reader, other._store, other.tallies, other._dropped = reader, _Store(), {}, np.empty(0, int)
        other._read([])
        return other

    def order(self) -> None:
        """Put tick boxes after the column that they are read from, where ranges and results will find them."""
        names = (one for name in self.own_columns for one in (name, *self.boxes.get(name, ())))
        self.tallies = {name: self.tallies[name] for name in names}

    def place(self, line: int) -> str:
        """Name one of the `lines` of a chunk in the words of a message."""
        file, line = divmod(line, LINES_A_FILE)
        return self.contents.files[file].replace("{}", str(line), 1) if self.contents.files else f"{self.line} {line}"

    def _read(self, remarks: list[Words]) -> None:
        self._kept: list[Chunk | int] = []
        with self._reader(remarks, self._as_text) as contents:
            self.contents, self.line, self.names = contents, contents.line, unique_names(contents.names, remarks)
            self._tally(self._without_dropped(self._keeping(contents.chunks)))

    def _keeping(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        cells = 0
        for chunk in chunks:
            cells += len(chunk) * len(self.names)
            if self.options.in_memory or cells <= _CELLS_IN_MEMORY:
                self._kept.append(chunk)
            else:
                # Only this process can reach the store, which has no name: nothing foreign is ever unpickled.
                self._kept.append(self._store.file.seek(0, 2))
                pickle.dump(chunk, self._store.file, pickle.HIGHEST_PROTOCOL)
            yield chunk

    def _tally(self, chunks: Iterator[Chunk]) -> None:
        census, given, self.rows = Census(len(self.names)), self.contents.names, 0
        self._block: tuple[range, Matrix] | None = None
        for chunk in chunks:
            self.rows += len(chunk)
            for piece in chunk.pieces:
                census.add(piece)
        if not self.rows:
            raise InputError(f"{self.name} has no rows of data under its header ({listed([*filter(None, given)])}).")
        entries, nothing = self.contents.entries | {one.position: one.entry for one in self.tallies.values()}, Entry()
        self.tallies = {
            self.names[at]: Tally(census, at, counts, entries.get(at, nothing), self._first_numbers)
            for at, counts in enumerate(census.kinds.tolist())
            if (given[at] or any(counts[Kind.DASH :])) and self.names[at] not in self._left_out
        }
        self.order()
        self.unnamed = {name for name, tally in self.tallies.items() if not given[tally.position]}

    def chunks(self, backwards: bool = False) -> Iterator[Chunk]:
        return self._without_dropped(map(self._loaded, self._kept[:: -1 if backwards else 1]))

    @property
    def headings(self) -> list[str]:
        """The unique name of each column, or "" where the file gives it none."""
        return [name if given else "" for name, given in zip(self.names, self.contents.names, strict=True)]

    @property
    def declared_weight(self) -> str | None:
        return None if self.contents.weight is None else self.names[self.contents.weight]

    @property
    def chunk_count(self) -> int:
        return len(self._kept)

    def _loaded(self, kept: Chunk | int) -> Chunk:
        if isinstance(kept, Chunk):
            return kept
        self._store.file.seek(kept)
        return cast(Chunk, pickle.load(self._store.file))

    def _without_dropped(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            gone = np.isin(chunk.lines, self._dropped)
            if not gone.all():
                yield chunk.take(np.flatnonzero(~gone)) if gone.any() else chunk

    def drop(self, lines: Codes) -> None:
        """Go on as if the file had all its lines but these."""
        if not np.array_equal(lines, self._dropped):
            self._dropped = lines
            self._tally(self.chunks())

    def leave_out(self, name: str) -> None:
        """Go on as if the file lacked this column."""
        self._left_out |= {name}
        del self.tallies[name]

    def declare_numeric(self, names: Collection[str]) -> None:
        self.numeric = dict.fromkeys(names)
        self.declare(names, "numbers")

    def declare(self, names: Collection[str], type: Literal["numbers", "categorical"]) -> None:
        for name in names:
            self.tallies[name] = replace(self.tallies[name], entry=replace(self.tallies[name].entry, type=type))

    def spell_out(self, names: Collection[str]) -> None:
        """Read the file again if some of these columns' cells were kept as numbers: "1.10" is not "1.1"."""
        tallies = (self.tallies[name] for name in names)
        if lost := {tally.position for tally in tallies if tally.census.measured[tally.position]}:
            self._as_text |= lost
            self._read([])

    def _first_numbers(self, position: int) -> Vector:
        """Give those of one column. Its neighbours are read with it, or a wide file would be loaded once a column."""
        rows = min(self.rows, limits.CATEGORIES + 1)
        start = position - position % (width := _CELLS_IN_MEMORY // rows + 1)
        block = range(start, min(start + width, len(self.names)))
        if self._block is None or self._block[0] != block:
            parts: list[Matrix] = []
            for chunk in self.chunks():
                parts.append(chunk.numbers(block))
                if sum(part.shape[1] for part in parts) >= rows:
                    break
            self._block = block, np.hstack(parts)[:, :rows]
        return np.asarray(self._block[1][position - start])

    def column(self, name: str) -> str:
        """Give the column that a user means by this name, which may be in another letter case."""
        return matching(str(name), self.tallies)

    @property
    def own_columns(self) -> list[str]:
        """The columns that the file itself has, without the tick boxes that are read from some."""
        boxes = {box for found in self.boxes.values() for box in found}
        return [name for name in self.tallies if name not in boxes]

    def named(self, given: Sequence[str]) -> list[str]:
        """Give the columns that names, lists, ranges and patterns mean. A multiple choice means its boxes."""
        names = matching_all(given, list(self.tallies))
        return list(dict.fromkeys(box for name in names for box in self.boxes.get(name, [name])))

    def positions(self, names: Collection[str]) -> list[int]:
        return [self.tallies[name].position for name in names]

    def find(self, names: Sequence[str], test: Callable[[Piece], Mask]) -> FoundCell:
        """Give the first cell of these columns that passes a test. If none does, it has no words."""
        for chunk in self.chunks():
            found = np.zeros((len(names), len(chunk)), bool)
            for places, piece in chunk.among(self.positions(names)):
                found[places] = test(piece)
            if found.any():
                row, at = divmod(int(found.T.argmax()), len(names))
                line, name = int(chunk.lines[row]), names[at]
                text = chunk.row(row)[0][self.tallies[name].position]
                place = f"{self.place(line)}, {'joined ' if name in self.joined else ''}column {quoted(name)}"
                return FoundCell(line, f"{place} holds {quoted(text)}" if text else f"{place} is blank", text)
        return FoundCell()

    def cell(self, names: str | Sequence[str], *kinds: Kind) -> str:
        """Describe the first cell of one of these kinds, in the words of a message."""
        return self.find([names] if isinstance(names, str) else names, lambda piece: piece.has_kind(*kinds)).words
