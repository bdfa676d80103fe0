"""A progress bar for work that turns out to be long."""

import sys
from collections.abc import Iterable, Sized
from typing import Any

from tqdm import tqdm


def progress(description: str, steps: Iterable[Any] | None = None, total: float | None = None) -> tqdm:
    """A bar on standard error that appears after a second, and only in a terminal or a notebook.

    Iterate over it, or use it as a context manager and call `update`. Work of unknown length shows only the time that
    it has taken.
    """
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    has_end = total or isinstance(steps, Sized)
    layout = "{l_bar}{bar}| {elapsed}, {remaining} left" if has_end else "{desc}: {elapsed} so far"
    return tqdm(steps, description, total, leave=False, disable=not watched, delay=1, bar_format=layout)
