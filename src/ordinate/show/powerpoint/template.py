"""An empty deck, ours or a firm's own, and the layouts in it that suit our slides."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pptx
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.oxml import serialize_part_xml
from pptx.opc.package import Part, XmlPart
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn

from ordinate.messages import InputError, quoted
from ordinate.show.powerpoint.shapes import EMU, Box, emu
from ordinate.show.powerpoint.theme import ACCENTS, Theme

_WIDTH, _HEIGHT = 960, 540
_OUR_PLACES = {
    "title": Box(36, 18, 888, 68),
    "body": Box(43, 96, 874, 408),
    "dt": Box(36, 508, 160, 22),
    "ftr": Box(240, 508, 480, 22),
    "sldNum": Box(764, 508, 160, 22),
}
_TITLES, _BODIES, _FOOTERS = ("title", "ctrTitle"), ("obj", "body"), ("dt", "ftr", "sldNum")
_OF_OLD_SLIDES = (
    *("slide", "thumbnail", "extended-properties", "printerSettings"),
    *("commentAuthors", "authors", "changesInfo", "revisionInfo"),
)
"""The kinds of part that hold a template's own slides, or something of them, such as their titles or a picture."""


class Template:
    def __init__(self, path: Path | None) -> None:
        try:
            self.deck: Any = _opened(path) if path else _our_own()
            in_use = [slide.slide_layout.slide_master for slide in list(self.deck.slides)[1:]]
            _empty(self.deck)
            width, height = self.deck.slide_width / EMU, self.deck.slide_height / EMU
            layouts = [Layout(one, width, height) for master in self.deck.slide_masters for one in master.slide_layouts]
            # Of several masters, the one that the template's own slides use after its cover is meant for content.
            self.content = max(layouts, key=lambda one: (one.suitability(), one.layout.slide_master in in_use))
            self.cover = next((layout for layout in layouts if layout.find("ctrTitle")), self.content)
            self.theme = Theme(self.content.layout)
        # python-pptx has no error of its own for a file that is damaged or of another kind.
        except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, SyntaxError) as error:
            if path is None:
                raise
            raise InputError.of(
                "{option:template} takes a .pptx or .potx file, and {} cannot be read as one. "
                "Save it from PowerPoint in one of these formats, with no password and no macros.",
                quoted(path.name),
            ) from error
        self.unit = min(width / 720, height / _HEIGHT)
        """Sizes of text are given for a slide of the usual size, and multiplied by this."""

    def packed(self) -> bytes:
        """The deck as a file. Its parts are given no time, which would make equal results differ."""
        self.deck.save(stamped := io.BytesIO())
        return _repacked(stamped, zipfile.ZIP_DEFLATED).getvalue()


@dataclass(frozen=True)
class Placeholder:
    shape: Any
    master: Any

    @property
    def kind(self) -> str:
        return str(self.shape.element.ph.get("type", "obj"))

    @property
    def role(self) -> str:
        """What ties a slide's shape to this one."""
        return f'type="{self.kind}" idx="{self.shape.placeholder_format.idx}"'

    @property
    def box(self) -> Box:
        shape = self.shape
        return Box(*((length or 0) / EMU for length in (shape.left, shape.top, shape.width, shape.height)))

    def inherited(self, path: str, default: str) -> str:
        """A setting of its text, from the layout or else from the master."""
        kind = "title" if self.kind in _TITLES else "body"
        above = self.master.element.xpath(f".//p:sp[.//p:ph/@type='{kind}'] | .//p:{kind}Style")
        return next((str(found) for one in (self.shape.element, *above) for found in _select(one, path)), default)


def _select(element: Any, path: str) -> list[str]:
    *tags, attribute = path.split("/")
    found = element.iterfind(".//" + "/".join(f"{{*}}{tag}" for tag in tags))
    return [one.get(attribute) for one in found if attribute in one.attrib]


@dataclass(frozen=True)
class Layout:
    layout: Any
    width: float
    height: float

    @cached_property
    def placeholders(self) -> list[Placeholder]:
        return self._usable(self.layout.placeholders)

    @cached_property
    def _of_master(self) -> list[Placeholder]:
        return self._usable(self.layout.slide_master.placeholders)

    def _usable(self, shapes: Any) -> list[Placeholder]:
        """Those that take text and lie on the slide, the largest first."""
        found = (Placeholder(shape, self.layout.slide_master) for shape in shapes if shape.has_text_frame)
        placed = (one for one in found if one.box.width and one.box.height)
        inside = (one for one in placed if one.box.right <= self.width + 1 and one.box.bottom <= self.height + 1)
        return sorted(inside, key=lambda one: -one.box.width * one.box.height)

    def find(self, *kinds: str) -> Placeholder | None:
        return next((one for one in self.placeholders if one.kind in kinds), None)

    @cached_property
    def title(self) -> Placeholder | None:
        """A layout that has no title may borrow its master's."""
        candidates = (*self.placeholders, *self._of_master)
        return next((one for one in candidates if one.kind in _TITLES), None)

    @property
    def title_box(self) -> Box:
        if self.title:
            return self.title.box
        return Box(0.05 * self.width, 0.03 * self.height, 0.9 * self.width, 0.12 * self.height)

    @property
    def footer(self) -> Placeholder | None:
        """The footer, if the template asks for one on new slides."""
        switches = [*self.layout.element.xpath("p:hf"), *self.layout.slide_master.element.xpath("p:hf")]
        return self.find("ftr") if switches and switches[0].get("ftr") not in ("0", "false") else None

    @property
    def body(self) -> Placeholder | None:
        return next(filter(self._is_body, self.placeholders), None)

    def _is_body(self, holder: Placeholder) -> bool:
        """Whether a placeholder is for content, is large enough for a map, and lies clear of the title."""
        box, title = holder.box, self.title_box
        is_clear = box.top >= title.bottom - 0.02 * self.height or box.left >= title.right
        return holder.kind in _BODIES and box.width * box.height >= 0.35 * self.width * self.height and is_clear

    @property
    def room(self) -> Box:
        """Where content goes: in the body, or in the master's, or else between the title and the footers."""
        if body := self.body or next(filter(self._is_body, self._of_master), None):
            return body.box
        title, margin = self.title_box, 0.05 * self.width
        if title.top > 0.5 * self.height:
            return Box(margin, margin, self.width - 2 * margin, title.top - margin)
        footers = (one.box.top for one in self.placeholders if one.kind in _FOOTERS and one.box.top > 0.8 * self.height)
        top = title.bottom + 0.03 * self.height
        return Box(margin, top, self.width - 2 * margin, min(footers, default=0.93 * self.height) - top)

    def suitability(self) -> tuple[bool, ...]:
        """The best layout has a title over one large body and nothing else. Of equals, the first is taken."""
        others = [one for one in self.placeholders if one.kind not in (*_TITLES, *_FOOTERS)]
        is_upright = not self.layout.element.xpath(".//a:bodyPr[@vert and @vert!='horz']")
        has_room = self.room.height > 0.5 * self.height
        is_plain = len(others) == bool(self.body)
        return has_room, is_upright, bool(self.find("title")), bool(self.body), is_plain


