"""Repeated measures: each term is tested at its own level."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from textbook import assert_close

from ordinate import CCA, PCA, RDA, associate, permutation_test, report


def visits(seed=0, sizes=(2, 3, 4, 4, 3, 4, 4, 3, 2, 4), diet=0.0, week=0.0):
    """Counts of subjects that differ, and each keep one diet."""
    random = np.random.default_rng(seed)
    subject, visit = np.nonzero(np.arange(max(sizes)) < np.array(sizes)[:, None])
    effects = np.outer(diet * (subject % 2) + week * visit, np.linspace(-1, 1, 6))
    X = random.poisson(20 * np.exp(random.normal(0, 0.4, (len(sizes), 6))[subject] + effects))
    y = pd.DataFrame({"diet": subject % 2, "week": visit, "size": random.normal(size=len(sizes))[subject]})
    return X, y.assign(season=np.where(visit % 2, "wet", "dry")), subject


def by_definition(method, X):
    """The rows' weights, and the centred table."""
    if method is RDA:
        return np.full(len(X), 1 / len(X)), X - X.mean(axis=0)
    r, c = X.sum(axis=1) / X.sum(), X.sum(axis=0) / X.sum()
    return r, (X / X.sum(axis=1, keepdims=True) - c) / np.sqrt(c)


def residuals(values, columns, r):
    """The weighted residuals, times the roots of the weights."""
    design, values = (np.sqrt(r)[:, None] * part for part in (np.column_stack([np.ones(len(r)), *columns]), values))
    return values - design @ np.linalg.lstsq(design, values)[0]


def left(values, columns, r):
    return (residuals(values, columns, r) ** 2).sum()


def exact_p_of_signs(Y, term, held, subject, r):
    """The share of all signs s at which s'As / s'Es reaches its observed value."""
    S = np.eye(subject.max() + 1)[subject]
    R, Q = residuals(np.diag(r**-0.5), [S, *held], r), np.linalg.qr(residuals(term, [S, *held], r))[0]
    RY, H = residuals(Y, [S, *held], r), Q @ Q.T
    signs = np.array(list(product([1, -1], repeat=S.shape[1])))
    above, below = (((signs @ S.T @ (H * part) @ S) * signs).sum(axis=1) for part in (RY @ RY.T, R))
    return np.mean(above / below >= above[0] / below[0] * (1 - 1e-9))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("method", [CCA, RDA])
def test_each_level_gives_its_formula(method, form):
    X, y, subject = visits(week=0.05)
    model = method(constraints=["diet", "week", "season"], conditions=["size"])
    table = permutation_test(model, form(X), y, 9999, by="margin", clusters=subject).table
    assert table["level"].tolist() == ["between clusters", "within clusters", "within clusters"]
    (r, Y), S = by_definition(method, X), np.eye(10)[subject]
    week, wet = y[["week"]].to_numpy(), (y[["season"]] == "wet").to_numpy()
    rest = left(Y, [S, week, wet], r)
    gain = left(Y, [S, wet], r) - rest
    assert_close(table.loc["week", ["df", "inertia", "F"]].astype(float), [1, gain, gain / rest * (len(X) - 12)])
    assert table.loc["week", "p"] == pytest.approx(exact_p_of_signs(Y, week, [wet], subject, r), abs=0.015)

    within = np.hstack([week, wet])
    slopes, masses = np.linalg.lstsq(residuals(within, [S], r), residuals(Y, [S], r))[0], r @ S
    means, diet, size = ((S.T * r / masses[:, None]) @ part for part in (Y - within @ slopes, y["diet"], y["size"]))
    rest = left(means, [size, diet], masses)
    gain = left(means, [size], masses) - rest
    assert_close(table.loc["diet", ["df", "inertia", "F"]].astype(float), [1, gain, gain / rest * 7])


def test_the_signs_are_compared_at_their_own_variance():
    X, y, subject = visits(3, (6,) * 8)
    y["near"] = y["week"] ** 2 * (subject < 3) + y["week"]
    found = permutation_test(RDA(constraints=["week", "near"]), X, y, 9999, by="term", clusters=subject).table["p"]
    r, Y = by_definition(RDA, X)
    week, near = y[["week"]].to_numpy(), y[["near"]].to_numpy()
    expected = [exact_p_of_signs(Y, week, [], subject, r), exact_p_of_signs(Y, near, [week], subject, r)]
    assert found.tolist() == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("by", ["model", "axis", "term", "margin"])
