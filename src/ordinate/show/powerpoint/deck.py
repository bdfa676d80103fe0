"""Slides, laid out on a template so that no text runs over."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ordinate.show.draw.styles import FAINT, GREY, INK, MUTED, PALETTE
from ordinate.show.maps.map import Map
from ordinate.show.powerpoint.lettering import LINE, Paragraph, fitted, height_of, width_of
from ordinate.show.powerpoint.shapes import EMU, NO_INSETS, NO_LINE, Box, Canvas, line_of, pen, prose, run
from ordinate.show.powerpoint.slide_map import add_map, legend_width
from ordinate.show.powerpoint.template import Layout, Placeholder, Template

_GAP = 14
_SIDE, _MAP_HEIGHT, _BAR_SHARE = 0.25, 0.82, 0.26
_PROSE = f'{NO_INSETS} anchor="t" numCol="1"'


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]
    bar: float | None = None
    """The length of a bar beside it, from 0 to 1."""
    mark: float | None = None
    """The length of a thin grey bar to compare that with."""
    colour: str = PALETTE[0]


@dataclass(frozen=True)
class Slide:
    """It has a map, or else text and a table. What finds no room goes on to a further slide."""

    title: str
    text: Sequence[Paragraph] = ()
    size: float = 20
    """The largest that its text may be."""
    picture: Map | None = None
    guide: Sequence[str] = ()
    """How to read the map, the most useful first."""
    headings: Sequence[str] = ()
    rows: Sequence[Row] = ()
    footnote: Sequence[str] = ()


def deck_of(template: Template, title: str, subtitle: Sequence[str], slides: Sequence[Slide]) -> bytes:
    page = _Page(template, template.cover)
    page.add_title(title, 60)
    page.add_subtitle(subtitle)
    for slide in slides:
        rest: Slide | None = slide
        while rest:
            rest = _Page(template, template.content).fill(rest)
            rest = rest and replace(rest, title=f"{slide.title} (continued)")
    template.deck.core_properties.author = "ordinate"
    return template.packed()


class _Page:
    def __init__(self, template: Template, layout: Layout) -> None:
        self._layout, self._theme, self._unit = layout, template.theme, template.unit
        self._canvas, self._gap = Canvas(template.deck.slides.add_slide(layout.layout)), _GAP * template.unit
        self._number = len(template.deck.slides)

    def fill(self, slide: Slide) -> Slide | None:
        """Give what is left for a further slide."""
        text, room, rows = list(slide.text), self._layout.room, list(slide.rows)
        if not self.add_title(slide.title, 26) and not slide.title.endswith("(continued)"):
            text.insert(0, Paragraph(slide.title, is_bold=True))
        self._add_footers()
        if slide.footnote:
            note, size = [Paragraph(" ".join(slide.footnote))], 11 * self._unit
            room, foot = room.cut_across(room.height - min(height_of(note, room.width, size), room.height / 4))
            self._add_note(note, foot, 11)
            room = replace(room, height=room.height - self._gap / 2)
        if slide.picture:
            text = self._add_map(slide.picture, slide.guide, room)
        elif rows:
            if text:
                needed = min(height_of(text, room.width, 16 * self._unit), 0.4 * room.height)
                above, room = room.cut_across(needed, self._gap)
                text = self._add_text(text, above, 16, 13)
            rows = self._add_table(slide.headings, rows, room)
        elif text:
            text = self._add_text(text, room, slide.size, 14)
        return replace(slide, text=text, picture=None, rows=rows) if text or rows else None

    def add_title(self, title: str, largest: float) -> bool:
        """Tell whether all of it found room."""
        holder = self._layout.title
        if holder is None:
            box = self._layout.title_box
            size, shown, _ = fitted([Paragraph(title, True)], box.width, box.height, 24 * self._unit, 14 * self._unit)
            self._canvas.placeholder("Title", 'type="title"', box, prose(shown, size), NO_INSETS)
            return shown[0].text == title
        return self._fill_in("Title", holder, [title], largest)

    def add_subtitle(self, lines: Sequence[str]) -> None:
        if lines and (holder := self._layout.find("subTitle", "body", "obj")):
            self._fill_in("Subtitle", holder, lines, 24)

    def _fill_in(self, name: str, holder: Placeholder, lines: Sequence[str], largest: float) -> bool:
        """Text keeps the template's own look, and is only made smaller where it must be."""
        usual = int(holder.inherited("lvl1pPr/defRPr/sz", "0")) / 100
        is_bold, has_capitals = (holder.inherited(f"lvl1pPr/defRPr/{key}", "") for key in ("b", "cap"))
        across = sum(int(holder.inherited(f"bodyPr/{side}Ins", "91440")) for side in "lr") / EMU
        down = sum(int(holder.inherited(f"bodyPr/{side}Ins", "45720")) for side in "tb") / EMU
        texts = [Paragraph(line.upper() if has_capitals == "all" else line, is_bold in ("1", "true")) for line in lines]
        width, height = holder.box.width - across, holder.box.height - down
        size, shown, _ = fitted(texts, width, height, min(usual or math.inf, largest * self._unit), 12 * self._unit)
        written = (line if one in texts else one.text for line, one in zip(lines, shown, strict=False))
        xml = "".join(f"<a:p>{run(line, None if size == usual else size)}</a:p>" for line in written)
        self._canvas.placeholder(name, holder.role, None if holder in self._layout.placeholders else holder.box, xml)
        return shown == texts

    def _add_footers(self) -> None:
        if (footer := self._layout.footer) and (words := footer.shape.text_frame.text.strip()):
            self._canvas.placeholder("Footer", footer.role, None, f"<a:p>{run(' '.join(words.split()), None)}</a:p>")
        if number := self._layout.find("sldNum"):
            field = f'<a:fld id="{{C1FF6DA9-008F-8B48-92A6-B652298478BF}}" type="slidenum"><a:t>{self._number}</a:t>'
            self._canvas.placeholder("Slide number", number.role, None, f"<a:p>{field}</a:fld></a:p>")

    def _add_text(self, text: list[Paragraph], box: Box, largest: float, smallest: float) -> list[Paragraph]:
        """Give the paragraphs that found no room."""
        size, shown, rest = fitted(text, box.width, box.height + 0.01, largest * self._unit, smallest * self._unit)
        if body := self._layout.body:
            self._canvas.placeholder("Text", body.role, box, prose(shown, size), _PROSE)
        else:
            self._canvas.text("Text", box, prose(shown, size), f'wrap="square" {_PROSE}')
        return rest

    def _add_note(self, text: list[Paragraph], box: Box, largest: float) -> list[Paragraph]:
        size, shown, rest = fitted(text, box.width, box.height + 0.01, largest * self._unit, 9 * self._unit)
        xml = prose(shown, size, self._theme.fill(MUTED))
        self._canvas.text("Note", box, xml, f'wrap="square" {NO_INSETS} anchor="b"')
        return rest

    def _add_map(self, picture: Map, guide: Sequence[str], room: Box) -> list[Paragraph]:
        """The words stand beside the map or, if it is a line or would be left too narrow, below it.

        Give the notes of the caption that found no room. The `guide` is shown only as far as it fits.
        """
        beside = max(_SIDE * room.width, legend_width(picture) * self._unit + self._gap)
        if picture.is_line or room.width - beside < 1.4 * room.height:
            frame, side = room.cut_across(_MAP_HEIGHT * room.height, self._gap / 3)
            corner = replace(side, height=0)
        else:
            frame, side = room.cut_down(room.width - beside, self._gap)
            expected = height_of([Paragraph(" ".join(picture.notes))], side.width, 10 * self._unit)
            corner = replace(side, height=side.height - expected - 2 * self._gap)
        caption, legend = add_map(self._canvas, self._theme, picture, frame, self._unit, corner)
        _, side = side.cut_across(legend, self._gap if legend else 0)
        notes = [Paragraph(" ".join(caption))] if caption else []
        if (needed := height_of(notes, side.width, 10 * self._unit)) > side.height:
            return self._add_note([Paragraph(note) for note in caption], side, 10)
        above, below = side.cut_across(side.height - needed - self._gap / 2, self._gap / 2)
        text = [Paragraph(sentence) for sentence in guide]
        while text and height_of(text, above.width, 12 * self._unit) > above.height:
            text.pop()
        if text:
            self._add_text(text, above, 12, 12)
        return self._add_note(notes, below, 10) if notes else []

    def _add_table(self, headings: Sequence[str], rows: list[Row], room: Box) -> list[Row]:
        """Give the rows that found no room. The first column takes the width that the others leave."""
        has_bars, lines = any(row.bar is not None for row in rows), [Row(headings), *rows]
        for size in (points * self._unit for points in (18, 16, 15, 14, 13, 12)):
            pad, free = 0.5 * size, room.width * (1 - _BAR_SHARE * has_bars)
            columns = zip(*(line.cells for line in lines), strict=True)
            widths = [size * max(width_of(cell, True) for cell in cells) + 2.1 * pad for cells in columns]
            squeeze = min(1.0, (free - min(widths[0], 0.4 * free)) / sum(widths[1:]))
            widths = [free - squeeze * sum(widths[1:]), *(squeeze * width for width in widths[1:])]
            widths = widths if squeeze < 1 else _spread(widths, size * max(width_of(row.cells[0]) for row in lines))
            cells = [
                [
                    Paragraph(cell, line is lines[0]).cut_to(3, width - 2 * pad, size)
                    for cell, width in zip(line.cells, widths, strict=True)
                ]
                for line in lines
            ]
            heights = [
                max(height_of([cell], width - 2 * pad, size) for cell, width in zip(line, widths, strict=True))
                + 1.2 * pad
                for line in cells
            ]
            if sum(heights) <= room.height and (size <= 14 * self._unit or max(heights) < 2 * LINE * size):
                break
        count = max(2, sum(sum(heights[: at + 1]) <= room.height for at in range(len(heights))))
        drawn = []
        for at, line in enumerate(cells[:count]):
            texts = [
                line_of(run(cell.text, size, self._theme.fill(INK), cell.is_bold), "r" if column else "l")
                for column, cell in enumerate([*line, *[Paragraph(" ")] * has_bars])
            ]
            drawn.append((heights[at], texts, pen(self._theme.fill(FAINT if at else INK), 0.75 * self._unit)))
        widths += [room.width - free] * has_bars
        self._canvas.table(replace(room, height=sum(heights[:count])), widths, drawn, pad)
        with self._canvas.group("Bars"):
            for at, row in enumerate(lines[1:count], 1):
                top = room.top + sum(heights[:at]) + (heights[at] - LINE * size) / 2
                self._add_bars(row, Box(room.left + free + pad, top, room.width - free - 2 * pad, LINE * size))
        return rows[count - 1 :]

    def _add_bars(self, row: Row, box: Box) -> None:
        boxes = (box, box) if row.mark is None else box.cut_across(0.65 * box.height, 0.08 * box.height)
        for length, colour, whole in zip((row.bar, row.mark), (row.colour, GREY), boxes, strict=True):
            if length:
                self._canvas.rectangle("Bar", whole.cut_down(length * box.width)[0], self._theme.fill(colour) + NO_LINE)


def _spread(widths: list[float], needed: float) -> list[float]:
    """Share among all columns the room that the first does not need."""
    spare = max(widths[0] - 1.3 * needed, 0) / len(widths)
    return [widths[0] - spare * (len(widths) - 1), *(width + spare for width in widths[1:])]
