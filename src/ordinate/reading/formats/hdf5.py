"""What the formats that are stored in HDF5 share: a safe opening, and arrays of numbers and text."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError
from ordinate.reading import limits
from ordinate.reading.sources import Source, needing

FAULTS = (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError, OverflowError)
"""What reading raises where a file lacks a part that its format promises, or has another thing in its place."""


@contextmanager
def hdf5_file(source: Source, member: IO[bytes] | None = None) -> Iterator[Any]:
    """Open the source, or a member of it, once it is seen to stand alone and to keep to the limit on expansion."""
    with needing("'ordinate[omics]'", f"Reading {source.name}, which is stored in HDF5,"):
        import h5py

    def size(name: str, link: Any) -> int:
        item: Any = file[name] if isinstance(link, h5py.HardLink) else None
        is_array = isinstance(item, h5py.Dataset)
        if isinstance(link, h5py.ExternalLink) or (is_array and (item.external or item.is_virtual)):
            raise InputError(f"{source.name} refers to data in other files. Save a copy that holds them itself.")
        return int((item.size or 0) * item.dtype.itemsize) if is_array else 0

    with source.read_as("HDF5", *FAULTS), h5py.File(member or source.path, "r", locking=False) as file:
        links: list[tuple[str, Any]] = []
        file.visititems_links(lambda *found: links.append(found))
        unpacked = sum(size(name, link) for name, link in links)
        limits.check_expansion(source.name, source.path.stat().st_size, unpacked, "save it without compression")
        yield file


def is_group(item: Any) -> bool:
    return hasattr(item, "keys")


def decoded(array: Any) -> Any:
    """Give the values of a dataset, with its bytes as text."""
    values = np.asarray(array[()])
    if values.dtype.kind not in "OS":
        return values
    return np.array(list(map(text, values.ravel().tolist())), dtype=object).reshape(values.shape)


def text(value: object) -> str:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)


def labels(array: Any) -> pd.Index:
    return pd.Index(list(map(text, array[()].tolist())))


def numbers(dataset: Any) -> Matrix:
    if dataset.dtype.kind not in "biuf":
        raise ValueError("the matrix does not hold real numbers")
    return np.asarray(dataset[()] if dataset.dtype.kind == "b" else dataset.astype(np.float64)[()], np.float64)


def compressed(group: Any, shape: tuple[int, int], by_row: bool = True) -> sparse.sparray:
    """Give the matrix in a group of `data`, `indices` and `indptr`."""
    parts = numbers(group["data"]), group["indices"][()], group["indptr"][()]
    # SciPy's loops trust the positions, and a damaged one would crash them.
    if (parts[2][1:] < parts[2][:-1]).any():
        raise ValueError("the offsets of the matrix are out of order")
    matrix = (sparse.csr_array if by_row else sparse.csc_array)(parts, shape)
    matrix.check_format(full_check=True)
    return matrix
