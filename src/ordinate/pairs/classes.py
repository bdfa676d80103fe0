"""Pair weights that depend on the two rows' classes alone. They take one pass, and the rows may come in chunks."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ordinate.data.parameters import is_by_label, require_number
from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.linalg.eigen import require_square
from ordinate.messages import DegenerateError, InputError, Message, Phrase, Words, quoted, suggestion
from ordinate.pairs.class_scatter import ClassPairs
from ordinate.pairs.scaled_rows import Classes, ScaledRows
from ordinate.pairs.weights import PairWeights, Reads


class ClassWeights(PairWeights, ABC):
    """The base of weights that are one number for each pair of classes."""

    reads: Reads = "classes"
    has_summary = True

    @abstractmethod
    def of_classes(self, classes: Classes) -> ClassPairs: ...

    @property
    def attracts(self) -> bool:
        """Whether some pairs have a negative weight."""
        return False

    def scatter(self, scaled: ScaledRows) -> Matrix:
        return self.of_classes(scaled.classes).scatter_of_rows(scaled)


class Uniform(ClassWeights):
    """Every pair has weight 1: the usual PCA, `kind="usual"`."""

    reads = "nothing"

    def of_classes(self, classes: Classes) -> ClassPairs:
        ones = np.ones_like(classes.sizes)
        return ClassPairs(classes.sizes, ones, ones)


@dataclass(repr=False, eq=False)
class BetweenClasses(ClassWeights):
    """A pair from two classes has weight 1: `kind="super"`.

    Parameters
    ----------
    within : float, default 0
        The weight of a pair inside a class. At 1 this is the usual PCA.
    """

    within: float = 0

    @property
    def attracts(self) -> bool:
        return self.within < 0

    def check(self) -> None:
        require_number("BetweenClasses's within", self.within, least=-np.inf)

    def of_classes(self, classes: Classes) -> ClassPairs:
        ones = np.ones_like(classes.sizes)
        return ClassPairs(classes.sizes, self.within * ones, ones)


class WithinClasses(ClassWeights):
    """A pair inside a class has weight 1 / its size. As `against`, this gives Fisher's discriminant axes."""

    def of_classes(self, classes: Classes) -> ClassPairs:
        return ClassPairs(classes.sizes, 1 / classes.sizes, np.zeros_like(classes.sizes))


@dataclass(repr=False, eq=False)
class Advanced(ClassWeights):
    """The mean squared distance between classes, less alpha times that within a class: `kind=alpha`.

    Parameters
    ----------
    alpha : float, default 1
        How strongly the rows of a class attract each other.
    """

    alpha: float = 1

    @property
    def attracts(self) -> bool:
        return self.alpha > 0

    def check(self) -> None:
        require_number(Phrase("Advanced's alpha", Message.of("The alpha of {option:kind}")), self.alpha)

    def of_classes(self, classes: Classes) -> ClassPairs:
        sizes = classes.sizes
        pairs_between = sizes[1:] @ np.cumsum(sizes[:-1])
        within = -ratio(self.alpha / len(sizes), classes.pairs)
        return ClassPairs(sizes, within, np.full(len(sizes), pairs_between**-0.5))


@dataclass(repr=False, eq=False)
class Generalized(ClassWeights):
    """An attraction for each class and a repulsion for each pair of classes, both on mean squared distances.

    Parameters
    ----------
    attraction : float, or dict or Series by class label, default 0
        A class that is not listed has 0.
    repulsion : float, dict by `(label, label)` in either order, or DataFrame by label, default 1
        A pair that is not listed has 1.
    """

    attraction: Any = 0
    repulsion: Any = 1

    @property
    def attracts(self) -> bool:
        return is_by_label(self.attraction) or self.attraction > 0

    def check(self) -> None:
        parameters = ("attraction", self.attraction, "{'a': 2}"), ("repulsion", self.repulsion, "{('a', 'b'): 2}")
        for name, value, example in parameters:
            if not is_by_label(value) and np.ndim(value) > 0:
                raise InputError(f"Generalized's {name} is a number, or is given by class label, as in {example}.")
            require_numbers(f"Generalized's {name}", value)

    def of_classes(self, classes: Classes) -> ClassPairs:
        positions = {label: at for at, label in enumerate(classes.labels)}
        within = -ratio(self._attractions(positions), classes.pairs)
        if not is_by_label(self.repulsion):
            return ClassPairs(classes.sizes, within, np.sqrt(self.repulsion) / classes.sizes)
        return ClassPairs(classes.sizes, within, self._repulsions(positions) / np.outer(classes.sizes, classes.sizes))

    def _attractions(self, positions: Mapping[Hashable, int]) -> Vector:
        if not is_by_label(self.attraction):
            return np.full(len(positions), float(self.attraction))
        attractions = np.zeros(len(positions))
        for label, value in by_label(self.attraction).items():
            attractions[_position(label, positions)] = value
        return attractions

    def _repulsions(self, positions: Mapping[Hashable, int]) -> Matrix:
        require_square(len(positions), "Give one repulsion for all pairs of classes.")
        given, repulsions = by_label(self.repulsion), np.ones((len(positions), len(positions)))
        for pair, value in given.items():
            if not isinstance(pair, tuple) or len(pair) != 2:
                raise InputError(f"Generalized's repulsion is keyed by pairs of class labels, not by {quoted(pair)}.")
            if given.get(pair[::-1], value) != value:
                raise InputError(f"Generalized gives the classes {quoted(pair)} two repulsions. Keep one of them.")
            a, b = (_position(label, positions) for label in pair)
            repulsions[a, b] = repulsions[b, a] = value
        np.fill_diagonal(repulsions, 0.0)
        return repulsions


def by_label(values: Any) -> dict[Any, Any]:
    """A dict or Series as a dict, and a DataFrame or a dict of dicts as a dict by pairs of different labels."""
    flat = {}
    for label, value in values.items():
        if is_by_label(value):
            flat.update({(label, other): number for other, number in value.items() if other != label})
        else:
            flat[label] = value
    return flat


def require_numbers(name: Words, value: Any) -> None:
    """Check a parameter that is one number, or one for each label."""
    for number in by_label(value).values() if is_by_label(value) else [value]:
        require_number(name, number)


def _position(label: Hashable, positions: Mapping[Hashable, int]) -> int:
    if label not in positions:
        hint = suggestion(label, positions)
        raise DegenerateError(f"Generalized names the class {quoted(label)}, which y lacks. {hint}")
    return positions[label]
