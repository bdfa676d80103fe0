"""A slide for each test."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ordinate.linalg.arrays import Vector
from ordinate.messages import Words
from ordinate.ordination.points import axis_title
from ordinate.ordination.tracks import LEVEL
from ordinate.resample.significance import PermutationTest
from ordinate.show.checks import AxisStability, AxisTests
from ordinate.show.draw.deck import Row, Slide
from ordinate.show.regions import Bootstrap
from ordinate.show.sections import shown_percentages
from ordinate.show.summary import label_text, shortened
from ordinate.study.findings import Findings
from ordinate.study.slides.words import CHANCE_HEADINGS, bullets, chance_cells, chance_colour, in_words, sentences_of

_CLAIMS = {
    "term": ("adds to the variables before it", "add to the variables before them"),
    "margin": ("matters when all else is allowed for", "matter when all else is allowed for"),
    "outside": ("goes with the map", "go with the map"),
    "spread": ("has groups that differ in spread", "have groups that differ in spread"),
}


def verdict_slides(study: Findings, drawn: list[int]) -> Iterator[Slide]:
    for section in study.verdict:
        yield Slide(section.heading, bullets(sentences_of(study, section.sentences)))
    for by, test in study.tests.items():
        yield _axes(study, test) if by == "axis" else _constraints(study, by, test)
    if study.spread and study.spread.verdicts:
        p_values = np.array([test.table["p"].item() for test in study.dispersions.values()])
        title = _claim("spread", _names(study, study.dispersions), p_values, LEVEL)
        yield Slide(title, bullets(sentences_of(study, study.spread.verdicts)))
    if study.outside:
        table = study.outside.table.sort_values("r_squared", ascending=False, kind="stable")
        names, p_values = _names(study, table.index), table["p"].to_numpy()
        title, shares = _claim("outside", names, p_values, LEVEL), table["r_squared"].to_numpy()
        yield _tested(study, title, names, "Fit (r squared)", shares, p_values, LEVEL, study.outside.sentences)
    if study.regions:
        yield _stability(study, study.regions, drawn)


def _axes(study: Findings, test: PermutationTest) -> Slide:
    [section], description = test.sections(), study.model.description()
    assert isinstance(section, AxisTests)
    if np.isnan(test.p_values).all():
        return Slide("The dimensions could not be tested", bullets(sentences_of(study, test.sentences)))
    count = len(test.p_values)
    title, names = sentences_of(study, section.conclusions())[0].rstrip("."), list(map(axis_title, range(count)))
    shares = shown_percentages(study.model.ordination_, description.shares)[:count] / 100
    return _tested(study, title, names, "Share", shares, test.p_values, test.level, test.sentences)


def _constraints(study: Findings, by: str, test: PermutationTest) -> Slide:
    names, shares = _names(study, test.table.index), test.eigenvalues / study.model.ordination_.total
    if by != "model":
        title = _claim(by, names, test.p_values, test.level)
    elif np.isnan(test.p_values).all():
        title = "The variables could not be tested together"
    else:
        explain = "explain" if test.p_values[0] <= test.level else "are not shown to explain"
        title, names = f"Together, the variables {explain} more than chance would", ["All variables", *names[1:]]
    return _tested(study, title, names, "Share explained", shares, test.p_values, test.level, test.sentences)


def _names(study: Findings, labels: Iterable[object]) -> list[str]:
    codebook = study.model.ordination_.projection.encoding.codebook
    return [label_text(codebook.title(label)) for label in labels]


def _claim(kind: str, names: Sequence[str], p_values: Vector, level: float) -> str:
    singular, plural = _CLAIMS[kind]
    if np.isnan(p_values).all():
        return f"It could not be tested which variables {plural}"
    real = [shortened(name) for name, p_value in zip(names, p_values, strict=True) if p_value <= level]
    if not real:
        return f"It is not shown that any variable {singular}"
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
    """A table of things that were tested."""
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
    return Slide(title, headings=("", *CHANCE_HEADINGS, heading), rows=rows, footnote=sentences_of(study, remarks))


def _stability(study: Findings, regions: Bootstrap, drawn: list[int]) -> Slide:
    axes, *others = regions.sections()
    assert isinstance(axes, AxisStability)
    title, *more = (sentence.rstrip(".").partition(":")[0] for sentence in axes.conclusions(drawn))
    text = [*axes.conclusions(drawn)][0 if more else 1 :]
    for side, section in zip(regions.point_sets, others, strict=False):
        text += [f"{side.replace('_', ' ').capitalize()}: {one}" for one in sentences_of(study, section.sentences[:1])]
    cosines = enumerate(axes.cosines)
    return Slide(
        more[0] if more else title,
        bullets(text),
        headings=("", "Stability"),
        rows=[Row((axis_title(axis), f"{cosine:.2f}"), cosine) for axis, cosine in cosines],
        footnote=sentences_of(study, axes.sentences),
    )
