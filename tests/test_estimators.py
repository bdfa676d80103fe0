"""What holds for every model."""

import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import estimator_checks
from textbook import GARDEN, M, S, T, assert_close, labelled, mixed, survey
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

from ordinate import CA, FAMD, MCA, MFA, PCA, Named, SupervisedPCA, SupervisedPCACV, pairs
from ordinate.linalg import threads
from ordinate.linalg.threads import own_threads, parallel_map
from ordinate.messages import InputError

MODELS = [
    CA(),
    MCA(),
    FAMD(),
    SupervisedPCA(),
    PCA(),
    PCA(standardize=False, weight_type="frequency"),
    SupervisedPCA(kind="norm"),
    SupervisedPCA(kind=0.5),
    SupervisedPCA(kind=0.5, weight_type="frequency", geometry="standardized"),
    SupervisedPCA(kind=pairs.TargetDifference(), geometry="mixed"),
    SupervisedPCACV(alphas=[0, 2], cv=2),
]
FITS = [(CA(), T, None), (MCA(), S, None), (FAMD(), M, None), (SupervisedPCA(geometry="mixed"), M, GARDEN["crop"])]
FITS += [
    (PCA(supplementary_columns=["soil", "light"]), M, None),
    (MFA(groups={"a": ["soil", "mass"], "b": ["light", "pods"]}), M, None),
]
quiet = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")


def expected_failures(model):
    if isinstance(model, SupervisedPCACV):
        reason = "A repeated row can be its own neighbour in another fold."
    elif getattr(model, "kind", None) == 0.5 and model.weight_type == "sampling":
        reason = "Under sampling weights a row is not paired with itself."
    else:
        return {}
    return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")}


