"""From a table and a plan to an estimator with its data. Nothing is fitted here, so it can be tried for each choice."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ordinate.messages import InputError, Notice, Words, warn
from ordinate.methods.method import Method
from ordinate.reading.questionnaire.fieldwork import warn_of_previews
from ordinate.reading.tally import Type
from ordinate.study.options.plan import ANALYSES, Plan
from ordinate.study.options.planning import for_analysis, with_best_kind
from ordinate.study.preparing import constrained, counts, individuals, supervised
from ordinate.study.preparing.choosing import chosen_analysis
from ordinate.study.preparing.ratings import ask_about_files, settle_codes
from ordinate.study.table.columns import Columns
from ordinate.study.table.crossing import is_crossing
from ordinate.study.table.declarations import declared_columns
from ordinate.study.table.grids import with_lines_as_columns
from ordinate.study.table.opening import Holds, Opener
from ordinate.study.table.records import Data

PREPARERS: dict[str, Callable[[Columns], tuple[Method, Data]]] = {
    "counts": counts.of_counts,
    "explained": constrained.of_explained,
    "distances": constrained.of_distances,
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
    opener.ask_for_metadata(plan)
    if (plan.use or plan.exclude) and (plan.grid or not plan.analysis):
        plan = with_lines_as_columns(opener.table(plan, "records").scan, plan)
    analysis, reason = plan.analysis, None
    if analysis is None:
        chosen = chosen_analysis(declared_columns(opener.table(plan, "records"), plan))
        analysis, reason, plan = chosen.analysis, chosen.reason, replace(plan, grid=plan.grid or chosen.grid)
        plan = with_best_kind(plan)
    plan = for_analysis(plan, analysis)
    columns = declared_columns(opener.table(plan, _holds(plan)), plan)
    model, data = PREPARERS[ANALYSES[analysis].reads](columns)
    warn_of_previews(columns.scan)
    ask_about_files(columns)
    settle_codes(columns, _measured(columns))
    if follows_choice and len(columns.analysed) == 1:
        raise InputError("Only one column is left to analyse.")
    if plan.scheduler and type(data) is Data and not is_crossing(plan):
        warn(Notice.of("no_cluster", "The table is analysed on this machine, without {option:scheduler}.", warns=True))
    return Prepared(model, data, columns, reason)


def _measured(columns: Columns) -> list[str]:
    """The columns whose numbers the study takes for amounts, and not for counts or for codes of answers."""
    plan, names = columns.plan, [*columns.terms, *columns.outside, columns.one(columns.plan.target)]
    if plan.analysis == "mca":
        names += [*columns.named(plan.supplementary_numeric), *columns.scan.numeric]
    elif _holds(plan) == "records" and not (
        is_crossing(plan) or plan.frequencies or plan.geometry == "chi2" or plan.distance == "precomputed"
    ):
        names += columns.analysed
    numbers = (name for name in dict.fromkeys(names) if name and columns.tallies[name].type is Type.NUMBERS)
    return [name for name in numbers if name not in columns.codes]


def _holds(plan: Plan) -> Holds:
    """Totals and labels are found by other rules in a table of counts than among records."""
    reads = ANALYSES[plan.analysis or ""].reads
    if reads == "distances":
        return "records" if plan.distance == "euclidean" else "counts"
    if reads == "explained":
        return "counts" if plan.geometry in (None, "hellinger") else "records"
    return "counts" if reads == "counts" and not is_crossing(plan) else "records"
