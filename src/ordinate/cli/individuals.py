"""`ordinate mca`, `famd` and `spca`: the analyses whose rows are individuals."""

from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scipy import sparse

from ordinate.cli.arguments import Choice, Names, Output, Pairs, Reading, Weighting
from ordinate.cli.choosing import Selection, contents, named
from ordinate.cli.cluster import connected, spread
from ordinate.cli.console import notices
from ordinate.cli.counts import NO_NAMES, numbered
from ordinate.cli.kinds import is_auto, named_weights, pair_weights
from ordinate.cli.publishing import Analysis, Publisher
from ordinate.cli.records import Records, Rows
from ordinate.core.eigen import SQUARE_PREFERRED
from ordinate.core.notices import listed, quoted, warn
from ordinate.files.rules.names import matching
from ordinate.files.rules.numbers import refuse_negative
from ordinate.files.rules.tally import Tally, Type
from ordinate.files.scan import Scan
from ordinate.files.table import Table
from ordinate.inputs.categories import MISSING
from ordinate.inputs.margins import says_total
from ordinate.models.famd import FAMD
from ordinate.models.geometries import COLUMNS
from ordinate.models.mca import MCA
from ordinate.models.supervised_pca import SupervisedPCA

_MANY_CODES = 20


@dataclass(frozen=True)
class Job:
    """What the three commands have in common."""

    file: str
    choice: Choice
    categorical: Names
    weighting: Weighting
    unseen: str
    reading: Reading
    output: Output
    other_inputs: tuple[str | None, ...] = ()

    @cached_property
    def publisher(self) -> Publisher:
        return Publisher(self.output, [self.file, *self.other_inputs])

    @property
    def parameters(self) -> dict[str, Any]:
        components = self.publisher.components
        return {"n_components": components, "unseen": self.unseen, "weight_type": self.weighting.weight_type}

    @contextmanager
    def contents(self) -> Iterator[Scan | sparse.csr_array]:
        self.publisher  # noqa: B018  A bad --out is refused before a long read.
        with contents(self.file, self.reading, "records") as found:
            yield found

    def selection(self, scan: Scan, wanted: Collection[str], y: str | None = None) -> Selection:
        reserved = [scan.column(name) for name in (y, self.weighting.weight) if name]
        if len(set(reserved)) < len(reserved) or set(reserved) & set(wanted):
            raise ValueError(f"A column cannot play two parts, but one of {listed(reserved)} is named twice.")
        return Selection(scan, self.choice, self.reading.index, reserved, wanted)

    def codes(self, scan: Scan) -> list[str]:
        return named(self.categorical, list(scan.tallies))

    def records(self, chosen: Selection, coded: Collection[str], y: str | None = None) -> Records:
        scan = chosen.scan
        weight = scan.column(self.weighting.weight) if self.weighting.weight else None
        beside = [name for name in (y, weight) if name]
        table = Table(scan, chosen.columns + beside, chosen.index, self.codes(scan), coded)
        if weight:
            table.require_numbers(weight, "The weights must be numbers.")
            refuse_negative(scan, weight, table.decimal)
        notices.get().announce(table.description(chosen.remarks))
        return Records(table, y, weight)

    def run(self, model: Any, records: Records) -> None:
        self.publisher.check_size(records.table.scan.rows)
        rows = self._fitted(model, records)
        self.publisher.publish(Analysis(model, rows, records))

    def run_sparse(self, model: Any, matrix: sparse.csr_array, *names: object) -> None:
        if any((*names, self.choice.use, self.choice.exclude, self.categorical, self.weighting.weight)):
            raise ValueError(NO_NAMES)
        rows = Rows(numbered(matrix))
        self.publisher.publish(Analysis(model.fit(rows.X), rows))

    def _fitted(self, model: Any, records: Records) -> Rows | None:
        """Fit the model, and give the rows if that needed them all at once."""
        if self.output.scheduler:
            with connected(self.output.scheduler) as client:
                rows = records.split(spread(records.frames("Sending", labelled=False), client))
                model.fit(rows.X, rows.y, sample_weight=rows.weights)
            return None
        # Chunks are summarised as a square matrix, which past some width costs more than the rows do.
        if records.is_small or not hasattr(model, "partial_fit") or records.table.width > SQUARE_PREFERRED:
            rows = records.whole()
            model.fit(rows.X, rows.y, sample_weight=rows.weights)
            return rows
        for rows in map(records.split, records.frames("Analysing", labelled=False)):
            model.partial_fit(rows.X, rows.y, sample_weight=rows.weights)
        return None


def analyse_survey(
    job: Job, supplementary: Names, numeric: Names, passive: Names, min_frequency: str | None, **parameters: Any
) -> None:
    least = _frequency(min_frequency)
    with job.contents() as scan:
        if not isinstance(scan, Scan):
            raise ValueError("A Matrix Market file holds no answers. For counts or indicators, use `ordinate ca`.")
        extra, numbers = (named(given, list(scan.tallies)) for given in (supplementary, numeric))
        chosen = job.selection(scan, [*extra, *numbers, *job.codes(scan)])
        coded = [name for name in chosen.columns if name not in numbers]
        chosen.keep_categories(coded)
        records = job.records(chosen, coded)
        for name in set(numbers) & set(chosen.columns):
            records.table.require_numbers(name, "For answers, use --supplementary.")
        _warn_of_measurements(scan, set(chosen.columns) - {*numbers, *job.codes(scan)})
        model = MCA(
            passive=[pair for text in passive or () for pair in _passive(text, records.table, chosen.columns)] or None,
            min_frequency=least,
            supplementary_columns=_among(extra, chosen),
            supplementary_numeric=_among(numbers, chosen),
            **job.parameters,
            **parameters,
        )
        job.run(model, records)


