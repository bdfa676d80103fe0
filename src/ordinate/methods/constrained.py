"""What CCA and RDA share: a table is explained by a second one, and the explained part is mapped."""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ordinate.data.contingency import Contingency, read_contingency
from ordinate.data.design import Design
from ordinate.data.encoding import Encoding
from ordinate.data.explanatory import Terms, as_table, beside, refuse_missing
from ordinate.data.frames import Frame, Labels
from ordinate.data.inputs import as_frame
from ordinate.data.partitions import gathered
from ordinate.data.rows import Rows
from ordinate.data.schema import read_weights
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Codes, Matrix, ratio
from ordinate.linalg.threads import own_threads
from ordinate.messages import InputError, Message, Option, Phrase, Words, counted, listed, require_choice
from ordinate.methods.method import Method, view
from ordinate.ordination.canonical import PARTS, Canonical, fitted_points
from ordinate.ordination.points import Points, dims
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination, too_few_axes
from ordinate.ordination.triplet import Triplet
from ordinate.resample.constraint_tests import ConstraintResampler
from ordinate.resample.draws import Sampling
from ordinate.show.description import Description, Layout
from ordinate.show.triplots import triplot

_HEADINGS = {
    "inertia": "How the inertia splits",
    "correlations": "Correlations of the constraints with the axes",
    "centroids": "Categories of the constraints",
    "vif": "Variance inflation factors",
    "rows": "Rows",
    "columns": "Columns",
}


@dataclass(frozen=True)
class Explained:
    """The rows of X that take part, with their positions in it. For counts, also how the table was read."""

    rows: Rows
    kept: Codes
    table: Contingency | None = None

    @classmethod
    def of_counts(cls, frame: Frame, margins: str, min_frequency: Any, as_roots: bool = False) -> "Explained":
        require_choice("margins", margins, ("auto", "keep"))
        table = read_contingency(frame, (None, None), (None, None), margins == "auto", min_frequency, not as_roots)
        active, frame = table.columns.active, frame.take(table.rows.active)
        encoding = Encoding(frame.columns, active, active[:0], (), as_profiles=not as_roots, as_roots=as_roots)
        coded = encoding.of_counts(table.counts)
        return cls(Rows(frame, encoding, *coded, np.zeros(len(frame), dtype=np.int8)), table.rows.active, table)


def _kept_points(name: str) -> Any:
    def read(fit: Ordination) -> Points:
        if (points := {**fit.points, **fit.individuals}.get(name)) is None:
            raise AttributeError("A model file holds no individuals. Use row_points and fitted_points on their data.")
        return points

    return view(read)


