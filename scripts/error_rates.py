"""Measure the error rates and the power of `permutation_test` and `bootstrap` on simulated data, as Markdown tables.

python scripts/error_rates.py [DATA SETS] [PATTERN OF ROWS' NAMES]
"""

import re
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from simulated import (
    Study,
    clumped,
    clustered,
    crossed,
    holed,
    labelled,
    population,
    presences,
    simple,
    split,
    stratified,
    table,
    two_classes,
    two_tables,
    weighted,
)
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from ordinate import CA, FAMD, MCA, MFA, PCA, OrdinateWarning, SupervisedPCA, bootstrap, permutation_test
from ordinate.resample.resampler import aligned

PERMUTATIONS, RESAMPLES = 39, 99
"""For each data set. A Monte Carlo test holds its level at any number; more draws only add power."""
CLEAR = (1.5, 1.1)


@dataclass
class Case:
    """`null` and `effect` each give a `Study` from a random generator. `truth` gives one of its population."""

    model: object
    null: Callable
    effect: Callable | None
    truth: Callable | None = None
    axis: int = 0
    """The first that `null` lacks."""
    has_points: bool = True
    options: dict = field(default_factory=dict)
    share: float = 1
    """Of the data sets: less for a slow case, and more for a close one."""

    def is_real(self, study, random):
        test = permutation_test(
            self.model, study.X, study.y, PERMUTATIONS, random_state=random, **study.options, **self.options
        )
        return test.n_significant > self.axis if np.isfinite(test.p_values).any() else np.nan

    def resampled(self, model, study, random):
        return bootstrap(model, study.X, study.y, RESAMPLES, random_state=random, **study.options, **self.options)

    def alarms(self, make, random):
        """Whether the axis is called real, and whether any active point is called distinct."""
        study = make(random)
        if not self.has_points:
            return self.is_real(study, random), np.nan
        result = self.resampled(self.model, study, random)
        sides = [
            side["distinct"].any() for side in (result.rows, result.columns) if side is not None and "distinct" in side
        ]
        return self.is_real(study, random), any(sides) if sides else np.nan

    def fitted(self, study):
        return clone(self.model).fit(
            study.X, study.y, **({} if study.weights is None else {"sample_weight": study.weights})
        )

    def coverage(self, population, random):
        """The shares of active points, and of supplementary ones, whose regions hold the population's."""
        model = self.fitted(study := self.effect(random))
        result, points = self.resampled(model, study, random), model.ordination_.points
        regions, shares = result.ellipses(), [[], []]
        if not regions:
            found, truth = result.components.to_numpy(), population.signed_tables["components"].to_numpy()
            target = truth * np.sign((truth * found[:, 0::3]).sum(axis=0))
            return ((found[:, 1::3] <= target) & (target <= found[:, 2::3])).mean(), np.nan
        truth = np.vstack([population.points[name].principal.loc[regions[name].labels] for name in regions])
        masses = np.concatenate([points[name].weights * (not points[name].is_supplementary) for name in regions])
        moved = aligned(truth, np.vstack([region.centres for region in regions.values()]), masses)
        for name, part in zip(
            regions, np.split(moved, np.cumsum([len(points[name]) for name in regions])), strict=False
        ):
            shares[points[name].is_supplementary] += list(regions[name].contain(part))
        return [np.mean(covered) if covered else np.nan for covered in shares]


def of_table(shape, total, real=(), unevenness=1.0, effect=(0.3, 0.18)):
    null, clear = population(*shape, real, unevenness), population(*shape, effect, unevenness)
    draws = [partial(table, cells, total) for cells in (null, clear)]
    return Case(CA(), *draws, None if real else lambda _: Study(clear), len(real), not real, {"units": "counts"})


def of_survey(model, design, kind="answers", tabulated=None, **options):
    def make(traits, scale, random):
        study = design(kind, traits, scale, random)
        return study if tabulated is None else crossed(study, tabulated)

    return Case(model, partial(make, (0, 0), 1), partial(make, CLEAR, 1), partial(make, CLEAR, 500), **options)


def second_axis(model, kind):
    return Case(
        model, partial(two_classes, kind, (1.5, 0)), partial(two_classes, kind, CLEAR), axis=1, has_points=False
    )


def split_questionnaires():
    """Each row has two of three modules. MCA keeps four axes, since two of them only tell who got which."""
    mfa = MFA(groups={"first": list(range(6)), "second": list(range(6, 12))})
    for name, model, kind, design, share in [
        ("PCA", PCA(), "numbers", "", 0.4),
        ("PCA", PCA(), "numbers", "weights", 0.2),
        ("FAMD", FAMD(), "mixed", "", 0.2),
        ("FAMD", FAMD(), "mixed", "weights", 0.2),
        ("MFA", mfa, "numbers", "", 2),
        ("MFA", mfa, "numbers", "weights", 0.2),
        ("MCA", MCA(4), "answers", "", 1),
        ("MCA", MCA(4), "answers", "weights", 1),
        ("MCA with active gaps", MCA(4, missing="category"), "answers", "", 0.4),
    ]:
        noise, trait = (partial(split, kind, strength, design) for strength in (0, 0.7))
        title = ", ".join(filter(None, [name, "split questionnaire", design]))
        yield title, Case(model, noise, trait, has_points=kind != "numbers", share=share)
        if name in ("PCA", "MCA"):
            yield f"{title}, second axis", Case(model, trait, None, axis=1, has_points=False, share=0.2)


