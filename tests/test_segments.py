"""Segments of a map's rows, the profiles of groups, and brand grids."""

import io
import itertools
import tracemalloc

import matplotlib
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from commands import refusal, result_of, run
from scipy import sparse, stats
from scipy.cluster import hierarchy
from sklearn.base import clone
from textbook import assert_close, labelled, mixed, survey

import ordinate
from ordinate import (
    CA,
    CCA,
    DCA,
    FAMD,
    MCA,
    MFA,
    PCA,
    RDA,
    Crosstab,
    Segments,
    SupervisedPCA,
    bootstrap,
    datasets,
    describe,
)
from ordinate.linalg.hypergeometric import log_mid_p
from ordinate.linalg.ward import ward
from ordinate.ordination import segmentation
from ordinate.reading.formats import delimited
from ordinate.study.table import records

matplotlib.use("agg")
TABLE = mixed(200)
COUNTS = pd.DataFrame(
    np.random.default_rng(0).poisson(np.exp(2 + np.sin(np.arange(30)[:, None] / 6 + np.arange(8))))
).rename(index="site{}".format, columns="kind{}".format)
CONDITIONS = pd.DataFrame(np.random.default_rng(1).normal(size=(30, 3)), COUNTS.index, [*"abc"])
BLOBS, BLOB = labelled(600, 4, 3)
BLOBS = BLOBS / 5 + 10 * np.eye(4)[BLOB]


def same_groups(a, b):
    return (pd.factorize(np.asarray(a))[0] == pd.factorize(np.asarray(b))[0]).all()


def test_the_tree_is_wards_and_weights_are_repeats():
    points, repeats = np.random.default_rng(0).normal(size=(400, 3)), np.arange(400) % 3 + 1
    expected, tree = hierarchy.ward(points.repeat(repeats, axis=0)), ward(points, repeats.astype(float))
    assert_close(tree.costs, expected[-399:, 2] ** 2 / 2)
    assert same_groups(tree.cut(7).repeat(repeats), hierarchy.fcluster(expected, 7, "maxclust"))


def test_tied_costs_end_in_a_whole_tree():
    points = np.indices((9, 9, 3)).reshape(3, -1).T / 3
    assert ward(points, np.ones(243)).costs.sum() == pytest.approx(243 * points.var(axis=0).sum())


