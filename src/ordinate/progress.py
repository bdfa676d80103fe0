"""A progress bar for work that turns out to be long."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(description: str, steps: Iterable[Any] | None = None, total: float | None = None) -> tqdm:
    """A bar on standard error that appears after a second, and only in a terminal or a notebook.

    Iterate over it, or use it as a context manager and call `update`.
    """
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    layout = "{l_bar}{bar}| {elapsed}, {remaining} left"
    return tqdm(steps, description, total, leave=False, disable=not watched, delay=1, bar_format=layout)
