"""Whether groups differ in spread, which PERMANOVA cannot tell from a difference in place."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordinate.data.design import Design
from ordinate.data.explanatory import refuse_missing
from ordinate.data.inputs import as_frame
from ordinate.data.terms import Terms
from ordinate.linalg.arrays import Vector
from ordinate.linalg.threads import own_threads
from ordinate.messages import DegenerateError, counted, quoted
from ordinate.ordination.canonical import Canonical
from ordinate.ordination.explained import Explained, ExplainedTable
from ordinate.resample.centroid_distances import CentroidDistances
from ordinate.resample.constraint_tests import ConstraintTest, by_level
from ordinate.resample.draws import Resampling
from ordinate.resample.permutations import Permutations
from ordinate.resample.term_levels import WITHIN, independence, level_sentences, term_levels, with_levels
from ordinate.sharing import may_share
from ordinate.show.sections import table_section
from ordinate.show.summary import Finding, Section

_FEWEST = 5
"""In a group of fewer independent rows or clusters, the spread is too poorly known for p to be exact."""


@dataclass(frozen=True, repr=False)
class DispersionTest(Finding):
    """The result of `dispersion_test`.

    Attributes
    ----------
    table : DataFrame
        One row, named for the factor, with `df`, `F` and `p`. With clusters, `level` says where it was tested.
    distances : Series
        Each row's distance to the centroid of its group, corrected for the group's size. A lone row has NaN.
    groups : DataFrame
        Each group's number of `rows`, and their `mean distance`.
    """

    title = "Dispersion test"

    table: pd.DataFrame
    distances: pd.Series
    groups: pd.DataFrame
    sentences: tuple[str, ...]

    def shared(self, sees_names: bool) -> "DispersionTest":
        """Give the same result without the groups whose figures may not be shared."""
        return replace(self, groups=self.groups[may_share("figures", self.groups["rows"], sees_names)])

    def sections(self) -> list[Section]:
        name = quoted(self.table.index[0])
        return [
            Section(f"Whether the groups of {name} differ in spread", self.sentences, self.table),
            *table_section(f"The spread of each group of {name}", self.groups, why="have most rows"),
        ]


def compared_spreads(read: Explained, table: pd.DataFrame, design: Design, resampling: Resampling) -> DispersionTest:
    """Test the spread of the groups in the table's one column. The design also has the rows that were not kept."""
    refuse_missing(table)
    codes, names = pd.factorize(table.iloc[:, 0].astype("category"), sort=True)
    sizes = np.bincount(codes)
    if (sizes > 1).sum() < 2 or sizes.max() < 3:
        raise DegenerateError(
            f"The spread of {quoted(table.columns[0])} cannot be tested: that needs two groups of several rows, and "
            "one of three or more. Pass categories, and not measurements."
        )
    passed, design = len(design.strata), design.take(read.kept)
    with own_threads():
        measured = CentroidDistances.of(read.space, codes, design)
        distances, units, used = measured.distances, measured.units, measured.used
        allowed = Permutations.of(resampling, design.take(used), passed, read.kept[used])
        tests, sentences = _tested(measured, table.iloc[used], allowed)
    if lone := int((units == 1).sum()):
        unit = "row" if design.clusters is None else "cluster"
        sentences.append(f"Left out for having one {unit}, which shows no spread: {counted(lone, 'group')}.")
    if units[units > 1].min() < _FEWEST:
        sentences.append(f"A group rests on fewer than {_FEWEST} independent samples, so p is rough.")
    distances[units[codes] == 1] = np.nan
    means = {"rows": sizes, "mean distance": np.bincount(codes, distances) / sizes}
    by_group = pd.DataFrame(means, pd.Index(list(names), name=table.columns[0]))[units > 1]
    return DispersionTest(tests, pd.Series(distances, table.index, name="distance"), by_group, tuple(sentences))


def _tested(
    measured: CentroidDistances, groups: pd.DataFrame, permutations: Permutations
) -> tuple[pd.DataFrame, list[str]]:
    design, count, distances = permutations.design, len(permutations), measured.distances[measured.used]
    if groups.iloc[:, 0].nunique() < 2:
        raise DegenerateError.of("Fewer than two groups have several clusters. Check {option:clusters}.")
    if np.ptp(distances) <= 1e-7 * distances.max():
        raise DegenerateError("All rows lie equally far from their centroids, so there is no spread to compare.")
    factor = Terms.of(groups.astype("category"), list(groups.columns), None)
    terms = term_levels(factor, permutations)
    if terms["level"].item() == WITHIN:
        terms, table = _within_clusters(distances, factor, permutations)
        table["p"] = _within_clusters(measured.stretched[measured.used], factor, permutations)[1]["p"]
    else:
        table = pd.DataFrame([measured.test(permutations)], terms.index, ["df", "F", "p"]).join(terms["level"])
        table["p"] = table["p"].where(terms["obstacle"] == "")
    sentences = ["F compares the rows' distances to the centroids of their groups."]
    if table["p"].notna().all():
        sentences.append(independence("the rows, once each group is centred", design, count))
    return with_levels(table[["df", "F", "p", "level"]], design), [*sentences, *level_sentences(terms, design, count)]


def _within_clusters(values: Vector, factor: Terms, permutations: Permutations) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the factor's level, and the test of one number a row by the signs of the clusters."""
    space = ExplainedTable.of_numbers(as_frame(values[:, None]), "euclidean", None).space
    terms, [table], _ = by_level(Canonical(space, factor, 1), permutations)
    return terms, table


def place_or_spread(permanova: ConstraintTest, dispersion: DispersionTest) -> str:
    """Say whether a factor's groups differ in place, in spread or both. `permanova` is by "term" or by "margin"."""
    [(factor, of_spread)] = dispersion.table["p"].items()
    of_place, subject = permanova.table.loc[factor, "p"], f"The groups of {quoted(factor)}"
    place, spread = f"place (PERMANOVA, p = {of_place:.2g})", f"spread (dispersion test, p = {of_spread:.2g})"
    has_place, has_spread = of_place <= permanova.level, of_spread <= permanova.level
    if np.isnan(of_place) and np.isnan(of_spread):
        return f"{subject} could be tested neither for place nor for spread."
    if np.isnan(of_place) or np.isnan(of_spread):
        tested, other = (spread, "place") if np.isnan(of_place) else (place, "spread")
        differ = "differ" if has_place or has_spread else "are not shown to differ"
        return f"{subject} {differ} in {tested}. Their {other} could not be tested."
    if has_place and has_spread:
        return (
            f"{subject} differ in {spread}, and seem to differ in {place} too. Unequal spread alone can give PERMANOVA "
            "a small p, so see on the map whether both hold."
        )
    if has_place or has_spread:
        found, other = (place, spread) if has_place else (spread, place)
        return f"{subject} differ in {found}, and are not shown to differ in {other}."
    return f"{subject} are not shown to differ in {place} or in {spread}."
