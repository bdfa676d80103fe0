"""Plain words on whether a map can be trusted, for summaries and reports."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ordinate.core.arrays import Codes, Vector
from ordinate.core.tables import part
from ordinate.inference.bootstrap import bootstrap
from ordinate.inference.draws import Random, generator
from ordinate.inference.folds import NEIGHBOURS, at_most, classifier, folds, reference_rows
from ordinate.inference.permutation import permutation_test
from ordinate.inputs.batches import Batch
from ordinate.models.base import Model
from ordinate.models.pair_model import PairModel
from ordinate.pairs.base import Forgotten
from ordinate.pairs.graphs import MatrixWeights
from ordinate.results.regions import Bootstrap
from ordinate.results.summary import Section

HEADING = "How well the map tells the classes apart"
_MOST_PAIRWISE_ROWS = 10_000
"""Kinds that weigh every pair are refitted on no more rows than this."""


@dataclass(frozen=True)
class Accuracy:
    """The shares of rows whose class is that of most of their nearest neighbours on the first two axes."""

    training: float
    held_out: float
    chance: float
    """From always guessing the largest class."""

    @property
    def flatters(self) -> bool:
        return self.training - self.held_out > 0.1


def accuracy(model: Model, X: Any, y: Any, sample_weight: Any = None, random_state: Any = 0) -> Accuracy | None:
    """None unless the fitted model has classes and could be refitted on part of these rows."""
    if not isinstance(model, PairModel) or model.classes_ is None or y is None or not model.n_components_:
        return None
    if any(isinstance(weights, MatrixWeights | Forgotten) for weights in model._weights()):
        return None
    batch, random = model._batch(X, y, sample_weight), generator(random_state)
    training = _training(model, batch, random)
    if not all(weights.has_summary for weights in model._weights()):
        batch = batch.take(at_most(_MOST_PAIRWISE_ROWS, np.arange(len(batch.sample.codes)), random))
    try:
        held_out = _held_out(model, batch, random)
    except ValueError:
        return None  # The classes are too small to hold rows out.
    sizes = np.bincount(batch.sample.codes, batch.given_weights)
    return Accuracy(training, held_out, float(sizes.max() / sizes.sum()))


def accuracy_section(model: Model, X: Any, y: Any, sample_weight: Any = None) -> list[Section]:
    found = accuracy(model, X, y, sample_weight)
    if found is None:
        return []
    sentences = [
        f"Held-out accuracy is {found.held_out:.1%}, training accuracy {found.training:.1%}, and chance "
        f"{found.chance:.1%}. A row is classed by its {NEIGHBOURS} nearest neighbours on the first two axes; held-out "
        "rows played no part in finding those axes."
    ]
    if found.flatters:
        sentences.append("The picture flatters: the classes look further apart than they would for new rows.")
    if found.held_out <= found.chance + 0.02:
        sentences.append("For new rows, the map does no better than guessing the largest class.")
    if hasattr(model, "alpha_"):
        sentences.append("The same rows chose alpha, so the held-out figure is a little hopeful.")
    return [Section(HEADING, tuple(sentences))]


def resampling_sections(
    model: Model, X: Any, y: Any, n_resamples: int, sample_weight: Any = None
) -> tuple[list[Section], Bootstrap | None]:
    """The permutation test and the bootstrap as sections, and the regions to draw."""
    sections = permutation_test(model, X, y, n_resamples, sample_weight=sample_weight).sections()
    if not model.n_components_:
        return sections, None
    regions = bootstrap(model, X, y, n_resamples, sample_weight=sample_weight)
    return sections + regions.sections(), regions if regions.spreads else None


def _training(model: PairModel, batch: Batch, random: Random) -> float:
    """On the map as drawn. A row is not its own neighbour."""
    rows = reference_rows(batch, np.arange(len(batch.sample.codes)), random)
    projection, frame = model._projection, batch.frame.take(rows)
    scores = projection.scores(frame, projection.encoding.encode(frame))[:, :2]
    neighbours = classifier(scores, batch.sample.codes[rows]).set_params(n_neighbors=min(NEIGHBOURS, len(rows) - 1))
    return _share_right(batch, rows, neighbours.predict(None))


def _held_out(model: PairModel, batch: Batch, random: Random) -> float:
    judged, guesses = [], []
    for fold in folds(model, batch, 5, random):
        axes = [model._axes(fold.evidence)]
        reference, held = (fold.placed(rows, axes)[0][:, :2] for rows in (fold.reference, fold.judged))
        judged.append(fold.judged)
        guesses.append(classifier(reference, batch.sample.codes[fold.reference]).predict(held))
    return _share_right(batch, np.concatenate(judged), np.concatenate(guesses))


def _share_right(batch: Batch, rows: Codes, guesses: Vector) -> float:
    return float(np.average(guesses == batch.sample.codes[rows], weights=part(batch.given_weights, rows)))
