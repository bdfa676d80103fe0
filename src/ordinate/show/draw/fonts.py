"""Installed fonts for the letters that the figure's own font lacks."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from ordinate.messages import Notice, listed, warn


def use_installed_fonts(ax: Axes) -> None:
    """Give every text of the axes the fonts that its letters need, or warn that there are none."""
    texts = ax.findobj(Text)
    letters = {letter for text in texts for letter in text.get_text() if letter.isprintable() and not letter.isascii()}
    usual = FontProperties().get_family()
    for family in usual if letters else ():
        letters -= _covered(font_manager.findfont(FontProperties(family=[family])), letters)
    if not letters:
        return
    families, lacking = _fallbacks(frozenset(letters))
    for text in texts:
        text.set_fontfamily([*usual, *families])
    if lacking:
        template = (
            "No installed font has {}, so the picture shows boxes there. "
            "Install one that does, such as Noto Sans for that script."
        )
        warn(Notice.of("fonts", template, listed(sorted(lacking), 5)))


@cache
def _fallbacks(letters: frozenset[str]) -> tuple[list[str], set[str]]:
    """Find a few families that have most of the letters, and give the letters that none has too."""
    coverage = {font.name: _covered(font.fname, set(letters)) for font in _installed()}
    families, lacking = [], set(letters)
    while lacking and coverage:
        best = min(
            coverage, key=lambda name: (-len(coverage[name] & lacking), "Sans" not in name, "Mono" in name, name)
        )
        if not coverage[best] & lacking:
            break
        families.append(best)
        lacking -= coverage[best]
    return families, lacking


def _installed() -> Iterator[FontEntry]:
    """One font of each family. matplotlib's list is as old as its first run, so newer files are added."""
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, NotImplementedError):  # Such as a font of bitmaps.
            fontManager.addfont(path)
    fonts = sorted(fontManager.ttflist, key=lambda font: (font.style == "normal", font.weight in (400, "normal")))
    plainest = {font.name: font for font in fonts}
    # Last Resort has a box for every letter.
    return (font for name, font in plainest.items() if "lastresort" not in name.lower().replace(" ", ""))


def _covered(path: str, letters: set[str]) -> set[str]:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # It was removed since it was listed.
        return set()
    return {letter for letter in letters if font.get_char_index(ord(letter))}
