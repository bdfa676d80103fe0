"""What CCA, RDA and DbRDA share: a table is explained by a second one, and the explained part is mapped."""

from abc import abstractmethod
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ordinate.data.design import Design
from ordinate.data.explanatory import as_table, beside, refuse_missing
from ordinate.data.frames import Frame
from ordinate.data.inputs import as_frame
from ordinate.data.partitions import gathered
from ordinate.data.rows import Rows
from ordinate.data.schema import read_weights
from ordinate.data.terms import Terms
from ordinate.linalg.arrays import Mask, Matrix, Vector
from ordinate.linalg.threads import own_threads
from ordinate.messages import InputError, Notice, Words, counted, listed
from ordinate.methods.method import view
from ordinate.methods.space_method import Read, SpaceMethod, kept_points
from ordinate.ordination.canonical import PARTS, Canonical, fitted_points
from ordinate.ordination.notices import lone_points
from ordinate.ordination.points import Points, dims
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination, too_few_axes
from ordinate.resample.constraint_tests import ConstraintResampler
from ordinate.resample.draws import Sampling
from ordinate.show.description import Description
from ordinate.show.maps.layers import Layout
from ordinate.show.maps.triplots import triplot
from ordinate.show.report.headline import explained_by_chance, term_names

_HEADINGS = {
    "inertia": "How the inertia splits",
    "correlations": "Correlations of the constraints with the axes",
    "centroids": "Categories of the constraints",
    "vif": "Variance inflation factors",
    "rows": "Rows",
    "columns": "Columns",
}


class ConstrainedMethod(SpaceMethod[Read]):
    """A subclass says how X is read, and what it keeps of the rows."""

    has_constraints = True
    title: ClassVar[str]
    constraints: Any
    conditions: Any
    _row_conditions: Matrix | None = None
    """The scores of the fitted rows' conditions stay out of the ordination, so that no file holds an individual's."""

    fitted_rows_ = kept_points("fitted_rows")
    centroids_ = view(lambda fit: fit.points.get("centroids"))
    correlations_ = view(lambda fit: fit.signed_tables["correlations"])
    vif_ = view(lambda fit: fit.tables["vif"]["VIF"])
    inertia_ = view(lambda fit: fit.tables["inertia"]["inertia"])
    r_squared_ = view(lambda fit: fit.figures["r_squared"])
    residual_spectrum_ = view(lambda fit: fit.figures["residual_spectrum"])

    @abstractmethod
    def _with_rows(self, fit: Ordination, points: dict[str, Points], read: Read, conditions: Matrix) -> Ordination:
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
        details, projection = self.ordination_.details, self.ordination_.projection
        table, own = as_table(gathered(y), "y", details["variables"]), slice(details["held"], None)
        scores, coefficients = _scores(details["terms"], table, self.unseen)[:, own], details["coefficients"][own]
        slopes, products = (
            coefficients @ projection.axes,
            coefficients @ projection.duals(details["coefficients"])[:, own],
        )
        return fitted_points(table.index, scores, np.zeros(len(table)), slopes, products).as_supplementary()

    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> ConstraintResampler:
        if sample_weight is not None:
            raise InputError.of("{} takes no {option:sample_weight}. Leave it out.", type(self).__name__)
        if sampling.units == "counts":
            raise InputError.of("{} permutes and draws whole rows. Leave {option:units} out.", type(self).__name__)
        frame, read, canonical, _ = self._solve(X, y)

        def mapped() -> Ordination:
            fit = read.axes(canonical)
            return fit.aligned_with(self.ordination_) or fit if self.__sklearn_is_fitted__() else fit

        design = Design.of(frame.rows, sampling.clusters, sampling.strata) or Design.simple(len(frame))
        return ConstraintResampler(mapped, canonical, read, design.take(read.kept), len(frame))

    def description(self) -> Description:
        fit, shares = self.ordination_, self.inertia_ / self.total_inertia_
        (conditions, constraints), rank = term_names(fit), fit.details["rank"]
        size = self._size(fit.details["held"] + rank + fit.details["freedom"] + 1)
        after = f", after {listed(conditions, 20)}" if len(conditions) else ""
        held = f"The conditions take {shares['conditioned']:.1%}, and the" if len(conditions) else "The"
        sentences: list[Words] = [
            f"{size}, explained by {listed(constraints, 20)}{after}.",
            *self._transformation_remarks(),
            f"{held} constraints explain {shares['constrained']:.1%} of the inertia, where "
            f"{counted(rank, 'random column')} would explain about {100 * explained_by_chance(fit):.2g}%.",
        ]
        residual = ", ".join(f"{value:.4g}" for value in self.residual_spectrum_[:3])
        axes = [
            f"The total inertia is {fit.total:.6g}. Row fit is the correlation of the rows with their fitted places."
        ]
        axes += [f"The first eigenvalues of the unexplained part are {residual}."] if residual else []
        axes += self._column_remarks()
        return Description(self.title, sentences, _HEADINGS, axis_sentences=axes, axis_columns=fit.axis_figures)

    def layout(self, X: Any, y: Any, sample_weight: Any, scaling: str, named: bool, anonymous: bool) -> Layout:
        """A y of several columns places the rows, as in `fit`. One value a row colours them."""
        table, colours = (y, None) if len(getattr(y, "shape", ())) == 2 else (None, y)
        if X is None:
            rows, labels = self._fitted_rows(colours if hasattr(self, "rows_") else y)
        else:
            coded = self.coded(X)
            rows = self._as_in_fit(coded) or self._under_conditions(coded, table)
            labels = coded.frame.rows
        return triplot(self.ordination_, rows, colours, labels, scaling, named, anonymous, self.has_counts)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _solve(self, X: Any, y: Any) -> tuple[Frame, Read, Canonical, pd.Index]:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None. "
                "Pass the table of explanatory variables, with a row for each row of X."
            )
        frame, read = self.explained(X)
        table = read.beside(as_table(gathered(y), "y"), frame, "y")
        with own_threads():
            terms = Terms.of(table, self.constraints, self.conditions)  # They are refused before any long work.
            canonical = Canonical(read.space, terms, self.n_components)
            canonical.check()
        return frame, read, canonical, table.columns

    def _ordinate(self, read: Read, canonical: Canonical) -> Ordination:
        fit, terms, inertias = read.axes(canonical), canonical.terms, canonical.inertias
        variances = read.space.shares @ canonical.row_scores() ** 2
        by_axis = {
            "of constrained %": 100 * fit.eigenvalues / inertias[1],
            "row fit": np.sqrt(fit.eigenvalues / variances),
        }
        split = pd.DataFrame({"inertia": inertias, "%": 100 * inertias / fit.total}, pd.Index(PARTS, name="part"))
        crossed = {"term_names": terms.names} if len(terms.names) > len(terms.variables.names) else {}
        return replace(fit, axis_figures=pd.DataFrame(by_axis, dims(fit.count))).adding(
            [*read.notices, *canonical.notices(), *too_few_axes(self.n_components, fit.count)],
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
                "variances": variances,
                **crossed,
            },
        )

    def _under_conditions(self, rows: Rows, y: Any) -> Points:
        """Place rows under the conditions in y, if the model has any."""
        fit = self.ordination_
        if (conditions := fit.details["conditions"]) is None:
            return _placed(fit, rows, np.empty((len(rows), 0)))
        if y is None:
            names = listed(self.condition_columns())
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


