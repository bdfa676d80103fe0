"""Find the table under its title: which row names the columns, and where the data start."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

import numpy as np
import pandas as pd

from ordinate.data.codebook import Entry
from ordinate.doubts import Choice, ask
from ordinate.messages import InputError, Message, Private, Words, listed
from ordinate.reading import limits
from ordinate.reading.cells import NUMBERS, Cell, Kind, cleaned, meaning, spelled
from ordinate.reading.options import Options
from ordinate.reading.vocabulary import Vocabulary

HEAD_ROWS = 200
_VOTERS = 200  # Enough columns to tell a heading from data, however wide the table.
_NO_VALUE = re.compile(r"[<>\u2264\u2265]=? ?\d|\*|(don.?t know|refus|no answer|not |prefer not|n\.d\.?$|trace$)", re.I)


@dataclass(frozen=True)
class Header:
    """A name for each column, and the position of the first row of data."""

    names: list[str]
    start: int
    entries: dict[int, Entry]
    """The questions, where a row under the names holds them, and the types that the file declares."""


@dataclass(frozen=True)
class _Row:
    position: int
    place: str
    cells: list[Cell]
    kinds: list[Kind]
    filled: list[int]
    in_quotes: Mapping[int, bool]  # For each column that holds a plain number, whether it has quotation marks.

    @property
    def reach(self) -> int:
        return self.filled[-1] + 1

    def kind(self, column: int) -> Kind:
        return self.kinds[column] if column < len(self.kinds) else Kind.BLANK

    def names(self, width: int) -> list[str]:
        return [*map(spelled, self.cells[:width]), *[""] * (width - len(self.cells))]


def find_header(
    head: Sequence[Sequence[Cell]],
    places: Sequence[str],
    options: Options,
    remarks: list[Words],
    in_quotes: Sequence[Mapping[int, bool]] = (),
) -> Header:
    """Give the header among the first rows of a file. `places` names each row for messages."""
    limits.check_width(max(map(len, head), default=0))
    marks = in_quotes or [{}] * len(head)
    rows = [row for row in _rows(head, places, marks, options) if row.filled]
    if not rows:
        raise InputError("The file holds no table: its first rows are all empty.")
    top = _first_full_row(rows)
    titles, headings, body = rows[:top], [rows[top]], rows[top + 1 :]
    width = max(rows[top].reach, len(rows[top].cells))
    if options.header is False or (options.header is None and _is_data(rows[top], body)):
        remarks.append("found no column names, so numbered the columns")
        _remark_on(titles, "above the table", remarks)
        names = [f"column {at + 1}" for at in range(max(row.reach for row in rows[top:]))]
        return Header(names, rows[top].position, _quoted_columns(names, rows[top:], options))
    while (
        len(headings) < 4 and len(body) > 1 and (_gives_types(body[0]) or _is_heading(body[0], headings[-1], body[1:]))
    ):
        headings.append(body.pop(0))
        width = max(width, len(headings[-1].cells))
    chosen = max(headings, key=lambda row: len({row.cells[at] for at in row.filled}))
    above = [row for row in titles + headings if row.position == chosen.position - 1 and len(row.filled) > 1]
    names = chosen.names(width)
    if _lacks_corner(chosen, body):
        named = chosen.names(chosen.reach)
        names = ["", *named] if _starts_with_labels(chosen, body, options) else [*named, ""]
    elif above and _repeats(names):
        names, used = _grouped(above[0].names(width), names), above[0]
        titles, headings = [row for row in titles if row is not used], [row for row in headings if row is not used]
    if chosen.filled[0] == 0 and Kind.WORD not in chosen.kinds and options.header is None:
        remarks.append(
            Message.of(
                "took the numbers on {} for column names (if they are data, use {option:header=False})", chosen.place
            )
        )
    _remark_on(titles + [row for row in headings if row is not chosen], "above the data", remarks)
    below = (row.names(width) for row in headings if row.position > chosen.position)
    wording = next((texts for texts in below if 2 * sum(" " in text for text in set(texts)) > width), [])
    entries = _quoted_columns(names, body, options)
    for row in filter(_gives_types, headings):
        entries |= {
            at: Entry("categorical") for at, word in enumerate(row.names(width)) if word.lower() == "categorical"
        }
    entries |= {at: replace(entries.get(at, Entry()), wording=text) for at, text in enumerate(wording)}
    return Header(names, headings[-1].position + 1, entries)


def _gives_types(row: _Row) -> bool:
    """Tell whether this is the row in which QIIME calls each column categorical or numeric."""
    return row.cells[0] == "#q2:types"


def _quoted_columns(names: list[str], body: list[_Row], options: Options) -> dict[int, Entry]:
    """Find the factors that R wrote: columns of quoted numbers, beside a column of numbers without quotes."""
    marked = {at for row in body for at, is_quoted in row.in_quotes.items() if is_quoted}

    def numbers(at: int) -> list[_Row]:
        return [row for row in body if at < len(row.cells) and meaning(row.cells[at], options).kind.is_number]

    if all(row.in_quotes.keys() <= marked for row in body):
        return {}
    factors = {at for at in marked if all(row.in_quotes.get(at) for row in numbers(at))}
    # R quotes the numbers of its rows too.
    return dict.fromkeys(factors - {0} if not names[0] or _counts_rows(body) else factors, Entry("quoted"))


def _counts_rows(body: list[_Row]) -> bool:
    """Tell whether the first cells count upwards. Some rows may have been taken out."""
    steps = np.diff([int(text) for row in body if (text := spelled(row.cells[0])).isdecimal() and len(text) < 16])
    return len(steps) > 0 and bool(steps.min() > 0 and np.median(steps) == 1)


def _starts_with_labels(header: _Row, body: list[_Row], options: Options) -> bool:
    """Tell whether the column that the header does not name is the first, as R has it, and not the last."""
    rows = [row for row in body if row.reach > header.reach]
    if _counts_rows(rows) or not all(row.kind(0).is_number and not row.in_quotes.get(0) for row in rows):
        return True
    are_whole = all(spelled(row.cells[0]).isdecimal() for row in rows)
    if are_whole and not any(meaning(row.cells[header.reach], options).kind is Kind.WORD for row in rows):
        return True  # Such are counts under the numbers of taxa or genes.
    if options.first_is_label is not None:
        return options.first_is_label
    choices = [
        Choice("The first cell labels its row, as in R", {"index": "column 1"}),
        Choice("The last column has no name", {"index": "none"}),
    ]
    question = (
        f"Each row has one cell more than the header on {header.place}. Cannot tell whether the first column or the "
        "last has no name. Add the name that is missing."
    )
    raise ask("short_header", question, [], *(choices if are_whole else choices[::-1]))


def _rows(
    head: Sequence[Sequence[Cell]], places: Sequence[str], in_quotes: Sequence[Mapping[int, bool]], options: Options
) -> Iterator[_Row]:
    voters = [[cleaned(cell) if isinstance(cell, str) else cell for cell in raw[:_VOTERS]] for raw in head]
    kinds = map(list(Kind).__getitem__, Vocabulary.of(list(chain.from_iterable(voters)), options).kinds.tolist())
    for at, raw in enumerate(head):
        cells = [*voters[at], *raw[_VOTERS:]]
        filled = [column for column, cell in enumerate(cells) if cell != ""]
        yield _Row(at, places[at], cells, list(islice(kinds, len(voters[at]))), filled, in_quotes[at])


def _remark_on(rows: list[_Row], where: str, remarks: list[Words]) -> None:
    if rows:
        places = rows[0].place if len(rows) == 1 else f"{len(rows)} rows"
        remarks.append(left_out(f"{places} {where}", [row.cells[row.filled[0]] for row in rows]))


def left_out(place: str, cells: Sequence[Cell]) -> Message:
    """Make a remark on lines that are no data. Their cells are private, since they may name people."""
    return Message.of("left out {}{}", place, Private(f" ({listed(cells, 2)})"))


def _first_full_row(rows: list[_Row]) -> int:
    """Find the table's first row. Titles and export details above it fill fewer cells."""
    sizes = [len(row.filled) for row in rows]
    weights = np.square(sizes)
    usual = _median(sizes, weights)
    reach = _median([row.reach for row in rows], weights)
    # A header may stop one short: R writes no cell above the row labels.
    full = (at for at, row in enumerate(rows) if 2 * len(row.filled) > usual and row.reach >= reach - 1)
    bare_corner = (at for at, row in enumerate(rows[:1]) if usual == 2 and row.filled == [1] and len(row.cells) == 2)
    top = next(bare_corner, next(full, 0))
    # Notes may spread over several cells, but stop short of the first full row. Words there, over numbers, are names.
    later = next((at for at in range(top, min(top + 10, len(rows) - 1)) if sizes[at] == max(sizes)), top)
    if later > top + 1 and all(kind in (Kind.WORD, Kind.BLANK) for row in rows[: later + 1] for kind in row.kinds):
        return later if _votes(rows[later], rows[later + 1 :]).words and not _repeats(rows[later].names(reach)) else top
    return top


