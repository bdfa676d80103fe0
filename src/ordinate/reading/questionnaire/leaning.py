"""Whether those who give an answer lean towards its end of the scale on a battery's other items.

Those who give a real end do, and further than those who give its neighbour. Those who say "Don't know" do not.
"""

import numpy as np

from ordinate.linalg.arrays import Codes, Matrix, Vector, ratio


def leans(answers: Codes, scores: Vector, candidate: int, side: int) -> bool | None:
    """Judge one answer, or give None where the items are too few or too unrelated to tell.

    `answers` has a row for each item, and -1 for a gap. `scores` places each answer on the scale, with NaN for those
    that are off it, the candidate among them. `side` is 1 for the upper end, -1 for the lower, and 0 for either.
    """
    given = answers == candidate
    if len(answers) < 3 or given.any(axis=0).sum() < 3 or np.isfinite(scores).sum() < 2:
        return None
    expected = _expected(np.append(scores, np.nan)[answers])
    is_known = np.isfinite(expected)
    if 4 * (given & is_known).sum() < given.sum():
        return False  # These rows give this answer throughout, and never its neighbours.
    lean, error = _mean(expected, given & is_known)
    side = side or (1 if lean > 0 else -1)
    near, near_error = _mean(expected, (answers == np.nanargmax(side * scores)) & is_known)
    lean, near = side * lean, side * near
    if lean > max(near / 2, 2 * error):
        return True
    is_clear = near > 3 * near_error and near - lean > 3 * np.hypot(error, near_error)
    return False if is_clear and lean < near / 2 else None


def scores_by_co_occurrence(answers: Codes, is_used: Vector) -> Vector:
    """Score answers of no known order by the first axis of how often one row gives two of them to two items."""
    counts = np.array([(answers == at).sum(axis=0) for at in np.flatnonzero(is_used)], float)
    pairs = counts @ counts.T - np.diag(counts.sum(axis=1))
    roots = np.sqrt(pairs.sum(axis=1))
    residuals = ratio(pairs, np.outer(roots, roots)) - ratio(np.outer(roots, roots), pairs.sum())
    scores = np.full(len(is_used), np.nan)
    scores[is_used] = ratio(np.linalg.eigh(residuals)[1][:, -1], roots)
    return scores


def _expected(ratings: Matrix) -> Matrix:
    """Give each cell the mean of its row's other standard ratings, weighted by their correlations with its item.

    Items that are worded the other way round have negative weights. A row with no other rating gets NaN.
    """
    is_rated = np.isfinite(ratings)
    counts, filled = is_rated.sum(axis=1, keepdims=True), np.nan_to_num(ratings)
    centred = (filled - ratio(filled.sum(axis=1, keepdims=True), counts)) * is_rated
    standard = ratio(centred, np.sqrt(ratio((centred**2).sum(axis=1, keepdims=True), counts)))
    expected, is_even = np.empty(ratings.shape), np.arange(ratings.shape[1]) % 2 == 0
    # Correlations come from the other half of the rows, or else even unrelated items would seem to tell.
    for half in (is_even, ~is_even):
        weights = standard[:, ~half] @ standard[:, ~half].T
        np.fill_diagonal(weights, 0)
        totals = np.abs(weights) @ is_rated[:, half]
        expected[:, half] = np.where(totals > 0, ratio(weights @ standard[:, half], totals), np.nan)
    return expected


def _mean(values: Matrix, cells: Matrix) -> tuple[float, float]:
    """Give the mean of some cells, and its standard error with the rows as the units."""
    if not (rows := cells.any(axis=0).sum()):
        return 0.0, np.inf
    return float(values[cells].mean()), float(np.nanstd(values) / np.sqrt(rows))
