"""The speed of `read_table` against its goals, and the time and peak memory of the commands on large files.

Run `python -m benchmarks.large_files` on a quiet Linux or macOS machine. The files take about 4 GB in the temporary
folder, and pandas needs about 6 GB of memory for the largest. `--rows 400000 2000000` is a quicker run, and
`--part reading` gives the first table alone.
"""

import argparse
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks import history, tracker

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
SOURCE = history.ROOT / "src"
COMMAND = Path(sys.executable).with_name("ordinate")
READ_TABLE, POLARS, PARQUET = "ordinate.read_table", "polars.read_csv", "pandas.read_parquet"
READINGS = {
    "records.csv": ("2M rows of 20 text answers and an identifier", 2_000_000, POLARS, 0.5),
    "measurements.csv": ("1M x 20 numbers", 1_000_000, POLARS, 0.7),
    "counts.csv": ("1,500 x 20,000 counts", 1_500, POLARS, 0.5),
    "export.csv": ("500,000 rows like the first, with a time, an amount and a comment", 500_000, POLARS, 0.5),
    "records.parquet": ("The first, as Parquet", 2_000_000, PARQUET, 0.5),
    "texts.parquet": ("Parquet, 1.5M rows of 18 text answers and an identifier", 1_500_000, PARQUET, 0.8),
    "categories.parquet": ("The same as categoricals", 1_500_000, PARQUET, 0.8),
    "codes.parquet": ("The same as integer codes", 1_500_000, PARQUET, 0.8),
}
BEFORE_RULES = "8efcfbacb558a2368892c6e76eaa1d5fc2269061"  # The last commit that knew nothing of questionnaires.
RULES_GOAL = 1.1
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
    if path.stem in ("records", "export", "texts", "categories", "codes"):
        values = range(1, 6) if path.stem == "codes" else ANSWERS
        width = 20 if path.stem in ("records", "export") else 18
        answers = [pl.Series(f"q{at}", values).gather(random.integers(5, size=rows)) for at in range(width)]
        answers = [column.cast(pl.Categorical) for column in answers] if path.stem == "categories" else answers
        table = pl.DataFrame([labels, *(export_columns(rows, random) if path.stem == "export" else ()), *answers])
    elif path.stem == "counts":
        table = pl.DataFrame(random.poisson(2, (rows, 20_000))).insert_column(0, labels)
    else:
        table = pl.DataFrame(random.normal(size=(rows, 20)).round(4))
    table.write_csv(path) if path.suffix == ".csv" else table.to_pandas().to_parquet(path)


def export_columns(rows: int, random) -> list:
    """The columns that a survey platform adds. One comment in thirty runs over two lines."""
    import polars as pl

    times = pl.from_epoch(pl.Series("time", random.integers(1.6e9, 1.7e9, rows))).dt.strftime("%Y-%m-%d %H:%M:%S")
    amounts = [f"${amount:,.2f}" for amount in random.lognormal(7, 1, rows)]
    words = random.choice(["le", "café", "était", "très", "bon", "mais", "trop", "cher"], (rows, 8)).tolist()
    comments = [" ".join(some).replace(" ", "\n", at % 30 == 0) for at, some in enumerate(words)]
    return [times, pl.Series("amount", amounts), pl.Series("comment", comments)]


