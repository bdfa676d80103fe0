"""The speed of `read_table` against its goals, and the time and peak memory of the commands on large files.

Run `python -m benchmarks.large_files` on a quiet Linux or macOS machine. The files take about 4 GB in the temporary
folder, and pandas needs about 6 GB of memory for the largest. `--rows 400000 2000000` is a quicker run, and
`--part reading` gives the first table alone.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import tracker

BLOCK = 100_000
ANSWERS = ["never", "rarely", "sometimes", "often", "always"]
WORK = {
    "answers.csv": ["mca"],
    "codes.csv": ["mca"],
    "mixed.csv": ["famd"],
    "numbers.csv": ["spca", "--label", "class"],
    "records.csv": ["ca", "--rows", "q1", "--columns", "q2"],
    "mixed.parquet": ["famd"],
}
PANDAS = """
import sys, pandas
table = (pandas.read_csv if sys.argv[1].endswith("csv") else pandas.read_parquet)(sys.argv[1])
print("Read", file=sys.stderr, flush=True)
"""
GOAL = 0.5
READINGS = {
    "records.csv": ("2M rows of 20 text answers and an identifier", 2_000_000, "polars.read_csv"),
    "measurements.csv": ("1M x 20 numbers", 1_000_000, "polars.read_csv"),
    "counts.csv": ("1,500 x 20,000 counts", 1_500, "polars.read_csv"),
    "records.parquet": ("The first, as Parquet", 2_000_000, "pandas.read_parquet"),
}
READER = """
import sys, time, ordinate, pandas, polars, pyarrow.dataset, pyarrow.parquet
library, function = sys.argv[1].split(".")
read = getattr(sys.modules[library], function)
started = time.perf_counter()
table = read(sys.argv[2])
print(time.perf_counter() - started, len(table), len(set(table[table.columns[-1]].to_list())))
"""


def write_whole(path: Path, rows: int) -> None:
    """A file for `read_table`, in which no block of rows repeats."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    labels = pl.Series("id", [f"R{at}" for at in range(rows)])
    if path.stem == "records":
        answers = (pl.Series(f"q{at}", ANSWERS).gather(random.integers(5, size=rows)) for at in range(20))
        table = pl.DataFrame([labels, *answers])
    elif path.stem == "counts":
        table = pl.DataFrame(random.poisson(2, (rows, 20_000))).insert_column(0, labels)
    else:
        table = pl.DataFrame(random.normal(size=(rows, 20)).round(4))
    table.write_csv(path) if path.suffix == ".csv" else table.to_pandas().to_parquet(path)


def race_readers() -> None:
    """Each reads once in a new process, as a user's program does. They take turns, and imports are not timed."""
    print("| File | Peer | `read_table`, s | Peer, s | Speed | Goal |\n|---|---|--:|--:|--:|---|")
    for name, (title, rows, peer) in READINGS.items():
        with tempfile.TemporaryDirectory() as folder:
            apart(write_whole, path := Path(folder, name), rows)
            commands = [[sys.executable, "-c", READER, reader, path] for reader in ("ordinate.read_table", peer)]
            runs = [subprocess.check_output(command, text=True).split() for _ in range(5) for command in commands]
        if len({tuple(run[1:]) for run in runs}) > 1:
            sys.exit(f"The readers of {name} differ in their rows or in the last column: {runs}")
        ours, theirs = (statistics.median(float(run[0]) for run in runs[at::2]) for at in range(2))
        verdict = f"{GOAL}x: {'met' if theirs / ours >= GOAL else 'missed'}"
        print(f"| {title} | `{peer}` | {ours:.2f} | {theirs:.2f} | {theirs / ours:.2f}x | {verdict} |", flush=True)


