"""Time and peak memory of the commands on large files, against `pandas.read_csv`.

Run `python -m benchmarks.large_files` on a quiet Linux or macOS machine. The files take about 4 GB in the temporary
folder, and pandas needs about 6 GB of memory for the largest. `--rows 400000 2000000` is a quicker run.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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
    options = parser.parse_args()
    print("| File | Command | Rows | Read, s | In all, s | Peak MB | pandas, s | pandas, MB | Reading speed |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in options.only:
        for rows in options.rows:
            with tempfile.TemporaryDirectory() as folder:
                path, command = Path(folder, name), WORK[name]
                # A child's peak memory starts from its parent's, so this process stays small.
                writer = multiprocessing.get_context("spawn").Process(target=write, args=(path, rows))
                writer.start()
                writer.join()
                out = ["--out", Path(folder, "results")] if options.out else []
                read, total, peak = measure("-m", "ordinate", *command, path, *out)
                theirs, _, their_peak = measure("-c", PANDAS, path)
            figures = f"{read:.1f} | {total:.1f} | {peak:.0f} | {theirs:.1f} | {their_peak:.0f} | {theirs / read:.2f}x"
            print(f"| {name} | {command[0]} | {rows:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
