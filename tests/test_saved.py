import datetime
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from textbook import GARDEN, M, S, T, assert_close, labelled

import ordinate
from ordinate import CA, FAMD, MCA, Points, SupervisedPCA, SupervisedPCACV, pairs
from ordinate.files import saved

VERSION_1 = Path(__file__).parent / "models" / "version1"
FITS = {
    "ca": (CA(supplementary_rows=["west"]), T, None),
    "mca": (
        MCA(passive=[("crop", "leek")], supplementary_columns=["w"], supplementary_numeric=["mass", "pods"]),
        GARDEN,
        None,
    ),
    "famd": (FAMD(supplementary_columns=["crop", "w"]), GARDEN, None),
    "supervised_pca": (
        SupervisedPCA(kind=pairs.Generalized({"bean": 1}, {("bean", "kale"): 2}), geometry="mixed"),
        M,
        S["crop"],
    ),
    "supervised_pca_cv": (SupervisedPCACV(alphas=[0, 2], cv=2), M[["mass", "pods"]], S["light"]),
}


def fitted(name):
    model, X, y = FITS[name]
    return clone(model).fit(X, y), X


def reloaded(model, folder):
    ordinate.save(model, folder / "model.npz")
    return ordinate.load(folder / "model.npz")


def assert_same_results(loaded, model, X):
    assert repr(loaded) == repr(model)
    assert str(loaded.summary()) == str(model.summary())
    assert_close(loaded.transform(X), model.transform(X))
    for name, value in vars(model).items():
        if isinstance(value, Points):
            pd.testing.assert_frame_equal(getattr(loaded, name).cos2, value.cos2)
        elif isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(loaded, name), value)
        else:
            assert hasattr(loaded, name) or "_digest" in name


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_model_is_the_original(name, tmp_path):
    model, X = fitted(name)
    assert_same_results(reloaded(model, tmp_path), model, X)


@pytest.mark.parametrize("name", FITS)
def test_files_of_version_1_open(name):
    """These files are never written again: a later format must still open them."""
    assert_same_results(ordinate.load(VERSION_1 / f"{name}.npz"), *fitted(name))


@pytest.mark.parametrize(
    "labels",
    [
        [1, 2.5, "3", None],
        [True, False, b"\xff", float("inf")],
        pd.date_range("2024-03-30", periods=4, tz="Europe/Paris"),
        pd.date_range("2024-01-01", periods=4),
        [datetime.date(2024, 1, 1), datetime.time(9), pd.Timedelta(days=1), pd.NaT],
        pd.period_range("2024Q1", periods=4, freq="Q"),
        pd.CategoricalIndex(pd.cut([1, 2, 3, 4], 4)),
        pd.MultiIndex.from_product([["a", "b"], [1, 2]], names=["x", "y"]),
        pd.Index([4, 3, 2, 1], dtype="uint8", name="wave"),
    ],
)
def test_labels_keep_their_types(labels, tmp_path):
    model = CA().fit(counts := T.set_axis(labels))
    loaded = reloaded(model, tmp_path)
    assert list(map(repr, loaded.rows_.labels.tolist()[:3])) == [
        repr(label).replace(", freq='D'", "") for label in model.rows_.labels.tolist()[:3]
    ]
    assert loaded.rows_.labels.equals(model.rows_.labels)
    assert_close(loaded.transform_columns(counts), model.columns_.principal)


def test_categories_keep_their_types(tmp_path):
    answers = pd.DataFrame({"sunny": S["light"] == "sun", "w": GARDEN["w"] + 1, "size": pd.cut(GARDEN["mass"], 2)})
    model = MCA().fit(answers)
    loaded = reloaded(model, tmp_path)
    assert repr(list(loaded.columns_.labels)) == repr(list(model.columns_.labels))
    assert_close(loaded.transform(answers), model.transform(answers))


