"""What the commands whose rows are individuals share: choose the columns, fit, publish."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.cli.analysis import Analysis
from ordinate.cli.arguments import Choice, FileOptions, Names, Output, Weighting
from ordinate.cli.choosing import ColumnChoice, contents, described, named
from ordinate.cli.cluster import connected, spread
from ordinate.cli.console import note, notices
from ordinate.cli.explaining import Beside, with_outside
from ordinate.cli.matrices import NO_NAMES
from ordinate.cli.publishing import Publisher
from ordinate.cli.records import Inputs, Records, design_columns
from ordinate.data.schema import Batch
from ordinate.linalg.eigen import SQUARE_PREFERRED
from ordinate.messages import GapsError, InputError, listed
from ordinate.methods.individuals import IndividualsMethod
from ordinate.reading.file_table import FileTable
from ordinate.reading.matching import matching
from ordinate.reading.numbers import refuse_negative
from ordinate.reading.scan import Scan

MANY_CODES = 20  # More different numbers than this are seldom codes.


@dataclass(frozen=True)
class Job:
    """What those commands have in common."""

    file: str
    choice: Choice
    categorical: Names
    weighting: Weighting
    unseen: str | None
    reading: FileOptions
    output: Output
    other_inputs: tuple[str | None, ...] = ()
    missing: str | None = field(default=None, kw_only=True)
    """For the methods that can impute. "drop" is the command's own."""
    outside: Names = None

    @cached_property
    def publisher(self) -> Publisher:
        return Publisher(self.output, [self.file, self.reading.metadata, *self.other_inputs])

    @property
    def parameters(self) -> dict[str, Any]:
        shared = {"n_components": self.publisher.components, "weight_type": self.weighting.weight_type}
        shared |= {"missing": self.missing} if self.missing not in (None, "drop") else {}
        return shared | ({"unseen": self.unseen} if self.unseen else {})

    @contextmanager
    def contents(self) -> Iterator[Scan | sparse.csr_array]:
        self.publisher  # noqa: B018  A bad --out is refused before a long read.
        with contents(self.file, self.reading, "records") as found:
            yield found

    def selection(self, scan: Scan, wanted: Collection[str], y: str | None = None) -> ColumnChoice:
        reserved = [scan.column(name) for name in (y, self.weighting.weight) if name]
        if len(set(reserved)) < len(reserved) or set(reserved) & set(wanted):
            raise InputError(f"A column cannot play two parts, but one of {listed(reserved)} is named twice.")
        design = [*design_columns(scan, self.output).values(), *(outside := Beside(scan).named(self.outside))]
        # Naming a column's type does not bring it into the analysis.
        wanted = [name for name in wanted if name not in outside or name not in self.codes(scan)]
        return ColumnChoice(scan, self.choice, self.reading.index, reserved, wanted, design)

    def codes(self, scan: Scan) -> list[str]:
        codes = named(self.categorical, list(scan.tallies))
        if both := [name for name in codes if name in scan.numeric]:
            raise InputError.of("{} cannot be both {option:numeric} and {option:categorical}.", listed(both))
        return codes

    def keep_categories(self, chosen: ColumnChoice, coded: Collection[str] = ()) -> None:
        """Leave out or ask about the columns whose categories are too many for their rows."""
        scan, repeats = chosen.scan, 1.0
        if self.weighting.weight and self.weighting.weight_type == "frequency":
            position = scan.positions([scan.column(self.weighting.weight)])
            repeats = sum(np.nansum(chunk.numbers(position)) for chunk in scan.chunks()) / scan.rows or 1.0
        chosen.keep_categories([*coded, *self.codes(scan)], self.codes(scan), repeats)

    def records(self, chosen: ColumnChoice, coded: Collection[str], y: str | None = None) -> Records:
        scan = chosen.scan
        weight = scan.column(self.weighting.weight) if self.weighting.weight else None
        design = design_columns(scan, self.output)
        outside = Beside(scan).named(self.outside)
        colour = scan.column(self.output.colour) if self.output.colour else None
        parts = dict.fromkeys([y, weight, *design.values(), *outside, colour])
        beside = [name for name in parts if name and name not in chosen.columns]
        labels = [name for name in beside if name not in (y, weight, *outside, colour)]
        table = FileTable(scan, chosen.columns + beside, chosen.index, [*self.codes(scan), *labels], coded)
        if weight:
            table.require_numbers(weight, "The weights must be numbers.")
            refuse_negative(scan, weight, table.decimal)
        notices.get().announce(table.description(chosen.remarks))
        optional = [name for name in beside if name not in (y, weight, *labels)]
        clusters, strata = design.get("clusters"), design.get("strata")
        return Records(table, y, weight, clusters, strata, beside, optional, outside, colour)

    def run(self, model: IndividualsMethod, records: Records) -> None:
        self.publisher.check_size(records.table.scan.rows)
        records = self._ready_for_gaps(model, records)
        rows = self._fitted(model, records)
        self.publisher.publish(with_outside(Analysis(model, rows, records), self.publisher))

    def _ready_for_gaps(self, model: IndividualsMethod, records: Records) -> Records:
        """Only a gap in y or in the weight costs a row, unless rows are to be dropped."""
        if self.missing == "drop":
            model.forbid_imputing()
        numbers = [name for name in records.table.numbers if name not in records.beside]
        optional = model.optional_numbers(numbers)
        needed = [name for name in set(numbers) - set(optional) if records.table.has_gaps(name)]
        if needed and self.missing in ("category", "error"):
            raise InputError.of(
                "A number is missing in {}. Use {option:missing=impute} to fill the gaps, or {option:missing=drop} to "
                "leave out their rows.",
                listed(sorted(needed)),
            )
        return replace(records, optional=[*records.optional, *optional])

    def sparse_rows(self, matrix: sparse.csr_array, y: str | None = None, *names: object) -> Inputs:
        """`y`, the weights and the design are in the metadata. Nothing else, such as `names`, can name a column."""
        table, metadata = described(matrix, self.reading)
        beside = (y, self.weighting.weight, self.output.cluster, self.output.strata)
        if any((*names, self.choice.use, self.choice.exclude, self.categorical)) or (any(beside) and metadata.empty):
            raise InputError(NO_NAMES)
        columns: list[pd.Series | None] = [metadata[matching(name, metadata)] if name else None for name in beside]
        described_by = Beside(metadata)
        outside = described_by.read(described_by.named(self.outside), table)
        return replace(Inputs(table, *columns), outside=outside, colour=described_by.column(self.output.colour, table))

    def run_sparse(self, model: IndividualsMethod, rows: Inputs) -> None:
        self.publisher.publish(with_outside(Analysis(rows.fit(model), rows), self.publisher))

    def _fitted(self, model: IndividualsMethod, records: Records) -> Inputs | None:
        """Fit the model, and give the rows if that needed them all at once."""
        if self.output.scheduler:
            try:
                with connected(self.output.scheduler) as client:
                    records.split(spread(records.frames("Sending", labelled=False), client)).fit(model)
                return None
            except GapsError:
                note("A cluster does not impute gaps, so the rows were analysed on this machine.")
        # Chunks are summarised as a square matrix, which past some width costs more than the rows do.
        if records.is_small or model.why_no_chunks() or records.table.width > SQUARE_PREFERRED:
            rows = records.whole()
            rows.fit(model)
            return rows

        def batches() -> Iterator[Batch]:
            parts = map(records.split, records.frames("Analysing", labelled=False))
            return ((rows.X, rows.y, rows.weights) for rows in parts)

        model.fit_batches(batches)
        return None
