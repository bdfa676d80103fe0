"""A study follows what an SPSS file declares, unless an option says otherwise."""

import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from studies import analyse

from ordinate import CA, FAMD, MCA, PCA, InputError

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
RANDOM = np.random.default_rng(0)
CODES = pd.DataFrame(RANDOM.integers(1, 5, (80, 3)).astype(float), columns=["job", "party", "faith"])
WORDS = {key: dict(enumerate(["north", "south", "east", "west"], 1)) for key in CODES}
WEIGHT = RANDOM.lognormal(0, 0.5, 80)


def gives(model, path, **options):
    study = analyse(path, **options)
    np.testing.assert_allclose(study.model.eigenvalues_, model.eigenvalues_)
    return study


@pytest.mark.parametrize(("measure", "labels"), [("nominal", None), ("scale", WORDS)])
def test_declared_codes_are_answers_where_an_analysis_takes_answers(tmp_path, measure, labels):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(CODES, path, variable_measure=dict.fromkeys(CODES, measure), variable_value_labels=labels)
    gives(FAMD().fit(CODES.astype(str)), path, analysis="famd")
    gives(FAMD().fit(CODES.astype({"party": str, "faith": str})), path, analysis="famd", numeric="job")
    gives(PCA().fit(CODES), path, analysis="pca")


@pytest.fixture
def weighted(tmp_path):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(CODES.assign(f7=WEIGHT), path)
    with path.open("r+b") as file:
        file.seek(76)  # The header's weight index, counted from 1.
        file.write(struct.pack("<i", 4))
    return path


def test_the_declared_weight_is_used_and_recorded(weighted):
    study = gives(MCA().fit(CODES.astype(str), sample_weight=WEIGHT), weighted, analysis="mca")
    assert study.plan.weight == "f7"
    assert analyse(weighted).plan.weight == "f7"


def test_the_declared_weight_can_be_dropped(weighted):
    gives(MCA().fit(CODES.astype(str)), weighted, analysis="mca", exclude="f7")


def test_the_declared_weight_is_never_counted(weighted):
    gives(CA().fit(CODES), weighted, analysis="ca", index="none", numeric=list(CODES))


def test_a_cross_tabulation_can_drop_the_declared_weight_and_no_other_column(weighted):
    crossing = {"rows": "job", "columns": "party"}
    gives(CA().fit(pd.crosstab(CODES["job"], CODES["party"], WEIGHT, aggfunc="sum")), weighted, **crossing)
    gives(CA().fit(pd.crosstab(CODES["job"], CODES["party"])), weighted, exclude="f7", **crossing)
    with pytest.raises(InputError, match="reads no other column"):
        analyse(weighted, exclude="faith", **crossing)
