"""`ordinate app` in a process of its own, as a user starts it."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running_app(temporary, *arguments):
    """Give the process and the address that it prints. Its temporary files go under `temporary`."""
    temporary.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "ordinate", "app", "--no-browser", *map(str, arguments)]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()
