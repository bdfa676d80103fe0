"""Where some points of a map lay in each wave of a tracker, and which of their moves are more than chance."""

from dataclasses import dataclass, replace

import numpy as np

from ordinate.caching import cached_property
from ordinate.linalg.arrays import Mask, Matrix, Positions, Vector

LEVEL = 0.05


@dataclass(frozen=True)
class Run:
    """One real move of a point, or several in a row that go the same way. Its fields are positions."""

    point: int
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Tracks:
    """Each array has a row for each point, and a column for each wave or for each step to the next wave."""

    places: Matrix
    """Principal coordinates, on every kept axis. They are NaN where a wave lacks the point."""
    bases: Matrix
    """The individuals that a place rests on."""
    masses: Matrix
    p_values: Matrix
    """These are adjusted all together, and are NaN where there was no test."""
    axes: list[int]
    """The one or two axes on which moves are measured and tested, counted from 0."""

    @property
    def distances(self) -> Matrix:
        return np.asarray(np.linalg.norm(np.diff(self.places[:, :, self.axes], axis=1), axis=2))

    @property
    def is_real(self) -> Mask:
        return self.p_values <= LEVEL

    def shift(self, run: Run) -> Vector:
        """The whole move of a run, on the tested axes."""
        return np.asarray((self.places[run.point, run.end] - self.places[run.point, run.start])[self.axes])

    def p_values_of(self, run: Run) -> Vector:
        return self.p_values[run.point, run.start : run.end]

    @cached_property
    def runs(self) -> list[Run]:
        """The real moves, the clearest first."""
        runs: list[Run] = []
        for point, wave in np.argwhere(self.is_real).tolist():
            step = Run(point, wave, wave + 1)
            if runs and (runs[-1].point, runs[-1].end) == (point, wave) and self.shift(runs[-1]) @ self.shift(step) > 0:
                step = replace(step, start=runs.pop().start)
            runs.append(step)
        return sorted(runs, key=lambda run: (self.p_values_of(run).min(), -np.linalg.norm(self.shift(run))))

    def of_points(self, points: Positions) -> "Tracks":
        return Tracks(self.places[points], self.bases[points], self.masses[points], self.p_values[points], self.axes)

    def only(self, shown: Mask) -> "Tracks":
        """Keep the places that are marked."""
        return replace(self, places=np.where(shown[:, :, None], self.places, np.nan))
