"""The terms of a regression: variables and their interactions."""

import math
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, product
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ordinate.caching import cached_property
from ordinate.data.explanatory import Variables, refuse_missing, require_cells
from ordinate.data.frames import Labels
from ordinate.data.parameters import as_list
from ordinate.linalg.arrays import Codes, Mask, Matrix
from ordinate.linalg.regression import with_products
from ordinate.messages import InputError, Option, listed, quoted, require_known

Term: TypeAlias = tuple[Hashable, ...]
"""One column, or the columns of an interaction."""
_MOST_CROSSED = 6


def parse_terms(entries: Iterable[Any], columns: Collection[Hashable], beside: Iterable[Term] = ()) -> list[Term]:
    """Read a list of constraints or conditions, and give the single columns first, then the interactions.

    "a*b" is a, b and their interaction, if every side names one of the `columns`. So is "a:b" that interaction, if a
    and b are among the entries or `beside` them. A term that only a "*" implies is not repeated if it is `beside`. Any
    other entry comes back alone and unchanged, as does the name of a column, whatever marks it holds.

    >>> parse_terms(["diet*week", "age", "x1:x9"], ["diet", "week", "age", "x1", "x9"])
    [('diet',), ('week',), ('age',), ('x1:x9',), ('diet', 'week')]
    """
    entries, others, terms = list(entries), {frozenset(term) for term in beside}, list[Term]()
    for entry in entries:
        if len(sides := _sides(entry, "*", columns)) > _MOST_CROSSED:
            raise InputError(f"{quoted(entry)} crosses more than {_MOST_CROSSED} variables. Cross fewer.")
        implied = (term for size in range(len(sides)) for term in combinations(sides, size + 1))
        terms += [term for term in implied if frozenset(term) not in others] if sides else [(entry,)]
    alone = [term[0] for term in chain(terms, map(tuple, others)) if len(term) == 1]
    for at, term in enumerate(terms):
        if len(term) == 1 and (sides := _sides(term[0], ":", columns)) and all(side in alone for side in sides):
            terms[at] = sides
    firsts: dict[frozenset[Hashable], Term] = {}
    for term in sorted(terms, key=len):
        firsts.setdefault(frozenset(term), term)
    return list(firsts.values())


def term_name(term: Term) -> Hashable:
    return term[0] if len(term) == 1 else ":".join(map(str, term))


def _sides(entry: Any, mark: str, columns: Collection[Hashable]) -> Term:
    """Give the columns that this mark joins in the entry, or none unless every side names one."""
    if not isinstance(entry, str) or mark not in entry or entry in columns:
        return ()
    by_text = {str(name).strip(): name for name in columns}
    sides = [side.strip() for side in entry.split(mark)]
    return tuple(dict.fromkeys(by_text[side] for side in sides)) if set(sides) <= by_text.keys() else ()


@dataclass(frozen=True)
class Terms:
    """The terms are the conditions, and then the constraints."""

    variables: Variables
    sides: tuple[tuple[int, ...], ...]
    """Each term is made of these variables."""
    condition_count: int

    @classmethod
    def of(cls, table: pd.DataFrame, constraints: Any, conditions: Any) -> "Terms":
        held = _checked(as_list(conditions), table.columns, [], "conditions")
        named = _checked(as_list(constraints), table.columns, held, "constraints")
        if both := [term_name(term) for term in named if set(term) in map(set, held)]:
            raise InputError.of(
                "{} cannot be in both {option:constraints} and {option:conditions}. Keep each in one of them.",
                listed(both),
            )
        free = [(name,) for name in dict.fromkeys(table.columns) if (name,) not in held]
        if not (chosen := free if constraints is None else named):
            raise InputError.of("There are no constraints. Name at least one variable in {option:constraints}.")
        names = [term[0] for term in held + chosen if len(term) == 1]
        if taken := [name for term in held + chosen if len(term) > 1 and (name := term_name(term)) in names]:
            raise InputError(f"{listed(taken)} names both a column and an interaction. Rename the column.")
        refuse_missing(used := table[names])
        variables = Variables.of(used, [term[0] for term in held + named])
        places = {name: at for at, name in enumerate(names)}
        terms = cls(variables, tuple(tuple(places[name] for name in term) for term in held + chosen), len(held))
        require_cells(len(used), sum(terms._sizes))
        return terms

    @cached_property
    def names(self) -> pd.Index:
        if len(names := self.variables.names) == len(self.sides):
            return names
        return pd.Index([term_name(tuple(names[list(sides)])) for sides in self.sides], tupleize_cols=False)

    @cached_property
    def products(self) -> tuple[tuple[int, ...], ...]:
        """Each column of the regression is one column of the variables' values, or the product of several."""
        return tuple(factors for sides in self.sides for factors in product(*(self._own[side] for side in sides)))

    @cached_property
    def values(self) -> Matrix:
        """The columns of the regression."""
        return with_products(self.variables.values, self.variables.values.mean(axis=0), self.products)

    @cached_property
    def sources(self) -> Codes:
        """Each of those columns belongs to this term."""
        return np.repeat(np.arange(len(self.sides)), self._sizes)

    @property
    def is_constraint(self) -> Mask:
        return self.sources >= self.condition_count

    def variable_count(self, terms: int) -> int:
        """The first so many terms are made of the first so many variables."""
        return sum(len(sides) == 1 for sides in self.sides[:terms])

    def containing(self, term: int) -> list[int]:
        """Give this term, and the interactions that it is part of."""
        return [at for at, sides in enumerate(self.sides) if set(self.sides[term]) <= set(sides)]

    @cached_property
    def labels(self) -> pd.Index:
        """The column of a number has its term's name, and one with categories has (term, categories)."""
        encoding = self.variables.encoding

        def label(name: Hashable, factors: Sequence[int]) -> Hashable:
            levels = tuple(encoding.labels[at][1] for at in factors if encoding.is_level[at])
            return (name, term_name(levels)) if levels else name

        labels = list(map(label, self.names[self.sources], self.products))
        return pd.Index(labels, dtype=object, tupleize_cols=False)

    @property
    def _sizes(self) -> list[int]:
        return [math.prod(len(self._own[side]) for side in sides) for sides in self.sides]

    @cached_property
    def _own(self) -> list[list[int]]:
        """Each variable has these columns of the values, which leave out a factor's first category."""
        encoding, own = self.variables.encoding, [list[int]() for _ in self.variables.names]
        is_first = encoding.is_level & (np.diff(encoding.sources, prepend=-1) != 0)
        for column in np.flatnonzero(~is_first).tolist():
            own[encoding.sources[column]].append(column)
        return own


def _checked(entries: list[Any], columns: pd.Index, beside: list[Term], parameter: str) -> list[Term]:
    """Without the terms that it is made of, an interaction would depend on which categories come first."""
    require_known(parameter, [one for one in entries if not isinstance(one, Hashable)], columns, "the table lacks")
    terms = parse_terms(entries, columns, beside)
    known = [set(term) for term in beside + terms]
    for term in terms:
        sides = term if len(term) > 1 else _sides(term[0], ":", columns)
        if any(set(part) not in known for size in range(1, len(sides)) for part in combinations(sides, size)):
            template = "{} names the interaction {} without the terms that it is made of. Write {}."
            raise InputError.of(
                template, Option(parameter), quoted(term_name(sides)), quoted("*".join(map(str, sides)))
            )
        if isinstance(name := term[0], str) and name not in columns:
            Labels(columns, True).mask([side.strip() for side in name.split("*")], parameter)
    Labels(columns, True).mask([term[0] for term in terms], parameter)
    return terms
