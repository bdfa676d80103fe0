"""The rows that meet conditions such as `region=north,east`, `region!=south` and `age>=18`."""

import operator
import re
from collections.abc import Callable, Sequence

import numpy as np

from ordinate.data.categories import MISSING, TICKED
from ordinate.linalg.arrays import Mask, compact
from ordinate.messages import InputError, Message, Option, Private, counted, listed, quoted, suggestion
from ordinate.reading.cells import Kind
from ordinate.reading.chunks import Chunk, Piece
from ordinate.reading.editing import as_number, places_among
from ordinate.reading.numbers import decimal_mark
from ordinate.reading.questionnaire.batteries import batteries_of
from ordinate.reading.recoding import cell_texts, columns_and_rest, several
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Type

MARKS = "!=|<=|>=|==|=|<|>"
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DATE = r"^\d{4}-\d\d"


def filtered(scan: Scan, unrecoded: Scan, conditions: Sequence[str], index: str | None) -> Scan:
    """Give the scan of the rows that meet every condition. An answer may be named as it was before recoding too.

    The column that labels the rows is found before, since the filter may take away the evidence for it.
    """
    kept = np.ones(scan.rows, bool)
    for condition in conditions:
        names, mark, given = columns_and_rest(condition, scan, MARKS)
        for name in names:
            if mark in _COMPARISONS:
                kept &= _compared(scan, name, mark, given)
            else:
                has_it = _among(scan, unrecoded, name, given)
                kept &= ~has_it & ~_are_gaps(scan, name) if mark == "!=" else has_it
    if not kept.any():
        raise InputError.of("No row meets all of {}. Each {option:where} must hold at once.", listed(conditions))
    lines = np.concatenate([chunk.lines for chunk in scan.chunks()])[kept]

    def change(chunk: Chunk) -> Chunk:
        start, stop = np.searchsorted(lines, [chunk.lines[0], chunk.lines[-1] + 1])
        return chunk.take(np.searchsorted(chunk.lines, lines[start:stop]))

    rest = scan.rewritten(change, {}, index=scan.tallies[index].position if index else scan.contents.index)
    rest.numbering = compact(np.flatnonzero(kept) + 1, scan.rows)
    which = " and ".join(conditions)
    is_private = any(names_people(scan, condition, MARKS) for condition in conditions)
    words = Private(f"with {which}", "that the filter keeps") if is_private else f"with {which}"
    rest.remarks.insert(0, Message.of("took the {:,} of {} {}", rest.rows, counted(scan.rows, "row"), words))
    return rest


def names_people(scan: Scan, text: str, marks: str = "=") -> bool:
    """Tell whether an option's text may quote an individual, because few rows share each value of its column."""
    names, mark, _ = columns_and_rest(text, scan, marks)
    varieties = (scan.tallies[name].variety for name in names if name not in scan.boxes)
    return mark not in _COMPARISONS and any(count >= 10 and cells < 10 * count for count, cells in varieties)


def _rows_where(scan: Scan, name: str, test: Callable[[Piece], Mask]) -> Mask:
    return np.concatenate([test(chunk.column(scan.tallies[name].position))[0] for chunk in scan.chunks()])


def _with_texts(scan: Scan, name: str, texts: Sequence[str]) -> Mask:
    return _rows_where(scan, name, lambda piece: places_among(piece, texts) >= 0)


def _are_gaps(scan: Scan, name: str) -> Mask:
    tally = scan.tallies[name]
    kinds = [Kind.UNKNOWN] if tally.is_tick else [Kind.UNKNOWN, Kind.BLANK]
    kinds += [] if tally.type is Type.ANSWERS else [Kind.DASH, Kind.MARKER]
    unmarked = _rows_where(scan, name, lambda piece: piece.has_kind(*kinds))
    return unmarked | _with_texts(scan, name, ["NA"])


def _among(scan: Scan, unrecoded: Scan, name: str, given: str) -> Mask:
    """Give the rows that have one of the answers in a list. Of several in a cell, one is enough."""
    tally = scan.tallies[name]
    boxes = {scan.tallies[box].entry.box["option"].casefold(): box for box in scan.boxes.get(name, ())}
    known = [*boxes] or [*tally.entry.labels.values()] or [*tally.answers]

    def with_answer(answer: str) -> Mask:
        if answer in (MISSING, ""):
            return _are_gaps(scan, name)
        if box := boxes.get(answer.casefold()):
            return _with_texts(scan, box, [TICKED])
        for table in (scan, unrecoded):
            if (rows := _with_texts(table, name, cell_texts(table.tallies[name], answer))).any():
                return rows
        hint = "" if tally.type is Type.NUMBERS and not tally.are_codes else suggestion(answer, {*known} - {answer})
        raise InputError.of("No row has {} in {}, as {option:where} asks. {}", quoted(answer), quoted(name), hint)

    return np.asarray(np.any([with_answer(answer) for answer in several(given, known)], axis=0))


def _compared(scan: Scan, name: str, mark: str, given: str) -> Mask:
    """Mark the rows that pass a comparison. A gap passes none, and nor does a code that is no rating."""
    tally, compare = scan.tallies[name], _COMPARISONS[mark]
    if re.match(_DATE, given) and not tally.numbers:

        def by_date(piece: Piece) -> Mask:
            texts = piece.vocabulary.texts
            passes = compare(texts.str.head(len(given)), given) & texts.str.contains(_DATE)
            return np.asarray(passes.to_numpy()[piece.codes])

        return _rows_where(scan, name, by_date)
    bound = as_number(next(iter(cell_texts(tally, given)), ""))
    if np.isnan(bound) or 2 * tally.numbers <= tally.counts[Kind.WORD] or not tally.numbers:
        template = "{} compares numbers or dates, and cannot compare {} with {}. List the answers to keep, as in {}."
        example = Option("where", f"{name}={','.join([*(tally.entry.labels.values() or tally.answers)][:2])}")
        raise InputError.of(template, quoted(mark), quoted(name), quoted(given), example)
    decimal, battery = decimal_mark(scan, [name]), batteries_of(scan).get(name)

    def by_number(piece: Piece) -> Mask:
        return np.asarray(compare(piece.numbers(piece.vocabulary.numbers_and_bounds(decimal)), bound))

    unrated = [code for code, is_sure in battery.off_scale.items() if is_sure] if battery else []
    return _rows_where(scan, name, by_number) & ~_with_texts(scan, name, unrated)
