"""Interactions among the constraints and the conditions."""

import numpy as np
import pandas as pd
import pytest
from textbook import assert_close

import ordinate
from ordinate import CCA, RDA, DbRDA, permutation_test
from ordinate.data.terms import parse_terms, term_name
from ordinate.messages import InputError

PLANTS, SITES = ordinate.datasets.load("dune"), ordinate.datasets.load("dune_sites")


@pytest.mark.parametrize(
    ("entries", "beside", "expected"),
    [
        (["a * b", "c"], [], ["a", "b", "c", "a:b"]),
        (["a*b*c"], [], ["a", "b", "c", "a:b", "a:c", "b:c", "a:b:c"]),
        (["a*b", "b*a", "b:a"], [], ["a", "b", "a:b"]),
        (["a*b"], [("a",)], ["b", "a:b"]),
        (["a*7"], [], ["a", 7, "a:7"]),
    ],
)
def test_crossed_terms(entries, beside, expected):
    assert list(map(term_name, parse_terms(entries, ["a", "b", "c", 7], beside))) == expected


def test_patterns_ranges_and_names_stay_as_they_are():
    entries = ["a*", "a*z", "a:c", "a", "b", "a*b"]
    assert parse_terms(entries, ["a", "b", "c", "a*b"]) == [(entry,) for entry in entries]
    assert parse_terms(["a:b", "b"], "abc", [("a",)]) == [("b",), ("a", "b")]


def test_margins_are_of_type_two_in_every_permutation():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(30, 3)), pd.DataFrame({"a": random.choice([*"uvw"], 30)})
    y[["b", "c"]], orders = random.normal(size=(30, 2)), [random.permutation(30) for _ in range(39)]
    a, b, c = pd.get_dummies(y["a"]).to_numpy(float), y[["b"]].to_numpy(), y[["c"]].to_numpy()

    def ratios(order):
        def left(*terms):
            design = np.column_stack([np.ones(30), *terms])[order]
            return ((X - design @ np.linalg.lstsq(design, X)[0]) ** 2).sum()

        main, whole = left(a, b, c), left(a, b, c, a * b)
        adds = [(left(b, c) - main) / 2, left(a, c) - main, left(a, b, a * b) - whole, (main - whole) / 2]
        return np.array(adds) / whole * 23

    table = permutation_test(RDA(constraints=["a*b", "c"]), X, y, by="margin", permutations=orders).table
    assert list(table.index) == ["a", "b", "c", "a:b"]
    assert_close(table["F"], observed := ratios(np.arange(30)))
    assert_close(table["p"], (1 + sum(ratios(order) >= observed for order in orders)) / 40)


@pytest.mark.parametrize("kind", [CCA, RDA, DbRDA])
def test_an_interaction_is_the_product_of_its_columns_for_new_rows_too(kind, tmp_path):
    y = SITES.assign(wet=SITES["Moisture"].astype(int) > 2, manure=SITES["Manure"].astype(int))
    y = y.assign(held=y["A1"] * y["manure"], own=y["A1"] * y["wet"])
    crossed = kind(constraints=["wet*A1"], conditions=["A1*manure"]).fit(PLANTS[3:], y[3:])
    by_hand = kind(constraints=["wet", "own"], conditions=["A1", "manure", "held"]).fit(PLANTS[3:], y[3:])
    assert_close(crossed.transform(PLANTS, y[["manure", "A1"]]), by_hand.transform(PLANTS, y))
    ordinate.save(crossed, tmp_path / "model.npz")
    loaded = ordinate.load(tmp_path / "model.npz")
    assert_close(loaded.fitted_points(y).principal, by_hand.fitted_points(y).principal)
    assert "explained by 'wet', 'wet:A1', after 'A1', 'manure', 'A1:manure'" in loaded.description().sentences[0]


def test_a_treatment_over_time_is_tested_within_subjects():
    random, (subject, week) = np.random.default_rng(0), np.divmod(np.arange(64), 4)
    y = pd.DataFrame({"diet": subject % 2 == 1, "week": week})
    X = (
        random.normal(size=(16, 3))[subject]
        + random.normal(size=(64, 3))
        + ((subject % 2 - 0.5) * (week - 1.5))[:, None]
    )
    table = permutation_test(RDA(constraints=["diet*week"]), X, y, 199, by="margin", clusters=subject).table
    assert table["level"].tolist() == ["between clusters", "within clusters", "within clusters"]
    assert (table["p"] <= 0.05).tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraints": ["A1:Use"]}, r"without the terms that it is made of. Write 'A1\*Use'"),
        ({"constraints": ["A1", "Use", "Manure", "A1:Use:Manure"]}, "without the terms"),
        ({"constraints": ["A1", "Use"], "conditions": ["A1:Use"]}, "conditions names the interaction"),
        ({"constraints": ["A1*Usage"]}, "'Usage', which the table lacks. Did you mean 'Use'"),
        ({"constraints": ["Use:A1"], "conditions": ["A1*Use"]}, "cannot be in both"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        RDA(**options).fit(PLANTS, SITES)
