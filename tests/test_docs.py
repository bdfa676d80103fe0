"""Every example in the manual and in the docstrings runs, and every link leads somewhere."""

import doctest
import importlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest
from example_surveys import write_examples
from test_cli import invoke

import ordinate

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCE = Path(ordinate.__file__).parent
WITH_EXAMPLES = [path for path in sorted(SOURCE.rglob("*.py")) if ">>>" in path.read_text(encoding="utf-8")]
matplotlib.use("agg")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
        plt.close("all")


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.name)
def test_docstring_examples(path):
    module = importlib.import_module(".".join(["ordinate", *path.relative_to(SOURCE).with_suffix("").parts]))
    result = doctest.testmod(module)
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
def test_the_four_jobs_of_the_survey_guide(tmp_path, monkeypatch):
    """Each command runs, or asks as the page says, and each sentence that the page quotes is in what it prints."""
    monkeypatch.chdir(tmp_path)
    write_examples(tmp_path)
    runs = [run for block in blocks(ROOT / "docs" / "survey.md", "console") for run in block.split("$ ordinate ")[1:]]
    assert len(runs) >= 8
    for run in runs:
        command, *quotes = run.replace("\\\n", "").splitlines()
        result = invoke(*shlex.split(command))
        printed = " ".join(result.output.split())
        assert result.exit_code == (2 if quotes and quotes[0].startswith("Error") else 0), printed
        assert [quote for quote in quotes if " ".join(quote.strip(". ").split()) not in printed] == []


def shown_commands():
    """The manual's commands that read one of the example files, which need no file of the reader's own."""
    lines = (
        line
        for page in PAGES
        for kind in ("sh", "console")
        for block in blocks(page, kind)
        for line in block.splitlines()
    )
    return [line.removeprefix("$ ") for line in lines if re.match(r"(\$ )?ordinate .* src/", line)]


@pytest.mark.parametrize("command", shown_commands())
def test_commands(command, tmp_path):
    words = [str(ROOT / word) if word.startswith("src/") else word for word in shlex.split(command)]
    done = subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "What makes each axis" in done.stdout
