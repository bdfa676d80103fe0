"""`analyse` and the command are one study: the analysis that is chosen, the plan, and the same results to the byte."""

import ast
import json
import pickle
import tomllib
from pathlib import Path

import dask.dataframe
import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from commands import invoke, refusal, result_of, run
from scipy import sparse
from studies import analyse

import ordinate
from ordinate import CA, CCA, MCA, InputError, datasets
from ordinate.messages import FLAGS
from ordinate.study.options.plan import ANALYSES, OPTIONS

matplotlib.use("agg")
pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
RANDOM = np.random.default_rng(0)
DUNE, SITES, IRIS, TEA, WG93 = map(datasets.load, ("dune", "dune_sites", "iris", "tea", "wg93"))
GRID = pd.DataFrame(
    RANDOM.random((200, 12)) < RANDOM.uniform(0.1, 0.7, 12),
    columns=[f"Q5_{brand}_{trait}" for brand in ("ash", "elm", "oak") for trait in ("new", "dear", "safe", "fun")],
).astype(int)
TOWNS = pd.DataFrame(RANDOM.poisson(np.geomspace(5, 900, 40)[:, None], (40, 4))).add_prefix("age").rename("t{}".format)


@pytest.mark.parametrize(
    ("table", "options", "analysis"),
    [
        (IRIS, {"label": "Species"}, "spca"),
        (IRIS, {"target": "Petal.Width"}, "spca"),
        (DUNE, {"metadata": SITES, "constraints": "A1"}, "cca"),
        (DUNE, {"metadata": SITES, "constraints": "A1", "geometry": "hellinger"}, "rda"),
        (IRIS, {"constraints": "Species"}, "rda"),
        (IRIS, {"group": {"sepal": "Sepal*", "petal": ["Petal.Length", "Petal.Width"]}}, "mfa"),
        (TEA, {"rows": "Tea", "columns": "where"}, "ca"),
        (GRID.assign(sex=["f", "m"] * 100), {}, "ca"),
        (TEA, {"exclude": "age"}, "mca"),
        (WG93, {}, "mca"),
        (WG93.assign(town=["east", "west", "south"] * 290 + ["east"]), {}, "mca"),
        (TEA, {}, "famd"),
        (IRIS, {"supplementary": "Species"}, "pca"),
        (DUNE * 0.5, {}, "ca"),
        (WG93.head(20), {}, "ca"),
        (TOWNS, {}, "ca"),
        (DUNE, {"rotation": "varimax"}, "pca"),
        (DUNE - 1, {}, "pca"),
        (DUNE.assign(unit="cover class"), {}, "ca"),
        (IRIS.iloc[:, :4].assign(source="Anderson"), {}, "pca"),
        (TOWNS.reset_index(drop=True).astype(object).mask(TOWNS.to_numpy() == TOWNS.iloc[3, 0], "NA"), {}, "pca"),
        (sparse.csr_array(DUNE), {}, "ca"),
        (IRIS.iloc[:, :4].to_numpy(), {}, "pca"),
    ],
)
def test_the_analysis_that_is_chosen(table, options, analysis):
    study = analyse(table, **options)
    estimator = "NCA" if "label" in options else ANALYSES[analysis].estimator
    assert (study.plan.analysis, type(study.model).__name__) == (analysis, estimator)
    assert f"({analysis}), because " in str(study.summary()).splitlines()[0]


def test_a_grid_is_tabulated_and_its_pattern_kept_in_the_plan():
    study = analyse(GRID.assign(sex=["f", "m"] * 100))
    assert study.plan.grid == "Q5_*_*"
    np.testing.assert_allclose(study.model.eigenvalues_, CA().fit(GRID.sum().to_numpy().reshape(3, 4)).eigenvalues_)


