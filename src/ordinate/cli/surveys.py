"""`ordinate mca` and `ordinate famd`."""

from collections.abc import Collection, Hashable
from typing import Any

from ordinate.cli.arguments import Names
from ordinate.cli.choosing import least_frequency, named
from ordinate.cli.console import note
from ordinate.cli.job import MANY_CODES, Job
from ordinate.cli.questions import ask_if_no_survey
from ordinate.data.categories import MISSING
from ordinate.messages import InputError, listed
from ordinate.methods.famd import FAMD
from ordinate.methods.mca import MCA
from ordinate.reading.file_table import FileTable
from ordinate.reading.matching import matching
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Type


def analyse_survey(
    job: Job, supplementary: Names, numeric: Names, passive: Names, min_frequency: str | None, **parameters: Any
) -> None:
    least = least_frequency(min_frequency)
    with job.contents() as scan:
        if not isinstance(scan, Scan):
            raise InputError("A Matrix Market file holds no answers. For counts or indicators, use `ordinate ca`.")
        extra, numbers = (named(given, list(scan.tallies)) for given in (supplementary, numeric))
        numbers = list(dict.fromkeys([*numbers, *scan.numeric]))
        extra = [name for name in extra if name not in scan.numeric]
        chosen = job.selection(scan, [*extra, *numbers, *job.codes(scan)])
        coded = [name for name in chosen.columns if name not in numbers]
        ask_if_no_survey(scan, [name for name in coded if name not in {*extra, *job.codes(scan)}])
        job.keep_categories(chosen, coded)
        records = job.records(chosen, coded)
        for name in set(numbers) & set(chosen.columns):
            records.table.require_numbers(name, "For answers, use --supplementary.")
        _warn_of_measurements(scan, set(chosen.columns) - {*numbers, *job.codes(scan)})
        model = MCA(
            passive=[pair for text in passive or () for pair in _passive(text, records.table, chosen.columns)] or None,
            min_frequency=least,
            supplementary_columns=chosen.among(extra),
            supplementary_numeric=chosen.among(numbers),
            **job.parameters,
            **parameters,
        )
        job.run(model, records)


def analyse_mixed(job: Job, supplementary: Names, rotation: str | None) -> None:
    model = FAMD(rotation=rotation, **job.parameters)
    with job.contents() as scan:
        if not isinstance(scan, Scan):
            return job.run_sparse(model, job.sparse_rows(scan, None, supplementary))
        extra = named(supplementary, list(scan.tallies))
        chosen = job.selection(scan, [*extra, *job.codes(scan)])
        job.keep_categories(chosen)
        ticks = [name for name in chosen.columns if _is_ticked_with_ones(scan, name)]
        return job.run(model.set_params(supplementary_columns=chosen.among(extra)), job.records(chosen, ticks))


def _is_ticked_with_ones(scan: Scan, name: str) -> bool:
    tally = scan.tallies[name]
    return not (scan.options.blank_as_zero or name in scan.numeric) and tally.is_tick and "1" in tally.answers


def _warn_of_measurements(scan: Scan, names: Collection[str]) -> None:
    numeric = {name: tally for name, tally in scan.tallies.items() if name in names and tally.type is Type.NUMBERS}
    if doubtful := [
        name for name, tally in numeric.items() if not tally.whole or tally.variety[0] > min(MANY_CODES, scan.rows - 1)
    ]:
        note(
            f"Each number in {listed(doubtful)} counts as a category. "
            "If that is not meant, use --supplementary-numeric, --weight or `ordinate famd`."
        )


def _passive(text: str, table: FileTable, columns: list[str]) -> list[tuple[str, Hashable]]:
    """The categories that COLUMN=ANSWER names. An answer alone is passive in every column that has it."""
    column, equals, answer = text.partition("=")
    levels = {
        name: table.categories(name) | {MISSING: MISSING}
        for name in (named([column], columns) if equals else columns)
        if name not in table.numbers
    }
    spelling = matching(answer if equals else text, {text for known in levels.values() for text in known}, "answer")
    return [(name, known[spelling]) for name, known in levels.items() if spelling in known]
