"""How well a supervised map tells the classes apart, for the rows that made it and for others."""

from collections.abc import Callable, Iterable

import numpy as np

from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Codes, Vector
from ordinate.linalg.tables import part
from ordinate.messages import DegenerateError
from ordinate.ordination.criterion import Criterion
from ordinate.ordination.projection import Projection
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.resample.draws import Random, generator
from ordinate.resample.folds import NEIGHBOURS, Fold, at_most, classifier, folds, reference_rows
from ordinate.show.summary import Section

_MOST_PAIRWISE_ROWS = 10_000
"""Kinds that weigh every pair are refitted on no more rows than this."""


def accuracy_sections(
    projection: Projection, rows: Rows, criterion: Criterion, solve: Callable[[Triplet], Axes]
) -> list[Section]:
    """Accuracy is the share of rows whose class is that of most of their nearest neighbours on the first two axes."""
    random = generator(0)
    training = _training_accuracy(projection, rows, random)
    if not criterion.has_summary:
        rows = rows.take(at_most(_MOST_PAIRWISE_ROWS, np.arange(len(rows)), random))
    try:
        held_out = _held_out_accuracy(rows, folds(rows, 5, random, criterion), solve)
    except DegenerateError:
        return []  # The classes are too small to hold rows out.
    sizes = np.bincount(rows.codes, rows.weights)
    baseline = sizes.max() / sizes.sum()
    held = "clusters" if rows.design else "rows"
    sentences = [
        f"Held-out accuracy is {held_out:.1%}, training accuracy {training:.1%}, and chance {baseline:.1%}.",
        f"A row is classed by its {NEIGHBOURS} nearest neighbours on the first two axes; held-out {held} played no "
        "part in finding those axes.",
    ]
    if training - held_out > 0.1:
        sentences.append("The map overfits: the classes look further apart than they would for new rows.")
    if held_out <= baseline + 0.02:
        sentences.append("For new rows, the map does no better than guessing the largest class.")
    return [Section("How well the map tells the classes apart", tuple(sentences), is_verdict=True)]


def _training_accuracy(projection: Projection, rows: Rows, random: Random) -> float:
    """Classify rows on the map as it is drawn. A row is not its own neighbour."""
    judged = reference_rows(rows, np.arange(len(rows)), random)
    scores = projection.scores(projection.rows(rows.frame.take(judged)))[:, :2]
    neighbours = classifier(scores, rows.codes[judged]).set_params(n_neighbors=min(NEIGHBOURS, len(judged) - 1))
    return _share_right(rows, judged, neighbours.predict(None))


def _held_out_accuracy(rows: Rows, splits: Iterable[Fold], solve: Callable[[Triplet], Axes]) -> float:
    judged, guesses = [], []
    for fold in splits:
        fits = [solve(fold.triplet)]
        reference, held = (fold.placed(positions, fits)[0][:, :2] for positions in (fold.reference, fold.judged))
        judged.append(fold.judged)
        guesses.append(classifier(reference, rows.codes[fold.reference]).predict(held))
    return _share_right(rows, np.concatenate(judged), np.concatenate(guesses))


def _share_right(rows: Rows, judged: Codes, guesses: Vector) -> float:
    return float(np.average(guesses == rows.codes[judged], weights=part(rows.weights, judged)))
