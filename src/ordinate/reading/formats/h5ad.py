"""AnnData's `.h5ad` files: one matrix, with `obs` and `var`. Embeddings, graphs and the rest are not read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ordinate.messages import InputError
from ordinate.reading.annotated import Annotated, are_counts, chosen_part
from ordinate.reading.formats import hdf5


def read_h5ad(file: Any, sheet: str | int | None) -> Annotated:
    """Read the matrix that `sheet` names: X, a layer, or raw, which has features of its own."""
    places = {"X": ("X", "var")} | {name: (f"layers/{name}", "var") for name in file.get("layers", ())}
    places |= {"raw": ("raw.X", "raw.var") if "raw.X" in file else ("raw/X", "raw/var")}
    if not (present := [name for name, (path, _) in places.items() if path in file and _is_matrix(file[path])]):
        raise InputError("The AnnData file has no X and no layer. Save it with its matrix.")
    name, remarks = chosen_part(present, sheet, "matrix")
    stored, var = (file[path] for path in places[name])
    samples, features = (_frame(side, file.get("uns", {})) for side in (file["obs"], var))
    if hdf5.is_group(stored):
        layout = hdf5.text(stored.attrs.get("encoding-type", stored.attrs.get("h5sparse_format")))
        by_row = {"csr": True, "csc": False}[layout.removesuffix("_matrix")]
        values = hdf5.compressed(stored, (len(samples), len(features)), by_row)
    else:
        values = hdf5.numbers(stored)
    # Counts that are no longer whole have been normalised, and usually logged.
    is_measured = not are_counts(values) and not np.isin(values.data if hdf5.is_group(stored) else values, (0, 1)).all()
    return Annotated.of_samples(values, samples, features, "measurements" if is_measured else None, remarks)


def _is_matrix(item: Any) -> bool:
    return hdf5.is_group(item) or item.ndim == 2


def _frame(stored: Any, uns: Mapping[str, Any]) -> pd.DataFrame:
    if hdf5.is_group(stored):
        index = _column(stored, hdf5.text(stored.attrs["_index"]))
        columns = {name: _column(stored, name) for name in map(hdf5.text, stored.attrs["column-order"])}
    else:
        # Before version 0.7 a frame was one array of records, whose categories were kept in `uns`.
        records = stored[()]
        columns = {name: _coded(records[name], uns.get(f"{name}_categories")) for name in records.dtype.names}
        index = columns.pop(records.dtype.names[0])
    return pd.DataFrame({name: one for name, one in columns.items() if one.ndim == 1}, pd.Index(list(map(str, index))))


def _column(frame: Any, name: str) -> Any:
    stored = frame[name]
    if not hdf5.is_group(stored):
        return _coded(stored, frame.get(f"__categories/{name}"))  # Version 0.7 kept the categories apart.
    if "codes" in stored:
        return _coded(stored["codes"], stored["categories"], bool(stored.attrs.get("ordered")))
    return pd.Series(hdf5.decoded(stored["values"])).mask(stored["mask"][()]).to_numpy()


def _coded(values: Any, categories: Any, ordered: bool = False) -> Any:
    if categories is None:
        return hdf5.decoded(values)
    levels = hdf5.decoded(categories["values"] if hdf5.is_group(categories) else categories)
    return pd.Categorical.from_codes(values[()], np.atleast_1d(levels), ordered)
