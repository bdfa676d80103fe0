"""Take the picture of the app in docs/images. It needs the test extra and Chromium."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "app.png"


def main() -> None:
    command = [sys.executable, "-m", "ordinate", "app", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app, sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1200, "height": 760})
            page.goto(re.search(r"http://\S+", app.stdout.readline())[0])
            page.click("#example-chores")
            page.wait_for_selector("body:not([aria-busy=true]):not(:has(.loading)) #stage iframe")
            page.screenshot(path=PICTURE)
        finally:
            app.terminate()


if __name__ == "__main__":
    main()
