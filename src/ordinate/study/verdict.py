"""The tests and regions of a study."""

from dataclasses import replace
from typing import Any

import numpy as np

from ordinate.data.crosstab import Crosstab
from ordinate.doubts import AmbiguousInputError
from ordinate.messages import InputError, Message, Notice, Option, Words, warn
from ordinate.methods.ca import CA
from ordinate.methods.dbrda import DbRDA
from ordinate.methods.dca import DCA
from ordinate.methods.inference import bootstrap, permutation_test
from ordinate.methods.pcoa import PCoA
from ordinate.ordination.independence import in_study
from ordinate.resample.cost import expected_seconds
from ordinate.study.preparing.prepare import Prepared
from ordinate.study.result import Study
from ordinate.study.results.findings import Findings
from ordinate.study.results.spread import spread_of

USUAL_RESAMPLES = 999
_MOST_SECONDS = 10


def add_verdict(study: Findings, ready: Prepared) -> None:
    """Run the tests that the plan asks for. If it does not say, run the usual ones, or else say why not."""
    plan = ready.plan
    if plan.resamples is None:
        study.plan = replace(plan, resamples=0)
        # NCA's verdict is its held-out accuracy, which every fit has.
        if ready.model.n_components_ and plan.kind != "nca":
            study.untested = _by_default(study, ready, plan.units)
    elif plan.resamples and not (isinstance(ready.model, PCoA) and plan.outside):
        _resample(study, ready, plan.resamples, plan.units)
    has_design = bool(plan.cluster or plan.strata) and not isinstance(ready.data.shown.X, Crosstab)
    by_rows = has_design or study.plan.units == "rows"
    ready.model.ordination_ = in_study(ready.model.ordination_, bool(study.tests), by_rows)


def with_verdict_of(earlier: Findings, study: Study) -> Study:
    """Give the study all that `add_verdict` gave an earlier one of the same fit."""
    plan = replace(study.plan, resamples=earlier.plan.resamples, units=earlier.plan.units)
    remarks = [*study.remarks, *(notice for notice in earlier.remarks if notice.kind == "clumps")]
    verdict = {name: getattr(earlier, name) for name in ("tests", "regions", "spread", "untested")}
    return replace(study, plan=plan, remarks=remarks, **verdict)


def _why_too_large(ready: Prepared, units: str) -> Words:
    """The work is judged from sizes and never from a clock, so that a study gives the same result every time."""
    remedy = Option("resamples", str(USUAL_RESAMPLES))
    if not ready.data.is_small or ready.columns.are_pooled:
        return Message.of(
            "The axes were not tested, since the table is large. To test them all the same, add {}.", remedy
        )
    if isinstance(ready.model, PCoA | DCA):
        return ""  # They have no test at any size, and say so themselves.
    rows = ready.data.everything
    seconds = expected_seconds(ready.model, rows.X, rows.y, USUAL_RESAMPLES, _tested(ready), units)
    if seconds <= _MOST_SECONDS:
        return ""
    if isinstance(ready.model, CA) and units == "auto" and np.isfinite(ready.model.p_value_):
        ready.model.check_units(rows.X)  # Clumps would also make the chi-squared test false.
    time = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
    return Message.of("The axes were not tested, since that would take about {}. To test them, add {}.", time, remedy)


def _by_default(study: Findings, ready: Prepared, units: str) -> Words:
    """Run the usual tests, or give the reason why these data have none."""
    try:
        if reason := _why_too_large(ready, units):
            study.plan = replace(study.plan, units=units)
            return reason
        _resample(study, ready, USUAL_RESAMPLES, units)
    except AmbiguousInputError:
        template = (
            "The counts come in clumps, as species, reads and words do, so the tests take the rows to be the units. "
            "If each count is a different person or event, set {option:units=counts}."
        )
        warn(Notice.of("clumps", template))
        return _by_default(study, ready, "rows")
    except InputError as error:
        # Tests without regions are what leaving the option out gives again, and what no number would.
        study.plan = replace(study.plan, resamples=None if study.tests else 0)
        if isinstance(ready.model, PCoA | DCA):
            return error.message
        return Message.of("{} {}", "There are no regions." if study.tests else "There is no test.", error.message)
    study.plan = replace(study.plan, resamples=USUAL_RESAMPLES, units=units)
    return ""


def _resample(study: Findings, ready: Prepared, count: int, units: str) -> None:
    model, rows = ready.model, ready.data.everything
    sampling: dict[str, Any] = rows.sampling | {"units": units}
    study.tests = {by: permutation_test(model, rows.X, rows.y, count, by=by, **sampling) for by in _tested(ready)}
    if isinstance(model, DbRDA):
        study.spread = spread_of(model, rows, study.tests, count, study.sees_names)
    # Regions would hide a triplot.
    if model.n_components_ and not model.has_constraints:
        study.regions = bootstrap(model, rows.X, rows.y, count, **sampling)


def _tested(ready: Prepared) -> list[str]:
    """The axes are tested, and constraints too: together and, if there are several, one by one."""
    if not ready.model.has_constraints:
        return ["axis"]
    model = ready.model
    has_rivals = len(model.get_params()["constraints"] or {*ready.columns.terms} - {*model.condition_columns()}) > 1
    return ["model", "axis", "term", "margin"] if has_rivals else ["model", "axis"]
