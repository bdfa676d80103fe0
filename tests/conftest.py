import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM_FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@pytest.fixture
def no_pictures(monkeypatch):
    """A folder is written without its maps and report, which are slow to draw."""
    monkeypatch.setattr("ordinate.study.results.writing._draw", lambda *_: None)


@pytest.fixture
def blank_pictures(monkeypatch):
    """A report is written whole, but for the still pictures in it."""
    monkeypatch.setattr("ordinate.saving.report.map_images", lambda *_: {"png": b""})


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("The browser tests need `chromium` on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
