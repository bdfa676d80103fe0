"""What the models of individuals share: summarise a batch, merge summaries, solve."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from types import MethodType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ordinate.core.arrays import Mask, Matrix, Vector
from ordinate.core.covariance import Covariance, ImplicitCovariance, StoredCovariance
from ordinate.core.eigen import SQUARE_PREFERRED, Spectrum, iterates, rounding_error
from ordinate.core.notices import counted, listed
from ordinate.core.span import varying
from ordinate.core.threads import threads_for
from ordinate.inputs.batches import NO_ROWS, Batch, Reading, read_weights
from ordinate.inputs.digests import Census, Digest, Headcount
from ordinate.inputs.partitions import Partitions, is_dask
from ordinate.models.base import Model
from ordinate.models.projection import Projection
from ordinate.results.points import Points

FEW_ROWS = 5


@dataclass(frozen=True)
class Evidence:
    """What a fit has to go on."""

    census: Census
    covariance: Covariance
    digest: Digest | None = None
    rows: Batch | Partitions | None = None
    """The rows themselves, unless they came in chunks."""

    @classmethod
    def of(cls, digest: Digest, rows: Batch | Partitions | None = None) -> "Evidence":
        return cls(digest.census, StoredCovariance.of(digest.total), digest, rows)

    @property
    def error(self) -> float:
        return rounding_error(self.census.headcount.rows, len(self.covariance.centre))

    @cached_property
    def varies(self) -> Mask:
        """The table's columns that belong to a variable that is not constant."""
        encoding = self.census.encoding
        occurs = encoding.is_level & (self.covariance.centre > 0)
        levels = np.bincount(encoding.sources, occurs)[encoding.sources]
        return np.where(encoding.is_level, occurs & (levels > 1), varying(self.covariance))


@dataclass(frozen=True)
class Axes:
    """The numbers that a fit finds, before they are labelled."""

    spectrum: Spectrum
    scale: Vector
    total: float
    categories: Matrix | None = None
    """The principal coordinates of the active categories, among all columns of the table."""


class NoChunksError(AttributeError, ValueError):
    """`partial_fit` cannot work. As an AttributeError, it tells scikit-learn that the method is absent."""


