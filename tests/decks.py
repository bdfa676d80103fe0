"""Write a deck of slides, and look at what it holds."""

import pptx
from pptx.enum.shapes import MSO_SHAPE_TYPE

import ordinate


def deck_of(folder, source, **options):
    study = ordinate.analyse(source, **{"resamples": 0} | options, out=folder / "deck.pptx")
    return study, pptx.Presentation(folder / "deck.pptx")


def leaves(shapes):
    for shape in shapes:
        yield from leaves(shape.shapes) if shape.shape_type == MSO_SHAPE_TYPE.GROUP else [shape]


def named(slide, name):
    return [shape for shape in leaves(slide.shapes) if shape.name == name]


def titles(deck):
    return [slide.shapes.title.text for slide in deck.slides]


def assert_on_the_slides(deck):
    for slide in deck.slides:
        numbers = slide.element.xpath(".//p:cNvPr/@id")
        assert len(numbers) == len(set(numbers))
        for shape in leaves(slide.shapes):
            assert 0 <= shape.left <= shape.left + shape.width <= deck.slide_width, shape.name
            assert 0 <= shape.top <= shape.top + shape.height <= deck.slide_height, shape.name
