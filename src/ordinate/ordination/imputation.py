"""Regularised iterative imputation (Josse and Husson): find a few axes, fill the holes from them, and repeat."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import cast

import numpy as np

from ordinate.data.encoding import Encoding
from ordinate.data.holes import holes_of
from ordinate.data.rows import UNLABELLED, Imputed, Rows
from ordinate.data.sums import Sums
from ordinate.linalg.anderson import Anderson
from ordinate.linalg.arrays import EPSILON, Mask, Vector, ratio
from ordinate.linalg.coded import numbers_of
from ordinate.linalg.completion import Completed, Imputer
from ordinate.linalg.eigen import SQUARE_PREFERRED
from ordinate.linalg.moments import Moments
from ordinate.linalg.tables import Dense
from ordinate.linalg.threads import threads_for
from ordinate.messages import DegenerateError, Message, Notice, Phrase, counted, joined, listed, named
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.progress import progress

MOST_STEPS = 1_000


@dataclass(frozen=True)
class Imputation:
    """How a method fills its holes."""

    coding: Callable[[Triplet], Triplet]
    """The method's own metric on its active columns."""
    active: Callable[[Encoding], Mask]
    """The frame's columns that may have holes."""
    count: int | None
    tolerance: float = 1e-10

    def gaps(self, encoding: Encoding) -> Mask:
        return encoding.gaps() & self.active(encoding)[encoding.sources]

    def completed(self, rows: Rows, others: Sums | None = None, reasons: Iterable[Notice] = ()) -> Rows:
        """With their holes filled. `others` are the sums of more rows, all complete."""
        encoding, gaps = rows.encoding, self.gaps(rows.encoding)
        holes = holes_of(rows, gaps)
        table = Completed.of(rows.table, _first_values(rows, holes, gaps), holes, encoding.variable_of)
        with threads_for(len(gaps)):
            steps = _Refilling(replace(rows, table=table), others)
            start = _observed_means(steps.triplet(table.imputer), table, rows.masses)
            imputer, has_converged = self._iterated(start, steps.triplet)
        known = (rows.masses, steps.moments) if steps.moments else None
        imputed = Imputed(imputer, (*reasons, *_notices(table.holes, rows, others, imputer, has_converged)))
        return replace(rows, table=replace(table, imputer=imputer, known=known), imputed=imputed)

    def _iterated(self, imputer: Imputer, triplet_of: Callable[[Imputer], Triplet]) -> tuple[Imputer, bool]:
        probe, earlier = np.random.default_rng(0).normal(size=len(imputer.centre)), np.inf
        for _ in progress("Imputing", iter(range(MOST_STEPS))):
            coded = _with_even_factors(self.coding(triplet_of(imputer)))
            shift = (coded.covariance.centre - imputer.centre) * coded.scale
            axes = coded.axes(self.count and self.count + 1)
            used, imputer = imputer, self.imputer(axes, imputer.gaps)
            # What the fit makes of one fixed row shows any change in the holes, whatever the signs of the axes.
            state = imputer.vectors @ (probe @ imputer.vectors / (1 + imputer.penalties))
            spread = np.sqrt(axes.values[0])
            rounding = 100 * EPSILON * np.abs(imputer.centre * imputer.scale).max() / spread  # Far from the origin.
            if max(np.abs(state - earlier).max(), np.abs(shift).max() / spread) < max(self.tolerance, rounding):
                return used, True
            earlier = state
        return used, False

    def imputer(self, axes: Axes, gaps: Mask) -> Imputer:
        """The noise is s = min(l_(k+1), n p / min(p, n - 1) * (sum of l beyond k) / ((n - 1 - k) (p - k)))."""
        triplet, n = axes.triplet, axes.triplet.sums.size.individuals
        encoding, active = triplet.sums.encoding, triplet.scale > 0
        p = active.sum() - len(np.unique(encoding.sources[active & encoding.is_level]))
        k = int(
            max(0, min(self.count or p, len(np.unique(encoding.sources[active])) - 1, n - 2, axes.vectors.shape[1]))
        )
        values, beyond = axes.values[:k], max(axes.total - axes.values[:k].sum(), 0.0)
        noise = min([*axes.values[k : k + 1], n * p / min(p, max(n - 1, 1)) * beyond / max((n - 1 - k) * (p - k), 1)])
        kept = np.flatnonzero(values > noise * (1 + 1e-9))
        penalties = noise / (values[kept] - noise)
        return Imputer(triplet.covariance.centre, triplet.scale, axes.vectors[:, kept], penalties, gaps)


