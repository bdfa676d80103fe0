"""Verdicts follow how the data were gathered: with weights, in clusters and strata, or in clumps."""

import numpy as np
import pandas as pd
import pytest
import simulated
from commands import eigenvalues, refusal, result_of, run
from scipy import sparse, stats
from sklearn.model_selection import GroupKFold
from textbook import assert_close, mixed, survey

from ordinate import (
    CA,
    FAMD,
    MCA,
    PCA,
    Crosstab,
    OrdinateWarning,
    SupervisedPCA,
    SupervisedPCACV,
    bootstrap,
    datasets,
    permutation_test,
)
from ordinate.reading import chunks
from ordinate.reading.formats import delimited
from ordinate.resample.random_tables import with_traded_ones

N = np.arange(400)
RECORDS = pd.DataFrame(
    {
        "a": N * N // 7 % 3,
        "b": N**3 // 11 % 4,
        "w": 200 + N * 7919 % 3800,
        "c": N // 5,
        "s": N // 100,
        "d": N**2 // 13 % 2,
    }
)
CLUMPED = simulated.clumped(0, 1, np.random.default_rng(0)).X
PRESENCES = simulated.presences(1, 1, np.random.default_rng(0)).X
IRIS = datasets.load("iris")


def words(result):
    return " ".join(str(result).split())


def csv(frame, index=False):
    return frame.to_csv(index=index)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1000)
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 300)


# From svychisq of R's survey 4.1.
@pytest.mark.parametrize(
    ("design", "flags", "p"),
    [({}, [], 0.466318652416), ({"clusters": "c", "strata": "s"}, ["--cluster", "c", "--strata", "s"], 0.467387671590)],
)
def test_a_weighted_table_gets_rao_and_scotts_test(design, flags, p, small_chunks):
    model = CA().fit(Crosstab(RECORDS, rows="a", columns="b", sample_weight="w", **design))
    assert model.p_value_ == pytest.approx(p, rel=1e-9)
    assert "Rao and Scott" in words(model.summary())
    for more in ([], ["--resamples", 19]):
        found = result_of("ca", "-", "--rows", "a", "--columns", "b", "--weight", "w", *flags, *more, text=csv(RECORDS))
        assert found["p_value"] == pytest.approx(p, rel=1e-9)


def test_counts_are_repeats_and_an_unweighted_crosstab_is_its_table():
    plain = CA().fit(pd.crosstab(RECORDS["a"], RECORDS["b"]))
    assert CA().fit(Crosstab(RECORDS, rows="a", columns="b")).p_value_ == pytest.approx(plain.p_value_)
    pooled = RECORDS.value_counts(["a", "b"]).reset_index()
    crossing = ["ca", "-", "--rows", "a", "--columns", "b", "--counts", "count"]
    assert result_of(*crossing, text=csv(pooled))["p_value"] == pytest.approx(plain.p_value_)
    assert result_of(*crossing, text=csv(pooled.assign(count="$" + pooled["count"].astype(str))))["p_value"] is None


@pytest.mark.parametrize("more", [[], ["--resamples", 19]])
def test_stacked_columns_stand_side_by_side_and_have_no_chi_squared_test(more, small_chunks):
    table = Crosstab(RECORDS, rows="a", columns=["b", "d"], sample_weight="w")
    parts = [pd.crosstab(RECORDS["a"], RECORDS[name], RECORDS["w"], aggfunc="sum").fillna(0) for name in "bd"]
    assert_close(table.table, pd.concat(parts, axis=1))
    assert np.isnan((model := CA().fit(table)).p_value_)
    found = result_of("ca", "-", "--rows", "a", "--columns", "b,d", "--weight", "w", *more, text=csv(RECORDS))
    assert (found["eigenvalues"], found["p_value"]) == (pytest.approx(model.eigenvalues_), None)
    assert list(bootstrap(model, table, None, 19).rows["base"]) == list(RECORDS["a"].value_counts().sort_index())


def test_copies_of_a_row_in_one_cluster_add_no_precision():
    answers = survey(600, 3, 3)
    copies, clusters = answers.loc[answers.index.repeat(6)].reset_index(drop=True), np.arange(3600) // 6

    def spread(*data, **design):
        return np.trace(bootstrap(MCA(), *data, None, 99, **design).ellipses()["columns"].covariances.mean(axis=0))

    assert 0.7 < spread(copies, clusters=clusters) / spread(answers) < 1.4
    assert spread(copies) / spread(answers) < 0.3


@pytest.mark.parametrize("command", ["mca --use a,b,d", "famd --use a,b,d", "pca --use a,b,d", "spca --label d -x w"])
def test_every_command_takes_a_design(command):
    name, *flags = command.split()
    design = ["--cluster", "c", "--strata", "s", "--resamples", 19]
    assert "the 80 clusters within 4 strata" in words(run(name, "-", *flags, *design, text=csv(RECORDS)).stdout)


