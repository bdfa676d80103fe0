"""Draw the figures of docs/supervised-pca.md, and print its table of accuracies."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.linalg import subspace_angles
from sklearn import datasets as bundled
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ordinate import OrdinateWarning, SupervisedPCA, SupervisedPCACV, pairs

ROOT = Path(__file__).parent.parent
BLUE, ORANGE, GREEN = "#0072B2", "#D55E00", "#009E73"


def panels(*titles):
    figure = Figure(figsize=(4.6 * len(titles), 4), layout="constrained")
    axes = figure.subplots(1, len(titles), squeeze=False)[0]
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title(title, loc="left")
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def scatter(ax, scores, y, names=("dim1", "dim2")):
    for label, colour, marker in zip(np.unique(y), (BLUE, ORANGE, GREEN), "o^s", strict=False):
        ax.scatter(*scores[y == label].T, s=14, color=colour, marker=marker, alpha=0.7, linewidths=0, label=label)
    ax.set(xlabel=names[0], ylabel=names[1])


def outliers():
    random = np.random.default_rng(0)
    bulk, strays = random.normal(size=(200, 2)) * [3, 0.6], random.normal(size=(4, 2)) + np.array([7, 22])
    X = np.vstack([bulk, strays])
    figure, [ax] = panels("Four outliers turn PCA's first axis")
    scatter(ax, X, np.repeat(["200 rows", "4 outliers"], [200, 4]), "xy")
    for kind, name, style in (("usual", "PCA", "--"), ("norm", "norm", "-"), (pairs.Normalized(2), "power 2", ":")):
        dx, dy = SupervisedPCA(1, kind=kind).fit(X).components_[0]
        angle = np.degrees(np.arctan(abs(dy / dx)))
        ax.axline((0, 0), (dx, dy), color="0.2", linestyle=style, linewidth=1.2, label=f"{name}: {angle:.0f}°")
    ax.set_aspect("equal", adjustable="datalim")
    ax.legend(frameon=False, loc="upper left")
    return figure


def overlaid():
    random = np.random.default_rng(0)
    y = np.repeat([*"ABC"], 100)
    X = random.normal(size=(300, 6)) * [6, 5, 4, 0.5, 0.5, 0.5]
    X[:, 3:5] += np.repeat([[0, 1.6], [-1.5, -0.8], [1.5, -0.8]], 100, axis=0)
    figure, axes = panels("PCA overlays the classes", "alpha = 2 separates them")
    for ax, kind in zip(axes, ("usual", 2), strict=True):
        scatter(ax, SupervisedPCA(kind=kind).fit_transform(X, y), y)
        ax.set_aspect("equal", adjustable="datalim")
    axes[1].legend(title="class", loc="upper left")
    return figure


def two_classes():
    cancer = bundled.load_breast_cancer()
    y = cancer.target_names[cancer.target]
    figure, (line, plane) = panels("LDA has one axis for two classes", "supernorm has two")
    scores = LinearDiscriminantAnalysis().fit_transform(cancer.data, y)[:, 0]
    line.hist(
        [scores[y == label] for label in np.unique(y)], 40, color=[BLUE, ORANGE], alpha=0.7, histtype="stepfilled"
    )
    line.set(xlabel="discriminant", ylabel="tumours")
    scatter(plane, SupervisedPCA(kind="supernorm", geometry="standardized").fit_transform(cancer.data, y), y)
    plane.set_aspect("equal", adjustable="datalim")
    plane.legend(frameon=False)
    return figure


def data_sets():
    glass = pd.read_csv(ROOT / "tests/reference/data/glass.csv")
    loaders = {"iris": bundled.load_iris, "wine": bundled.load_wine, "breast cancer": bundled.load_breast_cancer}
    loaded = {name: load(return_X_y=True) for name, load in (loaders | {"digits": bundled.load_digits}).items()}
    return loaded | {"glass": (glass.drop(columns="type").to_numpy(), glass["type"].to_numpy(dtype=str))}


def print_accuracies():
    def methods(y):
        return {
            "PCA": PCA(2, svd_solver="full"),
            "LDA": LinearDiscriminantAnalysis(n_components=min(2, len(set(y)) - 1)),
            **{f"`{kind}`": SupervisedPCA(kind=kind) for kind in ("norm", "super", "supernorm")},
            "alpha 2": SupervisedPCA(kind=2),
            "`SupervisedPCACV`": SupervisedPCACV(),
            "`supernorm` against `WithinClasses`": SupervisedPCA(
                kind="supernorm", against=pairs.WithinClasses(), shrinkage=0.1
            ),
        }

    cv, columns = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0), {}
    for name, (X, y) in data_sets().items():
        pipelines = {
            key: make_pipeline(StandardScaler(), model, KNeighborsClassifier()) for key, model in methods(y).items()
        }
        columns[name] = {
            key: f"{cross_val_score(pipeline, X, y, cv=cv).mean():.1%}" for key, pipeline in pipelines.items()
        }
        planes = [
            SupervisedPCA(kind=kind, geometry="standardized").fit(X, y).components_.T for kind in ("usual", "super")
        ]
        columns[name]["Angle between the planes of `super` and PCA"] = (
            f"{np.degrees(subspace_angles(*planes).max()):.0f}°"
        )
    table = pd.DataFrame(columns)
    for cells in [["", *table.columns], ["---"] * (len(columns) + 1), *table.itertuples()]:
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", OrdinateWarning)
    for draw in (outliers, overlaid, two_classes):
        draw().savefig(ROOT / f"docs/images/pairs_{draw.__name__}.png", dpi=110)
    print_accuracies()
