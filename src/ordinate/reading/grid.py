"""From cells of text to the pieces of a chunk."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, compact, spans
from ordinate.reading.cells import Kind
from ordinate.reading.chunks import Piece, is_measurement, is_varied, stacked
from ordinate.reading.options import Options
from ordinate.reading.vocabulary import Vocabulary, coded

_SAMPLE_ROWS = 14


@dataclass(frozen=True)
class Grid:
    """Cells of text, which come column after column or row after row."""

    cells: pl.Series
    columns: Codes
    """The position of each column in the file."""
    by_row: bool = False

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def rows(self) -> int:
        return len(self.cells) // self.width

    def only(self, chosen: Mask) -> "Grid":
        if self.by_row:
            return Grid(self.cells.filter(pl.Series(np.tile(chosen, self.rows))), self.columns[chosen], True)
        runs = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2) * self.rows
        return Grid(stacked(self.cells[start:stop] for start, stop in runs), self.columns[chosen])

    def pieces(self, options: Options, as_text: Collection[int]) -> list[Piece]:
        """Keep each column in the way that suits its first rows. What its cells mean does not depend on that."""
        shown = min(self.rows, _SAMPLE_ROWS)
        codes, distinct = coded(self._at(np.arange(self.width)[:, None], np.arange(shown)))
        kinds = Vocabulary.of_texts(distinct, options).kinds[codes := codes.reshape(self.width, shown)]
        point, comma, words = ((kinds == kind).any(axis=1) for kind in (Kind.POINT, Kind.COMMA, Kind.WORD))
        varied = is_varied(codes) & (self.rows > shown)
        # Ratings come as 3.0 from programs that hold a column with gaps as fractions. They too are few texts.
        are_whole = distinct.str.contains(r"^(-?\d+\.0)?$").to_numpy()[codes].all(axis=1)
        are_ratings = are_whole & ~varied & (np.count_nonzero(np.diff(np.sort(codes)), axis=1) > 0)
        numeric = ~words & ~are_ratings & ~np.isin(self.columns, list(as_text)) & (self.rows > shown)
        marks = {".": numeric & point, ",": numeric & comma & ~point, "": numeric & varied & ~point & ~comma}
        pieces = [self.only(chosen)._measured(mark, shown, options) for mark, chosen in marks.items() if chosen.any()]
        names = varied & words  # Looking for repeats among names and identifiers would be wasted.
        pieces += [self._uncoded(at, options) for at in np.flatnonzero(names).tolist()]
        if (rest := ~np.any([names, *marks.values()], axis=0)).any():
            likely = distinct[np.flatnonzero(np.bincount(codes[rest].ravel()))]
            codes, distinct = _coded_among((part := self.only(rest)).cells, likely)
            pieces.append(Piece(part.columns, part._by_column(codes), Vocabulary.of_texts(distinct, options)))
        return pieces

    def _measured(self, mark: str, shown: int, options: Options) -> Piece:
        """Read the cells as numbers with this decimal mark, or as integers. The first rows keep their text as proof."""
        digits = self.cells.str.replace_many([",", "."], [".", ","]) if mark == "," else self.cells
        if not mark:
            digits = digits.set(digits.str.starts_with("0"), None).cast(pl.Int64, strict=False)
        values = self._by_column(digits.cast(pl.Float64, strict=False).to_numpy())
        keeps_text = ~is_measurement(values, options)
        keeps_text[:, :shown] = True
        codes, distinct = coded(self._at(*np.divmod(others := np.flatnonzero(keeps_text), self.rows)))
        return Piece.of_measurements(self.columns, values, others, codes, Vocabulary.of_texts(distinct, options))

    def _uncoded(self, at: int, options: Options) -> Piece:
        """Make a piece of one column, in which each cell has a code of its own."""
        cells = self.cells.gather_every(self.width, at) if self.by_row else self.cells.slice(at * self.rows, self.rows)
        codes = np.arange(self.rows, dtype=np.int32)[None]
        return Piece(self.columns[[at]], codes, Vocabulary.of_texts(cells.fill_null(""), options))

    def _at(self, columns: Codes, rows: Codes) -> pl.Series:
        return self.cells.gather((rows * self.width + columns if self.by_row else columns * self.rows + rows).ravel())

    def _by_column(self, by_cell: Vector) -> Matrix:
        return np.ascontiguousarray(by_cell.reshape(self.width, -1, order="F" if self.by_row else "C"))


def _coded_among(cells: pl.Series, likely: pl.Series) -> tuple[Codes, pl.Series]:
    """Do as `coded` does in half the time, if most cells are among a few `likely` texts, known by their hashes."""
    cells, known = cells.fill_null(""), likely.hash().to_numpy()
    by_slot, codes = compact(np.zeros(2**16), len(known)), compact(np.zeros(len(cells), np.int8), len(known))
    by_slot[known.astype(np.uint16)], is_other = np.arange(len(known)), np.empty(len(cells), bool)
    for span in spans(len(cells), 2**17):
        hashes = cells[span].hash().to_numpy()
        by_slot.take(hashes.astype(np.uint16), out=codes[span], mode="clip")
        np.not_equal(known.take(codes[span], mode="clip"), hashes, out=is_other[span])
    if not is_other.any():
        return codes, likely
    others, distinct = coded(pl.concat([likely, cells.filter(pl.Series(is_other))]))
    codes = others[: len(likely)].take(codes)
    codes[is_other] = others[len(likely) :]
    return codes, distinct