def test_the_first_line_says_which_analysis_and_why():
    done = run("analyse", datasets.path("dune"))
    assert done.stderr.startswith("Chose ca, because no number is negative and 67% are zeros")
    assert done.stdout == f"{ordinate.analyse(datasets.path('dune')).summary(FLAGS)}\n"
    assert "because" not in run("ca", datasets.path("dune")).output.splitlines()[0]


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        (
            "tea",
            "mca --use breakfast:pub -n 3 --segments 3",
            {"use": "breakfast:pub", "n_components": 3, "segments": 3},
        ),
        ("housetasks", "ca --resamples 19 --dims 2,3", {"resamples": 19, "dims": (2, 3)}),
        ("iris", "rda --constraints Species", {"constraints": ["Species"]}),
    ],
)
def test_python_writes_the_commands_files_to_the_byte(name, arguments, options, tmp_path):
    printed = run(*arguments.split(), datasets.path(name), "--out", tmp_path / "command", "--json").stdout
    study = analyse(datasets.path(name), arguments.split()[0], out=tmp_path / "python", **options)
    python, command = (
        {path.name: path.read_bytes() for path in (tmp_path / one).iterdir()} for one in ("python", "command")
    )
    assert [name for name in command if python[name] != command[name]] == []
    assert study.to_json() + "\n" == printed


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv, ordinate.read_table])
def test_a_frame_goes_by_the_rules_of_its_file(read, tmp_path):
    table = TEA.iloc[:, 10:].assign(name=[f"p{at}" for at in TEA.index], pub=TEA["pub"].mask(TEA.index < 9, "PUB"))
    table.to_csv(tmp_path / "tea.csv", index=False)
    for source, folder in ((tmp_path / "tea.csv", "file"), (read(tmp_path / "tea.csv"), "frame")):
        analyse(source).write(tmp_path / folder)
    for name in ("rows.csv", "columns.csv", "plan.toml"):
        assert (tmp_path / "frame" / name).read_bytes() == (tmp_path / "file" / name).read_bytes()


def test_the_source_is_left_as_it_was_and_projected_rows_keep_its_index():
    table = IRIS.copy()
    table.iloc[5] = None
    before, study = table.copy(), analyse(table, "famd", segments=3)
    for rows in (table, table[::-7], table.rename("flower {}".format)):
        placed = study.project(rows)
        assert list(placed.columns) == ["segment", "dim1", "dim2"]
        np.testing.assert_allclose(placed[["dim1", "dim2"]], study.model.transform(rows.loc[placed.index]))
    pd.testing.assert_frame_equal(table, before)


def test_a_labelled_sparse_table_is_matched_to_its_metadata_by_label():
    plants = ordinate.Named(sparse.csr_array(DUNE), DUNE.index.map("s{}".format), DUNE.columns)
    study = analyse(plants, metadata=SITES.rename("s{}".format)[::-1], constraints="A1,Management")
    np.testing.assert_allclose(study.model.eigenvalues_, CCA().fit(DUNE, SITES[["A1", "Management"]]).eigenvalues_)


def test_a_study_has_its_test_its_maps_and_a_form_for_notebooks():
    study = analyse(datasets.load("housetasks").rename({"Laundry": "<b>"}), resamples=99, segments=3, title="Chores")
    assert (study.test.n_significant, analyse(DUNE).test) == (2, None)
    assert study.plot(dims=(2, 1)).get_xlabel().startswith("Dimension 2")
    assert "Segments" in [text.get_text() for text in study.plot("segments").figure.findobj(matplotlib.text.Text)]
    assert "&lt;b&gt;" in study._repr_html_()
    assert "Read the table: 13 rows" in repr(study)
    matplotlib.pyplot.close("all")


def test_a_study_can_be_pickled_and_aligned_with_and_its_labels_selected():
    study = pickle.loads(pickle.dumps(analyse(IRIS, segments=3)))
    assert len(next(iter(study.tables()["rows"]))) == 150
    study.model.ordination_ = study.model.ordination_.flipped(np.array([-1.0, 1.0]))
    np.testing.assert_allclose(analyse(IRIS, align_to=study).model.transform(IRIS), study.model.transform(IRIS))
    texts = analyse(DUNE).plot(select=3).figure.findobj(matplotlib.text.Text)
    assert any("Labelled: 3 of 50" in " ".join(text.get_text().split()) for text in texts)
    matplotlib.pyplot.close("all")


