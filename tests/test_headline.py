"""The finding with which reports and slides open is true of the data, and in plain words."""

import re

import numpy as np
import pandas as pd
import pytest
from questionnaires import AGREE, labelled, ratings
from studies import analyse

import ordinate

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
CHORES, PLANTS, SITES, IRIS = map(ordinate.datasets.load, ("housetasks", "dune", "dune_sites", "iris"))
NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 5))).add_prefix("x")


def told(source, analysis=None, **options):
    sections = analyse(source, analysis, **{"resamples": 99, **options}).headline()
    return [sentence for section in sections for sentence in section.sentences]


def test_what_goes_with_what_is_true_of_the_table():
    excess = CHORES / np.outer(CHORES.sum(axis=1), CHORES.sum()) * CHORES.to_numpy().sum()
    sentences = told(CHORES)
    assert len(sentences) == 4
    for sentence in sentences:
        who, rest = re.fullmatch(r"'(\w+)' goes with (.*)", sentence).groups()
        pairs = re.findall(r"'(\w+)' \(([\d.]+) times", rest)
        assert pairs
        assert [(chore, f"{excess.loc[chore, who]:.1f}") for chore, _ in pairs] == pairs


def test_an_average_line_gets_no_story():
    table = CHORES.assign(Nobody=CHORES.sum(axis=1) // 4)
    assert told(table)[-1] == "'Nobody' is not shown to differ from the average."


def test_noise_gets_no_story():
    [sentence] = told(NOISE)
    assert sentence.startswith("No pattern stands out from chance")
    [sentence] = told(NOISE.assign(kind=["a", "b", "c"] * 50), label="kind", resamples=0)
    assert sentence.startswith("The classes are not told apart")
    [sentence] = told(NOISE, constraints="x0")
    assert "not shown to be more than chance" in sentence


def test_what_goes_together_has_the_signs_of_the_correlations(tmp_path):
    sentence = told(labelled(ratings(), tmp_path / "a.sav", dict(enumerate(AGREE, 1))), "pca")[0]
    answers = dict(re.findall(r"'(a\d): ([\w ]+)'", sentence))
    assert len(answers) == 4
    assert answers.pop("a5") not in answers.values()


def test_segments_are_told_first_with_their_sizes_and_true_shares():
    tea = ordinate.datasets.load("tea").iloc[:, :18]
    study = analyse(tea, segments=3, resamples=0)
    section, segments = study.headline()[0], study.segments.predict(tea)
    assert section.heading == "3 segments"
    for number, sentence in enumerate(section.sentences, 1):
        assert sentence.startswith(f"Segment {number} ({(segments == number).mean():.0%})")
        column, answer, share = re.search(r"'(\w+): ([^']+)' \((\d+%)", sentence).groups()
        assert share == f"{(tea[column][segments == number] == answer).mean():.0%}"


def test_conditions_are_told_with_how_much_and_how_surely(tmp_path):
    study = analyse(PLANTS, metadata=SITES, constraints="A1,Management,Use", resamples=199, out=tmp_path)
    whole, real, rest = study.headline()[0].sentences
    added = study.tests["margin"].table.loc["Management"]
    assert f"explain {study.model.r_squared_:.1%} of the variation. That is more than chance" in whole
    assert real.startswith(f"'Management' adds {added['inertia'] / study.model.total_inertia_:.1%}")
    assert re.match(r"'Use' .* and 'A1' .* are not shown", rest)
    page = (tmp_path / "report.html").read_text()
    assert page.index("together explain") < page.index("<figure")
    assert "nly a test" not in page
    assert "was not tested" in told(PLANTS, metadata=SITES, constraints="A1", resamples=0)[0]


def test_a_report_of_a_bare_model_opens_with_its_finding(tmp_path):
    ordinate.report(ordinate.CA().fit(CHORES), tmp_path / "a.html", CHORES)
    assert "goes with" in (tmp_path / "a.html").read_text().split("<figure")[0]
