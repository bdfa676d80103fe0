"""Permutation tests and the bootstrap of a constrained ordination."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ordinate.caching import cached_property
from ordinate.data.design import Design
from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio
from ordinate.linalg.eigen import padded
from ordinate.linalg.permuted_fits import PermutedFits
from ordinate.linalg.threads import own_threads
from ordinate.messages import Message
from ordinate.ordination.canonical import Canonical
from ordinate.ordination.compared import Compared
from ordinate.ordination.explained import Explained, ExplainedTable
from ordinate.ordination.levels import Level
from ordinate.ordination.points import dims
from ordinate.ordination.result import Ordination
from ordinate.ordination.spaces import TableSpace
from ordinate.resample.draws import Random, Resampling
from ordinate.resample.level_tests import level_tests
from ordinate.resample.permutations import Permutations
from ordinate.resample.resampler import Base, PointSet, Resampler, Solution
from ordinate.resample.significance import PermutationTest
from ordinate.resample.term_levels import BETWEEN, WITHIN, independence, level_sentences, term_levels, with_levels
from ordinate.show.checks import ModelTest
from ordinate.show.maps.verdicts import TermTests
from ordinate.show.summary import Section, Summary
from ordinate.show.wording import in_a_list, in_quotes, p_text

TESTS = {
    "axis": "Each axis is tested with those before it held fixed.",
    "model": "The constraints are tested together.",
    "term": "The order of the constraints matters.",
    "margin": "Constraints that overlap can all fail here.",
}
_TOLD_TERMS = 4
_HEADINGS = {
    "model": "Whether the constraints explain the table",
    "term": "What each constraint adds to those before it",
    "margin": "What each constraint adds to all the others",
}


@dataclass(frozen=True, repr=False)
class ConstraintTest(PermutationTest):
    """The result of `permutation_test` for CCA, RDA and DbRDA.

    Attributes
    ----------
    table : DataFrame
        Each test has a row, with its degrees of freedom `df`, the `inertia` in question, `F` and `p`. With clusters,
        these are at the `level` that a further column names. A test that could not be made has no `p`.
        DbRDA's tests are PERMANOVA, and add `r_squared`, which is the inertia over the total.
    adjusted_r_squared : float
        The share of the inertia that the constraints explain, less what as many random ones would.
    p_values, n_significant
        These refer to the rows of the table.
    """

    by: str
    tests: pd.DataFrame
    adjusted_r_squared: float
    total: float
    is_permanova: bool = False

    @property
    def table(self) -> pd.DataFrame:
        return self.tests.copy()

    def summary(self) -> Summary:
        return replace(super().summary(), title="PERMANOVA" if self.is_permanova else self.title)

    def sections(self) -> list[Section]:
        table = self.table.rename(columns={"r_squared": "R squared"})
        if self.by == "axis":
            return [replace(section, table=table) for section in super().sections()]
        heading = _HEADINGS[self.by]
        heading = f"PERMANOVA: {heading[0].lower()}{heading[1:]}" if self.is_permanova else heading
        parts = heading, self.sentences, table
        if self.by == "model":
            return [
                ModelTest(*parts, p_value=self.p_values[0], level=self.level, is_failure=self.p_values[0] > self.level)
            ]
        finding = Section("What explains the table", self._told()) if self.by == "margin" else None
        passed = self.tests["p"] <= self.level
        return [TermTests(*parts, finding=finding, passed=passed, is_marginal=self.by == "margin")]

    def _told(self) -> tuple[str, ...]:
        """Say what each term adds to all the others, the largest first."""
        tests = self.tests.sort_values("inertia", ascending=False, kind="stable")
        real, failed = tests[tests["p"] <= self.level], tests[tests["p"] > self.level]
        sentences = [
            f"{in_quotes(name)} adds {row.inertia / self.total:.1%} to what the others explain ({p_text(row.p)})."
            for name, row in real[:_TOLD_TERMS].iterrows()
        ]
        if rest := list(map(in_quotes, real.index[_TOLD_TERMS:])):
            sentences.append(f"Less is added by {in_a_list(rest, 5)}.")
        if names := [f"{in_quotes(name)} ({p_text(p)})" for name, p in failed["p"].items()]:
            verb = "is" if len(names) == 1 else "are"
            overlap = " They may overlap, so that none is needed beside the others." * (real.empty and len(names) > 1)
            sentences.append(f"{in_a_list(names, 5)} {verb} not shown to add anything to the others.{overlap}")
        return tuple(sentences)


def constraint_test(
    fit: Canonical, permutations: Permutations, has_masses: bool, is_permanova: bool = False
) -> ConstraintTest:
    """Test F = (inertia / df) / (residual inertia / its df), in any space, and each constraint at its own level.

    The space and the conditions stay in place. `has_masses` says that the rows' weights came from the data, as in CCA.
    """
    by, design, count = permutations.resampling.by, permutations.design, len(permutations)
    terms, tables, permuted = by_level(fit, permutations)
    # A level at which the constraints have no degree of freedom has no part in the model or its axes.
    joint = [table for table in tables if table["df"].any()] or tables
    if by == "axis":
        table, remarks = _of_axes(fit, joint)
    elif by == "model":
        table, remarks = _of_model(fit, joint)
    else:
        table, remarks = pd.concat(tables).loc[terms.index], []
    if table["p"].notna().any():
        opening = f"{independence('the constraints', design, count)} {TESTS[by]}"
        sentences = [opening, *level_sentences(terms, design, count)]
    else:
        sentences = list(level_sentences(terms[terms["obstacle"] != ""], design, count))
    if by == "margin" and len(fit.terms.names) > len(fit.terms.variables.names):
        remarks.append("A term is not adjusted for the interactions that it is part of (type II).")
    table = with_levels(table, design)
    if is_permanova:
        table.insert(2, "r_squared", table["inertia"] / fit.space.total)
    adjusted = _adjusted_r_squared(fit, permutations, has_masses, permuted)
    if by == "model":
        share = fit.inertias[1] / fit.space.total
        remarks.append(
            f"The constraints explain {share:.1%} of the inertia, or {adjusted:z.1%} adjusted for their number."
        )
    found = table["inertia"].to_numpy(), table["p"].to_numpy(), permutations.resampling.level, count
    return ConstraintTest(*found, (*sentences, *remarks), by, table, adjusted, fit.space.total, is_permanova)


def by_level(fit: Canonical, permutations: Permutations) -> tuple[pd.DataFrame, list[pd.DataFrame], Vector]:
    """Give each constraint's level, the tests of each level, and the inertias that the last permutations explain."""
    terms = term_levels(fit.terms, permutations).assign(term=np.arange(len(fit.terms.names)))
    terms, tables, permuted = terms.iloc[fit.terms.condition_count :].copy(), [], np.empty(0)
    by = permutations.resampling.by
    for name in terms["level"].unique():
        is_own = terms["level"] == name
        table, permuted = _at_level(fit, permutations, name, terms[is_own])
        terms.loc[is_own, "obstacle"] = obstacles = _obstacles(terms[is_own], table, by)
        # A joint test needs only one term that can be tested.
        is_blocked = obstacles != "" if by in ("term", "margin") else (obstacles != "").all()
        tables.append(table.assign(p=np.where(is_blocked, np.nan, table["p"]), level=name))
    return terms, tables, permuted


