"""What all pair weights share, and the general case: a function of two blocks of rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.messages import InputError, quoted
from ordinate.pairs.scaled_rows import ScaledRows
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

    def scatter(self, scaled: ScaledRows) -> Matrix:
        """The sum over pairs of w (x_i - x_j)(x_i - x_j)'."""
        return tiled_scatter(scaled, lambda a, b, _: self._checked_tile(scaled, a, b))

    def estimates(self, scaled: ScaledRows) -> list[Matrix]:
        """The scatter, or independent estimates of it."""
        return [self.scatter(scaled)]

    def _checked_tile(self, scaled: ScaledRows, a: Codes, b: Codes) -> Matrix:
        y_a, y_b = (None, None) if scaled.target is None else (scaled.target[a], scaled.target[b])
        tile = np.array(self.weights(scaled.encoded(a), scaled.encoded(b), y_a, y_b), dtype=np.float64)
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
