"""Draw the pictures in docs/images. Run it from anywhere: python scripts/gallery.py"""

from collections.abc import Iterator
from pathlib import Path

from matplotlib import pyplot
from matplotlib.axes import Axes

import ordinate
from ordinate import CA, FAMD, MCA, datasets

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def guides() -> Iterator[tuple[str, Axes]]:
    """The maps of the studies that the four guides run."""
    tea = ordinate.analyse(datasets.path("tea"), use="breakfast:price", supplementary="sex,SPC")
    yield "mca", tea.plot(title="How people drink tea")
    sites = datasets.path("dune_sites")
    meadows = ordinate.analyse(datasets.path("dune"), metadata=sites, constraints="Moisture,Management")
    yield "cca", meadows.plot(title="Dune meadows, by moisture and management")
    years = datasets.path("inaugural_years")
    speeches = ordinate.analyse(datasets.path("inaugurals"), metadata=years, outside="Year", colour="Year")
    yield "speeches", speeches.plot(title="The words of inaugural addresses", regions=None)
    yield "wines", ordinate.analyse(datasets.path("wine"), label="cultivar").plot(title="Three cultivars of wine")


def reference() -> Iterator[tuple[str, Axes]]:
    chores = datasets.load("housetasks")
    ca = CA().fit(chores)
    yield "ca", ca.plot(title="Who does which chore")
    yield "ca-regions", ca.plot(regions=ordinate.bootstrap(ca, chores), title="Who does which chore")
    yield "ca-contribution", ca.plot(scaling="contribution", size_by_mass=True)
    yield "contributions", ca.plot_contributions()
    yield "residuals", ca.plot_residuals(chores)
    attitudes = MCA(method="adjusted").fit(datasets.load("wg93")[["A", "B", "C", "D"]])
    yield "mca-joined", attitudes.plot(join=True, title="Attitudes to science")
    soils = datasets.load("geomorphology")
    yield "famd", FAMD().fit(soils).plot(soils)


def main() -> None:
    pyplot.switch_backend("agg")
    IMAGES.mkdir(exist_ok=True)
    for name, ax in (*guides(), *reference()):
        ax.figure.savefig(IMAGES / f"{name}.png", dpi=110, pil_kwargs={"optimize": True})


if __name__ == "__main__":
    main()
