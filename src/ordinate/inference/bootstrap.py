"""How far the points and axes of a map move from sample to sample."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from ordinate.core.arrays import Mask, Matrix, Vector, ratio
from ordinate.core.covariance import StoredCovariance
from ordinate.core.eigen import SQUARE_PREFERRED
from ordinate.inference import rows, tables
from ordinate.inference.distinct import category_departures, of_categories, of_lines
from ordinate.inference.draws import Random, check_request, generator, in_batches, refitted
from ordinate.inputs.batches import Batch
from ordinate.inputs.contingency import Contingency
from ordinate.inputs.frames import as_frame
from ordinate.inputs.partitions import gathered
from ordinate.models.associations import Associations
from ordinate.models.base import Model
from ordinate.models.ca import CA
from ordinate.models.individuals import Axes, Evidence, IndividualsModel
from ordinate.models.pair_model import PairModel
from ordinate.results.points import Points, dims
from ordinate.results.regions import Bootstrap, Spread

REGION_AXES = 10
"""Regions are kept for this many axes, since each point holds their square."""
_BORROWED_ROWS = 4


def bootstrap(
    model: Model,
    X: Any,
    y: Any = None,
    n_resamples: int = 999,
    *,
    sample_weight: Any = None,
    confidence: float = 0.95,
    random_state: Any = 0,
) -> Bootstrap:
    """Confidence regions for a map's points, intervals for components, and the stability of each axis.

    Each resample is fitted afresh. Since its axes may flip, swap or turn, its map is then aligned with the
    original by Procrustes. Supervised PCA's components are only flipped and swapped: their intervals are about
    single axes.

    Parameters
    ----------
    model : CA, MCA, FAMD or SupervisedPCA
        Fitted or not. It is left as it is.
    X, y, sample_weight
        As for the model's `fit`.
    n_resamples : int, default 999
    confidence : float, default 0.95
        Of the regions and intervals, and of `distinct` over all points together.
    random_state : int, Generator or None, default 0

    Examples
    --------
    >>> import ordinate
    >>> bool(ordinate.bootstrap(ordinate.CA(), ordinate.datasets.load("hair_eye")).rows["distinct"].all())
    True
    """
    check_request(model, "n_resamples", n_resamples, "confidence", confidence)
    X, y, sample_weight = gathered(X), gathered(y), gathered(sample_weight)
    fitted, plan = refitted(model, X, y, sample_weight), _Plan(n_resamples, confidence, generator(random_state))
    if not fitted.n_components_:
        raise ValueError("The data give no axes, so there is nothing to resample.")
    if isinstance(fitted, CA):
        return _of_table(fitted, fitted._read(as_frame(X, leading_labels=True)), plan)
    assert isinstance(fitted, IndividualsModel)
    batch = fitted._batch(X, y, sample_weight)
    rows.require_whole_repeats(batch)
    return (_of_components if isinstance(fitted, PairModel) else _of_categories)(fitted, batch, plan)


def aligned(moved: Matrix, target: Matrix, masses: Vector) -> Matrix:
    """Each map of a stack, turned or mirrored to lie closest to `target`. Absent points are NaN, and stay so."""
    left, _, right = np.linalg.svd(np.nan_to_num(moved).mT @ (target * masses[:, None]))
    return np.asarray(moved @ (left @ right))


@dataclass(frozen=True)
class _Plan:
    count: int
    confidence: float
    random: Random

    def result(self, spreads: dict[str, Spread], components: pd.DataFrame | None, cosines: Matrix) -> Bootstrap:
        stability = pd.Series(np.abs(cosines).mean(axis=0), dims(cosines.shape[1]), name="stability")
        return Bootstrap(spreads, components, stability, self.confidence, len(cosines))

    def spread(self, points: Points, base: Vector, p_values: Vector, covariances: Matrix, units: Vector) -> Spread:
        """`units` is the variance, on each axis, of a point with a base of one."""
        # A few rows cannot show their own spread, and one has none, so each point borrows some of the usual spread.
        size = base[:, None, None]
        covariances = (size * covariances + _BORROWED_ROWS * np.diag(units[:REGION_AXES]) / size) / (
            size + _BORROWED_ROWS - 1
        )
        columns = {"base": np.rint(base).astype(np.int64), "cos2": points.cos2.sum(axis=1).to_numpy()}
        columns |= {"distinct": p_values <= 1 - self.confidence + 1e-12, "p_value": p_values}
        return Spread(pd.DataFrame(columns, points.labels), points.coordinates[:, :REGION_AXES], covariances)


@dataclass(frozen=True)
class _Moves:
    """Sums over some resamples."""

    squares: Matrix
    present: Vector
    cosines: Matrix

    @classmethod
    def of(cls, maps: Matrix, target: Matrix, masses: Vector, cosines: Matrix) -> "_Moves":
        moves = (aligned(maps, target, masses) - target)[:, :, :REGION_AXES].transpose(1, 0, 2)
        present = np.isfinite(moves[:, :, 0]).sum(axis=1)
        moves = np.nan_to_num(moves)
        return cls(moves.mT @ moves, present, cosines)

    @staticmethod
    def pooled(parts: Iterable["_Moves"]) -> tuple[Matrix, Matrix]:
        """Each point's mean square of moves, and every resample's cosines."""
        squares, present, cosines = np.zeros(1), np.zeros(1), []
        for part in parts:
            squares, present = squares + part.squares, present + part.present
            cosines.append(part.cosines)
        return ratio(squares, present[:, None, None]), np.concatenate(cosines)


def _of_table(model: CA, table: Contingency, plan: _Plan) -> Bootstrap:
    counts, sides = table.counts, (model.rows_, model.columns_)
    tables.require_counts(counts)
    target, masses = np.vstack([side.coordinates for side in sides]), np.concatenate([side.weights for side in sides])
    vectors = model._projection.vectors[table.columns.chosen]

    def moves(size: int, stream: Random) -> _Moves:
        drawn = tables.drawn_from(counts.values, model.grand_total_, size, stream)
        solved = tables.solved(drawn, table.rows.chosen, table.columns.chosen, model.n_components_)
        own = ratio(np.nan_to_num(solved.columns) * np.sqrt(solved.column_masses), np.sqrt(solved.eigenvalues)[:, None])
        return _Moves.of(np.hstack([solved.rows, solved.columns]), target, masses, (own * vectors).sum(axis=1))

    covariances, cosines = _Moves.pooled(
        in_batches("Resampling", moves, plan.count, tables.batch_size(counts), plan.random)
    )
    p_values, split = of_lines(table, plan.count, plan.random), [len(model.rows_)]
    parts = zip(("rows", "columns"), sides, np.split(p_values, split), np.split(covariances, split), strict=True)
    units = np.ones(model.n_components_)  # One count lies at a standard coordinate of the other side.
    spreads = {
        name: plan.spread(side, side.weights * model.grand_total_, p, own, units) for name, side, p, own in parts
    }
    return plan.result(spreads, None, cosines)


def _of_categories(model: IndividualsModel, batch: Batch, plan: _Plan) -> Bootstrap:
    evidence, projection, count = model._evidence(batch), model._projection, model.n_components_
    if not isinstance(evidence.covariance, StoredCovariance):
        raise ValueError(f"Regions are computed for up to {SQUARE_PREFERRED:,} categories. Merge or drop some.")
    original = model._axes(evidence)
    active, is_level = original.scale > 0, batch.encoding.is_level
    vectors = projection.vectors[projection.scale > 0]
    # A numeric column has no region, but it has a say in the alignment.
    target = np.asarray(original.categories)[active] * np.sign(
        (original.spectrum.vectors[active] * vectors).sum(axis=0)
    )
    masses = original.scale[active] ** -2.0  # In proportion to a category's share.

    def moves(size: int, stream: Random) -> tuple[_Moves, list[Vector]]:
        fits = _refits(model, batch, size, stream)
        maps = [
            np.where(axes.scale[:, None] > 0, tables.padded(np.asarray(axes.categories), count), np.nan)
            for _, axes in fits
        ]
        cosines = [(tables.padded(axes.spectrum.vectors, count)[active] * vectors).sum(axis=0) for _, axes in fits]
        shifts = [category_departures(resample, original.scale, evidence) for resample, _ in fits]
        stack = np.reshape(maps, (len(fits), len(active), count))[:, active]
        return _Moves.of(stack, target, masses, np.reshape(cosines, (len(fits), count))), shifts

    parts = list(in_batches("Resampling", moves, plan.count, 8, plan.random))
    departures = [shift for _, shifts in parts for shift in shifts]
    _require_most(len(departures), plan)
    covariances, cosines = _Moves.pooled(part for part, _ in parts)
    shown = active & is_level
    p_values = of_categories(category_departures(evidence, original.scale)[shown], np.array(departures)[:, shown])
    units = _spread_of_one_row(evidence, original, shown)
    spread = plan.spread(
        model.columns_, evidence.census.by_column[shown], p_values, covariances[is_level[active]], units
    )
    return plan.result({"columns": spread} if shown.any() else {}, None, cosines)


def _spread_of_one_row(evidence: Evidence, axes: Axes, shown: Mask) -> Vector:
    """The variance, on each axis, of a category that one random row holds."""
    found = Associations(evidence, axes)
    principal, standard_means = np.asarray(axes.categories)[shown], found.means[shown] / found.deviations
    # The category pulls its own row further out, and the more so the nearer the axis is to one that it makes alone.
    alone = (evidence.covariance.centre * axes.scale**2)[shown].max(initial=0.0)
    leverage = 1 / np.maximum(1 - alone / found.deviations**2, 0.2)
    return np.asarray(ratio((principal**2).sum(axis=0), (standard_means**2).sum(axis=0)) * leverage**2)


def _of_components(model: IndividualsModel, batch: Batch, plan: _Plan) -> Bootstrap:
    assert isinstance(model, PairModel)
    original = model.components_.T

    def vectors(size: int, stream: Random) -> list[Matrix]:
        return [
            tables.padded(axes.spectrum.vectors, model.n_components_) for _, axes in _refits(model, batch, size, stream)
        ]

    drawn = [one for part in in_batches("Resampling", vectors, plan.count, 4, plan.random) for one in part]
    _require_most(len(drawn), plan)
    # An entry near 1 can only fall in a resample, so percentile intervals would miss a truth that lies above it.
    reach = np.quantile([np.abs(_matched(one, original) - original) for one in drawn], plan.confidence, axis=0)
    low, high = np.maximum(original - reach, -1.0), np.minimum(original + reach, 1.0)
    columns = {
        name + suffix: table[:, axis]
        for axis, name in enumerate(dims(model.n_components_))
        for suffix, table in (("", original), (" low", low), (" high", high))
    }
    cosines = np.array([(one * original).sum(axis=0) for one in drawn])
    return plan.result({}, pd.DataFrame(columns, model.columns_.labels), cosines)


def _matched(vectors: Matrix, target: Matrix) -> Matrix:
    """Procrustes among flips and swaps."""
    cosines = target.T @ vectors
    places, order = linear_sum_assignment(np.abs(cosines), maximize=True)
    return np.asarray(vectors[:, order] * np.where(cosines[places, order] < 0, -1.0, 1.0))


def _refits(model: IndividualsModel, batch: Batch, size: int, random: Random) -> list[tuple[Evidence, Axes]]:
    fits = []
    for _ in range(size):
        with suppress(ValueError):  # A resample of few rows may have nothing that varies.
            evidence = model._evidence(rows.resampled(batch, random))
            fits.append((evidence, model._axes(evidence)))
    return fits


def _require_most(solved: int, plan: _Plan) -> None:
    if solved < 0.9 * plan.count:
        raise ValueError(
            f"Only {solved:,} of {plan.count:,} resamples could be fitted: the rows are too few for this model. "
            "Add rows or, for a ratio, raise shrinkage."
        )
