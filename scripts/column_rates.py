"""Measure how often `distinct` passes a column of noise in a table of species or words, as a Markdown table.

python scripts/column_rates.py [TABLES] [PATTERN OF ROWS' NAMES]
"""

import re
import sys
from dataclasses import dataclass
from functools import partial

import numpy as np
from error_rates import rate

from ordinate.resample.draws import Resampling
from ordinate.resample.gradients import against_other_columns

PERMUTATIONS = 39


@dataclass
class Community:
    """Negative binomial counts, whose columns differ a thousandfold in their means and tenfold in their clumping."""

    rows: int = 50
    columns: int = 30
    unevenness: float = 1.2
    """The standard deviation of the logarithm of a row's size."""
    growth: float = 0.0
    """The slope of that logarithm on the gradient, which runs from -1 to 1."""
    kind: str = ""
    share: float = 1
    """Of the tables: less for a slow case."""

    def draw(self, has_gradient, random):
        """A table, its strata, and which columns are noise. The rest peak somewhere along a gradient."""
        gradient = random.uniform(-1, 1, (self.rows, 1))
        sizes = np.exp(random.normal(0, self.unevenness, (self.rows, 1)) + self.growth * gradient)
        means = np.exp(random.normal(0, 1.8, self.columns))
        if self.kind == "words":
            means = 20 / random.permutation(np.arange(1, self.columns + 1))
        is_noise = np.arange(self.columns) % 2 == 0 if has_gradient else np.ones(self.columns, dtype=bool)
        peaks = means * ~is_noise * np.exp(-((gradient - random.uniform(-1.3, 1.3, self.columns)) ** 2) / 0.4)
        # Together these columns keep their share, so that of each column of noise stays the same too.
        peaks *= means[~is_noise].sum() / np.maximum(peaks.sum(axis=1, keepdims=True), 1e-300)
        means = sizes * peaks + means * is_noise * (1 if self.kind == "unscaled noise" else sizes)
        strata = np.arange(self.rows) % (4 if self.kind == "strata" else 1)
        if self.kind == "strata":
            means = means * np.exp(random.normal(size=(4, self.columns)))[strata]
        counts = self.counts(means, random)
        rows, columns = counts.any(axis=1), counts.any(axis=0)
        return counts[rows][:, columns], strata[rows], is_noise[columns]

    def counts(self, means, random):
        clumping = random.uniform(0.2, 2, self.columns)
        if self.kind == "fixed totals":
            rates = random.gamma(20 * means / means.sum(axis=1, keepdims=True))
        else:
            rates = random.gamma(clumping, means / clumping)
        if self.kind in ("fixed totals", "rarefied"):
            return random.multinomial(300, rates / rates.sum(axis=1, keepdims=True))
        return np.minimum(random.poisson(rates), 1 if self.kind == "presences" else np.inf)

    def trial(self, has_gradient, random):
        """Whether any column of noise passes, and the share of the others that do."""
        counts, strata, is_noise = self.draw(has_gradient, random)
        passed = against_other_columns(counts, strata, 2, Resampling(PERMUTATIONS, 0.95, random)) <= 0.05
        return passed[is_noise].any(), passed[~is_noise].mean() if has_gradient else np.nan


CASES = {
    "50 x 30, rows of one size": Community(unevenness=0),
    "50 x 30, rows that differ a hundredfold": Community(),
    "20 x 30": Community(20),
    "50 x 6": Community(columns=6),
    "1,000 x 20": Community(1000, 20, share=0.4),
    "Presences": Community(kind="presences"),
    "Four strata with profiles of their own": Community(80, kind="strata"),
    "Words, 60 x 500": Community(60, 500, kind="words"),
    "Noise that does not grow with its row": Community(kind="unscaled noise"),
    "Fixed totals, Dirichlet-multinomial": Community(kind="fixed totals"),
    "Rows that grow sevenfold along the gradient": Community(growth=1),
    "The same, 200 x 20": Community(200, 20, growth=1),
    "Clumped counts, rarefied to one total": Community(kind="rarefied"),
}


def main(whole, part):
    print("| Table | False `distinct`, all noise | False `distinct`, half noise | Real columns that pass |")
    print("|---" * 4 + "|")
    for name, case in CASES.items():
        if re.search(part, name):
            alone, beside = (rate(partial(case.trial, real), round(whole * case.share)) for real in (False, True))
            print(f"| {name} | {alone[0]:.1%} | {beside[0]:.1%} | {beside[1]:.0%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000, sys.argv[2] if sys.argv[2:] else "")
