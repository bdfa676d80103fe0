"""What a method takes X, y and the weights to be, and the checks that turn them into rows."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from ordinate.data.categories import Variable
from ordinate.data.counts import Counts
from ordinate.data.encoding import Encoding
from ordinate.data.frames import Frame, holds_numbers
from ordinate.data.inputs import as_frame
from ordinate.data.matching import one_a_row
from ordinate.data.rows import UNLABELLED, Rows
from ordinate.data.transformations import row_totals, transformed
from ordinate.linalg.arrays import Codes, Mask, Vector
from ordinate.linalg.coded import Coded, numbers_of
from ordinate.linalg.tables import Dense, Table, part
from ordinate.messages import InputError, Option, Phrase, counted, listed, quoted

Batch: TypeAlias = tuple[Any, Any, Any]
"""X, y and the weights of some rows."""
NO_ROWS = "There are no rows to analyse: the table is empty, or every weight or count is zero."


@dataclass(frozen=True)
class Schema:
    columns: Literal["numbers", "counts", "categories", "mixed"]
    as_categories: tuple[Hashable, ...]
    """In a mixed table, the columns that are categorical whatever their dtype."""
    weight_type: str
    reads: frozenset[str] = frozenset()
    """What pair weights need y to be."""
    used: tuple[Hashable, ...] | None = None
    """The only columns that are read, where a method has them in `groups`."""
    counts: tuple[Hashable, ...] = ()
    """In a mixed table, the columns that hold counts. Those that are not supplementary make a row's total."""
    supplementary: tuple[Hashable, ...] = ()
    """The columns in which a number may be missing. Among numbers or categories, they may be of the other type."""
    has_unlabelled: bool = False
    """Whether rows may lack a class. They then form the last one."""
    transformation: str | None = None
    """What is done to the columns that are not supplementary."""

    def rows(self, X: Any, y: Any, sample_weight: Any, like: Encoding | None = None) -> Rows | None:
        """Code the rows that have mass, if any do. The columns are matched to those of `like`, and keep its types."""
        frame = as_frame(X, leading_labels=self.columns == "counts")
        if like is not None:
            frame = frame.in_order_of(like.columns)
        weights, labels = read_weights(sample_weight, frame), self._labels(y, frame)
        passed, kept = len(frame), np.arange(len(frame)) if weights is None else np.flatnonzero(weights)
        frame, weighted = frame.take(kept), len(kept)
        if not weighted:
            return None
        encoding = like or self._encoding(frame)
        if self.transformation:
            active = np.flatnonzero(~frame.columns.mask(self.supplementary, "supplementary_columns"))
            frame = transformed(frame, active, self.transformation)
        if self.transformation == "profile":
            filled = np.flatnonzero(row_totals(frame, active))
            frame, kept = frame.take(filled), kept[filled]
        elif encoding.as_profiles or encoding.totalled:
            filled = np.flatnonzero(Counts.read(frame, np.array(encoding.totalled or encoding.numeric)).row_totals)
            frame, kept = frame.take(filled), kept[filled]
        if not len(kept):
            return None
        mask = None if len(kept) == passed else np.isin(np.arange(passed), kept)
        if mask is not None:
            weights, labels = part(weights, kept), None if labels is None else labels.iloc[kept]
        encoding, table, totals = encoding.learn(frame)
        classes, codes = self._classes(labels, frame)
        if totals is not None:
            require_squarable(totals, "row total")
        target, empty = self._target(labels, frame), weighted - len(kept)
        extra = frame.columns.mask(self.supplementary, "supplementary_columns")[encoding.numeric]
        table, observed = _without_gaps(table, np.flatnonzero(extra))
        return Rows(
            frame, encoding, table, totals, codes, classes, target, weights, self.weight_type, mask, empty, observed
        )

    def _encoding(self, frame: Frame) -> Encoding:
        """The part that each column plays, before any variable is learnt."""
        columns = frame.columns
        used = np.ones(len(columns), dtype=bool) if self.used is None else columns.mask(self.used, "groups")
        is_count = columns.mask(self.counts, "groups")
        categorical = self.categorical(frame, used & ~is_count)
        in_total = is_count & ~columns.mask(self.supplementary, "supplementary_columns")
        counts, totalled = (tuple(np.flatnonzero(mask).tolist()) for mask in (is_count, in_total))
        numeric = np.flatnonzero(used & ~categorical)
        return Encoding(columns, numeric, np.flatnonzero(categorical), (), self.columns == "counts", counts, totalled)

    def categorical(self, frame: Frame, among: Mask) -> Mask:
        if self.columns in ("numbers", "counts") and not self.supplementary:
            return np.zeros(len(frame.columns), dtype=bool)
        if not frame.columns.index.is_unique:
            repeated = frame.columns.index[frame.columns.index.duplicated()].unique()
            raise InputError(f"More than one column is named {listed(repeated)}. Rename them.")
        if self.columns == "categories":
            return ~frame.columns.mask(self.supplementary, "supplementary_numeric")
        if self.columns == "numbers":
            among, named = frame.columns.mask(self.supplementary, "supplementary_columns"), ~among
        else:
            named = frame.columns.mask(self.as_categories, "categorical") & among
        if not frame.is_numeric:
            named[among & ~named] = [_is_categorical(frame, at) for at in np.flatnonzero(among & ~named).tolist()]
        return named

    def _labels(self, y: Any, frame: Frame) -> pd.Series | None:
        if y is None and self.reads & {"classes", "numbers"}:
            raise InputError(
                "This kind requires y to be passed, but the target y is None. "
                'Pass a label for each row, or use kind="usual" or "norm", which need none.'
            )
        return None if y is None or self.reads <= {"nothing"} else one_a_row(y, "y", frame.rows)

    def _classes(self, labels: pd.Series | None, frame: Frame) -> tuple[Variable, Codes]:
        if labels is None or "classes" not in self.reads:
            return UNLABELLED, np.zeros(len(frame), dtype=np.int8)
        if not self.has_unlabelled:
            _refuse_missing(labels, frame)
        if is_continuous(labels):
            raise InputError.of(
                "y is continuous, and this kind needs classes (Unknown label type: continuous). For a numeric target "
                "use {}, or cut y into classes.",
                Phrase("SupervisedPCA(kind=pairs.TargetDifference())", Option("target")),
            )
        return Variable.learn("y", labels)

    def _target(self, labels: pd.Series | None, frame: Frame) -> Vector | None:
        if labels is None or not self.reads & {"numbers", "anything"}:
            return None
        if "numbers" not in self.reads:
            return np.asarray(labels)
        if not holds_numbers(labels) and labels.dtype.kind != "b":
            raise InputError.of("TargetDifference needs y to be numbers. For classes use {option:kind=super}.")
        _refuse_missing(labels, frame)
        return np.asarray(labels, dtype=np.float64)


