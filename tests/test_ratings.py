"""Scales, their ends, and the codes that are no rating."""

import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose
from questionnaires import AGREE, ITEMS, labelled, ratings, with_gaps, worded
from studies import analyse, doubts_of

import ordinate
from ordinate.reading.questionnaire.rating_words import says_no_rating, scores_of

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
GAPPED = with_gaps(ratings())
LABELS = dict(enumerate(AGREE, 1))


def assert_is_pca_of(study, table):
    assert_allclose(study.model.eigenvalues_, ordinate.PCA().fit(table).eigenvalues_)


def kinds(study):
    return {notice.kind for notice in study.notices}


@pytest.mark.parametrize("measure", ["scale", "ordinal", "nominal"])
@pytest.mark.parametrize(("code", "label"), [(9, "DON'T KNOW"), (6, "Can't choose"), (-1, "Nie wiem"), (7, "Nie wiem")])
def test_a_labelled_code_that_is_no_rating_is_a_gap(code, label, measure, tmp_path):
    path = labelled(GAPPED.fillna(code), tmp_path / "a.sav", LABELS | {code: label}, measure)
    study = analyse(path, "pca", out=tmp_path / "out")
    assert_is_pca_of(study, GAPPED)
    assert "no_rating" in kinds(study)
    assert_allclose(ordinate.project(tmp_path / "out", path), study.model.transform(GAPPED))
    assert_is_pca_of(analyse(path, plan=tmp_path / "out"), GAPPED)
    assert_is_pca_of(analyse(path, "pca", recode={"a*": {code: code}}), GAPPED.fillna(code))


@pytest.mark.parametrize("code", [0, 6, 8, 9, 98, -1, -99])
def test_a_bare_code_is_one_doubt_for_its_battery(code):
    [doubt] = doubts_of(GAPPED.fillna(code), "pca")
    assert (doubt.kind, doubt.columns) == ("off_scale", ITEMS)
    missing, kept = (analyse(GAPPED.fillna(code), "pca", **choice.options) for choice in doubt.choices)
    assert_is_pca_of(missing, GAPPED)
    assert_is_pca_of(kept, GAPPED.fillna(code))


def test_an_adjacent_code_in_unknown_words_is_asked_about(tmp_path):
    [doubt] = doubts_of(labelled(GAPPED.fillna(6), tmp_path / "a.sav", LABELS | {6: "Nie wiem"}), "pca")
    assert "'Nie wiem'" in doubt.question


def test_coded_answers_with_a_far_code_are_still_answers():
    assert analyse(GAPPED.fillna(99)).plan.analysis == "mca"


def test_real_values_are_data(tmp_path):
    random = np.random.default_rng(3)
    long_scale = np.clip(np.rint(5 + 1.5 * random.normal(size=(400, 1)) + random.normal(size=(400, 4))), 1, 9)
    children = ratings().assign(children=[9, 7, *np.minimum(random.poisson(1.2, 398), 5)])
    for table in (pd.DataFrame(long_scale).add_prefix("q"), children, ratings(strength=3), ratings(strength=0)):
        assert_is_pca_of(analyse(table, "pca"), table)
    days = (ratings() - 1).replace({4: 7})
    labels = {0: "Never", 1: "One day", 2: "Two days", 3: "Three days", 7: "Every day"}
    assert_is_pca_of(analyse(labelled(days, tmp_path / "a.sav", labels), "pca"), days)


def test_codes_among_measurements(tmp_path):
    table = ratings().assign(age=np.random.default_rng(0).integers(18, 90, 400).astype(float))
    table.loc[:9, "age"] = np.nan
    path, declared = tmp_path / "a.sav", {"variable_measure": {"age": "scale"}}
    pyreadstat.write_sav(table.fillna(99), path, variable_value_labels={"age": {99: "Refused"}}, **declared)
    assert_is_pca_of(analyse(path, "pca"), table)
    [doubt] = doubts_of(table.fillna(-99), "pca")
    assert_is_pca_of(analyse(table.fillna(-99), "pca", **doubt.choices[0].options), table)


def test_labelled_categories_are_not_taken_for_ratings(tmp_path):
    random = np.random.default_rng(0)
    choices = pd.DataFrame(random.random((400, 5)).argsort()[:, :3] + 1.0, columns=["first", "second", "third"])
    table = ratings().join(choices).assign(region=random.integers(1, 4, 400))
    brands = {name: dict(enumerate(["Kite", "Lark", "Moa", "Nene", "Owl"], 1)) for name in choices}
    labels = dict.fromkeys(ITEMS, LABELS) | brands | {"region": {1: "north", 2: "south", 3: "west"}}
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_value_labels=labels)
    assert_is_pca_of(analyse(tmp_path / "a.sav", "pca"), ratings())


def test_ratings_in_words_are_scored_by_the_first_choice(tmp_path):
    words = worded(GAPPED).fillna("Don't know")
    [doubt] = doubts_of(words, "pca")
    study = analyse(words, "pca", **doubt.choices[0].options)
    assert_is_pca_of(study, GAPPED)
    assert study.model.ordination_.projection.encoding.codebook["a1"].ends == ["Strongly disagree", "Strongly agree"]
    assert_allclose(study.project(words.map(str.upper)), study.model.transform(6 - GAPPED))
    assert doubt.choices[1].options == {"analysis": "mca"}


