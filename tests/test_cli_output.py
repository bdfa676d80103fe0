"""What --out writes, and what it leaves alone."""

import csv
import errno
import io
import os
import platform
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from commands import IRIS, invoke, refusal, run
from tables import T
from textbook import SOILS

import ordinate
from ordinate.cli import commands
from ordinate.saving import destination, replacing
from ordinate.saving.destination import Destination
from ordinate.saving.replacing import alone_in, scratch_in
from ordinate.saving.sheets import write_workbook
from ordinate.study.results import writing

LABELS = ["=1+1", "</script>", "<b>x</b>", "$5-$10", "[red]", "@SUM(A1)", "-2+3", "a;=1", "<r>x</r>"]


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def awkward_table():
    counts = np.random.default_rng(0).integers(1, 30, (len(LABELS), 3))
    return pd.DataFrame(counts, LABELS, ["+a", "b", "c"]).to_csv(quoting=csv.QUOTE_NONNUMERIC)


def test_a_folder_of_results_in_which_labels_stay_text(tmp_path):
    out = tmp_path / "new" / "results"
    printed = run("ca", "-", "--out", out, text=awkward_table()).stdout
    assert all(label in printed for label in LABELS)
    names = {
        "eigenvalues.csv",
        "rows.csv",
        "columns.csv",
        "map.png",
        "map.svg",
        "report.html",
        "model.npz",
        "plan.toml",
    }
    assert set(files_in(out)) == names | {".ordinate.json"}
    rows = pd.read_csv(out / "rows.csv", index_col=0)
    assert list(rows.index) == [f"'{label}" if label[0] in "=@-" else label for label in LABELS]
    np.testing.assert_allclose(rows[["dim1", "dim2"]], ordinate.load(out / "model.npz").rows_.principal, rtol=1e-13)
    assert '"a;=1"' in (out / "rows.csv").read_text("utf-8-sig")
    assert "\n'=1+1," in run("project", out, "-", text=awkward_table()).stdout


def test_one_workbook(tmp_path):
    run("ca", "-", "--out", tmp_path / "r.xlsx", text=awkward_table())
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    assert book.sheetnames == ["summary", "map", "eigenvalues", "rows", "columns"]
    assert [(cell.value.strip(), cell.data_type) for cell in book["rows"]["A"][1:]] == [
        (label, "s") for label in LABELS
    ]
    assert min(cell.value for cell in book["rows"]["B"][1:]) < 0
    assert list(files_in(tmp_path)) == ["r.xlsx"]


@pytest.mark.usefixtures("no_pictures")
def test_only_a_workbook_that_ordinate_wrote_is_replaced(tmp_path):
    for _ in range(2):
        run("ca", "-", "--out", tmp_path / "r.xlsx", text=T)
    assert "overwrite the input" in refusal("famd", tmp_path / "r.xlsx", "--out", tmp_path / "r.xlsx")
    pd.read_csv(io.StringIO(T)).to_excel(tmp_path / "own.xlsx")
    assert "did not write" in refusal("ca", "-", "--out", tmp_path / "own.xlsx", text=T)


