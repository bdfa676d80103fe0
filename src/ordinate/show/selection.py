"""Which points of a map are labelled, and the sentence that says so."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.frames import as_list, is_whole
from ordinate.linalg.arrays import Mask, Vector
from ordinate.messages import quoted, suggestion
from ordinate.show.layers import Layer
from ordinate.show.summary import label_text

LABELS = 50
_SLACK = 1.2
"""A map with only so many times more points than labels gets them all."""
_SUPPLEMENTARY_LABELS = 15
_LABELS_AMONG_GROUPS = 15
"""Where coloured individuals are the subject, more labels would hide them."""
_ARROWS_AMONG_POINTS = 12
_ARROWS_ALONE = 40


@dataclass(frozen=True)
class Selection:
    select: Any = None
    """A count, a list of names, or None for as many as read well."""
    min_contribution: float | None = None
    min_cos2: float | None = None

    def __post_init__(self) -> None:
        for name in ("min_contribution", "min_cos2"):
            least = getattr(self, name)
            if least is not None and not (isinstance(least, Real) and 0 <= float(least) <= 1):
                raise ValueError(f"{name} must be a share from 0 to 1, such as 0.05 for 5%, not {quoted(least)}.")
        if isinstance(self.select, Real) and (self._count is None or self._count < 0):
            raise ValueError(
                f"select is a count of 0 or more or a list of names, not {quoted(self.select)}. "
                "For a share use min_contribution or min_cos2."
            )

    def labelled(self, layers: Sequence[Layer], axes: list[int]) -> list[Mask]:
        """For each layer, the points that get a label. Group means always do."""
        masks = [np.ones(len(layer), dtype=bool) for layer in layers]
        named = self._named(layers) if self._has_names else [~mask for mask in masks]
        for pool in _pools(layers):
            rivals = [layers[at] for at in pool]
            # Naming some points leaves the arrows as they were.
            if any(named[at].any() for at in pool) or (self._has_names and rivals[0].kind != "variables"):
                kept = [named[at] & self._passes(layers[at], axes) for at in pool]
            else:
                wanted = [self._passes(layer, axes) & layer.is_named for layer in rivals]
                budget = _usual(layers, rivals, wanted) if self._count is None else self._count
                kept = _best(rivals, wanted, axes, budget)
            for at, mask in zip(pool, kept, strict=True):
                masks[at] = mask
        return masks

    def sentences(self, layers: Sequence[Layer], labelled: Sequence[Mask], axes: list[int]) -> Iterator[str]:
        """What was left out, if anything."""
        for pool in _pools(layers):
            rivals = [(layers[at], labelled[at]) for at in pool if layers[at].is_named or labelled[at].any()]
            shown, total = sum(mask.sum() for _, mask in rivals), sum(len(layer) for layer, _ in rivals)
            if shown < total and self._count != 0 and (shown or not self._has_names):
                verb, noun = ("Drawn", "variables") if rivals[0][0].kind == "variables" else ("Labelled", "points")
                yield f"{verb}: {shown:,} of {total:,} {noun}, {self._reason(rivals, axes)}."

    @property
    def _count(self) -> int | None:
        return int(self.select) if is_whole(self.select) else None

    @property
    def _has_names(self) -> bool:
        return self.select is not None and self._count is None

    def _passes(self, layer: Layer, axes: list[int]) -> Mask:
        contributes = plane_contributions(layer, axes) >= (self.min_contribution or 0)
        return np.asarray(contributes & (layer.cos2[:, axes].sum(axis=1) >= (self.min_cos2 or 0)))

    def _named(self, layers: Sequence[Layer], strict: bool = True) -> list[Mask]:
        masks = [np.zeros(len(layer), dtype=bool) for layer in layers]
        spellings = [_spellings(layer.points.labels) for layer in layers]
        for name in [self.select] if _is_label(self.select, layers) else as_list(self.select):
            found = [_matches(name, texts, len(mask)) for texts, mask in zip(spellings, masks, strict=True)]
            if strict and not any(mask.any() for mask in found):
                known = (text for of_layer in spellings for texts in of_layer for text in texts)
                raise ValueError(f"select names {quoted(name)}, which is not on the map. {suggestion(name, known)}")
            masks = [mask | more for mask, more in zip(masks, found, strict=True)]
        return masks

    def _reason(self, pool: list[tuple[Layer, Mask]], axes: list[int]) -> str:
        if self._has_names and any(mask.any() for mask in self._named([layer for layer, _ in pool], strict=False)):
            return "chosen by name"
        limits = [f"a contribution of at least {100 * self.min_contribution:g}%"] if self.min_contribution else []
        limits += [f"a cos2 of at least {self.min_cos2:g}"] if self.min_cos2 else []
        if all((mask == self._passes(layer, axes)).all() for layer, mask in pool):
            return f"those with {' and '.join(limits)}"
        extra = sum(mask.sum() for layer, mask in pool if layer.is_supplementary)
        best = f"those that contribute most and {extra} supplementary" if extra else "those that contribute most"
        best = "those shown best" if extra == sum(mask.sum() for _, mask in pool) else best
        return f"{best}, all with {' and '.join(limits)}" if limits else best


def _pools(layers: Sequence[Layer]) -> list[list[int]]:
    """The layers that compete for labels: those of points, and those of arrows."""
    kinds = (("rows", "individuals", "columns"), ("variables",))
    return [pool for alike in kinds if (pool := [at for at, layer in enumerate(layers) if layer.kind in alike])]


def _usual(layers: Sequence[Layer], pool: list[Layer], wanted: list[Mask]) -> int:
    """How many labels read well."""
    if pool[0].kind == "variables":
        return _ARROWS_AMONG_POINTS if len(pool) < len(layers) else _ARROWS_ALONE
    has_groups = any(layer.kind == "individuals" and layer.colouring and not layer.is_named for layer in pool)
    most, count = _LABELS_AMONG_GROUPS if has_groups else LABELS, sum(int(mask.sum()) for mask in wanted)
    return count if count <= _SLACK * most else most


def plane_contributions(layer: Layer, axes: list[int]) -> Vector:
    """Each point's share of these axes together, which weigh as their variances do."""
    spreads = layer.points.deviations[axes]
    return np.asarray(np.average(layer.contributions[:, axes], axis=1, weights=(spreads / spreads.max()) ** 2))


