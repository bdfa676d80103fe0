"""Columns of answers: which spellings are one category, and which are none."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping

from ordinate.data.categories import NOT_TICKED, natural_order
from ordinate.data.codebook import Entry
from ordinate.doubts import Choice, ask
from ordinate.messages import Message, Notice, Private, listed, quoted, warn
from ordinate.reading.cells import Kind, spelled
from ordinate.reading.tally import Tally, Type

_SHORT_WORDS = {"no", "ja", "si", "sí", "ok", "na", "ne", "da", "up", "on"}
_ALLELES = re.compile(r"(?:(\w)/?\1 ?)+")


def categories_of(name: str, tally: Tally, case: str | None) -> dict[str, Hashable]:
    """Give the category of each text that is an answer, in the categories' order. A blank is "" among the texts."""
    answers, labels = _answers(tally, ()), tally.entry.labels
    categories: dict[str, Hashable]
    if labels:
        texts = dict.fromkeys([*labels, *sorted(answers, key=natural_order)])
        categories = {text: labels.get(text, text) for text in texts if text in answers}
    elif numbers := _as_numbers(tally, answers):
        categories = dict(sorted(numbers.items(), key=lambda pair: pair[1]))
    else:
        merged = _merged(name, answers, (), case or ("keep" if tally.entry.is_verbatim else None))
        categories = dict(sorted(merged.items(), key=lambda pair: natural_order(pair[1])))
    return categories | {"": NOT_TICKED} if tally.is_tick else categories


def fitted_categories(
    name: str, tally: Tally, case: str | None, known: Mapping[str, Hashable], entry: Entry
) -> dict[str, Hashable]:
    """Give each text's category in a model, which has an `entry` for the column and the `known` categories."""
    answers = _answers(tally, known)
    numbers = _as_numbers(tally, answers)
    codes = {text: spelled(float(numbers[text])) if numbers else text for text in answers}
    # The file may hold the model's codes, codes under the model's labels, or the categories themselves.
    readings = [
        {text: labels.get(code, code if code in known else text) for text, code in codes.items()}
        for labels in (entry.labels, tally.entry.labels, dict[str, str]())
    ]
    texts = max(readings, key=lambda reading: sum(text in known for text in reading.values()))
    gaps = {text for text, code in numbers.items() if any(low <= code <= high for low, high in entry.missing)}
    merged = _merged(name, {texts[text]: count for text, count in answers.items()}, known, case)
    categories = {text: known.get(merged[texts[text]], merged[texts[text]]) for text in answers if text not in gaps}
    return categories | {"": NOT_TICKED} if NOT_TICKED in known else categories


def count_gaps(tally: Tally, rows: int) -> int:
    """Count the cells of a column that are read as missing."""
    if tally.type is not Type.ANSWERS:
        return tally.gaps
    if tally.crowded or tally.is_tick:
        return tally.counts[Kind.UNKNOWN] + tally.counts[Kind.BLANK] * tally.crowded
    return rows - sum(_answers(tally, ()).values())


def count_answers(tally: Tally) -> tuple[int, int]:
    """Give a column's `variety`, without the cells such as NA that are read as missing."""
    if tally.type is not Type.ANSWERS:
        return tally.variety
    answers = _answers(tally, ())
    return len(answers), sum(answers.values())


def _answers(tally: Tally, known: Collection[str]) -> dict[str, int]:
    answers = tally.answers
    if (tally.type is Type.NUMBERS or tally.is_factor) and tally.gaps:
        numbers = set(tally.cells.filter(tally.cells["kind"] >= Kind.PLAIN)["text"])
        words = known or (["None"] if tally.are_codes else [])
        return {text: count for text, count in answers.items() if text in numbers or text in words}
    # R writes a gap as NA, which among two-letter capitals is North America.
    is_code = len(answers) > 1 and all(re.fullmatch("[A-Z]{2}", text) for text in answers)
    is_answer = "NA" in known if known else is_code or tally.entry.is_verbatim
    return answers if is_answer else {text: count for text, count in answers.items() if text != "NA"}


def _as_numbers(tally: Tally, answers: Collection[str]) -> dict[str, float]:
    """Give the codes as numbers, if their spelling says no more than that. 250.10 is not 250.1, nor is 01 1."""
    if not (tally.type is Type.NUMBERS or tally.is_factor or (tally.entry.labels and tally.numbers)):
        return {}
    found = {text: number for text, number in tally.cells.select("text", "number").iter_rows() if text in answers}
    is_plain = all(number == number and text in (spelled(number), repr(number)) for text, number in found.items())
    if not is_plain or len(set(found.values())) < len(found):
        return {}
    return {text: int(number) if tally.whole else number for text, number in found.items()}


def likeness(answer: str) -> str:
    """Give an answer without its letter case, full-width letters or closing full stop."""
    plain = unicodedata.normalize("NFKC", answer).casefold()
    return plain.removesuffix(".") if plain[-2:-1].isalpha() else plain


def _merged(name: str, answers: Mapping[str, int], known: Collection[str], case: str | None) -> dict[str, str]:
    """Choose one spelling for each answer: one that a fitted model knows, or else the commonest."""
    categories, fitted = {answer: answer for answer in answers}, set(known)
    if case == "keep":
        return categories
    spellings = defaultdict(list)
    for answer in sorted(fitted.union(answers), key=lambda text: (text not in fitted, -answers.get(text, 0), text)):
        spellings[likeness(answer)].append(answer)
    merged = []
    for key, group in spellings.items():
        if len(group) > 1 and not fitted.issuperset(group):
            if case is None and (_case_may_matter(key, group) or group[1] in fitted):
                raise ask(
                    "letter_case",
                    f"Column {quoted(name)} holds {listed(group)}, where letter case may carry meaning.",
                    [name],
                    Choice("Keep them apart", {"case": "keep"}),
                    Choice("Make them one category", {"case": "merge"}),
                )
            others = [answer for answer in group[1:] if answer not in fitted]
            categories |= dict.fromkeys(others, group[0])
            merged.append(f"{listed(others, 3)} as {quoted(group[0])}")
    if merged:
        more = f", and {len(merged) - 3:,} more like them" if len(merged) > 3 else ""
        how = Message.of("read {}{}. Use {option:case=keep} to keep them apart", "; ".join(merged[:3]), more)
        shown = Private(how, "merged answers that differ only in letter case")
        warn(Notice.of("merged_case", "In column {}, {}.", quoted(name), shown, warns=True))
    return categories


def _case_may_matter(key: str, group: list[str]) -> bool:
    """Tell whether the spellings are single letters, chemical symbols or genotypes, where case has meaning."""
    differ_in_case = len({unicodedata.normalize("NFKC", answer).removesuffix(".") for answer in group}) > 1
    return differ_in_case and ((len(key) <= 2 and key not in _SHORT_WORDS) or bool(_ALLELES.fullmatch(key)))
