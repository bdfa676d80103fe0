"""The compiled loops of long resampling give what the plain routes give, and its time is foreseen from sizes."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from textbook import assert_close, labelled, mixed, survey

import ordinate
from ordinate import CA, CCA, FAMD, MCA, MFA, PCA, DbRDA, SupervisedPCA, bootstrap, datasets, permutation_test
from ordinate.data.missing import missing_cells
from ordinate.linalg.coded import Coded
from ordinate.linalg.covariance import StoredCovariance
from ordinate.linalg.drawn import DrawnCoded, drawn_covariance, drawn_table
from ordinate.linalg.tables import Dense
from ordinate.resample import steps
from ordinate.resample.cost import expected_seconds
from ordinate.resample.draws import Sampling
from ordinate.resample.random_rows import column_permuter, resampled

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
RANDOM = np.random.default_rng(0)
ANSWERS = survey(300, 9)
NOISE = pd.DataFrame(RANDOM.choice(4, (300, 9), p=[0.5, 0.3, 0.19, 0.01])).add_prefix("q")
NUMBERS = pd.DataFrame(RANDOM.normal(size=(300, 2)) @ RANDOM.normal(size=(2, 18)) + RANDOM.normal(size=(300, 18)))
NUMBERS = NUMBERS.add_prefix("x")
BOTH = ANSWERS.join(NUMBERS)
GROUPS = {"answers": list(ANSWERS), "numbers": list(NUMBERS)}
DESIGN = {
    "sample_weight": RANDOM.lognormal(0, 0.4, 300),
    "clusters": np.arange(300) // 5,
    "strata": np.arange(300) // 100,
}


def holed(table):
    return table.mask(np.random.default_rng(1).random(table.shape) < 0.08)


@pytest.mark.parametrize(("sizes", "numbers"), [((2, 5, 3, 16, 1), 0), ((4, 4), 3), ((3,), 1), ((40, 2, 2, 2), 0)])
@pytest.mark.parametrize("height", [1, 257])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_pairs_of_categories_are_summed_as_their_indicators_are(sizes, numbers, height, is_weighted):
    random = np.random.default_rng(0)
    codes = tuple(random.integers(size, size=height, dtype=np.int8) for size in sizes)
    table = drawn_table(Coded(Dense(random.normal(size=(height, numbers))), codes, sizes))
    assert isinstance(table.take(np.arange(height)), DrawnCoded)
    weights, anchor = random.random(height) if is_weighted else None, random.random(table.shape[1])
    found, offsets = table.moments(anchor, weights), table.minus(anchor)
    masses = weights if is_weighted else np.ones(height)
    assert_close(found.second, (offsets.T * masses) @ offsets)
    assert_close(found.first, masses @ offsets)
    assert_close(table.level_weights(weights), masses @ table.minus(0.0)[:, numbers:])


@pytest.mark.parametrize(
    ("leading", "iterates"),
    [
        ([5, 4, 3], True),
        ([2, 2 - 1e-4, 2 - 2e-4], True),
        ([1e6, 3, 2, -50], True),
        ([1.5, 1.5, 1.4, 1.3], False),
        ([], True),
    ],
)
def test_iteration_finds_the_leading_axes_or_leaves_them_to_lapack(leading, iterates):
    values = np.append(leading, np.linspace(1, 0, 80 - len(leading)))
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(80, 80)))[0]
    matrix = basis * values @ basis.T
    found = drawn_covariance(StoredCovariance(np.zeros(80), matrix)).spectrum(np.ones(80), 3)
    assert found.complete != iterates
    np.testing.assert_allclose(found.values[:3], values[:3], rtol=1e-9)
    assert_close(matrix @ found.vectors / values[:3], found.vectors, 1e-5)
    assert_close(found.vectors.T @ found.vectors, np.eye(3), 1e-7)


@pytest.mark.parametrize(
    ("model", "X", "options"),
    [
        *((MCA(method=method), ANSWERS, {}) for method in ("indicator", "burt", "adjusted", "joint")),
        (MCA(), NOISE, {}),
        (MCA(method="adjusted", min_frequency=5), NOISE, DESIGN),
        (MCA(missing="passive"), holed(NOISE), DESIGN),
        (MCA(supplementary_columns=["q0"], supplementary_numeric=["x0"]), ANSWERS.join(holed(NUMBERS)["x0"]), {}),
        (FAMD(rotation="varimax"), BOTH, {}),
        (FAMD(), holed(BOTH), DESIGN),
        (MFA(groups=GROUPS), BOTH, {}),
        (MFA(groups=GROUPS), holed(BOTH), DESIGN),
        (SupervisedPCA(geometry="mixed"), BOTH, {"y": np.arange(300) % 3}),
    ],
)
def test_seeded_results_do_not_depend_on_the_route(model, X, options, monkeypatch):
    def results():
        resamples = bootstrap(model, X, n_resamples=9, **options)
        regions = [one.covariances.ravel() for one in resamples.ellipses().values()]
        return permutation_test(model, X, n_permutations=9, **options).p_values, resamples.stability, *regions

    plain = results()
    monkeypatch.setattr(steps, "COMPILED_MICROSECONDS", 0)
    for found, expected in zip(results(), plain, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4 * np.nanmax(np.abs(expected)))


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (PCA(), holed(NUMBERS)),
        (PCA(standardize=False), holed(NUMBERS) * np.arange(1, 19) + 1e9),
        (PCA(None), holed(NUMBERS).iloc[:, :4]),
        (PCA(), holed(NUMBERS.assign(x0=0.1))),
        (PCA(), holed(pd.DataFrame(np.outer(NUMBERS["x0"], [1, 2, 3, 4, 5])))),
        (PCA(3, supplementary_columns=["q0", "x0"]), holed(NUMBERS.join(ANSWERS["q0"]))),
        (FAMD(), holed(BOTH)),
    ],
)
def test_a_draw_is_imputed_far_within_its_sampling_error(model, X):
    resampler = model.resampler(X, None, None, Sampling())
    drawn = resampled(resampler.rows, np.random.default_rng(0))
    sample, exact = (model._triplet(rows).covariance.matrix for rows in (resampler.rows, drawn))
    found = resampler.steps.triplet_of_draw(drawn).covariance.matrix
    assert np.linalg.norm(found - exact) < 0.03 * np.linalg.norm(sample - exact)


def test_the_compiled_shuffle_keeps_the_gaps_and_favours_no_order():
    X = pd.DataFrame({"x": [1, np.nan, 2, 3], "answer": [None, "a", "b", "c"]})
    rows = FAMD(1)._rows(X, None, None)
    gaps, random = rows.encoding.gaps(), np.random.default_rng(0)
    permuted = column_permuter(rows, None, gaps, is_compiled=True)
    drawn = [permuted(random) for _ in range(3_600)]
    assert all((missing_cells(one, gaps) == X.isna()).all(axis=None) for one in drawn[:20])
    counts = pd.Series([one.table.minus(0.0).tobytes() for one in drawn]).value_counts()
    assert len(counts) == 36
    assert ((counts - 100) ** 2 / 100).sum() < 66.6  # The 99.9% point of chi-squared on 35 degrees of freedom.


def seconds(model, X, y=None, count=999, tests=("axis",), **options):
    return expected_seconds(model.fit(X, y), X, y, count, tests, **options)


def test_small_studies_are_expected_to_be_quick():
    dune, sites = datasets.load("dune"), datasets.load("dune_sites")
    crossed = ordinate.Crosstab(ANSWERS, rows="q0", columns=["q1", "q2"])
    for arguments in [
        (CA(), datasets.load("hair_eye")), (CA(), dune > 0), (CA(), crossed), (MCA(), ANSWERS), (PCA(), holed(NUMBERS)),
        (FAMD(), mixed(50)), (MFA(groups=GROUPS), BOTH), (SupervisedPCA(), *labelled()), (CCA(), dune, sites),
        (DbRDA(), dune, sites),
    ]:  # fmt: skip
        assert 0 < seconds(*arguments) < 3


def test_the_expected_time_follows_the_work():
    assert seconds(MCA(), ANSWERS, count=1998) == pytest.approx(2 * seconds(MCA(), ANSWERS))
    assert seconds(MCA(method="joint"), ANSWERS) > 2 * seconds(MCA(), ANSWERS)
    assert seconds(FAMD(), holed(BOTH)) > 2 * seconds(FAMD(), BOTH)
    assert seconds(SupervisedPCA(kind="norm"), *labelled(3_000)) > 2 * seconds(SupervisedPCA(), *labelled(3_000))
    dune, sites = datasets.load("dune"), datasets.load("dune_sites")
    assert seconds(CCA(), dune, sites, tests=["model", "axis"]) > seconds(CCA(), dune, sites, tests=["model"])
    counts = np.random.default_rng(0).poisson(0.2, (1_000, 300))
    assert seconds(CA(), counts > 0) > 2 * seconds(CA(), counts) > 20
    assert seconds(CA(), sparse.csr_array(counts), units="rows") > seconds(CA(), counts)
