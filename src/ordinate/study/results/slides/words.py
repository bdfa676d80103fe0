"""Words and figures as a slide gives them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ordinate.messages import FLAGS, Words, worded
from ordinate.show.draw.styles import GREY, PALETTE
from ordinate.show.powerpoint.lettering import Paragraph
from ordinate.show.wording import in_a_list, in_quotes, report_readers
from ordinate.study.results.findings import Findings

CHANCE_HEADINGS = ("p-value", "More than chance?")
_NAMED = 3


def sentences_of(study: Findings, messages: Iterable[Words]) -> list[str]:
    """Word messages for those who see the slides. They run no command, so a sentence that names an option is left out.

    Such a sentence is known by being worded otherwise for a terminal than for Python.
    """
    readers, texts = report_readers(study.model.ordination_, study.shared(FLAGS)), []
    for message in messages:
        own, other = (
            re.split(r"(?<=\.) (?=[A-Z`-])", worded(message, replace(readers, types=types)))
            for types in ("flags", "keywords")
        )
        texts.append(" ".join(sentence for sentence in own if any(one.startswith(sentence) for one in other)))
    return [text for text in dict.fromkeys(texts) if text]


def bullets(sentences: Iterable[str]) -> list[Paragraph]:
    return [Paragraph(sentence, has_bullet=True) for sentence in sentences]


def in_words(names: Sequence[str]) -> str:
    """Such as 'a, b and c', or 'a, b and 5 others'. A name that would run into the sentence is quoted."""
    names = [in_quotes(name) if re.search(r": |, | and ", name) else name for name in names]
    return in_a_list(names, _NAMED)


def chance_cells(p_value: float, level: float) -> tuple[str, str]:
    """The cells under `CHANCE_HEADINGS`."""
    if np.isnan(p_value):
        return "-", "Not tested"
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}", "Yes" if p_value <= level else "Not shown"


def chance_colour(p_value: float, level: float) -> str:
    """The bar of what is not shown to be more than chance is grey."""
    return PALETTE[0] if p_value <= level else GREY
