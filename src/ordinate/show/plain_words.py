"""The pieces of which the sentences of a finding are made."""

from collections.abc import Hashable, Sequence

import pandas as pd

from ordinate.data.codebook import Codebook
from ordinate.show.summary import label_text


def said(label: Hashable) -> str:
    return f"'{label_text(label)}'"


def are_numbered(labels: pd.Index) -> bool:
    """Rows that have only their numbers tell a reader nothing. Years are names."""
    return all(str(label).isdecimal() and len(str(label)) < 4 for label in labels[:20])


def in_a_list(parts: Sequence[str], most: int | None = None) -> str:
    if most and len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1:,} others"]
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def chance(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def trait(codebook: Codebook, name: Hashable, is_high: bool) -> str:
    """A number that is high or low. A rating is named by the answer at that end of its scale."""
    if ends := codebook[name].ends:
        return said((codebook.wording(name), ends[int(is_high)]))
    return f"{'high' if is_high else 'low'} {said(codebook.title(name))}"
