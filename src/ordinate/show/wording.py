"""Sentences and tables in words for a reader who knows no Python."""

from dataclasses import replace

from ordinate.messages import pieces_of
from ordinate.ordination.points import axis_title, dims
from ordinate.ordination.result import Ordination
from ordinate.show.summary import Section, label_text

_HEADINGS = {"p_value": "p", "r_squared": "r squared"}


def plain(text: str, fit: Ordination) -> str:
    """With "Dimension 1" for dim1, and 'sex: F', in its question's wording, for ('sex', 'F')."""
    title = fit.projection.encoding.codebook.title
    return "".join(piece if isinstance(piece, str) else f"'{label_text(title(piece))}'" for piece in pieces_of(text))


def plain_section(section: Section, fit: Ordination) -> Section:
    """With its whole table, and the axes by their titles."""
    table = section.table if section.whole is None else section.whole
    if table is not None:
        table = table.rename(columns=_titles(fit.count) | _HEADINGS)
        table = table.rename(index=_titles(len(table))) if list(table.index) == dims(len(table)) else table
    return replace(section, sentences=tuple(plain(sentence, fit) for sentence in section.sentences), table=table)


def _titles(count: int) -> dict[str, str]:
    return {name: axis_title(axis) for axis, name in enumerate(dims(count))}
