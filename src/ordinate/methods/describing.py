"""`describe`: what sets each group of rows apart."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ordinate.data.categories import Variable, category_index
from ordinate.data.codebook import Codebook
from ordinate.data.counts import Counts
from ordinate.data.encoding import Encoding
from ordinate.data.frames import Frame
from ordinate.data.inputs import as_frame
from ordinate.data.matching import one_a_row
from ordinate.data.parameters import as_list
from ordinate.data.partitions import gathered
from ordinate.data.schema import Schema, read_weights
from ordinate.linalg.arrays import Codes, Matrix, Vector
from ordinate.linalg.coded import Coded
from ordinate.messages import InputError, counted, require_choice
from ordinate.ordination.profiles import STATISTICS, Grouping, NumberSums, compared_answers, compared_counts
from ordinate.show.profile_sections import profile_sections
from ordinate.show.summary import Finding, Section, label_text

MOST_GROUPS = 1_000


@dataclass(frozen=True, repr=False, eq=False)
class Profile(Finding):
    """The result of `describe`.

    Attributes
    ----------
    numbers, categories : DataFrame
        With the columns (statistic, group): the group's `mean` or `share`, the `overall` one, `test_value` and `p`.
        A category's `index` is 100 times its share over the overall share.
    variables : DataFrame
        What the grouping has `explained` of each (eta squared, or Cramér's V squared), and its `p`.
    table : DataFrame
        One row for each group and trait, with each group's strongest first.
    """

    title = "Profiles"

    numbers: pd.DataFrame
    categories: pd.DataFrame
    variables: pd.DataFrame
    groups: pd.Index
    codebook: Codebook = field(default_factory=Codebook)

    @property
    def table(self) -> pd.DataFrame:
        return self.strongest(None)

    def strongest(self, count: int | None) -> pd.DataFrame:
        """Give the first `count` rows of each group in `table`."""
        traits = [*self.numbers.index, *self.categories.index]
        parts = (self.numbers.rename(columns={"mean": "share"}, level=0), self.categories)
        columns = pd.MultiIndex.from_product([STATISTICS["categories"], self.groups])
        values = np.vstack([part.reindex(columns=columns).to_numpy(float) for part in parts])
        values = values.reshape(len(traits), -1, len(self.groups)).transpose(2, 0, 1)
        # Of two answers that mirror each other, the one that is common in the group says it better.
        strengths = np.abs(values[:, :, 3]).round(9) + 1e-10 * (values[:, :, 3] > 0)
        order = np.argsort(-strengths, axis=1, kind="stable")[:, :count]
        labels = _trait_index(traits[at] for at in order.ravel())
        index = pd.MultiIndex(
            [self.groups, *labels.levels], [np.arange(len(self.groups)).repeat(order.shape[1]), *labels.codes],
            names=[self.groups.name or "group", *labels.names], verify_integrity=False,
        )  # fmt: skip
        rows = np.take_along_axis(values, order[:, :, None], axis=1).reshape(len(index), -1)
        return pd.DataFrame(rows, index, ["in_group", "overall", "index", "test_value", "p"])

    def sections(self) -> list[Section]:
        return profile_sections(self.strongest(60), {group: label_text(group) for group in self.groups}, self.codebook)


def describe(
    X: Any, groups: Any, sample_weight: Any = None, *, categorical: Any = None, weight_type: str = "sampling"
) -> Profile:
    """Profile any grouping of rows: which answers and numbers are high or low in each group, and how surely.

    Parameters
    ----------
    X : table
        Numbers and categories. A number with gaps uses the rows that have it, and a missing answer is a category.
    groups : one label a row, or the label of a column of X
        Rows with no group are left out.
    sample_weight, categorical, weight_type
        As in `FAMD`.

    Examples
    --------
    >>> import ordinate
    >>> profile = ordinate.describe(ordinate.datasets.load("iris"), "Species")
    >>> profile.numbers["test_value"]["virginica"].idxmax()
    'Petal.Width'
    """
    frame = as_frame(gathered(X))
    used = np.ones(len(frame.columns), dtype=bool)
    if isinstance(groups, str):
        used = ~frame.columns.mask([groups], "groups")
        groups = frame.column(used.argmin())
    labels, weights = one_a_row(gathered(groups), "groups", frame.rows), read_weights(gathered(sample_weight), frame)
    has_group = labels.notna().to_numpy() & (True if weights is None else weights > 0)
    codes = np.full(len(frame), -1)
    variable, codes[has_group] = Variable.learn("groups", labels[has_group])
    names = pd.Index(variable.levels, name=labels.name, tupleize_cols=False)
    _require_groups(len(names))
    frame, grouping = grouped(frame, codes, len(names), weights, weight_type)
    return GroupSums.of(frame, grouping, np.flatnonzero(used), as_list(categorical)).profile(names)


def grouped(frame: Frame, codes: Codes, count: int, weights: Vector | None, weight_type: str) -> tuple[Frame, Grouping]:
    """Keep the rows that have a weight and one of `count` groups. The code of a row with no group is -1."""
    require_choice("weight_type", weight_type, ("sampling", "frequency"))
    weights = np.ones(len(frame)) if weights is None else weights
    kept = np.flatnonzero((weights > 0) & (codes >= 0))
    self_pairs = weights if weight_type == "frequency" else weights**2
    return frame.take(kept), Grouping(codes[kept].astype(np.intp), count, weights[kept], self_pairs[kept])


@dataclass(frozen=True)
class GroupSums:
    """All that a profile needs of some rows. The sums of batches with the same columns and groups add."""

    encoding: Encoding
    """How the answers are coded."""
    categorical: list[Any]
    number_names: pd.Index
    count_names: pd.Index
    individuals: float
    sizes: Matrix
    numbers: NumberSums
    answers: Matrix
    counts: Matrix

    @classmethod
    def of(cls, frame: Frame, grouping: Grouping, columns: Codes, categorical: list[Any], counts: Any = ()) -> Self:
        """Sum these columns. Those in `counts` are to be compared by their shares of a group's counts."""
        names, is_count = frame.columns.index, np.isin(columns, counts)
        among = np.isin(np.arange(len(names)), columns[~is_count])
        is_answer = Schema("mixed", tuple(categorical), "sampling").categorical(frame, among) if among.any() else among
        numeric, counts, nothing = np.flatnonzero(among & ~is_answer), columns[is_count], np.empty((len(frame), 0))
        values = frame.numbers(numeric) if len(numeric) else nothing
        if isinstance(values, np.ndarray):
            frame.refuse_infinite(values, numeric)
        encoding, coded, _ = Encoding(frame.columns, columns[:0], np.flatnonzero(is_answer), ()).learn(frame)
        cells = map(grouping.of_answers, coded.codes, coded.sizes) if isinstance(coded, Coded) else ()
        return cls(
            encoding,
            categorical,
            names[numeric],
            names[counts],
            (grouping.weights**2 / grouping.self_pairs).sum(),
            grouping.sizes,
            grouping.of_numbers(values.astype(np.float64, copy=False)),
            np.vstack([np.empty((0, grouping.count)), *cells]),
            grouping.summed(grouping.weights, Counts.read(frame, counts).values if len(counts) else nothing),
        )

    def __add__(self, other: "GroupSums") -> "GroupSums":
        encoding = self.encoding.union(other.encoding)
        answers = np.zeros((len(encoding.sources), self.sizes.shape[1]))
        for part in (self, other):
            answers[encoding.positions(part.encoding)] += part.answers
        added = {
            name: getattr(self, name) + getattr(other, name) for name in ("individuals", "sizes", "numbers", "counts")
        }
        return replace(self, encoding=encoding, answers=answers, **added)

    def profile(self, groups: pd.Index) -> Profile:
        """Compare those of the groups that have any rows."""
        encoding, has_rows = self.encoding, self.sizes[0] > 0
        _require_groups(has_rows.sum())
        encoding.refuse_identifiers(self.individuals, self.categorical)
        groups, sizes, answers = groups[has_rows], self.sizes[:, has_rows], self.answers[:, has_rows]
        table, figures = self.numbers.compared(has_rows, self.number_names)
        tables, overall = {"numbers": [table], "categories": []}, [figures]
        for levels in (encoding.variable_of == at for at in range(len(encoding.variables))):
            table, figures = compared_answers(answers[levels], sizes, encoding.labels[levels])
            tables["categories"].append(table)
            overall.append(figures)
        if len(self.counts):
            tables["categories"].append(compared_counts(self.counts[:, has_rows], sizes, self.count_names))
        numbers, categories = (_stacked(tables[kind], STATISTICS[kind], groups) for kind in STATISTICS)
        return Profile(numbers, categories, pd.concat(overall), groups, encoding.codebook)


def _require_groups(count: int) -> None:
    if not 2 <= count <= MOST_GROUPS:
        raise InputError(f"groups has {counted(count, 'group')}. Give from 2 to {MOST_GROUPS:,}.")


def _stacked(tables: list[pd.DataFrame], statistics: list[str], groups: pd.Index) -> pd.DataFrame:
    columns = pd.MultiIndex.from_product([statistics, groups], names=["statistic", "group"])
    labels = [label for table in tables for label in table.index]
    values = np.vstack([np.empty((0, len(columns))), *tables])
    has_categories = any(isinstance(table.index, pd.MultiIndex) for table in tables)
    index = _trait_index(labels) if has_categories else pd.Index(labels, tupleize_cols=False)
    return pd.DataFrame(values, index, columns)


def _trait_index(labels: Iterable[Hashable]) -> pd.MultiIndex:
    """Pair each variable with its category, which for a number is empty."""
    pairs = (label[:2] if isinstance(label, tuple) else (label, "") for label in labels)
    return category_index(*zip(*pairs, strict=True))
