"""What resampling says about a map: confidence regions, intervals and the stability of the axes."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError, Message, Words, named, quoted, suggestion
from ordinate.show.checks import AxisStability
from ordinate.show.sections import table_section
from ordinate.show.summary import Finding, Section


@dataclass(frozen=True)
class Ellipses:
    """Each region holds what lies within `radius` of its centre, in the Mahalanobis distance of its covariance."""

    labels: pd.Index
    centres: Matrix
    covariances: Matrix
    radius: float

    def contain(self, points: Matrix) -> pd.Series:
        """Whether each region holds the point in the same row."""
        gaps = points - self.centres
        squared = np.einsum("pa,pab,pb->p", gaps, np.linalg.pinv(self.covariances), gaps)
        return pd.Series(squared <= self.radius**2, self.labels)


@dataclass(frozen=True)
class Regions:
    """The confidence regions of one set of points, on every axis that has them."""

    table: pd.DataFrame
    centres: Matrix
    covariances: Matrix
    """For each point, the mean square of its moves, axis by axis."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PointTests(Section):
    side: str
    """The name of the points in the ordination."""


def _table(side: str) -> Any:
    return property(lambda result: result.point_sets[side].table if side in result.point_sets else None)


@dataclass(frozen=True, repr=False)
class Bootstrap(Finding):
    """The result of `bootstrap`.

    Attributes
    ----------
    rows, columns, supplementary_rows, supplementary_columns : DataFrame or None
        For each point its `base` size, its `cos2` on the kept axes together, and whether it is `distinct` from the
        average profile, with the `p_value` of that, corrected for the number of points.
    components : DataFrame or None
        For PCA and supervised PCA, each entry of each axis with its interval: `dim1`, `dim1 low`, `dim1 high`, ...
    stability : Series
        For each axis, its mean absolute cosine with the same axis of a resample. At 1 it never moves.
    """

    title = "Bootstrap"

    point_sets: dict[str, Regions]
    components: pd.DataFrame | None
    stability: pd.Series
    confidence: float
    n_resamples: int
    independent: str
    chosen: tuple[Hashable, ...] | None = None

    rows, columns = _table("rows"), _table("columns")
    supplementary_rows, supplementary_columns = _table("supplementary_rows"), _table("supplementary_columns")

    @property
    def verdicts(self) -> dict[str, pd.Series]:
        """For each set of points that was tested, whether each is `distinct`."""
        return {side: found.table["distinct"] for side, found in self.point_sets.items() if "distinct" in found.table}

    def of(self, labels: Iterable[Hashable]) -> "Bootstrap":
        """Give the same result with regions for these points alone. A variable's name stands for its categories."""
        chosen = (labels,) if isinstance(labels, str) else tuple(labels)
        indexes = (regions.table.index for regions in self.point_sets.values())
        known = dict.fromkeys(name for index in indexes for label in index for name in _names(label))
        for label in chosen:
            if label not in known:
                raise InputError(f"No point with a region is named {quoted(label)}. {suggestion(label, known)}")
        return replace(self, chosen=chosen)

    def ellipses(self, dims: tuple[int, ...] = (1, 2), labels: Iterable[Hashable] | None = None) -> dict[str, Ellipses]:
        """The confidence regions of each set of points, by its name, on these axes, in principal coordinates."""
        axes, wanted = [dim - 1 for dim in dims], self.chosen if labels is None else tuple(labels)
        radius = float(np.sqrt(chdtri(len(axes), 1 - self.confidence)))
        ellipses = {}
        for side, regions in self.point_sets.items():
            if not all(0 <= axis < regions.centres.shape[1] for axis in axes):
                raise InputError(f"There are regions on axes 1 to {regions.centres.shape[1]}, but not on {dims}.")
            index = regions.table.index
            kept = np.ones(len(index), dtype=bool) if wanted is None else _are_named(index, set(wanted))
            covariances = regions.covariances[kept][:, axes][:, :, axes]
            ellipses[side] = Ellipses(index[kept], regions.centres[kept][:, axes], covariances, radius)
        return ellipses

    def sections(self) -> list[Section]:
        sentence = (
            f"From {self.n_resamples:,} resamples, which take {self.independent} to be independent. Stability is the "
            "mean cosine between an axis and the same axis of a resample. "
            "Below about 0.9 an axis wanders or swaps with another, and should not be read alone."
        )
        table, cosines = self.stability.to_frame(), self.stability.to_numpy()
        sections: list[Section] = [AxisStability("Stability of the axes", (sentence,), table, cosines=cosines)]
        for side, regions in self.point_sets.items():
            heading, weight = f"Which {side.replace('_', ' ')} can be trusted", regions.table["cos2"].to_numpy()
            for section in table_section(heading, regions.table, weight, "are shown best"):
                sentences = _verdict(regions.table), *section.sentences
                sections.append(PointTests(heading, sentences, section.table, side=side))
        if self.components is not None:
            for section in table_section(f"Components, with {self.confidence:.0%} intervals", self.components):
                assert section.table is not None
                headings = pd.MultiIndex.from_product([self.stability.index, ["weight", "low", "high"]])
                whole = section.table.set_axis(headings, axis=1)
                sections.append(replace(section, table=section.table.iloc[:, :9], whole=whole))
        return sections


def _verdict(table: pd.DataFrame) -> Words:
    if "distinct" not in table:
        return "These points were not tested, since no valid null is known for this design."
    plain = table.index[~table["distinct"]]
    others = Message.of(" Not shown to differ, so do not read much into: {}.", named(plain, 20)) if len(plain) else ""
    return Message.of("{:,} of {:,} differ from the average profile.{}", len(table) - len(plain), len(table), others)


def _names(label: Hashable) -> tuple[Hashable, ...]:
    return (label, label[0]) if isinstance(label, tuple) else (label,)


def _are_named(index: pd.Index, wanted: set[Hashable]) -> Matrix:
    return np.array([not wanted.isdisjoint(_names(label)) for label in index])
