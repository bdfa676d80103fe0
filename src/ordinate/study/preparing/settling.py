"""Finding every doubt at once, and only the choices that work.

The code that reads a table raises one doubt at a time. Here its likeliest choice is followed to the next doubt, and so
on to the end. Every other choice is tried too, and one that would end in an error is not offered.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeAlias, TypeVar

from ordinate.doubts import AmbiguousInputError, Choice, Decided, Doubt, questions
from ordinate.messages import InputError, Notice, listening, warn
from ordinate.study.options.plan import OPTIONS, Plan
from ordinate.study.options.planning import following

Result = TypeVar("Result")
_Way: TypeAlias = tuple[Result, list[Notice], list[Doubt]]


class Settling(Generic[Result]):
    """The `doubts` that an attempt meets, and its `result` and `notices` under the likeliest choices.

    The attempt is told whether it follows a choice, which must then leave an analysis that is worth running.
    """

    def __init__(self, attempt: Callable[[Plan, bool], Result], plan: Plan) -> None:
        self._attempt, self._given = attempt, plan
        self.result, self.notices, self.doubts = self._explored(plan, (), with_every_choice=True)

    def settled(self) -> Result:
        """The result, with its notices given, if there was nothing to ask."""
        if any(len(doubt.choices) < 2 for doubt in self.doubts):
            raise InputError(questions(self.doubts))  # With one way out, the file has a fault and is not ambiguous.
        if self.doubts:
            raise AmbiguousInputError(self.doubts)
        for notice in self.notices:
            warn(notice)
        return self.result

    def _explored(self, plan: Plan, answered: tuple[str, ...], with_every_choice: bool) -> _Way[Result]:
        notices: list[Notice] = []
        try:
            with listening(notices.append):
                result = self._attempt(plan, plan is not self._given)
            return result, sorted(dict.fromkeys(notices), key=lambda notice: notice.kind != "read"), []
        except Decided as decided:
            after = following(plan, decided.options)
            assert after != plan, "A decision must change the plan."
            result, notices, doubts = self._explored(after, answered, with_every_choice)
            return result, [*notices, decided.notice], doubts
        except AmbiguousInputError as error:
            doubt = error.doubts[0]
        if doubt.question in answered:
            raise InputError(doubt.question)
        ways: list[tuple[Choice, _Way[Result]]] = []
        failures = []
        for choice in doubt.choices:
            try:
                after = following(plan, choice.options)
                ways.append(
                    (choice, self._explored(after, (*answered, doubt.question), with_every_choice and not ways))
                )
            except InputError as error:
                failures.append(error)
            if ways and not with_every_choice:
                break
        if not ways:
            raise _dead_end(doubt, failures)
        result, notices, later = ways[0][1]
        return result, notices, [replace(doubt, choices=[self._adding(choice) for choice, _ in ways]), *later]

    def _adding(self, choice: Choice) -> Choice:
        """With the values that its lists add to, since an option replaces the list that a saved plan has."""
        lists = {name: more for name, more in choice.options.items() if OPTIONS[name].type.repeats}
        whole = {name: [*getattr(self._given, name), *more] for name, more in lists.items()}
        return replace(choice, options=choice.options | whole)


def _dead_end(doubt: Doubt, failures: list[InputError]) -> InputError:
    """No choice works. An error that several of them meet is not their doing, and so is the one to mend first."""
    texts = list(map(str, failures))
    shared = [error for error, text in zip(failures, texts, strict=True) if texts.count(text) > 1]
    return shared[0] if shared else InputError(doubt.question)
