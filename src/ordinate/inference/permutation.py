"""Which axes stand out from chance."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ordinate.core.arrays import Vector
from ordinate.inference import rows, tables
from ordinate.inference.draws import Random, check_request, generator, in_batches, p_values, refitted
from ordinate.inputs.batches import Batch
from ordinate.inputs.contingency import Contingency
from ordinate.inputs.frames import as_frame
from ordinate.inputs.numbers import Counts
from ordinate.inputs.partitions import gathered
from ordinate.models.base import Model
from ordinate.models.ca import CA
from ordinate.models.individuals import IndividualsModel
from ordinate.results.significance import PermutationTest

_MOST_FITTED_CELLS = 10_000_000
"""The null of a later axis of CA is a dense table."""
_SAME_MARGINS = "random tables with the same totals"


def permutation_test(
    model: Model,
    X: Any,
    y: Any = None,
    n_permutations: int = 999,
    *,
    sample_weight: Any = None,
    level: float = 0.05,
    random_state: Any = 0,
) -> PermutationTest:
    """Test each axis's eigenvalue against those of data with no such axis.

    For the first axis, CA draws tables with the same margins; MCA, FAMD and unsupervised kinds shuffle each
    variable; and supervised kinds shuffle the labels. A later axis of CA is tested against draws from the fit of
    the earlier ones, until one fails. The other models' later axes have no valid null, and get NaN.

    Parameters
    ----------
    model : CA, MCA, FAMD or SupervisedPCA
        Fitted or not. It is left as it is.
    X, y, sample_weight
        As for the model's `fit`.
    n_permutations : int, default 999
    level : float, default 0.05
        The p-value at or below which an axis counts as real.
    random_state : int, Generator or None, default 0

    Examples
    --------
    >>> import ordinate
    >>> ordinate.permutation_test(ordinate.CA(3), ordinate.datasets.load("hair_eye")).n_significant
    2
    """
    check_request(model, "n_permutations", n_permutations, "level", level)
    X, y, sample_weight, random = gathered(X), gathered(y), gathered(sample_weight), generator(random_state)
    fitted = refitted(model, X, y, sample_weight)
    found = np.full(fitted.n_components_, np.nan)
    if isinstance(fitted, CA):
        table, null = fitted._read(as_frame(X, leading_labels=True)), _SAME_MARGINS
        tables.require_counts(table.counts)
        for axis in range(len(found)):
            found[axis] = _of_table(fitted, table, axis, n_permutations, random)
            if not found[axis] <= level:
                break
    else:
        assert isinstance(fitted, IndividualsModel)
        batch = rows.one_row_each(fitted._batch(X, y, sample_weight))
        shuffle, null = _null(batch)
        found[:1] = _of_individuals(fitted, shuffle, n_permutations, random) if len(found) else np.nan
    return PermutationTest(fitted.eigenvalues_, found, level, n_permutations, null)


def _of_table(model: CA, table: Contingency, axis: int, count: int, random: Random) -> float:
    counts = table.counts
    draw: Callable[[int, Random], Any] = partial(tables.with_same_margins, counts)
    if axis:
        if table.is_subset or len(model.rows_) * len(model.columns_) > _MOST_FITTED_CELLS:
            return np.nan
        link = model.rows_.coordinates[:, :axis] @ model.columns_.standard.to_numpy()[:, :axis].T
        means = np.outer(model.rows_.weights, model.columns_.weights) * np.maximum(1 + link, 0.0)
        draw = partial(tables.drawn_from, means, model.grand_total_)

    def eigenvalues(size: int, stream: Random) -> Vector:
        solved = tables.solved(draw(size, stream), table.rows.chosen, table.columns.chosen, axis + 1)
        return solved.eigenvalues[:, axis]

    null = in_batches(f"Testing dim{axis + 1}", eigenvalues, count, tables.batch_size(counts), random)
    return float(p_values(model.eigenvalues_[axis], np.concatenate(list(null))))


def _null(batch: Batch) -> tuple[Callable[[Random], Batch], str]:
    """What draws data with no structure, and its description."""
    if len(batch.classes.levels) > 1 or batch.sample.target is not None:
        return partial(rows.with_shuffled_labels, batch), "shuffles of the labels"
    if not batch.encoding.as_profiles:
        return partial(rows.with_shuffled_variables, batch), "shuffles of each variable"
    counts = Counts.read(batch.frame, batch.encoding.numeric)
    tables.require_counts(counts)
    if batch.repeats is not None:
        raise ValueError("Tables with the same totals cannot be drawn under frequency weights. Repeat the rows.")
    return partial(rows.with_independent_counts, batch, counts), _SAME_MARGINS


def _of_individuals(model: IndividualsModel, shuffle: Callable[[Random], Batch], count: int, random: Random) -> float:
    def eigenvalues(size: int, stream: Random) -> list[float]:
        return [_first_eigenvalue(model, shuffle(stream)) for _ in range(size)]

    null = np.concatenate(list(in_batches("Shuffling", eigenvalues, count, 4, random)))
    return float(p_values(model.eigenvalues_[0], null))


def _first_eigenvalue(model: IndividualsModel, batch: Batch) -> float:
    try:
        values = model._axes(model._evidence(batch)).spectrum.values
    except ValueError:
        return np.inf  # A ratio without a maximum beats any observed one.
    return float(values[0]) if len(values) else 0.0
