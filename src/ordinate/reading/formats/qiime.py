"""QIIME 2 artifacts: zip files that hold a feature table or a distance matrix. Nothing is unpacked to the disk."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ordinate.data.distances import require_pairs
from ordinate.data.frames import Frame, Labels
from ordinate.messages import InputError, quoted
from ordinate.progress import progress
from ordinate.reading import limits
from ordinate.reading.annotated import Annotated
from ordinate.reading.formats.biom import read_biom_hdf5
from ordinate.reading.formats.hdf5 import FAULTS, hdf5_file
from ordinate.reading.sources import QIIME_METADATA, Source


def read_artifact(source: Source) -> Annotated:
    with (
        source.read_as("a QIIME 2 artifact", zipfile.BadZipFile, zlib.error, EOFError, *FAULTS),
        zipfile.ZipFile(source.path) as archive,
    ):
        size = sum(member.file_size for member in archive.infolist())
        limits.check_expansion(source.name, source.path.stat().st_size, size)
        if (metadata := next(filter(QIIME_METADATA.fullmatch, archive.namelist()), None)) is None:
            raise ValueError("it has no metadata.yaml")
        found = re.search(r"^type: *['\"]?([^'\"\r\n]*)", archive.read(metadata).decode(), re.M)
        type, data = found[1] if found else "", metadata.replace("metadata.yaml", "data")
        if type.startswith("FeatureTable["):
            # HDF5 is read out of order, and a zip member would be unpacked again for each step back.
            with hdf5_file(source, io.BytesIO(archive.read(f"{data}/feature-table.biom"))) as file:
                table = read_biom_hdf5(file)
            table.content = table.content if type.startswith("FeatureTable[Frequency") else None
            return table
        if type.startswith("DistanceMatrix"):
            member = archive.getinfo(f"{data}/distance-matrix.tsv")
            with io.TextIOWrapper(archive.open(member), "utf-8-sig") as lines:
                return _distances((line for line in lines if line.strip()), member.file_size)
    raise InputError(
        f"{source.name} is a QIIME 2 file of type {quoted(type)}. Give a FeatureTable, such as table.qza, "
        "or a DistanceMatrix."
    )


def _distances(lines: Iterator[str], size: int) -> Annotated:
    """Parse the rows one at a time into the matrix, so that no second copy of it is held."""
    ids = pd.Index([name.strip() for name in next(lines, "").split("\t")[1:]])
    if not 0 < 2 * len(ids) ** 2 <= size:
        raise ValueError(f"the matrix is too short for the {len(ids):,} samples of its header")
    require_pairs(len(ids))
    values = np.empty((len(ids), len(ids)))
    with progress("Reading distances", total=len(ids)) as bar:
        for row, expected in zip(values, ids, strict=True):
            label, *cells = next(lines, "").split("\t")
            if label.strip() != expected or len(cells) != len(ids):
                raise ValueError(f"the row of {expected} is missing, out of order or not as long as the header")
            row[:] = cells
            bar.update(1)
    if next(lines, None):
        raise ValueError("the matrix has more rows than columns")
    return Annotated(Frame(values, Labels(ids, True), Labels(ids, True)), content="distances")