def _at_level(
    fit: Canonical, permutations: Permutations, name: str, terms: pd.DataFrame
) -> tuple[pd.DataFrame, Vector]:
    """Make the tests of the level of this name, to which these terms belong."""
    by, clusters = permutations.resampling.by, permutations.design.units
    if name == BETWEEN:
        level, permutations = Level.between(fit, clusters), permutations.of_clusters()
    else:
        level = Level.within(fit, clusters) if name == WITHIN else Level.of_rows(fit)
    if by == "axis":
        tests = pd.Series(range(len(fit.spectrum.leading)), dims(len(fit.spectrum.leading)))
    else:
        tests = pd.Series([0], ["model"]) if by == "model" else terms["term"]
    hypotheses = [level.hypothesis(by, at) for at in tests]
    table, permuted = level_tests(level, hypotheses, permutations, name == WITHIN)
    return table.set_axis(tests.index), permuted


def _obstacles(terms: pd.DataFrame, table: pd.DataFrame, by: str) -> NDArray[Any]:
    """Say why each of one level's terms cannot be tested, by its own row of the table or else by the first."""
    rows = table if by in ("term", "margin") else table.iloc[[0] * len(terms)]
    reasons = [
        "it has no degree of freedom beside the other variables",
        "the clusters leave no residual degree of freedom",
    ]
    return np.select([terms["obstacle"] != "", rows["df"] == 0, rows["F"].isna()], [terms["obstacle"], *reasons], "")


def _of_axes(fit: Canonical, levels: list[pd.DataFrame]) -> tuple[pd.DataFrame, list[str]]:
    """An axis is real only if those before it are, so p never falls."""
    table = levels[0].assign(p=np.maximum.accumulate(levels[0]["p"].to_numpy()))
    if len(levels) == 1:
        return table, []
    remark = (
        "The axes were not tested, because they mix constraints that vary between clusters with others that vary "
        "within them. Judge them by the tests of the constraints."
    )
    return table.assign(df=1, inertia=fit.spectrum.leading, F=np.nan, p=np.nan), [remark]


