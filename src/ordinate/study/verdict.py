"""The tests and regions of a study."""

from typing import Any

from ordinate.messages import Notice, warn
from ordinate.methods.dbrda import DbRDA
from ordinate.methods.pcoa import PCoA
from ordinate.resample.trust import bootstrap, permutation_test
from ordinate.study.findings import Findings
from ordinate.study.preparing import Prepared
from ordinate.study.spread import spread_of


def add_verdict(study: Findings, ready: Prepared) -> None:
    plan = ready.plan
    if plan.resamples and isinstance(ready.model, PCoA):
        if not plan.outside:
            template = "PCoA's axes have no test. To test what explains the rows, name it in {option:constraints}."
            warn(Notice.of("no_test", template, warns=True))
    elif plan.resamples:
        _resample(study, ready, plan.resamples, plan.units)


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
