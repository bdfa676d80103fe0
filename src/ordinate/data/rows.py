"""The coded rows of a table, with all that is known of each."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from ordinate.data.categories import Variable
from ordinate.data.encoding import Encoding
from ordinate.data.frames import Frame
from ordinate.linalg.arrays import Codes, Mask, Vector, compact
from ordinate.linalg.tables import Table, part

UNLABELLED = Variable("y", (None,))
"""The classes of rows whose labels play no part."""


@dataclass(frozen=True)
class Rows:
    frame: Frame
    """What the rows were coded from, for messages that name a cell."""
    encoding: Encoding
    table: Table
    totals: Vector | None
    """Of each row's counts, where the table holds profiles."""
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

    def take(self, rows: Codes) -> "Rows":
        """Some of the rows, with the same encoding and the classes that occur among them."""
        present = np.bincount(self.codes[rows], minlength=len(self.classes.levels)) > 0
        return replace(
            self,
            table=self.table.take(rows),
            totals=part(self.totals, rows),
            codes=compact(np.cumsum(present) - 1, len(present))[self.codes[rows]],
            classes=replace(self.classes, levels=tuple(compress(self.classes.levels, present))),
            target=part(self.target, rows),
            weights=part(self.weights, rows),
        )

    def reweighted(self, factors: Vector) -> "Rows":
        """With each row's weight multiplied by a positive factor."""
        return replace(self, weights=factors if self.weights is None else self.weights * factors)
