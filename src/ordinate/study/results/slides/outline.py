"""The slides of a study in their order: the finding, the maps, segments, waves, tests, and how it was done."""

from collections.abc import Iterator
from dataclasses import replace

from ordinate.messages import FLAGS
from ordinate.show.maps.map import Map
from ordinate.show.powerpoint.deck import Slide, deck_of
from ordinate.show.powerpoint.lettering import Paragraph
from ordinate.show.powerpoint.template import Template
from ordinate.show.report.readings import reading_guide, readings
from ordinate.study.results.findings import Findings
from ordinate.study.results.slides.segments import segment_slides
from ordinate.study.results.slides.verdicts import classes_title, model_title, verdict_slides
from ordinate.study.results.slides.waves import wave_slides
from ordinate.study.results.slides.words import bullets, in_words, sentences_of

_LONGEST_TITLE = 130
_UNTESTED = "The pattern of the map was not tested against chance."
_OTHER_MAPS = {
    "individuals": "Where the individuals lie on the map",
    "segments": "Where the segments lie on the map",
    "groups": "How much each group of variables has to do with each dimension",
    "partial_points": "Where each group of variables, taken alone, would put the points",
}


def deck(study: Findings, template: Template) -> bytes:
    method = study.model.description().title
    title = study.plan.title or study.name
    subtitle = [method, *filter(None, [study.plan.title and study.name])] if title else []
    return deck_of(template, title or method, subtitle, list(_slides(study)))


def _slides(study: Findings) -> Iterator[Slide]:
    maps = study.maps()
    segments = list(segment_slides(study, study.segments.segmentation_)) if study.segments else []
    waves = list(wave_slides(study, study.tracker)) if study.tracker else []
    leading = [*map(classes_title, study.verdict), *(slide.title for slide in (*waves, *segments))]
    leading += [model_title(study, study.tests["model"])] if "model" in study.tests else []
    yield _finding(study, maps.get("map"), leading)
    yield from (_map(study, name, picture) for name, picture in maps.items() if name != "segments")
    if segments:
        yield from (segments[0], _map(study, "segments", maps["segments"]), *segments[1:])
    yield from waves
    yield from verdict_slides(study, maps.get("map"))
    yield _method(study)


def _finding(study: Findings, picture: Map | None, titles: list[str]) -> Slide:
    """Make the slide of the finding. Its title is the first of `titles`, or else what the map shows most clearly."""
    sections, text = study.headline(FLAGS), list[Paragraph]()
    for section in sections:
        text += [Paragraph(section.heading, is_bold=True)] * (len(sections) > 1)
        text += bullets(map(str, section.sentences))
    is_untested = picture is not None and not (study.tests or study.verdict)
    if not titles and picture:
        titles = [_of_ends(study, picture, "The clearest contrast sets {} against {}")]
    return Slide(titles[0] if titles else "There is no pattern to map", text, footnote=[_UNTESTED] * is_untested)


def _map(study: Findings, name: str, picture: Map) -> Slide:
    general, *guide = reading_guide([picture])
    if name == "map":
        title = _of_ends(study, picture, "The map runs from {} on the left to {} on the right")
    else:
        title = _OTHER_MAPS.get(name, picture.title)
    return Slide(title, picture=picture, guide=[] if name in ("groups", "partial_points") else [*guide, general])


def _of_ends(study: Findings, picture: Map, template: str) -> str:
    """Name what lies at the two ends of the map, with as many names as a title can hold, unless it may be noise."""
    test = study.test
    has_failed = test is not None and (test.p_values[: picture.dims[0]] > test.level).any()
    if has_failed or any(section.is_failure for section in study.sections()):
        return "The pattern on the map is not shown to be more than chance"
    # The groups that only colour a map, and outside variables, did not make it.
    has_own_means = bool(study.verdict) or study.model.has_constraints
    layers = [one for one in picture.layers if not one.is_supplementary and (one.kind != "means" or has_own_means)]
    ends = readings(replace(picture, layers=tuple(layers) or picture.layers))[0].ends
    for most in (2, 1):
        sides = [
            "higher " * (lead == "higher") + in_words(names[:most]) for end in ends for lead, names in end.names[:1]
        ]
        if len(sides) == 2:
            title = template.format(*sides)
        elif sides:
            title = f"The map's clearest direction is towards {sides[0]}"
        else:
            title = "Points that lie near each other are alike"
        if len(title) <= _LONGEST_TITLE:
            break
    return title


def _method(study: Findings) -> Slide:
    description = study.model.description()
    remarks = [notice.message for notice in study.notices if notice.kind not in ("analysis", "read")]
    sentences = [f"{description.title}.", *description.sentences, study.read, study.untested, *remarks]
    return Slide("How this was done", bullets(sentences_of(study, sentences)), size=16)
