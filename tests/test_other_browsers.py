"""The main steps of reading a report, in Firefox and in WebKit. Each skips where it or its driver is absent."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest

import ordinate
from ordinate import CA, datasets

webdriver = pytest.importorskip("selenium.webdriver")

CHORES = datasets.load("housetasks")


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"This needs `{names[0]}` on the PATH.")


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox", "firefox-esr")
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as browser:
        yield browser


@contextmanager
def webkit():
    """It has no headless mode, and so gets a screen of its own."""
    driver, command = program("WebKitWebDriver"), [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x1280x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            service = webdriver.WebKitGTKService(
                driver, env=os.environ | {"DISPLAY": f":{int(screen.stdout.readline())}"}
            )
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as browser:
                yield browser
        finally:
            screen.terminate()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    ca, path = CA(3).fit(CHORES), tmp_path_factory.mktemp("chores") / "report.html"
    ordinate.report(ca, path, regions=ordinate.bootstrap(ca, CHORES, n_resamples=19))
    return ca, path


@pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # Selenium warns of its own call.
@pytest.mark.parametrize("opened", [firefox, webkit])
def test_the_main_steps(opened, report):
    ca, path = report
    with opened() as browser:

        def one(selector):
            return browser.find_element("css selector", selector)

        def each(selector, what="element.textContent"):
            found = f"[...document.querySelectorAll(arguments[0])].map((element) => {what})"
            return browser.execute_async_script(f"requestAnimationFrame(() => arguments[1]({found}))", selector)

        def width():
            """How much of the first axis is in view."""
            ticks = [float(text.replace("\N{MINUS SIGN}", "-")) for text in each(".tick-x")]
            return np.ptp(ticks) / np.ptp(each(".tick-x", "Number(element.getAttribute('x'))"))

        browser.set_window_size(1200, 1200)
        browser.get(path.as_uri())
        assert set(each(".label")) == {*CHORES.index, *CHORES.columns}
        assert each(".region")

        boxes = dict(zip(each(".label"), each(".label", "element.getBoundingClientRect().toJSON()"), strict=True))
        mouse = webdriver.ActionChains(browser, duration=0)
        mouse.w3c_actions.pointer_action.move_to_location(boxes["Repairs"]["x"] + 20, boxes["Repairs"]["y"] + 7)
        mouse.perform()
        assert each(".tip b") == ["Repairs"]

        origin, whole = each(".tick-x", "element.getAttribute('x')"), width()
        mouse.drag_and_drop_by_offset(one(".frame"), 25, 0).perform()
        assert each(".tick-x", "element.getAttribute('x')") != origin
        one("[name=in]").click()
        assert width() == pytest.approx(whole / 1.5)
        one("[name=reset]").click()
        assert each(".tick-x", "element.getAttribute('x')") == origin

        one(".legend input").click()
        assert set(each(".label")) == set(CHORES.columns)
        one("[type=search]").send_keys("laun")
        assert (each(".matches"), len(each(".ring"))) == (["1 found"], 1)

        one("option:last-child").click()
        assert [title[:11] for title in each(".title")] == ["Dimension 2", "Dimension 3"]
        assert [title[:11] for title in each("#axes .drawn .axis")] == ["Dimension 2", "Dimension 3"]

        table = browser.find_element("xpath", "//section[h3='Rows']//table")
        table.find_element("xpath", ".//th[.='position']").send_keys(webdriver.Keys.ENTER)
        names = [cell.get_property("textContent") for cell in table.find_elements("css selector", "tbody th")]
        assert names == list(ca.rows_.principal["dim1"].sort_values(ascending=False).index)
