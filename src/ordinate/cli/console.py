"""What the user sees besides results: notices, one clear error, and the exit status."""

import errno
import io
import json
import os
import platform
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import ordinate
from ordinate.messages import FLAGS, InputError, Notice, explained, listening, printable, worded

BUG, BAD_INPUT, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141


def guarded(work: Callable[[], None], as_json: bool) -> None:
    """Do the work, and show its notices as they come."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file or a pipe gets UTF-8 on every system, and a terminal that lacks a letter gets its code.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings(), listening(_show_notice):
            warnings.showwarning = _show_warning
            work()
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except (InputError, OSError, ImportError, MemoryError) as error:
        if _is_closed_pipe(error):
            _discard_output()
            sys.exit(CLOSED_PIPE)
        if as_json and isinstance(error, ordinate.AmbiguousInputError):
            print(json.dumps({"doubts": [doubt.as_dict() for doubt in error.doubts]}))
        for line in f"Error: {explained(error, FLAGS)}".split("\n"):
            say(line)
        sys.exit(BAD_INPUT)
    except Exception:
        for line in traceback.format_exc().splitlines():
            say(line)
        say("Error: This is a bug in ordinate, and no fault in your data. Please report it with the lines above.")
        sys.exit(BUG)


def _show_notice(notice: Notice) -> None:
    say(("" if notice.kind in ("analysis", "read") else "Note: ") + worded(notice.message, FLAGS))


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    """A numerical warning may bear on the result. The libraries' other warnings are for programmers."""
    if issubclass(category, RuntimeWarning):
        for line in f"Note: {message}".splitlines():
            say(line)


def _is_closed_pipe(error: BaseException) -> bool:
    is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (is_invalid and platform.system() == "Windows")


def _discard_output() -> None:
    """Python flushes again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)
