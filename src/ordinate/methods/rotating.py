"""What PCA and FAMD share: gaps, and axes that may be rotated."""

from dataclasses import replace
from typing import Any

from ordinate.estimators import clone
from ordinate.messages import require_choice
from ordinate.methods.imputing import ImputingMethod
from ordinate.methods.individuals import VariablesMethod
from ordinate.ordination.associations import Associations
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.resample.draws import Sampling
from ordinate.resample.row_resampler import RowResampler

_ROTATIONS = {"varimax": "varimax", "varimax_kaiser": "varimax, with Kaiser's normalisation"}


class RotatingMethod(VariablesMethod, ImputingMethod):
    rotation: str | None

    def _axes(self, triplet: Triplet) -> Axes:
        return super()._axes(triplet).rotated(self.rotation)

    def _associations(self, triplet: Triplet) -> tuple[Ordination, Associations]:
        axes = super()._axes(triplet)
        found = Associations(axes.rotated(self.rotation))
        fit = found.mixed_ordination(self.n_components, self._active(triplet.sums.encoding))
        if self.rotation and found.axes.is_rotated:
            remark = (
                f"The axes are rotated by {_ROTATIONS[self.rotation]}. Their eigenvalues are the rotated variances."
            )
            fit = fit.adding(details={"rotation": remark})
        return self._ready_for_gaps(fit, triplet, axes), found

    @property
    def _rotation_remarks(self) -> list[str]:
        return [remark] if (remark := self.ordination_.details.get("rotation")) else []

    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> RowResampler:
        resampler = super().resampler(X, y, sample_weight, sampling)
        if not resampler.ordination.projection.is_rotated:
            return resampler
        return replace(
            resampler, unrotated=clone(self).set_params(rotation=None).resampler(X, y, sample_weight, sampling)
        )

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.rotation is not None:
            require_choice("rotation", self.rotation, _ROTATIONS)
