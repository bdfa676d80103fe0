"""Many random draws, spread over the cores, with a result that does not depend on their number."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from scipy.special import chdtri, fdtri

from ordinate.linalg.arrays import Codes, Matrix, Vector, spans
from ordinate.linalg.threads import parallel_while_quicker
from ordinate.progress import progress

Result = TypeVar("Result")
Random = np.random.Generator
_LARGEST_KEPT_BYTES, _MANY_DRAWS = 30_000_000, 100


@dataclass(frozen=True)
class Sampling:
    """What the user says of how the data were gathered."""

    units: str = "auto"
    clusters: Any = None
    strata: Any = None


@dataclass(frozen=True)
class Resampling:
    count: int
    level: float
    """The confidence of a bootstrap, or the significance level of a test."""
    random: Random
    by: str = "axis"
    """What a test of constraints tests: each axis, the whole model, each term in turn, or each margin."""
    permutations: Any = None
    """The user's own permutations, one to a row."""

    def batches(self, description: str, draw: Callable[[int, Random], Result], batch: int) -> Iterator[Result]:
        """Give the results of `draw(size, stream)`, for sizes of at most `batch` that sum to `count`."""
        # Until glibc has freed a large block, it hands small ones back, and each draw must page them in again.
        if self.count >= _MANY_DRAWS:
            np.empty(_LARGEST_KEPT_BYTES, np.uint8)
        sizes = [span.stop - span.start for span in spans(self.count, batch)]
        tasks = list(zip(sizes, self.random.spawn(len(sizes)), strict=True))
        yield from progress(description, parallel_while_quicker(lambda task: draw(*task), tasks), len(tasks))

    def drawn(self, description: str, draw: Callable[[int, Random], Matrix], batch: int) -> Matrix:
        """Join the results of all batches into one array, with a row for each draw."""
        return np.concatenate(list(self.batches(description, draw, batch)))

    def drawn_singly(self, description: str, draw: Callable[[Random], Vector | float], batch: int) -> Matrix:
        """Give an array with a row for each draw, from a function that makes one draw at a time."""
        return self.drawn(description, lambda size, stream: np.array([draw(stream) for _ in range(size)]), batch)


def random_bits(shape: tuple[int, ...], random: Random) -> Codes:
    """Draw words of 32 bits, two at a time."""
    size = math.prod(shape)
    return random.integers(2**64, size=-(-size // 2), dtype=np.uint64).view(np.uint32)[:size].reshape(shape)


def permuted_codes(codes: Codes, size: int, random: Random) -> Codes:
    """Permute each row of codes below `size`. Sorting under random high bits is quicker than swapping."""
    low = 2 ** size.bit_length() - 1
    if codes.shape[-1] * low > 2**28:  # Too many keys would tie.
        return random.permuted(codes, axis=-1)
    keys = random_bits(codes.shape, random)
    keys &= 2**32 - 1 - low
    keys |= codes.astype(np.uint32)
    keys.sort()
    return np.asarray(keys.astype(codes.dtype) & low)


def generator(random_state: Any) -> Random:
    """Make a generator from a seed, a Generator or a RandomState. The last cannot spawn streams itself."""
    seeded = random_state.randint(2**31) if isinstance(random_state, np.random.RandomState) else random_state
    return np.random.default_rng(seeded)


def p_values(observed: Vector | float, null: Matrix, tolerance: float | None = None) -> Vector:
    """Give p = (1 + the draws that reach the observed value) / (1 + all draws), or NaN where nothing was observed.

    The null has a row for each draw. It has a column for each observed value, or else is one vector for them all.
    A draw that falls short by less than `tolerance`, or without one by rounding alone, counts as a tie.
    """
    bar = observed - (1e-10 * np.abs(observed) if tolerance is None else tolerance)
    reached = (null >= bar).sum(axis=0) if null.ndim > 1 else len(null) - np.searchsorted(np.sort(null), bar)
    return np.where(np.isnan(observed), np.nan, (1 + reached) / (1 + len(null)))


def widening(freedom: Vector | float, axes: int, level: float) -> Vector:
    """Give the factor by which a variance must be raised when it is estimated with so many degrees of `freedom`.

    This is the quantile of Hotelling's T² over that of chi-squared, both on so many `axes`.
    """
    below = np.clip(freedom - axes + 1, 2.0, 1e9)
    return np.asarray(axes * (below + axes - 1) / below * fdtri(axes, below, level) / chdtri(axes, 1 - level))
