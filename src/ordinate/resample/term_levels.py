"""The level at which each variable can be tested, given how the rows were sampled, and the words for that."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ordinate.data.design import Design
from ordinate.data.explanatory import Variables
from ordinate.data.terms import Terms
from ordinate.linalg.arrays import Codes, Mask
from ordinate.linalg.regression import ALIASED
from ordinate.messages import listed
from ordinate.resample.permutations import Permutations

BETWEEN, WITHIN = "between clusters", "within clusters"
_FEWEST_CLUSTERS = 6
"""The signs of fewer clusters have too few patterns for a p of 0.05."""


def term_levels(variables: Variables | Terms, permutations: Permutations) -> pd.DataFrame:
    """Give each variable's `level`, the number of `clusters` within which it varies, and any `obstacle` to a test."""
    design, values, names = permutations.design, variables.values, variables.names
    owners, tolerances = variables.sources[:, None] == np.arange(len(names)), ALIASED * np.ptp(values, axis=0)

    def differs_from(rows: Codes) -> Mask:
        """Mark, for each row and variable, whether the value differs from that of another row."""
        return np.asarray((np.abs(values - values[rows]) > tolerances) @ owners.astype(np.float32) > 0)

    def differs_within(groups: Codes) -> Mask:
        _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
        return differs_from(firsts[codes])

    if permutations.given is not None:
        is_moved, still = np.zeros(len(names), dtype=bool), "it stays the same under all the given permutations"
        for permutation in permutations.given:
            if (is_moved := is_moved | differs_from(permutation).any(axis=0)).all():
                break
    else:
        is_moved = differs_within(design.strata).any(axis=0) | np.full(len(names), design.names is None)
        still = "it is constant in each stratum, so that no permutation changes it"
    if design.clusters is None:
        levels, clusters = np.full(len(names), "rows"), np.zeros(len(names), dtype=np.intp)
    else:
        clusters = np.count_nonzero(design.by_unit() @ differs_within(design.units), axis=0)
        levels = np.where(clusters, WITHIN, BETWEEN)
    obstacles = np.select([~is_moved, clusters == 1], [still, "it varies within only one cluster"], "")
    return pd.DataFrame({"level": levels, "clusters": clusters, "obstacle": obstacles}, names)


def with_levels(tests: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Keep the column `level` only if there are clusters. A test with no p was made at none."""
    if design.clusters is None:
        return tests.drop(columns="level")
    return tests.assign(level=tests["level"].where(tests["p"].notna(), "not tested"))


def independence(permuted: str, design: Design, count: int) -> str:
    """Say what the tests take to be independent, and without clusters what was permuted."""
    if design.clusters is not None:
        return f"The tests take {design} to be independent."
    null = f"permutations of {permuted}{_within_strata(design)}"
    return f"p is from {count:,} {null}, which take {design} to be independent."


def level_sentences(terms: pd.DataFrame, design: Design, count: int) -> Iterator[str]:
    """Say at which level each of these terms was tested by so many draws, or why it was not."""
    draws = {
        BETWEEN: f"permutations of whole clusters{_within_strata(design)}",
        WITHIN: "random changes of the sign of each cluster's residuals",
    }
    tested = terms[terms["obstacle"] == ""]
    for level, how in draws.items():
        if len(names := tested.index[tested["level"] == level]):
            yield f"Tested {level}, by {count:,} {how}: {listed(names, 20)}."
    if len(names := tested.index[tested["clusters"].between(1, _FEWEST_CLUSTERS - 1)]):
        yield f"Too few clusters (under {_FEWEST_CLUSTERS}) vary in {listed(names)} for p to fall to 0.05."
    for obstacle in terms["obstacle"].unique():
        if obstacle:
            names = terms.index[terms["obstacle"] == obstacle]
            reason = obstacle if len(names) == 1 else obstacle.replace("it ", "each ", 1)
            yield f"{listed(names, 20)} {'was' if len(names) == 1 else 'were'} not tested, because {reason}."


def _within_strata(design: Design) -> str:
    return "" if design.names is None else ", within strata"
