"""Turn a table into a map: correspondence analysis and Koren and Carmel's supervised PCA."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ordinate import datasets, pairs
    from ordinate.core.notices import OrdinateWarning
    from ordinate.files.reading import read_table
    from ordinate.files.report import report
    from ordinate.files.saved import load, save
    from ordinate.inference.bootstrap import bootstrap
    from ordinate.inference.cross_validation import SupervisedPCACV
    from ordinate.inference.permutation import permutation_test
    from ordinate.models.ca import CA
    from ordinate.models.famd import FAMD
    from ordinate.models.mca import MCA
    from ordinate.models.supervised_pca import SupervisedPCA
    from ordinate.results.points import Points

__version__ = "0.1.0"
__all__ = [
    "CA",
    "FAMD",
    "MCA",
    "OrdinateWarning",
    "Points",
    "SupervisedPCA",
    "SupervisedPCACV",
    "bootstrap",
    "datasets",
    "load",
    "pairs",
    "permutation_test",
    "read_table",
    "report",
    "save",
]

# Names load on first use: scikit-learn alone takes a second to import, and `--help` should not wait for it.
_HOMES = {
    "CA": "models.ca",
    "FAMD": "models.famd",
    "MCA": "models.mca",
    "OrdinateWarning": "core.notices",
    "Points": "results.points",
    "SupervisedPCA": "models.supervised_pca",
    "SupervisedPCACV": "inference.cross_validation",
    "bootstrap": "inference.bootstrap",
    "load": "files.saved",
    "permutation_test": "inference.permutation",
    "read_table": "files.reading",
    "report": "files.report",
    "save": "files.saved",
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"ordinate.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"ordinate.{name}")
    raise AttributeError(f"module 'ordinate' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
