"""Checks on the parameters that many methods share."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from ordinate.messages import InputError, Words, quoted


def is_whole(number: object) -> bool:
    """Whether a parameter is an integer. True and False are not."""
    return isinstance(number, Integral) and not isinstance(number, bool)


def is_number(value: object) -> bool:
    """Whether a parameter is a real number. True and False are not."""
    return isinstance(value, Real) and not isinstance(value, bool)


def is_by_label(value: object) -> bool:
    """Whether a parameter gives a value for each label, and not one for all."""
    return isinstance(value, Mapping | pd.Series | pd.DataFrame)


def require_number(name: Words, value: Any, least: float = 0.0) -> None:
    if not is_number(value) or not np.isfinite(float(value)) or float(value) < least:
        bound = f" of {least:g} or more" if np.isfinite(least) else ""
        raise InputError.of("{} must be a finite number{}, not {}.", name, bound, quoted(value))


def require_count(name: Words, count: Any) -> None:
    if not (is_whole(count) and count >= 1):
        raise InputError.of("{} must be a whole number of 1 or more, not {}.", name, quoted(count))


def require_frequency(least: Any) -> None:
    if least is not None and not (is_number(least) and 0 <= least <= (np.inf if is_whole(least) else 1)):
        raise InputError.of(
            "{option:min_frequency} is a whole number of rows or a share from 0 to 1, not {}.", quoted(least)
        )


def as_list(labels: Any) -> list[Any]:
    """A parameter that lists labels, which may also be None or a single label."""
    if labels is None:
        return []
    return list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str | bytes) else [labels]
