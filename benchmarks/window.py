"""How soon the app's window is up, and how soon it redraws the map after a choice, in Chromium.

Run `python -m benchmarks.window`. Each time stands beside that of the command that gives the same report.
"""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

from benchmarks.large_files import ANSWERS, COMMAND, measure

RESPONDENTS, QUESTIONS, ROUNDS = 5_000, 100, 3
STARTING_GOAL, REDRAWING_GOAL = 2, 0.5
CHOICES = {
    "Another pair of axes": ("dims", "1,3"),
    "Colour by a column": ("colour", "q1"),
    "A supplementary column": ("supplementary", "q2"),
    "Four segments": ("segments", "4"),
}
REDRAWING = """async ([name, value]) => {
  const shown = () => document.querySelector("#stage iframe:not(.loading)");
  const [control, before, started] = [document.getElementById(`option-${name}`), shown(), performance.now()];
  control.value = value;
  control.dispatchEvent(new Event("change", { bubbles: true }));
  while (shown() === before) await new Promise(requestAnimationFrame);
  return (performance.now() - started) / 1000;
}"""


def write_survey(path: Path) -> None:
    random = np.random.default_rng(0)
    traits = random.normal(size=(RESPONDENTS, 3)) @ random.normal(size=(3, QUESTIONS)) / 2
    codes = np.digitize(traits + random.normal(size=traits.shape), [-1.2, -0.4, 0.4, 1.2])
    pd.DataFrame(np.array(ANSWERS)[codes], columns=[f"q{at + 1}" for at in range(QUESTIONS)]).to_csv(path, index=False)


@contextmanager
def opened(page: Page, survey: Path) -> Iterator[float]:
    """Start the app in a browser that is running already, and give the seconds until its window answers."""
    started, command = time.perf_counter(), [sys.executable, "-m", "ordinate", "app", "--no-browser", survey]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
        try:
            page.goto(re.search(r"http://\S+", app.stdout.readline())[0])
            page.wait_for_selector("#step-open")
            yield time.perf_counter() - started
        finally:
            app.terminate()


def one_round(page: Page, survey: Path) -> list[float]:
    """Each choice is new to the session, and is made while the tests of the last one are still running."""
    with opened(page, survey) as starting:
        seconds = [starting]
        for choice in CHOICES.values():
            page.wait_for_selector("#stage iframe:not(.loading)")
            page.wait_for_timeout(500)
            seconds.append(page.evaluate(REDRAWING, choice))
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        write_survey(survey := Path(folder, "survey.csv"))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        rounds = [one_round(page, survey) for _ in range(ROUNDS)]
        print("| In the window | Seconds | The command, s | As fast | Goal |\n|---|--:|--:|--:|---|")
        flags = ["--resamples", "0", "--out", Path(folder, "report.html")]
        for (title, choice), times in zip(
            {"It is up": None, **CHOICES}.items(), zip(*rounds, strict=True), strict=True
        ):
            flags += [f"--{choice[0]}", choice[1]] if choice else []
            ours, command = statistics.median(times), measure(COMMAND, "analyse", survey, *flags)[1]
            goal = REDRAWING_GOAL if choice else STARTING_GOAL
            verdict = f"{goal} s: {'met' if ours <= goal else 'missed'}"
            print(f"| {title} | {ours:.2f} | {command:.2f} | {command / ours:.1f}x | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
