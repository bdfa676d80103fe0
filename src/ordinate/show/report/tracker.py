"""What a tracker found: its tables, and who moved towards what, in words."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ordinate.data.codebook import Codebook
from ordinate.linalg.arrays import Vector, ratio
from ordinate.messages import Message, Words, counted
from ordinate.ordination.points import dims
from ordinate.ordination.tracks import Run, Tracks
from ordinate.show.maps.map import Map
from ordinate.show.maps.trails import Source, on_axes, with_trails
from ordinate.show.summary import Section, label_text
from ordinate.show.wording import in_quotes, p_text, trait

TOLD_RUNS, _LEADING_RUNS = 12, 3
_LISTED_MOVES, _REPORTED_MOVES = 10, 1_000


@dataclass(frozen=True)
class Change:
    """A trait's share or mean in a point, before a move and after it."""

    trait: Hashable
    before: float
    after: float
    is_share: bool

    @property
    def is_ahead(self) -> bool:
        return self.after > self.before or not self.is_share

    def worded(self, codebook: Codebook, whole: str) -> str:
        """The two figures have as many digits as it takes to tell them apart."""
        fewest = 0 if self.is_share else max(2 - math.floor(math.log10(max(abs(self.before), abs(self.after)))), 0)
        styles = [f"z,.{digits}{'%' if self.is_share else 'f'}" for digits in range(fewest, fewest + 12)]
        texts = [(format(self.before, style), format(self.after, style)) for style in styles]
        before, after = next((pair for pair in texts if pair[0] != pair[1]), texts[-1])
        name = in_quotes(codebook.title(self.trait))
        if self.is_share:
            return f"{name} ({before} to {after}{whole})"
        column, has_risen = self.trait[0] if isinstance(self.trait, tuple) else self.trait, self.after > self.before
        if codebook[column].ends:
            return f"{trait(codebook, column, has_risen)} (mean {before} to {after})"
        return f"{'higher' if has_risen else 'lower'} {name} (mean {before} to {after})"


@dataclass(frozen=True, eq=False)
class Tracker:
    tracks: Tracks
    sources: Mapping[Source, pd.Index]
    """The labels of the points, by where they come from."""
    waves: pd.DataFrame
    """The size of each wave."""
    changes: Sequence[Sequence[Change]]
    """What made each of the first runs."""
    whole: str
    """What the shares of traits are of, in words."""
    ordering: Words
    assumption: Words
    codebook: Codebook
    stretch: Vector | float
    """What turns the mean of some individuals into a place among the categories."""

    @cached_property
    def labels(self) -> list[Hashable]:
        return [label for labels in self.sources.values() for label in labels]

    @cached_property
    def names(self) -> list[str]:
        """The points as sentences name them. A category is in its question's wording."""
        return [label_text(self.codebook.title(one) if isinstance(one, tuple) else one) for one in self.labels]

    @cached_property
    def moves(self) -> pd.DataFrame:
        waves, count = self.waves.index, len(self.labels)
        steps = {"from": np.tile(waves[:-1], count), "to": np.tile(waves[1:], count)}
        figures = {"distance": self.tracks.distances.ravel(), "p": self.tracks.p_values.ravel()}
        return pd.DataFrame({"point": self._points.repeat(len(waves) - 1), **steps, **figures})

    @cached_property
    def places(self) -> pd.DataFrame:
        tracks, waves = self.tracks, self.waves.index
        whole = (
            tracks.masses[0] if "everyone" in self.sources else tracks.masses[: len(self.sources["rows"])].sum(axis=0)
        )
        table = pd.DataFrame({"point": self._points.repeat(len(waves)), "wave": np.tile(waves, len(self.labels))})
        table = table.assign(base=as_integers_if_whole(tracks.bases.ravel()), share=ratio(tracks.masses, whole).ravel())
        coordinates = tracks.places.reshape(len(table), -1)
        return table.join(pd.DataFrame(coordinates, columns=dims(coordinates.shape[1])))

    @property
    def _points(self) -> pd.Index:
        return pd.Index([label_text(label) if isinstance(label, tuple) else label for label in self.labels])

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"moves": self.moves.set_index("point"), "waves": self.waves, "places": self.places.set_index("point")}

    def on_map(self, picture: Map) -> Map:
        return with_trails(picture, self.tracks, self.sources, self.waves.index, self.stretch)

    def sections(self) -> list[Section]:
        moves = self.moves.astype({"from": str, "to": str})
        moves.index = pd.Index(self.names).repeat(len(self.waves) - 1)
        clearest = moves.drop(columns="point").sort_values(["p", "distance"], ascending=[True, False], kind="stable")
        heading = f"Moves {on_axes(self.tracks.axes)}, the clearest first"
        adjusted = "The p-values are adjusted for the number of moves, by Holm's method."
        told = (self.verdict(), *self._stories())
        return [
            Section("What moved", told, finding=Section("What moved", told[: 1 + _LEADING_RUNS]), is_under_map=True),
            Section("Waves", (self.ordering,), self.waves),
            Section(heading, (adjusted, self.assumption), clearest[:_LISTED_MOVES], whole=clearest[:_REPORTED_MOVES]),
        ]

    def verdict(self) -> Words:
        """Say how many moves are more than chance."""
        tracks = self.tracks
        real, tested = int(tracks.is_real.sum()), int(np.isfinite(tracks.p_values).sum())
        if not tested:
            too_few = "A test needs the equal of five independent respondents or clusters in both waves."
            return Message.of("No move could be tested. {} {}", too_few, self.assumption)
        moves = f"{counted(tested, 'move')} from one wave to the next"
        some = f"{real:,} are" if real > 1 else "1 is" if real else "none is"
        text = f"Of {moves}, {some} more than chance {on_axes(tracks.axes)}."
        if untested := tracks.p_values.size - tested:
            text += f" Another {untested:,} had too few respondents or clusters in a wave to be tested."
        if len(self.waves) > 2:
            text += " A slow drift can pass unseen in such steps."
        return text

    def _stories(self) -> Iterator[str]:
        runs = self.tracks.runs
        yield from map(self.story, runs, self.changes)
        if untold := sum(run.end - run.start for run in runs[len(self.changes) :]):
            yield f"The table of moves has {untold:,} more."

    def story(self, run: Run, changes: Sequence[Change]) -> str:
        """Say who moved, when, and towards what."""
        start, end = (label_text(self.waves.index[wave]) for wave in (run.start, run.end))
        p, is_long = self.tracks.p_values_of(run).max(), run.end > run.start + 1
        bound = p_text(p).replace("=", "≤") if is_long else p_text(p)
        ways = [
            f"{way} {' and '.join(change.worded(self.codebook, self.whole) for change in named)}"
            for way, is_ahead in (("towards", True), ("away from", False))
            if (named := [change for change in changes if change.is_ahead == is_ahead])
        ]
        name = self.names[run.point]
        who = name if "everyone" in self.sources and run.point == 0 else f"'{name}'"
        when = f"{'in every wave ' * is_long}from '{start}' to '{end}' ({bound})"
        return f"{who} moved {when}{', ' * bool(ways)}{', and '.join(ways)}."


def as_integers_if_whole(counts: Vector) -> Vector:
    return counts if (counts % 1).any() else counts.astype(np.int64)
