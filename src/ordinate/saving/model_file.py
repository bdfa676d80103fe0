"""Saving a fitted model, and opening it again. docs/saved-models.md describes the format."""

import json
import math
import os
import zipfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import ordinate
from ordinate.linalg.arrays import Matrix
from ordinate.messages import Audience, InputError, quoted
from ordinate.methods.method import Method
from ordinate.saving import migrations
from ordinate.saving.packing import builders_for, packed, unpacked
from ordinate.saving.parameters import packed_parameters, unpacked_parameters
from ordinate.saving.replacing import replacing
from ordinate.saving.schema import FORMAT_VERSION

MOST_BYTES = 4 * 2**30
"""The largest unpacked size of a model file."""
MOST_HEADER_BYTES = 256 * 2**20


class _Refusal(InputError):
    """A file that may be sound, but is not opened."""


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model, or `Segments`, as arrays and a JSON header, with no pickle and no individuals.

    An earlier file at `path` is replaced only once the new one is whole.
    """
    segments, model = segments_and_model(model)
    if type(model) is not _method(type(model).__name__):
        raise InputError(f"save takes a fitted model of one of ordinate's own classes, not a {type(model).__name__}.")
    arrays: dict[str, Matrix] = {}
    header = {
        "format": "ordinate",
        "version": FORMAT_VERSION,
        "written_by": ordinate.__version__,
        "model": type(model).__name__,
        "parameters": packed_parameters(model, arrays),
        "ordination": packed(model.stored(), arrays),
    }
    if segments:
        parameters = {"n_segments": segments.n_segments, "consolidate": segments.consolidate}
        header["segments"] = packed({"parameters": parameters, "segmentation": segments.segmentation_}, arrays)
    text = np.frombuffer(json.dumps(header, allow_nan=False).encode("ascii"), dtype=np.uint8)
    _require_room(len(text), len(text) + sum(array.nbytes for array in arrays.values()), "The model")
    with replacing(Path(path)) as temporary, temporary.open("wb") as file:
        np.savez(file, header=text, **arrays)  # type: ignore[arg-type]


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model that `save` wrote. No code in the file is ever run."""
    name = quoted(Path(path).name)
    with open(path, "rb") as file:
        try:
            arrays = _arrays(zipfile.ZipFile(file), name)
            return _opened(json.loads(arrays["header"].tobytes()), arrays, name)
        except _Refusal:
            raise
        except Exception as error:
            # A changed byte can surface as nearly any exception, in any of the libraries that build the model.
            raise InputError(
                f"{name} is damaged, or is not a model that ordinate saved. Save the model again."
            ) from error


def segments_and_model(fitted: Any) -> tuple[Any, Any]:
    """Give fitted `Segments` and their model. Give anything else as it is, after None."""
    return (fitted, fitted.model_) if type(fitted) is ordinate.Segments and "model_" in vars(fitted) else (None, fitted)


def _method(name: str) -> Any:
    """Find the method of this name in the table of public names, or give None."""
    found = getattr(ordinate, name, None)
    return found if isinstance(found, type) and issubclass(found, Method) else None


def _require_room(header: int, whole: int, name: str) -> None:
    if header > MOST_HEADER_BYTES or whole > MOST_BYTES:
        raise _Refusal(
            f"{name} unpacks to {whole / 2**20:,.0f} MB, and the limit for a model file is {MOST_BYTES >> 20:,} MB, "
            f"{MOST_HEADER_BYTES >> 20} MB of them labels. Fit fewer axes, rows or columns."
        )


def _arrays(archive: zipfile.ZipFile, name: str) -> dict[str, Matrix]:
    _require_room(archive.getinfo("header.npy").file_size, sum(entry.file_size for entry in archive.infolist()), name)
    arrays = {}
    for entry in archive.infolist():
        with archive.open(entry) as member:
            # NumPy allocates the shape that an array claims before it reads the bytes.
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            if math.prod(shape) * max(dtype.itemsize, 1) != entry.file_size - member.tell():
                raise InputError("An array's shape does not match its size.")
            member.seek(0)
            arrays[entry.filename.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
    return arrays


def _opened(header: dict[str, Any], arrays: dict[str, Matrix], name: str) -> Any:
    if header["format"] != "ordinate" or (version := header["version"]) < 1:
        raise InputError("The header is another program's.")
    if version > FORMAT_VERSION:
        raise _Refusal(
            f"{name} has format version {version}, and this ordinate reads up to {FORMAT_VERSION}. "
            "A newer release wrote it: upgrade ordinate."
        )
    result = "results" if version == 1 else "ordination"
    if header.keys() - {"segments"} != {"format", "version", "written_by", "model", "parameters", result}:
        raise InputError("The header has other keys than its version of the format.")
    builders = builders_for(arrays, version)
    parameters = unpacked_parameters(header["parameters"], builders)
    model = _method(header["model"])(**parameters)
    if version == 1:
        model.ordination_ = migrations.from_version_1(header[result], builders, parameters)
    else:
        model.ordination_ = (migrations.from_version_2 if version == 2 else unpacked)(header[result], builders)
    model.ordination_.check()
    # The summary reads most of the result, and each audience reads other parts of its sentences.
    str(summary := model.summary())
    for audience in product(("parameters", "flags"), (True, False), (None, str)):
        summary.worded(Audience(*audience))  # type: ignore[arg-type]
    return _segments(model, **unpacked(header["segments"], builders)) if "segments" in header else model


def _segments(model: Method, parameters: dict[str, Any], segmentation: Any) -> Any:
    segments = ordinate.Segments(model, **parameters)
    segments.model_, segments.segmentation_ = model, segmentation
    segments.nearest(np.zeros((1, model.n_components_)))
    str(segments.summary())
    return segments
