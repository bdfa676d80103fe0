"""Match a name that a user typed to a label in the file."""

from collections.abc import Collection

from ordinate.messages import InputError, quoted, suggestion
from ordinate.reading.cells import cleaned


def matching(name: str, known: Collection[str], noun: str = "column") -> str:
    """The label that is meant, which may differ in letter case if no other does."""
    plain = cleaned(name)
    if plain in known:
        return plain
    alike = {label for label in known if cleaned(label).casefold() == plain.casefold()}
    if len(alike) != 1:
        raise InputError(f"There is no {noun} {quoted(name)}. {suggestion(name, known)}")
    return alike.pop()