def test_equal_clusters_are_tested_as_their_means_are(by):
    X, y, subject = visits(sizes=(3,) * 12, diet=0.3)
    model, means = RDA(constraints=["diet", "size"]), X.reshape(12, 3, 6).mean(axis=1)
    found = permutation_test(model, X, y, by=by, clusters=subject, strata=subject // 6).table
    expected = permutation_test(model, means, y[::3], by=by, strata=np.arange(12) // 6).table
    pd.testing.assert_frame_equal(found.drop(columns="level"), expected)


@pytest.mark.parametrize(("real", "idle"), [("diet", "week"), ("week", "diet")])
def test_an_effect_at_one_level_is_not_found_at_the_other(real, idle):
    found = []
    for seed in range(20):
        X, y, subject = visits(seed, (2, 4, 3, 4, 4, 3) * 3, **{real: 1.5 if real == "diet" else 0.3})
        tests = permutation_test(CCA(), X, y[[real, idle]], 39, by="margin", clusters=subject, random_state=seed)
        outside = associate(PCA().fit(X), X, y[[real, idle]], 39, clusters=subject, random_state=seed)
        found.append([tests.table["p"], outside.table["p"]])
    assert (np.mean(np.array(found) <= 0.05, axis=0)[:, 0] >= 0.9).all()
    assert (np.abs(np.mean(found, axis=0)[:, 1] - 0.5) < 0.2).all()


def test_the_model_joins_two_levels_and_its_axes_are_not_tested():
    X, y, subject = visits(week=0.05)
    model = CCA(constraints=["diet", "week"])
    whole, axes, each = (permutation_test(model, X, y, by=by, clusters=subject) for by in ("model", "axis", "margin"))
    assert whole.table.loc["model", ["df", "level"]].tolist() == [2, "both"]
    assert whole.p_values[0] == pytest.approx(2 * each.p_values.min(), rel=0.3)
    assert np.isnan(axes.p_values).all()
    assert "mix constraints" in " ".join(axes.sentences)
    assert "Tested between clusters, by 999 permutations of whole clusters: 'diet'." in each.sentences


def test_axes_within_clusters_are_those_that_the_clusters_as_conditions_leave():
    X, y, subject = visits(week=0.4)
    y = y.assign(week=pd.Categorical(y["week"]), subject=pd.Categorical(subject))
    table = permutation_test(CCA(constraints=["week"], conditions=["diet"]), X, y, clusters=subject).table
    expected = permutation_test(CCA(constraints=["week"], conditions=["subject"]), X, y, 9).table
    assert_close(table[["df", "inertia", "F"]], expected[["df", "inertia", "F"]])
    assert (table["p"] <= 0.05).tolist() == [True, False]


@pytest.mark.parametrize("terms", [["age", "week", "diet"], ["week", "age", "diet"], ["age", "diet"]])
def test_a_term_that_varies_mostly_between_clusters_is_adjusted_for_there(terms):
    X, y, subject = visits(sizes=(3,) * 10)
    y["age"] = y["size"] + y["week"] / 52
    found, expected = (
        permutation_test(RDA(constraints=names), X, y, 9, by="margin", clusters=subject).table.loc["diet", "F"]
        for names in (terms, ["size", "diet"])
    )
    assert_close(found, expected)


@pytest.mark.parametrize(
    ("term", "design", "reason"),
    [
        (lambda y, s: y["diet"], lambda y, s: {"strata": y["diet"]}, "constant in each stratum"),
        (lambda y, s: y["diet"], lambda y, s: {"strata": y["diet"], "clusters": s}, "constant in each stratum"),
        (lambda y, s: y["week"] * (s == 2), lambda y, s: {"clusters": s}, "within only one cluster"),
        (lambda y, s: y["diet"], lambda y, s: {"permutations": [np.r_[1, 0, 2 : len(s)]]}, "all the given"),
    ],
)
def test_a_term_that_no_draw_changes_is_not_tested(term, design, reason):
    X, y, subject = visits()
    y, options = y.assign(term=term(y, subject)), design(y, subject)
    results = [permutation_test(CCA(1), X, y["term"], 19, by=by, **options) for by in ("model", "axis", "margin")]
    for result in [*results, associate(PCA().fit(X), X, y["term"], 19, **options)]:
        assert result.table["p"].isna().all()
        assert any("'term' was not tested" in str(words) and reason in str(words) for words in result.sentences)
    beside = permutation_test(CCA(), X, y[["term", "week"]], 19, by="term", **options)
    assert beside.table["p"].isna().tolist() == [True, False]


def test_clusters_that_leave_nothing_to_test():
    X, y, subject = visits(sizes=(4, 4))
    test = permutation_test(RDA(constraints=["diet", "week"]), X, y, 19, by="term", clusters=subject)
    assert test.table["level"].tolist() == ["not tested", "within clusters"]
    assert "no residual degree of freedom" in " ".join(test.sentences)
    assert "Too few clusters" in " ".join(test.sentences)
    X, y, subject = visits(sizes=(3,) * 10)
    y["dose"] = np.random.default_rng(0).normal(size=30) + y["size"]
    alike = X[::3][subject]
    assert permutation_test(RDA(1), alike, y["dose"], 99, clusters=subject).p_values == [1]
    assert associate(PCA().fit(alike), alike, y["dose"], 99, clusters=subject).table["p"].item() == 1


def test_outside_variables_are_tested_at_their_own_level():
    X, y, subject = visits(week=0.05)
    model = PCA().fit(X)
    found = associate(model, X, y, 9999, clusters=subject)
    assert found.table["level"].str.split().str[0].tolist() == ["between", "within", "between", "within"]
    assert_close(found.table["r_squared"], associate(model, X, y, 9).table["r_squared"])
    points, r = model.row_points(X), np.full(len(X), 1 / len(X))
    for name, axes, term in (
        ("week", points.standard, y[["week"]]),
        ("season", points.principal, y[["season"]] == "wet"),
    ):
        expected = exact_p_of_signs(axes.to_numpy(), term.to_numpy(), [], subject, r)
        assert found.table.loc[name, "p"] == pytest.approx(expected, abs=0.015)
    untested = associate(model, X, y["diet"], 9, strata=y["diet"])
    assert "No better than chance" not in str(model.map(X, outside=untested).remarks)


@pytest.mark.parametrize(("week", "verdict"), [(0.5, "explain"), (0.0, "are not shown to explain")])
def test_a_report_opens_with_the_models_test_and_says_why_no_axis_was_tested(tmp_path, week, verdict):
    X, y, subject = visits(week=week)
    model = CCA().fit(X, y := y[["diet", "week"]])
    tests = [permutation_test(model, X, y, clusters=subject, by=by, random_state=0) for by in ("model", "axis")]
    report(model, tmp_path / "report.html", sections=[section for test in tests for section in test.sections()])
    opening = f"the constraints {verdict} more than chance would (p = {tests[0].p_values[0]:.2g}). The axes were not"
    assert opening in (tmp_path / "report.html").read_text(encoding="utf-8")
