"""What the app does, through Python: an open table, changes of options, moved labels and new rows."""

import ast
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ordinate
from ordinate import datasets
from ordinate.cli.commands import app
from ordinate.study.options import revising
from ordinate.study.options.examples import EXAMPLES
from ordinate.study.options.recipes import as_command, as_python

TEA = {"use": ["breakfast:price"], "resamples": 49}


@pytest.fixture
def tea(tmp_path):
    (path := tmp_path / "tea.csv").write_bytes(datasets.path("tea").read_bytes())
    return path


def test_a_session_reads_its_file_once_and_gives_what_analyse_does(tea):
    plans = [TEA, TEA | {"supplementary": "sex", "segments": 3}, TEA | {"exclude": "price", "n_components": 3}]
    expected = [str(ordinate.analyse(tea, **plan).summary()) for plan in plans]
    with ordinate.Session(tea) as session:
        found = [str(session.analyse(**plans[0]).summary())]
        tea.unlink()
        found += [str(session.analyse(**plan).summary()) for plan in plans[1:]]
    assert found == expected


@pytest.mark.parametrize(
    ("change", "is_kept"),
    [({"title": "Tea"}, True), ({"segments": 3}, True), ({"dims": (2, 3)}, False), ({"cluster": "age"}, False)],
)
def test_a_verdict_is_kept_only_while_it_holds(tea, change, is_kept):
    with ordinate.Session(tea) as session:
        first, later = session.analyse(**TEA), session.analyse(**TEA, **change)
    assert (later.regions is first.regions) == is_kept
    assert str(later.summary()) == str(ordinate.analyse(tea, **TEA, **change).summary())


def test_new_segments_are_drafted_before_they_are_resampled_and_then_kept(tea):
    with ordinate.Session(tea) as session:
        trial = session.trial(segments=3, resamples=0)
        draft, whole = trial.untested.segments.sizes_, trial.tested.segments.sizes_
        assert (draft["stability"].count(), whole["stability"].count(), trial.is_quick_to_test) == (0, 3, False)
        assert draft["rows"].equals(whole["rows"])
        assert session.analyse(segments=3, resamples=0, title="Tea").segments is trial.tested.segments
        assert session.analyse(segments=3, resamples=0, exclude="sex").segments is not trial.tested.segments


def test_a_trial_has_its_map_before_its_verdict(tea):
    with ordinate.Session(tea) as session:
        trial = session.trial(**TEA)
        assert (trial.inspection.analysis, trial.untested.test, trial.is_quick_to_test) == ("mca", None, False)
        assert trial.tested.test is not None
        assert trial.untested.test is None


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_each_example_runs_without_a_doubt(example):
    with ordinate.Session(example.file) as session:
        assert session.analyse(**example.options, resamples=0).headline()


def test_a_column_has_one_role_at_a_time():
    options, named = {"supplementary": ("q*",), "weight": "w"}, {"supplementary": ["q1", "q2"], "weight": ["w"]}
    assert revising.with_role(options, named, ["q1", "w"], "exclude") == {
        "supplementary": ("q2",),
        "exclude": ("q1", "w"),
    }
    assert revising.with_role(options, named, ["w"], "") == {"supplementary": ("q*",)}
    with pytest.raises(ordinate.InputError, match="one column"):
        revising.with_role(options, named, ["q1", "q2"], "weight")


def test_an_answer_has_one_edit_at_a_time():
    others = {"recode": ("q1,q2=No->Never",), "where": ("age>=18",)}
    renamed = revising.with_answer(others, ["q1", "q2"], "Yes", "Often", drops_rows=True)
    assert revising.edit_of(renamed, ["q1", "q2"], "Yes") == ("Often", True)
    aside = revising.with_answer(renamed, ["q1", "q2"], "Yes", "", drops_rows=False)
    assert aside == others | {"recode": ("q1,q2=No->Never", "q1,q2=Yes->")}
    assert revising.with_answer(aside, ["q1", "q2"], "Yes", None, drops_rows=False) == others


def test_another_analysis_keeps_the_options_that_it_takes():
    options = {"weight": "w", "missing": "passive", "method": "burt", "segments": 3}
    assert revising.for_another_analysis(options, "famd") == {"weight": "w", "segments": 3, "analysis": "famd"}


def test_names_of_segments_go_when_their_number_changes():
    assert revising.with_value({"segments": 2, "segment_names": ("a", "b")}, "segments", "3") == {"segments": 3}


def test_the_command_and_the_python_hold_the_same_options(tea, monkeypatch):
    monkeypatch.chdir(tea.parent)
    tea.rename("-tea.csv")
    options = TEA | {"dims": (1, 3), "title": "-it's $x", "row_labels": True, "header": True, "exclude": ("how",)}
    options["segment_names"] = ("Young, urban", '"Keen" ones')
    assert CliRunner().invoke(app, shlex.split(as_command(["-tea.csv"], options))[1:]).exit_code == 0
    plan = (tea.parent / "results" / "plan.toml").read_text()
    call = ast.parse(as_python(["-tea.csv"], options)).body[1].value
    given = {word.arg: ast.literal_eval(word.value) for word in call.keywords}
    ordinate.analyse("-tea.csv", **given).write("again")
    assert (tea.parent / "again" / "plan.toml").read_text() == plan
    assert "-it's $x" in plan


def test_a_label_stands_where_it_was_put():
    study = ordinate.analyse(datasets.path("housetasks"), resamples=0, label_at="Holidays=40,-25")
    axes = study.plot()
    axes.figure.canvas.draw()
    box = next(text for text in axes.texts if text.get_text() == "Holidays").get_window_extent()
    marker = axes.transData.transform(study.model.rows_.principal.loc["Holidays"])
    assert (box.get_points().mean(axis=0) - marker) * 72 / axes.figure.dpi == pytest.approx([40, -25], abs=2)


def test_new_rows_are_drawn_and_written_where_project_puts_them(tmp_path):
    chores = datasets.load("housetasks")
    chores[10:].to_csv(tmp_path / "new.csv")
    study = ordinate.analyse(chores[:10], resamples=0, new_rows=tmp_path / "new.csv")
    study.write(tmp_path / "results")
    expected = study.model.transform(chores[10:])
    written = pd.read_csv(tmp_path / "results" / "new_rows.csv", index_col=0)
    np.testing.assert_allclose(written[["dim1", "dim2"]], expected, atol=1e-6)
    assert "Holidays" in (tmp_path / "results" / "map.svg").read_text()
