"""Pair weights: which pairs of rows should land far apart on the map.

Pass one as `SupervisedPCA(kind=...)`. Its parameters can be searched, as in `kind__power`.
To add your own, subclass `PairWeights`.
"""

from ordinate.pairs.classes import Advanced, BetweenClasses, Generalized, Uniform, WithinClasses
from ordinate.pairs.distances import Normalized
from ordinate.pairs.graphs import Graph, Laplacian
from ordinate.pairs.targets import TargetDifference
from ordinate.pairs.weights import Blockwise, PairWeights

__all__ = [
    "Advanced",
    "BetweenClasses",
    "Blockwise",
    "Generalized",
    "Graph",
    "Laplacian",
    "Normalized",
    "PairWeights",
    "TargetDifference",
    "Uniform",
    "WithinClasses",
]
