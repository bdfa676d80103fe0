import dataclasses
import datetime
import io
import json
import zipfile
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from saved_fits import FITS, MODELS, VERSION_1, VERSION_2, VERSION_3, fitted, results_of
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import KFold
from textbook import GARDEN, M, S, T, assert_close, labelled

import ordinate
from ordinate import CA, DAPCA, MCA, MFA, InputError, SupervisedPCA, SupervisedPCACV, messages, pairs
from ordinate.saving import model_file, packing
from ordinate.saving.schema import FORMAT_VERSION, RECORDS, Record


def reloaded(model, folder):
    ordinate.save(model, folder / "model.npz")
    return ordinate.load(folder / "model.npz")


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


@pytest.mark.parametrize("path", sorted(MODELS.glob("*/*.npz")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_kept_files_give_the_numbers_of_the_release_that_wrote_them(path, tmp_path):
    """Once its version is released, a file and its results are never written again."""
    model, expected = ordinate.load(path), json.loads(path.with_suffix(".json").read_text("utf-8"))
    X = FITS[path.stem][1]
    if "segments" in expected:
        assert list(model.predict(X)) == expected.pop("segments")
        assert "found again" in model.summary()
        model = model.model_
    if path == VERSION_2 / "dca.npz":  # Its release gave shares that add up to 101%.
        del expected["model.explained_variance_ratio_"]
    assert_results(model, X, expected)
    assert f"{model.eigenvalues_[0]:.6f}" in model.summary()
    assert len(model.map(X if model.ordination_.has_individuals else None).layers) > 1
    assert_same_results(reloaded(model, tmp_path), model, X)


def test_every_fit_has_a_file_of_the_present_version():
    assert {path.stem for path in (MODELS / f"version{FORMAT_VERSION}").glob("*.npz")} == FITS.keys()


def reported(model, folder, **options):
    ordinate.report(model, folder / "report.html", **options)
    return unescape((folder / "report.html").read_text("utf-8"))


@pytest.mark.parametrize("folder", [VERSION_2, VERSION_3], ids=lambda folder: folder.name)
def test_a_kept_notice_that_names_an_individual_stays_private(folder, tmp_path, blank_pictures):
    opened = ordinate.load(folder / "lone_class.npz")
    for model in (opened, reloaded(opened, tmp_path)):
        assert "'Ann'" in model.summary()
        assert "'Ann'" in reported(model, tmp_path, row_labels=True)
        shared = reported(model, tmp_path)
        assert "Ann" not in shared
        assert "can make an axis alone, and the data have" in shared


@pytest.mark.parametrize("folder", [VERSION_2, VERSION_3], ids=lambda folder: folder.name)
def test_a_kept_sentence_has_one_wording_for_a_terminal_and_one_for_a_report(folder, tmp_path, blank_pictures):
    model = ordinate.load(folder / "passive.npz")
    assert "not shaping the axes: ('crop', 'leek')." in model.summary()
    assert "not shaping the axes: 'What grows: leek'." in reported(model, tmp_path)


@pytest.mark.parametrize("name", RECORDS)
def test_the_schema_lists_every_field_of_its_classes(name):
    """A new field belongs in saving/schema.py, under the version that adds it."""
    record = RECORDS[name]
    fields = {field.name: field for field in dataclasses.fields(record.kind)}
    unsaved = ["individuals"] if name == "Ordination" else []
    assert sorted([*record.attributes().values(), *unsaved]) == sorted(fields)
    assert max(record.added) <= FORMAT_VERSION
    # The oldest files lack the later fields, which therefore need defaults.
    record.kind(**dict.fromkeys(record.attributes(min(record.added)).values()))


def test_the_schema_lists_every_kind_of_fact():
    facts = {kind for kind in messages.Fact.__subclasses__() if kind.__module__ == messages.__name__}
    assert facts <= {record.kind for record in RECORDS.values()}


def test_renaming_a_class_and_its_field_changes_no_file(monkeypatch):
    stored = packing.packed(messages.Term("dim1", "Dimension 1"), {})
    renamed = dataclasses.make_dataclass("Jargon", ["technical", "in_words"])
    monkeypatch.setitem(RECORDS, "Term", Record(renamed, {3: "technical plain=in_words"}))
    monkeypatch.setitem(packing._RECORD_NAMES, renamed, "Term")
    assert packing.unpacked(stored, packing.builders_for({}, 3)) == renamed("dim1", "Dimension 1")
    assert packing.packed(renamed("dim1", "Dimension 1"), {}) == stored


BEANS = pd.Series({"bean": 2.0})
APART = pd.DataFrame(np.array([[0, 1, 2], [1, 0, 3], [2, 3, 0]], object), *[["bean", "kale", "leek"]] * 2)


@pytest.mark.parametrize(
    ("model", "X", "y"),
    [
        (SupervisedPCA(kind=pairs.Generalized(BEANS, APART)), M[["mass", "pods"]], S["crop"]),
        (SupervisedPCA(kind=pairs.Generalized(1, {"bean": {"kale": 3}})), M[["mass", "pods"]], S["crop"]),
        (DAPCA(alpha=BEANS, delta=APART), M[["mass", "pods"]], S["crop"].mask(M.index == 0)),
        (
            CA(supplementary_rows=pd.Series(["west"]), supplementary_columns=T.columns[:1]),
            T.assign(milk=[1, 5, 2, 3]),
            None,
        ),
        (MFA(groups={"place": S.columns, "size": {"mass", "pods"}, "weight": "w"}), GARDEN, None),
        (SupervisedPCACV(alphas=np.arange(2), cv=np.int64(2)), M[["mass", "pods"]], S["light"]),
    ],
)
def test_loaded_parameters_fit_the_same_model_again(model, X, y, tmp_path):
    again = clone(reloaded(model.fit(X, y), tmp_path)).fit(X, y)
    assert_close(again.transform(X), model.transform(X))


@pytest.mark.parametrize("cv", [KFold(2), list(KFold(2).split(M))])
def test_folds_functions_and_generators_are_saved_as_none(cv, tmp_path):
    model = SupervisedPCACV(alphas=[0, 2], cv=cv, scoring=lambda *_: 1.0, random_state=np.random.default_rng(0))
    loaded = reloaded(model.fit(M[["mass", "pods"]], ["a", "b"] * (len(M) // 2) + ["a"] * (len(M) % 2)), tmp_path)
    assert (loaded.cv, loaded.scoring, loaded.random_state) == (None, None, None)


@pytest.mark.parametrize("unsavable", [ordinate.Segments(CA()), type("CA", (CA,), {})().fit(T), T])
def test_only_our_own_fitted_models_are_saved(unsavable, tmp_path):
    with pytest.raises(InputError, match="save takes a fitted model"):
        ordinate.save(unsavable, tmp_path / "model.npz")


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


def records(header, name):
    """The stored fields of each record of this name. Version 1 has them as pairs."""
    found = (node[key] for node, key in places(header) if key == "record")
    return [next(iter(fields.values())) for kind, fields in found if kind == name]


@pytest.mark.parametrize("folder", [VERSION_2, VERSION_3], ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", ["Ordination", "Points", "Encoding", "Notice", "Segmentation", "header"])
@pytest.mark.parametrize("change", [dict.popitem, lambda fields: fields.update(extra=None)], ids=["missing", "unknown"])
def test_a_missing_or_unknown_field_is_damage(folder, name, change, tmp_path):
    def damage(header, _):
        change(header if name == "header" else records(header, name)[0])

    with pytest.raises(InputError, match="damaged"):
        ordinate.load(
            rewritten(folder / ("mca.npz" if name == "header" else "imputed.npz"), tmp_path / "x.npz", damage)
        )


def test_a_field_of_a_later_version_is_damage(tmp_path):
    def damage(header, _):
        records(header, "Points")[0].append(["is_supplementary", False])

    with pytest.raises(InputError, match="damaged"):
        ordinate.load(rewritten(VERSION_1 / "ca.npz", tmp_path / "x.npz", damage))


def test_words_that_only_a_shared_report_reads_are_checked_on_opening(tmp_path):
    def damage(header, _):
        records(header, "Private")[0]["instead"] = {"record": ["Term", {"fields": {"technical": "a", "plain": 5}}]}

    with pytest.raises(InputError, match="damaged"):
        ordinate.load(rewritten(VERSION_3 / "lone_class.npz", tmp_path / "x.npz", damage))


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("name", ["ca", "mca", "famd", "supervised_pca", "supervised_pca_cv"])
def test_any_damage_gives_a_model_or_our_own_error(name, version, tmp_path):
    source = MODELS / f"version{version}" / f"{name}.npz"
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
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) > 45
    assert all(message.startswith("'damaged.npz'") for message in refusals)
