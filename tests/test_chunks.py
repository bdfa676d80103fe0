"""Rows that come in chunks, or live on a cluster, give the result of one fit."""

import os
import time
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import sparse
from sklearn.base import clone
from textbook import T, assert_close, assert_same_model, labelled, mixed, survey

from ordinate import CA, FAMD, MCA, MFA, PCA, SupervisedPCA, pairs

TABLE = mixed(300).sort_values(["q0", "q1"], ascending=False).reset_index(drop=True)
ANSWERS, NUMBERS = TABLE.iloc[:, :3], TABLE.iloc[:, 3:]
CLASSES = pd.Series(np.repeat([7, 3, 5], 100))
WEIGHTS = pd.Series(np.random.default_rng(0).integers(4, size=300))
CASES = [
    (MCA(), ANSWERS),
    (MCA(1, method="adjusted", min_frequency=70, supplementary_numeric=[*"uvw"]), TABLE),
    (FAMD(weight_type="frequency"), TABLE),
    (PCA(supplementary_columns=["q0", "q1", "q2"]), TABLE),
    (MFA(groups={"a": ["q0", "u"], "b": ["q1", "v"], "c": ["q2", "w"]}, supplementary_groups=["c"]), TABLE),
    (MFA(groups={"a": ["q0", "q1"], "b": [*"uvw"]}, frequencies=["b"]), ANSWERS.join(NUMBERS.abs().round())),
    (SupervisedPCA(kind="usual"), (NUMBERS * 64).round() + 1e9),
    (SupervisedPCA(geometry="mixed"), TABLE),
    (SupervisedPCA(kind=3, geometry="standardized"), NUMBERS),
    (SupervisedPCA(kind=pairs.Generalized({5: 1}), geometry="chi2"), NUMBERS.abs()),
    (SupervisedPCA(kind="usual", against=pairs.WithinClasses()), NUMBERS),
    (SupervisedPCA(kind=pairs.TargetDifference(), geometry="mixed"), TABLE),
    (SupervisedPCA(kind=pairs.TargetDifference(), against=pairs.WithinClasses()), NUMBERS),
]


@pytest.mark.parametrize(("model", "X"), CASES)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_partial_fit_equals_fit(model, X, weights):
    chunked, whole = clone(model), clone(model).fit(X, CLASSES, weights)
    for rows in np.split(np.arange(300), [1, 1, 30, 150, 151]):
        columns = slice(None, None, -1 if len(rows) > 100 else 1)
        chunked.partial_fit(X.iloc[rows, columns], CLASSES[rows], None if weights is None else weights[rows])
    assert_same_model(chunked, whole, X, 1e-8)
    assert list(chunked.columns_.labels) == list(whole.columns_.labels)
    assert str(chunked.summary()) == str(whole.summary())


def test_chunks_may_follow_a_fit_and_a_look_at_the_result():
    x, y = labelled(90)
    model = SupervisedPCA().fit(sparse.csr_array(x[:30]), y[:30]).partial_fit(x[30:60], y[30:60])
    assert_same_model(model, SupervisedPCA().fit(x[:60], y[:60]), x)
    assert_same_model(model.partial_fit(x[60:], y[60:]), SupervisedPCA().fit(x, y), x)


def test_solving_waits_until_a_result_is_asked_for():
    model = SupervisedPCA().partial_fit(NUMBERS[:100], CLASSES[:100])
    with pytest.raises(ValueError, match="one class"):
        model.transform(NUMBERS)
    assert list(model.partial_fit(NUMBERS[100:], CLASSES[100:]).classes_) == [3, 5, 7]


@pytest.mark.parametrize("bad", [TABLE.assign(u=np.nan, q0="new"), TABLE.assign(u="word"), TABLE.drop(columns="q1")])
def test_a_refused_chunk_leaves_the_model_as_it_was(bad):
    model = FAMD().partial_fit(TABLE[:200])
    with pytest.raises(ValueError, match=r"'u'|'q1'"):
        model.partial_fit(bad)
    assert_same_model(model.partial_fit(TABLE[200:]), FAMD().fit(TABLE), TABLE)


