"""Long labels, shortened so that they still differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from os.path import commonprefix

_LONGEST_LABEL = 56
_CONTEXT = 18
"""This many letters are kept of the start that like labels share, and of their end."""


def shortened(label: str) -> str:
    """Cut in the middle, and between words if it can be, since the end of a long label is its category."""
    if len(label) <= _LONGEST_LABEL:
        return label
    start, end = label[: _LONGEST_LABEL // 2 - 3], label[-_LONGEST_LABEL // 2 :]
    start, end = re.sub(r"(?<= )\S{1,7}$", "", start), re.sub(r"^\S{1,7}(?= )", "", end)
    return f"{start}...{end}"


def shortened_apart(labels: Iterable[str]) -> dict[str, str]:
    """Give each label's short form. Those that would be cut alike keep the words in which they differ."""
    alike: dict[str, list[str]] = defaultdict(list)
    for label in dict.fromkeys(labels):
        alike[shortened(label)].append(label)
    short: dict[str, str] = {}
    for text, group in alike.items():
        short |= zip(group, _by_differences(group) if len(group) > 1 else [text], strict=True)
    # Labels that differ only deep inside their differing part are told apart by a number.
    uses, so_far = Counter(short.values()), Counter[str]()
    for label, text in short.items():
        if uses[text] > 1:
            so_far[text] += 1
            short[label] = f"{text} ({so_far[text]})"
    return short


def _by_differences(labels: list[str]) -> list[str]:
    start = re.sub(r"\S{1,12}$", "", commonprefix(labels))  # noqa: RUF071  These are no paths.
    backwards = commonprefix([label[len(start) :][::-1] for label in labels])  # noqa: RUF071
    end = re.sub(r"\S{1,12}$", "", backwards)
    head, tail = _cut(start), _cut(end)[::-1]
    return [head + shortened(label[len(start) : len(label) - len(end)]) + tail for label in labels]


def _cut(shared: str) -> str:
    return shared if len(shared) <= _CONTEXT + 3 else re.sub(r"(?<= )\S{1,7}$", "", shared[:_CONTEXT]) + "..."
