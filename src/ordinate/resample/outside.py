"""Outside variables fitted to a finished map, for `associate`."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ordinate.data.categories import category_index
from ordinate.data.design import Design
from ordinate.data.explanatory import Variables
from ordinate.data.frames import Labels
from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, ratio
from ordinate.linalg.regression import Regressors, group_means
from ordinate.linalg.threads import own_threads
from ordinate.messages import InputError, Message, Words, counted, joined, listed
from ordinate.ordination.levels import deviations_within
from ordinate.ordination.points import Points, axis_name, axis_names, by_axis
from ordinate.ordination.tracks import LEVEL
from ordinate.resample.draws import Resampling, p_values
from ordinate.resample.permutations import TIED, Permutations
from ordinate.resample.term_levels import WITHIN, independence, level_sentences, term_levels, with_levels
from ordinate.sharing import may_share
from ordinate.show.maps.layers import Layout
from ordinate.show.maps.triplots import arrow_layer, centroid_layer
from ordinate.show.maps.verdicts import with_term_verdicts
from ordinate.show.sections import table_section
from ordinate.show.summary import Finding, Section
from ordinate.show.wording import in_a_list, in_quotes, p_text


@dataclass(frozen=True, repr=False)
class OutsideFit(Finding):
    """The result of `associate`.

    Attributes
    ----------
    table : DataFrame
        For each variable, `r_squared` and its `p`, which is NaN if it could not be tested. With clusters, `level`
        says whether the test was made between them or within them.
    directions : DataFrame
        For each number, the unit vector along which it grows fastest, in principal coordinates.
    correlations, centroids : DataFrame
        Each number's correlation with each axis, and the mean of each category's rows.
    sizes : Series
        The number of rows in each category of `centroids`.
    """

    title = "Outside variables"

    table: pd.DataFrame
    directions: pd.DataFrame
    correlations: pd.DataFrame
    centroids: pd.DataFrame
    sizes: pd.Series
    axes: list[int]
    """The variables were fitted to these axes, counted from 0."""
    sentences: tuple[Words, ...]

    def of(self, variables: Any) -> "OutsideFit":
        """Give the same result for these variables alone."""
        names = self.table.index[Labels(self.table.index, True).mask(variables, "variables")]
        parts = {name: getattr(self, name) for name in ("table", "directions", "correlations", "centroids", "sizes")}
        return replace(self, **{name: part[part.index.isin(names, level=0)] for name, part in parts.items()})

    def without(self, categories: Iterable[Hashable]) -> "OutsideFit":
        """Give the same result without the centroids of these categories, each a pair of variable and category."""
        kept = ~self.sizes.index.isin(list(categories))
        return replace(self, centroids=self.centroids[kept], sizes=self.sizes[kept])

    def shared(self, sees_names: bool) -> "OutsideFit":
        """Give the same result without the categories whose names may not be shared."""
        return self.without(self.sizes.index[~may_share("name", self.sizes, sees_names)])

    def sections(self) -> list[Section]:
        axes, table = self.directions.columns, self.table.rename(columns={"r_squared": "r squared"})
        table = table.join(self.correlations[axes]).dropna(axis=1, how="all")
        [fits] = table_section(self.title, table, self.table["r_squared"].to_numpy(), "fit best")
        assert fits.table is not None
        headings = [(name, "correlation") if name in axes else ("", name) for name in table]
        whole = fits.table.set_axis(pd.MultiIndex.from_tuples(headings), axis=1)
        table = fits.table.rename(columns={name: f"correlation with {name}" for name in axes})
        categories = table_section("Means of the outside categories", self.centroids[axes], why="lie farthest out")
        return [
            Section(self.title, (*self.sentences, *fits.sentences), table, whole=whole, finding=self._finding()),
            *categories,
        ]

    def _finding(self) -> Section:
        ranked = self.table.sort_values("r_squared", ascending=False, kind="stable")
        real = [
            f"{in_quotes(name)} (r squared {row.r_squared:.2f}, {p_text(row.p)})"
            for name, row in ranked.iterrows()
            if row.p <= LEVEL
        ]
        failed = list(map(in_quotes, ranked.index[ranked["p"] > LEVEL]))
        sentences = [f"The map goes with {in_a_list(real, 5)}."] if real else []
        sentences += [f"The map is not shown to go with {in_a_list(failed, 5)}."] if failed else []
        return Section(self.title, tuple(sentences))

    def layout(self, dims: tuple[int, ...]) -> Layout:
        if max(dims) > self.correlations.shape[1]:
            raise InputError("outside was fitted to a map with fewer axes. Call associate with this model.")
        ones, axes = np.ones(len(self.centroids)), np.ones(self.centroids.shape[1])
        means = self.centroids.to_numpy()
        points = Points(self.centroids.index, means, ones, (means**2).sum(axis=1), axes).as_supplementary()
        layers = arrow_layer("Outside variables", self.correlations, True)
        layers += centroid_layer("Outside categories", points, len(dims) == 1)
        layers = [replace(layer, is_overlay=True) for layer in layers]
        if self.table["p"].notna().any():
            layers = with_term_verdicts(layers, dict((self.table["p"] <= LEVEL).items()))
        weak = self.table.index[self.table["p"] > LEVEL]
        remark = Message.of("No better than chance on {} (p > {}): {}.", _plane(self.axes), LEVEL, listed(weak))
        return Layout(layers, [remark] if len(weak) else [])


def fit_outside(
    table: pd.DataFrame, coordinates: Matrix, masses: Vector, axes: list[int], design: Design, resampling: Resampling
) -> OutsideFit:
    """Fit each variable of the table to the rows' coordinates on these axes, and test it."""
    parts = []
    with own_threads():
        for rows, names in _by_gaps(table, masses > 0):
            variables, shares = Variables.of(table.iloc[rows][names]), masses[rows] / masses[rows].sum()
            allowed = Permutations.of(resampling, design.take(rows), len(table), rows)
            parts.append(_fit_variables(variables, coordinates[rows], shares, axes, allowed))
    fits, directions, correlations, centroids, sizes = (pd.concat(tables) for tables in zip(*parts, strict=True))
    count = len(allowed)
    fits, caution = fits.loc[table.columns], "A p holds only for a variable that took no part in the map."
    opening = Message.of(
        "r squared is on {}. {} {}", _plane(axes), independence("each variable", design, count), caution
    )
    sentences: list[Words] = [opening, *level_sentences(fits, design, count)]
    if len(gapped := table.columns[table[masses > 0].isna().any()]):
        sentences.append(f"Fitted on the rows that have a value: {listed(gapped)}.")
    fits = with_levels(fits[["r_squared", "p", "level"]], design)
    return OutsideFit(fits, directions, correlations, centroids, sizes, axes, tuple(sentences))


