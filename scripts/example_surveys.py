"""Put every file that the manual reads in one folder: python scripts/example_surveys.py FOLDER

The folder gets a copy of the real data sets that come with ordinate, and the simulated exports that are made here.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

from ordinate import datasets

TRAITS = ["Good value", "Cheap", "Modern", "Stylish", "Reliable", "For families", "Green", "Old-fashioned"]
IMAGES = {
    "Aster": [55, 60, 15, 10, 30, 40, 10, 30],
    "Bryony": [15, 5, 60, 65, 30, 10, 20, 5],
    "Campion": [35, 20, 15, 10, 60, 55, 15, 40],
    "Dahlia": [25, 10, 45, 30, 30, 25, 60, 5],
    "Erica": [40, 45, 20, 15, 30, 35, 10, 35],
}
"""The percentage who tick each trait for each brand in the spring."""
AGREE = ["Strongly disagree", "Somewhat disagree", "Neither agree nor disagree", "Somewhat agree", "Strongly agree"]
STATEMENTS = {
    "I compare prices": (1, 0),
    "I wait for offers": (1, 0),
    "I keep to a list": (1, 0),
    "I buy on impulse": (-1, 0),
    "I read about origins": (0, 1),
    "I avoid plastic": (0, 1),
    "I buy local food": (0, 1),
    "I pay more for organic": (-0.3, 1),
}
"""How each goes with thrift, and with care for the environment."""
WORDS = ["Sweet", "Fruity", "Bitter", "Roasted", "Sour", "Watery", "Creamy"]
COFFEES = {
    "Highland": [45, 65, 10, 15, 45, 15, 10],
    "Espresso": [10, 10, 70, 70, 15, 5, 20],
    "Breakfast": [25, 15, 25, 30, 15, 55, 10],
    "Velvet": [60, 20, 10, 30, 5, 10, 65],
}
GENERA = [
    "Bacteroides", "Prevotella", "Alistipes", "Lactobacillus", "Blautia", "Roseburia",
    "Ruminococcus", "Oscillospira", "Akkermansia", "Bifidobacterium", "Dorea", "Sutterella",
]  # fmt: skip


def brands(path, images, rows, random):
    """An SPSS file with a numbered grid, whose brands and traits are in the variables' labels."""
    weights = random.lognormal(0, 0.3, rows)
    table = {
        "respid": np.arange(1, rows + 1),
        "region": random.integers(1, 4, rows),
        "age": random.integers(16, 80, rows),
    }
    wording = {"respid": "Respondent", "region": "Region", "age": "Age", "wt": "Weight"}
    keenness = random.lognormal(0, 0.3, (rows, 1))
    for number, (brand, image) in enumerate(images.items(), 1):
        ticks = random.random((rows, len(TRAITS))) < keenness * np.array(image) / 100
        lines = zip(
            [*range(1, len(TRAITS) + 1), 99], [*TRAITS, "None of these"], [*ticks.T, ~ticks.any(axis=1)], strict=True
        )
        for code, trait, ticked in lines:
            table[f"Q5_{number}_{code}"] = ticked.astype(int)
            wording[f"Q5_{number}_{code}"] = f"Which of these describe {brand}? - {trait}"
    labels = {name: {0: "Not selected", 1: "Selected"} for name in table if name.startswith("Q5")}
    labels["region"] = {1: "North", 2: "Midlands", 3: "South"}
    frame = pd.DataFrame(table).assign(wt=weights / weights.mean())
    pyreadstat.write_sav(frame, path, column_labels=wording, variable_value_labels=labels)


