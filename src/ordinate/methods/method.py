"""The one scikit-learn base. A model holds its parameters and one `Ordination`, of which its results are views."""

from abc import abstractmethod
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from ordinate.data.frames import Labels
from ordinate.data.inputs import as_frame
from ordinate.data.parameters import is_whole
from ordinate.data.partitions import is_dask, lazy_scores
from ordinate.data.rows import Rows
from ordinate.data.schema import read_weights
from ordinate.data.transformations import TRANSFORMATIONS
from ordinate.linalg.arrays import Matrix, Vector
from ordinate.messages import InputError, Words, counted, quoted, require_choice, warn
from ordinate.ordination.points import Points, dims
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination
from ordinate.resample.draws import Sampling
from ordinate.resample.resampler import Resampler
from ordinate.show.pictures import Pictures
from ordinate.show.sections import summary_of
from ordinate.show.summary import Section, Summary


def view(read: Callable[[Ordination], Any]) -> Any:
    """A public result. It is a copy, so that no change to it reaches the model."""
    return property(lambda model: copy(read(model.ordination_)))


class Method(Pictures, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass fits, describes its ordination, and says how its data are resampled."""

    n_components_ = view(lambda fit: fit.count)
    eigenvalues_ = view(lambda fit: fit.eigenvalues)
    explained_variance_ratio_ = view(lambda fit: fit.ratios)
    spectrum_ = view(lambda fit: fit.spectrum)
    total_inertia_ = view(lambda fit: fit.total)
    columns_ = view(lambda fit: fit.points["columns"])
    notices_ = view(lambda fit: tuple(map(str, fit.notices)))

    has_constraints: ClassVar[bool] = False
    why_no_bootstrap: ClassVar[Words] = ""
    unseen = "warn"
    absent = "error"
    transformation: str | None = None
    _ordination: Ordination | None = None

    @property
    def ordination_(self) -> Ordination:
        """The whole result of the fit."""
        if self._ordination is None:
            check_is_fitted(self)
            return self._solve_chunks()
        return self._ordination

    @ordination_.setter
    def ordination_(self, ordination: Ordination) -> None:
        self._ordination = ordination
        self._set_columns(ordination.projection.encoding.columns)

    def transform(self, X: Any) -> Any:
        """The principal coordinates of any rows. A Dask collection gives a lazy one."""
        score = partial(_scores, self.ordination_.projection, self.unseen, self.absent)
        return lazy_scores(X, score, dims(self.n_components_)) if is_dask(X) else score(X)

    def row_points(self, X: Any, sample_weight: Any = None) -> Points:
        """Place any rows. Given the rows and weights of the fit, their contributions sum to 1 on each axis."""
        rows = self.coded(X)
        return self.ordination_.projection.points(replace(rows, weights=read_weights(sample_weight, rows.frame)))

    def condition_columns(self) -> list[Hashable]:
        """The columns of y that `transform` needs."""
        return []

    def grouping(self, clusters: Any) -> dict[str, Any]:
        """The keywords that tell `fit` of clusters of rows. Most methods need none."""
        return {}

    def coded(self, X: Any) -> Rows:
        """Code any rows as the fitted ones were."""
        return _coded(self.ordination_.projection, self.unseen, self.absent, X)

    def inverse_transform(self, Z: Any) -> Matrix | pd.DataFrame:
        """The rows that lie at these coordinates: numbers, profiles, or the likeliest categories."""
        projection, scores = self.ordination_.projection, np.asarray(Z, dtype=np.float64)
        if scores.ndim != 2 or scores.shape[1] != self.n_components_ or not np.isfinite(scores).all():
            raise InputError(
                f"Z must be a table of finite coordinates with {counted(self.n_components_, 'column')}, "
                f"as transform gives. It has shape {scores.shape}."
            )
        rows = projection.decoded(projection.restored(scores))
        return rows.set_axis(Z.index) if isinstance(rows, pd.DataFrame) and isinstance(Z, pd.DataFrame) else rows

    def align_to(self, reference: "Method") -> Self:
        """Flip axes, in place, to agree with an earlier model on the columns that the two share."""
        if not isinstance(reference, Method):
            raise InputError(f"align_to takes a fitted ordinate model, not a {type(reference).__name__}.")
        aligned = self.ordination_.aligned_with(reference.ordination_)
        if aligned is None:
            raise InputError("The two models share no column or category, so their axes cannot be compared.")
        self.ordination_ = aligned
        return self

    def summary(self) -> Summary:
        """A readable report: what was analysed, the axes and what makes them, and every notice."""
        return summary_of(self.ordination_, self.description())

    def stored(self) -> Ordination:
        """The result as a model file holds it."""
        return self.ordination_

    def verdict(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> list[Section]:
        """What a reader must know of the map, beyond the summary, that takes the data to find out."""
        return []

    def lines(self, X: Any) -> pd.DataFrame | None:
        """The fitted table X with the side that a finding tells line by line as its rows, if the method has one."""
        return None

    def reading_once(self) -> AbstractContextManager[None]:
        """Inside, the caller changes neither X nor the parameters, so a fit and its tests may share their work on X."""
        return nullcontext()

    @abstractmethod
    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> Resampler:
        """A fresh fit with its data, for `bootstrap` and `permutation_test`."""

    def get_feature_names_out(self, input_features: Any = None) -> Vector:
        """dim1, dim2, ..."""
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # For its checks alone.
        return np.array(dims(self.n_components_), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.positive_only = True, self.transformation is not None
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    def _solve_chunks(self) -> Ordination:
        raise NotImplementedError

    def _keep(self, ordination: Ordination) -> None:
        """The last step of a fit, so that one that fails leaves the earlier result."""
        for notice in ordination.notices:
            if notice.warns:
                warn(notice)
        self.ordination_ = ordination

    def refitted(self, X: Any, y: Any, **options: Any) -> Self:
        """A copy fitted to these data, with this model's signs if it has any."""
        fitted: Self = clone(self).fit(X, y, **options)
        if self.__sklearn_is_fitted__():
            fitted.ordination_ = fitted.ordination_.aligned_with(self.ordination_) or fitted.ordination_
        return fitted

    def _check_parameters(self) -> None:
        require_choice("absent", self.absent, ("error", "zero"))
        if self.transformation is not None:
            require_choice("transformation", self.transformation, TRANSFORMATIONS)
        count = self.n_components
        if count is not None and not (is_whole(count) and count >= 1):
            raise InputError(f"n_components must be a whole number of 1 or more, or None for all, not {quoted(count)}.")

    def _transformation_remarks(self) -> list[str]:
        return [TRANSFORMATIONS[name]] if (name := self.ordination_.projection.transformation) else []

    def _set_columns(self, columns: Labels) -> None:
        self.n_features_in_ = len(columns)
        self.__dict__.pop("feature_names_in_", None)
        if columns.are_names and columns.index.inferred_type == "string":
            self.feature_names_in_ = np.asarray(columns.index, dtype=object)


def _coded(projection: Projection, unseen: str, absent: str, X: Any) -> Rows:
    encoding = projection.encoding
    frame = as_frame(X, leading_labels=projection.holds_counts)
    if absent == "zero" and encoding.columns.are_names:
        frame = frame.padded(encoding.columns.index[encoding.numeric])
    return projection.rows(frame, unseen)


def _scores(projection: Projection, unseen: str, absent: str, X: Any) -> Matrix:
    return projection.scores(_coded(projection, unseen, absent, X))
