"""BIOM tables: version 1 in JSON, and version 2 in HDF5. The files have a column for each sample."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.messages import InputError
from ordinate.reading.annotated import Annotated, are_counts
from ordinate.reading.formats import hdf5
from ordinate.reading.sources import Source


def read_biom_json(source: Source) -> Annotated:
    with source.read_as("BIOM", *hdf5.FAULTS):
        table = json.loads(source.path.read_bytes())
        if not {"rows", "columns", "data", "matrix_type"} <= table.keys():
            raise InputError(f"{source.name} is JSON, but no BIOM table. Save its table as CSV.")
        features, samples = (
            _described(pd.Index([str(one["id"]) for one in table[side]]), [one.get("metadata") for one in table[side]])
            for side in ("rows", "columns")
        )
        shape, cells = (len(features), len(samples)), np.array(table.pop("data"), dtype=float)
        if table["matrix_type"] == "dense":
            values = sparse.csr_array(cells.reshape(len(cells), -1) if len(cells) else shape)
        else:
            rows, columns, entries = cells.reshape(len(cells), 3).T
            if not (abs(places := np.array([rows, columns])) < 2**31).all() or (places % 1).any():
                raise ValueError("the position of an entry is no whole number")
            values = sparse.coo_array((entries, tuple(places.astype(np.int32))), shape)
        return _table(values.T, samples, features, table.get("type"))


def read_biom_hdf5(file: Any) -> Annotated:
    samples, features = _side(file["sample"]), _side(file["observation"])
    values = hdf5.compressed(file["sample/matrix"], (len(samples), len(features)))
    return _table(values, samples, features, file.attrs.get("type"))


def _table(values: sparse.sparray, samples: pd.DataFrame, features: pd.DataFrame, type: object) -> Annotated:
    are_reads = "metabolite" not in hdf5.text(type).lower() and are_counts(values)
    return Annotated.of_samples(values, samples, features, "reads" if are_reads else None)


def _side(group: Any) -> pd.DataFrame:
    """Read the samples or features. Version 2.1 has an array for each annotation, and 2.0 one JSON text for all."""
    ids, metadata = hdf5.labels(group["ids"]), group.get("metadata", {})
    if not hdf5.is_group(metadata):
        return _described(ids, json.loads(metadata[0]) or [None] * len(ids))
    arrays = {name.replace("@@SLASH@@", "/"): hdf5.decoded(array) for name, array in metadata.items()}
    return pd.DataFrame({name: list(map(_cell, array.tolist())) for name, array in arrays.items()}, ids)


def _described(ids: pd.Index, metadata: Sequence[Any]) -> pd.DataFrame:
    """Make a frame of the annotations. R writes the ranks of a feature as a bare list, with no key."""
    records = (one if isinstance(one, Mapping) else {"taxonomy": one} if one else {} for one in metadata)
    return pd.DataFrame([{name: _cell(value) for name, value in record.items()} for record in records], ids)


def _cell(value: Any) -> Any:
    """A list, such as a lineage, becomes one text."""
    if isinstance(value, list):
        return "; ".join(map(str, filter(None, value)))
    return str(value) if isinstance(value, dict) else value
