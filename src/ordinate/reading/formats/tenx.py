"""The matrices of 10x Genomics' Cell Ranger, as a folder or in HDF5. They have a column for each cell."""

import csv
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.messages import InputError, listed
from ordinate.reading.annotated import Annotated, chosen_part
from ordinate.reading.formats import hdf5
from ordinate.reading.formats.matrix_market import read_matrix_market
from ordinate.reading.sources import TENX_MATRIX, Source, opened

_GENES = "Gene Expression"


def read_tenx_folder(source: Source, sheet: str | int | None) -> Annotated:
    """Read the matrix and its two lists. The three files may share a prefix, as they do in public archives."""
    matrices = sorted(source.path.glob(TENX_MATRIX))
    if len(prefixes := {path.name.rpartition("matrix.mtx")[0] for path in matrices}) > 1:
        names = listed([path.name for path in matrices], 3)
        raise InputError(f"{source.name} holds several matrices: {names}. Give each sample a folder of its own.")
    prefix = prefixes.pop()
    barcodes, features = (
        _lines(source, f"{prefix}barcodes.tsv"),
        _lines(source, f"{prefix}features.tsv", f"{prefix}genes.tsv"),
    )
    with opened(matrices[0]) as file:
        assert isinstance(file, Source)
        values = read_matrix_market(file, transpose=True)
    if values.shape != (len(barcodes), len(features)):
        raise InputError(
            f"{source.name} has {values.shape[0]:,} cells and {values.shape[1]:,} features, but its lists "
            f"have {len(barcodes):,} and {len(features):,}. The three files must be of one run, with no header."
        )
    return _of_one_type(values, barcodes.index, features.rename(columns={1: "gene_name", 2: "type"}), sheet)


def read_tenx_hdf5(file: Any, sheet: str | int | None) -> Annotated:
    group = file["matrix"]
    barcodes, ids, names, types = (
        hdf5.labels(group[path]) for path in ("barcodes", "features/id", "features/name", "features/feature_type")
    )
    values = hdf5.compressed(group, (len(barcodes), len(ids)))
    return _of_one_type(values, barcodes, pd.DataFrame({"gene_name": names, "type": types}, ids), sheet)


def _lines(folder: Source, *names: str) -> pd.DataFrame:
    """Give the list that has one of these names, with its first column as the index."""
    paths = (path for name in names for path in sorted(folder.path.iterdir()) if name in (path.name, path.stem))
    if (path := next(paths, None)) is None:
        raise InputError(
            f"{folder.name} has a matrix, but no {' or '.join(map(repr, names))}. Put that file beside it."
        )
    with opened(path) as file:
        assert isinstance(file, Source)
        with file.read_as("a list of labels", ValueError):
            lines = pd.read_csv(file.path, sep="\t", header=None, dtype=str, na_filter=False, quoting=csv.QUOTE_NONE)
    return lines.set_index(0).rename_axis(None)


def _of_one_type(
    values: sparse.csr_array, barcodes: pd.Index, features: pd.DataFrame, sheet: str | int | None
) -> Annotated:
    """Keep one type of feature, since antibodies and guides are counted on other scales than genes are."""
    types = features["type"] if "type" in features else pd.Series(_GENES, features.index)
    chosen, remarks = chosen_part(sorted(types.unique(), key=_GENES.__ne__), sheet, "feature type")
    if len(kept := np.flatnonzero(types == chosen)) < len(features):
        values, features = values[:, kept], features.iloc[kept]
    return Annotated.of_samples(values, pd.DataFrame(index=barcodes), features, None, remarks)
