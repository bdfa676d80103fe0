"""A study's source as a table, read once however many plans are tried on it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pandas as pd
from python_calamine import CalamineWorkbook

from ordinate.doubts import Choice, ask
from ordinate.messages import InputError, Message, counted, quoted, warn
from ordinate.reading.annotated import Annotated, Content
from ordinate.reading.body import drop_what_is_no_data
from ordinate.reading.frames import FrameSource
from ordinate.reading.matching import matching_all
from ordinate.reading.matrices import is_classic_otu_table, read_matrix
from ordinate.reading.metadata import TurnedError, key_column, metadata_table, scan_metadata, with_metadata
from ordinate.reading.opening import raw_scan
from ordinate.reading.options import FIRST_IS_LABEL, Options
from ordinate.reading.row_labels import label_column
from ordinate.reading.scan import Scan
from ordinate.reading.sources import Origin, Source, opened
from ordinate.reading.tally import Type
from ordinate.study.plan import Plan

Holds: TypeAlias = Literal["counts", "records"]
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Table:
    """The named columns of a source. A `matrix` is analysed whole, and then the scan has only what describes it."""

    scan: Scan
    matrix: Annotated | None = None
    content: Content | None = None
    """What the file says that the numbers are, such as sequence "reads", or "distances" in a square table."""
    samples_are_columns: bool = False
    """Whether these are reads that have a row for each feature, as in QIIME's text table until it is transposed."""


def as_origin(source: Any) -> Origin:
    """A path or an open file as it is, and any table in memory as a frame."""
    if isinstance(source, list | tuple) and source and all(isinstance(one, str | os.PathLike) for one in source):
        raise InputError("A study reads one file. Give its path, and not a list.")
    return source if isinstance(source, str | os.PathLike) or hasattr(type(source), "read") else FrameSource.of(source)


@contextmanager
def opening(source: Any) -> Iterator["Opener"]:
    with opened(as_origin(source)) as found:
        yield Opener(found)


