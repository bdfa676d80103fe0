"""Measure how often a tracker in which nothing changes shows any move, and how often a real one is found, as Markdown.

python scripts/wave_rates.py [STUDIES] [PART OF A ROW'S NAME]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from error_rates import rate

import ordinate

WAVES, BRANDS, TRAITS = 3, 5, 6
ANGLES = 2 * np.pi * np.arange(TRAITS) / TRAITS
MEANINGS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
IMAGES = 0.8 * np.array([[1, 0], [0.3, 1], [-0.8, 0.6], [-0.8, -0.6], [0.3, -1]])
DESIGNS = {
    "independent": {},
    "weights": {"unevenness": 0.8},
    "30 clusters, weights": {"cluster_size": 10, "unevenness": 0.5},
    "8 clusters": {"cluster_size": 40},
    "6 strata, weights": {"strata": 6, "unevenness": 0.5},
    "15 strata of 2 clusters": {"strata": 15, "cluster_size": 10},
    "panel with dropouts, weights": {"is_panel": True, "unevenness": 0.5},
    "panel of clusters in strata": {"is_panel": True, "strata": 5, "cluster_size": 6},
    "rare brands, weights": {"rare": (0.06, 0.02), "unevenness": 0.5},
}


def respondents(effect, random, unevenness=0.0, cluster_size=1, strata=1, is_panel=False, rare=(), size=300):
    """Give records with a design, the options that name it, each one's brand, and how each sees every brand.

    A view is the brand's image plus the leanings of the stratum, the cluster and the person. Weights go with those
    leanings. In the last wave the image of the first brand moves by `effect`.
    """
    waves, person = np.divmod(np.arange(WAVES * size), size)
    stratum = person // cluster_size % strata
    cluster = person // cluster_size + (0 if is_panel else waves * size)
    person = person if is_panel else np.arange(len(person))
    leanings = 0.7 * random.normal(size=(len(waves), BRANDS, 2))[person]
    weights = np.exp(unevenness * (0.5 * leanings[:, 0, 0] + 0.94 * random.normal(size=len(waves))[person]))
    leanings += 0.3 * (cluster_size > 1) * random.normal(size=(len(waves), BRANDS, 2))[cluster]
    leanings += 0.5 * (strata > 1) * random.normal(size=(strata, BRANDS, 2))[stratum]
    views = IMAGES + leanings
    views[waves == WAVES - 1, 0, 1] += effect
    known = np.array([1.0] * (BRANDS - len(rare)) + [*rare])
    shares = np.where(known == 1, (1 - sum(rare)) / (BRANDS - len(rare)), known)
    records = pd.DataFrame({"wave": waves + 1, "w": weights, "home": cluster, "area": stratum})
    stays = random.random(len(waves)) > 0.15 * waves * is_panel
    design = {"weight": "w" if unevenness else None, "strata": "area" if strata > 1 else None}
    design["cluster"] = "home" if is_panel or cluster_size > 1 else None
    brands = random.choice(BRANDS, len(waves), p=shares)[person]
    knows = (random.random((len(waves), BRANDS)) < known)[person]
    return records[stays].reset_index(drop=True), design, brands[stays], views[stays], knows[stays]


def grid(records, brands, views, knows, random):
    chances = knows[:, :, None] / (1 + np.exp(0.8 - views @ MEANINGS.T))
    names = [f"Q_b{brand}_t{trait}" for brand in range(BRANDS) for trait in range(TRAITS)]
    ticks = pd.DataFrame((random.random(chances.shape) < chances).reshape(len(records), -1) * 1, columns=names)
    return records.join(ticks), {"analysis": "ca", "grid": "Q_*_*"}, "b0"


def crossed(records, brands, views, knows, random):
    liking = views[np.arange(len(brands)), brands] @ MEANINGS.T
    records = records.assign(brand=brands, reason=(liking + random.gumbel(size=liking.shape)).argmax(axis=1))
    return records, {"analysis": "ca", "rows": "brand", "columns": "reason"}, 0


def rated(records, brands, views, knows, random):
    liking = views[np.arange(len(brands)), brands] @ MEANINGS.T
    ratings = pd.DataFrame(liking + random.normal(size=liking.shape)).add_prefix("q")
    options = {"analysis": "pca", "use": "q*", "supplementary": "brand", "categorical": "brand"}
    return records.join(ratings).assign(brand=brands), options, "brand: 0"


def answered(*sample):
    records, options, mover = rated(*sample)
    names = [f"q{trait}" for trait in range(TRAITS)]
    records[names] = np.digitize(records[names], [-0.7, 0.7]) + 1
    return records, options | {"analysis": "mca", "segments": 3}, mover


KINDS = {
    "Grid": (grid, 0.5),
    "Cross-tabulation": (crossed, 1.5),
    "PCA": (rated, 0.8),
    "MCA with segments": (answered, 0.8),
}


def trial(questions, design, effect, random):
    """Whether the study shows any move, and whether it shows the one that `effect` makes."""
    records, sampling, *people = respondents(effect, random, **design)
    records, options, mover = questions(records, *people, random)
    moves = ordinate.analyse(records, by="wave", **options, **sampling).moves
    real = moves[moves["p"] <= 0.05]
    return [len(real) > 0, ((real["point"] == mover) & (real["to"] == WAVES)).any()]


def main(count, part):
    print("| Tracker | Any move, where there is none | Power |\n|---|---|---|")
    for kind, (questions, effect) in KINDS.items():
        for name, design in DESIGNS.items():
            if part in f"{kind}: {name}":
                level, _ = rate(partial(trial, questions, design, 0.0), count)
                _, power = rate(partial(trial, questions, design, effect), count // 10)
                print(f"| {kind}: {name} | {level:.1%} | {power:.0%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000, sys.argv[2] if sys.argv[2:] else "")
