"""A tracker: one pass over the rows places the followed points in each wave, on the axes of all waves together."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ordinate.data.categories import MISSING, NOT_TICKED
from ordinate.data.design import Design
from ordinate.data.frames import Labels
from ordinate.linalg.arrays import Codes, Matrix
from ordinate.linalg.tables import membership
from ordinate.messages import InputError, Message, Notice, Private, counted, listed, named, quoted, warn
from ordinate.methods.method import Method
from ordinate.methods.segments import Segments
from ordinate.ordination.tracks import Run, Tracks
from ordinate.reading import limits
from ordinate.resample.moves import EVERYONE, Sample, tracked
from ordinate.sharing import may_share
from ordinate.show.report.tracker import TOLD_RUNS, Change, Tracker, as_integers_if_whole
from ordinate.study.table.columns import Columns
from ordinate.study.table.crossing import merged
from ordinate.study.table.records import Data
from ordinate.study.tracking.followed import Batch, Followed, Groups, TableRows
from ordinate.study.tracking.wave_order import in_order

_MOST_WAVES = 500
_SURELY_SEEN = 10
"""An answer that so many of a wave are expected to give is not absent from it by chance."""
_NAMED_EACH_WAY = 2
_LEAST_PULL = 1 / 3
"""A trait is named if it does this much of what the strongest does to move a point."""


def require_waves(columns: Columns) -> None:
    """Refuse a column that cannot hold waves, before anything is fitted."""
    if columns.waves:
        count, name = columns.tallies[columns.waves].variety[0], quoted(columns.waves)
        remedy = Message.of("Give {option:by} a column of waves, such as the year or the quarter.")
        limits.within(count, _MOST_WAVES, f"There are at least {{}} waves in {name}", remedy)
        _require_two(count, name)


def _require_two(count: int, name: str) -> None:
    if count < 2:
        raise InputError.of(
            "{option:by} compares waves of several rows each, but column {} has {}. Add a wave, or drop the option.",
            name,
            "only one" if count else "none",
        )


def tracker_of(model: Method, data: Data, columns: Columns, segments: Segments | None, sees_names: bool) -> Tracker:
    plan, fit, name = columns.plan, model.ordination_, columns.waves or ""
    followed: Followed = (
        TableRows(model, columns.cells, columns)
        if columns.cells
        else Groups(model, data, segments, plan.weight_type == "frequency")
    )
    counts = columns.one(plan.counts)
    are_amounts = bool(counts and (not columns.tallies[counts].whole or columns.tallies[counts].units - {""}))
    totals = _Totals(followed, model.empty_map(plan.dims or (1, 2)).shown_axes, are_amounts)
    sums = merged(totals.sums())
    order, reason = in_order(totals.compared(name), totals.dtype)
    sums = sums[sums.index.isin(order, level="wave")].rename(
        index={code: at for at, code in enumerate(order)}, level="wave"
    )
    tracks = tracked(sums, (totals.points, len(order)), fit.projection.deviations, totals.axes)
    if is_untested := are_amounts and not columns.clusters:
        tracks = replace(tracks, p_values=np.full_like(tracks.p_values, np.nan))
    sizes = pd.DataFrame(
        {"base": as_integers_if_whole(totals.bases[order]), "weight": totals.weights[order]},
        totals.dtype.categories[order],
    )
    totals.warn_of_absent_traits(tracks, order)
    changes = [totals.changes(tracks, run, order) for run in tracks.runs[:TOLD_RUNS]]
    if "everyone" not in followed.sources:
        tracks = tracks.of_points(slice(EVERYONE + 1, None))
    is_indicator = fit.details.get("method") == "indicator"
    return Tracker(
        tracks.only(may_share("figures", tracks.bases, sees_names)),
        followed.sources,
        sizes.rename_axis("wave").drop(columns=[] if columns.weight or are_amounts else ["weight"]),
        changes,
        followed.whole,
        Message.of("The waves of {} are in the order of {}.", quoted(name), reason),
        _assumption(columns, counts, is_untested),
        fit.projection.encoding.codebook,
        1 / fit.projection.deviations if is_indicator else 1.0,
    )


def _assumption(columns: Columns, counts: str | None, is_untested: bool) -> Message:
    if is_untested:
        template = (
            "{} holds amounts, which show no sampling error. To test the moves, name who gave them in {option:cluster}."
        )
        return Message.of(template, quoted(counts))
    within = f", within {quoted(columns.strata)}" if columns.strata else ""
    if columns.clusters:
        return Message.of("The test takes each {} to be independent of the others{}.", quoted(columns.clusters), within)
    unit = f"all that {quoted(counts)} counts" if counts else "the rows"
    template = "The test takes {} to be independent{}. For a panel or a clustered sample, use {option:cluster}."
    return Message.of(template, unit, within)


class _Totals:
    """What is added up in the pass over the rows. Waves have the codes of their column here."""

    dtype: pd.CategoricalDtype

    def __init__(self, followed: Followed, axes: list[int], are_amounts: bool) -> None:
        self.followed, self.axes, self.are_amounts = followed, axes, are_amounts
        self.points = sum(map(len, followed.sources.values())) + ("everyone" not in followed.sources)
        self.seen: dict[int, None] = {}
        self.traits: sparse.csr_array | None = None
        """For each point in each wave, the sums of its traits and then of its rows' weights."""
        # The last entry is for the rows that have no wave, whose code is -1.
        self.bases, self.weights = np.zeros(_MOST_WAVES + 2), np.zeros(_MOST_WAVES + 2)

    def sums(self) -> Iterator[pd.DataFrame]:
        for batch in self.followed.batches():
            sample = self._sample(batch)
            waves, weights = sample.design["wave"].to_numpy(), sample.weights * sample.repeats
            self.seen |= dict.fromkeys(pd.unique(waves).tolist())
            np.add.at(self.bases, waves, sample.repeats)
            np.add.at(self.weights, waves, weights)
            for seen in batch.sightings:
                cells = self._cell(seen.points, waves[seen.rows])
                summing = membership(cells, weights[seen.rows], int(self._cell(self.points, -1))).tocsr()
                traits = sparse.hstack([summing @ seen.traits, sparse.csr_array(summing.sum(axis=1)[:, None])], "csr")
                self.traits = traits if self.traits is None else self.traits + traits
                yield sample.sums(seen.rows, seen.points, seen.parts, self.axes)

    def _cell(self, point: Matrix | int, wave: Matrix | int) -> Matrix:
        return np.asarray(point * (len(self.dtype.categories) + 1) + wave + 1)

    def _sample(self, batch: Batch) -> Sample:
        rows = batch.rows
        waves, ones = rows.waves.where(rows.waves != NOT_TICKED), np.ones(len(rows.waves))
        self.dtype = waves.dtype
        Design.of(Labels(waves.index, True), rows.clusters, rows.strata)  # It refuses a gap in either.
        design = {"wave": waves.array.codes.astype(np.intp), "stratum": 0 if rows.strata is None else rows.strata.array}
        design |= {} if rows.clusters is None else {"cluster": rows.clusters.array}
        weights = ones if rows.weights is None else np.asarray(rows.weights, float)
        repeats = ones if batch.repeats is None else batch.repeats
        if self.are_amounts:
            weights, repeats = weights * repeats, ones
        return Sample(pd.DataFrame(design), weights, repeats)

    def compared(self, column: str) -> list[int]:
        """The waves to compare, as they first occur. One with a single row is a slip, or else that row's own name."""
        waves = [code for code in self.seen if code >= 0]
        kept = [code for code in waves if may_share("name", self.bases[code], False)]
        _require_two(len(kept), quoted(column))
        if self.bases[-1]:
            template = "There is a gap in {} for {}. Such rows help to make the axes, but are in no wave."
            warn(Notice.of("no_wave", template, quoted(column), counted(self.bases[-1], "row"), warns=True))
        if lone := self.dtype.categories[sorted({*waves} - {*kept})].tolist():
            template = "Did not compare {} of a single row{}."
            warn(Notice.of("lone_wave", template, counted(len(lone), "wave"), Private(f": {listed(lone)}"), warns=True))
        return kept

    def _means(self, points: Codes | int, wave: int, mass: float) -> Matrix:
        assert self.traits is not None
        sums = self.traits[np.atleast_1d(self._cell(points, wave))].sum(axis=0)
        return self.followed.means(sums[:-1], mass, sums[-1], self.weights[wave])

    def warn_of_absent_traits(self, tracks: Tracks, order: list[int]) -> None:
        """A question that a wave did not ask moves every point, and no test can tell that from a change of mind."""
        followed, points = self.followed, np.arange(self.points)
        means = np.array([self._means(points, wave, tracks.masses[:, at].sum())[0] for at, wave in enumerate(order)])
        is_gap = np.array([isinstance(label, tuple) and label[-1] == MISSING for label in followed.traits])
        is_usual = np.outer(self.bases[order], means.mean(axis=0)) >= _SURELY_SEEN
        is_absent = np.isnan(means) | ((means == 0) & is_usual & followed.is_share & ~is_gap)
        if is_absent.any():
            template = (
                "No one has {} in the wave {}, unlike in others. If the question changed, that makes moves which are "
                "no change of mind: leave it out with {option:exclude}, or show it as {option:supplementary}."
            )
            traits = [
                label[0] if isinstance(label, tuple) and label[-1] == "" else label
                for label in followed.traits[is_absent.any(axis=0)]
            ]
            waves = self.dtype.categories[order][is_absent.any(axis=1)].tolist()
            warn(Notice.of("not_in_wave", template, named(traits, 5), listed(waves, 3), warns=True))

    def changes(self, tracks: Tracks, run: Run, order: list[int]) -> list[Change]:
        """Find the traits that did most to make a move. Each truly rose if it lies ahead, or fell if it lies behind."""
        followed = self.followed
        before, after = (self._means(run.point, order[at], tracks.masses[run.point, at]) for at in (run.start, run.end))
        rises = after[0] - before[0]
        pulls = np.nan_to_num(rises * (followed.directions[:, tracks.axes] @ tracks.shift(run)))
        pulls *= (np.sign(after - before) == np.sign(rises)).all(axis=0)
        ranked = [at for at in np.argsort(-pulls, kind="stable").tolist() if pulls[at] > 0]
        is_strong = pulls >= _LEAST_PULL * pulls.max()
        ahead = [at for at in ranked if rises[at] > 0 or not followed.is_share[at]]
        ahead = [at for at in ahead[:_NAMED_EACH_WAY] if is_strong[at] or at == ahead[0]]
        # Of a question with two answers, the fall of one only repeats the rise of the other.
        is_pair = np.bincount(followed.variables)[followed.variables] == 2
        is_told = is_pair & np.isin(followed.variables, followed.variables[ahead])
        behind = [at for at in ranked if rises[at] < 0 and followed.is_share[at] and is_strong[at] and not is_told[at]]
        return [
            Change(followed.traits[at], before[0, at], after[0, at], bool(followed.is_share[at]))
            for at in (*ahead, *behind[:_NAMED_EACH_WAY])
        ]
