"""One thread that does all of the app's long work, in turn."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any


class Cancelled(BaseException):
    """It unwinds a job from wherever that next reports its progress. No handler of errors may take it for one."""


@dataclass(eq=False)
class Job:
    work: Callable[["Job"], Any]
    task: str
    share: float | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)
    outcome: Future[Any] = field(default_factory=Future)

    def report(self, task: str, share: float | None = None) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        # A step of unknown length, such as imputing for one resample, must not hide how far the whole has come.
        if share is not None or self.share in (None, 1):
            self.task, self.share = task, share


class Worker:
    """A session is not safe to share between threads, and two analyses at once would only slow each other."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._queue, self._on_change = SimpleQueue[Job](), on_change
        self.jobs: list[Job] = []
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def current(self) -> Job | None:
        """The job that the user is waiting for."""
        return next((job for job in [*self.jobs] if not job.cancelled.is_set()), None)

    def submit(self, work: Callable[[Job], Any], task: str) -> Job:
        self.jobs.append(job := Job(work, task))
        self._queue.put(job)
        return job

    def _run(self) -> None:
        # The numerical libraries load here, so that the window need not wait for them.
        from ordinate.study.session import watching

        while job := self._queue.get():
            try:
                with watching(job.report):
                    job.report(job.task)
                    job.outcome.set_result(job.work(job))
            except Cancelled:
                job.outcome.set_result(None)
            except Exception as error:
                job.outcome.set_exception(error)
            self.jobs.remove(job)
            self._on_change()
