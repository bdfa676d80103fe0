"""Notices on what distorts a map: a row or two, one column's units, missing answers, or constant columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ordinate.data.missing import never_together
from ordinate.data.rows import Rows
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, ratio
from ordinate.linalg.completion import Imputer
from ordinate.messages import Message, Notice, Phrase, Private, Words, counted, joined, named
from ordinate.ordination.points import Points, axis_name
from ordinate.ordination.triplet import Axes

_MOST_AXES = 5
_FEWEST_ROWS = 8
_SAMPLE = 1_000
_MOSTLY = 2 / 3
"""With less of an axis than this, rows are often only the far end of a gradient that the others show too."""
_WARNING_TIMES = 50
"""Spreads that differ a hundredfold pass this even in a small sample."""


def lone_rows(axes: Axes, deviations: Vector) -> Iterator[Notice]:
    """Report the axes that one or two rows make. That takes the rows, so a fit in chunks gets no such notice."""
    rows, centre = axes.triplet.rows, axes.triplet.covariance.centre
    if not isinstance(rows, Rows) or not len(deviations):
        return
    standard = ratio(axes.coefficients, deviations)[:, :_MOST_AXES]
    masses = np.ones(len(rows)) if rows.masses is None else rows.masses
    if len(rows) > 2 * _SAMPLE:
        # If two rows held half the variance, an even sample would show half of it, or far too much.
        sample = slice(None, None, len(rows) // _SAMPLE)
        scores = rows.table.take(np.arange(len(rows))[sample]).times(centre, standard)
        if (np.abs(np.log(np.maximum(masses[sample] @ scores**2 / masses[sample].sum(), 1e-9))) < 0.35).all():
            return
    scores = rows.table.times(centre, standard) if axes.scores is None else ratio(axes.scores, deviations)
    yield from lone_points(scores, masses / masses.sum(), rows.repeats)


def lone_points(
    standard: Matrix,
    masses: Vector,
    repeats: Vector | None = None,
    labels: pd.Index | None = None,
    fitted: Points | None = None,
) -> Iterator[Notice]:
    """Report each axis of which one or two rows make over half, with under a tenth of the mass.

    The rows are named only if `labels` are given.
    """
    if len(masses) < _FEWEST_ROWS:
        return
    each = masses if repeats is None else masses / np.maximum(repeats, 1)
    for axis, shares in enumerate(standard.T[:_MOST_AXES] ** 2 * each):
        if shares.max() <= 0.25:
            continue
        top = np.argpartition(-shares, 1)[:2]
        top = top[:1] if shares[top[0]] > 0.5 else top
        if shares[top].sum() > 0.5 and each[top].sum() < 0.1 and shares[top].min() > 0.15:
            # A constrained axis is made by the rows' fitted places, however far out their own places lie.
            made = shares[top].sum() if fitted is None else fitted.standard.to_numpy()[top, axis] ** 2 @ each[top]
            if made > 0.5:
                yield _lone_notice(axis, top, shares[top].sum(), min(made, shares[top].sum()) >= _MOSTLY, labels)


def _lone_notice(axis: int, rows: Codes, share: float, is_mostly: bool, labels: pd.Index | None) -> Notice:
    who: Words = counted(len(rows), "row")
    remedy: Words = Message.of("See the contributions in {}", Phrase("row_points", "the results' rows.csv"))
    if labels is not None:
        them = "it" if len(rows) == 1 else "them"
        who, remedy = Message.of("{}, labelled {}", who, named(labels[rows])), f"Try the map without {them}"
    if is_mostly:
        template = "{} is mostly {}, with {:.0%} of it, and says little of the others. {}."
        return Notice.of("lone_rows", template, axis_name(axis), who, share, remedy)
    return Notice.of("lone_rows", "{} gets {:.0%} of its variance from {}. {}.", axis_name(axis), share, who, remedy)


def dominant_units(axes: Axes, remedy: Words, may_warn: bool = False) -> Iterator[Notice]:
    """Report the axes that one unscaled column makes because its units are large.

    A method that leaves its columns unscaled by default `may_warn` too, of a deviation far above the others'.
    """
    variances = axes.triplet.covariance.variances
    for axis, shares in enumerate(axes.vectors.T**2):
        column = int(shares.argmax())
        others = np.delete(variances, column)[np.delete(axes.triplet.scale, column) > 0]
        if len(others) and shares[column] > 0.6 and variances[column] > 25 * (typical := np.median(others)):
            name = named([axes.triplet.sums.encoding.labels[column]])
            times = np.sqrt(variances[column]) / np.sqrt(typical)
            template = (
                "The units of {} dominate {}: it makes {:.0%} of it, with a deviation {:,.0f} times the other "
                "columns' median. If the columns have different units, use {}."
            )
            warns = may_warn and bool(times >= _WARNING_TIMES)
            yield Notice.of(
                "dominant_units", template, name, axis_name(axis), shares[column], times, remedy, warns=warns
            )


def dominant_gaps(entries: Matrix, remedy: str) -> list[Notice]:
    """Report an axis that missing answers make, from their entries in two eigenvectors. `remedy` is what is done."""
    shares = (entries**2).sum(axis=0)
    if shares.max(initial=0.0) <= 0.5:
        return []
    template = (
        "Missing answers would make {:.0%} of {}, so they {}. To map them as a category, set {option:missing=category}."
    )
    return [Notice.of("dominant_gaps", template, shares.max(), axis_name(int(shares.argmax())), remedy, warns=True)]


def empty_rows(count: int, labels: pd.Index | None = None) -> list[Notice]:
    """Report the rows that have no counts. They are individuals, so their `labels` are private."""
    words = f"Left out for having no counts: {counted(count, 'row')}"
    message = f"{words}." if labels is None else Private(Message.of("{} ({}).", words, named(labels)), f"{words}.")
    return [Notice("empty", message, warns=True)] if count else []


def constant_columns(names: pd.Index) -> list[Notice]:
    return [Notice.of("constant", "Constant, and so left out: {}.", named(names))] if len(names) else []


def imputed_values(missing: Mask, rows: Rows, others: Sums | None, imputer: Imputer) -> Iterator[Notice]:
    """Report how much was imputed and where. `others` are the sums of more rows, all complete."""
    encoding, height = rows.encoding, len(rows) + (0 if others is None else others.size.rows)
    names = encoding.columns.index.to_numpy()[np.concatenate([encoding.numeric, encoding.categorical])]
    if others is None and (pair := never_together(missing)):  # The other rows are complete.
        template = (
            "No row has both {} and {}, so their correlation is unknown, and the imputed values can only guess it. "
            "Analyse such columns apart."
        )
        yield Notice.of("never_together", template, *(named([names[at]]) for at in pair), warns=True)
    counts, variables = missing.sum(axis=0), len(np.unique(encoding.sources[imputer.scale > 0]))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    names, counts = names[order], counts[order]
    where = joined(
        ", ", (Message.of("{} ({:,})", named([name]), n) for name, n in zip(names[:10], counts, strict=False))
    )
    more = f" and {len(counts) - 10:,} more" if len(counts) > 10 else ""
    share = counts.sum() / (height * max(variables, len(counts)))
    how_much = (
        f"{counted(counts.sum(), 'missing value')} ({share:.1%} of all) in {missing.any(axis=1).sum():,} of "
        f"{counted(height, 'row')}, from {counted(len(imputer.penalties), 'axis', 'axes')}"
    )
    yield Notice.of("imputed", "Imputed {}: {}{}.", how_much, where, more)
    if len(mostly := names[counts > height / 2]):
        remedy = Phrase("fill it in", Message.of("use {option:blank_as_zero=True}"))
        template = (
            "Over half of {} is imputed, which makes the axes look stronger than they are. "
            "Leave out such a column or, if a gap means 0, {}."
        )
        yield Notice.of("mostly_imputed", template, named(mostly), remedy, warns=True)
