"""Read the table in a file, as people really save it."""

from collections.abc import Collection
from functools import partial
from typing import Literal

import pandas as pd
from scipy import sparse

from ordinate.data.parameters import as_list
from ordinate.messages import InputError, Message, Notice, listed, warn
from ordinate.reading.file_table import FileTable
from ordinate.reading.formats.matrix_market import read_matrix_market
from ordinate.reading.gaps import with_confirmed_zeros
from ordinate.reading.matrices import OMICS, as_data_frame, read_omics
from ordinate.reading.metadata import scan_metadata, with_metadata
from ordinate.reading.opening import scanned
from ordinate.reading.options import FIRST_IS_LABEL, Options
from ordinate.reading.recoding import is_for_columns, with_gaps
from ordinate.reading.row_labels import label_column
from ordinate.reading.sources import Origin, Source, opened
from ordinate.reading.tally import Type


def read_table(
    source: Origin,
    *,
    sheet: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    index: str | Literal[False] | None = None,
    use: str | Collection[str] = (),
    exclude: str | Collection[str] = (),
    categorical: str | Collection[str] = (),
    numeric: str | Collection[str] = (),
    na: str | float | Collection[str | float] = (),
    case: Literal["merge", "keep"] | None = None,
    blank_as_zero: bool = False,
    transpose: bool = False,
    metadata: Origin | None = None,
) -> pd.DataFrame | sparse.csr_array:
    """Read CSV or other delimited text, a workbook, Parquet, SPSS, Stata, Matrix Market or an omics file.

    The table is found under its title and above its footnotes. What was guessed or left out is said in an
    `OrdinateWarning`, and what could be read in two ways is an `AmbiguousInputError` with the cell and choices.

    Parameters
    ----------
    source : path or open file
        A file may be compressed with gzip, bzip2 or xz, Parquet may be a folder, and "-" is standard input.
    sheet : str or int, optional
        The sheet's name, or its position from 1. By default the first that holds a table. In AnnData, a layer or "raw";
        in a 10x matrix, a type of feature.
    separator, encoding, decimal : str, optional
        Found from the file by default.
    header : bool, optional
        Whether the table's first row names the columns. Found from the file by default.
    index : str or False, optional
        The column that labels the rows, or False for none. By default a column of names or identifiers.
    use, exclude : list of str
        The only columns to give, and columns to leave out, whatever they hold.
    categorical : list of str
        Columns that hold answers, though they look like numbers.
    numeric : list of str
        Columns that hold numbers, though they look like answers, codes or labels.
    na : list of str or numbers
        Values that mean "missing" in any column, such as -99, or in some, as in "q*=9".
    case : {"merge", "keep"}, optional
        Whether answers that differ only in letter case are one category. By default words are, and where case may
        carry meaning you are asked.
    blank_as_zero : bool, default False
        Read a blank or a dash among numbers as 0. Otherwise it is NaN, unless the table's totals confirm a 0.
    transpose : bool, default False
        Make the file's columns the rows. The options that name columns then mean the new ones.
    metadata : path or open file, optional
        A second table, whose columns are joined on by row label.

    Returns
    -------
    DataFrame
        Row labels are the index, and answers are categoricals. The wording of questions, units and codes travel in
        its `attrs`, and from there into a model. Matrix Market gives a sparse array. BIOM, QIIME 2, AnnData and 10x
        give a row for each sample, with sparse columns if the file is sparse.

    Examples
    --------
    >>> import io, ordinate
    >>> ordinate.read_table(io.StringIO("site;pH;soil\\nnorth;6,5;clay\\nsouth;7,25;clay\\n"))["pH"].to_dict()
    {'north': 6.5, 'south': 7.25}
    """
    gaps = tuple(map(str, as_list(na)))
    options = Options(
        sheet,
        separator,
        encoding,
        decimal,
        header,
        tuple(text for text in gaps if not is_for_columns(text)),
        case,
        blank_as_zero,
        None,
        transpose,
        in_memory=True,
        first_is_label=FIRST_IS_LABEL.get(index),
    )
    with opened(source) as file:
        if isinstance(file, Source) and file.format == "matrix market":
            if metadata is not None:
                raise InputError("A Matrix Market table has no labels to join by. Read the metadata on its own.")
            return read_matrix_market(file, transpose)
        if isinstance(file, Source) and file.format in OMICS:
            if (matrix := read_omics(file, options)).remarks and not transpose:
                warn(matrix.description(file.name))
            rules = partial(read_table, decimal=decimal, categorical=categorical, numeric=numeric, na=na, case=case)
            read = partial(rules, metadata=metadata)
            return as_data_frame(matrix, as_list(use), as_list(exclude), read, metadata is not None)
        scan = scanned(file, options)
        index = False if index == "none" and index not in scan.tallies else index
        if metadata is not None:
            key = scan.column(index) if index else label_column(scan, list(scan.tallies))
            scan = with_metadata(scan, scan_metadata(metadata, scan.options), key)
        scan = with_gaps(scan, gaps)
        used, excluded, answers, numbers = (
            set(map(scan.column, as_list(names))) for names in (use, exclude, categorical, numeric)
        )
        scan.declare_numeric(numbers - answers)
        candidates = [name for name in scan.tallies if not (name in used or name in excluded or name in answers)]
        labels = label_column(scan, candidates) if index is None else scan.column(index) if index else None
        columns = [
            name for name in scan.tallies if name != labels and name not in excluded and (name in used or not used)
        ]
        table = FileTable(scan, columns, labels, answers)
        frame = _frame(table)
    if table.remarks or (index is None and labels and scan.tallies[labels].numbers and labels not in scan.unnamed):
        warn(table.description())
    return frame if labels else frame.reset_index(drop=True)


def _frame(table: FileTable) -> pd.DataFrame:
    """Make the table's frame. Gaps stay NaN, since only the caller knows whether these are counts."""
    tallies = [table.scan.tallies[name] for name in table.numbers]
    if empty := [name for name in table.numbers if table.scan.tallies[name].type is Type.EMPTY]:
        table.remarks.append(f"found no values in {listed(empty)}")
    if len(table.numbers) < len(table.columns) or not table.index or not tallies:
        return table.frame()
    frame = with_confirmed_zeros(table)
    may_lack_counts = all(tally.whole for tally in tallies) and any(map(table.has_gaps, table.numbers))
    if may_lack_counts and frame.isna().any(axis=None):
        gap, is_blank = table.first_gap(table.numbers)
        as_zero = Message.of("use {option:blank_as_zero=True} if such cells mean 0")
        remedy = as_zero if is_blank else "leave out its row or column"
        warn(Notice.of("gaps", "A count is missing: {}. Fill it in, or {}.", gap, remedy, warns=True))
    return frame
