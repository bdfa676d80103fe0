"""Columns of numbers: the file's decimal mark, units, and words that stray among them."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from ordinate.doubts import Choice, as_categories, ask, leaving_out, likewise
from ordinate.messages import InputError, Option, counted, listed, quoted
from ordinate.reading.cells import OPEN_ENDED, Kind, meaning
from ordinate.reading.chunks import Piece
from ordinate.reading.options import Options
from ordinate.reading.scan import FoundCell, Scan
from ordinate.reading.tally import Tally, Type

_MOST_WORDS = 20  # More different words than this are no markers of gaps.


def decimal_mark(scan: Scan, names: Collection[str], usual: str | None = None) -> str:
    """Give the mark that these columns' numbers prove, or else that of the rest of the file, or the `usual` one."""
    if scan.options.decimal:
        return scan.options.decimal
    point, comma, either = (_columns_with(scan, names, kind) for kind in (Kind.POINT, Kind.COMMA, Kind.EITHER))
    if point and comma:
        cells, fewer = (scan.cell(point[0], Kind.POINT), scan.cell(comma[0], Kind.COMMA)), min(comma, point, key=len)
        question = f"The numbers follow two conventions: {cells[0]}, but {cells[1]}. Correct one of them."
        raise ask("two_decimal_marks", question, fewer, as_categories(fewer), leaving_out(fewer))
    if either and not (point or comma):
        numeric = [name for name, tally in scan.tallies.items() if tally.type is Type.NUMBERS]
        point, comma = (_columns_with(scan, numeric, kind) for kind in (Kind.POINT, Kind.COMMA))
        if bool(point) == bool(comma) and not usual and not _have_three_decimals(scan, either):
            cell = scan.cell(either[0], Kind.EITHER)
            question = (
                f"Cannot tell a decimal mark from a thousands mark: {cell}, and either reading fits the whole file."
            )
            marks = [
                Choice("A point marks decimals", {"decimal": "."}),
                Choice("A comma marks decimals", {"decimal": ","}),
            ]
            # Among counts, 2.336 is more likely in the thousands.
            is_grouped = (
                scan.options.holds == "counts" and scan.tallies[either[0]].cells["text"].str.contains(r"\.").any()
            )
            raise ask("decimal_mark", question, either, *(marks[::-1] if is_grouped else marks))
    if bool(point) == bool(comma):
        return usual or "."
    mark, proof, kind = (",", comma[0], Kind.COMMA) if comma else (".", point[0], Kind.POINT)
    if grouped := [name for name in either if _look_grouped(scan.tallies[name], mark)]:
        question = (
            f"The numbers may follow two conventions: {scan.cell(proof, kind)}, but "
            f"{scan.cell(grouped[0], Kind.EITHER)} beside whole numbers. If those are thousands, remove their marks."
        )
        decimals = Choice("They are decimals too", {"decimal": mark})
        raise ask("two_decimal_marks", question, grouped, leaving_out(grouped), decimals)
    return mark


def _look_grouped(tally: Tally, mark: str) -> bool:
    """Tell whether a column has such numbers as 800 and 1.250. No format of decimals writes both."""
    if tally.counts[Kind.POINT] or tally.counts[Kind.COMMA] or not tally.counts[Kind.PLAIN]:
        return False
    ends_in_zero = tally.cells.filter(kind=Kind.EITHER)["text"].str.contains(rf"[{mark}]\d\d0").any()
    return ends_in_zero and (tally.cells.filter(kind=Kind.PLAIN)["number"].abs() >= 10).any()


def _have_three_decimals(scan: Scan, names: list[str]) -> bool:
    """Tell whether every number has a point before its last three digits. In CSV, that is a fixed format."""
    tallies = [scan.tallies[name] for name in names]
    if scan.contents.separator != "," or scan.options.holds == "counts" or sum(one.numbers for one in tallies) < 10:
        return False
    return all(
        one.counts[Kind.EITHER] == one.numbers and not one.cells["text"].str.contains(",").any() for one in tallies
    )


def _columns_with(scan: Scan, names: Iterable[str], kind: Kind) -> list[str]:
    return [name for name in names if scan.tallies[name].counts[kind]]


