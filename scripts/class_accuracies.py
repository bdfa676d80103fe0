"""Print the held-out accuracy of two-axis maps of classes, as the Markdown table of docs/classes.md.

python scripts/class_accuracies.py [CSV FILE ...]

A file has columns of numbers, and one named `class`. With no file, it takes five tables that are at hand.
"""

import sys
import warnings
from pathlib import Path

import pandas as pd
from pair_weights import data_sets
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ordinate import NCA, SupervisedPCA, SupervisedPCACV

MAPS = {
    "`NCA`": [NCA()],
    "`SupervisedPCACV`": [SupervisedPCACV(geometry="standardized")],
    "`SupervisedPCA`": [SupervisedPCA(geometry="standardized")],
    "scikit-learn's NCA": [StandardScaler(), NeighborhoodComponentsAnalysis(2, random_state=0)],
}


def read(path):
    X = pd.read_csv(path)
    return X, X.pop("class").astype(str)


def accuracy(steps, X, y):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_score(make_pipeline(*steps, KNeighborsClassifier(5)), X, y, cv=folds, error_score="raise").mean()


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main(paths):
    tables, found = {Path(path).name.split(".")[0]: read(path) for path in paths} or data_sets(), []
    print_row("Table", "Rows x columns", "Classes", *MAPS)
    print("|---" * (3 + len(MAPS)) + "|")
    for name, (X, y) in tables.items():
        found.append([accuracy(steps, X, y) for steps in MAPS.values()])
        print_row(name, "{:,} x {:,}".format(*X.shape), str(len(set(y))), *(f"{one:.1%}" for one in found[-1]))
    print_row("Mean", "", "", *(f"{mean:.1%}" for mean in pd.DataFrame(found).mean()))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])
