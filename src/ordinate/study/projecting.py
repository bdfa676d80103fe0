"""`project`: new rows on the axes of a fitted or saved model."""

import os
from collections.abc import Iterator
from copy import copy
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from ordinate.messages import InputError, Notice, counted, warn
from ordinate.methods.method import Method
from ordinate.methods.segments import Segments
from ordinate.ordination.points import by_axis
from ordinate.reading.annotated import Annotated
from ordinate.saving.model_file import load, segments_and_model
from ordinate.saving.sheets import write_csv
from ordinate.study.noting import noting
from ordinate.study.options.planning import make_plan
from ordinate.study.preparing.new_rows import parts_for
from ordinate.study.preparing.settling import Settling
from ordinate.study.results.findings import with_segments
from ordinate.study.table.opening import opening


def project(model: Any, source: Any, **options: Any) -> pd.DataFrame:
    """The coordinates of new rows, and their segments if the model has any, as `ordinate project` prints them.

    The rows are read by the model's codebook, and columns that it does not need are ignored.

    Parameters
    ----------
    model : a fitted model, `Segments`, or the path of a `model.npz` or of the folder that holds it
    source : path, open file, data frame or matrix
        A frame's rows keep its index. Those of a file that has no labels are numbered from 1.
    **options
        `absent`, and the options of `analyse` for reading a file.
    """
    with noting([]):
        return pd.concat(list(_placed(model, source, options)))


def write_projection(model: Any, source: Any, stream: IO[bytes], **options: Any) -> None:
    """Write the same table as CSV, a part at a time, so that it need not fit in memory."""
    with noting([]):
        write_csv(_placed(model, source, options), stream)


def model_file(path: str | os.PathLike[str]) -> Path:
    path = Path(path).expanduser()
    return path / "model.npz" if path.is_dir() else path


def saved_model(given: Any) -> tuple[Method, Segments | None]:
    """A model and its segments, from a path or as they are."""
    segments, model = segments_and_model(load(model_file(given)) if isinstance(given, str | os.PathLike) else given)
    if not isinstance(model, Method):
        raise InputError(f"A fitted model or the path of a saved one is needed, not a {type(given).__name__}.")
    return model, segments


def _placed(given: Any, source: Any, options: dict[str, Any]) -> Iterator[pd.DataFrame]:
    (model, segments), plan = saved_model(given), make_plan(None, options)
    encoding, count = model.ordination_.projection.encoding, model.n_components_
    if plan.absent == "zero" and not model.ordination_.projection.holds_counts:
        raise InputError.of("{option:absent} is for a model of counts. Leave it out.")
    model = copy(model)
    model.absent = plan.absent or model.absent
    with opening(source) as opener:
        parts = Settling(partial(parts_for, opener, model), plan).settled()

    def placed(X: pd.DataFrame, y: list[pd.DataFrame]) -> pd.DataFrame:
        # A model that was fitted on a bare array knows its columns by position.
        scores = model.transform(X if encoding.columns.are_names else _bare(X), *y) if len(X) else np.empty((0, count))
        found = with_segments(by_axis(scores, X.index), segments)
        if segments and isinstance(X, pd.DataFrame) and (is_blank := X.isna().to_numpy().all(axis=1)).any():
            # A row with no answer lies at the centre, which says nothing of its segment.
            found["segment"] = found["segment"].astype(object).mask(is_blank)
        return found

    unplaced = 0
    for X, y in parts:
        if not y or (is_whole := y[0].notna().all(axis=1).to_numpy()).all():
            yield placed(X, y)
            continue
        unplaced += (~is_whole).sum()
        found = placed(X[is_whole], [y[0][is_whole]]).set_axis(np.flatnonzero(is_whole))
        yield found.astype({"segment": object} if segments else {}).reindex(range(len(X))).set_axis(X.index)
    if unplaced:
        warn(Notice("gaps", f"No coordinates for {counted(unplaced, 'row')} with a gap in a condition.", warns=True))


def _bare(table: pd.DataFrame | Annotated) -> object:
    return table.matrix if isinstance(table, Annotated) else table.to_numpy()
