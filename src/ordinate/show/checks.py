"""What a report says above its map: how far to trust the axes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ordinate.linalg.arrays import Mask, Vector
from ordinate.messages import Message, Option, Phrase, Words
from ordinate.ordination.result import Ordination
from ordinate.show.description import Description
from ordinate.show.sections import shown_percentages
from ordinate.show.summary import Section, first_of
from ordinate.show.wording import in_a_list

_STABLE = 0.9
_NEAR_TIE = 0.9


@dataclass(frozen=True, eq=False, kw_only=True)
class AxisTests(Section):
    p_values: Vector
    """NaN for an axis that was not tested."""
    level: float

    def conclusions(self, drawn: list[int] | None = None) -> Iterator[Words]:
        """Speak of the `drawn` axes, or of all."""
        if np.isnan(self.p_values).all():
            yield from self.sentences  # These say why nothing was tested.
            return
        is_drawn = np.array([drawn is None or axis in drawn for axis in range(len(self.p_values))])
        p_values = np.where(is_drawn, self.p_values, np.nan)
        if (real := p_values <= self.level).any():
            p = f"p {'=' if np.ptp(p_values[real]) == 0 else '≤'} {p_values[real].max():.2g}"
            yield f"{_subject(real, 'stands', 'stand')} out from chance ({p})."
        if (weak := p_values > self.level).any():
            p = f"p {'=' if np.ptp(p_values[weak]) == 0 else '≥'} {p_values[weak].min():.2g}"
            yield f"{_subject(weak, 'is', 'are')} not shown to be more than chance ({p}), so read little into that."
        if (untested := is_drawn & ~real & ~weak).any():
            yield f"{_subject(untested, 'was', 'were')} not tested."

    def is_real(self, axis: int) -> bool:
        return axis < len(self.p_values) and bool(self.p_values[axis] <= self.level)

    def caution(self, axis: int) -> str:
        """Give a sentence for an axis that did not pass."""
        if axis >= len(self.p_values) or self.is_real(axis):
            return ""
        is_tested = np.isfinite(self.p_values[axis])
        return "This axis is not shown to be more than chance." if is_tested else "This axis was not tested."


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelTest(Section):
    p_value: float
    level: float

    def conclusions(self) -> Iterator[str]:
        if np.isfinite(self.p_value):
            explain = "explain" if self.p_value <= self.level else "are not shown to explain"
            yield f"Together, the constraints {explain} more than chance would (p = {self.p_value:.2g})."


@dataclass(frozen=True, eq=False, kw_only=True)
class AxisStability(Section):
    cosines: Vector

    def conclusions(self, drawn: list[int]) -> Iterator[str]:
        is_drawn = np.isin(np.arange(len(self.cosines)), drawn)
        if (stable := is_drawn & (self.cosines >= _STABLE)).any():
            yield f"{_subject(stable, 'keeps its', 'keep their')} direction when the data are resampled."
        if (unstable := is_drawn & ~stable).any():
            yield (
                f"{_subject(unstable, 'turns', 'turn')} when the data are resampled: "
                "rely on where points lie on the map more than on such an axis alone."
            )


def trust_sentences(
    fit: Ordination, description: Description, drawn: list[int], checks: Sequence[Section]
) -> Iterator[Words]:
    """Say how much the `drawn` axes show, and what tests and the bootstrap say of the axes."""
    tests = first_of(AxisTests, checks)
    stability = first_of(AxisStability, checks)
    share = shown_percentages(fit, description.shares)[drawn].sum()
    if not description.axis_titles and np.isfinite(share):
        yield f"The map shows {share:.1f}% of the {description.whole}."
    yield from (sentence for check in checks if isinstance(check, ModelTest) for sentence in check.conclusions())
    yield from tests.conclusions(drawn) if tests else ()
    yield from stability.conclusions(drawn) if stability else _near_tie(fit, drawn)
    if not tests and not any(check.is_verdict for check in checks):
        remedy = Phrase("ordinate.permutation_test", Option("resamples", "999"))
        untested = Message.of("The axes were not tested against chance; {} does that.", remedy)
        yield untested if description.has_test else "These axes have no test against chance."


def _near_tie(ordination: Ordination, drawn: list[int]) -> Iterator[str]:
    last, spectrum = max(drawn), ordination.spectrum
    if last + 1 < len(spectrum) and spectrum[last] >= spectrum[last + 1] > _NEAR_TIE * spectrum[last] > 0:
        yield f"Dimension {last + 2}, which is not drawn, is nearly as strong as dimension {last + 1}."


def _subject(axes: Mask, singular: str, plural: str) -> str:
    dims = (np.flatnonzero(axes) + 1).tolist()
    if len(dims) == 1:
        return f"Dimension {dims[0]} {singular}"
    if len(dims) > 2 and dims[-1] - dims[0] == len(dims) - 1:
        return f"Dimensions {dims[0]} to {dims[-1]} {plural}"
    return f"Dimensions {in_a_list(list(map(str, dims)))} {plural}"
