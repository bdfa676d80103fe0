"""What the user sees besides results: notices, one clear error, and the exit status."""

import errno
import functools
import io
import os
import platform
import sys
import warnings
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any

from ordinate.messages import Audience, InputError, Notice, OrdinateWarning, printable, worded

COMMAND = Audience("flags")
BAD_INPUT, INTERRUPTED, CLOSED_PIPE = 2, 130, 141


@dataclass
class Notices:
    read: Notice | None = None
    given: dict[str, Notice] = field(default_factory=dict)

    def add(self, notice: Notice) -> None:
        if (text := worded(notice.message, COMMAND)) not in self.given:
            self.given[text] = notice
            if self.read:
                say(f"Note: {text}")

    def announce(self, read: Notice) -> None:
        self.read = read
        say(worded(read.message, COMMAND))
        for text in self.given:
            say(f"Note: {text}")

    def texts(self, with_names: bool) -> list[str]:
        notices = filter(None, (self.read, *self.given.values()))
        return [worded(notice.message, Audience("flags", with_names)) for notice in notices]


notices: ContextVar[Notices] = ContextVar("notices")


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    def run(**options: Any) -> None:
        notices.set(Notices())
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A file or a pipe gets UTF-8 on every system, and a terminal that lacks a letter gets its code.
            sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", OrdinateWarning)
                warnings.showwarning = functools.partial(_show, notices.get())
                command(**options)
            sys.stdout.flush()
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        except (ValueError, OSError, ImportError, MemoryError) as error:
            if _is_closed_pipe(error):
                _discard_output()
                sys.exit(CLOSED_PIPE)
            say(f"Error: {_explained(error)}")
            sys.exit(BAD_INPUT)

    return functools.wraps(command)(lambda **options: copy_context().run(run, **options))


def _show(collected: Notices, message: Warning, category: type[Warning], *_: Any, **__: Any) -> None:
    if issubclass(category, OrdinateWarning | RuntimeWarning):
        collected.add(message.args[0] if isinstance(message.args[0], Notice) else Notice("numerical", str(message)))


def _is_closed_pipe(error: BaseException) -> bool:
    is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (is_invalid and platform.system() == "Windows")


def _discard_output() -> None:
    """Python flushes again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explained(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this analysis. Choose fewer columns or axes."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {os.fsdecode(error.filename)!r}." if error.filename else f"{error.strerror}."
    return worded(error.message, COMMAND) if isinstance(error, InputError) else str(error)


def note(text: str) -> None:
    notices.get().add(Notice("remark", text))


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)