def _median(values: list[int], weights: Sequence[int] | np.ndarray) -> int:
    # Capped, so that one overlong row does not outvote a short table.
    capped = np.minimum(weights, np.sort(weights)[-2:][0])
    return int(np.quantile(values, 0.5, weights=capped, method="inverted_cdf"))


@dataclass(frozen=True)
class _Votes:
    """How the cells of one row compare with the columns below them."""

    numbers: list[float]  # Numbers above numbers.
    words: int  # Words above numbers.
    familiar: int  # Answers that occur again.
    unfamiliar: int  # Answers that do not, in a column whose answers repeat.
    labels: int  # Other text above text.
    numeric_columns: int


def _votes(row: _Row, body: list[_Row]) -> _Votes:
    numbers, counts = [], Counter[str]()
    for column in range(min(_VOTERS, max(other.reach for other in [row, *body]))):
        kinds = Counter(other.kind(column) for other in body)
        kind = row.kind(column)
        if sum(kinds[number] for number in NUMBERS) > kinds[Kind.WORD]:
            counts["numeric"] += 1
            # Above bare numbers, a number with a unit is a name, as the depth "10m" is.
            is_name = kind.is_number and _has_unit(row, column) and not any(_has_unit(one, column) for one in body)
            counts["words"] += kind is Kind.WORD or is_name
            if kind.is_number and not is_name:
                numbers.append(np.fmin(*meaning(row.cells[column], Options())[1:3]))
        elif kind > Kind.DASH:
            below = [other.cells[column] for other in body if other.kind(column) is not Kind.BLANK]
            # Few rows say little, unless the cell is also longer than any answer, as a question is.
            is_long = len(str(row.cells[column])) > 2 * max(map(len, map(str, below)), default=0)
            repetitive = len(below) >= (4 if is_long else 20) and (2 if is_long else 4) * len(set(below)) <= len(below)
            counts["familiar" if row.cells[column] in below else "unfamiliar" if repetitive else "labels"] += 1
    return _Votes(numbers, *(counts[key] for key in ("words", "familiar", "unfamiliar", "labels", "numeric")))


