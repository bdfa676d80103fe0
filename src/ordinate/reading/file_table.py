"""The chosen columns of a scanned file, interpreted: as one frame, or as many small ones."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate, pairwise
from operator import call
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from ordinate.data.codebook import Codebook
from ordinate.doubts import AmbiguousInputError, ask, likewise
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, compact, looked_up
from ordinate.linalg.threads import parallel_map
from ordinate.messages import InputError, Message, Notice, Option, Words, counted, joined, listed, quoted, warn
from ordinate.reading.answers import categories_of, fitted_categories
from ordinate.reading.cells import OPEN_ENDED, Kind, spelled
from ordinate.reading.chunks import Chunk, Piece, stacked
from ordinate.reading.numbers import decimal_mark, labelled_numbers, stray_words, unit_of
from ordinate.reading.questionnaire.batteries import batteries_of
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Tally, Type
from ordinate.reading.vocabulary import Vocabulary

_ZERO_LIKE = (Kind.BLANK, Kind.DASH)


class FileTable:
    """Decides once, on the whole file's evidence, how each column is read.

    Parameters
    ----------
    columns
        The columns to give.
    index
        The column that labels the rows. Without one, rows are numbered from 1.
    categorical
        Columns that hold answers, whatever they look like.
    coded
        Columns that will be used as categories, in which a word among numbers is still a mistake.
    known, fitted
        A model's categories by their spelling, and its codebook, both by this file's names for the columns.
    """

    def __init__(
        self,
        scan: Scan,
        columns: Sequence[str],
        index: str | None = None,
        categorical: Collection[str] = (),
        coded: Collection[str] = (),
        known: Mapping[str, Mapping[str, Hashable]] | None = None,
        fitted: Codebook | None = None,
    ) -> None:
        self.scan, self.columns, self.index = scan, list(columns), index
        self._known, self._fitted = known or {}, fitted or Codebook()
        self._categorical = {*categorical, *self._known}
        grouping = {*self._categorical, *coded}
        self.numbers = [name for name in columns if name not in grouping and scan.tallies[name].type != Type.ANSWERS]
        numeric = set(self.numbers)
        self.texts = [name for name in columns if name not in numeric]
        mixed = [name for name in columns if scan.tallies[name].type is Type.MIXED and name not in self._categorical]
        if strays := [name for name in mixed if name in grouping or not self._has_bounds(name)]:
            raise stray_words(scan, strays)
        self._are_bounded = bool(mixed)
        scan.spell_out([*self.texts, *([index] if index and not _are_integers(scan.tallies[index]) else [])])
        self.decimal = decimal_mark(scan, self.numbers, self._fitted.settings.get("decimal"))
        self.remarks = list(scan.remarks)
        self._categories = self._all_categories()
        self._dtypes = {
            name: pd.CategoricalDtype(list(dict.fromkeys(found.values())), bool(scan.tallies[name].entry.labels))
            for name, found in self._categories.items()
        }
        self.codebook = self._codebook()
        self._attrs = self.codebook.as_attrs()

    def _has_bounds(self, name: str) -> bool:
        """Tell whether the column is declared numeric, and its words are all like "65 or older"."""
        tally = self.scan.tallies[name]
        return tally.entry.type == "numbers" and all(map(OPEN_ENDED.fullmatch, tally.words))

    def _all_categories(self) -> dict[str, dict[str, Hashable]]:
        """Find each column's categories. Columns of unclear letter case share a doubt, as one option settles all."""
        found, doubts = {}, []
        for name in (name for name in self.texts if not self.scan.tallies[name].crowded):
            try:
                found[name] = self._categories_of(name)
            except AmbiguousInputError as error:
                doubts += error.doubts
        if doubts:
            columns = [name for doubt in doubts for name in doubt.columns]
            raise ask("letter_case", doubts[0].question + likewise(columns), columns, *doubts[0].choices)
        return found

    def _categories_of(self, name: str) -> dict[str, Hashable]:
        tally, options = self.scan.tallies[name], self.scan.options
        if tally.numbers >= tally.counts[Kind.WORD] > 0 and name not in self._categorical and not tally.entry.type:
            cell = self.scan.cell(name, Kind.WORD)
            warn(Notice("answers", f"Read column {quoted(name)} as answers, not numbers: {cell}.", warns=True))
        if tally.counts[Kind.UNKNOWN] and not options.na and (cell := self.scan.find([name], _is_error).words):
            warn(Notice("spreadsheet_errors", f"Read spreadsheet errors as missing answers: {cell}.", warns=True))
        if name in self._known:
            return fitted_categories(name, tally, options.case, self._known[name], self._fitted[name])
        return categories_of(name, tally, options.case)

    def _codebook(self) -> Codebook:
        """Gather what the file says of the columns, and add remarks on units, labelled codes and NA."""
        scan, options = self.scan, self.scan.options
        units = {name: unit for name in self.numbers if (unit := unit_of(scan, name))}
        if units:
            self.remarks.append(f"dropped the units {listed(sorted(set(units.values())), 3)} from {listed(units, 3)}")
        if coded := labelled_numbers(scan, (name for name in self.numbers if not _is_scored(scan.tallies[name]))):
            self.remarks.append(f"read the labelled codes of {listed(coded, 3)} as numbers")
        words = [name for name in self._categories if scan.tallies[name].type is Type.ANSWERS]
        if gaps := [name for name in words if "NA" in scan.tallies[name].answers.keys() - self._categories[name]]:
            self.remarks.append(f"read NA as missing in {listed(gaps, 3)}")
        entries = {name: scan.tallies[name].entry for name in self.columns}
        meant = (name for name in self.texts if name in self._categorical and name not in self._known)
        entries |= {name: replace(entries[name], is_meant=True) for name in meant}
        entries |= {name: replace(entries[name], unit=unit) for name, unit in units.items()}
        rated = [name for name in self.numbers if entries[name].labels]
        batteries = batteries_of(scan) if rated else {}
        entries |= {name: replace(entries[name], ends=[]) for name in self.texts if entries[name].ends}
        entries |= {name: replace(entries[name], ends=batteries[name].ends) for name in rated if name in batteries}
        settings = {"na": list(options.na), "case": options.case, "blank_as_zero": options.blank_as_zero}
        settings["decimal"] = options.decimal or (self.decimal if self.decimal == "," else None)
        return Codebook(
            {name: entry for name, entry in entries.items() if any(vars(entry).values())},
            {name: value for name, value in settings.items() if value},
        )

    def has_gaps(self, name: str) -> bool:
        tally = self.scan.tallies[name]
        return bool(tally.gaps or self._fitted[name].missing or (tally.type is Type.ANSWERS and "NA" in tally.answers))

    def frames(self, blank_as_zero: bool = False, labelled: bool = True) -> Iterator[tuple[pd.DataFrame, Codes]]:
        """Yield each chunk as a frame, with the lines that its rows are on. A gap among numbers is NaN."""
        done = 0
        for chunk in self.scan.chunks():
            yield self._frame([chunk], done if labelled else None, blank_as_zero), chunk.lines
            done += len(chunk)

    def frame(self, blank_as_zero: bool = False) -> pd.DataFrame:
        return self._frame(list(self.scan.chunks()), 0, blank_as_zero)

    def _frame(self, chunks: list[Chunk], done: int | None, blank_as_zero: bool) -> pd.DataFrame:
        """Make a frame of chunks that come after `done` rows. If that is None, the rows get no labels."""
        groups: dict[type, list[str]] = {np.int64: [], float: []}
        for name in self.numbers:
            tally = self.scan.tallies[name]
            is_integer = tally.whole and not (self.has_gaps(name) or tally.counts[Kind.EITHER])
            groups[np.int64 if is_integer else float].append(name)
        zero = blank_as_zero or self.scan.options.blank_as_zero
        parts = [
            pd.DataFrame(self._numbers(chunks, names, dtype, zero).T, columns=names, copy=False)
            for dtype, names in groups.items()
            if names
        ]
        jobs = [partial(self._labels, chunks, done), *(partial(self._answers, chunks, name) for name in self.texts)]
        index, *columns = parallel_map(call, jobs, ahead=8) if len(chunks) > 1 else map(call, jobs)
        parts.append(pd.DataFrame(dict(zip(self.texts, columns, strict=True)), pd.RangeIndex(len(index)), copy=False))
        frame = pd.concat(parts, axis=1)[self.columns]
        frame.index, frame.attrs = index, self._attrs
        return frame

    def _numbers(self, chunks: list[Chunk], names: list[str], dtype: type, blank_as_zero: bool) -> Matrix:
        positions, spans = self.scan.positions(names), _spans_of(chunks)
        numbers: Matrix = np.empty((len(names), spans[-1].stop), dtype)

        @cache
        def by_code(words: Vocabulary) -> Vector:
            values = words.numbers_and_bounds(self.decimal) if self._are_bounded else words.numbers(self.decimal)
            values = np.where(np.isin(words.kinds, _ZERO_LIKE), 0, values) if blank_as_zero else values
            return values if dtype is float else np.where(np.abs(values) < 2**53, values, 0).astype(dtype)

        def fill(at: int) -> None:
            for places, piece in chunks[at].among(positions):
                numbers[places, spans[at]] = piece.numbers(by_code(piece.vocabulary))

        list(parallel_map(fill, range(len(chunks))))
        for line, name in zip(numbers, names, strict=True) if self._fitted.entries else ():
            for low, high in self._fitted[name].missing:
                line[(low <= line) & (line <= high)] = np.nan
        return numbers

    def _answers(self, chunks: list[Chunk], name: str) -> Any:
        tally = self.scan.tallies[name]
        pieces = [chunk.column(tally.position) for chunk in chunks]
        if name not in self._categories:
            return _as_pandas(stacked(map(_texts, pieces)))
        categories, dtype = self._categories[name], self._dtypes[name]
        places = {category: code for code, category in enumerate(dtype.categories.tolist())}
        codes = {text: places[category] for text, category in categories.items()}
        answers = compact(np.empty(sum(map(len, chunks)), np.int8), len(places))
        for piece, span in zip(pieces, _spans_of(chunks), strict=True):
            by_code = np.array([codes.get(text, -1) for text in piece.vocabulary.texts.to_list()], answers.dtype)
            answers[span] = looked_up(by_code, piece.codes[0])
        return pd.Categorical.from_codes(answers, dtype=dtype, validate=False)

    def _labels(self, chunks: list[Chunk], done: int | None) -> pd.Index:
        if done is None:
            return pd.RangeIndex(sum(map(len, chunks)))
        if self.index is None:
            end, numbering = done + sum(map(len, chunks)), self.scan.numbering
            return pd.RangeIndex(done + 1, end + 1) if numbering is None else pd.Index(numbering[done:end], np.int64)
        tally, title = self.scan.tallies[self.index], None if self.index in self.scan.unnamed else self.index
        if _are_integers(tally):
            return pd.Index(self._numbers(chunks, [self.index], np.int64, False)[0], name=title)
        labels = stacked(_texts(chunk.column(tally.position)) for chunk in chunks)
        if tally.entry.labels:
            labels = labels.replace(dict(tally.entry.labels))
        if labels.has_nulls():
            blank = labels.is_null().arg_true()
            lines = np.concatenate([chunk.lines for chunk in chunks])[blank].tolist()
            labels = labels.clone().scatter(blank, [f"({self.scan.place(line)})" for line in lines])
        return pd.Index(_as_pandas(labels), name=title)

    def categories(self, name: str) -> dict[str, Hashable]:
        """Give the categories of a column that is not read as numbers, by their spelling."""
        found = self._categories.get(name, {}).values()
        return {category if isinstance(category, str) else spelled(float(category)): category for category in found}  # type: ignore[arg-type]

    @property
    def width(self) -> int:
        """How many columns there are once each category has its own."""
        return len(self.numbers) + sum(self.scan.tallies[name].variety[0] for name in self.texts)

    def require_numbers(self, name: str, remedy: Words) -> None:
        if name in self.texts:
            cell = self.scan.cell(name, Kind.WORD) or self.scan.cell(name, *list(Kind)[Kind.DASH :])
            if self.scan.tallies[name].numbers == self.scan.tallies[name].filled:
                remedy = Message.of(
                    "The file marks it as text or answers: to take its numbers, use {}.", Option("numeric", name)
                )
            raise InputError.of("Not a number: {}. {}", cell, remedy)

    def first_gap(self, names: Sequence[str]) -> tuple[str, bool]:
        """Describe the first gap in these counts, if any, and tell whether all gaps are blanks, which may mean 0."""
        counts = np.sum([self.scan.tallies[name].counts for name in names] or [[0] * len(Kind)], axis=0)
        unknown = [kind for kind in (Kind.UNKNOWN, Kind.MARKER) if counts[kind]]
        blank = [kind for kind in _ZERO_LIKE if counts[kind] and not self.scan.options.blank_as_zero]
        count = counts[unknown + blank].sum()
        cell = self.scan.cell(names, *unknown or blank) if count else ""
        return f"{cell} ({count:,} gaps in all)" if count > 1 else cell, not unknown

    def description(self, remarks: Sequence[Words] = ()) -> Notice:
        """Say in one line what was read, guessed and left out."""
        is_first = self.index in self.scan.unnamed and self.index == next(iter(self.scan.tallies))
        place = "the first column" if is_first else quoted(self.index)
        labels = [f"row labels from {place}"] if self.index else []
        parts = [f"{counted(self.scan.rows, 'row')} by {self._column_types()}", *labels, *self.remarks, *remarks]
        has_remarks = bool(self.remarks or remarks)
        return Notice.of("read", "Read {}: {}.", self.scan.name, joined("; ", parts), warns=has_remarks)

    def _column_types(self) -> str:
        present = {kind: names for kind, names in (("numeric", self.numbers), ("categorical", self.texts)) if names}
        fewer = min(present.values(), key=len) if len(present) > 1 else None
        parts = [
            counted(len(names), f"{kind} column") + (f" ({listed(names, 4)})" if names is fewer else "")
            for kind, names in present.items()
        ]
        return (" and ".join(parts) or "no other column") + (", with decimal commas" if self.decimal == "," else "")


