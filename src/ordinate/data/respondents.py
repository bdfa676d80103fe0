"""The respondents behind a cross-tabulation, as tests and resampling need them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.data.design import Design
from ordinate.linalg.arrays import Vector


@dataclass(frozen=True)
class Respondents:
    """A record is a respondent, or a pool of them who answered alike in one cluster and stratum."""

    ticks: sparse.csr_array
    """The share of each record that counts in each cell. Its columns are the table's cells, row by row."""
    shape: tuple[int, int]
    weights: Vector | None
    """Summed over a record's individuals."""
    design: Design | None
    repeats: Vector | None = None
    squares: Vector | None = None
    """The sum of a pool's squared weights."""
    asked: tuple[Vector, ...] | None = None
    """In a grid: how many were asked about each row, and each column."""

    @property
    def count_once(self) -> bool:
        """Whether no respondent adds to more than one cell."""
        return self.asked is None and bool(np.diff(self.ticks.indptr).max() <= 1)

    @property
    def are_independent_counts(self) -> bool:
        return self.count_once and self.design is None and self.weights is self.repeats

    @property
    def count(self) -> float:
        """The number of respondents who are in the table."""
        answered = np.diff(self.ticks.indptr) > 0
        return float(answered.sum() if self.repeats is None else self.repeats @ answered)

    @cached_property
    def sampling(self) -> Design:
        return self.design or Design.simple(self.ticks.shape[0])

    def summed(self) -> sparse.coo_array:
        entries = self.ticks.tocoo()
        weights = entries.data if self.weights is None else entries.data * self.weights[entries.row]
        return sparse.coo_array((weights, np.divmod(entries.col, self.shape[1])), shape=self.shape)

    def bases(self, side: int) -> tuple[Vector, Vector]:
        """For each row (side 0) or column: its base, and the effective number of respondents who are in it."""
        entries, ones = self.ticks.tocoo(), np.ones(self.ticks.shape[0])
        places = np.divmod(entries.col, self.shape[1])[side]
        is_in = sparse.csr_array((entries.data, (entries.row, places)), shape=(len(ones), self.shape[side])) > 0
        repeats, weights = (ones if given is None else given for given in (self.repeats, self.weights))
        counts = repeats @ is_in if self.asked is None else self.asked[side]
        return counts, (weights @ is_in) ** 2 / np.maximum((weights**2 / repeats) @ is_in, 1e-300)
