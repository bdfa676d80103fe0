"""PowerPoint's own shapes, as DrawingML. Lengths are in points, from the slide's upper left corner.

python-pptx has no words for transparency, arrowheads or a shape of many parts, and is slow to add hundreds of shapes.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from io import BytesIO
from itertools import count
from typing import Any

import numpy as np
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from ordinate.linalg.arrays import Matrix, Vector
from ordinate.messages import printable
from ordinate.show.powerpoint.lettering import BETWEEN_PARAGRAPHS, INDENT, Paragraph

EMU = 12_700
"""This many of DrawingML's units make a point."""
NO_FILL, NO_LINE = "<a:noFill/>", "<a:ln><a:noFill/></a:ln>"
NO_INSETS = 'lIns="0" tIns="0" rIns="0" bIns="0"'
_PLAIN_TABLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


def emu(points: float) -> int:
    return round(float(points) * EMU)


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def around(cls, points: Matrix) -> "Box":
        return cls(*points.min(axis=0), *np.ptp(points, axis=0))

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def sites(self) -> Matrix:
        """The middles of the sides, to which lines can be glued, in PowerPoint's order."""
        x, y = self.left + self.width / 2, self.top + self.height / 2
        return np.array([[x, self.top], [self.left, y], [x, self.bottom], [self.right, y]])

    def cut_across(self, height: float, gap: float = 0) -> tuple["Box", "Box"]:
        """Give an upper part of this height, and what lies below it."""
        rest = Box(self.left, self.top + height + gap, self.width, self.height - height - gap)
        return Box(self.left, self.top, self.width, height), rest

    def cut_down(self, width: float, gap: float = 0) -> tuple["Box", "Box"]:
        """Give a left part of this width, and what lies to its right."""
        rest = Box(self.left + width + gap, self.top, self.width - width - gap, self.height)
        return Box(self.left, self.top, width, self.height), rest

    def xml(self, offset: str = "off", extent: str = "ext") -> str:
        size = f'cx="{emu(self.width)}" cy="{emu(self.height)}"'
        return f'<a:{offset} x="{emu(self.left)}" y="{emu(self.top)}"/><a:{extent} {size}/>'


def pen(fill: str, width: float, dash: str = "solid", has_head: bool = False) -> str:
    head = '<a:tailEnd type="triangle"/>' * has_head
    return f'<a:ln w="{emu(width)}">{fill}<a:prstDash val="{dash}"/><a:round/>{head}</a:ln>'


def run(text: str, size: float | None, fill: str = "", is_bold: bool = False, is_italic: bool = False) -> str:
    """Some text in the theme's font. What is not given is inherited."""
    style = (f' sz="{max(round(size * 100), 100)}"' if size else "") + ' b="1"' * is_bold + ' i="1"' * is_italic
    return f"<a:r><a:rPr{style}>{fill}</a:rPr><a:t>{escape(printable(text), quote=False)}</a:t></a:r>"


def line_of(runs: str, align: str = "l") -> str:
    return f'<a:p><a:pPr algn="{align}"/>{runs}</a:p>'


def prose(paragraphs: Iterable[Paragraph], size: float, fill: str = "") -> str:
    """Paragraphs with the spacing by which they were measured, whatever the template's is."""
    parts: list[str] = []
    for one in paragraphs:
        indent, above = emu(INDENT * size * one.has_bullet), round(100 * BETWEEN_PARAGRAPHS * size * bool(parts))
        bullet = '<a:buFont typeface="Arial"/><a:buChar char="•"/>' if one.has_bullet else "<a:buNone/>"
        parts.append(
            f'<a:p><a:pPr marL="{indent}" indent="{-indent}" algn="l"><a:lnSpc><a:spcPct val="100000"/></a:lnSpc>'
            f'<a:spcBef><a:spcPts val="{above}"/></a:spcBef><a:spcAft><a:spcPts val="0"/></a:spcAft>{bullet}</a:pPr>'
            f"{run(one.text, size, fill, one.is_bold)}</a:p>"
        )
    return "".join(parts)


def _preset(name: str) -> str:
    return f'<a:prstGeom prst="{name}"><a:avLst/></a:prstGeom>'


