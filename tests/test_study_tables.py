"""What a study makes of columns that are not what they seem, and of a second table about its rows."""

import numpy as np
import pandas as pd
import pytest
from studies import analyse

from ordinate import CA, CCA, MFA, PCA, InputError, datasets, project, read_table

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
RANDOM = np.random.default_rng(0)
SPENDING = pd.DataFrame(RANDOM.gamma(9, 5, (40, 4)), columns=["food", "rent", "fuel", "books"])
PLANTS = datasets.load("dune").rename("plot {}".format)
SITES = datasets.load("dune_sites")[["A1", "Moisture"]].rename("plot {}".format)
EXPLAINED = CCA().fit(PLANTS, SITES).eigenvalues_


def gives(expected, *arguments, **options):
    study = analyse(*arguments, **options)
    np.testing.assert_allclose(study.model.eigenvalues_, expected)
    return str(study.read)


@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_sum_of_measurements_is_left_out_wherever_it_stands(place):
    table = SPENDING.round(1)
    table.insert(place, "all", SPENDING.sum(axis=1).round(1))
    assert "'all' (the sum of other columns" in gives(PCA().fit(SPENDING.round(1)).eigenvalues_, table)
    gives(PCA().fit(table).eigenvalues_, table, numeric="all")


def test_a_subtotal_beside_other_measurements_is_left_out():
    table = SPENDING.assign(home=SPENDING["fuel"] + SPENDING["books"], age=RANDOM.normal(40, 9, 40))
    gives(PCA().fit(table.drop(columns="home")).eigenvalues_, table)


@pytest.mark.parametrize("more", [{"twin": SPENDING["books"]}, {"near": SPENDING.sum(axis=1) + RANDOM.normal(size=40)}])
def test_a_column_that_only_resembles_a_sum_stays(more):
    table = SPENDING.assign(none=0.0, **more).round(2)
    gives(PCA().fit(table).eigenvalues_, table)


def test_rising_codes_of_stations_label_the_rows(tmp_path):
    codes = pd.Index(["1", "2", "2.1", "2.10", "3", "4"], name="Station code").delete(3)
    SPENDING[:5].set_axis(codes).to_csv(tmp_path / "a.csv")
    assert list(read_table(tmp_path / "a.csv").index) == list(codes)
    SPENDING[:5].set_axis(codes.rename("depth")).to_csv(tmp_path / "a.csv")
    assert "depth" in read_table(tmp_path / "a.csv")


def test_a_participants_number_is_no_measurement():
    gives(PCA().fit(SPENDING).eigenvalues_, SPENDING.assign(PID=RANDOM.permutation(900)[:40]))


def test_groups_come_from_a_pattern():
    table = SPENDING.set_axis(["in_a", "in_b_c", "out_a", "out_b"], axis=1)
    expected = MFA(groups={"in": ["in_a", "in_b_c"], "out": ["out_a", "out_b"]}).fit(table)
    gives(expected.eigenvalues_, table.assign(age=1), group="*_*")


def test_a_name_in_both_tables_means_the_metadatas():
    gives(EXPLAINED, PLANTS.rename(columns={"Poaprat": "A1"}), metadata=SITES, constraints="A1,Moisture")


@pytest.mark.parametrize("constraints", [None, "A1,Moisture"])
def test_a_column_that_both_tables_hold_is_one_column(constraints):
    gives(EXPLAINED, PLANTS.join(SITES["A1"]), "cca", metadata=SITES, constraints=constraints)
    gives(PCA().fit(PLANTS.join(SITES["A1"])).eigenvalues_, PLANTS.join(SITES["A1"]), "pca", metadata=SITES)


def test_a_workbook_is_described_by_its_other_sheet_and_never_by_itself(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        PLANTS.to_excel(book, sheet_name="plants")
        SITES.to_excel(book, sheet_name="sites")
    gives(EXPLAINED, path, "cca", metadata=path)
    gives(EXPLAINED, path, "cca", metadata_sheet="sites")
    PLANTS.to_csv(tmp_path / "a.csv")
    for source, options in (
        (path, {"metadata_sheet": "plants"}),
        (tmp_path / "a.csv", {"metadata": tmp_path / "a.csv"}),
    ):
        with pytest.raises(InputError, match="cannot be its own metadata"):
            analyse(source, "cca", **options)


def test_tables_without_labels_are_joined_in_order_if_they_are_as_long():
    plants, sites = PLANTS.reset_index(drop=True), SITES.reset_index(drop=True)
    assert "in the order of the rows" in gives(EXPLAINED, plants, "cca", metadata=sites)
    for metadata in (sites[:19], SITES):
        with pytest.raises(InputError, match="joined by row label"):
            analyse(plants, "cca", metadata=metadata)


def test_a_table_is_turned_if_the_metadata_describe_its_columns():
    assert "transposed the table" in gives(EXPLAINED, PLANTS.T, "cca", metadata=SITES[::-1])


def test_the_metadatas_labels_are_found_in_the_one_column_that_has_them():
    metadata = SITES[::-1].reset_index(names="place").rename("record {}".format)
    gives(EXPLAINED, PLANTS, metadata=metadata, constraints="A1,Moisture")


@pytest.mark.parametrize("condition", ["A1", "Use"])
def test_a_new_row_with_a_gap_in_a_condition_has_no_coordinates(condition):
    sites = datasets.load("dune_sites").set_axis(PLANTS.index)
    study = analyse(PLANTS, metadata=sites, constraints="Management", conditions=condition, segments=2)
    with pytest.warns(UserWarning, match="No coordinates for 1 row"):
        placed = study.project(PLANTS, metadata=sites.assign(**{condition: sites[condition].drop("plot 3")}))
    assert list(placed.index[placed.isna().all(axis=1)]) == ["plot 3"]
    expected = study.model.rows_.principal.drop("plot 3")
    np.testing.assert_allclose(placed[["dim1", "dim2"]].drop("plot 3"), expected, atol=1e-12)


def test_measurements_with_three_decimals_between_commas_raise_no_doubt(tmp_path):
    SPENDING.to_csv(tmp_path / "commas.csv", index=False, float_format="%.3f")
    gives(PCA().fit(SPENDING.round(3)).eigenvalues_, tmp_path / "commas.csv")
    SPENDING.to_csv(tmp_path / "semicolons.csv", index=False, float_format="%.3f", sep=";")
    with pytest.raises(InputError, match="decimal mark"):
        analyse(tmp_path / "semicolons.csv")


def test_depths_with_a_unit_label_a_table_of_counts(tmp_path):
    PLANTS.set_axis([f"{depth * depth}m" for depth in range(1, 21)]).to_csv(tmp_path / "t.csv", index_label="depth")
    gives(CA().fit(PLANTS).eigenvalues_, tmp_path / "t.csv", analysis="ca")


def test_new_counts_keep_their_labels_wherever_these_stand(tmp_path):
    PLANTS.assign(where=PLANTS.index).to_csv(tmp_path / "new.csv", index=False)
    model = CA().fit(PLANTS)
    assert list(project(model, tmp_path / "new.csv").index) == list(PLANTS.index)
