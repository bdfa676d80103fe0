"""Permutations of the rows that keep to how these were sampled, or that the user gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ordinate.data.design import Design, permuted_within
from ordinate.linalg.arrays import Codes, Matrix, spans
from ordinate.linalg.threads import parallel_map
from ordinate.messages import InputError, Option
from ordinate.resample.draws import Random, Resampling

TIED = 1.5e-8
"""An F or an r squared that falls short of the observed one by less than this reaches it, as in vegan."""
_CELLS_PER_BATCH = 2**20


@dataclass(frozen=True)
class Permutations:
    """The permutations of one test: those that are `given`, or else random ones that the design allows."""

    resampling: Resampling
    design: Design
    given: Codes | None = None

    @classmethod
    def of(cls, resampling: Resampling, design: Design, passed: int, kept: Codes) -> "Permutations":
        """The user's own permutations are of all the rows that were `passed`, and the design is of the `kept` ones."""
        if resampling.permutations is None:
            return cls(resampling, design)
        given = _read(resampling.permutations, passed, kept)
        if not design.is_simple:
            raise InputError("Give either your own permutations, or clusters and strata, but not both.")
        return cls(resampling, design, given)

    def null(self, statistics: Callable[[Codes], Matrix], cells: int) -> Matrix:
        """The statistics of each permutation, from batches of them. The work on one holds so many `cells`."""
        batch = max(1, _CELLS_PER_BATCH // cells)
        if self.given is not None:
            return np.concatenate(
                list(parallel_map(statistics, [self.given[at] for at in spans(len(self.given), batch)]))
            )
        draw = _permuter(self.design)
        return self.resampling.drawn("Permuting", lambda size, random: statistics(draw(size, random)), batch)


def permutations_of(what: str, design: Design) -> str:
    """The words for the permutations, in a test's sentence."""
    how = "" if design.clusters is None else ", among whole clusters of equal size"
    return f"permutations of {what}{how}{'' if design.names is None else ', within strata'}"


def _read(permutations: Any, passed: int, kept: Codes) -> Codes:
    given = np.asarray(permutations)
    is_table = given.ndim == 2 and given.dtype.kind in "iuf" and given.shape[1] == passed and len(given)
    if not is_table or (np.sort(given, axis=1) != np.arange(passed)).any():
        raise InputError(
            f"Each row of permutations must hold the numbers 0 to {passed - 1:,} once each, in any order. "
            "Subtract 1 from those that R gives."
        )
    place = np.full(passed, -1)
    place[kept] = np.arange(len(kept))
    places = place[given.astype(np.intp)]
    return np.asarray(places[places >= 0].reshape(len(places), -1))


def _permuter(design: Design) -> Callable[[int, Random], Codes]:
    """Inside each stratum, rows trade places, or else whole clusters with others of their size."""
    if design.is_simple:
        return lambda size, random: random.permuted(np.tile(np.arange(len(design.strata)), (size, 1)), axis=1)
    units, sizes = design.units, np.bincount(design.units)
    alike = np.unique(design.unit_strata * (sizes.max() + 1) + sizes, return_inverse=True)[1]
    if alike.max() + 1 == len(sizes):
        unit, name = ("row", "strata") if design.clusters is None else ("cluster of the same size", "clusters")
        raise InputError.of(
            "Nothing can be permuted: there is never another {} to trade with. Check {}.", unit, Option(name)
        )
    rows, starts = np.argsort(units, kind="stable"), np.cumsum(sizes) - sizes
    inside = np.argsort(rows) - starts[units]
    return lambda size, random: np.array(
        [rows[starts[permuted_within(alike, random)][units] + inside] for _ in range(size)]
    )