@pytest.mark.parametrize(
    ("model", "X", "y"),
    [
        (CA(3), COUNTS, None),
        (CA(supplementary_rows=[0]), sparse.csr_array(COUNTS.to_numpy()), None),
        (DCA(), COUNTS, None),
        (CCA(conditions=["c"]), COUNTS, CONDITIONS),
        (RDA(), COUNTS, CONDITIONS),
        (MCA(4, supplementary_numeric=["u", "v", "w"]), TABLE, None),
        (FAMD(3, rotation="varimax"), TABLE.mask(np.eye(*TABLE.shape, dtype=bool)), None),
        (MFA(groups={"a": ["q0", "u"], "b": ["q1", "v"]}), TABLE.assign(name=TABLE.index.astype(str)), None),
        (SupervisedPCA(), BLOBS, BLOB),
        (SupervisedPCA(kind="usual", geometry="chi2"), COUNTS, None),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_model_is_segmented_drawn_and_saved(model, X, y, tmp_path):
    segments = Segments(model, 4).fit(X, y)
    assert not hasattr(model, "eigenvalues_")
    assert list(segments.predict(X, y)) == list(segments.labels_)
    assert segments.centres_["dim1"].is_monotonic_increasing
    assert segments.sizes_["share"].sum() == pytest.approx(1)
    assert segments.profile(X if not isinstance(model, MFA) else TABLE, y=y).table.index.levels[0].tolist() == [
        1,
        2,
        3,
        4,
    ]
    assert segments.map(X, y, (1, 2), False).layers[1].points.labels[0].startswith("Segment 1 (")
    ordinate.save(segments.rename([*"abcd"]), tmp_path / "model.npz")
    loaded = ordinate.load(tmp_path / "model.npz")
    assert not hasattr(loaded, "labels_")
    assert list(loaded.predict(X, y)) == list(segments.labels_)
    assert str(loaded.summary()) == str(segments.summary())


def test_pictures_and_the_report(tmp_path):
    segments = Segments(FAMD(), 3).fit(TABLE).rename(["$1$ <b>", "two", "three"])
    assert sorted(text.get_text() for text in segments.plot_tree().get_yticklabels()) == ["$1$ <b>", "three", "two"]
    for ax in (segments.plot(), segments.plot(TABLE)):
        assert any(text.get_text().startswith("two (") for text in ax.texts)
    ordinate.report(segments, tmp_path / "report.html", TABLE)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Tree of the segments" in page
    assert "$1$ &lt;b&gt; (" in page
    assert "$1$ <b>" not in page


@pytest.mark.parametrize("exact_rows", [20_000, 100])
def test_real_segments_are_firm_and_those_of_noise_are_not(exact_rows, monkeypatch):
    monkeypatch.setattr(segmentation, "EXACT_ROWS", exact_rows)
    monkeypatch.setattr(segmentation, "_START_CENTRES", 60)
    found = Segments(PCA(standardize=False)).fit(BLOBS)
    assert same_groups(found.labels_, BLOB)
    assert found.sizes_["stability"].min() > 0.99
    noise = Segments(PCA(5), 5).fit(np.random.default_rng(0).normal(size=(600, 5)))
    assert noise.sizes_["stability"].max() < 0.6
    assert "unstable" in noise.summary()


def test_weights_shape_the_segments_and_their_order_does_not():
    weights, order = np.arange(200) % 4, np.random.default_rng(0).permutation(200)
    model = Segments(FAMD(weight_type="frequency"), 4, consolidate=False)
    weighted = clone(model).fit(TABLE, sample_weight=weights)
    repeated = clone(model).fit(TABLE.loc[order.repeat(weights[order])])
    assert_close(weighted.centres_, repeated.centres_)
    assert_close(weighted.sizes_[["rows", "share"]], repeated.sizes_[["rows", "share"]])
    assert len(weighted.labels_) == 200


def tied_tables():
    """Answers, and points of a lattice, among which many merges and moves cost the same."""
    random = np.random.default_rng(0)
    lattice = np.array([*itertools.product(range(5), range(3), range(2))])
    for times in (2, 3, 7):
        yield MCA(3), pd.DataFrame(random.choice([*"abc"], (40, 4))), random.integers(0, 8, 40)
        yield PCA(3, standardize=False), pd.DataFrame(lattice / times), np.full(30, times)
        yield PCA(standardize=False), pd.DataFrame(lattice / 10), 1 + times * (lattice[:, 1] == 1)
    yield PCA(), pd.DataFrame(random.normal(size=(300, 3))), random.integers(1, 200, 300)


@pytest.mark.parametrize(("model", "X", "repeats"), list(tied_tables()))
def test_frequency_weights_give_the_segments_of_the_repeated_rows(model, X, repeats):
    weighted = Segments(clone(model).set_params(weight_type="frequency"), 6).fit(X, sample_weight=repeats)
    repeated = Segments(model, 6).fit(X.loc[X.index.repeat(repeats)])
    assert list(weighted.labels_.repeat(repeats)) == list(repeated.labels_)
    assert_close(weighted.centres_, repeated.centres_)
    assert_close(weighted.sizes_, repeated.sizes_)


@pytest.mark.filterwarnings("ignore:The table falls into")
def test_masses_too_far_apart_to_add_still_give_segments():
    counts = np.array([[0, 1, 0], [1, 0, 0], [0, 1, 1e15], [0, 0, 1e60]])
    assert len(set(Segments(CA(), 3).fit(counts).labels_)) == 3


def test_the_centres_follow_an_axis_that_is_flipped(tmp_path):
    segments, reference, signs = Segments(PCA(), 3).fit(BLOBS), PCA().fit(BLOBS), np.array([-1.0, 1.0])
    centres, reference.ordination_ = segments.centres_, reference.ordination_.flipped(signs)
    segments.model_.align_to(reference)
    ordinate.save(segments, tmp_path / "model.npz")
    for found in (segments, ordinate.load(tmp_path / "model.npz"), segments.rename([1, 2, 3])):
        assert_close(found.centres_, centres * signs)
        assert list(map(str, found.predict(BLOBS))) == list(segments.labels_)


def test_y_and_weights_reach_the_model():
    model, weights = SupervisedPCA(), np.arange(600) % 3
    assert list(Segments(model, 5).fit_predict(BLOBS, BLOB, weights)) == list(
        Segments(model, 5).fit(BLOBS, BLOB, weights).labels_
    )
    model = CCA(conditions=["c"])
    assert_close(Segments(model, 3).fit_transform(COUNTS, CONDITIONS), model.fit_transform(COUNTS, CONDITIONS))


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (FAMD(supplementary_columns=["w"]), TABLE.assign(w=(TABLE["w"] + 1e8).mask(TABLE["q0"] == "a0000"))),
        (MCA(weight_type="frequency"), TABLE[["q0", "q1", "q2"]].mask(np.eye(200, 3, dtype=bool))),
        (SupervisedPCA(kind="usual", geometry="chi2"), COUNTS),
    ],
    ids=["mixed", "answers", "counts"],
)
def test_batches_give_the_profile_of_all_rows(model, X):
    """The rows are sorted, so that batches lack answers, segments and whole columns. The first has no weight."""
    X, weights = X.sort_values(X.columns[0]), (np.arange(len(X)) % 3 + 1) * (np.arange(len(X)) >= 7)
    segments = Segments(model, 3).fit(X, sample_weight=weights)
    whole = segments.segmentation_.profile
    segments.profile_batches((X[at : at + 7], None, weights[at : at + 7]) for at in range(0, len(X), 7))
    pd.testing.assert_frame_equal(segments.segmentation_.profile, whole, rtol=1e-9)