def python(source: Path, *arguments: object) -> str:
    """Run Python with the package in this folder, and give what it prints."""
    environment = os.environ | {"PYTHONPATH": str(source)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout


def reading(source: Path, reader: str, path: Path) -> tuple[float, object]:
    """Read once in a new process, as a user's program does. Give the seconds, without imports, and what was read."""
    seconds, *found = python(source, "-c", READER, reader, path).split()
    return float(seconds), found


def analysing(source: Path, path: Path) -> tuple[float, object]:
    """Give the seconds of a whole `mca`, and the eigenvalues that it prints."""
    started = time.perf_counter()
    summary = python(source, COMMAND, "mca", path)
    return time.perf_counter() - started, re.search(r"dim1 +(\S+)", summary)[1]


def best_of_five(ours, theirs) -> tuple[float, float]:
    """Let two jobs take turns, and give the least time of each.

    A virtual machine may be slow to hand out fresh memory. That can make one run take four times as long as the next,
    and it hurts most the reader that needs most, so a median would flatter the other.
    """
    runs = [job() for _ in range(5) for job in (ours, theirs)]
    if any(found != runs[0][1] for _, found in runs):
        sys.exit(f"The results differ: {runs}")
    return min(seconds for seconds, _ in runs[::2]), min(seconds for seconds, _ in runs[1::2])


def race_readers() -> None:
    print("| File | Peer | `read_table`, s | Peer, s | Speed | Goal |\n|---|---|--:|--:|--:|---|")
    for name, (title, rows, peer, goal) in READINGS.items():
        with tempfile.TemporaryDirectory() as folder:
            apart(write_whole, path := Path(folder, name), rows)
            ours, theirs = best_of_five(*(partial(reading, SOURCE, reader, path) for reader in (READ_TABLE, peer)))
        verdict = f"{goal}x: {'met' if theirs / ours >= goal else 'missed'}"
        print(f"| {title} | `{peer}` | {ours:.2f} | {theirs:.2f} | {theirs / ours:.2f}x | {verdict} |", flush=True)


def race_rules() -> None:
    """Time today's source beside that from before the rules for questionnaires. Most of them run only in a command."""
    print("\n| Work | Seconds | Before the rules, s | Times as long | Goal |\n|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        sources, jobs = (SOURCE, history.unpack(BEFORE_RULES, Path(folder))), {}
        for name in ("records.csv", "measurements.csv", "counts.csv"):
            title, rows, *_ = READINGS[name]
            apart(write_whole, path := Path(folder, name), rows)
            jobs[f"`read_table`, {title}"] = partial(reading, reader=READ_TABLE, path=path)
        for name, kind in (("answers.csv", "text answers"), ("codes.csv", "integer codes")):
            apart(write, path := Path(folder, name), 400_000)
            jobs[f"`mca`, 400,000 rows of 20 {kind}"] = partial(analysing, path=path)
        for title, job in jobs.items():
            ours, theirs = best_of_five(*(partial(job, source) for source in sources))
            verdict = f"{RULES_GOAL}x: {'met' if ours / theirs < RULES_GOAL else 'missed'}"
            print(f"| {title} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f}x | {verdict} |", flush=True)


def race_commands() -> None:
    """Whole processes, start-up included. Each goal is the most times as long as the peer that a command may take."""
    print("\n| Command | Peer | Seconds | Peer, s | Times as long | Goal |\n|---|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        apart(write_whole, path := Path(folder, "records.csv"), 2_000_000)
        out, small = Path(folder, "results"), SOURCE / "ordinate/datasets/hair_eye.csv"
        importing, parsing = "import sklearn.base", f"import sklearn.base, polars; polars.read_csv({str(path)!r})"
        races = {
            "`ca` on a small file": (["ca", small], importing, 1.2),
            "`mca`, 2M x 20 with an identifier": (["mca", path], parsing, 1.5),
            "The same with `--out`": (["mca", path, "--out", out], parsing, 3.5),
            "`project` on that file": (["project", out, path], parsing, 2),
        }
        apart(tracker.write_tracker, survey := Path(folder, "tracker.sav"))
        races[tracker.TITLE] = (["ca", survey, *tracker.OPTIONS], tracker.READING.format(str(survey)), tracker.GOAL)
        peers = {importing: f"`{importing}`", parsing: "That, and `polars.read_csv`"}
        for title, (arguments, program, goal) in races.items():
            runs = [measure(*command)[1] for _ in range(5) for command in ([COMMAND, *arguments], ["-c", program])]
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
    parser.add_argument("--part", choices=["reading", "rules", "goals", "commands"], help="only one of the tables")
    options = parser.parse_args()
    if options.part in (None, "reading"):
        race_readers()
    if options.part in (None, "rules"):
        race_rules()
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
                read, total, peak = measure(COMMAND, *command, path, *out)
                theirs, _, their_peak = measure("-c", PANDAS, path)
            figures = f"{read:.1f} | {total:.1f} | {peak:.0f} | {theirs:.1f} | {their_peak:.0f} | {theirs / read:.2f}x"
            print(f"| {name} | {command[0]} | {rows:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
