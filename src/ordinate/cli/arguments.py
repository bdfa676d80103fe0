"""The groups of options that commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from typer import Argument, Option


def flag(value: str | None, help: str, *names: str, default: Any = None, **settings: Any) -> Any:
    """An option, with how its value is shown in the help. By default it is named after its parameter."""
    return Option(default, *names, metavar=value, help=help, **settings)


Names: TypeAlias = list[str] | None
File: TypeAlias = Annotated[
    str, Argument(metavar="FILE", help="Text, workbook, Parquet, SPSS, Stata or Matrix Market; - for standard input.")
]
Unseen: TypeAlias = Annotated[
    str, Option(metavar="warn|error", help="What `ordinate project` does with a category that is new to the model.")
]
Supplementary: TypeAlias = Annotated[
    Names,
    Option("--supplementary", "--supplementary-columns", metavar="COLUMNS", help="Shown, but not shaping the axes."),
]
Missing: TypeAlias = Annotated[
    str,
    Option(
        metavar="auto|category|impute|drop", help="What is done about gaps. drop leaves out rows that lack a number."
    ),
]
Rotation: TypeAlias = Annotated[
    str | None, Option(metavar="varimax|varimax_kaiser", help="Turn the axes so that each goes with few variables.")
]
Categorical: TypeAlias = Annotated[
    Names, Option(metavar="COLUMNS", help="Columns that hold answers or codes, though they look like numbers.")
]


@dataclass(frozen=True)
class Output:
    components: str = flag("N|all", "The number of axes.", "-n", "--components", "--n-components", default="2")
    json: bool = flag(None, "Print one JSON object instead of the summary.", "--json", default=False)
    out: Path | None = flag(
        "DIR|FILE.xlsx",
        "Write tables, maps, a report and the model to a folder, or tables and a map to one workbook.",
        "--out",
        "-o",
    )
    row_labels: bool = flag(None, "Name individuals in the report and on the map.", "--row-labels", default=False)
    title: str | None = flag("TEXT", "Of the report and the map. By default the file's name.")
    dims: str | None = flag("N,N", "The axes to draw, such as 3,4, or one. Enough axes are kept for them.")
    scaling: str = flag(
        "NAME", "Of a table's map: symmetric, row_principal, column_principal or contribution.", default="symmetric"
    )
    join: Names = flag("COLUMNS|ordered", "Join these variables' categories on the map, in order.")
    colour: str | None = flag("COLUMN", "Colour the rows by this. The analysis is the same.", "--colour", "--color")
    align_to: Path | None = flag("MODEL", "Flip the axes to agree with an earlier run's model.npz.")
    resamples: int | None = flag("N", "Test the axes and points with N resamples; 999 is usual.", min=19)
    segments: str | None = flag("N|auto", "Cluster the rows on the kept axes, and profile the segments.")
    segment_names: str | None = flag("A,B,C", "Their names, in their order.")
    cluster: str | None = flag("COLUMN", "Rows that were sampled together, such as a household's.", "--cluster")
    strata: str | None = flag("COLUMN", "The groups within which rows were sampled.", "--strata")
    units: str = flag("auto|counts|rows", "What was sampled independently in a table of counts.", default="auto")
    scheduler: str | None = flag("ADDRESS", "Do the work on this Dask cluster.")


@dataclass(frozen=True)
class Choice:
    use: Names = flag("COLUMNS", "Analyse only these: a,b,c or a range such as q1:q9, or 'q*'.")
    exclude: Names = flag("COLUMNS", "Leave these out.", "--exclude", "-x")


@dataclass(frozen=True)
class Weighting:
    weight: str | None = flag("COLUMN", "The column of row weights.", "--weight", "--weights")
    weight_type: str = flag("sampling|frequency", "Survey weights, or numbers of repeats.", default="sampling")


@dataclass(frozen=True)
class FileOptions:
    index: str | None = flag("COLUMN|none", "The column that labels the rows.", "--index", "--id")
    sheet: str | None = flag("NAME", "The workbook's sheet, by name or number.")
    separator: str | None = flag("CHARACTER|tab|space", "What is between cells.")
    decimal: str | None = flag(".|,", "The decimal mark.")
    encoding: str | None = flag("NAME", "Such as utf-8, cp1250 or shift_jis.")
    header: bool | None = flag(
        None, "Whether the first row names the columns.", "--header/--no-header", show_default=False
    )
    na: Names = flag("VALUE", "A value that means missing, such as -99. Repeatable.")
    case: str | None = flag("merge|keep", "Whether answers that differ in letter case are one.")
    blank_as_zero: bool = flag(None, "Read a blank or a dash among numbers as 0.", "--blank-as-zero", default=False)
    numeric: Names = flag("COLUMNS", "Columns that hold numbers, though they look like answers, codes or labels.")
    transpose: bool = flag(None, "Make the file's columns the rows.", "--transpose", default=False)
    metadata: str | None = flag("FILE", "A table joined by row label. Other options may name its columns.")


@dataclass(frozen=True)
class Pairs:
    kind: str | None = flag(
        "KIND",
        "The pair weights: usual, norm, super (the default), supernorm, a number (alpha), or auto "
        "(alpha by cross-validation).",
    )
    power: float | None = flag("X", "Of the distance (norm, supernorm: 1) or of --target's difference (2).")
    within: float | None = flag("X", "The weight of a pair inside a class (super, norm, supernorm).")
    between: float | None = flag("X", "The weight of a pair across classes (norm, supernorm).")
    max_pairs: int | None = flag("N", "Estimate norm or supernorm from this many random pairs.")
    seed: int = flag("N", "The seed of --max-pairs and of --kind auto's folds.", default=0, min=0)
    attraction: Names = flag("[CLASS=]X", "Generalized weights: the attraction inside a class. Repeatable.")
    repulsion: Names = flag("[A,B=]X", "Generalized weights: the repulsion of two classes. Repeatable.")
    graph: str | None = flag("FILE", "The pair weights as an n-by-n matrix.")
    laplacian: str | None = flag("FILE", "The pair weights as a Laplacian.")
    against: str | None = flag("KIND|within", "Maximise the ratio to these weights. usual against within is LDA.")
    shrinkage: float = flag("X", "From 0 to 1: how far --against's scatter is moved towards a sphere.", default=0)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show each field of a parameter that is a group as an option of its own, and call with the groups."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: part.annotation for name, part in parameters.items() if is_dataclass(part.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [part for name in parameters for part in (fields[name].values() if name in groups else [parameters[name]])]

    @functools.wraps(command)
    def call(**given: Any) -> None:
        made = {name: group(**{field: given.pop(field) for field in fields[name]}) for name, group in groups.items()}
        command(**given, **made)

    vars(call)["__signature__"] = inspect.Signature([part.replace(kind=part.KEYWORD_ONLY) for part in flat])
    call.__annotations__ = {part.name: part.annotation for part in flat}
    return call
