"""Preparing the analyses whose rows are individuals: of answers, of numbers, of both, and of groups of columns."""

import re
from collections.abc import Collection, Hashable, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from ordinate.data.categories import MISSING
from ordinate.doubts import Choice, ask
from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError, Message, Notice, listed, quoted, warn
from ordinate.methods.individuals import IndividualsMethod
from ordinate.reading.file_table import FileTable
from ordinate.reading.gaps import require_counts
from ordinate.reading.matching import matching, matching_all
from ordinate.reading.numbers import refuse_negative
from ordinate.reading.tally import Type
from ordinate.study.preparing.estimators import estimator
from ordinate.study.preparing.ratings import ask_about_skips, take_ratings_as_numbers
from ordinate.study.preparing.sampling import ask_about_design, ask_about_weight
from ordinate.study.table.columns import NO_NAMES, Columns
from ordinate.study.table.records import Data, Inputs, Records

MANY_CODES = 20  # More different numbers than this are seldom codes.


def of_answers(columns: Columns) -> tuple[IndividualsMethod, Data]:
    plan, scan = columns.plan, columns.scan
    if columns.matrix is not None:
        raise InputError.of("A sparse matrix holds no answers. For counts or indicators, use {option:analysis=ca}.")
    numbers = list(dict.fromkeys([*columns.named(plan.supplementary_numeric), *scan.numeric]))
    extra = [name for name in columns.named(plan.supplementary) if name not in scan.numeric]
    choose(columns, [*extra, *numbers])
    coded = [name for name in columns.analysed if name not in numbers]
    _ask_if_counts(columns, [name for name in coded if name not in {*extra, *columns.codes}])
    columns.keep_categories(coded)
    table = read(columns, coded)
    for name in columns.among(numbers) or ():
        table.require_numbers(name, Message.of("For answers, use {option:supplementary}."))
    _warn_of_measurements(columns, {*coded} - {*columns.codes})
    model = estimator(
        plan,
        passive=[pair for text in plan.passive for pair in _passive(text, table, columns.analysed)] or None,
        supplementary_columns=columns.among(extra),
        supplementary_numeric=columns.among(numbers),
    )
    return model, data_for(model, table, columns, extra=[*extra, *numbers])


def of_mixed(columns: Columns) -> tuple[IndividualsMethod, Data]:
    choose(columns, extra := columns.named(columns.plan.supplementary))
    columns.keep_categories()
    columns.leave_out_totals()
    table = read(columns, [name for name in columns.analysed if _is_ticked_with_ones(columns, name)])
    model = estimator(columns.plan, supplementary_columns=columns.among(extra))
    return model, data_for(model, table, columns, extra=extra)


def of_numbers(columns: Columns) -> tuple[IndividualsMethod, Data]:
    extra = columns.named(columns.plan.supplementary)
    remedy = Message.of(
        "To show categories, name them in {option:supplementary}; to analyse them, use {option:analysis=famd}."
    )
    if active := [name for name in columns.codes if name not in (*extra, *columns.outside)]:
        raise InputError.of("Categories, such as {}, cannot shape a PCA. {}", listed(active), remedy)
    choose(columns, extra)
    take_ratings_as_numbers(columns, extra)
    columns.keep_numbers(remedy, extra)
    columns.leave_out_totals()
    columns.keep_categories()
    model = estimator(columns.plan, supplementary_columns=columns.among(extra))
    return model, data_for(model, read(columns), columns, extra=extra)


def of_groups(columns: Columns) -> tuple[IndividualsMethod, Data]:
    plan, groups = columns.plan, dict[str, list[str]]()
    if columns.matrix is not None:
        raise InputError(NO_NAMES)
    for name, column in (pair for text in plan.group for pair in _grouped(text, columns)):
        groups.setdefault(name, []).append(column)
    columns.choose(used=[name for names in groups.values() for name in names])
    columns.keep_categories()
    table, kept = read(columns), {name: columns.among(names) for name, names in groups.items()}
    roles = {"unscaled": plan.unscaled, "frequencies": plan.frequencies}
    roles["supplementary_groups"] = plan.supplementary_groups + plan.supplementary
    parts = {role: matching_all(given, list(groups), "group") or None for role, given in roles.items()}
    require_counts(table, [column for name in parts["frequencies"] or () for column in kept[name] or ()])
    model = estimator(plan, groups=kept, **parts)
    extra = [column for name in parts["supplementary_groups"] or () for column in groups[name]]
    return model, data_for(model, table, columns, extra=extra)


