"""The colours of a deck's theme, which stand in for those of our figures."""

from typing import Any

import numpy as np
from matplotlib.colors import to_hex, to_rgb
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml

from ordinate.show.draw.styles import DOUBTED_INK, DOUBTED_OPACITY, FAINT, GREY, INK, MUTED, PALETTE, brightness

ACCENTS = {f"accent{at + 1}": colour for at, colour in enumerate(PALETTE[:6])}
PAPER = "#ffffff"
_GREYS = {INK: 1.0, MUTED: 0.65, DOUBTED_INK: 0.5, GREY: 0.38, FAINT: 0.17}
"""How far each lies from the background, towards the colour of text."""
_PALE = {to_hex(1 - DOUBTED_OPACITY * (1 - np.array(to_rgb(colour)))): colour for colour in (*PALETTE, INK, GREY)}
"""A figure mixes a doubted point's colour with white. A slide makes it translucent, which suits any background."""
_ALIKE = 0.15
"""Two colours that lie nearer than this, in red, green and blue from 0 to 1, cannot be told apart on a map."""
_BRIGHTEST_TEXT = 0.42


class Theme:
    def __init__(self, layout: Any) -> None:
        master = layout.slide_master
        scheme = parse_xml(master.part.part_related_by(RELATIONSHIP_TYPE.THEME).blob).find(".//{*}clrScheme")
        names = [*layout.element.xpath(".//a:overrideClrMapping"), *master.element.xpath("p:clrMap")][0].attrib
        self._colours = {name: _rgb_of(scheme.find(f"{{*}}{names[name]}")[0]) for name in ("bg1", "tx1", *ACCENTS)}
        self._is_dark = brightness(self._colours["bg1"]) < brightness(self._colours["tx1"])
        self._names = {PAPER: "bg1"}
        for name, colour in ACCENTS.items():
            taken = np.array([self._colours[other] for other in self._names.values()])
            if np.linalg.norm(taken - self._colours[name], axis=1).min() > _ALIKE:
                self._names[colour] = name

    def rgb(self, colour: Any) -> Any:
        """What one of our colours looks like in this theme."""
        if (code := to_hex(colour)) in _GREYS:
            return self._colours["bg1"] + _GREYS[code] * (self._colours["tx1"] - self._colours["bg1"])
        return self._colours[self._names[code]] if code in self._names else np.array(to_rgb(colour))

    def fill(self, colour: Any, opacity: float = 1.0, is_text: bool = False) -> str:
        """One of our colours as a fill that follows the theme. That of text is made dark enough to read."""
        code, changes = to_hex(colour), {}
        if code in _PALE:
            return self.fill(_PALE[code], opacity * DOUBTED_OPACITY)
        name = "tx1" if code in _GREYS else self._names.get(code)
        if code in _GREYS and code != INK:
            share = _GREYS[MUTED if is_text and code == GREY else code]
            changes = {"lumMod": share} if self._is_dark else {"lumMod": share, "lumOff": 1 - share}
        elif is_text and not self._is_dark and (own := brightness(self.rgb(code))) > _BRIGHTEST_TEXT:
            changes = {"lumMod": _BRIGHTEST_TEXT / own}
        changes |= {"alpha": opacity} if opacity < 1 else {}
        tag, value = ("schemeClr", name) if name else ("srgbClr", code[1:].upper())
        inner = "".join(f'<a:{change} val="{round(100_000 * amount)}"/>' for change, amount in changes.items())
        return f'<a:solidFill><a:{tag} val="{value}">{inner}</a:{tag}></a:solidFill>'


def _rgb_of(entry: Any) -> Any:
    """A theme gives a colour by its code, or by the system's name for it."""
    code = entry.get("val") if entry.tag.endswith("srgbClr") else entry.get("lastClr")
    return np.array(to_rgb(f"#{code}" if code else PAPER if entry.get("val") in ("window", "white") else INK))
