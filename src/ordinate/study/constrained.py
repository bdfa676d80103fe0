"""Preparing a table that other variables are to explain, as in CCA and RDA."""

from itertools import groupby

import pandas as pd

from ordinate.messages import InputError, Message, Notice, listed, warn
from ordinate.methods.method import Method
from ordinate.reading.file_table import FileTable
from ordinate.study.columns import Columns
from ordinate.study.counts import read_counts
from ordinate.study.estimators import estimator
from ordinate.study.records import Data, Inputs, described


def of_explained(columns: Columns) -> tuple[Method, Data]:
    constraints, conditions = name_terms(columns)
    named = constraints if columns.plan.constraints else None
    model = estimator(columns.plan, constraints=named, conditions=conditions or None)
    inputs = read_counts(columns) if model.has_counts or columns.matrix is not None else _read_numbers(columns)
    _check_apart(columns)
    needed = pd.concat([inputs.X, inputs.y], axis=1) if columns.matrix is None else inputs.y
    return model, Data(inputs.without_gaps(needed))


def name_terms(columns: Columns) -> tuple[list[str], list[str]]:
    """Find the constraints and the conditions. By default the constraints are the metadata that play no other part."""
    plan = columns.plan
    conditions, constraints = columns.describing(plan.conditions), columns.describing(plan.constraints)
    taken = {*conditions, *columns.outside, *columns.named(plan.exclude + plan.use), columns.clusters, columns.strata}
    joined_names = {*columns.scan.joined, *columns.scan.namesakes.values()}
    metadata = [name for name, tally in columns.tallies.items() if name in joined_names and tally.filled]
    if not constraints:
        constraints = [name for name in metadata if name not in taken]
        # Nobody has named these, so they are judged as the table's own columns of text would be.
        columns.ask_if_thin(constraints := columns.without_names(constraints))
    if not constraints and columns.matrix is not None and len(own := columns.matrix.annotations.columns):
        # A file's own annotations include barcodes, and totals and clusters that were computed from the table itself.
        template = "Name the columns that explain the table with {option:constraints}. The samples have {}."
        raise InputError.of(template, listed(own, 20))
    if not constraints:
        raise InputError.of(
            "Name the columns that explain the table with {option:constraints}, or give a file of them with "
            "{option:metadata}."
        )
    if both := [name for name in constraints if name in conditions]:
        template = "{} cannot be in both {option:constraints} and {option:conditions}. Keep each in one of them."
        raise InputError.of(template, listed(both))
    columns.terms = [*conditions, *constraints]
    return constraints, conditions


def _read_numbers(columns: Columns) -> Inputs:
    columns.choose()
    columns.keep_numbers(Message.of("The table to explain must be numbers. Name categories in {option:constraints}."))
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
