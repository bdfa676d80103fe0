"""What the axes of individuals are compared with: the same data, with one kind of structure taken out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pandas as pd

from ordinate.data.counts import Counts
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.covariance import StoredCovariance
from ordinate.linalg.drawn import drawn_covariance
from ordinate.linalg.eigen import decompose
from ordinate.linalg.lanczos import Operator
from ordinate.linalg.moments import Moments
from ordinate.linalg.tables import scaled_rows
from ordinate.messages import DegenerateError, InputError
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.resample import random_rows
from ordinate.resample.clumps import are_rows_the_units
from ordinate.resample.distinct import against_largest
from ordinate.resample.draws import Random, Resampling, p_values
from ordinate.resample.gaps import AmongAnswers, answer_variances
from ordinate.resample.random_tables import PermutedTables
from ordinate.resample.significance import NullWords, PermutationTest
from ordinate.resample.steps import Steps

_NO_NULL = "no valid null is known for rows in clusters under this model, or with so many columns"


class Null(Protocol):
    def test(self, fit: Ordination, steps: Steps, resampling: Resampling) -> PermutationTest: ...


@dataclass(frozen=True)
class Untestable:
    reason: str

    def test(self, fit: Ordination, steps: Steps, resampling: Resampling) -> PermutationTest:
        return PermutationTest.none(fit, resampling, self.reason)


@dataclass(frozen=True)
class IndependentColumns:
    """No link between variables or, if `groups` gives one for each coded column, between groups."""

    rows: Rows
    groups: Codes | None = None

    def test(self, fit: Ordination, steps: Steps, resampling: Resampling) -> PermutationTest:
        quick = steps.for_draws(self.rows, resampling.count, most=1)
        if (null := self.draws(quick)) is None:
            return PermutationTest.none(fit, resampling, _NO_NULL)
        draw, words = null
        if steps.gap_categories.any():
            remark = (
                "Each axis counts on its own, by the variance that the answers give it, which is cautious. One that "
                "only tells who answered is not shown to be real, though a later one may be."
            )
            found = self._apart_from_gaps(steps, draw, resampling, quick.is_compiled)
            return PermutationTest.of(fit, resampling, found, replace(words, remark=remark))
        return PermutationTest.in_turn(fit, resampling, lambda _: _first_eigenvalues(quick, draw, resampling), words)

    def _apart_from_gaps(
        self, steps: Steps, draw: Callable[[Random], Triplet], resampling: Resampling, iterates: bool
    ) -> Vector:
        """Give the p-value of v'Av for each unit axis v, where A is the scaled covariance of the given answers.

        An axis that only tells who answered has nothing of it. No axis can have more than the first eigenvalue of A,
        so that is what the null records.
        """
        axes = steps.solve(self.rows)
        answers = AmongAnswers(self.rows.encoding.variable_of, steps.gaps).contrasts(axes.triplet.covariance.centre)
        scale = axes.triplet.scale * ~steps.gaps
        transposed, live = scaled_rows(answers, scale), np.sign(scale)
        contrasts = transposed.T
        variances = answer_variances(axes.triplet, steps.gaps, contrasts @ axes.vectors)

        def first(random: Random) -> float:
            covariance = steps.in_metric(draw(random)).covariance
            if isinstance(covariance, StoredCovariance):
                covariance = replace(covariance, matrix=transposed @ (transposed @ covariance.matrix).T)
                return (drawn_covariance(covariance, 1) if iterates else covariance).largest_eigenvalue(live)
            product = Operator(lambda vector: transposed @ covariance.times(contrasts @ vector), len(steps.gaps))
            return float(decompose(product, 1).values[0])

        return p_values(variances / (axes.vectors**2).sum(axis=0), resampling.drawn_singly("Permuting", first, 8))

    def draws(self, steps: Steps) -> tuple[Callable[[Random], Triplet], NullWords] | None:
        """Give the function that draws from the null, and the words for it, or None if no valid null is known."""
        rows = self.rows
        is_uneven = rows.repeats is None and rows.weights is not None and np.ptp(rows.weights) > 0
        # Permutations would part answers from their weights and clusters, and so from the noise that those bring.
        if (rows.design or is_uneven) and not steps.needs_rows and (triplet := steps.triplet(rows)).sums.moments:
            words = NullWords("resamples, in a centred bootstrap test", rows.units, one_draw="centred resample")
            return lambda random: self._centred_resample(triplet, steps, random), words
        if rows.design and rows.design.clusters is not None:
            return None
        gaps = steps.gaps if steps.imputes or steps.gaps.any() else None
        permuted = random_rows.column_permuter(random_rows.one_row_each(rows), self.groups, gaps, steps.is_compiled)
        words = NullWords(f"permutations of {'each variable' if self.groups is None else 'whole groups'}", rows.units)
        return lambda random: steps.triplet(permuted(random)), words

    def _centred_resample(self, sample: Triplet, steps: Steps, random: Random) -> Triplet:
        """Keep the sample's covariances inside each group. Between groups, take a resample's less the sample's."""
        drawn = steps.triplet(random_rows.resampled(self.rows, random)).covariance
        assert isinstance(drawn, StoredCovariance)
        assert isinstance(sample.covariance, StoredCovariance)
        groups, whole = self.rows.encoding.sources if self.groups is None else self.groups, sample.covariance.matrix
        matrix, mass = np.where(groups == groups[:, None], whole, drawn.matrix - whole), sample.sums.total.weight
        moments = Moments(sample.covariance.centre, mass, np.zeros(len(matrix)), mass * matrix)
        return Triplet.of(replace(sample.sums, moments=(moments,), observed={}))


