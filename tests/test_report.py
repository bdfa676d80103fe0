"""The report: what the file holds, and what it does in a browser."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect, sync_playwright

import ordinate
from ordinate import CA, FAMD, MCA, OrdinateWarning, SupervisedPCA, datasets
from ordinate.show.summary import Section

HEADING = "How well the map tells the classes apart"
CHORES = datasets.load("housetasks")
FLOWERS = datasets.load("iris").rename(lambda row: f"Patient{row}")
SPECIES = FLOWERS.pop("Species")
AWKWARD = ["</script><b>x", "$$x$$", "@dim1 $x", "<!-- {{ 1 }}", "<img src=x>"]
FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@pytest.fixture
def written(tmp_path):
    def write(model, *args, **options):
        ordinate.report(model, tmp_path / "report.html", *args, **options)
        return (tmp_path / "report.html").read_text("utf-8")

    return write


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("The browser tests need `chromium` on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def opened(browser, written, tmp_path):
    """Opens a report, and afterwards checks that it raised no error and asked for no other file."""
    page, faults, address = browser.new_page(viewport={"width": 1200, "height": 1600}), [], (tmp_path / "report.html")
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith((address.as_uri(), "data:")) or faults.append(sent.url))

    def open_report(model, *args, **options):
        written(model, *args, **options)
        page.goto(address.as_uri())
        page.wait_for_selector("#map[aria-busy=false]" if model.n_components_ else "h1")
        return page

    yield open_report
    page.close()
    assert not faults


def on_screen(page, series=0):
    """Where bokeh has put a series's markers, in the page's pixels."""
    script = """(series) => {
        const { glyph } = explorer.view.views.get_one(explorer.series[series].renderer);
        const corner = explorer.view.canvas_view.el.getBoundingClientRect();
        return [...glyph.sx].map((x, at) => [corner.x + x, corner.y + glyph.sy[at]]);
    }"""
    page.evaluate("() => new Promise((done) => setTimeout(() => requestAnimationFrame(done), 150))")
    return np.array(page.evaluate(script, series))


def assert_drawn_at(pixels, coordinates):
    """Up to a shift, and one scale for both axes."""
    pixels, coordinates = (pixels - pixels.mean(axis=0)) * (1, -1), coordinates - coordinates.mean(axis=0)
    assert_allclose(pixels, coordinates * pixels.std() / coordinates.std(), atol=1)


def shown_labels(page):
    return page.evaluate("() => explorer.named('labels').data.text")


def test_switching_axes_moves_the_points(opened):
    ca = CA(3).fit(CHORES)
    page = opened(ca, regions=ordinate.bootstrap(ca, CHORES, n_resamples=20, random_state=0))
    assert_drawn_at(on_screen(page), ca.rows_.coordinates[:, :2])
    assert set(shown_labels(page)) == {*CHORES.index, *CHORES.columns}
    page.select_option("#axes", "2 and 3")
    assert_drawn_at(on_screen(page), ca.rows_.coordinates[:, 1:])
    assert page.evaluate("() => explorer.named('y').axis_label") == "Dimension 3 (11.4% of inertia)"
    assert page.evaluate("() => explorer.named('areas').data.xs.length") == 17


def test_search_zoom_legend_and_sorting(opened):
    page = opened(CA().fit(CHORES))
    page.fill("#search", "DI")
    expect(page.locator("#matches")).to_have_text("2 found")
    assert set(shown_labels(page)) == {"Dinner", "Dishes"}
    page.fill("#search", "")

    page.get_by_label("Rows").uncheck()
    assert set(shown_labels(page)) == set(CHORES.columns)
    page.get_by_label("Rows").check()

    before = on_screen(page)
    page.mouse.move(*before[0])
    page.keyboard.down("Control")
    page.mouse.wheel(0, -300)
    page.wait_for_function("() => !explorer.named('labels').data.text.includes('Repairs')")
    assert np.ptp(on_screen(page)[:, 0]) > 1.2 * np.ptp(before[:, 0])

    table = page.locator("section", has=page.get_by_role("heading", name="Rows")).locator("table")
    table.get_by_text("dim1", exact=True).click()
    order = CA().fit(CHORES).rows_.principal["dim1"].sort_values(ascending=False).index
    assert table.locator("tbody th").all_text_contents() == list(order)


def test_labels_show_as_typed(opened):
    table = CHORES.iloc[[0, 4, 8, 10, 12]].set_axis(AWKWARD)
    page = opened(CA().fit(table), table, pd.Series(AWKWARD, name=AWKWARD[0]), notices=AWKWARD)
    assert set(shown_labels(page)) >= set(AWKWARD)
    for place in ("#legend", ".notices", "body"):
        assert all(label in page.inner_text(place) for label in AWKWARD)
    for series, label in enumerate(sorted(AWKWARD)):
        page.mouse.move(*on_screen(page, series)[0])
        expect(page.locator(".bk-tooltip-row-value").get_by_text(label, exact=True)).to_be_visible()
        expect(page.locator(".bk-tooltip-row-label").get_by_text(label)).to_be_visible()
    assert page.locator("b").all_text_contents() == [AWKWARD[0]]
    assert page.locator("img").count() == 1


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (SupervisedPCA(), SPECIES),
        (SupervisedPCA(1), SPECIES),
        (FAMD(), FLOWERS["Sepal.Width"].where(SPECIES != "setosa")),
    ],
)
def test_individuals_and_arrows_are_drawn(opened, model, y):
    page = opened(model.fit(FLOWERS, SPECIES), FLOWERS, y)
    kinds = page.evaluate("() => explorer.series.map((own) => own.kind)")
    assert sum(len(on_screen(page, at)) for at, kind in enumerate(kinds) if kind == "individuals") == 150
    assert np.isfinite(on_screen(page, kinds.index("variables"))).all()
    assert "Sepal.Width" in shown_labels(page)


def test_no_axes_gives_a_page_that_says_so(opened):
    with pytest.warns(OrdinateWarning, match="no axis exists"):
        ca = CA().fit(np.outer([1, 2, 3], [1, 2, 3]))
    assert "no association at all" in opened(ca).inner_text("body")


def test_individuals_are_named_only_on_request(written):
    model, notice = FAMD().fit(FLOWERS), "Row 'Patient7' isn't like 'Sepal.Width'."
    page = written(model, FLOWERS, FLOWERS.index, notices=[notice])
    assert "Patient" not in page
    assert "Row (a row) isn&#x27;t like &#x27;Sepal.Width&#x27;." in page
    assert len(set(re.findall(r"Patient\d+", written(model, FLOWERS, row_labels=True)))) == 150


@pytest.mark.parametrize("axes", [1, 2])
def test_the_page_does_not_keep_the_order_of_the_rows(written, axes):
    def columns(X, y):
        data = json.loads(re.search(r'id="map-data">(.*?)</script>', written(model, X, y))[1])
        return re.findall(r'"bytes", "data": "(.*?)"', json.dumps(data))

    survey = datasets.load("wg93")
    model, shuffled = MCA(axes).fit(survey[["A", "B"]]), survey.sample(frac=1, random_state=0)
    assert columns(survey, survey["sex"]) == columns(shuffled, shuffled["sex"]) != []


def test_every_notice_and_section_is_shown_once(written):
    with pytest.warns(OrdinateWarning, match="no counts"):
        ca = CA().fit(CHORES.assign(Nobody=0))
    page = written(ca, notices=["Read from a file.", *ca.notices_], sections=[Section("Extra", ("A sentence.",))])
    for text in (
        "Left out for having no counts",
        "Read from a file.",
        "A sentence.",
        "Wife (44%) on the negative side",
    ):
        assert page.count(text) == 1


def test_held_out_accuracy_is_shown_once_and_only_for_the_classes(written):
    model = SupervisedPCA().fit(FLOWERS, SPECIES)
    assert "Held-out accuracy is 9" in written(model, FLOWERS, SPECIES)
    assert (
        written(model, FLOWERS, SPECIES, sections=[Section(HEADING, ("Given.",), is_verdict=True)]).count(HEADING) == 1
    )
    assert HEADING not in written(model, FLOWERS, FLOWERS["Sepal.Width"])


def test_a_failed_write_leaves_the_earlier_file(written, tmp_path, monkeypatch):
    def fill_disk(path, text, encoding):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    earlier = written(CA().fit(CHORES))
    monkeypatch.setattr(Path, "write_text", fill_disk)
    with pytest.raises(OSError, match="No space"):
        written(CA(1).fit(CHORES))
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [earlier]
