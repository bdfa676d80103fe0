"""From the names that a user types to the columns of a file."""

import fnmatch
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Literal

import pandas as pd
from scipy import sparse

from ordinate.cli.arguments import Choice, FileOptions, Names
from ordinate.cli.console import notices
from ordinate.cli.matrices import numbered
from ordinate.data.categories import names_individuals
from ordinate.messages import InputError, Message, Notice, Option, Words, counted, joined, listed, quoted
from ordinate.reading import limits
from ordinate.reading.cells import Kind
from ordinate.reading.formats.matrix_market import read_matrix_market
from ordinate.reading.matching import matching
from ordinate.reading.numbers import stray_word
from ordinate.reading.opening import read_metadata, scanned, with_metadata
from ordinate.reading.options import Options
from ordinate.reading.row_labels import is_identifier_by_name, label_column
from ordinate.reading.scan import Scan
from ordinate.reading.sources import opened
from ordinate.reading.tally import Tally, Type

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


@contextmanager
def contents(file: str, reading: FileOptions, holds: Literal["counts", "records"]) -> Iterator[Scan | sparse.csr_array]:
    options = _options(reading, holds)
    with opened(file) as source, ExitStack() as stack:
        if source.format == "matrix market":
            matrix = read_matrix_market(source, reading.transpose)
            size = f"{counted(matrix.shape[0], 'row')} by {counted(matrix.shape[1], 'column')}, numbered from 1"
            entries = counted(matrix.nnz, "entry", "entries")
            notices.get().announce(Notice("read", f"Read {source.name}: {size}; sparse, with {entries}."))
            yield matrix
            return
        scan = stack.enter_context(scanned(source, options))
        if reading.metadata:
            index = index_column(scan, reading.index, list(scan.tallies))
            scan = stack.enter_context(with_metadata(scan, reading.metadata, index))
        scan.declare_numeric(named(reading.numeric, list(scan.tallies)))
        yield scan


def _options(reading: FileOptions, holds: Literal["counts", "records"] | None) -> Options:
    separator = _SEPARATORS.get(reading.separator or "", reading.separator)
    return Options(
        reading.sheet, separator, reading.encoding, reading.decimal, reading.header, tuple(reading.na or ()),
        reading.case, reading.blank_as_zero, holds, reading.transpose,
    )  # fmt: skip


