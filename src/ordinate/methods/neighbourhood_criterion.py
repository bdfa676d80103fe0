"""From the rows of a table, of any shape, to the axes of neighbourhood components analysis."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.linalg.eigen import SQUARE_PREFERRED, orientation
from ordinate.linalg.neighbourhoods import LabelledPoints, drawn_by_class, neighbourhood_axes
from ordinate.linalg.tables import Dense
from ordinate.messages import DegenerateError
from ordinate.ordination.criterion import Criterion
from ordinate.ordination.span import Span
from ordinate.ordination.triplet import Axes
from ordinate.resample.copies import with_copies_together
from ordinate.resample.draws import Random, generator
from ordinate.resample.folds import FOLDS, NEIGHBOURS, splits

MOST_ROWS = 20_000
"""The discriminant axes and their shrinkage come from about this many rows at most."""
_STRONG_DIRECTIONS = 200
_POWER_STEPS = 3


@dataclass(frozen=True)
class Neighbourhoods(Criterion):
    """The pair weights are learnt with the axes, so `kind` says only that they read classes."""

    seed: int = 0

    has_summary = False

    def solve(self, span: Span) -> Axes:
        triplet, random = span.triplet, generator(self.seed)
        assert isinstance(triplet.rows, Rows)
        is_reduced = self._iterates(triplet.rows)
        basis = _reduced_basis(span, random) if is_reduced else span.basis
        if span.is_wide and not is_reduced:
            in_span = Dense(span.scores(np.eye(basis.shape[1])))
            rows, _ = individuals(replace(triplet.rows, table=in_span), MOST_ROWS, random)
            points = rows.table.minus(0.0)
        else:
            rows, _ = individuals(triplet.rows, MOST_ROWS, random)
            points = rows.table.times(triplet.covariance.centre, basis * triplet.scale[:, None])
        rows = with_copies_together(rows)
        masses = np.ones(len(rows)) if rows.masses is None else rows.masses / rows.masses.mean()
        labelled = LabelledPoints(points, masses, rows.codes.astype(np.intp), rows.sampling.units)
        count = min(self.count or basis.shape[1], basis.shape[1])
        in_basis, shrinkage = neighbourhood_axes(labelled, count, _held_out(rows, random), NEIGHBOURS, random)
        axes = _turned(span, np.asarray(basis @ in_basis))
        figures: dict[str, Any] = {"shrinkage": shrinkage, "is_reduced": is_reduced}
        return replace(axes, figures=figures)

    def _iterates(self, rows: Rows) -> bool:
        return min(rows.table.shape) > SQUARE_PREFERRED


def individuals(rows: Rows, most: int, random: Random) -> tuple[Rows, Codes]:
    """Draw about `most` individuals by class, and give the row of each too. Their weights make up for the others.

    Frequencies are written out, since a row's repeats are its nearest neighbours. The order is random, so that ties
    between neighbours favour no class.
    """
    positions, weights = np.arange(len(rows)), np.ones(len(rows)) if rows.weights is None else rows.weights
    if rows.repeats is not None and not (rows.repeats % 1).any():
        kept = np.minimum(most / np.bincount(rows.codes, rows.repeats), 1.0)[rows.codes]
        positions, weights = np.repeat(positions, random.binomial(rows.repeats.astype(np.int64), kept)), 1 / kept
    drawn, factors = drawn_by_class(rows.codes[positions], most, random)
    order = random.permutation(len(drawn))
    positions = positions[drawn[order]]
    return replace(rows.take(positions), weights=weights[positions] * factors[order], weight_type="sampling"), positions


def _reduced_basis(span: Span, random: Random) -> Matrix:
    """For a table that is large both ways: a basis of the class means, and of the directions in which rows vary most.

    The second kind are C³ times random vectors, for the covariance C. The discriminant axes use them to avoid noise.
    """
    triplet, scale = span.triplet, span.triplet.scale[:, None]
    means = span.scaled_rows.class_sums.T * scale / triplet.sums.by_class[1]
    mixes = random.normal(size=(means.shape[1], min(means.shape[1] - 1, _STRONG_DIRECTIONS)))
    strong = random.normal(size=(len(scale), _STRONG_DIRECTIONS))
    for _ in range(_POWER_STEPS):
        strong = _orthonormal(scale * triplet.covariance.times(scale * strong))
    return _orthonormal(np.hstack([_orthonormal(means @ mixes), strong]))


def _orthonormal(vectors: Matrix) -> Matrix:
    """Give a basis of the vectors' span, less its faintest directions. This is far quicker than a QR factorisation."""
    values, mixes = np.linalg.eigh(vectors.T @ vectors)
    exists = values > 1e-12 * values[-1]
    return np.asarray(vectors @ (mixes[:, exists] / np.sqrt(values[exists])))


def _held_out(rows: Rows, random: Random) -> list[Codes]:
    try:
        return [held for _, held in splits(rows, FOLDS, random)]
    except DegenerateError:
        return []  # With too few rows to choose, the shrinkage is the largest.


def _turned(span: Span, vectors: Matrix) -> Axes:
    """Turn the map rigidly, so that the first axis parts the class means most. Their variances are the eigenvalues.

    The axes along which the means do not differ are put in the order of the rows' variance.
    """
    triplet, sizes = span.triplet, span.triplet.sums.by_class[1]
    axes = Axes(triplet, np.empty(0), vectors, np.nan)
    means = span.class_means(axes)
    assert means is not None
    covariance = axes.coefficients.T @ triplet.covariance.times(axes.coefficients)
    values, turn = _falling((means.T * sizes) @ means / sizes.sum())
    rest = turn[:, len(sizes) - 1 :]
    values[len(sizes) - 1 :], rest[:] = 0.0, rest @ _falling(rest.T @ covariance @ rest)[1]
    axes = replace(axes, values=np.maximum(values, 0.0), vectors=vectors @ turn, total=np.trace(covariance))
    entries = axes.coefficients if triplet.sums.encoding.as_profiles else axes.vectors
    return replace(axes, vectors=axes.vectors @ orientation(-np.arange(len(values), dtype=np.float64), entries, None))


def _falling(matrix: Matrix) -> tuple[Vector, Matrix]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]