def _spans_of(chunks: list[Chunk]) -> list[slice]:
    """Give the rows that each chunk takes in the frame of them all."""
    return [slice(*ends) for ends in pairwise(accumulate(map(len, chunks), initial=0))]


def _is_scored(tally: Tally) -> bool:
    return tally.entry.type == "numbers" and bool(tally.entry.recoded)


def _is_error(piece: Piece) -> Mask:
    words = piece.vocabulary
    return np.asarray(((words.kinds == Kind.UNKNOWN) & words.texts.str.starts_with("#").to_numpy())[piece.codes])


def _texts(piece: Piece) -> pl.Series:
    """Give the texts of a piece of one column, with null for a gap."""
    is_gap = piece.vocabulary.kinds <= Kind.UNKNOWN
    return piece.texts().set(pl.Series(is_gap[piece.codes[0]]), None) if is_gap.any() else piece.texts()


def _as_pandas(texts: pl.Series) -> Any:
    """Convert to pandas's own type for text. Where Arrow holds that, no Python string need be made."""
    dtype = pd.Index([""]).dtype
    if getattr(dtype, "storage", "") != "pyarrow":
        return texts.to_numpy()
    import pyarrow as pa

    return pd.array(pa.chunked_array([part.to_arrow() for part in texts.get_chunks()]), dtype)


def _are_integers(tally: Tally) -> bool:
    if tally.type is not Type.NUMBERS or tally.gaps or tally.counts[Kind.PLAIN] < tally.numbers or tally.entry.labels:
        return False
    return tally.whole and not (tally.units or tally.cells["text"].str.contains(r"^0\d").any())
