"""The scatter of a Dask collection under weights that look at every pair: one task for each pair of partitions."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, cast

import numpy as np
from sklearn.base import clone

from ordinate.data.partitions import Partitions, in_tree
from ordinate.data.rows import Rows
from ordinate.data.schema import Batch, Schema
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Matrix, Vector
from ordinate.linalg.tables import Dense
from ordinate.messages import InputError
from ordinate.pairs.distances import FEWEST_PAIRS, Normalized
from ordinate.pairs.edges import pair_count
from ordinate.pairs.graphs import MatrixWeights
from ordinate.pairs.scaled_rows import Classes, ScaledRows
from ordinate.pairs.weights import PairWeights


def partition_estimates(
    partitions: Partitions, weights: PairWeights, sums: Sums, centre: Vector, scale: Vector
) -> list[Matrix]:
    import dask

    if isinstance(weights, MatrixWeights):
        raise InputError(
            f"{type(weights).__name__} addresses rows by position, which a Dask collection does not keep. "
            "Compute X first, or use pairs.Blockwise."
        )
    job = dask.delayed(_PairJob(partitions.schema, weights, replace(sums, moments=()), centre, scale), traverse=False)
    pairs = [*combinations(partitions.pieces, 1), *combinations(partitions.pieces, 2)]
    tasks = [dask.delayed(_PairJob.run)(job, seed, *pair) for seed, pair in enumerate(pairs)]
    return list(in_tree(tasks))  # An exact sum adds to each of the others' estimates.


@dataclass(frozen=True)
class _PairJob:
    schema: Schema
    weights: PairWeights
    sums: Sums
    centre: Vector
    scale: Vector

    def run(self, seed: int, *pieces: Batch) -> Matrix:
        """A stack of estimates, or of one exact sum, of the pairs inside one partition or across two."""
        present = [rows for piece in pieces if (rows := self.schema.rows(*piece))]
        if len(present) < len(pieces):
            return np.zeros((1, len(self.scale), len(self.scale)))
        scaled = self._scaled_rows(present)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return np.array(self._share_of_budget(scaled, seed).estimates(scaled))

    def _scaled_rows(self, parts: list[Rows]) -> ScaledRows:
        """The rows under the columns and classes of the whole collection."""
        tables = [np.zeros((len(rows), len(self.scale))) for rows in parts]
        for table, rows in zip(tables, parts, strict=True):
            table[:, self.sums.encoding.positions(rows.encoding)] = rows.table.minus(0.0)
        codes = np.concatenate([self.sums.classes.positions(rows.classes.levels)[rows.codes] for rows in parts])
        masses, target = _joined([rows.masses for rows in parts]), _joined([rows.target for rows in parts])
        joined, split = Dense(np.vstack(tables)), len(parts[0]) if len(parts) == 2 else None
        return ScaledRows(joined, masses, codes, target, Classes.of(self.sums), self.centre, self.scale, split=split)

    def _share_of_budget(self, scaled: ScaledRows, seed: int) -> PairWeights:
        if not isinstance(self.weights, Normalized) or self.weights.max_pairs is None:
            return self.weights
        rows = self.sums.size.rows
        budget = max(FEWEST_PAIRS, int(np.ceil(self.weights.max_pairs * pair_count(scaled) / (rows * (rows - 1) / 2))))
        shared_seed = int(np.random.default_rng(clone(self.weights).random_state).integers(2**32))
        random = np.random.default_rng([seed, shared_seed])
        return cast("PairWeights", clone(self.weights).set_params(max_pairs=budget, random_state=random))


def _joined(parts: list[Any]) -> Vector | None:
    return None if parts[0] is None else np.concatenate(parts)
