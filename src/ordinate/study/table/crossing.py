"""Cross-tabulate records. Unless they are to be resampled, only sums are kept, a chunk at a time."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from ordinate.data.codebook import Codebook, Entry
from ordinate.data.crosstab import Crosstab
from ordinate.data.grids import TickGrid, ticks_in
from ordinate.data.inputs import as_frame
from ordinate.messages import DegenerateError, InputError, Notice, Option, Words, counted, listed, quoted, warn
from ordinate.progress import progress
from ordinate.reading.cells import Kind
from ordinate.reading.file_table import FileTable
from ordinate.reading.gaps import require_counts
from ordinate.reading.numbers import refuse_negative
from ordinate.study.options.plan import CROSSING, Plan
from ordinate.study.table.cluster import connected
from ordinate.study.table.columns import NO_NAMES, Columns
from ordinate.study.table.grids import grid_among, lone_lines
from ordinate.study.table.record_cells import RecordCells
from ordinate.study.table.tastings import tick_boxes

_TESTED_CELLS = 5_000_000
"""Unless a test is asked for, the records of a larger table are not held for one."""
Part = TypeVar("Part")
Sides: TypeAlias = tuple[list[object], list[object]]


def is_crossing(plan: Plan) -> bool:
    return bool(plan.analysis == "ca" and (plan.given(CROSSING) or plan.weight or plan.by))


def _check(columns: Columns) -> None:
    plan = columns.plan
    if plan.grid and (plan.rows or plan.columns):
        raise InputError.of("{option:grid} gives the rows and the columns, so drop {option:rows} and {option:columns}.")
    if plan.by and not (plan.grid or plan.rows or plan.columns):
        raise InputError.of(
            "{option:by} needs the records behind a table. Cross them with {option:rows} and {option:columns}, and "
            "{option:counts} if a line stands for several, or tabulate their ticks with {option:grid}."
        )
    if not plan.grid and not (plan.rows and plan.columns):
        raise InputError.of(
            "Cross-tabulating records needs both {option:rows} and {option:columns}, or {option:grid}. "
            "To choose among the columns of a table of counts, use {option:use} or {option:exclude}."
        )
    # Only a declared weight and the options of a multiple choice are read unasked, and so only they can be excluded.
    excluded = {name for name in columns.named(plan.exclude) if columns.source(name) == name}
    if not plan.grid and (plan.use or excluded - {columns.scan.declared_weight}):
        raise InputError.of("A cross-tabulation reads no other column, so drop {option:use} and {option:exclude}.")
    for name in plan.given().keys() & {"outside", "colour"}:
        template = (
            "{} describes the rows of a table, and these are records. Add the column to {option:columns} instead."
        )
        raise InputError.of(template, Option(name))


def crossed(columns: Columns) -> tuple[Crosstab | pd.DataFrame, Sides]:
    """The table, and those of its rows and columns that stand for "none of these"."""
    _check(columns)
    plan = columns.plan
    if columns.matrix is not None:
        raise InputError(NO_NAMES)
    scan, weight, counts = columns.scan, columns.weight, columns.one(plan.counts)
    design = {name: column for name, column in (("clusters", columns.clusters), ("strata", columns.strata)) if column}
    amounts = list(filter(None, (weight, counts)))
    waves = [columns.waves] if columns.waves else []
    answers, tabulate, remark = _answers(columns, [*amounts, *design.values(), *waves])
    columns.analysed = answers
    if len({*answers, *amounts}) < len(answers + amounts):
        raise InputError("The rows, the columns, the weight and the counts must be different columns.")
    if columns.waves in (*answers, *amounts):
        raise InputError.of("{} cannot be in the table and give its waves too. Check {option:by}.", listed(waves))
    keys = list(dict.fromkeys([*answers, *design.values(), *waves]))
    table = FileTable(scan, keys + amounts, categorical=set(keys) - set(answers), coded=answers)
    for name in amounts:
        table.require_numbers(name, "Weights and counts must be numbers.")
        if name == weight and table.first_gap([name])[0]:
            raise InputError(
                f"A weight is missing: {scan.cell(name, *list(Kind)[: Kind.PLAIN])}. Write 0 to leave its row out."
            )
        require_counts(table, [name])
        refuse_negative(scan, name, table.decimal)
    whole = partial(tabulate, sample_weight=weight, counts=counts, **design)
    columns.cells = RecordCells(table, whole, amounts) if waves else None
    needs_respondents = bool(weight or design or len(answers) > 2)
    is_tested = scan.rows * len(answers) <= _TESTED_CELLS if plan.resamples is None else plan.resamples
    columns.are_pooled = needs_respondents and not is_tested
    if columns.cells and columns.cells.is_small and len(answers) > 2:
        _, result = columns.cells.whole
    elif needs_respondents and is_tested:
        result = whole(table.frame())
    elif len(answers) > 2:
        result = _added(_by_chunk(table, partial(_if_any, whole), plan.scheduler))
    else:
        pools = merged(_by_chunk(table, partial(_pools, keys=keys, weight=weight, counts=counts), plan.scheduler))
        result = _of_pools(pools, partial(tabulate, **design), bool(weight), table)
    remarks = [remark]
    if not (amounts or plan.grid or tabulate.keywords["ticks"]) and (skipped := scan.rows - result.respondents.count):
        remarks.append(f"left out {counted(skipped, 'record')} with a missing answer")
    elif amounts and len(answers) == 2 and any(map(table.has_gaps, answers)):
        remarks.append("left out the records with a missing answer")
    warn(table.description(remarks))
    if not counts or weight or design or len(answers) > 2:
        result.codebook = replace(result.codebook, settings=_how_crossed(columns, table))
        return result, ([], []) if plan.margins == "keep" else _none_of_these(table, tabulate, result.labels)
    # Amounts of species, words or money are no respondents, so they are judged as any table is.
    unit, plain = table.codebook[counts].unit, result.table
    plain.attrs = Codebook({str(name): Entry(unit=unit) for name in plain.columns if unit}).as_attrs()
    return plain, ([], [])


def _how_crossed(columns: Columns, table: FileTable) -> dict[str, Any]:
    """What `project` needs to make the same table from the next file's records, as the settings of a codebook."""
    plan = replace(columns.plan, weight=columns.weight)
    names = (
        "grid",
        "rows",
        "columns",
        "counts",
        "weight",
        "weight_type",
        "categorical",
        *["cluster"] * (not plan.grid),
    )
    options = {name: value for name, value in plan.given().items() if name in names}
    entries = {name: vars(table.codebook[name]) for name in columns.analysed}
    return {**table.codebook.settings, "crossing": json.loads(json.dumps({"options": options, "entries": entries}))}