def _has_unit(row: _Row, column: int) -> bool:
    return row.kind(column).is_number and bool(meaning(row.cells[column], Options()).unit)


def _is_data(row: _Row, body: list[_Row]) -> bool:
    """Tell whether the first row of the table is data like the rest."""
    if not body:
        return False
    votes = _votes(row, body)
    if not votes.numbers:
        return votes.familiar == len(row.filled) and _repeats(row.names(row.reach))
    bare_corner = row.filled[0] > min(other.filled[0] for other in body) or _lacks_corner(row, body)
    if votes.words or votes.unfamiliar or (bare_corner and not votes.familiar) or _are_names(votes.numbers):
        return False
    if votes.labels and not votes.familiar:
        raise ask(
            "header",
            f"Cannot tell whether {row.place} ({listed(row.cells, 4)}) names the columns or is data.",
            [],
            Choice("It names the columns", {"header": True}),
            Choice("It is data", {"header": False}),
        )
    return True


def _are_names(numbers: list[float]) -> bool:
    """Tell whether these numbers can head columns, as years, the points of a scale or wavelengths do."""
    steps = {round(second - first, 9) for first, second in pairwise(numbers)}
    years = all(number % 1 == 0 and 1800 <= number <= 2100 for number in numbers)
    ordered = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    evenly = len(steps) == 1 and (len(numbers) > 3 or (steps == {1} and numbers[0] in (0, 1) and len(numbers) > 2))
    return ordered and (years or evenly or len(numbers) >= 10)


