"""The finding names only what made the map, and nothing that the map draws pale."""

import pandas as pd
import pytest
from studies import analyse

import ordinate

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")


def pattern(study):
    [section] = (section for section in study.headline() if section.heading == "The pattern")
    return section.sentences


def test_waves_leave_the_pattern_as_it_is():
    tea = ordinate.datasets.load("tea").loc[:, "Tea":"price"]
    with_waves = analyse(tea.assign(year=[2024, 2025] * 150), "mca", by="year", segments=3, resamples=0)
    assert any("Segment 1" in layer.points.labels for layer in with_waves.maps()["map"].layers)
    assert pattern(with_waves) == pattern(analyse(tea, "mca", segments=3, resamples=0))


@pytest.mark.parametrize("is_transposed", [False, True])
def test_nothing_goes_with_a_pale_point(is_transposed):
    counts = [[40, 20, 20, 5], [15, 45, 20, 1], [22, 20, 38, 1]]
    table = pd.DataFrame(counts, ["Aster", "Bryony", "Dahlia"], ["Cheap", "Modern", "Green", "Odd"])
    table = table.T if is_transposed else table
    assert "'Odd'" in " ".join(pattern(analyse(table, "ca", resamples=0)))
    study = analyse(table, "ca", resamples=199)
    layers = study.maps()["map"].layers
    assert [label for layer in layers for label in layer.points.labels[layer.is_doubted]] == ["Odd"]
    assert "'Aster' goes with 'Cheap' (1.5 times the average)." in pattern(study)


def test_a_table_whose_columns_are_all_pale_is_not_called_average():
    table = pd.DataFrame([[13, 7] * 30, [7, 13] * 30], ["Aster", "Bryony"]).add_prefix("trait ")
    study = analyse(table, "ca", resamples=199)
    assert study.regions.rows["distinct"].all()
    assert not study.regions.columns["distinct"].any()
    [sentence] = pattern(study)
    assert sentence.endswith("'trait 3' and 56 others are not shown to differ from the average.")
