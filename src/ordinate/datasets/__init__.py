"""Small public data sets for examples.

| Name | What it holds | Credit |
|---|---|---|
| hair_eye | Counts of eye colour by hair colour in Caithness | Fisher 1940, from R's MASS |
| housetasks | Counts of 13 chores by who does them | Kroonenberg and Lombardo 1999, from R's ade4 |
| tea | 300 people's answers on drinking tea | Husson, Josse, Lê and Mazet, from R's FactoMineR |
| wg93 | 871 people's attitudes to science, coded 1 to 5 | ISSP 1993; Greenacre and Nenadić, from R's ca |
| geomorphology | 75 soil samples, with numbers and a category | Husson, Josse, Lê and Mazet, from R's FactoMineR |
| decathlon | 41 athletes' results and points | Husson, Josse, Lê and Mazet, from R's FactoMineR |
| dune, dune_sites | 30 plants in 20 meadows, and their soil and farming | Jongman et al. 1987, from R's vegan |
| iris | 150 flowers of three species | Anderson 1935, Fisher 1936 |
| wine | 13 chemical measurements of 178 wines of three cultivars | Forina et al. 1986, from UCI and scikit-learn |
| inaugurals, inaugural_years | 200 words in 59 US inaugural addresses; years and parties | Counted from R's quanteda |
"""

from pathlib import Path

import pandas as pd

from ordinate.messages import InputError, quoted, suggestion

_LABELLED = ("hair_eye", "housetasks", "dune", "dune_sites", "inaugurals", "inaugural_years")
NAMES = (*_LABELLED, "tea", "wg93", "geomorphology", "decathlon", "iris", "wine")


def path(name: str) -> Path:
    """Where the data set's CSV file is installed."""
    if name not in NAMES:
        raise InputError(f"There is no data set {quoted(name)}. {suggestion(name, NAMES)}")
    return Path(__file__).with_name(f"{name}.csv")


def load(name: str) -> pd.DataFrame:
    """The data set as a new DataFrame."""
    return pd.read_csv(path(name), index_col=0 if name in _LABELLED else None)