def importance(layer: Layer, axes: list[int]) -> Vector:
    """The contribution, or for a supplementary point, which has none, the cos2."""
    return layer.cos2[:, axes].sum(axis=1) if layer.is_supplementary else plane_contributions(layer, axes)


def _best(layers: list[Layer], masks: list[Mask], axes: list[int], budget: int) -> list[Mask]:
    """The `budget` most important of the marked points.

    Rows and columns take turns, as the shares of the larger set are all smaller. Supplementary points have a quota.
    """
    scores = [np.where(mask, importance(layer, axes), -1).round(12) for layer, mask in zip(layers, masks, strict=True)]
    ranks = np.concatenate([np.argsort(np.argsort(-score, kind="stable")) for score in scores])
    wanted, order = np.concatenate(masks), np.lexsort([-np.concatenate(scores), ranks])
    is_extra = np.repeat([layer.is_supplementary for layer in layers], [len(layer) for layer in layers])
    active, extra = (order[(wanted & side)[order]] for side in (~is_extra, is_extra))
    extra = extra[: max(budget - len(active), budget * _SUPPLEMENTARY_LABELS // LABELS)]
    kept = np.zeros(len(wanted), dtype=bool)
    kept[extra] = kept[active[: budget - len(extra)]] = True
    return np.split(kept, np.cumsum([len(layer) for layer in layers])[:-1])


def _is_label(select: Any, layers: Sequence[Layer]) -> bool:
    """Whether a tuple is one (variable, category), and not several names."""
    return isinstance(select, tuple) and any(
        isinstance(layer.points.labels, pd.MultiIndex) and label_text(select) in map(label_text, layer.points.labels)
        for layer in layers
    )


def _spellings(labels: pd.Index) -> list[pd.Index]:
    """The texts that points answer to: a category also to its variable's name, and to its own alone."""
    parts = [labels.get_level_values(level) for level in range(labels.nlevels)] if labels.nlevels > 1 else []
    return [pd.Index([label_text(label) for label in names], dtype=object) for names in (labels, *parts)]


def _matches(name: Hashable, spellings: list[pd.Index], count: int) -> Mask:
    found = np.zeros(count, dtype=bool)
    for texts in spellings:
        if label_text(name) in texts:
            found[texts.get_loc(label_text(name))] = True
    return found
