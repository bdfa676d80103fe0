"""Named groups of a table's columns."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ordinate.data.encoding import Encoding
from ordinate.data.frames import Labels
from ordinate.data.parameters import as_list
from ordinate.linalg.arrays import Mask
from ordinate.messages import Notice, listed, option, phrase, quoted, suggestion


@dataclass(frozen=True)
class ColumnGroups:
    columns: Mapping[Hashable, list[Hashable]]
    unscaled: list[Hashable]
    frequencies: list[Hashable]
    active: list[Hashable]

    @classmethod
    def of(cls, groups: Any, unscaled: Any, frequencies: Any, supplementary: Any) -> "ColumnGroups":
        """From the parameters, checked."""
        columns = {name: as_list(labels) for name, labels in groups.items()} if isinstance(groups, Mapping) else {}
        for parameter, names in {
            "unscaled": unscaled,
            "frequencies": frequencies,
            "supplementary_groups": supplementary,
        }.items():
            for name in as_list(names):
                if name not in columns:
                    raise ValueError(
                        f"{option(parameter)} names {quoted(name)}, which is no group. {suggestion(name, columns)}"
                    )
        active = [name for name in columns if name not in as_list(supplementary)]
        if len(active) < 2:
            example = phrase(
                'groups={"taste": ["sweet", "sour"], "look": [...]}', "--group taste=sweet,sour --group look=..."
            )
            raise ValueError(
                f"MFA needs at least two active groups of columns, and has {len(active)}. Name them, as in {example}."
            )
        if shared := [
            label
            for label, uses in Counter(label for labels in columns.values() for label in labels).items()
            if uses > 1
        ]:
            raise ValueError(f"The groups name {listed(shared)} twice. Keep each column in one group.")
        return cls(columns, as_list(unscaled), as_list(frequencies), active)

    @property
    def supplementary(self) -> tuple[Hashable, ...]:
        """The columns of the groups that are not active."""
        return tuple(label for name, labels in self.columns.items() if name not in self.active for label in labels)

    def mask(self, names: Iterable[Hashable], columns: Labels) -> Mask:
        """The columns of a frame that are in these groups."""
        return columns.mask([label for name in names for label in self.columns[name]], "groups")

    def coded(self, names: Iterable[Hashable], encoding: Encoding) -> dict[Hashable, Mask]:
        """For each of these groups, its columns of the coded table."""
        return {name: self.mask([name], encoding.columns)[encoding.sources] for name in names}

    def unused(self, columns: Labels) -> list[Notice]:
        others = columns.index[~self.mask(self.columns, columns)]
        return [Notice(f"In no group, and so left out: {listed(others)}.")] if len(others) else []
