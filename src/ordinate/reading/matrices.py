"""The sources that are one matrix, and are not scanned cell by cell: sparse tables, and the files of omics."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.data.codebook import Codebook
from ordinate.data.frames import Frame, Labels, sparse_frame
from ordinate.data.inputs import as_frame
from ordinate.messages import InputError
from ordinate.reading.annotated import Annotated, are_counts
from ordinate.reading.formats.biom import read_biom_hdf5, read_biom_json
from ordinate.reading.formats.h5ad import read_h5ad
from ordinate.reading.formats.hdf5 import hdf5_file
from ordinate.reading.formats.matrix_market import read_matrix_market
from ordinate.reading.formats.qiime import read_artifact
from ordinate.reading.formats.tenx import read_tenx_folder, read_tenx_hdf5
from ordinate.reading.frames import FrameSource
from ordinate.reading.matching import matching
from ordinate.reading.options import Options
from ordinate.reading.sources import Source

OMICS = ("json", "hdf5", "qiime", "10x")
_CLASSIC_TABLE = re.compile(rb'(\xef\xbb\xbf)?("?#.*\n)*?"?#OTU ?ID"?[\t,;]')


def read_matrix(source: Source | FrameSource, options: Options) -> Annotated | None:
    """Give the source's matrix, if it is one. Rows and columns that have no labels are numbered from 1."""
    if isinstance(source, Source) and source.format in OMICS:
        return read_omics(source, options)
    if isinstance(source, Source):
        if source.format != "matrix market":
            return None
        source, options = FrameSource.of(read_matrix_market(source, options.transpose)), Options()
    if not source.is_sparse:
        return None
    frame = as_frame(source.data)
    matrix = Annotated(replace(frame, data=frame.numbers(np.arange(len(frame.columns)))))
    matrix = matrix.transposed() if options.transpose else matrix
    has_labels = FrameSource(matrix.annotations).has_labels
    return matrix if has_labels else matrix.with_index(pd.RangeIndex(1, len(matrix) + 1))


def read_omics(source: Source, options: Options) -> Annotated:
    """Read a file of omics. Samples are the rows, unless the options ask for the transpose."""
    matrix = _omics(source, options.sheet)
    return matrix.transposed() if options.transpose else matrix


def _omics(source: Source, sheet: str | int | None) -> Annotated:
    if source.format == "10x":
        return read_tenx_folder(source, sheet)
    if source.format != "hdf5":
        _refuse_sheet(source, sheet)
        return read_biom_json(source) if source.format == "json" else read_artifact(source)
    with hdf5_file(source) as file:
        if "observation" in file:
            _refuse_sheet(source, sheet)
            return read_biom_hdf5(file)
        if "obs" in file:
            return read_h5ad(file, sheet)
        if "matrix/features" in file:
            return read_tenx_hdf5(file, sheet)
    raise InputError(
        f"{source.name} is HDF5, but not BIOM, AnnData or a matrix of Cell Ranger 3 or later. Save it as one."
    )


def _refuse_sheet(source: Source, sheet: str | int | None) -> None:
    if sheet is not None:
        raise InputError.of("{} holds only one table. Leave out {option:sheet}.", source.name)


def is_classic_otu_table(source: Source | FrameSource) -> bool:
    """Tell whether this is QIIME's text table, which has a line for each feature under the heading "#OTU ID"."""
    if not isinstance(source, Source) or source.format != "text":
        return False
    with source.open() as stream:
        return bool(_CLASSIC_TABLE.match(stream.read(4096)))


def as_data_frame(
    matrix: Annotated, use: Collection[str], exclude: Collection[str], read: Callable[..., pd.DataFrame], joins: bool
) -> pd.DataFrame:
    """Give the features, then the annotations that `use` names, or all of them if the caller `joins` metadata.

    `read` is `read_table` with the caller's options.
    """
    frame = matrix.as_frame()
    about = pd.DataFrame(index=matrix.index)
    if joins or any(name not in matrix.columns for name in (*use, *exclude)):
        about = read(FrameSource(matrix.annotations)) if joins or len(matrix.annotations.columns) else about
    known = dict.fromkeys([*matrix.columns.tolist(), *about])
    used, excluded = ({matching(str(name), known) for name in names} for names in (use, exclude))
    kept = np.flatnonzero((matrix.columns.isin(used) | (not used)) & ~matrix.columns.isin(excluded))
    beside = [name for name in about if name not in excluded and (name in used if used else joins)]
    table = _features(Frame(frame.numbers(kept), frame.rows, Labels(matrix.columns[kept], True)))
    table = pd.concat([table, about[beside].set_axis(table.index)], axis=1) if beside else table
    entries = {**frame.columns.codebook.entries, **Codebook.of(about).entries}
    table.attrs = Codebook(entries).only(table.columns).as_attrs()
    return table


def _features(frame: Frame) -> pd.DataFrame:
    if not sparse.issparse(frame.data):
        return pd.DataFrame(frame.data, frame.rows.index, frame.columns.index, copy=False)
    is_whole = are_counts(frame.data) and frame.data.max() < 2**53
    return sparse_frame(frame.data, frame.rows.index, frame.columns.index, np.int64 if is_whole else float)
