"""How well a supervised map tells the classes apart, for the rows that made it and for others."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Codes, Vector
from ordinate.linalg.threads import parallel_map
from ordinate.messages import Message, Private, Words, joined, named
from ordinate.ordination.criterion import Criterion
from ordinate.ordination.projection import Projection
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.resample.copies import with_copies_together
from ordinate.resample.draws import Random
from ordinate.resample.folds import FOLDS, NEIGHBOURS, Fold, at_most, classifier, folds, reference_rows
from ordinate.sharing import may_share
from ordinate.show.summary import Section

MOST_PAIRWISE_ROWS = 10_000
"""Kinds that weigh every pair are refitted on no more rows than this."""
_MOST_VALUES_AT_ONCE = 2**21
"""A fold may copy its rows, so only a table this small has several refitted side by side."""
_LISTED_CLASSES = 20
_CONFIDENCE = 0.99
"""Folds share their training rows, which up to doubles the variance. A 1% bound then errs about 5% of the time."""
_LEAST_GAIN = 0.02


@dataclass(frozen=True)
class Recalls:
    """For each class that has judged rows: its code, their number and weight, and the share that is classed rightly."""

    classes: Codes
    sizes: Vector
    weights: Vector
    shares: Vector
    margin: float
    """How far above chance guessing may take the balanced accuracy."""

    @classmethod
    def of(cls, rows: Rows, judged: Codes, guesses: Codes) -> Self:
        classes, codes, sizes = np.unique(rows.codes[judged], return_inverse=True, return_counts=True)
        by_row = np.ones(len(judged)) if rows.weights is None else rows.weights[judged]
        weights, is_right = np.bincount(codes, by_row), guesses == classes[codes]
        shares, parts = np.bincount(codes, by_row * is_right) / weights, by_row / weights[codes] / len(classes)
        guessed = np.bincount(guesses, minlength=len(rows.classes.levels))[classes] / len(judged)
        units = np.unique(rows.design.units[judged] if rows.design else judged, return_inverse=True)[1]
        return cls(classes, sizes, weights, shares, _margin(parts, is_right - shares[codes], codes, guessed, units))

    @property
    def accuracy(self) -> float:
        return float(np.average(self.shares, weights=self.weights))

    @property
    def balanced(self) -> float:
        """The mean of the K recalls."""
        return float(self.shares.mean())

    @property
    def chance(self) -> float:
        """Guessing gives a balanced accuracy of 1 / K, however rare a class is."""
        return 1 / len(self.classes)

    @property
    def beats_chance(self) -> bool:
        return self.balanced > self.chance + max(_LEAST_GAIN, self.margin)


def _margin(parts: Vector, residuals: Vector, codes: Codes, guessed: Vector, units: Codes) -> float:
    """Give Student's one-sided bound on the error of a balanced accuracy, the sum of a_i [row i is classed rightly].

    The a_i are `parts`, and `guessed` is the share q_k of the guesses that name class k. The variance is the largest
    of three. One is observed: the sum over units of (sum of a_i residual_i)². It is zero for a recall of 0 or 1, so
    the others are those of guessing by q, either row by row or once for a whole unit.
    """
    count = units.max() + 1
    observed = (np.bincount(units, parts * residuals) ** 2).sum()
    by_row = parts**2 @ (guessed * (1 - guessed))[codes]
    of_units = sparse.csr_array((parts, (units, codes)))
    by_unit = (of_units**2 @ guessed - (of_units @ guessed) ** 2).sum()
    return float(stdtrit(max(count - 1, 1), _CONFIDENCE) * np.sqrt(max(observed, by_row, by_unit)))


@dataclass(frozen=True)
class Accuracy:
    """Accuracy is the share of rows whose class is that of most of their nearest neighbours on the first two axes."""

    rows: Rows
    training: Recalls
    held_out: Recalls
    has_copies: bool
    """Whether the clusters of the rows are sets of copies, which nobody named."""

    @classmethod
    def of(
        cls, projection: Projection, rows: Rows, criterion: Criterion, solve: Callable[[Triplet], Axes], random: Random
    ) -> Self:
        """Refit in each fold. Classes that are too small to hold rows out raise a DegenerateError."""
        training = _training_recalls(projection, rows, random)
        if not criterion.has_summary:
            rows = rows.take(at_most(MOST_PAIRWISE_ROWS, np.arange(len(rows)), random))
        judged = with_copies_together(rows)
        held_out = _held_out_recalls(judged, folds(judged, FOLDS, random, criterion), solve)
        return cls(judged, training, held_out, has_copies=judged is not rows)

    def headline(self) -> str:
        figures = f"balanced accuracy is {self.held_out.balanced:.1%}, and chance is {self.held_out.chance:.1%}"
        if self.held_out.beats_chance:
            return f"Held-out {figures}: the map classes new rows better than guessing does."
        among = f"For {self.rows.units}, that" if self.rows.design else "That"
        return (
            f"The classes are not told apart: held-out {figures}. {among} is not clearly better than guessing, so do "
            "not trust any gaps between the classes on the map."
        )

    def sentences(self) -> tuple[Words, ...]:
        rows, training, held_out = self.rows, self.training, self.held_out
        sizes = np.bincount(rows.codes, rows.weights)
        method = (
            "A row is classed by its {} nearest neighbours on the first two axes; held-out {} played no part in "
            "finding those axes. A class's recall is the share of its held-out rows that are classed rightly: {}."
        )
        sentences: list[Words] = [
            f"Held-out accuracy is {held_out.accuracy:.1%}, training accuracy {training.accuracy:.1%}, and chance "
            f"{sizes.max() / sizes.sum():.1%}.",
            f"Balanced accuracy, in which every class counts alike, is {held_out.balanced:.1%} held out, "
            f"{training.balanced:.1%} in training, and {held_out.chance:.1%} by chance.",
        ]
        if training.balanced - held_out.balanced > 0.1:
            sentences.append("The map overfits: the classes look further apart than they would for new rows.")
        if not held_out.beats_chance:
            sentences.append(
                "For new rows, the map does no better than guessing, or too little better to tell from luck."
            )
        if self.has_copies:
            sentences.append("Many rows repeat others exactly, so each row and its copies count as one cluster.")
        held = "clusters" if rows.design else "rows"
        return *sentences, Message.of(method, NEIGHBOURS, held, _listed_recalls(rows, held_out))


def accuracy_section(sentences: tuple[Words, ...], headline: str, are_told_apart: bool) -> Section:
    heading = "How well the map tells the classes apart"
    finding = Section(heading, (headline,))
    return Section(heading, sentences or (headline,), is_verdict=True, finding=finding, is_failure=not are_told_apart)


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
    def classed(fold: Fold) -> tuple[Codes, Codes]:
        fits = [solve(fold.triplet)]
        reference, held = (fold.placed(positions, fits)[0][:, :2] for positions in (fold.reference, fold.judged))
        return fold.judged, classifier(reference, rows.codes[fold.reference]).predict(held)

    at_once = rows.table.stored <= _MOST_VALUES_AT_ONCE
    judged, guesses = zip(*(parallel_map(classed, splits, ahead=1) if at_once else map(classed, splits)), strict=True)
    return Recalls.of(rows, np.concatenate(judged), np.concatenate(guesses))