class Opener:
    def __init__(self, source: Source | FrameSource) -> None:
        self.source = source
        self._scans: dict[Options, Scan] = {}
        self._matrices: dict[tuple[bool, object], Annotated | None] = {}

    def table(self, plan: Plan, holds: Holds) -> Table:
        options = _parsing(plan)
        rules: dict[str, Any] = {"case": plan.case, "blank_as_zero": plan.blank_as_zero}
        if (key := (plan.transpose, plan.sheet)) not in self._matrices:
            self._matrices[key] = read_matrix(self.source, options)
        if (matrix := self._matrices[key]) is not None:
            return self._described(matrix, plan, replace(options, transpose=False, sheet=None, **rules))
        scan = self._scan(replace(options, holds=holds))
        scan = scan.under(replace(scan.options, **rules))
        if plan.metadata is not None or plan.metadata_sheet:
            try:
                scan = with_metadata(scan, self._metadata(plan, scan), index_column(scan, plan, list(scan.tallies)))
            except TurnedError:
                if plan.transpose:
                    raise InputError.of(
                        "The metadata describe the file's rows. Drop {option:transpose=True}."
                    ) from None
                return self.table(replace(plan, transpose=True), holds)
        scan.declare_numeric(matching_all(plan.numeric, list(scan.tallies)))
        if is_classic_otu_table(self.source) and _are_whole(scan):
            return Table(scan, content="reads", samples_are_columns=not plan.transpose)
        return Table(scan)

    def _metadata(self, plan: Plan, table: Scan) -> Scan:
        """A table never describes itself: of its own workbook, another sheet is meant."""
        source, given, sheet = self.source, plan.metadata, plan.metadata_sheet
        if given is not None and not _is_same_file(source, given):
            return scan_metadata(as_origin(given), table.options, sheet)
        if not isinstance(source, Source) or source.format != "workbook":
            raise InputError.of("The table cannot be its own metadata. Give another file as {option:metadata}.")
        sheets = {}
        for name in [sheet] if sheet else CalamineWorkbook.from_object(source.path).sheet_names:
            with nullcontext() if sheet else suppress(InputError):  # A sheet of notes holds no table.
                sheets[name] = scan_metadata(source.path, table.options, name)
        own = self._scan(replace(_parsing(plan), transpose=False)).names
        others = [name for name, scan in sheets.items() if scan.names != own]
        if len(others) > 1:
            choices = (Choice(f"The sheet {quoted(name)}", {"metadata_sheet": name}) for name in others)
            raise ask("metadata_sheet", "The metadata are in the table's own workbook. On which sheet?", [], *choices)
        if not others:
            raise InputError.of("The table cannot be its own metadata. Name another {option:metadata_sheet}.")
        return sheets[others[0]]

    def _scan(self, options: Options) -> Scan:
        """What the table is taken to hold decides which of its rows are data, but not how they are parsed."""
        if options not in self._scans:
            if options.holds is None:
                self._scans[options] = raw_scan(self.source, options)
            else:
                raw = self._scan(replace(options, holds=None))
                self._scans[options] = drop_what_is_no_data(raw.under(replace(raw.options, holds=options.holds)))
        return self._scans[options]

    def _described(self, matrix: Annotated, plan: Plan, options: Options) -> Table:
        """Metadata are matched to a matrix by its labels or, where it has none, in order."""
        is_numbered, about = isinstance(matrix.index, pd.RangeIndex), matrix.annotations
        warn(matrix.description(self.source.name))
        if plan.metadata is not None and is_numbered:
            metadata = scan_metadata(as_origin(plan.metadata), options, plan.metadata_sheet, len(matrix))
            about = metadata_table(metadata, key_column(metadata, plan.index))
            if len(about) != len(matrix):
                is_turned = len(about) == matrix.shape[1]
                remedy = Message.of("Use {option:transpose=True}" if is_turned else "Give one for each, in order")
                template = "The matrix has {}, and the metadata {:,}. {}."
                raise InputError.of(template, counted(len(matrix), "row"), len(about), remedy)
        scan = raw_scan(FrameSource(about, self.source.name), options)
        if plan.metadata is not None and not is_numbered:
            scan = with_metadata(scan, self._metadata(plan, scan), scan.names[0])
        scan.leave_out(scan.names[0])  # The matrix carries the labels.
        scan.joined = list(scan.tallies) if is_numbered else scan.joined
        scan.declare_numeric(matching_all(plan.numeric, list(scan.tallies)))
        return Table(scan, matrix.with_index(about.index), matrix.content, matrix.content == "reads" and plan.transpose)


def _are_whole(scan: Scan) -> bool:
    """Whether the table's own numbers are, which come after its labels."""
    tallies = [tally for name, tally in scan.tallies.items() if name not in scan.joined][1:]
    return all(tally.whole for tally in tallies if tally.type is Type.NUMBERS)


def _is_same_file(source: Source | FrameSource, given: Any) -> bool:
    path = Path(given).expanduser() if isinstance(given, str) else None
    return isinstance(source, Source) and path is not None and path.exists() and path.samefile(source.path)


def _parsing(plan: Plan) -> Options:
    """The options that change how the cells are parsed, so that other values of them need another scan."""
    return Options(
        sheet=plan.sheet,
        separator=_SEPARATORS.get(plan.separator or "", plan.separator),
        encoding=plan.encoding,
        decimal=plan.decimal,
        header=plan.header,
        na=plan.na,
        transpose=plan.transpose,
        first_is_label=FIRST_IS_LABEL.get(plan.index),
    )


def index_column(scan: Scan, plan: Plan, candidates: list[str]) -> str | None:
    """The column that labels the rows: the one that the plan names, or else the candidate that looks like labels."""
    if plan.index is None:
        return label_column(scan, candidates)
    return None if plan.index.lower() == "none" and plan.index not in scan.tallies else scan.column(plan.index)
