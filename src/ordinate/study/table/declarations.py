"""What an SPSS file declares of its columns, as far as it suits the analysis and the plan does not overrule it."""

from dataclasses import replace

from ordinate.messages import Notice, Option, quoted, warn
from ordinate.study.options.plan import ANALYSES, Plan
from ordinate.study.table.columns import Columns
from ordinate.study.table.crossing import is_crossing
from ordinate.study.table.opening import Table


def declared_columns(table: Table, plan: Plan) -> Columns:
    columns = Columns(table, plan)
    if (weight := _declared_weight(columns)) is not None:
        columns = Columns(table, _with_weight(plan, weight))
    _follow_measures(columns)
    return columns


def _declared_weight(columns: Columns) -> str | None:
    plan, scan = columns.plan, columns.scan
    if (name := scan.declared_weight) is None or plan.weight:
        return None
    named = {*columns.parts, *columns.codes, *scan.numeric, *columns.named(plan.exclude), columns.one(plan.counts)}
    return name if name in scan.tallies and name not in named else None


def _with_weight(plan: Plan, name: str) -> Plan:
    if plan.analysis is None:
        return replace(plan, weight=name)
    takes_weight = is_crossing(plan) if plan.analysis == "ca" else "weight" in ANALYSES[plan.analysis].options
    if takes_weight and plan.kind != "dapca":
        template = "The rows are weighted by {}, as the file declares. For equal weights, add {}."
        warn(Notice.of("declared_weight", template, quoted(name), Option("exclude", name)))
        return replace(plan, weight=name)
    template = "The file declares the weight {}, which was left out: this analysis takes no weights."
    warn(Notice.of("unused_weight", template, quoted(name), warns=True))
    return replace(plan, exclude=(*plan.exclude, name))


def _follow_measures(columns: Columns) -> None:
    """Nominal codes are answers, and so is a fully labelled scale, except in a table that can only be numbers."""
    plan, scan = columns.plan, columns.scan
    measured = [name for name, tally in scan.tallies.items() if tally.is_nominal or tally.entry.type == "scale"]
    if not measured or is_crossing(plan):
        return
    numbers = {columns.weight, columns.one(plan.target), *columns.named(plan.supplementary_numeric)}
    if plan.analysis not in (None, "mca", "famd", "mfa") and plan.geometry != "mixed":
        terms = (term[0] for term in columns.model_terms(plan.constraints + plan.conditions))
        describing = {*columns.parts, *terms, *scan.joined}
        numbers.update({*measured} - describing - {*columns.codes})
    scan.declare([name for name in measured if name in numbers], "numbers")
    scan.declare([name for name in measured if name not in numbers and scan.tallies[name].is_nominal], "categorical")
