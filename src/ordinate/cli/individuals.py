"""What the commands whose rows are individuals share: choose the columns, fit, publish."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scipy import sparse

from ordinate.cli.arguments import Choice, Names, Output, Reading, Weighting
from ordinate.cli.choosing import Selection, contents, named
from ordinate.cli.cluster import connected, spread
from ordinate.cli.console import notices
from ordinate.cli.matrices import NO_NAMES, numbered
from ordinate.cli.publishing import Analysis, Publisher
from ordinate.cli.records import Records, Rows
from ordinate.core.eigen import SQUARE_PREFERRED
from ordinate.core.notices import listed
from ordinate.files.rules.numbers import refuse_negative
from ordinate.files.scan import Scan
from ordinate.files.table import Table

MANY_CODES = 20  # More different numbers than this are seldom codes.


@dataclass(frozen=True)
class Job:
    """What the three commands have in common."""

    file: str
    choice: Choice
    categorical: Names
    weighting: Weighting
    unseen: str
    reading: Reading
    output: Output
    other_inputs: tuple[str | None, ...] = ()

    @cached_property
    def publisher(self) -> Publisher:
        return Publisher(self.output, [self.file, *self.other_inputs])

    @property
    def parameters(self) -> dict[str, Any]:
        components = self.publisher.components
        return {"n_components": components, "unseen": self.unseen, "weight_type": self.weighting.weight_type}

    @contextmanager
    def contents(self) -> Iterator[Scan | sparse.csr_array]:
        self.publisher  # noqa: B018  A bad --out is refused before a long read.
        with contents(self.file, self.reading, "records") as found:
            yield found

    def selection(self, scan: Scan, wanted: Collection[str], y: str | None = None) -> Selection:
        reserved = [scan.column(name) for name in (y, self.weighting.weight) if name]
        if len(set(reserved)) < len(reserved) or set(reserved) & set(wanted):
            raise ValueError(f"A column cannot play two parts, but one of {listed(reserved)} is named twice.")
        return Selection(scan, self.choice, self.reading.index, reserved, wanted)

    def codes(self, scan: Scan) -> list[str]:
        return named(self.categorical, list(scan.tallies))

    def records(self, chosen: Selection, coded: Collection[str], y: str | None = None) -> Records:
        scan = chosen.scan
        weight = scan.column(self.weighting.weight) if self.weighting.weight else None
        beside = [name for name in (y, weight) if name]
        table = Table(scan, chosen.columns + beside, chosen.index, self.codes(scan), coded)
        if weight:
            table.require_numbers(weight, "The weights must be numbers.")
            refuse_negative(scan, weight, table.decimal)
        notices.get().announce(table.description(chosen.remarks))
        return Records(table, y, weight)

    def run(self, model: Any, records: Records) -> None:
        self.publisher.check_size(records.table.scan.rows)
        rows = self._fitted(model, records)
        self.publisher.publish(Analysis(model, rows, records))

    def run_sparse(self, model: Any, matrix: sparse.csr_array, *names: object) -> None:
        if any((*names, self.choice.use, self.choice.exclude, self.categorical, self.weighting.weight)):
            raise ValueError(NO_NAMES)
        rows = Rows(numbered(matrix))
        self.publisher.publish(Analysis(model.fit(rows.X), rows))

    def _fitted(self, model: Any, records: Records) -> Rows | None:
        """Fit the model, and give the rows if that needed them all at once."""
        if self.output.scheduler:
            with connected(self.output.scheduler) as client:
                rows = records.split(spread(records.frames("Sending", labelled=False), client))
                model.fit(rows.X, rows.y, sample_weight=rows.weights)
            return None
        # Chunks are summarised as a square matrix, which past some width costs more than the rows do.
        if records.is_small or not hasattr(model, "partial_fit") or records.table.width > SQUARE_PREFERRED:
            rows = records.whole()
            model.fit(rows.X, rows.y, sample_weight=rows.weights)
            return rows
        for rows in map(records.split, records.frames("Analysing", labelled=False)):
            model.partial_fit(rows.X, rows.y, sample_weight=rows.weights)
        return None
