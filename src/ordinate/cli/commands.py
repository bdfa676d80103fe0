"""The commands and their help."""

import atexit
import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeAlias

import typer
from typer import Option

from ordinate import __version__
from ordinate.cli import plain_estimators
from ordinate.cli.adapting import Adapting
from ordinate.cli.arguments import (
    Categorical,
    Choice,
    File,
    FileOptions,
    Missing,
    Names,
    Output,
    Pairs,
    Rotation,
    Supplementary,
    Unseen,
    Weighting,
    flag,
    with_groups,
)
from ordinate.cli.console import guarded

Outside: TypeAlias = Annotated[
    Names, Option(metavar="COLUMNS", help="Variables that take no part, to test against the map and draw on it.")
]
Constraints: TypeAlias = Annotated[
    Names, Option(metavar="COLUMNS", help="The numbers and factors that explain the table. By default, all --metadata.")
]
Conditions: TypeAlias = Annotated[Names, Option(metavar="COLUMNS", help="Those whose effect is taken out first.")]
Margins: TypeAlias = Annotated[str, Option(metavar="auto|keep", help="Whether totals are left out.")]
Rarity: TypeAlias = Annotated[
    str | None, Option(metavar="N|SHARE", help="Leave out the columns that occur in fewer rows: 3, or 0.05 or 5%.")
]


def _examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  ordinate {line}" for line in lines)


app = typer.Typer(
    help="Turn a table into a map: correspondence analysis and supervised PCA.",
    epilog=_examples(
        "ca counts.csv --out results",
        "mca survey.xlsx --supplementary sex,age --weight w",
        "famd soils.csv --out soils.xlsx",
        "pca measurements.csv --supplementary species",
        "cca species.csv --metadata sites.csv --resamples 999",
        "spca iris.csv --label Species --kind auto",
        "project results/model.npz new.csv",
        "ca --help",
    ),
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def main() -> None:
    sys.modules.setdefault("ordinate.estimators", plain_estimators)
    # Imports make most of a short run's objects, and they live to its end: collecting them is a fifth of its time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    app(prog_name="ordinate", windows_expand_args=False)  # A pattern such as q* is for columns, not files.


def _command(*examples: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    register = app.command(epilog=_examples(*examples), no_args_is_help=True)
    return lambda function: register(with_groups(guarded(function)))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ordinate {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_print_version, is_eager=True, help="Show it.")] = False,
) -> None:
    pass


@_command(
    "ca counts.csv --out results",
    "ca counts.xlsx --sheet 2024 --supplementary-rows Abroad -n 3 --json",
    "ca purchases.csv --rows region --columns drink --counts bottles",
    "ca survey.sav --grid '* - *' --weight w --resamples 999",
)
def ca(
    file: File,
    *,
    rows: str | None = flag("COLUMN", "Cross-tabulate records: this gives the rows."),
    columns: Names = flag("COLUMNS", "With --rows: these give the columns, side by side."),
    grid: str | None = flag("PATTERN", "Tabulate pick-any ticks. In 'Q5_*_*' the stars are the row and the column."),
    weight: str | None = flag("COLUMN", "With --rows or --grid: the sampling weights.", "--weight", "--weights"),
    counts: str | None = flag("COLUMN", "With --rows or --grid: how often each record occurred."),
    choice: Choice,
    supplementary: Supplementary = None,
    supplementary_rows: Names = flag("ROWS", "Shown, but not shaping the axes."),
    subset_rows: Names = flag("ROWS", "Only these, with the whole table's masses."),
    subset_columns: Names = flag("COLUMNS", "Likewise."),
    margins: Margins = "auto",
    min_frequency: Rarity = None,
    outside: Outside = None,
    categorical: Categorical = None,
    output: Output,
    reading: FileOptions,
) -> None:
    """Correspondence analysis of a table of counts."""
    from ordinate.cli.choosing import least_frequency
    from ordinate.cli.count_tables import analyse_counts
    from ordinate.cli.crossing import Crossing
    from ordinate.methods.ca import CA

    lines = {"supplementary_rows": supplementary_rows, "subset_rows": subset_rows}
    lines |= {"supplementary_columns": supplementary, "subset_columns": subset_columns}
    crossing = Crossing(rows, columns, grid, counts, weight).if_asked(choice)
    model = CA(margins=margins, min_frequency=least_frequency(min_frequency))
    analyse_counts(model, file, crossing, choice, lines, reading, output, outside, categorical)


