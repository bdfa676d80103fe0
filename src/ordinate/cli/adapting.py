"""The options of `ordinate spca --kind dapca`."""

from dataclasses import dataclass

from ordinate.cli.arguments import flag

DAPCA_KIND = "dapca"


@dataclass(frozen=True)
class Adapting:
    alpha: float | None = flag(
        "X", "With --kind dapca, whose target is the rows with no label: the attraction in a class."
    )
    beta: float | None = flag("X", "dapca: the repulsion between target rows (0.9).")
    gamma: float | None = flag("X", "dapca: the attraction of a target row to its nearest labelled rows (0.4).")
    delta: float | None = flag("X", "dapca: the repulsion between classes (1).")
    n_neighbors: int | None = flag("N", "dapca: how many nearest rows (1).")
    max_iter: int | None = flag("N", "dapca: how often they are found at most (5).")
    tca: float | None = flag("X", "dapca: the attraction between the two domains' means, in place of neighbours.")

    @property
    def given(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}
