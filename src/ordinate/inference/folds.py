"""Stratified folds of a batch, and the classifier that judges a map."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from numbers import Integral
from operator import add
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.neighbors import KNeighborsClassifier

from ordinate.core.arrays import Codes, Matrix, Vector
from ordinate.core.notices import quoted
from ordinate.inference.draws import Random
from ordinate.inputs.batches import Batch
from ordinate.models.individuals import Axes, Evidence
from ordinate.models.pair_model import PairModel

NEIGHBOURS = 5
MOST_REFERENCE_ROWS = 4_000
MOST_JUDGED_ROWS = 2_000


@dataclass(frozen=True)
class Fold:
    """The evidence of the training rows, and the rows on which a map of them is judged."""

    batch: Batch
    evidence: Evidence
    reference: Codes
    judged: Codes

    def placed(self, rows: Codes, axes: Sequence[Axes]) -> list[Matrix]:
        """The rows on each set of axes."""
        loadings = [own.spectrum.vectors * own.scale[:, None] for own in axes]
        scores = self.batch.sample.table.take(rows).times(self.evidence.covariance.centre, np.hstack(loadings))
        return np.hsplit(scores, np.cumsum([own.shape[1] for own in loadings])[:-1])


def classifier(reference: Matrix, classes: Vector) -> KNeighborsClassifier:
    return KNeighborsClassifier(min(NEIGHBOURS, len(reference))).fit(reference, classes)


def folds(model: PairModel, batch: Batch, cv: Any, random: Random) -> Iterator[Fold]:
    """Where the held-out parts divide the rows, each is summarised once and a fold merges the others."""
    splits, rows = _splits(batch, cv, random), len(batch.sample.codes)
    divide = np.array_equal(np.sort(np.concatenate([held for _, held in splits])), np.arange(rows))
    merges = divide and all(len(kept) + len(held) == rows for kept, held in splits) and model._merges(batch)
    digests = [model._summarise(batch.take(held)) for _, held in splits] if merges else []
    for at, (kept, held) in enumerate(splits):
        others = digests[:at] + digests[at + 1 :]
        evidence = Evidence.of(reduce(add, others)) if merges else model._evidence(batch.take(kept))
        yield Fold(batch, evidence, reference_rows(batch, kept, random), at_most(MOST_JUDGED_ROWS, held, random))


def reference_rows(batch: Batch, rows: Codes, random: Random) -> Codes:
    return at_most(max(MOST_REFERENCE_ROWS, 20 * len(batch.classes.levels)), rows, random)


def at_most(count: int, rows: Codes, random: Random) -> Codes:
    return rows if len(rows) <= count else np.sort(random.choice(rows, count, replace=False))


def _splits(batch: Batch, cv: Any, random: Random) -> list[tuple[Codes, Codes]]:
    codes = batch.sample.codes
    if not isinstance(cv, Integral):
        # A splitter speaks of the rows as they were passed, those without weight among them.
        position = np.full(batch.passed, -1)
        position[slice(None) if batch.kept is None else batch.kept] = np.arange(len(codes))
        splits = check_cv(cv).split(position[:, None], codes[position])
        return [(position[kept][position[kept] >= 0], position[held][position[held] >= 0]) for kept, held in splits]
    count = min(int(cv), np.bincount(codes).max())
    if count < 2 or (np.bincount(codes) > 1).sum() < 2:
        raise ValueError(
            f"Cross-validation needs two folds or more (cv is {quoted(cv)}), and two classes that have more than "
            "1 sample. Add rows, or give alpha yourself."
        )
    order = random.permutation(len(codes))
    fold = np.empty(len(codes), dtype=np.intp)
    fold[order[np.argsort(codes[order], kind="stable")]] = np.arange(len(codes)) % count
    return [(np.flatnonzero(fold != at), np.flatnonzero(fold == at)) for at in range(count)]