def lone_rows(
    fit: Ordination, points: dict[str, Points], masses: Vector, labels: pd.Index | None = None
) -> list[Notice]:
    """Note the axes that one or two rows make, as `lone_points` does. The rows are named if they have `labels`."""
    standard = points["rows"].coordinates / np.sqrt(fit.details["variances"])
    return list(lone_points(standard, masses, labels=labels, fitted=points["fitted_rows"]))


def _placed(fit: Ordination, rows: Rows, conditions: Matrix, has_place: Mask | bool = True) -> Points:
    """Place rows Y at (Y - ZB)V, where Z holds the scores of their conditions and B the coefficients of those.

    A row with no place, such as one with no profile, stays at the origin with no mass.
    """
    projection, coefficients, held = fit.projection, fit.details["coefficients"], fit.details["held"]
    effects, duals = coefficients[:held], projection.duals(coefficients)[:, :held]
    both = projection.along(np.hstack([projection.axes, duals])).points(rows)
    along, overlaps = np.hsplit(both.coordinates, [fit.count])
    has_place = has_place & (np.ones(len(rows), dtype=bool) if rows.totals is None else rows.totals > 0)
    coordinates = (along - conditions @ (effects @ projection.axes)) * has_place[:, None]
    changes = np.einsum("ij,ij->i", conditions @ (effects @ duals) - 2 * overlaps, conditions)
    squared = np.maximum(both.squared_distances + changes, (coordinates**2).sum(axis=1)) * has_place
    masses = both.weights * has_place
    shares = masses[:, None] * coordinates**2 / fit.details["variances"]
    return Points(both.labels, coordinates, masses, squared, both.deviations, shares)


def _scores(projection: Projection, table: pd.DataFrame, unseen: str) -> Matrix:
    frame = as_frame(table)
    refuse_missing(table.iloc[:, projection.encoding.find(frame)])
    return projection.scores(projection.rows(frame, unseen))
