"""The commands and their help, which follow from the declarations in `study/options/plan.py`."""

import atexit
import gc
import sys
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import click

import ordinate
from ordinate.cli.console import guarded, say
from ordinate.messages import FLAGS, InputError, Option
from ordinate.study.options.plan import ANALYSES, GROUPS, MAPS, OPTIONS, PROJECTING, Analysis
from ordinate.study.options.values import SWITCH

_FILE_HELP = (
    "FILE is text, a workbook, Parquet, SPSS, Stata, Matrix Market, BIOM, a QIIME 2 artifact, AnnData or a 10x folder, "
    "or - for standard input."
)
_MOST_NEED = ("n_components", "resamples", "out")
_STUDY_OPTIONS = tuple(name for name in OPTIONS if name != "absent")
_FLAGS_OF_THE_COMMAND = {
    "out": click.Option(
        ["--out", "-o"],
        metavar="DIR|FILE",
        help="Write all results to a folder, or some to one file: .xlsx, .pptx (slides), .html (the report) or .sav.",
    ),
    "plan": click.Option(["--plan"], metavar="FILE", help="Repeat an earlier run, from its plan.toml."),
    "json": click.Option(["--json"], is_flag=True, help="Print one JSON object instead of the summary."),
}


class _Command(click.Command):
    """Its help shows the few options that most people need first, and the rest in their groups."""

    usual: Sequence[str] = ()

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = (one for one in self.get_params(ctx) if isinstance(one, click.Option))
        records = {str(one.name): record for one in flags if (record := one.get_help_record(ctx))}
        groups = {"Usual options": [records.pop(name) for name in self.usual]}
        groups |= {group: [] for group in GROUPS}
        for name, record in records.items():
            groups[OPTIONS[name].group if name in OPTIONS else GROUPS[-1]].append(record)
        for heading, options in groups.items():
            if options:
                with formatter.section(heading):
                    formatter.write_dl(options, col_max=36)


def _flag(name: str, analysis: Analysis | None, is_hidden: bool) -> click.Option:
    declared, flag = OPTIONS[name], f"--{name.replace('_', '-')}"
    aliases = [f"-{alias}" if len(alias) == 1 else f"--{alias.replace('_', '-')}" for alias in declared.aliases]
    choices = ANALYSES if name == "analysis" else analysis.choices.get(name, ()) if analysis else ()
    if declared.type.shown:
        settings = {"metavar": "|".join(choices) or declared.type.shown, "multiple": declared.type.repeats}
    else:
        flag += "" if declared.type is SWITCH and not declared.default else f"/--no-{flag[2:]}"
        settings = {"is_flag": True}
    return click.Option([name, flag, *aliases], help=declared.help, hidden=is_hidden, **settings)  # type: ignore[arg-type]


def _command(
    name: str,
    work: Callable[..., None],
    summary: str,
    examples: Sequence[str],
    usual: Sequence[str],
    flags: list[click.Parameter],
) -> None:
    def callback(**given: Any) -> None:
        context = click.get_current_context()
        typed = {key for key in given if context.get_parameter_source(key) is click.core.ParameterSource.COMMANDLINE}
        guarded(partial(work, **{key: value for key, value in given.items() if key in typed}), "json" in typed)

    command = _Command(name, callback=callback, params=flags, help=f"{summary}\n\n{_FILE_HELP}", short_help=summary)
    command.usual, command.no_args_is_help = usual, True
    command.epilog = _examples(*(f"{name} {example}" for example in examples))
    app.add_command(command)


def _study_flags(own: Collection[str], analysis: Analysis | None = None) -> list[click.Parameter]:
    """A command takes every option, so that a doubt's choice can lead to another analysis, but shows only its own."""
    shown = set(analysis.options) - {"analysis"} if analysis else OPTIONS
    flags = [_flag(name, analysis, name not in shown) for name in _STUDY_OPTIONS]
    return [
        click.Argument(["files"], nargs=-1, required=True, metavar="FILE..."),
        *flags,
        *(_FLAGS_OF_THE_COMMAND[name] for name in own),
    ]


def _examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  ordinate {line}" for line in lines)


def _analyse(files: tuple[str, ...], json: bool = False, **options: Any) -> None:
    if "template" in options and not options.get("out", "").lower().endswith(".pptx"):
        raise InputError.of("There are no slides for {option:template} to change. Add --out and a .pptx file.")
    drawn = [name for name in options if name in OPTIONS and OPTIONS[name].group == MAPS]
    if "out" not in options and (unused := [name for name in drawn if name not in ("dims", "row_labels", "align_to")]):
        raise InputError.of("There is no map for {} to change. Add --out and a folder.", Option(unused[0]))
    study = ordinate.analyse(files, **options)
    if "out" in options:
        say(f"Wrote the results to {options['out']!r}.")
    print(study.to_json() if json else study.summary(FLAGS))


def _named_analysis(**options: Any) -> None:
    """A named command resamples only if it is asked to, by an option or by a plan."""
    _analyse(**options if "plan" in options else {"resamples": 0, **options})


def _inspect(files: tuple[str, ...], json: bool = False, **options: Any) -> None:
    inspection = ordinate.inspect(files, **options)
    print(inspection.to_json() if json else inspection.summary(FLAGS))


def _project(model: str, file: str, **options: Any) -> None:
    from ordinate.study.projecting import write_projection

    write_projection(model, file, sys.stdout.buffer, **options)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands,
    epilog=_examples("analyse counts.csv --out results", "inspect survey.sav", "mca --help"),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(ordinate.__version__, message="ordinate %(version)s")
def app() -> None:
    """Turn a table into a map that people can read and trust. Start with `ordinate analyse FILE`."""


_command(
    "analyse",
    _analyse,
    "Choose the analysis that suits a table, and run it.",
    ["counts.csv --out results", "survey.sav --weight w --segments 4", "next_year.sav --plan results/plan.toml"],
    ["out", "analysis", "plan", "use", "weight", "label", "resamples"],
    _study_flags(["out", "plan", "json"]),
)
_command(
    "inspect",
    _inspect,
    "Show what is understood of each column, and fit nothing.",
    ["survey.sav", "survey.sav --weight w --exclude comments --json"],
    ["analysis", "plan", "json"],
    _study_flags(["plan", "json"]),
)
for _name, _analysis in ANALYSES.items():
    _flags, _usual = _study_flags(["out", "plan", "json"], _analysis), [*_analysis.usual, *_MOST_NEED]
    _command(_name, partial(_named_analysis, analysis=_name), _analysis.summary, _analysis.examples, _usual, _flags)
_command(
    "project",
    _project,
    "Print new rows' coordinates on the axes of a saved model.",
    ["results next_year.csv > coordinates.csv"],
    ["absent"],
    [click.Argument(["model"]), click.Argument(["file"]), *(_flag(name, None, False) for name in PROJECTING)],
)


@app.command("app", short_help="Open a window for the whole study, by pointing and clicking.")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, any that is free.")
@click.option("--browser/--no-browser", default=True, help="Whether to open the browser, or only print the address.")
def _window(files: tuple[str, ...], port: int, browser: bool) -> None:
    """Open a window for the whole study, by pointing and clicking. It runs on this machine, and the data stay there."""
    from ordinate.app.server import serve

    gc.set_threshold(50_000)  # Unlike a command, it runs for long, and must free what it no longer needs.
    guarded(partial(serve, files, port, browser), as_json=False)


def main() -> None:
    # Imports make most of a short run's objects, and they live to its end: collecting them is a fifth of its time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    app(prog_name="ordinate", windows_expand_args=False)  # A pattern such as q* is for columns, not files.
