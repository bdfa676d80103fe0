"""The slides of segments and of waves."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ordinate.messages import counted
from ordinate.methods.segments import Segments
from ordinate.ordination.tracks import LEVEL
from ordinate.sharing import may_share
from ordinate.show.draw.deck import Row, Slide
from ordinate.show.draw.lettering import Paragraph
from ordinate.show.draw.styles import PALETTE
from ordinate.show.profile_sections import profile_sections, segment_title, titles_with_shares
from ordinate.show.summary import cell_text, label_text, shortened
from ordinate.show.tracker import Tracker
from ordinate.study.findings import Findings
from ordinate.study.slides.words import CHANCE_HEADINGS, bullets, chance_cells, chance_colour, in_words, sentences_of

_TRAITS, _EXTRA_TRAITS, _MOVES = 8, 3, 8


def segment_sizes(segments: Segments) -> Slide:
    found, overview = segments.segmentation_, segments.sections()[0]
    assert overview.table is not None
    rows = [
        Row(
            (segment_title(label), f"{share:.0%}", f"{size:,.0f}", verdict.capitalize()),
            share / found.shares.max(),
            colour=PALETTE[at % len(PALETTE)],
        )
        for at, (label, share, size, verdict) in enumerate(
            zip(found.labels, found.shares, found.sizes, overview.table["verdict"], strict=True)
        )
    ]
    titles = [titles_with_shares(found)[at] for at in np.argsort(-found.shares, kind="stable")]
    return Slide(
        f"There are {len(rows)} segments: {in_words(titles)}",
        headings=("", "Share", "Base", "Stability"),
        rows=rows,
        footnote=[
            "Any data can be cut into segments. A firm one is found again when the data are resampled, and an "
            "unstable one is not to be trusted."
        ],
    )


def segment_profiles(study: Findings, segments: Segments) -> Iterator[Slide]:
    found, fit = segments.segmentation_, study.model.ordination_
    assert found.profile is not None
    extra = fit.tables.get("supplementary_variables", pd.DataFrame()).index
    is_extra, codebook = found.profile.index.get_level_values(1).isin(extra), fit.projection.encoding.codebook
    for at, (label, title) in enumerate(zip(found.labels, titles_with_shares(found), strict=True)):
        if not may_share("figures", found.sizes[at], not fit.has_individuals):
            yield Slide(f"{title} is too small to describe", [Paragraph("Its figures would give away its members'.")])
            continue
        traits: list[tuple[object, float, float, bool]] = []
        for part, most in ((found.profile[~is_extra], _TRAITS), (found.profile[is_extra], _EXTRA_TRAITS)):
            tables = (one.table for one in profile_sections(part, {label: title}, codebook) if one.table is not None)
            ranked = [
                (abs(row["test value"]), (name, row.iloc[0], row.iloc[1], "index" in table))
                for table in tables
                for name, row in table.iterrows()
            ]
            traits += [trait for _, trait in sorted(ranked, key=lambda pair: -pair[0])[:most]]
        yield _profile(title, traits, found.sizes[at], PALETTE[at % len(PALETTE)])


def _profile(title: str, traits: list[tuple[object, float, float, bool]], base: float, colour: str) -> Slide:
    """Each trait is its label, its figure here and overall, and whether these are percentages."""
    if not traits:
        return Slide(f"{title} is close to the average", [Paragraph("Nothing sets it apart by more than chance.")])
    rows, largest_share = [], max((max(pair) for _, *pair, is_share in traits if is_share), default=0)
    for label, here, overall, is_share in traits:
        digits = max((1 if is_share else 2) - math.floor(math.log10(max(abs(here), abs(overall)))), 0)
        cells = (f"{value:z,.{digits}f}{'%' * is_share}" for value in (here, overall))
        whole = largest_share if is_share else max(here, overall)
        bars = (here / whole, overall / whole) if min(here, overall) >= 0 else (None, None)
        rows.append(Row((label_text(label), *cells), *bars, colour))
    label, here, overall, is_share = next((one for one in traits if one[1] > one[2] or not one[3]), traits[0])
    says_its_end = isinstance(label, tuple) and label[-1] and (here > overall or not is_share)
    way = "" if says_its_end else ("low ", "high ")[int(here > overall)]
    means = " A figure with no % is a mean, and its bars have a scale of their own." * any(not one[3] for one in traits)
    return Slide(
        f"{title} stands out for {way}'{shortened(label_text(label))}'",
        headings=("What sets it apart", "This segment", "Overall"),
        rows=rows,
        footnote=[f"Base: {base:,.0f}. The thin grey bar is the overall figure.{means}"],
    )


def wave_slides(study: Findings, tracker: Tracker) -> Iterator[Slide]:
    """Give a slide on all the waves, and one on each step to the next."""
    tracks, waves, bases = tracker.tracks, [label_text(wave) for wave in tracker.waves.index], tracker.waves["base"]
    codebook = tracker.codebook
    names = [label_text(codebook.title(label) if isinstance(label, tuple) else label) for label in tracker.labels]
    verdict, *stories = tracker.sections()[0].sentences
    counts = [
        str(real.sum()) if np.isfinite(p_values).any() else "Not tested"
        for real, p_values in zip(tracks.is_real.T, tracks.p_values.T, strict=True)
    ]
    yield Slide(
        f"Over {len(waves)} waves, {_who_moved(names, tracks.p_values)}",
        [Paragraph(sentence) for sentence in sentences_of(study, [verdict])],
        headings=("Wave", "Base", "Moves that are more than chance"),
        rows=[Row((wave, cell_text(base, ""), n)) for wave, base, n in zip(waves, bases, ["-", *counts], strict=True)],
    )
    for step, (p_values, distances) in enumerate(zip(tracks.p_values.T, tracks.distances.T, strict=True)):
        told = (
            story
            for run, story in zip(tracks.runs, stories[: len(tracker.changes)], strict=False)
            if run.start <= step < run.end
        )
        clearest = [at for at in np.lexsort([-distances, p_values]) if np.isfinite(distances[at])]
        shown = clearest[: max(_MOVES, int(tracks.is_real[:, step].sum()))]
        longest = distances[shown].max(initial=0) or 1
        more = f" These are the clearest {len(shown)} of {counted(len(clearest), 'move')}." * (shown != clearest)
        yield Slide(
            f"From {waves[step]} to {waves[step + 1]}, {_who_moved(names, p_values[:, None])}",
            bullets(sentences_of(study, told)),
            headings=("", *CHANCE_HEADINGS, "Distance"),
            rows=[
                Row(
                    (names[at], *chance_cells(p_values[at], LEVEL), f"{distances[at]:.2f}"),
                    distances[at] / longest,
                    colour=chance_colour(p_values[at], LEVEL),
                )
                for at in shown
            ],
            footnote=[
                f"Bases: {bases.iloc[step]:,.0f} and {bases.iloc[step + 1]:,.0f}. The distance is that on the map, "
                f"and the p-values allow for the number of moves.{more}"
            ],
        )


def _who_moved(names: list[str], p_values: np.ndarray) -> str:
    if np.isnan(p_values).all():
        return "no move could be tested"
    least = np.nan_to_num(p_values, nan=1).min(axis=1)
    movers = [shortened(names[at]) for at in np.argsort(least, kind="stable") if least[at] <= LEVEL]
    return f"{in_words(movers)} moved by more than chance" if movers else "no move is shown to be more than chance"
