"""How values that come beside X find their rows: by label where that is safe, and otherwise by position."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.frames import Labels
from ordinate.data.inputs import as_series
from ordinate.linalg.arrays import Codes
from ordinate.messages import InputError, counted, listed


def one_a_row(values: Any, name: str, rows: Labels) -> pd.Series:
    """Values for these rows: by label if they have the rows' own labels, and else by position."""
    series = as_series(values, name)
    if len(series) != len(rows):
        raise InputError(
            f"{name} has {counted(len(series), 'value')} and X has {counted(len(rows), 'row')}: "
            "inconsistent numbers of samples. Pass one value for each row."
        )
    order = order_of(series.index, rows, name) if isinstance(values, pd.Series | pd.DataFrame) else None
    return series if order is None else series.iloc[order]


def order_of(labels: pd.Index, rows: Labels, name: str) -> Codes | None:
    """Find each row of X among these labels, or give None if the two are to be matched by position."""
    if not rows.are_names or labels.equals(rows.index) or labels.nlevels != rows.index.nlevels:
        return None
    theirs, own = of_one_type(labels, rows.index)
    if theirs.equals(own) or not (is_found := own.isin(theirs)).any():
        return None
    has_positions = are_positions(labels) or are_positions(rows.index)
    has_text = not has_positions and (is_text(labels) or is_text(rows.index))
    # Numbers on both sides may be positions that were reset on one side alone.
    if theirs.is_unique and (has_text or (is_found.all() and own.inferred_type not in ("integer", "floating"))):
        if not is_found.all():
            raise InputError(
                f"{name} lacks the row {listed(rows.index[~is_found])} of X. Add it, or to match by position, "
                f"pass {name}.set_axis(X.index)."
            )
        return np.asarray(theirs.get_indexer(own))
    if own[is_found].equals(theirs[theirs.isin(own)]) or (has_positions and not is_found.all()):
        return None
    raise InputError(
        f"{name} has the labels of X in another order. To match them by label, put it in the order of X, as "
        f"{name}.loc[X.index] does; to match by position, pass {name}.set_axis(X.index)."
    )


def of_one_type(first: pd.Index, second: pd.Index) -> tuple[pd.Index, pd.Index]:
    """Make two sets of labels comparable. Text beside numbers or dates is read as those, so that "007" is 7."""
    if first.nlevels > 1:
        levels = [of_one_type(first.get_level_values(at), second.get_level_values(at)) for at in range(first.nlevels)]
        return pd.MultiIndex.from_arrays([one for one, _ in levels]), pd.MultiIndex.from_arrays(
            [one for _, one in levels]
        )
    first, second = _plain(first), _plain(second)
    if is_text(first) == is_text(second):
        return first, second
    if is_text(second):
        return of_one_type(second, first)[::-1]
    with suppress(ValueError, TypeError):
        if second.dtype.kind in "iufM":
            return first.astype(second.dtype) if second.dtype.kind == "M" else pd.Index(pd.to_numeric(first)), second
    return first, second.astype(str)


def are_positions(labels: pd.Index) -> bool:
    """Say whether these are the labels that pandas gives by default."""
    return bool(labels.equals(pd.RangeIndex(len(labels))))


def is_text(labels: pd.Index) -> bool:
    return bool(_plain(labels).inferred_type == "string")


def _plain(labels: pd.Index) -> pd.Index:
    return pd.Index(np.asarray(labels)) if isinstance(labels, pd.CategoricalIndex) else labels
