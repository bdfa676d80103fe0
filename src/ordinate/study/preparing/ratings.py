"""The doubts and decisions about a questionnaire's answers, once it is known how a study uses each column."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ordinate.doubts import Choice, Decided, ask, leaving_out, likewise
from ordinate.messages import InputError, Notice, Option, counted, listed, quoted
from ordinate.reading.editing import places_among
from ordinate.reading.questionnaire.batteries import USUAL_CODE, Battery
from ordinate.reading.questionnaire.rating_words import says_no_rating
from ordinate.reading.questionnaire.tick_boxes import skipped_blocks
from ordinate.reading.tally import Type
from ordinate.study.options.revising import for_columns
from ordinate.study.table.columns import Columns

_FAR_CODE = re.compile(r"9{2,}[5-9]?|9+[78]|-9+[78]?|-88+|-77+")
_EVIDENCE_CELLS = 200_000


def _batteries(columns: Columns, names: Iterable[str]) -> Iterator[tuple[Battery, list[str]]]:
    """Each battery that has some of these columns, with those."""
    found: dict[Battery, list[str]] = {}
    for name in names:
        if battery := columns.batteries.get(name):
            found.setdefault(battery, []).append(name)
    return iter(found.items())


def settle_codes(columns: Columns, numbers: Sequence[str]) -> None:
    """Among columns of numbers, make gaps of the codes that are surely no rating, and ask about those that may be."""
    for battery, names in _batteries(columns, numbers):
        codes = {code: is_sure for code, is_sure in battery.off_scale.items() if battery.is_given(code, names)}
        if sure := [code for code in codes if codes[code]]:
            raise _as_gaps(names, {code: battery.words(code) for code in sure})
        if codes:
            scale = f"a scale from {min(battery.scores.values())} to {max(battery.scores.values())}"
            raise _ask_about_codes(columns, names, {code: battery.words(code) for code in codes}, scale)
    others = [name for name in numbers if name not in columns.batteries]
    _settle_labelled(columns, [name for name in others if columns.tallies[name].entry.labels])
    _ask_about_far_codes(columns, others)


def _shown(codes: dict[str, str]) -> str:
    return ", ".join(code if words == code else f"{code} ({quoted(words)})" for code, words in codes.items())


def _as_gaps(names: list[str], codes: dict[str, str]) -> Decided:
    template = "Read {} as missing in {}, since that is no rating. To keep it as a number, add {}."
    keep = Option("recode", f"{names[0]}={min(codes)}->{min(codes)}")
    notice = Notice.of("no_rating", template, _shown(codes), listed(names, 5), keep, warns=True)
    return Decided(notice, {"na": [text for code in codes for text in for_columns(names, f"={code}")]})


def _ask_about_codes(columns: Columns, names: list[str], codes: dict[str, str], others: str) -> InputError:
    brief = columns.briefly(names)
    return ask(
        "off_scale",
        f'Column {quoted(names[0])} has {_shown(codes)} beside {others}, as if for "don\'t know".{likewise(names)}',
        names,
        Choice("Read it as missing", {"na": [text for code in codes for text in for_columns(brief, f"={code}")]}),
        Choice(
            "It is a real value", {"recode": for_columns(brief, "=" + ";".join(f"{code}->{code}" for code in codes))}
        ),
    )


def _settle_labelled(columns: Columns, names: list[str]) -> None:
    """Among many numbers, as of age, a label such as "Refused" is evidence enough."""
    for name in names:
        entry = columns.tallies[name].entry
        unrated = {
            code: label
            for code, label in entry.labels.items()
            if entry.recoded.get(code) != code and (says_no_rating(label) or _is_worded_code(code, label))
        }
        found = columns.scan.find([name], lambda piece: places_among(piece, list(unrated)) >= 0)  # noqa: B023
        if found.words:
            raise _as_gaps([name], unrated)


def _is_worded_code(code: str, label: str) -> bool:
    return len(code) > 1 and bool(USUAL_CODE.fullmatch(code)) and not re.search(r"\d", label)


def _ask_about_far_codes(columns: Columns, names: list[str]) -> None:
    """Ask about a 999 or a -99 that recurs, and lies further from all other values than half their range."""
    if not names:
        return
    chunk = next(columns.scan.chunks()).take(slice(max(50, _EVIDENCE_CELLS // len(names))))
    values = chunk.numbers(columns.scan.positions(names))
    for side in (1, -1):
        far = side * np.fmax.reduce(side * values, axis=1)
        suspects = np.flatnonzero(((values == far[:, None]).sum(axis=1) >= 3) & (np.abs(far) >= 9))
        found: dict[str, list[str]] = {}
        for at in (at for at in suspects if _FAR_CODE.fullmatch(f"{far[at]:g}")):
            code, rest = f"{far[at]:g}", values[at][np.isfinite(values[at]) & (values[at] != far[at])]
            is_far = len(np.unique(rest)) > 5 and np.abs(rest - far[at]).min() > np.ptp(rest) / 2
            if is_far and columns.tallies[names[at]].entry.recoded.get(code) != code:
                found.setdefault(code, []).append(names[at])
        for code, alike in found.items():
            raise _ask_about_codes(columns, alike, {code: code}, "values that are all far from it")


def take_ratings_as_numbers(columns: Columns, besides: Sequence[str]) -> None:
    """For an analysis of numbers: labelled ratings count by their codes, and ratings in words are asked about."""
    answers = [name for name in columns.of_type(Type.ANSWERS) if name not in besides]
    worded = []
    for battery, names in _batteries(columns, answers):
        if battery.is_coded and battery.labels and battery.are_ratings:
            columns.scan.declare(names, "numbers")
        elif not battery.is_coded and (len(battery.columns) >= 3 or (battery.scores and {*names} & columns.asked)):
            worded.append((battery, names))
    lacks_numbers = len(columns.of_type(Type.NUMBERS)) < 2
    for battery, names in sorted(worded, key=lambda pair: not pair[0].scores):
        if battery.scores or (len(battery.counts) > 2 and (lacks_numbers or {*names} & columns.asked)):
            raise _ask_about_words(columns, battery, names)


def _ask_about_words(columns: Columns, battery: Battery, names: list[str]) -> InputError:
    scores, brief = battery.scores, columns.briefly(names)
    measured = [name for name in columns.of_type(Type.NUMBERS) if not columns.tallies[name].are_codes]
    return ask(
        "text_ratings",
        f"Column {quoted(names[0])} holds answers in words, such as {listed(battery.counts, 3)}, and this analysis "
        f"needs numbers.{likewise(names)}",
        names,
        Choice(f"Score them {battery.scoring}", {"numeric": brief}) if scores else None,
        Choice("Map the answers as categories", {"analysis": "mca"} | ({"numeric": measured} if measured else {})),
        Choice("Analyse them as categories beside any numbers", {"analysis": "famd"})
        if measured or not scores
        else None,
        leaving_out(brief),
    )


def ask_about_skips(columns: Columns) -> None:
    """Ask whether those who left a whole block of tick boxes blank were asked it at all."""
    if not (blocks := skipped_blocks(columns.scan, [name for name in columns.analysed if name not in columns.codes])):
        return
    names, (first, blank) = [name for block, _ in blocks for name in block], blocks[0]
    others = f" So are {counted(len(blocks) - 1, 'more block')}." if len(blocks) > 1 else ""
    sources = dict.fromkeys(map(columns.source, names))
    raise ask(
        "skipped_block",
        f"The tick boxes {listed(first, 3)} are all blank in {blank:,} of {counted(columns.scan.rows, 'row')}, far "
        f"more than chance would leave.{others}",
        list(dict.fromkeys([*sources, *names])),
        Choice("Those people were not asked, so these are gaps", {"not_asked": columns.briefly(list(sources))}),
        Choice("They were asked, and ticked nothing", {"categorical": columns.briefly(names)}),
        leaving_out(columns.briefly(list(sources))),
    )


def ask_about_files(columns: Columns) -> None:
    """Of stacked files, ask about the columns in use that one of them lacks, and the analysed ones that changed."""
    stack, accepted = columns.scan.stack, set(columns.named(columns.plan.comparable))
    if not stack.column or len(files := list(columns.tallies[stack.column].answers)) < 2:
        return
    alone = Choice(f"Analyse {quoted(files[-1])} alone", {"where": [f"{stack.column}={files[-1]}"]})

    def among(faults: dict[str, str], used: list[str]) -> tuple[list[str], str]:
        sources = dict.fromkeys(columns.source(name) for name in used if name not in accepted)
        names = [name for name in sources if name in faults]
        more = f" The files differ in {listed(names[1:], 5)} too." if names[1:] else ""
        return names, f"Column {quoted(names[0])} {faults[names[0]]}.{more}" if names else ""

    names, question = among(stack.lacking, [*columns.analysed, *columns.parts])
    if names:
        keep = Choice("Keep it, with gaps for that file", {"comparable": names})
        raise ask("lacking_question", question, names, leaving_out(names), keep)
    names, question = among(stack.changed, columns.analysed)
    if names:
        keep = Choice("It means the same in every file", {"comparable": names})
        raise ask("changed_question", question, names, leaving_out(names), keep, alone)
