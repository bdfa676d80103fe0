"""Columns of numbers: the file's decimal mark, units, and words that stray among them."""

from collections.abc import Collection, Iterable

import numpy as np

from ordinate.messages import InputError, Message, Option, Words, counted, listed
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
        raise InputError.of(
            "The numbers follow two conventions: {}, but {}. Correct one of them, or use {option:categorical=COLUMN} "
            "if its column holds answers.",
            scan.cell(point[0], Kind.POINT),
            scan.cell(comma[0], Kind.COMMA),
        )
    if either and not (point or comma):
        numeric = [name for name, tally in scan.tallies.items() if tally.type is Type.NUMBERS]
        point, comma = (_having(scan, numeric, kind) for kind in (Kind.POINT, Kind.COMMA))
        if bool(point) == bool(comma) and not usual:
            raise InputError.of(
                "Cannot tell a decimal mark from a thousands mark: {}, and either reading fits the whole file. Use "
                "{option:decimal=.} if a point marks decimals, and {option:decimal=,} if a comma does.",
                scan.cell(either[0], Kind.EITHER),
            )
    return usual or "." if bool(point) == bool(comma) else "," if comma else "."


def _having(scan: Scan, names: Iterable[str], kind: Kind) -> list[str]:
    return [name for name in names if scan.tallies[name].counts[kind]]


def stray_word(scan: Scan, name: str, may_be_answers: bool = True) -> InputError:
    tally = scan.tallies[name]
    mixed = [other for other, found in scan.tallies.items() if found.type is Type.MIXED and other != name]
    line, cell, word = scan.find([name], _is_word)
    if scan.options.decimal and meaning(word, Options()).kind.is_number:
        return InputError.of("Not a number with {}: {}.", Option("decimal", scan.options.decimal), cell)
    if bound := OPEN_ENDED.fullmatch(word):
        return InputError.of(
            "An open-ended value among numbers: {}. Use {} to read it as {}, or {} to make each value a category.",
            cell,
            Option("numeric", name),
            bound[1],
            Option("categorical", name),
        )
    if any(scan.find([other], _is_word).line == line for other in mixed[:5]):
        return InputError.of(
            "Text among numbers: {}, and other columns have text there too. If a heading or a second table starts "
            "there, remove it. For a missing value, use {option:na=TEXT}.",
            cell,
        )
    more = f" ({counted(count, 'cell')} of text in all)" if (count := tally.counts[Kind.WORD]) > 1 else ""
    if name == next(iter(scan.tallies)) and tally.variety[0] > 0.9 * tally.variety[1]:
        otherwise: Words = Message.of("{} if the column labels the rows", Option("index", name))
    elif may_be_answers and scan.options.holds != "counts":
        otherwise = Message.of("{} if the column holds answers", Option("categorical", name))
    else:
        otherwise = Message.of("{} to leave the column out", Option("exclude", name))
    return InputError.of(
        "Text among numbers: {}{}. Correct it, or use {} if it stands for a missing value, or {}.",
        cell,
        more,
        Option("na", word),
        otherwise,
    )


def _is_word(piece: Piece) -> np.ndarray:
    return np.asarray(piece.vocabulary.kinds[piece.codes] == Kind.WORD)


def refuse_negative(scan: Scan, name: str, decimal: str) -> None:
    if cell := scan.find([name], lambda piece: piece.numbers(piece.vocabulary.numbers(decimal)) < 0).words:
        raise InputError(f"A weight or count cannot be negative: {cell}. Correct it, or remove the row.")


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
    raise InputError(f"The units of a column differ: {one.words}, but {other.words}. Write every value in one unit.")


def check_labels(scan: Scan, name: str) -> list[str]:
    """A label on one of many numbers may mark a code for "refused". Unless they are declared numbers, that is asked."""
    entry, codes = scan.tallies[name].entry, [float(code) for code in scan.tallies[name].entry.labels]
    labelled = {code: label for code, label in entry.labels.items() if label != code}
    cell = scan.find([name], lambda piece: np.isin(piece.numbers(piece.vocabulary.numbers()), codes)).words
    if cell and not entry.type:
        raise InputError.of(
            "A labelled value among numbers: {} (the labels are {}). Use {option:na=LABEL} if it stands for a missing "
            "value, or {}.",
            cell,
            listed(labelled.values(), 3),
            Option("numeric", name),
        )
    return [name] if cell else []
