"""A study's data as a model takes them: all at once or, from a large file, in batches."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Codes, Mask
from ordinate.linalg.eigen import SQUARE_PREFERRED
from ordinate.messages import GapsError, InputError, Notice, Private, counted, listed, quoted, warn
from ordinate.methods.individuals import IndividualsMethod
from ordinate.progress import progress
from ordinate.reading.chunks import CHUNK_CELLS
from ordinate.reading.file_table import FileTable
from ordinate.study.table.cluster import connected, spread
from ordinate.study.table.columns import Columns

BATCH_CELLS = 500_000
SAMPLE_ROWS = 50_000


@dataclass(frozen=True)
class Inputs:
    """A table, and whatever describes its rows."""

    X: Any
    y: Any = None
    weights: Any = None
    clusters: Any = None
    strata: Any = None
    outside: Any = None
    colour: Any = None
    waves: Any = None

    @classmethod
    def of(cls, X: Any, parts: Any, columns: Columns) -> "Inputs":
        """`parts` is a frame that has the columns of that name, for the same rows as X."""
        names = (columns.terms or columns.y, columns.weight, columns.clusters, columns.strata)
        others = (columns.outside, columns.colour, columns.waves)
        return cls(X, *(parts[name] if name else None for name in (*names, *others)))

    @property
    def sampling(self) -> dict[str, Any]:
        """How the rows were sampled, as the keywords of a test."""
        return {"sample_weight": self.weights, "clusters": self.clusters, "strata": self.strata}

    def fit(self, model: Any) -> None:
        weights = {} if self.weights is None else {"sample_weight": self.weights}
        model.fit(self.X, self.y, **weights, **model.grouping(self.clusters))

    def take(self, rows: Mask) -> "Inputs":
        return Inputs(*(None if part is None else part[rows] for part in vars(self).values()))

    def without_gaps(self, needed: pd.DataFrame) -> "Inputs":
        """Without the rows that have a gap in one of these columns."""
        missing = needed.isna()
        has_gap = missing.any(axis=1).to_numpy()
        places = list(map(quoted, needed.index[has_gap][:8]))
        _report_gaps(int(has_gap.sum()), len(needed), needed.columns[missing.any()], places)
        return self.take(~has_gap) if has_gap.any() else self


class Data:
    """Data that are held in memory."""

    is_small = True

    def __init__(self, inputs: Inputs) -> None:
        self.everything = self.shown = inputs

    def batches(self, task: str) -> Iterable[Inputs]:
        return [self.everything]

    def fit(self, model: Any, scheduler: str | None) -> None:
        self.everything.fit(model)


class Records(Data):
    """The rows of a file, which are read whenever they are needed.

    A row is left out for a gap in a `needed` column, or for gaps in all of the `questions`.
    """

    def __init__(
        self, table: FileTable, columns: Columns, needed: Collection[str], questions: Collection[str] = ()
    ) -> None:
        self.table, self.columns, self.needed, self.questions = table, columns, needed, questions
        self.is_small = table.scan.rows <= max(SAMPLE_ROWS, CHUNK_CELLS // len(table.columns))

    @cached_property
    def everything(self) -> Inputs:  # type: ignore[override]
        return self._split(pd.concat(list(self._frames("Loading"))))

    @cached_property
    def shown(self) -> Inputs:  # type: ignore[override]
        """The rows to draw and to measure accuracy on: of a large file, as many as a map can show."""
        if self.is_small:
            return self.everything
        random, share = np.random.default_rng(0), SAMPLE_ROWS / self.table.scan.rows
        sample = pd.concat([frame[random.random(len(frame)) < share] for frame in self._frames("Sampling")])
        template = "Maps and accuracies use a random {}. The axes are those of all rows."
        warn(Notice.of("sample", template, counted(len(sample), "row"), warns=True))
        return self._split(sample)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled study holds the rows themselves, since the file's chunks do not travel."""
        return Data, (self.everything,)

    def batches(self, task: str, labelled: bool = True) -> Iterator[Inputs]:
        return map(self._split, self._frames(task, labelled))

    def fit(self, model: IndividualsMethod, scheduler: str | None) -> None:
        if scheduler:
            try:
                with connected(scheduler) as client:
                    return self._split(spread(self._frames("Sending", labelled=False), client)).fit(model)
            except GapsError:
                text = "A cluster does not impute gaps, so the rows were analysed on this machine."
                warn(Notice("no_cluster", text, warns=True))
        # Chunks are summarised as a square matrix, which past some width costs more than the rows do.
        if self.is_small or model.why_no_chunks() or self.table.width > SQUARE_PREFERRED:
            return self.everything.fit(model)
        model.fit_batches(lambda: ((rows.X, rows.y, rows.weights) for rows in self.batches("Analysing", False)))
        return None

    def _frames(self, task: str, labelled: bool = True) -> Iterator[pd.DataFrame]:
        return complete_frames(self.table, self.needed, task, labelled, self.questions)

    def _split(self, frame: Any) -> Inputs:
        beside = self.table.columns[len(self.columns.analysed) :]
        return Inputs.of(frame.drop(columns=beside), frame, self.columns)