def stray_words(scan: Scan, names: Sequence[str], are_counts: bool = False) -> InputError:
    """Make the doubt about the words among the numbers of the first of these columns, and of those like it."""
    tallies, first = scan.tallies, names[0]
    line, cell, word = _first_word(scan, first)
    if scan.options.decimal and meaning(word, Options()).kind.is_number:
        return InputError.of("Not a number with {}: {}.", Option("decimal", scan.options.decimal), cell)
    kind = _kind_of_stray(scan, first)
    if kind == "stray_words" and tallies[first].entry.type == "numbers" and not tallies[first].numbers:
        template = "Column {} holds only words, such as {}, whose order is not known. Score each, as in {}."
        return InputError.of(
            template, quoted(first), listed(tallies[first].words, 3), Option("recode", f"{first}={word}->1")
        )
    alike = [name for name in names if _kind_of_stray(scan, name) == kind]
    if kind == "open_ended":
        question = f"An open-ended value among numbers: {cell}.{likewise(alike)}"
        as_bounds = Choice(f"Read {quoted(word)} as the number in it", {"numeric": alike})
        return ask(kind, question, alike, as_bounds, as_categories(alike), leaving_out(alike))
    more = f" ({counted(count, 'cell')} of text in all)" if (count := tallies[first].counts[Kind.WORD]) > 1 else ""
    is_whole_row = any(_first_word(scan, other).line == line for other in names[1:6])
    remedy = (
        "If a heading or a second table starts there, remove it." if is_whole_row else "Correct it if it is a slip."
    )
    words = list(dict.fromkeys(word for name in alike for word in tallies[name].words))
    as_gaps = Choice(f"Read {listed(words, 3)} as missing, in every column", {"na": words})
    as_measured = Choice("These are measurements, whose gaps can be imputed", {"analysis": "pca", "na": words})
    are_few = len(words) <= _MOST_WORDS
    may_be_codes = not are_few or all(_may_be_codes(tallies[name]) for name in alike)
    return ask(
        kind,
        f"Text among numbers: {cell}{more}.{likewise(alike)} {remedy}",
        alike,
        Choice("The column labels the rows", {"index": first}) if kind == "stray_labels" else None,
        as_gaps if are_few and not are_counts else None,
        as_categories(alike) if may_be_codes else None,
        leaving_out(alike),
        as_measured if are_few and are_counts else None,
    )


def _may_be_codes(tally: Tally) -> bool:
    return tally.are_codes and 2 * tally.variety[0] <= tally.filled


def _kind_of_stray(scan: Scan, name: str) -> str:
    tally = scan.tallies[name]
    if all(map(OPEN_ENDED.fullmatch, tally.words)):
        return "open_ended"
    may_label = name == next(iter(scan.tallies)) and tally.whole and tally.variety[0] > 0.9 * tally.variety[1]
    return "stray_labels" if may_label else "stray_words"


def _first_word(scan: Scan, name: str) -> FoundCell:
    return scan.find([name], lambda piece: piece.has_kind(Kind.WORD))


def refuse_negative(scan: Scan, name: str, decimal: str) -> None:
    if cell := scan.find([name], lambda piece: piece.numbers(piece.vocabulary.numbers(decimal)) < 0).words:
        raise InputError(f"A weight or count cannot be negative: {cell}. Correct it, or remove the row.")


def unit_of(scan: Scan, name: str) -> str:
    """Give the unit typed beside a column's numbers, which must be the same for all."""
    if len(units := scan.tallies[name].units) < 2:
        return next(iter(units), scan.tallies[name].entry.unit)

    def example(unit: str) -> FoundCell:
        def has_it(piece: Piece) -> np.ndarray:
            words = piece.vocabulary
            return np.isin(piece.codes, words.figures[(words.units == unit) & words.readings.any(axis=0)])

        return scan.find([name], has_it)

    one, other, *_ = sorted(map(example, units))
    raise InputError(f"The units of a column differ: {one.words}, but {other.words}. Write every value in one unit.")


def labelled_numbers(scan: Scan, names: Iterable[str]) -> list[str]:
    """Give the columns of numbers in which a labelled code occurs.

    Such a code may stand for "refused", so there is a doubt unless the column is declared to hold numbers.
    """

    def first_code(name: str) -> str:
        codes = [float(code) for code in scan.tallies[name].entry.labels]
        return scan.find([name], lambda piece: np.isin(piece.numbers(piece.vocabulary.numbers()), codes)).words

    cells = {name: cell for name in names if scan.tallies[name].entry.labels and (cell := first_code(name))}
    if unclear := [name for name in cells if not scan.tallies[name].entry.type]:
        pairs = (pair for name in unclear for pair in scan.tallies[name].entry.labels.items())
        labels = list(dict.fromkeys(label for code, label in pairs if label != code))
        raise ask(
            "labelled_numbers",
            f"A labelled value among numbers: {cells[unclear[0]]}.{likewise(unclear)}",
            unclear,
            Choice(f"Read {listed(labels, 3)} as missing, in every column", {"na": labels}),
            Choice("Take the codes as numbers", {"numeric": unclear}),
        )
    return list(cells)