def _answers(columns: Columns, others: list[str]) -> tuple[list[str], partial[Crosstab], Words]:
    """The columns to read, what tabulates them, and a remark on it."""
    plan, scan = columns.plan, columns.scan
    if plan.grid:
        unused = {*others, *columns.named(plan.exclude), *scan.boxes}
        names = [name for name in columns.named(plan.use) or columns.tallies if name not in unused]
        grid = grid_among(scan, names, plan.grid)
        remark = f"made a grid of {len(grid.labels[0]):,} by {len(grid.labels[1]):,} from the ticks"
        return [names[at] for at in grid.positions], partial(Crosstab.of_grid, pattern=plan.grid), remark
    row = scan.column(plan.rows or "")
    excluded = set(columns.named(plan.exclude))
    down, across = (
        [name for name in side if name not in excluded] for side in (scan.named([row]), columns.named(plan.columns))
    )
    ticks = [name for name in (*down, *across) if scan.tallies[name].entry.box and name not in columns.codes]
    if columns.clusters and len(across) > 1 and not ticks and tick_boxes(columns, across) == across:
        template = (
            "Each of {} is a tick box, and gives one column, of its ticks. To keep both answers, name them in "
            "{option:categorical}."
        )
        warn(Notice.of("ticks", template, listed(across, 3)))
        ticks += across
    remark = f"crossed {quoted(row)} by {listed(dict.fromkeys(map(columns.source, across)))}"
    return [*down, *across], partial(Crosstab, rows=down, columns=across, ticks=ticks), remark


