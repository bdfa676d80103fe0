"""The records behind a cross-tabulation, each with its own cells, for what is asked of them after the fit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ordinate.data.crosstab import Crosstab
from ordinate.messages import DegenerateError
from ordinate.progress import progress
from ordinate.reading.file_table import FileTable

_HELD_CELLS = 20_000_000


@dataclass(frozen=True)
class RecordCells:
    table: FileTable
    tabulate: Callable[[pd.DataFrame], Crosstab]
    amounts: list[str]
    """The columns of weights and counts. A record that has a 0 in one is in no cross-tabulation."""

    @property
    def is_small(self) -> bool:
        """Whether the records are tabulated once and held, and not read again a chunk at a time."""
        return self.table.scan.rows * len(self.table.columns) <= _HELD_CELLS

    @cached_property
    def whole(self) -> tuple[pd.DataFrame, Crosstab]:
        frame = self._counted(self.table.frame())
        return frame, self.tabulate(frame)

    def batches(self, task: str) -> Iterator[tuple[pd.DataFrame, Crosstab | None]]:
        """Give some records at a time, with their table unless they are in no cell of it."""
        if self.is_small:
            yield self.whole
            return
        for chunk, _ in progress(task, self.table.frames(labelled=False), self.table.scan.chunk_count):
            if len(frame := self._counted(chunk)):
                try:
                    table = self.tabulate(frame)
                except DegenerateError:
                    table = None
                yield frame, table

    def _counted(self, frame: pd.DataFrame) -> pd.DataFrame:
        is_counted = (frame[self.amounts] > 0).all(axis=1)
        # With no record left, tabulating them all says what is wrong.
        return frame if is_counted.all() or (self.is_small and not is_counted.any()) else frame[is_counted]
