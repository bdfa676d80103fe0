"""What the methods whose rows are individuals share: weights, chunks, Dask and resampling."""

import math
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import partial
from types import MethodType
from typing import Any, Self, TypeAlias

from ordinate.data.design import Design
from ordinate.data.encoding import Encoding
from ordinate.data.inputs import as_frame
from ordinate.data.parameters import as_list
from ordinate.data.partitions import Partitions, is_dask
from ordinate.data.rows import Rows
from ordinate.data.schema import NO_ROWS, Schema
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Mask
from ordinate.linalg.eigen import SQUARE_PREFERRED, iterates
from ordinate.linalg.threads import threads_for
from ordinate.messages import GapsError, InputError, Notice, Phrase, counted, require_choice
from ordinate.methods.method import Method, view
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.resample.draws import Sampling
from ordinate.resample.nulls import IndependentColumns, Null
from ordinate.resample.row_resampler import RowResampler
from ordinate.resample.steps import Steps

Batch: TypeAlias = tuple[Any, Any, Any]
"""X, y and the weights."""


class NoChunksError(InputError, AttributeError):
    """`partial_fit` cannot work. As an AttributeError, it tells scikit-learn that the method is absent."""


class _WhereChunksWork:
    """A method that exists only while the model's settings let rows come in chunks, and else says why not."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self.method = method

    def __get__(self, model: "IndividualsMethod | None", owner: type) -> Callable[..., Any]:
        if model is None:
            return self.method
        if reason := model.why_no_chunks():
            raise NoChunksError(reason)
        return MethodType(self.method, model)


class IndividualsMethod(Method):
    """A subclass says what it reads, finds the axes of a triplet, and labels them. The model keeps no rows."""

    correlations_ = view(lambda fit: fit.signed_tables["correlations"])

    weight_type: str
    categorical: Any = None
    _chunks: tuple[Schema, Sums] | None = None

    @abstractmethod
    def _schema(self) -> Schema: ...

    @abstractmethod
    def _axes(self, triplet: Triplet) -> Axes:
        """The numerical part of a fit, which resampling repeats."""

    @abstractmethod
    def _ordinate(self, triplet: Triplet) -> Ordination: ...

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the axes of the rows of X, which may also be a Dask array or data frame."""
        self._check_parameters()
        if is_dask(X):
            partitions = Partitions.of(X, y, sample_weight, self._schema())
            triplet = Triplet.of(_without_gaps(partitions.sums, self._chunk_sums()), partitions)
            self._check_columns(triplet.sums.encoding, triplet.sums.size.individuals)
            self._solve(triplet, self._ordinate)
        else:
            rows = self._rows(X, y, sample_weight)
            with threads_for(rows.table.shape[1]):
                self._solve(triplet := self._triplet(rows), self._ordinate)
        adds_up = triplet.sums.has_class_moments and not (self.why_no_chunks() or triplet.imputed)
        self._chunks = (self._schema(), triplet.sums) if adds_up else None
        return self

    @_WhereChunksWork
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add a chunk of rows. The result is that of one `fit` on all chunks, and is solved when it is asked for."""
        self._check_parameters()
        schema, earlier = self._schema(), self._earlier_sums()
        rows = schema.rows(X, y, sample_weight, earlier.encoding if earlier else None)
        if rows is None:
            return self
        seen = rows.encoding.union(earlier.encoding) if earlier else rows.encoding
        self._check_columns(seen, math.inf)  # Identifiers show only once all chunks are in.
        sums = _without_gaps(self._chunk_sums(), rows)
        self._chunks, self._ordination = (schema, earlier + sums if earlier else sums), None
        self._set_columns(seen.columns)
        return self

    def fit_batches(self, batches: Callable[[], Iterable[Batch]]) -> Self:
        """Fit the rows that `batches` gives, a few at a time. It may be called twice."""
        for batch in batches():
            self.partial_fit(*batch)
        self.ordination_  # noqa: B018  Chunks are solved when the result is asked for.
        return self

    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> RowResampler:
        fitted = self.refitted(X, y, sample_weight=sample_weight, **self.grouping(sampling.clusters))
        rows = fitted._rows(X, y, sample_weight)
        if sampling.units == "counts" and not rows.encoding.as_profiles:
            raise InputError.of("{option:units=counts} is for a table of counts. Leave it out.")
        rows = rows.sampled_by(Design.of(as_frame(X).rows, sampling.clusters, sampling.strata))
        return RowResampler(
            fitted.ordination_, replace(rows, observed={}), fitted._steps(), partial(fitted._null, units=sampling.units)
        )

    def why_no_chunks(self) -> str:
        """Empty if the rows may come in chunks."""
        return ""

    def optional_numbers(self, labels: Iterable[Hashable]) -> list[Any]:
        """Those of these columns of numbers in which a row may have a gap."""
        supplementary = self._schema().supplementary
        return [label for label in labels if label in supplementary]

    def grouping(self, clusters: Any) -> dict[str, Any]:
        """What `fit` must be told of clusters."""
        return {}

    def _steps(self) -> Steps:
        return Steps(self._triplet, self._axes, needs_rows=bool(self.why_no_chunks()))

    def _complete(self, rows: Rows) -> Rows:
        """With any holes filled, for work that takes the rows apart."""
        return rows

    def _null(self, rows: Rows, units: str) -> Null:
        return IndependentColumns(rows)

    def _chunk_sums(self) -> Callable[[Rows], Sums]:
        """What summarises a chunk. It is sent to workers, so it holds nothing of the model."""
        return Sums.of

    def _sums(self, rows: Rows) -> Sums:
        """Of rows that stay at hand. A wide table is solved from them, with no square matrix of its columns."""
        height, width = rows.table.shape
        is_wide = width > SQUARE_PREFERRED and (height < width or iterates(width, self.n_components))
        return Sums.counting(rows) if is_wide and not rows.encoding.needs_square else Sums.of(rows)

    def _triplet(self, rows: Rows) -> Triplet:
        return Triplet.of(self._sums(rows), rows)

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> Rows:
        rows = self._schema().rows(X, y, sample_weight)
        if rows is None:
            raise InputError(NO_ROWS)
        self._check_columns(rows.encoding, rows.individuals)
        return rows

    def _check_columns(self, encoding: Encoding, individuals: float) -> None:
        """Refuse columns that cannot serve, before any long work."""
        encoding.refuse_identifiers(individuals, as_list(self.categorical))

    def _earlier_sums(self) -> Sums | None:
        if not self.__sklearn_is_fitted__():
            return None
        if self._chunks is None:
            raise InputError(
                "partial_fit cannot add rows to this model, which kept no summary of its earlier ones: it was loaded "
                "from a file, imputed, or fitted at once on very many columns or classes. Give every chunk to a new "
                "model."
            )
        if self._chunks[0] != self._schema():
            raise InputError(
                "The parameters that say how to read the data have changed since the last chunk. Start again with fit."
            )
        return self._chunks[1]

    def _solve_chunks(self) -> Ordination:
        assert self._chunks is not None
        return self._solve(Triplet.of(self._chunks[1]), self._ordinate)

    def _solve(self, triplet: Triplet, ordinate: Callable[[Triplet], Ordination]) -> Ordination:
        size = triplet.sums.size
        if size.individuals < 2 and size.rows < 2:
            raise InputError.of("At least two rows are needed, but there is 1 sample{}.", Phrase(" (n_samples=1)"))
        triplet.sums.encoding.refuse_identifiers(size.individuals, as_list(self.categorical), triplet.sums.by_column[0])
        with threads_for(len(triplet.scale)):
            ordination = ordinate(triplet)
        if size.empty:
            empty = Notice("empty", f"Left out for having no counts: {counted(size.empty, 'row')}.", warns=True)
            ordination = ordination.adding([empty])
        self._keep(ordination)
        return ordination

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_choice("weight_type", self.weight_type, ("sampling", "frequency"))
        require_choice("unseen", self.unseen, ("warn", "error"))


def _without_gaps(summarise: Callable[[Any], Sums], chunks: Any) -> Sums:
    try:
        return summarise(chunks)
    except GapsError as error:
        raise GapsError.of("{} Rows are imputed only by a fit that has them all in memory.", error.message) from None


class VariablesMethod(IndividualsMethod):
    """A method of variables, numeric or categorical, of which some may be supplementary."""

    supplementary_columns_ = view(lambda fit: fit.points.get("supplementary_columns"))
    variables_ = view(lambda fit: fit.tables["variables"])
    supplementary_variables_ = view(lambda fit: fit.tables["supplementary_variables"])

    supplementary_columns: Any

    def _active(self, encoding: Encoding) -> Mask:
        """The columns of the frame that shape the axes."""
        return ~encoding.columns.mask(self.supplementary_columns, "supplementary_columns")

    def _check_columns(self, encoding: Encoding, individuals: float) -> None:
        super()._check_columns(encoding, individuals)
        self._active(encoding)
