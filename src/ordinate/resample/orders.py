"""Shuffles of the rows that keep to how these were sampled, or that the user gives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ordinate.data.design import Design, shuffled_within
from ordinate.linalg.arrays import Codes, Matrix, spans
from ordinate.linalg.threads import parallel_map
from ordinate.messages import InputError, Option
from ordinate.resample.draws import Random, Resampling

_CELLS_PER_BATCH = 2**20


def read_orders(permutations: Any, passed: int, kept: Codes) -> Codes | None:
    """The user's shuffles of all the rows that were passed, as shuffles of the `kept` ones."""
    if permutations is None:
        return None
    orders = np.asarray(permutations)
    is_table = orders.ndim == 2 and orders.dtype.kind in "iuf" and orders.shape[1] == passed and len(orders)
    if not is_table or (np.sort(orders, axis=1) != np.arange(passed)).any():
        raise InputError(
            f"Each line of permutations must hold the numbers 0 to {passed - 1:,} once each, in any order. "
            "Subtract 1 from those that R gives."
        )
    place = np.full(passed, -1)
    place[kept] = np.arange(len(kept))
    orders = place[orders.astype(np.intp)]
    return np.asarray(orders[orders >= 0].reshape(len(orders), -1))


def over_shuffles(
    statistics: Callable[[Codes], Matrix], resampling: Resampling, design: Design, given: Codes | None, cells: int
) -> Matrix:
    """The statistics of each shuffle, from batches of them. One shuffle's work holds so many `cells`."""
    batch = max(1, _CELLS_PER_BATCH // cells)
    if given is not None:
        if design.clusters is not None or design.names is not None:
            raise InputError("Give either your own permutations, or clusters and strata, but not both.")
        return np.concatenate(list(parallel_map(lambda lines: statistics(given[lines]), spans(len(given), batch))))
    draw = _shuffler(design)
    return resampling.drawn("Shuffling", lambda size, random: statistics(draw(size, random)), batch)


def _shuffler(design: Design) -> Callable[[int, Random], Codes]:
    """Inside each stratum, rows trade places, or else whole clusters with others of their size."""
    if design.clusters is None and design.names is None:
        return lambda size, random: random.permuted(np.tile(np.arange(len(design.strata)), (size, 1)), axis=1)
    units, sizes = design.units, np.bincount(design.units)
    alike = np.unique(design.unit_strata * (sizes.max() + 1) + sizes, return_inverse=True)[1]
    if alike.max() + 1 == len(sizes):
        unit, name = ("row", "strata") if design.clusters is None else ("cluster of the same size", "clusters")
        raise InputError.of(
            "Nothing can be shuffled: there is never another {} to trade with. Check {}.", unit, Option(name)
        )
    rows, starts = np.argsort(units, kind="stable"), np.cumsum(sizes) - sizes
    inside = np.argsort(rows) - starts[units]
    return lambda size, random: np.array(
        [rows[starts[shuffled_within(alike, random)][units] + inside] for _ in range(size)]
    )


def shuffles_of(what: str, design: Design) -> str:
    """For a test's sentence."""
    how = "" if design.clusters is None else ", among whole clusters of equal size"
    return f"shuffles of {what}{how}{'' if design.names is None else ', within strata'}"


def chance(observed: Matrix, shuffled: Matrix) -> Matrix:
    """For each statistic, the share of the shuffles, the observed among them, that reach it."""
    reached = (shuffled >= observed - 1.5e-8).sum(axis=0)
    return np.where(np.isnan(observed), np.nan, (1 + reached) / (1 + len(shuffled)))
