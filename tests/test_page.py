"""The report in a browser, judged by what a reader sees: ticks, labels, tooltips, captions and pixels."""

import io
import re
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

import ordinate
from ordinate import CA, FAMD, MCA, SupervisedPCA, datasets
from ordinate.show.draw.styles import DOUBTED_INK

expect.set_options(timeout=600_000)
CHORES, TEA = datasets.load("housetasks"), datasets.load("tea").iloc[:, :20]
FLOWERS = datasets.load("iris")
SPECIES = FLOWERS.pop("Species")
AWKWARD = ["</script><b>x", "$$x$$", "&amp; $x", "<!-- {{ 1 }}", "<img src=x>"]
DEVICES = {
    "desktop": {"viewport": {"width": 1100, "height": 1100}},
    "phone": {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True},
    "mail": {"viewport": {"width": 800, "height": 600}, "java_script_enabled": False},
}


@pytest.fixture(scope="module")
def tea(tmp_path_factory):
    mca, path = MCA(5, supplementary_columns=["sex", "SPC"]).fit(TEA), tmp_path_factory.mktemp("tea") / "report.html"
    ordinate.report(mca, path, TEA, regions=ordinate.bootstrap(mca, TEA, n_resamples=19), title="Tea drinkers")
    return path, pd.concat([mca.columns_.principal, mca.supplementary_columns_.principal])


@pytest.fixture
def written(tmp_path, blank_pictures):
    def write(model, *args, **options):
        ordinate.report(model, tmp_path / "report.html", *args, **options)
        return tmp_path / "report.html"

    return write


@pytest.fixture(scope="module")
def tabs():
    """One for each device, as a new one is slow to open."""
    return {}, []


@pytest.fixture
def opened(browser, tabs):
    """Opens a report, and afterwards checks that it raised no error and asked for no other file."""
    pages, faults = tabs

    def open_report(path, device="desktop"):
        if device not in pages:
            page = pages[device] = browser.new_page(**DEVICES[device])
            page.set_default_timeout(600_000)  # A slow machine must not fail a test.
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("pageerror", faults.append)
            page.on("request", lambda sent: re.match("file:.*/report.html$|data:", sent.url) or faults.append(sent.url))
        page = pages[device]
        page.emulate_media(media="screen")
        page.set_viewport_size(DEVICES[device]["viewport"])
        page.goto(path.as_uri())
        return page

    faults.clear()
    yield open_report
    assert not faults


def seen(page, selector):
    """The text, middle and size of each such element, once the map is drawn."""
    script = """async (selector) => {
        await new Promise(requestAnimationFrame);
        return [...document.querySelectorAll(selector)].map((element) => {
            const { x, y, width, height } = element.getBoundingClientRect();
            return [element.textContent, x + width / 2, y + height / 2, width, height];
        });
    }"""
    return pd.DataFrame(page.evaluate(script, selector), columns=["text", "x", "y", "width", "height"])


def rulers(page):
    """For each axis, the pixels to a unit and the pixel of zero, read from its ticks."""
    ticks = {axis: seen(page, f"#map .tick-{axis}") for axis in "xy"}
    values = {axis: ticks[axis]["text"].str.replace("\N{MINUS SIGN}", "-").astype(float) for axis in "xy"}
    return np.array([np.polyfit(values[axis], ticks[axis][axis], 1) for axis in "xy"]).T


def pixels(page, coordinates):
    units, zero = rulers(page)
    return np.asarray(coordinates) * units + zero


def unit(page):
    across, down = rulers(page)[0]
    assert across == pytest.approx(-down, rel=0.01)
    return across


def labels(page):
    return set(seen(page, "#map .label")["text"])


def tooltip(page):
    (text,) = page.evaluate(
        "[...document.querySelectorAll('[role=tooltip]')].map((tip) => tip.innerText).filter(Boolean)"
    )
    return text.splitlines()


def is_within(inner, outer):
    return all(
        (abs(inner[middle] - outer[middle].item()) <= (outer[size].item() - inner[size]) / 2 + 1).all()
        for middle, size in (("x", "width"), ("y", "height"))
    )


