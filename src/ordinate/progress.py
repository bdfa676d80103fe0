"""A progress bar for work that turns out to be long."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self, TypeAlias

from tqdm import tqdm

Watcher: TypeAlias = Callable[[str, float | None], None]
"""It is told of a task and the share of it that is done, if that is known. It may raise, and so stop the work."""
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Inside, progress goes to the watcher and not to a bar."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def progress(description: str, steps: Iterable[Any] | None = None, total: float | None = None) -> Any:
    """A bar on standard error that appears after a second, and only in a terminal or a notebook.

    Iterate over it, or use it as a context manager and call `update`. Work of unknown length shows only the time that
    it has taken.
    """
    total = total or (len(steps) if isinstance(steps, Sized) else None)
    if watcher := _watcher.get():
        return _Watched(watcher, description, () if steps is None else steps, total)
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    layout = "{l_bar}{bar}| {elapsed}, {remaining} left" if total else "{desc}: {elapsed} so far"
    return tqdm(steps, description, total, leave=False, disable=not watched, delay=1, bar_format=layout)


class _Watched:
    """It stands in for a bar."""

    def __init__(self, watcher: Watcher, description: str, steps: Iterable[Any], total: float | None) -> None:
        self.watcher, self.description, self.steps, self.total, self.n = watcher, description, steps, total, 0.0

    def update(self, amount: float = 1) -> None:
        self.n += amount
        self.watcher(self.description, self.n / self.total if self.total else None)

    def __iter__(self) -> Iterator[Any]:
        for step in self.steps:
            yield step
            self.update()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        return None
