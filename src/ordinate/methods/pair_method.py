"""What supervised PCA shares with its cross-validated form, DAPCA and NCA."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.categories import Variable
from ordinate.data.design import Design
from ordinate.data.inputs import as_frame, as_series
from ordinate.data.missing import missing_cells
from ordinate.data.parameters import as_list
from ordinate.data.rows import Rows
from ordinate.data.schema import Schema
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.messages import (
    DegenerateError,
    InputError,
    Message,
    Notice,
    Option,
    Phrase,
    Private,
    Words,
    counted,
    named,
    quoted,
    require_choice,
)
from ordinate.methods.individuals import IndividualsMethod
from ordinate.methods.method import view
from ordinate.ordination.associations import FEW_ROWS, Associations
from ordinate.ordination.criterion import Criterion
from ordinate.ordination.notices import dominant_units
from ordinate.ordination.points import axis_names, by_axis, dims
from ordinate.ordination.result import Ordination
from ordinate.ordination.span import Span
from ordinate.ordination.triplet import GEOMETRIES, Axes, Triplet
from ordinate.pairs.graphs import MatrixWeights
from ordinate.pairs.shorthands import described
from ordinate.pairs.weights import Forgotten, PairWeights
from ordinate.resample.draws import Sampling, generator
from ordinate.resample.nulls import IndependentColumns, IndependentLabels, IndependentProfiles, Null, Uncorrelated
from ordinate.resample.row_resampler import RowResampler
from ordinate.sharing import may_share
from ordinate.show.description import Description
from ordinate.show.sections import NOT_COMPUTED, shown_percentages
from ordinate.show.summary import Section

_HEADINGS = {"components": "Components and contributions", "correlations": "Correlations with the axes"}
_BETWEEN = "between classes %"
_BETWEEN_INDEX = pd.Index([_BETWEEN])
_NEAR_PCA_DEGREES = 10
_REPEATING_CORRELATION = 0.9
_COMPARED_AXES = 5


@dataclass(repr=False, eq=False, kw_only=True)
class PairMethod(IndividualsMethod):
    """A method whose axes come from pair weights. A subclass says which, in `_criterion`."""

    geometry: str = "euclidean"
    categorical: Any = None
    unseen: str = "warn"
    missing: str = "error"

    _MISSING_CHOICES = ("error", "impute")
    _NO_IMPUTING = "error"

    components_ = view(lambda fit: np.ascontiguousarray(fit.signed_tables["components"].to_numpy().T))
    mean_ = view(lambda fit: fit.details["mean"])
    scale_ = view(lambda fit: fit.details["scale"])
    classes_ = view(lambda fit: fit.figures["classes"])
    eigenvalue_errors_ = view(lambda fit: fit.figures["eigenvalue_errors"])

    @abstractmethod
    def _criterion(self) -> Criterion: ...

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.geometry == "chi2"
        tags.target_tags.required = any(weights.reads in ("classes", "numbers") for weights in self._valid_weights())
        return tags

    @property
    def imputes(self) -> bool:
        return self.missing == "impute" and self.geometry != "chi2"  # A missing count is always an error.

    def _geometry(self) -> str:
        return self.geometry

    def _grouped_rows(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Rows:
        return self._rows(X, y, sample_weight).sampled_by(Design.of(as_frame(X).rows, groups, None, "groups"))

    def _completed(self, rows: Rows) -> Rows:
        """Impute any missing values now, for work that takes the rows apart."""
        is_incomplete = self.imputes and missing_cells(rows, self._imputation.gaps(rows.encoding)).any()
        return self._imputation.completed(rows) if is_incomplete else rows

    def _valid_weights(self) -> list[PairWeights]:
        """A wrong kind gives no weights, because scikit-learn's questions must not fail before `fit` refuses it."""
        try:
            return self._criterion().weights
        except InputError:
            return []

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_choice("geometry", self.geometry, GEOMETRIES)
        for weights in self._criterion().weights:
            weights.check()
        if as_list(self.categorical) and self.geometry != "mixed":
            raise InputError.of("{option:categorical} needs {option:geometry=mixed}. Set that too, or drop it.")

    def _schema(self) -> Schema:
        return replace(super()._schema(), reads=frozenset(weights.reads for weights in self._criterion().weights))

    def why_no_chunks(self) -> str:
        names = [type(weights).__name__ for weights in self._valid_weights() if not weights.has_summary]
        if not names:
            return ""
        return (
            f"partial_fit cannot serve these pair weights ({names[0]}), which need all the rows at once. Use fit, or a "
            'kind that has a summary: "usual", "super", a number, other class weights, or TargetDifference(power=2).'
        )

    def _chunk_sums(self) -> Callable[[Rows], Sums]:
        return self._criterion().sums

    def _sums(self, rows: Rows) -> Sums:
        return self._route().sums_at_hand(rows)

    def _route(self) -> Criterion:
        """The criterion that says how rows are summarised."""
        return self._criterion()

    def _span(self, triplet: Triplet) -> Span:
        self._require_classes(triplet.sums.classes)
        return Span(triplet.in_geometry(self.geometry))

    def _require_classes(self, classes: Variable) -> None:
        if len(classes.levels) < 2 and "classes" in self._schema().reads:
            raise DegenerateError.of(
                "{option:y} has one class, {}, and this kind needs at least two. Without classes, use "
                "{option:kind=usual} or {option:kind=norm}.",
                quoted(classes.levels[0]),
            )

    def _axes(self, triplet: Triplet) -> Axes:
        return self._criterion().solve(self._span(triplet))

    def _ordinate(self, triplet: Triplet, criterion: Criterion | None = None) -> Ordination:
        criterion, sums, encoding = criterion or self._criterion(), triplet.sums, triplet.sums.encoding
        refuse_quantity(sums.classes, sums.size.individuals)
        span, centre = self._span(triplet), triplet.covariance.centre
        axes = criterion.solve(span)
        found, classes, notices = Associations(axes), None, []
        if "classes" in self._schema().reads:
            classes, notices = self._class_labels(sums.classes.levels), list(_small_classes(sums))
        if self.geometry == "euclidean" and (criterion.against is None or criterion.shrinkage):
            directions = replace(axes, vectors=of_unit_length(axes.vectors))
            notices += dominant_units(directions, Option("geometry", "standardized"), may_warn=True)
        needed = centre > 0 if encoding.as_profiles else np.ones(len(encoding.columns), dtype=bool)
        correlations = found.correlations(np.ones(len(centre), dtype=bool))
        fit = self._with_imputer(found.ordination(self.n_components, needed), triplet).adding(
            notices,
            points={"columns": found.columns},
            signed_tables={"correlations": correlations, "components": by_axis(axes.vectors, encoding.labels)},
            figures={"eigenvalue_errors": axes.errors, "classes": classes, **axes.figures},
            details={"mean": centre, "scale": axes.triplet.scale, "settings": self._settings(criterion, sums, classes)},
        )
        if (angle := criterion.angle_to_pca(span, axes)) is not None and angle < _NEAR_PCA_DEGREES:
            fit = fit.adding(details={"angle_to_pca": angle})
        if classes is None or (means := span.class_means(axes)) is None:
            return fit
        between = self._between_classes(span, axes, means, found.deviations**2)
        figures = pd.DataFrame(100 * np.minimum(between, 1.0), axis_names(fit.count), _BETWEEN_INDEX)
        return replace(fit, axis_figures=figures).adding(details={"fisher_shares": criterion.fisher_shares(axes)})

    def _class_labels(self, levels: tuple[Hashable, ...]) -> Vector:
        return np.array(pd.Series(levels))

    def _between_classes(self, span: Span, axes: Axes, means: Matrix, variances: Vector) -> Vector:
        """Compute each axis's eta squared: the variance of the classes' means over that of the rows."""
        return ratio(np.average(means**2, axis=0, weights=span.triplet.sums.by_class[1]), variances)

    def _settings(self, criterion: Criterion, sums: Sums, classes: Any) -> tuple[Words, ...]:
        groups = "" if classes is None else f", in {counted(len(classes), 'class', 'classes')}"
        against = "" if criterion.against is None else f", against {described(criterion.against)}"
        against += f" with shrinkage {criterion.shrinkage:g}" if criterion.shrinkage else ""
        return (
            f"{sums.size} by {counted(len(sums.encoding.columns), 'column')}{groups}.",
            f"The pair weights are {described(criterion.kind)}{against}, in the {self.geometry} geometry.",
            *([sums.encoding.types] if self.geometry == "mixed" else []),
        )

    def description(self) -> Description:
        fit = self.ordination_
        shares, columns = fit.details.get("fisher_shares"), fit.axis_figures
        sentences = [f"Percentages are of the modified variance, {fit.total:.6g}: the sum of all absolute eigenvalues."]
        if shares is not None:
            sentences = ["Percentages are of the separation: the sum of all ratios of between to within variance."]
        elif np.isnan(fit.total):
            sentences = [NOT_COMPUTED]
        elif np.isnan(shown_percentages(fit)[: fit.count]).any():
            sentences.append(
                "An axis whose eigenvalue is not positive has no percentage: along it, attraction cancels or "
                "outweighs repulsion."
            )
        correlations = self._axis_correlations()
        sentences += _repeating_axes(correlations)
        titles = [] if columns is None else [f"{share:.1f}% between classes" for share in columns[_BETWEEN]]
        if self.eigenvalue_errors_ is not None:
            sentences.append("The eigenvalues are estimated from random pairs.")
            errors = 100 * ratio(self.eigenvalue_errors_, np.abs(fit.eigenvalues))
            columns = pd.DataFrame(columns, index=dims(fit.count)).assign(**{"standard error %": errors})
        whole = "modified variance" if shares is None else "separation"
        settings = list(fit.details["settings"])
        if (angle := fit.details.get("angle_to_pca")) is not None:
            template = (
                "The map lies within {} of plain PCA's, so the classes hardly shaped it. {} may tell them apart better."
            )
            remedy = Phrase("SupervisedPCACV", Option("kind", "auto"))
            settings.append(Message.of(template, counted(np.ceil(angle) or 1, "degree"), remedy))
        return Description(
            "Supervised PCA", settings, _HEADINGS, whole,
            axis_sentences=sentences, axis_columns=columns, shares=shares, axis_titles=titles,
            axis_correlations=correlations,
        )  # fmt: skip

    def _axis_correlations(self) -> Matrix:
        columns, encoding = self.columns_, self.ordination_.projection.encoding
        # Each scaled column's covariance with each axis, from its place on the map.
        roots = np.sqrt(columns.weights)[:, None]
        if encoding.as_profiles:
            factors = roots * columns.deviations
        else:
            factors = np.where(encoding.is_level[:, None], roots, columns.deviations)
        covariances = self.components_ @ (columns.coordinates * factors)
        return ratio(covariances, np.outer(columns.deviations, columns.deviations))

    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> RowResampler:
        for weights in self._criterion().weights:
            if isinstance(weights, MatrixWeights):
                raise InputError(
                    f"A {type(weights).__name__} addresses rows by position, so they cannot be resampled. "
                    "Compute the weights from the rows with pairs.Blockwise."
                )
        return super().resampler(X, y, sample_weight, sampling)

    def _null(self, rows: Rows, units: str) -> Null:
        if len(rows.classes.levels) > 1 or rows.target is not None:
            return IndependentLabels(rows)
        if rows.encoding.as_profiles:
            return IndependentProfiles(rows, units)
        return Uncorrelated(rows) if self.geometry == "euclidean" else IndependentColumns(rows)

    def verdict(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> list[Section]:
        """Give the held-out accuracy, if y is the model's classes and it can be refitted on part of these rows."""
        is_by_position = any(isinstance(weights, MatrixWeights | Forgotten) for weights in self._criterion().weights)
        if self.classes_ is None or X is None or y is None or not self.n_components_ or is_by_position:
            return []
        if not as_series(y, "y").isin(self.classes_).all():
            return []
        # The classifier is slow to import, and most fits never need it.
        from ordinate.resample.accuracy import Accuracy, accuracy_section

        rows = self._completed(self._grouped_rows(X, y, sample_weight, groups))
        try:
            accuracy = Accuracy.of(self.ordination_.projection, rows, self._route(), self._axes, generator(0))
        except DegenerateError:
            return []  # The classes are too small to hold rows out.
        return [accuracy_section(accuracy.sentences(), accuracy.headline(), accuracy.held_out.beats_chance)]

    def cautions(self, X: Any, y: Any, sample_weight: Any, groups: Any, verdict: Sequence[Section] = ()) -> list[Words]:
        """Warn of a map with so many columns that even random labels would land apart."""
        fit = self.ordination_
        if fit.size is None or 2 * len(fit.projection.centre) <= fit.size.rows:
            return []
        sections = verdict or self.verdict(X, y, sample_weight, groups)
        return [accuracy for section in sections for accuracy in section.sentences[:2]]


def of_unit_length(vectors: Matrix) -> Matrix:
    return ratio(vectors, np.linalg.norm(vectors, axis=0))


def refuse_quantity(classes: Variable, individuals: float) -> None:
    are_many = len(classes.levels) > max(50, individuals / FEW_ROWS)
    if are_many and all(isinstance(level, Real) for level in classes.levels):
        raise InputError.of(
            "{option:y} has {:,} different numbers in {}, so it looks like a quantity. Use {}, or if they are "
            "classes, write them as text.",
            len(classes.levels),
            counted(individuals, "row"),
            Phrase("SupervisedPCA(kind=pairs.TargetDifference())", Option("target")),
        )


def _repeating_axes(correlations: Matrix) -> Iterator[str]:
    """The axes are at right angles, but the rows' coordinates on them can still be nearly the same."""
    for axis, with_earlier in enumerate(np.tril(correlations, -1)[:_COMPARED_AXES]):
        earlier = int(np.abs(with_earlier).argmax())
        if abs(with_earlier[earlier]) > _REPEATING_CORRELATION:
            yield (
                f"Axis {axis + 1} nearly repeats axis {earlier + 1}: the rows' coordinates on the two correlate at "
                f"{with_earlier[earlier]:.2f}, so it shows little that is new."
            )


def _small_classes(sums: Sums) -> Iterator[Notice]:
    if small := [label for label, size in zip(sums.classes.levels, sums.by_class[0], strict=True) if size < FEW_ROWS]:
        is_name = not may_share("name", sums.by_class[0].min(), sees_names=False)
        names = Message.of(": {}", named(small, 20))
        shown = Private(names, f", and the data have {len(small):,}") if is_name else names
        yield Notice.of("small_classes", "Classes of fewer than {} rows can make an axis alone{}.", FEW_ROWS, shown)
