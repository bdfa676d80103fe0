"""A model's parameters in its file, without code and without anything that describes single rows."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ordinate import pairs
from ordinate.linalg.arrays import Matrix
from ordinate.pairs.graphs import MatrixWeights
from ordinate.pairs.shorthands import spelled_out
from ordinate.pairs.weights import Forgotten, PairWeights
from ordinate.saving.packing import Builders, packed, unpacked

_WEIGHTS = {name: getattr(pairs, name) for name in pairs.__all__} | {"Forgotten": Forgotten}
_RANDOM = np.random.Generator | np.random.RandomState | np.random.BitGenerator | np.random.SeedSequence


def packed_parameters(owner: Any, arrays: dict[str, Matrix]) -> dict[str, Any]:
    nodes = {}
    for name, value in owner.get_params(deep=False).items():
        # A Laplacian and a list of folds describe rows, and only their names tell them from other tables and lists.
        if name in ("kind", "against", "cv") and not (value is None or np.isscalar(value)):
            value = None if name == "cv" else spelled_out(value)
        nodes[name] = (
            _packed_weights(value, arrays) if isinstance(value, PairWeights) else packed(_plain(value), arrays)
        )
    return nodes


def _packed_weights(weights: PairWeights, arrays: dict[str, Matrix]) -> dict[str, Any]:
    """A user's matrix says something of each individual, and a user's function or class is code."""
    if type(weights) not in _WEIGHTS.values() or isinstance(weights, MatrixWeights | pairs.Blockwise):
        weights = Forgotten(type(weights).__name__)
    name = next(name for name, kind in _WEIGHTS.items() if kind is type(weights))
    return {"pairs": name, "parameters": packed_parameters(weights, arrays)}


def _plain(value: Any) -> Any:
    """Give a parameter in types that a file holds. A function or a random generator becomes None."""
    if callable(value) or isinstance(value, _RANDOM):
        return None
    if isinstance(value, Mapping | pd.DataFrame):
        return {key: _plain(item) for key, item in value.items()}
    is_list = isinstance(value, Collection) and not isinstance(value, str | bytes | tuple | pd.Series)
    return list(value) if is_list else value


def unpacked_parameters(nodes: dict[str, Any], builders: Builders) -> dict[str, Any]:
    return {
        name: _WEIGHTS[node["pairs"]](**unpacked_parameters(node["parameters"], builders))
        if isinstance(node, dict) and "pairs" in node
        else unpacked(node, builders)
        for name, node in nodes.items()
    }
