"""Sentences that were written for a terminal, in words for a reader who knows no Python."""

import re
from dataclasses import replace

from ordinate.messages import quoted
from ordinate.ordination.result import Ordination
from ordinate.show.summary import Section, label_text

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_PART = rf"(?:{_QUOTED}|[^,()]+)"
# What stands in quotes is the user's, and is matched only to be passed over.
_PYTHON = re.compile(
    rf"(?P<pair>\({_PART}, {_PART}\))|(?<!\w)(?:{_QUOTED})|\bdim(?P<axis>\d+)\b|(?P<p>\bp [<=] [\d.]+e-\d+)"
)


class Wording:
    def __init__(self, ordination: Ordination) -> None:
        encoding = ordination.projection.encoding
        sets = (encoding.labels, *(points.labels for points in ordination.points.values()))
        pairs = (label for labels in sets if labels.nlevels > 1 for label in labels)
        # Only these, since two names in brackets look the same.
        self._categories = {quoted(label): f"'{label_text(encoding.codebook.title(label))}'" for label in pairs}

    def sentence(self, text: str) -> str:
        """With "dimension 1" for dim1, 'sex: F' for ('sex', 'F'), and no p-value in powers of ten."""
        return _PYTHON.sub(self._words, text)

    def section(self, section: Section) -> Section:
        table = section.table if section.whole is None else section.whole
        return replace(section, sentences=tuple(map(self.sentence, section.sentences)), table=table)

    def _words(self, found: re.Match[str]) -> str:
        if found["axis"]:
            is_first = not found.start() or found.string[: found.start()].endswith(". ")
            return f"{'D' if is_first else 'd'}imension {found['axis']}"
        if found["pair"]:
            return self._categories.get(found[0]) or f"({self.sentence(found[0][1:-1])})"
        return "p < 0.001" if found["p"] else found[0]
