"""How much room text takes on a slide. Lengths are in points.

The theme's font is seldom installed here, so text is measured in DejaVu Sans, which is as wide as usual fonts get.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, get_font

LINE, BETWEEN_PARAGRAPHS, INDENT = 1.22, 0.55, 1.1
"""The height of a line, the room above a paragraph and the room for a bullet, as multiples of the font's size."""


@dataclass(frozen=True)
class Paragraph:
    text: str
    is_bold: bool = False
    has_bullet: bool = False

    def lines(self, width: float, size: float) -> int:
        """Lines break at spaces, and inside a word that is longer than a line."""
        room, lines, used = max(width / size - INDENT * self.has_bullet, 1.0), 1, 0.0
        for word in re.findall(r"\S+\s*", self.text):
            length = width_of(word.rstrip(), self.is_bold)
            if used and used + length > room:
                lines, used = lines + 1, 0.0
            lines += int(length // room)
            used += width_of(word, self.is_bold) - length // room * room
        return lines

    def cut_to(self, lines: int, width: float, size: float) -> "Paragraph":
        """The paragraph, or as much of its start as fits on so many lines."""
        cut, length = self, len(self.text)
        while length and cut.lines(width, size) > max(lines, 1):
            length = int(0.95 * length)
            cut = replace(self, text=f"{self.text[:length].rstrip()}…")
        return cut


def width_of(text: str, is_bold: bool = False) -> float:
    """The width of a line, as a multiple of the font's size."""
    return sum(_advance(letter, is_bold) for letter in text)


@cache
def _advance(letter: str, is_bold: bool) -> float:
    font = get_font(findfont(FontProperties(family="DejaVu Sans", weight="bold" if is_bold else "normal")))
    font.set_size(100, 72)
    # The letters that it lacks are mostly East Asian ones, which are square.
    return font.load_char(ord(letter)).linearHoriAdvance / 65536 / 100 if font.get_char_index(ord(letter)) else 1.05


def height_of(paragraphs: Iterable[Paragraph], width: float, size: float) -> float:
    heights = [LINE * paragraph.lines(width, size) for paragraph in paragraphs]
    return size * (sum(heights) + BETWEEN_PARAGRAPHS * max(len(heights) - 1, 0))


def fitted(
    paragraphs: list[Paragraph], width: float, height: float, largest: float, smallest: float
) -> tuple[float, list[Paragraph], list[Paragraph]]:
    """Give the largest size at which the paragraphs fit, those that do, and those left over at the smallest size."""
    size = largest
    while size > smallest and height_of(paragraphs, width, size) > height:
        size = max(size - 1, smallest)
    count = 1
    while count < len(paragraphs) and height_of(paragraphs[: count + 1], width, size) <= height:
        count += 1
    if count < len(paragraphs):  # A heading stays with all that it heads, if it can.
        count = max((at for at in range(1, count + 1) if paragraphs[at].is_bold), default=count)
        return *fitted(paragraphs[:count], width, height, largest, smallest)[:2], paragraphs[count:]
    return size, [one.cut_to(int(height / size / LINE), width, size) for one in paragraphs], []