class _Refilling:
    """Gives the triplet of the rows under each imputer, or one further on the way. Complete rows are summed once."""

    def __init__(self, rows: Rows, others: Sums | None) -> None:
        assert isinstance(rows.table, Completed)
        table, width = rows.table, rows.table.shape[1]
        self.rows = replace(rows, codes=np.zeros(len(rows), np.int8), classes=UNLABELLED, target=None, observed={})
        self.table, raw = table, replace(self.rows, table=table.table)
        self.sums, self.moments = Sums.counting(raw), cast("Moments | None", None)
        self.anderson: Anderson | None = None
        is_wide = width > min(SQUARE_PREFERRED, max(len(rows), 200))
        self.is_wide = is_wide and others is None and not rows.encoding.needs_square
        if self.is_wide:
            return
        has_holes = table.holes.any(axis=1)
        complete, incomplete = np.flatnonzero(~has_holes), np.flatnonzero(has_holes)
        self.complete = [Sums.of(raw.take(complete)).total] if len(complete) else []
        self.open = [table.condensed(incomplete, rows.masses)] if len(incomplete) else []
        self.others = [others.total.widened(rows.encoding.positions(others.encoding), width)] if others else []
        self.sums = replace(self.sums, size=self.sums.size + others.size) if others else self.sums

    def triplet(self, imputer: Imputer) -> Triplet:
        if self.is_wide:
            return Triplet.of(self.sums, replace(self.rows, table=replace(self.table, imputer=imputer)))
        filled = [replace(table, imputer=imputer).moments(imputer.centre, masses) for table, masses in self.open]
        self.moments = reduce(add, filled + self.complete)
        total = reduce(add, self.others, self.moments)
        if self.anderson:
            total = self.anderson.after(total)
        elif imputer.scale.any():  # The first step has found which columns take part.
            self.anderson = Anderson(total, imputer.scale > 0, self.sums.encoding.is_level)
        return Triplet.of(replace(self.sums, moments=(total,)))


def _first_values(rows: Rows, holes: Mask, gaps: Mask) -> Imputer:
    """What fills a missing number with its column's first value, which lies among the others."""
    centre, zeros, width = np.zeros(len(gaps)), np.zeros(len(gaps)), len(rows.encoding.numeric)
    if isinstance(numbers := numbers_of(rows.table), Dense):
        centre[:width] = np.nan_to_num(numbers.values[holes[:, :width].argmin(axis=0), np.arange(width)])
    return Imputer(centre, zeros, np.zeros((len(gaps), 0)), zeros[:0], gaps)


def _observed_means(filled: Triplet, table: Completed, masses: Vector | None) -> Imputer:
    """The start: each hole at the mean of the values that its column has."""
    sums, encoding = filled.sums, filled.sums.encoding
    missing = table.holes.sum(axis=0) if masses is None else masses @ table.holes
    present = (1 - missing / (sums.total.weight if sums.moments else sums.by_class[1].sum()))[table.variable_of]
    if len(empty := np.unique(encoding.sources[present < 1e-12])):
        raise DegenerateError(f"Column {listed(encoding.columns.index[empty])} has no value at all. Leave it out.")
    return replace(
        table.imputer, centre=table.imputer.centre + (filled.covariance.centre - table.imputer.centre) / present
    )


def _with_even_factors(triplet: Triplet) -> Triplet:
    """Fractions of answers vary less than answers do, so each factor gets back the largest eigenvalue that it had."""
    encoding, centre = triplet.sums.encoding, triplet.covariance.centre
    if (negative := encoding.is_level & (centre < -1e-12)).any():
        raise DegenerateError.of(
            "Imputing gave {} a share below zero. Merge so rare a category, or lower {option:n_components}.",
            listed(encoding.labels[negative]),
        )
    factors = np.ones(len(centre))
    for source in np.unique(encoding.sources[encoding.gaps() & (np.abs(centre) < 1e-12)]):
        if (levels := (encoding.sources == source) & (triplet.scale > 0)).any():
            factors[levels] = triplet.covariance.largest_eigenvalue(ratio(levels, np.sqrt(np.abs(centre)))) ** -0.5
    return triplet.rescaled(factors)


def _notices(holes: Mask, rows: Rows, others: Sums | None, imputer: Imputer, has_converged: bool) -> Iterator[Notice]:
    encoding, height = rows.encoding, len(rows) + (0 if others is None else others.size.rows)
    names = encoding.columns.index.to_numpy()[np.concatenate([encoding.numeric, encoding.categorical])]
    counts, variables = holes.sum(axis=0), len(np.unique(encoding.sources[imputer.scale > 0]))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    names, counts = names[order], counts[order]
    where = joined(
        ", ", (Message.of("{} ({:,})", named([name]), n) for name, n in zip(names[:10], counts, strict=False))
    )
    more = f" and {len(counts) - 10:,} more" if len(counts) > 10 else ""
    share = counts.sum() / (height * max(variables, len(counts)))
    how_much = (
        f"{counted(counts.sum(), 'missing value')} ({share:.1%} of all) in {holes.any(axis=1).sum():,} of "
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
    if not has_converged:
        yield Notice(
            "not_converged",
            Message.of(
                "The imputation did not converge in {:,} steps, so the results are approximate. Lower "
                "{option:n_components}, or leave out the emptiest columns.",
                MOST_STEPS,
            ),
            warns=True,
        )
