"""All that a study can be asked: each option and each analysis, declared once.

The keywords of `analyse`, the command's flags and help, and the keys of `plan.toml` all follow from this file. It
imports nothing heavy, so that `--help` is immediate.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

from ordinate.study.options import values
from ordinate.study.options.values import COLUMN, COLUMNS, FILE, NUMBER, SWITCH, ValueType, one_of, text, texts, whole

Names: TypeAlias = tuple[str, ...]

# The groups of the help, in its order.
ROLES = "Columns"
ANSWERS = "Filters and recoding"
METHOD = "Method"
CROSSING = "Cross-tabulating records"
PAIRS = "Pair weights"
DAPCA = "Domain adaptation, with --kind dapca"
TESTS = "Tests and regions"
SEGMENTS = "Segments"
MAPS = "Maps"
READING = "Reading the file"
OTHER = "Other options"
GROUPS = (ROLES, ANSWERS, METHOD, CROSSING, PAIRS, DAPCA, TESTS, SEGMENTS, MAPS, READING, OTHER)


@dataclass(frozen=True)
class Declaration:
    type: ValueType
    group: str
    help: str
    aliases: Names
    default: Any


def option(type: ValueType, group: str, help: str, *aliases: str, default: Any = None) -> Any:
    default = () if type.repeats else False if type is SWITCH and default is None else default
    return field(default=default, metadata={"declaration": Declaration(type, group, help, aliases, default)})


@dataclass(frozen=True, repr=False)
class Plan:
    """Every choice that makes an analysis. Columns are named by a name, a list a,b, a range a:z or a pattern a*."""

    analysis: str | None = option(text("NAME"), OTHER, "The analysis. By default it is chosen from the data.")
    n_components: int | str = option(
        whole(1, "all"), METHOD, "The number of axes to keep.", "n", "components", default=2
    )

    use: Names = option(COLUMNS, ROLES, "Analyse only these columns: a,b,c or a range such as q1:q9, or 'q*'.")
    exclude: Names = option(COLUMNS, ROLES, "Leave these columns out.", "x")
    supplementary: Names = option(
        COLUMNS, ROLES, "Show these columns without letting them shape the axes.", "supplementary_columns"
    )
    supplementary_numeric: Names = option(
        COLUMNS, ROLES, "Correlate these numbers with the axes, which they do not shape."
    )
    categorical: Names = option(
        COLUMNS, ROLES, "Read these columns as answers or codes, though they look like numbers."
    )
    outside: Names = option(COLUMNS, ROLES, "Test these variables against the finished map, and draw them on it.")
    weight: str | None = option(COLUMN, ROLES, "The column that holds each row's weight.", "weights")
    weight_type: str = option(
        one_of("sampling", "frequency"),
        ROLES,
        "Whether the weights are survey weights or numbers of repeats.",
        default="sampling",
    )
    by: str | None = option(
        COLUMN, ROLES, "The column that holds a tracker's waves. Moves between waves are drawn and tested."
    )
    label: str | None = option(COLUMN, ROLES, "The column that holds the classes to keep apart.")
    target: str | None = option(COLUMN, ROLES, "A column of numbers. Rows that differ in it land far apart.")
    constraints: Names = option(
        COLUMNS, ROLES, "The variables that explain the table, such as pH or 'a*b'. By default, all unused metadata."
    )
    conditions: Names = option(COLUMNS, ROLES, "The variables whose effect is taken out first.")
    group: Names = option(
        values.COLUMN_GROUPS,
        ROLES,
        "A group of columns, such as taste=sweet,sour. Give two or more, or a pattern such as '*_*'.",
    )

    where: Names = option(
        values.CONDITIONS, ANSWERS, "Keep only these rows: region=north,east or 'region!=south' or 'age>=18'."
    )
    recode: Names = option(values.RECODINGS, ANSWERS, "Merge, rename or score answers: 'q*=Strongly agree->Agree'.")
    reverse: Names = option(COLUMNS, ANSWERS, "Reverse these ratings, so that 1 to 5 becomes 5 to 1.")
    not_asked: Names = option(COLUMNS, ANSWERS, "Where all these tick boxes are blank, take the question as not asked.")
    comparable: Names = option(
        COLUMNS, ANSWERS, "Stack these columns, though they changed between the files or one file lacks them."
    )

    method: str = option(
        one_of("indicator", "burt", "adjusted", "joint"), METHOD, "The kind of MCA.", default="indicator"
    )
    geometry: str | None = option(text("NAME"), METHOD, "How the distance between two rows is measured.")
    distance: str | None = option(
        one_of("braycurtis", "jaccard", "hellinger", "aitchison", "euclidean", "precomputed"),
        METHOD,
        "How rows are compared. By default Bray-Curtis, unless the table holds distances.",
    )
    transformation: str | None = option(
        one_of("log", "log1p", "sqrt", "presence", "profile", "none"),
        METHOD,
        "Transform the values before the analysis.",
    )
    save_table: bool = option(SWITCH, METHOD, "Keep every row's values in the saved model, so that it places new rows.")
    standardize: bool = option(
        SWITCH, METHOD, "Whether each column is divided by its standard deviation.", default=True
    )
    missing: str | None = option(text("NAME"), METHOD, "How missing values are treated.")
    rotation: str | None = option(
        one_of("varimax", "varimax_kaiser"), METHOD, "Rotate the axes, so that each goes with few variables."
    )
    passive: Names = option(
        texts("[COLUMN=]ANSWER"),
        METHOD,
        "Keep this answer from shaping the axes: q3=Refused, or Refused in every column.",
    )
    min_frequency: float | None = option(
        values.FREQUENCY, METHOD, "Set aside the columns or categories that occur in fewer rows than this: 3, or 5%."
    )
    margins: str = option(
        one_of("auto", "keep"),
        METHOD,
        "Whether rows and columns of totals are found and left out, or kept.",
        default="auto",
    )
    downweight: bool = option(SWITCH, METHOD, "Give rare species less weight.")
    supplementary_rows: Names = option(texts("ROWS"), METHOD, "Show these rows without letting them shape the axes.")
    subset_rows: Names = option(texts("ROWS"), METHOD, "Analyse only these rows, with the whole table's masses.")
    subset_columns: Names = option(COLUMNS, METHOD, "Analyse only these columns, with the whole table's masses.")
    unscaled: Names = option(
        texts("GROUPS"), METHOD, "Centre the numbers in these groups, but do not standardize them."
    )
    frequencies: Names = option(texts("GROUPS"), METHOD, "Analyse these groups as tables of counts.")
    supplementary_groups: Names = option(
        texts("GROUPS"), METHOD, "Show these groups without letting them shape the axes."
    )
    unseen: str = option(
        one_of("warn", "error"),
        METHOD,
        "Whether a new category in a later file gives a warning or an error.",
        default="warn",
    )
    absent: str | None = option(
        one_of("error", "zero"),
        METHOD,
        "Whether a column of counts that the new file lacks is an error or holds zeros.",
    )

    rows: str | None = option(COLUMN, CROSSING, "The column whose answers become the table's rows.")
    columns: Names = option(COLUMNS, CROSSING, "The columns whose answers become the table's columns, side by side.")
    grid: str | None = option(
        text("PATTERN"),
        CROSSING,
        "Tabulate a grid of tick boxes. In 'Q5_*_*', the stars stand for the row and the column.",
    )
    counts: str | None = option(COLUMN, CROSSING, "The column that says how often each record occurred.")

    kind: str | None = option(
        text("KIND"),
        PAIRS,
        "How pairs of rows are weighted: usual, norm, super, supernorm, a number (alpha), auto, nca or dapca.",
    )
    power: float | None = option(
        NUMBER, PAIRS, "The power of the distance (by default 1), or of the target's difference (by default 2)."
    )
    within: float | None = option(NUMBER, PAIRS, "The weight of a pair inside a class, for super, norm and supernorm.")
    between: float | None = option(NUMBER, PAIRS, "The weight of a pair from two classes, for norm and supernorm.")
    max_pairs: int | None = option(whole(1), PAIRS, "Estimate norm or supernorm from this many random pairs.")
    seed: int = option(whole(0), PAIRS, "The seed of random pairs, and of the folds of auto and nca.", default=0)
    attraction: Names = option(
        texts("[CLASS=]X"),
        PAIRS,
        "How strongly the rows of a class attract each other: setosa=2, or one number for all.",
    )
    repulsion: Names = option(
        texts("[A,B=]X"), PAIRS, "How strongly two classes repel each other: setosa,virginica=9, or one number for all."
    )
    graph: Any = option(
        FILE, PAIRS, "A table or Matrix Market file of the n-by-n pair weights, in the order of the rows."
    )
    laplacian: Any = option(FILE, PAIRS, "A table or Matrix Market file of the pair weights' Laplacian.")
    against: str | None = option(
        text("KIND|within"),
        PAIRS,
        "Maximise the ratio to the scatter of these pair weights. The kind usual against within is LDA.",
    )
    shrinkage: float = option(
        NUMBER, PAIRS, "How far that second scatter is shrunk towards a sphere, from 0 to 1.", default=0.0
    )

    alpha: float | None = option(
        NUMBER, DAPCA, "The attraction inside a class (by default 0). Rows with no label are the target."
    )
    beta: float | None = option(NUMBER, DAPCA, "The repulsion between target rows (by default 0.9).")
    gamma: float | None = option(
        NUMBER, DAPCA, "The attraction of a target row to its nearest labelled rows (by default 0.4)."
    )
    delta: float | None = option(NUMBER, DAPCA, "The repulsion between classes (by default 1).")
    n_neighbors: int | None = option(whole(1), DAPCA, "How many labelled rows attract each target row (by default 1).")
    max_iter: int | None = option(whole(1), DAPCA, "How many times those neighbours are found, at most (by default 5).")
    tca: float | None = option(NUMBER, DAPCA, "The attraction between the two domains' means, in place of neighbours.")

    resamples: int | None = option(
        whole(19, 0),
        TESTS,
        "The number of resamples, or 0 for no tests. `analyse` takes 999 unless that is slow.",
    )
    cluster: str | None = option(
        COLUMN, TESTS, "The column that says which rows were sampled together, such as a household or a patient."
    )
    strata: str | None = option(
        COLUMN, TESTS, "The column that holds the strata or blocks within which rows were sampled."
    )
    units: str = option(
        one_of("auto", "counts", "rows"),
        TESTS,
        "Whether each count or each row of a table of counts was sampled independently.",
        default="auto",
    )

    segments: int | str | None = option(
        whole(2, "auto"), SEGMENTS, "Cluster the rows into this many segments, and profile them."
    )
    segment_names: Names | None = option(values.NAMES, SEGMENTS, "The names of the segments, in their order.")

    dims: tuple[int, ...] | None = option(values.AXES, MAPS, "The axes to draw, such as 3,4. Enough axes are kept.")
    colour: str | None = option(COLUMN, MAPS, "Colour the rows by this column. The analysis stays the same.", "color")
    row_labels: bool = option(SWITCH, MAPS, "Name individuals in the report and on the map.")
    title: str | None = option(text("TEXT"), MAPS, "The title of the report and the map. By default the file's name.")
    scaling: str = option(
        one_of("symmetric", "row_principal", "column_principal", "contribution"),
        MAPS,
        "The scaling of a map of counts.",
        default="symmetric",
    )
    join: Names = option(texts("COLUMNS|ordered"), MAPS, "Join these variables' categories on the map, in order.")
    label_at: Names = option(
        values.OFFSETS, MAPS, "Move a label to X points right of its marker and Y points above it."
    )
    new_rows: Any = option(FILE, MAPS, "Place this file's rows on the map too, and write their coordinates.")
    template: Any = option(FILE, MAPS, "A .pptx or .potx file whose design the slides take.")
    align_to: Any = option(FILE, MAPS, "Flip the axes to agree with an earlier run's folder or model.npz.")

    metadata: Any = option(FILE, READING, "A second table, joined by row label. Other options may name its columns.")
    metadata_sheet: str | None = option(
        text("NAME"), READING, "The sheet that holds the metadata, by default in the table's own workbook."
    )
    index: str | None = option(values.LABELS, READING, "The column that labels the rows, or none.", "id")
    sheet: str | None = option(
        text("NAME"),
        READING,
        "The workbook's sheet, by name or number. In an omics file, a layer or a type of feature.",
    )
    na: Names = option(
        texts("[COLUMNS=]VALUE"), READING, "A value that means missing: -99 in any column, or 'q*=9' in some."
    )
    numeric: Names = option(
        COLUMNS, READING, "Read these columns as numbers, though they look like answers, codes or labels."
    )
    blank_as_zero: bool = option(SWITCH, READING, "Read a blank or a dash among numbers as 0.")
    transpose: bool = option(SWITCH, READING, "Make the file's columns the rows.")
    case: str | None = option(
        one_of("merge", "keep"), READING, "Whether answers that differ only in letter case are merged or kept apart."
    )
    header: bool | None = option(values.YES_OR_NO, READING, "Whether the first row names the columns.")
    separator: str | None = option(text("CHARACTER|tab|space"), READING, "The character between the cells.")
    decimal: str | None = option(one_of(".", ","), READING, "The decimal mark.")
    encoding: str | None = option(text("NAME"), READING, "The text's encoding, such as utf-8, cp1250 or shift_jis.")

    scheduler: str | None = option(values.ADDRESS, OTHER, "Do the work on the Dask cluster at this address.")

    def given(self, group: str | None = None) -> dict[str, Any]:
        """The options, of one group or of all, that differ from their defaults."""
        declared = ((name, one, getattr(self, name)) for name, one in OPTIONS.items() if group in (None, one.group))
        return {
            name: value
            for name, one, value in declared
            if value is not None and (one.default is None or value != one.default)
        }

    def __repr__(self) -> str:
        return f"Plan({', '.join(f'{name}={value!r}' for name, value in self.given().items())})"


OPTIONS: dict[str, Declaration] = {one.name: one.metadata["declaration"] for one in fields(Plan)}


def _options_of(*groups: str) -> Names:
    return tuple(name for name, one in OPTIONS.items() if one.group in groups)


_EVERY_ANALYSIS = (
    "n_components",
    "exclude",
    "categorical",
    "outside",
    *_options_of(ANSWERS, TESTS, SEGMENTS, MAPS, READING, OTHER),
)
_INDIVIDUALS = ("weight", "weight_type", "missing")
_COUNTS = ("use", "margins", "min_frequency", "transformation")
_IMPUTING = {"missing": ("auto", "category", "impute", "drop")}


@dataclass(frozen=True)
class Analysis:
    """One kind of study, which is also a command."""

    estimator: str
    """Its name in the table of public names. Each parameter is set from the option of the same name."""
    reads: str
    """What it takes the table to be, which is a key of `preparing.PREPARERS`."""
    summary: str
    usual: Names
    """The few options that most people need, which its help shows first."""
    others: Names
    """The rest, besides those that every analysis takes."""
    examples: Names
    choices: Mapping[str, Names] = field(default_factory=dict)
    """For an option whose values depend on the analysis, those that it takes, with its default first."""

    @property
    def options(self) -> Names:
        return tuple(name for name in OPTIONS if name in (*self.usual, *self.others, *_EVERY_ANALYSIS))


ANALYSES = {
    "ca": Analysis(
        "CA",
        "counts",
        "Correspondence analysis of a table of counts.",
        usual=("rows", "columns", "supplementary"),
        others=(
            *_COUNTS,
            "weight",
            "by",
            "supplementary_rows",
            "subset_rows",
            "subset_columns",
            *_options_of(CROSSING),
        ),
        examples=(
            "counts.csv --out results",
            "purchases.csv --rows region --columns drink --counts bottles",
            "survey.sav --grid '* - *' --weight w --resamples 999",
        ),
    ),
    "dca": Analysis(
        "DCA",
        "counts",
        "Detrended correspondence analysis: gradients and their lengths.",
        usual=("downweight", "metadata", "outside"),
        others=_COUNTS,
        examples=("species.csv --downweight", "species.csv --metadata sites.csv --outside pH,grazing --out results"),
    ),
    "cca": Analysis(
        "CCA",
        "explained",
        "Canonical correspondence analysis: counts explained by other variables.",
        usual=("metadata", "constraints", "conditions"),
        others=_COUNTS,
        examples=(
            "species.csv --metadata sites.csv --constraints pH,grazing --resamples 999 --out results",
            "plots.xlsx --use Achillea:Vicia --constraints dose --conditions block --strata block --resamples 999",
        ),
    ),
    "rda": Analysis(
        "RDA",
        "explained",
        "Redundancy analysis: numbers explained by other variables.",
        usual=("metadata", "constraints", "conditions", "geometry"),
        others=_COUNTS,
        examples=(
            "species.csv --metadata sites.csv --geometry hellinger --resamples 999",
            "soils.csv --use N:Mo --constraints depth,site --geometry standardized --out results",
        ),
        choices={"geometry": ("euclidean", "standardized", "hellinger")},
    ),
    "pcoa": Analysis(
        "PCoA",
        "distances",
        "Principal coordinates analysis: a map of the distances between samples.",
        usual=("distance", "transformation", "metadata", "colour"),
        others=(*_COUNTS, "save_table"),
        examples=("table.biom --metadata samples.tsv --colour site --out results", "unifrac.qza --out results"),
    ),
    "dbrda": Analysis(
        "DbRDA",
        "distances",
        "Distances explained by other variables, with PERMANOVA and a test of spread.",
        usual=("metadata", "constraints", "distance", "cluster"),
        others=(*_COUNTS, "conditions", "save_table"),
        examples=(
            "table.qza --metadata samples.tsv --constraints 'diet*week' --cluster mouse --resamples 999",
            "species.csv --metadata sites.csv --distance jaccard --resamples 999 --out results",
        ),
    ),
    "mca": Analysis(
        "MCA",
        "answers",
        "Multiple correspondence analysis of a survey.",
        usual=("use", "supplementary", "weight", "segments"),
        others=(*_INDIVIDUALS, "by", "supplementary_numeric", "method", "passive", "min_frequency", "unseen"),
        examples=(
            "survey.sav --use q1:q12 --supplementary sex,region --weight w --method adjusted --out results",
            'survey.xlsx --missing passive --passive "q3=Don\'t know" --min-frequency 5%',
        ),
        choices={"missing": ("auto", "category", "passive")},
    ),
    "famd": Analysis(
        "FAMD",
        "mixed",
        "Factor analysis of mixed numbers and categories.",
        usual=("use", "supplementary", "categorical", "weight"),
        others=(*_INDIVIDUALS, "by", "rotation", "unseen"),
        examples=("soils.csv --out results", "patients.xlsx --categorical ward --supplementary outcome"),
        choices=_IMPUTING,
    ),
    "pca": Analysis(
        "PCA",
        "numbers",
        "Principal component analysis of measurements.",
        usual=("use", "supplementary", "standardize", "rotation"),
        others=("transformation", *_INDIVIDUALS, "by"),
        examples=("decathlon.csv --supplementary Points --out results", "spectra.csv --no-standardize"),
        choices=_IMPUTING,
    ),
    "mfa": Analysis(
        "MFA",
        "groups",
        "Multiple factor analysis of groups of columns.",
        usual=("group", "supplementary_groups"),
        others=(*_INDIVIDUALS, "by", "supplementary", "unscaled", "frequencies", "unseen"),
        examples=(
            "wine.csv --group smell=odour1:odour5 --group taste='taste*' --out results",
            "sites.csv --group plants=Achillea:Vicia --group soil=pH,moisture --frequencies plants",
        ),
        choices=_IMPUTING,
    ),
    "spca": Analysis(
        "SupervisedPCA",
        "supervised",
        "Supervised PCA or NCA: a map that keeps classes apart.",
        usual=("label", "target", "kind", "geometry"),
        others=(*_INDIVIDUALS, "use", "unseen", *_options_of(PAIRS, DAPCA)),
        examples=(
            "wine.csv --label cultivar --kind nca --out results",
            "houses.csv --target price --geometry mixed",
            "sensors.parquet --kind norm --max-pairs 20000000",
        ),
        choices={"missing": ("impute", "error", "drop"), "geometry": ("euclidean", "standardized", "chi2", "mixed")},
    ),
}

PROJECTING = ("absent", *_options_of(READING))
"""The options for placing new rows on a saved model."""