def _grouped(text: str, columns: Columns) -> list[tuple[str, str]]:
    """Pairs of a group and a column, from NAME=COLUMNS or from a pattern whose first star is the group's name."""
    name, equals, given = text.partition("=")
    if equals:
        return [(name.strip(), column) for column in columns.named([given])]
    pattern = re.compile("(.*?)".join(map(re.escape, text.strip().split("*"))), re.I | re.S)
    names = [name for name in columns.named([text]) if name not in (*columns.parts, *columns.scan.joined)]
    return [(match[1], name) for name in names if (match := pattern.fullmatch(name))]


def choose(columns: Columns, extra: Sequence[str] = ()) -> None:
    """Choose the columns, with the `extra` ones. Naming an outside variable's type does not bring it in."""
    columns.choose([*extra, *(name for name in columns.codes if name not in columns.outside)])
    ask_about_weight(columns)
    ask_about_design(columns)


def read(columns: Columns, coded: Collection[str] = ()) -> FileTable:
    ask_about_skips(columns)
    table = columns.read(columns.analysed, coded)
    if columns.weight:
        table.require_numbers(columns.weight, "The weights must be numbers.")
        refuse_negative(columns.scan, columns.weight, table.decimal)
    if columns.matrix is None:
        warn(table.description(columns.remarks))
    return table


def data_for(
    model: IndividualsMethod, table: FileTable, columns: Columns, needs_y: bool = True, extra: Collection[str] = ()
) -> Data:
    """A gap in y or in the weight costs a row, and so does one in a number if the plan drops such rows.

    If many rows answered only the `extra` columns, they were not asked the others, and are left out too.
    """
    analysed, needed = set(columns.analysed), list(filter(None, (columns.y if needs_y else None, columns.weight)))
    if columns.matrix is not None:
        parts = table.frame().set_axis(columns.matrix.index) if columns.parts else pd.DataFrame()
        inputs = Inputs.of(columns.matrix, parts, columns)
        return Data(inputs.without_gaps(parts[needed]) if needed else inputs)
    numbers = [name for name in table.numbers if name in analysed]
    optional = set(model.optional_numbers(numbers))
    gapped = [name for name in numbers if name not in optional and table.has_gaps(name)]
    if gapped and columns.plan.missing in ("category", "error"):
        raise ask(
            "missing_numbers",
            f"A number is missing in {listed(gapped)}, which {columns.plan.missing!r} does not allow.",
            gapped,
            Choice("Fill the gaps", {"missing": "impute"}),
            Choice("Leave out their rows", {"missing": "drop"}),
        )
    if columns.plan.missing != "auto":
        return Records(table, columns, [*gapped, *needed])
    active = analysed - {*extra}
    if columns.plan.analysis != "mca":
        _ask_if_never_together(columns, [name for name in numbers if name in optional and name in active])
    questions = [name for name in columns.analysed if name in active]
    return Records(table, columns, [*gapped, *needed], questions if _were_skipped(table, questions) else ())


def _were_skipped(table: FileTable, names: list[str]) -> bool:
    """Tell whether over a twentieth of the rows have no answer in these columns, so that they could make an axis."""
    most = table.scan.rows / 20
    for tally in map(table.scan.tallies.__getitem__, names):
        gaps = tally.gaps + (tally.answers.get("NA", 0) if tally.type is Type.ANSWERS else 0)
        if gaps <= most or (tally.is_tick and not tally.entry.block):
            return False
    return bool(sum(frame[names].isna().all(axis=1).sum() for frame, _ in table.frames(labelled=False)) > most)


