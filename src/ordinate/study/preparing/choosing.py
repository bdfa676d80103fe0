"""Which analysis suits a table, where the plan names none. The first rule that fits is taken."""

import math
import re
from dataclasses import dataclass

import numpy as np

from ordinate.doubts import Choice, ask
from ordinate.linalg.arrays import Vector
from ordinate.messages import Message, Option, Words, counted, listed, quoted
from ordinate.reading.cells import Kind
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Type
from ordinate.study.options.plan import ANALYSES
from ordinate.study.preparing.communities import holds_distances
from ordinate.study.preparing.constrained import name_terms
from ordinate.study.preparing.individuals import choose
from ordinate.study.table.columns import Columns
from ordinate.study.table.grids import grid_pattern
from ordinate.study.table.tastings import ask_if_tasting

_LONGEST_SCALE = 10
_FEW_ROWS = 30
_FREQUENCY = re.compile(r"n|freq(uency)?|counts?|abundance|anzahl|effectif", re.I)


@dataclass(frozen=True)
class Chosen:
    analysis: str
    reason: Words
    grid: str | None = None


@dataclass(frozen=True)
class _Numbers:
    """Each column's least and greatest value and its share of zeros, and the extremes of the rows' totals."""

    least: Vector
    greatest: Vector
    zeros: Vector
    totals: tuple[float, float]

    @classmethod
    def of(cls, scan: Scan, names: list[str]) -> "_Numbers":
        least, greatest, zeros = np.full(len(names), np.inf), np.full(len(names), -np.inf), np.zeros(len(names))
        totals = (np.inf, 0.0)
        for chunk in scan.chunks() if names else ():
            values = chunk.numbers(scan.positions(names), scan.options.decimal)
            values = np.nan_to_num(values) if scan.options.blank_as_zero else values
            least, greatest = np.fmin(least, np.fmin.reduce(values, 1)), np.fmax(greatest, np.fmax.reduce(values, 1))
            zeros += (values == 0).sum(axis=1)
            sums = np.nansum(values, axis=0)
            totals = min(totals[0], sums.min(where=sums > 0, initial=np.inf)), max(totals[1], sums.max())
        return cls(least, greatest, zeros / scan.rows, totals)


def chosen_analysis(columns: Columns) -> Chosen:
    """An option that only one analysis takes decides. Otherwise the columns do."""
    plan = columns.plan
    for name in plan.given():
        takers = [analysis for analysis in ANALYSES if name in ANALYSES[analysis].options]
        if len(takers) == 1:
            return Chosen(takers[0], Message.of("{} is given", Option(name)))
    if is_explained := bool(plan.constraints or plan.conditions):
        name_terms(columns)
    if reason := _why_distances(columns):
        return Chosen("dbrda" if is_explained else "pcoa", reason)
    if columns.matrix is not None:
        are_counts = columns.matrix.may_be_counts
        holds = "the matrix has no negative values" if are_counts else "the matrix holds signed or normalised values"
        return Chosen(("rda", "cca")[are_counts] if is_explained else ("pca", "ca")[are_counts], holds)
    extra = set(columns.named(plan.supplementary))
    if is_explained:
        columns.choose()
    else:
        choose(columns, list(extra))
        _ask_if_tallied(columns)
        ask_if_tasting(columns)
        columns.leave_out_bookkeeping()
        columns.without_names(columns.analysed)
    # A text that every row has, such as a source or a unit, says nothing of what the table is.
    extra |= {
        name
        for name in columns.of_type(Type.ANSWERS)
        if list(columns.tallies[name].answers.values()) == [columns.scan.rows]
    }
    active = [name for name in columns.analysed if name not in extra]
    answers = [name for name in active if name in columns.codes or columns.tallies[name].type is Type.ANSWERS]
    numbers = [name for name in active if name not in columns.codes and columns.tallies[name].type is not Type.ANSWERS]
    if is_explained:
        return _of_explained(columns, numbers)
    if grid := grid_pattern(columns.scan, active):
        return Chosen("ca", f"the columns are mostly a grid of ticks, {quoted(grid)}", grid)
    if not numbers:
        return Chosen("mca", "the columns all hold answers")
    return _of_numbers(columns, numbers, answers)


def _why_distances(columns: Columns) -> Words:
    """The reason to compare the rows by distances, or nothing."""
    plan = columns.plan
    if plan.distance or plan.save_table:
        return Message.of("{} is given", Option("distance" if plan.distance else "save_table"))
    if not all(name in ANALYSES["dbrda"].options for name in plan.given()):
        return ""
    if columns.content == "reads":
        return "the table holds sequence reads"
    return "the table is a square of distances" if holds_distances(columns) else ""


