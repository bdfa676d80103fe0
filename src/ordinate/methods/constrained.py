"""What CCA and RDA share: a table is explained by a second one, and the explained part is mapped."""

from abc import abstractmethod
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ordinate.caching import cached_property
from ordinate.data.contingency import Contingency, read_contingency
from ordinate.data.design import Design
from ordinate.data.encoding import Encoding
from ordinate.data.explanatory import Terms, as_table, beside, refuse_missing
from ordinate.data.frames import Frame, Labels
from ordinate.data.inputs import as_frame
from ordinate.data.partitions import gathered
from ordinate.data.rows import Rows
from ordinate.data.schema import read_weights, require_squarable
from ordinate.linalg.arrays import Codes, Mask, Matrix, ratio
from ordinate.linalg.threads import own_threads
from ordinate.messages import InputError, Message, Option, Phrase, Words, counted, listed, require_choice
from ordinate.methods.method import Method, view
from ordinate.ordination.canonical import PARTS, Canonical, fitted_points
from ordinate.ordination.points import Points, dims
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination, too_few_axes
from ordinate.ordination.spaces import TableSpace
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
    """The rows of X that take part are those at the positions `kept`. For counts, `table` says how X was read."""

    rows: Rows
    kept: Codes
    geometry: str
    table: Contingency | None = None

    @classmethod
    def of_counts(cls, frame: Frame, margins: str, min_frequency: Any, as_roots: bool = False) -> "Explained":
        require_choice("margins", margins, ("auto", "keep"))
        table = read_contingency(frame, (None, None), (None, None), margins == "auto", min_frequency, not as_roots)
        if not as_roots:
            require_squarable(table.counts.row_totals, "row total")
        active, frame = table.columns.active, frame.take(table.rows.active)
        encoding = Encoding(frame.columns, active, active[:0], (), as_profiles=not as_roots, as_roots=as_roots)
        rows = Rows(frame, encoding, *encoding.of_counts(table.counts), np.zeros(len(frame), dtype=np.int8))
        return cls(rows, table.rows.active, "euclidean" if as_roots else "chi2", table)

    @cached_property
    def space(self) -> TableSpace:
        return TableSpace(self.rows, self.geometry)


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
    _row_conditions: Matrix | None = None
    """The scores of the fitted rows' conditions stay out of the ordination, so that no file holds an individual's."""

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
    def _with_rows(self, fit: Ordination, points: dict[str, Points], read: Explained, conditions: Matrix) -> Ordination:
        """Add the rows' points to the result, and whatever else is the method's own."""

    def fit(self, X: Any, y: Any) -> Self:
        """Find the axes of the part of X that the table y explains. A y of one value a row is one constraint."""
        _, read, canonical, names = self._solve(X, y)
        with own_threads():
            fit = self._ordinate(read, canonical).adding(details={"variables": names})
            conditions = canonical.regressors.scores[:, : canonical.held].copy()
            rows = _placed(fit, read.rows, conditions)
            fitted = canonical.fitted_points(rows.labels, canonical.regressors.scores, rows.weights)
            # A row has one contribution, which is that of the place where it is drawn.
            fitted = replace(fitted, shares=rows.shares)
            self._keep(self._with_rows(fit, {"rows": rows, "fitted_rows": fitted}, read, conditions))
        self._row_conditions = conditions
        return self

    def fit_transform(self, X: Any, y: Any) -> Any:
        """Fit, and give the rows' principal coordinates."""
        return self.fit(X, y).transform(X, y)

    def transform(self, X: Any, y: Any = None) -> Any:
        """Give the principal coordinates of any rows, from their values in X (WA scores). Only conditions need y."""
        if self.ordination_.details["conditions"] is None:
            return super().transform(X)
        return self._under_conditions(self.coded(gathered(X)), y).coordinates

    def row_points(self, X: Any, sample_weight: Any = None, *, y: Any = None) -> Points:
        """Place any rows by their values in X. Under conditions, all but the fitted rows need y."""
        rows = self.coded(X)
        rows = replace(rows, weights=read_weights(sample_weight, rows.frame))
        if y is None and self.condition_columns() and (points := self._as_in_fit(rows)):
            return points
        return self._under_conditions(rows, y)

    def placed(self, X: Any, y: Any = None, sample_weight: Any = None) -> Points:
        return self.row_points(X, sample_weight, y=y)

    def condition_columns(self) -> list[Hashable]:
        if (conditions := self.ordination_.details["conditions"]) is None:
            return []
        return list(conditions.encoding.columns.index[np.unique(conditions.encoding.sources)])

    def fitted_points(self, y: Any) -> Points:
        """Place any rows by their constraints alone (LC scores). They shape no axis."""
        details, vectors = self.ordination_.details, self.ordination_.projection.vectors
        table, own = as_table(gathered(y), "y", details["variables"]), slice(details["held"], None)
        scores, coefficients = _scores(details["terms"], table, self.unseen)[:, own], details["coefficients"][own]
        slopes, products = coefficients @ vectors, coefficients @ coefficients.T
        return fitted_points(table.index, scores, np.zeros(len(table)), slopes, products).as_supplementary()

    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> ConstraintResampler:
        if sample_weight is not None:
            raise InputError.of("{} takes no {option:sample_weight}. Leave it out.", type(self).__name__)
        if sampling.units == "counts":
            raise InputError.of("{} permutes and draws whole rows. Leave {option:units} out.", type(self).__name__)
        frame, read, canonical, _ = self._solve(X, y)
        fit = _axes(read, canonical)
        fit = fit.aligned_with(self.ordination_) or fit if self.__sklearn_is_fitted__() else fit
        design = Design.of(frame.rows, sampling.clusters, sampling.strata) or Design.simple(len(frame))
        return ConstraintResampler(fit, canonical, read.space, design.take(read.kept), len(frame), read.kept)

    def description(self) -> Description:
        fit, shares = self.ordination_, self.inertia_ / self.total_inertia_
        names, count = fit.details["terms"].encoding.columns.index, fit.details["condition_count"]
        rank, free = fit.details["rank"], fit.details["rank"] + fit.details["freedom"]
        rows = fit.details["held"] + free + 1
        coding = f", {fit.details['coding']}" if "coding" in fit.details else ""
        size = f"{counted(rows, 'row')} by {counted(len(self.columns_), 'column')}{coding}"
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
            coded = self.coded(X)
            rows = self._as_in_fit(coded) or self._under_conditions(coded, table)
            labels = coded.frame.rows
        return triplot(self.ordination_, rows, colours, labels, scaling, named, anonymous)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required, tags.input_tags.positive_only = True, self.has_counts
        return tags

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
            canonical = Canonical(read.space, Terms.of(table, self.constraints, self.conditions), self.n_components)
            canonical.check()
        return frame, read, canonical, table.columns

    def _ordinate(self, read: Explained, canonical: Canonical) -> Ordination:
        fit, terms, inertias = _axes(read, canonical), canonical.terms, canonical.inertias
        variances = read.space.shares @ canonical.row_scores() ** 2
        by_axis = {
            "of constrained %": 100 * fit.eigenvalues / inertias[1],
            "row fit": np.sqrt(fit.eigenvalues / variances),
        }
        split = pd.DataFrame({"inertia": inertias, "%": 100 * inertias / fit.total}, pd.Index(PARTS, name="part"))
        of_table = read.table.notices if read.table else ()
        return replace(fit, axis_figures=pd.DataFrame(by_axis, dims(fit.count))).adding(
            [*of_table, *canonical.notices(), *too_few_axes(self.n_components, fit.count)],
            points={} if (centroids := canonical.centroids()) is None else {"centroids": centroids},
            tables={"inertia": split, "vif": canonical.inflations()},
            signed_tables={"correlations": canonical.correlations()},
            figures={"r_squared": inertias[1] / fit.total, "residual_spectrum": canonical.residual_eigenvalues()},
            details={
                "terms": canonical.projection(len(terms.names)),
                "conditions": canonical.projection(terms.condition_count) if canonical.held else None,
                "condition_count": terms.condition_count,
                "held": canonical.held,
                "rank": canonical.rank,
                "freedom": canonical.freedom,
                "coefficients": canonical.coefficients,
                "variances": variances,
            },
        )

    def _under_conditions(self, rows: Rows, y: Any) -> Points:
        """Place rows under the conditions in y, if the model has any."""
        fit = self.ordination_
        if (conditions := fit.details["conditions"]) is None:
            return _placed(fit, rows, np.empty((len(rows), 0)))
        if y is None:
            names = listed(conditions.encoding.columns.index[: fit.details["condition_count"]])
            raise InputError(f"The rows' places depend on their conditions ({names}). Pass those as y.")
        table = beside(as_table(gathered(y), "y", fit.details["variables"]), rows.frame.rows, "y")
        return _placed(fit, rows, _scores(conditions, table, self.unseen))

    def _as_in_fit(self, rows: Rows) -> Points | None:
        """Place rows under the conditions that the fit had for them, but only if each then lies where it did there.

        They are matched to the fitted rows as y is. Totals and empty rows lie at the origin, with no mass.
        """
        fit, fitted = self.ordination_, getattr(self, "rows_", None)
        known = fit.details.get("row_conditions", self._row_conditions)
        if fitted is None or (known is None and fit.details["held"]):
            return None
        with suppress(InputError):
            kept = self._read(rows.frame).kept if len(rows) > len(fitted) else np.arange(len(rows))
            labels = replace(rows.frame.rows, index=rows.frame.rows.index[kept])
            at = beside(pd.DataFrame(np.arange(len(fitted)), fitted.labels), labels, "y")[0].to_numpy()
            conditions, has_place = np.zeros((len(rows), fit.details["held"])), np.zeros(len(rows), dtype=bool)
            conditions[kept], has_place[kept] = 0.0 if known is None else known[at], True
            points = _placed(fit, rows, conditions, has_place)
            if (np.abs(points.coordinates[kept] - fitted.coordinates[at]) <= 1e-8 * fitted.deviations).all():
                return points
        return None