def test_profiling_holds_one_batch_at_a_time():
    segments, batch, peaks = Segments(PCA(), 3).fit(BLOBS), np.tile(BLOBS, (10, 1)), []
    for count in (3, 30):
        tracemalloc.start()
        segments.profile_batches((batch.copy(), None, None) for _ in range(count))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_a_handful_of_rows_is_not_profiled():
    X = pd.DataFrame(np.vstack([BLOBS, [777.125, 0, 0, 0]]))
    segments = Segments(PCA(3, standardize=False), 4).fit(X)
    assert sorted(segments.sizes_["rows"])[0] == 1
    assert "777.1" not in segments.summary()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Segments(MCA(), 12).fit(survey(100, 2, 3)), "only 9 distinct rows"),
        (lambda: Segments(MCA(), 1).fit(TABLE), "n_segments is"),
        (lambda: Segments("MCA").fit(TABLE), "takes an ordinate model"),
        (lambda: Segments(FAMD(), 3).fit(TABLE).rename(["a", "a", "b"]), "different names"),
        (lambda: Segments(FAMD()).predict(TABLE), "not fitted"),
        (lambda: describe(TABLE, np.ones(200)), "1 group"),
        (lambda: describe(TABLE, "q9"), "groups names 'q9'"),
        (lambda: describe(TABLE.assign(name=TABLE.index.astype(str)), "q0"), "'name' looks like an identifier"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "counts", [(3, 10, 12, 40), (1, 5, 5, 9), (4, 8, 10, 20), (700, 2000, 3000, 10_000), (5, 5, 9, 9)]
)
def test_the_hypergeometric_mid_p(counts):
    both, inside, having, size = counts
    law = stats.hypergeom(size, having, inside)
    expected = 2 * min(law.cdf(both - 1), law.sf(both)) + law.pmf(both)
    assert np.exp(log_mid_p(*np.array(counts, float)[:, None])) == pytest.approx(expected, rel=1e-9)


