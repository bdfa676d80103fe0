"""The decorators that compile a loop with numba."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "afn", "nsz"}}


def inner(function: Function) -> Function:
    """Compile a function that only other compiled ones call."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)  # type: ignore[no-any-return]


def compiled(function: Function) -> Function:
    """Compile on first use. The cache on disk only saves time, so one that cannot be used is passed over."""
    uncached = best = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # numba finds no folder that it can write to.
        best = numba.njit(cache=True, **_OPTIONS)(function)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal best
        with suppress(OSError):  # The folder is there, but its files cannot be read or written.
            return best(*arguments)
        best = uncached
        return uncached(*arguments)

    return run  # type: ignore[return-value]
