"""Labelled summaries of batches. Two merge into the summary of their rows, whatever categories each has seen."""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np

from ordinate.core.arrays import Vector
from ordinate.core.classes import class_moments
from ordinate.core.cloud import Classes
from ordinate.core.coded import Coded
from ordinate.core.eigen import SQUARE_LIMIT, require_square
from ordinate.core.moments import Moments
from ordinate.core.notices import quoted
from ordinate.core.targets import TargetMoments
from ordinate.core.threads import threads_for
from ordinate.inputs.batches import Batch
from ordinate.inputs.categories import Variable
from ordinate.inputs.encoding import Encoding


@dataclass(frozen=True)
class Headcount:
    """How many rows there were, and how they were weighted."""

    rows: int
    individuals: float
    """The rows, each as often as its frequency."""
    weight: float
    self_pairs: float
    weighted: int
    """The rows that came with a weight."""
    empty: int

    @property
    def effective(self) -> float:
        """Kish's effective sample size for sampling weights, and the number of individuals for frequencies."""
        return self.weight**2 / self.self_pairs

    def __add__(self, other: "Headcount") -> "Headcount":
        return Headcount(*map(add, vars(self).values(), vars(other).values()))


@dataclass(frozen=True)
class Census:
    """Who was seen."""

    encoding: Encoding
    labels: Variable
    headcount: Headcount
    by_class: Vector
    """One column a class: its individuals, its weight, and the weight of its rows' pairs with themselves."""
    by_column: Vector
    """The individuals in each category, and zero for a numeric column."""

    @classmethod
    def of(cls, batch: Batch, moments: Moments | None = None) -> "Census":
        """Where the weights are only repeats, the `moments` have counted the categories already."""
        sample, given, encoding = batch.sample, batch.given_weights, batch.encoding
        count, rows = len(batch.classes.levels), len(sample.table)
        individuals = np.array([batch.individuals]) if count == 1 else np.bincount(sample.codes, batch.repeats, count)
        if sample.weights is None:
            by_class = np.tile(individuals, (3, 1))
        else:
            self_pairs = sample.weights**2 / (1.0 if batch.repeats is None else batch.repeats)
            by_class = np.array(
                [individuals, *(np.bincount(sample.codes, w, count) for w in (sample.weights, self_pairs))]
            )
        by_column = np.zeros(sample.table.shape[1])
        if moments is not None and given is batch.repeats:
            by_column = moments.first * encoding.is_level
        elif isinstance(sample.table, Coded):
            by_column[encoding.is_level] = sample.table.level_weights(batch.repeats)
        if given is None:
            headcount = Headcount(rows, rows, rows, rows, 0, batch.empty)
        else:
            squares = given.sum() if batch.are_frequencies else given @ given
            headcount = Headcount(rows, batch.individuals, float(given.sum()), float(squares), rows, batch.empty)
        return cls(encoding, batch.classes, headcount, by_class.astype(np.float64), by_column)

    @property
    def classes(self) -> Classes:
        return Classes(self.labels.levels, self.by_class[1], self.by_class[2])

    def __add__(self, other: "Census") -> "Census":
        encoding, labels = self.encoding.union(other.encoding), self.labels.union(other.labels)
        by_class, by_column = np.zeros((3, len(labels.levels))), np.zeros(len(encoding.sources))
        for part in (self, other):
            by_class[:, labels.positions(part.labels.levels)] += part.by_class
            by_column[encoding.positions(part.encoding)] += part.by_column
        return Census(encoding, labels, self.headcount + other.headcount, by_class, by_column)


@dataclass(frozen=True)
class Digest:
    """All that a model needs of its rows, in a size that does not depend on their number."""

    census: Census
    moments: tuple[Moments, ...]
    """Of each class; or of all rows as one, where they are still at hand and the classes are too many."""
    target: TargetMoments | None

    @classmethod
    def of(cls, batch: Batch, by_class: bool = True, with_target: bool = False) -> "Digest":
        count = len(batch.classes.levels) if by_class else 1
        require_room(batch.encoding, count)
        with np.errstate(invalid="ignore", over="ignore"), threads_for(batch.sample.table.shape[1]):
            moments = class_moments(batch.sample, count)
            total = reduce(add, moments)
        if not np.isfinite(total.second.diagonal()).all():
            batch.encoding.refuse_gaps(batch.frame)
        return cls(Census.of(batch, total), moments, TargetMoments.of(batch.sample, total) if with_target else None)

    @cached_property
    def total(self) -> Moments:
        return reduce(add, self.moments)

    @property
    def has_classes(self) -> bool:
        return len(self.moments) == len(self.census.labels.levels)

    def __add__(self, other: "Digest") -> "Digest":
        census = self.census + other.census
        count = len(census.labels.levels) if self.has_classes and other.has_classes else 1
        require_room(census.encoding, count)
        width = len(census.encoding.sources)
        moments: list[list[Moments]] = [[] for _ in range(count)]
        targets = []
        for part in (self, other):
            columns = census.encoding.positions(part.census.encoding)
            classes = census.labels.positions(part.census.labels.levels) if count > 1 else [0] * len(part.moments)
            for at, own in zip(classes, part.moments, strict=True):
                moments[at].append(own.widened(columns, width))
            targets += [part.target.widened(columns, width)] if part.target else []
        return Digest(census, tuple(reduce(add, own) for own in moments), reduce(add, targets) if targets else None)


def require_room(encoding: Encoding, classes: int) -> None:
    """Refuse a digest that would pass the limit, before it is allocated."""
    width = len(encoding.sources)
    widest = max(encoding.variables, key=lambda variable: len(variable.levels), default=None)
    cause = f"Column {quoted(widest.name)} has {len(widest.levels):,} categories. " if widest else ""
    require_square(width, f"{cause}Keep fewer columns or categories, or fit all rows at once with a few axes.")
    if classes * width**2 > SQUARE_LIMIT**2:
        raise ValueError(
            f"Rows that come in chunks need a {width:,} by {width:,} matrix for each of {classes:,} classes, and the "
            f"limit is {SQUARE_LIMIT**2:,} cells in all. Fit all rows at once, or keep fewer classes or columns."
        )
