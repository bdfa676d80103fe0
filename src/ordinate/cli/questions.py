"""Tables that a command could analyse, but should not without asking."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ordinate.data.margins import says_total
from ordinate.linalg.arrays import Matrix
from ordinate.messages import InputError, Option, listed, quoted
from ordinate.reading.cells import Kind
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Type

_BOOKKEEPING = {"label", "numotus", "numasvs"}  # As mothur writes them.


def constants_among_counts(table: pd.DataFrame, meant: set[str]) -> list[str]:
    """The columns that are plainly no counts. One that only seems so, and is not `meant`, is asked about."""
    values = table.to_numpy(float)
    least, greatest = values.min(axis=0), values.max(axis=0)
    fractions = (np.floor(values) < values).any(axis=0)
    codes = (least > 1) & (greatest <= 1.02 * least) & (len(table) > 3)
    # Where many columns are so, they are cover values or large counts.
    fractions &= fractions.sum() <= max(1, table.shape[1] / 10) + (table.shape[1] > 6) and (~fractions).sum() > 1
    codes &= 2 * codes.sum() < table.shape[1]
    bookkeeping = table.columns.str.lower().isin(_BOOKKEEPING) & (least == greatest)
    odd = [at for at in np.flatnonzero(fractions | codes | bookkeeping) if table.columns[at] not in meant]
    for at in (odd := [at for at in odd if not says_total(table.columns[at])]):
        if least[at] != greatest[at]:
            name, why = table.columns[at], "fractions, unlike the others" if fractions[at] else "a year or a code"
            raise InputError.of(
                "Column {} seems to hold {}: {:g} to {:g}. Use {} to leave it out, or {} if it holds counts.",
                quoted(name),
                why,
                table[name].min(),
                table[name].max(),
                Option("exclude", name),
                Option("numeric", name),
            )
    return list(table.columns[odd])


def ask_if_stacked(scan: Scan, names: Sequence[str], meant: set[str]) -> None:
    """Whether the file holds several tables, or one count a line."""
    if "numOtus" in names and "numOtus" not in meant and scan.tallies["numOtus"].variety[0] > 1:
        raise InputError("'numOtus' varies, so the file stacks several tables. Keep the rows of one 'label'.")
    words = [name for name in names if scan.tallies[name].type is Type.ANSWERS]
    if len(names) == 3 == len(scan.tallies) and len(words) == 1 and 2 * scan.tallies[words[0]].variety[0] < scan.rows:
        raise InputError.of(
            "The columns {} look like records with one count a line. Name them with --rows, --columns and --counts, "
            "or use {} if that labels the rows.",
            listed(names),
            Option("index", words[0]),
        )


def ask_if_records(table: pd.DataFrame) -> None:
    values = table.to_numpy()
    if len(table) >= 30 and values.min() >= 1 and values.max() <= 10 and not (values % 1).any():
        raise InputError(
            f"The {len(table):,} rows hold only whole numbers from 1 to {values.max():g}, like coded answers. To cross "
            "two columns, use --rows and --columns; for all, `ordinate mca`. If they are counts, use --numeric '*'."
        )


def ask_if_unlabelled(scan: Scan, index: str) -> None:
    if cell := scan.cell(index, Kind.BLANK):
        raise InputError(
            f"A row of the table has no label: {cell}. If such rows hold percentages of the rows above, export the "
            "counts alone. Otherwise label them, or use --index none."
        )


def ask_if_no_survey(scan: Scan, names: Sequence[str]) -> None:
    tallies = [scan.tallies[name] for name in names]
    if len(names) < 2 or not all(one.type is Type.NUMBERS and one.whole and not one.entry.labels for one in tallies):
        return
    remedy = "use `ordinate ca`. If each number is an answer, use --categorical '*'."
    if 2 * sum(2 * tally.variety[0] > tally.variety[1] for tally in tallies) > len(names):
        raise InputError(f"The numbers in {listed(names, 3)} seldom repeat. For a table of counts, {remedy}")
    if scan.rows >= 10 and _are_dummies(next(scan.chunks()).numbers(scan.positions(names))):
        raise InputError(f"{listed(names, 3)} are already split into one column a category. For those, {remedy}")


def _are_dummies(columns: Matrix) -> bool:
    """Whether the columns fall into runs, in each of which every row has a single 1."""
    if not np.isin(columns, (0, 1)).all():
        return False
    sums = np.cumsum(columns, axis=0)
    return bool(0 < sums[-1, 0] == (np.ptp(sums, axis=1) == 0).sum() < len(columns) and np.ptp(sums[-1]) == 0)
