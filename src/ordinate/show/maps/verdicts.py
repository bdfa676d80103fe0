"""The one verdict that each point of a map gets, and which groups a constrained map may outline."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ordinate.messages import quoted
from ordinate.ordination.result import Ordination
from ordinate.show.checks import ModelTest
from ordinate.show.maps.layers import Groups, Layer
from ordinate.show.regions import Bootstrap
from ordinate.show.summary import Section


@dataclass(frozen=True, eq=False, kw_only=True)
class TermTests(Section):
    passed: pd.Series
    """For each constraint, whether it explains more than chance would."""
    is_marginal: bool


def with_point_verdicts(layers: Sequence[Layer], regions: Bootstrap) -> list[Layer]:
    """Mark the points that are not `distinct`. That test allows for their number, which a region does not."""
    verdicts = regions.verdicts
    return [
        replace(layer, is_doubted=~verdicts[layer.source].to_numpy())
        if layer.source in verdicts and len(verdicts[layer.source]) == len(layer)
        else layer
        for layer in layers
    ]


def term_verdicts(fit: Ordination, checks: Sequence[Section]) -> dict[Hashable, bool]:
    """Say whether each tested constraint passed: beside all the others if that was tested, and else in its turn."""
    if tests := [check for check in checks if isinstance(check, TermTests)]:
        return dict(max(tests, key=lambda test: test.is_marginal).passed.items())
    variables = {_variable(label) for label in fit.signed_tables["correlations"].index}
    whole = (check for check in checks if isinstance(check, ModelTest) and len(variables) == 1)
    return {variable: bool(test.p_value <= test.level) for test in whole for variable in variables}


def with_term_verdicts(layers: Sequence[Layer], passed: dict[Hashable, bool]) -> list[Layer]:
    """Mark the categories of the constraints that did not pass, or the outside variables that did not."""
    return [
        replace(layer, is_doubted=np.array([not passed.get(_variable(label)) for label in layer.points.labels]))
        if (layer.are_centroids or layer.is_overlay) and passed
        else layer
        for layer in layers
    ]


def why_no_ellipses(layers: Sequence[Layer], term: Hashable, passed: dict[Hashable, bool]) -> str:
    """A constrained map is made to part its groups, and parts random ones too. So only a test can vouch for them."""
    if not isinstance(layers[0].colouring, Groups) or passed.get(term):
        return ""
    if term in passed:
        return f"The groups have no ellipses, since {quoted(term)} is not shown to explain anything of its own."
    return "The groups have no ellipses, since they were not tested as a constraint."


def _variable(label: Hashable) -> Hashable:
    return label[0] if isinstance(label, tuple) else label
