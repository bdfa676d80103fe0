"""Whole jobs in the window, in a real browser. What they download is held to the command's results."""

import io
import re
import shlex
import zipfile
from contextlib import chdir
from uuid import uuid4

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from click.testing import CliRunner
from example_surveys import write_examples
from playwright.sync_api import expect
from pptx import Presentation
from questionnaires import AGREE, ITEMS, ratings, worded
from running_app import running_app

from ordinate import OrdinateWarning, datasets
from ordinate.cli.commands import app

HANG = 600_000
"""Every wait is for a condition. This limit, in milliseconds, only ends a test that would never end."""
expect.set_options(timeout=HANG)


def plan_beside(path, resamples):
    (plan := path.with_suffix(".toml")).write_text(f"version = 1\nresamples = {resamples}\n")
    return plan


class Window:
    """The app's page, and what a user does there."""

    def __init__(self, page):
        self.page, self.report = page, page.frame_locator("#stage iframe:not(.loading)")

    def settle(self):
        """Wait until the server has done all that was asked, and the page shows it."""
        self.page.wait_for_selector("body:not([aria-busy=true]):not(:has(.loading))")

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()
        self.settle()

    def give(self, slot, *paths):
        self.page.set_input_files(f"#file-{slot}", paths)
        self.settle()

    def open(self, path, resamples=0):
        """Open a table with a plan that spares most of the resampling."""
        self.give("table", path, plan_beside(path, resamples))

    def choose(self, label, option):
        self.page.get_by_label(label, exact=True).select_option(label=option)
        self.settle()

    def enter(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)
        self.page.keyboard.press("Enter")
        self.settle()

    def download(self, name):
        self.press("Hand on")
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=re.compile(f"^{name}")).click()
        return download.value.path().read_bytes()

    def everything(self):
        with zipfile.ZipFile(io.BytesIO(self.download("Everything"))) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def recipe(self, kind="command"):
        self.press("Hand on")
        return self.page.inner_text(f"#{kind}")

    def label(self, text):
        return self.report.locator("figure").first.locator("svg text", has_text=text).last


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """One app serves all the jobs, each of which opens its own table."""
    with running_app(tmp_path_factory.mktemp("app")) as (_, address):
        yield address


@pytest.fixture(scope="module")
def tab(browser, address):
    """A page of the least width, and its faults. The jobs share it, as a new one is slow to open."""
    page, faults = browser.new_page(viewport={"width": 1024, "height": 720}, reduced_motion="reduce"), []
    page.set_default_timeout(HANG)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith((address, "blob:")) or faults.append(request.url))
    return page, faults


@pytest.fixture
def window(tab, address):
    """The first screen, newly loaded. Afterwards, no script may have failed and nothing else been asked for."""
    page, faults = tab
    faults.clear()
    page.goto(f"{address}?{uuid4()}#step=open")
    (window := Window(page)).settle()
    yield window
    assert page.evaluate("document.documentElement.scrollWidth") <= 1024
    assert not faults


def table(content):
    return pd.read_csv(io.BytesIO(content), index_col=0)


def assert_the_command_agrees(window, folder):
    """Run the command that the window shows, and compare every table, the plan and the picture to the byte."""
    with chdir(folder):
        assert CliRunner().invoke(app, shlex.split(window.recipe())[1:]).exit_code == 0
    downloaded = window.everything()
    compared = [name for name in downloaded if name.endswith((".csv", ".toml", ".svg"))]
    assert {"rows.csv", "plan.toml", "map.svg"} <= {*compared}
    assert [name for name in compared if downloaded[name] != (folder / "results" / name).read_bytes()] == []
    return downloaded


def test_a_tracker_goes_from_two_spss_files_to_slides(window, tmp_path):
    write_examples(tmp_path)
    window.open(tmp_path / "spring.sav", resamples=199)
    expect(window.page.get_by_label("Questions")).to_contain_text("looks like a sampling weight")
    window.press("Weight the rows by it")
    window.press("Open")
    window.give("waves", tmp_path / "autumn.sav")
    window.press("Explore")
    expect(window.report.locator("#moves")).to_contain_text("'Erica' moved")
    assert "moves.csv" in assert_the_command_agrees(window, tmp_path)
    slides = Presentation(io.BytesIO(window.download("Slides"))).slides
    texts = [shape.text_frame.text for slide in slides for shape in slide.shapes if shape.has_text_frame]
    assert any("Erica" in text and "moved" in text for text in texts)


