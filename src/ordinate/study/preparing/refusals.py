"""A few rows of "Don't know" or a refusal must not make an axis of a study's MCA."""

from typing import Any

import numpy as np

from ordinate.messages import Notice, listed, listening, warn
from ordinate.ordination.points import axis_name
from ordinate.study.preparing.prepare import Prepared

_RARE = 0.05


def fit_without_refusals(ready: Prepared) -> None:
    """Fit the model. Rare answers that lie off their scale turn passive if they make over half of a leading axis."""
    model, plan, remarks = ready.model, ready.plan, list[Notice]()
    if plan.analysis != "mca" or plan.missing == "category":
        return ready.data.fit(model, plan.scheduler)
    while True:
        notices: list[Notice] = []
        with listening(notices.append):
            ready.data.fit(model, plan.scheduler)
        if not (found := _dominant(ready)):
            break
        categories, notice = found
        model.set_params(passive=[*(model.get_params()["passive"] or ()), *categories])
        remarks.append(notice)
    for notice in (*remarks, *notices):
        warn(notice)
    return None


def _dominant(ready: Prepared) -> tuple[list[Any], Notice] | None:
    points = ready.model.ordination_.points["columns"]
    shares = points.contributions.to_numpy()[:, :2]
    is_rare = points.weights * len(ready.model.ordination_.tables["variables"]) < _RARE
    if shares[is_rare].sum(axis=0).max(initial=0) <= 0.5:
        return None

    def is_off_scale(name: str, answer: object) -> bool:
        battery = ready.columns.batteries.get(name)
        return battery is not None and str(answer).casefold() in (
            battery.words(one).casefold() for one in battery.off_scale
        )

    are_off = np.array([rare and is_off_scale(*label) for rare, label in zip(is_rare, points.labels, strict=True)])
    if (made := shares[are_off].sum(axis=0)).max(initial=0) <= 0.5:
        return None
    categories = list(points.labels[are_off])
    template = (
        "The few rows that answer {} would make {:.0%} of {}, so that answer is passive. "
        "To map it like any other, set {option:missing=category}."
    )
    answers = listed(dict.fromkeys(answer for _, answer in categories), 3)
    return categories, Notice.of("refusals", template, answers, made.max(), axis_name(int(made.argmax())), warns=True)
