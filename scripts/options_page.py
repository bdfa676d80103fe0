"""Write docs/options.md from the declarations in study/options/plan.py: python scripts/options_page.py"""

import textwrap
from pathlib import Path

import click

from ordinate.cli.commands import app
from ordinate.study.options.plan import ANALYSES, GROUPS, OPTIONS, OTHER

PAGE = Path(__file__).parents[1] / "docs" / "options.md"
OPENING = """\
<!-- scripts/options_page.py writes this page from study/options/plan.py. -->

# Options

These are the options of a [study](study.md). In Python and in `plan.toml`, write `--min-frequency` as `min_frequency`.

`COLUMNS` is a name, a list (`sex,age`), a range in the file's order (`q1:q12`) or a pattern (`'q*'`), and such an
option may be repeated. Where an option belongs to some analyses only, they are named in italics. `ordinate project`
takes `--absent` and the options for reading.

## Analyses

Each analysis is a value of `--analysis`, and a command of its own. Where values are listed, the first is the default.
"""


def item(*sentences):
    text = " ".join(filter(None, sentences))
    return textwrap.fill(f"- {text}", 120, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def analysis_item(name, analysis):
    choices = " and ".join(f"`--{option} {'|'.join(values)}`" for option, values in analysis.choices.items())
    return item(f"`{name}`:", analysis.summary, choices and f"It takes {choices}.")


def takers(name):
    """The analyses that take an option or, if they are fewer, those that do not."""
    taking = [key for key, analysis in ANALYSES.items() if name in analysis.options]
    others = [key for key in ANALYSES if key not in taking]
    if not taking or not others:
        return ""
    return f"*Not {', '.join(others)}.*" if len(others) < len(taking) else f"*Only {', '.join(taking)}.*"


def option_item(flag, note):
    spelling, help = flag.get_help_record(click.Context(app))
    default = OPTIONS[flag.name].default if flag.name in OPTIONS else None
    has_default = default not in (None, ()) and default is not False
    shown = "on" if default is True else f"`{default}`"
    # A star in the help is part of a pattern, and no emphasis.
    return item(f"`{spelling}`:", help.replace("*", r"\*"), has_default and f"The default is {shown}.", note)


def section(group, flags):
    """Where all the options of a group go with the same analyses, that is said once."""
    notes = [takers(flag.name) for flag in flags]
    shared = notes[0] if len(set(notes)) == 1 else ""
    items = (option_item(flag, "" if shared else note) for flag, note in zip(flags, notes, strict=True))
    return "\n\n".join(filter(None, [f"## {group}", shared, "\n".join(items)]))


def page():
    parameters = [*app.commands["analyse"].params, *app.commands["project"].params]
    groups = {group: [] for group in GROUPS}
    for name, flag in {one.name: one for one in parameters if isinstance(one, click.Option)}.items():
        groups[OPTIONS[name].group if name in OPTIONS else OTHER].append(flag)
    analyses = "\n".join(analysis_item(*pair) for pair in ANALYSES.items())
    return "\n\n".join([OPENING.strip(), analyses, *(section(*pair) for pair in groups.items())]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
