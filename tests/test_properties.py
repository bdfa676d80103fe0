"""What holds for any small table."""

import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generated import examples
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import ordinate
from ordinate import CA, CCA, DAPCA, DCA, FAMD, MCA, MFA, PCA, RDA, Segments, SupervisedPCA, SupervisedPCACV, pairs
from ordinate.messages import InputError

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")

EXTREMES = [0.0, 1.0, -1.0, 1e-300, 1e-160, 1e-30, 1e15, 1e30, 1e160, 1e300, -1e300, np.inf]
CELLS = {
    "number": st.integers(-500, 500).map(lambda tenths: tenths / 10),
    "count": st.integers(0, 30) | st.integers(0, 2),
    "answer": st.sampled_from(["yes", "no", "perhaps"]),
    "extreme": st.sampled_from(EXTREMES),
    "tiny": st.integers(0, 9).map(lambda digit: digit * 1e-90),
    "huge": st.integers(0, 9).map(lambda digit: digit * 1e90),
}
NUMBERS, COUNTS, ANSWERS, MIXED = ["number", "count"], ["count"], ["answer"], ["number", "count", "answer"]
GROUPS = {"one": ["a"], "other": ["b", "c"]}
MODELS = [
    (CA(), COUNTS),
    (DCA(), COUNTS),
    (CCA(), COUNTS),
    (RDA(), NUMBERS),
    (RDA(geometry="hellinger", conditions=["dose"]), COUNTS),
    (MCA(), ANSWERS),
    (MCA(method="adjusted"), ANSWERS),
    (PCA(), NUMBERS),
    (PCA(standardize=False, rotation="varimax"), NUMBERS),
    (FAMD(), MIXED),
    (MFA(groups=GROUPS), MIXED),
    (SupervisedPCA(), NUMBERS),
    (SupervisedPCA(kind="supernorm", geometry="mixed", missing="impute"), MIXED),
    (SupervisedPCA(kind=2, geometry="chi2"), COUNTS),
    (SupervisedPCA(kind="usual", against="within"), NUMBERS),
    (SupervisedPCA(kind=pairs.TargetDifference(), geometry="standardized"), NUMBERS),
    (SupervisedPCACV(alphas=[0, 2], cv=2), NUMBERS),
    (DAPCA(), NUMBERS),
]
SEGMENTS = [(Segments(FAMD(), 2), MIXED), (Segments(CA()), COUNTS)]
ANALYSES = [
    {},
    *({"analysis": name} for name in ("ca", "dca", "mca", "famd", "pca")),
    {"analysis": "mfa", "group": GROUPS},
    {"analysis": "spca", "label": "side"},
    {"analysis": "cca", "constraints": "side"},
    {"analysis": "rda", "constraints": "dose"},
]


def each(cases):
    return pytest.mark.parametrize(("model", "kinds"), cases, ids=[" ".join(repr(model).split()) for model, _ in cases])


@st.composite
def tables(draw, kinds, rows=(5, 12), columns=(3, 5), gaps=False):
    """Columns of these kinds. Some are constant or repeat an earlier one, and so may some rows."""
    height, table = draw(st.integers(*rows)), {}
    for name in "abcde"[: draw(st.integers(*columns))]:
        cells, form = CELLS[draw(st.sampled_from(kinds))], draw(st.sampled_from(["plain"] * 6 + ["constant", "repeat"]))
        values = draw(st.lists(cells, min_size=height, max_size=height))
        values = values[:1] * height if form == "constant" else table.get("a", values) if form == "repeat" else values
        missing = draw(st.sets(st.integers(0, height))) if gaps and draw(st.booleans()) else ()
        table[name] = [np.nan if at in missing else value for at, value in enumerate(values)]
    repeated = list(range(height))[: draw(st.integers(0, 2))]
    return pd.DataFrame(table).iloc[[*range(height), *repeated]].reset_index(drop=True).rename("row {}".format)


def awkward_tables(kinds):
    """Mostly of the kinds that a method takes, so that it gets past its first checks."""
    small = {"rows": (0, 8), "columns": (1, 5)}
    odd = tables([*kinds, "extreme"]) | tables([*kinds, "tiny", "huge"], gaps=True) | tables([*CELLS], **small)
    return tables(kinds) | tables(kinds, **small, gaps=True) | odd


