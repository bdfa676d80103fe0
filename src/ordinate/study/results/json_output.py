"""A study's figures and tables as one JSON object."""

import json
from typing import Any

import numpy as np
import pandas as pd

from ordinate.messages import FLAGS, joined, worded
from ordinate.saving.result_tables import result_tables
from ordinate.study.results.findings import Findings


def as_json(study: Findings) -> str:
    model, fit = study.model, study.model.ordination_
    figures: dict[str, Any] = {"n_components": fit.count, "eigenvalues": fit.eigenvalues}
    figures |= {"explained_variance_ratio": fit.ratios, "total_inertia": fit.total, "spectrum": fit.spectrum}
    figures |= {name: value for name, value in fit.figures.items() if value is not None}
    if study.hidden_classes:
        figures["classes"] = [None if name in study.hidden_classes else name for name in figures["classes"]]
    whole, audience = result_tables(fit) | study.added_tables(), study.shared(FLAGS)
    tables = {name: _records(table) for name, table in whole.items()}
    checks = [
        {"heading": part.heading, "text": joined(" ", part.sentences).worded(audience), "table": _records(part.table)}
        for part in study.sections()
    ]
    notices = [worded(notice.message, audience) for notice in study.notices if notice.kind != "read"]
    words = {
        "analysis": study.plan.analysis,
        "read": worded(study.read, audience),
        "notices": notices,
        "assessment": checks,
    }
    return json.dumps(_plain({"model": type(model).__name__, **figures, **tables, **words}), allow_nan=False)


def _records(table: pd.DataFrame | None) -> list[dict[str, Any]]:
    if table is None:
        return []
    named = table.rename_axis([name or "label" for name in table.index.names])
    return list(named.reset_index(allow_duplicates=True).to_dict("records"))


def _plain(value: Any) -> Any:
    """The value in JSON's own types, which have null but no NaN."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {str(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
