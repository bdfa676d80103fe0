"""How a frame's columns become a core table: the same way at fit, and for every later batch."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.data.categories import MISSING, Variable, category_index, is_identifier, names_individuals
from ordinate.data.codebook import Codebook
from ordinate.data.counts import Counts, refuse_gaps
from ordinate.data.frames import Frame, Labels
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector
from ordinate.linalg.coded import UNSEEN, Coded
from ordinate.linalg.tables import Dense, Table, dense, profiles, root_profiles, scaled_rows, table_of, with_entries
from ordinate.linalg.threads import parallel_map
from ordinate.messages import InputError, Message, Notice, Option, Phrase, counted, joined, listed, named, quoted, warn


@dataclass(frozen=True)
class Encoding:
    """The table has the `numeric` columns of the frame, then one column for each level of its `categorical` ones."""

    columns: Labels
    numeric: Codes
    categorical: Codes
    variables: tuple[Variable, ...]
    as_profiles: bool = False
    counts: tuple[int, ...] = ()
    """Among numbers and categories, the columns that hold counts. Each is divided by the row's total."""
    totalled: tuple[int, ...] = ()
    """The columns of counts that add up to that total."""
    as_roots: bool = False
    """Whether the table holds the square roots of the profiles, as Hellinger's distance needs."""
    column_weights: Vector | None = None
    """What multiplies each column's counts, before they become profiles."""

    def learn(self, frame: Frame) -> tuple["Encoding", Table, Vector | None]:
        """Learn the frame's variables. The result is the new encoding, and the table and totals that it gives."""
        columns = [(frame.columns.index[at], frame.column(at)) for at in self.categorical]
        # Only hashing long columns of text takes long enough to repay threads.
        has_text = any(not isinstance(values.dtype, pd.CategoricalDtype) for _, values in columns)
        run: Any = parallel_map if has_text and len(frame) > 20_000 else map
        learnt = list(run(lambda column: Variable.learn(*column), columns))
        encoding = replace(self, variables=tuple(variable for variable, _ in learnt))
        return encoding, *encoding._table(frame, encoding.numeric, [codes for _, codes in learnt])

    def encode(self, frame: Frame, unseen: str = "warn", ignores_gaps: bool = False) -> tuple[Table, Vector | None]:
        """The table and, for profiles, the rows' totals. With `ignores_gaps`, a gap is no unseen category."""
        numeric, categorical = np.split(self.find(frame), [len(self.numeric)])
        coded = [variable.encode(frame.column(at)) for variable, at in zip(self.variables, categorical, strict=True)]
        self._refuse_foreign(frame, coded)
        strangers = [
            f"{quoted(variable.name)} has {listed(levels)}"
            for variable, (_, found) in zip(self.variables, coded, strict=True)
            if (levels := [level for level in found if not (ignores_gaps and level == MISSING)])
        ]
        if strangers:
            message = f"Categories that the model did not see: {'; '.join(strangers[:8])}."
            if unseen == "error":
                raise InputError.of(
                    "{} Recode them, or set {option:unseen=warn} to count each as the average answer.", message
                )
            warn(Notice("unseen", f"{message} Each counts as the average answer."))
        return self._table(frame, numeric, [codes for codes, _ in coded])

    @property
    def codebook(self) -> Codebook:
        return self.columns.codebook

    def _refuse_foreign(self, frame: Frame, coded: list[tuple[Codes, list[Hashable]]]) -> None:
        """Refuse numbers in another unit, and answers in another language or coding, which would land anywhere."""
        for name in self.columns.index[self.numeric] if frame.columns.codebook.units else ():
            fitted, unit = self.codebook[name].unit, frame.columns.codebook[name].unit
            # Beside a percentage, a bare 0.3 and a bare 30 are equally likely.
            if unit and unit != fitted and (fitted or unit == "%"):
                raise InputError(
                    f"Column {quoted(name)} is in {quoted(unit)}, but the model was fitted on "
                    f"{quoted(fitted) if fitted else 'bare numbers'}. Write its values as they were written then."
                )
        for variable, (codes, unknown) in zip(self.variables, coded, strict=True):
            answers = [level for level in unknown if level != MISSING]
            if answers and len(frame) >= 10 and np.isin(codes, [UNSEEN, *variable.positions([MISSING])]).all():
                raise InputError(
                    f"The model knows none of the answers in column {quoted(variable.name)}: it has "
                    f"{listed(answers, 3)}, where the model has {listed(variable.levels, 3)}. Recode them."
                )

    def find(self, frame: Frame) -> Codes:
        """Where the frame has the numeric columns, then the categorical ones."""
        wanted = np.concatenate([self.numeric, self.categorical])
        order = np.argsort(wanted, kind="stable")
        found = np.empty_like(wanted)
        found[order] = self.columns.find(wanted[order], frame.columns)
        return found

    def refuse_gaps(self, frame: Frame) -> None:
        refuse_gaps(frame, self.find(frame)[: len(self.numeric)])

    def refuse_identifiers(self, rows: float, meant: Collection[Hashable], by_level: Vector | None = None) -> None:
        """Refuse columns that name their rows, unless they are `meant`. Given counts `by_level`, gaps are left out."""
        gaps = np.zeros(len(self.sources)) if by_level is None else by_level
        for variable, end in zip(self.variables, len(self.numeric) + np.cumsum(self._sizes), strict=True):
            has_gap = variable.levels[-1] == MISSING
            distinct, filled = len(variable.levels) - has_gap, rows - has_gap * gaps[end - 1]
            is_text = isinstance(variable.levels[0], str)
            is_wanted = variable.name in meant or self.codebook[variable.name].is_meant
            if not is_wanted and (names_individuals if is_text else is_identifier)(distinct, filled):
                remedy = Phrase("or make it the index", Message.of("with {option:exclude}"))
                raise InputError.of(
                    "Column {} looks like an identifier: it has {:,} different values in {}. Leave it out {}; if it "
                    "holds measurements, analyse it as numbers. If its values may be shown, name it in "
                    "{option:categorical}.",
                    quoted(variable.name),
                    distinct,
                    counted(filled, "row"),
                    remedy,
                )

    @cached_property
    def sources(self) -> Codes:
        """For each column of the table, the column of the frame that it comes from."""
        return np.concatenate([self.numeric, np.repeat(self.categorical, self._sizes)])

    @cached_property
    def variable_of(self) -> Codes:
        """For each column of the table, its variable: the numbers are counted first, as in the table."""
        sizes = np.concatenate([np.ones(len(self.numeric), dtype=np.intp), self._sizes])
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def is_level(self) -> Mask:
        return np.arange(len(self.sources)) >= len(self.numeric)

    @cached_property
    def is_share(self) -> Mask:
        """The table's columns that are shares of a row: indicators and profiles."""
        return np.asarray(self.is_level | self.is_count)

    @cached_property
    def is_count(self) -> Mask:
        return np.isin(self.sources, self.counts) if self.counts else np.full(len(self.sources), self.as_profiles)

    @property
    def needs_square(self) -> bool:
        """Counts beside other columns are measured from their margins on the covariance matrix, however wide."""
        return bool(self.counts)

    def mask(self, labels: Any, parameter: str) -> Mask:
        """The table's columns that come from those of the frame that a parameter lists."""
        return self.columns.mask(labels, parameter)[self.sources]

    def gaps(self, ticks_too: bool = False) -> Mask:
        """The table's columns of missing answers. Beside a single answer, a blank is a box that was not ticked."""
        levels = [
            level == MISSING and (ticks_too or len(variable.levels) > 2)
            for variable in self.variables
            for level in variable.levels
        ]
        return np.array([False] * len(self.numeric) + levels, dtype=bool)

    @property
    def types(self) -> Message:
        """Say for a summary which columns are numbers, which are counts, and which are categories."""
        counts = np.array(self.counts, dtype=np.intp)
        types = (("Numeric", np.setdiff1d(self.numeric, counts)), ("Counts", counts), ("Categorical", self.categorical))
        names = self.columns.index
        return joined(" ", (Message.of("{}: {}.", name, named(names[at], most=100)) for name, at in types if len(at)))

    @cached_property
    def labels(self) -> pd.Index:
        """The table's column names. With categories, they are pairs (variable, category), and a number has ""."""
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
        pairs = zip(starts[:-1], self.variables, narrower.variables, strict=True)
        levels = [start + wider.positions(other.levels) for start, wider, other in pairs]
        return np.concatenate([np.arange(len(self.numeric)), *levels])

    def decode(self, table: Matrix) -> Matrix | pd.DataFrame:
        """Rows of the table as numbers and their likeliest categories, in the frame's order."""
        if not self.variables:
            return np.maximum(table, 0.0) ** 2 if self.as_roots else table
        columns: dict[Hashable, Any] = dict(zip(self.numeric, table.T, strict=False))
        for at, variable in zip(self.categorical, self.variables, strict=True):
            answers = pd.Series([None if level == MISSING else level for level in variable.levels])
            columns[at] = answers.take(table[:, self.sources == at].argmax(axis=1)).reset_index(drop=True)
        frame = pd.DataFrame(columns).sort_index(axis=1)
        return frame.set_axis(self.columns.index[frame.columns], axis=1) if self.columns.are_names else frame.to_numpy()

    @property
    def _sizes(self) -> Codes:
        return np.array([len(variable.levels) for variable in self.variables], dtype=np.intp)

    def of_counts(self, counts: Counts) -> tuple[Table, Vector | None]:
        """The table of counts that have been read, and the rows' totals if these are their masses."""
        values, totals = counts.values, counts.row_totals
        if self.column_weights is not None:
            values, totals = values * self.column_weights, values @ self.column_weights
        return (root_profiles(values, totals), None) if self.as_roots else (profiles(values, totals), totals)

    def _table(self, frame: Frame, numeric: Codes, codes: list[Codes]) -> tuple[Table, Vector | None]:
        if self.as_profiles or self.as_roots:
            return self.of_counts(Counts.read(frame, numeric))
        methods = Phrase('FAMD, geometry="mixed" or supplementary_columns at fit', Option("analysis", "famd"))
        remedy = Message.of("Correct it or leave the column out. For categories use {}.", methods)
        numbers = frame.numbers(numeric, remedy) if len(numeric) else np.empty((len(frame), 0))
        totals = None
        if self.counts:
            is_count = self.is_count[: len(numeric)]
            Counts.read(frame, numeric[is_count])
            if self.totalled:
                totals = Counts.read(frame, numeric[np.isin(self.numeric, self.totalled)]).row_totals
                numbers = _divided(numbers, totals, is_count)
        if codes:
            return Coded(Dense(dense(numbers)), tuple(codes), tuple(self._sizes.tolist())), totals
        return table_of(numbers), totals


def _divided(numbers: Matrix | sparse.csr_array, totals: Vector, columns: Mask) -> Matrix | sparse.csr_array:
    """Divide the marked columns by the rows' totals."""
    totals = np.where(totals > 0, totals, 1.0)
    if isinstance(numbers, np.ndarray):
        return np.where(columns, numbers / totals[:, None], numbers)
    divided = scaled_rows(numbers, 1 / totals).data
    return with_entries(numbers, np.where(columns[numbers.indices], divided, numbers.data))
