"""How long the tests and regions of a fit would take on two cores, judged from sizes alone, so that results repeat.

Each formula is in milliseconds for one draw: a fixed part, and a part for each size that the work grows with. The
factors were fitted to timings on the machine of the benchmarks.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ordinate.data.distances import BY_PAIRS
from ordinate.data.inputs import as_frame
from ordinate.linalg.correspondence import is_stacked
from ordinate.linalg.eigen import WHOLE_SPECTRUM


def expected_seconds(model: Any, X: Any, y: Any, count: int, tests: Sequence[str], units: str = "auto") -> float:
    """Estimate the time of `count` draws for each of the `tests`, and for the regions of a model without constraints.

    The model is fitted to X and y, `tests` are values of `by`, and `units` is as in `permutation_test`. The estimate is
    good to a factor of about two. Only CA reads X, for its kind: all sizes come from the fit.
    """
    if model.has_constraints:
        return _with_constraints(model, count, tests)
    each = _of_individuals(model) if model.ordination_.has_individuals else _of_table(model, X, units)
    return count * (len(tests) + 1) * each / 1000


def _of_table(model: Any, X: Any, units: str) -> float:
    """A test may take a run of draws for each axis, and the regions take two."""
    fit, sample = model.ordination_, getattr(X, "respondents", None)
    shape = len(fit.points["rows"]), len(fit.points["columns"])
    cells, total = shape[0] * shape[1], fit.projection.total_mass
    solving = 0.02 + cells * (2e-5 + 7e-8 * min(shape))
    if sample is not None and not sample.are_independent_counts:
        return float((0.1 + solving + 1e-5 * sample.ticks.shape[0] + 2e-6 * sample.ticks.nnz) * (2 + fit.count) / 4)
    has_no_test = np.isnan(fit.figures["p_value"]) and not model.transformation
    if model.transformation == "presence" or (has_no_test and total <= cells):  # Ones are traded among the rows.
        return float(min(solving, 15) + 3e-4 * total)
    if is_stacked(shape):
        return float(solving + 4e-6 * min(total, 8 * cells))
    if units != "rows" and not model.transformation:
        return float(8 + 6e-5 * min(total, 8 * cells))
    values: Any = as_frame(X, leading_labels=True).data
    return float(10 + 2e-4 * values.nnz if sparse.issparse(values) else solving / 2)


def _of_individuals(model: Any) -> float:
    fit = model.ordination_
    encoding, rows = fit.projection.encoding, fit.size.rows
    extra = fit.tables.get("supplementary_variables", ()), fit.points.get("supplementary_columns", ())
    answers, width = len(encoding.variables) + len(extra[0]), len(encoding.sources) + len(extra[1])
    side = min(rows, width)
    summing = rows * (2e-6 * answers + len(encoding.numeric) * (4e-6 + 1e-8 * side))
    each = 0.45 + summing + 1e-8 * side**2 * min(side, 1000)
    if "classes" in fit.figures and width <= WHOLE_SPECTRUM:
        each += 4e-5 * width**2
    elif encoding.variables and rows < width:  # Categories need their square matrix, however few the rows are.
        each += 3e-6 * width**2
    if fit.figures.get("joint_explained_ratio") is not None:
        each *= 8
    if model.why_no_chunks() and "alpha" not in fit.figures:  # Its pair weights visit every pair of rows.
        each += rows**2 * (6e-7 + 1.2e-8 * side)
    if not fit.details.get("is_imputed"):
        return float(each)
    if width > WHOLE_SPECTRUM:
        return float(10 * each)
    is_compiled_whole = not (encoding.variables or fit.projection.groups or "classes" in fit.figures)
    return float(each * (1 + width / 300) if is_compiled_whole else each + 2.5 + 1e-5 * rows * width)


def _with_constraints(model: Any, count: int, tests: Sequence[str]) -> float:
    """Give seconds in all, since each test first measures any distances again."""
    rows, columns = len(model.rows_), len(model.ordination_.projection.centre)
    is_by_pairs = getattr(model, "distance", None) in BY_PAIRS
    each = 0.005 + rows * len(model.vif_) * (4e-6 + 3.5e-8 * (rows if is_by_pairs else min(rows, columns)))
    runs = sum(model.n_components_ if by == "axis" else 1 for by in tests)
    return float(count * runs * each / 1000 + len(tests) * is_by_pairs * 2e-11 * rows**2 * columns)
