"""Timing in turn, peak memory, the name of the machine, and the check that two answers agree."""

import platform
import re
import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

ROUNDS = 7
ENOUGH_SECONDS = 8


@dataclass
class Peer:
    run: Callable
    """Gives its answer."""
    tolerance: float | None = 1e-9
    """How far its answer may lie from the expected one, relative to the largest entry. None if it does other work."""
    in_proportion: bool = False
    exactly: Callable | None = None
    """Gives the answer to check, untimed, where the timed one is only an estimate."""
    times_itself: bool = False
    """`run` gives the seconds to count, and then its answer."""


@dataclass
class Workload:
    ours: Callable
    peers: dict[str, Peer] = field(default_factory=dict)
    expected: Callable | None = None
    """Our answer by another route, where no peer gives it."""
    tolerance: float = 1e-9
    times_itself: bool = False
    remark: Callable | None = None
    """Gives more to say, after the runs."""


@cache
def print_machine():
    """Name the processor and the BLAS, above the first table only."""
    about = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", about.read_text()) if about.exists() else None
    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    libraries = {
        f"{one['internal_api']} {one['version']} ({one.get('architecture', 'its own')} kernels, "
        f"{one['num_threads']} threads)"
        for one in threadpool_info()
        if one["user_api"] == "blas"
    }
    processor = model[1] if model else platform.processor()
    print(f"Processor: {processor}, with {', '.join(extensions) or 'no extensions'} in use.")
    print(f"BLAS: {'; '.join(sorted(libraries)) or 'not known to threadpoolctl'}.\n", flush=True)


def timed(run, times_itself):
    # OpenBLAS's threads spin for a while after a call, which would slow whoever runs next.
    time.sleep(0.25)
    started = time.perf_counter()
    answer = run()
    return answer if times_itself else (time.perf_counter() - started, answer)


def race(workload):
    """The median seconds of each runner. They take turns, and a slow one drops out after its first runs."""
    runners = {"ordinate": Peer(workload.ours, times_itself=workload.times_itself), **workload.peers}
    seconds, answers = {name: [] for name in runners}, {}
    for _ in range(ROUNDS):
        for name, runner in runners.items():
            if sum(seconds[name]) < ENOUGH_SECONDS:
                took, answers[name] = timed(runner.run, runner.times_itself)
                seconds[name].append(took)
    for name, peer in workload.peers.items():
        if peer.tolerance is not None:
            theirs = peer.exactly() if peer.exactly else answers[name]
            require_agreement(name, answers["ordinate"], theirs, peer.tolerance, peer.in_proportion)
    if workload.expected:
        require_agreement("the direct formula", answers["ordinate"], workload.expected(), workload.tolerance)
    return {name: statistics.median(times) for name, times in seconds.items()}


def require_agreement(name, ours, theirs, tolerance, in_proportion=False):
    ours, theirs = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
    theirs = theirs * ours[0] / theirs[0] if in_proportion else theirs
    gap = np.abs(ours - theirs).max() / np.abs(ours).max()
    if not gap <= tolerance:
        raise SystemExit(f"ordinate and {name} differ by {gap:.1e}:\n{ours}\n{theirs}")


def peak_megabytes(run):
    """The most that Python and NumPy held beyond the input, in a run of its own."""
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
