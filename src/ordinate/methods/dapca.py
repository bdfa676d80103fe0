"""Domain adaptation PCA."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ordinate.data.categories import Variable
from ordinate.data.parameters import require_count
from ordinate.data.rows import Rows
from ordinate.data.schema import Schema
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.messages import DegenerateError, Option, Words, counted
from ordinate.methods.method import view
from ordinate.methods.pair_method import PairMethod
from ordinate.ordination.adaptation import Adaptation, Domains, has_target
from ordinate.ordination.criterion import Criterion
from ordinate.ordination.result import Ordination
from ordinate.ordination.span import Span
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.pairs.classes import Generalized, by_label
from ordinate.pairs.weights import require_number
from ordinate.resample.nulls import Null, Untestable
from ordinate.show.description import Description


@dataclass(repr=False, eq=False, kw_only=True)
class DAPCA(PairMethod):
    """Mirkes, Bac, Fouché, Stasenko, Zinovyev and Gorban's domain adaptation PCA.

    Labelled rows (the source) and rows whose label is missing (the target) share one map, on which the classes lie
    apart and each target row lies near labelled ones. With no target it is supervised PCA by the class terms alone.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. Neighbours are sought on all of them, so the first axis changes with their number.
    alpha : float, or dict by class, default 0
        The attraction inside a class.
    beta : float, default 0.9
        The repulsion between target rows, which keeps their own structure.
    gamma : float, default 0.4
        The attraction of a target row to its nearest labelled rows.
    delta : float, or dict by pair of classes, default 1
        The repulsion between two classes.
    n_neighbors : int, default 1
    max_iter : int, default 5
        How often the neighbours are found at most: first on all columns, and then on the latest axes.
    tca : float, default 0
        If positive, the attraction between the two domains' means, which replaces that of neighbours.
    geometry, categorical, unseen, missing, weight_type
        As in `SupervisedPCA`.

    Attributes
    ----------
    n_iter_ : int
        How often the axes were solved. The other attributes are those of `SupervisedPCA`.

    Examples
    --------
    >>> import ordinate
    >>> X = ordinate.datasets.load("iris")
    >>> y = X.pop("Species").where(X.index % 2 == 0)
    >>> ordinate.DAPCA().fit(X, y).classes_.tolist()
    ['setosa', 'versicolor', 'virginica']
    """

    alpha: Any = 0
    beta: float = 0.9
    gamma: float = 0.4
    delta: Any = 1
    n_neighbors: int = 1
    max_iter: int = 5
    tca: float = 0

    n_iter_ = view(lambda fit: fit.figures.get("n_iter", 1))

    def _criterion(self) -> Adaptation:
        kind = Domains(Generalized(self.alpha, self.delta), self.beta)
        return Adaptation(kind, None, 0.0, self.n_components, self.gamma, self.tca, self.n_neighbors, self.max_iter)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        for name in ("alpha", "beta", "gamma", "delta", "tca"):
            value = getattr(self, name)
            for number in (
                by_label(value).values() if hasattr(value, "items") and name in ("alpha", "delta") else [value]
            ):
                require_number(Option(name), number)
        for name in ("n_neighbors", "max_iter"):
            require_count(Option(name), getattr(self, name))

    def _schema(self) -> Schema:
        return replace(super()._schema(), has_unlabelled=True)

    def why_no_chunks(self) -> str:
        return "DAPCA looks for neighbours among all the rows at once. Use fit."

    def _require_classes(self, classes: Variable) -> None:
        if (count := len(classes.levels) - has_target(classes.levels)) < 2:
            raise DegenerateError.of(
                "The labelled rows have {}, and DAPCA needs at least two. Give more rows a label in {option:y}.",
                counted(count, "class", "classes"),
            )

    def _ordinate(self, triplet: Triplet, criterion: Criterion | None = None) -> Ordination:
        fit = super()._ordinate(triplet, criterion)
        if not has_target(triplet.sums.classes.levels):
            return fit
        return fit.adding(figures={"classes": np.array(triplet.sums.classes.levels[:-1], dtype=object)})

    def _between_classes(self, span: Span, axes: Axes, means: Matrix, variances: Vector) -> Vector:
        """Among the labelled rows."""
        cloud, count = span.cloud, len(means) - has_target(span.triplet.sums.classes.levels)
        rows, sizes = np.flatnonzero(cloud.codes < count), cloud.classes.sizes[:count]
        centre = np.average(means[:count], axis=0, weights=sizes)
        scores = cloud.table.take(rows).times(cloud.centre, axes.coefficients) - centre
        spread = np.average(scores**2, axis=0, weights=None if cloud.weights is None else cloud.weights[rows])
        return ratio(np.average((means[:count] - centre) ** 2, axis=0, weights=sizes), spread)

    def _settings(self, criterion: Criterion, sums: Sums, classes: Any) -> tuple[Words, ...]:
        count = len(classes) - has_target(sums.classes.levels)
        size, _, *types = super()._settings(criterion, sums, classes[:count])
        if count == len(classes):
            return (
                size,
                f"Every row has a label, so only the classes shape the map, in the {self.geometry} geometry.",
                *types,
            )
        unlabelled = counted(sums.by_class[0, -1], "row")
        pull = (
            "their mean is drawn to the labelled rows'"
            if self.tca
            else f"each is drawn to its {counted(self.n_neighbors, 'nearest labelled row')}"
        )
        target = f"The target is the {unlabelled} with no label: {pull}, in the {self.geometry} geometry."
        return size, target, "How well the map classes them cannot be known without some of their labels.", *types

    def _null(self, rows: Rows, units: str) -> Null:
        if has_target(rows.classes.levels):
            return Untestable("a shuffle of the labels would also mix the two domains")
        return super()._null(rows, units)

    def description(self) -> Description:
        return replace(super().description(), title="Domain adaptation PCA")
