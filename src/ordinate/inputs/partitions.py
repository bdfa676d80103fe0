"""The one adapter to Dask: partitions are summarised where they live, and the summaries merge in a tree."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations
from operator import add
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ordinate.core.arrays import Matrix, Vector
from ordinate.core.cloud import Cloud
from ordinate.core.edges import pair_count
from ordinate.core.notices import counted
from ordinate.core.tables import Dense
from ordinate.inputs.batches import NO_ROWS, Batch, Reading
from ordinate.inputs.digests import Census, Digest
from ordinate.inputs.frames import as_series
from ordinate.pairs.base import PairWeights
from ordinate.pairs.distances import FEWEST_PAIRS, Normalized
from ordinate.pairs.graphs import MatrixWeights

_FAN_IN = 8


def is_dask(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__")


def gathered(X: Any) -> Any:
    """The table in memory, for a model that keeps its rows anyway."""
    return X.compute() if is_dask(X) else X


def lazy_scores(X: Any, score: Callable[[Any], Matrix], names: list[str]) -> Any:
    if _is_frame(X):
        meta = pd.DataFrame(columns=names, dtype=np.float64, index=X._meta.index)
        return X.map_partitions(_labelled_scores, score, names, meta=meta)
    X = X.rechunk({1: -1})
    return X.map_blocks(score, chunks=(X.chunks[0], (len(names),)), meta=np.empty((0, len(names))))


def _labelled_scores(rows: pd.DataFrame, score: Callable[[Any], Matrix], names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(score(rows), index=rows.index, columns=names)


@dataclass(frozen=True)
class Partitions:
    """Lazy pieces of X, y and the weights.

    A task reads its own batch. Dask cannot tell a batch's size, and would move one between workers as if it were small.
    """

    reading: Reading
    pieces: list[tuple[Any, Any, Any]]

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any, reading: Reading) -> "Partitions":
        X = X if _is_frame(X) or X.ndim != 2 else X.rechunk({1: -1})
        beside = _beside(X, y, "y"), _beside(X, sample_weight, "sample_weight")
        return cls(reading, list(zip(_pieces(X), *beside, strict=True)))

    def digest(self, summarise: Callable[[Batch], Digest]) -> Digest:
        import dask

        task = dask.delayed(partial(_digest_of, self.reading, summarise))
        digest: Digest | None = _tree([task(*piece) for piece in self.pieces], _merged)
        if digest is None:
            raise ValueError(NO_ROWS)
        return digest

    def estimates(self, weights: PairWeights, census: Census, centre: Vector, scale: Vector) -> list[Matrix]:
        """The scatter under weights that look at every pair, as one task for each pair of partitions."""
        import dask

        if isinstance(weights, MatrixWeights):
            raise ValueError(
                f"{type(weights).__name__} addresses rows by position, which a Dask collection does not keep. "
                "Compute X first, or use pairs.Blockwise."
            )
        job = dask.delayed(_PairJob(self.reading, weights, census, centre, scale), traverse=False)
        pairs = [*combinations(self.pieces, 1), *combinations(self.pieces, 2)]
        return list(_tree([dask.delayed(_PairJob.run)(job, seed, *pair) for seed, pair in enumerate(pairs)], _summed))


@dataclass(frozen=True)
class _PairJob:
    reading: Reading
    weights: PairWeights
    census: Census
    centre: Vector
    scale: Vector

    def run(self, seed: int, *pieces: tuple[Any, Any, Any]) -> Matrix:
        """A stack of estimates, or of one exact sum, of the pairs inside one batch or across two."""
        present = [batch for piece in pieces if (batch := self.reading.batch(*piece))]
        if len(present) < len(pieces):
            return np.zeros((1, len(self.scale), len(self.scale)))
        cloud = self._cloud(present)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return np.array(self._share_of_budget(cloud, seed).estimates(cloud))

    def _cloud(self, batches: list[Batch]) -> Cloud:
        """The rows under the columns and classes of the whole collection."""
        tables, weights, codes, targets = [], [], [], []
        for batch in batches:
            sample = batch.sample
            tables.append(np.zeros((len(sample.table), len(self.scale))))
            tables[-1][:, self.census.encoding.positions(batch.encoding)] = sample.table.less(0.0)
            codes.append(self.census.labels.positions(batch.classes.levels)[sample.codes])
            weights += [] if sample.weights is None else [sample.weights]
            targets += [] if sample.target is None else [sample.target]
        masses, target = (np.concatenate(parts) if parts else None for parts in (weights, targets))
        split = len(tables[0]) if len(batches) == 2 else None
        rows = Dense(np.vstack(tables))
        return Cloud(
            rows, masses, np.concatenate(codes), target, self.census.classes, self.centre, self.scale, split=split
        )

    def _share_of_budget(self, cloud: Cloud, seed: int) -> PairWeights:
        if not isinstance(self.weights, Normalized) or self.weights.max_pairs is None:
            return self.weights
        rows = self.census.headcount.rows
        budget = max(FEWEST_PAIRS, int(np.ceil(self.weights.max_pairs * pair_count(cloud) / (rows * (rows - 1) / 2))))
        own: Normalized = clone(self.weights)
        own.max_pairs = budget
        own.random_state = np.random.default_rng([seed, int(np.random.default_rng(own.random_state).integers(2**32))])
        return own


def _pieces(collection: Any) -> list[Any]:
    return list(np.ravel(collection.to_delayed()))


def _is_frame(collection: Any) -> bool:
    return hasattr(collection, "map_partitions")


def _lengths(X: Any) -> tuple[int, ...]:
    if _is_frame(X):
        return tuple(X.map_partitions(len).compute())
    return tuple((X.copy().compute_chunk_sizes() if np.isnan(X.shape[0]) else X).chunks[0])


def _beside(X: Any, values: Any, name: str) -> list[Any]:
    """One piece of y, or of the weights, for each partition of X."""
    if values is None:
        return [None] * X.npartitions
    if is_dask(values) and values.npartitions == X.npartitions:
        # Counting a frame's rows takes a pass, so its pieces are trusted here, and compared as they are read.
        is_counted = all(not _is_frame(own) and not np.isnan(own.shape[0]) for own in (X, values))
        if not is_counted:
            return _pieces(values)
    lengths = _lengths(X)
    if _is_frame(values):
        values = values.to_dask_array(lengths=True)
    if len(values) != sum(lengths):
        raise ValueError(
            f"{name} has {counted(len(values), 'value')} and X has {counted(sum(lengths), 'row')}. Pass one a row."
        )
    if is_dask(values):
        return _pieces(values.rechunk({0: lengths}))
    series, ends = as_series(values, name), np.cumsum(lengths)
    return [series.iloc[end - length : end] for end, length in zip(ends, lengths, strict=True)]


def _tree(tasks: list[Any], combine: Callable[..., Any]) -> Any:
    import dask

    while len(tasks) > 1:
        tasks = [dask.delayed(combine)(*tasks[at : at + _FAN_IN]) for at in range(0, len(tasks), _FAN_IN)]
    return tasks[0].compute()


def _digest_of(reading: Reading, summarise: Callable[[Batch], Digest], *piece: Any) -> Digest | None:
    batch = reading.batch(*piece)
    return None if batch is None else summarise(batch)


def _merged(*digests: Digest | None) -> Digest | None:
    present = [digest for digest in digests if digest is not None]
    return reduce(add, present) if present else None


def _summed(*stacks: Matrix) -> Matrix:
    """An exact sum adds to each of the others' estimates."""
    return reduce(add, stacks)