def _ask_if_never_together(columns: Columns, names: list[str]) -> None:
    """Columns that no row has together have no known correlation, which imputing would make up."""
    scan = columns.scan
    fewest = min((columns.tallies[name].numbers for name in names), default=0)
    # Two columns must share a row unless their numbers would fit side by side.
    names = [name for name in names if columns.tallies[name].numbers + fewest <= scan.rows]
    if len(names) < 2 or columns.plan.blank_as_zero:
        return
    observed = (np.isfinite(chunk.numbers(scan.positions(names))).astype(np.float32) for chunk in scan.chunks())
    apart = np.asarray(sum(part @ part.T for part in observed)) == 0
    if not apart.any():
        return
    dropped = np.zeros(len(names), dtype=bool)
    for at in np.argsort([-columns.tallies[name].numbers for name in names], kind="stable"):
        dropped |= apart[at] & ~dropped[at]
    first, second = (names[at] for at in np.argwhere(apart)[0])
    raise ask(
        "never_together",
        f"No row has both {quoted(first)} and {quoted(second)}, so how they go together is not known.",
        list(compress(names, apart.any(axis=0))),
        Choice("Keep only columns that were seen together", {"exclude": list(compress(names, dropped))}),
        Choice("Impute across them all the same", {"missing": "impute"}),
    )


def _is_ticked_with_ones(columns: Columns, name: str) -> bool:
    tally = columns.tallies[name]
    return not (columns.plan.blank_as_zero or name in columns.scan.numeric) and tally.is_tick and "1" in tally.answers


def _ask_if_counts(columns: Columns, names: Sequence[str]) -> None:
    """Whole numbers that seldom repeat, or that are dummies already, suit CA better than MCA."""
    scan, tallies = columns.scan, [columns.tallies[name] for name in names]
    if len(names) < 2 or not all(one.type is Type.NUMBERS and one.whole and not one.entry.labels for one in tallies):
        return
    if 2 * sum(2 * tally.variety[0] > tally.variety[1] for tally in tallies) > len(names):
        question = f"The numbers in {listed(names, 3)} seldom repeat, as answers would."
    elif scan.rows >= 10 and _are_dummies(next(scan.chunks()).numbers(scan.positions(names))):
        question = f"{listed(names, 3)} are already split into one column a category."
    else:
        return
    raise ask(
        "counts_as_answers",
        question,
        names,
        Choice("Analyse them as a table of counts", {"analysis": "ca"}),
        Choice("Each number is an answer", {"categorical": columns.briefly(names)}),
        Choice("They are measurements", {"analysis": "pca"}),
    )


def _are_dummies(columns: Matrix) -> bool:
    """Whether the columns fall into runs, in each of which every row has a single 1."""
    if not np.isin(columns, (0, 1)).all():
        return False
    sums = np.cumsum(columns, axis=0)
    return bool(0 < sums[-1, 0] == (np.ptp(sums, axis=1) == 0).sum() < len(columns) and np.ptp(sums[-1]) == 0)


def _warn_of_measurements(columns: Columns, coded: Collection[str]) -> None:
    most = min(MANY_CODES, columns.scan.rows - 1)
    tallies = {name: columns.tallies[name] for name in columns.of_type(Type.NUMBERS) if name in coded}
    if measured := [name for name, tally in tallies.items() if not tally.whole or tally.variety[0] > most]:
        template = (
            "Each number in {} counts as a category. "
            "If that is not meant, use {option:supplementary_numeric}, {option:weight} or {option:analysis=famd}."
        )
        warn(Notice.of("numbers_as_answers", template, listed(measured), warns=True))


def _passive(text: str, table: FileTable, columns: list[str]) -> list[tuple[str, Hashable]]:
    """The categories that COLUMN=ANSWER names. An answer alone is passive in every column that has it."""
    column, equals, answer = text.partition("=")
    levels = {
        name: table.categories(name) | {MISSING: MISSING}
        for name in (matching_all([column], columns) if equals else columns)
        if name not in table.numbers
    }
    spelling = matching(answer if equals else text, {text for known in levels.values() for text in known}, "answer")
    return [(name, known[spelling]) for name, known in levels.items() if spelling in known]