def _without_gaps(table: Table, columns: Codes) -> tuple[Table, dict[int, Mask]]:
    """Put the mean in each gap of these columns. For each column with gaps, also mark the rows that have a value."""
    numbers = numbers_of(table)
    if not len(columns) or not isinstance(numbers, Dense) or numbers.values.dtype.kind != "f":
        return table, {}
    observed = {column: has for column in columns.tolist() if not (has := ~np.isnan(numbers.values[:, column])).all()}
    values = numbers.values.copy() if observed else numbers.values
    for column, has in observed.items():
        values[~has, column] = values[has, column].mean() if has.any() else 0.0
    return replace(table, numbers=Dense(values)) if isinstance(table, Coded) else Dense(values), observed


def is_continuous(labels: pd.Series) -> bool:
    """Whether y holds floats that are not whole numbers."""
    if labels.dtype.kind in "iu" or not holds_numbers(labels):
        return False
    return bool((np.asarray(labels.dropna(), dtype=np.float64) % 1).any())


def read_weights(sample_weight: Any, frame: Frame) -> Vector | None:
    if sample_weight is None:
        return None
    given = np.full(len(frame), sample_weight) if isinstance(sample_weight, Number) else sample_weight
    series = one_a_row(given, "sample_weight", frame.rows)
    weights = np.asarray(pd.to_numeric(series, errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan))
    sound = (weights >= 0) & (weights < np.inf)
    if not sound.all():
        row = int(np.argmin(sound))
        raise InputError.of(
            "The weight of row {} is {}. {option:sample_weight} must be a number of 0 or more on every row, with no "
            "NaN or inf.",
            quoted(frame.rows.index[row]),
            quoted(series.iloc[row]),
        )
    require_squarable(weights, "weight")
    return weights


def require_squarable(weights: Vector, name: str) -> None:
    """Pair weights and the effective sample size multiply weights by each other."""
    if weights.any() and not 1e-100 < weights.max() < 1e100:
        raise InputError(f"The largest {name} is {weights.max():g}, too far from 1 to square. Rescale them all.")


def _refuse_missing(labels: pd.Series, frame: Frame) -> None:
    gaps = labels.isna().to_numpy()
    if labels.dtype.kind == "f":
        gaps = gaps | np.isinf(labels.to_numpy(dtype=np.float64, na_value=np.nan))
    if gaps.any():
        raise InputError(
            f"y is missing (NaN) or inf on {counted(gaps.sum(), 'row')}: {listed(frame.rows.index[gaps])}. "
            "Drop those rows, or give them a label."
        )


def _is_categorical(frame: Frame, position: int) -> bool:
    values, name = frame.column(position), quoted(frame.columns.index[position])
    if values.dtype.kind in "mM":
        raise InputError(f"Column {name} holds dates or times. Turn it into numbers, or name it in categorical.")
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("mixed", "mixed-integer"):
        is_number = values.dropna().map(lambda value: isinstance(value, Number) and not isinstance(value, bool))
        if is_number.any() and not is_number.all():
            frame.numbers(np.array([position]), "The column holds numbers too. Correct it, or name it in categorical.")
    return not holds_numbers(values)