def _axes(read: Explained, canonical: Canonical) -> Ordination:
    """Give the axes and the columns, which are all of the result that resampling needs."""
    space, spectrum, encoding = read.space, canonical.spectrum, read.rows.encoding
    deviations, total_mass = np.sqrt(spectrum.leading), float(space.triplet.sums.by_class[1].sum())
    metric, empty = (space.covariance.centre, space.scale), read.table.columns.empty if read.table else read.kept[:0]
    projection = Projection(encoding, *metric, spectrum.vectors, deviations, total_mass, 1.0, empty, bool(read.table))
    # A column's distance is of what the conditions leave of it.
    inertias = space.covariance.variances * space.scale**2 - (canonical.coefficients[: canonical.held] ** 2).sum(axis=0)
    squared = ratio(np.maximum(inertias, 0.0), space.column_masses)
    columns = Points(encoding.labels, space.column_coordinates(spectrum), space.column_masses, squared, deviations)
    return Ordination(spectrum.values, space.total, projection, points={"columns": columns})


def _placed(fit: Ordination, rows: Rows, conditions: Matrix, has_place: Mask | bool = True) -> Points:
    """Place rows Y at (Y - ZB)V, where Z holds the scores of their conditions and B the coefficients of those.

    A row with no place, such as one with no profile, stays at the origin with no mass.
    """
    projection, effects = fit.projection, fit.details["coefficients"][: fit.details["held"]]
    both = replace(projection, vectors=np.hstack([projection.vectors, effects.T])).points(rows)
    along, overlaps = np.hsplit(both.coordinates, [fit.count])
    has_place = has_place & (np.ones(len(rows), dtype=bool) if rows.totals is None else rows.totals > 0)
    coordinates = (along - conditions @ (effects @ projection.vectors)) * has_place[:, None]
    changes = np.einsum("ij,ij->i", conditions @ (effects @ effects.T) - 2 * overlaps, conditions)
    squared, masses = np.maximum(both.squared_distances + changes, 0.0) * has_place, both.weights * has_place
    shares = masses[:, None] * coordinates**2 / fit.details["variances"]
    return Points(both.labels, coordinates, masses, squared, both.deviations, shares)


def _scores(projection: Projection, table: pd.DataFrame, unseen: str) -> Matrix:
    frame = as_frame(table)
    refuse_missing(table.iloc[:, projection.encoding.find(frame)])
    return projection.scores(projection.rows(frame, unseen))
