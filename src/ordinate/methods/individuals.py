"""What the methods whose rows are individuals share: weights, chunks, Dask, imputation, rotation and resampling."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from types import MethodType
from typing import Any, ClassVar, Self

from sklearn.base import clone

from ordinate.data.design import Design
from ordinate.data.encoding import Encoding
from ordinate.data.inputs import as_frame
from ordinate.data.parameters import as_list
from ordinate.data.partitions import Partitions, is_dask
from ordinate.data.rows import Rows
from ordinate.data.schema import NO_ROWS, Batch, Schema
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Mask
from ordinate.linalg.drawn import drawn_table
from ordinate.linalg.eigen import SQUARE_PREFERRED, iterates
from ordinate.linalg.threads import threads_for
from ordinate.linalg.varimax import ROTATIONS
from ordinate.messages import GapsError, InputError, Option, Phrase, quoted, require_choice
from ordinate.methods.method import Method, view
from ordinate.ordination.associations import Associations
from ordinate.ordination.imputation import Imputation
from ordinate.ordination.notices import empty_rows
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import GEOMETRIES, Axes, Triplet
from ordinate.resample.draws import Sampling
from ordinate.resample.nulls import IndependentColumns, Null
from ordinate.resample.row_resampler import RowResampler
from ordinate.resample.steps import Steps
from ordinate.show.maps.colourings import read_colouring
from ordinate.show.maps.layers import Layer, Layout
from ordinate.show.maps.layouts import individuals_layout

_RESAMPLE_TOLERANCE = 0.03
"""Resamples are imputed to within this share of the sampling error, which is about 1 / sqrt(n)."""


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


@dataclass(repr=False, eq=False)
class IndividualsMethod(Method):
    """The base of the methods whose rows are individuals. The model keeps no rows.

    A fit reads the rows (`_schema`), imputes them if need be, gives them a metric (`_in_metric`), finds and rotates
    their axes (`_axes`), and labels these (`_ordinate`). As written here, the steps make FAMD. A subclass replaces
    those in which it differs.
    """

    n_components: int | None = 2
    _: KW_ONLY
    missing: str = "auto"
    weight_type: str = "sampling"
    # A subclass makes one of these three a parameter by declaring it again.
    categorical: Any = field(default=None, init=False)
    supplementary_columns: Any = field(default=None, init=False)
    rotation: str | None = field(default=None, init=False)
    _chunks: tuple[Schema, Sums] | None = field(default=None, init=False)

    _MISSING_CHOICES: ClassVar[tuple[str, ...]] = ("auto", "category", "impute")
    _NO_IMPUTING: ClassVar[str] = "category"

    correlations_ = view(lambda fit: fit.signed_tables["correlations"])
    variables_ = view(lambda fit: fit.tables.get("variables"))
    supplementary_variables_ = view(lambda fit: fit.tables.get("supplementary_variables"))
    supplementary_columns_ = view(lambda fit: fit.points.get("supplementary_columns"))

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
        """Fit the rows that `batches` gives, a few at a time. It is called a second time if they must be imputed."""
        self.__dict__.pop("n_features_in_", None)  # The model is unfitted again, so that no earlier rows are added.
        try:
            for batch in batches():
                self.partial_fit(*batch)
            self.ordination_  # noqa: B018  Chunks are solved when the result is asked for.
        except GapsError:
            if not self.imputes:
                raise
            triplet = self._imputation.triplet_of_batches(batches(), self._schema(), self._chunk_sums())
            self._chunks = None
            self._solve(triplet, self._ordinate)
        return self

    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> RowResampler:
        fitted = self.refitted(X, y, sample_weight=sample_weight, **self.grouping(sampling.clusters))
        rows = fitted._rows(X, y, sample_weight)
        if sampling.units == "counts" and not rows.encoding.as_profiles:
            raise InputError.of("{option:units=counts} is for a table of counts. Leave it out.")
        rows = rows.sampled_by(Design.of(as_frame(X).rows, sampling.clusters, sampling.strata))
        steps, null, unrotated = fitted._steps(rows.encoding), partial(fitted._null, units=sampling.units), None
        if fitted.ordination_.projection.is_rotated:
            unrotated = clone(self).set_params(rotation=None).resampler(X, y, sample_weight, sampling)
        return RowResampler(
            fitted.ordination_, replace(rows, table=rows.table.row_major(), observed={}), steps, null, unrotated
        )

    def layout(self, X: Any, y: Any, sample_weight: Any, scaling: str, named: bool, anonymous: bool) -> Layout:
        if scaling != "symmetric":
            template = "Only CA has a choice of {option:scaling}, and {} is no use here. Leave it out."
            raise InputError.of(template, quoted(scaling))
        if X is None and y is not None:
            raise InputError("y colours the rows of X, and the model keeps no rows. Pass X too.")
        fit, rows = self.ordination_, []
        if X is not None:
            points = self.row_points(X, sample_weight)
            labels = as_frame(X, leading_labels=fit.projection.encoding.as_profiles).rows
            colouring = None if y is None else read_colouring(y, labels, fit.figures.get("classes"), named)
            layer = Layer("Individuals", "individuals", points, colouring, is_named=named)
            rows = [layer.anonymous() if anonymous else layer]
        return individuals_layout(fit, rows, y is not None, self.description().column_groups)

    def why_no_chunks(self) -> str:
        """Say why the rows cannot come in chunks. The answer is empty if they can."""
        return ""

    @property
    def imputes(self) -> bool:
        return self.missing in ("auto", "impute") and "impute" in self._MISSING_CHOICES

    def forbid_imputing(self) -> None:
        """Make a missing number an error and a missing answer a category, if the model would impute them."""
        if self.imputes:
            self.missing = self._NO_IMPUTING

    def optional_numbers(self, labels: Iterable[Hashable]) -> list[Any]:
        """Pick those of these columns of numbers in which a value may be missing."""
        supplementary = self._schema().supplementary
        return [label for label in labels if self.imputes or label in supplementary]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.imputes
        return tags

    def _geometry(self) -> str:
        return "mixed"

    def _schema(self) -> Schema:
        categorical, supplementary = tuple(as_list(self.categorical)), tuple(as_list(self.supplementary_columns))
        schema = Schema(GEOMETRIES[self._geometry()], categorical, self.weight_type, supplementary=supplementary)
        return replace(schema, transformation=self.transformation)

    def _active(self, encoding: Encoding) -> Mask:
        """Mark the columns of the frame that shape the axes."""
        return ~encoding.columns.mask(self.supplementary_columns, "supplementary_columns")

    def _in_metric(self, triplet: Triplet) -> Triplet:
        encoding = triplet.sums.encoding
        return triplet.in_geometry(self._geometry()).only(self._active(encoding)[encoding.sources])

    def _axes(self, triplet: Triplet) -> Axes:
        """Do the numerical part of a fit, which resampling repeats."""
        return self._in_metric(triplet).axes(self.n_components).rotated(self.rotation)

    def _ordinate(self, triplet: Triplet) -> Ordination:
        return self._associations(triplet)[0]

    def _associations(self, triplet: Triplet) -> tuple[Ordination, Associations]:
        """Find and label the axes. A subclass can draw more results from their associations with the columns."""
        axes = self._in_metric(triplet).axes(self.n_components)
        found = Associations(axes.rotated(self.rotation))
        fit = found.mixed_ordination(self.n_components, self._active(triplet.sums.encoding))
        if self.rotation and found.axes.is_rotated:
            remark = f"The axes are rotated by {ROTATIONS[self.rotation]}. Their eigenvalues are the rotated variances."
            fit = fit.adding(details={"rotation": remark})
        return self._with_imputer(fit, triplet, axes), found

    def _rotation_remarks(self) -> list[str]:
        return [remark] if (remark := self.ordination_.details.get("rotation")) else []

    @property
    def _imputation(self) -> Imputation:
        off = Option("missing", self._NO_IMPUTING)
        return Imputation(self._in_metric, self._active, self.n_components, self.missing == "auto", off)

    def _with_imputer(self, fit: Ordination, triplet: Triplet, axes: Axes | None = None) -> Ordination:
        return self._imputation.with_imputer(fit, triplet, axes) if self.imputes else fit

    def _steps(self, encoding: Encoding) -> Steps:
        """Resamples are imputed afresh if the sample was, and else never."""
        fit, needs_rows, gaps = self.ordination_, bool(self.why_no_chunks()), self._imputation.gaps(encoding)
        imputes = bool(fit.details.get("is_imputed"))
        assert fit.size
        imputation = replace(self._imputation, tolerance=_RESAMPLE_TOLERANCE / fit.size.effective**0.5)

        def triplet(rows: Rows) -> Triplet:
            rows = imputation.completed(rows) if imputes and not rows.imputed else rows
            # A fit keeps the square matrix of a wide table for `partial_fit`, but a draw has no use for it.
            return Triplet.of(Sums.counting(rows), rows) if _are_wide_numbers(rows) else self._plain_triplet(rows)

        def of_draw(rows: Rows) -> Triplet:
            rows = replace(rows, table=drawn_table(rows.table))
            needs_more = needs_rows or len(rows.classes.levels) > 1 or rows.target is not None
            if imputes and not (rows.imputed or needs_more):
                return imputation.triplet_of_draw(rows, self._geometry()) or triplet(rows)
            return triplet(rows)

        return Steps(triplet, of_draw, self._in_metric, self._axes, fit.count, needs_rows, gaps, imputes)

    def _null(self, rows: Rows, units: str) -> Null:
        return IndependentColumns(rows)

    def _chunk_sums(self) -> Callable[[Rows], Sums]:
        """Give the function that summarises a chunk. It is sent to workers, so it holds nothing of the model."""
        return Sums.of

    def _sums(self, rows: Rows) -> Sums:
        """Summarise rows that stay in memory. A wide table is solved from them, with no square matrix of columns."""
        height, width = rows.table.shape
        is_wide = width > SQUARE_PREFERRED and (height < width or iterates(width, self.n_components))
        return Sums.counting(rows) if is_wide and not rows.encoding.needs_square else Sums.of(rows)

    def _plain_triplet(self, rows: Rows) -> Triplet:
        return Triplet.of(self._sums(rows), rows)

    def _triplet(self, rows: Rows) -> Triplet:
        if self.imputes:
            return self._imputation.triplet(rows, self._plain_triplet)
        try:
            return self._plain_triplet(rows)
        except GapsError as error:
            if "impute" not in self._MISSING_CHOICES:
                raise
            raise GapsError.of("{} Or set {option:missing=impute}.", error.message) from None

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> Rows:
        rows = self._schema().rows(X, y, sample_weight)
        if rows is None:
            raise InputError(NO_ROWS)
        self._check_columns(rows.encoding, rows.individuals)
        return rows

    def _check_columns(self, encoding: Encoding, individuals: float) -> None:
        """Refuse columns that cannot serve, before any long work."""
        encoding.refuse_identifiers(individuals, as_list(self.categorical))
        self._active(encoding)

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
        self._keep(ordination := ordination.adding(empty_rows(size.empty)))
        return ordination

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_choice("weight_type", self.weight_type, ("sampling", "frequency"))
        require_choice("unseen", self.unseen, ("warn", "error"))
        require_choice("missing", self.missing, self._MISSING_CHOICES)
        if self.rotation is not None:
            require_choice("rotation", self.rotation, ROTATIONS)


def _are_wide_numbers(rows: Rows) -> bool:
    height, width = rows.table.shape
    is_supervised = len(rows.classes.levels) > 1 or rows.target is not None
    return width > max(2 * height, 200) and not (is_supervised or rows.encoding.variables or rows.encoding.needs_square)


def _without_gaps(summarise: Callable[[Any], Sums], chunks: Any) -> Sums:
    try:
        return summarise(chunks)
    except GapsError as error:
        raise GapsError.of("{} Rows are imputed only by a fit that has them all in memory.", error.message) from None
