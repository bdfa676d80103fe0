"""What --json prints."""

import json
from typing import Any

import numpy as np
import pandas as pd

from ordinate.cli.analysis import Analysis
from ordinate.cli.console import COMMAND, notices
from ordinate.cli.segmenting import segment_tables
from ordinate.messages import worded
from ordinate.saving.result_tables import result_tables
from ordinate.show.summary import Section


def as_json(analysis: Analysis, sections: list[Section]) -> str:
    model, fit = analysis.model, analysis.model.ordination_
    figures: dict[str, Any] = {"n_components": fit.count, "eigenvalues": fit.eigenvalues}
    figures |= {"explained_variance_ratio": fit.ratios, "total_inertia": fit.total, "spectrum": fit.spectrum}
    figures |= {name: value for name, value in fit.figures.items() if value is not None}
    whole = result_tables(fit) | (segment_tables(analysis.segments) if analysis.segments else {})
    tables = {name: _records(table) for name, table in whole.items()}
    checks = [
        {
            "heading": part.heading,
            "text": " ".join(map(str, part.worded(COMMAND).sentences)),
            "table": _records(part.table),
        }
        for part in sections
    ]
    read, *given = notices.get().texts(True)
    words = {
        "read": read,
        "notices": list(dict.fromkeys([*given, *(worded(one.message, COMMAND) for one in fit.notices)])),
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
