"""What supervised PCA shares with its cross-validated form."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from ordinate.core.arrays import Matrix, Vector, ratio
from ordinate.core.notices import counted, listed, quoted
from ordinate.inputs.batches import Batch, Reading
from ordinate.inputs.categories import Variable
from ordinate.inputs.digests import Census, Digest
from ordinate.inputs.frames import as_list
from ordinate.models.associations import Associations
from ordinate.models.geometries import COLUMNS, column_types
from ordinate.models.individuals import FEW_ROWS, Evidence, IndividualsModel
from ordinate.models.pair_axes import PairAxes, Problem
from ordinate.models.pair_space import Space
from ordinate.pairs.base import PairWeights
from ordinate.pairs.shorthands import described
from ordinate.results.points import Points, by_axis, dims
from ordinate.results.sections import LISTED_AXES, NOT_COMPUTED, axes_section, shown_percentages, table_section
from ordinate.results.summary import Section


class PairModel(IndividualsModel):
    """A model whose axes come from pair weights. A subclass says which, in `_problem`."""

    _title = "Supervised PCA"
    _result_names = (
        *IndividualsModel._result_names, "components_", "mean_", "scale_", "classes_", "eigenvalue_errors_", "_settings"
    )  # fmt: skip

    geometry: str
    categorical: Any
    components_: Matrix

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = self.geometry == "chi2"
        tags.target_tags.required = any(weights.reads in ("classes", "numbers") for weights in self._valid_weights())
        return tags

    @property
    def _problem(self) -> Problem:
        raise NotImplementedError

    def _weights(self) -> list[PairWeights]:
        problem = self._problem
        return [problem.kind] if problem.against is None else [problem.kind, problem.against]

    def _valid_weights(self) -> list[PairWeights]:
        """For scikit-learn's questions, which must not fail before `fit` has had its say on a wrong kind."""
        try:
            return self._weights()
        except ValueError:
            return []

    def _check_parameters(self) -> None:
        super()._check_parameters()
        self._check_choice("geometry", COLUMNS)
        for weights in self._weights():
            weights.check()
        if as_list(self.categorical) and self.geometry != "mixed":
            raise ValueError('categorical needs geometry="mixed". Set that too, or leave categorical at None.')

    def _reading(self) -> Reading:
        reads = frozenset(weights.reads for weights in self._weights())
        return Reading(COLUMNS[self.geometry], tuple(as_list(self.categorical)), self.weight_type, reads)

    def _needs_all_rows(self) -> str:
        names = [type(weights).__name__ for weights in self._valid_weights() if not weights.has_summary]
        if not names:
            return ""
        return (
            f"partial_fit cannot serve these pair weights ({names[0]}), which need all the rows at once. Use fit, or a "
            'kind that has a summary: "usual", "super", a number, other class weights, or TargetDifference(power=2).'
        )

    def _has_square(self, batch: Batch) -> bool:
        return self._problem.has_square(batch)

    def _summarise(self, batch: Batch, by_class: bool = True) -> Digest:
        summaries = {weights.reads for weights in self._weights() if weights.has_summary}
        return Digest.of(batch, by_class and bool(summaries - {"numbers"}), with_target="numbers" in summaries)

    def _summarise_at_once(self, batch: Batch) -> Digest:
        return self._summarise(batch, by_class=_has_few_classes(batch))

    def _merges(self, batch: Batch) -> bool:
        """Whether summaries of the batch's parts are small, and all that the weights need."""
        return (
            all(weights.has_summary for weights in self._weights())
            and self._has_square(batch)
            and _has_few_classes(batch)
        )

    def _require_classes(self, classes: Variable) -> None:
        if "classes" in self._reading().reads and len(classes.levels) < 2:
            raise ValueError(
                f"y has one class, {quoted(classes.levels[0])}, and this kind needs at least two. "
                'Without classes, use kind="usual" or "norm".'
            )

    def _axes(self, evidence: Evidence) -> PairAxes:
        self._require_classes(evidence.census.labels)
        return self._problem.solve(Space(evidence, self.geometry))

    def _describe(self, evidence: Evidence) -> None:
        axes, census, encoding = self._axes(evidence), evidence.census, evidence.census.encoding
        found = Associations(evidence, axes)
        # As in CA, counts in a column that the fit saw empty are no part of a later row's profile.
        needed = (
            evidence.covariance.centre > 0 if self.geometry == "chi2" else np.ones(len(encoding.columns), dtype=bool)
        )
        self._set_projection(evidence, axes, found.deviations, needed)
        self.components_ = np.ascontiguousarray(axes.spectrum.vectors.T)
        self.mean_, self.scale_ = evidence.covariance.centre.copy(), axes.scale.copy()
        self.classes_ = (
            pd.Series(census.labels.levels).to_numpy(copy=True) if "classes" in self._reading().reads else None
        )
        self.eigenvalue_errors_ = axes.errors
        self.columns_ = self._columns(found)
        self.correlations_ = found.correlations(np.ones(len(axes.scale), dtype=bool))
        self._settings = self._settings_sentences(evidence)
        self._note_small_classes(census)
        self._note_dominant_units(evidence.covariance.variances, encoding.labels)

    def _columns(self, found: Associations) -> Points:
        covariance, scale, encoding = found.evidence.covariance, found.axes.scale, found.evidence.census.encoding
        masses = covariance.centre if self.geometry == "chi2" else np.ones_like(scale)
        stretch = ratio(scale, np.sqrt(masses))
        principal, squared = (
            ratio(found.covariances * stretch[:, None], found.deviations),
            covariance.variances * stretch**2,
        )
        if encoding.variables:
            categories, is_level = found.categories(), encoding.is_level
            principal = np.where(is_level[:, None], categories.coordinates, principal)
            masses, squared = np.where(is_level, [categories.weights, categories.squared_distances], [masses, squared])
        test_values = found.test_values if encoding.variables else None
        return Points(encoding.labels, principal, masses, squared, found.deviations, self.components_.T**2, test_values)

    def _settings_sentences(self, evidence: Evidence) -> tuple[str, ...]:
        problem, classes = (
            self._problem,
            "" if self.classes_ is None else f", in {counted(len(self.classes_), 'class', 'classes')}",
        )
        against = "" if problem.against is None else f", against {described(problem.against)}"
        against += f" with shrinkage {problem.shrinkage:g}" if problem.shrinkage else ""
        return (
            f"{self._rows_sentence()} by {counted(len(evidence.census.encoding.columns), 'column')}{classes}.",
            f"The pair weights are {described(problem.kind)}{against}, in the {self.geometry} geometry.",
            *([column_types(evidence)] if self.geometry == "mixed" else []),
        )

    def _note_small_classes(self, census: Census) -> None:
        small = [label for label, size in zip(census.labels.levels, census.by_class[0], strict=True) if size < FEW_ROWS]
        if small and self.classes_ is not None:
            self._notice(
                f"Classes of fewer than {FEW_ROWS} rows can make an axis alone: {listed(small, 20)}.", warns=False
            )

    def _note_dominant_units(self, variances: Vector, labels: pd.Index) -> None:
        ignores_units = self._problem.against is not None and not self._problem.shrinkage
        if self.geometry != "euclidean" or ignores_units or (variances > 0).sum() < 2:
            return
        for name, shares in zip(dims(self.n_components_), self.components_**2, strict=True):
            column = int(shares.argmax())
            others = np.delete(variances, column)
            typical = np.median(others[others > 0])
            if shares[column] > 0.6 and variances[column] > 25 * typical:
                self._notice(
                    f"The units of {quoted(labels[column])} dominate {name}: it makes {shares[column]:.0%} of it, with "
                    f"a deviation {np.sqrt(variances[column] / typical):,.0f} times the other columns' median. "
                    'If the columns have different units, use geometry="standardized".',
                    warns=False,
                )

    def _decoded(self, table: Matrix) -> Matrix | pd.DataFrame:
        if self.geometry != "chi2":
            return super()._decoded(table)
        profiles = np.zeros((len(table), self.n_features_in_))
        profiles[:, self._projection.encoding.numeric] = table
        return profiles

    def _flip(self, signs: Vector) -> None:
        super()._flip(signs)
        self.components_ = self.components_ * signs[:, None]

    def _description(self) -> list[str]:
        return list(self._settings)

    def _axes_section(self) -> Section:
        total, more = self.total_inertia_, None
        if np.isnan(total):
            sentences = [NOT_COMPUTED]
        else:
            sentences = [f"Percentages are of the modified variance, {total:.6g}: the sum of all absolute eigenvalues."]
            if np.isnan(shown_percentages(self.eigenvalues_, self.explained_variance_ratio_)).any():
                sentences.append(
                    "An axis whose eigenvalue is not positive has no percentage: along it, attraction cancels or "
                    "outweighs repulsion. It is still the next best direction."
                )
        if self.eigenvalue_errors_ is not None:
            sentences.append("The eigenvalues are estimated from random pairs.")
            errors = 100 * ratio(self.eigenvalue_errors_, np.abs(self.eigenvalues_))
            more = pd.DataFrame({"standard error %": errors}, index=dims(self.n_components_))
        return axes_section(self.eigenvalues_, self.explained_variance_ratio_, sentences, more)

    def _tables(self) -> list[Section]:
        components = by_axis(self.components_[:LISTED_AXES].T, self.columns_.labels)
        shares = (100 * components**2).set_axis([f"ctr{axis + 1} %" for axis in range(components.shape[1])], axis=1)
        return [
            *table_section(
                "Components and contributions", pd.concat([components, shares], axis=1), why="contribute most"
            ),
            *table_section("Correlations with the axes", self.correlations_.iloc[:, :LISTED_AXES]),
        ]


def _has_few_classes(batch: Batch) -> bool:
    """A matrix for each class lets one pass serve every scatter, but pays only while they are few and small."""
    table, classes = batch.sample.table, len(batch.classes.levels)
    return classes <= 100 and classes * table.shape[1] ** 2 <= max(2**20, table.stored // 32)