def test_a_profile_is_weighted_and_strongest_first():
    weights, X = np.arange(200) % 3 + 1, TABLE.assign(u=TABLE["u"].where(TABLE.index % 5 > 0) + 1e8)
    profile, inside = describe(X, "q0", weights), X["q0"] == "a0001"
    share = np.average(X["q1"][inside] == "a0002", weights=weights[inside])
    line = profile.categories.loc[("q1", "a0002")].xs("a0001", level="group")
    assert (line["share"], line["index"]) == pytest.approx(
        (share, 100 * share / np.average(X["q1"] == "a0002", weights=weights))
    )
    known = inside & X["u"].notna()
    assert profile.numbers.loc["u", ("mean", "a0001")] == pytest.approx(
        np.average(X["u"][known], weights=weights[known]), abs=1e-6
    )
    assert profile.table.loc["a0001"]["test_value"].abs().round(8).is_monotonic_decreasing
    assert_close(describe(X, "q0", weights * 1e3).table["test_value"], profile.table["test_value"])
    repeated = describe(X.loc[X.index.repeat(weights)], "q0").table["test_value"]
    assert_close(describe(X, "q0", weights, weight_type="frequency").table["test_value"], repeated, 1e-7)


def test_weighted_profiles_hold_their_level():
    random, heavy = np.random.default_rng(0), np.arange(400) < 80
    X = pd.DataFrame(random.random((400, 400)) < 0.3).join(pd.DataFrame(random.normal(size=(400, 400))).add_prefix("x"))
    profile = describe(X, heavy, np.where(heavy, 10, 1) * random.lognormal(0, 0.3, 400))
    assert all(0.02 < (table["p"] < 0.05).mean(axis=None) < 0.08 for table in (profile.numbers, profile.categories))


@pytest.mark.parametrize("is_large", [False, True])
def test_the_command_writes_segments_and_project_assigns_them(is_large, tmp_path, monkeypatch):
    if is_large:
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 2000)
        for name in ("SAMPLE_ROWS", "CHUNK_CELLS", "BATCH_CELLS"):
            monkeypatch.setattr(records, name, 100)
    weights = np.arange(200) % 3 + 1
    text = TABLE.assign(weight=weights).to_csv(index=False)
    summary = run("famd", "-", "--weight", "weight", "--segment-names", "=A,B,C", "--out", tmp_path, text=text).stdout
    expected = Segments(FAMD(), 3).fit(TABLE, sample_weight=weights).rename(["'=A", "B", "C"])
    assert list(pd.read_csv(tmp_path / "rows.csv")["segment"]) == list(expected.labels_)
    assert list(pd.read_csv(io.StringIO(run("project", tmp_path, "-", text=text).stdout))["segment"]) == list(
        expected.labels_
    )
    assert_close(pd.read_csv(tmp_path / "segments.csv")["share"], expected.sizes_["share"])
    profiles = pd.read_csv(tmp_path / "segment_profiles.csv")
    assert_close(profiles["test_value"], expected.segmentation_.profile["test_value"])
    assert "found again" in summary
    assert {"segments.png", "segment_tree.png", "segment_profiles.csv"} <= {path.name for path in tmp_path.iterdir()}
    assert result_of("famd", "-", "--use", "q0:w", "--align-to", tmp_path, text=text)["eigenvalues"]


def test_a_workbook_holds_the_segments_of_a_table(tmp_path):
    run("ca", datasets.path("housetasks"), "--segments", "auto", "--out", tmp_path / "out.xlsx")
    sheets = pd.read_excel(tmp_path / "out.xlsx", None, engine="openpyxl")
    assert list(sheets["rows"]["segment"]) == list(Segments(CA()).fit(datasets.load("housetasks")).labels_)
    assert {"segments", "segment_profiles"} <= set(sheets)
    assert "--segments must be a whole number of 2 or more, or auto" in refusal(
        "ca", datasets.path("housetasks"), "--segments", "many"
    )


