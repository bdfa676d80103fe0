"""A scan as the plan would have it: split into tick boxes, recoded, filtered, and with its scales reversed."""

from dataclasses import dataclass
from functools import cached_property

from ordinate.messages import InputError, Message, listed
from ordinate.reading.editing import recoded, with_boxes, with_skips
from ordinate.reading.filtering import MARKS, filtered, names_people
from ordinate.reading.matching import matching_all
from ordinate.reading.questionnaire.batteries import Battery, batteries_of
from ordinate.reading.questionnaire.tick_boxes import blocks_among, boxes_in_cells
from ordinate.reading.recoding import (
    is_for_columns,
    recoded_boxes,
    recoded_entries,
    reversed_entries,
    scorings,
    typed_recodings,
)
from ordinate.reading.scan import Scan
from ordinate.study.options.plan import Plan

EDITS = ("categorical", "numeric", "na", "recode", "where", "not_asked", "reverse")
"""The options that the result depends on."""


@dataclass(frozen=True)
class Edited:
    scan: Scan
    unreversed: Scan
    whole: Scan
    """As it was before any edit."""
    private: tuple[str, ...] = ()
    """The options that may quote an individual, and so stay out of a saved plan."""

    @cached_property
    def batteries(self) -> dict[str, Battery]:
        """As they are before any scale is reversed, so that their codes are those that `na` takes."""
        return batteries_of(self.unreversed)


def edited(scan: Scan, plan: Plan, index: str | None) -> Edited:
    """`index` is the column that labels the rows."""
    recodings = typed_recodings(scan, plan.na, plan.recode)
    whole, boxes = scan, boxes_in_cells(scan)
    # These options may name tick boxes, which are not there yet.
    unsplit, numbers = (
        matching_all(given, [*scan.tallies, *boxes]) for given in (plan.categorical * bool(boxes), plan.numeric)
    )
    boxes = {name: entry for name, entry in boxes.items() if entry.box["source"] not in unsplit}
    scan = unrecoded = with_boxes(scan, recoded_boxes(boxes, recodings))
    quoting = {"na": ("=", filter(is_for_columns, plan.na)), "recode": ("=", plan.recode), "where": (MARKS, plan.where)}
    private = [name for name, (marks, texts) in quoting.items() if any(names_people(scan, one, marks) for one in texts)]
    scan = recoded(scan, recoded_entries(scan, recodings))
    scan = recoded(scan, recoded_entries(scan, scorings(scan, numbers)))
    if plan.where:
        scan = filtered(scan, unrecoded, plan.where, index)
    scan = with_skips(scan, blocks_among(scan, _tick_boxes(scan, plan)) if plan.not_asked else ())
    if not plan.reverse:
        return Edited(scan, scan, whole, tuple(private))
    entries = reversed_entries(scan, scan.named(plan.reverse), batteries_of(scan))
    turned = recoded(scan, entries)
    turned.remarks += [f"reversed {listed(entries, 5)}"] if entries else []
    return Edited(turned, scan, whole, tuple(private))


def _tick_boxes(scan: Scan, plan: Plan) -> list[str]:
    names = scan.named(plan.not_asked)
    if others := [name for name in names if scan.tallies[name].variety[0] > 1]:
        remedy = Message.of("To make an answer a gap, use {option:na}.")
        template = "{option:not_asked} is for tick boxes, which hold one value or a blank, unlike {}. {}"
        raise InputError.of(template, listed(others, 3), remedy)
    return names
