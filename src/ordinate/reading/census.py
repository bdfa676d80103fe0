"""Counts of what all the columns hold. They are gathered a chunk at a time, over the whole file."""

from collections import defaultdict
from functools import cached_property

import numpy as np
import polars as pl

from ordinate.linalg.arrays import Codes, Mask, Matrix, spans
from ordinate.reading import limits
from ordinate.reading.cells import Kind
from ordinate.reading.chunks import Piece

MOST_CODES = 15
_CELLS = {"column": pl.Int64, "text": pl.String, "kind": pl.Int8, "number": pl.Float64, "count": pl.Int64}


class Census:
    """Each array has an element for each column. The distinct texts of all columns are counted in one frame."""

    def __init__(self, width: int) -> None:
        self.kinds = np.zeros((width, len(Kind)), np.int64)
        self.whole = np.ones(width, bool)  # All numbers are integers that a float holds exactly.
        self.measured = np.zeros(width, bool)  # Some numbers were kept without their text.
        self.crowded = np.zeros(width, bool)  # Past the limit on categories, where texts are counted no further.
        self.units: dict[int, set[str]] = defaultdict(set)
        self.bare = np.zeros(width, bool)  # Some number but zero has no unit.
        self.serials = np.zeros(width, bool)  # Some number has a leading zero, or more digits than a float.
        self._cells = [pl.DataFrame(schema=_CELLS)]
        self._unmerged = 0  # The rows of all those frames but the first.

    def add(self, piece: Piece) -> None:
        if self.crowded[piece.columns].all() and (piece.vocabulary.kinds == Kind.WORD).all():
            self.kinds[piece.columns, Kind.WORD] += piece.codes.shape[1]
            return
        words, (at, codes, counts) = piece.vocabulary, _counted(piece.codes, len(piece.vocabulary.kinds))
        columns, numbers = piece.columns[at], words.numbers()[codes]
        np.add.at(self.kinds.reshape(-1), columns * len(Kind) + words.kinds[codes], counts)
        if len(words.figures):
            self.whole[columns[_is_fraction(numbers)]] = False
            self.serials[columns[words.texts.str.contains(r"^(0\d{3,}|\d{16,})$").to_numpy()[codes]]] = True
            units = np.full(len(words.kinds), "", object)
            units[words.figures] = words.units
            is_counted, has_unit = np.abs(numbers) > 0, (units != "")[codes]
            self.bare[columns[is_counted & ~has_unit]] = True
            for column, code in zip(columns[is_counted & has_unit].tolist(), codes[is_counted & has_unit], strict=True):
                self.units[column].add(units[code])
        kept = ~self.crowded[columns]
        if piece.values is not None:
            whole = self.whole[piece.columns]
            self.whole[piece.columns[whole]] = ~(_is_fraction(piece.values[whole]) & (piece.codes[whole] == 0)).any(1)
            self.measured[columns[codes == 0]], kept = True, kept & (codes > 0)
        if kept.any():
            found = {"column": columns[kept], "text": words.texts[codes[kept]], "kind": words.kinds[codes[kept]]}
            self._cells.append(pl.DataFrame(found | {"number": numbers[kept], "count": counts[kept]}))
            self._unmerged += len(self._cells[-1])
            if self._unmerged > len(self._cells[0]) + limits.CATEGORIES + 100 * len(self.whole):
                self._merge()

    def _merge(self) -> None:
        cells = pl.concat(self._cells)
        # Identifiers have nothing to sum, and their hashes show it in a fraction of the time.
        all_differ = cells.select("column", "text").hash_rows().n_unique() == len(cells)
        self._cells, self._unmerged = [cells if all_differ else _summed(cells)], 0
        self.crowded |= np.bincount(self._cells[0]["column"], minlength=len(self.whole)) > limits.CATEGORIES

    @cached_property
    def _by_column(self) -> pl.DataFrame:
        return (
            pl.concat(self._cells).filter(pl.col("kind") > Kind.UNKNOWN).sort("column", maintain_order=True).rechunk()
        )

    @cached_property
    def few_answers(self) -> dict[int, dict[str, int]]:
        """How often each text occurs, for all the columns that have about as few as a scale has."""
        columns = np.flatnonzero(~(self.crowded | self.measured))
        cells = _summed(self._by_column.filter(pl.col("column").is_in(columns)))
        lists = cells.filter(pl.len().over("column") <= MOST_CODES + 5).group_by("column").agg("text", "count")
        return {column: dict(zip(texts, counts, strict=True)) for column, texts, counts in lists.iter_rows()}

    @cached_property
    def with_separators(self) -> set[int]:
        """The columns in which some words hold a mark that may stand between several answers."""
        words = self._by_column.filter(pl.col("kind") == Kind.WORD, pl.col("text").str.contains("[;|,]"))
        return set(words["column"].unique())

    def cells(self, column: int) -> pl.DataFrame:
        """Give a column's texts, gaps aside, with their kinds, numbers and counts, once all chunks are in."""
        start, stop = np.searchsorted(self._by_column["column"].to_numpy(), [column, column + 1])
        is_merged = len(self._cells) == 1 or self.crowded[column]
        return self._by_column[start:stop] if is_merged else _summed(self._by_column[start:stop])


def _summed(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.group_by("column", "text", maintain_order=True).agg(pl.first("kind", "number"), pl.sum("count"))


def _counted(codes: Codes, size: int) -> tuple[Codes, Codes, Codes]:
    """Give each pair of a column and a code that occurs in it, and how often it does."""
    if size > 4 * codes.shape[1]:
        pairs, counts = np.unique(codes + size * np.arange(len(codes))[:, None], return_counts=True)
        return *np.divmod(pairs, size), counts
    if codes.shape[1] > 10_000:
        table = np.array([_count_one(column, size) for column in codes])
    else:
        table = np.vstack([_count_all(codes[span], size) for span in spans(len(codes), 100_000 // codes.shape[1])])
    return *np.divmod(pairs := np.flatnonzero(table), size), table.ravel()[pairs]


def _count_one(codes: Codes, size: int) -> Codes:
    """Count one long column. Comparing it with each of a few codes is many times as fast as counting all at once."""
    counts = np.bincount(codes[-1000:], minlength=size)
    if len(common := np.flatnonzero(counts).tolist()) < 20:
        counts[common] = [np.count_nonzero(codes == code) for code in common]
    return counts if counts.sum() == len(codes) else _count_all(codes[None], size)[0]


def _count_all(codes: Codes, size: int) -> Matrix:
    """Count several columns at once, and give a row of counts for each."""
    keys = codes + size * np.arange(len(codes))[:, None] if len(codes) > 1 else codes
    # Among measurements, nearly every code is 0.
    table = np.bincount(
        keys[codes > 0] if 4 * np.count_nonzero(codes) < codes.size else keys.ravel(), None, size * len(codes)
    )
    table = table.reshape(-1, size)
    table[:, 0] = codes.shape[1] - table[:, 1:].sum(axis=1)
    return table


def _is_fraction(values: Matrix) -> Mask:
    return np.asarray((np.floor(values) < values) | (np.abs(values) >= 2**53))
