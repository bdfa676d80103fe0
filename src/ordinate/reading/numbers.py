"""Columns of numbers: the file's decimal mark, units, stray words, and the values themselves."""

from collections.abc import Collection, Iterable

import numpy as np

from ordinate.linalg.arrays import Vector
from ordinate.messages import Placeholder, counted, listed, option
from ordinate.reading.cells import Kind, meaning, spelled
from ordinate.reading.chunks import Numbers, Piece
from ordinate.reading.options import Options
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Spot, Type

ZERO_LIKE = (Kind.BLANK, Kind.DASH)


def decimal_mark(scan: Scan, names: Collection[str]) -> str:
    """The mark that these columns' numbers prove, or else the one that the rest of the file does."""
    if scan.options.decimal:
        return scan.options.decimal
    proofs = _examples(scan, names, Kind.POINT, Kind.COMMA)
    if len(proofs) == 2:
        raise ValueError(
            f"The numbers follow two conventions: {proofs[Kind.POINT]}, but {proofs[Kind.COMMA]}. Correct one of them, "
            f"or use {option('categorical', Placeholder('COLUMN'))} if its column holds answers."
        )
    if not proofs and (doubts := _examples(scan, names, Kind.EITHER)):
        numeric = [name for name, tally in scan.tallies.items() if tally.type is Type.NUMBERS]
        if len(proofs := _examples(scan, numeric, Kind.POINT, Kind.COMMA)) != 1:
            raise ValueError(
                f"Cannot tell a decimal mark from a thousands mark: {doubts[Kind.EITHER]}, and either reading fits the "
                f"whole file. Use {option('decimal', '.')} if a point marks decimals, and {option('decimal', ',')} "
                "if a comma does."
            )
    return "," if Kind.COMMA in proofs else "."


def _examples(scan: Scan, names: Iterable[str], *kinds: Kind) -> dict[Kind, str]:
    columns = {kind: name for name in reversed(list(names)) for kind in kinds if kind in scan.tallies[name].first}
    return {kind: scan.cell(name, kind) for kind, name in columns.items()}


def stray_word(scan: Scan, name: str, may_be_answers: bool = True) -> ValueError:
    tally = scan.tallies[name]
    others = tally.counts[Kind.WORD] - 1
    word = tally.first[Kind.WORD].text
    if scan.options.decimal and meaning(word, Options()).kind.is_number:
        return ValueError(f"Not a number with {option('decimal', scan.options.decimal)}: {scan.cell(name, Kind.WORD)}.")
    line = tally.first[Kind.WORD].line
    mixed = [other for other in scan.tallies.values() if other.type is Type.MIXED]
    if sum(other.first[Kind.WORD].line == line for other in mixed) > 1:
        return ValueError(
            f"Text among numbers: {scan.cell(name, Kind.WORD)}, and other columns have text there too. "
            "If a heading or a second table starts there, remove it. "
            f"For a missing value, use {option('na', Placeholder('TEXT'))}."
        )
    more = f" ({counted(others + 1, 'cell')} of text in all)" if others else ""
    if name == next(iter(scan.tallies)) and tally.variety[0] > 0.9 * tally.variety[1]:
        otherwise = f"{option('index', name)} if the column labels the rows"
    elif may_be_answers and scan.options.holds != "counts":
        otherwise = f"{option('categorical', name)} if the column holds answers"
    else:
        otherwise = f"{option('exclude', name)} to leave the column out"
    return ValueError(
        f"Text among numbers: {scan.cell(name, Kind.WORD)}{more}. Correct it, or use {option('na', word)} if it "
        f"stands for a missing value, or {otherwise}."
    )


def refuse_negative(scan: Scan, name: str, decimal: str) -> None:
    for chunk in scan.chunks():
        piece = chunk.pieces[scan.positions[name]]
        if len(rows := np.flatnonzero(values_of(piece, decimal, scan.options, False) < 0)):
            cell = scan.cell(name, Spot(chunk.lines[rows[0]], spelled(piece.cell(rows[0]))))
            raise ValueError(f"A weight or count cannot be negative: {cell}. Correct it, or remove the row.")


def shared_units(scan: Scan, names: Iterable[str]) -> list[str]:
    """A remark on the units typed beside numbers, which must agree within a column."""
    found = {}
    for name in names:
        units = scan.tallies[name].units
        if len(units) > 1:
            one, other, *_ = (scan.cell(name, spot) for spot in sorted(units.values()))
            raise ValueError(f"The units of a column differ: {one}, but {other}. Write every value in one unit.")
        if unit := next(iter(units), ""):
            found[name] = unit
    return [f"dropped the units {listed(set(found.values()), 3)} from {listed(found, 3)}"] if found else []


def values_of(piece: Piece, decimal: str, options: Options, blank_as_zero: bool) -> Vector:
    if isinstance(piece, Numbers):
        zero = blank_as_zero and meaning(piece.gap, options).kind in ZERO_LIKE
        return np.nan_to_num(piece.values) if zero else piece.values
    readings = piece.readings[int(decimal == ",")]
    return (np.where(np.isin(piece.kinds, ZERO_LIKE), 0, readings) if blank_as_zero else readings)[piece.codes]
