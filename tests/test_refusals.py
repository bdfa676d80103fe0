"""Mistaken calls of the estimators, their plots and their tests get an error that names the remedy."""

import numpy as np
import pandas as pd
import pytest

import ordinate
from ordinate import CA, CCA, DCA, MCA, MFA, PCA, RDA, PCoA, SupervisedPCA, SupervisedPCACV

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
CHORES, PLANTS, SITES, IRIS = map(ordinate.datasets.load, ("housetasks", "dune", "dune_sites", "iris"))
FLOWERS, SPECIES = IRIS.iloc[:, :4], IRIS["Species"]
FLAT = np.outer([10, 20, 30], [1, 2, 3])
PARTS = {"sepals": list(FLOWERS)[:2], "petals": list(FLOWERS)[2:]}
SCARCE = SITES["A1"].where(np.arange(20) < 3)

MISTAKES = {
    "standardize must be True or False": lambda: PCA(standardize="no").fit(FLOWERS),
    "downweight must be True or False": lambda: DCA(downweight=1).fit(PLANTS),
    "save_table must be True or False": lambda: PCoA(save_table="yes").fit(PLANTS),
    "passive lists answers": lambda: MCA(passive=[("a", "b", "c")]).fit(SITES[["Use", "Management"]]),
    'categorical needs geometry="mixed"': lambda: SupervisedPCA(categorical=["Petal.Width"]).fit(FLOWERS, SPECIES),
    "shrinkage must be a number from 0 to 1": lambda: SupervisedPCA(shrinkage=2).fit(FLOWERS, SPECIES),
    "shrinkage acts on the scatter": lambda: SupervisedPCA(shrinkage=0.5).fit(FLOWERS, SPECIES),
    "scoring gave NaN": lambda: SupervisedPCACV(alphas=[0], scoring=lambda *_: np.nan).fit(FLOWERS, SPECIES),
    "nothing to segment": lambda: ordinate.Segments(CA()).fit(FLAT),
    "finite coordinates with 2 columns": lambda: PCA().fit(FLOWERS).inverse_transform(FLOWERS),
    "align_to takes a fitted ordinate model": lambda: CA().fit(CHORES).align_to(CHORES),
    "DCA has a scale of its own": lambda: DCA().fit(PLANTS).map(scaling="contribution"),
    "A map of distances has one scale": lambda: PCoA().fit(PLANTS).map(scaling="contribution"),
    "y has no value for each row": lambda: PCoA().fit(PLANTS).map(y=[1, 2]),
    "outside must be a result of ordinate.associate": lambda: CA().fit(PLANTS).map(outside=SITES),
    "outside was fitted to a map with fewer axes": lambda: (
        CA(3).fit(PLANTS).map(dims=(1, 3), outside=ordinate.associate(CA().fit(PLANTS), PLANTS, SITES, 19))
    ),
    "Pass X to draw the partial points": lambda: MFA(groups=PARTS).fit(FLOWERS).plot_partial(),
    "no residuals to draw": lambda: CA().fit(CHORES).plot_residuals(0 * CHORES),
    "must be a fitted ordinate model": lambda: ordinate.associate(PLANTS, PLANTS, SITES),
    "a fit needs at least 4": lambda: ordinate.associate(CA().fit(PLANTS), PLANTS, SCARCE),
    "confidence must lie between 0 and 1": lambda: ordinate.bootstrap(CA(), CHORES, confidence=95),
    "nothing to resample": lambda: ordinate.bootstrap(CA(), FLAT),
    "regions on axes 1 to 2": lambda: ordinate.bootstrap(CA(), CHORES, n_resamples=19).ellipses((1, 3)),
    "permutes and draws whole rows": lambda: ordinate.permutation_test(CCA(), PLANTS, SITES["A1"], units="counts"),
    "describe a table's rows": lambda: ordinate.permutation_test(CA(), PLANTS, units="counts", strata=SITES["Use"]),
    "Resampling takes up to": lambda: ordinate.permutation_test(CA(), CHORES * 10**7),
    "no spread to compare": lambda: ordinate.dispersion_test(
        RDA(), pd.DataFrame([[1.0, 0], [0, 1], [-1, 0], [0, -1]] * 2), ["a"] * 4 + ["b"] * 4
    ),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_named(words):
    with pytest.raises(ordinate.InputError, match=words):
        MISTAKES[words]()


def test_dca_refuses_a_row_too_small_to_square():
    with pytest.raises(ordinate.InputError, match="only 1e-300"):
        ordinate.DCA().fit(np.array([[1.0, 2, 0], [3, 1, 1], [0, 0, 1e-300]]))
