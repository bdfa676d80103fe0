import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import textbook
from scipy import linalg, sparse, stats
from textbook import T, assert_close, assert_digits

from ordinate import CA, OrdinateWarning
from ordinate.linalg.correspondence import Correspondence

T_EIGENVALUES = [0.201683, 0.091240]
FORMS = {
    "array": np.asarray,
    "float32": lambda counts: counts.astype(np.float32),
    "column-major": np.asfortranarray,
    "frame": pd.DataFrame,
    "polars": pl.DataFrame,
    "csr": sparse.csr_array,
    "csc": sparse.csc_matrix,
    "coo": sparse.coo_array,
}


def table(rows, columns, density=1.0, seed=0):
    random = np.random.default_rng(seed)
    means = density * np.exp(0.5 * random.normal(size=(rows, 3)) @ random.normal(size=(3, columns)))
    counts = random.poisson(np.minimum(means, 50))
    # A band keeps the table in one piece, with no empty row or column.
    steps = np.arange(max(rows, columns))
    counts[steps % rows, steps % columns] += 1
    counts[steps % rows, (steps + 1) % columns] += 1
    return counts


def with_totals(frame, label="Total"):
    frame = frame.assign(**{label: frame.sum(axis=1)})
    return pd.concat([frame, frame.sum().to_frame(label).T])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("shape", "density"), [((12, 7), 3), ((7, 12), 3), ((900, 120), 1), ((120, 900), 0.03), ((700, 600), 0.02)]
)
def test_every_route_and_input_gives_the_textbook_result(form, shape, density):
    counts = table(*shape, density)
    values, rows, columns = textbook.ca(counts, 3)
    model = CA(3).fit(X := FORMS[form](counts))
    assert_close(model.eigenvalues_, values[:3])
    assert_close(model.total_inertia_, values.sum())
    assert_close(model.rows_.principal, rows, 1e-8)
    assert_close(model.columns_.principal, columns, 1e-8)
    assert_close(model.transform(X), rows, 1e-8)
    assert_close(model.transform_columns(X), columns, 1e-8)
    assert_close([model.rows_.inertias.sum(), model.columns_.inertias.sum()], [values.sum()] * 2)
    if min(shape) <= 500:
        assert_close(model.spectrum_, values[: min(shape) - 1])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda counts: counts[None]])
@pytest.mark.parametrize("shape", [(12, 7), (7, 12), (40, 300), (700, 600)])
def test_a_resample_with_empty_rows_and_columns_is_solved_alike_alone_or_in_a_stack(form, shape):
    counts = table(*shape)
    values, *expected = textbook.ca(counts, 2)
    resample = np.pad(counts, ((1, 0), (1, 0))).astype(float)
    solver = Correspondence.of(form(resample), *(np.ones(side, dtype=bool) for side in resample.shape))
    assert_close(solver.eigenvalue(1), values[1:2])
    for placement, principal in zip(solver.axes(2)[1:], expected, strict=True):
        found = placement.standard.reshape(-1, 2) * np.sqrt(values[:2])
        assert not found[0].any()
        assert_close(np.abs(found[1:]), np.abs(principal), 1e-8)


def test_a_dense_table_that_is_large_both_ways():
    counts = table(2050, 2020, 0.05)
    assert_close(CA(2).fit(counts).rows_.principal, CA(2).fit(sparse.csr_array(counts)).rows_.principal, 1e-8)


