"""Regularised iterative imputation (Josse and Husson): find a few axes, fill in missing values, and repeat."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
import pandas as pd

from ordinate.data.encoding import Encoding
from ordinate.data.missing import lacks_numbers_early, missing_cells
from ordinate.data.rows import UNLABELLED, Imputed, Rows
from ordinate.data.schema import Batch, Schema
from ordinate.data.sums import Sums
from ordinate.linalg.anderson import Anderson
from ordinate.linalg.arrays import EPSILON, Mask, Vector, ratio
from ordinate.linalg.coded import numbers_of
from ordinate.linalg.completion import Completed, Imputer, noise_variance
from ordinate.linalg.drawn import IncompleteRows
from ordinate.linalg.eigen import SQUARE_PREFERRED, WHOLE_SPECTRUM
from ordinate.linalg.moments import Moments
from ordinate.linalg.tables import Dense
from ordinate.linalg.threads import threads_for
from ordinate.messages import (
    DegenerateError,
    GapsError,
    Notice,
    Option,
    listed,
)
from ordinate.ordination.notices import dominant_gaps, imputed_values
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import GEOMETRIES, Axes, Triplet
from ordinate.progress import progress

MOST_STEPS = 1_000
_MOST_DRAWN_CELLS = 2**24


@dataclass(frozen=True)
class Imputation:
    """The step of a fit that decides whether to impute, does so, and leaves an imputer for new rows."""

    in_metric: Callable[[Triplet], Triplet]
    """Gives a triplet the method's own metric on its active columns."""
    active: Callable[[Encoding], Mask]
    """Marks the frame's columns that are imputed."""
    count: int | None
    is_automatic: bool
    """Whether missing answers stay categories, unless a number is missing too or they would dominate an axis."""
    off: Option
    """The setting that turns imputation off."""
    tolerance: float = 1e-10

    def gaps(self, encoding: Encoding, ticks_too: bool = False) -> Mask:
        return encoding.gaps(ticks_too) & self.active(encoding)[encoding.sources]

    def triplet(self, rows: Rows, triplet_of: Callable[[Rows], Triplet]) -> Triplet:
        """The triplet of the rows, which are imputed first if they need it."""
        if rows.imputed:
            return triplet_of(rows)
        reasons: list[Notice] = []
        if not lacks_numbers_early(rows) and (self.is_automatic or not self.gaps(rows.encoding).any()):
            with suppress(GapsError):  # Looking for gaps only after the sums show them spares sound data a pass.
                if not (reasons := self._reasons(triplet := triplet_of(rows))):
                    return triplet
        return triplet_of(self.completed(rows, reasons=reasons))

    def triplet_of_batches(self, batches: Iterable[Batch], schema: Schema, sums_of: Callable[[Rows], Sums]) -> Triplet:
        """The imputed triplet of rows that come a few at a time. Only the incomplete rows are held in memory."""
        sums: Sums | None = None
        held = []
        for batch in batches:
            if (rows := schema.rows(*batch, sums.encoding if sums else None)) is None:
                continue
            # A blank may be a box that was not ticked, but only all rows together can tell.
            is_incomplete = missing_cells(rows, self.gaps(rows.encoding, ticks_too=True)).any(axis=1)
            positions = np.arange(len(rows)) if rows.kept is None else np.flatnonzero(rows.kept)
            held.append([None if part is None else part.iloc[positions[is_incomplete]] for part in batch])
            if not is_incomplete.all():
                more = sums_of(rows.take(np.flatnonzero(~is_incomplete)))
                sums = sums + more if sums else more
        X, y, weights = (None if parts[0] is None else pd.concat(parts) for parts in zip(*held, strict=True))
        rows = schema.rows(X, y, weights, sums.encoding if sums else None)
        assert rows is not None
        rows = self.completed(rows.widened(sums.encoding.union(rows.encoding)) if sums else rows, sums)
        return replace(Triplet.of(sums + sums_of(rows) if sums else sums_of(rows)), imputed=rows.imputed)

    def with_imputer(self, fit: Ordination, triplet: Triplet, axes: Axes | None = None) -> Ordination:
        """Add the imputer of new rows to a result. `axes` are the triplet's principal axes, if they are known."""
        encoding = triplet.sums.encoding
        has_gaps_in_chunks = not isinstance(triplet.rows, Rows) and self.gaps(encoding).any()
        if triplet.imputed:
            imputer, fit = triplet.imputed.imputer, fit.adding(triplet.imputed.notices, details={"is_imputed": True})
        elif has_gaps_in_chunks and (not self.is_automatic or self._reasons(triplet)):
            raise GapsError.of(
                "The missing answers are to be imputed, which takes the rows, and they came in chunks. Use fit on all "
                "rows in memory, or set {} to make a gap a category.",
                self.off,
            )
        else:
            axes = axes or self.in_metric(triplet).axes(self.count and self.count + 1)
            imputer = self.imputer(axes, np.zeros(len(triplet.scale), dtype=bool))
        imputer = imputer.only(self.active(encoding)[encoding.sources])
        return replace(fit, projection=replace(fit.projection, imputer=imputer))

    def _reasons(self, triplet: Triplet) -> list[Notice]:
        """Say why missing answers cannot stay categories, if they cannot."""
        if not self.is_automatic or not (gaps := self.gaps(triplet.sums.encoding)).any():
            return []
        return dominant_gaps(self.in_metric(triplet).axes(2).vectors[gaps], "are imputed")

    def completed(self, rows: Rows, others: Sums | None = None, reasons: Iterable[Notice] = ()) -> Rows:
        """Impute the rows' missing values. `others` are the sums of more rows, all complete."""
        encoding, gaps = rows.encoding, self.gaps(rows.encoding)
        missing = missing_cells(rows, gaps)
        table = Completed.of(rows.table, _first_values(rows, missing, gaps), missing, encoding.variable_of)
        with threads_for(len(gaps)):
            steps = _Refilling(replace(rows, table=table), others)
            start = _observed_means(steps.triplet(table.imputer), table, rows.masses)
            imputer, has_converged = self._iterated(start, steps.triplet)
        known = (rows.masses, steps.moments) if steps.moments else None
        notices = [*reasons, *imputed_values(table.missing, rows, others, imputer)]
        if not has_converged:
            template = (
                "The imputation did not converge in {:,} steps, so the results are approximate. Lower "
                "{option:n_components}, or leave out the emptiest columns."
            )
            notices.append(Notice.of("not_converged", template, MOST_STEPS, warns=True))
        imputed = Imputed(imputer, tuple(notices))
        return replace(rows, table=replace(table, imputer=imputer, known=known), imputed=imputed)

    def triplet_of_draw(self, rows: Rows, geometry: str) -> Triplet | None:
        """Give the imputed triplet of one of many draws by compiled loops, or None if they cannot serve."""
        encoding, table = rows.encoding, rows.table
        if table.shape[1] > WHOLE_SPECTRUM or len(table) * table.shape[1] > _MOST_DRAWN_CELLS:
            return None
        values = table.values if isinstance(table, Dense) and table.divisors is None else table.minus(0.0)
        gaps, active = self.gaps(encoding), self.active(encoding)[encoding.sources]
        if gaps.any():
            values[missing_cells(rows, gaps)[:, encoding.variable_of]] = np.nan
        incomplete = IncompleteRows(values, rows.masses)
        if np.isnan(incomplete.means).any():
            return None
        if GEOMETRIES[geometry] == "numbers" and self.count:
            settings = geometry == "standardized", self.count, rows.individuals, self.tolerance, MOST_STEPS
            if moments := incomplete.settled(active, *settings):
                return Triplet.of(Sums.counting(rows, (moments,)))
        sums, acceleration = Sums.counting(rows), _Acceleration(encoding.is_level)
        latest = sums

        def triplet_of(imputer: Imputer) -> Triplet:
            nonlocal latest
            latest = replace(sums, moments=(incomplete.moments(imputer),))
            return Triplet.of(replace(sums, moments=(acceleration.after(latest.total, imputer),))).as_draw()

        with suppress(np.linalg.LinAlgError):
            self._iterated(Imputer.of_centre(incomplete.means, gaps), triplet_of)
            return Triplet.of(latest)
        return None

    def _iterated(self, imputer: Imputer, triplet_of: Callable[[Imputer], Triplet]) -> tuple[Imputer, bool]:
        probe, earlier = np.random.default_rng(0).normal(size=len(imputer.centre)), np.inf
        for _ in progress("Imputing", iter(range(MOST_STEPS))):
            coded = _with_even_factors(self.in_metric(_with_sound_shares(triplet_of(imputer))))
            shift = (coded.covariance.centre - imputer.centre) * coded.scale
            axes = coded.axes(self.count and self.count + 1)
            used, imputer = imputer, self.imputer(axes, imputer.gaps)
            # The fit of one fixed row shows any change in the imputed values, whatever the signs of the axes.
            state = imputer.vectors @ (probe @ imputer.vectors / (1 + imputer.penalties))
            deviation = np.sqrt(axes.values[0])
            rounding = 100 * EPSILON * np.abs(imputer.centre * imputer.scale).max() / deviation  # Far from the origin.
            if max(np.abs(state - earlier).max(), np.abs(shift).max() / deviation) < max(self.tolerance, rounding):
                return used, True
            earlier = state
        return used, False

    def imputer(self, axes: Axes, gaps: Mask) -> Imputer:
        """The noise is `noise_variance` or, if that is less, the first eigenvalue that is not used."""
        triplet, n = axes.triplet, axes.triplet.sums.size.individuals
        encoding, active = triplet.sums.encoding, triplet.scale > 0
        p = active.sum() - len(np.unique(encoding.sources[active & encoding.is_level]))
        k = int(
            max(0, min(self.count or p, len(np.unique(encoding.sources[active])) - 1, n - 2, axes.vectors.shape[1]))
        )
        values, beyond = axes.values[:k], max(axes.total - axes.values[:k].sum(), 0.0)
        noise = min([*axes.values[k : k + 1], noise_variance(beyond, n, p, k)])
        kept = np.flatnonzero(values > noise * (1 + 1e-9))
        penalties = noise / (values[kept] - noise)
        return Imputer(triplet.covariance.centre, triplet.scale, axes.vectors[:, kept], penalties, gaps)


