"""Saving a fitted model, and opening it again. docs/saved-models.md describes the format."""

import json
import math
import os
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import ordinate
from ordinate import pairs
from ordinate.data.parameters import as_list
from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError, Notice, Private, Words, quoted
from ordinate.methods.method import Method
from ordinate.pairs.classes import by_label
from ordinate.pairs.graphs import MatrixWeights
from ordinate.pairs.shorthands import spelled_out
from ordinate.pairs.weights import Forgotten, PairWeights
from ordinate.saving import version1
from ordinate.saving.packing import RECORDS, packed, unpacked
from ordinate.saving.replacing import replacing

FORMAT_VERSION = 3
MOST_BYTES = 4 * 2**30
"""The largest unpacked size of a model file."""
MOST_HEADER_BYTES = 256 * 2**20

_WEIGHTS = {name: getattr(pairs, name) for name in pairs.__all__} | {"Forgotten": Forgotten}
_CODE = ("cv", "scoring", "random_state")
"""Parameters that may be functions or objects, and are then saved as None."""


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
        "parameters": _packed_parameters(model, arrays),
        "ordination": packed(replace(model.ordination_, individuals={}), arrays),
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
            header = json.loads(arrays["header"].tobytes())
            model = _model(header, arrays, name)
            return _with_segments(model, **unpacked(header["segments"], arrays)) if "segments" in header else model
        except _Refusal:
            raise
        except Exception as error:
            # A changed byte can surface as nearly any exception, in any of the libraries that build the model.
            raise InputError(
                f"{name} is damaged, or is not a model that ordinate saved. Save the model again."
            ) from error


def _method(name: str) -> Any:
    """The class of this name in the table of public names, or None."""
    found = getattr(ordinate, name, None)
    return found if isinstance(found, type) and issubclass(found, Method) else None


def segments_and_model(fitted: Any) -> tuple[Any, Any]:
    """`Segments` and their model, or None and anything else."""
    return (fitted, fitted.model_) if type(fitted) is _segments() and hasattr(fitted, "model_") else (None, fitted)


def _segments() -> Any:
    return getattr(ordinate, "Segments")  # noqa: B009  By the table of names, as for any method.


def _with_segments(model: Method, parameters: dict[str, Any], segmentation: Any) -> Any:
    segments = _segments()(model, **parameters)
    segments.model_, segments.segmentation_ = model, segmentation
    segments.nearest(np.zeros((1, model.n_components_)))
    str(segments.summary())
    return segments


class _Refusal(InputError):
    """A file that may be sound, but is not opened."""


def _require_room(header: int, whole: int, name: str) -> None:
    if header > MOST_HEADER_BYTES or whole > MOST_BYTES:
        raise _Refusal(
            f"{name} unpacks to {whole / 2**20:,.0f} MB, and the limit for a model file is {MOST_BYTES >> 20:,} MB, "
            f"{MOST_HEADER_BYTES >> 20} MB of them labels. Fit fewer axes or lines."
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


def _model(header: dict[str, Any], arrays: dict[str, Matrix], name: str) -> Method:
    if header["format"] != "ordinate" or header["version"] < 1:
        raise InputError("The header is another program's.")
    if header["version"] > FORMAT_VERSION:
        raise _Refusal(
            f"{name} has format version {header['version']}, and this ordinate reads up to {FORMAT_VERSION}. "
            "A newer release wrote it: upgrade ordinate."
        )
    parameters = _unpacked_parameters(header["parameters"], arrays)
    model: Method = _method(header["model"])(**parameters)
    if header["version"] == 1:
        results = unpacked({"fields": header["results"]}, arrays, version1.RECORDS)
        model.ordination_ = version1.migrated(parameters, results)
    elif header["version"] == 2:
        model.ordination_ = unpacked(header["ordination"], arrays, RECORDS | {"Notice": _notice_of_version_2})
    else:
        model.ordination_ = unpacked(header["ordination"], arrays)
    model.ordination_.check()
    str(model.summary())  # It reads most of the result.
    return model


def _notice_of_version_2(text: Words, anonymous: Words | None, warns: bool) -> Notice:
    return Notice("earlier", text if anonymous is None else Private(text, anonymous), warns)


def _packed_parameters(owner: Method | PairWeights, arrays: dict[str, Matrix]) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for name, value in owner.get_params(deep=False).items():
        if name in ("kind", "against") and not (value is None or np.isscalar(value)):
            weights = _keepable(spelled_out(value))
            parameters[name] = {"pairs": type(weights).__name__, "parameters": _packed_parameters(weights, arrays)}
        elif name in _CODE and not isinstance(value, str | int):
            parameters[name] = None
        elif hasattr(value, "items") and name in ("attraction", "repulsion", "alpha", "delta"):
            parameters[name] = packed(by_label(value), arrays)
        elif isinstance(value, Mapping):
            parameters[name] = packed({key: as_list(labels) for key, labels in value.items()}, arrays)
        else:
            is_collection = hasattr(value, "__len__") and not isinstance(value, str | bytes | tuple)
            parameters[name] = packed(list(value) if is_collection else value, arrays)
    return parameters


def _keepable(weights: PairWeights) -> PairWeights:
    """A user's matrix says something of each individual, and a user's function is code."""
    is_ours = type(weights) in _WEIGHTS.values() and not isinstance(weights, MatrixWeights | pairs.Blockwise)
    return weights if is_ours else Forgotten(type(weights).__name__)


def _unpacked_parameters(nodes: dict[str, Any], arrays: dict[str, Matrix]) -> dict[str, Any]:
    return {
        name: _WEIGHTS[node["pairs"]](**_unpacked_parameters(node["parameters"], arrays))
        if isinstance(node, dict) and "pairs" in node
        else unpacked(node, arrays)
        for name, node in nodes.items()
    }