def test_hover_shows_the_nearest_point_and_labels_are_apart(opened, tea):
    path, places = tea
    page = opened(path)
    for (variable, category), pixel in zip(places.index, pixels(page, places[["dim1", "dim2"]]), strict=True):
        page.mouse.move(*pixel)
        assert tooltip(page)[0] == f"{variable}: {category}"
    assert float(tooltip(page)[2].split()[2].strip(",").replace("\N{MINUS SIGN}", "-")) == pytest.approx(
        places["dim1"].iloc[-1], rel=0.01
    )
    shown = seen(page, "#map .label")
    for one, other in combinations(shown.itertuples(), 2):
        assert abs(one.x - other.x) >= (one.width + other.width) / 2 or abs(one.y - other.y) >= one.height - 1
    expect(page.locator("#map .caption")).to_contain_text(f"Labelled: {len(shown)} of 54 points.")


def test_search_brings_a_hidden_point_into_view_with_its_region_alone(opened, tea):
    path, places = tea
    page = opened(path)
    assert 3 <= page.locator("#map .region").count() <= 8
    page.locator("#map").get_by_label("home").uncheck()
    page.locator("#map .frame").focus()
    for key in ["+", "+", "+", "ArrowUp", "ArrowUp", "ArrowUp"]:
        page.keyboard.press(key)
    expect(page.locator("#map .caption")).to_contain_text("beyond the frame")
    page.get_by_role("searchbox").fill("HOME")
    expect(page.locator("#map .matches")).to_have_text("1 found")
    assert "home" in labels(page)
    for shape in (seen(page, "#map .ring"), seen(page, "#map .region")):
        assert is_within(shape, seen(page, "#map .frame"))
        assert shape[["x", "y"]].to_numpy() == pytest.approx(
            pixels(page, places.loc[[("home", "home")]].iloc[:, :2]), abs=1
        )
    page.get_by_role("searchbox").fill("")
    assert "home" not in labels(page)
    page.set_viewport_size({"width": 1200, "height": 600})
    page.get_by_role("searchbox").fill("p_unknown")
    assert 0 < seen(page, "#map .ring")["y"].item() < 600


def test_units_stay_equal_after_a_box_zoom_a_wheel_and_a_resize(opened, tea):
    page = opened(tea[0])
    before, named, (start, end) = unit(page), labels(page), pixels(page, [[-0.6, 0.1], [0.6, -0.1]])
    page.keyboard.down("Shift")
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()
    page.keyboard.up("Shift")
    assert (zoomed := unit(page)) > 3 * before
    assert labels(page) - named
    page.keyboard.down("Control")
    page.mouse.wheel(0, 100)
    page.keyboard.up("Control")
    assert unit(page) < zoomed
    page.locator("#map").get_by_role("button", name="Reset").click()
    for width, height in ((390, 844), (844, 390), (1100, 1100)):
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("() => new Promise(requestAnimationFrame)")  # In which the page learns of its size.
        assert unit(page) > 0
        assert "tea shop" in labels(page)
    assert unit(page) == pytest.approx(before, rel=0.01)


def test_after_back_the_controls_and_the_map_agree(opened, tea):
    path, places = tea
    page = opened(path)
    page.locator("#map select").select_option("3 and 4")
    page.mouse.move(*pixels(page, places.loc[("How", "other"), ["dim3", "dim4"]]))
    assert tooltip(page)[0] == "How: other"
    page.locator("#map").get_by_label("where").uncheck()
    page.get_by_role("searchbox").fill("milk")
    page.goto("about:blank")
    page.go_back()
    titles = seen(page, "#map .title")["text"]
    assert " and ".join(title.split()[1] for title in titles) == page.locator("#map select").input_value()
    assert ("tea shop" in labels(page)) == page.locator("#map").get_by_label("where").is_checked()
    assert page.locator("#map .ring").count() == bool(page.get_by_role("searchbox").input_value())