def test_a_sparse_table_stays_sparse():
    counts = sparse.random_array((20_000, 5_000), density=0.002, random_state=0, format="csr")
    counts = counts + sparse.vstack([sparse.eye_array(5_000)] * 4)
    tracemalloc.start()
    CA(2).fit(counts).transform(counts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 5_000 * 8 / 20


@pytest.mark.parametrize("form", ["array", "csr"])
@pytest.mark.parametrize("shape", [(9, 6), (800, 100), (560, 520)])
def test_a_nearly_independent_table(form, shape):
    random = np.random.default_rng(1)
    counts = np.outer(*(random.uniform(1, 2, size) for size in shape)) * (1 + 1e-5 * random.normal(size=shape))
    assert_close(CA(2).fit(FORMS[form](counts)).eigenvalues_, textbook.ca(counts, 2)[0][:2])


@pytest.mark.parametrize("form", ["array", "csr"])
@pytest.mark.parametrize("shape", [(3, 3), (800, 100), (560, 520)])
def test_an_independent_table_has_no_axes(form, shape):
    counts = FORMS[form](np.outer(np.arange(shape[0]) + 1, np.arange(shape[1]) + 1))
    with pytest.warns(OrdinateWarning, match="no axis exists"):
        model = CA().fit(counts)
    assert (model.n_components_, model.chi_squared_, len(model.rows_)) == (0, 0, shape[0])
    assert model.transform(counts).shape == (shape[0], 0)
    assert "no axes" in model.summary()


@pytest.mark.parametrize("size", [5, 160])
def test_disconnected_blocks_give_every_repeated_eigenvalue(size):
    block = table(size + 5, size, 0.3)
    counts = linalg.block_diag(*[block] * 4)
    with pytest.warns(OrdinateWarning, match=r"4 disconnected blocks.*rows 0, 1"):
        model = CA(8).fit(sparse.csr_array(counts))
    assert_close(model.eigenvalues_, textbook.ca(counts, 8)[0][:8])
    assert_close(model.eigenvalues_[:3], [1, 1, 1])


def test_iteration_finds_the_pairs_of_equal_eigenvalues_of_a_ring():
    counts = linalg.circulant(np.pad(np.arange(40, 0, -1), (0, 560)))
    assert_close(CA(4).fit(sparse.csr_array(counts)).eigenvalues_, textbook.ca(counts, 4)[0][:4])


@pytest.mark.parametrize("counts", [table(30, 8, 3), linalg.circulant([9, 3, 1, 1, 2])], ids=["plain", "tied axes"])
@pytest.mark.parametrize("form", ["array", "csr"])
def test_row_order_changes_no_value_and_no_sign(counts, form):
    order = np.random.default_rng(0).permutation(len(counts))
    assert_close(CA().fit(FORMS[form](counts[order])).rows_.principal, CA().fit(counts).rows_.coordinates[order])


@pytest.mark.parametrize("form", ["array", "csr"])
@pytest.mark.parametrize("counts", [T * 1e-200, T * 1e200, (T * 10**8).astype(np.int32), T.astype(np.uint8) * 19])
def test_the_scale_of_the_counts_changes_no_axis(counts, form):
    assert_close(CA().fit(FORMS[form](counts.to_numpy())).rows_.principal, CA().fit(T).rows_.principal)


def test_the_chi_squared_test():
    model, expected = CA().fit(T), stats.chi2_contingency(T, correction=False)
    assert_close([model.chi_squared_, model.degrees_of_freedom_], [expected.statistic, expected.dof])
    assert_close(model.p_value_, expected.pvalue)
    assert np.isnan(CA().fit(T / 7).p_value_)
    assert "below 5 in 3 of 12 cells" in CA().fit(T.assign(juice=[5, 6, 13, 0])).summary()


def test_cells():
    cells, shares = CA(1).fit(T).cells(T), T / 76
    expected = np.outer(shares.sum(axis=1), shares.sum())
    assert_digits(cells.fitted.loc["north"], [10.580074, 6.284843, 3.135083])
    assert_close(cells.expected, 76 * expected)
    assert_close(cells.correspondence, shares)
    assert_close(cells.centered, shares - expected)
    assert_close(cells.scaled_residuals, (shares - expected) / np.sqrt(expected))
    assert_close(np.sum(cells.pearson_residuals.to_numpy() ** 2), CA().fit(T).chi_squared_)
    assert_close(CA().fit(T).cells(T.iloc[::-1, ::-1]).fitted, T)


def test_inverse_transform_gives_profiles():
    model = CA().fit(T)
    assert_close(model.inverse_transform(model.transform(T)), T.div(T.sum(axis=1), axis=0))


def test_empty_lines_are_left_out_with_one_warning():
    padded = T.reindex(index=["void", *T.index], columns=[*T.columns, "milk"], fill_value=0)
    with pytest.warns(OrdinateWarning, match="'void'.*'milk'") as caught:
        model = CA().fit(padded)
    assert len(caught) == 1
    assert_digits(model.eigenvalues_, T_EIGENVALUES)
    assert (list(model.rows_.masses.index), list(model.columns_.masses.index)) == (list(T.index), list(T.columns))
    assert_close(model.transform(padded), np.vstack([[0, 0], model.rows_.principal]))
    assert_close(model.cells(padded).fitted, T)
    with pytest.warns(OrdinateWarning, match="'milk'"):
        model.transform(padded + 1)


@pytest.mark.parametrize(("value", "words"), [(-1, "Negative values in data"), (np.nan, "NaN"), (np.inf, "inf")])
def test_a_bad_cell_is_named(value, words):
    bad = T.astype(float)
    bad.loc["east", "coffee"] = value
    for call in (CA().fit, CA().fit(T).transform):
        with pytest.raises(ValueError, match=words) as caught:
            call(bad)
        assert "row 'east', column 'coffee'" in str(caught.value)
    with pytest.raises(ValueError, match="row 2, column 1"):
        CA().fit(sparse.csr_array(bad.to_numpy()))


@pytest.mark.parametrize(
    "counts",
    [
        with_totals(T, "All"),
        with_totals(T, "Grand Total"),
        with_totals(T, "Kõik"),
        with_totals(T).iloc[:-1],
        with_totals(T).iloc[:, :-1],
        with_totals(T).iloc[::-1, ::-1],
        with_totals(T) + np.pad([[1]], ((4, 0), (0, 3))),
    ],
)
def test_totals_are_dropped(counts):
    with pytest.warns(OrdinateWarning, match="Left out as totals"):
        model = CA().fit(counts)
    assert_digits(model.eigenvalues_, T_EIGENVALUES)
    assert len(model.transform(counts)) == len(counts)
    assert CA(margins="keep").fit(counts).grand_total_ == counts.to_numpy().sum()


def test_rounded_totals_are_dropped():
    with pytest.warns(OrdinateWarning, match="Left out as totals"):
        assert len(CA().fit((with_totals(T) / 0.76).round(1)).rows_) == 4


@pytest.mark.parametrize(("label", "line"), [("Total", [40, 20, 9]), ("centre", [25, 25, 26])])
def test_a_doubtful_total_is_kept_and_named(label, line):
    with pytest.warns(OrdinateWarning, match=f"'{label}'.*kept"):
        assert len(CA().fit(pd.concat([T, pd.DataFrame([line], [label], T.columns)])).rows_) == 5


@pytest.mark.parametrize("counts", [T.iloc[:1], T[["tea"]], T.mul([1, 0, 0, 0], axis=0)])
def test_two_rows_and_two_columns_are_needed(counts):
    with pytest.raises(ValueError, match="two rows and two columns"):
        CA().fit(counts)


def test_two_columns_give_one_axis():
    with pytest.warns(OrdinateWarning, match="only 1 exists"):
        model = CA().fit(T[["tea", "coffee"]])
    assert_digits(model.eigenvalues_, [0.185143])
    assert model.transform(T[["tea", "coffee"]]).shape == model.rows_.cos2.shape == (4, 1)


def test_repeated_labels_are_kept_apart():
    counts = T.set_axis(["a", "a", "b", "b"])
    model = CA().fit(counts)
    assert_close(model.rows_.principal, CA().fit(T).rows_.principal)
    assert_close(model.transform_columns(counts), model.columns_.principal)
    assert_close(model.cells(counts).fitted, T)
    assert "a  " in model.summary()


def test_frames_are_matched_by_name():
    model = CA().fit(T)
    assert_close(model.transform(T.iloc[:, ::-1].assign(note="text")), model.rows_.principal)
    assert_close(model.transform_columns(T.iloc[::-1]), model.columns_.principal)
    with pytest.warns(OrdinateWarning, match="'milk'"):
        assert_close(model.transform(T.assign(milk=4)), model.rows_.principal)
    with pytest.raises(ValueError, match="lacks the fitted column 'tea'"):
        model.transform(T.drop(columns="tea"))


def test_a_polars_frame_takes_its_labels_from_a_first_column_of_text():
    assert list(CA().fit(pl.from_pandas(T.reset_index())).rows_.labels) == list(T.index)


def test_supplementary_lines_lie_where_their_copies_do():
    counts = pd.concat([T, T.loc[["east"]].rename({"east": "twin"}) * 2]).assign(brew=[*T["tea"], np.nan])
    model = CA(supplementary_rows=["twin"], supplementary_columns=["brew"]).fit(counts)
    assert_digits(model.eigenvalues_, T_EIGENVALUES)
    assert_close(model.supplementary_rows_.cos2, model.rows_.cos2.loc[["east"]])
    assert_close(model.supplementary_columns_.principal, model.columns_.principal.loc[["tea"]])
    with pytest.raises(ValueError, match="Did you mean 'twin'"):
        CA(supplementary_rows=["twim"]).fit(counts)


@pytest.mark.parametrize("form", ["array", "csr"])
@pytest.mark.parametrize("shape", [(12, 9), (9, 12), (700, 90)])
def test_a_subset_keeps_the_whole_tables_masses(form, shape):
    counts, rows, columns = table(*shape, 4), list(range(1, shape[0], 2)), [0, 2, 3, 7]
    shares = counts / counts.sum()
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    residuals = ((shares - expected) / np.sqrt(expected))[np.ix_(rows, columns)]
    model = CA(subset_rows=rows, subset_columns=columns).fit(X := FORMS[form](counts))
    assert_close(model.spectrum_, np.linalg.svd(residuals, compute_uv=False) ** 2)
    assert_close(model.rows_.inertias, (residuals**2).sum(axis=1))
    assert_close(model.transform(X)[rows], model.rows_.principal)
    assert_close(model.transform_columns(X)[columns], model.columns_.principal)
    assert_close(model.cells(X).scaled_residuals, residuals)
    assert np.isnan(model.p_value_)


def test_the_callers_sparse_matrix_is_not_sorted_or_summed():
    parts = (
        np.array([5, 6, 6, 3, 4, 10, 6, 2, 5, 13]),
        np.array([2, 0, 0, 1, 0, 1, 2, 0, 1, 2]),
        np.array([0, 4, 7, 10]),
    )
    counts = sparse.csr_matrix(tuple(part.copy() for part in parts))
    assert_close(CA().fit(counts).eigenvalues_, CA().fit(T.iloc[:3]).eigenvalues_)
    for now, before in zip((counts.data, counts.indices, counts.indptr), parts, strict=True):
        np.testing.assert_array_equal(now, before)


def test_a_point_at_the_origin_has_no_cosine():
    counts = np.vstack([T, T.sum() / 7])
    np.testing.assert_array_equal(CA().fit(counts).rows_.cos2.iloc[-1], [0, 0])


@pytest.mark.parametrize("seed", range(3))
def test_ten_axes_of_twelve_sparse_blocks_all_have_eigenvalue_1(seed):
    """SciPy's eigsh misses some of them."""
    random = np.random.default_rng(seed)
    blocks = [random.poisson(0.5, (70, 60)) + np.eye(70, 60) + np.eye(70, 60, -10) for _ in range(12)]
    with pytest.warns(OrdinateWarning, match="12 disconnected blocks"):
        assert_close(CA(10).fit(sparse.block_diag(blocks, format="csr")).eigenvalues_, np.ones(10))