def test_ratings_are_edited_filtered_and_cut_into_named_segments(window, tmp_path):
    survey = worded(ratings()).assign(region=["north", "south", "east", "west"] * 100, pet=["cat", "dog"] * 200)
    survey.to_csv(tmp_path / "survey.csv", index=False)
    window.open(tmp_path / "survey.csv", resamples=19)
    window.press("Check")
    window.choose("Role of region", "Supplementary")
    window.choose("Role of pet", "Left out")
    window.press("Answers of a1")
    window.page.get_by_label("Strongly agree becomes").fill("Agree")
    window.page.get_by_label("Set aside Neither").check()
    window.page.get_by_label("Disagree becomes", exact=True).fill("A slip")
    window.press("Apply")
    window.press("Answers of a1")
    expect(window.page.get_by_label("Set aside Neither")).to_be_checked()
    expect(slip := window.page.get_by_label("Disagree becomes", exact=True)).to_have_value("A slip")
    slip.clear()
    window.press("Apply")
    window.page.get_by_label("Keep rows where").first.fill("region")
    window.choose("Condition", "is not")
    window.enter("Value", "west")
    window.press("See the map")
    window.choose("Segments", "2")
    expect(window.report.get_by_role("button", name="Segments")).to_have_attribute("aria-pressed", "true")
    window.enter("Name of segment 1", "Keen")
    expect(window.label("Keen")).to_be_visible()

    downloaded = assert_the_command_agrees(window, tmp_path)
    rows, answers = table(downloaded["rows.csv"]), downloaded["columns.csv"].decode()
    assert (len(rows), set(rows["segment"])) == (300, {"Keen", "Segment 2"})
    assert [word for word in AGREE if f"a5,{word}," in answers] == ["Agree", "Disagree", "Strongly disagree"]
    assert "pet" not in answers

    (tmp_path / "back.sav").write_bytes(window.download("SPSS file"))
    back = pyreadstat.read_sav(tmp_path / "back.sav")[0]
    assert (len(back), back["segment"].count()) == (400, 300)
    with chdir(tmp_path), pytest.warns(OrdinateWarning, match="300 of 400 rows"):
        exec(window.recipe("python"), {})
    assert (tmp_path / "results" / "rows.csv").read_bytes() == downloaded["rows.csv"]


def test_a_saved_plan_repeats_the_study_and_new_rows_are_placed(window, tmp_path):
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 4)) @ np.tri(4), columns=[*"wxyz"])
    for name, rows in {"first": numbers[:60], "later": numbers[60:]}.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    window.open(tmp_path / "first.csv")
    window.enter("Supplementary", "z")
    (tmp_path / "plan.toml").write_bytes(window.download("Plan"))
    window.give("new_rows", tmp_path / "later.csv")
    placed = table(window.download("Download their places"))
    (tmp_path / "model.npz").write_bytes(window.download("Model"))
    with chdir(tmp_path):
        printed = CliRunner().invoke(app, ["project", "model.npz", "later.csv"]).stdout_bytes
    pd.testing.assert_frame_equal(placed, table(printed))

    window.press("Open")
    window.give("table", tmp_path / "later.csv", tmp_path / "plan.toml")
    assert "later.csv --analysis pca" in window.recipe()
    assert "--supplementary z" in window.recipe()


def test_metadata_explains_a_community_in_any_analysis(window, tmp_path):
    for name in ("dune", "dune_sites"):
        (tmp_path / f"{name}.csv").write_bytes(datasets.path(name).read_bytes())
    window.open(tmp_path / "dune.csv", resamples=99)
    window.press("Open")
    window.give("metadata", tmp_path / "dune_sites.csv")
    window.press("Explore")
    window.page.get_by_label("Analysis", exact=True).select_option("dbrda")
    window.settle()
    window.enter("Constraints", "Management")
    expect(window.report.locator("#finding")).to_contain_text("Management")
    assert 'analysis = "dbrda"' in assert_the_command_agrees(window, tmp_path)["plan.toml"].decode()


def test_a_table_and_its_metadata_may_be_dropped_together(window, tmp_path):
    for name in ("dune", "dune_sites"):
        (tmp_path / f"{name}.csv").write_bytes(datasets.path(name).read_bytes())
    window.give("table", tmp_path / "dune.csv", tmp_path / "dune_sites.csv", plan_beside(tmp_path / "dune.csv", 0))
    window.press("'dune_sites.csv' describes the rows of 'dune.csv'")
    assert "--metadata dune_sites.csv" in window.recipe()
    assert 'analysis = "ca"' in assert_the_command_agrees(window, tmp_path)["plan.toml"].decode()


def test_a_dragged_label_stays_through_a_reload_and_in_exports_until_it_is_undone(window):
    window.press("Who does which chore?")
    before, picture = window.label("Holidays").bounding_box(), window.download("Drawing")
    window.press("Explore")
    x, y = before["x"] + before["width"] / 2, before["y"] + before["height"] / 2
    window.page.mouse.move(x, y)
    window.page.mouse.down()
    window.page.mouse.move(x + 90, y - 30, steps=3)
    window.page.mouse.up()
    window.settle()
    window.page.reload()
    window.settle()
    after = window.label("Holidays").bounding_box()
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((90, -30), abs=3)
    assert window.download("Drawing") != picture
    window.page.keyboard.press("Control+z")
    window.settle()
    assert window.download("Drawing") == picture
    window.press("Redo")
    assert "--label-at Holidays=" in window.recipe()


