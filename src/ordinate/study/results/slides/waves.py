"""The slides of a tracker's waves."""

from collections.abc import Iterator

import numpy as np

from ordinate.linalg.arrays import Matrix
from ordinate.ordination.tracks import LEVEL
from ordinate.show.powerpoint.deck import Row, Slide
from ordinate.show.powerpoint.lettering import Paragraph
from ordinate.show.report.tracker import Tracker
from ordinate.show.shortening import shortened
from ordinate.show.summary import label_text
from ordinate.study.results.findings import Findings
from ordinate.study.results.slides.words import (
    CHANCE_HEADINGS,
    bullets,
    chance_cells,
    chance_colour,
    in_words,
    sentences_of,
)

_MOVES = 8


def wave_slides(study: Findings, tracker: Tracker) -> Iterator[Slide]:
    """Give a slide on all the waves, and one on each step to the next."""
    tracks, waves, bases = tracker.tracks, [label_text(wave) for wave in tracker.waves.index], tracker.waves["base"]
    names, told = tracker.names, list(zip(tracks.runs, tracker.changes, strict=False))
    counts = [
        str(real.sum()) if np.isfinite(p_values).any() else "Not tested"
        for real, p_values in zip(tracks.is_real.T, tracks.p_values.T, strict=True)
    ]
    yield Slide(
        f"Over {len(waves)} waves, {_who_moved(names, tracks.p_values)}",
        [Paragraph(sentence) for sentence in sentences_of(study, [tracker.verdict()])],
        headings=("Wave", "Base", "Moves that are more than chance"),
        rows=[Row((wave, f"{base:,.0f}", n)) for wave, base, n in zip(waves, bases, ["-", *counts], strict=True)],
        footnote=sentences_of(study, [tracker.assumption]),
    )
    longest = np.nan_to_num(tracks.distances).max() or 1
    for step, (p_values, distances) in enumerate(zip(tracks.p_values.T, tracks.distances.T, strict=True)):
        clearest = [at for at in np.lexsort([-distances, p_values]) if np.isfinite(distances[at])]
        shown = clearest[: max(_MOVES, int(tracks.is_real[:, step].sum()))]
        rows = [
            Row(
                (names[at], *chance_cells(p_values[at], LEVEL), f"{distances[at]:.2f}"),
                distances[at] / longest,
                colour=chance_colour(p_values[at], LEVEL),
            )
            for at in shown
        ]
        notes = [
            f"Bases: {bases.iloc[step]:,.0f} and {bases.iloc[step + 1]:,.0f}.",
            "The distance is that on the map, and the p-values allow for the number of moves.",
            *[f"These are the clearest {len(shown)} of {len(clearest):,} moves."] * (shown != clearest),
        ]
        stories = (tracker.story(run, changes) for run, changes in told if run.start <= step < run.end)
        yield Slide(
            f"From {waves[step]} to {waves[step + 1]}, {_who_moved(names, p_values[:, None])}",
            bullets(sentences_of(study, stories)),
            headings=("", *CHANCE_HEADINGS, "Distance"),
            rows=rows,
            footnote=notes,
        )


def _who_moved(names: list[str], p_values: Matrix) -> str:
    if np.isnan(p_values).all():
        return "no move could be tested"
    least = np.nan_to_num(p_values, nan=1).min(axis=1)
    movers = [shortened(names[at]) for at in np.argsort(least, kind="stable") if least[at] <= LEVEL]
    return f"{in_words(movers)} moved by more than chance" if movers else "no move is shown to be more than chance"
