"""Work spread over the cores that BLAS is allowed, with BLAS itself held to one thread meanwhile."""

import contextvars
import operator
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache, reduce
from typing import TypeVar

import scipy.linalg  # noqa: F401  SciPy has its own BLAS, and the controller only sees what is loaded.
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

_in_worker = contextvars.ContextVar("in_worker", default=False)
_TRIAL = range(8, 20)
"""These tasks are timed. The first few may have compiled loops to load."""
_BUSY_CORES = 1.4


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _is_limited() -> bool:
    return all(library.num_threads == 1 for library in _blas().lib_controllers)


class _Hold:
    """OpenBLAS's thread count is global, so concurrent fits share one hold, and the last to leave restores it.

    Only the thread that set such a limit can lift it, so the hold has a thread of its own for both.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0

    def enter(self) -> None:
        with self.lock:
            if self.holders == 0:
                counts = [library.num_threads for library in _blas().lib_controllers]
                self.cores: int = min(counts, default=os.cpu_count() or 1)
                self.pool = ThreadPoolExecutor(self.cores, "ordinate", initializer=self._limit_worker)
                self.keeper, self.limit = ThreadPoolExecutor(1, "ordinate-limit"), ExitStack()
                self.keeper.submit(lambda: self.limit.enter_context(_blas().limit(limits=1))).result()
            self.holders += 1

    def leave(self) -> None:
        with self.lock:
            self.holders -= 1
            if self.holders == 0:
                self.keeper.submit(self.limit.close)
                self.keeper.shutdown()
                self.pool.shutdown(wait=False)

    def _limit_worker(self) -> None:
        """A limit that is by thread, as MKL's is, ends with the thread. Any other is the hold's already."""
        with self.lock:
            if self.holders and not _is_limited():
                _blas().select(internal_api="mkl").limit(limits=1)
                _blas().select(threading_layer="openmp").limit(limits=1)


_hold = _Hold()


@contextmanager
def own_threads() -> Iterator[int]:
    """Hold BLAS to one thread, and give the number of cores that it was allowed."""
    _hold.enter()
    try:
        # The hold does not reach a limit that is by thread, or one that this thread controls.
        with nullcontext() if _is_limited() else _blas().limit(limits=1):
            yield 1 if _in_worker.get() else _hold.cores
    finally:
        _hold.leave()


def threads_for(columns: int) -> AbstractContextManager[object]:
    """Below a thousand columns, BLAS's own threads wait on each other for longer than they work.

    With a handful it starts none, and the hold would cost more than the work.
    """
    return own_threads() if 24 < columns < 1000 and not _in_worker.get() else nullcontext()


def parallel_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], ahead: int = 2
) -> Generator[Result, None, None]:
    """The results in order. Only `ahead` tasks a core run ahead, so memory stays flat and Ctrl-C is prompt."""
    if (isinstance(tasks, Sized) and len(tasks) < 2) or _in_worker.get():
        yield from map(work, tasks)
        return
    with own_threads() as cores:
        if cores == 1:
            yield from map(work, tasks)
            return
        running: deque[Future[Result]] = deque()
        try:
            for task in tasks:
                running.append(_hold.pool.submit(contextvars.copy_context().run, _as_worker, work, task))
                if len(running) > ahead * cores:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()


def parallel_while_quicker(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Do as `parallel_map` does, but go on in one thread if a trial keeps the cores mostly idle.

    Tasks that spend their time in Python only wait for each other, which can double it. The results are the same.
    """
    waiting = deque(tasks)

    def while_busy() -> Iterator[Task]:
        for count in range(len(tasks)):
            if count == _TRIAL.start:
                started, used = time.perf_counter(), time.process_time()
            if count == _TRIAL.stop and time.process_time() - used < _BUSY_CORES * (time.perf_counter() - started):
                return
            yield waiting.popleft()

    if len(tasks) <= _TRIAL.stop:
        yield from parallel_map(work, tasks)
        return
    with own_threads():
        yield from parallel_map(work, while_busy())
        yield from (contextvars.copy_context().run(_as_worker, work, task) for task in waiting)


def parallel_sum(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Result:
    """The sum of the results, added in order so that it does not depend on the number of threads."""
    return reduce(operator.add, parallel_map(work, tasks))


def _as_worker(work: Callable[[Task], Result], task: Task) -> Result:
    _in_worker.set(True)
    return work(task)