def test_a_design_is_no_variable_unless_it_is_named():
    text = csv(RECORDS[["a", "b", "d", "s"]])
    assert eigenvalues("mca", "-", "--strata", "s", text=text) == MCA().fit(RECORDS[["a", "b", "d"]]).eigenvalues_
    assert result_of("mca", "-", "--strata", "s", "--supplementary", "s", text=text)["supplementary_columns"]


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"clusters": N // 5, "strata": np.where(N < 5, "lone", "rest")}, "stratum 'lone' has one cluster"),
        ({"clusters": np.where(N == 7, np.nan, N // 5)}, "clusters is missing on 1 row: 7"),
        ({"strata": [1, 2]}, "strata has 2 values"),
        ({"units": "counts"}, "is for a table of counts"),
        ({"units": "people"}, "Unknown units"),
    ],
)
def test_a_bad_design_is_named(design, message):
    with pytest.raises(ValueError, match=message):
        bootstrap(MCA(), RECORDS[["a", "b", "d"]], None, 19, **design)


def test_clumped_counts_get_a_question_and_rows_as_units_no_false_axes():
    with pytest.raises(ValueError, match="units='rows'"):
        permutation_test(CA(), CLUMPED, None, 99)
    assert permutation_test(CA(), CLUMPED, None, 99, units="counts").n_significant == 2
    assert permutation_test(CA(), CLUMPED, None, 99, units="rows").n_significant == 0
    assert list(bootstrap(CA(), CLUMPED / 3, None, 19, units="rows").ellipses()) == ["columns"]
    text = csv(pd.DataFrame(CLUMPED).add_prefix("species").rename("site{}".format), index=True)
    assert "--units rows" in refusal("ca", "-", "--resamples", 19, text=text)
    assert "permutations of each column" in words(
        run("ca", "-", "--resamples", 19, "--units", "rows", text=text).stdout
    )


def test_sites_of_a_table_of_counts_may_be_in_clusters():
    table = pd.DataFrame(CLUMPED).add_prefix("species").rename("site{}".format).assign(plot=np.arange(40) // 4)
    text = words(run("ca", "-", "--resamples", 19, "--cluster", "plot", text=csv(table, index=True)).stdout)
    assert "by 15 columns" in text
    assert "The axes were not tested" in text
    assert "the 10 clusters" in text


def test_supplementary_points_have_regions():
    tea = datasets.load("tea")[["Tea", "How", "how", "where", "SPC"]]
    assert (
        len(bootstrap(MCA(supplementary_columns=["SPC"]), tea, None, 19).ellipses()["supplementary_columns"].labels)
        == 7
    )
    counts = datasets.load("hair_eye")
    regions = bootstrap(CA(supplementary_rows=["blue"]), counts, None, 19).ellipses()
    assert list(regions["supplementary_rows"].labels) == ["blue"]


def test_no_cluster_lies_on_both_sides_of_a_fold():
    random, subjects = np.random.default_rng(0), np.arange(200) // 5
    X, y = random.normal(size=(40, 30))[subjects] + random.normal(size=(200, 30)) / 20, subjects % 2
    assert SupervisedPCACV(alphas=[5]).fit(X, y).best_score_ > 0.9
    for cv in (5, GroupKFold(4)):
        assert SupervisedPCACV(alphas=[5], cv=cv).fit(X, y, groups=subjects).best_score_ < 0.75
    assert "overfits" in SupervisedPCA(kind=5).fit(X, y).verdict(X, y, groups=subjects)[0].text()


def test_classes_that_differ_on_a_later_axis_are_found():
    random, y = np.random.default_rng(0), np.arange(100) % 2
    X = random.normal(size=(100, 3)) * [30, 1, 0.5] + np.outer(y, [0, 4, 0])
    assert list(permutation_test(SupervisedPCA(), X, y, 99).table["verdict"]) == ["not shown", "real"]


def test_respondents_who_broke_off_do_not_make_an_axis():
    answers = survey(700, 12).astype(object)
    answers.iloc[:8] = np.nan
    with pytest.warns(OrdinateWarning, match="so they are passive"):
        model = MCA(1).fit(answers)
    assert_close(model.eigenvalues_, MCA(1, missing="passive").fit(answers).eigenvalues_)
    assert "mostly" not in " ".join(model.notices_)
    scattered = survey(700, 12).astype(object).mask(np.random.default_rng(0).random((700, 12)) < 0.05)
    assert_close(MCA().fit(scattered).eigenvalues_, MCA(missing="category").fit(scattered).eigenvalues_)


@pytest.mark.parametrize("model", [PCA, FAMD])
def test_gaps_in_a_supplementary_number_move_no_axis(model):
    numbers = IRIS.iloc[:, :4]
    holed = numbers.assign(extra=numbers.iloc[:, 0].where(np.arange(150) % 4 > 0) ** 2)
    fitted = model(supplementary_columns=["extra"]).fit(holed)
    assert_close(fitted.eigenvalues_, model().fit(numbers).eigenvalues_)
    expected = pd.DataFrame(fitted.transform(holed)).corrwith(holed["extra"].reset_index(drop=True))
    assert_close(fitted.correlations_.loc["extra"], expected)
    chunked = model(supplementary_columns=["extra"]).partial_fit(holed[:60]).partial_fit(holed[60:])
    assert_close(chunked.correlations_, fitted.correlations_)
    assert eigenvalues(model.__name__.lower(), "-", "--supplementary", "extra", text=csv(holed)) == fitted.eigenvalues_


def test_weighted_test_values_hold_their_level_in_light_and_heavy_groups():
    found = []
    for random in map(np.random.default_rng, range(300)):
        frame = pd.DataFrame(random.normal(size=(200, 2))).assign(group=np.where(np.arange(200) < 40, "heavy", "light"))
        model = PCA(supplementary_columns=["group"]).fit(frame, sample_weight=np.where(np.arange(200) < 40, 10, 1))
        found.append(model.supplementary_columns_.test_values.to_numpy())
    assert 0.9 < np.std(found) < 1.1


def test_labels_in_another_order_are_matched_or_refused():
    X, y = IRIS.iloc[:, :4], IRIS["Species"]
    with pytest.raises(ValueError, match="another order"):
        SupervisedPCA().fit(X, y.iloc[::-1])
    X, y = X.rename("plant{}".format), y.rename("plant{}".format)
    assert_close(
        SupervisedPCA().fit(X, y.sample(frac=1, random_state=0)).eigenvalues_, SupervisedPCA().fit(X, y).eigenvalues_
    )


def test_a_quantity_is_not_taken_for_classes():
    with pytest.raises(ValueError, match="TargetDifference"):
        SupervisedPCA().fit(IRIS.iloc[:, :4], np.arange(150) // 2)


def test_a_map_by_classes_says_how_much_lies_between_them():
    X, y = IRIS.iloc[:, :4], IRIS["Species"]
    model = SupervisedPCA(kind="usual", against="within").fit(X, y)
    assert "99.12" in model.summary()
    scores = pd.Series(model.transform(X)[:, 0], X.index)
    between = scores.groupby(y).transform("mean").var() / scores.var()
    assert f"{between:.1%} between classes" in model.map().axes[0].title


def test_a_map_of_wide_noise_gives_held_out_accuracy():
    X, y = np.random.default_rng(0).normal(size=(45, 300)), np.arange(45) % 3
    assert any("Held-out accuracy" in note for note in SupervisedPCA(kind=20).fit(X, y).map(X, y).notes)


def test_an_axis_that_one_row_makes_gets_a_notice():
    frame = mixed(200)
    name = frame.select_dtypes("number").columns[:2]
    frame.loc[frame.index[0], name] = 1e4
    assert any("is mostly 1 row" in notice for notice in FAMD().fit(frame).notices_)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array, lambda ones: ones > 0])
def test_presences_have_no_chi_squared_test_and_their_rows_are_the_units(form):
    ones = form(PRESENCES)
    model = CA().fit(ones)
    assert np.isnan(model.p_value_)
    assert "all 0 or 1" in words(model.summary())
    test = permutation_test(model, ones, None, 19)
    assert test.p_values[0] == 0.05
    assert "takes the rows to be independent" in words(test)
    assert list(bootstrap(model, ones, None, 19).ellipses()) == ["columns"]
    assert "takes the counts" in words(permutation_test(model, ones, None, 19, units="counts"))


def test_a_few_respondents_are_counts_and_a_long_list_of_presences_is_not():
    few = Crosstab(pd.DataFrame({"a": [*"xxyyzz"], "b": [*"uvvwwu"]}), rows="a", columns="b")
    assert CA().fit(few).p_value_ == pytest.approx(stats.chi2_contingency(few.table).pvalue)
    assert "takes the counts" in words(permutation_test(CA(), few, None, 19))
    listing = Crosstab(pd.DataFrame(np.argwhere(PRESENCES)), rows=0, columns=1)
    assert np.isnan(CA().fit(listing).p_value_)
    assert words(permutation_test(CA(), listing, None, 19)) == words(permutation_test(CA(), PRESENCES, None, 19))


def test_trades_keep_all_totals_within_strata_and_reach_every_table_alike():
    random, strata = np.random.default_rng(0), np.arange(40) % 3
    for table in with_traded_ones(PRESENCES, strata, 3, random):
        assert set(table.ravel()) == {0, 1}
        assert_close(table.sum(axis=1), PRESENCES.sum(axis=1))
        assert_close(*(pd.DataFrame(one).groupby(strata).sum() for one in (table, PRESENCES)))
    # Five tables have these totals.
    drawn = with_traded_ones(np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]), np.zeros(3, dtype=int), 2000, random)
    assert np.unique(drawn, axis=0, return_counts=True)[1] == pytest.approx([400] * 5, rel=0.15)


def test_species_are_not_distinct_for_being_common_where_sites_differ_in_richness():
    tables = [simulated.presences(0, 1, np.random.default_rng(seed)).X for seed in range(10)]
    assert sum(bootstrap(CA(), ones[ones.any(axis=1)], None, 39).columns["distinct"].any() for ones in tables) <= 2