def _point(box: Box, xy: Vector) -> str:
    return f'<a:pt x="{emu(xy[0] - box.left)}" y="{emu(xy[1] - box.top)}"/>'


def _through(box: Box, points: Matrix, is_closed: bool) -> str:
    first, *others = (_point(box, xy) for xy in points)
    lines = "".join(f"<a:lnTo>{point}</a:lnTo>" for point in others)
    return f"<a:moveTo>{first}</a:moveTo>{lines}{'<a:close/>' * is_closed}"


def _freeform(box: Box, paths: Iterable[str]) -> str:
    """Each path is filled by itself, so that those which overlap leave no holes."""
    start = f'<a:path w="{max(emu(box.width), 1)}" h="{max(emu(box.height), 1)}">'
    return (
        f'<a:custGeom><a:avLst/><a:rect l="l" t="t" r="r" b="b"/>'
        f"<a:pathLst>{''.join(f'{start}{path}</a:path>' for path in paths)}</a:pathLst></a:custGeom>"
    )


class Canvas:
    """Adds shapes to a slide, each in front of the last. A `style` is a fill and then a pen."""

    def __init__(self, slide: Any) -> None:
        self._part, self._parent, self._numbers = slide.part, slide.shapes.element, count(2)
        self._boxes: list[Box] = []
        for placeholder in list(slide.shapes):
            self._parent.remove(placeholder.element)

    @contextmanager
    def group(self, name: str) -> Iterator[None]:
        """The shapes that are added meanwhile are selected, moved and coloured together."""
        outer, first = self._parent, len(self._boxes)
        heading = f"<p:nvGrpSpPr>{self._named(name)[1]}<p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr>"
        self._parent = group = self._add("grpSp", f"{heading}<p:grpSpPr/>", None)
        yield
        self._parent = outer
        if corners := [xy for box in self._boxes[first:] for xy in ((box.left, box.top), (box.right, box.bottom))]:
            box = Box.around(np.array(corners))
            group[1].append(parse_xml(f"<a:xfrm {nsdecls('a')}>{box.xml()}{box.xml('chOff', 'chExt')}</a:xfrm>"))
        else:
            outer.remove(group)

    def rectangle(self, name: str, box: Box, style: str) -> None:
        self._shape(name, box, _preset("rect") + style)

    def discs(self, name: str, centres: Matrix, radii: Vector, style: str) -> None:
        """Add one shape that is made of these discs."""
        box = Box.around(np.concatenate([centres - radii[:, None], centres + radii[:, None]]))
        circles = (
            f"<a:moveTo>{_point(box, centre + np.array([radius, 0]))}</a:moveTo>"
            f'<a:arcTo wR="{emu(radius)}" hR="{emu(radius)}" stAng="0" swAng="21600000"/><a:close/>'
            for centre, radius in zip(centres, radii, strict=True)
        )
        self._shape(name, box, (_preset("ellipse") if len(centres) == 1 else _freeform(box, circles)) + style)

    def outlines(self, name: str, parts: Sequence[Matrix], style: str, is_closed: bool = True) -> None:
        """Add one shape that is made of a line through the points of each part."""
        box = Box.around(np.concatenate(parts))
        self._shape(name, box, _freeform(box, (_through(box, part, is_closed) for part in parts)) + style)

    def line(self, name: str, start: Vector, end: Vector, pen: str, follows: tuple[int, int] | None = None) -> None:
        """Add a straight line. Its end `follows` a shape that is moved, which is given by its number and its site."""
        box, (is_leftward, is_upward) = Box.around(np.array([start, end])), end < start
        glue = "" if follows is None else f'<a:endCxn id="{follows[0]}" idx="{follows[1]}"/>'
        heading = f"<p:nvCxnSpPr>{self._named(name)[1]}<p:cNvCxnSpPr>{glue}</p:cNvCxnSpPr><p:nvPr/></p:nvCxnSpPr>"
        place = f'<a:xfrm flipH="{int(is_leftward)}" flipV="{int(is_upward)}">{box.xml()}</a:xfrm>'
        self._add("cxnSp", f"{heading}<p:spPr>{place}{_preset('straightConnector1')}{pen}</p:spPr>", box)

    def text(self, name: str, box: Box, text: str, layout: str, fill: str = NO_FILL) -> int:
        """Add a text box, and give its number."""
        body = f"<p:txBody><a:bodyPr {layout}><a:noAutofit/></a:bodyPr>{text}</p:txBody>"
        return self._shape(name, box, _preset("rect") + fill + NO_LINE, body)

    def placeholder(self, name: str, role: str, box: Box | None, text: str, layout: str = "") -> None:
        """Fill the layout's placeholder of this `role`. Without a box, it lies where the layout has it."""
        heading = f"<p:nvSpPr>{self._named(name)[1]}<p:cNvSpPr/><p:nvPr><p:ph {role}/></p:nvPr></p:nvSpPr>"
        place = f"<a:xfrm>{box.xml()}</a:xfrm>" if box else ""
        body = f'<p:txBody><a:bodyPr wrap="square" {layout}><a:normAutofit/></a:bodyPr>{text}</p:txBody>'
        self._add("sp", f"{heading}<p:spPr>{place}</p:spPr>{body}", box)

    def picture(self, name: str, box: Box, image: bytes) -> None:
        _, link = self._part.get_or_add_image_part(BytesIO(image))
        heading = f"<p:nvPicPr>{self._named(name)[1]}<p:cNvPicPr/><p:nvPr/></p:nvPicPr>"
        fill = f'<p:blipFill><a:blip r:embed="{link}"/><a:stretch><a:fillRect/></a:stretch></p:blipFill>'
        self._add("pic", f"{heading}{fill}<p:spPr><a:xfrm>{box.xml()}</a:xfrm>{_preset('rect')}</p:spPr>", box)

    def table(
        self, box: Box, widths: Iterable[float], rows: Iterable[tuple[float, list[str], str]], pad: float
    ) -> None:
        """Each row is its height, the text of its cells, and the pen of the rule under it."""
        lines, margins = [], f'marL="{emu(pad)}" marR="{emu(pad)}" marT="0" marB="0"'
        for height, cells, rule in rows:
            style = f'<a:tcPr {margins} anchor="ctr">{rule.replace("a:ln", "a:lnB")}</a:tcPr>'
            line = "".join(f"<a:tc><a:txBody><a:bodyPr/>{cell}</a:txBody>{style}</a:tc>" for cell in cells)
            lines.append(f'<a:tr h="{emu(height)}">{line}</a:tr>')
        grid = "".join(f'<a:gridCol w="{emu(width)}"/>' for width in widths)
        self._add(
            "graphicFrame",
            f"<p:nvGraphicFramePr>{self._named('Table')[1]}<p:cNvGraphicFramePr/><p:nvPr/></p:nvGraphicFramePr>"
            f"<p:xfrm>{box.xml()}</p:xfrm><a:graphic>"
            '<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/table">'
            f'<a:tbl><a:tblPr firstRow="1"><a:tableStyleId>{_PLAIN_TABLE}</a:tableStyleId></a:tblPr>'
            f"<a:tblGrid>{grid}</a:tblGrid>{''.join(lines)}</a:tbl></a:graphicData></a:graphic>",
            box,
        )

    def _shape(self, name: str, box: Box, look: str, body: str = "") -> int:
        number, named = self._named(name)
        heading = f'<p:nvSpPr>{named}<p:cNvSpPr txBox="{int(bool(body))}"/><p:nvPr/></p:nvSpPr>'
        self._add("sp", f"{heading}<p:spPr><a:xfrm>{box.xml()}</a:xfrm>{look}</p:spPr>{body}", box)
        return number

    def _named(self, name: str) -> tuple[int, str]:
        return (number := next(self._numbers)), f'<p:cNvPr id="{number}" name="{escape(printable(name))}"/>'

    def _add(self, tag: str, content: str, box: Box | None) -> Any:
        self._boxes += [box] if box else []
        self._parent.append(element := parse_xml(f"<p:{tag} {nsdecls('a', 'p', 'r')}>{content}</p:{tag}>"))
        return element
