"""The source of an earlier commit, for a benchmark to time beside today's."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def unpack(commit: str, folder: Path) -> Path:
    """Unpack the commit's `src` into the folder, and give its path."""
    if subprocess.run(["git", "-C", ROOT, "archive", "-o", folder / "source.zip", commit, "src"]).returncode:
        sys.exit(f"Commit {commit[:7]} is not in this history. Run this in a full clone.")
    shutil.unpack_archive(folder / "source.zip", folder)
    return folder / "src"