@_command("dca species.csv --downweight", "dca species.csv --metadata sites.csv --outside pH,grazing --out results")
def dca(
    file: File,
    *,
    choice: Choice,
    downweight: bool = flag(None, "Let rare columns count for less.", "--downweight", default=False),
    margins: Margins = "auto",
    min_frequency: Rarity = None,
    outside: Outside = None,
    categorical: Categorical = None,
    output: Output,
    reading: FileOptions,
) -> None:
    """Detrended correspondence analysis: gradients and their lengths."""
    from ordinate.cli.choosing import least_frequency
    from ordinate.cli.count_tables import analyse_counts
    from ordinate.methods.dca import DCA

    model = DCA(downweight=downweight, margins=margins, min_frequency=least_frequency(min_frequency))
    analyse_counts(model, file, None, choice, {}, reading, output, outside, categorical)


@_command(
    "cca species.csv --metadata sites.csv --constraints pH,grazing --resamples 999 --out results",
    "cca plots.xlsx --use Achillea:Vicia --constraints dose --conditions block --strata block --resamples 999",
)
def cca(
    file: File,
    *,
    constraints: Constraints = None,
    conditions: Conditions = None,
    choice: Choice,
    categorical: Categorical = None,
    margins: Margins = "auto",
    min_frequency: Rarity = None,
    outside: Outside = None,
    output: Output,
    reading: FileOptions,
) -> None:
    """Canonical correspondence analysis: counts explained by other variables."""
    from ordinate.cli.choosing import least_frequency
    from ordinate.cli.constraints import Explanation, analyse_constrained
    from ordinate.methods.cca import CCA

    model = CCA(margins=margins, min_frequency=least_frequency(min_frequency))
    analyse_constrained(
        model, file, Explanation(constraints, conditions, categorical, outside), choice, reading, output
    )


@_command(
    "rda species.csv --metadata sites.csv --geometry hellinger --resamples 999",
    "rda soils.csv --use N:Mo --constraints depth,site --geometry standardized --out results",
)
def rda(
    file: File,
    *,
    constraints: Constraints = None,
    conditions: Conditions = None,
    geometry: str = flag("NAME", "euclidean, standardized or hellinger (counts).", default="euclidean"),
    choice: Choice,
    categorical: Categorical = None,
    margins: Margins = "auto",
    min_frequency: Rarity = None,
    outside: Outside = None,
    output: Output,
    reading: FileOptions,
) -> None:
    """Redundancy analysis: numbers explained by other variables."""
    from ordinate.cli.choosing import least_frequency
    from ordinate.cli.constraints import Explanation, analyse_constrained
    from ordinate.methods.rda import RDA

    model = RDA(geometry=geometry, margins=margins, min_frequency=least_frequency(min_frequency))
    analyse_constrained(
        model, file, Explanation(constraints, conditions, categorical, outside), choice, reading, output
    )


@_command(
    "mca survey.csv --out results",
    "mca survey.sav --use q1:q12 --supplementary sex,region --weight w --method adjusted",
    'mca survey.xlsx --missing passive --passive "q3=Don\'t know" --min-frequency 5%',
)
def mca(
    file: File,
    *,
    choice: Choice,
    supplementary: Supplementary = None,
    supplementary_numeric: Names = flag("COLUMNS", "Numbers to correlate with the axes."),
    categorical: Categorical = None,
    method: str = flag("NAME", "indicator, burt, adjusted or joint.", default="indicator"),
    missing: str = flag("auto|category|passive", "Whether missing answers shape the axes.", default="auto"),
    passive: Names = flag("[COLUMN=]ANSWER", "A category that does not shape the axes. Repeatable."),
    min_frequency: str | None = flag("N|SHARE", "Rarer categories turn passive: 10 rows, or 0.05 or 5%."),
    unseen: Unseen = "warn",
    outside: Outside = None,
    weighting: Weighting,
    output: Output,
    reading: FileOptions,
) -> None:
    """Multiple correspondence analysis of a survey."""
    from ordinate.cli.job import Job
    from ordinate.cli.surveys import analyse_survey

    job = Job(file, choice, categorical, weighting, unseen, reading, output, outside=outside)
    analyse_survey(job, supplementary, supplementary_numeric, passive, min_frequency, method=method, missing=missing)


