"""`ordinate cca`, `rda` and `dca`, `--outside`, and `--kind dapca`."""

import io

import numpy as np
import pandas as pd
import pytest
import scipy.io
from commands import DATA, eigenvalues, refusal, result_of, run
from scipy import sparse
from textbook import assert_close

import ordinate
from ordinate import CA, CCA, DAPCA, DCA, FAMD, MCA, PCA, RDA, SupervisedPCA, associate, permutation_test

DUNE, BOTH = ordinate.datasets.path("dune"), DATA / "dune_both.csv"
METADATA = ("--metadata", ordinate.datasets.path("dune_sites"))
PLANTS, SITES = ordinate.datasets.load("dune"), ordinate.datasets.load("dune_sites")


def assessed(result, heading):
    [part] = [part for part in result["assessment"] if part["heading"].startswith(heading)]
    return pd.DataFrame(part["table"]).set_index("label")


def test_constraints_come_from_metadata_or_from_the_same_file():
    expected = CCA(constraints=["A1", "Manure"], conditions=["Use"]).fit(PLANTS, SITES.astype({"Manure": str}))
    terms = ("--constraints", "a1,Manure", "--conditions", "Use", "--categorical", "Manure")
    assert expected.eigenvalues_ == eigenvalues("cca", DUNE, *METADATA, *terms)
    assert expected.eigenvalues_ == eigenvalues("cca", BOTH, "--use", "Achimill:Callcusp", *terms)
    assert "'Moisture' lies among the explanatory columns" in run("cca", BOTH, *terms, "--numeric", "Moisture").stderr
    expected = RDA(geometry="hellinger", min_frequency=3).fit(PLANTS, SITES.drop(columns="Use"))
    options = ("--geometry", "hellinger", "--min-frequency", "15%", "--exclude", "Use")
    assert expected.eigenvalues_ == eigenvalues("rda", DUNE, *METADATA, *options)


def test_resamples_test_the_model_the_terms_and_the_axes():
    result = result_of("cca", DUNE, *METADATA, "--constraints", "A1,Management", "--strata", "Use", "--resamples", 39)
    headings = {"model": "Whether", "term": "What each constraint adds to those", "axis": "Which axes"}
    for by, heading in (headings | {"margin": "What each constraint adds to all"}).items():
        expected = permutation_test(CCA(), PLANTS, SITES[["A1", "Management"]], 39, by=by, strata=SITES["Use"])
        assert_close(assessed(result, heading), expected.table)


def test_rows_with_a_gap_are_left_out_and_the_rest_project(tmp_path):
    sites = SITES.assign(A1=SITES["A1"].where(SITES.index != 4)).rename("plot{}".format)
    sites[::-1].to_csv(tmp_path / "sites.csv")
    PLANTS.rename("plot{}".format).to_csv(tmp_path / "plants.csv")
    files = (tmp_path / "plants.csv", "--metadata", tmp_path / "sites.csv")
    done = run(
        "rda",
        *files,
        "--constraints",
        "A1,Management",
        "--conditions",
        "Use,Moisture",
        "--segments",
        2,
        "-o",
        tmp_path / "out",
    )
    assert "Left out 1 of 20 rows for a gap in 'A1': 'plot4'" in done.stderr
    assert not any(b"plot4" in (tmp_path / "out" / name).read_bytes() for name in ("report.html", "model.npz"))
    expected = RDA(constraints=["A1", "Management"], conditions=["Use", "Moisture"]).fit(PLANTS.drop(4), SITES.drop(4))
    for name, points in (("rows", expected.rows_), ("fitted_rows", expected.fitted_rows_)):
        assert_close(pd.read_csv(tmp_path / f"out/{name}.csv")[["dim1", "dim2"]], points.principal)
    projected = pd.read_csv(io.StringIO(run("project", tmp_path / "out", *files).stdout), index_col=0)
    assert_close(projected[["dim1", "dim2"]], expected.transform(PLANTS, SITES))
    assert projected["segment"].drop("plot4").tolist() == pd.read_csv(tmp_path / "out/rows.csv")["segment"].tolist()
    assert "needs the condition 'Use', 'Moisture'" in refusal("project", tmp_path / "out", files[0])


def test_metadata_take_the_decimal_mark_and_may_have_an_empty_column(tmp_path):
    depth = SITES["A1"] / 10 + 1.001
    depth.to_frame().assign(notes=None).to_csv(tmp_path / "depth.csv", sep=";", float_format="%.3f")
    options = ("cca", DUNE, "--metadata", tmp_path / "depth.csv", "-n", 1)
    assert '--decimal "."' in refusal(*options)
    assert CCA(1).fit(PLANTS, depth).eigenvalues_ == eigenvalues(*options, "--decimal", ".")


