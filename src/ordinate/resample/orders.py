"""The names under which constraint_tests.py knows the permutations."""

from collections.abc import Callable
from typing import Any

from ordinate.data.design import Design
from ordinate.linalg.arrays import Codes, Matrix
from ordinate.messages import InputError
from ordinate.resample.draws import Resampling, p_values
from ordinate.resample.permutations import TIED, Permutations, _read, permutations_of

shuffles_of = permutations_of


def read_orders(permutations: Any, passed: int, kept: Codes) -> Codes | None:
    return None if permutations is None else _read(permutations, passed, kept)


def over_shuffles(
    statistics: Callable[[Codes], Matrix], resampling: Resampling, design: Design, given: Codes | None, cells: int
) -> Matrix:
    if given is not None and (design.clusters is not None or design.names is not None):
        raise InputError("Give either your own permutations, or clusters and strata, but not both.")
    return Permutations(resampling, design, given).null(statistics, cells)


def chance(observed: Matrix, shuffled: Matrix) -> Matrix:
    return p_values(observed, shuffled, TIED)