def _of_model(fit: Canonical, levels: list[pd.DataFrame]) -> tuple[pd.DataFrame, list[str]]:
    """With tests at two levels, p is twice the smaller of theirs, by Bonferroni's rule."""
    tested = [table for table in levels if table["p"].notna().all()] or levels[:1]
    if len(tested) == 1:
        return tested[0], []
    both = pd.concat(tested)
    parts = " and ".join(f"{row.p:.3g} {row.level} (F = {row.F:.3g} on {row.df} df)" for row in both.itertuples())
    row = {"df": fit.rank, "inertia": fit.inertias[1], "F": np.nan, "p": min(2 * both["p"].min(), 1.0), "level": "both"}
    return pd.DataFrame(row, ["model"]), [f"p is twice the smaller of {parts}."]


def _adjusted_r_squared(fit: Canonical, permutations: Permutations, has_masses: bool, permuted: Vector) -> float:
    """Give 1 - (1 - R²) / (1 - e) for all the terms, less the same for the conditions.

    Here e is the R² that q random columns would have: q / (n - 1), or with masses the mean over free permutations.
    """
    space, scores, design = fit.space, fit.regressors.scores, permutations.design

    def explained(drawn: Codes) -> Matrix:
        fits = PermutedFits.of(scores.take(drawn.T, axis=0), scores[:, :0], space.shares, space.products)
        together, constraints = fits.inertias(), np.eye(scores.shape[1])[None, :, fit.held :]
        return np.column_stack([together - fits.losses(constraints).sum(axis=(1, 2)), together])

    if not has_masses:
        expected = np.array([fit.held, fit.held + fit.rank]) / (len(scores) - 1)
    elif not fit.held and design.is_simple and len(permuted):
        expected = np.array([0.0, permuted.mean() / space.total])
    else:
        # Permutations inside strata would keep what the strata explain.
        free = replace(permutations, design=Design.simple(len(scores)))
        expected = free.null(explained, max(len(scores), space.width) * scores.shape[1]).mean(axis=0) / space.total
    return float(np.diff(1 - ratio(1 - np.cumsum(fit.inertias[:2]) / space.total, 1 - expected))[0])


@dataclass(frozen=True)
class ConstraintResampler(Resampler):
    """The bootstrap draws a table's rows with their variables, and gives regions for its columns."""

    why_fits_fail = Message.of("the rows are too few for these variables. Name fewer in {option:constraints}.")

    mapped: Callable[[], Ordination]
    """It gives the map, which a test does not need."""
    canonical: Canonical
    read: Explained
    design: Design
    passed: int
    """The number of rows that were passed, of which some may have taken no part."""

    @cached_property
    def ordination(self) -> Ordination:  # type: ignore[override]
        return self.mapped()

    @property
    def space(self) -> TableSpace:
        assert isinstance(self.read, ExplainedTable)
        return self.read.space

    def test(self, resampling: Resampling) -> ConstraintTest:
        permutations = Permutations.of(resampling, self.design, self.passed, self.read.kept)
        has_masses, is_permanova = self.read.rows.encoding.as_profiles, isinstance(self.read, Compared)
        with own_threads():
            return constraint_test(self.canonical, permutations, has_masses, is_permanova)

    @property
    def independent(self) -> str:
        return str(self.design)

    @property
    def _sample(self) -> tuple[Solution, Vector]:
        columns = self.ordination.points["columns"]
        return Solution(columns.coordinates, self.ordination.projection.vectors), columns.weights

    def _resamples(self, size: int, random: Random) -> Solution:
        return self._one_by_one(self._resample, size, random)

    def _resample(self, random: Random) -> Solution:
        factors, terms, count = self.design.multipliers(None, random), self.canonical.terms, self.ordination.count
        drawn = np.flatnonzero(factors)
        space = TableSpace(self.space.rows.take(drawn).reweighted(factors[drawn]), self.space.geometry)
        variables = replace(terms.variables, values=terms.variables.values[drawn])
        axes = Canonical(space, replace(terms, variables=variables), count).spectrum
        columns = np.where(space.column_masses[:, None] > 1e-15, padded(space.column_coordinates(axes), count), np.nan)
        return Solution(columns, padded(axes.vectors, count))

    def _point_sets(self, resampling: Resampling, statistics: list[Matrix]) -> dict[str, PointSet]:
        """A column of CCA rests on the rows in which it occurs, and a column of RDA on all of them."""
        rows, width = self.space.rows, self.space.width
        if rows.encoding.as_profiles:
            blocks = (rows.table.take(block).centred(np.zeros(width))[0] for block in rows.table.blocks())
            sizes, variances = np.asarray(sum((block != 0).sum(axis=0) for block in blocks)), 1.0
        else:
            sizes, variances = np.full(width, len(rows)), 0.0
        base = Base(sizes, sizes, self.design.freedom(rows.masses, None))
        return {
            "columns": PointSet(slice(None), base, np.full(self.ordination.count, variances), np.full(width, np.nan))
        }