def test_bad_input_is_told_in_place_and_the_earlier_result_stays(window, tmp_path):
    window.press("Three kinds of wine")
    expect(window.page.get_by_label("Analysis", exact=True)).to_contain_text("Chosen for you: NCA")
    window.enter("Colour by", "cultivra")
    expect(window.page.get_by_role("alert")).to_contain_text("'cultivar'")
    expect(window.label("Barolo")).to_be_visible()
    # The page is redrawn while a field has the focus, and what was typed there must still count.
    window.page.get_by_label("Axes to keep").fill("3")
    window.page.get_by_role("button", name="Go back to it").dispatch_event("click")
    window.settle()
    expect(window.page.get_by_role("alert")).to_have_count(0)
    window.page.keyboard.press("Enter")
    window.settle()

    (tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 cut short")
    window.press("Open")
    window.give("table", tmp_path / "broken.xlsx")
    expect(window.page.get_by_role("alert")).to_contain_text("'broken.xlsx'")
    window.press("Undo")
    assert "wine.csv --label cultivar -n 3" in window.recipe()


def test_long_tests_can_be_cancelled_and_a_newer_choice_overtakes_them(window, tmp_path):
    worded(ratings()).to_csv(tmp_path / "survey.csv", index=False)
    window.open(tmp_path / "survey.csv")
    page, resamples = window.page, window.page.get_by_label("Resamples")
    page.get_by_text("Tests and regions").click()
    resamples.fill("900000")
    resamples.press("Enter")
    expect(window.report.locator(".trust")).to_contain_text("not finished")
    expect(page.locator("#busy progress")).to_be_visible()
    window.press("Cancel")
    expect(resamples).to_have_value("0")
    resamples.fill("800000")
    resamples.press("Enter")
    expect(window.report.locator(".trust")).to_contain_text("not finished")
    window.enter("Resamples", "19")
    assert "--resamples 19 " in window.recipe()


def test_a_doubt_about_the_tests_has_buttons_too(window, tmp_path):
    counts = np.random.default_rng(0).negative_binomial(0.3, 0.02, (25, 30))
    pd.DataFrame(counts).add_prefix("species ").to_csv(tmp_path / "plots.csv", index=False)
    window.give("table", tmp_path / "plots.csv")
    window.page.get_by_text("Tests and regions").click()
    window.enter("Resamples", "49")
    window.page.get_by_label("Questions").get_by_role("button").first.click()
    window.settle()
    assert "--units rows" in window.recipe()


def test_two_thousand_columns_are_paged_searched_and_given_roles(window, tmp_path):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 2000)).round(2)).add_prefix("gene ")
    wide.to_csv(tmp_path / "wide.csv", index=False)
    window.open(tmp_path / "wide.csv")
    window.press("Check")
    window.press("Next")
    expect(window.page.locator(".pages")).to_contain_text("Page 2 of 50")
    window.page.get_by_label("Find a column").press_sequentially("gene 1999")
    expect(window.page.locator(".columns tbody tr")).to_have_count(1)
    window.choose("Role of gene 1999", "Left out")
    assert "--exclude 'gene 1999'" in window.recipe()


def test_a_job_can_be_done_by_keyboard_alone(window):
    def reach(element, key="Tab"):
        for _ in range(60):
            window.page.keyboard.press(key)
            if window.page.evaluate("document.activeElement.id") == element:
                return
        pytest.fail(f"Tab never reaches {element}.")

    for element, key in [("example-chores", "Enter"), ("option-segments", "3"), ("step-hand_on", "Enter")]:
        reach(element, "Shift+Tab" if element == "step-hand_on" else "Tab")
        window.page.keyboard.press(key)
        window.settle()
        assert element == "example-chores" or window.page.evaluate("document.activeElement.id") == element
    reach("download-plan-toml")
    with window.page.expect_download() as download:
        window.page.keyboard.press("Enter")
    assert "segments = 3" in download.value.path().read_text()


def test_the_users_text_stays_text(window, tmp_path):
    names = ["<img src=x onerror=alert(1)>", '"><b>bold', "{{ 7 * 7 }}", "</script><b>x", "it's; $(ls)"]
    survey = worded(ratings(), [f"<b>{word}" for word in AGREE]).rename(columns=dict(zip(ITEMS, names, strict=True)))
    survey.to_csv(tmp_path / "it's $(ls) &amp;.csv", index=False)
    window.open(tmp_path / "it's $(ls) &amp;.csv")
    window.press("Check")
    window.page.get_by_label("Find a column").fill("<")
    window.settle()
    window.choose(f"Role of {names[0]}", "Supplementary")
    window.press(f"Answers of {names[1]}")
    for text in (names[0], names[1], "<b>Agree"):
        expect(window.page.locator(".columns")).to_contain_text(text)
    assert window.page.locator(".columns :is(b, img)").count() == 0
    assert_the_command_agrees(window, tmp_path)
