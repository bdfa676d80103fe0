"""Whole commands with `--resamples 999`, beside release 0.2.0, which is taken from the history of this clone.

python -m benchmarks.resampling
"""

import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import data, history, measure

RELEASE = "a3f1375dd6aa62cef7af812a5a2093505d8b336b"
ENTRY = "from ordinate.cli import main; main()"  # This is what the installed command of either release runs.
GOALS = {2_000: 4, 20_000: 5}


def questions(rows):
    """`mca`, 60 questions"""
    return "mca", data.survey(rows, 60, 5)


def ratings(rows):
    """`pca`, 40 ratings with 5% gaps"""
    scores = (5 + 1.5 * data.survey(rows, 0, 0, 40)).round().clip(0, 10)
    return "pca", scores.mask(np.random.default_rng(1).random(scores.shape) < 0.05)


def figures(source, arguments):
    """Run the command of some source folder, and give the eigenvalues, p-values and stabilities that it prints."""
    command, environment = [sys.executable, "-c", ENTRY, *arguments], os.environ | {"PYTHONPATH": str(source)}
    text = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    tests = re.findall(r"(?m)^ +dim\d +(\S+) +(\S+) +real$", text)
    stabilities = re.findall(r"(?m)^ +dim\d +([\d.]+)$", text)
    return [*np.ravel(tests), *stabilities]


def row(make, rows, folder):
    (analysis, table), path, is_weighted = make(rows), folder / "survey.csv", rows > 2_000
    if is_weighted:
        table["w"] = np.random.default_rng(2).lognormal(0, 0.4, rows)
    table.to_csv(path, index=False, float_format="%g")
    arguments = [analysis, path, "--resamples", "999", *(["--weight", "w"] if is_weighted else [])]
    ours, theirs = (partial(figures, source / "src", arguments) for source in (history.ROOT, folder))
    ours()  # The first run after installing compiles its loops.
    # The commands print three decimals, and impute their resamples to about that.
    seconds = measure.race(measure.Workload(ours, {"0.2.0": measure.Peer(theirs, tolerance=2e-3)}))
    gain, size = seconds["0.2.0"] / seconds["ordinate"], f"{rows:,} rows{' with weights' * is_weighted}"
    verdict = f"{GOALS[rows]}x: {'met' if gain >= GOALS[rows] else 'missed'}"
    return f"| {make.__doc__}, {size} | {seconds['ordinate']:.2f} | {seconds['0.2.0']:.1f} | {gain:.1f}x | {verdict} |"


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        history.unpack(RELEASE, folder)
        print("| Command | Seconds | 0.2.0, s | As fast as | Goal |\n|---|--:|--:|--:|---|")
        for make in (questions, ratings):
            for rows in GOALS:
                print(row(make, rows, folder), flush=True)


if __name__ == "__main__":
    main()