def described(matrix: sparse.csr_array, reading: FileOptions) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A matrix as a frame, and its metadata. With no labels to match, their rows go together in order."""
    table = numbered(matrix)
    if not reading.metadata:
        return table, pd.DataFrame(index=table.index)
    metadata = read_metadata(reading.metadata, _options(reading, None), reading.index, len(table))
    if len(metadata) != len(table):
        remedy = (
            Message.of("Use {option:transpose=True}")
            if len(metadata) == table.shape[1]
            else "Give one for each, in order"
        )
        raise InputError.of(
            "The matrix has {}, and the metadata {:,}. {}.", counted(len(table), "row"), len(metadata), remedy
        )
    return table.set_axis(metadata.index), metadata


def named(given: Names, known: Sequence[str], noun: str = "column") -> list[str]:
    """The labels that repeated options name, each as a label, a list, a range first:last or a pattern with *."""
    return list(dict.fromkeys(label for text in given or () for label in _expanded(text, known, noun)))


def _expanded(text: str, known: Sequence[str], noun: str) -> list[str]:
    try:
        return [matching(text, known, noun)]
    except ValueError:
        if "," in text:
            return named([part for part in text.split(",") if part.strip()], known, noun)
        if text.count(":") == 1:
            start, stop = sorted(known.index(matching(end, known, noun)) for end in text.split(":"))
            return list(known[start : stop + 1])
        if found := [label for label in known if fnmatch.fnmatchcase(label.casefold(), text.strip().casefold())]:
            return found
        raise


def least_frequency(text: str | None) -> float | None:
    try:
        if text is None or text.isdecimal():
            return int(text) if text else None
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise InputError(f"--min-frequency is a number of rows, or a share such as 5%, not {quoted(text)}.") from None


class ColumnChoice:
    """Which columns to analyse, which labels the rows, and why any other is left out.

    The columns `reserved` have a part of their own, such as the weights, and those `wanted` are named in an option.
    Those of the `design` are analysed only if they are named.
    """

    def __init__(
        self,
        scan: Scan,
        choice: Choice,
        index: str | None,
        reserved: Collection[str],
        wanted: Collection[str],
        design: Collection[str] = (),
    ) -> None:
        names = list(scan.tallies)
        if len(names) == 1:
            raise InputError(
                f"There is only one column, {quoted(names[0])}. "
                "If something separates its cells, name that, as in --separator space."
            )
        used, excluded = (set(named(given, names)) for given in (choice.use, choice.exclude))
        if clash := excluded & {*reserved, *wanted}:
            raise InputError(f"{listed(clash)} is both excluded and named in another option. Drop one of the two.")
        self.scan, self.asked, self.remarks = scan, {*(used - excluded), *wanted, *scan.numeric}, list[Words]()
        unused = {*excluded, *reserved, *({*scan.joined, *design} - self.asked)}
        free = [name for name in names if name not in unused]
        self.index = index_column(scan, index, [name for name in free if name not in self.asked])
        self.columns = [name for name in free if name != self.index and (not used or name in self.asked)]
        tallies, zero = scan.tallies, scan.options.blank_as_zero
        self.leave_out([name for name in self.columns if tallies[name].type is Type.EMPTY and not zero], "empty")
        notes = [name for name in self.columns if name in scan.unnamed and 2 * tallies[name].filled < scan.rows]
        self.leave_out(self._unasked(notes), "no name, and mostly blank")
        identifiers = [name for name in self.columns if is_identifier_by_name(scan, name)]
        self.leave_out(self._unasked(identifiers), "identifier")

    def keep_numbers(self, remedy: str, besides: Collection[str] = ()) -> None:
        texts = [name for name in self.columns if self.scan.tallies[name].type is Type.ANSWERS and name not in besides]
        for name in texts:
            tally = self.scan.tallies[name]
            if tally.numbers and tally.counts[Kind.WORD] and not tally.entry.type:
                raise stray_word(self.scan, name, may_be_answers=False)
            if name in self.asked:
                raise InputError.of(
                    "Column {} holds text or labelled codes. {}{}", quoted(name), _or_numeric(tally, name), remedy
                )
        if texts and len(self.columns) - len(texts) < 2:
            count = counted(len(self.columns) - len(texts), "column")
            raise InputError.of("The file has {} of numbers, and text in {}. {}", count, listed(texts), remedy)
        self.leave_out(texts, "text")

    def keep_categories(self, coded: Collection[str], meant: Collection[str] = (), repeats: float = 1) -> None:
        """Of the columns used as categories, keep those that group the rows.

        Those in `meant` are taken on the user's word, and each row stands for so many `repeats`.
        """
        tallies, coded = self.scan.tallies, set(coded)
        variables = [name for name in self.columns if name in coded or tallies[name].type is Type.ANSWERS]
        variety = {name: tallies[name].variety for name in variables if tallies[name].type is not Type.MIXED}
        doubtful = {name: (count, cells * repeats) for name, (count, cells) in variety.items() if name not in meant}
        names = [name for name, (count, cells) in doubtful.items() if _names_rows(tallies[name], count, cells)]
        self.leave_out(
            names, Message.of("mostly different values, like names; {option:categorical} keeps such a column")
        )
        for name, (count, cells) in doubtful.items():
            if count >= 20 and cells < 5 * count and name not in names and name not in self.asked:
                as_numbers = (
                    Message.of("{} if it holds numbers, ", Option("numeric", name)) if tallies[name].numbers else ""
                )
                raise InputError.of(
                    "Column {} has {:,} categories in {}, and categories so rare would make the axes. Use {}{} to "
                    "leave it out, or {} to analyse it as it is.",
                    quoted(name),
                    count,
                    counted(cells, "row"),
                    as_numbers,
                    Option("exclude", name),
                    Option("categorical", name),
                )
        for name in self.columns:
            what = f"Column {quoted(name)} has at least {{}} categories"
            limits.within(variety.get(name, (0,))[0], limits.CATEGORIES, what, "Leave it out with --exclude.")

    def among(self, names: list[str]) -> list[str] | None:
        """Those of the names that were kept, as a model's parameter."""
        return [name for name in names if name in self.columns] or None

    def _unasked(self, names: list[str]) -> list[str]:
        return [name for name in names if name not in self.asked]

    def leave_out(self, names: list[str], reason: Words) -> None:
        if gone := set(names):
            self.columns = [name for name in self.columns if name not in gone]
            self.remarks.append(Message.of("left out {} ({})", listed(names, 5), reason))
        if not self.columns:
            raise InputError.of(
                "No column is left to analyse{}{}.", ": " if self.remarks else "", joined("; ", self.remarks)
            )


def _names_rows(tally: Tally, distinct: int, cells: float) -> bool:
    if tally.type is Type.NUMBERS:
        return tally.whole and cells >= 50 and distinct >= 0.95 * cells
    return names_individuals(distinct, cells)


def _or_numeric(tally: Tally, name: str) -> Words:
    return Message.of("To take its numbers, use {}. ", Option("numeric", name)) if tally.numbers == tally.filled else ""


def index_column(scan: Scan, index: str | None, candidates: list[str]) -> str | None:
    if index is None:
        return label_column(scan, candidates)
    return None if index.lower() == "none" and index not in scan.tallies else scan.column(index)
