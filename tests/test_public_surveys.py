"""What large public surveys hold besides answers: split ballots, routing, several weights, panels and dates."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from decks import deck_of, named
from numpy.testing import assert_allclose
from studies import analyse, doubts_of

import ordinate
from ordinate.data.codebook import Codebook
from ordinate.reading.questionnaire.rating_words import scores_of
from ordinate.show.profile_sections import standing_out

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
ROWS = 300


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def ratings(random):
    scores = random.normal(size=(ROWS, 1)) + random.normal(size=(ROWS, 5))
    return pd.DataFrame(np.clip(np.rint(scores + 3), 1, 5), columns=[f"q{at}" for at in range(5)])


def saved(frame, tmp_path):
    frame.to_csv(tmp_path / "survey.csv", index=False)
    return tmp_path / "survey.csv"


@pytest.mark.parametrize("analysis", ["mca", "pca", "famd"])
def test_those_on_another_ballot_are_left_out(analysis, ratings, random, tmp_path):
    is_asked = np.arange(ROWS) % 3 > 0
    survey = ratings[is_asked].reindex(ratings.index).assign(sex=random.choice(["F", "M"], ROWS))
    study = analyse(saved(survey, tmp_path), analysis, supplementary="sex", segments=2, out=tmp_path / "out.sav")
    assert_allclose(study.model.eigenvalues_, analyse(ratings[is_asked], analysis).model.eigenvalues_)
    assert "no_answers" in [notice.kind for notice in study.notices]
    assert (pyreadstat.read_sav(tmp_path / "out.sav")[0]["segment"].notna() == is_asked).all()


@pytest.mark.parametrize(("blank", "options"), [(100, {"missing": "category"}), (10, {})])
def test_blank_rows_stay_if_they_are_few_or_are_wanted(blank, options, ratings):
    survey = ratings[blank:].reindex(ratings.index).assign(sex=np.resize(["F", "M"], ROWS))
    study = analyse(survey, "mca", supplementary="sex", **options)
    assert f"{ROWS} rows by 5 active variables" in str(study.summary())


@pytest.mark.parametrize("is_routed", [True, False])
def test_a_small_block_is_doubted_only_if_an_earlier_answer_skips_it(is_routed, random, tmp_path):
    has_car = random.random(ROWS) < 0.7
    ticks = (random.random((ROWS, 3)) < 0.4) & (has_car[:, None] | (not is_routed))
    survey = pd.DataFrame(np.where(ticks, "x", ""), columns=["use_1", "use_2", "use_3"])
    survey.insert(0, "car", np.where(has_car, "Yes", "No"))
    doubts = ordinate.inspect(saved(survey, tmp_path)).doubts
    assert [doubt.kind for doubt in doubts] == ["skipped_block"] * is_routed


def test_each_weight_is_offered_and_the_others_are_not_analysed(ratings, random):
    names = ["dweight", "pspwght", "anweight"]
    survey = ratings.assign(**{name: random.uniform(0.5, 1.5, ROWS) for name in names})
    [doubt] = doubts_of(survey, "pca")
    assert [choice.options for choice in doubt.choices[:3]] == [{"weight": name} for name in names]

    assert list(analyse(survey, "pca", weight="pspwght").model.feature_names_in_) == list(ratings)


def test_a_panels_identifier_and_the_days_of_fieldwork_are_not_analysed(ratings):
    days = pd.date_range("2024-03-01", periods=25).strftime("%Y-%m-%d")
    survey = ratings.assign(id=np.arange(ROWS) // 3, day=np.resize(days, ROWS), party_id=np.arange(ROWS) % 7 + 1)
    assert list(analyse(survey).model.feature_names_in_) == [*ratings, "party_id"]
    assert {"id", "day"} <= {*analyse(survey, numeric="id", categorical="day").model.feature_names_in_}


def test_ticks_beside_an_age_are_not_taken_for_counts(random):
    survey = pd.DataFrame(random.integers(0, 2, (ROWS, 12)), columns=list("abcdefghijkl"))
    survey = survey.assign(age=random.integers(18, 80, ROWS), sex=random.choice(["F", "M"], ROWS))
    assert analyse(survey).plan.analysis == "famd"


@pytest.mark.parametrize("unsure", [3, 5])
def test_no_opinion_is_a_rating_only_in_the_middle_of_the_scale(unsure, ratings, random, tmp_path):
    words = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]
    words.insert(unsure - 1, "No opinion")
    survey = ratings if unsure == 3 else ratings.clip(upper=4).mask(random.random(ratings.shape) < 0.1, 5)
    labels = {name: dict(enumerate(words, 1)) for name in survey}
    pyreadstat.write_sav(survey, tmp_path / "survey.sav", variable_value_labels=labels)
    expected = analyse(survey if unsure == 3 else survey.mask(survey == 5), "pca").model.eigenvalues_
    assert_allclose(analyse(tmp_path / "survey.sav", "pca").model.eigenvalues_, expected)


@pytest.mark.parametrize(
    "scale",
    [
        ["Not well at all", "Not too well", "Quite well", "Extremely well"],
        ["Not at all", "Slightly", "Moderately", "Very", "Extremely"],
        ["Dislike a great deal", "Dislike somewhat", "Like somewhat", "Like a great deal"],
    ],
)
def test_usual_scales_are_put_in_order(scale):
    assert list(scores_of(sorted(scale))) == scale


def test_words_of_no_known_order_are_sent_to_recode(ratings):
    survey = ratings.map({1: "nie", 2: "selten", 3: "manchmal", 4: "oft", 5: "immer"}.get)
    with pytest.raises(ordinate.InputError, match=r"order is not known.*recode"):
        analyse(survey, "pca", numeric="q*")


def test_a_segments_slide_lists_no_supplementary_category_that_stands_out_by_chance(ratings, random, tmp_path):
    survey = ratings.assign(**{f"noise{at}": random.choice(list("abcdefgh"), ROWS) for at in range(20)})
    survey["real"] = np.where(ratings.mean(axis=1) + random.normal(size=ROWS) > 3, "keen", "cool")
    options = {"analysis": "pca", "supplementary": "noise*,real", "segments": 2, "resamples": 0}
    study, deck = deck_of(tmp_path, survey, **options)
    assert study.segments.segmentation_.profile["test_value"].filter(like="noise").abs().max() > 2
    tables = [shape.table for slide in deck.slides for shape in named(slide, "Table")]
    traits = " ".join(row.cells[0].text for table in tables for row in table.rows)
    assert "real" in traits
    assert "noise" not in traits


def test_a_new_row_with_no_answer_gets_no_segment(ratings):
    later = ratings[:2].reindex(range(3)).assign(sex="F")
    assert analyse(ratings, "pca", segments=2).project(later)["segment"].isna().tolist() == [False, False, True]


def test_a_summary_lists_no_chance_trait_among_many_supplementary_ones(ratings, random):
    noise = pd.DataFrame(random.choice(list("abcde"), (ROWS, 20))).add_prefix("noise")
    found = analyse(ratings.join(noise), "famd", supplementary="noise*", segments=2).segments.segmentation_.profile
    assert (found.loc[found.index.get_level_values(1).isin(noise.columns), "test_value"].abs() > 2).any()
    assert not standing_out(found, 1, Codebook(), noise.columns).index.get_level_values(0).isin(noise.columns).any()


def test_a_plan_that_names_segments_says_that_they_are_cut_afresh(ratings):
    plan = analyse(ratings, "pca", segment_names=["Keen", "Cool"]).plan
    with pytest.warns(ordinate.OrdinateWarning, match="cut afresh"):
        analyse(ratings[::2], plan=plan)
