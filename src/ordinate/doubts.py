"""Questions about the data that only the user can answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ordinate.messages import (
    Audience,
    Fact,
    InputError,
    Message,
    Notice,
    Option,
    Words,
    joined,
    listed,
    printable,
    shell_word,
)

_COLUMN_LISTS = ("exclude", "categorical", "numeric", "outside", "columns", "not_asked", "comparable")


@dataclass(frozen=True)
class Choice(Fact):
    """One answer to a doubt. Its `options` are keywords of `analyse`, and their lists add to those already given."""

    text: str
    options: dict[str, Any]

    @property
    def arguments(self) -> list[str]:
        """The same options, as words to append to a command."""
        words: list[str] = []
        for name, given in self.options.items():
            values = given if isinstance(given, list) else [given]
            if name in _COLUMN_LISTS and not any("," in value for value in values):
                values = [",".join(values)]
            for value in values:
                words += [Option(name, value).flag] if isinstance(value, bool) else [Option(name).flag, value]
        return words

    def worded(self, audience: Audience) -> str:
        if audience.types == "controls":
            return self.text
        if audience.types != "flags":
            return f"{self.text}: {', '.join(f'{name}={value!r}' for name, value in self.options.items())}"
        command = f" (as in `ordinate {self.options['analysis']}`)" if "analysis" in self.options else ""
        return f"{self.text}{command}: {' '.join(map(shell_word, self.arguments))}"


@dataclass(frozen=True)
class Doubt(Fact):
    """A question about some columns, with the likeliest of its choices first."""

    kind: str
    question: str
    columns: list[str]
    choices: list[Choice]

    def worded(self, audience: Audience) -> str:
        lines = [self.question, *(f"  - {choice.worded(audience)}" for choice in self.choices)]
        return "\n".join(map(printable, lines))

    def as_dict(self) -> dict[str, Any]:
        choices = [vars(choice) | {"arguments": choice.arguments} for choice in self.choices]
        return vars(self) | {"choices": choices}


class AmbiguousInputError(InputError):
    """The data can be read in more than one way. `doubts` holds every question that can be seen at once."""

    def __init__(self, doubts: Sequence[Doubt]) -> None:
        super().__init__(questions(doubts))
        self.doubts = list(doubts)
        self.args = (self.doubts,)  # Pickle makes the error again from these.


class Decided(Exception):
    """The evidence is enough to take a choice without asking. The study starts again with it, and gives the notice."""

    def __init__(self, notice: Notice, options: dict[str, Any]) -> None:
        super().__init__(notice, options)
        self.notice, self.options = notice, options


def ask(kind: str, question: str, columns: Sequence[str], *choices: Choice | None) -> AmbiguousInputError:
    """The error for one doubt. None stands for a choice that does not apply to these data."""
    return AmbiguousInputError([Doubt(kind, question, list(columns), list(filter(None, choices)))])


def questions(doubts: Sequence[Doubt]) -> Words:
    if len(doubts) == 1:
        return doubts[0]
    numbered = (Message.of("{}. {}", number, doubt) for number, doubt in enumerate(doubts, 1))
    return joined("\n\n", [f"There are {len(doubts)} questions about the data. Take a choice for each.", *numbered])


def likewise(columns: Sequence[str]) -> str:
    """The end of a question that quotes only the first of its columns."""
    return f" The same goes for {listed(columns[1:], 5)}." if len(columns) > 1 else ""


def leaving_out(columns: Sequence[str]) -> Choice:
    return Choice(f"Leave out {'this column' if len(columns) == 1 else 'these columns'}", {"exclude": list(columns)})


def as_categories(columns: Sequence[str]) -> Choice:
    return Choice("Make each value a category", {"categorical": list(columns)})
