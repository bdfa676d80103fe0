"""The slides of a study in their order: the finding, the maps, segments, waves, tests, and how it was done."""

from collections.abc import Iterator

from ordinate.messages import FLAGS
from ordinate.show.draw.deck import Slide, deck_of
from ordinate.show.draw.lettering import Paragraph
from ordinate.show.draw.template import Template
from ordinate.show.findings import End, reading_guide, readings
from ordinate.show.maps import Map
from ordinate.show.wording import report_readers
from ordinate.study.findings import Findings
from ordinate.study.slides.groups import segment_profiles, segment_sizes, wave_slides
from ordinate.study.slides.verdicts import verdict_slides
from ordinate.study.slides.words import bullets, in_words, sentences_of

_LONGEST_TITLE = 120
_OTHER_MAPS = {
    "individuals": "Individuals who lie near each other are alike",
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
    yield _finding(study)
    yield from (_map(study, name, picture) for name, picture in maps.items() if name != "segments")
    if study.segments:
        yield segment_sizes(study.segments)
        yield _map(study, "segments", maps["segments"])
        yield from segment_profiles(study, study.segments)
    if study.tracker:
        yield from wave_slides(study, study.tracker)
    yield from verdict_slides(study, maps["map"].shown_axes if maps else [])
    yield _method(study)


def _finding(study: Findings) -> Slide:
    text: list[Paragraph] = []
    for section in study.headline(report_readers(study.model.ordination_, study.shared(FLAGS))):
        text += [Paragraph(section.heading, is_bold=True), *bullets(sentences_of(study, section.sentences))]
    return Slide("What was found", text)


def _map(study: Findings, name: str, picture: Map) -> Slide:
    general, *guide = reading_guide([picture])
    if name != "map":
        title = _OTHER_MAPS.get(name, picture.title)
    elif study.test and study.test.p_values[0] > study.test.level:
        title = "The pattern on this map is not shown to be more than chance"
    else:
        title = _contrast(*readings(picture)[0].ends, is_first=picture.dims[0] == 1)
    is_usual = name not in ("groups", "partial_points")
    return Slide(title, picture=picture, guide=[*guide, general] if is_usual else [])


def _contrast(left: End, right: End, is_first: bool) -> str:
    """Name what lies at the two ends of the map, with as many names as a title can hold."""
    for most in (2, 1):
        sides = [
            "higher " * (lead == "higher") + in_words(names[:most])
            for end in (left, right)
            for lead, names in end.names[:1]
        ]
        if len(sides) == 2:
            title = f"The {'main contrast' if is_first else 'map'} sets {sides[0]} against {sides[1]}"
        else:
            title = f"The map runs towards {sides[0]}" if sides else "No point stands out on the map"
        if len(title) <= _LONGEST_TITLE:
            break
    return title


def _method(study: Findings) -> Slide:
    description = study.model.description()
    remarks = [notice.message for notice in study.notices if notice.kind not in ("analysis", "read")]
    untested = [] if study.tests or study.verdict else ["The dimensions were not tested against chance."]
    sentences = [f"{description.title}.", *description.sentences, study.read, *untested, *remarks]
    return Slide("How this was done", bullets(sentences_of(study, sentences)), size=16)
