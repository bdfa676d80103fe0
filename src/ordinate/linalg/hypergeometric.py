"""The hypergeometric test, in logarithms, so that its test values stay finite however large the sample."""

import numpy as np
from scipy.special import gammaln

from ordinate.linalg.arrays import Matrix, ratio


def log_mid_p(both: Matrix, inside: Matrix, having: Matrix, size: Matrix) -> Matrix:
    """log(2 min(P(X < x), P(X > x)) + P(X = x)), for x of `inside` rows among `having` of `size`.

    The counts may be effective ones, and so not whole.
    """
    cells = np.broadcast_arrays(both, inside - both, having - both, size - inside - having + both)
    a, b, c, d = np.maximum(cells, 0.0)
    margins = sum(gammaln(total + 1) for total in (a + b, c + d, a + c, b + d))
    log_at = margins - gammaln(a + b + c + d + 1) - sum(gammaln(cell + 1) for cell in (a, b, c, d))
    # Walk away from the mean, where the terms fall: two cells shrink, and the other two grow.
    falling, rising = np.where(a * d > b * c, [[b, c], [a, d]], [[a, d], [b, c]])
    beyond, term, steps = np.zeros(a.shape), np.ones(a.shape), np.arange(64.0).reshape(-1, *[1] * a.ndim)
    while (term > 1e-17).any():
        factors = ratio(
            np.maximum(falling[:, None] - steps, 0).prod(axis=0), (rising[:, None] + steps + 1).prod(axis=0)
        )
        terms = term * np.cumprod(factors, axis=0)
        beyond, term, steps = beyond + terms.sum(axis=0), terms[-1], steps + len(steps)
    log_p = log_at + np.log1p(2 * beyond)
    return np.asarray(np.where(log_p > 0, np.log(np.maximum(2 - np.exp(np.minimum(log_p, 1.0)), 1e-300)), log_p))