class ConstrainedMethod(Method):
    """A subclass says how X is read, and in which geometry."""

    has_constraints = True
    title: ClassVar[str]
    constraints: Any
    conditions: Any
    margins: str

    rows_, fitted_rows_ = _kept_points("rows"), _kept_points("fitted_rows")
    centroids_ = view(lambda fit: fit.points.get("centroids"))
    correlations_ = view(lambda fit: fit.signed_tables["correlations"])
    vif_ = view(lambda fit: fit.tables["vif"]["VIF"])
    inertia_ = view(lambda fit: fit.tables["inertia"]["inertia"])
    r_squared_ = view(lambda fit: fit.figures["r_squared"])
    residual_spectrum_ = view(lambda fit: fit.figures["residual_spectrum"])

    @property
    def has_counts(self) -> bool:
        return True

    @abstractmethod
    def _read(self, frame: Frame) -> Explained: ...

    @abstractmethod
    def _triplet(self, rows: Rows) -> Triplet: ...

    @abstractmethod
    def _with_rows(
        self, fit: Ordination, points: dict[str, Points], read: Explained, canonical: Canonical
    ) -> Ordination:
        """The result with its rows, and with what else is the method's own."""

    def fit(self, X: Any, y: Any) -> Self:
        """Find the axes of the part of X that the table y explains. A y of one value a row is one constraint."""
        frame, read, canonical, names = self._solve(X, y)
        with own_threads():
            self._keep(self._ordinate(frame, read, canonical).adding(details={"variables": names}))
        return self

    def fit_transform(self, X: Any, y: Any) -> Any:
        """Fit, and give the rows' principal coordinates."""
        return self.fit(X, y).transform(X, y)

    def transform(self, X: Any, y: Any = None) -> Any:
        """The principal coordinates of any rows, from their values in X (WA scores). Only conditions need y."""
        if self.ordination_.details["conditions"] is None:
            return super().transform(X)
        return _placed(self.ordination_, *self._with_conditions(self.coded(gathered(X)), y)).coordinates

    def row_points(self, X: Any, sample_weight: Any = None, *, y: Any = None) -> Points:
        """Any rows, from their values in X. Under conditions, any but the fitted table need y."""
        fit, rows = self.ordination_, self.coded(X)
        rows = replace(rows, weights=read_weights(sample_weight, rows.frame))
        if y is None and fit.details["conditions"] is not None and (kept := self._fitted_rows(rows)):
            return kept
        return _placed(fit, *self._with_conditions(rows, y))

    def placed(self, X: Any, y: Any = None, sample_weight: Any = None) -> Points:
        return self.row_points(X, sample_weight, y=y)

    def condition_columns(self) -> list[Hashable]:
        if (conditions := self.ordination_.details["conditions"]) is None:
            return []
        return list(conditions.encoding.columns.index[np.unique(conditions.encoding.sources)])

    def fitted_points(self, y: Any) -> Points:
        """Where their constraints would put any rows (LC scores). They shape no axis."""
        fit = self.ordination_
        table, held = as_table(gathered(y), "y", fit.details["variables"]), fit.details["held"]
        scores, coefficients = (
            _scores(fit.details["terms"], table, self.unseen)[:, held:],
            fit.details["coefficients"][held:],
        )
        return fitted_points(
            table.index, scores, np.zeros(len(table)), coefficients, fit.projection.vectors
        ).as_supplementary()

    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> ConstraintResampler:
        if sample_weight is not None:
            raise InputError.of("{} takes no {option:sample_weight}. Leave it out.", type(self).__name__)
        if sampling.units == "counts":
            raise InputError.of("{} shuffles and draws whole rows. Leave {option:units} out.", type(self).__name__)
        frame, read, canonical, _ = self._solve(X, y)
        fit = self._axes(read, canonical)
        fit = fit.aligned_with(self.ordination_) or fit if self.__sklearn_is_fitted__() else fit
        design = Design.of(frame.rows, sampling.clusters, sampling.strata)
        rows = replace(read.rows, design=design and design.take(read.kept))
        return ConstraintResampler(fit, canonical, rows, len(frame), read.kept, self._triplet)

    def description(self) -> Description:
        fit, shares = self.ordination_, self.inertia_ / self.total_inertia_
        names, count = fit.details["terms"].encoding.columns.index, fit.details["condition_count"]
        rank, free = fit.details["rank"], fit.details["rank"] + fit.details["freedom"]
        rows = fit.details["held"] + free + 1
        size = f"{counted(rows, 'row')} by {counted(len(self.columns_), 'column')}{self._coding()}"
        after = f", after {listed(names[:count], 20)}" if count else ""
        held = f"The conditions take {shares['conditioned']:.1%}, and the" if count else "The"
        by_chance = (1 - shares["conditioned"]) * rank / free
        sentences: list[Words] = [
            f"{size}, explained by {listed(names[count:], 20)}{after}.",
            Message.of(
                "{} constraints explain {:.1%} of the inertia, where {} would explain about {:.2g}%. Only a test ({}) "
                "shows whether that is more than chance.",
                held,
                shares["constrained"],
                counted(rank, "random column"),
                100 * by_chance,
                Phrase("permutation_test", Option("resamples")),
            ),
        ]
        residual = ", ".join(f"{value:.4g}" for value in self.residual_spectrum_[:3])
        axes = [
            f"The total inertia is {fit.total:.6g}. Row fit is the correlation of the rows with their fitted places."
        ]
        axes += [f"The first eigenvalues of the unexplained part are {residual}."] if residual else []
        return Description(self.title, sentences, _HEADINGS, axis_sentences=axes, axis_columns=fit.axis_figures)

    def layout(self, X: Any, y: Any, scaling: str, named: bool, anonymous: bool) -> Layout:
        """A y of several columns places the rows, as in `fit`. One value a row colours them."""
        table, colours = (y, None) if len(getattr(y, "shape", ())) == 2 else (None, y)
        if X is None:
            rows = getattr(self, "rows_", None)
            if y is not None and (rows is None or (table is None and len(y) != len(rows))):
                raise InputError("y has no value for each row that the model keeps. Pass X too.")
            labels = rows and Labels(rows.labels, True)
        else:
            rows = self._fitted_rows(coded := self.coded(X)) or self.row_points(X, y=table)
            labels = coded.frame.rows
        return triplot(self.ordination_, rows, colours, labels, scaling, named, anonymous)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required, tags.input_tags.positive_only = True, self.has_counts
        return tags

    def _coding(self) -> str:
        """For the summary."""
        return ""

    def _solve(self, X: Any, y: Any) -> tuple[Frame, Explained, Canonical, pd.Index]:
        self._check_parameters()
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None. "
                "Pass the table of explanatory variables, with a row for each row of X."
            )
        frame = as_frame(gathered(X), leading_labels=self.has_counts)
        read, table = self._read(frame), as_table(gathered(y), "y")
        # A row of totals has no variables, so y may lack it.
        is_short = len(read.kept) < len(frame) and len(table) == len(read.kept)
        table = beside(table, read.rows.frame.rows, "y") if is_short else beside(table, frame.rows, "y").iloc[read.kept]
        with own_threads():
            canonical = Canonical(
                self._triplet(read.rows), Terms.of(table, self.constraints, self.conditions), self.n_components
            )
            canonical.check()
        return frame, read, canonical, table.columns

    def _axes(self, read: Explained, canonical: Canonical) -> Ordination:
        """The part of the result that resampling needs."""
        triplet, spectrum, deviations, rows = canonical.triplet, canonical.spectrum, canonical.deviations, read.rows
        empty = read.table.columns.empty if read.table else read.kept[:0]
        projection = Projection(
            rows.encoding, triplet.covariance.centre, triplet.scale, spectrum.vectors, deviations,
            float(triplet.sums.by_class[1].sum()), 1.0, empty, notes_new_counts=read.table is not None,
        )  # fmt: skip
        distances = ratio(canonical.column_inertias, canonical.masses)
        columns = Points(
            rows.encoding.labels, canonical.standard_columns * deviations, canonical.masses, distances, deviations
        )
        return Ordination(spectrum.values, canonical.total, projection, points={"columns": columns})

    def _ordinate(self, frame: Frame, read: Explained, canonical: Canonical) -> Ordination:
        fit, terms = self._axes(read, canonical), canonical.terms
        split = {"inertia": canonical.inertias, "%": 100 * canonical.inertias / canonical.total}
        details = {
            "terms": canonical.projection(len(terms.names)),
            "conditions": canonical.projection(terms.condition_count) if canonical.held else None,
            "condition_count": terms.condition_count,
            "held": canonical.held,
            "rank": canonical.rank,
            "freedom": canonical.freedom,
            "coefficients": canonical.coefficients,
            "variances": canonical.deviations**2,  # Until the rows have been placed.
            "passed": len(frame),
            "left_out": np.delete(np.arange(len(frame)), read.kept),
        }
        fit = fit.adding(
            [
                *(read.table.notices if read.table else ()),
                *canonical.notices(),
                *too_few_axes(self.n_components, fit.count),
            ],
            points={} if (centroids := canonical.centroids()) is None else {"centroids": centroids},
            tables={"inertia": pd.DataFrame(split, pd.Index(PARTS, name="part")), "vif": canonical.inflations()},
            signed_tables={"correlations": canonical.correlations()},
            figures={
                "r_squared": canonical.inertias[1] / canonical.total,
                "residual_spectrum": canonical.residual_eigenvalues(),
            },
            details=details,
        )
        return self._with_scores(fit, read, canonical)

    def _with_scores(self, fit: Ordination, read: Explained, canonical: Canonical) -> Ordination:
        """With the rows in both their places, and how well these agree."""
        scores = canonical.regressors.scores
        rows = _placed(fit, read.rows, scores[:, : canonical.held])
        effects = canonical.coefficients[: canonical.held] @ fit.projection.vectors
        unadjusted = rows.coordinates + scores[:, : canonical.held] @ effects
        variances = rows.weights @ rows.coordinates**2
        rows = replace(rows, shares=rows.weights[:, None] * rows.coordinates**2 / variances)
        by_axis = {
            "of constrained %": 100 * fit.eigenvalues / canonical.inertias[1],
            "row fit": np.sqrt(fit.eigenvalues / variances),
        }
        fit = replace(fit, axis_figures=pd.DataFrame(by_axis, dims(fit.count)))
        fit = fit.adding(details={"variances": variances, "checksum": _checksum(unadjusted)})
        points = {"rows": rows, "fitted_rows": canonical.fitted_points(rows.labels, scores, rows.weights)}
        return self._with_rows(fit, points, read, canonical)

    def _with_conditions(self, rows: Rows, y: Any) -> tuple[Rows, Matrix]:
        """The rows, and the scores of their conditions."""
        details = self.ordination_.details
        if (conditions := details["conditions"]) is None:
            return rows, np.empty((len(rows), 0))
        if y is None:
            names = listed(conditions.encoding.columns.index[: details["condition_count"]])
            raise InputError(f"The rows' places depend on their conditions ({names}). Pass those as y.")
        table = beside(as_table(gathered(y), "y", details["variables"]), rows.frame.rows, "y")
        return rows, _scores(conditions, table, self.unseen)

    def _fitted_rows(self, rows: Rows) -> Points | None:
        """If these are the fitted table, its points. Rows that took no part lie at the origin, with no mass."""
        fit = self.ordination_
        if (points := {**fit.points, **fit.individuals}.get("rows")) is None or len(rows) != fit.details["passed"]:
            return None
        kept = np.delete(np.arange(len(rows)), fit.details["left_out"])
        if not np.isclose(_checksum(fit.projection.scores(rows)[kept]), fit.details["checksum"], 1e-9, 0):
            return None
        is_kept = np.isin(np.arange(len(rows)), kept)
        points = points.take(np.maximum(np.cumsum(is_kept) - 1, 0))
        placed = points.coordinates * is_kept[:, None]
        return replace(points, labels=rows.frame.rows.index, coordinates=placed, weights=points.weights * is_kept)


