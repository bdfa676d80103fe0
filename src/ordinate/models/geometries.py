"""What a row's point is: the factor by which each geometry multiplies the centred columns."""

from typing import Literal

import numpy as np

from ordinate.core.arrays import Vector, ratio
from ordinate.core.notices import listed
from ordinate.models.individuals import Evidence

COLUMNS: dict[str, Literal["numbers", "counts", "mixed"]] = {
    "euclidean": "numbers",
    "standardized": "numbers",
    "chi2": "counts",
    "mixed": "mixed",
}
"""What each geometry takes a table's columns to be."""


def scale_in(geometry: str, evidence: Evidence) -> Vector:
    """Zero for the columns of a constant variable."""
    covariance, varies = evidence.covariance, evidence.varies
    if not varies.any():
        raise ValueError("All rows are the same, so there is nothing to map. Check that the right columns were passed.")
    if geometry == "euclidean":
        return varies.astype(np.float64)
    is_share = evidence.census.encoding.is_level | (geometry == "chi2")
    return ratio(varies, np.sqrt(np.where(is_share, covariance.centre, covariance.variances)))


def column_types(evidence: Evidence) -> str:
    encoding = evidence.census.encoding
    types = (("Numeric", encoding.numeric), ("Categorical", encoding.categorical))
    return " ".join(f"{name}: {listed(encoding.columns.index[at], most=100)}." for name, at in types if len(at))