def _among(names: list[str], chosen: Selection) -> list[str] | None:
    return [name for name in names if name in chosen.columns] or None


def _frequency(text: str | None) -> float | None:
    try:
        if text is None or text.isdecimal():
            return int(text) if text else None
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise ValueError(f"--min-frequency is a number of rows, or a share such as 5%, not {quoted(text)}.") from None


def _warn_of_measurements(scan: Scan, names: Collection[str]) -> None:
    numeric = {name: tally for name, tally in scan.tallies.items() if name in names and tally.type is Type.NUMBERS}
    if doubtful := [
        name for name, tally in numeric.items() if not tally.whole or tally.variety[0] > min(_MANY_CODES, scan.rows - 1)
    ]:
        warn(
            f"Each number in {listed(doubtful)} counts as a category. "
            "If that is not meant, use --supplementary-numeric, --weight or `ordinate famd`."
        )


def _passive(text: str, table: Table, columns: list[str]) -> list[tuple[str, Hashable]]:
    """The categories that COLUMN=ANSWER names. An answer alone is passive in every column that has it."""
    column, equals, answer = text.partition("=")
    levels = {
        name: table.categories(name) | {MISSING: MISSING}
        for name in (named([column], columns) if equals else columns)
        if name not in table.numbers
    }
    spelling = matching(answer if equals else text, {text for known in levels.values() for text in known}, "answer")
    return [(name, known[spelling]) for name, known in levels.items() if spelling in known]


def analyse_mixed(job: Job, supplementary: Names) -> None:
    with job.contents() as scan:
        if not isinstance(scan, Scan):
            return job.run_sparse(FAMD(**job.parameters), scan, supplementary)
        extra = named(supplementary, list(scan.tallies))
        chosen = job.selection(scan, [*extra, *job.codes(scan)])
        chosen.keep_categories(job.codes(scan))
        return job.run(FAMD(supplementary_columns=_among(extra, chosen), **job.parameters), job.records(chosen, ()))


def analyse_supervised(job: Job, label: str | None, target: str | None, pairs: Pairs, geometry: str) -> None:
    if geometry not in COLUMNS:
        raise ValueError(f"Unknown --geometry {quoted(geometry)}. Choose from {listed(COLUMNS)}.")
    if label and target:
        raise ValueError("Give --label for classes or --target for a number, but not both.")
    if job.categorical and geometry != "mixed":
        raise ValueError("--categorical needs --geometry mixed.")
    with job.contents() as scan:
        if not isinstance(scan, Scan):
            model = _supervised(job, pairs, geometry, {}, bool(target), NO_NAMES)
            return job.run_sparse(model, scan, label, target)
        records = _labelled_records(job, scan, label, target, geometry)
        classes = records.table.categories(records.y) if label and records.y else {}
        texts = [name for name, tally in scan.tallies.items() if tally.type is Type.ANSWERS]
        hint = f"Name their column with --label{f' (there is text in {listed(texts, 4)})' if texts else ''}"
        return job.run(_supervised(job, pairs, geometry, classes, bool(target), hint), records)


def _labelled_records(job: Job, scan: Scan, label: str | None, target: str | None, geometry: str) -> Records:
    y = scan.column(name) if (name := label or target) else None
    chosen = job.selection(scan, job.codes(scan), y)
    if geometry == "mixed":
        chosen.keep_categories(job.codes(scan))
    else:
        chosen.keep_numbers("To analyse categories too, use --geometry mixed.")
    if y and not scan.tallies[y].filled:
        raise ValueError(f"Column {quoted(y)} is empty. Name another, or use --kind usual or norm.")
    if y and label and _holds_measurements(scan.tallies[y]):
        raise ValueError(f"--label needs classes, but {quoted(y)} holds measurements. Use --target for those.")
    records = job.records(chosen, [y] if y and label else [], y)
    if y and target:
        records.table.require_numbers(y, "For classes, use --label.")
    if geometry == "chi2":
        if fault := records.table.gap_among(chosen.columns):
            raise ValueError(fault)
        if totals := [name for name in chosen.columns if says_total(name)]:
            warn(f"{listed(totals)} is named like a total, and was kept. If it is one, leave it out with --exclude.")
    return records


def _holds_measurements(tally: Tally) -> bool:
    return tally.type is Type.NUMBERS and not tally.whole and tally.variety[0] > _MANY_CODES


def _supervised(
    job: Job, pairs: Pairs, geometry: str, classes: dict[str, Hashable], has_target: bool, hint: str
) -> Any:
    kind = pair_weights(pairs, classes, has_target)
    against = named_weights(pairs.against, "--against") if pairs.against else None
    if not classes and any(weights is not None and weights.reads == "classes" for weights in (kind, against)):
        raise ValueError(f"These pair weights need classes. {hint.removesuffix('.')}, or use --kind usual or norm.")
    if not is_auto(pairs):
        return SupervisedPCA(kind=kind, geometry=geometry, against=against, shrinkage=pairs.shrinkage, **job.parameters)
    if against or pairs.shrinkage:
        raise ValueError("--kind auto chooses alpha only, and takes no --against or --shrinkage.")
    from ordinate.inference.cross_validation import SupervisedPCACV

    return SupervisedPCACV(geometry=geometry, random_state=pairs.seed, **job.parameters)
