"""Which species and words are distinct, and what a study then says of chi-squared."""

import numpy as np
import pytest
from scipy import sparse

from ordinate import CA, analyse, associate, bootstrap, datasets
from ordinate.ordination.independence import in_study
from ordinate.resample.draws import Resampling
from ordinate.resample.gradients import _Fold, against_other_columns, of_like_size, stepped_down
from ordinate.show.report.readings import readings

DUNE = datasets.load("dune")


def community(seed, rows=60, real=12, depth=5.0, clumping=1.0):
    """The first `real` of 30 species peak along a gradient. The rest are noise, and many of them are rare."""
    random = np.random.default_rng(seed)
    peaks = np.exp(-((np.linspace(-1, 1, rows)[:, None] - np.linspace(-1, 1, real)) ** 2) / 0.2)
    shares = np.hstack(
        [real * peaks / peaks.sum(axis=1, keepdims=True), np.tile(np.geomspace(0.02, 1, 30 - real), (rows, 1))]
    )
    return random.poisson(random.gamma(clumping, depth * random.lognormal(0, 0.8, (rows, 1)) * shares / clumping))


def p_values(table, strata=None, count=99):
    strata = np.zeros(table.shape[0], dtype=np.intp) if strata is None else strata
    return against_other_columns(table, strata, 2, Resampling(count, 0.95, np.random.default_rng(0)))


def test_species_on_a_gradient_pass_and_the_noise_beside_them_does_not():
    passed = np.array([p_values(community(seed), count=39) <= 0.05 for seed in range(40)])
    assert passed[:, :12].mean() > 0.8
    assert passed[:, 12:].any(axis=1).sum() <= 3


def test_the_wettest_and_driest_species_of_the_dunes_are_distinct():
    distinct = bootstrap(CA(), DUNE, None, 399, units="rows").columns["distinct"]
    assert distinct[["Agrostol", "Eleopalu", "Planlanc"]].all()


def test_a_gradient_that_only_parts_the_strata_counts_for_nothing():
    table = community(0, 120, real=0, depth=np.where(np.arange(120)[:, None] // 60 == np.arange(30) % 2, 40, 5))
    assert (p_values(table) <= 0.05).sum() > 10
    assert not (p_values(table, np.arange(120) // 60) <= 0.05).any()


def test_sparse_and_dense_tables_agree():
    assert p_values(sparse.csr_array(community(1))) == pytest.approx(p_values(community(1)))


def test_two_columns_have_no_test_and_a_constant_one_never_passes():
    assert "distinct" not in bootstrap(CA(1), community(2)[:, :2] + 1, None, 19, units="rows").columns
    assert p_values(np.column_stack([np.full(60, 3), community(2)]))[0] == 1


def test_the_variance_of_a_sum_is_that_of_its_permutations():
    random = np.random.default_rng(0)
    fold, blocks = _Fold.of(community(3).astype(float), np.array([0, 20]), 3), np.arange(60) // 20
    ranks, weights = fold.within(blocks)
    sums = fold.roots @ ranks[np.argsort(blocks + random.random((20_000, 60)))]
    assert (sums**2).mean(axis=0) * weights == pytest.approx(np.tile(fold.shares, (2, 1)), rel=0.05)


def test_blocks_hold_rows_of_like_size_from_one_stratum():
    sizes, strata = np.arange(34.0)[::-1], np.repeat([2, 0], [30, 4])
    blocks = of_like_size(sizes[:, None], strata, np.random.default_rng(0))
    assert [list(np.flatnonzero(blocks == one)) for one in np.unique(blocks)] == [
        list(range(*ends)) for ends in ((32, 34), (30, 32), (20, 30), (10, 20), (0, 10))
    ]


def test_a_statistic_is_not_held_to_the_null_of_a_larger_one():
    null = np.array([[9.0, 1.0, 0.0], [6.0, 0.0, 2.0], [0.0, 3.0, 0.0]])
    assert stepped_down(np.array([10.0, 5.0, 1.0]), null) == pytest.approx([0.25, 0.25, 0.5])


def test_a_sparse_table_of_independent_counts_shows_its_gradient():
    table = community(4, 120, real=24, depth=0.4, clumping=1e6)
    table = table[table.any(axis=1)][:, :24]
    assert bootstrap(CA(), table[table.any(axis=1)], None, 199, units="counts").columns["distinct"].mean() > 0.8


def test_a_study_by_rows_quotes_no_chi_squared():
    fit = CA().fit(DUNE).ordination_
    assert in_study(fit, True, False).details["test"] == fit.details["test"]
    assert "small_counts" in {notice.kind for notice in fit.notices}
    assert "small_counts" not in {notice.kind for notice in in_study(fit, True, True).notices}
    assert in_study(fit, True, True).details["test"].endswith("so there is no chi-squared test.")
    assert in_study(fit, False, True).details["test"].endswith("Resampling can test the axes.")


@pytest.mark.filterwarnings("ignore:The counts come in clumps")
@pytest.mark.parametrize("options", [{}, {"transformation": "sqrt", "resamples": 39}])
def test_a_tested_study_of_species_shows_neither_chi_squared_nor_stale_advice(options, tmp_path):
    study = analyse(datasets.path("dune"), out=tmp_path / "report.html", **options)
    for text in (str(study.summary()), (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "no chi-squared test" in text
        assert not any(words in text for words in ("Chi-squared is", "Resampling can", "p-value is approximate"))


def test_outside_variables_that_fail_are_not_named_at_the_ends_of_axes():
    ca = CA().fit(DUNE)
    outside = associate(ca, DUNE, datasets.load("dune_sites"), 199)

    def named(found):
        return str([end.names for axis in readings(ca.map(outside=found)) for end in axis.ends])

    assert "Moisture" in named(outside)
    outside.table.loc["Moisture", "p"] = 0.5
    assert "Moisture" not in named(outside)
    assert "Management" in named(outside)
