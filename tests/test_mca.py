import numpy as np
import pandas as pd
import polars as pl
import pytest
import textbook
from textbook import GARDEN, S, assert_close, assert_digits, assert_same_model, survey

from ordinate import CA, MCA, OrdinateWarning
from ordinate.linalg import burt
from ordinate.methods import individuals

S_EIGENVALUES = [0.670744, 0.391302]
METHODS = ["indicator", "burt", "adjusted", "joint"]
FORMS = {
    "text": lambda frame: frame,
    "object": lambda frame: frame.astype(object),
    "categorical": lambda frame: frame.astype("category"),
    "array": lambda frame: frame.to_numpy(dtype=str),
    "list": lambda frame: frame.to_numpy().tolist(),
    "polars": pl.from_pandas,
    "polars categorical": lambda frame: pl.from_pandas(frame).cast(pl.Categorical),
}


def with_gaps():
    gaps = S.copy()
    gaps.loc[1, "crop"] = gaps.loc[4, "soil"] = None
    return gaps


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("rows", "variables", "levels"), [(80, 5, 4), (6000, 7, 3), (5000, 3, 90)])
def test_it_is_ca_of_the_indicator_table(form, rows, variables, levels):
    answers = survey(rows, variables, levels)
    model, plain = MCA(3).fit(X := FORMS[form](answers)), CA(3).fit(textbook.indicators(answers))
    assert_close(model.spectrum_, plain.spectrum_)
    assert_close(model.total_inertia_, levels - 1)
    for name in ("principal", "contributions", "cos2", "masses"):
        assert_close(getattr(model.columns_, name), getattr(plain.columns_, name), 1e-8)
        assert_close(getattr(model.row_points(X), name), getattr(plain.rows_, name), 1e-8)
    assert_close(model.variables_.mean(), model.eigenvalues_)


@pytest.mark.parametrize("method", METHODS[:3])
@pytest.mark.parametrize("shape", [(2100, 4, 150), (120, 150, 4)], ids=["iteration", "few rows"])
def test_many_categories_give_the_result_of_the_burt_table(method, shape, monkeypatch):
    answers = survey(*shape).assign(age=np.arange(shape[0]) % 37, group=np.arange(shape[0]) % 3)
    model = MCA(method=method, passive=[("q0", "a0001")], supplementary_columns="group", supplementary_numeric="age")
    weights = np.random.default_rng(0).uniform(1, 2, len(answers))
    stored = MCA(**model.get_params()).fit(answers, sample_weight=weights)
    monkeypatch.setattr(individuals, "SQUARE_PREFERRED", 100)
    model.fit(answers, sample_weight=weights)
    assert "_digest" not in vars(model)
    assert_same_model(model, stored, answers, 1e-7)
    assert_close(model.supplementary_columns_.cos2, stored.supplementary_columns_.cos2, 1e-7)
    assert_close(model.correlations_, stored.correlations_, 1e-7)
    assert ("not computed" in model.summary()) == (shape[0] > 500)


@pytest.mark.parametrize("method", METHODS)
def test_rows_lie_at_the_mean_of_their_categories_standard_coordinates(method):
    answers = survey(200)
    model = MCA(1, method=method).fit(answers)
    assert_close(model.transform(answers), textbook.indicators(answers) @ model.columns_.standard / 5)
    assert_close(model.transform(answers.iloc[[7]]), model.transform(answers)[[7]])
    assert_close(model.columns_.contributions.sum(), [1])
    assert_close(model.columns_.inertias.sum(), model.total_inertia_)


def test_percentages_do_not_depend_on_the_axes_kept():
    model = MCA(1).fit(S)
    assert all(figure in model.summary() for figure in ("40.24", "97.13", "89.97"))
    with pytest.warns(OrdinateWarning, match="only 5 exist"):
        assert_close(MCA(7).fit(S).percentages_.iloc[:1], model.percentages_)


def test_missing_answers():
    assert_digits(MCA().fit(with_gaps()).eigenvalues_, [0.691513, 0.447102])
    assert ("crop", "(missing)") in MCA().fit(pl.from_pandas(with_gaps())).columns_.labels
    assert_digits(MCA(missing="passive").fit(with_gaps()).eigenvalues_, [0.572881, 0.417894])
    assert np.isfinite(MCA(missing="passive", unseen="error").fit(S).transform(with_gaps())).all()


