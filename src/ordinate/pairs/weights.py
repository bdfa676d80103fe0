"""What all pair weights share, and the general case: a function of two blocks of rows."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.messages import InputError, Message, Words, quoted
from ordinate.pairs.cloud import Cloud
from ordinate.pairs.tiles import tiled_scatter

Reads = Literal["nothing", "classes", "numbers", "anything"]


class PairWeights(BaseEstimator):  # type: ignore[misc]
    """The base class of pair weights. A subclass needs only `weights`.

    As in any scikit-learn object, `__init__` stores each parameter under its own name.

    Examples
    --------
    >>> import numpy as np
    >>> class FarApartInTime(PairWeights):
    ...     def __init__(self, gap=10):
    ...         self.gap = gap
    ...
    ...     def weights(self, X_a, X_b, y_a, y_b):
    ...         return np.abs(y_a[:, None] - y_b) > self.gap
    """

    def weights(self, X_a: Matrix, X_b: Matrix, y_a: Vector | None, y_b: Vector | None) -> ArrayLike:
        """The weight of each row of block a with each row of block b. It must not change if a and b swap.

        The rows come in the model's geometry, not centred. The y are None if `fit` was given none.
        """
        raise InputError(
            f"{type(self).__name__} gives no pair weights. Define weights(self, X_a, X_b, y_a, y_b) on it."
        )

    @property
    def reads(self) -> Reads:
        """What the weights need y to be."""
        return "anything"

    @property
    def has_summary(self) -> bool:
        """Whether the scatter follows from sums that can be merged, so that the rows may come in chunks."""
        return False

    def check(self) -> None:
        """Refuse parameters that make no sense."""

    def scatter(self, cloud: Cloud) -> Matrix:
        """The sum over pairs of w (x_i - x_j)(x_i - x_j)'."""
        return tiled_scatter(cloud, lambda a, b, _: self._checked_tile(cloud, a, b))

    def estimates(self, cloud: Cloud) -> list[Matrix]:
        """The scatter, or independent estimates of it."""
        return [self.scatter(cloud)]

    def _checked_tile(self, cloud: Cloud, a: Codes, b: Codes) -> Matrix:
        y_a, y_b = (None, None) if cloud.target is None else (cloud.target[a], cloud.target[b])
        tile = np.array(self.weights(cloud.encoded(a), cloud.encoded(b), y_a, y_b), dtype=np.float64)
        if tile.shape != (len(a), len(b)):
            raise InputError(
                f"{type(self).__name__} gave weights of shape {tile.shape} for blocks of {len(a)} and {len(b)} rows. "
                "Return one row for each row of X_a and one column for each row of X_b."
            )
        if a[0] == b[0]:
            square = tile[: len(b), : len(a)]
            finite = np.where(np.isfinite(square + square.T), square, 0.0)
            if np.abs(finite - finite.T).max() > 1e-6 * np.abs(finite).max():
                raise InputError(
                    f"{type(self).__name__} gave a pair of rows two different weights. "
                    "A weight must not change when the two rows swap."
                )
        return tile

    def _require_number(self, name: str, least: float = 0.0) -> None:
        require_number(Message.of("{}'s {}", type(self).__name__, name), getattr(self, name), least)


def require_number(name: Words, value: Any, least: float = 0.0) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not np.isfinite(float(value)) or float(value) < least:
        bound = f" of {least:g} or more" if np.isfinite(least) else ""
        raise InputError.of("{} must be a finite number{}, not {}.", name, bound, quoted(value))


@dataclass(repr=False, eq=False)
class Blockwise(PairWeights):
    """Weights from a function of two blocks of rows.

    Parameters
    ----------
    function : callable
        `function(X_a, X_b, y_a, y_b)` gives the weights between the two blocks, as `PairWeights.weights` does.
        It is called from several threads at once.
    """

    function: Callable[..., ArrayLike]

    def check(self) -> None:
        if not callable(self.function):
            raise InputError(f"Blockwise needs a function of (X_a, X_b, y_a, y_b), not {quoted(self.function)}.")

    def weights(self, X_a: Matrix, X_b: Matrix, y_a: Vector | None, y_b: Vector | None) -> ArrayLike:
        return self.function(X_a, X_b, y_a, y_b)


@dataclass(repr=False, eq=False)
class Forgotten(PairWeights):
    """Stands, in a loaded model, for a user's matrix, function or class, which a file does not hold."""

    name: str

    def check(self) -> None:
        raise InputError(f"The model's {self.name} was not saved with it. To fit again, set it anew with set_params.")
