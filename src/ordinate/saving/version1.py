"""The migration from format version 1, which held a model's attributes by their names in release 0.1.0."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ordinate.data.categories import Variable
from ordinate.data.encoding import Encoding
from ordinate.data.frames import Labels
from ordinate.data.sums import SampleSize
from ordinate.messages import Notice
from ordinate.ordination.independence import pearsons_sentence
from ordinate.ordination.points import Points, by_axis
from ordinate.ordination.projection import Projection
from ordinate.ordination.result import Ordination

RECORDS: dict[str, Callable[..., Any]] = {record.__name__: record for record in (Encoding, Labels, Points, Variable)}
RECORDS |= dict.fromkeys(("Headcount", "Lines", "Projection"), dict)

_FIGURES = (
    "grand_total", "chi_squared", "degrees_of_freedom", "p_value", "joint_explained_ratio", "eigenvalue_errors",
    "classes", "alpha",
)  # fmt: skip


def migrated(parameters: dict[str, Any], results: dict[str, Any]) -> Ordination:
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
        notices=tuple(Notice("earlier", text) for text in results["notices_"]),
    )


def _of_table(results: dict[str, Any]) -> tuple[Projection, Projection, None]:
    shared = {"total_mass": results["grand_total_"], "mean_weight": 1.0, "notes_new_counts": True}
    of_rows = Projection(**results["_projection"], **shared, empty=results["_column_lines"]["empty"])
    return of_rows, Projection(**results["_column_projection"], **shared, empty=results["_row_lines"]["empty"]), None


def _of_individuals(parameters: dict[str, Any], results: dict[str, Any]) -> tuple[Projection, None, SampleSize]:
    counts, encoding = results["_headcount"], results["_projection"]["encoding"]
    is_weighted = counts.pop("weighted")
    size = SampleSize(**counts, weight_type=parameters["weight_type"] if is_weighted else None)
    projection = Projection(
        **results["_projection"],
        total_mass=results["_mass"],
        mean_weight=size.weight / size.individuals,
        empty=np.setdiff1d(np.arange(len(encoding.columns) if encoding.as_profiles else 0), encoding.numeric),
        ignores_gaps=parameters.get("missing") == "passive",
    )
    return projection, None, size