def test_the_keyboard_zooms_moves_reads_and_sorts(opened, written):
    ca = CA().fit(CHORES)
    page = opened(written(ca))
    assert labels(page) == {*CHORES.index, *CHORES.columns}
    page.locator("#map .frame").focus()
    before = unit(page)
    page.keyboard.press("+")
    assert unit(page) == pytest.approx(1.5 * before, rel=0.01)
    origin = pixels(page, [0, 0])
    page.keyboard.press("ArrowRight")
    assert pixels(page, [0, 0])[0] < origin[0] - 30
    read = []
    for key in "n" * 17 + "p":
        page.keyboard.press(key)
        read.append(tooltip(page)[0])
    assert (set(read), read[-1]) == ({*CHORES.index, *CHORES.columns}, read[-3])

    table = page.locator("section", has=page.get_by_role("heading", name="Rows")).locator("table")
    table.get_by_text("position").first.press("Enter")
    assert table.locator("tbody th").all_text_contents() == list(ca.rows_.principal["dim1"].sort_values().index[::-1])


def test_on_a_phone(opened, written):
    ca = CA(3).fit(CHORES.rename(lambda chore: f"{chore} in a household of two adults and their children"))
    page = opened(written(ca), "phone")
    screen = pd.DataFrame({"x": [195], "y": 422, "width": 390, "height": 844})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for label in ca.rows_.principal["dim1"].agg(["idxmin", "idxmax"]):
        page.touchscreen.tap(*pixels(page, ca.rows_.principal.loc[label].iloc[:2]) + 4)
        assert tooltip(page)[0] == label
        assert is_within(seen(page, "#map .tip"), screen)

    fingers, before, (x, y) = page.context.new_cdp_session(page), unit(page), pixels(page, [0, 0])

    def swipe(*paths):
        for kind, step in (("touchStart", 0), *(("touchMove", step) for step in range(1, 6)), ("touchEnd", None)):
            points = [] if step is None else [{"x": x + dx * (1 + step), "y": y + dy * step} for dx, dy in paths]
            fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    swipe((-15, 0), (15, 0))
    assert (zoomed := unit(page)) > 1.5 * before
    swipe((0, -30))
    page.wait_for_function("() => scrollY > 50")
    assert unit(page) == pytest.approx(zoomed, rel=0.01)

    scroller = page.locator("section", has=page.get_by_role("heading", name="Rows")).locator(".scroller")
    name, number = (scroller.locator(f"tbody {cell}").first for cell in ("th", "td"))
    left = name.bounding_box()["x"], number.bounding_box()["x"]
    scroller.evaluate("(element) => element.scrollBy(200, 0)")
    assert (name.bounding_box()["x"], number.bounding_box()["x"]) == (left[0], left[1] - 200)
    assert name.bounding_box()["width"] < 160


def test_a_saved_or_printed_map_is_whole(opened, tea):
    page, files = opened(tea[0]), {}
    for button in ("Save SVG", "Save PNG"):
        with page.expect_download() as download:
            page.locator("#map").get_by_role("button", name=button).click()
        files[button] = Path(download.value.path()).read_bytes()
    picture = ElementTree.fromstring(files["Save SVG"])
    texts = [node.text for node in picture.findall(".//{*}text")]
    assert {"Tea drinkers", "Supplementary categories", "SPC", "tea shop"} <= set(texts)
    assert " ".join(texts).endswith(page.inner_text("#map .caption"))
    image = imread(io.BytesIO(files["Save PNG"]))
    assert (image.shape[1], image[..., :3].std() > 0.05) == (2 * int(picture.get("width")), True)

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A sheet of A4, within its margins.
    for part in ("h3", ".legend", ".caption", ".frame"):
        expect(page.locator(f"#map {part}")).to_be_visible()
    cells = seen(page, "tbody tr:first-child td")
    assert len(cells) > 2 * 5 * 3
    assert (cells["x"] + cells["width"] / 2).max() <= 700


def test_with_scripts_off_there_is_a_still_map(opened, tea):
    page = opened(tea[0], "mail")
    assert imread(io.BytesIO(page.locator("#map img").screenshot()))[..., :3].std() > 0.05
    expect(page.locator("#individuals img")).to_be_visible()
    expect(page.locator("#map .controls")).to_be_hidden()


