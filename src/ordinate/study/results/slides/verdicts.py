"""A slide for each test."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ordinate.linalg.arrays import Vector
from ordinate.messages import Words
from ordinate.ordination.points import axis_title
from ordinate.ordination.tracks import LEVEL
from ordinate.resample.significance import PermutationTest
from ordinate.show.checks import AxisStability, AxisTests
from ordinate.show.maps.map import Map
from ordinate.show.powerpoint.deck import Row, Slide
from ordinate.show.powerpoint.lettering import Paragraph
from ordinate.show.regions import Bootstrap, PointTests
from ordinate.show.sections import shown_percentages
from ordinate.show.shortening import shortened
from ordinate.show.summary import Section, label_text
from ordinate.study.results.findings import Findings
from ordinate.study.results.slides.words import (
    CHANCE_HEADINGS,
    bullets,
    chance_cells,
    chance_colour,
    in_words,
    sentences_of,
)

_CLAIMS = {
    "term": ("adds to the earlier variables", "add to the earlier variables"),
    "margin": ("matters when all else is allowed for", "matter when all else is allowed for"),
    "outside": ("goes with the map", "go with the map"),
    "spread": ("has groups that differ in spread", "have groups that differ in spread"),
}


def verdict_slides(study: Findings, picture: Map | None) -> Iterator[Slide]:
    for section in study.verdict:
        yield Slide(classes_title(section), bullets(sentences_of(study, section.sentences)))
    for by, test in study.tests.items():
        if len(test.p_values):
            yield _axes(study, test) if by == "axis" else _constraints(study, by, test)
    if study.spread and study.spread.verdicts:
        yield _spread(study, study.spread.verdicts)
    if study.outside:
        table = study.outside.table.sort_values("r_squared", ascending=False, kind="stable")
        names, p_values = _names(study, table.index), table["p"].to_numpy()
        title, shares = _claim("outside", names, p_values, LEVEL), table["r_squared"].to_numpy()
        yield _tested(study, title, names, "Fit (r squared)", shares, p_values, LEVEL, study.outside.sentences)
    if study.regions and picture:
        yield _stability(study, study.regions, picture)


def classes_title(verdict: Section) -> str:
    return f"The map {'is not shown to tell' if verdict.is_failure else 'tells'} the classes apart better than guessing"


def _axes(study: Findings, test: PermutationTest) -> Slide:
    [section], description = test.sections(), study.model.description()
    assert isinstance(section, AxisTests)
    if np.isnan(test.p_values).all():
        return Slide("The dimensions could not be tested", bullets(sentences_of(study, test.sentences)))
    count = len(test.p_values)
    title = sentences_of(study, section.conclusions())[0].rstrip(".")
    names = list(map(axis_title, range(count)))
    shares = shown_percentages(study.model.ordination_, description.shares)[:count] / 100
    return _tested(study, title, names, "Share", shares, test.p_values, test.level, test.sentences)


def _constraints(study: Findings, by: str, test: PermutationTest) -> Slide:
    names, shares = _names(study, test.table.index), test.eigenvalues / study.model.ordination_.total
    title = model_title(study, test) if by == "model" else _claim(by, names, test.p_values, test.level)
    names = ["All variables"] if by == "model" and len(names) == 1 else names
    return _tested(study, title, names, "Share explained", shares, test.p_values, test.level, test.sentences)


def model_title(study: Findings, test: PermutationTest) -> str:
    p_value, share = test.p_values[0], study.model.ordination_.figures["r_squared"]
    verdict = "could not be tested" if np.isnan(p_value) else "is not shown to be more than chance"
    verdict = "is more than chance" if p_value <= test.level else verdict
    return f"The variables explain {share:.1%} of the variation, which {verdict}"


def _spread(study: Findings, verdicts: Iterable[Words]) -> Slide:
    tests = study.dispersions
    names, p_values = _names(study, tests), np.array([test.table["p"].item() for test in tests.values()])
    groups = [
        (label_text((name, group)), distance, p_value)
        for name, p_value, test in zip(names, p_values, tests.values(), strict=True)
        for group, distance in test.groups["mean distance"].dropna().items()
    ]
    widest = max((distance for _, distance, _ in groups), default=0) or 1
    return Slide(
        _claim("spread", names, p_values, LEVEL),
        bullets(sentences_of(study, verdicts)),
        headings=("", "Spread"),
        rows=[Row((name, f"{far:#.3g}"), far / widest, colour=chance_colour(p, LEVEL)) for name, far, p in groups],
        footnote=["A group's spread is the mean distance of its members from its centre."] * bool(groups),
    )


def _names(study: Findings, labels: Iterable[object]) -> list[str]:
    codebook = study.model.ordination_.projection.encoding.codebook
    return [label_text(codebook.title(label)) for label in labels]


def _claim(kind: str, names: Sequence[str], p_values: Vector, level: float) -> str:
    singular, plural = _CLAIMS[kind]
    if np.isnan(p_values).all():
        return f"It could not be tested which variables {plural}"
    real = [shortened(name) for name, p_value in zip(names, p_values, strict=True) if p_value <= level]
    if not real:
        return f"No variable is shown to {plural}"
    return f"{in_words(real)} {singular if len(real) == 1 else plural}"


def _tested(
    study: Findings,
    title: str,
    names: Sequence[str],
    heading: str,
    shares: Vector,
    p_values: Vector,
    level: float,
    remarks: Iterable[Words],
) -> Slide:
    """Lay out a table of things that were tested, each with its p-value and a bar for its share."""
    bars = np.nan_to_num(shares).clip(0)
    bars /= max(bars.max(), 0.25) if len(bars) > 1 else 1
    rows = [
        Row(
            (name, *chance_cells(p_value, level), "-" if np.isnan(share) else f"{share:z.1%}"),
            bar,
            colour=chance_colour(p_value, level),
        )
        for name, share, bar, p_value in zip(names, shares, bars, p_values, strict=True)
    ]
    text = f"The p-value is how often chance alone would give a result this strong. The limit here is {level:g}."
    headings = ("", *CHANCE_HEADINGS, heading)
    return Slide(title, [Paragraph(text)], headings=headings, rows=rows, footnote=sentences_of(study, remarks))


def _stability(study: Findings, regions: Bootstrap, picture: Map) -> Slide:
    axes, *others = regions.sections()
    assert isinstance(axes, AxisStability)
    conclusions = list(axes.conclusions(picture.shown_axes))
    title = conclusions[-1].removesuffix(".").partition(":")[0]
    text = [sentence for sentence in conclusions if sentence != f"{title}."]
    sides = {layer.source: layer.title for layer in picture.layers}
    for section in others:
        if isinstance(section, PointTests) and section.side in sides:
            text += [f"{sides[section.side]}: {one}" for one in sentences_of(study, section.sentences[:1])]
    cosines = enumerate(axes.cosines)
    return Slide(
        title,
        bullets(text),
        headings=("", "Stability"),
        rows=[Row((axis_title(axis), f"{cosine:.2f}"), cosine) for axis, cosine in cosines],
        footnote=sentences_of(study, axes.sentences),
    )
