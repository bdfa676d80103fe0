"""Measure the error rates and the power of the tests of constraints and of spread on clumped counts, as Markdown.

python scripts/constraint_rates.py [DATA SETS] [PART OF A ROW'S NAME]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from error_rates import PERMUTATIONS, Case, rate
from simulated import Study

from ordinate import CA, CCA, RDA, DbRDA, PCoA, associate, dispersion_test, permutation_test

ANGLES = np.arange(15) * 2 * np.pi / 15


def meadows(effect, random, known=0.0, link=0.0, unevenness=0.6, grouped=None, sites=40):
    """Negative binomial counts of 15 species. The variable `new` has this effect, and `known` that of its own.

    The two correlate at `link`. A third gradient is not measured, and the sites' sizes are lognormal.
    """
    old, new, hidden = random.normal(size=(3, sites))
    groups, design = np.arange(sites) // 4, {}
    if grouped == "strata":  # Blocks differ in the variable and in their species, but not because of it.
        new, hidden, design = new + 2 * old[groups], 2 * old[groups], {"strata": groups}
    elif grouped == "clusters":
        new, hidden, design = new[groups], hidden[groups], {"clusters": groups}
    new = link * old + np.sqrt(1 - link**2) * new
    gradients = np.column_stack([known * old, effect * new, 0.6 * hidden])
    means = np.exp(gradients @ [np.cos(ANGLES), np.sin(ANGLES), np.cos(2 * ANGLES)]) * np.linspace(3, 12, 15)
    means *= random.lognormal(0, unevenness, (sites, 1))
    variables = pd.DataFrame({"known": old, "new": new, "kind": random.choice([*"abc"], sites)})
    return Study(random.negative_binomial(1.5, 1.5 / (1.5 + means)), variables, design=design)


def visits(effect, random, tested, subjects=24, dropouts="random"):
    """Counts of subjects that each keep one `diet`, and are seen in 2 to 6 weeks. `age` rises with the weeks.

    The term that is `tested` has this effect, and the other a real one. Subjects differ, and their visits correlate at
    0.7 from week to week. The first diet's subjects are older, and may also be the ones that leave early.
    """
    diets, most = np.arange(subjects) % 2, 6
    counts = (
        random.integers(2, most + 1, subjects)
        if dropouts == "random"
        else random.integers(2 + 2 * diets, 5 + 2 * diets)
    )
    subject, week = np.nonzero(np.arange(most) < counts[:, None])
    lags = np.abs(np.subtract.outer(range(most), range(most)))
    drift = random.multivariate_normal(np.zeros(most), 0.25 + 0.25 * 0.7**lags, (subjects, 15))[subject, :, week]
    age = (random.normal(size=subjects) - diets)[subject] + week / 52
    sizes = {"diet": 0.5, "week": 0.5} | dict.fromkeys(tested, effect)
    gradients = np.column_stack([2 * sizes["diet"] * diets[subject], sizes["week"] * week / 2])
    means = np.exp(gradients @ [np.cos(ANGLES), np.sin(ANGLES)] + drift) * np.linspace(3, 12, 15)
    counts = random.negative_binomial(5, 5 / (5 + means * random.lognormal(0, 0.6, (len(week), 1))))
    variables = pd.DataFrame({"diet": np.where(diets[subject], "a", "b"), "week": week, "age": age})
    return Study(counts, variables.assign(visit=pd.Categorical(week)), design={"clusters": subject})


def herds(effect, random, sizes, changes="place", most_visits=1, tested="group", taxa=15, depth=7, apart=0, blocks=0):
    """Reads of subjects in groups of these sizes, each seen on 1 to `most_visits` days, at very uneven depths.

    The groups, or the days if those are `tested`, differ by this effect in "place" or in "spread". `depth` is the
    logarithm of a typical row's reads. The first group lies so far `apart` from the others, and the subjects are dealt
    in turn to so many `blocks`, which differ in place.
    """
    groups = np.repeat(np.arange(len(sizes)), sizes)
    subject, day = np.nonzero(
        np.arange(most_visits) < random.integers(most_visits // 2, most_visits, len(groups))[:, None] + 1
    )
    logs = 0.5 * random.normal(size=(len(groups), taxa))[subject] + 0.3 * random.normal(size=(len(day), taxa))
    is_changed, shift = ((groups[subject] if tested == "group" else day) == 0)[:, None], np.resize(np.cos(ANGLES), taxa)
    logs = logs + effect * is_changed * shift if changes == "place" else logs * (1 + effect * is_changed)
    design = {"clusters": subject} if most_visits > 1 else {}
    if blocks:
        design["strata"] = subject % blocks
        logs += 0.7 * random.normal(size=(blocks, taxa))[design["strata"]]
    shares = np.exp(logs + apart * is_changed * shift) * np.linspace(3, 12, taxa)
    depths = random.lognormal(depth, 1, len(day)).astype(int) + 50
    counts = random.multinomial(depths, shares / shares.sum(axis=1, keepdims=True))
    variables = pd.DataFrame({"group": pd.Categorical(groups[subject]), "day": pd.Categorical(day)})
    return Study(counts, variables, design=design)


def independent(effect, random):
    """Clumped counts in rows of uneven size, with a gradient of this effect and no other."""
    means = np.exp(np.outer(2 * effect * random.normal(size=40), np.cos(ANGLES))) * np.linspace(1, 12, 15)
    return Study(random.negative_binomial(1.5, 1.5 / (1.5 + means * random.lognormal(0, 0.6, (40, 1)))))


def first_axis(model, study, random):
    return permutation_test(model, study.X, None, PERMUTATIONS, random_state=random).p_values[0]


def spread(model, name, study, random):
    return (
        dispersion_test(model, study.X, study.y[name], PERMUTATIONS, random_state=random, **study.design)
        .table["p"]
        .item()
    )


def constrained(model, by, row, study, random):
    test = permutation_test(model, study.X, study.y, PERMUTATIONS, by=by, random_state=random, **study.design)
    return test.table.loc[row, "p"]


def outside(name, study, random):
    found = associate(CA().fit(study.X), study.X, study.y[[name]], PERMUTATIONS, random_state=random, **study.design)
    return found.table["p"].item()


def cases():
    """Each test, with what makes its data."""
    whole, alone = (partial(constrained, model, "model", "model") for model in (CCA(), CCA(1, constraints=["new"])))
    partial_cca = partial(constrained, CCA(conditions=["known"]), "model", "model")
    beside = {"known": 0.6, "link": 0.6}
    plain = {
        "CCA, the model": (whole, {}),
        "CCA, the model, sites that differ hundredfold in size": (whole, {"unevenness": 1.3}),
        "CCA, the first axis": (partial(constrained, CCA(1), "axis", "dim1"), {}),
        "CCA, a second axis after a real one": (partial(constrained, CCA(), "axis", "dim2"), {"known": 0.6}),
        "CCA, a term after a real one that it correlates with": (partial(constrained, CCA(), "term", "new"), beside),
        "CCA, the same by margin": (partial(constrained, CCA(), "margin", "new"), beside),
        "CCA, with that real one as a condition": (partial_cca, beside),
        "CCA, strata": (alone, {"grouped": "strata"}),
        "CCA, clusters": (alone, {"grouped": "clusters"}),
        "RDA, Hellinger, the model": (partial(constrained, RDA(geometry="hellinger"), "model", "model"), {}),
        "`associate`, a number on a CA": (partial(outside, "new"), {}),
    }
    found = {name: (test, partial(meadows, **settings)) for name, (test, settings) in plain.items()}
    return found | repeated_cases() | distance_cases() | transformed_cases()


def distance_cases():
    def place(row, terms=("group",), **settings):
        model = DbRDA(1, constraints=list(terms), transformation="profile")
        return partial(constrained, model, "margin", row), partial(herds, **settings)

    def dispersion(tested="group", distance="braycurtis", **settings):
        model = PCoA(distance=distance, transformation="profile" if distance == "braycurtis" else None)
        return partial(spread, model, tested), partial(herds, changes="spread", tested=tested, **settings)

    def crossed(row, tested):
        model = DbRDA(1, constraints=["diet*week"], distance="hellinger")
        return partial(constrained, model, "margin", row), partial(visits, tested=tested)

    designs = {
        "groups of 20 and 20": {"sizes": [20, 20]},
        "groups of 8 and 32": {"sizes": [8, 32]},
        "groups of 5, 10 and 40": {"sizes": [5, 10, 40]},
        "repeated, 12 and 12 subjects": {"sizes": [12, 12], "most_visits": 4},
        "repeated, 6 and 18 subjects": {"sizes": [6, 18], "most_visits": 4},
    }
    days = {"sizes": [6, 18], "most_visits": 4, "tested": "day"}
    return {
        **{f"PERMANOVA, {name}": place("group", **design) for name, design in designs.items()},
        "PERMANOVA, repeated, the day": place("day", ["group", "day"], **days),
        "PERMANOVA, repeated, diet in diet*week": crossed("diet", ["diet"]),
        "PERMANOVA, repeated, week in diet*week": crossed("week", ["week"]),
        "PERMANOVA, repeated, diet:week beside a real week": (crossed("diet:week", ["diet"])[0], interacting),
        **{f"Dispersion, {name}": dispersion(**design) for name, design in designs.items()},
        "Dispersion, repeated, the day": dispersion(**days),
        "Dispersion, repeated, the day, 8 subjects": dispersion(sizes=[4, 4], most_visits=4, tested="day"),
        "Dispersion, repeated, 4 and 4 subjects": dispersion(sizes=[4, 4], most_visits=4),
        "Dispersion, groups of 3 and 20": dispersion(sizes=[3, 20]),
        "Dispersion, 3 groups of 4, 300 taxa": dispersion(sizes=[4] * 3, taxa=300),
        "Dispersion, 12 groups of 4": dispersion(sizes=[4] * 12),
        "Dispersion, Jaccard, 5, 10 and 40": dispersion(distance="jaccard", sizes=[5, 10, 40], taxa=60, depth=3),
        "Dispersion, Aitchison, 5, 10 and 40, far apart": dispersion(
            distance="aitchison", sizes=[5, 10, 40], depth=12, apart=2
        ),
        "Dispersion, strata, 5, 10 and 40 in 5 blocks": dispersion(sizes=[5, 10, 40], blocks=5),
        "Dispersion, strata, 12 pairs": dispersion(sizes=[12, 12], blocks=12),
        "Dispersion, Euclidean, raw reads, 8 and 32": dispersion(distance="euclidean", sizes=[8, 32]),
        "Dispersion, Euclidean, raw reads, 3 groups of 4": dispersion(distance="euclidean", sizes=[4] * 3),
    }


def interacting(effect, random):
    """The visits of subjects who all change over the weeks, and on one diet also by this effect."""
    study = visits(0, random, ["diet"])
    changes = np.outer(effect * (study.y["diet"] == "a") * (study.y["week"] - 2) / 2, np.cos(2 * ANGLES))
    return Study(study.X * np.exp(changes), study.y, design=study.design)


def transformed_cases():
    return {
        f"Transformed: CA, {name}, the first axis": (partial(first_axis, CA(1, transformation=name)), independent)
        for name in ("log1p", "sqrt", "presence")
    }


def repeated_cases():
    def case(by, row, tested=None, model=CCA, terms=("diet", "week"), conditions=None, **settings):
        estimator = model(1, constraints=list(terms), conditions=conditions)
        return partial(constrained, estimator, by, row), partial(visits, tested=tested or [row], **settings)

    hellinger = partial(RDA, geometry="hellinger")
    named = {
        "CCA, diet": case("margin", "diet"),
        "CCA, week": case("margin", "week"),
        "CCA, week as a factor": case("term", "visit", ["week"], terms=("diet", "visit")),
        "CCA, the model of both": case("model", "model", ["diet", "week"]),
        "CCA, diet, 12 subjects": case("margin", "diet", subjects=12),
        "CCA, week, 12 subjects": case("margin", "week", subjects=12),
        "CCA, diet, one diet leaves early": case("margin", "diet", dropouts="diet"),
        "CCA, week, one diet leaves early": case("margin", "week", dropouts="diet"),
        "CCA, diet beside age": case("margin", "diet", terms=("diet", "age", "week")),
        "CCA, diet's axis, week as a condition": case("axis", "dim1", ["diet"], terms=["diet"], conditions=["week"]),
        "CCA, the first axis of week as a factor": case("axis", "dim1", ["week"], terms=["visit"], conditions=["diet"]),
        "RDA, Hellinger, diet": case("term", "diet", model=hellinger),
        "RDA, Hellinger, week": case("term", "week", model=hellinger),
        "`associate`, diet": (partial(outside, "diet"), partial(visits, tested=["diet"])),
        "`associate`, week": (partial(outside, "week"), partial(visits, tested=["week"])),
    }
    return {f"Repeated measures: {name}": case for name, case in named.items()}


def is_found(test, data, effect, random):
    return [test(data(effect, random), random) <= 0.05]


def main(count, part):
    print("| Test | False alarms | Power |\n|---|---|---|")
    for name, (test, data) in cases().items():
        if part in name:
            [level], [power] = (
                rate(partial(is_found, test, data, size), runs) for size, runs in ((0, count), (0.5, count // 10))
            )
            print(f"| {name} | {level:.1%} | {power:.1%} |", flush=True)
    print("\n| 95% regions of the columns | Coverage |\n|---|---|")
    for name, model in {"CCA": CCA(), "RDA, Hellinger": RDA(geometry="hellinger")}.items():
        if part in f"{name} regions":
            case = Case(model, None, partial(meadows, 0.5, known=0.7))
            truth = case.fitted(meadows(0.5, np.random.default_rng(10**6), known=0.7, sites=200_000)).ordination_
            print(f"| {name} | {rate(partial(case.coverage, truth), count // 20)[0]:.1%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000, sys.argv[2] if sys.argv[2:] else "")
