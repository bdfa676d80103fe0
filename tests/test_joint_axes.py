"""The test of a joint MCA is not misled by the axes that its fit gives to single variables."""

import numpy as np
import pandas as pd
import pytest

import ordinate

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
TEA = ordinate.datasets.load("tea").iloc[:, :18]


def test_spare_axes_do_not_hide_the_real_ones():
    test = ordinate.permutation_test(ordinate.MCA(6, method="joint"), TEA, n_permutations=29)
    assert test.p_values[:2].tolist() == [1 / 30, 1 / 30]
    assert (test.p_values[3:] > 0.05).all()


def test_an_axis_that_one_variable_makes_in_noise_is_not_real():
    noise = pd.DataFrame(np.random.default_rng(0).integers(3, size=(200, 5)))
    model = ordinate.MCA(3, method="joint").fit(noise)
    assert model.columns_.contributions["dim1"].groupby(level=0).sum().max() > 0.9
    assert ordinate.permutation_test(model, noise, n_permutations=99).p_values[0] > 0.5
