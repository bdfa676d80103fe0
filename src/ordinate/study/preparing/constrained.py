"""Preparing a table that other variables are to explain, or whose rows are compared by a distance."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import groupby

import pandas as pd

from ordinate.data.distances import BY_PAIRS, require_pairs
from ordinate.data.terms import term_name
from ordinate.messages import InputError, Message, Notice, listed, warn
from ordinate.methods.method import Method
from ordinate.reading.file_table import FileTable
from ordinate.study.preparing.communities import (
    among_rows,
    note_unused_metadata,
    read_distances,
    settle_depth,
    with_distance,
    with_samples_as_rows,
)
from ordinate.study.preparing.counts import read_counts
from ordinate.study.preparing.estimators import estimator
from ordinate.study.table.columns import Columns
from ordinate.study.table.records import Data, Inputs, described


def of_explained(columns: Columns) -> tuple[Method, Data]:
    constraints, conditions = name_terms(columns)
    named = constraints if columns.plan.constraints else None
    model = estimator(columns.plan, constraints=named, conditions=conditions or None)
    inputs = _read(columns, model.has_counts)
    _check_apart(columns)
    has_own_gaps = columns.matrix is None and columns.plan.distance != "precomputed"
    needed = pd.concat([inputs.X, inputs.y], axis=1) if has_own_gaps else inputs.y
    return model, _settled(inputs.without_gaps(needed), columns)


def of_distances(columns: Columns) -> tuple[Method, Data]:
    with_samples_as_rows(columns)
    with_distance(columns)
    if columns.plan.analysis == "dbrda":
        return of_explained(columns)
    model = estimator(columns.plan)
    inputs = _read(columns, model.has_counts)
    note_unused_metadata(columns)
    is_measured = columns.matrix is None and columns.plan.distance == "euclidean"
    return model, _settled(inputs.without_gaps(inputs.X) if is_measured else inputs, columns)


def _read(columns: Columns, has_counts: bool) -> Inputs:
    if columns.plan.distance == "precomputed":
        return read_distances(columns)
    return read_counts(columns) if has_counts or columns.matrix is not None else _read_numbers(columns)


def _settled(inputs: Inputs, columns: Columns) -> Data:
    if columns.plan.distance in BY_PAIRS:
        require_pairs(len(inputs.X))
    if columns.plan.distance == "precomputed":
        return Data(replace(inputs, X=among_rows(inputs.X, columns)))
    settle_depth(columns, inputs.X)
    return Data(inputs)


def name_terms(columns: Columns) -> tuple[list[Hashable], list[Hashable]]:
    """Find the constraints and the conditions. By default the constraints are the metadata that play no other part."""
    plan = columns.plan
    held = columns.model_terms(plan.conditions)
    named = columns.model_terms(plan.constraints, held)
    conditions, constraints = ([str(term[0]) for term in terms if len(term) == 1] for terms in (held, named))
    taken = {*conditions, *columns.outside, *columns.named(plan.exclude + plan.use), columns.clusters, columns.strata}
    joined_names = {*columns.scan.joined, *columns.scan.namesakes.values()}
    metadata = [name for name, tally in columns.tallies.items() if name in joined_names and tally.filled]
    if not named:
        constraints = [name for name in metadata if name not in taken]
        # Nobody has named these, so they are judged as the table's own columns of text would be.
        columns.ask_if_thin(constraints := columns.without_names(constraints))
        named = [(name,) for name in constraints]
    if not named and columns.matrix is not None and len(own := columns.matrix.annotations.columns):
        # A file's own annotations include barcodes, and totals and clusters that were computed from the table itself.
        template = "Name the columns that explain the table with {option:constraints}. The samples have {}."
        raise InputError.of(template, listed(own, 20))
    if not named:
        raise InputError.of(
            "Name the columns that explain the table with {option:constraints}, or give a file of them with "
            "{option:metadata}."
        )
    if both := [name for name in constraints if name in conditions]:
        template = "{} cannot be in both {option:constraints} and {option:conditions}. Keep each in one of them."
        raise InputError.of(template, listed(both))
    columns.terms = [*conditions, *constraints]
    return list(map(term_name, named)), list(map(term_name, held))


def _read_numbers(columns: Columns) -> Inputs:
    columns.choose()
    columns.keep_numbers(
        Message.of("The table must be numbers. Name categories in {option:constraints} or {option:outside}.")
    )
    columns.leave_out_totals()
    table = FileTable(columns.scan, columns.analysed, columns.index)
    warn(table.description(columns.remarks))
    return described(table.frame(), columns)


def _check_apart(columns: Columns) -> None:
    """Where one file holds both tables, a variable that no option names is taken for part of the first."""
    analysed = set(columns.analysed)
    if both := [name for name in columns.terms if name in analysed]:
        raise InputError.of("{} cannot explain a table that it is part of. Take it out of {option:use}.", listed(both))
    runs = [list(names) for is_term, names in groupby(columns.tallies, columns.terms.__contains__) if not is_term]
    runs = sorted(([name for name in run if name in analysed] for run in runs), key=len)
    if strays := [name for run in runs[:-1] for name in run]:
        template = (
            "{} lies among the explanatory columns, but was analysed as part of the table. "
            "If it is a variable too, name it in {option:constraints} or {option:exclude}."
        )
        warn(Notice.of("stray_variable", template, listed(strays), warns=True))
