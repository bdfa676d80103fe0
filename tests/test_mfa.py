import numpy as np
import pandas as pd
import pytest
import textbook
from scipy import sparse
from textbook import GARDEN, assert_close

from ordinate import MFA, OrdinateWarning, bootstrap, permutation_test
from ordinate.show.maps.groups import groups_map, partial_map
from ordinate.show.maps.selection import Selection

TABLE = textbook.mixed(80)
GROUPS = {"answers": ["q0", "q1"], "both": ["q2", "u"], "numbers": ["v", "w"]}
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson([3, 5, 2, 8, 4, 6, 1], (80, 7)), columns=[*"abcdefg"])
TABLES = {"first": [*"abc"], "second": [*"defg"]}


def balanced(blocks, masses):
    return [block / np.linalg.norm(block * np.sqrt(masses)[:, None], 2) for block in blocks]


def assert_analysis_of(model, X, blocks, masses, weights=None):
    blocks = balanced(blocks, masses)
    points = np.hstack(blocks)
    _, singular, vectors = np.linalg.svd(points * np.sqrt(masses)[:, None], full_matrices=False)
    rows, scores = model.row_points(X, weights), points @ vectors[:2].T
    assert_close(model.eigenvalues_, singular[:2] ** 2)
    assert_close(rows.principal.abs(), np.abs(scores))
    assert_close(rows.distances, np.linalg.norm(points, axis=1))
    assert_close(rows.contributions.sum(), [1, 1])
    assert_close(np.mean(list(model.partial_rows(X).values()), axis=0), rows.principal)
    for name, block in zip(model.groups_.index, blocks, strict=True):
        own = np.linalg.svd(block * np.sqrt(masses)[:, None], full_matrices=False)[0][:, :2]
        assert_close(model.partial_axes_.loc[name].abs(), np.abs(own.T * np.sqrt(masses) @ scores / singular[:2]))
    lg = np.array([[((a.T * masses @ b) ** 2).sum() for a in blocks] for b in blocks])
    assert_close(model.rv_, lg / np.sqrt(np.outer(np.diag(lg), np.diag(lg))))


def test_weighted_mixed_groups():
    weights = np.random.default_rng(0).uniform(1, 4, 80)
    codings = [TABLE[GROUPS["both"]], TABLE[GROUPS["answers"]]]
    blocks = [textbook.famd_coding(frame, weights) for frame in codings[::-1]]
    blocks.append(TABLE[["v", "w"]].to_numpy() - np.average(TABLE[["v", "w"]], axis=0, weights=weights))
    model = MFA(groups=GROUPS, unscaled=["numbers"]).fit(TABLE, sample_weight=weights)
    assert_analysis_of(model, TABLE, blocks, weights / weights.sum(), weights)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_groups_of_counts(form):
    shares = COUNTS.to_numpy() / COUNTS.to_numpy().sum()
    r, blocks = shares.sum(axis=1)[:, None], []
    for part in np.hsplit(shares, [3]):
        c = part.sum(axis=0)
        blocks.append((part / c - part.sum(axis=1, keepdims=True) / part.sum()) * np.sqrt(c) / r)
    X = form(COUNTS.to_numpy())
    model = MFA(groups={"a": range(3), "b": range(3, 7)}, frequencies=["a", "b"]).fit(X)
    assert_analysis_of(model, X, blocks, r[:, 0])
    assert_close(model.frequencies_.contributions.sum(), [1, 1])
    assert "Counts: 0, 1, 2, 3, 4, 5, 6." in model.summary()


def test_a_group_that_is_listed_twice_counts_once():
    once, twice = (MFA(groups=TABLES, frequencies=names).fit(COUNTS) for names in (list(TABLES), [*TABLES, "first"]))
    textbook.assert_same_model(twice, once, COUNTS)


def test_a_wide_table():
    x = np.random.default_rng(0).normal(size=(15, 2400))
    model = MFA(groups={"genes": range(2380), "clinic": range(2380, 2400)}).fit(x)
    assert_analysis_of(model, x, np.hsplit((x - x.mean(axis=0)) / x.std(axis=0), [2380]), np.full(15, 1 / 15))
    with pytest.raises(ValueError, match="groups names 2400, which the table lacks"):
        MFA(groups={"clinic": range(20), "genes": range(20, 2401)}).fit(x)


