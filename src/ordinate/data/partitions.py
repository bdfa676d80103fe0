"""The one adapter to Dask: partitions are summarised where they live, and the summaries merge in a tree."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.inputs import as_series
from ordinate.data.rows import Rows
from ordinate.data.schema import NO_ROWS, Batch, Schema
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError, counted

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

    A task codes its own rows. Dask cannot tell their size, and would move them between workers as if they were small.
    """

    schema: Schema
    pieces: list[Batch]

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any, schema: Schema) -> "Partitions":
        X = X if _is_frame(X) or X.ndim != 2 else X.rechunk({1: -1})
        beside = _beside(X, y, "y"), _beside(X, sample_weight, "sample_weight")
        return cls(schema, list(zip(_pieces(X), *beside, strict=True)))

    def sums(self, summarise: Callable[[Rows], Sums]) -> Sums:
        import dask

        task = dask.delayed(partial(_sums_of, self.schema, summarise))
        sums: Sums | None = in_tree([task(*piece) for piece in self.pieces])
        if sums is None:
            raise InputError(NO_ROWS)
        return sums


def _pieces(collection: Any) -> list[Any]:
    if _is_frame(collection):
        # Dask's last optimisation fuses the partitions of narrow selections, so that X and y would differ in theirs.
        return list(collection.simplify().to_delayed(optimize_graph=False))
    return list(np.ravel(collection.to_delayed()))


def _is_frame(collection: Any) -> bool:
    return hasattr(collection, "map_partitions")


def _lengths(X: Any) -> tuple[int, ...]:
    if _is_frame(X):
        import dask

        return tuple(dask.compute(*map(dask.delayed(len), _pieces(X))))
    return tuple((X.copy().compute_chunk_sizes() if np.isnan(X.shape[0]) else X).chunks[0])


def _beside(X: Any, values: Any, name: str) -> list[Any]:
    """One piece of y, or of the weights, for each partition of X."""
    if values is None:
        return [None] * X.npartitions
    if is_dask(values) and values.npartitions == X.npartitions:
        # Counting a frame's rows takes a pass, so its pieces are trusted here, and compared as they are read.
        is_counted = all(not _is_frame(lazy) and not np.isnan(lazy.shape[0]) for lazy in (X, values))
        if not is_counted:
            return _pieces(values)
    lengths = _lengths(X)
    if _is_frame(values):
        values = values.to_dask_array(lengths=True)
    if len(values) != sum(lengths):
        raise InputError(
            f"{name} has {counted(len(values), 'value')} and X has {counted(sum(lengths), 'row')}. Pass one a row."
        )
    if is_dask(values):
        return _pieces(values.rechunk({0: lengths}))
    series, ends = as_series(values, name), np.cumsum(lengths)
    return [series.iloc[end - length : end] for end, length in zip(ends, lengths, strict=True)]


def in_tree(tasks: list[Any]) -> Any:
    """The sum of the tasks' results, without those that are None."""
    import dask

    while len(tasks) > 1:
        tasks = [dask.delayed(_added)(*tasks[at : at + _FAN_IN]) for at in range(0, len(tasks), _FAN_IN)]
    return tasks[0].compute()


def _added(*parts: Any) -> Any:
    present = [part for part in parts if part is not None]
    return reduce(add, present) if present else None


def _sums_of(schema: Schema, summarise: Callable[[Rows], Sums], *piece: Any) -> Sums | None:
    rows = schema.rows(*piece)
    return None if rows is None else summarise(rows)
