"""What was sampled in a table of counts. Species, reads and words vary far more than independent counts do."""

import numpy as np

from ordinate.data.counts import Counts
from ordinate.data.design import Design
from ordinate.data.transformations import refuse_transformation
from ordinate.doubts import Choice, ask
from ordinate.linalg.arrays import Vector
from ordinate.linalg.correspondence import Correspondence, Tables
from ordinate.linalg.tables import dense
from ordinate.messages import InputError
from ordinate.resample.draws import Resampling
from ordinate.resample.random_tables import batch_size, require_counts, with_same_margins

_SHORTEST_SIDE, _LONGEST_SIDE = 8, 200
_TABLES = 99


def are_rows_the_units(counts: Counts, units: str, design: Design | None) -> bool:
    """Under "auto", the rows are the units of presences, covers and transformed counts, and clumps get a question."""
    if design is not None and units == "counts":
        raise InputError.of(
            "{option:clusters} and {option:strata} describe a table's rows, so they need {option:units=rows}. For the "
            "design of a survey, cross-tabulate its records."
        )
    if units == "counts":
        refuse_transformation(
            counts.transformation, "Transformed values are no counts, so only their rows can be resampled."
        )
    if units == "rows" or design is not None or counts.transformation:
        return True
    if units == "auto" and (counts.are_binary or _are_covers(counts)):
        return True
    require_counts(counts)
    if units == "auto" and are_clumped(counts):
        raise ask(
            "clumps",
            "The counts vary more than independent ones do, even along the table's middle axes, so the verdicts "
            "depend on what was sampled.",
            [],
            Choice("The counts come in clumps, as species, reads and words do", {"units": "rows"}),
            Choice("Each count is a different person or event", {"units": "counts"}),
        )
    return False


def _are_covers(counts: Counts) -> bool:
    """Whether these are fractions among many zeros, as covers and biomasses are and a table of percentages is not."""
    rows, columns = counts.values.shape
    is_large = min(rows, columns) >= _SHORTEST_SIDE
    return bool(is_large and not counts.are_whole and 3 * (counts.values > 0).sum() <= 2 * rows * columns)


def are_clumped(counts: Counts) -> bool:
    """Whether the middle eigenvalue exceeds that of every permuted table, among the heaviest rows and columns."""
    rows = np.argsort(-counts.row_totals, kind="stable")[:_LONGEST_SIDE]
    columns = np.argsort(-counts.column_totals, kind="stable")[:_LONGEST_SIDE]
    table = dense(counts.values[rows][:, columns]).astype(np.float64)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < _SHORTEST_SIDE:
        return False
    heaviest = Counts(table, table.sum(axis=1), table.sum(axis=0), True)

    def middle(tables: Tables) -> Vector:
        everything = (np.ones(side, dtype=bool) for side in table.shape)
        return Correspondence.of(tables, *everything).eigenvalue((min(table.shape) - 2) // 2)

    # With a seed of its own, the question does not come and go with random_state.
    null = Resampling(_TABLES, 0.01, np.random.default_rng(0)).drawn(
        "Looking for clumps",
        lambda size, stream: middle(with_same_margins(heaviest, size, stream)),
        batch_size(table.shape),
    )
    return bool(middle(table[None])[0] > (1 + 1e-9) * null.max())
