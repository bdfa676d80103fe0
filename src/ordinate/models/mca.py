"""Multiple correspondence analysis of a survey."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from ordinate.core.arrays import Mask, Vector, ratio
from ordinate.core.burt import JOINT_LIMIT, JOINT_STEPS, Burt, Solution
from ordinate.core.covariance import StoredCovariance
from ordinate.core.notices import counted, listed, quoted, suggestion
from ordinate.inputs.batches import Batch, Reading
from ordinate.inputs.categories import MISSING
from ordinate.inputs.encoding import Encoding
from ordinate.inputs.frames import as_list
from ordinate.models.associations import Associations
from ordinate.models.individuals import Axes, Evidence, IndividualsModel
from ordinate.results.points import Points, dims
from ordinate.results.sections import LISTED_AXES, axes_section, points_section, table_section
from ordinate.results.summary import Section

METHODS = ("indicator", "burt", "adjusted", "joint")


class MCA(IndividualsModel):
    """Multiple correspondence analysis: a map of a survey's answers and respondents.

    Every column is categorical, whatever its dtype, unless `supplementary_numeric` names it.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. None keeps all that exist.
    method : {"indicator", "burt", "adjusted", "joint"}, default "indicator"
        The table whose inertia is analysed. "adjusted" is Greenacre's, and gives the fairest percentages.
    missing : {"category", "passive"}, default "category"
        A missing answer is the category "(missing)", which shapes the axes or does not.
    passive : list of (variable, category), optional
        Categories that do not shape the axes, as in specific MCA.
    min_frequency : int or float, optional
        Categories with fewer rows (an integer) or a smaller weighted share (a float) turn passive.
    unseen : {"warn", "error"}, default "warn"
        What `transform` does about a new category. With a warning, it counts as the average answer.
    supplementary_columns, supplementary_numeric : list of labels, optional
        Categorical and numeric columns that are related to the axes, but do not shape them.
    weight_type : {"sampling", "frequency"}, default "sampling"
        Survey weights, whose scale never matters, or numbers of repeats.

    Attributes
    ----------
    columns_ : Points
        The active categories, by (variable, category).
    supplementary_columns_ : Points or None
    variables_, supplementary_variables_ : DataFrame
        Eta squared: the share of an axis's variance that lies between a variable's categories.
    correlations_ : DataFrame
        Of the supplementary numeric columns with the axes.
    percentages_ : DataFrame
        Each axis's raw, Benzécri and Greenacre percentage.
    joint_explained_ratio_ : float or None
        Under "joint", the share of the association between variables that the kept axes explain together.

    Examples
    --------
    >>> import ordinate
    >>> mca = ordinate.MCA(method="adjusted", supplementary_columns=["sex", "edu"])
    >>> mca.fit(ordinate.datasets.load("wg93")).explained_variance_ratio_.round(3)
    array([0.449, 0.342])
    """

    _title = "Multiple correspondence analysis"
    _result_names = (
        *IndividualsModel._result_names, "supplementary_columns_", "variables_", "supplementary_variables_",
        "percentages_", "joint_explained_ratio_",
    )  # fmt: skip

    def __init__(
        self,
        n_components: int | None = 2,
        *,
        method: str = "indicator",
        missing: str = "category",
        passive: Any = None,
        min_frequency: float | None = None,
        unseen: str = "warn",
        supplementary_columns: Any = None,
        supplementary_numeric: Any = None,
        weight_type: str = "sampling",
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.missing = missing
        self.passive = passive
        self.min_frequency = min_frequency
        self.unseen = unseen
        self.supplementary_columns = supplementary_columns
        self.supplementary_numeric = supplementary_numeric
        self.weight_type = weight_type

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags

    def _check_parameters(self) -> None:
        super()._check_parameters()
        self._check_choice("method", METHODS)
        self._check_choice("missing", ("category", "passive"))
        if self.method == "joint" and self.n_components is None:
            raise ValueError('The axes of method="joint" depend on how many there are. Give n_components a number.')
        least = self.min_frequency
        is_valid = (
            isinstance(least, Real)
            and not isinstance(least, bool)
            and 0 <= least <= (np.inf if isinstance(least, Integral) else 1)
        )
        if least is not None and not is_valid:
            raise ValueError(f"min_frequency is a whole number of rows or a share from 0 to 1, not {quoted(least)}.")
        for pair in as_list(self.passive):
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise ValueError(f"passive is a list of (variable, category) pairs, but it holds {quoted(pair)}.")

    def _reading(self) -> Reading:
        return Reading("categories", tuple(as_list(self.supplementary_numeric)), self.weight_type)

    @property
    def _ignores_gaps(self) -> bool:
        return self.missing == "passive"

    def _has_square(self, batch: Batch) -> bool:
        self._require_joint_size(batch.encoding)
        return super()._has_square(batch)

    def _require_joint_size(self, encoding: Encoding) -> None:
        if self.method == "joint" and len(encoding.sources) > JOINT_LIMIT:
            raise ValueError(
                f'method="joint" takes up to {JOINT_LIMIT:,} categories, and there are {len(encoding.sources):,}. '
                'Use method="adjusted", which is close to it.'
            )

    def _active(self, encoding: Encoding) -> Mask:
        names = [*as_list(self.supplementary_columns), *as_list(self.supplementary_numeric)]
        return ~encoding.columns.mask(names, "supplementary_columns")

    def _burt(self, evidence: Evidence) -> Burt:
        encoding = evidence.census.encoding
        self._require_joint_size(encoding)
        included = evidence.varies & self._active(encoding)[encoding.sources]
        active = included & ~self._named_passive(encoding) & ~self._rare(evidence)
        burt = Burt(evidence.covariance, encoding.sources, included, active, self.n_components, evidence.error)
        if burt.questions < 2:
            raise ValueError(
                f"MCA needs at least two active variables that vary, but has {burt.questions} "
                f"(n_features={burt.questions}). Add some, or make fewer supplementary."
            )
        if not active.any():
            raise ValueError("Every category is passive. Lower min_frequency, or list fewer in passive.")
        return burt

    def _named_passive(self, encoding: Encoding) -> Mask:
        passive = np.zeros(len(encoding.sources), dtype=bool)
        variables = dict(
            zip(
                encoding.columns.index[encoding.categorical],
                zip(encoding.categorical, encoding.variables, strict=True),
                strict=True,
            )
        )
        gaps = [(name, MISSING) for name in variables] if self._ignores_gaps else []
        for name, level in [*as_list(self.passive), *gaps]:
            if name not in variables:
                raise ValueError(
                    f"passive names the variable {quoted(name)}, which the table lacks. {suggestion(name, variables)}"
                )
            source, variable = variables[name]
            if level in variable.levels:
                passive[np.flatnonzero(encoding.sources == source)[variable.levels.index(level)]] = True
            elif level != MISSING and level not in variable.declared:
                raise ValueError(
                    f"passive names {quoted(level)}, which {quoted(name)} lacks. {suggestion(level, variable.levels)}"
                )
        return passive

    def _rare(self, evidence: Evidence) -> Mask:
        sizes = evidence.census.by_column if isinstance(self.min_frequency, Integral) else evidence.covariance.centre
        return np.asarray(sizes < (self.min_frequency or 0) * (1 - 1e-12))

    def _axes(self, evidence: Evidence) -> Axes:
        return self._axes_of(self._burt(evidence))

    def _axes_of(self, burt: Burt) -> Axes:
        solution: Solution = getattr(burt, self.method)
        spectrum = solution.spectrum.oriented(self.n_components, burt.scale)
        principal = ratio(spectrum.vectors, np.sqrt(burt.masses)[:, None]) * np.sqrt(spectrum.leading)
        return Axes(spectrum, burt.scale, solution.inertias.sum(), principal)

    def _describe(self, evidence: Evidence) -> None:
        burt, encoding = self._burt(evidence), evidence.census.encoding
        axes, solution, needed = self._axes_of(burt), getattr(burt, self.method), self._active(encoding)
        found = Associations(evidence, axes)
        self._set_projection(evidence, axes, found.deviations, needed)
        roots, extra = np.sqrt(self.eigenvalues_), ~needed[encoding.sources]
        assert axes.categories is not None
        squared = ratio(solution.inertias, burt.masses)
        points = Points(encoding.labels, axes.categories, burt.masses, squared, roots, z_scores=found.test_values)
        self.columns_ = points.take(burt.active)
        self.supplementary_columns_ = self._supplementary(burt, found, extra & encoding.is_level)
        self.variables_ = found.by_variable(burt.counted)
        self.supplementary_variables_ = found.by_variable(extra & encoding.is_level)
        self.correlations_ = found.correlations(extra)
        self.percentages_ = self._percentages(burt)
        self.joint_explained_ratio_ = solution.joint_ratio
        if (passive := burt.counted & ~burt.active).any():
            self._notice(
                f"Passive, and so not shaping the axes: {listed(encoding.labels[passive], most=20)}.", warns=False
            )
        if not solution.has_converged:
            self._notice(
                f"Joint analysis did not converge in {JOINT_STEPS:,} steps, so its results are approximate. "
                'Ask for fewer axes, or use method="adjusted".'
            )

    def _supplementary(self, burt: Burt, found: Associations, which: Mask) -> Points | None:
        if not which.any():
            return None
        shares, roots = burt.covariance.centre * which, np.sqrt(self.eigenvalues_)
        if self.method == "indicator":
            principal, squared = found.means / roots, ratio(np.maximum(1 - shares, 0.0), shares)
        else:
            principal, squared = found.means, ratio(burt.squares, shares**2)
        labels = found.evidence.census.encoding.labels
        points = Points(labels, principal, shares / burt.questions, squared, roots, None, found.test_values)
        return points.take(which).as_supplementary()

    def _percentages(self, burt: Burt) -> pd.DataFrame:
        def percent(values: Vector, total: float) -> Vector:
            return 100 * ratio(np.pad(values, (0, self.n_components_))[: self.n_components_], total)

        raw = percent(burt.indicator.spectrum.values, burt.indicator.inertias.sum())
        benzecri = greenacre = np.full(self.n_components_, np.nan)
        if (
            self.method != "indicator"
            or isinstance(burt.covariance, StoredCovariance)
            or burt.indicator.spectrum.complete
        ):
            adjusted = burt.adjusted.spectrum
            greenacre = percent(adjusted.values, burt.adjusted.inertias.sum())
            benzecri = percent(adjusted.values, adjusted.values.sum()) if adjusted.complete else benzecri
        columns = {"raw %": raw, "Benzécri %": benzecri, "Greenacre %": greenacre}
        return pd.DataFrame(columns, index=dims(self.n_components_))

    def _description(self) -> list[str]:
        variables = counted(len(self.variables_), "active variable")
        categories = counted(len(self.columns_), "active category", "active categories")
        return [f"{self._rows_sentence()} by {variables} with {categories}. The method is {self.method}."]

    def _axes_section(self) -> Section:
        sentences = [
            f"The total inertia is {self.total_inertia_:.6g}. Raw percentages understate how much the map shows, "
            "Benzécri's overstate it, and Greenacre's are a cautious estimate."
        ]
        if self.joint_explained_ratio_ is not None:
            explained = f"{self.joint_explained_ratio_:.2%}"
            sentences.append(f"Joint axes are not nested: together they explain {explained} of the association.")
        if self.percentages_.isna().any(axis=None):
            sentences.append(
                "A dash is a figure that needs every eigenvalue, and is not computed for so large a table."
            )
        more = self.percentages_.drop(columns=["raw %"] if self.method == "indicator" else [])
        section = axes_section(self.eigenvalues_, self.explained_variance_ratio_, sentences, more)
        if self.method == "indicator" and section.table is not None:
            return Section(section.heading, section.sentences, section.table.rename(columns={"%": "raw %"}))
        return section

    def _tables(self) -> list[Section]:
        return [
            *table_section("Variables (eta squared)", self.variables_.iloc[:, :LISTED_AXES]),
            *points_section("Categories", self.columns_),
            *points_section("Supplementary categories", self.supplementary_columns_, contributes=False),
            *table_section(
                "Correlations of supplementary numbers with the axes", self.correlations_.iloc[:, :LISTED_AXES]
            ),
        ]
