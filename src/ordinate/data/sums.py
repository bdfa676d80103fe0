"""Counts and moments of rows. Two add up to those of all their rows, whatever categories each has seen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from ordinate.caching import cached_property
from ordinate.data.categories import Variable
from ordinate.data.encoding import Encoding
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Vector
from ordinate.linalg.coded import Coded
from ordinate.linalg.eigen import SQUARE_LIMIT, require_square
from ordinate.linalg.moments import Moments
from ordinate.linalg.tables import class_moments
from ordinate.linalg.target_moments import TargetMoments
from ordinate.linalg.threads import threads_for
from ordinate.messages import InputError, counted, quoted


@dataclass(frozen=True)
class SampleSize:
    rows: int
    individuals: float
    """The rows, each as often as its frequency."""
    weight: float
    self_pairs: float
    """The summed weight of each individual's pair with itself."""
    empty: int
    weight_type: str | None
    """None if no row came with a weight."""

    @classmethod
    def of(cls, rows: Rows) -> "SampleSize":
        count, weights = len(rows), rows.weights
        if weights is None:
            return cls(count, count, count, count, rows.empty, None)
        self_pairs = weights @ weights if rows.repeats is None else weights.sum()
        return cls(count, rows.individuals, float(weights.sum()), float(self_pairs), rows.empty, rows.weight_type)

    @property
    def effective(self) -> float:
        """Kish's effective sample size for sampling weights, and the number of individuals for frequencies."""
        return self.weight**2 / self.self_pairs

    def __add__(self, other: "SampleSize") -> "SampleSize":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items() if name != "weight_type"}
        return SampleSize(**sums, weight_type=self.weight_type or other.weight_type)

    def __str__(self) -> str:
        if self.weight_type is None:
            return counted(self.rows, "row")
        size = f"{self.effective:,.1f}".removesuffix(".0")
        return f"{counted(self.rows, 'row')} with {self.weight_type} weights (effective sample size {size})"


@dataclass(frozen=True)
class Sums:
    """All that a model needs of its rows, in a size that does not depend on their number."""

    encoding: Encoding
    classes: Variable
    size: SampleSize
    by_class: Vector
    """One column a class: its individuals, its mass, and the mass of its rows' pairs with themselves."""
    by_column: Vector
    """One column a category, with zeros for a number: its individuals, and the mass of their pairs with themselves."""
    moments: tuple[Moments, ...]
    """The moments of each class. With too many classes they are pooled, and with too many columns there are none."""
    target: TargetMoments | None
    observed: Mapping[int, Moments] = field(default_factory=dict)
    """For each supplementary number with gaps, the moments of the rows that have it."""

    @classmethod
    def of(cls, rows: Rows, by_class: bool = True, with_target: bool = False) -> "Sums":
        count = len(rows.classes.levels) if by_class else 1
        _require_room(rows.encoding, count)
        with np.errstate(invalid="ignore", over="ignore"), threads_for(rows.table.shape[1]):
            moments = class_moments(rows.table, rows.masses, rows.codes, count)
            total = reduce(add, moments)
        if not np.isfinite(total.second.diagonal()).all():
            rows.encoding.refuse_gaps(rows.frame)
        target = TargetMoments.of(rows.table, rows.masses, rows.target, total) if with_target else None
        anchor, masses = moments[0].anchor, 1.0 if rows.masses is None else rows.masses
        observed = {column: rows.table.moments(anchor, masses * has) for column, has in rows.observed.items()}
        return cls.counting(rows, moments, target, observed)

    @classmethod
    def counting(
        cls, rows: Rows, moments: tuple[Moments, ...] = (), target: TargetMoments | None = None, observed: Any = ()
    ) -> "Sums":
        """The counts of rows, classes and categories, beside any moments that are known."""
        masses, count, is_level = rows.masses, len(rows.classes.levels), rows.encoding.is_level
        by_class = np.empty((3, count))
        by_class[:] = rows.individuals if count == 1 else np.bincount(rows.codes, rows.repeats, count)
        self_pairs = None if masses is None else masses**2 if rows.repeats is None else masses**2 / rows.repeats
        if masses is not None and self_pairs is not None:
            by_class[1:] = [
                [one.sum()] if count == 1 else np.bincount(rows.codes, one, count) for one in (masses, self_pairs)
            ]
        by_column = np.zeros((2, len(is_level)))
        if moments and masses is rows.repeats:  # The moments have counted the categories already.
            by_column[:] = sum(of_class.first + of_class.weight * of_class.anchor for of_class in moments) * is_level
        elif isinstance(rows.table, Coded):
            by_column[:, is_level] = rows.table.level_weights(rows.repeats)
            if self_pairs is not None:
                by_column[1, is_level] = rows.table.level_weights(self_pairs)
        elif is_level.any():
            by_column[:] = rows.table.totals(rows.repeats, self_pairs) * is_level
        return cls(
            rows.encoding, rows.classes, SampleSize.of(rows), by_class, by_column, moments, target, dict(observed)
        )

    @cached_property
    def total(self) -> Moments:
        return reduce(add, self.moments)

    @property
    def has_class_moments(self) -> bool:
        return len(self.moments) == len(self.classes.levels)

    def __add__(self, other: "Sums") -> "Sums":
        encoding, classes = self.encoding.union(other.encoding), self.classes.union(other.classes)
        count, width = len(classes.levels), len(encoding.sources)
        kept = count if self.has_class_moments and other.has_class_moments else 1
        _require_room(encoding, kept)
        by_class, by_column, targets = np.zeros((3, count)), np.zeros((2, width)), []
        moments: list[list[Moments]] = [[] for _ in range(kept)]
        observed: dict[int, list[Moments]] = {column: [] for column in (*self.observed, *other.observed)}
        for part in (self, other):
            columns, codes = encoding.positions(part.encoding), classes.positions(part.classes.levels)
            by_class[:, codes] += part.by_class
            by_column[:, columns] += part.by_column
            for code, of_class in zip(codes, part.moments, strict=False):
                moments[code if kept > 1 else 0].append(of_class.widened(columns, width))
            for column, parts in observed.items():
                parts.append(part.observed.get(column, part.total).widened(columns, width))
            if part.target:
                targets.append(part.target.widened(columns, width))
        merged, target = tuple(reduce(add, parts) for parts in moments), reduce(add, targets) if targets else None
        of_observed = {column: reduce(add, parts) for column, parts in observed.items()}
        return Sums(encoding, classes, self.size + other.size, by_class, by_column, merged, target, of_observed)


def _require_room(encoding: Encoding, classes: int) -> None:
    """Refuse sums that would pass the limit, before they are allocated."""
    width = len(encoding.sources)
    if classes * width**2 <= SQUARE_LIMIT**2:
        return
    widest = max(encoding.variables, key=lambda variable: len(variable.levels), default=None)
    cause = f"Column {quoted(widest.name)} has {len(widest.levels):,} categories. " if widest else ""
    require_square(width, f"{cause}Keep fewer columns or categories, or fit all rows at once with a few axes.")
    raise InputError(
        f"Rows that come in chunks need a {width:,} by {width:,} matrix for each of {classes:,} classes, and the "
        f"limit is {SQUARE_LIMIT**2:,} cells in all. Fit all rows at once, or keep fewer classes or columns."
    )
