"""The indicator, Burt, adjusted and joint solutions of multiple correspondence analysis."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ordinate.caching import cached_property
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, ratio
from ordinate.linalg.correspondence import chi2_scale
from ordinate.linalg.covariance import Covariance, StoredCovariance
from ordinate.linalg.eigen import Spectrum
from ordinate.progress import progress

JOINT_LIMIT = 1_000
"""The most categories for joint analysis, which solves the whole table at every step."""
JOINT_STEPS = 5_000


@dataclass(frozen=True)
class BurtAxes:
    spectrum: Spectrum
    inertias: Vector
    """Each column's inertia. They sum to the total."""
    joint_ratio: float | None = None
    has_converged: bool = True


@dataclass(frozen=True)
class Burt:
    """The covariance of a survey's indicators. Scaled, it is the Burt table's matrix of residuals."""

    METHODS = ("indicator", "burt", "adjusted", "joint")

    covariance: Covariance
    variable_of: Codes
    counted: Mask
    """The categories of the variables that count in Q."""
    active: Mask
    """The counted categories that are not passive."""
    count: int | None
    error: float

    def by(self, method: str) -> BurtAxes:
        axes: BurtAxes = getattr(self, method)
        return axes

    @cached_property
    def questions(self) -> int:
        return int(np.count_nonzero(np.bincount(self.variable_of[self.counted])))

    @cached_property
    def masses(self) -> Vector:
        return np.asarray(self.covariance.centre * self.active / self.questions)

    @cached_property
    def scale(self) -> Vector:
        return self._scale(self.active)

    @cached_property
    def squares(self) -> Vector:
        """For any category, the squared distance of its Burt profile times its share squared."""
        return self.covariance.squares_times(self.scale**2)

    @cached_property
    def indicator(self) -> BurtAxes:
        spectrum = self.covariance.spectrum(self.scale, self.count).above(self.error)
        return BurtAxes(spectrum, self.covariance.variances * self.scale**2)

    @cached_property
    def burt(self) -> BurtAxes:
        return BurtAxes(_squared(self.indicator.spectrum), self.squares * self.scale**2)

    @cached_property
    def adjusted(self) -> BurtAxes:
        q, masses = self.questions, self.masses
        spectrum = self.indicator.spectrum
        if (self.active != self.counted).any():
            # With its diagonal blocks zeroed, the table's residuals are (Q S + sqrt(c) sqrt(c)' - I) / (Q - 1).
            spectrum = self.covariance.spectrum(self.scale, self.count, plus=np.sqrt(masses / q))
        excess = Spectrum((q * spectrum.values - 1) / (q - 1), spectrum.vectors, spectrum.complete).above(self.error)
        variable_masses = np.bincount(self.variable_of, masses)[self.variable_of]
        diagonal_blocks = self.active / q**2 - 2 * masses / q + masses * variable_masses
        return BurtAxes(_squared(excess), q / (q - 1) * np.maximum(self.burt.inertias - diagonal_blocks, 0.0))

    @cached_property
    def joint(self) -> BurtAxes:
        assert isinstance(self.covariance, StoredCovariance)
        assert self.count is not None
        inside = (self.variable_of == self.variable_of[:, None]) & self.counted
        roots = np.sqrt(self.covariance.centre * self.counted / self.questions, where=self.counted, out=0 * self.masses)
        residuals = self.covariance.scaled(self._scale(self.counted))
        solve = partial(self.covariance.decomposed, count=self.count)
        has_converged = _refit_blocks(residuals, inside, roots, solve, self.count, self.questions)
        residuals *= np.outer(self.active, self.active)
        spectrum = solve(residuals)
        kept = spectrum.above(self.error)
        count = min(self.count, len(kept.values))
        others = np.sort(np.abs(spectrum.values[count:]))[::-1]
        values = np.concatenate([kept.values[:count], others[others > self.error]]) ** 2
        inertias, diagonal = (residuals**2).sum(axis=0), (residuals[inside] ** 2).sum()
        explained = float(ratio(values[:count].sum() - diagonal, inertias.sum() - diagonal))
        return BurtAxes(Spectrum(values, kept.vectors[:, :count], complete=True), inertias, explained, has_converged)

    def _scale(self, included: Mask) -> Vector:
        return chi2_scale(self.questions * self.covariance.centre * included)


def _squared(spectrum: Spectrum) -> Spectrum:
    return Spectrum(spectrum.values**2, spectrum.vectors, spectrum.complete)


def _refit_blocks(
    residuals: Matrix, inside: Mask, roots: Vector, solve: Callable[[Matrix], Spectrum], rank: int, questions: int
) -> bool:
    """Replace the diagonal blocks by their fit of this rank until they settle, and say whether they did."""
    rows, columns = np.nonzero(inside)
    for step in progress("Joint analysis", range(JOINT_STEPS)):
        spectrum = solve(residuals)
        vectors, values = spectrum.vectors[:, :rank], spectrum.leading[:rank]
        # Start from the adjusted solution. The blocks as they are would leave their own inertia in any spare axis.
        values = values if step else (questions * values - 1) / (questions - 1)
        fitted = (vectors[rows] * vectors[columns]) @ np.maximum(values, 0.0)
        moved = np.abs(fitted - residuals[rows, columns]) * roots[rows] * roots[columns]
        residuals[rows, columns] = fitted
        if step and moved.max() <= 1e-12:
            return True
    return False