def _plane(axes: list[int]) -> Message:
    return joined(" and ", map(axis_name, axes))


def _by_gaps(table: pd.DataFrame, has_mass: Mask) -> Iterator[tuple[Codes, list[Any]]]:
    """Group the variables by the rows that have them, and give each group's rows and names."""
    has, groups = table.notna().to_numpy() & has_mass[:, None], dict[bytes, list[int]]()
    for at in range(table.shape[1]):
        groups.setdefault(has[:, at].tobytes(), []).append(at)
    for columns in groups.values():
        if len(rows := np.flatnonzero(has[:, columns[0]])) < 4:
            raise InputError(
                f"{listed(table.columns[columns])} has a value on {counted(len(rows), 'row')} of the map, and a fit "
                "needs at least 4. Leave it out."
            )
        yield rows, list(table.columns[columns])


def _fit_variables(
    variables: Variables, coordinates: Matrix, shares: Vector, axes: list[int], permutations: Permutations
) -> tuple[Any, ...]:
    """Give the tables of an `OutsideFit` for variables that all these rows have.

    With S the axes as uncorrelated scores of variance 1, a number x has r² = |S'Dx|² / var(x). A factor has the sum of
    share * |centroid|² over its categories, divided by the variance of the rows on the axes.
    """
    encoding = variables.encoding
    numbers, members = np.hsplit(variables.values, [len(encoding.numeric)])
    numbers = numbers - numbers[0]
    numbers = ratio(numbers - shares @ numbers, np.sqrt(shares @ (numbers - shares @ numbers) ** 2))
    centred = coordinates - shares @ coordinates
    plane = Regressors.of(centred[:, axes], shares)
    weighted = np.column_stack([shares, plane.scores * shares[:, None]])
    columns = np.hstack([numbers, numbers**2, members]).T
    factors = (encoding.sources[encoding.is_level, None] == encoding.categorical).astype(np.float64)
    to_principal = plane.correlations * plane.deviations

    def r_squared(columns: Matrix, weighted: Matrix, drawn: Codes) -> Matrix:
        # Moving the map under the variables is the same as permuting these, and far less to move.
        moved = np.empty((len(weighted), len(drawn), weighted.shape[1]))
        moved[drawn, np.arange(len(drawn))[:, None]] = weighted
        sums = (columns @ moved.reshape(len(weighted), -1)).reshape(len(columns), *moved.shape[1:])
        first, second, levels = np.split(sums, [numbers.shape[1], 2 * numbers.shape[1]])
        of_numbers = ratio((first[..., 1:] ** 2).sum(axis=2), second[..., 0] - first[..., 0] ** 2)
        between = ((levels[..., 1:] @ to_principal) ** 2).sum(axis=2) / levels[..., 0]
        return np.vstack([of_numbers, ratio(factors.T @ between, (plane.deviations**2).sum())]).T

    [observed] = r_squared(columns, weighted, np.arange(len(shares))[None])
    design, cells = permutations.design, max(columns.shape) * weighted.shape[1]
    if design.clusters is None:
        null = permutations.null(partial(r_squared, columns, weighted), cells)
    else:
        clusters = group_means(columns.T, shares, design.units).T, design.by_unit() @ weighted
        null = permutations.of_clusters().null(partial(r_squared, *clusters), cells)
    order = np.concatenate([encoding.numeric, encoding.categorical])
    fits = term_levels(variables, permutations).iloc[order].assign(r_squared=observed, p=p_values(observed, null, TIED))
    for at in np.flatnonzero(fits["level"] == WITHIN):
        axes_as_used = plane.scores if at < numbers.shape[1] else centred[:, axes]
        own = variables.values[:, encoding.sources == order[at]]
        fits.iloc[at, -1] = _p_within(own, axes_as_used, shares, permutations)
    fits["p"] = fits["p"].where(fits["obstacle"] == "")
    numeric, slopes = fits.index[: numbers.shape[1]], numbers.T @ weighted[:, 1:] @ plane.coefficients.T
    directions = ratio(slopes, np.linalg.norm(slopes, axis=1, keepdims=True))
    levels = encoding.labels[encoding.is_level] if encoding.variables else category_index([], [])
    return (
        fits,
        pd.DataFrame(directions, numeric, axis_names(centred.shape[1])[axes]),
        by_axis(ratio((numbers.T * shares) @ centred, np.sqrt(shares @ centred**2)), numeric),
        by_axis((members.T * shares) @ coordinates / (shares @ members)[:, None], levels),
        pd.Series(np.count_nonzero(members, axis=0), levels, name="rows"),
    )


def _p_within(columns: Matrix, axes: Matrix, shares: Vector, permutations: Permutations) -> float:
    """Test a variable within clusters, by the inertia |Q'D diag(s) Y|² under random signs s, one for each cluster.

    Q holds the scores of its columns less their clusters' means, and Y the rows on the axes.
    """
    design = permutations.design
    deviations = deviations_within(Regressors.of(columns, shares).standardized, shares, design.units)
    scores, standard = Regressors.of(deviations, shares).scores, ratio(axes, np.sqrt(shares @ (axes**2).sum(axis=1)))
    sums = np.hstack([design.by_unit(shares * axis) @ scores for axis in standard.T])
    null = permutations.null_of_signs(lambda signs: ((signs @ sums) ** 2).sum(axis=1), max(sums.shape))
    return float(p_values((sums.sum(axis=0) ** 2).sum(), null, TIED))
