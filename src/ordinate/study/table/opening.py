"""A study's source as a table, read once however many plans are tried on it."""

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pandas as pd
from python_calamine import CalamineWorkbook

from ordinate.doubts import Choice, Decided, ask
from ordinate.messages import InputError, Message, Notice, counted, quoted, warn
from ordinate.reading.annotated import Annotated, Content
from ordinate.reading.body import drop_what_is_no_data
from ordinate.reading.frames import FrameSource
from ordinate.reading.matrices import OMICS, is_classic_otu_table, read_matrix
from ordinate.reading.metadata import TurnedError, key_column, metadata_table, scan_metadata, with_metadata
from ordinate.reading.opening import raw_scan
from ordinate.reading.options import FIRST_IS_LABEL, Options
from ordinate.reading.recoding import is_for_columns
from ordinate.reading.row_labels import label_column
from ordinate.reading.scan import Scan
from ordinate.reading.sources import Origin, Source, opened
from ordinate.reading.stacking import stack, titles_of
from ordinate.reading.tally import Type
from ordinate.study.options.plan import Plan
from ordinate.study.table.editing import EDITS, Edited, edited

Holds: TypeAlias = Literal["counts", "records"]
_KEPT_EDITS = 6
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
    edits: Edited | None = None
    spss_files: Sequence[tuple[Source, int, str | None] | None] = ()
    """For each source that is an SPSS file, what `read_as_stored` needs to read it again."""


def as_origin(source: Any) -> Origin:
    """A path or an open file as it is, and any table in memory as a frame."""
    if tables_in(source)[0] is not source:
        raise InputError("Only the table itself can be a list of files. Give one path here.")
    return source if isinstance(source, str | os.PathLike) or hasattr(type(source), "read") else FrameSource.of(source)


def tables_in(source: Any) -> Sequence[Any]:
    """The paths or frames of a list to stack, or else the source alone."""
    is_list = isinstance(source, list | tuple) and len(source)
    return source if is_list and all(isinstance(one, str | os.PathLike | pd.DataFrame) for one in source) else [source]


@contextmanager
def opening(source: Any) -> Iterator["Opener"]:
    given = tables_in(source)
    with ExitStack() as files:
        sources = [files.enter_context(opened(as_origin(one))) for one in given]
        if len(given) > 1:
            named = (
                replace(one, name=f"table {at}") if one.format == "frame" else one for at, one in enumerate(sources, 1)
            )
            sources = list(named)
        yield Opener(sources, given)


