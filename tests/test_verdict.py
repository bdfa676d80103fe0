"""A study tests its axes without being asked, or says why it does not."""

import json

import numpy as np
import pandas as pd
import pytest
from commands import result_of

import ordinate
from ordinate import analyse

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
CHORES, PLANTS, SITES = map(ordinate.datasets.load, ("housetasks", "dune", "dune_sites"))
RANDOM = np.random.default_rng(0)


def headings(found):
    return [part["heading"] for part in found["assessment"]]


def test_analyse_tests_by_default_and_a_named_command_does_not(tmp_path):
    study, path = analyse(CHORES, out=tmp_path), ordinate.datasets.path("housetasks")
    assert (study.test.n_significant, study.test.n_permutations, study.plan.resamples) == (2, 999, 999)
    assert study.regions.rows["distinct"].all()
    assert analyse(CHORES, resamples=0).test is None
    assert headings(result_of("ca", path)) == headings(result_of("analyse", path, "--resamples", "0")) == []
    for command in (["analyse", path], ["ca", path, "--plan", tmp_path]):
        assert result_of(*command)["assessment"] == json.loads(study.to_json())["assessment"]


def test_clumped_counts_are_tested_by_rows_without_a_question():
    clumped = pd.DataFrame(RANDOM.poisson(0.6, (30, 12)) * RANDOM.integers(1, 30, (30, 12))).add_prefix("sp")
    study = analyse(clumped)
    assert study.plan.units == "rows"
    assert "clumps" in {notice.kind for notice in study.notices}
    assert study.test.n_significant == 0
    assert analyse(clumped, units="counts").test.n_significant == 2


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (CHORES / 7, {"analysis": "ca"}, 'units="rows"'),
        (PLANTS, {"analysis": "dca"}, "outside"),
        (PLANTS, {"analysis": "pcoa"}, "constraints"),
        (pd.DataFrame(RANDOM.normal(size=(3_000, 600))), {}, "take about .* add resamples=999"),
        (pd.DataFrame(RANDOM.normal(size=(400_000, 3))), {}, "large.* add resamples=999"),
    ],
)
def test_where_there_is_no_test_a_study_says_so_and_gives_the_option(table, options, words):
    study = analyse(table, **options)
    assert (study.test, study.plan.resamples) == (None, 0)
    assert pd.Series([" ".join(str(study.summary()).split("Not tested")[1].split())]).str.contains(words).item()


def test_constraints_and_weighted_records_are_tested_too():
    assert analyse(PLANTS, metadata=SITES, constraints="Management").tests["model"].p_values[0] < 0.01
    tea = ordinate.datasets.load("tea").assign(w=RANDOM.uniform(0.5, 2, 300))
    crossing = {"rows": "where", "columns": "how", "weight": "w"}
    assert analyse(tea, **crossing).test.p_values == pytest.approx(
        analyse(tea, resamples=999, **crossing).test.p_values
    )


def test_covers_are_tested_by_their_rows():
    study = analyse(PLANTS * 0.7, "ca")
    assert study.test.n_significant >= 1
    assert analyse(CHORES * 0.7, "ca").test is None


def test_clumps_have_no_chi_squared_test_even_if_the_table_is_too_large_for_any_other(monkeypatch):
    monkeypatch.setattr("ordinate.study.verdict._MOST_SECONDS", 0)
    study = analyse(pd.DataFrame(RANDOM.negative_binomial(0.5, 0.02, (30, 20))).add_prefix("word"), "ca")
    assert (study.test, study.plan.units) == (None, "rows")
    assert "Chi-squared is" not in study.summary()
    assert "Chi-squared is" in analyse(CHORES).summary()