def test_labels_show_as_typed(opened, written):
    table = CHORES.iloc[[0, 4, 8, 10, 12]].set_axis(AWKWARD)
    ca = CA().fit(table)
    page = opened(written(ca, table, pd.Series(AWKWARD, name=AWKWARD[0]), notices=AWKWARD, title=AWKWARD[4]))
    page.locator("#map .frame").scroll_into_view_if_needed()
    assert labels(page) >= set(AWKWARD)
    for place in (".legend", ".notices", "body"):
        assert all(label in page.inner_text(place) for label in AWKWARD)
    for label, pixel in zip(AWKWARD, pixels(page, ca.rows_.coordinates), strict=True):
        page.mouse.move(*pixel)
        assert tooltip(page)[:3:2] == [label, f"{AWKWARD[0]}: {label}"]
    assert (page.inner_text("h1"), page.locator("img").count()) == (AWKWARD[4], 0)


def test_the_caption_speaks_only_of_ellipses_that_are_drawn(opened, written):
    page = opened(written(SupervisedPCA().fit(FLOWERS, SPECIES), FLOWERS, SPECIES))
    assert labels(page) == {*SPECIES, *FLOWERS.columns}
    for name in SPECIES.unique():
        expect(page.locator(".caption")).to_contain_text("Ellipses")
        page.get_by_label(name).uncheck()
    expect(page.locator(".caption")).not_to_contain_text("Ellipses")
    assert labels(page) == set(FLOWERS.columns)


def test_one_axis_with_a_colour_scale(opened, written):
    page = opened(written(FAMD(1).fit(FLOWERS), FLOWERS, FLOWERS["Sepal.Width"].where(SPECIES != "setosa")))
    assert labels(page) == set(FLOWERS.columns)
    assert page.inner_text(".legend").split()[-5::4] == ["3.8", "2"]


def test_one_axis_has_room_for_long_labels(opened, written):
    answers = ["Smoking status: never smoked", "Smoking status: smokes every day"]
    table = pd.DataFrame([[30, 10, 5], [8, 20, 25]], answers, ["good", "fair", "poor"])
    assert labels(opened(written(ordinate.CA(1).fit(table)))) == {*answers, *table.columns}


def test_200000_points_are_drawn_in_a_small_file(opened, written):
    random = np.random.default_rng(0)
    y = random.integers(2, size=200_000)
    X = random.normal(size=(len(y), 3)) + 8 * y[:, None]
    model = ordinate.PCA().fit(X)
    page = opened(path := written(model, X, y))
    assert path.stat().st_size < 3_000_000
    places = pixels(page, [model.transform(X[y == group]).mean(axis=0) + 0.2 * np.array([-1, -1]) for group in (0, 1)])
    image = imread(io.BytesIO(page.screenshot()))
    blue, red = (image[int(down), int(across), :3] for across, down in places + np.array([0, 15]))
    assert (blue.argmax(), red.argmax(), max(blue.min(), red.min()) < 0.6) == (2, 0, True)
    page.mouse.move(*places[1] + np.array([0, 15]))
    assert tooltip(page)[:2] == ["An individual", "Individuals: 1"]


def test_a_trail_is_read_and_hidden_with_its_point(opened, tmp_path):
    counts = [[60, 30, 10, 20, 30, 50], [30, 50, 20, 30, 52, 20], [20, 20, 60, 21, 20, 60]]
    lines = pd.MultiIndex.from_product(
        [["Arno", "Brio", "Calla"], ["before", "after"], [*"xyz"]], names=["brand", "wave", "why"]
    )
    records = lines.to_frame(index=False).assign(n=np.ravel(counts))
    with pytest.warns(ordinate.OrdinateWarning):
        study = ordinate.analyse(records, rows="brand", columns="why", counts="n", by="wave", out=tmp_path / "out")
    page = opened(tmp_path / "out/report.html")
    expect(page.locator("#moves")).to_contain_text("'Arno' moved from 'before' to 'after'")
    assert [len(seen(page, f"#map .{role}")) for role in ("move", "step")] == [1, 2]
    page.mouse.move(*pixels(page, study.places.loc[1, ["dim1", "dim2"]].astype(float)))
    assert tooltip(page)[0] == "Arno: after"
    assert {"before", "after"} <= labels(page)
    page.get_by_role("checkbox", name="Arno").uncheck()
    assert not len(seen(page, "#map .move"))
    assert not {"Arno", "before", "after"} & labels(page)


