"""Rows and columns of totals, which are no part of a table of counts."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.linalg.arrays import Matrix, Vector
from ordinate.linalg.tables import dense
from ordinate.messages import Message, Notice, joined, named

_TOTAL = re.compile(
    r"\W*(all|all (respondents|adults|cases)|base|ensemble|overall|σ|∑|margins?|合计|合計|总计|計|итого|всего)\W*"  # noqa: RUF001
    r"|(.*[\W_])?((grand|row|col|column)?(totals?|sums?)|totaal|totale|totalt|totaux|summe|summa|somme|suma|soma"
    r"|(ins)?gesamt\w*|razem|celkem|yhteensä|toplam)([\W_].*)?",
    re.IGNORECASE | re.DOTALL,
)
_NET = re.compile(r"\bNET\b|(?i:^\W*net\W*$|^net ?:|\(net\))")
_COVERS = re.compile("tot|net|sum|gesamt", re.IGNORECASE)
_MOST_SUSPECTS = 200
_FEWEST_SUMS = 8
_LONGEST_RUN = 30


def says_total(label: Hashable) -> bool:
    return _TOTAL.fullmatch(_text(label)) is not None


def adds_up(values: Vector, others: Vector, count: int, *, closely: bool = False) -> bool:
    """Whether `values` are `others`, the sum of `count` rows or columns, within the rounding that their digits show.

    Small counts are within rounding of almost anything, so `closely` allows no more than 2% either.
    """
    gaps = np.abs(values - others) - 1e-6 * np.abs(values)
    if count < 2 or not values.any() or gaps.max() > (count + 1) / 2 or gaps.max() > values.max() / 4:
        return False
    allowed = (count + 1) / 2 * last_digit(np.concatenate([values, others]))
    return bool((gaps <= (np.minimum(allowed, 0.02 * values) if closely else allowed)).all())


@dataclass(frozen=True)
class Edge:
    """A row or column with a text label, which may be a total."""

    noun: str
    position: int
    label: Hashable
    is_named: bool
    is_sum: bool


def edges(noun: str, table: Matrix | sparse.sparray, labels: pd.Index, sums: list[tuple[Vector, int]]) -> list[Edge]:
    """The last and first of the rows that have these `labels`. Each of `sums` is a total and its number of rows."""
    found = []
    for position, label in ((len(labels) - 1, labels[-1]), (0, labels[0])):
        if _text(label) and table.shape[0] > 1:
            values = dense(table[[position]])[0].astype(np.float64)
            named = says_total(label)
            is_sum = any(adds_up(values, total - values, count - 1, closely=not named) for total, count in sums)
            found.append(Edge(noun, position, label, named, is_sum))
    return found


def judge_margins(rows: list[Edge], columns: list[Edge], inner: list[Edge]) -> tuple[list[Edge], list[Notice]]:
    """The rows and columns to drop, first, last or `inner`, and a notice of each decision."""
    both_add_up = any(edge.is_sum for edge in rows) and any(edge.is_sum for edge in columns)
    dropped: list[Edge] = []
    for side in (rows, columns):
        sums = [edge for edge in side if edge.is_sum and (edge.is_named or both_add_up)]
        if sums:
            dropped.append(max(sums, key=lambda edge: edge.is_named))
    by_place = {(edge.noun, edge.position): edge for edge in dropped + [edge for edge in inner if edge.is_sum]}
    kept = [edge for edge in rows + columns + inner if (edge.noun, edge.position) not in by_place]
    notices = [_kept_total(edge) for edge in kept if edge.is_named or edge.is_sum]
    if dropped := list(by_place.values()):
        names = joined(" and ", (Message.of("{} {}", edge.noun, named([edge.label])) for edge in dropped))
        template = "Left out as totals: {}. To analyse them too, set {option:margins=keep}."
        notices.insert(0, Notice.of("totals", template, names, warns=True))
    return dropped, notices


def subtotals(noun: str, table: Matrix | sparse.sparray, totals: Vector, labels: pd.Index) -> list[Edge]:
    """The labelled rows of `table` that cover others, wherever they are, and the inner ones that are only named so.

    Such a row is the sum of those just before or after it, and has too many large counts to be so by chance. Or it is
    named as a total or a net, and is nowhere smaller than any other.
    """
    if labels.inferred_type not in ("string", "mixed") or len(labels) < 3:
        return []
    texts = labels.tolist() if labels.inferred_type == "string" else map(_text, labels.tolist())
    is_named = np.array([bool(_COVERS.search(text)) and _says_cover(text) for text in texts])
    ends, found = np.append(0, np.cumsum(totals)), set()
    before = np.searchsorted(ends, ends[:-1] - totals * (1 + 1e-9)), np.arange(len(totals))
    after = np.arange(len(totals)) + 1, np.searchsorted(ends, ends[1:] + totals * (1 + 1e-9), "right") - 1
    for starts, stops in (before, after):
        suspects = (
            (stops - starts > 1) & ((totals >= 20) | is_named) & np.isclose(ends[stops] - ends[starts], totals, 1e-9, 0)
        )
        for at in np.flatnonzero(suspects)[np.argsort(-totals[suspects])[:_MOST_SUSPECTS]]:
            row, run = dense(table[[at]])[0], slice(starts[at], stops[at])
            # Chance matches a count of n about once in 2 sqrt(n) times.
            is_telling = is_named[at] or (1 + np.log2(row[row >= 5]) / 2).sum() > 12 + np.log2(len(totals))
            if is_telling and np.count_nonzero(totals[run]) > 1 and np.allclose(table[run].sum(axis=0), row, 1e-9, 0):
                found.add(int(at))
    if is_named.any() and (~is_named).sum() > 1:
        largest = dense(table[np.flatnonzero(~is_named)].max(axis=0)).ravel()
        found |= {int(at) for at in np.flatnonzero(is_named) if (dense(table[[at]]) >= largest).all()}
    # In a vocabulary, "total" and "net" are words like any other.
    places = sorted({*found, *(np.flatnonzero(is_named[1:-1]) + 1 if len(labels) <= _MOST_SUSPECTS else ())})
    return [Edge(noun, int(at), labels[at], bool(is_named[at]), at in found) for at in places if _text(labels[at])]


def _says_cover(text: str) -> bool:
    return says_total(re.sub("(?i)sub-?total", "total", text)) or _NET.search(text) is not None


def _kept_total(edge: Edge) -> Notice:
    sign = "is the sum of the others" if edge.is_sum else "is named like a total, but is not the sum of the others"
    template = "The {} {} {}. It was kept: remove it if it is a total."
    return Notice.of("kept_total", template, edge.noun, named([edge.label]), sign, warns=True)


def _text(label: Hashable) -> str:
    """What a label says. In a cross-tabulation by several variables, its first part names a total."""
    first = label[0] if isinstance(label, tuple) and label else label
    return first if isinstance(first, str) else ""


def totals_among(columns: Matrix) -> list[int]:
    """The columns, given one a line, that are the sum of all the others or of those just before or after them.

    The sum must hold on every complete row, to rounding, and take too many different values to do so by chance.
    """
    columns = columns[:, np.isfinite(columns).all(axis=0)]
    if columns.shape[1] < _FEWEST_SUMS:
        return []
    ends, count = np.cumsum(np.vstack([np.zeros(columns.shape[1]), columns]), axis=0), len(columns)
    unit, found = last_digit(columns.ravel()), []
    rounding = 1e-9 * np.abs(ends).max() + 0.51 * unit * (unit < 1)
    for at, total in enumerate(columns):
        runs = [(start, at) for start in range(max(0, at - _LONGEST_RUN), at - 1)]
        runs += [(at + 1, stop) for stop in range(at + 3, min(count, at + 1 + _LONGEST_RUN) + 1)]
        starts, stops = np.array([*runs, (0, count)]).T if count <= _MOST_SUSPECTS else np.array([[0], [count]])
        holds_itself = ((starts <= at) & (at < stops))[:, None]
        errors = np.abs(ends[stops] - ends[starts] - holds_itself * total - total)
        is_sum = (errors <= rounding * np.sqrt(stops - starts + 1)[:, None]).all(axis=1)
        # A column that merely repeats another, beside ones that are nearly zero, is no total.
        if is_sum.any() and len(np.unique(total)) >= _FEWEST_SUMS:
            parts = np.delete(np.arange(count), at)
            parts = parts[(starts[is_sum][0] <= parts) & (parts < stops[is_sum][0])]
            found += [at] if (np.ptp(columns[parts], axis=1) > 10 * rounding).sum() > 1 else []
    return found


def last_digit(values: Vector) -> float:
    """The unit to which the values were rounded, or zero."""
    for decimals in range(7):
        scaled = values * 10**decimals
        if (np.abs(scaled - np.rint(scaled)) <= 1e-9 * np.abs(scaled)).all():
            return 10.0**-decimals
    return 0.0
