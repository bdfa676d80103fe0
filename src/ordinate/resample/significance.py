"""What a permutation test says about the axes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordinate.linalg.arrays import Vector
from ordinate.messages import counted
from ordinate.ordination.points import dims
from ordinate.show.summary import Finding, Section


@dataclass(frozen=True, repr=False)
class PermutationTest(Finding):
    """The result of `permutation_test`.

    Attributes
    ----------
    p_values : ndarray
        One for each kept axis, and NaN for one that was not tested.
    n_significant : int
        How many axes stand out from chance.
    """

    title = "Permutation test"

    eigenvalues: Vector
    p_values: Vector
    level: float
    n_permutations: int
    null: str
    """What the first axis was compared with."""

    @property
    def n_significant(self) -> int:
        return int((self.p_values <= self.level).sum())

    def sections(self) -> list[Section]:
        found, tested = self.n_significant, int(np.isfinite(self.p_values).sum())
        verdict = f"{counted(found, 'axis stands', 'axes stand')} out" if found else "No axis stands out"
        sentences = [
            f"{verdict} from chance at the {100 * self.level:g}% level, against {self.n_permutations:,} {self.null}."
        ]
        if tested < len(self.p_values):
            no_null = "there is no valid null that holds the earlier ones"
            reason = "testing stops at the first failure" if found < tested else no_null
            sentences.append(f"Later axes have no p-value (NaN): {reason}.")
        table = pd.DataFrame({"eigenvalue": self.eigenvalues, "p_value": self.p_values}, dims(len(self.p_values)))
        return [Section("Which axes are real", tuple(sentences), table if len(table) else None)]
