"""`Session`: a table that stays open, so that one plan after another can be tried on it without reading it again."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from ordinate.messages import InputError, Notice
from ordinate.methods.segments import Segments
from ordinate.progress import watching as watching
from ordinate.study.flow import fitted, segments_of, settled
from ordinate.study.inspecting import Inspection, inspection_of, tried
from ordinate.study.noting import noting
from ordinate.study.options.plan import MAPS, OPTIONS, SEGMENTS, Plan
from ordinate.study.options.planning import make_plan
from ordinate.study.preparing.prepare import Prepared
from ordinate.study.preparing.settling import Settling
from ordinate.study.result import Study
from ordinate.study.table.opening import opening
from ordinate.study.verdict import add_verdict, with_verdict_of

_CHANGING_RESULTS = ("align_to", "row_labels")
"""These options of maps change the verdict too: its signs, and the names in it."""


class Session:
    """A source that is read once, for any number of studies. Close it, or use it in a `with` statement.

    Examples
    --------
    >>> import ordinate
    >>> with ordinate.Session(ordinate.datasets.path("tea")) as session:
    ...     sizes = [len(session.analyse(segments=count, resamples=0).segments.sizes_) for count in (3, 4)]
    >>> sizes
    [3, 4]
    """

    def __init__(self, source: Any) -> None:
        self.source, self._files = source, ExitStack()
        self.opener = self._files.enter_context(opening(source))
        self.last: tuple[Plan, Study] | None = None
        """The last study that was tested, with the plan that it began from. The next may share its resampling."""

    def trial(self, *, plan: Plan | str | os.PathLike[str] | None = None, **options: Any) -> "Trial":
        """The steps of one study, to take one at a time. The options are those of `analyse`."""
        return Trial(self, make_plan(plan, options))

    def analyse(self, analysis: str | None = None, **options: Any) -> Study:
        """Give what `ordinate.analyse` would."""
        return self.trial(analysis=analysis, **options).tested

    def close(self) -> None:
        self._files.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass(frozen=True, eq=False)
class Trial:
    """One plan on an open table. Each step is taken once, when it is first asked for."""

    session: Session
    plan: Plan

    @cached_property
    def inspection(self) -> Inspection:
        return inspection_of(self._settling, self.session.opener, self.plan)

    @cached_property
    def untested(self) -> Study:
        """The study with its map, before anything new is resampled. It raises what `analyse` would."""
        return self._fitted(is_draft=True)

    @property
    def is_quick_to_test(self) -> bool:
        """Whether nothing is left to resample, as when only the map has changed since the last study."""
        return not self._has_new_segments and (self.plan.resamples == 0 or self._same_verdict is not None)

    @cached_property
    def tested(self) -> Study:
        study = self._fitted(is_draft=False) if self._has_new_segments else self.untested
        if self._same_verdict is None:
            study = replace(study, remarks=[*study.remarks])
            with noting(study.remarks), study.model.reading_once():
                add_verdict(study, self._ready)
        self.session.last = self._ready.plan, study
        return study

    @cached_property
    def _settling(self) -> Settling[Prepared] | InputError:
        return tried(self.session.opener, self.plan)

    @property
    def _ready(self) -> Prepared:
        assert not isinstance(self._settling, InputError)
        return self._settling.result

    def _fitted(self, is_draft: bool) -> Study:
        def segmenting(ready: Prepared) -> Segments:
            return (self._same_segments and self._same_segments.segments) or segments_of(ready, is_draft)

        if isinstance(self._settling, InputError):
            raise self._settling
        with noting(notices := list[Notice]()):
            study = fitted(settled(self._settling), self.session.source, notices, segmenting)
        return with_verdict_of(self._same_verdict, study) if self._same_verdict else study

    @property
    def _has_new_segments(self) -> bool:
        return self.untested.segments is not None and self._same_segments is None

    @cached_property
    def _same_segments(self) -> Study | None:
        return self._last_but_for(MAPS)

    @cached_property
    def _same_verdict(self) -> Study | None:
        return self._last_but_for(MAPS, SEGMENTS)

    def _last_but_for(self, *groups: str) -> Study | None:
        """The last study, if its fit is this one's, and its plan differs only in these groups of options."""
        if self.session.last is None:
            return None
        (plan, study), ready = self.session.last, self._ready
        names = [name for name, option in OPTIONS.items() if option.group not in groups or name in _CHANGING_RESULTS]
        is_same = all(_are_same(getattr(plan, name), getattr(ready.plan, name)) for name in names)
        return study if is_same and study.model.n_components_ == ready.model.n_components_ else None


def _are_same(one: object, other: object) -> bool:
    """A table or a model that a plan holds is known by its identity."""
    return one is other or (isinstance(one, str | tuple | int | float) and type(one) is type(other) and one == other)
