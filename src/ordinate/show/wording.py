"""Names, lists, p-values and tables, in words for a reader who knows no Python."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import pandas as pd

from ordinate.data.codebook import Codebook
from ordinate.messages import Audience
from ordinate.ordination.points import axis_title, dims
from ordinate.ordination.result import Ordination
from ordinate.show.summary import Section, label_text

_HEADINGS = {"p_value": "p", "r_squared": "r squared"}


def report_readers(fit: Ordination, audience: Audience = Audience()) -> Audience:  # noqa: B008
    """Give the audience of a report, who read "Dimension 1" for dim1, and a category in its question's wording."""
    return replace(audience, title=lambda label: label_text(fit.projection.encoding.codebook.title(label)))


def plain_section(section: Section, fit: Ordination, readers: Audience) -> Section:
    """Word a section for a report, which shows its whole table and names the axes by their titles."""
    table = section.table if section.whole is None else section.whole
    if table is not None:
        table = table.rename(columns=_titles(fit.count) | _HEADINGS)
        table = table.rename(index=_titles(len(table))) if list(table.index) == dims(len(table)) else table
    return replace(section.worded(readers), table=table)


def _titles(count: int) -> dict[str, str]:
    return {name: axis_title(axis) for axis, name in enumerate(dims(count))}


def in_quotes(label: Hashable) -> str:
    return f"'{label_text(label)}'"


def are_numbered(labels: pd.Index) -> bool:
    """Rows that have only their numbers tell a reader nothing. Years are names."""
    return all(str(label).isdecimal() and len(str(label)) < 4 for label in labels[:20])


def in_a_list(parts: Sequence[str], most: int | None = None) -> str:
    """Give "a, b and c" or, for more than `most` parts, such as "a, b and 5 others"."""
    if most and len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1:,} others"]
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def trait(codebook: Codebook, name: Hashable, is_high: bool) -> str:
    """Say that a number is high or low. A rating is named by the answer at that end of its scale."""
    if ends := codebook[name].ends:
        return in_quotes((codebook.wording(name), ends[int(is_high)]))
    return f"{'high' if is_high else 'low'} {in_quotes(codebook.title(name))}"