@pytest.mark.parametrize(
    "scale",
    [
        "Very dissatisfied; Somewhat dissatisfied; Neither one nor the other; Somewhat satisfied; Very satisfied",
        "Not at all important; Slightly important; Moderately important; Very important; Extremely important",
        "Disagree strongly; Tend to disagree; Tend to agree; Agree strongly",
        "Dislike very much; Dislike slightly; Like slightly; Like very much; Like extremely",
        "Never; Rarely; Sometimes; Often; Always",
        "Poor; Fair; Good; Very good; Excellent",
        "1 - Pas du tout; 2; 3; 4; 5 - Tout à fait",
    ],
)
def test_the_order_of_usual_scales_is_known(scale):
    answers = scale.split("; ")
    assert scores_of(sorted(answers)) == {answer: at for at, answer in enumerate(answers, 1)}


def test_other_words_get_no_order_and_are_ratings():
    for answers in (["red", "green", "blue"], ["18-24", "25-34", "35-44"], ["very good", "very cheap", "good"]):
        assert not scores_of(answers)
    assert not any(map(says_no_rating, ["Don't know it at all", "Never", "None", "Natural", "Not at all"]))


def test_every_finding_says_the_end_that_it_means(tmp_path):
    study = analyse(labelled(ratings(), tmp_path / "a.sav", LABELS), "pca", segments=2, out=tmp_path / "out")
    text, agrees = str(study.summary()), ratings()["a1"].groupby(study.segments.predict(ratings())).mean() < 3
    assert "a1: Strongly disagree" in text
    for segment, profile in enumerate(text.split("\nSegment ")[-2:], 1):
        assert f"a1: towards Strongly {'agree' if agrees[segment] else 'disagree'}" in profile
    [arrows] = [layer for layer in study.maps()["map"].layers if layer.kind == "variables"]
    assert arrows.full_text(0) == "a1: Strongly disagree"
    assert "higher a1" not in (tmp_path / "out" / "report.html").read_text()


def test_a_reversed_scale_keeps_its_labels_and_its_gaps(tmp_path):
    path = labelled(GAPPED.fillna(6), tmp_path / "a.sav", LABELS | {6: "Don't know"})
    study, turned = analyse(path, "pca", reverse="a5"), GAPPED.assign(a5=6 - GAPPED["a5"])
    assert_allclose(study.model.correlations_, ordinate.PCA().fit(turned).correlations_)
    assert "a5: Strongly agree" in str(study.summary())
    for source in (path, GAPPED, worded(GAPPED).fillna("Don't know"), study.data.everything.X):
        assert_allclose(study.project(source), study.model.transform(turned))


def test_an_unlabelled_reversed_scale_says_so_and_covers_unseen_ratings():
    table = ratings().clip(2, 5)
    study = analyse(table, "pca", reverse="a5")
    assert "a5 (reversed)" in str(study.summary())
    assert_allclose(study.project(ratings()), study.model.transform(ratings().assign(a5=7 - ratings()["a5"])))
    with pytest.raises(ordinate.InputError, match="is for ratings"):
        analyse(table.assign(a5=table["a5"] / 3), "pca", reverse="a5")


@pytest.mark.parametrize(
    ("words", "refusal"),
    [(AGREE, "Refused"), (["tak", "raczej", "tak sobie", "chyba nie", "nie"], "odmowa"), ([1, 2, 3, 4, 5], 9)],
)
def test_a_few_refusals_do_not_make_an_axis(words, refusal):
    table = worded(ratings(), words).astype(object)
    table.iloc[:7] = refusal
    study = analyse(table, "mca")
    assert_allclose(study.model.eigenvalues_, ordinate.MCA(passive=[refusal]).fit(table).eigenvalues_)
    assert "refusals" in kinds(study)
    assert analyse(table, "mca", missing="category").model.eigenvalues_[0] == pytest.approx(1)


@pytest.mark.parametrize("words", [AGREE, list("vwxyz"), [1, 2, 3, 4, 5]])
def test_the_rare_end_of_a_scale_stays_active(words):
    random = np.random.default_rng(0)
    mood = 2.5 * random.normal(size=(800, 1)) + random.normal(size=(800, 5))
    table = worded(pd.DataFrame(np.digitize(mood, [-1, 1, 3, 5]) + 1, columns=ITEMS), words)
    model = ordinate.MCA().fit(table)
    assert model.columns_.contributions.xs(words[-1], level=1).sum().max() > 0.35
    assert_allclose(analyse(table, "mca").model.eigenvalues_, model.eigenvalues_)


def test_inspect_shows_the_battery(tmp_path):
    found = ordinate.inspect(labelled(GAPPED.fillna(9), tmp_path / "a.sav", LABELS | {9: "Don't know"}))
    assert found.questions == [
        "A battery of 5 items, 'a1' to 'a5', on a scale from 1 ('Strongly agree') to 5 ('Strongly disagree'). "
        'No rating: 9 ("Don\'t know").'
    ]
    assert set(found.columns["question"]) == {"1"}


def test_a_slip_among_ratings_in_words_is_named():
    words = worded(ratings())
    words.loc[7, "a2"] = "Agre"
    [doubt] = doubts_of(words, "pca", numeric="a*")
    assert "position 7, column 'a2' holds 'Agre'" in doubt.question


def test_a_move_is_told_by_the_end_of_the_scale(tmp_path):
    later = (ratings(seed=1) - [1, 1, 1, 1, -1]).clip(1, 5)
    files = [labelled(table, tmp_path / name, LABELS) for table, name in ((ratings(), "w2.sav"), (later, "w1.sav"))]
    text = " ".join(str(analyse(files, "pca", by="file").summary()).split())
    assert re.search(
        r"Everyone moved from 'w2' to 'w1' .*?towards 'a([1-4]: Strongly agree|5: Strongly disagree)'", text
    )
