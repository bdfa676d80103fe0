"""Checks on the parameters that many methods share."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from ordinate.messages import InputError, Words, quoted


def is_whole(number: object) -> bool:
    """Whether a parameter is an integer. True and False are not."""
    return isinstance(number, Integral) and not isinstance(number, bool)


def require_count(name: Words, count: Any) -> None:
    if not (is_whole(count) and count >= 1):
        raise InputError.of("{} must be a whole number of 1 or more, not {}.", name, quoted(count))


def require_frequency(least: Any) -> None:
    is_number = isinstance(least, Real) and not isinstance(least, bool)
    if least is not None and not (is_number and 0 <= least <= (np.inf if is_whole(least) else 1)):
        raise InputError.of(
            "{option:min_frequency} is a whole number of rows or a share from 0 to 1, not {}.", quoted(least)
        )


def as_list(labels: Any) -> list[Any]:
    """A parameter that lists labels, which may also be None or a single label."""
    if labels is None:
        return []
    return list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str | bytes) else [labels]
