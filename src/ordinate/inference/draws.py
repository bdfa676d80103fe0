"""Many random draws, spread over the cores, with a result that does not depend on their number."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from sklearn.base import clone

from ordinate.core.arrays import Vector, spans
from ordinate.core.notices import quoted
from ordinate.core.progress import progress
from ordinate.core.threads import parallel_map
from ordinate.inputs.frames import is_whole
from ordinate.models.base import Model
from ordinate.models.ca import CA
from ordinate.models.pair_model import PairModel
from ordinate.pairs.graphs import MatrixWeights

Result = TypeVar("Result")
Random = np.random.Generator


def in_batches(
    description: str, draw: Callable[[int, Random], Result], count: int, batch: int, random: Random
) -> Iterator[Result]:
    """The results of `draw(size, stream)`, for sizes of at most `batch` that sum to `count`."""
    sizes = [span.stop - span.start for span in spans(count, batch)]
    tasks = list(zip(sizes, random.spawn(len(sizes)), strict=True))
    yield from progress(description, parallel_map(lambda task: draw(*task), tasks), len(tasks))


def generator(random_state: Any) -> Random:
    """From a seed, a Generator or a RandomState, which cannot spawn streams itself."""
    seeded = random_state.randint(2**31) if isinstance(random_state, np.random.RandomState) else random_state
    return np.random.default_rng(seeded)


def p_values(observed: Vector | float, null: Vector) -> Vector:
    """The share of the null draws, the observed among them, that reach each observed value."""
    bar = observed - 1e-10 * np.abs(observed)
    return np.asarray((1 + len(null) - np.searchsorted(np.sort(null), bar)) / (1 + len(null)))


def check_request(model: object, name: str, count: Any, share_name: str, share: object) -> None:
    if not isinstance(model, Model):
        raise ValueError(f"The first argument must be an ordinate model, such as CA(), not a {type(model).__name__}.")
    if not (is_whole(count) and count >= 1):
        raise ValueError(f"{name} must be a whole number of 1 or more, not {quoted(count)}.")
    if not isinstance(share, Real) or not 0 < float(share) < 1:
        raise ValueError(f"{share_name} must lie between 0 and 1, not {quoted(share)}.")
    for weights in model._weights() if isinstance(model, PairModel) else []:
        if isinstance(weights, MatrixWeights):
            raise ValueError(
                f"A {type(weights).__name__} addresses rows by position, so they cannot be resampled. "
                "Compute the weights from the rows with pairs.Blockwise."
            )


def refitted(model: Model, X: Any, y: Any, sample_weight: Any) -> Model:
    """A copy fitted to these data, with the model's signs if it has any. The model itself stays as it is."""
    if isinstance(model, CA) and sample_weight is not None:
        raise ValueError("CA takes no sample_weight: a table's counts are its weights. Leave it at None.")
    fitted: Model = clone(model).fit(X, y, **({} if sample_weight is None else {"sample_weight": sample_weight}))
    with suppress(ValueError):  # The model is not fitted, or was fitted on other columns.
        fitted.align_to(model._without_digest())
    return fitted
