"""`--outside`, and the other columns that describe a table's rows without being part of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ordinate.cli.analysis import Analysis
from ordinate.cli.arguments import Names, Output
from ordinate.cli.choosing import named
from ordinate.cli.matrices import NO_NAMES
from ordinate.cli.publishing import Publisher
from ordinate.cli.records import Inputs
from ordinate.messages import InputError
from ordinate.reading.file_table import FileTable
from ordinate.reading.scan import Scan
from ordinate.resample.outside import associate


def with_outside(analysis: Analysis, publisher: Publisher) -> Analysis:
    """With the outside variables fitted to the map, if there are any."""
    given = analysis.records.outside if analysis.records else analysis.everything.outside is not None
    if not given or not analysis.model.n_components_:
        return analysis
    if publisher.reference:
        analysis.model.align_to(publisher.reference)  # The arrows must flip with the axes.
    rows = analysis.shown if analysis.records else analysis.everything
    sampling = {"sample_weight": rows.weights, "clusters": rows.clusters, "strata": rows.strata}
    found = associate(analysis.model, rows.X, rows.outside, publisher.output.resamples or 999, **sampling)
    return replace(analysis, outside=found)


@dataclass(frozen=True)
class Beside:
    """Where such columns are: in the file, or in the metadata of a matrix. `categorical` ones hold codes."""

    source: Scan | pd.DataFrame
    categorical: Names = None

    @property
    def known(self) -> list[str]:
        return list(self.source.tallies if isinstance(self.source, Scan) else self.source.columns)

    @property
    def metadata(self) -> list[str]:
        """Its columns that hold anything."""
        if isinstance(self.source, Scan):
            return [name for name in self.source.joined if name in self.known and self.source.tallies[name].filled]
        return list(self.source.dropna(axis=1, how="all"))

    def named(self, given: Names) -> list[str]:
        if given and not self.known:
            raise InputError(f"{NO_NAMES} Columns that describe its rows go in --metadata.")
        return named(given, self.known)

    def read(self, names: Sequence[str], table: pd.DataFrame, are_labels: bool = False) -> pd.DataFrame | None:
        """These columns for the rows of the table."""
        if not names:
            return None
        codes = list(names) if are_labels else [name for name in self.named(self.categorical) if name in names]
        if isinstance(self.source, pd.DataFrame):
            frame = self.source[list(names)].astype(dict.fromkeys(codes, "category"))
            return frame.set_axis(table.index)
        if len(table) < self.source.rows:
            raise InputError("Rows of sample sizes cannot be described by other columns. Take them out of the file.")
        return FileTable(self.source, names, categorical=codes).frame().set_axis(table.index)

    def column(self, name: str | None, table: pd.DataFrame, are_labels: bool = False) -> pd.Series | None:
        frame = self.read(self.named([name] if name else None)[:1], table, are_labels)
        return None if frame is None else frame.iloc[:, 0]

    def inputs(self, table: pd.DataFrame, output: Output, outside: Names) -> Inputs:
        clusters, strata = (self.column(name, table, are_labels=True) for name in (output.cluster, output.strata))
        others = self.read(self.named(outside), table)
        return Inputs(table, None, None, clusters, strata, others, self.column(output.colour, table))
