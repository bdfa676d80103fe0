"""Factor analysis of mixed data."""

from dataclasses import dataclass
from typing import Any

from ordinate.messages import counted
from ordinate.methods.individuals import IndividualsMethod
from ordinate.show.description import MIXED_HEADINGS, Description


@dataclass(repr=False, eq=False, kw_only=True)
class FAMD(IndividualsMethod):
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
    missing : {"auto", "category", "impute"}, default "auto"
        Under "category" a missing answer is the category "(missing)", and a missing number is an error. "auto" imputes
        all gaps if a number is missing, or if "(missing)" would make over half of the first or second axis.
    rotation : {None, "varimax", "varimax_kaiser"}, default None
        Turn the kept axes so that each goes with few variables. `eigenvalues_` are then the rotated variances.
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

    categorical: Any = None
    unseen: str = "warn"
    supplementary_columns: Any = None
    rotation: str | None = None

    def description(self) -> Description:
        fit = self.ordination_
        sentences = [f"{fit.size} by {counted(len(self.variables_), 'active variable')}.", fit.details["types"]]
        sentences += self._rotation_remarks()
        return Description("Factor analysis of mixed data", sentences, MIXED_HEADINGS)
