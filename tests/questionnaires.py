"""Small questionnaires with known answers."""

import numpy as np
import pandas as pd
import pyreadstat

AGREE = ["Strongly agree", "Agree", "Neither", "Disagree", "Strongly disagree"]
ITEMS = ["a1", "a2", "a3", "a4", "a5"]
BRANDS, TRAITS = ["Kite", "Lark", "Moa", "Nene"], ["cheap", "kind", "bold", "old", "green"]


def ratings(rows=400, seed=0, strength=1.0, names=ITEMS):
    """Ratings from 1 to 5 of one trait. The last item is worded the other way round."""
    random = np.random.default_rng(seed)
    trait = strength * random.normal(size=(rows, 1)) * np.append(np.ones(len(names) - 1), -1)
    return pd.DataFrame(
        np.digitize(trait + random.normal(size=(rows, len(names))), [-1.5, -0.5, 0.5, 1.5]) + 1.0, columns=names
    )


def with_gaps(table, share=0.07, seed=1):
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)


def worded(table, words=AGREE):
    return table.map(lambda code: words[int(code) - 1], na_action="ignore")


def labelled(table, path, labels, measure="ordinal", **more):
    columns = [name for name in table if name in ITEMS]
    declared = {
        "variable_value_labels": dict.fromkeys(columns, labels),
        "variable_measure": dict.fromkeys(columns, measure),
    }
    pyreadstat.write_sav(table, path, **declared | more)
    return path


def ticks(rows=300, seed=0):
    random = np.random.default_rng(seed)
    chances = np.random.default_rng(7).uniform(0.1, 0.6, len(BRANDS) * len(TRAITS))
    names = [f"g_{brand}_{trait}" for brand in BRANDS for trait in TRAITS]
    return pd.DataFrame((random.random((rows, len(names))) < chances).astype(int), columns=names)


def tabulated(grid):
    return pd.DataFrame(grid.sum().to_numpy().reshape(len(BRANDS), -1), BRANDS, TRAITS)


def in_cells(boxes, separator=";"):
    """The names of each row's ticked columns, in one cell."""
    return boxes.apply(lambda row: separator.join(boxes.columns[row.to_numpy(bool)]), axis=1)