def described(X: pd.DataFrame, columns: Columns, coded: Collection[str] = ()) -> Inputs:
    """A table that has been read whole, with the columns that describe its rows."""
    parts = columns.read([], coded).frame().set_axis(X.index) if columns.parts else None
    return Inputs.of(X, parts, columns)


def complete_frames(
    table: FileTable, needed: Iterable[str], task: str, labelled: bool = True, questions: Collection[str] = ()
) -> Iterator[pd.DataFrame]:
    """The rows that have no gap in a `needed` column, in batches that are worth a call to a model.

    A row must also answer one of the `questions`, if any are given.
    """
    gaps, waiting, size, silent = _Gaps(table, needed), [], 0, 0
    with progress(task, total=table.scan.rows) as bar:
        for frame, lines in table.frames(labelled=labelled or bool(gaps.columns)):
            waiting.append(gaps.without(frame, lines))
            if questions:
                is_silent = waiting[-1][list(questions)].isna().to_numpy().all(axis=1)
                waiting[-1], silent = waiting[-1][~is_silent], silent + int(is_silent.sum())
            size += waiting[-1].size
            bar.update(len(frame))
            if size >= BATCH_CELLS:
                yield pd.concat(waiting)
                waiting, size = [], 0
    _report_gaps(gaps.count, table.scan.rows, gaps.culprits, gaps.places)
    if silent:
        template = "Left out {:,} of {} for having no answer in any of {}."
        warn(
            Notice.of("no_answers", template, silent, counted(table.scan.rows, "row"), listed(questions, 3), warns=True)
        )
    if size:
        yield pd.concat(waiting)


class _Gaps:
    """Counts the rows that are left out, and keeps the places of the first few."""

    def __init__(self, table: FileTable, needed: Iterable[str]) -> None:
        self.table, self.count = table, 0
        self.columns = [name for name in needed if table.has_gaps(name)]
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
            self.places.append(self.table.scan.place(int(lines[row])) + label)
        return frame.iloc[np.delete(np.arange(len(frame)), rows)]


def _report_gaps(count: int, rows: int, columns: Collection[str], places: list[str]) -> None:
    if count == rows:
        raise InputError.of(
            "Every row has a gap, in {}. Leave out the emptiest columns with {option:exclude}, or use "
            "{option:blank_as_zero=True} if a blank means 0.",
            listed(columns),
        )
    if count:
        more = f" and {count - len(places):,} more" if count > len(places) else ""
        summary = f"Left out {count:,} of {counted(rows, 'row')} for a gap in {listed(columns)}"
        warn(Notice.of("gaps", "{}{}.", summary, Private(f": {', '.join(places)}{more}"), warns=True))
