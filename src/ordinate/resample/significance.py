"""What a permutation test says about the axes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Vector
from ordinate.messages import Message, Words, counted
from ordinate.ordination.points import dims
from ordinate.ordination.result import Ordination
from ordinate.resample.draws import Resampling
from ordinate.show.checks import AxisTests
from ordinate.show.summary import Finding, Section

CAUTIOUS = "A later axis is compared with their first, which is cautious."
UNEVEN_ROWS = "It can miss real axes where rows differ hugely in size."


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
    def of(
        cls, fit: Ordination, resampling: Resampling, p_values: Vector, null: str, independent: str, *remarks: str
    ) -> "PermutationTest":
        """`null` is what the axes were compared with."""
        found, tested = int((p_values <= resampling.level).sum()), int(np.isfinite(p_values).sum())
        verdict = f"{counted(found, 'axis stands', 'axes stand')} out" if found else "No axis stands out"
        sentences: list[Words] = [
            f"{verdict} from chance at the {100 * resampling.level:g}% level, of {tested:,} tested against "
            f"{resampling.count:,} {null}.",
            f"The test takes {independent} to be independent.",
            *(remark for remark in remarks if remark != CAUTIOUS or tested > 1),
        ]
        if tested < fit.count:
            sentences.append("Testing stops at the first failure, so later axes were not tested.")
        elif len(fit.spectrum) > fit.count and tested and p_values[-1] <= resampling.level:
            sentences.append(
                Message.of(
                    "The axes that were not kept were not tested, and may be real too: raise {option:n_components}."
                )
            )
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


def in_turn(fit: Ordination, resampling: Resampling, p_value: Callable[[int], float]) -> Vector:
    """Each kept axis's p-value, until one fails."""
    found = np.full(fit.count, np.nan)
    for axis in range(fit.count):
        found[axis] = p_value(axis)
        if found[axis] > resampling.level:
            break
    return found
