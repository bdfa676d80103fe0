"""How rows were sampled: in clusters, within strata."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.caching import cached_property
from ordinate.data.frames import Labels
from ordinate.data.matching import one_a_row
from ordinate.linalg.arrays import Codes, Vector, members
from ordinate.linalg.tables import membership, part
from ordinate.messages import InputError, Option, counted, listed


@dataclass(frozen=True)
class Design:
    """A unit is what was drawn: a cluster, or else a row. The same cluster label in two strata is two clusters."""

    clusters: Codes | None
    strata: Codes
    names: pd.Index | None = None
    """The names of the strata, if there are any."""

    @classmethod
    def of(cls, rows: Labels, clusters: Any, strata: Any, name: str = "clusters") -> "Design | None":
        """Read one label a row, and give None for independent rows. `name` is the parameter that gave the clusters."""
        if clusters is None and strata is None:
            return None
        codes, names = (np.zeros(len(rows), dtype=np.intp), None) if strata is None else _coded(strata, "strata", rows)
        return cls(None if clusters is None else _coded(clusters, name, rows)[0], codes, names)

    @classmethod
    def simple(cls, rows: int) -> "Design":
        return cls(None, np.zeros(rows, dtype=np.intp))

    @property
    def is_simple(self) -> bool:
        """Whether there are neither clusters nor strata."""
        return self.clusters is None and self.names is None

    def take(self, rows: Any) -> "Design":
        return replace(self, clusters=part(self.clusters, rows), strata=self.strata[rows])

    @cached_property
    def units(self) -> Codes:
        """Each row's unit. They are numbered stratum by stratum."""
        inner = np.arange(len(self.strata)) if self.clusters is None else self.clusters
        return np.unique(self.strata.astype(np.int64) * (inner.max() + 1) + inner, return_inverse=True)[1]

    @cached_property
    def unit_strata(self) -> Codes:
        strata = np.empty(self.units.max() + 1, dtype=np.intp)
        strata[self.units] = self.strata
        return strata

    def by_unit(self, weights: Vector | None = None) -> sparse.csr_array:
        """Make the matrix that sums weighted rows by unit."""
        return membership(self.units, weights, len(self.unit_strata)).tocsr()

    def sizes(self, repeats: Vector | None) -> Vector:
        """The units of each stratum. A stratum of one is refused, since it shows no sampling error."""
        sizes = np.bincount(self.unit_strata) if self.clusters is not None else np.bincount(self.strata, repeats)
        if len(lone := np.flatnonzero(sizes == 1)):
            unit = "row" if self.clusters is None else "cluster"
            if self.names is None:
                raise InputError.of("There is one {}, which shows no sampling error. Check {option:clusters}.", unit)
            raise InputError(
                f"The stratum {listed(self.names[lone])} has one {unit}, which shows no sampling error. "
                "Merge it with a similar stratum."
            )
        return sizes

    def freedom(self, weights: Vector | None, repeats: Vector | None) -> float:
        """Give the degrees of freedom: units minus strata, scaled down to Kish's effective number of units."""
        if self.clusters is None:
            weights, repeats = (np.ones(len(self.strata)) if given is None else given for given in (weights, repeats))
            squares = (weights**2 / repeats).sum()
        else:
            weights = np.bincount(self.units, weights)
            squares = weights @ weights
        sizes = self.sizes(repeats)
        return float(weights.sum() ** 2 / squares * (1 - np.count_nonzero(sizes) / sizes.sum()))

    def multipliers(self, repeats: Vector | None, random: np.random.Generator) -> Vector:
        """Draw Rao and Wu's bootstrap multipliers of the rows' weights.

        In a stratum of m units, m - 1 are drawn with replacement, and each draw counts m / (m - 1).
        """
        sizes = self.sizes(repeats)
        factors = sizes / np.maximum(sizes - 1, 1)
        if self.clusters is None and repeats is not None:
            return np.asarray(redrawn(self.strata, repeats, random, fewer=1) * factors[self.strata])
        strata = np.repeat(np.arange(len(sizes)), np.maximum(sizes - 1, 0).astype(np.intp))
        drawn = (np.cumsum(sizes) - sizes)[strata] + random.random(len(strata)) * sizes[strata]
        return np.asarray(np.bincount(drawn.astype(np.intp), factors[strata], len(self.unit_strata))[self.units])

    def __str__(self) -> str:
        units = "the rows" if self.clusters is None else f"the {counted(len(self.unit_strata), 'cluster')}"
        return units if self.names is None else f"{units} within {counted(len(self.names), 'stratum', 'strata')}"


def redrawn(groups: Codes, repeats: Vector, random: np.random.Generator, fewer: int = 0) -> Vector:
    """Draw each group's individuals with replacement, and give the factor by which each row's frequency changes."""

    def factors(own: Vector) -> Vector:
        total = own.sum()
        return np.asarray(random.multinomial(round(total) - fewer, own / total) / own)

    if not groups.any():
        return factors(repeats)
    drawn = np.zeros(len(repeats))
    for rows in filter(len, members(groups, groups.max() + 1)):
        drawn[rows] = factors(repeats[rows])
    return drawn


def permuted_within(groups: Codes, random: np.random.Generator) -> Codes:
    """A permutation in which each row trades places inside its group."""
    order = np.empty(len(groups), dtype=np.intp)
    order[np.argsort(groups, kind="stable")] = np.argsort(groups + random.random(len(groups)))
    return order


def _coded(labels: Any, name: str, rows: Labels) -> tuple[Codes, pd.Index]:
    codes, names = pd.factorize(one_a_row(labels, name, rows))
    if (gaps := codes < 0).any():
        template = "{} is missing on {}: {}. Give every row a label."
        raise InputError.of(template, Option(name), counted(gaps.sum(), "row"), listed(rows.index[gaps]))
    return codes, pd.Index(names.tolist())