def test_sources_that_are_no_plain_table():
    assert "left out 'tags'" in str(analyse(IRIS.assign(tags=[[at] for at in range(150)])).read)
    assert "('Species')" in str(analyse(dask.dataframe.from_pandas(IRIS, 2)).read)
    for source, message in (
        (pd.DataFrame(), "no columns"),
        (ordinate.Crosstab(TEA, rows="Tea", columns="where"), "records"),
    ):
        with pytest.raises(InputError, match=message):
            analyse(source)


def test_python_is_warned_once_and_in_the_keywords_of_analyse():
    table = datasets.load("hair_eye")
    with pytest.warns(ordinate.OrdinateWarning) as caught:
        study = ordinate.analyse(pd.concat([table, table.sum().to_frame("Total").T]), "ca", resamples=19)
    [warning] = caught
    assert (warning.filename, 'margins="keep"' in str(warning.message)) == (__file__, True)
    assert [notice.kind for notice in study.notices][:2] == ["read", "totals"]
    with pytest.raises(InputError, match='use analysis="famd"'):
        analyse(IRIS, "pca", use="Species,Sepal.Width")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wieght": "w"}, "no option 'wieght'. Did you mean 'weight'"),
        ({"n_components": 1.5}, "n_components must be a whole number"),
        ({"transpose": "no"}, "transpose must be true or false"),
        ({"weight": ["a", "b"]}, "weight must be one name"),
        ({"analysis": "tsne"}, "Choose from 'ca'"),
        ({"analysis": "pca", "method": "burt"}, "method is for mca, and this is pca"),
        ({"analysis": "mca", "missing": "drop"}, "Choose from 'auto', 'category', 'passive'"),
    ],
)
def test_bad_options_are_refused_before_the_file_is_read(options, message):
    with pytest.raises(InputError, match=message):
        analyse("no such file.csv", **options)


def wave(path, seed):
    random = np.random.default_rng(seed)
    table = WG93.sample(300, random_state=seed).mask(random.random((300, 6)) < 0.03, -99)
    table.assign(w=random.lognormal(0, 0.3, 300).round(4)).to_csv(path, index=False)
    return path


@pytest.mark.usefixtures("no_pictures")
def test_a_plan_repeats_the_analysis_on_another_file(tmp_path):
    options = ["--use", "A:D", "--weight", "w", "--na", "-99", "--method", "adjusted", "--min-frequency", "5%", "-n", 3]
    run("mca", wave(tmp_path / "a.csv", 1), *options, "--out", tmp_path / "out")
    saved = tomllib.loads((tmp_path / "out/plan.toml").read_text("utf-8"))
    assert (next(iter(saved.items())), saved["resamples"], saved["missing"]) == (("version", 1), 0, "auto")
    expected = result_of("mca", later := wave(tmp_path / "b.csv", 2), *options)
    assert result_of("analyse", later, "--plan", tmp_path / "out/plan.toml") == expected
    study = analyse(later, plan=tmp_path / "out")
    assert (json.loads(study.to_json()), analyse(later, plan=study.plan).plan) == (expected, study.plan)
    assert analyse(later, plan=study.plan, n_components=2, weight=None).model.n_components_ == 2


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "plans").glob("*/*.toml")), ids=lambda path: path.stem)
def test_kept_plans_give_the_numbers_of_the_release_that_wrote_them(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    metadata = expected["metadata"] and datasets.path(expected["metadata"])
    study = analyse(datasets.path(expected["table"]), plan=path, metadata=metadata)
    np.testing.assert_allclose(study.model.eigenvalues_, expected["eigenvalues"], rtol=1e-9)


@pytest.mark.usefixtures("no_pictures")
def test_a_plan_holds_no_path_and_asks_for_it_again(tmp_path):
    files = [datasets.path("dune"), "--metadata", datasets.path("dune_sites")]
    first = result_of("cca", *files, "--constraints", "A1,Use", "--out", tmp_path)
    assert "dune" not in (tmp_path / "plan.toml").read_text("utf-8")
    assert "made with --metadata" in refusal("analyse", files[0], "--plan", tmp_path / "plan.toml")
    assert result_of("analyse", *files, "--plan", tmp_path / "plan.toml") == first


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('version = 1\nwieght = "w"', "no option 'wieght'. Did you mean 'weight'?"),
        ('version = 1\nresamples = "many"', "resamples must be a whole number"),
        ("version = 1\n[use]\na = 1", "use must be a name or a list"),
        ('version = 1\nanalysis = "pca"\nmethod = "burt"', "--method is for mca"),
        ('version = 1\nweight = "w"', "no column 'w'"),
        ('version = 1\nscheduler = "tcp://127.0.0.1:1"', "Take scheduler out"),
        ('version = 1\nout = "elsewhere"', "no option 'out'"),
        ("version = 1\nask_for = 3", "ask_for must list options"),
        ("version = 99", "version is 99"),
        ("n_components = 3", "needs the line version = 1"),
        ("version = 1\nuse = a", "line 2"),
    ],
)
def test_a_bad_plan_gets_a_message_that_names_the_key(text, message, tmp_path):
    (tmp_path / "plan.toml").write_text(text, "utf-8-sig")
    assert message in refusal("analyse", datasets.path("iris"), "--plan", tmp_path / "plan.toml")


