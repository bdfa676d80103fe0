"""Rows that are copies of others, as oversampling or a careless merge leaves them."""

from dataclasses import replace

import numpy as np

from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Codes, Vector
from ordinate.resample.draws import generator

_LEAST_SHARE = 0.05
"""Fewer repeats than this raise an accuracy by under a point."""
_FEWEST_ORIGINALS = 10
_TOLD_APART = 0.6


def with_copies_together(rows: Rows) -> Rows:
    """Make each row one cluster with its copies, since a held-out row would otherwise be classed by its own copy.

    Rows of a few answers are often equal by chance, and stay independent. Equal rows are taken for copies only if each
    half of the columns alone tells most of the different rows apart, for then chance would seldom match both halves.
    """
    if rows.design:
        return rows
    width = rows.table.shape[1]
    in_halves = np.equal.outer(np.arange(width) < width // 2, [True, False])
    keys = rows.table.times(rows.table.anchor(), in_halves * generator(0).normal(size=(width, 1)))
    first, second = map(_numbered, keys.T)
    originals, clusters = np.unique(first * len(rows) + second, return_inverse=True)
    are_copies = min(first.max(), second.max()) + 1 > _TOLD_APART * len(originals)
    if not are_copies or not _FEWEST_ORIGINALS <= len(originals) <= (1 - _LEAST_SHARE) * len(rows):
        return rows
    return replace(rows, design=replace(rows.sampling, clusters=clusters))


def _numbered(keys: Vector) -> Codes:
    """Give the same number to keys that differ by rounding alone."""
    ordered = np.sort(keys)
    ends = ordered[:-1][np.diff(ordered) > 1e-11 * np.abs(keys).mean()]
    return np.asarray(np.searchsorted(ends, keys))
