"""Stratified folds of rows, and the classifier that judges a map."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from numbers import Integral
from operator import add
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import check_cv
from sklearn.neighbors import KNeighborsClassifier

from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.messages import DegenerateError, quoted
from ordinate.ordination.criterion import Criterion
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.resample.draws import Random

FOLDS = 5
NEIGHBOURS = 5
MOST_REFERENCE_ROWS = 4_000
MOST_JUDGED_ROWS = 2_000


@dataclass(frozen=True)
class Fold:
    """The triplet of the training rows, and the rows on which a map of them is judged."""

    rows: Rows
    triplet: Triplet
    reference: Codes
    judged: Codes

    def placed(self, positions: Codes, fits: Sequence[Axes]) -> list[Matrix]:
        """Place these rows on each set of axes."""
        coefficients = [axes.coefficients for axes in fits]
        scores = self.rows.table.take(positions).times(self.triplet.covariance.centre, np.hstack(coefficients))
        return np.hsplit(scores, np.cumsum([matrix.shape[1] for matrix in coefficients])[:-1])


def classifier(reference: Matrix, classes: Vector) -> KNeighborsClassifier:
    return KNeighborsClassifier(min(NEIGHBOURS, len(reference))).fit(reference, classes)


def folds(rows: Rows, cv: Any, random: Random, criterion: Criterion) -> Iterator[Fold]:
    """Give each fold. Where a fit needs only sums, those of its training rows are added up from the other folds."""
    sides = splits(rows, cv, random)
    divide = np.array_equal(np.sort(np.concatenate([held for _, held in sides])), np.arange(len(rows)))
    merges = criterion.merges(rows) and divide and all(len(kept) + len(held) == len(rows) for kept, held in sides)
    parts = [criterion.sums(rows.take(held)) for _, held in sides] if merges else []
    for at, (kept, held) in enumerate(sides):
        training = None if merges else rows.take(kept)
        sums = reduce(add, parts[:at] + parts[at + 1 :]) if training is None else criterion.sums_at_hand(training)
        reference, judged = reference_rows(rows, kept, random), at_most(MOST_JUDGED_ROWS, held, random)
        yield Fold(rows, Triplet.of(sums, training), reference, judged)


def reference_rows(rows: Rows, among: Codes, random: Random) -> Codes:
    return at_most(max(MOST_REFERENCE_ROWS, 20 * len(rows.classes.levels)), among, random)


def at_most(count: int, rows: Codes, random: Random) -> Codes:
    return rows if len(rows) <= count else np.sort(random.choice(rows, count, replace=False))


def splits(rows: Rows, cv: Any, random: Random) -> list[tuple[Codes, Codes]]:
    """Give the kept and the held-out rows of each fold. Clusters stay whole, and classes are spread evenly."""
    codes = rows.codes
    if not isinstance(cv, Integral):
        # A splitter speaks of the rows as they were passed, those without weight among them.
        position = np.arange(len(rows)) if rows.kept is None else np.where(rows.kept, np.cumsum(rows.kept) - 1, -1)
        sides = check_cv(cv).split(
            position[:, None], codes[position], *([rows.design.units[position]] if rows.design else [])
        )
        return [(position[kept][position[kept] >= 0], position[held][position[held] >= 0]) for kept, held in sides]
    units = rows.design.units if rows.design else np.arange(len(rows))
    # A cluster is dealt out with the others that have the same commonest class.
    classes = sparse.csr_array((np.ones(len(rows)), (units, codes))).argmax(axis=1).ravel() if rows.design else codes
    count = min(int(cv), len(classes) if rows.design else np.bincount(codes).max())
    if count < 2 or (np.bincount(codes) > 1).sum() < 2:
        raise DegenerateError(
            f"Cross-validation needs two folds or more (cv is {quoted(cv)}), and two classes that have more than "
            "1 sample. Add rows, or give alpha yourself."
        )
    order, fold = random.permutation(len(classes)), np.empty(len(classes), dtype=np.intp)
    fold[order[np.argsort(classes[order], kind="stable")]] = np.arange(len(classes)) % count
    fold = fold[units]
    return [(np.flatnonzero(fold != at), np.flatnonzero(fold == at)) for at in range(count)]