def _ask_if_tallied(columns: Columns) -> None:
    """One column of whole numbers beside answers may say how often each combination of them occurred."""
    answers, numbers = columns.of_type(Type.ANSWERS), columns.of_type(Type.NUMBERS)
    if len(answers) < 2 or len(numbers) != 1 or columns.weight or {*numbers} & {*columns.asked}:
        return
    is_complete = math.prod(columns.tallies[name].variety[0] for name in answers) == columns.scan.rows
    if columns.tallies[name := numbers[0]].whole and (is_complete or _FREQUENCY.fullmatch(name)):
        as_table = {"rows": answers[0], "columns": answers[1:], "counts": name}
        raise ask(
            "frequencies",
            f"Column {quoted(name)} seems to say how often each combination of the other columns occurred.",
            numbers,
            Choice("Cross the two others, and add it up", as_table) if len(answers) == 2 else None,
            Choice("Count each row so many times", {"weight": name, "weight_type": "frequency"}),
            Choice("It is a measurement", {"numeric": numbers}),
        )


def _shared_scale(columns: Columns, numbers: list[str]) -> tuple[int, int] | None:
    """The ends of the columns' scales, where all are ratings and some have a code beside them, such as 99."""
    batteries = [columns.batteries.get(name) for name in numbers]
    if columns.scan.rows < _FEW_ROWS or not all(battery and battery.scores for battery in batteries):
        return None
    scores = [score for battery in filter(None, set(batteries)) for score in battery.scores.values()]
    return (min(scores), max(scores)) if any(battery.off_scale for battery in filter(None, batteries)) else None


def _of_explained(columns: Columns, numbers: list[str]) -> Chosen:
    found, are_whole = _Numbers.of(columns.scan, numbers), all(columns.tallies[name].whole for name in numbers)
    if columns.plan.geometry is None and (found.least >= 0).all() and (are_whole or found.zeros.mean() >= 1 / 3):
        return Chosen("cca", "the constraints are to explain counts")
    return Chosen("rda", "the constraints are to explain numbers")


def _of_numbers(columns: Columns, numbers: list[str], answers: list[str]) -> Chosen:
    found, rows = _Numbers.of(columns.scan, numbers), columns.scan.rows
    is_count = np.array([columns.tallies[name].whole for name in numbers]) & (found.least >= 0)
    least, greatest = found.least.min(), found.greatest.max()
    if (scale := _shared_scale(columns, numbers)) is not None:
        is_count, (least, greatest) = np.full(len(numbers), scale[0] >= 0), scale
    if is_count.all() and rows >= _FEW_ROWS and least >= 1 and greatest <= _LONGEST_SCALE and not columns.scan.numeric:
        return Chosen("mca", f"the numbers are all whole and from 1 to {greatest:g}, as coded answers are")
    # The rows of a table of counts have no weights or waves, and its CA imputes nothing.
    may_be_counts = all(
        name in ANALYSES["ca"].options and name not in ("weight", "by") for name in columns.plan.given()
    )
    are_sparse_counts = is_count.sum() >= 10 and found.zeros[is_count].mean() >= 1 / 3
    # Ticks stay ticks, though an age or an income stands beside them.
    if answers and may_be_counts and are_sparse_counts and (found.greatest[is_count] > 1).mean() >= 1 / 4:
        others = [*answers, *(name for name, counts in zip(numbers, is_count, strict=True) if not counts)]
        raise ask(
            "counts_with_text",
            f"{is_count.sum():,} columns look like counts, with many zeros, but not {listed(others, 5)}.",
            others,
            Choice("Map the counts, and relate the rest to the map", {"analysis": "ca", "outside": others}),
            Choice("Map the counts alone", {"analysis": "ca", "exclude": others}),
            Choice("Analyse all the columns together", {"analysis": "famd"}),
        )
    if answers:
        return Chosen("famd", "the columns hold both numbers and answers")
    if not may_be_counts or least < 0:
        return Chosen("pca", "the columns hold measurements")
    if found.zeros.mean() >= 1 / 3 and not (is_count.all() and greatest == 1):
        return Chosen("ca", f"no number is negative and {found.zeros.mean():.0%} are zeros, as in a table of counts")
    if not is_count.all():
        return Chosen("pca", "the columns hold measurements")
    if rows < _FEW_ROWS:
        return Chosen("ca", f"the table holds whole numbers in only {counted(rows, 'row')}, as a table of counts does")
    has_names = columns.index is not None and columns.tallies[columns.index].type is Type.ANSWERS
    if has_names and found.totals[1] > 10 * found.totals[0] and greatest > 1:
        return Chosen("ca", "the labelled rows hold whole numbers whose totals differ over tenfold, as counts do")
    is_scale = greatest - least <= _LONGEST_SCALE
    are_unlike_counts = found.greatest.min() <= _LONGEST_SCALE or any(columns.tallies[name].gaps for name in numbers)
    if not is_scale and any(columns.tallies[name].counts[Kind.MARKER] for name in numbers):
        return Chosen("pca", "the columns hold numbers with missing values, which counts do not have")
    as_counts = Choice("They are counts", {"analysis": "ca"})
    as_scores = Choice("They are marks, ratings or measurements", {"analysis": "pca"})
    as_answers = Choice("They are codes of answers", {"analysis": "mca"})
    raise ask(
        "whole_numbers",
        f"The columns hold whole numbers from {least:,.0f} to {greatest:,.0f}. What are they?",
        numbers,
        *(
            (as_scores, as_answers if is_scale else None, as_counts)
            if is_scale or are_unlike_counts
            else (as_counts, as_scores)
        ),
    )
