"""Every example in the manual and in the docstrings runs and gives what is quoted, and every link leads somewhere."""

import doctest
import html
import importlib
import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import options_page
import pytest
from commands import invoke
from example_surveys import write_examples

import ordinate

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LINKING = [*PAGES, ROOT / "CHANGELOG.md"]
SOURCE = Path(ordinate.__file__).parent
WITH_EXAMPLES = [path for path in sorted(SOURCE.rglob("*.py")) if ">>>" in path.read_text(encoding="utf-8")]
EXAMPLE = re.compile(
    r"^```(?P<language>\w*)\n(?P<code>.*?)^```|(?P<finding>(?:^> [^\n]*\n)+)", re.DOTALL | re.MULTILINE
)
# Only these lines are not run: those that install ordinate and its examples, the app, and work on a Dask cluster.
PASSED_OVER = re.compile(
    r"make (demo|test)\b|python -m venv |pip install |python scripts/example_surveys\.py "
    r"|ordinate app\b|ordinate .* --scheduler "
)
matplotlib.use("agg")


def read(page):
    return page.read_text(encoding="utf-8")


def absent(quote, text):
    """The parts of a quotation, between its ellipses, that the text lacks. Line breaks and padding do not count."""
    parts = (" ".join(part.split()) for part in quote.split("..."))
    return [part for part in parts if part not in " ".join(text.split())]


class Reader:
    """Follows a page from top to bottom, in the folder of examples."""

    def __init__(self):
        self.names, self.out = {"__name__": "example"}, None

    def python(self, code):
        exec(code, self.names)
        plt.close("all")

    def sh(self, code):
        for command in code.splitlines():
            self.run(command)

    def console(self, code):
        opening, *runs = re.split(r"^\$ ", code, flags=re.MULTILINE)
        assert not opening
        for run in runs:
            self.run(*run.splitlines())

    def run(self, command, *quotes):
        if PASSED_OVER.match(command):
            assert not quotes
            return
        program, *arguments = shlex.split(command.partition(" > ")[0], comments=True)
        assert program == "ordinate"
        result = invoke(*arguments)
        assert result.exit_code == (2 if quotes and quotes[0].startswith("Error") else 0), result.output
        assert [part for quote in quotes for part in absent(quote, result.output)] == []
        if "--out" in arguments:
            self.out = Path(arguments[arguments.index("--out") + 1])

    def finding(self, quotation):
        """A block quotation is from the report that was last written."""
        report = html.unescape(re.sub(r"<[^>]+>", " ", read(self.out / "report.html")))
        assert absent(re.sub(r"^> ", "", quotation, flags=re.MULTILINE), report) == []


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    write_examples(folder := tmp_path_factory.mktemp("examples"))
    shutil.copytree(SOURCE / "datasets", folder / "src" / "ordinate" / "datasets")
    return folder


@pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(read(page))], ids=lambda page: page.name)
def test_examples(page, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "examples"))
    reader = Reader()
    for example in EXAMPLE.finditer(read(page)):
        getattr(reader, example["language"] or "finding")(example["code"] or example["finding"])


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.name)
def test_docstring_examples(path):
    module = importlib.import_module(".".join(["ordinate", *path.relative_to(SOURCE).with_suffix("").parts]))
    result = doctest.testmod(module)
    assert result.attempted
    assert not result.failed


def links(page):
    """Each link's file and its anchor, which may be empty."""
    targets = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", EXAMPLE.sub("", read(page)))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in targets]


def anchors(page):
    """The anchors that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", EXAMPLE.sub("", read(page)), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", LINKING, ids=lambda page: page.name)
def test_links(page):
    broken = [
        (file, anchor) for file, anchor in links(page) if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_page_and_picture_is_linked():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert [file.name for file in ROOT.glob("docs/**/*.*") if file.resolve() not in linked] == []


def test_the_page_of_options_is_current():
    assert read(options_page.PAGE) == options_page.page(), "Run python scripts/options_page.py."
