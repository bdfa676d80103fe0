"""The short ways to write `kind`."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from numbers import Real

import numpy as np
from scipy import sparse

from ordinate.messages import InputError, listed, quoted
from ordinate.pairs.classes import Advanced, BetweenClasses, Uniform, WithinClasses
from ordinate.pairs.distances import Normalized
from ordinate.pairs.graphs import Laplacian
from ordinate.pairs.weights import PairWeights

NAMED: dict[str, Callable[[], PairWeights]] = {
    "usual": Uniform,
    "norm": Normalized,
    "super": BetweenClasses,
    "supernorm": partial(Normalized, within=0),
    "within": WithinClasses,
}


def spelled_out(kind: object, parameter: str = "kind") -> PairWeights:
    """The pair weights that a name, a number or a matrix stands for."""
    if isinstance(kind, PairWeights):
        return kind
    if isinstance(kind, str) and kind.lower() in NAMED:
        return NAMED[kind.lower()]()
    if isinstance(kind, str) and kind.lower() == "auto":
        raise InputError(f'{parameter}="auto" is for the command. To choose alpha from the data, use SupervisedPCACV.')
    if isinstance(kind, Real) and not isinstance(kind, bool):
        return Advanced(float(kind))
    with suppress(ValueError):  # NumPy refuses a ragged list, which is no matrix either.
        if sparse.issparse(kind) or np.asarray(kind).ndim == 2:
            return Laplacian(kind)
    raise InputError(
        f"Unknown {parameter} {quoted(kind)}. Choose from {listed(NAMED)}, a number (alpha), a Laplacian matrix, "
        "or an object from ordinate.pairs, such as Normalized(power=2)."
    )


def described(weights: PairWeights) -> str:
    """For a summary: the short name if there is one, and else the class with those parameters that are numbers."""
    parameters = weights.get_params(deep=False)
    numbers = {name: value for name, value in parameters.items() if isinstance(value, Real) and name != "random_state"}
    for name, make in NAMED.items():
        if type(weights) is type(usual := make()) and numbers.items() <= usual.get_params().items():
            return f"'{name}'"
    return f"{type(weights).__name__}({', '.join(f'{name}={value:g}' for name, value in numbers.items())})"
