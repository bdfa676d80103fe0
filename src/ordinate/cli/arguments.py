"""The groups of options that commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from typer import Argument, Option


def option(*names: str, metavar: str | None = None, help: str, **settings: Any) -> Any:
    return Option(*names, metavar=metavar, help=help, **settings)


Names: TypeAlias = list[str] | None
File: TypeAlias = Annotated[
    str, Argument(metavar="FILE", help="Text, workbook, Parquet, SPSS, Stata or Matrix Market; - for standard input.")
]
Unseen: TypeAlias = Annotated[
    str, option(metavar="warn|error", help="What `ordinate project` does with a category that is new to the model.")
]
Supplementary: TypeAlias = Annotated[
    Names,
    option("--supplementary", "--supplementary-columns", metavar="COLUMNS", help="Shown, but not shaping the axes."),
]
Categorical: TypeAlias = Annotated[
    Names, option(metavar="COLUMNS", help="Columns that hold answers or codes, though they look like numbers.")
]


@dataclass(frozen=True)
class Output:
    components: Annotated[
        str, option("-n", "--components", "--n-components", metavar="N|all", help="The number of axes.")
    ] = "2"
    json: Annotated[bool, option("--json", help="Print one JSON object instead of the summary.")] = False
    out: Annotated[
        Path | None,
        option(
            "--out",
            "-o",
            metavar="DIR|FILE.xlsx",
            help="Write tables, maps, a report and the model to a folder, or tables and a map to one workbook.",
        ),
    ] = None
    row_labels: Annotated[bool, option("--row-labels", help="Name individuals in the report and on the map.")] = False
    align_to: Annotated[
        Path | None, option(metavar="MODEL", help="Flip the axes to agree with an earlier run's model.npz.")
    ] = None
    resamples: Annotated[
        int | None, option(metavar="N", min=19, help="Test the axes and points with N resamples; 999 is usual.")
    ] = None
    scheduler: Annotated[str | None, option(metavar="ADDRESS", help="Do the work on this Dask cluster.")] = None


@dataclass(frozen=True)
class Choice:
    use: Annotated[
        Names, option(metavar="COLUMNS", help="Analyse only these: a,b,c or a range such as q1:q9, or 'q*'.")
    ] = None
    exclude: Annotated[Names, option("--exclude", "-x", metavar="COLUMNS", help="Leave these out.")] = None


@dataclass(frozen=True)
class Weighting:
    weight: Annotated[
        str | None, option("--weight", "--weights", metavar="COLUMN", help="The column of row weights.")
    ] = None
    weight_type: Annotated[str, option(metavar="sampling|frequency", help="Survey weights, or numbers of repeats.")] = (
        "sampling"
    )


@dataclass(frozen=True)
class Reading:
    index: Annotated[
        str | None, option("--index", "--id", metavar="COLUMN|none", help="The column that labels the rows.")
    ] = None
    sheet: Annotated[str | None, option(metavar="NAME", help="The workbook's sheet, by name or number.")] = None
    separator: Annotated[str | None, option(metavar="CHARACTER|tab|space", help="What is between cells.")] = None
    decimal: Annotated[str | None, option(metavar=".|,", help="The decimal mark.")] = None
    encoding: Annotated[str | None, option(metavar="NAME", help="Such as utf-8, cp1250 or shift_jis.")] = None
    header: Annotated[
        bool | None, option("--header/--no-header", help="Whether the first row names the columns.", show_default=False)
    ] = None
    na: Annotated[Names, option(metavar="VALUE", help="A value that means missing, such as -99. Repeatable.")] = None
    case: Annotated[
        str | None, option(metavar="merge|keep", help="Whether answers that differ in letter case are one.")
    ] = None
    blank_as_zero: Annotated[bool, option("--blank-as-zero", help="Read a blank or a dash among numbers as 0.")] = False


@dataclass(frozen=True)
class Pairs:
    kind: Annotated[
        str | None,
        option(
            metavar="KIND",
            help="The pair weights: usual, norm, super (the default), supernorm, a number (alpha), or auto "
            "(alpha by cross-validation).",
        ),
    ] = None
    power: Annotated[
        float | None, option(metavar="X", help="Of the distance (norm, supernorm: 1) or of --target's difference (2).")
    ] = None
    within: Annotated[
        float | None, option(metavar="X", help="The weight of a pair inside a class (super, norm, supernorm).")
    ] = None
    between: Annotated[
        float | None, option(metavar="X", help="The weight of a pair across classes (norm, supernorm).")
    ] = None
    max_pairs: Annotated[
        int | None, option(metavar="N", help="Estimate norm or supernorm from this many random pairs.")
    ] = None
    seed: Annotated[int, option(metavar="N", min=0, help="The seed of --max-pairs and of --kind auto's folds.")] = 0
    attraction: Annotated[
        Names, option(metavar="[CLASS=]X", help="Generalized weights: the attraction inside a class. Repeatable.")
    ] = None
    repulsion: Annotated[
        Names, option(metavar="[A,B=]X", help="Generalized weights: the repulsion of two classes. Repeatable.")
    ] = None
    graph: Annotated[str | None, option(metavar="FILE", help="The pair weights as an n-by-n matrix.")] = None
    laplacian: Annotated[str | None, option(metavar="FILE", help="The pair weights as a Laplacian.")] = None
    against: Annotated[
        str | None,
        option(metavar="KIND|within", help="Maximise the ratio to these weights. usual against within is LDA."),
    ] = None
    shrinkage: Annotated[
        float, option(metavar="X", help="From 0 to 1: how far --against's scatter is moved towards a sphere.")
    ] = 0


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show each field of a parameter that is a group as an option of its own, and call with the groups."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: own[name].annotation for name in own if is_dataclass(own[name].annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [part for name in own for part in (fields[name].values() if name in groups else [own[name]])]

    @functools.wraps(command)
    def call(**given: Any) -> None:
        made = {name: group(**{field: given.pop(field) for field in fields[name]}) for name, group in groups.items()}
        command(**given, **made)

    vars(call)["__signature__"] = inspect.Signature([part.replace(kind=part.KEYWORD_ONLY) for part in flat])
    call.__annotations__ = {part.name: part.annotation for part in flat}
    return call