def test_passive_categories():
    model = MCA(passive=[("crop", "leek")]).fit(S)
    assert_digits([*model.eigenvalues_, model.total_inertia_], [0.580382, 0.341562, 1.433333])
    assert_close(model.transform(S).var(axis=0), model.eigenvalues_)
    assert ("crop", "leek") not in model.columns_.labels
    with pytest.raises(ValueError, match="Did you mean 'leek'"):
        MCA(passive=[("crop", "leak")]).fit(S)


@pytest.mark.parametrize("least", [4, 0.35])
def test_rare_categories_turn_passive(least):
    rare = [("soil", "sand"), ("soil", "loam"), ("crop", "bean"), ("crop", "leek")]
    assert_same_model(MCA(min_frequency=least).fit(S, sample_weight=np.full(10, 1e-3)), MCA(passive=rare).fit(S), S)


def test_an_unseen_category_counts_as_the_average_answer():
    new = pd.DataFrame([["peat", "sun", "bean"]], columns=S.columns)
    with pytest.warns(OrdinateWarning, match="'soil' has 'peat'"):
        assert_digits(np.abs(MCA().fit(S).transform(new)), [[0.722925, 0.442544]])
    with pytest.raises(ValueError, match="'soil' has 'peat'"):
        MCA(unseen="error").fit(S).transform(new)


def test_codes_match_whatever_their_type():
    coded = S.assign(soil=S["soil"].map({"clay": 1, "loam": 2, "sand": 3}))
    model = MCA().fit(coded)
    assert_close(model.transform(coded.astype({"soil": float})), MCA().fit(S).transform(S))


def test_true_and_one_are_found_in_different_variables():
    model = MCA().fit(pd.DataFrame({"sunny": S["light"] == "sun", "plot": [0, 1, 2, 1, 0, 2, 2, 1, 0, 1]}))
    assert repr(list(model.columns_.masses["plot"].index)) == "[0, 1, 2]"
    assert model.columns_.masses.loc[[("sunny", False), ("plot", 0)]].tolist() == pytest.approx([0.2, 0.15])
    assert model.inverse_transform([[0, 0]])["sunny"].dtype == bool
    assert model.columns_.masses.loc[("sunny", True)] == pytest.approx(0.3)
    assert model.columns_.masses.loc[("plot", 1)] == pytest.approx(0.2)


def test_unused_levels_do_not_exist_and_ordered_ones_keep_their_order():
    order = ["sand", "peat", "loam", "clay"]
    for answers in (
        S.astype({"soil": pd.CategoricalDtype(order, True)}),
        pl.from_pandas(S).cast({"soil": pl.Enum(order)}),
    ):
        assert list(MCA().fit(answers).columns_.masses["soil"].index) == ["sand", "loam", "clay"]
    more = pd.concat([S, pd.DataFrame([["peat", "sun", "bean"]], columns=S.columns)])
    assert_same_model(MCA().fit(more, sample_weight=[1] * 10 + [0]), MCA().fit(S), S)


def test_the_scale_of_sampling_weights_never_matters():
    a, b = (MCA().fit(S, sample_weight=GARDEN["w"] / scale) for scale in (1, 1000))
    assert_digits(a.eigenvalues_, [0.756043, 0.351810])
    assert_close(a.columns_.test_values, b.columns_.test_values)
    assert str(a.summary()) == str(b.summary())
    assert "sampling weights (effective sample size 8)" in a.summary()
    assert_close(b.row_points(S, GARDEN["w"] / 1000).contributions.sum(), [1, 1])


@pytest.mark.parametrize("method", METHODS)
def test_frequencies_are_repeated_rows(method):
    answers, repeats = survey(9000), np.random.default_rng(0).integers(4, size=9000)
    weighted = MCA(1, method=method, weight_type="frequency").fit(answers, sample_weight=repeats)
    repeated = MCA(1, method=method).fit(answers.loc[answers.index.repeat(repeats)])
    assert_same_model(weighted, repeated, answers)
    assert_close(weighted.columns_.test_values, repeated.columns_.test_values)


