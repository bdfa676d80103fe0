"""All that a study can be asked: each option and each analysis, declared once.

The keywords of `analyse`, the command's flags and help, and the keys of `plan.toml` all follow from this file. It
imports nothing heavy, so that `--help` is immediate.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

from ordinate.study import values
from ordinate.study.values import COLUMN, COLUMNS, FILE, NUMBER, SWITCH, ValueType, one_of, text, texts, whole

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
    n_components: int | str = option(whole(1, "all"), METHOD, "The number of axes.", "n", "components", default=2)

    use: Names = option(COLUMNS, ROLES, "Analyse only these: a,b,c or a range such as q1:q9, or 'q*'.")
    exclude: Names = option(COLUMNS, ROLES, "Leave these out.", "x")
    supplementary: Names = option(
        COLUMNS, ROLES, "Show these without letting them shape the axes.", "supplementary_columns"
    )
    supplementary_numeric: Names = option(COLUMNS, ROLES, "Numbers to correlate with the axes.")
    categorical: Names = option(COLUMNS, ROLES, "These hold answers or codes, though they look like numbers.")
    outside: Names = option(COLUMNS, ROLES, "Variables that take no part, to test against the map and draw on it.")
    weight: str | None = option(COLUMN, ROLES, "The weight of each row.", "weights")
    weight_type: str = option(one_of("sampling", "frequency"), ROLES, "Survey weights, or repeats.", default="sampling")
    by: str | None = option(COLUMN, ROLES, "The waves of a tracker: show on one map what moved, and test it.")
    label: str | None = option(COLUMN, ROLES, "The classes to keep apart.")
    target: str | None = option(COLUMN, ROLES, "A number: rows that differ in it land far apart.")
    constraints: Names = option(
        COLUMNS, ROLES, "What explains the table, such as pH or 'a*b'. By default, all metadata."
    )
    conditions: Names = option(COLUMNS, ROLES, "Variables whose effect is taken out first.")
    group: Names = option(
        values.COLUMN_GROUPS, ROLES, "A group of columns. Give two or more, or a pattern such as '*_*'."
    )

    where: Names = option(
        values.CONDITIONS, ANSWERS, "Keep these rows: region=north,east or 'region!=south' or 'age>=18'."
    )
    recode: Names = option(values.RECODINGS, ANSWERS, "Merge, rename or score answers: 'q*=Strongly agree->Agree'.")
    reverse: Names = option(COLUMNS, ANSWERS, "Turn these ratings round, so that 1 becomes 5.")
    not_asked: Names = option(COLUMNS, ANSWERS, "Tick boxes that were not put to the rows that ticked none of them.")
    comparable: Names = option(
        COLUMNS, ANSWERS, "Stack these, though they changed between the files or one lacks them."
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
        one_of("log", "log1p", "sqrt", "presence", "profile", "none"), METHOD, "What is done to the values first."
    )
    save_table: bool = option(SWITCH, METHOD, "Keep every row's values in the saved model, so that it places new rows.")
    standardize: bool = option(SWITCH, METHOD, "Whether each column is divided by its deviation.", default=True)
    missing: str | None = option(text("NAME"), METHOD, "What is done about gaps.")
    rotation: str | None = option(
        one_of("varimax", "varimax_kaiser"), METHOD, "Turn the axes to go with few variables."
    )
    passive: Names = option(texts("[COLUMN=]ANSWER"), METHOD, "A category that does not shape the axes.")
    min_frequency: float | None = option(values.FREQUENCY, METHOD, "Set aside rarer columns or categories: 3, or 5%.")
    margins: str = option(one_of("auto", "keep"), METHOD, "Whether totals are left out.", default="auto")
    downweight: bool = option(SWITCH, METHOD, "Let rare columns count for less.")
    supplementary_rows: Names = option(texts("ROWS"), METHOD, "Show these without letting them shape the axes.")
    subset_rows: Names = option(texts("ROWS"), METHOD, "Analyse only these, with the whole table's masses.")
    subset_columns: Names = option(COLUMNS, METHOD, "Analyse only these, with the whole table's masses.")
    unscaled: Names = option(texts("GROUPS"), METHOD, "Groups whose numbers are only centred.")
    frequencies: Names = option(texts("GROUPS"), METHOD, "Groups that hold counts.")
    supplementary_groups: Names = option(texts("GROUPS"), METHOD, "Groups that do not shape the axes.")
    unseen: str = option(one_of("warn", "error"), METHOD, "What a new category in a later file gets.", default="warn")
    absent: str | None = option(one_of("error", "zero"), METHOD, "What a column of counts that the file lacks is.")

    rows: str | None = option(COLUMN, CROSSING, "Cross-tabulate records: this gives the rows.")
    columns: Names = option(COLUMNS, CROSSING, "These give the columns, side by side.")
    grid: str | None = option(text("PATTERN"), CROSSING, "Tabulate ticks. In 'Q5_*_*' the stars are row and column.")
    counts: str | None = option(COLUMN, CROSSING, "How often each record occurred.")

    kind: str | None = option(
        text("KIND"), PAIRS, "usual, norm, super (the default), supernorm, an alpha, auto, nca or dapca."
    )
    power: float | None = option(NUMBER, PAIRS, "The power of the distance (1), or of the target's difference (2).")
    within: float | None = option(NUMBER, PAIRS, "The weight of a pair inside a class (super, norm, supernorm).")
    between: float | None = option(NUMBER, PAIRS, "The weight of a pair across classes (norm, supernorm).")
    max_pairs: int | None = option(whole(1), PAIRS, "Estimate norm or supernorm from this many random pairs.")
    seed: int = option(whole(0), PAIRS, "The seed of random pairs, and of the folds of auto and nca.", default=0)
    attraction: Names = option(texts("[CLASS=]X"), PAIRS, "Generalized weights: the attraction inside a class.")
    repulsion: Names = option(texts("[A,B=]X"), PAIRS, "Generalized weights: the repulsion of two classes.")
    graph: Any = option(FILE, PAIRS, "The pair weights as an n-by-n matrix.")
    laplacian: Any = option(FILE, PAIRS, "The pair weights as a Laplacian.")
    against: str | None = option(
        text("KIND|within"), PAIRS, "Maximise the ratio to these. usual against within is LDA."
    )
    shrinkage: float = option(NUMBER, PAIRS, "From 0 to 1: how far their scatter moves towards a sphere.", default=0.0)

    alpha: float | None = option(NUMBER, DAPCA, "The attraction inside a class (0). Rows with no label are the target.")
    beta: float | None = option(NUMBER, DAPCA, "The repulsion between target rows (0.9).")
    gamma: float | None = option(NUMBER, DAPCA, "The attraction of a target row to its nearest labelled rows (0.4).")
    delta: float | None = option(NUMBER, DAPCA, "The repulsion between classes (1).")
    n_neighbors: int | None = option(whole(1), DAPCA, "How many nearest rows attract it (1).")
    max_iter: int | None = option(whole(1), DAPCA, "How often they are found at most (5).")
    tca: float | None = option(NUMBER, DAPCA, "The attraction between the two domains' means, in place of neighbours.")

    resamples: int | None = option(
        whole(19, 0), TESTS, "Test with N resamples. `analyse` takes 999 unless that is slow."
    )
    cluster: str | None = option(COLUMN, TESTS, "The groups of rows that were sampled together, such as households.")
    strata: str | None = option(COLUMN, TESTS, "The groups within which rows were sampled.")
    units: str = option(one_of("auto", "counts", "rows"), TESTS, "What was sampled independently.", default="auto")

    segments: int | str | None = option(whole(2, "auto"), SEGMENTS, "Cluster the rows, and profile the segments.")
    segment_names: Names | None = option(values.NAMES, SEGMENTS, "Their names, in their order.")

    dims: tuple[int, ...] | None = option(values.AXES, MAPS, "The axes to draw, such as 3,4. Enough axes are kept.")
    colour: str | None = option(COLUMN, MAPS, "Colour the rows by this. The analysis stays the same.", "color")
    row_labels: bool = option(SWITCH, MAPS, "Name individuals in the report and on the map.")
    title: str | None = option(text("TEXT"), MAPS, "The title of the report and the map. By default the file's name.")
    scaling: str = option(
        one_of("symmetric", "row_principal", "column_principal", "contribution"),
        MAPS,
        "The scaling of a map of counts.",
        default="symmetric",
    )
    join: Names = option(texts("COLUMNS|ordered"), MAPS, "Join these variables' categories on the map, in order.")
    label_at: Names = option(values.OFFSETS, MAPS, "Put a label so many points right of its marker and above it.")
    new_rows: Any = option(FILE, MAPS, "Place this file's rows on the map too, and write their coordinates.")
    template: Any = option(FILE, MAPS, "A .pptx or .potx file whose design the slides take.")
    align_to: Any = option(FILE, MAPS, "Flip the axes to agree with an earlier run's folder or model.npz.")

    metadata: Any = option(FILE, READING, "A table joined by row label. Other options may name its columns.")
    metadata_sheet: str | None = option(text("NAME"), READING, "The metadata's sheet, by default in the same workbook.")
    index: str | None = option(values.LABELS, READING, "The column that labels the rows.", "id")
    sheet: str | None = option(text("NAME"), READING, "The workbook's sheet, by name or number.")
    na: Names = option(texts("[COLUMNS=]VALUE"), READING, "A value that means missing: -99, or 'q*=9'.")
    numeric: Names = option(COLUMNS, READING, "These hold numbers, though they look like answers, codes or labels.")
    blank_as_zero: bool = option(SWITCH, READING, "Read a blank or a dash among numbers as 0.")
    transpose: bool = option(SWITCH, READING, "Make the file's columns the rows.")
    case: str | None = option(one_of("merge", "keep"), READING, "Whether answers that differ in letter case are one.")
    header: bool | None = option(values.YES_OR_NO, READING, "Whether the first row names the columns.")
    separator: str | None = option(text("CHARACTER|tab|space"), READING, "What is between the cells.")
    decimal: str | None = option(one_of(".", ","), READING, "The decimal mark.")
    encoding: str | None = option(text("NAME"), READING, "The text's encoding, such as utf-8, cp1250 or shift_jis.")

    scheduler: str | None = option(values.ADDRESS, OTHER, "Do the work on this Dask cluster.")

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
        "Supervised PCA: a map that keeps classes apart.",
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
