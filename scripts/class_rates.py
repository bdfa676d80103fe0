"""Measure how often NCA's verdict says that random labels are told apart, and how often it finds real classes.

python scripts/class_rates.py [DATA SETS] [PART OF A ROW'S NAME]

It prints a Markdown table, and fails if over 6.5% of the random labellings of any design pass.
"""

import sys
from functools import partial

import numpy as np
from error_rates import rate
from simulated import Study

from ordinate import NCA

MOST_FALSE_ALARMS = 0.065


def classes(effect, random, sizes=(50, 50), columns=10):
    """Correlated normal rows. Two class means lie about `effect` deviations apart in each of ten columns."""
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = random.normal(size=(len(y), columns)) + random.normal(size=(len(y), 1)) / 2
    shifted = max(min(10, columns), columns // 20)
    X[:, :shifted] += effect * random.normal(size=(len(sizes), shifted))[y] / np.sqrt(2)
    return Study(X, y)


def clumps(effect, random):
    """The rows fall in five tight clumps that have nothing to do with their classes."""
    study = classes(effect, random, (60, 60))
    return Study(study.X + 5 * random.normal(size=(5, 10))[random.integers(5, size=120)], study.y)


def weighted(effect, random, follows_class=False):
    study = classes(effect, random, (150, 50))
    return Study(study.X, study.y, 1 / np.bincount(study.y)[study.y] if follows_class else random.lognormal(0, 1, 200))


def tallied(effect, random):
    """Each combination of three answers and a class is one row, with its frequency."""
    study = classes(effect, random, (200, 100), columns=3)
    rows, counts = np.unique(np.column_stack([study.X > 0, study.y]), axis=0, return_counts=True)
    return Study(rows[:, :3], rows[:, 3], counts)


def visits(effect, random, sizes=(15, 15), columns=10, most=8):
    """Each subject has one class, and gives 2 to `most` rows that are much alike."""
    study = classes(effect, random, sizes, columns)
    subjects = np.repeat(np.arange(sum(sizes)), random.integers(2, most + 1, sum(sizes)))
    X = study.X[subjects] + random.normal(size=(len(subjects), columns)) / 3
    return Study(X, study.y[subjects], design={"groups": subjects})


def copied(effect, random, sizes=(25, 25), columns=10):
    """Each row stands one to four times, as after oversampling, and nothing says so."""
    study = classes(effect, random, sizes, columns)
    rows = np.repeat(np.arange(sum(sizes)), random.integers(1, 5, sum(sizes)))
    return Study(study.X[rows].round(1), study.y[rows])


def sites(effect, random):
    """Twelve sites of 20 rows differ in their measurements and, by chance alone, in their mix of two classes."""
    site = np.repeat(np.arange(12), 20)
    y = (random.random(240) < random.beta(1, 1, 12)[site]).astype(int)
    X = (
        random.normal(size=(240, 10))
        + random.normal(size=(12, 10))[site]
        + effect * np.outer(y, random.normal(size=10))
    )
    return Study(X, y, design={"groups": site})


def counts(effect, random):
    study = classes(effect, random, (30, 30), columns=40)
    return Study(random.poisson(np.exp(study.X / 2) * random.lognormal(1, 0.7, (60, 1))), study.y)


CASES = {
    "100 x 10, two classes": (NCA(), classes),
    "20 x 4, two classes": (NCA(), partial(classes, sizes=(10, 10), columns=4)),
    "600 x 2, two classes": (NCA(), partial(classes, sizes=(300, 300), columns=2)),
    "120 x 10, eight classes": (NCA(), partial(classes, sizes=[15] * 8)),
    "Rows in clumps": (NCA(), clumps),
    "Rare classes: 180 and 20 rows": (NCA(), partial(classes, sizes=(180, 20))),
    "Rare classes: 60, 30, 5, 2 and 1 rows": (NCA(), partial(classes, sizes=(60, 30, 5, 2, 1))),
    "Wide: 40 x 1,000": (NCA(), partial(classes, sizes=(20, 20), columns=1000)),
    "Wide: 40 x 1,000, with 24, 12 and 4 rows": (NCA(), partial(classes, sizes=(24, 12, 4), columns=1000)),
    "Weights: lognormal": (NCA(), weighted),
    "Weights: balancing the classes": (NCA(), partial(weighted, follows_class=True)),
    "Weights: frequencies": (NCA(weight_type="frequency"), tallied),
    "Clusters: 30 subjects": (NCA(), visits),
    "Clusters: 8 subjects, up to 30 rows each": (NCA(), partial(visits, sizes=(4, 4), most=30)),
    "Clusters: 20 and 4 subjects, 600 columns": (NCA(), partial(visits, sizes=(20, 4), columns=600, most=4)),
    "Clusters: 12 sites with both classes": (NCA(), sites),
    "Copies of 50 rows": (NCA(), copied),
    "Copies of 50 rows, 600 columns": (NCA(), partial(copied, columns=600)),
    "Counts: 60 x 40": (NCA(geometry="chi2"), counts),
}


def is_told_apart(model, data, effect, random):
    study = data(effect, random)
    return [model.fit(study.X, study.y, **study.options).told_apart_]


def main(count, part):
    print("| Data | Random labels that pass | Real classes that pass |\n|---|---|---|")
    worst = 0.0
    for name, (model, data) in CASES.items():
        if part in name:
            [level], [power] = (
                rate(partial(is_told_apart, model, data, size), runs) for size, runs in ((0, count), (1, count // 10))
            )
            print(f"| {name} | {level:.1%} | {power:.0%} |", flush=True)
            worst = max(worst, level)
    if worst > MOST_FALSE_ALARMS:
        sys.exit(f"{worst:.1%} of random labellings passed, and at most {MOST_FALSE_ALARMS:.1%} may.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000, sys.argv[2] if sys.argv[2:] else "")