def test_inspect_gives_each_columns_role_and_fits_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(MCA, "fit", None)
    table = WG93.head(120).assign(A=WG93["A"].mask(WG93.index < 4), w=1.5, note=None, club=[*range(30)] * 4)
    table.assign(email=[f"{at}@example.org" for at in range(120)]).rename_axis("id").to_csv(tmp_path / "a.csv")
    options = ["--analysis", "mca", "--weight", "w", "--supplementary", "sex", "-x", "edu"]
    found = json.loads(run("inspect", tmp_path / "a.csv", *options, "--json").stdout)
    assert {column["name"]: column["role"] for column in found["columns"]} == {
        **dict.fromkeys("ABCD", "analysed"),
        **dict.fromkeys(["edu", "note", "email"], "left out"),
        **{"id": "row labels", "sex": "supplementary", "w": "weight", "club": "in doubt"},
    }
    assert [column["gaps"] for column in found["columns"]][:3] == [0, 4, 0]
    assert (found["analysis"], [doubt["columns"] for doubt in found["doubts"]]) == ("mca", [["club"]])
    assert "mostly different values" in run("inspect", tmp_path / "a.csv", *options).stdout


def test_inspect_shows_the_columns_of_a_table_that_cannot_be_analysed():
    found = ordinate.inspect(TEA, "pca")
    assert (found.analysis, found.columns.loc["age", "type"]) == (None, "numbers")
    assert "No analysis can run yet. The file has 1 column of numbers" in found.summary()


def test_the_help_shows_the_usual_options_first_and_only_the_commands_own():
    text = run("mca", "--help").stdout
    assert text.index("Usual options:") < text.index("--weight,") < text.index("Method:") < text.index("--passive ")
    assert "--kind" not in text
    everything = run("analyse", "--help").stdout + run("project", "--help").stdout
    assert [name for name in OPTIONS if f"--{name.replace('_', '-')}" not in everything] == []


def test_an_error_that_is_not_ours_is_called_a_bug(monkeypatch):
    monkeypatch.setattr(CA, "fit", lambda *_: np.ones(2) @ np.ones(3))
    done = invoke("ca", datasets.path("dune"))
    assert (done.exit_code, "This is a bug in ordinate" in done.stderr) == (1, True)


def test_no_template_of_a_message_is_an_f_string():
    """The braces in a user's text would be taken for fields."""
    for path in Path(ordinate.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            is_call = isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
                ("Error.of", "Message.of", "Notice.of")
            )
            is_named = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "template"
            template = node.args["Notice" in ast.unparse(node.func)] if is_call else node.value if is_named else None
            assert not isinstance(template, ast.JoinedStr), f"{path.name}, line {node.lineno}"
