"""What the rows and the columns of a table are called on its map."""

from ordinate.data.crosstab import SIDES
from ordinate.ordination.result import Ordination

_PAIRS = (("Brands", "Attributes"), ("Sites", "Species"), ("Plots", "Species"), ("Documents", "Words"))
"""A table that names one of its sides so has told what the other is."""


def side_names(fit: Ordination, usual: tuple[str, str]) -> tuple[str, str]:
    """Give a plural noun for the rows and one for the columns. The `usual` ones serve where nothing is known."""
    own = [str(fit.points[side].labels.name).casefold() if side in fit.points else "" for side in ("rows", "columns")]
    for pair in (*_PAIRS, *(pair[::-1] for pair in _PAIRS)):
        if any(noun.casefold() in (name, f"{name}s") for noun, name in zip(pair, own, strict=True)):
            usual = pair
            break
    rows, columns = (fit.projection.encoding.codebook[key].wording for key in SIDES)
    return rows or usual[0], columns or usual[1]