class Opener:
    """`origins` are the `sources` as they were given. Several are stacked, unless one of two describes the other."""

    def __init__(self, sources: Sequence[Source | FrameSource], origins: Sequence[Any]) -> None:
        self.source, self.sources, self.titles = sources[0], sources, titles_of(origins)
        self._origins = origins
        self._joined: dict[Hashable, Scan] = {}
        self._edited: dict[Hashable, Edited] = {}
        self._scans: dict[Options, Scan] = {}
        self._matrices: dict[tuple[bool, object], Annotated | None] = {}

    @cached_property
    def _spss_files(self) -> list[tuple[Source, int] | None]:
        """Each with the time of its last change, which shows later whether it is still the file that was read."""
        files = (one if isinstance(one, Source) and one.format == "spss" else None for one in self.sources)
        return [(one, one.path.stat().st_mtime_ns) if one else None for one in files]

    @cached_property
    def _is_otu_table(self) -> bool:
        return is_classic_otu_table(self.source)

    def table(self, plan: Plan, holds: Holds) -> Table:
        """The table with the plan's filters and recoding."""
        for at, origin in enumerate(self._origins):
            if _is_same_file(origin, plan.metadata) and self._likely_metadata(plan):
                return self._each_alone[1 - at].table(plan, holds)
        table = self.unedited(plan, holds)
        scan, matrix = table.scan, table.matrix
        key = (scan.options, *_joining(plan), *(getattr(plan, name) for name in EDITS))
        if key not in self._edited:
            index = index_column(scan, plan, list(scan.tallies)) if plan.where and matrix is None else None
            # Each holds a table of its own, so a long session keeps only the last few.
            self._edited = dict(list(self._edited.items())[-_KEPT_EDITS:]) | {key: edited(scan, plan, index)}
        edits = self._edited[key]
        scan = edits.scan.under(scan.options)
        scan.declare_numeric(scan.named(plan.numeric))
        if matrix is not None and scan.numbering is not None:
            matrix = matrix[scan.numbering - 1]
            warn(Notice.of("filter", "The study {}.", scan.remarks[0]))
        stored = [one and (*one, plan.encoding) for one in self._spss_files]
        return replace(table, scan=scan, matrix=matrix, edits=edits, spss_files=stored)

    @cached_property
    def _each_alone(self) -> list["Opener"]:
        return [Opener([source], [origin]) for source, origin in zip(self.sources, self._origins, strict=True)]

    def _likely_metadata(self, plan: Plan) -> list[int]:
        """Of two files that cannot be stacked, give those that may describe the other's rows, the likelier first."""
        if len(self.sources) != 2:
            return []
        if any(map(_is_matrix, self.sources)):
            return [at for at, source in enumerate(self.sources) if not _is_matrix(source)]
        scan = self._scan(replace(_parsing(plan), holds="records"))
        shared = scan.tallies.keys() - scan.stack.lacking.keys() - {scan.stack.column}
        own = Counter(file for name in scan.stack.lacking for file in scan.stack.members.get(name, ()))
        # One shared column may be the labels by which the files are joined.
        return sorted([1, 0], key=own.__getitem__) if len(shared) <= 1 and len(own) == 2 else []

    def ask_for_metadata(self, plan: Plan) -> None:
        """Stacking a table on its metadata would give rows that are half blank, and a map of nothing."""
        if plan.metadata is not None or not (likely := self._likely_metadata(plan)):
            return
        names = [source.name for source in self.sources]
        question = f"{names[0]} and {names[1]} do not have the same columns, so they cannot be stacked."
        if not all(isinstance(origin, str | os.PathLike) for origin in self._origins):
            raise InputError.of("{} If one describes the other's rows, give it as {option:metadata}.", question)
        choices = [
            Choice(f"{names[at]} describes the rows of {names[1 - at]}", {"metadata": str(self._origins[at])})
            for at in likely
        ]
        if len(choices) == 1:
            raise Decided(Notice.of("metadata", "Took it that {}.", choices[0].text), choices[0].options)
        raise ask("two_tables", f"{question} Does one describe the rows of the other?", [], *choices)

    def unedited(self, plan: Plan, holds: Holds) -> Table:
        options = _parsing(plan)
        rules: dict[str, Any] = {"case": plan.case, "blank_as_zero": plan.blank_as_zero}
        if (key := (plan.transpose, plan.sheet)) not in self._matrices:
            self._matrices[key] = read_matrix(self.source, options) if len(self.sources) == 1 else None
        if (matrix := self._matrices[key]) is not None:
            return self._described(matrix, plan, replace(options, transpose=False, sheet=None, **rules))
        scan = self._scan(replace(options, holds=holds))
        scan = scan.under(replace(scan.options, **rules))
        if plan.metadata is not None or plan.metadata_sheet:
            try:
                if (joining := (scan.options, *_joining(plan))) not in self._joined:
                    index = index_column(scan, plan, list(scan.tallies))
                    self._joined[joining] = with_metadata(scan, self._metadata(plan, scan), index)
                scan = self._joined[joining].under(scan.options)
            except TurnedError:
                if plan.transpose:
                    raise InputError.of(
                        "The metadata describe the file's rows. Drop {option:transpose=True}."
                    ) from None
                return self.unedited(replace(plan, transpose=True), holds)
        if self._is_otu_table and _are_whole(scan):
            return Table(scan, content="reads", samples_are_columns=not plan.transpose)
        return Table(scan)

    def _metadata(self, plan: Plan, table: Scan) -> Scan:
        """A table never describes itself: of its own workbook, another sheet is meant."""
        source, given, sheet = self.source, plan.metadata, plan.metadata_sheet
        if given is not None and not _is_same_file(self._origins[0], given):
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
        if options not in self._scans:
            self._scans[options] = self._stacked(options) if len(self.sources) > 1 else self._scanned(options)
        return self._scans[options]

    def _stacked(self, options: Options) -> Scan:
        for source in filter(_is_matrix, self.sources):
            raise InputError(
                f"{source.name} is one matrix, and cannot be stacked. Merge such files where they were made."
            )
        return stack([one._scan(options) for one in self._each_alone], self.titles)

    def _scanned(self, options: Options) -> Scan:
        """What the table is taken to hold decides which of its rows are data, but not how they are parsed."""
        if options.holds is None:
            return raw_scan(self.source, options)
        raw = self._scan(replace(options, holds=None))
        return drop_what_is_no_data(raw.under(replace(raw.options, holds=options.holds)))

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
        return Table(scan, matrix.with_index(about.index), matrix.content, matrix.content == "reads" and plan.transpose)


def _joining(plan: Plan) -> tuple[Hashable, ...]:
    """What decides which metadata are joined, and how."""
    return plan.metadata if isinstance(plan.metadata, str) else id(plan.metadata), plan.metadata_sheet, plan.index


def _are_whole(scan: Scan) -> bool:
    """Whether the table's own numbers are, which come after its labels."""
    tallies = [tally for name, tally in scan.tallies.items() if name not in scan.joined][1:]
    return all(tally.whole for tally in tallies if tally.type is Type.NUMBERS)


def _is_matrix(source: Source | FrameSource) -> bool:
    return source.format in (*OMICS, "matrix market")


def _is_same_file(origin: Any, given: Any) -> bool:
    paths = [Path(one).expanduser() for one in (origin, given) if isinstance(one, str | os.PathLike)]
    return len(paths) == 2 and all(path.exists() for path in paths) and paths[0].samefile(paths[1])


def _parsing(plan: Plan) -> Options:
    """The options that change how the cells are parsed, so that other values of them need another scan."""
    return Options(
        sheet=plan.sheet,
        separator=_SEPARATORS.get(plan.separator or "", plan.separator),
        encoding=plan.encoding,
        decimal=plan.decimal,
        header=plan.header,
        na=tuple(text for text in plan.na if not is_for_columns(text)),
        transpose=plan.transpose,
        first_is_label=FIRST_IS_LABEL.get(plan.index),
    )


def index_column(scan: Scan, plan: Plan, candidates: list[str]) -> str | None:
    """The column that labels the rows: the one that the plan names, or else the candidate that looks like labels."""
    if plan.index is None:
        return label_column(scan, candidates)
    return None if plan.index.lower() == "none" and plan.index not in scan.tallies else scan.column(plan.index)
