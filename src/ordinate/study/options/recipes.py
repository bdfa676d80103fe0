"""The command and the Python that run a study with given options."""

from collections.abc import Mapping, Sequence
from typing import Any

from ordinate.doubts import Choice
from ordinate.messages import shell_word
from ordinate.study.options.plan import OPTIONS
from ordinate.study.options.values import NAMES, SWITCH, YES_OR_NO


def as_command(files: Sequence[str], options: Mapping[str, Any]) -> str:
    words = ["./" * name.startswith("-") + name for name in files]
    flags = Choice("", {name: _as_typed(name, value) for name, value in options.items()}).arguments
    return " ".join(["ordinate", "analyse", *map(shell_word, [*words, *flags]), "--out", "results"])


def as_python(files: Sequence[str], options: Mapping[str, Any]) -> str:
    arguments = [repr(files[0] if len(files) == 1 else list(files))]
    arguments += [f"{name}={list(value) if isinstance(value, tuple) else value!r}" for name, value in options.items()]
    call = f"({arguments[0]})" if len(arguments) == 1 else "(\n" + "".join(f"    {one},\n" for one in arguments) + ")"
    return f'import ordinate\n\nstudy = ordinate.analyse{call}\nstudy.write("results")'


def _as_typed(name: str, value: Any) -> Any:
    """A value as a flag takes it: a switch as it is, a list for a repeated flag, and else one text."""
    if OPTIONS[name].type in (SWITCH, YES_OR_NO):
        return value
    texts = list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]
    if OPTIONS[name].type is NAMES:
        texts = ['"' + text.replace('"', '""') + '"' if {*text} & {*',"'} else text for text in texts]
    return texts if OPTIONS[name].type.repeats else ",".join(texts)
