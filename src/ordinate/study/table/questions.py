"""What was understood of a questionnaire, in sentences: its grids, multiple choices, batteries and scales."""

from collections.abc import Iterator

from ordinate.data.categories import MISSING
from ordinate.messages import counted, listed, quoted
from ordinate.reading.questionnaire.batteries import Battery
from ordinate.reading.questionnaire.tick_boxes import blocks_among
from ordinate.study.table.columns import Columns
from ordinate.study.table.grids import grid_among


def questions_in(columns: Columns) -> Iterator[tuple[str, list[str]]]:
    """A sentence for each question that is more than one plain column, with its columns."""
    scan, taken = columns.scan, set[str]()
    if columns.plan.grid and columns.analysed:
        rows, across = grid_among(scan, columns.analysed, columns.plan.grid).labels
        yield f"A grid of ticks, with the rows {listed(rows)} and the columns {listed(across)}.", columns.analysed
        taken.update(columns.analysed, map(columns.source, columns.analysed))
    if scan.options.holds == "counts":
        return
    boxes = {name for name, tally in scan.tallies.items() if (tally.is_tick or tally.entry.block or tally.entry.box)}
    for block in blocks_among(scan, boxes - taken):
        source = columns.source(block[0])
        skips = " Those who ticked none were not asked." if scan.tallies[block[0]].entry.block else ""
        if source != block[0]:
            options = [scan.tallies[name].entry.box["option"] for name in block]
            yield f"A multiple choice, {quoted(source)}, with the options {listed(options)}.{skips}", [source, *block]
        elif len(block) >= 3:
            yield f"{len(block):,} tick boxes, {_span(block)}.{skips}", block
    for battery in dict.fromkeys(columns.batteries.values()):
        names = [name for name in battery.columns if name not in taken and name not in boxes]
        has_scale = (battery.ends and battery.are_ratings) or battery.off_scale
        if (len(names) >= 3 and len(battery.counts) > 1) or (names and has_scale):
            yield _battery(battery, names), names


def _span(names: list[str]) -> str:
    return listed(names) if len(names) <= 3 else f"{quoted(names[0])} to {quoted(names[-1])}"


def _battery(battery: Battery, names: list[str]) -> str:
    def answer(text: str, score: object = None) -> str:
        code, words = str(text if battery.is_coded or score is None else score), battery.words(text)
        if code != words:
            return f"{code} ({quoted(words)})"
        return code if battery.is_coded else quoted(words)

    opening = f"A battery of {counted(len(names), 'item')}, {_span(names)}," if len(names) >= 3 else f"{_span(names)},"
    if battery.are_ratings and len(scores := [*battery.scores.items()]) > 2:
        text = f"{opening} on a scale from {answer(*scores[0])} to {answer(*scores[-1])}."
    else:
        text = f"{opening} with the answers {listed([*map(battery.words, battery.counts)])}."
    recodings = (battery.scan.tallies[name].entry.recoded.items() for name in names)
    gaps = dict.fromkeys(old for pairs in recodings for old, new in pairs if new == MISSING)
    off_scale = f" No rating: {', '.join(map(answer, battery.off_scale))}." if battery.off_scale else ""
    return text + off_scale + (f" Read as missing: {listed(gaps)}." if gaps else "")
