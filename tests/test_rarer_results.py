"""Summaries, maps and slides say the right thing in the cases that the usual data do not reach."""

import numpy as np
import pandas as pd
import pytest
from decks import assert_on_the_slides, deck_of, named, titles
from studies import analyse

import ordinate
from ordinate.show.shortening import shortened_apart

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
CHORES, PLANTS, SITES, IRIS = map(ordinate.datasets.load, ("housetasks", "dune", "dune_sites", "iris"))


def test_a_profile_shows_itself():
    profile = ordinate.describe(IRIS, "Species")
    assert [section.heading for section in profile.sections()] == ["setosa", "versicolor", "virginica"]
    assert "<td>5.006</td>" in profile._repr_html_()


def test_a_long_gradient_is_said_to_suit_ca():
    counts = np.rint(20 * np.exp(-((np.arange(30)[:, None] - np.arange(30)) ** 2) / 8))
    assert "suits CA and CCA" in ordinate.DCA().fit(counts).description().sentences[-1]


def test_a_chosen_alpha_is_said_to_flatter_the_accuracy():
    X, y = IRIS.iloc[:, :4], IRIS["Species"]
    [verdict] = ordinate.SupervisedPCACV(alphas=[0, 1]).fit(X, y).verdict(X, y)
    assert "a little hopeful" in verdict.sentences[-1]


def test_colours_may_be_given_for_the_drawn_rows_alone():
    model = ordinate.CA(supplementary_rows=["Holidays"]).fit(CHORES)
    for count in (12, 13):
        assert model.map(y=(["a", "b"] * 7)[:count]).layers[0].codes.tolist() == [0, 1] * 6


def test_a_table_with_no_clear_excess_is_called_average():
    table = pd.DataFrame([[105, 95, 100], [95, 105, 101]], ["Aster", "Bryony"], ["Cheap", "Modern", "Green"])
    assert analyse(table, "ca").headline()[0].sentences == ("All lie close to the average.",)


def test_labels_that_differ_only_deep_inside_are_numbered():
    labels = [f"{first}{'x' * 80}{middle}{'x' * 80}{first}" for first, middle in ("aa", "ab", "ba")]
    labels = [f"{'start ' * 8}{label}{' end' * 10}" for label in labels]
    first, second, _ = shortened_apart(labels).values()
    assert (first[-4:], second[-4:]) == (" (1)", " (2)")


def test_waves_too_small_to_test_are_said_to_be(tmp_path):
    _, deck = deck_of(tmp_path, IRIS.iloc[:8, :4].assign(year=[2024, 2025] * 4), analysis="pca", by="year")
    assert "Over 2 waves, no move could be tested" in titles(deck)


def test_slides_tell_whether_classes_are_told_apart(tmp_path):
    _, deck = deck_of(tmp_path, IRIS[::3], label="Species")
    assert titles(deck).count("The map tells the classes apart better than guessing") == 2


def test_slides_show_outside_variables_and_a_colour_bar(tmp_path):
    options = {"analysis": "pcoa", "metadata": SITES, "outside": ["Moisture"], "colour": "A1", "resamples": 99}
    _, deck = deck_of(tmp_path, PLANTS, **options)
    assert "Moisture goes with the map" in titles(deck)
    assert len(named(deck.slides[2], "Colour")) == 32
    assert_on_the_slides(deck)


def test_the_verdicts_on_categories_do_not_depend_on_the_units_of_numbers():
    usual, huge = (
        ordinate.bootstrap(ordinate.FAMD(), SITES.assign(A1=unit * SITES["A1"]), n_resamples=39) for unit in (1, 1e90)
    )
    assert huge.columns["p_value"].tolist() == usual.columns["p_value"].tolist()