@_command("famd soils.csv --out results", "famd patients.xlsx --categorical ward --supplementary outcome")
def famd(
    file: File,
    *,
    choice: Choice,
    supplementary: Supplementary = None,
    categorical: Categorical = None,
    missing: Missing = "auto",
    rotation: Rotation = None,
    unseen: Unseen = "warn",
    outside: Outside = None,
    weighting: Weighting,
    output: Output,
    reading: FileOptions,
) -> None:
    """Factor analysis of mixed numbers and categories."""
    from ordinate.cli.job import Job
    from ordinate.cli.surveys import analyse_mixed

    analyse_mixed(
        Job(file, choice, categorical, weighting, unseen, reading, output, missing=missing, outside=outside),
        supplementary,
        rotation,
    )


@_command("pca decathlon.csv --supplementary Points --out results", "pca spectra.csv --no-standardize")
def pca(
    file: File,
    *,
    choice: Choice,
    supplementary: Supplementary = None,
    categorical: Categorical = None,
    standardize: bool = flag(None, "Whether each column is divided by its deviation.", default=True),
    missing: Missing = "auto",
    rotation: Rotation = None,
    outside: Outside = None,
    weighting: Weighting,
    output: Output,
    reading: FileOptions,
) -> None:
    """Principal component analysis of measurements."""
    from ordinate.cli.job import Job
    from ordinate.cli.measurements import analyse_numbers

    analyse_numbers(
        Job(file, choice, categorical, weighting, None, reading, output, missing=missing, outside=outside),
        supplementary,
        standardize=standardize,
        rotation=rotation,
    )


@_command(
    "mfa wine.csv --group smell=odour1:odour5 --group taste='taste*' --out results",
    "mfa sites.csv --group plants=Achillea:Vicia --group soil=pH,moisture --frequencies plants",
)
def mfa(
    file: File,
    *,
    group: Names = flag("NAME=COLUMNS", "A group of columns. Give two or more."),
    unscaled: Names = flag("GROUPS", "Groups whose numbers are only centred."),
    frequencies: Names = flag("GROUPS", "Groups that hold counts."),
    supplementary_groups: Names = flag(
        "GROUPS", "Shown, but not shaping the axes.", "--supplementary-groups", "--supplementary"
    ),
    categorical: Categorical = None,
    missing: Missing = "auto",
    unseen: Unseen = "warn",
    outside: Outside = None,
    weighting: Weighting,
    output: Output,
    reading: FileOptions,
) -> None:
    """Multiple factor analysis of groups of columns."""
    from ordinate.cli.column_groups import analyse_groups
    from ordinate.cli.job import Job

    job = Job(
        file, Choice(None, None), categorical, weighting, unseen, reading, output, missing=missing, outside=outside
    )
    analyse_groups(job, group, unscaled=unscaled, frequencies=frequencies, supplementary_groups=supplementary_groups)


@_command(
    "spca wine.csv --label cultivar --kind auto --geometry standardized",
    "spca iris.csv --label Species --kind supernorm --out results",
    "spca two_labs.csv --label diagnosis --kind dapca",
    "spca houses.csv --target price --geometry mixed",
    "spca sensors.parquet --kind norm --max-pairs 20000000",
)
def spca(
    file: File,
    *,
    label: str | None = flag("COLUMN", "The column of classes."),
    target: str | None = flag("COLUMN", "A column of numbers: rows that differ in it land far apart."),
    pairs: Pairs,
    adapting: Adapting,
    geometry: str = flag(
        "NAME", "euclidean, standardized, chi2 (counts) or mixed (with categories).", default="euclidean"
    ),
    missing: str = flag(
        "impute|error|drop", "What is done about gaps. drop leaves out rows that lack a number.", default="impute"
    ),
    choice: Choice,
    categorical: Categorical = None,
    unseen: Unseen = "warn",
    outside: Outside = None,
    weighting: Weighting,
    output: Output,
    reading: FileOptions,
) -> None:
    """Supervised PCA: a map that keeps classes apart."""
    from ordinate.cli.job import Job
    from ordinate.cli.supervised import analyse_supervised

    job = Job(
        file,
        choice,
        categorical,
        weighting,
        unseen,
        reading,
        output,
        (pairs.graph, pairs.laplacian),
        missing=missing,
        outside=outside,
    )
    analyse_supervised(job, label, target, pairs, geometry, adapting)


@_command("project results/model.npz next_year.csv > coordinates.csv")
def project(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model.npz, or the --out folder that holds it.")],
    file: File,
    *,
    absent: str | None = flag("error|zero", "What a column of counts that the file lacks is taken for."),
    reading: FileOptions,
) -> None:
    """Print new rows' coordinates on a saved model's axes."""
    from ordinate.cli.projecting import project_file

    project_file(model, file, reading, absent)
