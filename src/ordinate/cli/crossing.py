"""Cross-tabulate records. Unless they are to be resampled, only sums are kept, a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TypeVar

import numpy as np
import pandas as pd

from ordinate.cli.arguments import Choice, Names, Output
from ordinate.cli.choosing import named
from ordinate.cli.cluster import connected
from ordinate.cli.console import notices
from ordinate.cli.records import design_columns
from ordinate.data.codebook import Codebook, Entry
from ordinate.data.crosstab import Crosstab
from ordinate.data.frames import Labels
from ordinate.data.grids import TickGrid
from ordinate.messages import DegenerateError, InputError, counted, listed, quoted
from ordinate.progress import progress
from ordinate.reading.cells import Kind
from ordinate.reading.file_table import FileTable
from ordinate.reading.numbers import refuse_negative
from ordinate.reading.scan import Scan

Part = TypeVar("Part")


@dataclass(frozen=True)
class Crossing:
    """The options as they were typed."""

    rows: str | None
    columns: Names
    grid: str | None
    counts: str | None
    weight: str | None

    def if_asked(self, choice: Choice) -> "Crossing | None":
        if not any(vars(self).values()):
            return None
        if self.grid and (self.rows or self.columns):
            raise InputError("--grid gives both the rows and the columns, so drop --rows and --columns.")
        if not self.grid and not (self.rows and self.columns):
            raise InputError(
                "Cross-tabulating records needs both --rows and --columns, or --grid. "
                "To choose among the columns of a table of counts, use --use or --exclude."
            )
        if choice.use or choice.exclude:
            raise InputError("A cross-tabulation reads no other column, so drop --use and --exclude.")
        return self


def crossed(scan: Scan, crossing: Crossing, output: Output) -> Crosstab | pd.DataFrame:
    weight, counts = (scan.column(name) if name else None for name in (crossing.weight, crossing.counts))
    design, amounts = design_columns(scan, output), [name for name in (weight, counts) if name]
    answers, tabulate, remark = _answers(scan, crossing, [*amounts, *design.values()])
    if len({*answers, *amounts}) < len(answers + amounts):
        raise InputError("--rows, --columns, --weight and --counts must name different columns.")
    keys = list(dict.fromkeys([*answers, *design.values()]))
    table = FileTable(scan, keys + amounts, categorical=set(design.values()) - set(answers), coded=answers)
    for name in amounts:
        table.require_numbers(name, "Weights and counts must be numbers.")
        if name == weight and table.gap_among([name]):
            raise InputError(
                f"A weight is missing: {scan.cell(name, *list(Kind)[: Kind.PLAIN])}. Write 0 to leave its row out."
            )
        if fault := table.gap_among([name]):
            raise InputError(fault)
        refuse_negative(scan, name, table.decimal)
    whole = partial(tabulate, sample_weight=weight, counts=counts, **design)
    if output.resamples and (weight or design or len(answers) > 2):
        result = whole(table.frame())
    elif len(answers) > 2:
        result = _added(_by_chunk(table, partial(_if_any, whole), output.scheduler))
    else:
        pools = _merged(_by_chunk(table, partial(_pools, keys=keys, weight=weight, counts=counts), output.scheduler))
        result = _of_pools(pools, partial(tabulate, **design), bool(weight), table)
    remarks = [remark]
    if not (amounts or crossing.grid) and (skipped := scan.rows - result.respondents.count):
        remarks.append(f"left out {counted(skipped, 'record')} with a missing answer")
    elif amounts and len(answers) == 2 and any(map(table.has_gaps, answers)):
        remarks.append("left out the records with a missing answer")
    notices.get().announce(table.description(remarks))
    if not counts or weight or design or len(answers) > 2:
        return result
    # Amounts of species, words or money are no respondents, so they are judged as any table is.
    unit, plain = table.codebook[counts].unit, result.table
    plain.attrs = Codebook({str(name): Entry(unit=unit) for name in plain.columns if unit}).as_attrs()
    return plain


def _answers(scan: Scan, crossing: Crossing, others: list[str]) -> tuple[list[str], Callable[..., Crosstab], str]:
    """The columns to read, what tabulates them, and a remark on it."""
    if crossing.grid:
        names = pd.Index([name for name in scan.tallies if name not in others])
        codebook = Codebook({name: scan.tallies[name].entry for name in names})
        grid = TickGrid.matching(Labels(names, True, codebook), crossing.grid)
        remark = f"made a grid of {len(grid.labels[0]):,} by {len(grid.labels[1]):,} from the ticks"
        return list(names[grid.positions]), partial(Crosstab.of_grid, pattern=crossing.grid), remark
    rows, columns = scan.column(crossing.rows or ""), named(crossing.columns, list(scan.tallies))
    remark = f"crossed {quoted(rows)} by {listed(columns)}"
    return [rows, *columns], partial(Crosstab, rows=rows, columns=columns), remark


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


def _merged(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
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
