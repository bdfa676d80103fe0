"""What the words of an answer say: that it is no rating, or where it stands on a scale."""

import re
from collections.abc import Collection

_NO_RATING = re.compile(
    r"\W*(?:-?\d+\W+)?(?:i )?(?:"
    r"(?:do ?n.?t|do not|does ?n.?t|does not|can.?t|can ?not) (?:know|say|tell|choose|remember|recall|apply)"
    r"(?! (?:it|them|th|hi|her|at all|much|well))|dk\b|n/?a\b|iap\b|(?:not |un)sure|refus|declin|prefer not|rather not"
    r"|no (?:answer|opinion|response|reply)|(?:not |in)applicable|not (?:asked|answered|stated)|skip|missing"
    r"|wei(?:ß|ss) nicht|keine angabe|ne sai[st] pas|nsp\b|sans réponse|no sabe|no contesta|ns/nc|non s[ao]\b"
    r"|weet (?:het )?niet|não s(?:ei|abe)|vet (?:ej|inte|ikke))",
    re.I,
)
_NUMBERED = re.compile(r"\(?(-?\d{1,2})\)?(?:(?:\W*\s|[.=:-])[^\W\d].*)?|\D+ \((-?\d{1,2})\)")
_SCALES = (
    "never; almost never, hardly ever; rarely, seldom; occasionally; sometimes; about half the time; "
    "often, frequently; very often; usually, most of the time; almost always; always",
    "terrible; very poor, very bad; poor, bad; fair, average; good; very good; excellent",
    "none, none at all, not at all; very little; a little, slightly; some, somewhat; a moderate amount, moderately; "
    "quite a bit; a lot; a great deal, very, very much; extremely",
    "very low; low; medium, moderate; high; very high",
    "much worse; worse; somewhat worse; the same, about the same; somewhat better; better; much better",
    "definitely not; probably not; maybe, might or might not; probably, probably yes; definitely, definitely yes",
)
_STRENGTHS = {
    "not at all": -7,
    "not": -4,
    **dict.fromkeys(("not very", "not so", "not too"), -2),
    **dict.fromkeys(("slightly", "a little"), 1),
    **dict.fromkeys(("somewhat", "rather", "tend to"), 2),
    **dict.fromkeys(("moderately", "fairly", "quite", "mostly"), 3),
    "": 4,
    **dict.fromkeys(("very", "very much", "strongly", "a great deal"), 5),
    **dict.fromkeys(("extremely", "completely", "totally", "definitely"), 6),
}
_GRADED = re.compile(r"(?:({0}) )?(dis|un|in(?=accurate|effective))?(\w+)(?: ({0}))?".format("|".join(_STRENGTHS)))
_SPLIT_DENIAL = re.compile(r"^not (\w+) at all$")
_MIDDLE = re.compile(r"neither\b.*|neutral|undecided|indifferent")


def says_no_rating(answer: str) -> bool:
    """Tell whether the answer is one like "Don't know", "Refused" or "Not applicable"."""
    return bool(_NO_RATING.match(answer))


def scores_of(answers: Collection[str]) -> dict[str, int]:
    """Give each answer's place on its scale, from the lowest up, or nothing if the words do not all show it.

    Answers keep the numbers that they carry, as "5 - Very good" does. Otherwise they are scored from 1.
    """
    if len(numbers := _carried_numbers(answers)) >= 3:
        return numbers
    plain = {answer: _SPLIT_DENIAL.sub(r"not at all \1", answer.casefold().removesuffix(".")) for answer in answers}
    for ranks in (*map(_ranks_on, _SCALES), _grades(plain.values())):
        if len(plain) >= 3 and len({ranks.get(text) for text in plain.values()} - {None}) == len({*plain.values()}):
            order = sorted({ranks[text] for text in plain.values()})
            scores = {answer: order.index(ranks[text]) + 1 for answer, text in plain.items()}
            return dict(sorted(scores.items(), key=lambda pair: pair[1]))
    return {}


def _carried_numbers(answers: Collection[str]) -> dict[str, int]:
    matches = filter(None, map(_NUMBERED.fullmatch, answers))
    numbers = dict(sorted(((match[0], int(match[1] or match[2])) for match in matches), key=lambda pair: pair[1]))
    is_scale = numbers and len(numbers) == len(answers) >= max(numbers.values()) - min(numbers.values()) - 1
    return numbers if is_scale else {}


def _ranks_on(scale: str) -> dict[str, int]:
    return {word: rank for rank, step in enumerate(scale.split("; ")) for word in step.split(", ")}


def _grades(texts: Collection[str]) -> dict[str, int]:
    """Rank answers that grade one word and its opposite, as "very satisfied" and "somewhat dissatisfied" do."""
    matches = [match for text in texts if not _MIDDLE.fullmatch(text) and (match := _GRADED.fullmatch(text))]
    if len({match[3] for match in matches}) != 1:
        return {}
    grades = {match[0]: _STRENGTHS[match[1] or match[4] or ""] * (-1 if match[2] else 1) for match in matches}
    return grades | dict.fromkeys(filter(_MIDDLE.fullmatch, texts), 0)
