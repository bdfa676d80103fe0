"""What every model can do once it has axes."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ordinate.core.arrays import Matrix, Vector, ratio
from ordinate.core.notices import counted, listed, quoted, warn
from ordinate.inputs.encoding import Encoded
from ordinate.inputs.frames import Frame, Labels, as_frame, is_whole
from ordinate.inputs.partitions import is_dask, lazy_scores
from ordinate.models.pictures import Pictures
from ordinate.models.projection import Projection
from ordinate.results.points import Points, dims
from ordinate.results.sections import oppositions
from ordinate.results.summary import Section, Summary


class Model(Pictures, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The base of the estimators. A subclass fits, and describes its own results."""

    _title: ClassVar[str]
    _result_names: ClassVar[tuple[str, ...]]
    """The private results, and in a model that can put solving off, every result that calls for it."""

    n_components: int | None
    n_components_: int
    eigenvalues_: Vector
    explained_variance_ratio_: Vector
    spectrum_: Vector
    total_inertia_: float
    columns_: Points
    notices_: tuple[str, ...]
    _projection: Projection

    def transform(self, X: Any) -> Any:
        """The principal coordinates of any rows. A Dask collection gives a lazy one."""
        check_is_fitted(self)
        if is_dask(X):
            return lazy_scores(X, self._without_digest()._scores, dims(self.n_components_))
        return self._scores(X)

    def inverse_transform(self, Z: Any) -> Matrix | pd.DataFrame:
        """The rows that lie at these coordinates: numbers, profiles, or the likeliest categories."""
        check_is_fitted(self)
        scores = np.asarray(Z, dtype=np.float64)
        if scores.ndim != 2 or scores.shape[1] != self.n_components_ or not np.isfinite(scores).all():
            raise ValueError(
                f"Z must be a table of finite coordinates with {counted(self.n_components_, 'column')}, "
                f"as transform gives. It has shape {scores.shape}."
            )
        rows = self._decoded(self._projection.restored(scores))
        return rows.set_axis(Z.index) if isinstance(rows, pd.DataFrame) and isinstance(Z, pd.DataFrame) else rows

    def align_to(self, reference: "Model") -> Self:
        """Flip axes, in place, to agree with an earlier model on the columns that the two share."""
        check_is_fitted(self)
        if not isinstance(reference, Model):
            raise ValueError(f"align_to takes a fitted ordinate model, not a {type(reference).__name__}.")
        check_is_fitted(reference)
        own, other = (model._projection.loadings for model in (self, reference))
        earlier = dict(zip(other.index, other.to_numpy(), strict=True))
        shared = [label for label in own.index if label in earlier]
        if not shared:
            raise ValueError("The two models share no column or category, so their axes cannot be compared.")
        count = min(self.n_components_, reference.n_components_)
        theirs = np.array([earlier[label][:count] for label in shared])
        agreement = (own.to_numpy()[[label in earlier for label in own.index], :count] * theirs).sum(axis=0)
        self._flip(np.where(np.pad(agreement, (0, self.n_components_ - count)) < 0, -1.0, 1.0))
        return self

    def summary(self) -> Summary:
        """A readable report: what was analysed, the axes and what makes them, and every notice."""
        check_is_fitted(self)
        sections = [Section("", tuple(self._description()))]
        sections += [Section("Notices", self.notices_)] if self.notices_ else []
        sections.append(self._axes_section())
        if self.n_components_:
            sections += [oppositions(*self._signed_contributions()), *self._tables()]
        return Summary(self._title, tuple(sections))

    def get_feature_names_out(self, input_features: Any = None) -> Vector:
        """dim1, dim2, ..."""
        check_is_fitted(self)
        if input_features is not None:
            if not np.array_equal(getattr(self, "feature_names_in_", input_features), input_features):
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(input_features) != self.n_features_in_:
                raise ValueError(
                    f"input_features should have length equal to number of features ({self.n_features_in_})"
                )
        return np.array(dims(self.n_components_), dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    def _description(self) -> list[str]:
        """A few sentences on what was analysed."""
        raise NotImplementedError

    def _axes_section(self) -> Section:
        raise NotImplementedError

    def _tables(self) -> list[Section]:
        raise NotImplementedError

    def _signed_contributions(self) -> list[tuple[str, pd.DataFrame]]:
        """For each set of points that makes the axes, its name and its shares, negative on the negative side."""
        loadings = self._projection.loadings
        return [("columns", loadings * loadings.abs())]

    def _encode(self, X: Any) -> tuple[Frame, Encoded]:
        frame = as_frame(X, leading_labels=self._projection.encoding.as_profiles)
        return frame, self._projection.encoding.encode(frame, getattr(self, "unseen", "warn"), self._ignores_gaps)

    @property
    def _ignores_gaps(self) -> bool:
        return False

    def _scores(self, X: Any) -> Matrix:
        return self._projection.scores(*self._encode(X))

    def _decoded(self, table: Matrix) -> Matrix | pd.DataFrame:
        return self._projection.encoding.decode(table)

    def _flip(self, signs: Vector) -> None:
        for name, value in vars(self).items():
            if isinstance(value, Points | Projection):
                setattr(self, name, value.flipped(signs))

    def _without_digest(self) -> Self:
        """A solved copy that holds only the parameters and the results."""
        return self

    def _results(self) -> dict[str, Any]:
        """All that fitting has set."""
        return {name: value for name, value in vars(self).items() if self._is_result(name)}

    @classmethod
    def _is_result(cls, name: str) -> bool:
        return name in cls._result_names or name.startswith("_digest") or (name.endswith("_") and name[0] != "_")

    @contextmanager
    def _fitting(self) -> Iterator[dict[str, Any]]:
        """Start from no results, and put the earlier ones back if the fit fails."""
        earlier = self._results()
        try:
            self._replace_results({})
            yield earlier
        except BaseException:
            self._replace_results(earlier)
            raise

    def _replace_results(self, results: dict[str, Any]) -> None:
        for name in self._results():
            delattr(self, name)
        self.__dict__.update(results)

    def _check_results(self) -> None:
        """Fail, in any way, unless results that were read from a file fit together."""
        for value in self._results().values():
            if isinstance(value, Points | Projection):
                value.check(self.n_components_)
        if len(self._projection.encoding.columns) != self.n_features_in_ or len(self.spectrum_) < self.n_components_:
            raise ValueError("The results do not fit together.")
        str(self.summary())

    def _check_parameters(self) -> None:
        count = self.n_components
        if count is not None and not (is_whole(count) and count >= 1):
            raise ValueError(f"n_components must be a whole number of 1 or more, or None for all, not {quoted(count)}.")

    def _check_choice(self, name: str, choices: Collection[str]) -> None:
        value = getattr(self, name)
        if not isinstance(value, str) or value not in choices:
            raise ValueError(f"Unknown {name} {quoted(value)}. Choose from {listed(choices)}.")

    def _set_columns(self, columns: Labels) -> None:
        self.n_features_in_ = len(columns)
        if columns.are_names and columns.index.inferred_type == "string":
            self.feature_names_in_ = np.asarray(columns.index, dtype=object)

    def _set_axes(self, values: Vector, count: int, total: float) -> None:
        self.n_components_ = count
        self.spectrum_ = values.copy()
        self.eigenvalues_ = values[:count].copy()
        self.total_inertia_ = float(total) if len(values) else 0.0
        self.explained_variance_ratio_ = ratio(self.eigenvalues_, self.total_inertia_)
        if self.n_components is not None and count < self.n_components:
            exist = "no axis exists" if count == 0 else "only 1 exists" if count == 1 else f"only {count} exist"
            self._notice(f"Asked for {counted(self.n_components, 'axis', 'axes')}, but {exist}.")

    def _notice(self, message: str, *, warns: bool = True) -> None:
        """Keep a remark on the data for the summary. None may name an individual, since models are saved and shared."""
        self.notices_ = (*self.notices_, message)
        if warns:
            warn(message)
