"""From a plan to its estimator."""

from inspect import signature
from typing import Any

import ordinate
from ordinate.study.options.plan import ANALYSES, Plan


def estimator(plan: Plan, name: str | None = None, /, **parameters: Any) -> Any:
    """The analysis's estimator, or the one of this `name`. A parameter is set from the option of the same name.

    An option that lists columns or labels must be matched to the data first, and so comes among the `parameters`.
    """
    assert plan.analysis
    analysis = ANALYSES[plan.analysis]
    kind = getattr(ordinate, name or analysis.estimator)
    options = {name: getattr(plan, name) for name in analysis.options if name in signature(kind).parameters}
    plain = {name: value for name, value in options.items() if value is not None and not isinstance(value, tuple)}
    plain["n_components"] = None if plan.n_components == "all" else max(int(plan.n_components), *plan.dims or [1])
    if plan.transformation == "none":
        del plain["transformation"]
    if plan.missing != "drop":
        return kind(**plain | parameters)
    del plain["missing"]  # The study leaves out the rows that lack a number, so nothing is left to impute.
    model = kind(**plain | parameters)
    model.forbid_imputing()
    return model
