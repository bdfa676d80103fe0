"""Segments of the rows on any model's map."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from ordinate.data.inputs import as_frame
from ordinate.data.parameters import as_list, is_whole
from ordinate.data.partitions import gathered
from ordinate.data.schema import Batch, read_weights
from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.linalg.kmeans import nearest_centres
from ordinate.messages import InputError, listed, quoted
from ordinate.methods.describing import GroupSums, Profile, grouped
from ordinate.methods.method import Method
from ordinate.ordination.points import by_axis
from ordinate.ordination.segmentation import MOST_SEGMENTS, Segmentation, segmented
from ordinate.sharing import may_share
from ordinate.show.maps.layers import Layout
from ordinate.show.maps.layouts import side_names
from ordinate.show.maps.map import Map
from ordinate.show.maps.segments import centres_layout, segments_map
from ordinate.show.segment_sections import segment_sections
from ordinate.show.summary import Section, Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KEPT_TRAITS = 200


@dataclass(repr=False, eq=False)
class Segments(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters of rows on a model's kept axes, by Ward's tree and then k-means, with weights.

    Segments are numbered from 1 along the first axis, until `rename` names them. A new row joins the nearest centre.
    If `model_.align_to` flips an axis later, the centres follow it, and each segment keeps its number.

    Parameters
    ----------
    model : an ordinate model
        `fit` fits a copy. Five axes or so give richer segments than the two of a map.
    n_segments : int or "auto", default "auto"
        "auto" takes the number from 3 to 10 at which the inertia within segments falls most.
    consolidate : bool, default True
        Whether k-means improves the cut of the tree.

    Attributes
    ----------
    model_ : the fitted model
    labels_ : ndarray
        Each row's segment. A saved model lacks it.
    n_segments_ : int
    centres_ : DataFrame
    sizes_ : DataFrame
        Each segment's `rows`, its weighted `share`, and its `stability`: how well resamples find it again, from 0 to 1.
    merge_costs_ : ndarray
        The inertia that going from one segment to two, to three and so on would gain.

    Examples
    --------
    >>> import ordinate
    >>> segments = ordinate.Segments(ordinate.FAMD()).fit(ordinate.datasets.load("iris"))
    >>> segments.n_segments_, int(segments.labels_[0])
    (3, 1)
    """

    model: Any
    n_segments: int | str = "auto"
    _: KW_ONLY
    consolidate: bool = True
    _codes: Codes | None = field(default=None, init=False)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit a copy of the model, and cluster the rows of X on it."""
        self.check_parameters()
        X, y, sample_weight = map(gathered, (X, y, sample_weight))
        model = self.model.refitted(X, y, **({} if sample_weight is None else {"sample_weight": sample_weight}))
        labels = self.cluster(model, [(X, y, sample_weight)])
        self._codes = self.segmentation_.labels.get_indexer(labels)
        self._keep_traits(self._sums(X, sample_weight, labels))
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Vector:
        """Fit, and give each row's segment."""
        return self.fit(X, y, sample_weight).labels_

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit, and give the rows' coordinates."""
        return self.fit(X, y, sample_weight).transform(X, y)

    def cluster(self, model: Method, batches: Iterable[Batch], is_draft: bool = False) -> Vector:
        """Cluster rows on a model that is fitted already, and give their segments. Only their coordinates are held.

        A draft has the same segments, but not yet their stability.
        """
        if not model.n_components_:
            raise InputError("The table shows no association and has no axes, so there is nothing to segment.")
        scores, masses, weights = map(np.concatenate, zip(*(_placed(model, *batch) for batch in batches), strict=True))
        active = np.flatnonzero(masses)
        repeats = weights[active] if _weight_type(model) == "frequency" else np.ones(len(active))
        count = None if self.n_segments == "auto" else int(self.n_segments)
        found, codes = segmented(scores[active], masses[active], repeats, count, self.consolidate, is_draft)
        self.model_, self.segmentation_ = model, found
        everyone = codes if len(active) == len(scores) else nearest_centres(scores, found.centres)
        everyone[active] = codes
        return self._labelled(everyone)

    def profile_batches(self, batches: Iterable[Batch]) -> None:
        """Profile the segments for the summary, on rows that come a few at a time. Only sums by segment are held."""
        self._keep_traits(reduce(add, (self._sums(X, weights, self.predict(X, y)) for X, y, weights in batches)))

    def predict(self, X: Any, y: Any = None) -> Vector:
        """Give any rows the segment with the nearest centre. Only a model with conditions needs y."""
        check_is_fitted(self)
        return self.nearest(self.model_.placed(gathered(X), y).coordinates)

    def nearest(self, scores: Matrix) -> Vector:
        """The segment of rows at these coordinates."""
        return self._labelled(nearest_centres(scores, self.segmentation_.centres))

    def transform(self, X: Any, y: Any = None) -> Any:
        """The rows' coordinates on the model's axes. Only a model with conditions needs y."""
        check_is_fitted(self)
        return self.model_.transform(X, *([y] if self.model_.has_constraints else []))

    def profile(self, X: Any, sample_weight: Any = None, y: Any = None) -> Profile:
        """Describe these rows by their segments. X may have more columns than the model, such as demographics."""
        sums = self._sums(X := gathered(X), gathered(sample_weight), self.predict(X, y), with_others=True)
        return sums.profile(self.segmentation_.labels)

    def rename(self, names: Any) -> Self:
        """Name the segments, in their order. The names replace the numbers everywhere, and are saved."""
        check_is_fitted(self)
        found, names = self.segmentation_, tuple(map(str, as_list(names)))
        if not len(set(names) - {""}) == len(names) == self.n_segments_:
            raise InputError(
                f"There are {self.n_segments_} segments, so give as many different names, not {listed(names)}."
            )
        renamed = dict(zip(found.labels, names, strict=True))
        profile = None if found.profile is None else found.profile.rename(index=renamed, level=0)
        self.segmentation_ = replace(found, names=names, profile=profile)
        return self

    @property
    def segmentation_(self) -> Segmentation:
        """The whole result, with its centres on the model's axes as these point now."""
        agreement = (self.model_.ordination_.projection.vectors * self._vectors).sum(axis=0)
        return replace(self._found, centres=self._found.centres @ np.diag(np.where(agreement < 0, -1.0, 1.0)))

    @segmentation_.setter
    def segmentation_(self, found: Segmentation) -> None:
        self._found, self._vectors = found, self.model_.ordination_.projection.vectors

    @property
    def labels_(self) -> Vector:
        if self._codes is None:
            raise AttributeError("Only fit gives labels_, and a model file does not hold them. Use predict.")
        return self._labelled(self._codes)

    @property
    def n_segments_(self) -> int:
        return len(self.segmentation_.centres)

    @property
    def centres_(self) -> pd.DataFrame:
        return by_axis(self.segmentation_.centres, self.segmentation_.labels)

    @property
    def sizes_(self) -> pd.DataFrame:
        found = self.segmentation_
        return pd.DataFrame({"rows": found.sizes, "share": found.shares, "stability": found.stability}, found.labels)

    @property
    def merge_costs_(self) -> Vector:
        return self.segmentation_.merge_costs.copy()

    def sections(self) -> list[Section]:
        check_is_fitted(self)
        return segment_sections(self.segmentation_, self.model_.ordination_)

    def summary(self) -> Summary:
        """Each segment's size, how well resamples find it again, and what sets it apart."""
        sections = self.sections()
        description = self.model_.description()
        opening = Section("", (*description.sentences, *(notice.message for notice in self.model_.ordination_.notices)))
        return Summary(f"Segments, after {description.title[0].lower()}{description.title[1:]}", (opening, *sections))

    def layout(self, dims: tuple[int, ...]) -> Layout:
        return centres_layout(self.segmentation_, self.model_.ordination_.projection.deviations)

    def plot(
        self, X: Any = None, y: Any = None, *, dims: Any = (1, 2), row_labels: bool = False, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the rows of X by segment or, without X, the segments' centres on the model's own map."""
        check_is_fitted(self)
        if X is None:
            return self.model_.plot(dims=dims, ax=ax, outside=self, title="Segments")
        return self.model_.draw(self.map(gathered(X), y, dims, row_labels), ax)

    def map(self, X: Any, y: Any, dims: Any, row_labels: bool, anonymous: bool = False) -> Map:
        model, fit = self.model_, self.model_.ordination_
        rows, (name, _) = model.placed(X, y), side_names(fit, model.description().sides)
        rows = rows.take(fit.took_part(rows.labels))
        return segments_map(model.empty_map(dims), fit, self.segmentation_, name, rows, row_labels, anonymous)

    def plot_tree(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the top of Ward's tree, with its cut."""
        from ordinate.show.draw.tree import draw_tree

        check_is_fitted(self)
        return draw_tree(self.segmentation_, ax)

    def check_parameters(self) -> None:
        if not isinstance(self.model, Method):
            raise InputError(f"Segments takes an ordinate model, such as MCA(5), not a {type(self.model).__name__}.")
        count: Any = self.n_segments
        if count != "auto" and not (is_whole(count) and 2 <= count <= MOST_SEGMENTS):
            raise InputError.of(
                "{option:n_segments} is 'auto' or a number from 2 to {}, not {}.", MOST_SEGMENTS, quoted(count)
            )

    def _labelled(self, codes: Codes) -> Vector:
        return np.asarray(self.segmentation_.labels)[codes]

    def _keep_traits(self, sums: GroupSums) -> None:
        if not len(self.model_.ordination_.projection.centre):
            return  # Given distances have no columns that could describe a segment.
        found = self.segmentation_
        table = sums.profile(found.labels).strongest(_KEPT_TRAITS)
        shared = found.labels[may_share("figures", found.sizes, not self.model_.ordination_.has_individuals)]
        self.segmentation_ = replace(found, profile=table[table.index.get_level_values(0).isin(shared)])

    def _sums(self, X: Any, sample_weight: Any, labels: Vector, with_others: bool = False) -> GroupSums:
        """Sum the model's own columns by segment and, `with_others`, any further ones."""
        codes, fit = self.segmentation_.labels.get_indexer(labels), self.model_.ordination_
        encoding = fit.projection.encoding
        frame = as_frame(X, leading_labels=fit.projection.holds_counts)
        if not fit.has_individuals:
            codes[~fit.took_part(as_frame(X, leading_labels=True).rows.index)] = -1
        weights = read_weights(sample_weight, frame)
        frame, grouping = grouped(frame, codes, self.n_segments_, weights, _weight_type(self.model_))
        own, names = encoding.find(frame), frame.columns.index
        extra = fit.tables.get("supplementary_variables", pd.DataFrame()).index
        numbers = fit.signed_tables.get("correlations", pd.DataFrame()).index
        answers = [*names[own[len(encoding.numeric) :]], *names[names.isin(extra) & ~names.isin(numbers)]]
        is_used = names.isin(extra) | names.isin(numbers) | (with_others and not encoding.as_profiles)
        used = np.union1d(own, np.flatnonzero(is_used))
        counts = own[: len(encoding.numeric)][encoding.is_count[: len(encoding.numeric)]]
        return GroupSums.of(frame, grouping, used, answers, counts)


def _weight_type(model: Method) -> str:
    size = model.ordination_.size
    return (size and size.weight_type) or "sampling"


def _placed(model: Method, X: Any, y: Any, sample_weight: Any) -> tuple[Matrix, Vector, Vector]:
    """The rows' coordinates, masses and weights."""
    points, weights = model.placed(X, y, sample_weight), read_weights(sample_weight, as_frame(X))
    masses = points.weights * model.ordination_.took_part(points.labels)
    return points.coordinates, masses, np.ones(len(points)) if weights is None else weights
