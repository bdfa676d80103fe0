"""Measure the error rates of `permutation_test` and `bootstrap` on simulated data, as Markdown tables.

python scripts/error_rates.py [TABLES]
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.utils.parallel import Parallel, delayed

from ordinate import CA, FAMD, MCA, OrdinateWarning, SupervisedPCA, bootstrap, permutation_test
from ordinate.resample.spreads import aligned

DRAWS = 199
"""For each table. A Monte Carlo test holds its level at any number; more draws only add power."""


def population(rows, columns, singular_values, unevenness=1.0):
    """Cell probabilities whose axes are cosine waves of about these strengths."""
    masses = [np.exp(-unevenness * np.random.default_rng(size).random(size)) for size in (rows, columns)]
    link = np.ones((rows, columns))
    for axis, strength in enumerate(singular_values, start=1):
        waves = [np.cos(np.pi * axis * (np.arange(size) + 0.5) / size) for size in (rows, columns)]
        link += 2 * strength * np.outer(*waves)
    cells = np.outer(*masses) * link
    return cells / cells.sum()


def table(cells, total, random):
    counts = random.multinomial(total, cells.ravel()).reshape(cells.shape)
    return counts[counts.any(axis=1)][:, counts.any(axis=0)]


def answers(rows, random, traits=(0.0, 0.0)):
    """Six questions with three uneven answers. The first three share one trait, and the others another."""
    latent = np.repeat(random.normal(size=(rows, 2)) * traits, 3, axis=1) + random.normal(size=(rows, 6))
    return pd.DataFrame(np.digitize(latent, [-0.3, 1.0]))


def mixed(rows, random, traits=(0.0, 0.0)):
    codes = answers(rows, random, traits)
    return codes.astype(str).assign(x=codes[0] * traits[0] + random.normal(size=rows), y=random.exponential(size=rows))


def null_table(cells, total, axis, random):
    counts = table(cells, total, random)
    real = permutation_test(CA(), counts, None, DRAWS, random_state=random).n_significant > axis
    if axis:
        return real, np.nan
    result = bootstrap(CA(), counts, None, DRAWS, random_state=random)
    return real, result.rows["distinct"].any() or result.columns["distinct"].any()


def null_individuals(model, make, weighted, random):
    X = make(200, random)
    options = {"sample_weight": random.lognormal(0, 0.5, len(X)) if weighted else None, "random_state": random}
    real = permutation_test(model, X, None, 19, **options).n_significant > 0
    return real, bootstrap(model, X, None, 99, **options).columns["distinct"].any()


def null_labels(kind, balanced, random):
    X, y = random.normal(size=(40, 30)), np.repeat([0, 1, 2], [24, 10, 6])
    weights = 1 / np.bincount(y)[y] if balanced else None
    test = permutation_test(SupervisedPCA(kind=kind), X, y, 19, sample_weight=weights, random_state=random)
    return test.n_significant > 0, np.nan


def table_coverage(cells, total, random, cluster=1):
    counts = cluster * random.multinomial(total // cluster, cells.ravel()).reshape(cells.shape)
    model, truth = CA().fit(counts), CA().fit(cells)
    regions = bootstrap(model, counts, None, DRAWS, random_state=random).ellipses()
    target, masses = (
        np.concatenate([getattr(model.rows_, name), getattr(model.columns_, name)])
        for name in ("coordinates", "weights")
    )
    points = np.vstack(
        [truth.rows_.principal.loc[model.rows_.labels], truth.columns_.principal.loc[model.columns_.labels]]
    )
    rows, columns = np.split(aligned(points, target, masses), [len(model.rows_)])
    return np.concatenate([regions["rows"].contain(rows), regions["columns"].contain(columns)]).mean()


def category_coverage(model, make, truth, rows, random, largest_base=np.inf):
    X = make(rows, random)
    result = bootstrap(model.fit(X), X, None, DRAWS, random_state=random)
    regions = result.ellipses()["columns"]
    points = truth.columns_.principal.loc[regions.labels].to_numpy()
    covered = regions.contain(aligned(points, regions.centres, model.columns_.weights))
    return covered[result.columns["base"] <= largest_base].mean()


def with_rare_answers(rows, random):
    """One more question, of whose answers all but one are given by 0.3% each."""
    survey = answers(rows, random, (1.5, 1.1))
    return survey.assign(rare=np.minimum(random.integers(333, size=rows), 8))


def classes(rows, random):
    y = np.arange(rows) % 3
    return random.normal(size=(rows, 4)) * [1, 1, 0.7, 0.5] + np.array([[4, 1, 1, 0], [-4, 1, 0, 0], [0, -2, 0, 1]])[
        y
    ], y


def component_coverage(truth, rows, random):
    found = bootstrap(SupervisedPCA(), *classes(rows, random), DRAWS, random_state=random).components.to_numpy()
    estimate, low, high = found[:, 0::3], found[:, 1::3], found[:, 2::3]
    target = truth.components_.T * np.sign((truth.components_.T * estimate).sum(axis=0))
    return ((low <= target) & (target <= high)).mean()


def false_alarms():
    return {
        "CA, 8 x 5, 1,000 counts": partial(null_table, population(8, 5, []), 1000, 0),
        "CA, 20 x 10, 300 counts, uneven margins": partial(null_table, population(20, 10, [], 3), 300, 0),
        "MCA, 200 rows": partial(null_individuals, MCA(), answers, False),
        "MCA, 200 rows, sampling weights": partial(null_individuals, MCA(), answers, True),
        "FAMD, 200 rows": partial(null_individuals, FAMD(), mixed, False),
        "`super`, 40 x 30, random labels": partial(null_labels, "super", False),
        "alpha 2, 40 x 30, weights that balance the classes": partial(null_labels, 2, True),
        "CA, second axis, 8 x 5 with one strong axis": partial(null_table, population(8, 5, [0.4]), 1000, 1),
        "CA, second axis, 20 x 10 with one weak axis": partial(null_table, population(20, 10, [0.15]), 2000, 1),
    }


def coverages():
    random = np.random.default_rng(0)
    survey, both = partial(answers, traits=(1.5, 1.1)), partial(mixed, traits=(1.5, 1.1))
    return {
        "CA, 8 x 5, 2,000 counts, clear axes": partial(table_coverage, population(8, 5, [0.3, 0.18]), 2000),
        "CA, 20 x 10, 5,000 counts, clear axes": partial(table_coverage, population(20, 10, [0.3, 0.18]), 5000),
        "CA, 8 x 5, 2,000 counts, two equal axes": partial(table_coverage, population(8, 5, [0.2, 0.2]), 2000),
        "MCA, 1,000 rows": partial(category_coverage, MCA(), survey, MCA().fit(survey(10**6, random)), 1000),
        "FAMD, 1,000 rows": partial(category_coverage, FAMD(), both, FAMD().fit(both(10**6, random)), 1000),
        "`super`, 300 rows (intervals)": partial(component_coverage, SupervisedPCA().fit(*classes(10**6, random)), 300),
        "CA, 8 x 5, 2,000 counts, no second axis": partial(table_coverage, population(8, 5, [0.3, 0.005]), 2000),
        "CA, 20 x 10, 500 counts, uneven margins": partial(table_coverage, population(20, 10, [0.3, 0.18], 3), 500),
        "MCA, 1,000 rows: only categories of under 5 rows": partial(
            category_coverage,
            MCA(),
            with_rare_answers,
            MCA().fit(with_rare_answers(10**6, random)),
            1000,
            largest_base=4,
        ),
        "CA, 8 x 5, 2,000 counts that come in clusters of 4": partial(
            table_coverage, population(8, 5, [0.3, 0.18]), 2000, cluster=4
        ),
    }


def rate(trial, count):
    """The mean outcome of `count` seeded trials."""

    def run(seeds):
        warnings.simplefilter("ignore", OrdinateWarning)
        return [trial(np.random.default_rng(seed)) for seed in seeds]

    parts = Parallel(n_jobs=-1)(delayed(run)(seeds) for seeds in np.array_split(np.arange(count), 20) if len(seeds))
    return np.concatenate(parts, dtype=float).mean(axis=0)


def main(count):
    print("| Data with no such structure | Axis called real | Any point `distinct` |\n|---|---|---|")
    for name, trial in false_alarms().items():
        axis, point = rate(trial, count)
        print(f"| {name} | {axis:.1%} | {'' if np.isnan(point) else f'{point:.1%}'} |", flush=True)
    print("\n| Data | 95% regions that cover the population's point |\n|---|---|")
    for name, trial in coverages().items():
        print(f"| {name} | {rate(trial, count // 10):.1%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)