@dataclass
class _Acceleration:
    """Applies Anderson's acceleration to the moments, once a first step has found which columns take part."""

    is_level: Mask
    anderson: Anderson | None = None

    def after(self, moments: Moments, imputer: Imputer) -> Moments:
        if self.anderson:
            return self.anderson.after(moments)
        if imputer.scale.any():
            self.anderson = Anderson(moments, imputer.scale > 0, self.is_level)
        return moments


class _Refilling:
    """Gives the accelerated triplet of the rows under each imputer in turn. Complete rows are summed only once."""

    def __init__(self, rows: Rows, others: Sums | None) -> None:
        assert isinstance(rows.table, Completed)
        table, width = rows.table, rows.table.shape[1]
        self.rows = replace(rows, codes=np.zeros(len(rows), np.int8), classes=UNLABELLED, target=None, observed={})
        self.table, raw = table, replace(self.rows, table=table.table)
        self.sums = Sums.counting(raw)
        self.moments: Moments | None = None
        self.acceleration = _Acceleration(rows.encoding.is_level)
        is_wide = width > min(SQUARE_PREFERRED, max(len(rows), 200))
        self.is_wide = is_wide and others is None and not rows.encoding.needs_square
        if self.is_wide:
            return
        is_incomplete = table.missing.any(axis=1)
        complete, incomplete = np.flatnonzero(~is_incomplete), np.flatnonzero(is_incomplete)
        self.complete = [Sums.of(raw.take(complete)).total] if len(complete) else []
        self.incomplete = [table.condensed(incomplete, rows.masses)] if len(incomplete) else []
        self.others = [others.total.widened(rows.encoding.positions(others.encoding), width)] if others else []
        self.sums = replace(self.sums, size=self.sums.size + others.size) if others else self.sums

    def triplet(self, imputer: Imputer) -> Triplet:
        if self.is_wide:
            return Triplet.of(self.sums, replace(self.rows, table=replace(self.table, imputer=imputer)))
        filled = [replace(table, imputer=imputer).moments(imputer.centre, masses) for table, masses in self.incomplete]
        self.moments = reduce(add, filled + self.complete)
        total = self.acceleration.after(reduce(add, self.others, self.moments), imputer)
        return Triplet.of(replace(self.sums, moments=(total,)))


