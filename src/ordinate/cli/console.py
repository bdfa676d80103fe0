"""What the user sees besides results: notices, one clear error, and the exit status."""

import functools
import io
import os
import sys
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ordinate.cli.wording import in_options
from ordinate.core.notices import OrdinateWarning, printable

BAD_INPUT, INTERRUPTED, CLOSED_PIPE = 2, 130, 141


@dataclass
class Notices:
    """Each notice is shown once, after the line that says what was read."""

    read: str = ""
    shareable: dict[str, str] = field(default_factory=dict)  # For each notice, its form that names no individual.

    def add(self, message: str, shareable: str | None = None) -> None:
        if message not in self.shareable:
            self.shareable[message] = shareable or message
            if self.read:
                say(f"Note: {message}")

    def announce(self, read: str) -> None:
        self.read = read
        say(read)
        for message in self.shareable:
            say(f"Note: {message}")


notices: ContextVar[Notices] = ContextVar("notices")


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        notices.set(Notices())
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A file or a pipe gets UTF-8 on every system, and a terminal that lacks a letter gets its code.
            sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", OrdinateWarning)
                warnings.showwarning = functools.partial(_show, notices.get())
                command(*arguments, **options)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits.
            sys.exit(CLOSED_PIPE)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        except (ValueError, OSError, ImportError, MemoryError) as error:
            say(f"Error: {_explained(error)}")
            sys.exit(BAD_INPUT)

    return run


def _show(collected: Notices, message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    if issubclass(category, OrdinateWarning | RuntimeWarning):
        collected.add(str(message))


def _explained(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this analysis. Choose fewer columns or axes."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {os.fsdecode(error.filename)!r}." if error.filename else f"{error.strerror}."
    return str(error)


def say(message: str) -> None:
    print(printable(in_options(message)), file=sys.stderr)
