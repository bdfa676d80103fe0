"""Supervised PCA with alpha chosen by cross-validation."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import get_scorer

from ordinate.data.parameters import require_number
from ordinate.data.partitions import gathered
from ordinate.data.rows import Rows
from ordinate.linalg.arrays import Matrix, Vector
from ordinate.linalg.tables import part
from ordinate.linalg.threads import own_threads, parallel_map
from ordinate.messages import InputError
from ordinate.methods.method import view
from ordinate.methods.pair_method import PairMethod, refuse_quantity
from ordinate.ordination.criterion import Criterion
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.pairs.classes import Advanced
from ordinate.progress import progress
from ordinate.resample.draws import generator
from ordinate.resample.folds import Fold, classifier, folds
from ordinate.show.description import Description
from ordinate.show.summary import Section

ALPHAS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)


@dataclass(repr=False, eq=False, kw_only=True)
class SupervisedPCACV(PairMethod):
    """`SupervisedPCA(kind=alpha)`, with the alpha whose map best classifies rows that it has not seen.

    A map is judged by a classifier of the 5 nearest neighbours on it. In a large table these are found among
    4,000 of a fold's training rows, for 2,000 of its held-out rows; the axes always come from all.

    Parameters
    ----------
    n_components, geometry, categorical, unseen, missing, weight_type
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

    alphas: Any = None
    cv: Any = 5
    scoring: Any = "accuracy"
    random_state: Any = 0

    alpha_ = view(lambda fit: fit.figures["alpha"])
    best_score_ = view(lambda fit: fit.details["best_score"])
    cv_results_ = view(lambda fit: fit.details["cv_results"])

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose alpha, and find the axes of all rows with it. Rows with one label in `groups` share a fold."""
        self._check_parameters()
        X, y, sample_weight, groups = map(gathered, (X, y, sample_weight, groups))
        rows = self._grouped_rows(X, y, sample_weight, groups)
        refuse_quantity(rows.classes, rows.individuals)
        self._require_classes(rows.classes)
        results = self._search(rows := self._completed(rows))
        best = int(results["rank_test_score"].argmin())
        alpha, score = float(results["alpha"][best]), float(results["mean_test_score"][best])

        def ordinate(triplet: Triplet) -> Ordination:
            fit = self._ordinate(triplet, self._with_alpha(alpha))
            return fit.adding(figures={"alpha": alpha}, details={"best_score": score, "cv_results": results})

        self._solve(self._triplet(rows), ordinate)
        return self

    def _criterion(self) -> Criterion:
        return self._with_alpha(self.alpha_) if self.__sklearn_is_fitted__() else self._route()

    def grouping(self, clusters: Any) -> dict[str, Any]:
        return {"groups": clusters}

    def _route(self) -> Criterion:
        # Every alpha shares the route, so it is that of one with attraction.
        return self._with_alpha(1.0)

    def _with_alpha(self, alpha: float) -> Criterion:
        return Criterion(Advanced(alpha), None, 0.0, self.n_components)

    def why_no_chunks(self) -> str:
        return "Cross-validation needs all the rows at once. Use fit, or SupervisedPCA(kind=alpha).partial_fit."

    def _grid(self) -> Vector:
        alphas = list(ALPHAS if self.alphas is None else np.ravel(self.alphas))
        for alpha in alphas or [None]:
            require_number("Each of alphas", alpha)
        return np.array(alphas, dtype=np.float64)

    def _search(self, rows: Rows) -> dict[str, Vector]:
        alphas, scorer = self._grid(), get_scorer(self.scoring or "accuracy")
        by_fold, started, scoring_time = [], time.perf_counter(), 0.0
        with own_threads():
            for fold in progress("Cross-validating", folds(rows, self.cv, generator(self.random_state), self._route())):
                span = self._span(fold.triplet)
                axes = [self._with_alpha(alpha).solve(span) for alpha in alphas]
                fitted = time.perf_counter()
                by_fold.append(self._scores_of(fold, axes, scorer))
                scoring_time += time.perf_counter() - fitted
        scores = np.array(by_fold)
        if np.isnan(scores).any():
            raise InputError(
                "scoring gave NaN on some fold, so no alpha can be chosen. Use fewer folds or another score."
            )
        return {
            "alpha": alphas,
            "mean_test_score": scores.mean(axis=0),
            "std_test_score": scores.std(axis=0),
            "rank_test_score": rankdata(-scores.mean(axis=0).round(12), method="min"),
            "mean_fit_time": np.full(len(alphas), (time.perf_counter() - started - scoring_time) / scores.size),
        } | {f"split{at}_test_score": of_fold for at, of_fold in enumerate(scores)}

    def _scores_of(self, fold: Fold, axes: list[Axes], scorer: Callable[..., float]) -> list[float]:
        levels, codes = pd.Series(fold.rows.classes.levels).to_numpy(), fold.rows.codes
        # Accuracy needs no labels, and classifiers are far quicker on codes.
        labels = codes if self.scoring in ("accuracy", None) else levels[codes]
        weights = part(fold.rows.weights, fold.judged)
        options = {} if weights is None else {"sample_weight": weights}

        def score(maps: tuple[Matrix, Matrix]) -> float:
            return scorer(classifier(maps[0], labels[fold.reference]), maps[1], labels[fold.judged], **options)

        maps = zip(fold.placed(fold.reference, axes), fold.placed(fold.judged, axes), strict=True)
        return list(parallel_map(score, list(maps)))

    def description(self) -> Description:
        usual, count = super().description(), len(self.cv_results_["alpha"])
        choice = f"Cross-validation chose alpha {self.alpha_:g} from {count} values, with a mean score of"
        return replace(usual, sentences=[*usual.sentences, f"{choice} {self.best_score_:.3f}."])

    def verdict(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> list[Section]:
        remark = "The same rows chose alpha, so the held-out figure is a little hopeful."
        sections = super().verdict(X, y, sample_weight, groups)
        return [replace(section, sentences=(*section.sentences, remark)) for section in sections]
