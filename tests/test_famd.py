import numpy as np
import pandas as pd
import polars as pl
import pytest
import textbook
from textbook import GARDEN, M, S, assert_close, assert_digits, assert_same_model, mixed

from ordinate import FAMD, MCA
from ordinate.methods import individuals

FORMS = {
    "frame": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "objects": lambda frame: frame.to_numpy(dtype=object),
    "list": lambda frame: frame.to_numpy().tolist(),
    "polars": pl.from_pandas,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", [40, 5000])
def test_the_textbook_result(form, rows):
    table, weights = mixed(rows), np.random.default_rng(0).uniform(1, 5, rows)
    coded = textbook.famd_coding(table, weights)
    values, vectors = textbook.eigen((coded.T * weights) @ coded / weights.sum(), 3)
    model = FAMD(3).fit(X := FORMS[form](table), sample_weight=weights)
    scores, members = coded @ vectors, textbook.indicators(table.iloc[:, :3]).T * weights
    assert_close(model.spectrum_, values[:9])
    assert_close(model.total_inertia_, 9)
    assert_close(model.transform(X), scores)
    assert_close(model.row_points(X).cos2, scores**2 / (coded**2).sum(axis=1, keepdims=True))
    assert_close(model.columns_.principal, members @ scores / members.sum(axis=1, keepdims=True))
    assert_close(model.columns_.distances, np.linalg.norm(members @ coded, axis=1) / members.sum(axis=1))
    assert_close(model.columns_.contributions, vectors[3:] ** 2)
    assert_close(model.variables_.sum(), values[:3])


def test_many_categories_give_the_same_result(monkeypatch):
    table = textbook.survey(2500, 3, 200).assign(x=np.arange(2500) + 1e9)
    stored = FAMD().fit(table)
    monkeypatch.setattr(individuals, "SQUARE_PREFERRED", 100)
    assert_same_model(FAMD().fit(table), stored, table, 1e-7)
    assert_close(FAMD().fit(table).columns_.cos2, stored.columns_.cos2, 1e-7)


def test_a_row_lies_in_the_same_place_in_any_batch():
    model = FAMD().fit(M)
    assert_digits(model.eigenvalues_, [3.146735, 1.050762])
    for batch in (M, M.iloc[:1], M.iloc[:3]):
        assert_digits(np.abs(model.transform(batch)[0]), [0.735604, 1.250498])


def test_weights():
    a, b = (FAMD().fit(M, sample_weight=GARDEN["w"] / scale) for scale in (1, 1000))
    assert_digits(b.eigenvalues_, [3.234431, 1.090074])
    assert_close(a.columns_.test_values, b.columns_.test_values)


@pytest.mark.parametrize(
    "changed", [M.assign(k=0.1, c="same"), M.assign(pods=M["pods"] + 10**12), M.assign(mass=M["mass"] * 1e-9)]
)
def test_constants_shifts_and_units_change_nothing(changed):
    model = FAMD().fit(changed)
    assert_close(model.spectrum_, FAMD().fit(M).spectrum_)
    assert_close(model.total_inertia_, 5)


def test_types_follow_the_dtype_unless_named():
    assert "Numeric: 'mass', 'pods'. Categorical: 'soil', 'light'." in FAMD().fit(M).summary()
    coded = S.apply(lambda column: pd.factorize(column)[0])
    assert_close(FAMD(categorical=list(S)).fit(coded).eigenvalues_, 3 * MCA().fit(S).eigenvalues_)
    assert ("light", True) in FAMD().fit(M.assign(light=M["light"] == "sun")).columns_.labels


def test_without_imputing_a_missing_number_is_an_error_and_a_missing_answer_a_category():
    with pytest.raises(ValueError, match="'mass' has 2 missing"):
        FAMD(missing="category").fit(M.assign(mass=M["mass"].mask(M.index < 2)))
    assert ("soil", "(missing)") in FAMD().fit(M.assign(soil=M["soil"].mask(M.index < 2))).columns_.labels


def test_a_stray_word_never_retypes_a_column():
    with pytest.raises(ValueError, match="row 9, column 'pods' holds 'many'"):
        FAMD().fit(M.assign(pods=[*M["pods"][:9], "many"]))


def test_supplementary_columns_of_both_types():
    model = FAMD(supplementary_columns=["crop", "w"]).fit(GARDEN)
    scores = pd.DataFrame(FAMD().fit_transform(M))
    assert_close(model.transform(M), scores)
    assert_close(model.supplementary_columns_.principal, scores.groupby(GARDEN["crop"]).mean())
    assert_close(model.correlations_.loc["w"], scores.corrwith(GARDEN["w"]))
    between = scores.groupby(GARDEN["crop"]).transform("mean").var() / scores.var()
    assert_close(model.supplementary_variables_, [between, scores.corrwith(GARDEN["w"]) ** 2])


def test_all_axes_give_the_table_back():
    model = FAMD(None).fit(M)
    pd.testing.assert_frame_equal(model.inverse_transform(model.transform(M)), M.astype({"pods": float}), rtol=1e-12)
