"""The part that each column of a table plays in a study."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from ordinate.data.categories import is_free_text, is_identifier, names_individuals
from ordinate.data.margins import totals_among
from ordinate.data.terms import Term, parse_terms
from ordinate.doubts import Choice, as_categories, ask, leaving_out, likewise
from ordinate.linalg.arrays import Vector
from ordinate.messages import InputError, Message, Option, Words, counted, joined, listed, quoted
from ordinate.reading import limits
from ordinate.reading.answers import count_answers
from ordinate.reading.cells import Kind
from ordinate.reading.file_table import FileTable
from ordinate.reading.filtering import MARKS
from ordinate.reading.numbers import stray_words
from ordinate.reading.questionnaire.batteries import Battery
from ordinate.reading.questionnaire.fieldwork import fieldwork_columns
from ordinate.reading.recoding import columns_and_rest
from ordinate.reading.row_labels import is_identifier_by_name, numbers_people
from ordinate.reading.tally import Tally, Type
from ordinate.study.options.plan import Plan
from ordinate.study.table.editing import Edited
from ordinate.study.table.opening import Table, index_column
from ordinate.study.table.record_cells import RecordCells

NO_NAMES = "A sparse matrix is analysed whole, so drop the options that name its columns. Others go in the metadata."
_EVIDENCE_ROWS = 2_000
_DATE = r"^(\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4})([ T]\d.*)?$"


class Columns:
    """The columns that a plan names for parts of their own and, after `choose`, those that are analysed."""

    def __init__(self, table: Table, plan: Plan) -> None:
        self.scan, self.matrix, self.plan, self.tallies = table.scan, table.matrix, plan, table.scan.tallies
        self.content, self.samples_are_columns = table.content, table.samples_are_columns
        self.edits, self.spss_files = table.edits or Edited(table.scan, table.scan, table.scan), table.spss_files
        given = (plan.label or plan.target, plan.weight, plan.cluster, plan.strata, plan.colour)
        self.y, self.weight, self.clusters, self.strata, self.colour = map(self.one, given)
        self.waves = self.one(plan.by)
        self.cells: RecordCells | None = None  # The records of a cross-tabulation that has waves.
        self.outside, self.codes = self.describing(plan.outside), self.named(plan.categorical)
        # Of two columns with one name, the metadata's holds the codes if it has a part to play.
        has_terms = bool(plan.constraints or plan.conditions) or plan.analysis in ("cca", "rda", "dbrda")
        pairs = zip(self.codes, self.describing(self.codes), strict=True)
        self.codes = [own if has_terms or own in (*self.outside, self.colour) else name for name, own in pairs]
        if both := [name for name in self.codes if name in self.scan.numeric]:
            raise InputError.of("{} cannot be both {option:numeric} and {option:categorical}.", listed(both))
        self.are_pooled = False  # A cross-tabulation kept only its sums, and not the respondents that a test needs.
        self.terms: list[str] = []  # The conditions and the constraints.
        self.analysed: list[str] = []
        self.index: str | None = None
        self.asked: set[str] = set()  # The user named these, so they are taken on the user's word.
        self.left_out: dict[str, Words] = {}
        self.remarks: list[Words] = []

    @property
    def batteries(self) -> dict[str, Battery]:
        return self.edits.batteries

    def named(self, given: Sequence[str]) -> list[str]:
        own = () if self.matrix is None else self.matrix.columns
        if any(not self.tallies or (name in own and name not in self.tallies) for name in given):
            raise InputError(NO_NAMES)
        return self.scan.named(given)

    def source(self, name: str) -> str:
        """The file's own column: for a tick box that is read from a multiple choice, that."""
        return str(self.tallies[name].entry.box.get("source", name))

    def describing(self, given: Sequence[str]) -> list[str]:
        """Columns that are named to describe the rows. Of two with one name, that is the metadata's."""
        return [self.scan.namesakes.get(name, name) for name in self.named(given)]

    def model_terms(self, given: Sequence[str], beside: Sequence[Term] = ()) -> list[Term]:
        """The columns that `constraints` or `conditions` names, and then their interactions, such as a*b."""
        entries = [part for text in given for part in ([text] if text in self.tallies else re.split(r",| \+ ", text))]
        terms = parse_terms(filter(None, map(str.strip, entries)), self.tallies, beside)
        if all(len(term) == 1 for term in terms):
            return [(name,) for name in self.describing(given)]
        names = self.describing([str(term[0]) for term in terms if len(term) == 1])
        crossed = (tuple(self.scan.namesakes.get(str(side), side) for side in term) for term in terms if len(term) > 1)
        return [*((name,) for name in names), *crossed]

    def one(self, name: str | None) -> str | None:
        return self.describing([self.scan.column(name) if self.tallies else name])[0] if name else None

    @property
    def parts(self) -> list[str]:
        """The columns that describe the rows, whether or not they are analysed too."""
        names = (self.y, self.weight, self.clusters, self.strata, *self.terms, *self.outside, self.colour, self.waves)
        return list(dict.fromkeys(filter(None, names)))

    def choose(self, wanted: Collection[str] = (), used: Collection[str] = ()) -> None:
        """Find the row labels and the columns to analyse, which include those `wanted`.

        The metadata, the design and the outside variables are analysed only where an option asks for that.
        """
        scan, names = self.scan, list(self.tallies)
        used, excluded = {*used, *self.named(self.plan.use)}, set(self.named(self.plan.exclude))
        if self.matrix is not None:
            if used or wanted:
                raise InputError(NO_NAMES)
            return
        if len(names) == 1:
            template = "There is only one column, {}. If something separates its cells, name that, as in {}."
            raise InputError.of(template, quoted(names[0]), Option("separator", "space"))
        reserved = list(filter(None, (self.y, self.weight, self.waves)))
        if len(set(reserved)) < len(reserved) or set(reserved) & set(wanted):
            raise InputError(f"A column cannot play two parts, but one of {listed(reserved)} is named twice.")
        if clash := excluded & {*reserved, *wanted}:
            raise InputError(f"{listed(clash)} is both excluded and named in another option. Drop one of the two.")
        self.asked = {*(used - excluded), *wanted, *scan.numeric}
        apart = {*scan.joined, scan.stack.column, self.clusters, self.strata, *self.terms, *self.outside} - self.asked
        unused = {*excluded, *reserved, *apart, *scan.boxes}
        free = [name for name in names if name not in unused]
        self.index = index_column(scan, self.plan, self.unasked(free))
        self.analysed = [name for name in free if name != self.index and (not used or name in self.asked)]
        self._require_some()
        self.leave_out([] if self.plan.blank_as_zero else self.of_type(Type.EMPTY), "empty")
        if self.plan.where:
            fixed = (name for text in self.plan.where for name in columns_and_rest(text, scan, MARKS)[0])
            self.leave_out([name for name in self.among(list(fixed)) or () if self._is_constant(name)], "one value")
        self.leave_out(self.among(self.unasked(fieldwork_columns(scan))) or [], "Qualtrics's records of the fieldwork")
        notes = [name for name in self.analysed if name in scan.unnamed and 2 * self.tallies[name].filled < scan.rows]
        self.leave_out(self.unasked(notes), "no name, and mostly blank")
        self.leave_out(self.unasked(name for name in self.analysed if is_identifier_by_name(scan, name)), "identifier")

    def _is_constant(self, name: str) -> bool:
        return self.tallies[name].variety[0] == 1 and not self.tallies[name].gaps

    def of_type(self, type: Type) -> list[str]:
        return [name for name in self.analysed if self.tallies[name].type is type]

    def among(self, names: list[str]) -> list[str] | None:
        """Those of the names that are analysed, as a model's parameter."""
        analysed = set(self.analysed)
        return [name for name in names if name in analysed] or None

    def briefly(self, names: Sequence[str]) -> list[str]:
        """Many neighbouring columns as one range, so that a choice is short enough to type."""
        span = f"{names[0]}:{names[-1]}"
        is_range = len(names) > 12 and span.count(":") == 1 and "," not in span and self.named([span]) == list(names)
        return [span] if is_range else list(names)

    def leave_out(self, names: list[str], reason: Words) -> None:
        if not names:
            return
        self.left_out |= dict.fromkeys(names, reason)
        self.remarks.append(Message.of("left out {} ({})", listed(names, 5), reason))
        if self.analysed:
            self.analysed = [name for name in self.analysed if name not in self.left_out]
            self._require_some()

    def _require_some(self) -> None:
        if not self.analysed:
            remarks = joined("; ", self.remarks)
            raise InputError.of("No column is left to analyse{}{}.", ": " * bool(self.remarks), remarks)

    def keep_numbers(self, remedy: Words, besides: Collection[str] = ()) -> None:
        """Leave out the columns of text. One that the user named, or that has numbers too, is not passed over."""
        texts = [name for name in self.of_type(Type.ANSWERS) if name not in besides]
        if strays := [name for name in self.analysed if name not in besides and _has_strays(self.tallies[name])]:
            raise stray_words(self.scan, strays, are_counts=self.scan.options.holds == "counts")
        for name in (name for name in texts if name in self.asked):
            is_coded = self.tallies[name].numbers == self.tallies[name].filled
            as_numbers = Message.of("To take its numbers, use {}. ", Option("numeric", name)) if is_coded else ""
            raise InputError.of("Column {} holds text or labelled codes. {}{}", quoted(name), as_numbers, remedy)
        if texts and (count := len(self.analysed) - len(texts)) < 2:
            template = "The file has {} of numbers, and text in {}. {}"
            raise InputError.of(template, counted(count, "column"), listed(texts), remedy)
        self.leave_out(texts, "text")

    def without_names(self, names: list[str], coded: Collection[str] = ()) -> list[str]:
        """Leave out the categorical columns whose values belong to single rows: names, addresses and comments."""
        variety, hint = self._variety(names, coded), Message.of("{option:categorical} keeps such a column")
        unique = [name for name in variety if _names_rows(self.tallies[name], *variety[name])]
        self.leave_out(unique, Message.of("mostly different values, like names; {}", hint))
        comments = [name for name in variety if name not in self.left_out and is_free_text(self.tallies[name].answers)]
        self.leave_out(comments, Message.of("free text; {}", hint))
        return [name for name in names if name not in self.left_out]

    def leave_out_bookkeeping(self) -> None:
        """Leave out the columns that say who answered and on which day, although their values repeat."""
        people = [name for name in self.unasked(self.analysed) if numbers_people(self.scan, name)]
        self.leave_out(people, Message.of("identifier; for rows that belong together, name it in {option:cluster}"))
        dates = [name for name in self.unasked(self.of_type(Type.ANSWERS)) if _are_days(self.tallies[name])]
        self.leave_out(dates, Message.of("dates; {option:categorical} keeps such a column"))

    def keep_categories(self, coded: Collection[str] = ()) -> None:
        """Of the columns that are used as categories, the `coded` among them, keep those that group the rows."""
        self.leave_out_bookkeeping()
        self.without_names(self.analysed, coded)
        self.ask_if_thin(self.unasked(self.analysed), coded)
        for name in self.among([*self._variety(self.analysed, coded), *self.codes]) or ():
            what, remedy = f"Column {quoted(name)} has at least {{}} categories", "Leave it out with {option:exclude}."
            limits.within(self.tallies[name].variety[0], limits.CATEGORIES, what, Message.of(remedy))

    def ask_if_thin(self, names: list[str], coded: Collection[str] = ()) -> None:
        """Ask about many categories of few rows each. Words may name people who were seen often, so none is quoted."""
        variety = self._variety(names, coded)
        fewest = {name: 5 if self.tallies[name].type is Type.NUMBERS else 10 for name in variety}
        thin = [name for name, (count, cells) in variety.items() if count >= 20 and cells < fewest[name] * count]
        if not thin:
            return
        first, (count, cells) = thin[0], variety[thin[0]]
        thin, are_numbers = [name for name in thin if fewest[name] == fewest[first]], fewest[first] == 5
        may_cluster = not (self.clusters or are_numbers or self.tallies[first].gaps)
        as_clusters = {"cluster": first} | ({"exclude": thin[1:]} if thin[1:] else {})
        raise ask(
            "thin_categories",
            f"Column {quoted(first)} has {count:,} categories in {counted(cells, 'row')}. Categories so rare would "
            f"make the axes, and the results would name each.{likewise(thin)}",
            thin,
            Choice("These are numbers", {"numeric": thin}) if are_numbers else None,
            leaving_out(thin),
            Choice(f"Rows with one {quoted(first)} were sampled together", as_clusters) if may_cluster else None,
            as_categories(thin),
        )

    def _variety(self, names: list[str], coded: Collection[str]) -> dict[str, tuple[int, float]]:
        """The categories and the individuals of each categorical column, unless the user has called it that."""
        repeats, coded, meant = 1.0, set(coded), set(self.codes)
        if self.weight and self.plan.weight_type == "frequency":
            repeats = float(np.nansum(self.numbers(self.weight))) / self.scan.rows or 1.0
        types = {name: self.tallies[name].type for name in names if name not in meant}
        used = (
            name for name, type in types.items() if type is Type.ANSWERS or (type is not Type.MIXED and name in coded)
        )
        counts = {name: count_answers(self.tallies[name]) for name in used}
        return {name: (distinct, cells * repeats) for name, (distinct, cells) in counts.items()}

    def leave_out_totals(self) -> None:
        """Among measurements, leave out those that add up others, which would count them twice."""
        names = self.of_type(Type.NUMBERS)
        if len(names) > 2:
            values = next(self.scan.chunks()).take(slice(_EVIDENCE_ROWS)).numbers(self.scan.positions(names))
            totals = self.unasked(names[at] for at in totals_among(values))
            self.leave_out(totals, Message.of("the sum of other columns; {option:numeric} keeps it"))

    def read(self, analysed: Sequence[str], coded: Collection[str] = ()) -> FileTable:
        """These columns, and all that describe the rows. Clusters and strata are labels, whatever they look like."""
        others = {*analysed, self.y, self.weight, *self.terms, *self.outside, self.colour}
        labels = [name for name in self.parts if name not in others or name == self.waves]
        names = list(dict.fromkeys([*analysed, *self.parts]))
        return FileTable(self.scan, names, self.index if analysed else None, [*self.codes, *labels], coded)

    def numbers(self, name: str) -> Vector:
        return np.concatenate([chunk.numbers(self.scan.positions([name]))[0] for chunk in self.scan.chunks()])

    def unasked(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in self.asked]


def _has_strays(tally: Tally) -> bool:
    return bool(tally.numbers and tally.counts[Kind.WORD] and not tally.entry.type)


def _are_days(tally: Tally) -> bool:
    """A few dates may be waves, but many are days of fieldwork."""
    return tally.variety[0] >= 20 and tally.cells["text"].str.contains(_DATE).sum() >= 0.9 * tally.variety[0]


def _names_rows(tally: Tally, distinct: int, cells: float) -> bool:
    if tally.type is Type.NUMBERS:
        return tally.whole and is_identifier(distinct, cells)
    return names_individuals(distinct, cells)
