"""The chosen columns of a scanned file, interpreted: as one frame, or as many small ones."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Codes, Vector
from ordinate.messages import Notice, counted, listed, option, quoted, warn
from ordinate.reading.answers import categories_of
from ordinate.reading.cells import Kind, spelled
from ordinate.reading.chunks import Chunk, Piece, as_texts
from ordinate.reading.numbers import ZERO_LIKE, decimal_mark, shared_units, stray_word, values_of
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Tally, Type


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
    known
        The categories of a fitted model, for the columns in which it takes text.
    """

    def __init__(
        self,
        scan: Scan,
        columns: Sequence[str],
        index: str | None = None,
        categorical: Collection[str] = (),
        coded: Collection[str] = (),
        known: Mapping[str, Collection[str]] | None = None,
    ) -> None:
        self.scan, self.columns, self.index = scan, list(columns), index
        self._known = known or {}
        self._categorical, self._coded = {*categorical, *self._known}, {*categorical, *coded}
        labels = [index] if index and not _are_integers(scan.tallies[index]) else []
        scan.spell_out([*filter(self._holds_text, columns), *labels])
        self.texts = [name for name in columns if self._holds_text(name)]
        figures = [name for name in columns if not self._holds_text(name)]
        self.numbers = [name for name in figures if name not in self._coded]
        for name in figures:
            if scan.tallies[name].type is Type.MIXED:
                raise stray_word(scan, name)
        self.decimal = decimal_mark(scan, figures)
        self.remarks = [*scan.remarks, *shared_units(scan, figures)]
        self._dtypes: dict[str, pd.CategoricalDtype] = {}
        self._answers = {name: self._answer_reader(name) for name in self.texts}

    def _holds_text(self, name: str) -> bool:
        tally = self.scan.tallies[name]
        if tally.type is Type.MIXED or name in self._known:
            return name in self._categorical
        # As answers, "1,2" is two boxes ticked and "5%" is a label.
        spelling_matters = any(tally.units) or Kind.COMMA in tally.first or Kind.EITHER in tally.first
        return tally.type is Type.ANSWERS or (name in self._coded and spelling_matters)

    def _answer_reader(self, name: str) -> Callable[[Piece], Any]:
        tally = self.scan.tallies[name]
        if tally.crowded:
            return self._plain_text
        if tally.numbers >= tally.counts[Kind.WORD] > 0 and name not in self._categorical and tally.order is None:
            warn(f"Read column {quoted(name)} as answers, not numbers: {self.scan.cell(name, Kind.WORD)}.")
        if tally.counts[Kind.UNKNOWN] and not tally.options.na:
            warn(f"Read spreadsheet errors as missing answers: {self.scan.cell(name, Kind.UNKNOWN)}.")
        categories = categories_of(name, tally, self._known.get(name, ()))
        in_order = [categories[answer] for answer in tally.order or () if answer in categories]
        names = list(dict.fromkeys([*in_order, *sorted(set(categories.values()))]))
        self._dtypes[name] = dtype = pd.CategoricalDtype(names, ordered=bool(tally.order))
        positions = {category: code for code, category in enumerate(names)}
        codes = {answer: positions[category] for answer, category in categories.items()}

        def read(piece: Piece) -> pd.Categorical:
            texts = as_texts(piece, self.scan.options)
            lookup = np.array([codes.get(spelled(cell), -1) for cell in texts.distinct], np.int32)
            return pd.Categorical.from_codes(lookup[texts.codes], dtype=dtype, validate=False)

        return read

    def _plain_text(self, piece: Piece) -> Vector:
        texts = as_texts(piece, self.scan.options)
        spellings = np.array(list(map(spelled, texts.distinct)), dtype=object)
        spellings[texts.kinds <= Kind.UNKNOWN] = None
        return spellings[texts.codes]

    def _column(self, name: str, chunk: Chunk, blank_as_zero: bool) -> Any:
        piece, tally = chunk.pieces[self.scan.positions[name]], self.scan.tallies[name]
        if name in self._answers:
            return self._answers[name](piece)
        values = values_of(piece, self.decimal, self.scan.options, blank_as_zero and name not in self._coded)
        if name in self._coded:
            return _categorical(values, tally.whole)
        exact = tally.whole and not tally.gaps and Kind.EITHER not in tally.first
        return values.astype(np.int64 if exact else float, copy=False)

    def _labels(self, chunk: Chunk, done: int) -> pd.Index:
        if self.index is None:
            return pd.RangeIndex(done + 1, done + 1 + len(chunk))
        piece, name = chunk.pieces[self.scan.positions[self.index]], self.index
        title = None if name in self.scan.unnamed else name
        if _are_integers(self.scan.tallies[name]):
            return pd.Index(values_of(piece, ".", self.scan.options, False).astype(np.int64), name=title)
        labels = self._plain_text(piece)
        for row in np.flatnonzero(pd.isna(labels)):
            labels[row] = f"({self.scan.line} {chunk.lines[row]})"
        return pd.Index(labels, dtype=object, name=title)

    def frames(self, blank_as_zero: bool = False, labelled: bool = True) -> Iterator[tuple[pd.DataFrame, Codes]]:
        """Each chunk as a frame, with the lines that its rows are on. A gap among numbers is NaN."""
        done, zero = 0, blank_as_zero or self.scan.options.blank_as_zero
        for chunk in self.scan.chunks():
            columns = {name: self._column(name, chunk, zero) for name in self.columns}
            index = self._labels(chunk, done) if labelled else pd.RangeIndex(len(chunk))
            yield pd.DataFrame(columns, index=pd.RangeIndex(len(chunk))).set_axis(index), chunk.lines
            done += len(chunk)

    def frame(self, blank_as_zero: bool = False) -> pd.DataFrame:
        return joined([frame for frame, _ in self.frames(blank_as_zero)])

    def categories(self, name: str) -> dict[str, Hashable]:
        """The categories of a column that is not read as numbers, by their spelling."""
        if name in self._answers:
            return {text: text for text in self._dtypes[name].categories} if name in self._dtypes else {}
        tally = self.scan.tallies[name]
        return {spelled(value): int(value) if tally.whole else value for value in tally.values.tolist()}

    @property
    def width(self) -> int:
        """How many columns there are once each category has its own."""
        numbers = set(self.numbers)
        return sum(1 if name in numbers else self.scan.tallies[name].variety[0] for name in self.columns)

    def require_numbers(self, name: str, remedy: str) -> None:
        if name in self._answers:
            kind = Kind.WORD if Kind.WORD in self.scan.tallies[name].first else max(self.scan.tallies[name].first)
            raise ValueError(f"Not a number: {self.scan.cell(name, kind)}. {remedy}")

    def gap_among(self, names: Collection[str]) -> str:
        """What is wrong, if these columns of counts have a gap."""
        gaps = [
            (kind in ZERO_LIKE, spot.line, name, kind)
            for name in names
            for kind, spot in self.scan.tallies[name].gaps.items()
            if not (kind in ZERO_LIKE and self.scan.options.blank_as_zero)
        ]
        if not gaps:
            return ""
        may_be_zero, _, name, kind = min(gaps, key=lambda gap: gap[:2])
        count = sum(self.scan.tallies[name].counts[kind] for *_, name, kind in gaps)
        cell = self.scan.cell(name, kind) + (f" ({count:,} gaps in all)" if count > 1 else "")
        as_zero = f"use {option('blank_as_zero', True)} if such cells mean 0"
        return (
            f"A count is missing: {cell}. Fill it in, or {as_zero if may_be_zero else 'leave out its row or column'}."
        )

    def description(self, remarks: Sequence[str] = ()) -> Notice:
        """One line that says what was read, guessed and left out."""
        place = "the first column" if self.index in self.scan.unnamed else quoted(self.index)
        labels = [f"row labels from {place}"] if self.index else []
        parts = [f"{counted(self.scan.rows, 'row')} by {self._column_types()}", *labels, *self.remarks, *remarks]
        shareable = [part.shareable if isinstance(part, Notice) else part for part in parts]
        text, anonymous = (f"Read {self.scan.source.name}: {'; '.join(map(str, form))}." for form in (parts, shareable))
        return Notice(text, anonymous)

    def _column_types(self) -> str:
        numeric = set(self.numbers)
        types = {"numeric": self.numbers, "categorical": [name for name in self.columns if name not in numeric]}
        present = {kind: names for kind, names in types.items() if names}
        fewer = min(present.values(), key=len) if len(present) > 1 else None
        parts = [
            counted(len(names), f"{kind} column") + (f" ({listed(names, 4)})" if names is fewer else "")
            for kind, names in present.items()
        ]
        return (" and ".join(parts) or "no other column") + (", with decimal commas" if self.decimal == "," else "")


def joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """One frame of consecutive ones, in which coded columns stay categorical though each saw only some codes."""
    whole = pd.concat(frames) if len(frames) > 1 else frames[0]
    for name, dtype in frames[0].dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and whole[name].dtype != dtype:
            parts = [frame[name].array for frame in frames]
            whole[name] = pd.api.types.union_categoricals(parts, sort_categories=True)
    return whole


def _are_integers(tally: Tally) -> bool:
    padded = any(isinstance(cell, str) and len(cell) > 1 and cell[0] == "0" for cell in tally.cells)
    return set(tally.first) == {Kind.PLAIN} and tally.whole and not (padded or any(tally.units))


def _categorical(values: Vector, whole: bool) -> pd.Categorical:
    codes, distinct = pd.factorize(values, sort=True)
    return pd.Categorical.from_codes(codes, distinct.astype(np.int64 if whole else float), validate=False)
