"""Columns that share a set of answers: their scale, its ends, and the answers that lie off it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from ordinate.linalg.arrays import Codes
from ordinate.messages import listed, quoted
from ordinate.reading.editing import places_among
from ordinate.reading.questionnaire.leaning import leans, scores_by_co_occurrence
from ordinate.reading.questionnaire.rating_words import says_no_rating, scores_of
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Tally, Type

USUAL_CODE = re.compile(r"[89]|([6-9])\1+|9+[5-8]|-\d+")
"""The numbers by which questionnaires mark an answer that is no rating."""
_WHOLE = re.compile(r"-?\d{1,9}")
_WIDEST = 5_000  # A table with more columns is no questionnaire.
_EVIDENCE_CELLS = 300_000


@dataclass(frozen=True, eq=False)
class Battery:
    """Columns with one set of answers. A lone column counts too, but it takes three to tell how rows lean."""

    scan: Scan
    columns: list[str]
    counts: Mapping[str, int]
    """How often each answer was given, over all the columns."""
    labels: Mapping[str, str]
    """The label of each code that the file does not declare missing."""

    def words(self, answer: str) -> str:
        return self.labels.get(answer, answer)

    def is_given(self, answer: str, names: Iterable[str]) -> bool:
        """Tell whether anyone gave this answer in these columns."""
        return any(answer in _few_answers(self.scan.tallies[name]) for name in names)

    @cached_property
    def is_coded(self) -> bool:
        return all(map(_WHOLE.fullmatch, [*self.counts, *self.labels]))

    @cached_property
    def scores(self) -> dict[str, int]:
        """The place of each rating on the scale, from the lowest up. It is empty where their order is not known."""
        if not self.is_coded:
            return self._scores_of_words
        codes = sorted(map(int, {*self.counts, *self.labels} - self.off_scale.keys()))
        return {str(code): code for code in codes if str(code) in self.counts or not self._is_spare(str(code))}

    @property
    def ends(self) -> list[str]:
        """The words at the low and the high end of the scale, if both have any."""
        ends = [self.words(answer) for answer in (*self.scores,)[:: max(1, len(self.scores) - 1)]]
        return ends if len(ends) == 2 and not any(map(_WHOLE.fullmatch, ends)) else []

    @property
    def scoring(self) -> str:
        """How ratings in words become numbers, as the end of a sentence."""
        (low, least), *_, (high, most) = self.scores.items()
        gaps = list(self.off_scale)
        return (
            f"from {least} for {quoted(low)} to {most} for {quoted(high)}"
            + f", with {listed(gaps, 3)} as missing" * bool(gaps)
        )

    @cached_property
    def are_ratings(self) -> bool:
        """Whether the codes measure something, as those of regions and of a first and second choice do not."""
        if not self.is_coded or len(self.scores) < 2:
            return len(self.scores) >= 2
        # Many files repeat each code in its label, and some label only the ends of a scale.
        words = [re.sub(r"^\W*\d+\W*", "", self.words(code)) for code in self.scores]
        if scores_of(words) or 2 * words.count("") >= max(1, len(words) - 2):
            return True
        if len(self.columns) < 3:
            return False
        first, second = self._answers[:-1], self._answers[1:]
        shares = np.array([*self.counts.values()]) / sum(self.counts.values())
        return bool(5 * (first == second)[first >= 0].sum() > shares @ shares * (np.minimum(first, second) >= 0).sum())

    @cached_property
    def off_scale(self) -> dict[str, bool]:
        """The answers that seem to be no rating, and for each whether the evidence leaves no doubt."""
        if self.is_coded:
            verdicts = {code: self._judge_code(code) for code in sorted(self.counts, key=int)}
        else:
            verdicts = {answer: self._judge_words(answer) for answer in self.counts}
        # An answer that the user recodes as itself is data.
        recodings = (self.scan.tallies[name].entry.recoded.items() for name in self.columns)
        meant = {old for pairs in recodings for old, new in pairs if old == new}
        return {answer: is_sure for answer, is_sure in verdicts.items() if is_sure is not None and answer not in meant}

    @cached_property
    def _scores_of_words(self) -> dict[str, int]:
        ratings = [answer for answer in {**self.labels, **self.counts} if not says_no_rating(answer)]
        # The labels of text are the order that a frame declares for it.
        is_declared = len(ratings) >= 3 and self.labels.keys() >= {*ratings}
        if is_declared:
            return {answer: at for at, answer in enumerate(ratings, 1)}
        # A slip of the hand must not hide the scale. It gets no score, and so is pointed out.
        return scores_of(ratings) or scores_of([answer for answer in ratings if self.counts.get(answer, 0) > 2])

    def _judge_words(self, answer: str) -> bool | None:
        if says_no_rating(self.words(answer)):
            return True
        if self._scores_of_words or len(self.columns) < 3 or len(self.counts) < 3 or self._share(answer) > 0.25:
            return None
        is_other = np.array([other != answer and not says_no_rating(other) for other in self.counts])
        scores = scores_by_co_occurrence(self._answers, is_other) if is_other.any() else np.full(len(is_other), np.nan)
        return False if leans(self._answers, scores, [*self.counts].index(answer), 0) is False else None

    def _judge_code(self, code: str) -> bool | None:
        """Judge a code by its label, its distance from the run of the others, and whether its rows lean."""
        number, run, label = int(code), self._run, self.labels.get(code, "")
        is_no_rating, has_words = says_no_rating(label), bool(label) and not re.search(r"\d", label)
        if run[0] < number < run[-1] or (len(run) < 2 and not is_no_rating):
            return None
        if number in run:
            is_in_order = has_words and scores_of([*map(self.words, self.counts)])
            is_suspect = len(run) >= 4 and 0.02 <= self._share(code) < 0.25 and not is_in_order
            return False if is_suspect and self._leans(code) is False else None
        lean = self._leans(code)
        if is_no_rating:
            return not (lean and run[0] - 1 <= number <= run[-1] + 1)
        if sum(int(other) not in run for other in self.counts) > 4 or sum(map(self._share, map(str, run))) < 0.5:
            return None
        if USUAL_CODE.fullmatch(code) and (has_words or self._is_no_tail(code)):
            return has_words and not lean
        return has_words if lean is False else None

    @cached_property
    def _run(self) -> range:
        """The consecutive codes that hold the most answers."""
        rated = {int(code) for code in {*self.counts, *self.labels} if not says_no_rating(self.words(code))}
        # "Not sure" is the middle of the scale where it was coded so, with two or more ratings on either side.
        middles = {code for code in map(int, self.labels) if rated == {2 * code - other for other in rated}}
        codes = sorted(rated | middles if len(rated) >= 4 else rated)
        runs = [[code for _, code in run] for _, run in groupby(enumerate(codes), lambda pair: pair[1] - pair[0])]
        run = max(runs or [[0]], key=lambda run: sum(self.counts.get(str(code), 0) for code in run))
        # A scale about zero is symmetric, so -1 below 0 to 10 is not part of it.
        return range(0 if run[0] < 0 and run[-1] >= -3 * run[0] else run[0], run[-1] + 1)

    def _is_no_tail(self, code: str) -> bool:
        """Tell whether a code stands apart from the run. Counts, as of children, thin out, but a scale stops short."""
        number, count, last = int(code), self.counts[code], str(self._run[-1])
        if number < 0 or number > 5 * len(self._run) + self._run[-1]:
            return self._run[0] >= 0
        return (
            number > self._run[-1] and count >= 3 and (self._share(last) >= 0.05 or count >= self.counts.get(last, 0))
        )

    def _is_spare(self, code: str) -> bool:
        """Tell whether a code that nobody gave was meant for what is no rating."""
        return int(code) not in self._run and (says_no_rating(self.words(code)) or bool(USUAL_CODE.fullmatch(code)))

    def _share(self, answer: str) -> float:
        return self.counts.get(answer, 0) / sum(self.counts.values())

    def _leans(self, code: str) -> bool | None:
        if len(self.columns) < 3:
            return None
        scores = np.array([int(one) if int(one) in self._run and one != code else np.nan for one in self.counts])
        return leans(self._answers, scores, [*self.counts].index(code), 1 if int(code) > self._run[0] else -1)

    @cached_property
    def _answers(self) -> Codes:
        """The first rows' answers, as places among `counts`, with a row for each item and -1 for a gap."""
        positions = self.scan.positions(self.columns[:100])
        chunk = next(self.scan.chunks()).take(slice(_EVIDENCE_CELLS // len(positions)))
        answers = np.empty((len(positions), len(chunk)), int)
        for places, piece in chunk.among(positions):
            answers[places] = places_among(piece, list(self.counts))
        return answers


def batteries_of(scan: Scan) -> dict[str, Battery]:
    """Give the battery of each column that has a few whole numbers or words.

    A column joins others whose answers differ from its own only in rare ones, since by chance it may lack those.
    """
    alike: dict[tuple[frozenset[str], tuple[tuple[str, str], ...]], list[str]] = defaultdict(list)
    tallies = scan.tallies if len(scan.tallies) <= _WIDEST else {}
    answers = {name: found for name, tally in tallies.items() if (found := _few_answers(tally))}
    for name, found in answers.items():
        labels = _labels(tallies[name])
        alike[frozenset(() if labels else found), tuple(labels.items())].append(name)
    groups: list[tuple[list[str], Counter[str], dict[str, str]]] = []
    for (_, pairs), names in sorted(alike.items(), key=lambda item: -len(item[1])):
        counts = sum((Counter(answers[name]) for name in names), Counter[str]())
        open_groups = (group for group in groups[:50] if not (pairs or group[2]) and _are_alike(counts, group[1]))
        if group := next(open_groups, None):
            group[0].extend(names)
            group[1].update(counts)
        else:
            groups.append((names, counts, dict(pairs)))
    order = {name: at for at, name in enumerate(answers)}
    batteries = (Battery(scan, sorted(names, key=order.__getitem__), *rest) for names, *rest in groups)  # type: ignore[arg-type]
    return {name: battery for battery in batteries for name in battery.columns}


def _few_answers(tally: Tally) -> dict[str, int]:
    found = tally.census.few_answers.get(tally.position, {})
    if tally.type is Type.ANSWERS and not tally.is_factor:
        return {text: count for text, count in found.items() if text != "NA"}
    if not tally.whole or tally.type is Type.MIXED:
        return {}
    # Programs write whole numbers as 3.0 in a column that has gaps.
    codes = (Counter({text.removesuffix(".0"): count}) for text, count in found.items())
    return {code: count for code, count in sum(codes, Counter[str]()).items() if _WHOLE.fullmatch(code)}


def _labels(tally: Tally) -> dict[str, str]:
    def is_missing(code: str) -> bool:
        return bool(_WHOLE.fullmatch(code)) and any(low <= int(code) <= high for low, high in tally.entry.missing)

    return {code: label for code, label in tally.entry.labels.items() if not is_missing(code)}


def _are_alike(one: Counter[str], other: Counter[str]) -> bool:
    shared = one.keys() & other.keys()
    is_much = len(shared) >= 2 and 2 * len(shared) >= len(one.keys() | other.keys())
    return is_much and all(sum(side[text] for text in shared) >= 0.85 * side.total() for side in (one, other))
