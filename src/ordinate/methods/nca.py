"""Neighbourhood components analysis."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ordinate.data.categories import Variable
from ordinate.data.partitions import gathered
from ordinate.data.rows import Rows
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import ratio
from ordinate.linalg.threads import own_threads
from ordinate.messages import DegenerateError, InputError, Notice, Words, counted, quoted
from ordinate.methods.method import view
from ordinate.methods.neighbourhood_criterion import MOST_ROWS, Neighbourhoods, individuals
from ordinate.methods.pair_method import PairMethod, of_unit_length, refuse_quantity
from ordinate.ordination.criterion import Criterion
from ordinate.ordination.points import Points, axis_name
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.pairs.classes import BetweenClasses
from ordinate.resample.accuracy import MOST_PAIRWISE_ROWS, Accuracy, accuracy_section
from ordinate.resample.draws import generator
from ordinate.show.description import Description
from ordinate.show.summary import Section, Summary

_COLLAPSED = 0.05
"""An axis with less than this share of the widest one's deviation hardly changes any row's neighbours."""
_TOO_FEW_ROWS = (
    "The classes are not told apart: there are too few rows or clusters to hold any out, and the map alone shows "
    "nothing, since it can draw even random labels apart."
)


@dataclass(repr=False, eq=False, kw_only=True)
class NCA(PairMethod):
    """Neighbourhood components analysis: the linear map on which a row's neighbours are of its own class.

    It starts from shrunken discriminant axes, and learns which pairs of rows to draw together and which to part. It
    can draw even random labels apart, so `fit` also refits it five times without a fifth of the rows. The summary and
    the map begin with how well those rows were classed.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. They are learnt together, so the first changes with their number.
    geometry : {"standardized", "euclidean", "chi2", "mixed"}, default "standardized"
    categorical, unseen, missing, weight_type
        As in `SupervisedPCA`.
    random_state : int, Generator or None, default 0
        The seed of the folds, and of the rows that are drawn from a large table.

    Attributes
    ----------
    components_ : ndarray
        One axis a row. A row x lies at ((x - mean_) * scale_) @ components_.T. The axes are neither of unit length
        nor at right angles.
    eigenvalues_ : ndarray
        The variance of the class means along each axis. `total_inertia_` is the variance of the rows on the map.
    balanced_accuracy_ : float
        The mean of the classes' recalls among held-out rows, or NaN if none could be held out.
    told_apart_ : bool
        Whether that is clearly above chance.
    shrinkage_ : float
        How far the covariance within classes was moved towards a sphere. The other attributes are those of
        `SupervisedPCA`.

    Examples
    --------
    >>> import ordinate
    >>> X = ordinate.datasets.load("iris")
    >>> y = X.pop("Species")
    >>> model = ordinate.NCA().fit(X, y)
    >>> model.told_apart_, model.balanced_accuracy_ > 0.9
    (True, True)
    """

    geometry: str = "standardized"
    random_state: Any = 0

    balanced_accuracy_ = view(lambda fit: fit.figures["balanced_accuracy"])
    told_apart_ = view(lambda fit: fit.figures["told_apart"])
    shrinkage_ = view(lambda fit: fit.figures["shrinkage"])

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the axes, and judge them on held-out rows.

        Rows with one label in `groups` are held out together, and do not count as each other's neighbours.
        """
        self._check_parameters()
        if y is None:
            raise InputError("NCA requires y to be passed, but the target y is None. Pass the class of each row.")
        rows = self._grouped_rows(*map(gathered, (X, y, sample_weight, groups)))
        refuse_quantity(rows.classes, rows.individuals)
        # Folds are fitted side by side, so they share a seed and not a generator.
        criterion = replace(self._criterion(), seed=int(generator(self.random_state).integers(2**31)))

        def ordinate(triplet: Triplet) -> Ordination:
            return self._judged(self._ordinate(triplet, criterion), rows, criterion)

        with own_threads():
            self._solve(self._triplet(rows := self._completed(rows)), ordinate)
        return self

    def grouping(self, clusters: Any) -> dict[str, Any]:
        return {"groups": clusters}

    def why_no_chunks(self) -> str:
        return "NCA looks for neighbours among all the rows at once, so partial_fit has no meaning for it. Use fit."

    def _criterion(self) -> Neighbourhoods:
        return Neighbourhoods(BetweenClasses(), None, 0.0, self.n_components)

    def _require_classes(self, classes: Variable) -> None:
        if len(classes.levels) < 2:
            template = "{option:y} has one class, {}, and NCA needs at least two. Without classes, use PCA."
            raise DegenerateError.of(template, quoted(classes.levels[0]))

    def _ordinate(self, triplet: Triplet, criterion: Criterion | None = None) -> Ordination:
        fit = super()._ordinate(triplet, criterion)
        columns = replace(fit.points["columns"], shares=of_unit_length(fit.projection.vectors) ** 2)
        return fit.adding(_collapsed_axes(fit), points={"columns": columns})

    def _judged(self, fit: Ordination, rows: Rows, criterion: Neighbourhoods) -> Ordination:
        """Add the verdict. Each fold repeats the whole fit, from the columns' scales to the choice of shrinkage."""
        random = generator(criterion.seed)
        sample, drawn = individuals(rows, MOST_PAIRWISE_ROWS, random)
        sample = replace(sample, frame=rows.frame.take(drawn))
        figures = {"balanced_accuracy": np.nan, "chance": 1 / len(rows.classes.levels), "told_apart": False}
        details: dict[str, Any] = {"headline": _TOO_FEW_ROWS, "verdict": ()}
        with suppress(DegenerateError):
            found = Accuracy.of(fit.projection, sample, criterion, lambda one: criterion.solve(self._span(one)), random)
            held_out = found.held_out
            figures = {"balanced_accuracy": held_out.balanced, "chance": held_out.chance}
            figures["told_apart"] = held_out.beats_chance
            details = {"headline": found.headline(), "verdict": found.sentences()}
        return fit.adding(
            figures=figures, details=details | {"seed": criterion.seed, "has_clusters": bool(rows.design)}
        )

    def _settings(self, criterion: Criterion, sums: Sums, classes: Any) -> tuple[Words, ...]:
        size, _, *types = super()._settings(criterion, sums, classes)
        drawn = f" from about {MOST_ROWS:,} rows, drawn by class" * (sums.size.individuals > MOST_ROWS)
        return size, f"The axes are learnt in the {self.geometry} geometry{drawn}.", *types

    def description(self) -> Description:
        fit, usual = self.ordination_, super().description()
        sentences = [fit.details["headline"], *fit.details["settings"]]
        if fit.figures["is_reduced"]:
            sentences.append("The table is large both ways, so they mix only its class means and strongest directions.")
        on_axes = [
            "An axis's eigenvalue is the variance of the class means along it. Percentages are of the variance of the "
            f"rows on the map, {fit.total:.6g}."
        ]
        if (classes := len(self.classes_)) <= fit.count:
            on_axes.append(
                f"The means of {classes} classes differ along {counted(classes - 1, 'axis', 'axes')} at most. Along "
                "a later one the classes can still differ in spread or shape."
            )
        title = "Neighbourhood components" if self.told_apart_ else "Classes not told apart: neighbourhood components"
        return replace(
            usual, title=title, sentences=sentences, whole="variance on the map", axis_sentences=on_axes,
            remarks=[fit.details["headline"]],
        )  # fmt: skip

    def summary(self) -> Summary:
        usual = super().summary()
        return replace(usual, sections=(usual.sections[0], *self.verdict(None, None), *usual.sections[1:]))

    def verdict(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> list[Section]:
        """Give the held-out accuracy that `fit` found, whichever rows are shown."""
        self._require_same_clusters(groups)
        details = self.ordination_.details
        return [accuracy_section(details["verdict"], details["headline"], self.told_apart_)]

    def cautions(self, X: Any, y: Any, sample_weight: Any, groups: Any, verdict: Sequence[Section] = ()) -> list[Words]:
        self._require_same_clusters(groups)
        return []  # Every caption begins with the verdict already.

    def _require_same_clusters(self, groups: Any) -> None:
        if groups is not None and not self.ordination_.details["has_clusters"]:
            raise InputError(
                "The model was fitted without groups, so its held-out accuracy takes the rows to be independent and "
                "may be far too high. Pass groups to fit too."
            )

    def row_points(self, X: Any, sample_weight: Any = None) -> Points:
        """Place any rows. A row's cos2 sum to its squared cosine with the space of the axes, however long these are."""
        points, vectors = super().row_points(X, sample_weight), self.ordination_.projection.vectors
        on_map = points.coordinates
        inside = ((on_map @ np.linalg.pinv(np.linalg.qr(vectors, mode="r"))) ** 2).sum(axis=1)
        return replace(points, squared_distances=points.squared_distances * ratio((on_map**2).sum(axis=1), inside))

    def _axes(self, triplet: Triplet) -> Axes:
        """Resampling compares directions, so here the axes have unit length."""
        axes = replace(self._criterion(), seed=self.ordination_.details["seed"]).solve(self._span(triplet))
        return replace(axes, vectors=of_unit_length(axes.vectors))


def _collapsed_axes(fit: Ordination) -> Iterator[Notice]:
    deviations = fit.projection.deviations
    if len(flat := np.flatnonzero(deviations < _COLLAPSED * deviations.max())):
        template = "The map has all but collapsed along {}{}, which did not help to tell the classes apart."
        more = f" and {counted(len(flat) - 1, 'later axis', 'later axes')}" * (len(flat) > 1)
        yield Notice.of("collapsed_axes", template, axis_name(int(flat[0])), more)
