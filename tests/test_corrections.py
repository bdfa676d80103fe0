"""Each small-sample correction of the tests and regions, held to its formula."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from textbook import assert_close, survey

from ordinate import CA, FAMD, MCA, PCA, Crosstab, bootstrap, permutation_test
from ordinate.data.design import Design
from ordinate.resample import distinct, resampler, row_resampler, table_resampler
from ordinate.resample.draws import widening

ANSWERS = survey(120, 4, 3)
WEIGHTS = pd.Series(np.random.default_rng(0).lognormal(0, 0.5, 120))
CLUSTERS = np.repeat(np.arange(12), [4, 10, 16] * 4)
STRATA = CLUSTERS // 6
DESIGN = {"sample_weight": WEIGHTS, "clusters": CLUSTERS, "strata": STRATA}
MOVE = np.array([0.1, -0.2])


def kish(weights):
    return weights.sum() ** 2 / (weights**2).sum()


FREEDOM = kish(WEIGHTS.groupby(CLUSTERS).sum()) * (12 - 2) / 12


def hotelling(freedom, axes=2, level=0.95):
    """The quantile of T² over that of chi-squared."""
    below = freedom - axes + 1
    return axes * freedom / below * stats.f.ppf(level, axes, below) / stats.chi2.ppf(level, axes)


def wilson_hilferty(over_mean, freedom):
    return (over_mean ** (1 / 3) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom))


def p_value(observed, null):
    return (1 + np.sum(np.array(null) >= observed - 1e-10)) / (1 + len(null))


def regions(sizes, unit_variances, freedom):
    """The covariances of points that make the same move in every resample."""
    own, usual = np.outer(MOVE, MOVE), np.diag(unit_variances)
    return np.array([(n * own + 4 * usual / n) / (n + 3) for n in sizes]) * (hotelling(freedom) if freedom else 1)


def effective_sizes(frame):
    return np.concatenate([WEIGHTS.groupby(frame[name]).agg(kish) for name in frame])


@pytest.fixture
def even_moves(monkeypatch):
    """Every point that a resample has lies at MOVE from its place."""
    monkeypatch.setattr(resampler, "aligned", lambda maps, target, _: 0 * maps + target + MOVE)


@pytest.fixture
def calls(monkeypatch):
    """Records the arguments and the result of each call of a function."""

    def record(owner, name):
        function, found = getattr(owner, name), []

        def recording(*arguments):
            found.append((arguments, result := function(*arguments)))
            return result

        monkeypatch.setattr(owner, name, recording)
        return found

    return record


def test_widening_is_students_on_one_axis_and_finite_with_no_freedom():
    assert_close(widening(7, 1, 0.95), (stats.t.ppf(0.975, 7) / stats.norm.ppf(0.975)) ** 2)
    assert_close(widening(np.array([0.5, 9]), 2, 0.9), [hotelling(3, level=0.9), hotelling(9, level=0.9)])


def test_freedom_is_kishs_number_of_units_less_the_strata():
    weights, repeats = WEIGHTS.to_numpy(), np.arange(120) % 3 + 1
    assert_close(Design(CLUSTERS, STRATA).freedom(weights, None), FREEDOM)
    assert_close(Design(None, STRATA).freedom(weights, None), kish(weights) * 118 / 120)
    assert_close(Design(None, STRATA).freedom(weights * repeats, repeats), kish(weights.repeat(repeats)) * 238 / 240)


@pytest.mark.parametrize(
    ("design", "repeats", "units"),
    [
        (Design(CLUSTERS, STRATA), None, 6),
        (Design(None, STRATA), None, 60),
        (Design(None, STRATA), np.full(120, 2), 120),
    ],
)
def test_rao_and_wu_draw_one_unit_fewer_and_scale_up(design, repeats, units):
    factors = design.multipliers(repeats, np.random.default_rng(0))[np.unique(design.units, return_index=True)[1]]
    draws = factors * (1 if repeats is None else repeats) * (units - 1) / units
    assert_close(draws, np.rint(draws))
    assert_close(np.bincount(design.unit_strata, draws), [units - 1] * 2)


@pytest.mark.parametrize("method", [MCA, FAMD])
@pytest.mark.parametrize(
    ("design", "freedom"), [(DESIGN, FREEDOM), ({"sample_weight": WEIGHTS}, kish(WEIGHTS) * 119 / 120)]
)
def test_a_categorys_region_borrows_rows_with_their_leverage(method, design, freedom, even_moves, calls):
    tests, answers = calls(row_resampler, "against_changes"), ANSWERS.assign(q3=np.where(np.arange(120), "a", "lone"))
    answers["extra"] = ANSWERS["q3"]
    model = method(supplementary_columns=["extra"]).fit(answers, sample_weight=WEIGHTS)
    found = bootstrap(model, answers, None, 19, **design).ellipses()
    # A category that makes an axis alone gives it the eigenvalue 1 / Q in MCA, and 1 in FAMD.
    alone, variances = (1 / 4, np.ones(2)) if method is MCA else (1, model.eigenvalues_)
    leverages = 1 / (1 - alone / model.eigenvalues_)
    assert leverages[0] < 5 < leverages[1]
    sizes = effective_sizes(answers)
    assert_close(found["columns"].covariances, regions(sizes[:-3], variances * np.minimum(leverages, 5) ** 2, freedom))
    assert_close(found["supplementary_columns"].covariances, regions(sizes[-3:], variances, freedom))
    assert_close(tests[0][0][2], freedom)


def test_a_supplementary_points_p_value_is_multiplied_by_their_number(even_moves):
    counts = pd.DataFrame([[30, 10, 5], [10, 30, 10], [5, 10, 30], [14, 5, 3], [2, 3, 11]])
    model = CA(supplementary_rows=[3, 4]).fit(counts)
    covariances, centres = regions([22, 16], [1, 1], None), model.supplementary_rows_.coordinates
    squared = [centre @ np.linalg.solve(one, centre) for centre, one in zip(centres, covariances, strict=True)]
    found = bootstrap(model, counts, None, 19).supplementary_rows["p_value"]
    assert_close(found, 2 * stats.chi2.sf(squared, 2), 1e-6)


def test_a_column_of_sampled_rows_rests_on_kishs_number_of_clusters(even_moves):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(4, (120, 5)))
    sums = counts.groupby(CLUSTERS).sum()
    found = bootstrap(CA(), counts, None, 19, clusters=CLUSTERS).ellipses()["columns"]
    assert_close(found.covariances, regions(sums.agg(kish), [1, 1], kish(sums.sum(axis=1)) * 11 / 12))


def test_a_crosstabs_points_rest_on_kishs_number_of_respondents(even_moves, calls):
    tests, answers = calls(table_resampler, "against_changes"), ANSWERS[["q0", "q1"]].astype(str)
    answers.loc[::30, "q1"] = "rare"
    found = bootstrap(CA(), Crosstab(answers, rows="q0", columns="q1", **DESIGN), None, 19).ellipses()
    sizes = effective_sizes(answers)
    assert_close(np.vstack([found["rows"].covariances, found["columns"].covariances]), regions(sizes, [1, 1], FREEDOM))
    assert sizes.min() < FREEDOM < sizes.max()
    assert_close(tests[0][0][2], np.minimum(sizes, FREEDOM))


def test_the_respondents_test_widens_its_noise_and_takes_out_earlier_axes(calls):
    drawn, answers = calls(Design, "multipliers"), survey(120, 2, 4, seed=3)
    test = permutation_test(CA(), Crosstab(answers, rows="q0", columns="q1", **DESIGN), None, 99, level=0.99)
    rows, columns = (pd.get_dummies(answers[name]).to_numpy(dtype=float) for name in answers)

    def residuals(factors):
        table = rows.T * (WEIGHTS.to_numpy() * factors) @ columns
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        return (table - expected) / np.sqrt(np.maximum(expected, 1e-300) * table.sum())

    left, values, right = np.linalg.svd(residuals(1))
    caution = hotelling(np.median(np.minimum(effective_sizes(answers), FREEDOM)))
    for axis in (0, 1):
        noises = [residuals(factors) - residuals(1) for _, factors in drawn[99 * axis : 99 * (axis + 1)]]
        null = [caution * np.linalg.norm(left[:, axis:].T @ noise @ right[axis:].T, 2) ** 2 for noise in noises]
        assert test.p_values[axis] == p_value(values[axis] ** 2, null)


def test_the_intervals_of_components_widen_as_students_do(calls):
    drawn = calls(Design, "multipliers")
    X = np.random.default_rng(0).normal(size=(120, 3)) @ [[3, 2, 2], [0, 1, 0], [0, 0, 1]]
    found = bootstrap(PCA(1, standardize=False), X, None, 19, **DESIGN).components

    def component(factors):
        return np.abs(np.linalg.eigh(np.cov(X.T, aweights=WEIGHTS * factors))[1][:, -1])

    reach = np.quantile([np.abs(component(factors) - component(1)) for _, factors in drawn], 0.95, axis=0)
    assert_close(found["dim1"] - found["dim1 low"], reach * stats.t.ppf(0.975, FREEDOM) / stats.norm.ppf(0.975))


def test_a_sum_of_squares_is_scored_by_satterthwaites_freedom_among_the_other_resamples():
    changes = np.random.default_rng(0).chisquare([0.1, 2, 9], (99, 3))

    def scores(values, others):
        freedom = np.maximum(2 * others.mean(axis=0) ** 2 / others.var(axis=0), 0.5)
        return wilson_hilferty(values / others.mean(axis=0), freedom)

    null = [scores(one, np.delete(changes, at, axis=0)).max() for at, one in enumerate(changes)]
    for observed in np.outer(np.linspace(1, 12, 40), [0.3, 3, 9]):
        expected = [p_value(score, null) for score in scores(observed / hotelling(10, level=0.995), changes)]
        assert list(distinct.against_changes(observed, changes, 10)) == expected


def test_a_row_of_counts_is_scored_by_its_chi_squared_against_the_rest(calls):
    drawn, counts = calls(distinct, "with_same_margins"), np.array([[60, 40, 50, 30], [9, 12, 6, 9], [4, 8, 9, 3]])
    found = bootstrap(CA(), counts, None, 39)

    def scores(table):
        pairs = [[one, side.sum(axis=0) - one] for side in (table, table.T) for one in side]
        return [wilson_hilferty(test.statistic / test.dof, test.dof) for test in map(stats.chi2_contingency, pairs)]

    null = [max(scores(table)) for _, tables in drawn for table in tables]
    assert [*found.rows["p_value"], *found.columns["p_value"]] == [p_value(score, null) for score in scores(counts)]
