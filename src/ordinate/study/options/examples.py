"""Studies to start from, of the data sets that come with ordinate."""

from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any


@dataclass(frozen=True)
class Example:
    title: str
    about: str
    file: str
    options: dict[str, Any] = field(default_factory=dict)


def _file(name: str) -> str:
    return str(files("ordinate") / "datasets" / f"{name}.csv")


EXAMPLES = {
    "chores": Example("Who does which chore?", "A table of counts, from a survey of households.", _file("housetasks")),
    "tea": Example(
        "Kinds of tea drinker",
        "300 people's answers, cut into segments.",
        _file("tea"),
        {"use": ["breakfast:price"], "supplementary": ["sex", "SPC"], "n_components": 3, "segments": 3},
    ),
    "meadows": Example(
        "What shapes a meadow?",
        "30 plants in 20 dune meadows, explained by soil and farming.",
        _file("dune"),
        {"metadata": _file("dune_sites"), "constraints": ["Moisture", "Management"]},
    ),
    "wines": Example(
        "Three kinds of wine", "The map that best tells classes apart.", _file("wine"), {"label": "cultivar"}
    ),
}
