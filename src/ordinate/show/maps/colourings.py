"""What colours a map's points: the user's y for rows, and their variable for categories."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.categories import MISSING, Variable
from ordinate.data.codebook import Codebook
from ordinate.data.frames import Labels, holds_numbers
from ordinate.data.matching import one_a_row
from ordinate.data.schema import is_continuous
from ordinate.linalg.arrays import Codes, Mask, Vector
from ordinate.messages import counted
from ordinate.sharing import may_share
from ordinate.show.maps.layers import REST, Gradient, Groups, Layer
from ordinate.show.summary import label_text

_MOST_GROUPS = 30
_KEPT_OF_MANY = 10
_MOST_CODES = 12
"""Whole numbers with more different values than this are a quantity."""


def read_colouring(y: Any, rows: Labels, classes: Vector | None = None, sees_names: bool = True) -> Groups | Gradient:
    """Read y as groups or as a quantity. A model's `classes` are groups, and one that may not be named is pooled."""
    values, name = one_a_row(y, "y", rows), getattr(y, "name", None)
    title = "" if name is None else label_text(Codebook.of(y).title(name))
    if holds_numbers(values):
        values = values.where(np.isfinite(values.to_numpy(dtype=np.float64, na_value=np.nan)))
        are_classes = classes is not None and values.dropna().isin(classes).all()
        if not are_classes and (is_continuous(values) or values.nunique() > _MOST_CODES):
            return Gradient(title, values.to_numpy(dtype=np.float64, na_value=np.nan))
    variable, codes = Variable.learn("y", values)
    sizes = np.bincount(codes, minlength=len(variable.levels))
    is_gap = np.array([level == MISSING for level in variable.levels], dtype=bool)
    kept = _coloured(sizes, may_share("name", sizes, sees_names) & ~is_gap)
    others = [counted(pooled, "other group")] if (pooled := (~kept & ~is_gap).sum()) else []
    return _groups(title, variable.levels, codes, kept, " or ".join([*others, MISSING] if is_gap.any() else others))


def by_variable(layers: Sequence[Layer], codebook: Codebook) -> list[Layer]:
    """Colour layers of categories, so that each variable has its own colour."""
    labels = [label for layer in layers for label in layer.points.labels]
    codes, variables = pd.factorize(pd.Series([variable for variable, _ in labels], dtype=object))
    weights = np.bincount(codes, np.concatenate([layer.contributions.sum(axis=1) for layer in layers]))
    kept = _coloured(weights, np.ones(len(variables), dtype=bool))
    groups = _groups("", list(map(codebook.title, variables)), codes, kept, "" if kept.all() else "other variables")
    alone = _stand_alone([category for _, category in labels], codes) & kept[codes]
    parts = np.split(np.arange(len(labels)), np.cumsum([len(layer) for layer in layers])[:-1])
    return [
        replace(layer, colouring=groups.take(part), stands_alone=alone[part])
        for layer, part in zip(layers, parts, strict=True)
    ]


def by_group(layers: Sequence[Layer], group_of: Mapping[Hashable, Hashable]) -> list[Layer]:
    """Colour layers of categories and of other columns, so that each group of variables has its own colour."""
    numbers = {name: at for at, name in enumerate(dict.fromkeys(group_of.values()))}
    kept, coloured = np.arange(len(numbers)) < _MOST_GROUPS, []
    for layer in layers:
        names = layer.points.labels if layer.points.z_scores is None else layer.points.labels.get_level_values(0)
        codes = np.array([numbers[group_of[name]] for name in names])
        coloured.append(replace(layer, colouring=_groups("", list(numbers), codes, kept, "other groups")))
    return coloured


def _stand_alone(categories: list[Hashable], variables: Codes) -> Mask:
    """Mark the categories of the variables whose answers are all words that no other variable uses."""
    uses = Counter(str(category).casefold() for category in categories)
    is_gap = np.array([category == MISSING for category in categories])
    is_clear = np.array([_is_word(category) and uses[str(category).casefold()] == 1 for category in categories])
    return np.asarray((np.bincount(variables, ~is_clear & ~is_gap) == 0)[variables] & ~is_gap)


def _is_word(category: Hashable) -> bool:
    return isinstance(category, str) and sum(map(str.isalpha, category)) > 2 and category.lower() not in ("yes", "true")


def _coloured(weights: Vector, allowed: Mask) -> Mask:
    """Mark the groups that get a colour: all that are allowed or, if they are too many, the heaviest."""
    if allowed.sum() <= _MOST_GROUPS:
        return allowed
    weightiest = np.argsort(-weights * allowed, kind="stable")[:_KEPT_OF_MANY]
    return np.isin(np.arange(len(weights)), weightiest)


def _groups(title: str, levels: Sequence[Hashable], codes: Codes, kept: Mask, rest: str) -> Groups:
    names = tuple(label_text(levels[at]) for at in np.flatnonzero(kept).tolist())
    return Groups(title, names, np.where(kept, np.cumsum(kept) - 1, REST)[codes], rest)
