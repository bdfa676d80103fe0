"""Pair weights that fall with distance, so that outliers cannot turn the axes."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ordinate.data.parameters import require_number
from ordinate.linalg.arrays import Codes, Matrix
from ordinate.messages import Message, Option, Phrase
from ordinate.pairs.edges import pair_count, sampled_scatters
from ordinate.pairs.scaled_rows import ScaledRows
from ordinate.pairs.tiles import InverseDistance, tiled_scatter
from ordinate.pairs.weights import PairWeights, Reads

FEWEST_PAIRS = 100


@dataclass(repr=False, eq=False)
class Normalized(PairWeights):
    """A pair has weight 1 / distance^power: `kind="norm"`, and with `within=0`, `kind="supernorm"`.

    Parameters
    ----------
    power : float, default 1
    within, between : float, default 1
        Factors for pairs inside a class and across two. While they are equal, no labels are needed.
    max_pairs : int, optional
        Estimate the scatter without bias from this many random pairs, if there are more. The model's
        `eigenvalue_errors_` then holds standard errors. By default every pair is weighed.
    random_state : int, Generator or None, default 0
        The seed for `max_pairs`.
    """

    power: float = 1
    within: float = 1
    between: float = 1
    max_pairs: int | None = None
    random_state: int | np.random.Generator | None = 0

    @property
    def reads(self) -> Reads:
        return "nothing" if self.within == self.between else "classes"

    def check(self) -> None:
        require_number("Normalized's power", self.power)
        require_number("Normalized's within", self.within, least=-np.inf)
        require_number("Normalized's between", self.between)
        if self.max_pairs is not None:
            require_number(Phrase("Normalized's max_pairs", Option("max_pairs")), self.max_pairs, FEWEST_PAIRS)

    def scatter(self, scaled: ScaledRows) -> Matrix:
        sampling = Phrase("pairs.Normalized(max_pairs=5_000_000)", Option("max_pairs", "5000000"))
        remedy = Message.of("{} estimates the same axes from random pairs in seconds.", sampling)
        is_inverse = self.power == 1 and self.between != 0
        rule = InverseDistance(float(self.between), self.within == self.between) if is_inverse else None
        weigh = partial(self._tile, scaled.codes)
        return tiled_scatter(scaled, weigh, skip_within=self.within == 0, rule=rule, remedy=remedy)

    def estimates(self, scaled: ScaledRows) -> list[Matrix]:
        if self.max_pairs is None or self.max_pairs >= pair_count(scaled):
            return [self.scatter(scaled)]
        random = np.random.default_rng(self.random_state)
        return sampled_scatters(scaled, partial(self._listed, scaled.codes), int(self.max_pairs), random)

    def _listed(self, codes: Codes, i: Codes, j: Codes, squared: Matrix) -> Matrix:
        return self._decayed(self._factors(codes[i], codes[j]), squared)

    def _tile(self, codes: Codes, a: Codes, b: Codes, squared: Matrix) -> Matrix:
        if self.within == self.between or codes[a[-1]] < codes[b[0]]:
            return self._decayed(float(self.between), squared)
        return self._decayed(self._factors(codes[a, None], codes[b]), squared)

    def _factors(self, classes_a: Codes, classes_b: Codes) -> Matrix:
        return np.where(classes_a == classes_b, float(self.within), float(self.between))

    def _decayed(self, factors: Matrix | float, squared: Matrix) -> Matrix:
        if self.power == 1:
            np.sqrt(squared, out=squared)
        elif self.power != 2:
            np.power(squared, self.power / 2, out=squared)
        np.divide(factors, squared, out=squared)
        return squared
