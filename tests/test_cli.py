"""The commands give the library's results, or one clear message and exit status 2."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io
from commands import DATA, IRIS, eigenvalues, refusal, result_of, run
from scipy import sparse
from tables import T
from textbook import SOILS

import ordinate
from ordinate import CA, FAMD, MCA, SupervisedPCA, pairs
from ordinate.reading.formats import delimited
from ordinate.study.table import records

T_VALUES = [0.201683, 0.091240]


def test_results_go_to_standard_output_and_what_was_read_to_standard_error():
    result = run("ca", "-", text="Drinks\n" + T)
    assert "0.201683" in result.stdout
    assert result.stderr == (
        "Read standard input: 4 rows by 3 numeric columns; row labels from 'region'; "
        "left out line 1 above the data ('Drinks').\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        T + "Total,25,25,26\n",
        T.replace("north", "Unweighted base,40,50,30\nnorth"),
        T.replace("\n", ",checked\n").replace("juice,checked", "juice,remarks"),
        T.replace("north", "2020").replace("south", "2021").replace("east", "2023").replace("west", "2024"),
        T.replace("north", "1").replace("south", "2").replace("east", "3").replace("west", "4") + "Total,25,25,26\n",
        T.replace("south", "north"),
        "".join(line.partition(",")[2] + "\n" for line in T.splitlines()),
    ],
)
def test_labels_totals_and_remarks_are_not_analysed(text):
    assert eigenvalues("ca", "-", text=text) == T_VALUES


def test_labels_in_two_columns_with_merged_cells():
    text = "sex,age,a,b\nm,young,1,4\n,old,3,3\nf,young,2,7\n,old,5,1\n"
    rows = result_of("ca", "-", text=text)["rows"]
    assert [row["sex / age"] for row in rows] == ["m / young", "m / old", "f / young", "f / old"]


def test_a_subtotal_is_pointed_out():
    assert "totals: row 'Subtotal'" in run("ca", "-", text=T.replace("east", "Subtotal,16,13,11\neast")).stderr
    assert "It was kept" in run("ca", "-", text=T.replace("east", "Subtotal,6,1,1\neast")).stderr


def test_json_is_valid_where_a_figure_does_not_exist():
    found = result_of("ca", "-", "--subset-rows", "north,south,east", "-n", "all", text=T)
    assert found["p_value"] is None
    assert found["explained_variance_ratio"][0] == pytest.approx(found["eigenvalues"][0] / found["total_inertia"])
    assert [row["region"] for row in found["rows"]] == ["north", "south", "east"]


def test_supplementary_lines_need_no_counts_where_they_cross():
    table = pd.read_csv(DATA / "children.csv", index_col=0)
    rows, columns = list(table.index[14:]), list(table.columns[5:])
    options = ["--supplementary-rows", ",".join(rows), "--supplementary", "thirty:more_fifty"]
    assert CA().fit(table.drop(index=rows, columns=columns)).eigenvalues_ == eigenvalues(
        "ca", DATA / "children.csv", *options
    )


def test_records_are_cross_tabulated():
    long = pd.read_csv(io.StringIO(T)).melt("region", var_name="drink", value_name="n")
    crossing = ["ca", "-", "--rows", "region", "--columns", "drink"]
    assert eigenvalues(*crossing, "--counts", "n", text=long.to_csv(index=False)) == T_VALUES
    repeated = long.loc[long.index.repeat(long["n"])].to_csv(index=False)
    assert eigenvalues(*crossing, text=repeated + "north,,1\nwest,tea,7\n".replace("west,tea", ",tea")) == T_VALUES
    assert "line 3, column 'n' holds '-4'" in refusal(
        *crossing, "--counts", "n", text=long.to_csv(index=False).replace(",4", ",-4")
    )


def test_matrix_market(tmp_path):
    scipy.io.mmwrite(tmp_path / "t.mtx", sparse.coo_array(pd.read_csv(io.StringIO(T), index_col=0).to_numpy()))
    assert eigenvalues("ca", tmp_path / "t.mtx") == T_VALUES
    assert [row["row"] for row in result_of("ca", tmp_path / "t.mtx", "--supplementary-rows", 2)["rows"]] == [1, 3, 4]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("mca --use soil:crop", [0.670744, 0.391302]),
        ("mca --exclude mass,pods --weight W", [0.756043, 0.351810]),
        ("mca --use soil,light,crop --supplementary-numeric mass --passive crop=leek", [0.580382, 0.341562]),
        ("mca -x mass -x pods -x w --passive leek", [0.580382, 0.341562]),
        ("famd --exclude w --supplementary crop", [3.146735, 1.050762]),
        ("famd --exclude c* --weight w", [3.234431, 1.090074]),
    ],
)
def test_surveys_and_mixed_tables(arguments, expected):
    assert expected == eigenvalues(*arguments.split(), "-", text=SOILS)


def test_pca_and_mfa_give_the_librarys_results(tmp_path):
    table = pd.read_csv(io.StringIO(SOILS))
    pca = ordinate.PCA(standardize=False).fit(table[["mass", "pods", "w"]])
    assert pca.eigenvalues_ == eigenvalues("pca", "-", "--no-standardize", "--supplementary", "soil", text=SOILS)
    mfa = ordinate.MFA(groups={"place": ["soil", "light"], "yield": ["mass", "pods"]}, unscaled=["yield"])
    options = ["--group", "place=soil:light", "--group", "yield=mass,pods", "--unscaled", "yield", "--weight", "w"]
    assert mfa.fit(table, None, table["w"]).eigenvalues_ == eigenvalues(
        "mfa", "-", *options, "-o", tmp_path, text=SOILS
    )
    rows = pd.read_csv(tmp_path / "rows.csv")
    np.testing.assert_allclose(rows[["dim1_yield", "dim2_yield"]], mfa.partial_rows(table)["yield"])
    assert {"groups.png", "partial_points.png", "groups.csv", "rv.csv"} <= {path.name for path in tmp_path.iterdir()}
    np.testing.assert_allclose(
        pd.read_csv(io.StringIO(run("project", tmp_path, "-", text=SOILS).stdout))["dim1"], rows["dim1"]
    )


def test_every_option_of_mca_reaches_the_model():
    model = MCA(3, method="adjusted", passive=[("A", 5)], min_frequency=0.06, supplementary_columns=["sex", "edu"])
    options = [
        "-n",
        "3",
        "--method",
        "adjusted",
        "--passive",
        "A=5",
        "--min-frequency",
        "6%",
        "--supplementary",
        "sex,edu",
    ]
    assert model.fit(pd.read_csv(DATA / "wg93.csv")).eigenvalues_ == eigenvalues("mca", DATA / "wg93.csv", *options)


def test_identifiers_are_left_out_and_named():
    survey = pd.read_csv(DATA / "wg93_items.csv")
    extended = survey.assign(email=[f"p{at}@example.org" for at in survey.index], serial=survey.index * 7)
    extended.insert(0, "respondent", survey.index + 1)
    found = result_of("mca", "-", text=extended.to_csv(index=False))
    assert found["eigenvalues"] == pytest.approx(MCA().fit(survey).eigenvalues_)
    assert "row labels from 'respondent'; left out 'email', 'serial'" in found["read"]


def test_a_row_with_a_gap_is_left_out_on_request_and_named():
    result = run("famd", "-", "--json", "--missing", "drop", text=SOILS.replace("0.8", "n/a"))
    assert "Left out 1 of 10 rows for a gap in 'mass': line 5." in result.stderr
    assert json.loads(result.stdout)["eigenvalues"] == pytest.approx(
        FAMD().fit(pd.read_csv(io.StringIO(SOILS)).drop(3)).eigenvalues_
    )


@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        ("", {}),
        ("--kind 2.5 --geometry standardized", {"kind": 2.5, "geometry": "standardized"}),
        ("--kind SuperNorm --power 2", {"kind": pairs.Normalized(power=2, within=0)}),
        ("--kind norm --max-pairs 5000 --seed 3", {"kind": pairs.Normalized(max_pairs=5000, random_state=3)}),
        ("--within 0.5", {"kind": pairs.BetweenClasses(0.5)}),
        (
            "--kind usual --against within --shrinkage 0.1",
            {"kind": "usual", "against": pairs.WithinClasses(), "shrinkage": 0.1},
        ),
        (
            "--attraction setosa=2 --repulsion versicolor,virginica=9",
            {"kind": pairs.Generalized({"setosa": 2}, {("versicolor", "virginica"): 9})},
        ),
    ],
)
def test_pair_weights(options, parameters):
    X = pd.read_csv(IRIS)
    y = X.pop("Species")
    expected = SupervisedPCA(**parameters).fit(X, y).eigenvalues_
    assert expected == eigenvalues("spca", IRIS, "--label", "Species", *options.split())


def test_a_numeric_target_and_a_graph(tmp_path):
    X = pd.read_csv(DATA / "decathlon.csv")
    y = X.pop("Points")
    expected = SupervisedPCA(kind=pairs.TargetDifference(1)).fit(X, y).eigenvalues_
    assert expected == eigenvalues("spca", DATA / "decathlon.csv", "--target", "Points", "--power", 1)
    scipy.io.mmwrite(tmp_path / "g.mtx", sparse.coo_array(np.abs(np.subtract.outer(y.to_numpy(), y.to_numpy()))))
    assert expected == eigenvalues("spca", DATA / "decathlon.csv", "-x", "Points", "--graph", tmp_path / "g.mtx")


def test_what_can_be_trusted():
    found = result_of("spca", IRIS, "--label", "Species", "--kind", "auto")
    assert found["alpha"] >= 0
    assert "Held-out accuracy" in found["assessment"][0]["text"]
    plain, tested = (run("ca", "-", *options, text=T).stdout for options in ([], ["--resamples", 99]))
    assert " ".join(tested.split()).replace(", not distinct", "").startswith(" ".join(plain.split()))
    assert "distinct" in tested


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ("ca", T.replace("10", ""), "line 3, column 'coffee' is blank. Fill it in, or say"),
        ("ca", T.replace("10", "2.336"), ': --decimal "."'),
        ("ca", T.replace("10", "ten"), "--exclude coffee"),
        ("ca", T.replace("10", "-1"), "`ordinate pca`"),
        ("ca --exclude cofee", T, "Did you mean 'coffee'?"),
        ("ca --supplementary-rows nort", T, "Did you mean 'north'?"),
        ("ca --sheet 2", T, "no workbook"),
        ("ca", T.replace(",", " "), "--separator"),
        ("ca", T + "\nregion,rice,bread,soup\nnorth,1,2,3\n", "second table"),
        ("ca -n 0", T, "-n must be"),
        ("ca --columns tea", T, "both --rows and --columns"),
        ("ca", "a,b\nx,y\nx,z\n", "--rows and --columns"),
        ("mca", "a,b\nA,x\na,y\nA,y\n", "--case keep"),
        ("mca --method best", SOILS, "must be one of 'indicator'"),
        ("mca --weight soil", SOILS, "line 2, column 'soil' holds 'clay'"),
        ("mca --passive crop=leak", SOILS, "Did you mean 'leek'?"),
        ("pca --use soil,mass", SOILS, "name them in --supplementary"),
        ("pca --categorical pods", SOILS, "cannot shape a PCA"),
        ("mfa", SOILS, "--group taste=sweet,sour"),
        ("mfa --group soil", SOILS, "NAME=COLUMNS"),
        ("mfa --group a=soil --group b=soil:mass", SOILS, "'soil' twice"),
        ("mfa --group a=soil --group b=mass --unscaled c", SOILS, "no group 'c'"),
        ("spca", SOILS, "--label (there is text in 'soil', 'light', 'crop')"),
        ("spca --label soil --kind best", SOILS, "'supernorm', 'auto', 'dapca' or a number"),
        ("spca --label soil --power 2", SOILS, "--power does not apply"),
        ("spca --target crop", SOILS, "use --label"),
        ("spca --label soil --use light,mass", SOILS, "--geometry mixed"),
    ],
)
def test_bad_input_gets_one_message_in_the_words_of_the_command(arguments, text, message):
    assert message in refusal(*arguments.split(), "-", text=text)


def test_a_label_that_reads_like_a_parameter_stays_as_it_is():
    label = "kind=x sample_weight"
    assert f"row '{label}' is the sum" in run("ca", "-", text=f"{T}{label},25,25,26\n").stderr
    assert "set --margins keep" in run("ca", "-", text=T + "Total,25,25,26\n").stdout
    with pytest.warns(ordinate.OrdinateWarning, match='set margins="keep"'):
        CA().fit(pd.read_csv(io.StringIO(T + "Total,25,25,26\n"), index_col=0))


@pytest.fixture
def large(tmp_path, monkeypatch):
    """A file that is treated as too large to hold: its classes and codes arrive in order, in many batches."""
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 8000)
    for name, size in (("CHUNK_CELLS", 1000), ("BATCH_CELLS", 2000), ("SAMPLE_ROWS", 300)):
        monkeypatch.setattr(records, name, size)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(1500, 2)).round(4), columns=["x", "y"])
    table["code"] = np.arange(1500) // 400
    table["group"] = np.where(table["x"] + table["code"] > 2, "high", "low")
    table["w"] = random.integers(1, 4, 1500)
    table.to_csv(tmp_path / "large.csv", index=False)
    return tmp_path / "large.csv", table


def test_a_large_file_gives_the_result_of_one_fit(large, tmp_path):
    path, table = large
    weighted = FAMD(categorical=["code"]).fit(table.drop(columns="w"), sample_weight=table["w"])
    options = ["--categorical", "code", "--weight", "w", "--out", tmp_path / "out"]
    assert weighted.eigenvalues_ == eigenvalues("famd", "-", *options, text=path.read_text())
    rows = pd.read_csv(tmp_path / "out" / "rows.csv", index_col=0)
    np.testing.assert_allclose(rows[["dim1", "dim2"]], weighted.transform(table), atol=1e-9)
    assert (rows.index.tolist(), rows["contribution_dim1"].sum()) == (list(range(1, 1501)), pytest.approx(1))
    for kind in ("super", "supernorm"):
        expected = SupervisedPCA(kind=kind).fit(table[["x", "y", "w"]], table["code"]).eigenvalues_
        assert expected == eigenvalues("spca", path, "--label", "code", "--kind", kind)
    expected = CA().fit(pd.crosstab(table["code"], table["w"])).eigenvalues_
    assert expected == eigenvalues("ca", path, "--rows", "code", "--columns", "w")


def test_a_cluster_gives_the_same_result(large):
    from distributed import LocalCluster

    path, _ = large
    commands = ["mca --use code,group --weight w", "spca --label code --kind supernorm", "ca --rows code --columns w"]
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        for command in map(str.split, commands):
            alone = result_of(*command, path)["eigenvalues"]
            assert alone == eigenvalues(*command, path, "--scheduler", cluster.scheduler_address)


def projected(model, path, text):
    ordinate.save(model, path / "model.npz")
    result = run("project", path / "model.npz", "-", text=text)
    return pd.read_csv(io.StringIO(result.stdout), index_col=0), result.stderr


def test_project_matches_columns_and_spellings_to_the_model(tmp_path):
    table = pd.read_csv(io.StringIO(SOILS)).assign(wet=lambda rows: rows["pods"] > 5, size=list("12121212+1"))
    model = FAMD(categorical=["w"]).fit(table)
    new = table.head(2)
    text = new.assign(soil="CLAY", w=["3.0", "1"], note="x").iloc[:, ::-1].rename(columns=str.title).to_csv(index=False)
    found, _ = projected(model, tmp_path, text)
    assert list(found.columns) == ["dim1", "dim2"]
    np.testing.assert_allclose(found, model.transform(new), atol=1e-12)
    assert "'soil' has 'peat'" in projected(model, tmp_path, new.assign(soil="peat").to_csv(index=False))[1]
    assert "no column 'mass'" in refusal("project", tmp_path, "-", text=new.drop(columns="mass").to_csv(index=False))


def test_project_keeps_codes_when_a_new_answer_is_a_word(tmp_path):
    survey = pd.read_csv(DATA / "wg93_items.csv")
    model = MCA().fit(survey)
    found, notices = projected(model, tmp_path, survey.head(9).to_csv(index=False) + "refused,1,1,1\n" * 3)
    np.testing.assert_allclose(found[:9], model.transform(survey.head(9)), atol=1e-12)
    assert "'A' has 'refused'." in notices


def test_project_onto_counts_and_onto_a_model_without_names(tmp_path):
    table = pd.read_csv(io.StringIO(T), index_col=0)
    for model in (CA().fit(table), CA().fit(table.to_numpy())):
        found, _ = projected(model, tmp_path, T)
        assert list(found.index) == list(table.index)
        np.testing.assert_allclose(found, model.rows_.principal, atol=1e-12)


def test_help_has_examples_and_loads_nothing_heavy():
    for command in ("ca", "mca", "famd", "pca", "mfa", "spca", "project"):
        assert f"Examples:\n    ordinate {command} " in run(command, "--help").stdout
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ordinate", "--help"], capture_output=True, text=True
    )
    assert "Examples:" in done.stdout
    assert not {"numpy", "pandas", "sklearn", "rich.console"} & set(done.stderr.split())


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "ordinate", "ca", DATA / "hair_eye.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.close()
        assert process.stderr.read().splitlines()[1:] == []
    assert process.returncode == 141
