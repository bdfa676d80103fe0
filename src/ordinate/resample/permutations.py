"""Permutations of the rows that keep to how these were sampled, or that the user gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ordinate.data.design import Design, permuted_within
from ordinate.linalg.arrays import Codes, Matrix, spans
from ordinate.linalg.threads import parallel_map
from ordinate.messages import InputError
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
        if design.names is not None and np.bincount(design.strata).max() == 1:
            raise InputError.of(
                "Nothing can be permuted: there is never another row to trade with. Check {option:strata}."
            )
        if resampling.permutations is None:
            return cls(resampling, design)
        given = _read(resampling.permutations, passed, kept)
        if not design.is_simple:
            raise InputError("Give either your own permutations, or clusters and strata, but not both.")
        return cls(resampling, design, given)

    def of_clusters(self) -> "Permutations":
        """Give the permutations of a table that has one row for each cluster."""
        strata = self.design.unit_strata
        return replace(self, design=replace(self.design, clusters=np.arange(len(strata)), strata=strata))

    def null(self, statistics: Callable[[Codes], Matrix], cells: int) -> Matrix:
        """Give the statistics of each permutation of the rows, in batches. The work on one holds so many `cells`."""
        if self.given is None:
            return self._drawn(statistics, _permuter(self.design), cells)
        batches = [self.given[at] for at in spans(len(self.given), _batch(cells))]
        return np.concatenate(list(parallel_map(statistics, batches)))

    def null_of_signs(self, statistics: Callable[[Matrix], Matrix], cells: int) -> Matrix:
        """Give the statistics of each draw of random signs, with one sign for each cluster."""
        clusters = len(self.design.unit_strata)
        return self._drawn(statistics, lambda size, random: random.choice([-1.0, 1.0], (size, clusters)), cells)

    def _drawn(self, statistics: Callable[[Any], Matrix], draw: Callable[[int, Random], Any], cells: int) -> Matrix:
        return self.resampling.drawn("Permuting", lambda size, random: statistics(draw(size, random)), _batch(cells))

    def __len__(self) -> int:
        return self.resampling.count if self.given is None else len(self.given)


def _batch(cells: int) -> int:
    return max(1, _CELLS_PER_BATCH // cells)


def _read(permutations: Any, passed: int, kept: Codes) -> Codes:
    given = np.asarray(permutations)
    is_table = given.ndim == 2 and given.dtype.kind in "iuf" and given.shape[1] == passed and len(given)
    if not is_table or (np.sort(given, axis=1) != np.arange(passed)).any():
        raise InputError(
            f"Each row of permutations must hold the numbers 0 to {passed - 1:,} once each, in any order. "
            "Subtract 1 from those for vegan's envfit. Those for its anova are the inverses of ours: pass "
            "numpy.argsort(matrix, axis=1)."
        )
    place = np.full(passed, -1)
    place[kept] = np.arange(len(kept))
    places = place[given.astype(np.intp)]
    return np.asarray(places[places >= 0].reshape(len(places), -1))


def _permuter(design: Design) -> Callable[[int, Random], Codes]:
    """Inside each stratum, the rows trade places."""

    def freely(size: int, random: Random) -> Codes:
        drawn = np.tile(np.arange(len(design.strata)), (size, 1))
        return random.permuted(drawn, axis=1, out=drawn)

    if design.is_simple:
        return freely
    rows = np.argsort(design.units)
    return lambda size, random: np.array(
        [rows[permuted_within(design.unit_strata, random)[design.units]] for _ in range(size)]
    )
