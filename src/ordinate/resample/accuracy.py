"""How well a supervised map tells the classes apart, for the rows that made it and for others."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Codes, Vector
from ordinate.messages import DegenerateError, Message, Private, Words, joined, named
from ordinate.ordination.criterion import Criterion
from ordinate.ordination.projection import Projection
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.resample.draws import Random, generator
from ordinate.resample.folds import NEIGHBOURS, Fold, at_most, classifier, folds, reference_rows
from ordinate.sharing import may_share
from ordinate.show.summary import Section

_MOST_PAIRWISE_ROWS = 10_000
"""Kinds that weigh every pair are refitted on no more rows than this."""
_LISTED_CLASSES = 20


@dataclass(frozen=True)
class Recalls:
    """For each class that has judged rows: its code, their number and weight, and the share that is classed rightly."""

    classes: Codes
    sizes: Vector
    weights: Vector
    shares: Vector

    @classmethod
    def of(cls, rows: Rows, judged: Codes, guesses: Codes) -> "Recalls":
        classes, codes, sizes = np.unique(rows.codes[judged], return_inverse=True, return_counts=True)
        by_row = np.ones(len(judged)) if rows.weights is None else rows.weights[judged]
        weights = np.bincount(codes, by_row)
        return cls(classes, sizes, weights, np.bincount(codes, by_row * (guesses == classes[codes])) / weights)

    @property
    def accuracy(self) -> float:
        return float(np.average(self.shares, weights=self.weights))

    @property
    def balanced(self) -> float:
        """The mean of the K recalls. Guessing gives 1 / K, however rare a class is."""
        return float(self.shares.mean())

    @property
    def error(self) -> float:
        """The binomial standard error of the balanced accuracy, sqrt(sum of r (1 - r) / n) / K."""
        return float(np.sqrt((self.shares * (1 - self.shares) / self.sizes).sum()) / len(self.classes))


def accuracy_sections(
    projection: Projection, rows: Rows, criterion: Criterion, solve: Callable[[Triplet], Axes]
) -> list[Section]:
    """Accuracy is the share of rows whose class is that of most of their nearest neighbours on the first two axes."""
    random = generator(0)
    training = _training_recalls(projection, rows, random)
    if not criterion.has_summary:
        rows = rows.take(at_most(_MOST_PAIRWISE_ROWS, np.arange(len(rows)), random))
    try:
        held_out = _held_out_recalls(rows, folds(rows, 5, random, criterion), solve)
    except DegenerateError:
        return []  # The classes are too small to hold rows out.
    sizes = np.bincount(rows.codes, rows.weights)
    baseline, chance = sizes.max() / sizes.sum(), 1 / len(held_out.classes)
    method = (
        "A row is classed by its {} nearest neighbours on the first two axes; held-out {} played no part in finding "
        "those axes. A class's recall is the share of its held-out rows that are classed rightly: {}."
    )
    sentences: list[Words] = [
        f"Held-out accuracy is {held_out.accuracy:.1%}, training accuracy {training.accuracy:.1%}, and chance "
        f"{baseline:.1%}.",
        f"Balanced accuracy, in which every class counts alike, is {held_out.balanced:.1%} held out, "
        f"{training.balanced:.1%} in training, and {chance:.1%} by chance.",
    ]
    if training.balanced - held_out.balanced > 0.1:
        sentences.append("The map overfits: the classes look further apart than they would for new rows.")
    if held_out.balanced <= chance + max(0.02, 2 * held_out.error):
        sentences.append("For new rows, the map does no better than guessing, or too little better to tell from luck.")
    held = "clusters" if rows.design else "rows"
    sentences.append(Message.of(method, NEIGHBOURS, held, _listed_recalls(rows, held_out)))
    return [Section("How well the map tells the classes apart", tuple(sentences), is_verdict=True)]


def _listed_recalls(rows: Rows, recalls: Recalls) -> Message:
    parts = []
    for at in np.argsort(recalls.shares, kind="stable")[:_LISTED_CLASSES]:
        name = named([rows.classes.levels[recalls.classes[at]]])
        shown = name if may_share("name", recalls.sizes[at], sees_names=False) else Private(name, "a class of one row")
        parts.append(Message.of("{:.0%} for {}", recalls.shares[at], shown))
    more = len(recalls.classes) - len(parts)
    return joined(", ", [*parts, f"and no less for {more:,} more"] if more else parts)


def _training_recalls(projection: Projection, rows: Rows, random: Random) -> Recalls:
    """Classify rows on the map as it is drawn. A row is not its own neighbour."""
    judged = reference_rows(rows, np.arange(len(rows)), random)
    scores = projection.scores(projection.rows(rows.frame.take(judged)))[:, :2]
    neighbours = classifier(scores, rows.codes[judged]).set_params(n_neighbors=min(NEIGHBOURS, len(judged) - 1))
    return Recalls.of(rows, judged, neighbours.predict(None))


def _held_out_recalls(rows: Rows, splits: Iterable[Fold], solve: Callable[[Triplet], Axes]) -> Recalls:
    judged, guesses = [], []
    for fold in splits:
        fits = [solve(fold.triplet)]
        reference, held = (fold.placed(positions, fits)[0][:, :2] for positions in (fold.reference, fold.judged))
        judged.append(fold.judged)
        guesses.append(classifier(reference, rows.codes[fold.reference]).predict(held))
    return Recalls.of(rows, np.concatenate(judged), np.concatenate(guesses))
