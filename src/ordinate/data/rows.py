"""The coded rows of a table, with all that is known of each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from ordinate.caching import cached_property
from ordinate.data.categories import Variable
from ordinate.data.design import Design
from ordinate.data.encoding import Encoding
from ordinate.data.frames import Frame
from ordinate.linalg.arrays import Codes, Mask, Vector, compact
from ordinate.linalg.coded import Coded
from ordinate.linalg.completion import Imputer
from ordinate.linalg.tables import Table, part
from ordinate.messages import Notice

UNLABELLED = Variable("y", (None,))
"""The classes of rows whose labels play no part."""


@dataclass(frozen=True)
class Imputed:
    imputer: Imputer
    notices: tuple[Notice, ...]


@dataclass(frozen=True)
class Rows:
    frame: Frame
    """What the rows were coded from, for messages that name a cell."""
    encoding: Encoding
    table: Table
    totals: Vector | None
    """The total of each row's counts, where the table holds profiles."""
    codes: Codes
    """Each row's class."""
    classes: Variable = UNLABELLED
    target: Vector | None = None
    """y, where pair weights read more of it than the classes."""
    weights: Vector | None = None
    weight_type: str = "sampling"
    kept: Mask | None = None
    """Which of the rows that were passed these are, if not all."""
    empty: int = 0
    """How many rows were left out for having no counts."""
    observed: Mapping[int, Mask] = field(default_factory=dict)
    """For each supplementary number with gaps, the rows that have it."""
    design: Design | None = None
    imputed: Imputed | None = None
    """How the table's missing values were imputed."""

    @classmethod
    def unlabelled(cls, frame: Frame, encoding: Encoding, table: Table, totals: Vector | None) -> "Rows":
        return cls(frame, encoding, table, totals, np.zeros(len(frame), dtype=np.int8))

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def masses(self) -> Vector | None:
        """What each row counts for: its weight times its total. None stands for 1 on every row."""
        if self.totals is None:
            return self.weights
        return self.totals if self.weights is None else self.totals * self.weights

    @property
    def repeats(self) -> Vector | None:
        """How many individuals each row stands for, if not one."""
        return self.weights if self.weight_type == "frequency" else None

    @property
    def individuals(self) -> float:
        return len(self) if self.repeats is None else float(self.repeats.sum())

    @property
    def sampling(self) -> Design:
        """The design, or that of independent rows."""
        return self.design or Design.simple(len(self))

    @property
    def units(self) -> str:
        """What is taken to be independent."""
        return str(self.design or "the rows")

    def take(self, rows: Codes) -> "Rows":
        """Some of the rows, with the same encoding and the classes that occur among them."""
        codes, classes = self.codes[rows], self.classes
        if len(classes.levels) > 1 or not len(codes):
            present = np.bincount(codes, minlength=len(classes.levels)) > 0
            codes = compact(np.cumsum(present) - 1, len(present))[codes]
            classes = replace(classes, levels=tuple(compress(classes.levels, present)))
        return replace(
            self,
            table=self.table.take(rows),
            totals=part(self.totals, rows),
            codes=codes,
            classes=classes,
            target=part(self.target, rows),
            weights=part(self.weights, rows),
            observed={column: has[rows] for column, has in self.observed.items()},
            design=self.design and self.design.take(rows),
        )

    def widened(self, encoding: Encoding) -> "Rows":
        """Recode the rows under an encoding that has more levels."""
        if not isinstance(self.table, Coded):
            return self
        parts = zip(encoding.variables, self.encoding.variables, self.table.codes, strict=True)
        codes = (compact(wider.positions(own.levels), len(wider.levels))[codes] for wider, own, codes in parts)
        sizes = tuple(len(variable.levels) for variable in encoding.variables)
        return replace(self, encoding=encoding, table=Coded(self.table.numbers, tuple(codes), sizes))

    def sampled_by(self, design: Design | None) -> "Rows":
        """Attach a design, which describes the rows as they were passed."""
        return replace(self, design=design if design is None or self.kept is None else design.take(self.kept))

    def reweighted(self, factors: Vector) -> "Rows":
        """Multiply each row's weight by a positive factor."""
        return replace(self, weights=factors if self.weights is None else self.weights * factors)
