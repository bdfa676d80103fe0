"""Which points of a map are labelled, and the sentence that says so."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.parameters import as_list, is_whole
from ordinate.linalg.arrays import Mask
from ordinate.messages import InputError, quoted, suggestion
from ordinate.show.maps.importance import by_importance, must_label, plane_contributions
from ordinate.show.maps.layers import Layer
from ordinate.show.summary import label_text

LABELS = 50
_SLACK = 1.2
"""A map with only so many times more points than labels gets them all."""
_SUPPLEMENTARY_LABELS = 15
_LABELS_AMONG_GROUPS = 15
"""Where coloured individuals are the subject, more labels would hide them."""
_WORDS_AMONG_GROUPS = 30
_ARROWS_AMONG_POINTS = 12
_ARROWS_ALONE = 40
_POOLS = (("rows", "individuals", "columns"), ("variables",))
"""The kinds of layer that compete for labels: points among themselves, and arrows among themselves."""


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
                raise InputError(f"{name} must be a share from 0 to 1, such as 0.05 for 5%, not {quoted(least)}.")
        if isinstance(self.select, Real) and (self._count is None or self._count < 0):
            raise InputError(
                f"select is a count of 0 or more or a list of names, not {quoted(self.select)}. "
                "For a share use min_contribution or min_cos2."
            )

    def labelled(self, layers: Sequence[Layer], axes: list[int]) -> list[Mask]:
        """For each layer, the points that get a label. Group means always do."""
        masks = [np.ones(len(layer), dtype=bool) for layer in layers]
        named = self._named(layers) if self.has_names else [~mask for mask in masks]
        pools = ([at for at, layer in enumerate(layers) if layer.kind in alike] for alike in _POOLS)
        for pool in filter(None, pools):
            rivals = [layers[at] for at in pool]
            # Naming some points leaves the arrows as they were.
            if any(named[at].any() for at in pool) or (self.has_names and rivals[0].kind != "variables"):
                kept = [named[at] & self._passes(layers[at], axes) for at in pool]
            else:
                kept = self._unnamed(layers, rivals, axes)
            for at, mask in zip(pool, kept, strict=True):
                masks[at] = mask
        return masks

    def sentence(
        self, layers: Sequence[Layer], labelled: Sequence[Mask], axes: list[int], arrows: bool, lost: int = 0
    ) -> str:
        """Say what was left out, if anything, of the points or of the arrows. `lost` labels found no room."""
        rivals = [
            (layer, mask)
            for layer, mask in zip(layers, labelled, strict=True)
            if layer.kind in _POOLS[arrows] and (layer.is_named or mask.any())
        ]
        shown, total = sum(mask.sum() for _, mask in rivals), sum(len(layer) for layer, _ in rivals)
        if (shown == total and not lost) or self._count == 0 or (not shown and self.has_names):
            return ""
        verb, noun = ("Drawn", "variables") if arrows else ("Labelled", "points")
        room = ", as far as there is room" if lost else ""
        return f"{verb}: {shown - lost:,} of {total:,} {noun}, {self._reason(rivals, axes)}{room}."

    @property
    def _count(self) -> int | None:
        return int(self.select) if is_whole(self.select) else None

    @property
    def has_names(self) -> bool:
        return self.select is not None and self._count is None

    def _unnamed(self, layers: Sequence[Layer], pool: list[Layer], axes: list[int]) -> list[Mask]:
        wanted = [self._passes(layer, axes) if layer.is_named else np.zeros(len(layer), bool) for layer in pool]
        if self._count is not None:
            return _best(pool, wanted, axes, self._count)
        needed = [mask & must_label(layer, axes) for layer, mask in zip(pool, wanted, strict=True)]
        wanted = [few if layer.has_code_labels else mask for layer, mask, few in zip(pool, wanted, needed, strict=True)]
        best = _best(pool, wanted, axes, _usual(layers, pool, wanted))
        return [mask | few for mask, few in zip(best, needed, strict=True)]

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
                raise InputError(f"select names {quoted(name)}, which is not on the map. {suggestion(name, known)}")
            masks = [mask | more for mask, more in zip(masks, found, strict=True)]
        return masks

    def _reason(self, pool: list[tuple[Layer, Mask]], axes: list[int]) -> str:
        if self.has_names and any(mask.any() for mask in self._named([layer for layer, _ in pool], strict=False)):
            return "chosen by name"
        limits = [f"a contribution of at least {100 * self.min_contribution:g}%"] if self.min_contribution else []
        limits += [f"a cos2 of at least {self.min_cos2:g}"] if self.min_cos2 else []
        if limits and all((mask == self._passes(layer, axes)).all() for layer, mask in pool):
            return f"those with {' and '.join(limits)}"
        extra = sum(mask.sum() for layer, mask in pool if layer.is_supplementary)
        best = "those that contribute most" + (" or, if supplementary, are shown best" if extra else "")
        best = "those shown best" if extra == sum(mask.sum() for _, mask in pool) else best
        return f"{best}, all with {' and '.join(limits)}" if limits else best


def _usual(layers: Sequence[Layer], pool: list[Layer], wanted: list[Mask]) -> int:
    """Give the number of labels that read well on this map."""
    has_groups = any(layer.kind == "individuals" and layer.colouring and not layer.is_named for layer in pool)
    among_groups = _WORDS_AMONG_GROUPS if any(layer.is_magnified for layer in pool) else _LABELS_AMONG_GROUPS
    most, count = among_groups if has_groups else LABELS, sum(int(mask.sum()) for mask in wanted)
    if pool[0].kind == "variables":
        most = _ARROWS_AMONG_POINTS if len(pool) < len(layers) else _ARROWS_ALONE
    return count if count <= _SLACK * most else most


def _best(layers: list[Layer], masks: list[Mask], axes: list[int], budget: int) -> list[Mask]:
    """Pick the `budget` most important of the marked points.

    Rows and columns take turns, as the shares of the larger set are all smaller. Supplementary points have a quota.
    """
    turns = [
        (rank, at, position)
        for at, (layer, mask) in enumerate(zip(layers, masks, strict=True))
        for rank, position in enumerate(by_importance(layer, axes, mask)[:budget].tolist())
    ]
    active, extra = ([turn for turn in sorted(turns) if layers[turn[1]].is_supplementary == side] for side in (0, 1))
    extra = extra[: max(budget - len(active), budget * _SUPPLEMENTARY_LABELS // LABELS)]
    kept = [np.zeros(len(layer), dtype=bool) for layer in layers]
    for _, at, position in extra + active[: budget - len(extra)]:
        kept[at][position] = True
    return kept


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
