"""Columns of numbers: the file's decimal mark, units, and words that stray among them."""

from collections.abc import Collection, Iterable

import numpy as np

from ordinate.messages import Placeholder, counted, listed, option
from ordinate.reading.cells import OPEN_ENDED, Kind, meaning
from ordinate.reading.chunks import Piece
from ordinate.reading.options import Options
from ordinate.reading.scan import FoundCell, Scan
from ordinate.reading.tally import Type


def decimal_mark(scan: Scan, names: Collection[str], usual: str | None = None) -> str:
    """The mark that these columns' numbers prove, or else the one that the rest of the file does, or the `usual`."""
    if scan.options.decimal:
        return scan.options.decimal
    point, comma, either = (_having(scan, names, kind) for kind in (Kind.POINT, Kind.COMMA, Kind.EITHER))
    if point and comma:
        raise ValueError(
            f"The numbers follow two conventions: {scan.cell(point[0], Kind.POINT)}, but "
            f"{scan.cell(comma[0], Kind.COMMA)}. Correct one of them, "
            f"or use {option('categorical', Placeholder('COLUMN'))} if its column holds answers."
        )
    if either and not (point or comma):
        numeric = [name for name, tally in scan.tallies.items() if tally.type is Type.NUMBERS]
        point, comma = (_having(scan, numeric, kind) for kind in (Kind.POINT, Kind.COMMA))
        if bool(point) == bool(comma) and not usual:
            raise ValueError(
                f"Cannot tell a decimal mark from a thousands mark: {scan.cell(either[0], Kind.EITHER)}, and either "
                f"reading fits the whole file. Use {option('decimal', '.')} if a point marks decimals, and "
                f"{option('decimal', ',')} if a comma does."
            )
    return usual or "." if bool(point) == bool(comma) else "," if comma else "."


def _having(scan: Scan, names: Iterable[str], kind: Kind) -> list[str]:
    return [name for name in names if scan.tallies[name].counts[kind]]


def stray_word(scan: Scan, name: str, may_be_answers: bool = True) -> ValueError:
    tally = scan.tallies[name]
    mixed = [other for other, found in scan.tallies.items() if found.type is Type.MIXED and other != name]
    line, cell, word = scan.find([name], _is_word)
    if scan.options.decimal and meaning(word, Options()).kind.is_number:
        return ValueError(f"Not a number with {option('decimal', scan.options.decimal)}: {cell}.")
    if bound := OPEN_ENDED.fullmatch(word):
        return ValueError(
            f"An open-ended value among numbers: {cell}. Use {option('numeric', name)} to read it as {bound[1]}, or "
            f"{option('categorical', name)} to make each value a category."
        )
    if any(scan.find([other], _is_word).line == line for other in mixed[:5]):
        return ValueError(
            f"Text among numbers: {cell}, and other columns have text there too. If a heading or a second table "
            f"starts there, remove it. For a missing value, use {option('na', Placeholder('TEXT'))}."
        )
    more = f" ({counted(count, 'cell')} of text in all)" if (count := tally.counts[Kind.WORD]) > 1 else ""
    if name == next(iter(scan.tallies)) and tally.variety[0] > 0.9 * tally.variety[1]:
        otherwise = f"{option('index', name)} if the column labels the rows"
    elif may_be_answers and scan.options.holds != "counts":
        otherwise = f"{option('categorical', name)} if the column holds answers"
    else:
        otherwise = f"{option('exclude', name)} to leave the column out"
    return ValueError(
        f"Text among numbers: {cell}{more}. Correct it, or use {option('na', word)} if it stands for a missing value, "
        f"or {otherwise}."
    )


def _is_word(piece: Piece) -> np.ndarray:
    return np.asarray(piece.vocabulary.kinds[piece.codes] == Kind.WORD)


def refuse_negative(scan: Scan, name: str, decimal: str) -> None:
    if cell := scan.find([name], lambda piece: piece.numbers(piece.vocabulary.numbers(decimal)) < 0).words:
        raise ValueError(f"A weight or count cannot be negative: {cell}. Correct it, or remove the row.")


def unit_of(scan: Scan, name: str) -> str:
    """The unit typed beside a column's numbers, which must be the same for all."""
    if len(units := scan.tallies[name].units) < 2:
        return next(iter(units), scan.tallies[name].entry.unit)

    def example(unit: str) -> FoundCell:
        def has_it(piece: Piece) -> np.ndarray:
            words = piece.vocabulary
            return np.isin(piece.codes, words.figures[(np.array(words.units) == unit) & words.readings.any(axis=0)])

        return scan.find([name], has_it)

    one, other, *_ = sorted(map(example, units))
    raise ValueError(f"The units of a column differ: {one.words}, but {other.words}. Write every value in one unit.")


def check_labels(scan: Scan, name: str) -> list[str]:
    """A label on one of many numbers may mark a code for "refused". Unless they are declared numbers, that is asked."""
    entry, codes = scan.tallies[name].entry, [float(code) for code in scan.tallies[name].entry.labels]
    labelled = {code: label for code, label in entry.labels.items() if label != code}
    cell = scan.find([name], lambda piece: np.isin(piece.numbers(piece.vocabulary.numbers()), codes)).words
    if cell and not entry.type:
        raise ValueError(
            f"A labelled value among numbers: {cell} (the labels are {listed(labelled.values(), 3)}). Use "
            f"{option('na', Placeholder('LABEL'))} if it stands for a missing value, or {option('numeric', name)}."
        )
    return [name] if cell else []