def _is_heading(row: _Row, header: _Row, body: list[_Row]) -> bool:
    """Tell whether a row under the header is more heading: units, the text of the questions or the real names."""
    votes = _votes(row, body)
    unfinished = row.reach > header.reach or len(header.filled) < len(row.filled) or _repeats(header.names(row.reach))
    if votes.numbers:
        return unfinished and len(votes.numbers) > 1 and not votes.familiar and _are_years(votes.numbers)
    words = [str(cell) for cell, kind in zip(row.cells, row.kinds, strict=False) if kind is Kind.WORD]
    withheld = sum(bool(_NO_VALUE.match(word)) for word in words)
    # Questions differ from each other, and units have no row label of their own.
    is_same_answer = 1 < 2 * len(set(words)) - votes.labels * 2 <= len(words) and bool(votes.labels or votes.unfamiliar)
    if votes.familiar or 0 < len(words) <= 2 * withheld or (is_same_answer and not (unfinished or _says_units(row))):
        return False
    if votes.words + votes.unfamiliar >= 2 or (row.reach > header.reach and not _lacks_corner(header, [row, *body])):
        return votes.words > 0 or votes.unfamiliar > 2 or (unfinished and not votes.numeric_columns)
    only_units = not (votes.labels or votes.unfamiliar) and Kind.MARKER not in row.kinds
    names_the_labels = row.filled == [0] and votes.labels == 1 and votes.numeric_columns == header.reach - 1 > 1
    return (only_units and votes.numeric_columns > 0) or names_the_labels


def _says_units(row: _Row) -> bool:
    return re.match(r"\W*(unit|einheit)", str(row.cells[0]), re.I) is not None


def _are_years(numbers: list[float]) -> bool:
    return min(numbers) >= 1800 and max(numbers) <= 2100 and _are_names(numbers)


def _lacks_corner(header: _Row, body: list[_Row]) -> bool:
    """Tell whether every row has a label and the header has no cell above the labels, as R writes a table."""
    rows = [row for row in body if len(row.filled) > 1]
    longer = [row for row in rows if len(row.cells) > len(header.cells) and row.reach == header.reach + 1]
    return bool(longer) and 2 * len(longer) > len(rows) and len({row.cells[0] for row in rows}) == len(rows)


def _repeats(names: list[str]) -> bool:
    named = [name for name in names if name]
    return len(set(named)) < len(named)


def _grouped(groups: list[str], names: list[str]) -> list[str]:
    """Put the name of the group that spans it before each of some names that repeat, such as Yes, No, Yes, No."""
    spanning = pd.Series(groups).replace("", None).ffill().fillna("")
    return [f"{group} {name}".strip() if name else "" for group, name in zip(spanning, names, strict=True)]


def unique_names(names: list[str], remarks: list[Words]) -> list[str]:
    """Give each column a name that no other has."""
    seen, result = set(names), []
    uses = Counter[str]()
    for position, name in enumerate(names):
        unique = name or f"column {position + 1}"
        uses[unique] += 1
        if uses[unique] > 1 or (not name and unique in seen):
            stem = unique
            while (unique := f"{stem} ({max(2, uses[stem])})") in seen:
                uses[stem] += 1
        seen.add(unique)
        result.append(unique)
    if renamed := [new for old, new in zip(names, result, strict=True) if old and old != new]:
        remarks.append(f"numbered the repeated column names ({listed(renamed, 3)})")
    return result