def test_a_sparse_matrix_is_explained_by_its_metadata(tmp_path):
    scipy.io.mmwrite(tmp_path / "plants.mtx", sparse.coo_array(PLANTS))
    result = result_of("cca", tmp_path / "plants.mtx", *METADATA, "--constraints", "Management", "--outside", "A1")
    model = CCA().fit(PLANTS, SITES["Management"])
    assert_close(result["eigenvalues"], model.eigenvalues_)
    assert_close(assessed(result, "Outside")["p"], associate(model, PLANTS, SITES["A1"]).table["p"])


@pytest.mark.parametrize(
    ("command", "model"),
    [
        (["ca", "--min-frequency", 3], CA(min_frequency=3)),
        (["dca", "--downweight"], DCA(downweight=True)),
        (["pca"], PCA()),
        (["famd"], FAMD()),
        (["spca", "--label", "Use"], SupervisedPCA()),
    ],
)
def test_outside_variables_take_no_part_and_lose_no_row(command, model, tmp_path):
    sites = SITES.assign(A1=SITES["A1"].where(SITES.index != 4), Manure=SITES["Manure"].astype(str))
    sites.to_csv(tmp_path / "sites.csv")
    options = ("--metadata", tmp_path / "sites.csv", "--outside", "A1,Manure", "--categorical", "Manure")
    result = result_of(command[0], DUNE, *command[1:], *options)
    expected = associate(model.fit(PLANTS, SITES["Use"]), PLANTS, sites[["A1", "Manure"]])
    assert_close(result["eigenvalues"], model.eigenvalues_)
    assert_close(assessed(result, "Outside")[["r squared", "p"]], expected.table)


def test_outside_variables_of_a_survey_flip_with_its_axes(tmp_path):
    tea = ordinate.datasets.load("tea")
    X, model = tea.iloc[:, :6], MCA().fit(tea.iloc[:, :6])
    model.ordination_ = model.ordination_.flipped(np.array([-1.0, 1.0]))
    ordinate.save(model, tmp_path / "earlier.npz")
    options = ("--outside", "age", "--align-to", tmp_path / "earlier.npz")
    result = result_of("mca", "-", *options, text=X.join(tea["age"]).to_csv(index=False))
    assert_close(assessed(result, "Outside").iloc[:, 2:], associate(model, X, tea["age"]).correlations)


def test_project_counts_absent_columns_as_zero_if_asked(tmp_path):
    ordinate.save(model := CA().fit(PLANTS), tmp_path / "model.npz")
    text = PLANTS.iloc[:, 5:].to_csv()
    assert "--absent zero" in refusal("project", tmp_path, "-", text=text)
    found = pd.read_csv(io.StringIO(run("project", tmp_path, "-", "--absent", "zero", text=text).stdout), index_col=0)
    assert_close(found, model.transform(PLANTS * (np.arange(30) >= 5)))


def test_rows_with_no_label_are_dapcas_target():
    iris = ordinate.datasets.load("iris")
    iris["Species"] = iris["Species"].where(iris.index % 3 > 0)
    expected = DAPCA(alpha=2, n_neighbors=3).fit(iris.iloc[:, :4], iris["Species"]).eigenvalues_
    options = ("--label", "Species", "--kind", "dapca", "--alpha", 2, "--n-neighbors", 3)
    assert expected == eigenvalues("spca", "-", *options, text=iris.to_csv(index=False))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cca", DUNE], "with --constraints"),
        (["cca", DUNE, *METADATA, "--constraints", "Manur"], "Did you mean 'Manure'"),
        (
            ["cca", BOTH, "--constraints", "Use", "--use", "Achimill:Callcusp,A1", "--conditions", "A1"],
            "part of",
        ),
        (["rda", DUNE, *METADATA, "--constraints", "A1", "--conditions", "A1"], "cannot be in both"),
        (["rda", DUNE, "--constraints", "Achimill:Rumeacet"], "would fit any table of 20 rows exactly"),
        (["ca", DUNE, *METADATA, "--supplementary", "A1"], "with --outside"),
        (["dca", DUNE, "--resamples", 99], "`ordinate ca`"),
        (["spca", DUNE, *METADATA, "--label", "Use", "--gamma", 1], "--gamma is for --kind dapca"),
        (["spca", DUNE, *METADATA, "--label", "Use", "--kind", "dapca", "--power", 2], "--power does not apply"),
    ],
)
def test_refusals(arguments, message):
    assert message in refusal(*arguments)
