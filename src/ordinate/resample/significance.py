"""What a permutation test says about the axes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Vector
from ordinate.messages import Message, Words, counted
from ordinate.ordination.points import dims
from ordinate.ordination.result import Ordination
from ordinate.resample.draws import Resampling, p_values
from ordinate.show.checks import AxisTests
from ordinate.show.summary import Finding, Section


@dataclass(frozen=True)
class NullWords:
    """How the sentences of a test speak of its null."""

    draws: str
    """What the axes were compared with, in the plural."""
    independent: str
    remark: str = ""
    one_draw: str = "permuted table"


@dataclass(frozen=True, repr=False)
class PermutationTest(Finding):
    """The result of `permutation_test`.

    Attributes
    ----------
    p_values : ndarray
        One for each kept axis, and NaN for one that was not tested.
    n_significant : int
        How many axes stand out from chance.
    table : DataFrame
        Each axis's eigenvalue, p-value and verdict.
    """

    title = "Permutation test"

    eigenvalues: Vector
    p_values: Vector
    level: float
    n_permutations: int
    sentences: tuple[Words, ...]

    @classmethod
    def in_turn(
        cls,
        fit: Ordination,
        resampling: Resampling,
        null: Callable[[int], Vector],
        words: NullWords,
        by_axis: bool = False,
    ) -> "PermutationTest":
        """Test each eigenvalue until one fails: against `null(axis)` if `by_axis`, and otherwise against `null(0)`."""
        found = np.full(fit.count, np.nan)
        for axis in range(fit.count):
            if by_axis or not axis:
                drawn = null(axis)
            found[axis] = p_values(fit.eigenvalues[axis], drawn)
            if found[axis] > resampling.level:
                break
        if not by_axis and np.isfinite(found).sum() > 1:
            caution = f"A later axis is compared with the first eigenvalue of each {words.one_draw}, which is cautious."
            return cls.of(fit, resampling, found, words, caution)
        return cls.of(fit, resampling, found, words)

    @classmethod
    def of(
        cls, fit: Ordination, resampling: Resampling, p_values: Vector, words: NullWords, caution: str = ""
    ) -> "PermutationTest":
        found, tested = int((p_values <= resampling.level).sum()), int(np.isfinite(p_values).sum())
        verdict = f"{counted(found, 'axis stands', 'axes stand')} out" if found else "No axis stands out"
        sentences: list[Words] = [
            f"{verdict} from chance at the {100 * resampling.level:g}% level, of {tested:,} tested against "
            f"{resampling.count:,} {words.draws}.",
            f"The test takes {words.independent} to be independent.",
            *filter(None, (caution, words.remark)),
        ]
        if tested < fit.count:
            sentences.append("Testing stops at the first failure, so later axes were not tested.")
        elif len(fit.spectrum) > fit.count and tested and p_values[-1] <= resampling.level:
            template = "The axes that were not kept were not tested, and may be real too: raise {option:n_components}."
            sentences.append(Message.of(template))
        return cls(fit.eigenvalues, p_values, resampling.level, resampling.count, tuple(sentences))

    @classmethod
    def none(cls, fit: Ordination, resampling: Resampling, reason: str) -> "PermutationTest":
        sentence = f"The axes were not tested: {reason}. Judge them by their stability under the bootstrap."
        return cls(fit.eigenvalues, np.full(fit.count, np.nan), resampling.level, resampling.count, (sentence,))

    @property
    def n_significant(self) -> int:
        return int((self.p_values <= self.level).sum())

    @property
    def table(self) -> pd.DataFrame:
        verdicts = np.select(
            [self.p_values <= self.level, self.p_values > self.level], ["real", "not shown"], "not tested"
        )
        columns = {"eigenvalue": self.eigenvalues, "p_value": self.p_values, "verdict": verdicts}
        return pd.DataFrame(columns, dims(len(self.p_values)))

    def sections(self) -> list[Section]:
        table = self.table if len(self.p_values) else None
        return [AxisTests("Which axes are real", self.sentences, table, p_values=self.p_values, level=self.level)]