def _first_values(rows: Rows, missing: Mask, gaps: Mask) -> Imputer:
    """Make the imputer that fills a missing number with its column's first value, which lies among the others."""
    centre, width = np.zeros(len(gaps)), len(rows.encoding.numeric)
    if isinstance(numbers := numbers_of(rows.table), Dense):
        centre[:width] = np.nan_to_num(numbers.values[missing[:, :width].argmin(axis=0), np.arange(width)])
    return Imputer.of_centre(centre, gaps)


def _observed_means(filled: Triplet, table: Completed, masses: Vector | None) -> Imputer:
    """The imputer to start from, which puts each missing value at the mean of the values that its column has."""
    sums, encoding = filled.sums, filled.sums.encoding
    lacking = table.missing.sum(axis=0) if masses is None else masses @ table.missing
    present = (1 - lacking / (sums.total.weight if sums.moments else sums.by_class[1].sum()))[table.variable_of]
    if len(empty := np.unique(encoding.sources[present < 1e-12])):
        raise DegenerateError(f"Column {listed(encoding.columns.index[empty])} has no value at all. Leave it out.")
    return replace(
        table.imputer, centre=table.imputer.centre + (filled.covariance.centre - table.imputer.centre) / present
    )


def _with_sound_shares(triplet: Triplet) -> Triplet:
    """Refuse a negative share, for which the chi-squared metric has no weight."""
    encoding, centre = triplet.sums.encoding, triplet.covariance.centre
    if (negative := encoding.is_level & (centre < -1e-12)).any():
        raise DegenerateError.of(
            "Imputing gave {} a share below zero. Merge so rare a category, or lower {option:n_components}.",
            listed(encoding.labels[negative]),
        )
    return triplet


def _with_even_factors(triplet: Triplet) -> Triplet:
    """Fractions of answers vary less than answers do, so each factor gets back the largest eigenvalue that it had."""
    encoding, centre = triplet.sums.encoding, triplet.covariance.centre
    factors, sources, scale = np.ones(len(centre)), encoding.sources, ratio(1.0, np.sqrt(np.abs(centre)))
    levels = np.flatnonzero(np.isin(sources, sources[encoding.gaps() & (np.abs(centre) < 1e-12)]) & (triplet.scale > 0))
    sizes = np.bincount(sources[levels])[sources[levels]]
    for size in np.unique(sizes):
        blocks = levels[sizes == size].reshape(-1, size)
        factors[blocks] = triplet.covariance.largest_in_blocks(scale, blocks)[:, None] ** -0.5
    return triplet.rescaled(factors)
