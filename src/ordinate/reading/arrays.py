"""From columns that have types, as those of frames and binary files do, to the pieces of a chunk."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from ordinate.linalg.arrays import Codes, Matrix, Vector, code_type, compact, spans
from ordinate.reading.cells import as_cell
from ordinate.reading.chunks import Chunk, Piece, is_measurement, is_varied, stacked
from ordinate.reading.grid import Grid
from ordinate.reading.options import Options
from ordinate.reading.vocabulary import Vocabulary

_SAMPLE_ROWS = 64
_INEXACT = np.float64(2**53)
_MOST_SHARED = 126  # So many codes fit in a byte.


class Coded(NamedTuple):
    """A column as codes into its distinct values, with -1 for a gap."""

    codes: Codes
    values: list[Any]


def chunks_of_arrays(arrays: Sequence[Any], first: int, options: Options, as_text: Collection[int]) -> Iterator[Chunk]:
    """Cut whole columns into chunks, whose rows are numbered from `first`."""
    rows = len(arrays[0]) if arrays else 0
    for span in spans(rows, options.chunk_rows(len(arrays))) if rows else ():
        pieces = pieces_of_arrays([array[span] for array in arrays], options, as_text)
        yield Chunk(first + np.arange(span.start, span.stop), pieces)


def pieces_of_arrays(arrays: Sequence[Any], options: Options, as_text: Collection[int], start: int = 0) -> list[Piece]:
    """Make pieces of columns that are numbered from `start`. Each is an array, polars's text, or `Coded`."""
    numbers, texts, coded = defaultdict[object, dict[int, Vector]](dict), {}, {}
    arrays = [np.asarray(one) if isinstance(one, pd.arrays.NumpyExtensionArray) else one for one in arrays]
    for position, array in enumerate(arrays, start):
        if isinstance(array, pl.Series):
            texts[position] = array
        elif isinstance(array, Coded):
            coded[position] = array
        elif array.dtype.kind in "iuf":
            # Only floats can hold the gaps of pandas's nullable types.
            values = array if isinstance(array, np.ndarray) else np.asarray(array, float)
            numbers[values.dtype][position] = values
        else:
            coded[position] = _factorized(array)
    pieces = []
    for group in numbers.values():
        positions, values = np.array(list(group)), np.array(list(group.values()))
        # Integers that a float would round are kept as their text.
        is_long = (np.fmax.reduce(values, axis=1) >= _INEXACT) | (np.fmin.reduce(values, axis=1) <= -_INEXACT)
        coded |= {position: _factorized(arrays[position - start]) for position in positions[is_long]}
        sample = values[:, :_SAMPLE_ROWS]
        has_fractions = (np.floor(sample) < sample).any(axis=1)
        varied = (is_varied(np.nan_to_num(sample)) | has_fractions) & ~np.isin(positions, list(as_text))
        for chosen, make in ((~varied & ~is_long, piece_of_cells), (varied & ~is_long, piece_of_measurements)):
            if chosen.any():
                pieces.append(make(positions[chosen], values if chosen.all() else values[chosen], options))
    if texts:
        pieces += Grid(stacked(texts.values()), np.array(list(texts))).pieces(options, as_text=texts)
    return [*pieces, *_sharing_vocabularies(coded, options)]


def piece_of_cells(columns: Codes, cells: Matrix, options: Options) -> Piece:
    """Make one piece of a matrix of numbers or objects, which has a row for each column."""
    codes, distinct = _small_integers(cells) or _counted_from_one(cells)
    return Piece(columns, codes, Vocabulary.of(["", *map(as_cell, distinct)], options))


def piece_of_measurements(columns: Codes, values: Matrix, options: Options) -> Piece:
    """Make one piece of a matrix of numbers that seldom repeat, with NaN for a gap."""
    values = values.astype(float, copy=False)
    # The extremes are far quicker to find than a mask, and are NaN if there is a gap.
    extremes = np.array([values.min(initial=0), values.max(initial=0)])
    are_plain = not options.na and is_measurement(extremes, options).all()
    others = np.empty(0, int) if are_plain else np.flatnonzero(~is_measurement(values, options))
    codes, distinct = _counted_from_one(values.flat[others])
    return Piece.of_measurements(columns, values, others, codes, Vocabulary.of(["", *distinct], options))


def _factorized(cells: Vector) -> Coded:
    has_codes = isinstance(cells, pd.Categorical) and len(cells.categories) <= len(cells)
    codes, distinct = (cells.codes, cells.categories) if has_codes else pd.factorize(cells)  # type: ignore[attr-defined]
    return Coded(codes, _spelled_times(pd.DatetimeIndex(distinct)) if cells.dtype.kind == "M" else distinct.tolist())


def _spelled_times(times: pd.DatetimeIndex) -> list[Any]:
    """Spell times all at once as `as_cell` would, unless they have nanoseconds or a local time zone."""
    if str(times.tz) not in ("None", "UTC") or times.nanosecond.any():
        return list(times)
    texts = pl.Series(times.tz_localize(None).as_unit("us").to_numpy()).cast(pl.String).str.strip_suffix(".000000")
    return (texts + "+00:00" if times.tz else texts.str.strip_suffix(" 00:00:00")).to_list()


def _counted_from_one(cells: Matrix) -> tuple[Codes, list[Any]]:
    """Give each cell's place among the distinct values, from 1, and 0 for a gap."""
    codes, distinct = _factorized(cells.ravel())
    return compact(codes, len(distinct) + 2).reshape(cells.shape) + 1, distinct


def _small_integers(cells: Matrix) -> tuple[Codes, list[Any]] | None:
    """Do the same by subtraction if the numbers all fit in a byte, as ratings do. It is far quicker than hashing."""
    if cells.dtype == object or not cells.size:
        return None
    with np.errstate(invalid="ignore"):
        integers = cells.astype(np.int8)
    is_integer = integers == cells
    if not (is_integer.all() or (is_integer | np.isnan(cells)).all()):
        return None
    low, high = int(integers.min()), int(integers.max())
    codes = compact(integers, high - low + 1)
    codes -= low
    codes += 1
    codes *= is_integer.view(np.int8)
    return codes, list(range(low, high + 1))


def _sharing_vocabularies(columns: Mapping[int, Coded], options: Options) -> Iterator[Piece]:
    """Put columns that have few values into common pieces, since each piece has a fixed cost."""
    groups: list[tuple[list[Any], dict[int, int]]] = []
    for position, (_, values) in columns.items():
        if not groups or len(groups[-1][0]) + len(values) >= _MOST_SHARED:
            groups.append(([], {}))
        cells, firsts = groups[-1]
        firsts[position] = len(cells) + 1
        cells += ["", *values]
    for cells, firsts in groups:
        codes = np.array([columns[position].codes for position in firsts], code_type(len(cells)))
        codes += np.array(list(firsts.values()), codes.dtype)[:, None]
        yield Piece(np.array(list(firsts)), codes, Vocabulary.of(list(map(as_cell, cells)), options))