@pytest.mark.parametrize("frequencies", [["second"], ["first", "second"]])
def test_a_supplementary_group_changes_nothing(frequencies):
    X, active = TABLE.join(COUNTS), GROUPS | {"first": TABLES["first"]}
    model = MFA(groups=active | TABLES, frequencies=frequencies, supplementary_groups=["second"]).fit(X)
    textbook.assert_same_model(model, MFA(groups=active, frequencies=frequencies[:-1]).fit(X), X)
    assert model.groups_.loc["second"].between(0, 1).all()


def test_columns_in_no_group_are_not_read_and_rows_without_counts_are_left_out():
    X = COUNTS.assign(when=pd.Timestamp("2024-01-01"), name=[f"n{at}" for at in range(80)])
    X.loc[3, list(COUNTS)] = 0
    with pytest.warns(OrdinateWarning, match="no counts: 1 row"):
        model = MFA(groups=TABLES, frequencies=list(TABLES)).fit(X)
    assert "In no group, and so left out: 'when', 'name'." in model.notices_
    assert_close(model.eigenvalues_, MFA(groups=TABLES, frequencies=list(TABLES)).fit(COUNTS.drop(3)).eigenvalues_)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "at least two active groups"),
        ({"groups": {"a": ["mass"], "b": ["pod"]}}, "Did you mean 'pods'"),
        ({"groups": {"a": ["mass"], "b": ["mass", "w"]}}, "'mass' twice"),
        ({"groups": {"a": ["mass"], "b": ["w"]}, "unscaled": ["c"]}, "unscaled names 'c'"),
        ({"groups": {"a": ["mass"], "b": []}}, "group 'b'"),
        ({"groups": {"a": ["mass"], "b": ["w"]}, "frequencies": ["b"]}, "group 'b'"),
        ({"groups": {"a": ["mass"], "b": ["soil", "w"]}, "frequencies": ["b"]}, "'soil'"),
    ],
)
def test_bad_groups_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        MFA(**parameters).fit(GARDEN)


def test_groups_may_have_any_names():
    names = [("wave", 1), ("wave", 2), 3]
    model = MFA(groups=dict(zip(names, GROUPS.values(), strict=True))).fit(TABLE)
    assert_close(model.partial_axes_, MFA(groups=GROUPS).fit(TABLE).partial_axes_)
    assert list(model.partial_axes_.index.unique("group")) == list(model.partial_rows(TABLE)) == names
    assert len(partial_map(model.empty_map((1, 2)), model.ordination_, None, 3).curves) == 9


def test_the_null_keeps_each_groups_own_structure():
    random = np.random.default_rng(0)
    traits, model = random.normal(size=(100, 2)), MFA(groups={"a": range(4), "b": range(4, 8)})
    apart, shared = (traits[:, np.repeat(pair, 4)] + random.normal(size=(100, 8)) / 2 for pair in ([0, 1], [0, 0]))
    assert permutation_test(model, apart, n_permutations=99).n_significant == 0
    assert permutation_test(model, shared, n_permutations=99).n_significant == 1


def test_the_maps():
    X = TABLE.join(COUNTS)
    model = MFA(groups=GROUPS | TABLES, frequencies=list(TABLES), supplementary_groups=["both"]).fit(X)
    assert [len(layer) for layer in groups_map(model.empty_map((1, 2)), model.ordination_).layers] == [4, 1]
    for picture in (
        partial_map(model.empty_map((2, 1)), model.ordination_, model.coded(X), 3),
        partial_map(model.empty_map((1, 2)), model.ordination_, None, 3),
    ):
        partial, whole = picture.positions
        assert_close(partial.reshape(4, 3, 2).mean(axis=0), whole)
        assert len(picture.curves) == 12
    picture = model.map(regions=bootstrap(model, X, n_resamples=19), selection=Selection(100))
    assert [layer.name for layer in picture.layers][2:4] == ["Counts", "Variables"]
    assert sum(curve.role == "region" for curve in picture.curves) == 9
    assert model.plot_partial(X, dims=1).get_xlabel() == model.plot_groups().get_xlabel()
