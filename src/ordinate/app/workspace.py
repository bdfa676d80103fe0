"""What the window has chosen and what came of it. It lives in the server, so a reload of the page loses nothing."""

import tempfile
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ordinate
from ordinate.app.worker import Job, Worker
from ordinate.messages import CONTROLS, InputError, explained, listening

if TYPE_CHECKING:
    from ordinate.study.inspecting import Inspection
    from ordinate.study.session import Trial

EXPECTED = (InputError, OSError, ImportError, MemoryError)
_DRAWING_SECONDS = 0.4
"""The tests take every core, so they wait while the browser draws the map."""


@dataclass(frozen=True)
class Choices:
    files: tuple[Path, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    choices: Choices
    study: "ordinate.Study"
    page: str
    is_final: bool
    """Whether it has its verdict."""
    number: int
    """It differs for each page that there has been."""


class Workspace:
    """`choices` are the latest, even if they ended in an `error`. The last good `result` then stays."""

    def __init__(self, folder: Path) -> None:
        self.choices, self.error, self.version = Choices(), "", 0
        self.inspection: Inspection | None = None
        self.inspected = Choices()
        self.result: Result | None = None
        self.past: list[Choices] = []
        self.future: list[Choices] = []
        self._folder, self._changed = folder, threading.Condition()
        self._open: tuple[tuple[Path, ...], ordinate.Session] | None = None
        self._study_job: Job | None = None
        self.worker = Worker(self._publish)

    @property
    def analysis(self) -> str | None:
        """The one that was chosen, or else the last that a study has found."""
        found = self.inspection.analysis if self.inspection else None
        fitted = self.result.study.plan.analysis if self.result else None
        return self.choices.options.get("analysis") or found or fitted

    @property
    def has_map(self) -> bool:
        """Whether the result is that of the latest choices."""
        return self.result is not None and self.result.choices == self.choices

    @property
    def landing(self) -> str | None:
        """The step to go to once a table has been opened, or None while that is not known."""
        if self.has_map:
            return "explore"
        if self.inspection and self.inspected == self.choices:
            return "check"
        return "open" if self.error else None

    def choose(self, files: Sequence[Path], options: dict[str, Any]) -> None:
        if (choices := Choices(tuple(files), options)) != self.choices or self.error:
            # Choices that failed are not worth coming back to, unless they are all that a file has had.
            is_kept = not self.error or self.has_map or (self.inspected == self.choices and self.result is None)
            self.past, self.future = [*self.past, *[self.choices] * is_kept], []
            self._start(choices)

    def undo(self) -> None:
        if self.past:
            self.future.append(self.choices)
            self._start(self.past.pop())

    def redo(self) -> None:
        if self.future:
            self.past.append(self.choices)
            self._start(self.future.pop())

    def cancel(self) -> None:
        """A map that is waiting for its verdict stays, untested. Any other choice is taken back."""
        was_studying = self._study_job is not None and self.worker.current is self._study_job
        for job in self.worker.jobs:
            job.cancelled.set()
        if was_studying and self.has_map and self.choices.options.get("resamples") != 0:
            self.choose(self.choices.files, self.choices.options | {"resamples": 0})
        elif was_studying:
            self.undo()
        self._publish()

    def fail(self, error: Exception) -> None:
        if not isinstance(error, EXPECTED):
            traceback.print_exception(error)
        bug = "This is a bug in ordinate, and no fault in your data. The terminal has the lines to report."
        self._publish(error=explained(error, CONTROLS) if isinstance(error, EXPECTED) else bug)

    def wait(self, version: int, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.version != version, seconds)

    def export(self, suffix: str) -> Job:
        """Write the result once it has its verdict: to a folder or, with a suffix, to one file."""

        def write(_: Job) -> Path:
            if self.result is None or not self.result.is_final:
                raise InputError("There is no finished result to hand on yet.")
            path = Path(tempfile.mkdtemp(dir=self._folder), f"results{suffix}")
            with listening(lambda notice: None):
                self.result.study.write(path)
            return path

        if self.has_map and self.result and self.result.is_final:
            self.error = ""  # It was that of an earlier request, and not of the study.
        job = self.worker.submit(write, "Writing")
        self._publish()
        return job

    def _start(self, choices: Choices) -> None:
        """The newer choice overtakes the older one."""
        with self._changed:
            if self._study_job:
                self._study_job.cancelled.set()
            if not choices.files:
                return self._publish(choices=choices, error="", inspection=None, inspected=choices, result=None)
            self._study_job = self.worker.submit(partial(self._study, choices), "Analysing")
            return self._publish(choices=choices, error="")

    def _study(self, choices: Choices, job: Job) -> None:
        trial = None
        try:
            with listening(lambda notice: None):  # The report has the notices.
                trial = self._session(choices.files).trial(**choices.options)
                if not trial.is_quick_to_test:
                    self._show(job, choices, trial, is_final=False)
                    job.cancelled.wait(_DRAWING_SECONDS)
                    job.report("Testing")
                self._show(job, choices, trial, is_final=True)
        except Exception as error:
            inspection = None
            with suppress(*EXPECTED):  # The table itself cannot be read.
                inspection = trial.inspection if trial else None
            self._show_failure(job, choices, inspection, error)

    def _session(self, files: tuple[Path, ...]) -> "ordinate.Session":
        if self._open is None or self._open[0] != files:
            opened = files, ordinate.Session(list(files))
            if self._open:
                self._open[1].close()
            self._open = opened
        return self._open[1]

    def _show(self, job: Job, choices: Choices, trial: "Trial", is_final: bool) -> None:
        study = trial.tested if is_final else trial.untested
        shown = study if is_final else replace(study, untested="The tests have not finished.")
        page = shown.to_html(CONTROLS, has_tables=is_final)
        result, inspection = Result(choices, study, page, is_final, self.version), trial.inspection
        with self._changed:
            job.report(job.task)
            self._publish(result=result, inspection=inspection, inspected=choices)

    def _show_failure(self, job: Job, choices: Choices, inspection: "Inspection | None", error: Exception) -> None:
        with self._changed:
            job.report(job.task)
            is_same_table = self.result is not None and self.result.choices.files == choices.files
            # Choices that cannot run tell nothing of the columns' roles, so those of the last result stay in view.
            if inspection and (inspection.analysis or not is_same_table):
                # A doubt about the tests comes up only once they begin.
                doubts = error.doubts if isinstance(error, ordinate.AmbiguousInputError) else inspection.doubts
                inspection = replace(inspection, doubts=doubts)
                self._publish(inspection=inspection, inspected=choices, result=self.result if is_same_table else None)
            if not (isinstance(error, InputError) and inspection and inspection.doubts):
                self.fail(error)

    def _publish(self, **changes: Any) -> None:
        with self._changed:
            vars(self).update(changes, version=self.version + 1)
            self._changed.notify_all()
