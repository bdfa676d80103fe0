"""`Session`: a table that stays open, so that one plan after another can be tried on it without reading it again."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from ordinate.messages import InputError
from ordinate.progress import watching as watching
from ordinate.study.flow import fitted, settled
from ordinate.study.inspecting import Inspection, inspection_of, tried
from ordinate.study.noting import noting
from ordinate.study.opening import opening
from ordinate.study.plan import MAPS, OPTIONS, SEGMENTS, Plan
from ordinate.study.planning import make_plan
from ordinate.study.preparing import Prepared
from ordinate.study.result import Study
from ordinate.study.settling import Settling
from ordinate.study.verdict import add_verdict

_NOT_IN_A_VERDICT = {
    name: option.default
    for name, option in OPTIONS.items()
    if option.group in (MAPS, SEGMENTS) and name not in ("align_to", "row_labels")
}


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
        self.last_verdict: tuple[object, Study] | None = None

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
    def _settling(self) -> Settling[Prepared] | InputError:
        return tried(self.session.opener, self.plan)

    @cached_property
    def inspection(self) -> Inspection:
        return inspection_of(self._settling, self.session.opener, self.plan)

    @cached_property
    def untested(self) -> Study:
        """The study with its map, but as yet with no tests or regions. It raises what `analyse` would."""
        if isinstance(self._settling, InputError):
            raise self._settling
        notices: list[Any] = []
        with noting(notices):
            return fitted(settled(self._settling), self.session.source, notices)

    @property
    def is_quick_to_test(self) -> bool:
        """Whether no test is wanted, or the last study's holds for this one, as it does if only the map changed."""
        last = self.session.last_verdict
        return self.plan.resamples == 0 or (last is not None and last[0] == self._verdict_key)

    @cached_property
    def tested(self) -> Study:
        study, last = replace(self.untested, remarks=[*self.untested.remarks]), self.session.last_verdict
        assert not isinstance(self._settling, InputError)
        if last and last[0] == self._verdict_key:
            earlier, same = last[1], ("tests", "regions", "spread", "untested")
            plan = replace(study.plan, resamples=earlier.plan.resamples, units=earlier.plan.units)
            study.remarks += [notice for notice in earlier.remarks if notice.kind == "clumps"]
            return replace(study, plan=plan, **{name: getattr(earlier, name) for name in same})
        with noting(study.remarks), study.model.reading_once():
            add_verdict(study, self._settling.result)
        self.session.last_verdict = self._verdict_key, study
        return study

    @property
    def _verdict_key(self) -> object:
        """A table or a model that the plan holds is known by its identity."""
        options = replace(self.untested.plan, **_NOT_IN_A_VERDICT).given().items()
        plain = [
            (name, value if isinstance(value, str | tuple | int | float) else id(value)) for name, value in options
        ]
        return plain, self.untested.model.n_components_
