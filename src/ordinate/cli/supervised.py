"""`ordinate spca`."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from ordinate.cli.adapting import DAPCA_KIND, Adapting
from ordinate.cli.arguments import Pairs
from ordinate.cli.console import note
from ordinate.cli.job import MANY_CODES, Job
from ordinate.cli.kinds import is_auto, named_weights, pair_weights
from ordinate.cli.records import Records
from ordinate.data.margins import says_total
from ordinate.messages import InputError, Option, listed, quoted, require_choice
from ordinate.methods.dapca import DAPCA
from ordinate.methods.supervised_pca import SupervisedPCA
from ordinate.ordination.triplet import GEOMETRIES
from ordinate.reading.scan import Scan
from ordinate.reading.tally import Tally, Type


def analyse_supervised(
    job: Job, label: str | None, target: str | None, pairs: Pairs, geometry: str, adapting: Adapting
) -> None:
    require_choice("geometry", geometry, GEOMETRIES)
    if label and target:
        raise InputError("Give --label for classes or --target for a number, but not both.")
    if job.categorical and geometry != "mixed" and not job.outside:
        raise InputError("--categorical needs --geometry mixed.")
    if adapting.given and not _adapts(pairs):
        raise InputError.of("{} is for --kind dapca. Set that too, or drop it.", Option(next(iter(adapting.given))))
    with job.contents() as scan:
        if not isinstance(scan, Scan):
            rows = job.sparse_rows(scan, label or target)
            classes = {str(level): level for level in rows.y.dropna().unique().tolist()} if label else {}
            hint = "Give them in a file with --metadata, and name their column with --label"
            return job.run_sparse(_supervised(job, pairs, geometry, classes, bool(target), hint, adapting), rows)
        records = _labelled_records(job, scan, label, target, geometry)
        records = replace(records, optional=[*records.optional, records.y]) if _adapts(pairs) and records.y else records
        classes = records.table.categories(records.y) if label and records.y else {}
        texts = [name for name, tally in scan.tallies.items() if tally.type is Type.ANSWERS]
        hint = f"Name their column with --label{f' (there is text in {listed(texts, 4)})' if texts else ''}"
        return job.run(_supervised(job, pairs, geometry, classes, bool(target), hint, adapting), records)


def _labelled_records(job: Job, scan: Scan, label: str | None, target: str | None, geometry: str) -> Records:
    y = scan.column(name) if (name := label or target) else None
    chosen = job.selection(scan, job.codes(scan), y)
    if geometry == "mixed":
        job.keep_categories(chosen)
    else:
        chosen.keep_numbers("To analyse categories too, use --geometry mixed.")
    if y and not scan.tallies[y].filled:
        raise InputError(f"Column {quoted(y)} is empty. Name another, or use --kind usual or norm.")
    if y and label and _holds_measurements(scan.tallies[y]):
        raise InputError(f"--label needs classes, but {quoted(y)} holds measurements. Use --target for those.")
    records = job.records(chosen, [y] if y and label else [], y)
    if y and target:
        records.table.require_numbers(y, "For classes, use --label.")
    if geometry == "chi2":
        if fault := records.table.gap_among(chosen.columns):
            raise InputError(fault)
        if totals := [name for name in chosen.columns if says_total(name)]:
            note(f"{listed(totals)} is named like a total, and was kept. If it is one, leave it out with --exclude.")
    return records


def _adapts(pairs: Pairs) -> bool:
    return (pairs.kind or "").lower() == DAPCA_KIND


def _holds_measurements(tally: Tally) -> bool:
    return tally.type is Type.NUMBERS and not tally.whole and tally.variety[0] > MANY_CODES


def _supervised(
    job: Job, pairs: Pairs, geometry: str, classes: dict[str, Hashable], has_target: bool, hint: str, adapting: Adapting
) -> Any:
    if _adapts(pairs):
        if strays := [name for name, given in vars(pairs).items() if given and name != "kind"]:
            raise InputError.of("{} does not apply to --kind dapca, which has --alpha and --delta.", Option(strays[0]))
        if not classes:
            raise InputError(f"--kind dapca needs classes. {hint}.")
        return DAPCA(geometry=geometry, **job.parameters).set_params(**adapting.given)
    kind = pair_weights(pairs, classes, has_target)
    against = named_weights(pairs.against, "--against") if pairs.against else None
    if not classes and any(weights is not None and weights.reads == "classes" for weights in (kind, against)):
        raise InputError(f"These pair weights need classes. {hint}, or use --kind usual or norm.")
    if not is_auto(pairs):
        return SupervisedPCA(kind=kind, geometry=geometry, against=against, shrinkage=pairs.shrinkage, **job.parameters)
    if against or pairs.shrinkage:
        raise InputError("--kind auto chooses alpha only, and takes no --against or --shrinkage.")
    from ordinate.methods.supervised_pca_cv import SupervisedPCACV

    return SupervisedPCACV(geometry=geometry, random_state=pairs.seed, **job.parameters)
