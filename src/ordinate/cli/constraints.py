"""`ordinate cca` and `ordinate rda`."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from itertools import groupby

import pandas as pd

from ordinate.cli.analysis import Analysis
from ordinate.cli.arguments import Choice, FileOptions, Names, Output
from ordinate.cli.choosing import ColumnChoice, contents, described
from ordinate.cli.console import note, notices
from ordinate.cli.count_tables import counts_in
from ordinate.cli.explaining import Beside, with_outside
from ordinate.cli.matrices import NO_NAMES
from ordinate.cli.publishing import Publisher
from ordinate.cli.records import Inputs, design_columns
from ordinate.cli.segmenting import with_segments
from ordinate.messages import InputError, Notice, Private, counted, listed
from ordinate.methods.constrained import ConstrainedMethod
from ordinate.reading.file_table import FileTable
from ordinate.reading.scan import Scan
from ordinate.resample.trust import permutation_test
from ordinate.saving.result_tables import exported_points
from ordinate.show.summary import Section


@dataclass(frozen=True)
class Explanation:
    """What the user typed for each part that a column may play beside the table."""

    constraints: Names
    conditions: Names
    categorical: Names
    outside: Names


class ConstrainedAnalysis(Analysis):
    """RDA keeps its individuals, and y is a table, which is no label of theirs."""

    def tables(self) -> dict[str, Iterable[pd.DataFrame]]:
        kept = self.model.ordination_.individuals
        tables = {name: exported_points(rows).rename_axis(rows.labels.name or "row") for name, rows in kept.items()}
        tables |= {"rows": with_segments(tables["rows"], self.segments)} if kept else {}
        return super().tables() | {name: [table] for name, table in tables.items()}


class ConstrainedPublisher(Publisher):
    def _assessment(self, analysis: Analysis) -> tuple[list[Section], None]:
        """Every test of the constraints. There is no bootstrap, since its regions would hide the triplot."""
        model, rows, count = analysis.model, analysis.everything, self.output.resamples or 0
        has_rivals = rows.y.shape[1] - len(model.get_params()["conditions"] or ()) > 1
        kinds = ["model", "axis", "term", "margin"][: 4 if has_rivals else 2] if count else []
        sampling = {"clusters": rows.clusters, "strata": rows.strata, "units": self.output.units}
        tests = [permutation_test(model, rows.X, rows.y, count, by=by, **sampling) for by in kinds]
        findings = filter(None, [*tests, analysis.outside, analysis.segments])
        return [section for finding in findings for section in finding.sections()], None


def analyse_constrained(
    model: ConstrainedMethod, file: str, roles: Explanation, choice: Choice, reading: FileOptions, output: Output
) -> None:
    publisher = ConstrainedPublisher(output, [file, reading.metadata])
    has_counts = model.has_counts
    if output.scheduler:
        note("The table is analysed on this machine, and --scheduler is not used.")
    with contents(file, reading, "counts" if has_counts else "records") as found:
        table, metadata = (None, found) if isinstance(found, Scan) else described(found, reading)
        beside = Beside(metadata, roles.categorical)
        constraints, conditions = _terms(beside, roles, choice, output)
        if isinstance(found, Scan):
            terms, apart = (
                [*conditions, *constraints],
                [*design_columns(found, output).values(), *beside.named(roles.outside)],
            )
            if has_counts:
                table = counts_in(found, choice, reading.index, {}, model.margins, [*terms, *apart])
            else:
                table = _numbers_in(ColumnChoice(found, choice, reading.index, (), (), [*terms, *apart]))
            _check_apart(found, table, terms)
        elif choice.use:
            raise InputError(NO_NAMES)
        rows = beside.inputs(table, output, roles.outside)
        rows = _complete(replace(rows, y=beside.read([*conditions, *constraints], table)))
    model.set_params(n_components=publisher.components, conditions=conditions or None)
    model.set_params(constraints=constraints if roles.constraints else None).fit(rows.X, rows.y)
    publisher.publish(with_outside(ConstrainedAnalysis(model, rows), publisher))


def _terms(beside: Beside, roles: Explanation, choice: Choice, output: Output) -> tuple[list[str], list[str]]:
    """The constraints and the conditions. By default the constraints are the metadata that play no other part."""
    conditions = beside.named(roles.conditions)
    others = [
        *(roles.outside or ()),
        *(choice.exclude or ()),
        *(choice.use or ()),
        *filter(None, [output.cluster, output.strata]),
    ]
    taken = {*conditions, *beside.named(others)}
    constraints = beside.named(roles.constraints) or [name for name in beside.metadata if name not in taken]
    if not constraints:
        raise InputError(
            "Name the columns that explain the table with --constraints, or give a file of them with --metadata."
        )
    if both := [name for name in constraints if name in conditions]:
        raise InputError(f"{listed(both)} cannot be in both --constraints and --conditions. Keep each in one of them.")
    return constraints, conditions


def _numbers_in(chosen: ColumnChoice) -> pd.DataFrame:
    chosen.keep_numbers("The table to explain must be numbers. Name categories in --constraints.")
    table = FileTable(chosen.scan, chosen.columns, chosen.index)
    notices.get().announce(table.description(chosen.remarks))
    return table.frame()


def _check_apart(scan: Scan, table: pd.DataFrame, terms: list[str]) -> None:
    """Where one file holds both tables, a variable that no option names is taken for part of the first."""
    if both := [name for name in terms if name in table.columns]:
        raise InputError(f"{listed(both)} cannot explain a table that it is part of. Take it out of --use.")
    runs = [list(names) for is_term, names in groupby(scan.tallies, terms.__contains__) if not is_term]
    runs = sorted(([name for name in run if name in table.columns] for run in runs), key=len)
    if strays := [name for run in runs[:-1] for name in run]:
        note(
            f"{listed(strays)} lies among the explanatory columns, but was analysed as part of the table. "
            "If it is a variable too, name it in --constraints or --exclude."
        )


def _complete(rows: Inputs) -> Inputs:
    """Without the rows that have a gap in the table or in its explanation."""
    gaps = rows.y.isna() if hasattr(rows.X, "sparse") else pd.concat([rows.X.isna(), rows.y.isna()], axis=1)
    culprits, is_whole = listed(gaps.columns[gaps.any()]), ~gaps.any(axis=1).to_numpy()
    if is_whole.all():
        return rows
    if not is_whole.any():
        raise InputError(f"Every row has a gap, in {culprits}. Leave out the emptiest columns with --exclude.")
    summary = f"Left out {(~is_whole).sum():,} of {counted(len(gaps), 'row')} for a gap in {culprits}"
    notices.get().add(Notice.of("gaps", "{}{}.", summary, Private(f": {listed(gaps.index[~is_whole])}")))
    parts = (getattr(rows, field.name) for field in fields(rows))
    return Inputs(*(None if part is None else part[is_whole] for part in parts))
