"""`Study`: what a user does with the findings."""

import os
from typing import TYPE_CHECKING, Any

import pandas as pd

from ordinate.messages import KEYWORDS, Audience, require_choice
from ordinate.show.maps.selection import Selection
from ordinate.study.noting import noting
from ordinate.study.projecting import project
from ordinate.study.results.findings import Findings
from ordinate.study.results.json_output import as_json
from ordinate.study.results.writing import report_of, write_results

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Study(Findings):
    """The result of `analyse`. It shows itself in a notebook.

    Attributes
    ----------
    plan : Plan
        Every option as it was settled. Pass it to `analyse` to repeat the study on another file.
    model : a fitted estimator
    tests : dict
        The permutation tests by what they test: "axis" and, for constraints, "model", "term" and
        "margin".
    regions, outside, segments : optional
        The results of `bootstrap`, `associate` and `Segments`, where the plan asks for them.
    moves, places, waves : DataFrame or None
        With `by`: each point's moves with their p-values, its place in each wave, and the sizes of the waves.
    """

    def plot(self, name: str = "map", *, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the map or, by its name, another of those that `write` draws, such as "individuals" or "segments".

        `options` are those of a model's `plot`, such as `dims` or `select`, and override the plan's.
        """
        chosen = [options.pop(name, None) for name in ("select", "min_contribution", "min_cos2")]
        with noting(self.remarks):
            if not (maps := self.maps(selection=Selection(*chosen), **options)):
                return self.model.plot()  # It says why there is nothing to draw.
            require_choice("name", name, maps)
            return self.model.draw(maps[name], ax)

    def write(self, path: str | os.PathLike[str], *, template: str | os.PathLike[str] | None = None) -> None:
        """Write tables, maps, the report, the model and the plan to a folder.

        An `.xlsx` workbook takes the tables and maps, and a `.sav` file the input with coordinates and segments added.
        An `.html` file is the report alone. A `.pptx` file has slides, in the design of `template` or the plan's.
        """
        with noting(self.remarks):
            write_results(self, path, template or self.plan.template)

    def project(self, source: Any, **options: Any) -> pd.DataFrame:
        """The coordinates of new rows, and their segments if there are any, as `ordinate.project` gives them."""
        return project(self.segments or self.model, source, **options)

    def to_html(self, audience: Audience = KEYWORDS, has_tables: bool = True) -> str:
        """The report as a page that needs its scripts. It has no still pictures, and so is quick to make."""
        with noting(self.remarks):
            return report_of(self, self.maps(), audience=audience, has_tables=has_tables)

    def to_json(self) -> str:
        """The figures and tables as one JSON object, as `--json` prints it. It lists no individuals."""
        return as_json(self)

    def __repr__(self) -> str:
        return repr(self.account())

    def _repr_html_(self) -> str:
        return self.account()._repr_html_()
