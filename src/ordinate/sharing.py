"""What may be shown in results that are passed on. Every message, map, table, report and plan asks here."""

from typing import Any, Literal

_FEWEST = {"name": 2, "figures": 5}


def may_share(what: Literal["name", "figures"], individuals: Any, sees_names: bool) -> Any:
    """Whether the name or the figures of a group of so many individuals may be shown. An array gives an array.

    A name that one individual has is that individual's own, and the mean or profile of a handful gives away their
    answers. A reader who was given the rows' labels `sees_names`, and may see both.
    """
    return (individuals >= _FEWEST[what]) | sees_names