def _repacked(file: Path | io.BytesIO, compression: int) -> io.BytesIO:
    """Copy a deck. A .potx file becomes one, since it differs only in a declared type that python-pptx refuses."""
    copy, types = io.BytesIO(), (CONTENT_TYPE.PML_TEMPLATE_MAIN.encode(), CONTENT_TYPE.PML_PRESENTATION_MAIN.encode())
    with zipfile.ZipFile(file) as original, zipfile.ZipFile(copy, "w") as archive:
        for name in dict.fromkeys(original.namelist()):
            part = original.read(name).replace(*types) if name == "[Content_Types].xml" else original.read(name)
            archive.writestr(zipfile.ZipInfo(name), part, compression)
    return copy


def _opened(path: Path) -> Any:
    deck = pptx.Presentation(_repacked(path, zipfile.ZIP_STORED))
    if deck.part.content_type != CONTENT_TYPE.PML_PRESENTATION_MAIN:
        raise ValueError("It has macros.")
    return deck


def _empty(deck: Any) -> None:
    """Take out the slides, and all that refers to them."""
    for element in deck.element.xpath("p:custShowLst | p:extLst/p:ext[*[local-name()='sectionLst']]"):
        element.getparent().remove(element)
    package = deck.part.package
    for part in (package, *package.iter_parts()):
        for key, link in list(part._rels.items()):
            if link.reltype.rpartition("/")[2] in _OF_OLD_SLIDES:
                _forget(part, key)
    deck.core_properties._element.clear()


def _forget(part: Any, key: str) -> None:
    """Drop a part's link, and the elements that use it. python-pptx keeps a part that it does not know as bytes."""
    part._rels.pop(key)
    if isinstance(part, Part) and part.content_type.endswith("xml"):
        root = part._element if isinstance(part, XmlPart) else parse_xml(part.blob)
        for element in root.findall(f".//*[@{qn('r:id')}='{key}']"):
            element.getparent().remove(element)
        if not isinstance(part, XmlPart):
            part.blob = serialize_part_xml(root)


def _our_own() -> Any:
    """python-pptx's deck, widened to 16:9, with the colours of our figures and a title that can hold a sentence."""
    deck: Any = pptx.Presentation()
    master, stretch = deck.slide_master, emu(_WIDTH) / deck.slide_width
    deck.slide_width, deck.slide_height = emu(_WIDTH), emu(_HEIGHT)
    del deck.element.sldSz.attrib["type"]
    for layout in deck.slide_layouts:
        for shape in layout.placeholders:
            if shape.element.xpath(".//a:xfrm"):
                shape.left, shape.width = round(shape.left * stretch), round(shape.width * stretch)
    for shape in master.placeholders:
        box = _OUR_PLACES[shape.element.ph.get("type")]
        shape.left, shape.top, shape.width, shape.height = map(emu, (box.left, box.top, box.width, box.height))
    settings = {
        "p:txStyles/p:titleStyle/a:lvl1pPr": {"algn": "l"},
        "p:txStyles/p:titleStyle//a:defRPr": {"sz": "2400", "b": "1"},
        "p:txStyles/p:titleStyle//a:schemeClr": {"val": "tx2"},
        "p:txStyles/p:bodyStyle//a:defRPr": {"sz": "1800"},
    }
    for path, values in settings.items():
        for element in master.element.xpath(path):
            element.attrib.update(values)
    title, subtitle = deck.slide_layouts[0].placeholders[0], deck.slide_layouts[0].placeholders[1]
    subtitle.left, subtitle.width = title.left, title.width
    title.element.xpath(".//a:bodyPr")[0].set("anchor", "b")
    [style] = title.element.xpath(".//a:lstStyle")
    style.append(parse_xml(f'<a:lvl1pPr {nsdecls("a")}><a:defRPr sz="4000"/></a:lvl1pPr>'))
    subtitle.element.xpath(".//a:lvl1pPr")[0].set("algn", "l")
    part = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    theme = part.blob.decode().replace('"Calibri"', '"Arial"')
    for name, colour in ACCENTS.items():
        before, start, after = theme.partition(f'<a:{name}><a:srgbClr val="')
        theme = f"{before}{start}{colour[1:].upper()}{after[6:]}"
    part.blob = theme.encode()
    return deck