def shoppers(path, rows, random):
    """A CSV file as Qualtrics writes it, with three rows of headings and the answers in words."""
    kinds = np.array([[1.4, -0.6], [-0.2, 1.4], [-1.3, -0.9]])[random.choice(3, rows, p=[0.4, 0.35, 0.25])]
    leanings = kinds + random.normal(0, 0.45, kinds.shape)
    started = pd.Timestamp("2026-03-02") + pd.to_timedelta(np.sort(random.integers(0, 10**6, rows)), "s")
    table = {
        "StartDate": started,
        "EndDate": started + pd.to_timedelta(seconds := random.integers(120, 900, rows), "s"),
        "Status": "IP Address",
        "Progress": 100,
        "Duration (in seconds)": seconds,
        "Finished": True,
        "ResponseId": [f"R_{number:012x}" for number in random.integers(0, 2**48, rows)],
        "LocationLatitude": random.uniform(50, 55, rows).round(4),
        "DistributionChannel": "anonymous",
        "UserLanguage": "EN",
    }
    wording = dict(zip(table, ["Start Date", "End Date", "Response Type", *list(table)[3:]], strict=True))
    for number, (statement, loadings) in enumerate(STATEMENTS.items(), 1):
        answers = np.array(AGREE)[
            np.digitize(leanings @ loadings + random.normal(0, 0.7, rows), [-1.5, -0.5, 0.5, 1.5])
        ]
        table[f"Q1_{number}"] = np.where(random.random(rows) < 0.03, "Don't know", answers)
        wording[f"Q1_{number}"] = f"How far do you agree with each statement? - {statement}"
    places = ["Supermarket", "Discounter", "Market or farm shop", "Online"]
    odds = np.column_stack([np.full(rows, 1.5), leanings[:, 0], leanings[:, 1] - 0.5, -leanings[:, 0] - 1])
    table["Q2"] = joined(odds + random.logistic(size=odds.shape) > 0, places, ",")
    table["Q3"] = random.choice(["18-34", "35-54", "55 or older"], rows)
    wording |= {"Q2": "Where do you shop?", "Q3": "How old are you?"}
    headings = pd.DataFrame([wording, {name: json.dumps({"ImportId": name}) for name in table}])
    pd.concat([headings, pd.DataFrame(table)]).to_csv(path, index=False)


def tasting(path, tasters, random):
    """A CSV file as Google Forms writes it, with a line for each cup and all its ticked words in one cell."""
    chances = np.tile(list(COFFEES.values()), (tasters, 1)) / 100
    habits = np.repeat(random.lognormal(0, 0.3, (tasters, len(WORDS))), len(COFFEES), axis=0)
    times = pd.Timestamp("2026-05-12 09:00") + pd.to_timedelta(np.arange(len(chances)) * 47, "s")
    table = {
        "Timestamp": times.strftime("%Y/%m/%d %I:%M:%S %p GMT"),
        "Taster": np.repeat(np.arange(101, 101 + tasters), len(COFFEES)),
        "Coffee": list(COFFEES) * tasters,
        "Which words describe it?": joined(random.random(chances.shape) < chances * habits, WORDS, ", "),
        "How much do you like it?": random.integers(1, 10, len(chances)),
    }
    pd.DataFrame(table).to_csv(path, index=False)


def mice(folder, count, random):
    """A BIOM table of gut bacteria and its metadata. Week by week, a diet of fibre raises Prevotella and Roseburia."""
    mouse, week = np.divmod(np.arange(4 * count), 4)
    samples = pd.DataFrame(
        {"mouse": [f"M{one + 1}" for one in mouse], "diet": np.where(mouse % 2, "fibre", "control"), "week": week}
    )
    samples.index = samples["mouse"] + "." + samples["week"].astype(str)
    levels = random.normal(np.linspace(2, 0, len(GENERA)), 0.35, (count, len(GENERA)))[mouse]
    levels += np.outer(mouse % 2 * week, np.isin(GENERA, ["Prevotella", "Roseburia"])) * 0.35
    shares = random.lognormal(levels, 0.3)
    reads = random.multinomial(random.integers(2_000, 40_000, len(shares)), shares / shares.sum(axis=1, keepdims=True))
    table = {
        "format": "Biological Observation Matrix 1.0.0",
        "type": "OTU table",
        "matrix_type": "dense",
        "shape": reads.T.shape,
        "rows": [
            {"id": f"OTU{number}", "metadata": {"taxonomy": ["k__Bacteria", f"g__{genus}"]}}
            for number, genus in enumerate(GENERA, 1)
        ],
        "columns": [{"id": sample, "metadata": None} for sample in samples.index],
        "data": reads.T.tolist(),
    }
    (folder / "mice.biom").write_text(json.dumps(table))
    samples.to_csv(folder / "mice.tsv", sep="\t", index_label="#SampleID")


def joined(ticks, options, separator):
    return [separator.join(np.array(options)[row]) for row in ticks]


def write_examples(folder):
    for name in datasets.NAMES:
        shutil.copy(datasets.path(name), folder)
    random = np.random.default_rng(0)
    brands(folder / "spring.sav", IMAGES, 800, random)
    # Between the waves, Erica alone changes its image.
    brands(folder / "autumn.sav", IMAGES | {"Erica": [38, 35, 32, 20, 30, 33, 25, 22]}, 800, random)
    shoppers(folder / "shoppers.csv", 600, random)
    tasting(folder / "tasting.csv", 80, random)
    mice(folder, 16, random)


if __name__ == "__main__":
    (place := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    write_examples(place)