def _checksum(scores: Matrix) -> float:
    """It changes with any row, and with their order, but not when an axis is flipped."""
    return float(np.arange(1, len(scores) + 1) @ (scores**2).sum(axis=1))


def _placed(fit: Ordination, rows: Rows, conditions: Matrix) -> Points:
    """Y - ZB on the axes, for the scores Z of the rows' conditions and their coefficients B."""
    projection, effects = fit.projection, fit.details["coefficients"][: fit.details["held"]]
    both = replace(projection, vectors=np.hstack([projection.vectors, effects.T])).points(rows)
    along, overlaps = np.hsplit(both.coordinates, [fit.count])
    if rows.totals is not None:
        conditions = conditions * (rows.totals > 0)[:, None]  # An empty row stays at the origin.
    coordinates = along - conditions @ (effects @ projection.vectors)
    squared = both.squared_distances + np.einsum(
        "ij,ij->i", conditions @ (effects @ effects.T) - 2 * overlaps, conditions
    )
    shares = both.weights[:, None] * coordinates**2 / fit.details["variances"]
    return replace(both, coordinates=coordinates, squared_distances=np.maximum(squared, 0.0), shares=shares)


def _scores(projection: Projection, table: pd.DataFrame, unseen: str) -> Matrix:
    frame = as_frame(table)
    refuse_missing(table.iloc[:, projection.encoding.find(frame)])
    return projection.scores(projection.rows(frame, unseen))


def implicit_triplet(rows: Rows) -> Triplet:
    """It keeps the rows, as sparse as they came."""
    return Triplet.of(Sums.counting(rows), rows)
