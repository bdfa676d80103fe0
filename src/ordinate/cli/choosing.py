"""From the names that a user types to the columns of a file."""

import fnmatch
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from scipy import sparse

from ordinate.cli.arguments import Choice, FileOptions, Names
from ordinate.cli.console import notices
from ordinate.data.categories import is_identifier
from ordinate.messages import Notice, counted, listed, quoted
from ordinate.reading import limits
from ordinate.reading.cells import Kind
from ordinate.reading.formats.matrix_market import read_matrix_market
from ordinate.reading.matching import matching
from ordinate.reading.numbers import stray_word
from ordinate.reading.options import Options
from ordinate.reading.row_labels import is_identifier_by_name, label_column
from ordinate.reading.scan import Scan, scanned
from ordinate.reading.sources import opened
from ordinate.reading.tally import Type

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


@contextmanager
def contents(file: str, reading: FileOptions, holds: Literal["counts", "records"]) -> Iterator[Scan | sparse.csr_array]:
    separator = _SEPARATORS.get(reading.separator or "", reading.separator)
    options = Options(
        reading.sheet, separator, reading.encoding, reading.decimal, reading.header, tuple(reading.na or ()),
        reading.case, reading.blank_as_zero, holds,
    )  # fmt: skip
    with opened(file) as source:
        if source.format != "matrix market":
            with scanned(source, options) as scan:
                yield scan
            return
        matrix = read_matrix_market(source)
        size = f"{counted(matrix.shape[0], 'row')} by {counted(matrix.shape[1], 'column')}, numbered from 1"
        entries = counted(matrix.nnz, "entry", "entries")
        notices.get().announce(Notice(f"Read {source.name}: {size}; sparse, with {entries}."))
        yield matrix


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


class ColumnChoice:
    """Which columns to analyse, which labels the rows, and why any other is left out.

    The columns `reserved` have a part of their own, such as the weights, and those `wanted` are named in an option.
    """

    def __init__(
        self, scan: Scan, choice: Choice, index: str | None, reserved: Collection[str], wanted: Collection[str]
    ) -> None:
        names = list(scan.tallies)
        if len(names) == 1:
            raise ValueError(
                f"There is only one column, {quoted(names[0])}. "
                "If something separates its cells, name that, as in --separator space."
            )
        used, excluded = (set(named(given, names)) for given in (choice.use, choice.exclude))
        if clash := excluded & {*reserved, *wanted}:
            raise ValueError(f"{listed(clash)} is both excluded and named in another option. Drop one of the two.")
        self.scan, self._asked, self.remarks = scan, (used - excluded) | set(wanted), list[str]()
        free = [name for name in names if name not in excluded and name not in reserved]
        self.index = index_column(scan, index, [name for name in free if name not in self._asked])
        self.columns = [name for name in free if name != self.index and (not used or name in self._asked)]
        tallies, zero = scan.tallies, scan.options.blank_as_zero
        self._leave_out([name for name in self.columns if tallies[name].type is Type.EMPTY and not zero], "empty")
        notes = [name for name in self.columns if name in scan.unnamed and 2 * tallies[name].filled < scan.rows]
        self._leave_out(self._unasked(notes), "no name, and mostly blank")
        identifiers = [name for name in self.columns if is_identifier_by_name(scan, name)]
        self._leave_out(self._unasked(identifiers), "identifier")

    def keep_numbers(self, remedy: str, besides: Collection[str] = ()) -> None:
        texts = [name for name in self.columns if self.scan.tallies[name].type is Type.ANSWERS and name not in besides]
        for name in texts:
            tally = self.scan.tallies[name]
            if tally.numbers and Kind.WORD in tally.first and tally.order is None:
                raise stray_word(self.scan, name, may_be_answers=False)
            if name in self._asked:
                raise ValueError(f"Column {quoted(name)} holds text, such as {listed(tally.answers, 1)}. {remedy}")
        if texts and len(self.columns) - len(texts) < 2:
            count = counted(len(self.columns) - len(texts), "column")
            raise ValueError(f"The file has {count} of numbers, and text in {listed(texts)}. {remedy}")
        self._leave_out(texts, "text")

    def keep_categories(self, coded: Collection[str]) -> None:
        """Of the columns used as categories, keep those that group the rows."""
        tallies, coded = self.scan.tallies, set(coded)
        variables = [name for name in self.columns if name in coded or tallies[name].type is Type.ANSWERS]
        variety = {name: tallies[name].variety for name in variables if tallies[name].type is not Type.MIXED}
        self._leave_out([name for name in variety if is_identifier(*variety[name])], "another value in each row")
        for name in self.columns:
            what = f"Column {quoted(name)} has at least {{}} categories"
            limits.within(variety.get(name, (0,))[0], limits.CATEGORIES, what, "Leave it out with --exclude.")

    def among(self, names: list[str]) -> list[str] | None:
        """Those of the names that were kept, as a model's parameter."""
        return [name for name in names if name in self.columns] or None

    def _unasked(self, names: list[str]) -> list[str]:
        return [name for name in names if name not in self._asked]

    def _leave_out(self, names: list[str], reason: str) -> None:
        if gone := set(names):
            self.columns = [name for name in self.columns if name not in gone]
            self.remarks.append(f"left out {listed(names, 5)} ({reason})")
        if not self.columns:
            raise ValueError(f"No column is left to analyse{': ' if self.remarks else ''}{'; '.join(self.remarks)}.")


def index_column(scan: Scan, index: str | None, candidates: list[str]) -> str | None:
    if index is None:
        return label_column(scan, candidates)
    return None if index.lower() == "none" and index not in scan.tallies else scan.column(index)
