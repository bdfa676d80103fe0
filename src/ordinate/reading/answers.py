"""Columns of answers: which spellings are one category."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from ordinate.messages import listed, option, quoted, warn
from ordinate.reading.tally import Tally

_SHORT_WORDS = {"no", "ja", "si", "sí", "ok", "na", "ne", "da", "up", "on"}
_ALLELES = re.compile(r"(?:(\w)/?\1 ?)+")


def likeness(answer: str) -> str:
    """What remains of an answer without its letter case, full-width letters or closing full stop."""
    plain = unicodedata.normalize("NFKC", answer).casefold()
    return plain.removesuffix(".") if plain[-2:-1].isalpha() else plain


def categories_of(name: str, tally: Tally, known: Iterable[str] = ()) -> dict[str, str]:
    """The category of each answer. A spelling that a fitted model knows comes first, then the commonest."""
    categories = {answer: answer for answer in tally.answers}
    if tally.options.case == "keep":
        return categories
    fitted = set(known)
    spellings = defaultdict(list)
    for answer in sorted(fitted | set(categories), key=lambda text: (text not in fitted, -tally.answers[text], text)):
        spellings[likeness(answer)].append(answer)
    merged = []
    for key, group in spellings.items():
        if len(group) > 1 and not fitted.issuperset(group):
            if tally.options.case is None and (_case_may_matter(key, group) or group[1] in fitted):
                raise ValueError(
                    f"Column {quoted(name)} holds {listed(group)}, where letter case may carry meaning. "
                    f"Use {option('case', 'keep')} to keep them apart, or {option('case', 'merge')} "
                    "to make them one category."
                )
            categories |= {answer: group[0] for answer in group if answer not in fitted}
            merged.append(
                f"{listed([answer for answer in group[1:] if answer not in fitted], 3)} as {quoted(group[0])}"
            )
    if merged:
        more = f", and {len(merged) - 3:,} more like them" if len(merged) > 3 else ""
        remedy = f"Use {option('case', 'keep')} to keep them apart."
        warn(f"In column {quoted(name)}, read {'; '.join(merged[:3])}{more}. {remedy}")
    return categories


def _case_may_matter(key: str, group: list[str]) -> bool:
    """As in single letters, chemical symbols and genotypes."""
    differ_in_case = len({unicodedata.normalize("NFKC", answer).removesuffix(".") for answer in group}) > 1
    return differ_in_case and ((len(key) <= 2 and key not in _SHORT_WORDS) or bool(_ALLELES.fullmatch(key)))
