"""The slides of segments."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.messages import counted
from ordinate.ordination.result import Ordination
from ordinate.ordination.segmentation import Segmentation
from ordinate.sharing import may_share
from ordinate.show.draw.styles import PALETTE
from ordinate.show.powerpoint.deck import Row, Slide
from ordinate.show.powerpoint.lettering import Paragraph
from ordinate.show.profile_sections import standing_out
from ordinate.show.segment_sections import segment_title, stability_verdicts, titles_with_shares
from ordinate.show.shortening import shortened
from ordinate.show.summary import label_text
from ordinate.show.wording import in_a_list, in_quotes
from ordinate.study.results.findings import Findings

_TRAITS, _EXTRA_TRAITS = 8, 3
_STABILITY = (
    "Any data can be cut into segments. A firm one is found again when the data are resampled, and an unstable one is "
    "not to be trusted."
)


@dataclass(frozen=True)
class _Trait:
    label: Hashable
    here: float
    overall: float
    is_share: bool

    @property
    def cells(self) -> tuple[str, ...]:
        """The larger figure has two digits if it is a percentage, and three if it is a mean."""
        larger = max(abs(self.here), abs(self.overall))
        digits = max((1 if self.is_share else 2) - math.floor(math.log10(larger or 1)), 0)
        figures = (f"{value:z,.{digits}f}{'%' * self.is_share}" for value in (self.here, self.overall))
        return label_text(self.label), *figures

    @property
    def told(self) -> str:
        is_high, name = self.here > self.overall, in_quotes(shortened(label_text(self.label)))
        names_answer = isinstance(self.label, tuple) and self.label[-1] != ""
        return name if names_answer and (is_high or not self.is_share) else f"{'high' if is_high else 'low'} {name}"


def segment_slides(study: Findings, found: Segmentation) -> Iterator[Slide]:
    """Give a slide on all the segments, and one on each."""
    fit, titles, verdicts = study.model.ordination_, titles_with_shares(found), stability_verdicts(found)
    colours = [PALETTE[at % len(PALETTE)] for at in range(len(titles))]
    by_size = [titles[at] for at in np.argsort(-found.shares, kind="stable")]
    sizes = f": {in_a_list(by_size, 5)}" if found.names else f", and the largest is {by_size[0]}"
    if unstable := verdicts.count("unstable"):
        sizes = f", but {counted(unstable, 'is', 'are')} unstable"
    rows = [
        Row((name, f"{share:.0%}", f"{base:,.0f}", verdict.capitalize()), share / found.shares.max(), colour=colour)
        for name, share, base, verdict, colour in zip(
            map(segment_title, found.labels), found.shares, found.sizes, verdicts, colours, strict=True
        )
    ]
    headings = ("", "Share", "Base", "Stability")
    yield Slide(f"There are {len(rows)} segments{sizes}", headings=headings, rows=rows, footnote=[_STABILITY])
    for label, title, base, verdict, colour in zip(found.labels, titles, found.sizes, verdicts, colours, strict=True):
        if not may_share("figures", base, not fit.has_individuals):
            yield Slide(f"{title} is too small to describe", [Paragraph("Its figures would give away its members'.")])
        elif traits := _traits(found, label, fit):
            yield _profile(title, traits, f"Base: {base:,.0f}. This segment is {verdict}.", colour)
        else:
            yield Slide(f"{title} is close to the average", [Paragraph("Nothing sets it apart by more than chance.")])


def _traits(found: Segmentation, segment: Hashable, fit: Ordination) -> list[_Trait]:
    """Give the strongest traits, and then a few of the supplementary variables, which would otherwise never get in."""
    assert found.profile is not None
    extra, codebook = fit.tables.get("supplementary_variables", pd.DataFrame()).index, fit.projection.encoding.codebook
    is_extra, traits = found.profile.index.get_level_values(1).isin(extra), []
    for part, most in ((found.profile[~is_extra], _TRAITS), (found.profile[is_extra], _EXTRA_TRAITS)):
        for label, row in standing_out(part, segment, codebook, extra)[:most].iterrows():
            is_share = not np.isnan(row["index"])
            unit = 100 if is_share else 1
            traits.append(_Trait(label, unit * row["in_group"], unit * row["overall"], is_share))
    return traits


def _profile(title: str, traits: list[_Trait], base: str, colour: str) -> Slide:
    """Make a segment's slide. Its percentages share a scale, and each mean has its own, unless any is negative."""
    largest_share = max((max(one.here, one.overall) for one in traits if one.is_share), default=0)
    are_positive, rows = all(min(one.here, one.overall) >= 0 for one in traits), []
    for one in traits:
        whole = largest_share if one.is_share else max(one.here, one.overall)
        bar, mark = (one.here / whole, one.overall / whole) if one.is_share or are_positive else (None, None)
        rows.append(Row(one.cells, bar, mark, colour))
    notes = [base]
    if not all(one.is_share for one in traits):
        notes.append("A figure with no % is a mean.")
    if any(row.bar is not None for row in rows):
        notes.append("The thin grey bar is the overall figure.")
    leading = next((one for one in traits if one.here > one.overall or not one.is_share), traits[0])
    headings = ("What sets it apart", "This segment", "Overall")
    return Slide(f"{title} stands out for {leading.told}", headings=headings, rows=rows, footnote=notes)