@dataclass(frozen=True)
class Uncorrelated:
    """No link between numbers in their own units, where a column of large variance makes an axis on its own.

    An axis is judged by its variance over what its columns would give if they were uncorrelated. No such ratio can
    exceed the first eigenvalue of the correlations, so that is what the null records.
    """

    rows: Rows

    def test(self, fit: Ordination, steps: Steps, resampling: Resampling) -> PermutationTest:
        axes = steps.solve(self.rows)
        covariance, active = axes.triplet.covariance, axes.triplet.scale > 0
        ratios = (axes.vectors * covariance.times(axes.vectors)).sum(axis=0) / (covariance.variances @ axes.vectors**2)
        standardized = replace(
            steps, axes=lambda triplet: triplet.in_geometry("standardized").only(active).axes(1), needs_rows=False
        )
        remark = "Each axis counts on its own, by how far its variance exceeds that of uncorrelated columns."
        return _against_first_eigenvalue(fit, ratios, self.rows, standardized, resampling, remark)


@dataclass(frozen=True)
class JointAxes:
    """No link between the variables of a joint MCA, whose own eigenvalues are a poor test of that.

    With nothing to fit, joint analysis often gives one variable an axis to itself, with an eigenvalue of any size
    (a Heywood case). So a unit axis v is judged by v'Sv, for the scaled covariance S of the indicators. That
    cannot exceed the first eigenvalue of S, which is what the null records.
    """

    rows: Rows
    indicator_axes: Callable[[Triplet], Axes]

    def test(self, fit: Ordination, steps: Steps, resampling: Resampling) -> PermutationTest:
        if steps.gap_categories.any():
            return IndependentColumns(self.rows).test(fit, steps, resampling)  # With gaps, this too judges variances.
        axes, indicator = steps.solve(self.rows), replace(steps, axes=self.indicator_axes)
        variances = (axes.coefficients * axes.triplet.covariance.times(axes.coefficients)).sum(axis=0)
        remark = "Each axis counts on its own, by the variance that the answers give it."
        return _against_first_eigenvalue(fit, variances, self.rows, indicator, resampling, remark)


