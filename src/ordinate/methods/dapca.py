"""Domain adaptation PCA."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ordinate.data.categories import Variable
from ordinate.data.parameters import require_count, require_number
from ordinate.data.rows import Rows
from ordinate.data.schema import Schema
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Matrix, Vector, ratio
from ordinate.linalg.tables import part
from ordinate.messages import DegenerateError, Option, Words, counted
from ordinate.methods.method import view
from ordinate.methods.pair_method import PairMethod
from ordinate.ordination.adaptation import Adaptation, Domains, has_target
from ordinate.ordination.criterion import Criterion
from ordinate.ordination.span import Span
from ordinate.ordination.triplet import Axes
from ordinate.pairs.classes import Generalized, require_numbers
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
        require_numbers(Option("alpha"), self.alpha)
        require_number(Option("beta"), self.beta)
        require_number(Option("gamma"), self.gamma)
        require_numbers(Option("delta"), self.delta)
        require_number(Option("tca"), self.tca)
        require_count(Option("n_neighbors"), self.n_neighbors)
        require_count(Option("max_iter"), self.max_iter)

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

    def _class_labels(self, levels: tuple[Hashable, ...]) -> Vector:
        return np.array(levels[:-1], dtype=object) if has_target(levels) else super()._class_labels(levels)

    def _between_classes(self, span: Span, axes: Axes, means: Matrix, variances: Vector) -> Vector:
        """Compute eta squared among the labelled rows alone."""
        scaled, count = span.scaled_rows, len(means) - has_target(span.triplet.sums.classes.levels)
        rows, sizes = np.flatnonzero(scaled.codes < count), scaled.classes.sizes[:count]
        centre = np.average(means[:count], axis=0, weights=sizes)
        scores = scaled.table.take(rows).times(scaled.centre, axes.coefficients) - centre
        variances = np.average(scores**2, axis=0, weights=part(scaled.weights, rows))
        return ratio(np.average((means[:count] - centre) ** 2, axis=0, weights=sizes), variances)

    def _settings(self, criterion: Criterion, sums: Sums, classes: Any) -> tuple[Words, ...]:
        size, _, *types = super()._settings(criterion, sums, classes)
        geometry = f"in the {self.geometry} geometry"
        if not has_target(sums.classes.levels):
            return size, f"Every row has a label, so only the classes shape the map, {geometry}.", *types
        neighbours = counted(self.n_neighbors, "nearest labelled row")
        pull = "their mean is drawn to the labelled rows'" if self.tca else f"each is drawn to its {neighbours}"
        target = f"The target is the {counted(sums.by_class[0, -1], 'row')} with no label: {pull}, {geometry}."
        return size, target, "How well the map classes them cannot be known without some of their labels.", *types

    def _null(self, rows: Rows, units: str) -> Null:
        if has_target(rows.classes.levels):
            return Untestable("a permutation of the labels would also mix the two domains")
        return super()._null(rows, units)

    def description(self) -> Description:
        return replace(super().description(), title="Domain adaptation PCA")