BRANDS, TRAITS = ["Alpha_One", "Beta", "Gamma"], ["cheap", "modern", "safe", "fun"]
CHANCES = 0.2 + 0.5 * np.eye(3, 4)
TICKS = pd.DataFrame(
    (np.random.default_rng(0).random((300, 12)) < CHANCES.ravel()).astype(int),
    columns=[f"Q5_{brand}_{trait}" for brand in BRANDS for trait in TRAITS],
)
WEIGHTS = np.arange(300) % 3 + 0.5
GRID = pd.DataFrame((WEIGHTS @ TICKS).to_numpy().reshape(3, 4), BRANDS, TRAITS)


@pytest.mark.parametrize(
    "coding", [(0, 1), (False, True), ("No", "Yes"), (None, 1), (None, "x"), ("Unchecked", "Checked")]
)
def test_a_grid_is_its_weighted_ticks(coding):
    ticks = TICKS.map(coding.__getitem__).assign(w=WEIGHTS, Q5_other_text="none")
    pd.testing.assert_frame_equal(Crosstab.of_grid(ticks, "Q5_*_*", sample_weight="w").table, GRID)
    found = result_of("ca", "-", "--grid", "q5_*_*", "--weight", "w", text=ticks.to_csv(index=False))
    assert (found["eigenvalues"], found["p_value"]) == (pytest.approx(CA().fit(GRID).eigenvalues_), None)


def test_a_grid_is_found_by_its_wording(tmp_path):
    coded = TICKS.set_axis([f"V{at}" for at in range(12)], axis=1).astype(float).assign(w=WEIGHTS)
    wording = [f"{brand} - {trait}" for brand in BRANDS for trait in TRAITS]
    labels = {f"V{at}": {0: f"Passed over {text}", 1: text} for at, text in enumerate(wording)}
    pyreadstat.write_sav(coded, tmp_path / "a.sav", column_labels=[*wording, "Weight"], variable_value_labels=labels)
    pd.testing.assert_frame_equal(
        Crosstab.of_grid(ordinate.read_table(tmp_path / "a.sav"), "* - *", sample_weight="w").table, GRID
    )
    found = result_of("ca", tmp_path / "a.sav", "--grid", "* - *", "--weight", "w", "--resamples", 19)
    assert found["eigenvalues"] == pytest.approx(CA().fit(GRID).eigenvalues_)


def test_bases_count_those_who_were_asked():
    ticks = TICKS.astype(float)
    ticks.iloc[:100, 4:8] = np.nan
    table = Crosstab.of_grid(ticks, "Q5_*_*")
    regions = bootstrap(CA(), table, None, 19)
    assert (list(regions.rows["base"]), set(regions.columns["base"])) == ([300, 200, 300], {300})
    assert "fewer were asked about 'Beta' (200)" in " ".join(CA().fit(table).notices_)
    assert "'Beta' (200)" in " ".join(
        result_of("ca", "-", "--grid", "Q5_*_*", text=ticks.to_csv(index=False))["notices"]
    )
    assert set(bootstrap(CA(), Crosstab.of_grid(ticks.replace(0, np.nan), "Q5_*_*"), None, 19).rows["base"]) == {300}


@pytest.mark.parametrize(
    ("ticks", "pattern", "message"),
    [
        (TICKS, "Q6_*_*", "'Q6_\\*_\\*' matches no grid"),
        (TICKS, "Q5_*", "needs two stars"),
        (TICKS + 1, "Q5_*_*", "'Q5_Alpha_One_cheap' holds 1, 2"),
        (TICKS * 0, "Q5_*_*", "Nothing is ticked"),
    ],
)
def test_a_bad_grid_is_named(ticks, pattern, message):
    with pytest.raises(ValueError, match=message):
        Crosstab.of_grid(ticks, pattern)