def facts_about(X):
    at = np.arange(len(X))
    return pd.DataFrame({"side": np.where(at % 2, "left", "right"), "dose": np.sin(at + 1.0).round(3)}, X.index)


def y_for(model, X):
    facts = facts_about(X)
    if isinstance(model, CCA | RDA):
        return facts
    if isinstance(model, DAPCA):
        return facts["side"].mask(facts["dose"] < -0.5)
    if isinstance(model, SupervisedPCA | SupervisedPCACV):
        return facts["dose" if isinstance(getattr(model, "kind", None), pairs.TargetDifference) else "side"]
    return None


def fitted(model, X, y):
    """A fitted copy, or None if the table is refused."""
    with suppress(InputError):
        return clone(model).fit(X, y)
    return None


def coordinates(model, X, y):
    return model.transform(X, y) if isinstance(model, CCA | RDA) else model.transform(X)


@each(MODELS + SEGMENTS)
@examples(10)
@given(data=st.data())
def test_any_table_gives_a_result_or_is_refused(model, kinds, data):
    X = data.draw(awkward_tables(kinds))
    if model := fitted(model, X, y := y_for(model, X)):
        assert np.isfinite(getattr(model, "model_", model).eigenvalues_).all()
        assert np.isfinite(coordinates(model, X, y)).all()
        assert str(model.summary())


@pytest.mark.parametrize("options", ANALYSES, ids=lambda options: options.get("analysis", "chosen"))
@examples(10)
@given(X=st.sampled_from([NUMBERS, COUNTS, ANSWERS, MIXED]).flatmap(awkward_tables), has_labels=st.booleans())
def test_any_frame_gives_a_study_or_is_refused(options, X, has_labels):
    X = X.join(facts_about(X).filter(items=[options.get("label"), options.get("constraints")]))
    try:
        study = ordinate.analyse(X if has_labels else X.reset_index(drop=True), **options)
    except InputError:
        return
    assert np.isfinite(study.model.eigenvalues_).all()
    assert str(study.summary())
    assert study.to_json()


# Folds are dealt by position, and DAPCA takes the first of equally near neighbours.
@each([case for case in MODELS if not isinstance(case[0], SupervisedPCACV | DAPCA)])
@examples(6)
@given(data=st.data())
def test_the_order_of_rows_and_columns_changes_only_signs(model, kinds, data):
    X = data.draw(tables(kinds))
    rows, columns = (data.draw(st.permutations(list(labels))) for labels in X.axes)
    y = y_for(model, X)
    first, second = fitted(model, X, y), fitted(model, X.loc[rows, columns], None if y is None else y.loc[rows])
    assert (first is None) == (second is None)
    if first is None:
        return
    spectrum = first.spectrum_
    size = np.abs(spectrum).max(initial=0)
    assert_allclose(second.eigenvalues_, first.eigenvalues_, rtol=0, atol=1e-7 * size)
    is_apart = (np.abs(first.eigenvalues_[:, None] - spectrum) < 1e-3 * size).sum(axis=1) == 1
    a, b = (coordinates(model, X, y)[:, is_apart] for model in (first, second))
    assert_allclose(b * np.sign((a * b).sum(axis=0)), a, rtol=0, atol=1e-6 * np.abs(a).max(initial=0))


@each(MODELS + SEGMENTS)
@examples(3)
@given(data=st.data())
def test_a_saved_model_gives_what_the_fitted_one_did(model, kinds, data):
    X = data.draw(tables(kinds) | tables(kinds, gaps=True))
    if not (model := fitted(model, X, y := y_for(model, X))):
        return
    with tempfile.TemporaryDirectory() as folder:
        ordinate.save(model, Path(folder, "model.npz"))
        loaded = ordinate.load(Path(folder, "model.npz"))
    assert str(loaded.summary()) == str(model.summary())
    assert_array_equal(coordinates(loaded, X, y), coordinates(model, X, y))
    if isinstance(model, Segments):
        assert_array_equal(loaded.predict(X), model.predict(X))