class _WhereChunksWork:
    """A method that exists only while the model's settings let rows come in chunks, and else says why not."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self.method = method

    def __get__(self, model: "IndividualsModel | None", owner: type) -> Callable[..., Any]:
        if model is None:
            return self.method
        if reason := model._needs_all_rows():
            raise NoChunksError(reason)
        return MethodType(self.method, model)


class IndividualsModel(Model):
    """A model whose rows are individuals. It keeps none of them."""

    _result_names: ClassVar[tuple[str, ...]] = (
        "n_components_", "eigenvalues_", "explained_variance_ratio_", "spectrum_", "total_inertia_", "columns_",
        "correlations_", "notices_", "_projection", "_headcount", "_mass",
    )  # fmt: skip

    weight_type: str
    correlations_: pd.DataFrame
    _headcount: Headcount

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the axes of the rows of X, which may also be a Dask array or data frame."""
        self._check_parameters()
        reading = self._reading()
        if is_dask(X):
            evidence = self._evidence_of_partitions(Partitions.of(X, y, sample_weight, reading))
        else:
            evidence = self._evidence(self._batch(X, y, sample_weight))
        with self._fitting(), threads_for(len(evidence.covariance.centre)):
            self._solve(evidence)
            if evidence.digest is not None and evidence.digest.has_classes and not self._needs_all_rows():
                self._digest, self._digest_reading = evidence.digest, reading
            self._set_columns(evidence.census.encoding.columns)
        return self

    @_WhereChunksWork
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add a chunk of rows. The result is that of one `fit` on all chunks, and is solved when it is asked for."""
        self._check_parameters()
        reading, earlier = self._reading(), self._earlier_digest()
        batch = reading.batch(X, y, sample_weight, earlier.census.encoding if earlier else None)
        if batch is None:
            return self
        seen = batch.encoding.union(earlier.census.encoding) if earlier else batch.encoding
        seen.refuse_identifiers(batch.individuals + (earlier.census.headcount.individuals if earlier else 0))
        self._check_names(batch)
        digest = self._summarise(batch)
        self._replace_results({"_digest": earlier + digest if earlier else digest, "_digest_reading": reading})
        self._set_columns(seen.columns)
        return self

    def row_points(self, X: Any, sample_weight: Any = None) -> Points:
        """Any rows. Given the rows and weights of the fit, their contributions sum to 1 on each axis."""
        check_is_fitted(self)
        frame, encoded = self._encode(X)
        weights, headcount = read_weights(sample_weight, frame), self._headcount
        if encoded.totals is not None:
            masses = (
                encoded.totals * (headcount.weight / headcount.individuals if weights is None else weights) / self._mass
            )
        else:
            masses = np.full(len(frame), 1 / headcount.individuals) if weights is None else weights / headcount.weight
        return self._projection.points(frame, encoded, masses)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in self._result_names and "_digest" in vars(self) and "notices_" not in vars(self):
                with self._fitting() as earlier:
                    vars(self).update(earlier)
                    self._solve(Evidence.of(self._digest))
            return object.__getattribute__(self, name)

    def _reading(self) -> Reading:
        raise NotImplementedError

    def _axes(self, evidence: Evidence) -> Axes:
        """The numerical part of a fit, which resampling repeats."""
        raise NotImplementedError

    def _describe(self, evidence: Evidence) -> None:
        """Find the axes, and set every result."""
        raise NotImplementedError

    def _needs_all_rows(self) -> str:
        """Why the rows cannot come in chunks, if so."""
        return ""

    def _check_names(self, batch: Batch) -> None:
        """Refuse parameters that name columns that the table lacks."""
        batch.encoding.columns.mask(getattr(self, "supplementary_columns", None), "supplementary_columns")

    def _summarise(self, batch: Batch) -> Digest:
        return Digest.of(batch)

    def _has_square(self, batch: Batch) -> bool:
        """Whether to sum the products of the columns, or for a wide table to work from its rows."""
        rows, width = batch.sample.table.shape
        return width <= SQUARE_PREFERRED or not (rows < width or iterates(width, self.n_components))

    def _batch(self, X: Any, y: Any, sample_weight: Any) -> Batch:
        batch = self._reading().batch(X, y, sample_weight)
        if batch is None:
            raise ValueError(NO_ROWS)
        batch.encoding.refuse_identifiers(batch.individuals)
        self._check_names(batch)
        return batch

    def _evidence(self, batch: Batch) -> Evidence:
        if self._has_square(batch):
            return Evidence.of(self._summarise_at_once(batch), batch)
        table, weights = batch.sample.table, batch.sample.weights
        with np.errstate(invalid="ignore", over="ignore"):
            covariance = ImplicitCovariance(
                table, np.full(len(table), 1 / len(table)) if weights is None else weights / weights.sum()
            )
            if not np.isfinite(covariance.variances).all():
                batch.encoding.refuse_gaps(batch.frame)
        return Evidence(Census.of(batch), covariance, rows=batch)

    def _summarise_at_once(self, batch: Batch) -> Digest:
        """The summary of rows that stay at hand."""
        return self._summarise(batch)

    def _evidence_of_partitions(self, partitions: Partitions) -> Evidence:
        digest = partitions.digest(partial(type(self)._summarise, self._unfitted()))
        digest.census.encoding.refuse_identifiers(digest.census.headcount.individuals)
        return Evidence.of(digest, partitions)

    def _earlier_digest(self) -> Digest | None:
        if not self.__sklearn_is_fitted__():
            return None
        if "_digest" not in vars(self):
            raise ValueError(
                "partial_fit cannot add rows to this model, which kept no summary of its earlier ones: it was loaded "
                "from a file, or fitted at once on very many columns or classes. Give every chunk to a new model."
            )
        if self._digest_reading != self._reading():
            raise ValueError(
                "The parameters that say how to read the data have changed since the last chunk. Start again with fit."
            )
        return self._digest

    def _solve(self, evidence: Evidence) -> None:
        census = evidence.census
        if census.headcount.individuals < 2 and census.headcount.rows < 2:
            raise ValueError("At least two rows are needed, but there is 1 sample (n_samples=1).")
        self.notices_ = ()
        self._headcount, self._mass = census.headcount, float(census.classes.sizes.sum())
        self._describe(evidence)
        if census.headcount.empty:
            self._notice(f"Left out for having no counts: {counted(census.headcount.empty, 'row')}.")

    def _set_projection(self, evidence: Evidence, axes: Axes, deviations: Vector, needed: Mask) -> None:
        """`needed` marks the columns of the frame that `transform` reads."""
        encoding, vectors = evidence.census.encoding, axes.spectrum.vectors
        kept = needed[encoding.sources]
        centre = evidence.covariance.centre
        self._projection = Projection(encoding.only(needed), centre[kept], axes.scale[kept], vectors[kept], deviations)
        self._set_axes(axes.spectrum.values, vectors.shape[1], axes.total)
        if len(constant := np.unique(encoding.sources[kept & ~evidence.varies])):
            self._notice(f"Constant, and so left out: {listed(encoding.columns.index[constant])}.", warns=False)
        rare = encoding.is_level & (axes.scale > 0) & (evidence.census.by_column < FEW_ROWS - 1e-9)
        if rare.any():
            names = listed(encoding.labels[rare], most=20)
            self._notice(f"Categories of fewer than {FEW_ROWS} rows can make an axis alone: {names}.", warns=False)

    def _rows_sentence(self) -> str:
        headcount = self._headcount
        if not headcount.weighted:
            return counted(headcount.rows, "row")
        size = f"{headcount.effective:,.1f}".removesuffix(".0")
        return f"{counted(headcount.rows, 'row')} with {self.weight_type} weights (effective sample size {size})"

    def _check_parameters(self) -> None:
        super()._check_parameters()
        self._check_choice("weight_type", ("sampling", "frequency"))
        self._check_choice("unseen", ("warn", "error"))

    def _flip(self, signs: Vector) -> None:
        super()._flip(signs)
        self.correlations_ = self.correlations_ * signs

    def _unfitted(self) -> Self:
        bare = copy.copy(self)
        bare._replace_results({})
        return bare

    def _without_digest(self) -> Self:
        check_is_fitted(self)
        self._projection  # noqa: B018  Reading a result solves what partial_fit has put off.
        solved = copy.copy(self)
        solved._replace_results({name: value for name, value in self._results().items() if "_digest" not in name})
        return solved
