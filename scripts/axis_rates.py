"""Measure how often an axis of a table of species or words is called real, as a Markdown table.

python scripts/axis_rates.py [TABLES] [PATTERN OF ROWS' NAMES]
"""

import re
import sys
from functools import partial

from column_rates import CASES, PERMUTATIONS
from error_rates import rate

from ordinate import CA, permutation_test


def trial(case, has_gradient, random):
    """Whether at least one axis passes, whether two do, and whether three do."""
    counts, strata, _ = case.draw(has_gradient, random)
    design = {"strata": strata} if strata.any() else {}
    test = permutation_test(CA(3), counts, None, PERMUTATIONS, units="rows", random_state=random, **design)
    return [test.n_significant > axis for axis in range(3)]


def main(whole, part):
    print("| Table | Any axis, all noise | One gradient: an axis | A second | A third |")
    print("|---" * 5 + "|")
    for name, case in CASES.items():
        if re.search(part, name):
            noise, real = (rate(partial(trial, case, real), round(whole * case.share)) for real in (False, True))
            print(f"| {name} | {noise[0]:.1%} | {real[0]:.0%} | {real[1]:.1%} | {real[2]:.1%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000, sys.argv[2] if sys.argv[2:] else "")
