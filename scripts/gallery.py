"""Draw the pictures in docs/images. Run it from anywhere: python scripts/gallery.py"""

from collections.abc import Iterator
from pathlib import Path

from matplotlib import pyplot
from matplotlib.axes import Axes
from sklearn.datasets import load_digits, load_wine

import ordinate
from ordinate import CA, FAMD, MCA, SupervisedPCA, datasets

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def tables() -> Iterator[tuple[str, Axes]]:
    chores = datasets.load("housetasks")
    ca = CA().fit(chores)
    yield "ca", ca.plot(title="Who does which chore")
    yield "ca-regions", ca.plot(regions=ordinate.bootstrap(ca, chores, random_state=0), title="Who does which chore")
    yield "ca-contribution", ca.plot(scaling="contribution", size_by_mass=True)
    yield "line", ca.plot(dims=1)
    yield "contributions", ca.plot_contributions()
    yield "residuals", ca.plot_residuals(chores)
    meadows = ordinate.CCA().fit(datasets.load("dune"), datasets.load("dune_sites")[["Moisture", "Management"]])
    yield "cca", meadows.plot(title="Dune meadows, by moisture and management")


def surveys() -> Iterator[tuple[str, Axes]]:
    mca = MCA().fit(datasets.load("tea").iloc[:, :18])
    yield "mca", mca.plot(title="How people drink tea")
    yield "scree", mca.plot_scree()
    attitudes = MCA(method="adjusted").fit(datasets.load("wg93")[["A", "B", "C", "D"]])
    yield "mca-joined", attitudes.plot(join=True, title="Attitudes to science")


def measurements() -> Iterator[tuple[str, Axes]]:
    soils, athletes = datasets.load("geomorphology"), datasets.load("decathlon")
    yield "famd", FAMD().fit(soils).plot(soils)
    yield "circle", FAMD(supplementary_columns=["Points"]).fit(athletes).plot(title="The events of the decathlon")
    X, y = load_wine(return_X_y=True, as_frame=True)
    X = X.rename(columns={"od280/od315_of_diluted_wines": "od280/od315"})
    y = y.map("cultivar {}".format).rename("Wines")
    wine = SupervisedPCA(kind="supernorm", geometry="standardized").fit(X, y)
    yield "supervised", wine.plot(X, y, select=8, title="Three cultivars of wine, by supervised PCA")
    X, y = load_digits(return_X_y=True, as_frame=True)
    digits = SupervisedPCA(kind=1.5).fit(X, y)
    yield "digits", digits.plot(X, y.rename("Digit"), show="rows", title="Handwritten digits, by supervised PCA")


def main() -> None:
    pyplot.switch_backend("agg")
    IMAGES.mkdir(exist_ok=True)
    for name, ax in (*tables(), *surveys(), *measurements()):
        ax.figure.savefig(IMAGES / f"{name}.png", dpi=110, pil_kwargs={"optimize": True})


if __name__ == "__main__":
    main()
