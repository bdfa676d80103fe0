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
from ordinate import CA, CCA, DAPCA, DCA, FAMD, MCA, MFA, PCA, Points, SupervisedPCA, SupervisedPCACV, pairs
from ordinate.saving import model_file
from ordinate.show.pictures import map_of

VERSION_1, VERSION_2 = (Path(__file__).parent / "models" / f"version{number}" for number in (1, 2))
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
    "ca_subset": (CA(subset_rows=["north", "east", "west"], subset_columns=["tea", "juice"]), T, None),
    "mca_joint": (MCA(1, method="joint", missing="passive"), S.mask(np.eye(*S.shape, dtype=bool)), None),
    "ratio": (
        SupervisedPCA(kind="usual", against=pairs.WithinClasses(), shrinkage=0.1),
        M[["mass", "pods"]],
        S["crop"],
    ),
    "chi2": (SupervisedPCA(geometry="chi2"), T.assign(water=0), pd.Series([*"aabb"])),
    "pca": (PCA(supplementary_columns=["soil", "light"]), M, None),
    "imputed": (FAMD(rotation="varimax"), M.mask(np.eye(*M.shape, dtype=bool)), None),
    "cca": (CCA(), T, pd.DataFrame({"rain": [3, 1, 4, 2], "coast": [*"abba"]}, T.index)),
    "dca": (DCA(downweight=True), T, None),
    "dapca": (DAPCA(), M[["mass", "pods"]], S["light"].mask(M.index > 6)),
    "mfa": (MFA(groups={"place": list(S), 2: ["pods", "w"]}, frequencies=[2]), GARDEN, None),
}
WEIGHTS = {"mca_joint": GARDEN["w"], "chi2": [1, 2, 3, 4]}
RESULTS = """
    n_features_in_ feature_names_in_ n_components_ eigenvalues_ explained_variance_ratio_ spectrum_ total_inertia_
    rows_ columns_ supplementary_rows_ supplementary_columns_ grand_total_ chi_squared_ degrees_of_freedom_ p_value_
    variables_ supplementary_variables_ correlations_ percentages_ joint_explained_ratio_ components_ mean_ scale_
    classes_ eigenvalue_errors_ alpha_ best_score_ cv_results_ groups_ rv_ frequencies_ partial_axes_
    fitted_rows_ centroids_ vif_ inertia_ r_squared_ residual_spectrum_ axis_lengths_
""".split()  # noqa: SIM905


def fitted(name):
    model, X, y = FITS[name]
    return clone(model).fit(X, y, **({"sample_weight": WEIGHTS[name]} if name in WEIGHTS else {})), X


def reloaded(model, folder):
    ordinate.save(model, folder / "model.npz")
    return ordinate.load(folder / "model.npz")


def flattened(name, value):
    """A result as named lists of numbers or of text."""
    if isinstance(value, Points):
        parts = ("principal", "standard", "contributions", "cos2", "test_values", "masses", "distances")
        value = {part: getattr(value, part) for part in parts if hasattr(value, part)}
    elif isinstance(value, pd.DataFrame | pd.Series):
        value = {"labels": list(map(repr, value.index)), "values": value.to_numpy()}
    if not isinstance(value, dict):
        return {name: np.ravel(value).tolist()}
    return {key: flat for part, inner in value.items() for key, flat in flattened(f"{name}.{part}", inner).items()}


def results_of(model, X):
    results = {name: getattr(model, name) for name in RESULTS if hasattr(model, name)}
    results |= {"transform": model.transform(X), "row_points": model.row_points(X), "notices": len(model.notices_)}
    results["inverse_transform"] = (
        pd.DataFrame(model.inverse_transform(results["transform"])).fillna("").to_dict("series")
    )
    if isinstance(model, CA):
        results |= {"column_points": model.column_points(X), "cells": model.cells(X).fitted}
    return flattened("model", results)


def assert_results(model, X, expected):
    found = results_of(model, X)
    assert found.keys() >= expected.keys()
    for name, values in expected.items():
        are_numbers = all(isinstance(value, float) for value in values)
        assert found[name] == (pytest.approx(values, 1e-10, 1e-12, nan_ok=True) if are_numbers else values), name


def assert_same_results(loaded, model, X):
    assert repr(loaded) == repr(model)
    assert str(loaded.summary()) == str(model.summary())
    assert_results(loaded, X, results_of(model, X))


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_model_is_the_original(name, tmp_path):
    model, X = fitted(name)
    assert_same_results(reloaded(model, tmp_path), model, X)


@pytest.mark.parametrize(
    "path",
    [*sorted(VERSION_1.glob("*.npz")), *sorted(VERSION_2.glob("*.npz"))],
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_kept_files_give_the_numbers_of_the_release_that_wrote_them(path, tmp_path):
    """Releases 0.1.0 and 0.2.0 wrote these files and their results. They are never written again."""
    model, expected = ordinate.load(path), json.loads(path.with_suffix(".json").read_text("utf-8"))
    X = FITS[path.stem][1]
    if "segments" in expected:
        assert list(model.predict(X)) == expected.pop("segments")
        assert "found again" in model.summary()
        model = model.model_
    assert_results(model, X, expected)
    assert f"{model.eigenvalues_[0]:.6f}" in model.summary()
    assert len(map_of(model, X).layers) > 1
    assert_same_results(reloaded(model, tmp_path), model, X)


def test_a_file_names_its_fields_and_no_private_attribute(tmp_path):
    reloaded(fitted("famd")[0], tmp_path)
    with np.load(tmp_path / "model.npz") as file:
        header = json.loads(file["header"].tobytes())
    assert header["version"] == 3
    assert {"spectrum", "projection", "points"} <= header["ordination"]["record"][1]["fields"].keys()
    assert [key for _, key in places(header) if str(key).startswith("_")] == []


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


def rewritten(source, path, change):
    with np.load(source) as file:
        arrays = dict(file)
    header = json.loads(arrays.pop("header").tobytes())
    change(header, arrays)
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return path


def test_a_newer_version_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"version 4.*upgrade"):
        ordinate.load(rewritten(VERSION_1 / "ca.npz", tmp_path / "new.npz", lambda header, _: header.update(version=4)))


def test_a_pickle_is_never_opened(tmp_path):
    class Marks:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(ValueError, match="damaged"):
        ordinate.load(
            rewritten(
                VERSION_1 / "ca.npz", tmp_path / "x.npz", lambda _, arrays: arrays.update(array0=np.array([Marks()]))
            )
        )
    assert not (tmp_path / "ran").exists()


def test_a_size_past_the_limit_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    claim = io.BytesIO()
    np.lib.format.write_array_header_1_0(claim, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("header.npy", claim.getvalue())
    with pytest.raises(ValueError, match="damaged"):
        ordinate.load(tmp_path / "huge.npz")
    monkeypatch.setattr(model_file, "MOST_BYTES", 1000)
    with pytest.raises(ValueError, match="limit for a model file"):
        ordinate.load(VERSION_1 / "ca.npz")


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["ca", "mca", "famd", "supervised_pca", "supervised_pca_cv"])
def test_any_damage_gives_a_model_or_our_own_error(name, version, tmp_path):
    reloaded(fitted(name)[0], tmp_path)
    source = VERSION_1 / f"{name}.npz" if version == 1 else tmp_path / "model.npz"
    random, sound, path = np.random.default_rng(0), source.read_bytes(), tmp_path / "damaged.npz"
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
            rewritten(source, path, garble)
        try:
            assert str(ordinate.load(path).summary())
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > 45
    assert all(message.startswith("'damaged.npz'") for message in refusals)
