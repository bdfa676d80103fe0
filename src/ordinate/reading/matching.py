"""Match a name that a user typed to a label in the file."""

import fnmatch
from collections.abc import Collection, Iterable, Sequence

from ordinate.messages import InputError, quoted, suggestion
from ordinate.reading.cells import cleaned


def matching(name: str, known: Collection[str], noun: str = "column") -> str:
    """Give the label that is meant, which may differ in letter case if no other does."""
    plain = cleaned(name)
    if plain in known:
        return plain
    alike = {label for label in known if cleaned(label).casefold() == plain.casefold()}
    if len(alike) != 1:
        raise InputError(f"There is no {noun} {quoted(name)}. {suggestion(name, known)}")
    return alike.pop()


def matching_all(given: Iterable[str], known: Sequence[str], noun: str = "column") -> list[str]:
    """Give the labels that some texts name. Each is a label, a list a,b, a range first:last or a pattern with *."""
    lookup = dict.fromkeys(known)
    return list(dict.fromkeys(label for text in given for label in _expanded(text, lookup, noun)))


def _expanded(text: str, known: Collection[str], noun: str) -> list[str]:
    try:
        return [matching(text, known, noun)]
    except InputError:
        if "," in text:
            return [label for part in text.split(",") if part.strip() for label in _expanded(part, known, noun)]
        if text.count(":") == 1:
            start, stop = sorted(list(known).index(matching(end, known, noun)) for end in text.split(":"))
            return list(known)[start : stop + 1]
        if found := [label for label in known if fnmatch.fnmatchcase(label.casefold(), text.strip().casefold())]:
            return found
        raise
