"""From a table and a plan to an estimator with its data. Nothing is fitted here, so it can be tried for each choice."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ordinate.messages import InputError, Notice, Words, warn
from ordinate.methods.method import Method
from ordinate.study import constrained, counts, individuals, supervised
from ordinate.study.choosing import chosen_analysis
from ordinate.study.columns import Columns
from ordinate.study.crossing import is_crossing
from ordinate.study.declarations import declared_columns
from ordinate.study.opening import Holds, Opener
from ordinate.study.plan import ANALYSES, Plan
from ordinate.study.planning import for_analysis, with_best_kind
from ordinate.study.records import Data

PREPARERS: dict[str, Callable[[Columns], tuple[Method, Data]]] = {
    "counts": counts.of_counts,
    "explained": constrained.of_explained,
    "answers": individuals.of_answers,
    "mixed": individuals.of_mixed,
    "numbers": individuals.of_numbers,
    "groups": individuals.of_groups,
    "supervised": supervised.of_supervised,
}


@dataclass(frozen=True)
class Prepared:
    model: Method
    data: Data
    columns: Columns
    reason: Words | None
    """Why this analysis was chosen, unless the plan named it."""

    @property
    def plan(self) -> Plan:
        return self.columns.plan


def prepared(opener: Opener, plan: Plan, follows_choice: bool) -> Prepared:
    analysis, reason = plan.analysis, None
    if analysis is None:
        chosen = chosen_analysis(declared_columns(opener.table(plan, "records"), plan))
        analysis, reason, plan = chosen.analysis, chosen.reason, replace(plan, grid=plan.grid or chosen.grid)
        plan = with_best_kind(plan)
    plan = for_analysis(plan, analysis)
    columns = declared_columns(opener.table(plan, _holds(plan)), plan)
    model, data = PREPARERS[ANALYSES[analysis].reads](columns)
    if follows_choice and len(columns.analysed) == 1:
        raise InputError("Only one column is left to analyse.")
    if plan.scheduler and type(data) is Data and not is_crossing(plan):
        warn(Notice.of("no_cluster", "The table is analysed on this machine, without {option:scheduler}.", warns=True))
    return Prepared(model, data, columns, reason)


def _holds(plan: Plan) -> Holds:
    """Totals and labels are found by other rules in a table of counts than among records."""
    reads = ANALYSES[plan.analysis or ""].reads
    if reads == "explained":
        return "counts" if plan.geometry in (None, "hellinger") else "records"
    return "counts" if reads == "counts" and not is_crossing(plan) else "records"
