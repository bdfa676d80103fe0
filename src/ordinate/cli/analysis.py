"""A command's fitted model with its data, and the tables of its results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from ordinate.cli.console import note
from ordinate.cli.records import Inputs, Records
from ordinate.cli.segmenting import SegmentOptions, segment_tables, with_segments
from ordinate.messages import counted
from ordinate.methods.method import Method
from ordinate.methods.segments import Segments
from ordinate.ordination.points import dims
from ordinate.saving.result_tables import axes_table, exported_points, result_tables
from ordinate.show.description import Overlay


@dataclass(frozen=True)
class Analysis:
    """A fitted model with its data: the `rows` if they are in memory, and the `records` that they are read from."""

    model: Method
    rows: Inputs | None
    records: Records | None = None
    outside: Overlay | None = None
    """Outside variables, to draw and to report."""
    segments: Segments | None = None

    @property
    def has_individuals(self) -> bool:
        return self.model.ordination_.has_individuals

    @cached_property
    def everything(self) -> Inputs:
        if self.rows:
            return self.rows
        assert self.records
        return self.records.whole()

    @cached_property
    def shown(self) -> Inputs:
        """The rows to draw, and to measure accuracy on."""
        if self.records is None or self.records.is_small:
            return self.everything if self.has_individuals or self.everything.colour is not None else Inputs(None)
        rows = self.records.sample()
        note(
            f"Maps, profiles and accuracies use a random {counted(len(rows.X), 'row')}. The axes are those of all rows."
        )
        return rows

    def tables(self) -> dict[str, Iterable[pd.DataFrame]]:
        whole = {"eigenvalues": axes_table(self.model.ordination_), **result_tables(self.model.ordination_)}
        if self.segments:
            whole |= segment_tables(self.segments)
            whole |= {
                name: with_segments(whole[name], self.segments)
                for name in ("rows", "supplementary_rows")
                if name in whole
            }
        tables: dict[str, Iterable[pd.DataFrame]] = {name: [table] for name, table in whole.items()}
        return tables | {"rows": self._individuals()} if self.has_individuals else tables

    def batches(self, task: str) -> Iterable[Inputs]:
        return map(self.records.split, self.records.frames(task)) if self.records else [self.everything]

    def segmented(self, options: SegmentOptions) -> "Analysis":
        is_at_hand = self.records is None or self.records.is_small
        profiled = self.everything if is_at_hand else self.shown
        found = options.found(self.model, [profiled] if is_at_hand else self.batches("Placing rows"), profiled)
        return replace(self, segments=found)

    def _individuals(self) -> Iterator[pd.DataFrame]:
        for rows in self.batches("Writing rows"):
            table = exported_points(self.model.row_points(rows.X, rows.weights))
            if (projection := self.model.ordination_.projection).groups:
                for name, scores in projection.partial_scores(self.model.coded(rows.X)).items():
                    table[[f"{axis}_{name}" for axis in dims(scores.shape[1])]] = scores
            table = with_segments(table, self.segments)
            if rows.y is not None:
                table.insert(0, rows.y.name, rows.y.array, allow_duplicates=True)
            yield table
