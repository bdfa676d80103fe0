"""From the options of `ordinate spca` to pair weights."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from ordinate.cli.adapting import DAPCA_KIND
from ordinate.cli.arguments import Names, Pairs
from ordinate.messages import InputError, listed, quoted
from ordinate.pairs import Generalized, Graph, Laplacian, PairWeights, TargetDifference
from ordinate.pairs.shorthands import NAMED, spelled_out
from ordinate.reading.matching import matching
from ordinate.reading.read_table import read_table

AUTO = "auto"


def is_auto(pairs: Pairs) -> bool:
    return (pairs.kind or "").lower() == AUTO


def pair_weights(pairs: Pairs, classes: Mapping[str, Hashable], has_target: bool) -> PairWeights:
    """`classes` gives each class by its spelling. Under "auto" the weights are a stand-in that reads classes."""
    ways = {"--kind": pairs.kind, "--target": has_target, "--graph": pairs.graph, "--laplacian": pairs.laplacian}
    ways["--attraction or --repulsion"] = bool(pairs.attraction or pairs.repulsion)
    if len(chosen := [name for name, given in ways.items() if given]) > 1:
        raise InputError(f"{chosen[0]} and {chosen[1]} both say what the pair weights are. Keep one of them.")
    weights = TargetDifference() if has_target else _untuned(pairs, classes)
    given = asdict(pairs)
    settings = {name: given[name] for name in ("power", "within", "between", "max_pairs") if given[name] is not None}
    known = weights.get_params(deep=False)
    if strays := [name for name in settings if name not in known]:
        raise InputError(
            f"--{strays[0].replace('_', '-')} does not apply to these pair weights. It suits --kind norm or supernorm."
        )
    weights.set_params(**settings, **({"random_state": pairs.seed} if "random_state" in known else {}))
    return weights


def _untuned(pairs: Pairs, classes: Mapping[str, Hashable]) -> PairWeights:
    if pairs.graph:
        return Graph(_matrix(pairs.graph))
    if pairs.laplacian:
        return Laplacian(_matrix(pairs.laplacian))
    if pairs.attraction or pairs.repulsion:
        return Generalized(_by_class(pairs.attraction, classes, 1, 0.0), _by_class(pairs.repulsion, classes, 2, 1.0))
    return named_weights("1" if is_auto(pairs) else pairs.kind or "super", "--kind")


def named_weights(text: str, option: str) -> PairWeights:
    try:
        return spelled_out(text if text.lower() in NAMED else float(text))
    except ValueError:
        known = [
            *(name for name in NAMED if name != "within"),
            *((AUTO, DAPCA_KIND) if option == "--kind" else ["within"]),
        ]
        raise InputError(f"Unknown {option} {quoted(text)}. Choose from {listed(known)} or a number (alpha).") from None


def _matrix(file: str) -> Any:
    table = read_table(file)
    return table if sparse.issparse(table) else np.asarray(table)


def _by_class(given: Names, classes: Mapping[str, Hashable], count: int, default: float) -> Any:
    """One number for all, or a number for each class (`count` 1) or pair of classes (2) that is named."""
    values = {}
    for text in given or ():
        names, _, number = text.rpartition("=")
        parts = names.split(",", count - 1) if names else []
        try:
            value = float(number)
        except ValueError:
            value = np.nan
        if np.isnan(value) or len(parts) != (count if names or len(given or ()) > 1 else 0):
            form = "CLASS=2" if count == 1 else "A,B=2"
            raise InputError(f"Cannot read {quoted(text)}. Give one number for all classes, or {form} for each.")
        if not parts:
            return value
        labels = tuple(classes[matching(part, classes, "class")] for part in parts)
        values[labels[0] if count == 1 else labels] = value
    return values or default