def test_identifiers_are_judged_on_all_rows_seen():
    answers = survey(400, 2).assign(town=np.arange(400) % 60)
    MCA().partial_fit(answers[:340]).partial_fit(answers[340:])
    answers["town"] = np.arange(400)
    with pytest.raises(ValueError, match="'town' looks like an identifier"):
        MCA().partial_fit(answers[:30]).partial_fit(answers[30:60]).summary()


@pytest.mark.parametrize("kind", ["norm", "supernorm", pairs.TargetDifference(1), np.zeros((3, 3))])
def test_a_kind_that_needs_all_rows_says_so(kind):
    assert not hasattr(SupervisedPCA(kind=kind), "partial_fit")
    with pytest.raises(ValueError, match="all the rows at once"):
        SupervisedPCA(kind=kind).partial_fit(NUMBERS, CLASSES)


def test_chunks_must_be_read_alike():
    model = SupervisedPCA(kind="usual").partial_fit(NUMBERS).set_params(kind="super")
    with pytest.raises(ValueError, match="changed"):
        model.partial_fit(NUMBERS, CLASSES)


PAIRWISE = [
    (SupervisedPCA(kind="supernorm", geometry="mixed"), TABLE),
    (SupervisedPCA(kind=pairs.Normalized(2, within=0.5), against="norm"), NUMBERS),
    (SupervisedPCA(kind=pairs.TargetDifference(1)), NUMBERS),
]


@pytest.mark.parametrize(("model", "X"), CASES + PAIRWISE)
def test_a_dask_frame_equals_the_frame_in_memory(model, X):
    frame = dd.from_pandas(X.assign(y=CLASSES, weight=WEIGHTS), npartitions=9)
    with dask.config.set(scheduler="synchronous"):
        lazy = clone(model).fit(frame[list(X)], frame["y"], frame["weight"])
        scores = lazy.transform(frame[list(X)])
        assert isinstance(scores, dd.DataFrame)
        assert_close(scores.compute(), lazy.transform(X))
    assert_same_model(lazy, clone(model).fit(X, CLASSES, WEIGHTS), X, 1e-8)


@pytest.mark.parametrize(
    "labels", [lambda y: y, lambda y: da.from_array(y, 33), lambda y: dd.from_pandas(pd.Series(y), 2)]
)
def test_a_dask_array_with_labels_in_any_chunks(labels):
    x, y = labelled(200)
    model = SupervisedPCA().fit(da.from_array(x, (50, 2)), labels(y))
    scores = model.transform(da.from_array(x, (70, 3)))
    assert isinstance(scores, da.Array)
    assert_close(scores.compute(), SupervisedPCA().fit_transform(x, y))


def test_random_pairs_and_counts_on_dask():
    x, _ = labelled(3000)
    model = SupervisedPCA(kind=pairs.Normalized(max_pairs=300_000)).fit(da.from_array(x, (1000, 5)))
    assert (
        np.abs(model.eigenvalues_ - SupervisedPCA(kind="norm").fit(x).eigenvalues_) < 4 * model.eigenvalue_errors_
    ).all()
    assert_close(CA().fit(dd.from_pandas(T, 2, sort=False)).eigenvalues_, CA().fit(T).eigenvalues_)
    with pytest.raises(ValueError, match="by position"):
        SupervisedPCA(kind=np.zeros((3, 3))).fit(da.from_array(x[:3]))


def test_a_cluster_gives_the_same_result_when_a_worker_dies(tmp_path):
    x, y = labelled(1200)

    def dies_once(block, marker):
        try:
            Path(marker).touch(exist_ok=False)
        except FileExistsError:
            return block
        time.sleep(0.3)  # The other worker finishes some tasks meanwhile.
        os._exit(1)

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster):
        assert_same_model(MCA().fit(dd.from_pandas(ANSWERS, 5)), MCA().fit(ANSWERS), ANSWERS)
        marker = tmp_path / "died"
        rows = da.from_array(x, (200, 5)).map_blocks(dies_once, str(marker), meta=x[:0])
        assert_same_model(SupervisedPCA(kind="supernorm").fit(rows, y), SupervisedPCA(kind="supernorm").fit(x, y), x)
        assert marker.exists()
