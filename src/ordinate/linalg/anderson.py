"""Anderson's acceleration of an iteration x <- g(x) on moments."""

from collections import deque
from functools import reduce
from operator import add

import numpy as np
from scipy.linalg import norm

from ordinate.linalg.arrays import Mask, Matrix, Vector, ratio
from ordinate.linalg.moments import Moments

_MEMORY = 6
_PROBES = 12
_NEAR = 0.01
"""Steps and jumps up to this share of x are taken to be linear."""


class Anderson:
    """Each step starts from the combination of the last few g(x) whose residuals g(x) - x cancel best.

    It jumps only a short way, and only towards a point that attracts, so it ends where plain steps would.
    """

    def __init__(self, start: Moments, varies: Mask, is_share: Mask) -> None:
        self.anchor, self.is_share = start.mean, is_share & varies
        self.scale = ratio(varies, np.sqrt(np.abs(start.scatter.diagonal()) / start.weight))
        self.probes = np.random.default_rng(0).normal(size=(_PROBES, len(varies))) * self.scale / _PROBES**0.5
        self.point = self._sketch(start.about(self.anchor))
        self.history: deque[tuple[Moments, Vector, Vector]] = deque(maxlen=_MEMORY)

    def after(self, image: Moments) -> Moments:
        """Give the next x from the image g(x) of the last one."""
        ahead = image = image.about(self.anchor)
        sketch = self._sketch(image)
        residual, reach = sketch - self.point, _NEAR * norm(sketch)
        if self.history and norm(residual) > min(reach, norm(self.history[-1][2])):
            self.history.clear()
        if self.history:
            images, sketches, residuals = zip(*self.history, strict=True)
            mix = _mix(sketches - sketch, residuals - residual, residual, float(reach))
            mixed = reduce(
                add, (earlier * share for earlier, share in zip(images, mix, strict=True)), image * (1 - mix.sum())
            )
            if (mixed.mean > image.mean / 2)[self.is_share].all():
                ahead = mixed
        self.history.append((image, sketch, residual))
        self.point = self._sketch(ahead)
        return ahead

    def _sketch(self, moments: Moments) -> Vector:
        """Reduce the moments to a few linear functions of them, which are cheap to keep and to compare."""
        return np.ravel(np.vstack([moments.first, self.probes @ moments.second]) * self.scale / moments.weight)


def _mix(changes: Matrix, residual_changes: Matrix, residual: Vector, reach: float) -> Vector:
    """The c that minimises |residual + c @ residual_changes|, shortened so that |c @ changes| is within reach."""
    inverse = np.linalg.pinv(residual_changes, 1e-7)
    # Where g has the slope s, these are s / (s - 1): over 1 if the fixed point repels.
    if np.linalg.eigvals(changes @ inverse).real.max() >= 1:
        return np.zeros(len(changes))
    mix = -residual @ inverse
    return np.asarray(mix * reach / max(reach, float(norm(mix @ changes))))
