"""Factor analysis of mixed data."""

from typing import Any

import pandas as pd
from sklearn.utils import Tags

from ordinate.core.arrays import Mask
from ordinate.core.notices import counted
from ordinate.inputs.batches import Reading
from ordinate.inputs.frames import as_list
from ordinate.models.associations import Associations
from ordinate.models.geometries import column_types, scale_in
from ordinate.models.individuals import Axes, Evidence, IndividualsModel
from ordinate.results.sections import LISTED_AXES, axes_section, points_section, table_section
from ordinate.results.summary import Section


class FAMD(IndividualsModel):
    """Factor analysis of mixed data: a map of rows that have both numbers and categories.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. None keeps all that exist.
    categorical : list of labels, optional
        Columns of numbers that are codes. Text, booleans and categoricals always are categories.
    unseen : {"warn", "error"}, default "warn"
        What `transform` does about a new category. With a warning, it counts as the average answer.
    supplementary_columns : list of labels, optional
        Columns of either type that are related to the axes, but do not shape them.
    weight_type : {"sampling", "frequency"}, default "sampling"
        Survey weights, whose scale never matters, or numbers of repeats.

    Attributes
    ----------
    columns_ : Points
        The categories, each at the mean of its rows.
    supplementary_columns_ : Points or None
    variables_, supplementary_variables_ : DataFrame
        r squared for a numeric variable, eta squared for a categorical one.
    correlations_ : DataFrame
        Of the numeric columns, supplementary ones too, with the axes.

    Examples
    --------
    >>> import ordinate
    >>> ordinate.FAMD().fit(ordinate.datasets.load("iris")).eigenvalues_.round(3)
    array([3.87 , 1.342])
    """

    _title = "Factor analysis of mixed data"
    _result_names = (
        *IndividualsModel._result_names, "supplementary_columns_", "variables_", "supplementary_variables_", "_types"
    )  # fmt: skip

    variables_: pd.DataFrame

    def __init__(
        self,
        n_components: int | None = 2,
        *,
        categorical: Any = None,
        unseen: str = "warn",
        supplementary_columns: Any = None,
        weight_type: str = "sampling",
    ) -> None:
        self.n_components = n_components
        self.categorical = categorical
        self.unseen = unseen
        self.supplementary_columns = supplementary_columns
        self.weight_type = weight_type

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _reading(self) -> Reading:
        return Reading("mixed", tuple(as_list(self.categorical)), self.weight_type)

    def _active(self, evidence: Evidence) -> Mask:
        return ~evidence.census.encoding.columns.mask(self.supplementary_columns, "supplementary_columns")

    def _axes(self, evidence: Evidence) -> Axes:
        scale = scale_in("mixed", evidence) * self._active(evidence)[evidence.census.encoding.sources]
        if not scale.any():
            raise ValueError("No active column varies. Make fewer columns supplementary.")
        spectrum = evidence.covariance.spectrum(scale, self.n_components)
        spectrum = spectrum.above(evidence.error * max(spectrum.values[0], 1.0)).oriented(self.n_components)
        category_means = spectrum.vectors * spectrum.leading * scale[:, None]
        return Axes(spectrum, scale, float(evidence.covariance.variances @ scale**2), category_means)

    def _describe(self, evidence: Evidence) -> None:
        axes, encoding, needed = self._axes(evidence), evidence.census.encoding, self._active(evidence)
        found = Associations(evidence, axes)
        self._set_projection(evidence, axes, found.deviations, needed)
        active, extra, categories = axes.scale > 0, ~needed[encoding.sources], found.categories()
        self.columns_ = categories.take(active & encoding.is_level)
        self.supplementary_columns_ = (
            categories.take(extra & encoding.is_level).as_supplementary() if (extra & encoding.is_level).any() else None
        )
        self.variables_, self.supplementary_variables_ = found.by_variable(active), found.by_variable(extra)
        self.correlations_ = found.correlations(active | extra)
        self._types = column_types(evidence)

    def _description(self) -> list[str]:
        return [f"{self._rows_sentence()} by {counted(len(self.variables_), 'active variable')}.", self._types]

    def _axes_section(self) -> Section:
        sentences = [f"The total inertia is {self.total_inertia_:.6g}."]
        return axes_section(self.eigenvalues_, self.explained_variance_ratio_, sentences)

    def _tables(self) -> list[Section]:
        return [
            *table_section("Variables (r squared or eta squared)", self.variables_.iloc[:, :LISTED_AXES]),
            *table_section("Correlations with the axes", self.correlations_.iloc[:, :LISTED_AXES]),
            *points_section("Categories", self.columns_),
            *points_section("Supplementary categories", self.supplementary_columns_, contributes=False),
        ]
