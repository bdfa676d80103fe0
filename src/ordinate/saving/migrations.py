"""Opening the model files of earlier versions of the format. The schema itself covers fields that were only added."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ordinate.data.sums import SampleSize
from ordinate.messages import Category, Message, Notice, Private, Term, Words
from ordinate.ordination.independence import pearsons_sentence
from ordinate.ordination.points import by_axis
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination
from ordinate.saving.packing import Builders, unpacked
from ordinate.saving.schema import RECORDS

_FIGURES = (
    "grand_total", "chi_squared", "degrees_of_freedom", "p_value", "joint_explained_ratio", "eigenvalue_errors",
    "classes", "alpha",
)  # fmt: skip


def from_version_2(node: Any, builders: Builders) -> Ordination:
    """Version 2 held sentences already worded, and an ordination's `individuals`, which were always empty."""

    def record(name: str, fields: dict[str, Any]) -> Any:
        if name == "Ordination":
            del fields["individuals"]
        return _notice(**fields) if name == "Notice" else builders["record"](name, fields)

    ordination: Ordination = unpacked(node, builders | {"record": record, "text": _sentence})
    return ordination


def _notice(text: Words, anonymous: Words | None, warns: bool) -> Notice:
    """A notice that had an anonymous form may name an individual, and so stays private."""
    return Notice("earlier", text if anonymous is None else Private(text, anonymous), warns)


def _sentence(for_terminal: str, *for_report: str | tuple[Hashable, ...]) -> Term:
    """The form for a report is made of words and of the labels of categories."""
    return Term(for_terminal, Message(tuple(part if isinstance(part, str) else Category(part) for part in for_report)))


def from_version_1(nodes: dict[str, Any], builders: Builders, parameters: dict[str, Any]) -> Ordination:
    """Version 1 held no ordination, but a model's attributes, by their names in release 0.1.0."""

    def record(name: str, fields: dict[str, Any]) -> Any:
        return fields if name in ("Headcount", "Lines", "Projection") else builders["record"](name, fields)

    results = unpacked({"fields": nodes}, builders | {"record": record})

    def present(*names: str) -> dict[str, Any]:
        return {name: results[key] for name in names for key in (f"{name}_", f"_{name}") if key in results}

    extra = present("supplementary_rows", "supplementary_columns").items()
    signed_tables = present("correlations")
    if "components_" in results:
        signed_tables["components"] = by_axis(results["components_"].T, results["columns_"].labels)
    details = present("types", "mean", "scale", "settings", "best_score", "cv_results")
    if "p_value_" in results:
        untested = "There is no chi-squared test, as for a subset or for values that are not whole numbers."
        details["test"] = untested if np.isnan(results["p_value_"]) else pearsons_sentence(present(*_FIGURES))
    of_rows, of_columns, size = _of_table(results) if "rows_" in results else _of_individuals(parameters, results)
    return Ordination(
        results["spectrum_"],
        results["total_inertia_"],
        of_rows,
        of_columns,
        size,
        points=present("rows", "columns") | {name: points.as_supplementary() for name, points in extra if points},
        tables=present("variables", "supplementary_variables"),
        signed_tables=signed_tables,
        axis_figures=results.get("percentages_"),
        figures=present(*_FIGURES),
        details=details | ({"method": parameters["method"]} if "method" in parameters else {}),
        notices=tuple(_notice(text, None, False) for text in results["notices_"]),
    )


def _of_table(results: dict[str, Any]) -> tuple[Projection, Projection, None]:
    shared = {"total_mass": results["grand_total_"], "mean_weight": 1.0, "notes_new_counts": True}
    of_rows = _projection(**results["_projection"], **shared, empty=results["_column_lines"]["empty"])
    return of_rows, _projection(**results["_column_projection"], **shared, empty=results["_row_lines"]["empty"]), None


def _of_individuals(parameters: dict[str, Any], results: dict[str, Any]) -> tuple[Projection, None, SampleSize]:
    counts, encoding = results["_headcount"], results["_projection"]["encoding"]
    counts["weight_type"] = parameters["weight_type"] if counts.pop("weighted") else None
    projection = _projection(
        **results["_projection"],
        total_mass=results["_mass"],
        mean_weight=counts["weight"] / counts["individuals"],
        empty=np.setdiff1d(np.arange(len(encoding.columns) if encoding.as_profiles else 0), encoding.numeric),
        ignores_gaps=parameters.get("missing") == "passive",
    )
    return projection, None, RECORDS["SampleSize"].built(counts, 2)


def _projection(**fields: Any) -> Any:
    usual = {"notes_new_counts": False, "ignores_gaps": False, "groups": {}, "imputer": None, "is_rotated": False}
    return RECORDS["Projection"].built(usual | fields, 2)
