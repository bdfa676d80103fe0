"""How long the tests and regions of a fit would take on two cores, judged from sizes alone, so that results repeat.

Each formula is the work of one draw in microseconds: a fixed part, then a part for each size that the work grows with.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ordinate.linalg.correspondence import is_stacked
from ordinate.ordination.result import Ordination


def expected_seconds(model: Any, X: Any, y: Any, count: int, tests: Sequence[str]) -> float:
    """Estimate the time of `count` draws for each of the `tests`, and for the regions of a model without constraints.

    The model is fitted to X and y, and `tests` are values of `by`. The estimate is good to a factor of about two.
    """
    fit = model.ordination_
    if model.has_constraints:
        return count * _of_constraints(model, tests) / 1e6
    if fit.has_individuals:
        return count * (len(tests) + 1) * _of_individuals(model) / 1e6
    return count * (len(tests) * fit.count + 2) * _of_table(fit, X) / 1e6


def _of_table(fit: Ordination, X: Any) -> float:
    height, width = len(fit.points["rows"]), len(fit.points["columns"])
    cells = height * width
    if (sample := getattr(X, "respondents", None)) is not None and not sample.are_independent_counts:
        return float(40 + 0.01 * sample.ticks.shape[0] + 0.001 * sample.ticks.nnz + 0.02 * cells)
    if is_stacked((height, width)):
        return 0.03 * cells
    return 5_000 + 0.1 * (X.nnz if sparse.issparse(X) else min(cells, fit.projection.total_mass))


def _of_individuals(model: Any) -> float:
    fit = model.ordination_
    encoding, rows = fit.projection.encoding, fit.size.rows
    variables, width = len(encoding.numeric) + len(encoding.variables), len(encoding.sources)
    once = 300 + 0.002 * rows * variables + 0.005 * width**2
    if model.why_no_chunks() and "alpha" not in fit.figures:
        once += 0.0005 * rows**2
    return float(once * (2 if fit.details.get("is_imputed") else 1))


def _of_constraints(model: Any, tests: Sequence[str]) -> float:
    fit = model.ordination_
    rows, width = len(model.rows_), len(fit.projection.centre)
    passes = sum(fit.count if by == "axis" else 1 for by in tests)
    return float(passes * (5 + rows * len(model.vif_) * (0.01 + 2e-5 * np.minimum(width, rows))))