def test_a_constant_variable_is_left_out_and_listed():
    model = MCA().fit(S.assign(year="same"))
    assert_digits(model.eigenvalues_, S_EIGENVALUES)
    assert "left out: 'year'" in model.summary()
    assert "('crop', 'leek')" in model.summary()


def test_names_never_change_a_result():
    clash = pd.DataFrame({"a": S["soil"].replace("clay", "b_c"), "a_b": S["light"].replace("sun", "c"), "z": S["crop"]})
    assert_digits(MCA().fit(clash).eigenvalues_, S_EIGENVALUES)


def test_an_identifier_is_refused_by_name():
    answers = survey(20_000).assign(respondent=[f"r{at}" for at in range(20_000)])
    with pytest.raises(ValueError, match="'respondent' looks like an identifier"):
        MCA().fit(answers)


def test_transform_needs_the_active_columns_alone():
    model = MCA(supplementary_columns=["pods"], supplementary_numeric=["mass"]).fit(GARDEN.drop(columns="w"))
    assert_close(model.transform(S.iloc[:, ::-1]), MCA().fit(S).transform(S))
    assert_close(model.correlations_.iloc[0], np.corrcoef(GARDEN["mass"], model.transform(S).T)[0, 1:])
    with pytest.raises(ValueError, match="'light'"):
        model.transform(S.drop(columns="light"))


@pytest.mark.parametrize("parameters", [{}, {"passive": [("crop", "leek")]}, {"missing": "passive"}])
def test_all_axes_give_the_answers_back(parameters):
    answers = survey(60, 3, 3).set_axis(S.columns, axis=1).replace({"a0000": "leek"})
    answers.loc[::7, "soil"] = None
    model = MCA(None, **parameters).fit(answers)
    assert model.inverse_transform(model.transform(answers)).fillna("gap").equals(answers.fillna("gap"))


def test_joint_analysis_that_does_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(burt, "JOINT_STEPS", 3)
    with pytest.warns(OrdinateWarning, match="did not converge"):
        assert "did not converge" in MCA(method="joint").fit(survey(200)).summary()


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"method": "Greenacre"}, "'indicator', 'burt'"),
        ({"method": "joint", "n_components": None}, "n_components"),
        ({"min_frequency": 2.5}, "share from 0 to 1"),
        ({"min_frequency": 11}, "Every category is passive"),
        ({"passive": ("crop", "leek")}, "pairs"),
        ({"passive": ["leak"]}, "Did you mean 'leek'"),
        ({"supplementary_columns": ["soil", "crop"]}, "two active variables"),
        ({"supplementary_numeric": ["crop"]}, "row 0, column 'crop' holds 'bean'"),
        ({"n_components": 0}, "1 or more"),
        ({"weight_type": "survey"}, "'sampling'"),
    ],
)
def test_bad_parameters(parameters, words):
    with pytest.raises(ValueError, match=words):
        MCA(**parameters).fit(S)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, "heavy"])
def test_a_bad_weight_is_named(weight):
    with pytest.raises(ValueError, match="weight of row 3"):
        MCA().fit(S, sample_weight=[1, 1, 1, weight, 1, 1, 1, 1, 1, 1])


def test_joint_analysis_of_two_variables_is_ca_of_their_table():
    answers = survey(300, 2)
    plain = CA(1).fit(pd.crosstab(answers["q0"], answers["q1"]))
    assert_close(MCA(1, method="joint").fit(answers).eigenvalues_, plain.eigenvalues_)


def test_unit_weights_count_as_no_weights_in_a_long_survey():
    answers = survey(210_003, 3, 5).assign(same="all", coin=np.arange(210_003) % 2)
    assert_same_model(MCA(4).fit(answers), MCA(4).fit(answers, sample_weight=np.ones(len(answers))), answers[:50])


def test_a_passive_answer_is_passive_in_every_column_that_has_it():
    answers = textbook.survey(200)
    expected = MCA(passive=[(name, "a0001") for name in answers]).fit(answers).eigenvalues_
    for passive in ("a0001", ["a0001"]):
        assert_close(MCA(passive=passive).fit(answers).eigenvalues_, expected)
