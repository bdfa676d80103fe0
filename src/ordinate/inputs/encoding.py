"""How a frame's columns become a core table: the same way at fit, and for every later batch."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from typing import Any

import numpy as np
import pandas as pd

from ordinate.core.arrays import Codes, Mask, Matrix, Vector
from ordinate.core.coded import Coded
from ordinate.core.notices import counted, listed, quoted, warn
from ordinate.core.tables import Dense, Sparse, Table, profiles
from ordinate.core.threads import parallel_map
from ordinate.inputs.categories import MISSING, Variable, category_index, is_identifier
from ordinate.inputs.frames import Frame, Labels
from ordinate.inputs.numbers import Counts, refuse_gaps

_NUMBERS_REMEDY = 'Correct it or leave the column out. For categories use FAMD or geometry="mixed" at fit.'


@dataclass(frozen=True)
class Encoded:
    table: Table
    totals: Vector | None = None
    """The rows' totals, where the table holds profiles."""


@dataclass(frozen=True)
class Encoding:
    """The table has the `numeric` columns of the frame, then one column for each level of its `categorical` ones."""

    columns: Labels
    numeric: Codes
    categorical: Codes
    variables: tuple[Variable, ...]
    as_profiles: bool = False

    @classmethod
    def learn(cls, frame: Frame, is_categorical: Mask, as_profiles: bool) -> tuple["Encoding", Encoded]:
        categorical = np.flatnonzero(is_categorical)
        columns = [(frame.columns.index[at], frame.column(at)) for at in categorical]
        # Only hashing long columns of text takes long enough to repay threads.
        is_slow = len(frame) > 20_000 and any(
            not isinstance(values.dtype, pd.CategoricalDtype) for _, values in columns
        )
        learnt = list(
            parallel_map(lambda pair: Variable.learn(*pair), columns) if is_slow else starmap(Variable.learn, columns)
        )
        variables = tuple(variable for variable, _ in learnt)
        encoding = cls(frame.columns, np.flatnonzero(~is_categorical), categorical, variables, as_profiles)
        return encoding, encoding._table(frame, encoding.numeric, [codes for _, codes in learnt])

    def encode(self, frame: Frame, unseen: str = "warn", quiet_gaps: bool = False) -> Encoded:
        """With `quiet_gaps`, a missing answer is never reported as an unseen category."""
        numeric, categorical = np.split(self.find(frame), [len(self.numeric)])
        coded = [variable.encode(frame.column(at)) for variable, at in zip(self.variables, categorical, strict=True)]
        strangers = [
            f"{quoted(variable.name)} has {listed(levels)}"
            for variable, (_, found) in zip(self.variables, coded, strict=True)
            if (levels := [level for level in found if not (quiet_gaps and level == MISSING)])
        ]
        if strangers:
            message = f"Categories that fit did not see: {'; '.join(strangers[:8])}."
            if unseen == "error":
                raise ValueError(f'{message} Recode them, or set unseen="warn" to count each as the average answer.')
            warn(f"{message} Each counts as the average answer.")
        return self._table(frame, numeric, [codes for codes, _ in coded])

    def find(self, frame: Frame) -> Codes:
        """Where the frame has the numeric columns, then the categorical ones."""
        wanted = np.concatenate([self.numeric, self.categorical])
        order = np.argsort(wanted, kind="stable")
        found = np.empty_like(wanted)
        found[order] = self.columns.find(wanted[order], frame.columns)
        return found

    def refuse_gaps(self, frame: Frame) -> None:
        refuse_gaps(frame, self.find(frame)[: len(self.numeric)])

    def refuse_identifiers(self, rows: float) -> None:
        for variable in self.variables:
            if is_identifier(len(variable.levels), rows):
                raise ValueError(
                    f"Column {quoted(variable.name)} looks like an identifier: it has {len(variable.levels):,} "
                    f"different values in {counted(rows, 'row')}. Leave it out or make it the index; "
                    "if it holds measurements, analyse it as numbers."
                )

    @cached_property
    def sources(self) -> Codes:
        """For each column of the table, the column of the frame that it comes from."""
        return np.concatenate([self.numeric, np.repeat(self.categorical, self._sizes)])

    @cached_property
    def is_level(self) -> Mask:
        return np.arange(len(self.sources)) >= len(self.numeric)

    @cached_property
    def labels(self) -> pd.Index:
        """Of the table's columns: names or, if there are categories, (variable, category) with "" for a number."""
        names = self.columns.index[self.sources]
        if not self.variables:
            return names
        levels = [level for variable in self.variables for level in variable.levels]
        return category_index(list(names), [""] * len(self.numeric) + levels)

    def only(self, kept: Mask) -> "Encoding":
        """The encoding of some of the frame's columns."""
        variables = tuple(variable for variable, at in zip(self.variables, self.categorical, strict=True) if kept[at])
        numeric, categorical = (positions[kept[positions]] for positions in (self.numeric, self.categorical))
        return replace(self, numeric=numeric, categorical=categorical, variables=variables)

    def union(self, other: "Encoding") -> "Encoding":
        return replace(self, variables=tuple(map(Variable.union, self.variables, other.variables)))

    def positions(self, narrower: "Encoding") -> Codes:
        """Where this encoding puts the table columns of one that has fewer levels."""
        starts = len(self.numeric) + np.cumsum([0, *self._sizes])
        levels = [
            start + own.positions(other.levels)
            for start, own, other in zip(starts[:-1], self.variables, narrower.variables, strict=True)
        ]
        return np.concatenate([np.arange(len(self.numeric)), *levels])

    def decode(self, table: Matrix) -> Matrix | pd.DataFrame:
        """Rows of the table as numbers and their likeliest categories, in the frame's order."""
        if not self.variables:
            return table
        columns: dict[Hashable, Any] = dict(zip(self.numeric, table.T, strict=False))
        for at, variable in zip(self.categorical, self.variables, strict=True):
            answers = pd.Series([None if level == MISSING else level for level in variable.levels])
            columns[at] = answers.take(table[:, self.sources == at].argmax(axis=1)).reset_index(drop=True)
        frame = pd.DataFrame(columns).sort_index(axis=1)
        return frame.set_axis(self.columns.index[frame.columns], axis=1) if self.columns.are_names else frame.to_numpy()

    @property
    def _sizes(self) -> Codes:
        return np.array([len(variable.levels) for variable in self.variables], dtype=np.intp)

    def _table(self, frame: Frame, numeric: Codes, codes: list[Codes]) -> Encoded:
        if self.as_profiles:
            counts = Counts.read(frame, numeric)
            return Encoded(profiles(counts.values, counts.row_totals), counts.row_totals)
        numbers = frame.numbers(numeric, _NUMBERS_REMEDY) if len(numeric) else np.empty((len(frame), 0))
        if codes:
            dense = numbers if isinstance(numbers, np.ndarray) else numbers.toarray()
            return Encoded(Coded(Dense(dense), tuple(codes), tuple(self._sizes.tolist())))
        return Encoded(Dense(numbers) if isinstance(numbers, np.ndarray) else Sparse(numbers))
