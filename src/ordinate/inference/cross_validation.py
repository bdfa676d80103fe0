"""Supervised PCA with alpha chosen by cross-validation."""

import time
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import get_scorer

from ordinate.core.arrays import Matrix, Vector
from ordinate.core.progress import progress
from ordinate.core.tables import part
from ordinate.core.threads import own_threads, parallel_map
from ordinate.inference.draws import generator
from ordinate.inference.folds import Fold, classifier, folds
from ordinate.inputs.batches import Batch
from ordinate.inputs.partitions import gathered
from ordinate.models.individuals import Axes, Evidence
from ordinate.models.pair_axes import Problem
from ordinate.models.pair_model import PairModel
from ordinate.models.pair_space import Space
from ordinate.pairs.base import require_number
from ordinate.pairs.classes import Advanced

ALPHAS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)


class SupervisedPCACV(PairModel):
    """`SupervisedPCA(kind=alpha)`, with the alpha whose map best classifies rows that it has not seen.

    A map is judged by a classifier of the 5 nearest neighbours on it. In a large table these are found among
    4,000 of a fold's training rows, for 2,000 of its held-out rows; the axes always come from all.

    Parameters
    ----------
    n_components, geometry, categorical, unseen, weight_type
        As in `SupervisedPCA`.
    alphas : sequence of float, optional
        By default 17 values from 0 to 100. Of equal scores, the first wins.
    cv : int or scikit-learn splitter, default 5
        A number gives shuffled, stratified folds.
    scoring : str or callable, default "accuracy"
        A scikit-learn scorer, applied to the classifier.
    random_state : int, Generator or None, default 0

    Attributes
    ----------
    alpha_, best_score_ : float
    cv_results_ : dict of arrays
        By alpha: `alpha`, `mean_test_score`, `std_test_score`, `rank_test_score`, `split0_test_score`, ... and
        `mean_fit_time`. The other attributes are those of `SupervisedPCA`.

    Examples
    --------
    >>> import ordinate
    >>> X = ordinate.datasets.load("iris")
    >>> y = X.pop("Species")
    >>> ordinate.SupervisedPCACV().fit(X, y).best_score_ > 0.95
    True
    """

    def __init__(
        self,
        n_components: int | None = 2,
        *,
        alphas: Any = None,
        cv: Any = 5,
        scoring: Any = "accuracy",
        geometry: str = "euclidean",
        categorical: Any = None,
        unseen: str = "warn",
        weight_type: str = "sampling",
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.alphas = alphas
        self.cv = cv
        self.scoring = scoring
        self.geometry = geometry
        self.categorical = categorical
        self.unseen = unseen
        self.weight_type = weight_type
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Choose alpha, and find the axes of all rows with it."""
        self._check_parameters()
        batch = self._batch(gathered(X), gathered(y), gathered(sample_weight))
        self._require_classes(batch.classes)
        results = self._search(batch)
        with self._fitting():
            best = int(results["rank_test_score"].argmin())
            self.cv_results_ = results
            self.alpha_, self.best_score_ = float(results["alpha"][best]), float(results["mean_test_score"][best])
            self._solve(self._evidence(batch))
            self._set_columns(batch.encoding.columns)
        return self

    @property
    def _problem(self) -> Problem:
        return self._with_alpha(vars(self).get("alpha_", 1.0))

    def _with_alpha(self, alpha: float) -> Problem:
        return Problem(Advanced(alpha), None, 0.0, self.n_components)

    def _has_square(self, batch: Batch) -> bool:
        # Every alpha shares the route, so it is that of one with attraction.
        return self._with_alpha(1.0).has_square(batch)

    def _needs_all_rows(self) -> str:
        return "Cross-validation needs all the rows at once. Use fit, or SupervisedPCA(kind=alpha).partial_fit."

    def _grid(self) -> Vector:
        alphas = list(ALPHAS if self.alphas is None else np.ravel(self.alphas))
        for alpha in alphas or [None]:
            require_number("Each of alphas", alpha)
        return np.array(alphas, dtype=np.float64)

    def _search(self, batch: Batch) -> dict[str, Vector]:
        alphas, scorer = self._grid(), get_scorer(self.scoring or "accuracy")
        by_fold, started, scoring_time = [], time.perf_counter(), 0.0
        with own_threads():
            for fold in progress("Cross-validating", folds(self, batch, self.cv, generator(self.random_state))):
                axes = self._axes_by_alpha(fold.evidence, alphas)
                fitted = time.perf_counter()
                by_fold.append(self._scores_of(fold, axes, scorer))
                scoring_time += time.perf_counter() - fitted
        scores = np.array(by_fold)
        if np.isnan(scores).any():
            raise ValueError(
                "scoring gave NaN on some fold, so no alpha can be chosen. Use fewer folds or another score."
            )
        return {
            "alpha": alphas,
            "mean_test_score": scores.mean(axis=0),
            "std_test_score": scores.std(axis=0),
            "rank_test_score": rankdata(-scores.mean(axis=0).round(12), method="min"),
            "mean_fit_time": np.full(len(alphas), (time.perf_counter() - started - scoring_time) / scores.size),
        } | {f"split{at}_test_score": own for at, own in enumerate(scores)}

    def _axes_by_alpha(self, evidence: Evidence, alphas: Vector) -> list[Axes]:
        self._require_classes(evidence.census.labels)
        space = Space(evidence, self.geometry)
        return [self._with_alpha(alpha).solve(space) for alpha in alphas]

    def _scores_of(self, fold: Fold, axes: list[Axes], scorer: Callable[..., float]) -> list[float]:
        levels, codes = pd.Series(fold.batch.classes.levels).to_numpy(), fold.batch.sample.codes
        # Accuracy needs no labels, and classifiers are far quicker on codes.
        labels = codes if self.scoring in ("accuracy", None) else levels[codes]
        weights = part(fold.batch.given_weights, fold.judged)
        options = {} if weights is None else {"sample_weight": weights}

        def score(maps: tuple[Matrix, Matrix]) -> float:
            return scorer(classifier(maps[0], labels[fold.reference]), maps[1], labels[fold.judged], **options)

        return list(
            parallel_map(
                score, list(zip(fold.placed(fold.reference, axes), fold.placed(fold.judged, axes), strict=True))
            )
        )

    def _description(self) -> list[str]:
        choice = f"Cross-validation chose alpha {self.alpha_:g} from {len(self.cv_results_['alpha'])} values"
        return [*super()._description(), f"{choice}, with a mean score of {self.best_score_:.3f}."]
