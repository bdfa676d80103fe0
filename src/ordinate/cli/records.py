"""The rows of a file as a model takes them: in batches, or all at once."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ordinate.cli.arguments import Output
from ordinate.cli.console import notices
from ordinate.linalg.arrays import Codes
from ordinate.messages import InputError, Notice, Private, counted, listed, quoted
from ordinate.progress import progress
from ordinate.reading.chunks import CHUNK_CELLS
from ordinate.reading.file_table import FileTable
from ordinate.reading.scan import Scan

BATCH_CELLS = 500_000
SAMPLE_ROWS = 50_000


@dataclass(frozen=True)
class Inputs:
    X: Any
    y: Any = None
    weights: Any = None
    clusters: Any = None
    strata: Any = None
    outside: Any = None
    colour: Any = None

    def fit(self, model: Any) -> Any:
        return model.fit(self.X, self.y, sample_weight=self.weights, **model.grouping(self.clusters))


def design_columns(scan: Scan, output: Output) -> dict[str, str]:
    """The columns of clusters and strata, where they are given, by the names of their parameters."""
    given = {"clusters": output.cluster, "strata": output.strata}
    return {parameter: scan.column(name) for parameter, name in given.items() if name}


@dataclass(frozen=True)
class Records:
    """A row is left out for a gap in y, in the weight, or in a number that is not among the `optional` ones."""

    table: FileTable
    y: str | None = None
    weight: str | None = None
    clusters: str | None = None
    strata: str | None = None
    beside: Collection[str] = ()
    """The table's columns that are no part of X."""
    optional: Collection[str] = ()
    outside: Collection[str] = ()
    colour: str | None = None

    @property
    def is_small(self) -> bool:
        return self.table.scan.rows <= max(SAMPLE_ROWS, CHUNK_CELLS // len(self.table.columns))

    def split(self, frame: Any) -> Inputs:
        parts = (frame[name] if name else None for name in (self.y, self.weight, self.clusters, self.strata))
        outside = frame[list(self.outside)] if self.outside else None
        rows = Inputs(frame.drop(columns=list(self.beside)), *parts)
        return replace(rows, outside=outside, colour=frame[self.colour] if self.colour else None)

    def frames(self, task: str, labelled: bool = True) -> Iterator[pd.DataFrame]:
        """Complete rows, in batches that are worth a call to the model."""
        needed = [name for name in self.table.numbers if name not in self.optional]
        needed += [self.y] if self.y and self.y not in self.optional else []
        gaps, waiting, size = _Gaps(self.table, needed), [], 0
        with progress(task, total=self.table.scan.rows) as bar:
            for frame, lines in self.table.frames(labelled=labelled or bool(gaps.columns)):
                waiting.append(gaps.without(frame, lines))
                size += waiting[-1].size
                bar.update(len(frame))
                if size >= BATCH_CELLS:
                    yield pd.concat(waiting)
                    waiting, size = [], 0
        gaps.report()
        if size:
            yield pd.concat(waiting)

    def whole(self) -> Inputs:
        return self.split(pd.concat(list(self.frames("Loading"))))

    def sample(self) -> Inputs:
        """About as many rows as a map can show, drawn at random."""
        random, share = np.random.default_rng(0), SAMPLE_ROWS / self.table.scan.rows
        return self.split(pd.concat([frame[random.random(len(frame)) < share] for frame in self.frames("Sampling")]))


class _Gaps:
    def __init__(self, table: FileTable, needed: list[str]) -> None:
        self.table, self.count = table, 0
        self.columns = [name for name in dict.fromkeys(needed) if table.has_gaps(name)]
        self.places: list[str] = []
        self.culprits: dict[str, None] = {}

    def without(self, frame: pd.DataFrame, lines: Codes) -> pd.DataFrame:
        missing = frame[self.columns].isna()
        rows = np.flatnonzero(missing.to_numpy().any(axis=1))
        if not len(rows):
            return frame
        self.count += len(rows)
        self.culprits |= dict.fromkeys(missing.columns[missing.any()])
        for row in rows[: 8 - len(self.places)]:
            label = f" ({quoted(frame.index[row])})" if self.table.index else ""
            self.places.append(f"{self.table.scan.line} {lines[row]}{label}")
        return frame.iloc[np.delete(np.arange(len(frame)), rows)]

    def report(self) -> None:
        if self.count == self.table.scan.rows:
            raise InputError(
                f"Every row has a gap, in {listed(self.culprits)}. Leave out the emptiest columns with --exclude, "
                "or use --blank-as-zero if a blank means 0."
            )
        if self.count:
            share = f"{self.count:,} of {counted(self.table.scan.rows, 'row')}"
            summary = f"Left out {share} for a gap in {listed(self.culprits)}"
            more = f" and {self.count - len(self.places):,} more" if self.count > len(self.places) else ""
            notices.get().add(Notice.of("gaps", "{}{}.", summary, Private(f": {', '.join(self.places)}{more}")))