@pytest.mark.usefixtures("no_pictures")
def test_a_later_run_replaces_earlier_results_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    run("famd", "-", "--out", tmp_path, text=SOILS)
    run("ca", "-", "--out", tmp_path, text=T)
    assert "variables.csv" not in files_in(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert "overwrite the input 'rows.csv'" in refusal("famd", tmp_path / "rows.csv", "--out", tmp_path)
    for name, command in (("correlations.csv", "famd"), ("rows.csv", "ca")):
        (tmp_path / name).write_text("edited")
        before = files_in(tmp_path)
        assert f"'{name}', which ordinate did not write" in refusal(command, "-", "--out", tmp_path, text=T)
        assert files_in(tmp_path) == before


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize(("failure", "status"), [(KeyboardInterrupt(), 130), (OSError(28, "No space left"), 2)])
def test_a_failed_or_interrupted_run_leaves_earlier_results_whole(tmp_path, monkeypatch, failure, status):
    def fail(*_):
        raise failure

    run("ca", "-", "--out", tmp_path, text=T)
    before = files_in(tmp_path)
    monkeypatch.setattr(writing, "_draw", fail)
    result = invoke("famd", "-", "--out", tmp_path, text=SOILS)
    assert (result.exit_code, files_in(tmp_path)) == (status, before)
    assert result.stderr.splitlines()[1:] == ([] if status == 130 else ["Error: No space left."])


@pytest.mark.usefixtures("no_pictures")
def test_a_workbook_that_was_edited_is_not_replaced(tmp_path):
    run("ca", "-", "--out", tmp_path / "r.xlsx", text=T)
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    book["rows"]["A2"] = "mine"
    book.save(tmp_path / "r.xlsx")
    assert "has been changed" in refusal("ca", "-", "--out", tmp_path / "r.xlsx", text=T)


def test_a_table_too_wide_for_a_sheet_is_refused(tmp_path):
    with pytest.raises(ValueError, match="16,385 columns"):
        write_workbook(tmp_path / "r.xlsx", "", {"rows": [pd.DataFrame(np.zeros((1, 16_384)))]}, [])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.usefixtures("no_pictures")
def test_a_rerun_keeps_permissions_and_clears_only_dead_scratch_folders(tmp_path):
    run("ca", "-", "--out", tmp_path, text=T)
    (tmp_path / "rows.csv").chmod(0o600)
    (tmp_path / ".ordinate-0badf00d" / "drafts").mkdir(parents=True)
    with scratch_in(tmp_path) as in_use:
        run("ca", "-", "--out", tmp_path, text=T)
        assert list(tmp_path.glob(".ordinate-*")) == [in_use.parent]
    assert (tmp_path / "rows.csv").stat().st_mode & 0o777 == 0o600


def test_two_runs_at_once_leave_the_results_of_one(tmp_path, monkeypatch):
    """The second run starts when the first has moved its files, and has yet to record them."""

    def write(name):
        with Destination(tmp_path, [], ["rows.csv"]).staging() as folder:
            for file in ("rows.csv", f"{name}.csv"):
                (folder / file).write_text(name)

    def put_in_place(drafts, folder, names, stale=()):
        replacing.put_in_place(drafts, folder, names, stale)
        if "first.csv" in names:
            runs.append(pool.submit(write, "second"))
            wait(runs, timeout=0.3)

    monkeypatch.setattr(destination, "put_in_place", put_in_place)
    with ThreadPoolExecutor(1) as pool:
        runs = []
        write("first")
        runs[0].result()
    assert files_in(tmp_path) | {".ordinate.json": b""} == {
        "rows.csv": b"second",
        "second.csv": b"second",
        ".ordinate.json": b"",
    }
    write("third")
    assert set(files_in(tmp_path)) == {"rows.csv", "third.csv", ".ordinate.json"}


def test_a_lock_holds_only_while_its_run_lives(tmp_path, monkeypatch):
    monkeypatch.setattr(replacing, "_WAIT_SECONDS", 0.1)
    with alone_in(tmp_path), ThreadPoolExecutor(1) as pool, pytest.raises(OSError, match="Another run is writing"):
        pool.submit(Destination, tmp_path, [], []).result()
    program = f"""
import os, pathlib
from ordinate.saving.replacing import alone_in, scratch_in
with scratch_in(folder := pathlib.Path({str(tmp_path)!r})), alone_in(folder):
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert len(list(tmp_path.iterdir())) == 2
    with Destination(tmp_path, [], []).staging():
        pass
    assert list(files_in(tmp_path)) == [".ordinate.json"]


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS])
def test_a_disk_without_flock(tmp_path, monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    for _ in range(2):
        run("ca", "-", "--out", tmp_path, text=T)
    assert [name for name in files_in(tmp_path) if name.startswith(".")] == [".ordinate.json"]


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize(
    ("failure", "words"),
    [(OSError(28, "No space left"), "workbook 'r.xlsx' (No space left)"), (zipfile.LargeZipFile(), "too large")],
)
def test_a_workbook_that_cannot_be_closed(tmp_path, monkeypatch, failure, words):
    def fail(*_):
        raise failure

    monkeypatch.setattr(zipfile.ZipFile, "write", fail)
    assert words in refusal("ca", "-", "--out", tmp_path / "r.xlsx", text=T)
    assert not files_in(tmp_path)


def test_a_name_with_a_documents_suffix_is_no_folder(tmp_path):
    for name in ("map.pdf", "results.CSV", "notes.docx", "rows.parquet", "all.tar.bz2", "fit.R", "data.h5ad"):
        assert "named like another kind of file" in refusal("ca", "-", "--out", tmp_path / name, text=T)
    assert not files_in(tmp_path)
    (tmp_path / "made.old").mkdir()
    for name in ("results.2024", "v1.2", "results.v2", "alpha0.5b", ".hidden", "a.b/c", "St. Ives", "made.old"):
        with Destination(tmp_path / name, [], []).staging():
            pass
        assert (tmp_path / name).is_dir()


def test_on_windows_the_scratch_folder_has_no_permissions_of_its_own(tmp_path, monkeypatch):
    modes, mkdir = set(), os.mkdir
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: modes.add(mode) or mkdir(path, mode))
    with scratch_in(tmp_path):
        assert modes == {0o777}


@pytest.mark.usefixtures("no_pictures")
def test_one_result_that_another_program_holds_leaves_all_the_old_ones(tmp_path, monkeypatch):
    def replace(origin, place, move=os.replace):
        if tmp_path / "rows.csv" in (Path(origin), Path(place)):
            raise PermissionError(errno.EACCES, "Access is denied")
        move(origin, place)

    run("famd", "-", "--out", tmp_path, text=SOILS)
    before = files_in(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        assert "rows.csv' (Access is denied)" in refusal("ca", "-", "--out", tmp_path, text=T)
    assert files_in(tmp_path) | {".ordinate.json": b""} == before | {".ordinate.json": b""}
    run("ca", "-", "--out", tmp_path, text=T)


def test_on_windows_patterns_are_not_expanded_and_a_closed_pipe_is_quiet(monkeypatch):
    settings = {}
    with monkeypatch.context() as patch:
        patch.setattr(commands, "app", lambda **given: settings.update(given))
        commands.main()
    assert settings["windows_expand_args"] is False

    def closed(*_, **__):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(platform, "system", lambda: "Windows")
    monkeypatch.setattr(ordinate, "analyse", closed)
    monkeypatch.setattr("ordinate.cli.console._discard_output", lambda: None)
    assert invoke("ca", "-", text=T).exit_code == 141


@pytest.mark.usefixtures("no_pictures")
def test_the_report_names_individuals_only_on_request(tmp_path):
    table = pd.read_csv(IRIS).iloc[::5].rename(index="flower_{}".format)
    table.iloc[3, 0] = np.nan
    text = table.to_csv() + "flower_last\n"
    for options, named in (([], False), (["--row-labels"], True)):
        run("spca", "-", "--label", "Species", "--missing", "drop", "--out", tmp_path, *options, text=text)
        page = (tmp_path / "report.html").read_text("utf-8")
        assert ("flower_" in page, "Left out 1 of 30 rows" in page) == (named, True)


@pytest.fixture
def maps(monkeypatch):
    """Those that a run would draw, by name."""
    found = {}
    monkeypatch.setattr(writing, "_draw", lambda _, pictures, *__: found.update(pictures))
    return found


def test_options_for_the_map(tmp_path, maps):
    survey = ordinate.datasets.load("wg93").to_csv(index=False)
    run("mca", "-", "--dims", "4,3", "--join", "A:C", "--title", "Science", "--out", tmp_path, text=survey)
    assert (maps["map"].title, maps["map"].dims, maps["individuals"].dims) == ("Science", (4, 3), (4, 3))
    assert (len(maps["map"].paths), len(pd.read_csv(tmp_path / "eigenvalues.csv"))) == (3, 4)
    assert "<h1>Science</h1>" in (tmp_path / "report.html").read_text("utf-8")
    (tmp_path / "drinks.csv").write_text(T)
    run("ca", tmp_path / "drinks.csv", "--scaling", "row_principal", "--out", tmp_path / "ca")
    assert maps["map"].notes[0].startswith("Row principal")
    assert "<h1>drinks.csv</h1>" in (tmp_path / "ca/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "command", [["pca", "-x", "Use"], ["famd"], ["mca", "--use", "Use,Moisture"], ["ca"], ["cca"], ["rda"], ["dca"]]
)
@pytest.mark.parametrize("colour", ["Management", "depth"])
def test_colour_follows_the_rows_and_changes_no_result(tmp_path, maps, command, colour):
    dune, sites = ordinate.datasets.load("dune"), ordinate.datasets.load("dune_sites")
    sites = sites.assign(depth=sites["A1"].mask(sites["A1"] > 11))
    if command[0] in ("pca", "famd", "mca"):
        table = sites.join(dune.iloc[:, :3]) if command[0] != "famd" else sites
    else:
        table, command = dune, [*command, "--metadata", tmp_path / "sites.csv"]
        command += ["--constraints", "A1,Management"] if command[0] in ("cca", "rda") else []
        sites[::-1].to_csv(tmp_path / "sites.csv")
    table.to_csv(tmp_path / "table.csv")
    arguments = [command[0], tmp_path / "table.csv", *command[1:], "--index", "site", "--row-labels"]
    assert run(*arguments, "--colour", colour, "--out", tmp_path / "out").stdout == run(*arguments).stdout
    rows = maps.get("individuals", maps["map"]).layers[0]
    found = rows.colouring.values if colour == "depth" else np.array(rows.colouring.names)[rows.codes]
    np.testing.assert_array_equal(
        found, sites[colour].set_axis(sites.index.astype(str))[rows.points.labels.astype(str)]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--dims", "0,1"], "counted from 1"),
        (["--dims", "2,2"], "two different axes"),
        (["--dims", "1,40"], "--dims asks for axis 40"),
        (["--scaling", "rows"], "--scaling must be one of"),
        (["--scaling", "contribution"], "Only CA has a choice of --scaling"),
        (["--colour", "nothing"], "nothing"),
        (["--join", "ordered"], "--join finds no ordered categories"),
    ],
)
def test_bad_options_for_the_map(tmp_path, options, message):
    assert message in refusal("famd", "-", *options, "--out", tmp_path, text=SOILS)
    assert "Add --out" in refusal("famd", "-", "--title", "Soils", text=SOILS)


@pytest.mark.usefixtures("no_pictures")
def test_the_columns_of_a_mixed_table_hold_all_contributions(tmp_path):
    run("famd", "-", "--out", tmp_path, text=SOILS)
    columns = pd.read_csv(tmp_path / "columns.csv")
    assert columns.filter(like="contribution").sum().tolist() == pytest.approx([1, 1])
    numbers, correlations = columns[columns["category"].isna()], pd.read_csv(tmp_path / "correlations.csv")
    np.testing.assert_array_equal(numbers[["variable", "dim1", "dim2"]], correlations)


@pytest.mark.usefixtures("no_pictures")
def test_axes_can_follow_an_earlier_run(tmp_path):
    model = ordinate.CA().fit(pd.read_csv(io.StringIO(T), index_col=0))
    model.ordination_ = model.ordination_.flipped(np.array([-1.0, 1.0]))
    ordinate.save(model, tmp_path / "earlier.npz")
    run("ca", "-", "--align-to", tmp_path / "earlier.npz", "--out", tmp_path, text=T)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "rows.csv")[["dim1", "dim2"]], model.rows_.principal)


def test_a_table_without_axes_still_gives_its_files(tmp_path):
    result = run("ca", "-", "--out", tmp_path, text="r,a,b\nx,1,2\ny,2,4\n")
    assert "No map was drawn" in result.stderr
    assert {"report.html", "rows.csv"} <= set(files_in(tmp_path))