def _against_first_eigenvalue(
    fit: Ordination, statistics: Vector, rows: Rows, steps: Steps, resampling: Resampling, remark: str
) -> PermutationTest:
    """Compare each axis's statistic with the first eigenvalue that these steps find among independent columns."""
    steps = steps.for_draws(rows, resampling.count)
    if (null := IndependentColumns(rows).draws(steps)) is None:
        return PermutationTest.none(fit, resampling, _NO_NULL)
    draw, words = null
    found = p_values(statistics, _first_eigenvalues(steps, draw, resampling))
    return PermutationTest.of(fit, resampling, found, replace(words, remark=f"{remark} It is cautious."))


@dataclass(frozen=True)
class IndependentProfiles:
    """No link between the rows and the columns of a table of counts."""

    rows: Rows
    units: str

    def test(self, fit: Ordination, steps: Steps, resampling: Resampling) -> PermutationTest:
        rows = self.rows
        counts = Counts.read(rows.frame, rows.encoding.numeric)
        if rows.repeats is not None:
            raise InputError("A table of counts cannot be permuted under frequency weights. Repeat the rows.")
        tables = PermutedTables(counts, rows.sampling if are_rows_the_units(counts, self.units, rows.design) else None)

        def draw(random: Random) -> Triplet:
            return steps.triplet(random_rows.with_counts(rows, tables.draw(1, random)))

        return tables.test(fit, resampling, lambda _: _first_eigenvalues(steps, draw, resampling))


@dataclass(frozen=True)
class IndependentLabels:
    """No link between y and the columns. The first eigenvalue alone would miss classes that differ on a later axis."""

    rows: Rows

    def test(self, fit: Ordination, steps: Steps, resampling: Resampling) -> PermutationTest:
        sample = steps.triplet(self.rows).rows  # Imputed once, since that never reads the labels.
        assert isinstance(sample, Rows)
        rows = random_rows.one_row_each(sample)
        permuted, steps = random_rows.label_permuter(rows), steps.for_draws(rows, resampling.count)

        def statistics(rows: Rows) -> Vector:
            found = np.zeros(fit.count + 1)
            try:
                axes = steps.solve(rows)
            except DegenerateError:
                return found + np.nan
            found[: len(axes.eigenvalues)], found[-1] = _explained(rows, axes), axes.values[:1].sum()
            return found

        null = resampling.drawn_singly("Permuting", lambda random: statistics(permuted(random)), 4)
        *by_axis, of_eigenvalue = against_largest(statistics(rows), null)
        found = np.array([min(p, of_eigenvalue) if axis == 0 else p for axis, p in enumerate(by_axis)])
        remark = "Each axis counts on its own, by how much of its variance the labels account for."
        return PermutationTest.of(fit, resampling, found, NullWords("permutations of the labels", rows.units, remark))


def _explained(rows: Rows, axes: Axes) -> Vector:
    """Give the share of each axis's variance that y explains: eta squared for classes, or r squared for a number."""
    masses = np.ones(len(rows)) if rows.masses is None else rows.masses
    scores: Matrix = rows.table.times(axes.triplet.covariance.centre, axes.coefficients)
    if rows.target is not None and rows.target.dtype.kind in "biuf" and len(rows.classes.levels) == 1:
        target = rows.target - np.average(rows.target, weights=masses)
        return ratio((masses * target @ scores) ** 2, (masses @ target**2) * (masses @ scores**2))
    codes = rows.codes if len(rows.classes.levels) > 1 else pd.factorize(rows.target, use_na_sentinel=False)[0]
    sums = np.array([np.bincount(codes, masses * axis) for axis in scores.T]).reshape(scores.shape[1], codes.max() + 1)
    return ratio(ratio(sums**2, np.bincount(codes, masses)).sum(axis=1), masses @ scores**2)


def _first_eigenvalues(steps: Steps, draw: Callable[[Random], Triplet], resampling: Resampling) -> Vector:
    def first(random: Random) -> float:
        try:
            return float(steps.axes(draw(random)).values[:1].sum())
        except DegenerateError:
            return np.inf  # A ratio without a maximum beats any observed one.

    return resampling.drawn_singly("Permuting", first, 8)
