"""Preparing supervised PCA: its classes or target, and its pair weights."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ordinate.data.margins import says_total
from ordinate.doubts import Decided
from ordinate.messages import InputError, Message, Notice, Option, listed, quoted, warn
from ordinate.methods.individuals import IndividualsMethod
from ordinate.pairs import Generalized, Graph, Laplacian, PairWeights, TargetDifference
from ordinate.pairs.shorthands import NAMED, spelled_out
from ordinate.reading.file_table import FileTable
from ordinate.reading.gaps import require_counts
from ordinate.reading.matching import matching
from ordinate.reading.read_table import read_table
from ordinate.reading.tally import Type
from ordinate.study.options.plan import DAPCA, PAIRS, Names, Plan
from ordinate.study.options.planning import fixed_weights
from ordinate.study.preparing.estimators import estimator
from ordinate.study.preparing.individuals import MANY_CODES, choose, data_for, read
from ordinate.study.preparing.sampling import ask_about_people
from ordinate.study.table.columns import Columns
from ordinate.study.table.records import Data

_WAYS = ("kind", "target", "graph", "laplacian", "attraction", "repulsion")
"""The options that say what the pair weights are."""


def of_supervised(columns: Columns) -> tuple[IndividualsMethod, Data]:
    plan = columns.plan
    if plan.label and plan.target:
        raise InputError.of("Give {option:label} for classes or {option:target} for a number, but not both.")
    if plan.label:  # Classes are categories already.
        columns.codes = [name for name in columns.codes if name != columns.y]
    if columns.codes and plan.geometry != "mixed" and not plan.outside:
        raise InputError.of("{option:categorical} needs {option:geometry=mixed}.")
    if plan.kind or plan.given().keys().isdisjoint(_WAYS):
        plan = columns.plan = replace(plan, kind=(plan.kind or "super").lower())
    table = _read(columns)
    classes = table.categories(columns.y) if plan.label and columns.y else {}
    make = {"dapca": _domain_adaptation, "nca": _neighbourhoods}.get(plan.kind or "", _supervised_pca)
    model = make(columns, classes)
    return model, data_for(model, table, columns, needs_y=plan.kind != "dapca")


def _read(columns: Columns) -> FileTable:
    plan, y = columns.plan, columns.y
    choose(columns)
    if plan.kind == "nca":
        ask_about_people(columns)
    has_answers_only = len(columns.of_type(Type.NUMBERS)) < 2 <= len(columns.of_type(Type.ANSWERS))
    if plan.kind == "nca" and plan.geometry == "standardized" and has_answers_only:
        notice = Notice("geometry", "The columns hold answers, so they are compared in the mixed geometry.")
        raise Decided(notice, {"geometry": "mixed"})
    if plan.geometry == "mixed":
        columns.keep_categories()
    else:
        columns.keep_numbers(Message.of("To analyse categories too, use {option:geometry=mixed}."))
    if plan.geometry != "chi2":
        columns.leave_out_totals()
    if y and not (tally := columns.tallies[y]).filled:
        raise InputError.of("Column {} is empty. Name another, or use {option:kind=usual}.", quoted(y))
    if y and plan.label and tally.type is Type.NUMBERS and not tally.whole and tally.variety[0] > MANY_CODES:
        template = "{option:label} needs classes, but {} holds measurements. Use {option:target} for those."
        raise InputError.of(template, quoted(y))
    if y and plan.label and tally.type is Type.MIXED and tally.variety[0] <= MANY_CODES:
        columns.codes.append(y)  # A word among numbered classes is one more class.
    table = read(columns, [y] if y and plan.label else [])
    if y and plan.target:
        table.require_numbers(y, Message.of("For classes, use {option:label}."))
    if plan.geometry == "chi2":
        require_counts(table, columns.analysed)
        if totals := list(filter(says_total, columns.analysed)):
            template = "{} is named like a total, and was kept. If it is one, leave it out with {option:exclude}."
            warn(Notice.of("kept_total", template, listed(totals), warns=True))
    return table


def _domain_adaptation(columns: Columns, classes: Mapping[str, Hashable]) -> Any:
    if strays := [name for name in columns.plan.given(PAIRS) if name != "kind"]:
        template = "{} does not apply to {option:kind=dapca}, which has {option:alpha} and {option:delta}."
        raise InputError.of(template, Option(strays[0]))
    if not classes:
        raise InputError.of("{option:kind=dapca} needs classes. {}.", _where_classes_are(columns))
    return estimator(columns.plan, "DAPCA")


def _neighbourhoods(columns: Columns, classes: Mapping[str, Hashable]) -> Any:
    if strays := fixed_weights(columns.plan):
        raise InputError.of("{} does not apply to {option:kind=nca}, which learns its pair weights.", Option(strays[0]))
    if not classes:
        raise InputError.of("{option:kind=nca} needs classes. {}.", _where_classes_are(columns))
    return estimator(columns.plan, "NCA", random_state=columns.plan.seed)


def _supervised_pca(columns: Columns, classes: Mapping[str, Hashable]) -> Any:
    plan = columns.plan
    if strays := list(plan.given(DAPCA)):
        raise InputError.of("{} is for {option:kind=dapca}. Set that too, or drop it.", Option(strays[0]))
    kind, against = _pair_weights(plan, classes), _named(plan.against, "against") if plan.against else None
    if not classes and any(weights is not None and weights.reads == "classes" for weights in (kind, against)):
        template = "These pair weights need classes. {}, or use {option:kind=usual} or {option:kind=norm}."
        raise InputError.of(template, _where_classes_are(columns))
    if plan.kind != "auto":
        return estimator(plan, kind=kind, against=against)
    if against or plan.shrinkage:
        raise InputError.of(
            "{option:kind=auto} chooses alpha only, and takes no {option:against} or {option:shrinkage}."
        )
    return estimator(plan, "SupervisedPCACV", random_state=plan.seed)


def _where_classes_are(columns: Columns) -> Message:
    if columns.matrix is not None and not columns.tallies:
        return Message.of("Give them with {option:metadata}, and name their column with {option:label}")
    texts = [name for name, tally in columns.tallies.items() if tally.type is Type.ANSWERS]
    return Message.of(
        "Name their column with {option:label}{}", f" (there is text in {listed(texts, 4)})" * bool(texts)
    )


def _pair_weights(plan: Plan, classes: Mapping[str, Hashable]) -> PairWeights:
    """`classes` gives each class by its spelling. Under "auto" the weights are a stand-in that reads classes."""
    given = plan.given()
    ways = [name for name in _WAYS if name in given]
    if len(ways) > 1 and ways != ["attraction", "repulsion"]:
        raise InputError.of("{} and {} both say what the pair weights are. Keep one of them.", *map(Option, ways[:2]))
    weights: PairWeights
    if plan.kind:
        weights = _named("1" if plan.kind == "auto" else plan.kind, "kind")
    elif plan.target:
        weights = TargetDifference()
    elif plan.attraction or plan.repulsion:
        weights = Generalized(_by_class(plan.attraction, classes, 1, 0.0), _by_class(plan.repulsion, classes, 2, 1.0))
    else:
        weights = Graph(_matrix(plan.graph)) if "graph" in given else Laplacian(_matrix(plan.laplacian))
    settings = {name: given[name] for name in ("power", "within", "between", "max_pairs") if name in given}
    known = weights.get_params(deep=False)
    if strays := [name for name in settings if name not in known]:
        template = "{} does not apply to these pair weights. It suits {option:kind=norm} or {option:kind=supernorm}."
        raise InputError.of(template, Option(strays[0]))
    weights.set_params(**settings, **({"random_state": plan.seed} if "random_state" in known else {}))
    return weights


def _named(text: str, option: str) -> PairWeights:
    if text.lower() in NAMED:
        return spelled_out(text)
    try:
        alpha = float(text)
    except ValueError:
        known = [
            *(["nca"] if option == "kind" else []),
            *(name for name in NAMED if name != "within"),
            *(["auto", "dapca"] if option == "kind" else ["within"]),
        ]
        template = "Unknown {} {}. Choose from {} or a number (alpha)."
        raise InputError.of(template, Option(option), quoted(text), listed(known)) from None
    return spelled_out(alpha)


def _matrix(given: Any) -> Any:
    table = read_table(given) if isinstance(given, str | os.PathLike) else given
    return table if sparse.issparse(table) else np.asarray(table)


def _by_class(given: Names, classes: Mapping[str, Hashable], count: int, default: float) -> Any:
    """One number for all, or a number for each class (`count` 1) or pair of classes (2) that is named."""
    values = {}
    for text in given:
        names, _, number = text.rpartition("=")
        parts = names.split(",", count - 1) if names else []
        try:
            value = float(number)
        except ValueError:
            value = np.nan
        if np.isnan(value) or len(parts) != (count if names or len(given) > 1 else 0):
            form = "CLASS=2" if count == 1 else "A,B=2"
            raise InputError(f"Cannot read {quoted(text)}. Give one number for all classes, or {form} for each.")
        if not parts:
            return value
        labels = tuple(classes[matching(part, classes, "class")] for part in parts)
        values[labels[0] if count == 1 else labels] = value
    return values or default