def test_a_rare_point_at_the_edge_tells_where_it_lies(opened, written):
    table = pd.DataFrame(
        [[60, 50, 40, 1], [40, 60, 50, 2], [50, 40, 60, 0], [0, 1, 0, 3]], [*"abc", "odd"], [*"xyz", "rare"]
    )
    model = CA().fit(table)
    page = opened(written(model))
    assert {"odd", "rare"} <= labels(page)
    assert len(seen(page, "#map .pointer")) == 2
    page.mouse.move(*seen(page, "#map .label").set_index("text").loc["odd", ["x", "y"]])
    assert f"Dimension 1: {model.rows_.coordinates[3, 0]:.3g}" in tooltip(page)[2]
    assert tooltip(page)[-1] == "It lies farther out than it is drawn."


def test_plus_zooms_to_the_points_and_not_to_the_empty_middle(opened, written):
    table = pd.DataFrame([[90, 70, 5, 8], [80, 85, 9, 4], [4, 9, 70, 90], [8, 3, 95, 75]], [*"abcd"], [*"wxyz"])
    page = opened(written(CA().fit(table)))
    before = unit(page)
    for _ in range(6):
        page.get_by_role("button", name="Zoom in").click()
        assert labels(page)
    assert unit(page) == pytest.approx(1.5**6 * before, rel=0.01)
    page.locator("#map .frame").focus()
    for key in [*["ArrowUp"] * 40, "+"]:
        page.keyboard.press(key)
    assert labels(page)


def test_a_pinch_that_starts_on_labels_goes_on_zooming(opened, written):
    page = opened(written(CA().fit(CHORES)), "phone")
    left, right = seen(page, "#map .label").set_index("text").loc[["Wife", "Husband"]].itertuples()
    fingers, units = page.context.new_cdp_session(page), []
    for step in range(5):
        points = [{"x": left.x - 6 * step, "y": left.y}, {"x": right.x + 6 * step, "y": right.y}]
        fingers.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points})
        units.append(unit(page))
    fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert (np.diff(units) > 1).all()


def test_a_table_sorts_on_what_its_cells_round_away(opened, written):
    table = pd.DataFrame(np.random.default_rng(0).poisson(30, (40, 4)) + 1_000).rename(lambda row: f"r{row}")
    ca = CA().fit(table)
    section = opened(written(ca)).locator("section", has_text="mass %")
    masses = ca.rows_.masses.round(12)
    for ascending in (False, True):
        section.first.get_by_text("mass %").click()
        assert len(set(section.first.locator("td:nth-child(2)").all_text_contents())) == 1
        order = section.first.locator("tbody th").all_text_contents()
        assert list(masses[order]) == list(masses.sort_values(ascending=ascending))


def test_the_text_follows_the_axes(opened, written):
    ca = CA(3).fit(CHORES)
    page = opened(written(ca))
    page.locator("#map select").select_option("2 and 3")
    assert f"shows {100 * ca.explained_variance_ratio_[1:].sum():.1f}% of" in page.inner_text(".trust")
    across, up, other = page.locator("#axes p").all_inner_texts()
    assert re.match(r"Dimension 2 .*On the left .*on the right", across)
    assert re.match(r"Dimension 3 .*At the bottom .*at the top", up)
    assert re.match(r"Dimension 1 .*At its negative end .*Laundry", other)
    assert "Dimension 1" in page.inner_text("#axes .others")


def test_a_point_that_is_not_distinct_is_pale_and_says_so(opened, written):
    table = pd.concat([CHORES, pd.DataFrame([[2, 1, 1, 1]], ["Dusting"], CHORES.columns)])
    ca = CA().fit(table)
    page = opened(written(ca, regions=ordinate.bootstrap(ca, table, n_resamples=99)))
    inks = {}
    for label, verdict in (("Dusting", "It is not shown to differ"), ("Repairs", "It differs from the average")):
        page.mouse.move(*pixels(page, ca.rows_.principal.loc[label]))
        assert tooltip(page)[-1].startswith(verdict)
        inks[label] = page.locator("#map .label", has_text=label).get_attribute("fill")
    assert inks["Dusting"] == DOUBTED_INK != inks["Repairs"]