def _none_of_these(table: FileTable, tabulate: partial[Crosstab], labels: tuple[pd.Index, pd.Index]) -> Sides:
    """The rows and the columns that are ticked only when no other is, by the first records."""
    ticks = tabulate.keywords.get("ticks")
    if ticks == []:
        return [], []
    frame = as_frame(next(table.frames(labelled=False))[0])
    if ticks is None:
        grid = TickGrid.matching(frame.columns, tabulate.keywords["pattern"])
        ticked, (rows, across) = grid.ticks(frame)[0], grid.codes
        return lone_lines(ticked, rows, across, grid.labels[0]), lone_lines(ticked, across, rows, grid.labels[1])
    found: Sides = [], []
    for lone, own, side in zip(found, labels, ("rows", "columns"), strict=True):
        if set(names := tabulate.keywords[side]) <= set(ticks):
            ticked = np.array([ticks_in(frame, table.columns.index(name))[0] for name in names])
            questions = pd.factorize(pd.Index([table.codebook[name].box.get("source", "") for name in names]))[0]
            lone += lone_lines(ticked, np.arange(len(names)), questions, own)
    return found


def _by_chunk(table: FileTable, summarise: Callable[[pd.DataFrame], Part], scheduler: str | None) -> Iterator[Part]:
    frames = (frame for frame, _ in progress("Counting", table.frames(labelled=False), table.scan.chunk_count))
    if not scheduler:
        yield from map(summarise, frames)
        return
    with connected(scheduler) as client:
        futures = [client.submit(summarise, client.scatter(frame, hash=False), pure=False) for frame in frames]
        yield from (future.result() for future in futures)


def _if_any(tabulate: Callable[[pd.DataFrame], Crosstab], frame: pd.DataFrame) -> Crosstab | None:
    with suppress(DegenerateError):
        return tabulate(frame).pooled()
    return None


def _added(parts: Iterable[Crosstab | None]) -> Crosstab:
    present = filter(None, parts)
    if (first := next(present, None)) is None:
        raise InputError("No record counts in any cell of the table. Check the columns that were named.")
    return reduce(Crosstab.pooled, present, first)


def _pools(frame: pd.DataFrame, keys: list[str], weight: str | None, counts: str | None) -> pd.DataFrame:
    """For the records that agree in the keys: their number, and the sums of their weights and of the squares."""
    weights, repeats = (frame[name].to_numpy(float) if name else np.ones(len(frame)) for name in (weight, counts))
    sums = pd.DataFrame({"count": repeats * (weights > 0), "sum": repeats * weights, "squares": repeats * weights**2})
    return sums.groupby([frame[name] for name in keys], observed=True, dropna=False).sum()


def merged(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The sum of the parts. They are merged whenever they have doubled, which keeps time and memory linear."""

    def total(held: list[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(held).groupby(level=held[0].index.names, observed=True, dropna=False).sum()

    held: list[pd.DataFrame] = []
    for part in parts:
        held.append(part)
        if sum(map(len, held)) > 2 * len(held[0]) + 100_000:
            held = [total(held)]
    return total(held)


def _of_pools(pools: pd.DataFrame, tabulate: Callable[..., Crosstab], is_weighted: bool, table: FileTable) -> Crosstab:
    records, counts = pools.index.to_frame(index=False), pools["count"].to_numpy()
    records.attrs = table.codebook.as_attrs()
    if not is_weighted:
        return tabulate(records, counts=counts)
    result = tabulate(records, counts=counts, sample_weight=(pools["sum"] / pools["count"]).fillna(0).to_numpy())
    result.respondents = replace(result.respondents, squares=pools["squares"].to_numpy()[counts > 0])
    return result
