"""Multiple correspondence analysis of a survey."""

from collections.abc import Hashable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.categories import MISSING
from ordinate.data.encoding import Encoding
from ordinate.data.parameters import as_list, require_frequency
from ordinate.data.rows import Rows
from ordinate.data.schema import Schema
from ordinate.linalg.arrays import Mask, Vector, ratio
from ordinate.linalg.burt import JOINT_LIMIT, JOINT_STEPS, Burt, BurtAxes
from ordinate.messages import (
    DegenerateError,
    InputError,
    Notice,
    Phrase,
    counted,
    named,
    quoted,
    require_choice,
    require_known,
    suggestion,
)
from ordinate.methods.individuals import IndividualsMethod
from ordinate.methods.method import view
from ordinate.ordination.associations import Associations
from ordinate.ordination.notices import dominant_gaps
from ordinate.ordination.points import Points, dims
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.resample.nulls import JointAxes, Null
from ordinate.show.description import Description

_HEADINGS = {
    "variables": "Variables (eta squared)",
    "columns": "Categories",
    "supplementary_columns": "Supplementary categories",
    "correlations": "Correlations of supplementary numbers with the axes",
}


@dataclass(repr=False, eq=False, kw_only=True)
class MCA(IndividualsMethod):
    """Multiple correspondence analysis: a map of a survey's answers and respondents.

    Every column is categorical, whatever its dtype, unless `supplementary_numeric` names it.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. None keeps all that exist.
    method : {"indicator", "burt", "adjusted", "joint"}, default "indicator"
        The table whose inertia is analysed. "adjusted" is Greenacre's, and gives the fairest percentages.
    missing : {"auto", "category", "passive"}, default "auto"
        A missing answer is the category "(missing)", which shapes the axes or does not. Under "auto" it does, unless
        such categories would make over half of the first or second axis, as respondents who broke off can.
    passive : list of (variable, category), or of answers, optional
        Categories that do not shape the axes, as in specific MCA. An answer alone is so in any column that has it.
    min_frequency : int or float, optional
        Categories with fewer rows (an integer) or a smaller weighted share (a float) turn passive.
    unseen : {"warn", "error"}, default "warn"
        What `transform` does about a new category. With a warning, it counts as the average answer.
    supplementary_columns, supplementary_numeric : list of labels, optional
        Categorical and numeric columns that are related to the axes, but do not shape them.
    categorical : list of labels, optional
        Columns to analyse though most of their values differ. Others like that are refused, as they may hold names.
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

    method: str = "indicator"
    passive: Any = None
    min_frequency: float | None = None
    unseen: str = "warn"
    supplementary_columns: Any = None
    supplementary_numeric: Any = None
    categorical: Any = None

    _MISSING_CHOICES = ("auto", "category", "passive")

    percentages_ = view(lambda fit: fit.axis_figures)
    joint_explained_ratio_ = view(lambda fit: fit.figures["joint_explained_ratio"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        tags.input_tags.sparse = False
        return tags

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_choice("method", self.method, Burt.METHODS)
        if self.method == "joint" and self.n_components is None:
            raise InputError.of(
                "The axes of {option:method=joint} depend on how many there are. Give {option:n_components} a number."
            )
        require_frequency(self.min_frequency)
        for pair in as_list(self.passive):
            if len(pair) != 2 if isinstance(pair, tuple | list) else not isinstance(pair, Hashable):
                raise InputError(f"passive lists answers, or (variable, category) pairs, but it holds {quoted(pair)}.")

    def _schema(self) -> Schema:
        return Schema("categories", (), self.weight_type, supplementary=tuple(as_list(self.supplementary_numeric)))

    def _active(self, encoding: Encoding) -> Mask:
        return super()._active(encoding) & ~encoding.columns.mask(self.supplementary_numeric, "supplementary_numeric")

    def _check_columns(self, encoding: Encoding, individuals: float) -> None:
        super()._check_columns(encoding, individuals)
        encoding.columns.mask(self.categorical, "categorical")
        if self.method == "joint" and len(encoding.sources) > JOINT_LIMIT:
            raise InputError.of(
                "{option:method=joint} takes up to {:,} categories, and there are {:,}. Use {option:method=adjusted}, "
                "which is close to it.",
                JOINT_LIMIT,
                len(encoding.sources),
            )

    def _burt(self, triplet: Triplet, passive_gaps: bool) -> Burt:
        encoding = triplet.sums.encoding
        sizes = triplet.sums.by_column[0] if isinstance(self.min_frequency, Integral) else triplet.covariance.centre
        included = triplet.varies & self._active(encoding)[encoding.sources]
        active = included & ~self._named_passive(encoding) & (sizes >= (self.min_frequency or 0) * (1 - 1e-12))
        if passive_gaps:
            active &= ~encoding.gaps(ticks_too=self.missing == "passive")
        burt = Burt(triplet.covariance, encoding.sources, included, active, self.n_components, triplet.error)
        if burt.questions < 2:
            raise DegenerateError.of(
                "MCA needs at least two active variables that vary, but has {}{}. Add some, or make fewer "
                "supplementary.",
                burt.questions,
                Phrase(f" (n_features={burt.questions})"),
            )
        if not active.any():
            raise DegenerateError.of(
                "Every category is passive. Lower {option:min_frequency}, or list fewer in {option:passive}."
            )
        return burt

    def _named_passive(self, encoding: Encoding) -> Mask:
        passive = np.zeros(len(encoding.sources), dtype=bool)
        if self.passive is None:
            return passive
        places = {variable.name: at for at, variable in enumerate(encoding.variables)}
        for name, level in _pairs(as_list(self.passive), encoding):
            require_known("passive", [name], places, "the table lacks")
            source, variable = encoding.categorical[places[name]], encoding.variables[places[name]]
            if level in variable.levels:
                passive[np.flatnonzero(encoding.sources == source)[variable.levels.index(level)]] = True
            elif level != MISSING and level not in variable.declared:
                require_known("passive", [level], variable.levels, f"{quoted(name)} lacks")
        return passive

    def _axes(self, triplet: Triplet) -> Axes:
        return self._axes_of(triplet, self._burt(triplet, self.ordination_.projection.ignores_gaps))

    def _axes_of(self, triplet: Triplet, burt: Burt) -> Axes:
        solved = burt.by(self.method)
        spectrum, scaled = solved.spectrum.oriented(self.n_components, burt.scale), triplet.rescaled(burt.scale)
        stretch = 1 / np.sqrt(spectrum.leading) if self.method == "indicator" else 1.0
        return Axes(scaled, spectrum.values, spectrum.vectors, solved.inertias.sum(), True, stretch)

    def _null(self, rows: Rows, units: str) -> Null:
        if self.method != "joint":
            return super()._null(rows, units)
        return JointAxes(rows, copy(self).set_params(method="indicator", n_components=1)._axes)

    def _ordinate(self, triplet: Triplet) -> Ordination:
        burt, encoding, notices = self._burt(triplet, self.missing == "passive"), triplet.sums.encoding, []
        if self.missing == "auto" and (gaps := encoding.gaps() & burt.active).any():
            spectrum = replace(burt, count=2).indicator.spectrum
            if notices := dominant_gaps(spectrum.vectors[gaps, :2], "are passive"):
                burt = self._burt(triplet, passive_gaps=True)
        axes, solved, needed = self._axes_of(triplet, burt), burt.by(self.method), self._active(encoding)
        found, extra, roots = Associations(axes), ~needed[encoding.sources], np.sqrt(axes.eigenvalues)
        squared = ratio(solved.inertias, burt.masses)
        principal = axes.column_coordinates
        categories = Points(encoding.labels, principal, burt.masses, squared, roots, z_scores=found.test_values)
        points, others = {"columns": categories.take(burt.active)}, extra & encoding.is_level
        if others.any():
            points["supplementary_columns"] = self._supplementary(burt, found).take(others).as_supplementary()
        fit = found.ordination(self.n_components, needed).adding(
            [*notices, *_notices(burt, solved, encoding)],
            points=points,
            tables={"variables": found.by_variable(burt.counted), "supplementary_variables": found.by_variable(others)},
            signed_tables={"correlations": found.correlations(extra)},
            figures={"joint_explained_ratio": solved.joint_ratio},
            details={"method": self.method},
        )
        has_all = self.method != "indicator" or bool(triplet.sums.moments) or burt.indicator.spectrum.complete
        projection = replace(fit.projection, ignores_gaps=self.missing == "passive" or bool(notices))
        return replace(fit, projection=projection, axis_figures=_percentages(burt, fit.count, has_all))

    def _supplementary(self, burt: Burt, found: Associations) -> Points:
        shares, roots = found.shares, np.sqrt(found.axes.eigenvalues)
        squared = (
            ratio(np.maximum(1 - shares, 0.0), shares) if self.method == "indicator" else ratio(burt.squares, shares**2)
        )
        principal, masses = found.means * found.axes.supplementary_stretch, shares / burt.questions
        return Points(found.encoding.labels, principal, masses, squared, roots, z_scores=found.test_values)

    def description(self) -> Description:
        fit, percentages, joint = self.ordination_, self.percentages_, self.joint_explained_ratio_
        method, variables = fit.details["method"], counted(len(self.variables_), "active variable")
        categories = counted(len(self.columns_), "active category", "active categories")
        sentences = [
            f"The total inertia is {fit.total:.6g}. Raw percentages understate how much the map shows, "
            "Benzécri's overstate it, and Greenacre's are a cautious estimate."
        ]
        not_nested = "Joint axes are not nested: together they explain {:.{}%} of the association."
        if joint is not None:
            sentences.append(not_nested.format(joint, 2))
        if percentages.isna().any(axis=None):
            sentences.append(
                "A dash is a figure that needs every eigenvalue, and is not computed for so large a table."
            )
        is_raw = method == "indicator"
        return Description(
            "Multiple correspondence analysis",
            [f"{fit.size} by {variables} with {categories}. The method is {method}."],
            _HEADINGS,
            whole="adjusted inertia" if method == "adjusted" else "inertia",
            percent_heading="raw %" if is_raw else "%",
            axis_sentences=sentences,
            axis_columns=percentages.drop(columns=["raw %"] if is_raw else []),
            axis_titles=list(map(_title, 100 * fit.ratios, percentages["Greenacre %"])) if is_raw else (),
            remarks=[] if joint is None else [not_nested.format(joint, 1)],
        )


def _pairs(passive: list[Any], encoding: Encoding) -> Iterator[tuple[Hashable, Hashable]]:
    """List the passive categories. An answer that comes alone is paired with each variable that has it."""
    known = {variable.name: (*variable.levels, *variable.declared) for variable in encoding.variables}
    for given in passive:
        if isinstance(given, tuple | list):
            yield given[0], given[1]
        elif names := [name for name, levels in known.items() if given in levels]:
            yield from ((name, given) for name in names)
        elif given != MISSING:
            hint = suggestion(given, dict.fromkeys(level for levels in known.values() for level in levels))
            if given in known:
                hint = "To name a variable's category, give a list of (variable, category) pairs."
            raise InputError.of("{option:passive} names the answer {}, which no column has. {}", quoted(given), hint)


def _title(raw: float, adjusted: float) -> str:
    return f"{raw:.1f}% of inertia, {adjusted:.1f}% adjusted" if adjusted > 0 else f"{raw:.1f}% of inertia"


def _notices(burt: Burt, solved: BurtAxes, encoding: Encoding) -> Iterator[Notice]:
    if len(passive := encoding.labels[burt.counted & ~burt.active]):
        yield Notice.of("passive", "Passive, and so not shaping the axes: {}.", named(passive, most=20))
    if not solved.has_converged:
        template = (
            "Joint analysis did not converge in {:,} steps, so its results are approximate. Ask for fewer axes, or "
            "use {option:method=adjusted}."
        )
        yield Notice.of("not_converged", template, JOINT_STEPS, warns=True)


def _percentages(burt: Burt, count: int, with_adjusted: bool) -> pd.DataFrame:
    def percent(values: Vector, total: float) -> Vector:
        return 100 * ratio(np.pad(values, (0, count))[:count], total)

    raw = percent(burt.indicator.spectrum.values, burt.indicator.inertias.sum())
    benzecri = greenacre = np.full(count, np.nan)
    if with_adjusted:
        adjusted = burt.adjusted.spectrum
        greenacre = percent(adjusted.values, burt.adjusted.inertias.sum())
        benzecri = percent(adjusted.values, adjusted.values.sum()) if adjusted.complete else benzecri
    return pd.DataFrame({"raw %": raw, "Benzécri %": benzecri, "Greenacre %": greenacre}, index=dims(count))