def of_labels(kind, columns, **options):
    draws = [partial(labelled, columns, shift, **options) for shift in (0, 1)]
    return Case(SupervisedPCA(kind=kind), *draws, has_points=False)


def cases():
    survey, both = MCA(supplementary_columns=["extra"]), FAMD(supplementary_columns=["extra"])
    found = {
        "CA, 8 x 5, 1,000 counts": of_table((8, 5), 1000),
        "CA, 20 x 10, 500 counts, uneven margins": of_table((20, 10), 500, unevenness=3, effect=(0.4, 0.1)),
        "CA, 60 x 40, 1,200 counts, most cells empty": of_table((60, 40), 1200, unevenness=3, effect=(0.4, 0.1)),
        "CA, second axis, 8 x 5 with one strong axis": of_table((8, 5), 1000, [0.3]),
        "CA, second axis, 20 x 10 with one weak axis": of_table((20, 10), 2000, [0.15]),
        'CA, negative binomial, uneven rows, `units="rows"`': Case(
            CA(), partial(clumped, 0, 1), partial(clumped, 1, 1), partial(clumped, 1, 2000), options={"units": "rows"}
        ),
        "CA, presences, uneven rows": Case(CA(), *(partial(presences, strength, 1) for strength in (0, 1))),
        "FAMD": of_survey(both, simple, "mixed"),
        "FAMD, a tenth imputed": of_survey(both, holed, "mixed", share=0.2),
        "FAMD, clusters": of_survey(both, clustered, "mixed"),
    }
    for name, design in {"": simple, ", weights": weighted, ", clusters": clustered, ", strata": stratified}.items():
        found[f"MCA{name}"] = of_survey(survey, design)
        found[f"Crosstab{name}"] = of_survey(CA(), design, tabulated=["both"])
    groups = {"first": [0, 1, 2], "second": [3, 4, 5]}
    return dict(sorted(found.items())) | {
        "Crosstab, stacked columns": of_survey(CA(), simple, tabulated=[0, 1, 3, 4]),
        "Crosstab, stacked columns, clusters": of_survey(CA(), clustered, tabulated=[0, 1, 3, 4]),
        "MCA, second axis": second_axis(survey, "answers"),
        "FAMD, second axis": second_axis(both, "mixed"),
        "PCA, second axis": second_axis(PCA(), "numbers"),
        "PCA unscaled, second axis": second_axis(PCA(standardize=False), "numbers"),
        "MFA of two unrelated groups": Case(
            MFA(groups=groups), *(partial(two_tables, link, False) for link in (0, 1)), has_points=False
        ),
        "MFA of two unrelated tables of counts": Case(
            MFA(groups=groups, frequencies=list(groups)),
            *(partial(two_tables, link, True) for link in (0, 1)),
            has_points=False,
        ),
        "`super`, random labels, 40 x 4": of_labels("super", 4),
        "`super`, random labels, 40 x 200": of_labels("super", 200),
        "alpha 2, 40 x 30, weights that balance the classes": of_labels(2, 30, balanced=True),
        "`super`, labels by cluster, 160 x 4": of_labels("super", 4, visits=4),
        **dict(split_questionnaires()),
    }


def rate(trial, count):
    """The mean outcomes of `count` seeded trials, without those that are NaN."""

    def run(seeds):
        warnings.simplefilter("ignore", OrdinateWarning)
        return [trial(np.random.default_rng(seed)) for seed in seeds]

    parts = Parallel(n_jobs=-1)(delayed(run)(seeds) for seeds in np.array_split(np.arange(count), 8) if len(seeds))
    return pd.DataFrame(np.concatenate(parts, dtype=float)).mean().tolist()


def main(whole, part):
    print("| Data | False axis | False `distinct` | Power | Power of `distinct` | Coverage | Of supplementary points |")
    print("|---" * 7 + "|")
    for name, case in cases().items():
        if re.search(part, name):
            count = round(whole * case.share)
            rates = rate(partial(case.alarms, case.null), count)
            rates += rate(partial(case.alarms, case.effect), count // 10) if case.effect else [np.nan] * 2
            truth = case.truth and case.fitted(case.truth(np.random.default_rng(10**6))).ordination_
            rates += rate(partial(case.coverage, truth), count // 5) if truth else [np.nan] * 2
            print(
                f"| {name} | {' | '.join('' if np.isnan(share) else f'{share:.1%}' for share in rates)} |", flush=True
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000, sys.argv[2] if sys.argv[2:] else "")
