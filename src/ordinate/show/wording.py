"""Sentences and tables in words for a reader who knows no Python."""

from dataclasses import replace

from ordinate.messages import Audience
from ordinate.ordination.points import axis_title, dims
from ordinate.ordination.result import Ordination
from ordinate.show.summary import Section, label_text

_HEADINGS = {"p_value": "p", "r_squared": "r squared"}


def report_readers(fit: Ordination, audience: Audience = Audience()) -> Audience:  # noqa: B008
    """They read "Dimension 1" for dim1, and 'sex: F', in its question's wording, for ('sex', 'F')."""
    return replace(audience, title=lambda label: label_text(fit.projection.encoding.codebook.title(label)))


def plain_section(section: Section, fit: Ordination, readers: Audience) -> Section:
    """With its whole table, and the axes by their titles."""
    table = section.table if section.whole is None else section.whole
    if table is not None:
        table = table.rename(columns=_titles(fit.count) | _HEADINGS)
        table = table.rename(index=_titles(len(table))) if list(table.index) == dims(len(table)) else table
    return replace(section.worded(readers), table=table)


def _titles(count: int) -> dict[str, str]:
    return {name: axis_title(axis) for axis, name in enumerate(dims(count))}