@pytest.mark.parametrize(
    "kind",
    ["super", sparse.csr_array(np.eye(77) * 77 - 1), pairs.Blockwise(lambda a, b, *_: np.ones((len(a), len(b))))],
)
def test_nothing_of_the_individuals_is_saved(kind, tmp_path):
    x, y = labelled(77)
    X = pd.DataFrame(x, [f"secret{at}" for at in range(77)])
    model = SupervisedPCA(kind=kind).fit(X, y)
    loaded = reloaded(model, tmp_path)
    assert_close(loaded.transform(X), model.transform(X))
    assert str(loaded.summary()) == str(model.summary())
    assert b"secret" not in (tmp_path / "model.npz").read_bytes()
    with np.load(tmp_path / "model.npz", allow_pickle=False) as arrays:
        assert max(arrays[name].size for name in arrays if name != "header") <= 10
    with pytest.raises(ValueError, match="loaded from a file" if isinstance(kind, str) else "not saved"):
        loaded.partial_fit(X, y) if isinstance(kind, str) else loaded.fit(X, y)


def test_a_model_of_chunks_is_solved_before_it_is_saved(tmp_path):
    assert_same_results(reloaded(MCA().partial_fit(S[:4]).partial_fit(S[4:]), tmp_path), MCA().fit(S), S)


def test_a_failed_save_leaves_the_earlier_file(tmp_path):
    reloaded(CA().fit(T), tmp_path)
    with pytest.raises(ValueError, match="cannot hold"):
        ordinate.save(CA().fit(T.set_axis([object() for _ in range(4)])), tmp_path / "model.npz")
    assert list(ordinate.load(tmp_path / "model.npz").rows_.labels) == list(T.index)
    assert len(list(tmp_path.iterdir())) == 1


def rewritten(name, path, change):
    with np.load(VERSION_1 / f"{name}.npz") as file:
        arrays = dict(file)
    header = json.loads(arrays.pop("header").tobytes())
    change(header, arrays)
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return path


def test_a_newer_version_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"version 2.*upgrade"):
        ordinate.load(rewritten("ca", tmp_path / "new.npz", lambda header, _: header.update(version=2)))


def test_a_pickle_is_never_opened(tmp_path):
    class Marks:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(ValueError, match="damaged"):
        ordinate.load(rewritten("ca", tmp_path / "x.npz", lambda _, arrays: arrays.update(array0=np.array([Marks()]))))
    assert not (tmp_path / "ran").exists()


def test_a_size_past_the_limit_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    claim = io.BytesIO()
    np.lib.format.write_array_header_1_0(claim, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("header.npy", claim.getvalue())
    with pytest.raises(ValueError, match="damaged"):
        ordinate.load(tmp_path / "huge.npz")
    monkeypatch.setattr(saved, "MOST_BYTES", 1000)
    with pytest.raises(ValueError, match="limit for a model file"):
        ordinate.load(VERSION_1 / "ca.npz")


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@pytest.mark.parametrize("name", FITS)
def test_any_damage_gives_a_model_or_our_own_error(name, tmp_path):
    random, sound, path = np.random.default_rng(0), (VERSION_1 / f"{name}.npz").read_bytes(), tmp_path / "damaged.npz"
    strays = [None, -1, 10**30, "x", [], {}, {"array": ["array1"]}, {"range": [0, 10**12, 1, None]}]

    def garble(header, _):
        spots = list(places(header))
        node, key = spots[random.integers(len(spots))]
        node[key] = strays[random.integers(len(strays))]

    refusals = []
    for trial in range(90):
        at = random.integers(len(sound))
        if trial % 3:
            path.write_bytes(sound[:at] + (random.bytes(3) + sound[at + 3 :] if trial % 3 == 1 else b""))
        else:
            rewritten(name, path, garble)
        try:
            assert str(ordinate.load(path).summary())
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > 45
    assert all(message.startswith("'damaged.npz'") for message in refusals)