@quiet
@estimator_checks.parametrize_with_checks(MODELS, expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@quiet
@pytest.mark.parametrize("model", MODELS[:5], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_feature_names_and_set_output(model, check):
    getattr(estimator_checks, check)(type(model).__name__, model)


def test_all_models_in_one_searched_pipeline():
    table = mixed(120).assign(a=np.arange(120) % 5 + 1, b=np.arange(120) % 3 + 1, c=2)
    columns = ColumnTransformer(
        [
            ("ca", CA(), [*"abc"]),
            ("mca", MCA(), ["q0", "q1"]),
            ("famd", FAMD(), ["q2", "u"]),
            ("spca", SupervisedPCA(), [*"uvw"]),
        ]
    ).set_output(transform="pandas")
    grid = {"columntransformer__spca__kind": ["super", "supernorm", 0.5]}
    search = GridSearchCV(make_pipeline(columns, LogisticRegression()), grid, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(table, table["u"] > 10).best_score_ > 0.9
    assert list(search.best_estimator_[0].transform(table))[:3] == ["ca__dim1", "ca__dim2", "mca__dim1"]


@pytest.mark.parametrize(("step", "X"), [(CountVectorizer(), S.agg(" ".join, axis=1)), (OneHotEncoder(), S)])
def test_named_output_stays_sparse_under_pandas_output(step, X):
    pipeline = make_pipeline(Named.output_of(step), CA())
    expected = pd.DataFrame(pipeline.fit_transform(X), columns=["dim1", "dim2"])
    with config_context(transform_output="pandas"):
        pd.testing.assert_frame_equal(pipeline.fit(X).transform(X), expected)
    pd.testing.assert_frame_equal(pipeline.set_output(transform="pandas").fit_transform(X), expected)
    assert pipeline[0].transform(X).matrix.format == "csr"


@pytest.mark.parametrize(("model", "X", "y"), FITS)
def test_the_data_are_unchanged_and_results_are_copies(model, X, y):
    X, model = X.copy(), clone(model)
    before, scores = X.copy(), model.fit_transform(X, y)
    table = model.columns_.principal
    table.iloc[:] = 0
    assert model.columns_.principal.any(axis=None)
    pd.testing.assert_frame_equal(X, before)
    assert_close(pickle.loads(pickle.dumps(model)).transform(X), scores)
    assert model.transform(X.iloc[:0]).shape == (0, 2)


@pytest.mark.parametrize(("model", "X", "y"), FITS)
def test_a_failed_fit_leaves_the_earlier_one(model, X, y):
    model = clone(model)
    with pytest.raises(NotFittedError):
        model.summary()
    summary = str(model.fit(X, y).summary())
    with pytest.raises(ValueError, match="n_samples=1"):
        model.fit(X.iloc[:1], None if y is None else y[:1])
    assert str(model.summary()) == summary


@pytest.mark.parametrize(("model", "X", "y"), FITS)
def test_align_to_flips_every_result(model, X, y):
    model, reference, signs = clone(model).fit(X, y), clone(model).fit(X.iloc[:, ::-1], y), np.array([1.0, -1.0])
    reference.ordination_ = reference.align_to(model).ordination_.flipped(signs)
    scores, columns, restored = (
        model.transform(X),
        model.columns_.principal,
        model.inverse_transform(model.transform(X)),
    )
    assert model.align_to(reference) is model
    assert_close(model.transform(X), scores * signs)
    assert_close(model.columns_.principal, columns * signs)
    assert pd.DataFrame(model.inverse_transform(scores * signs)).round(9).equals(pd.DataFrame(restored).round(9))
    if isinstance(model, CA):
        assert_close(model.rows_.principal, scores * signs)
        assert_close(model.transform_columns(X), columns * signs)
    elif len(model.correlations_):
        assert_close(model.correlations_.loc["mass"], np.corrcoef(X["mass"], model.transform(X).T)[0, 1:])


def test_align_to_needs_something_shared():
    with pytest.raises(ValueError, match="share no column"):
        CA().fit(T).align_to(MCA().fit(S))


@pytest.mark.parametrize("model", [MCA(), FAMD(), SupervisedPCA(geometry="mixed")], ids=repr)
def test_a_models_size_does_not_grow_with_the_rows(model):
    small, large = (len(pickle.dumps(clone(model).fit(survey(rows), np.arange(rows) % 2))) for rows in (500, 20_000))
    assert large < 1.05 * small


def test_labels_stay_text_in_a_summary():
    summary = CA().fit(T.set_axis(["<b>x</b>", "\x1b[31mred", "a\nb", "$5-$10"])).summary()
    assert "<b>x</b>" in summary
    assert "\x1b" not in str(summary)
    assert "&lt;b&gt;x&lt;/b&gt;" in summary._repr_html_()
    assert "<b>" not in summary._repr_html_()


def test_concurrent_fits_agree_and_leave_blas_as_they_found_it():
    x, y = labelled(1500)
    before = [library["num_threads"] for library in threadpool_info()]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: SupervisedPCA(kind="supernorm").fit(x, y).eigenvalues_, range(8)))
    assert [library["num_threads"] for library in threadpool_info()] == before
    with threadpool_limits(1), own_threads() as cores:
        assert cores == 1
        np.testing.assert_array_equal(results, [SupervisedPCA(kind="supernorm").fit(x, y).eigenvalues_] * 8)


def test_blas_has_its_threads_back_when_the_first_fit_to_start_is_not_the_last_to_end():
    before = [library["num_threads"] for library in threadpool_info()]
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        holds = {first: own_threads(), second: own_threads()}
        for pool, hold in holds.items():
            pool.submit(hold.__enter__).result()
        for pool, hold in holds.items():
            assert {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"} == {1}
            pool.submit(hold.__exit__, None, None, None).result()
        assert [library["num_threads"] for library in threadpool_info()] == before


def test_a_limit_that_is_by_thread_reaches_the_workers(monkeypatch):
    class ByThread(threading.local):
        num_threads, internal_api, user_api, filepath, prefix = 2, "mkl", "blas", "", ""

        def set_num_threads(self, count):
            self.num_threads = count

        def info(self, **_):
            return {"num_threads": self.num_threads, "internal_api": "mkl", "user_api": "blas"}

    controller = ThreadpoolController()
    controller.lib_controllers = [library := ByThread()]
    monkeypatch.setattr(threads, "_blas", lambda: controller)
    assert {(count, library.num_threads) for count in parallel_map(lambda _: library.num_threads, range(9))} == {(1, 1)}
    assert library.num_threads == 2


def test_importing_is_light_and_fitting_draws_nothing():
    program = """
import sys, ordinate
assert not {"numpy", "pandas", "sklearn"} & set(sys.modules)
print(ordinate.CA().fit(ordinate.datasets.load("hair_eye")).summary())
assert not {"matplotlib", "dask"} & set(sys.modules)
"""
    assert (
        "0.199245" in subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout
    )


def test_a_cell_that_holds_a_list_is_bad_input():
    with pytest.raises(InputError, match="Column 'a' holds a list") as caught:
        MCA().fit(pd.DataFrame({"a": ["x", ["y"], "x"], "b": ["u", "v", "v"]}))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_ragged_matrix_is_an_unknown_kind():
    with pytest.raises(InputError, match="Unknown kind"):
        SupervisedPCA(kind=[[1, -1], [1]]).fit(np.eye(2))


def test_a_second_fit_in_batches_starts_again():
    x, _ = labelled(90)
    model = PCA().fit(x[:20] ** 2).fit_batches(lambda: [(x[:40], None, None), (x[40:], None, None)])
    assert_close(model.eigenvalues_, PCA().fit(x).eigenvalues_)


@pytest.mark.parametrize(("busy_cores", "ends_alone"), [(0, False), (np.inf, True)])
def test_tasks_that_leave_cores_idle_go_on_in_one_thread_and_in_order(busy_cores, ends_alone, monkeypatch):
    monkeypatch.setattr(threads, "_BUSY_CORES", busy_cores)
    with threadpool_limits(2):
        found = list(threads.parallel_while_quicker(lambda task: (task, threading.get_ident()), range(50)))
    assert [task for task, _ in found] == list(range(50))
    assert (found[-1][1] == threading.get_ident()) == ends_alone