def race_commands() -> None:
    """Whole processes, start-up included. Each goal is the most times as long as the peer that a command may take."""
    print("\n| Command | Peer | Seconds | Peer, s | Times as long | Goal |\n|---|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        apart(write_whole, path := Path(folder, "records.csv"), 2_000_000)
        out, small = Path(folder, "results"), Path(__file__).parent.parent / "src/ordinate/datasets/hair_eye.csv"
        importing, reading = "import sklearn.base", f"import sklearn.base, polars; polars.read_csv({str(path)!r})"
        races = {
            "`ca` on a small file": (["ca", small], importing, 1.2),
            "`mca`, 2M x 20 with an identifier": (["mca", path], reading, 1.5),
            "The same with `--out`": (["mca", path, "--out", out], reading, 3.5),
            "`project` on that file": (["project", out, path], reading, 2),
        }
        apart(tracker.write_tracker, survey := Path(folder, "tracker.sav"))
        races[tracker.TITLE] = (["ca", survey, *tracker.OPTIONS], tracker.READING.format(str(survey)), tracker.GOAL)
        peers = {importing: f"`{importing}`", reading: "That, and `polars.read_csv`"}
        for title, (arguments, program, goal) in races.items():
            runs = [
                measure(*command)[1] for _ in range(3) for command in (["-m", "ordinate", *arguments], ["-c", program])
            ]
            ours, theirs = (statistics.median(runs[at::2]) for at in range(2))
            peer = peers.get(program, "`pyreadstat.read_sav`")
            verdict = f"{goal}x: {'met' if ours / theirs <= goal else 'missed'}"
            print(f"| {title} | {peer} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f}x | {verdict} |", flush=True)


def apart(writer, *arguments) -> None:
    """A child's peak memory starts from its parent's, so this process stays small."""
    process = multiprocessing.get_context("spawn").Process(target=writer, args=arguments)
    process.start()
    process.join()


def write(path: Path, rows: int) -> None:
    """Twenty variables that share one factor. One block of rows is repeated; "records" also has an identifier."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    values = random.normal(size=(BLOCK, 20)) + random.normal(size=(BLOCK, 1))
    codes = np.digitize(values, [-1.2, -0.4, 0.4, 1.2])
    numeric = {"mixed": 10, "numbers": 19}.get(path.stem, 0)
    block = pd.DataFrame({f"x{at + 1}": values[:, at].round(4) for at in range(numeric)}, index=range(BLOCK))
    for at in range(numeric, 20):
        name = "class" if path.stem == "numbers" else f"q{at + 1}"
        block[name] = codes[:, at] + 1 if path.stem == "codes" else np.array(ANSWERS)[codes[:, at]]
    if path.suffix == ".parquet":
        import pyarrow.parquet

        table = pyarrow.Table.from_pandas(block, preserve_index=False)
        with pyarrow.parquet.ParquetWriter(path, table.schema) as writer:
            for start in range(0, rows, BLOCK):
                writer.write_table(table[: rows - start])
        return
    header, *lines = block.to_csv(index=False).splitlines(keepends=True)
    with path.open("w", newline="") as file:
        file.write(f"id,{header}" if path.stem == "records" else header)
        for start in range(0, rows, BLOCK):
            part = lines[: rows - start]
            file.writelines(
                [f"R{at},{line}" for at, line in enumerate(part, start)] if path.stem == "records" else part
            )


def measure(*arguments: object) -> tuple[float, float, float]:
    """The seconds until a Python process says what it read and until it ends, start-up included, and its peak MB."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
        messages = child.stderr.readline()
        read = time.perf_counter() - started
        messages += child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(messages)
    return read, time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[400_000, 10_000_000])
    parser.add_argument("--only", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--out", action="store_true", help="also write every result, row coordinates included")
    parser.add_argument("--part", choices=["reading", "goals", "commands"], help="only one of the three tables")
    options = parser.parse_args()
    if options.part in (None, "reading"):
        race_readers()
    if options.part in (None, "goals"):
        race_commands()
    if options.part not in (None, "commands"):
        return
    print("\n| File | Command | Rows | Read, s | In all, s | Peak MB | pandas, s | pandas, MB | Reading speed |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in options.only:
        for rows in options.rows:
            with tempfile.TemporaryDirectory() as folder:
                path, command = Path(folder, name), WORK[name]
                apart(write, path, rows)
                out = ["--out", Path(folder, "results")] if options.out else []
                read, total, peak = measure("-m", "ordinate", *command, path, *out)
                theirs, _, their_peak = measure("-c", PANDAS, path)
            figures = f"{read:.1f} | {total:.1f} | {peak:.0f} | {theirs:.1f} | {their_peak:.0f} | {theirs / read:.2f}x"
            print(f"| {name} | {command[0]} | {rows:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
