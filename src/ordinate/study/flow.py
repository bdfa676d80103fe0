"""`analyse`: a source and a plan, then every doubt, then the fit and its tests."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ordinate.data.schema import Batch
from ordinate.messages import Notice, Words, warn
from ordinate.methods.inference import associate
from ordinate.methods.segments import Segments
from ordinate.study.noting import noting
from ordinate.study.options.plan import Plan
from ordinate.study.options.planning import for_analysis, make_plan
from ordinate.study.preparing.prepare import Prepared, prepared
from ordinate.study.preparing.refusals import fit_without_refusals
from ordinate.study.preparing.settling import Settling
from ordinate.study.projecting import model_file, project, saved_model
from ordinate.study.result import Study
from ordinate.study.results.back_to_spss import require_individuals
from ordinate.study.results.writing import check_size, destination, template_file
from ordinate.study.table.opening import opening, tables_in
from ordinate.study.tracking.waves import require_waves, tracker_of
from ordinate.study.verdict import USUAL_RESAMPLES, add_verdict

_NAMES_BY_ORDER = (
    "The plan names the segments by their order, and they were cut afresh. If the data are new, check that each name "
    "still suits its segment, or keep the earlier segments by projecting these rows on the saved model."
)


def analyse(
    source: Any, analysis: str | None = None, *, plan: Plan | str | os.PathLike[str] | None = None, **options: Any
) -> Study:
    """Read a table, fit the analysis that suits it, and give the whole study, as `ordinate analyse` does.

    Parameters
    ----------
    source : path, open file, data frame or matrix
        A list of paths or frames is stacked, and gains the column "file".
    analysis : str, optional
        The name of a command, such as "ca" or "mca". By default it is chosen from the data, and the summary says why.
    plan : Plan or path, optional
        An earlier study's `plan`, or its `plan.toml`.
    **options
        The command's flags with underscores, such as `weight="w"`, `use="q1:q9"` or `out="results"`. A list stands for
        a repeated flag, and None for one that is not given. They override the plan. The axes are tested and regions
        drawn, unless that would take long or `resamples` is 0.

    Raises
    ------
    AmbiguousInputError
        If the data can be read in more than one way. Its `doubts` have choices, whose `options` settle them.

    Examples
    --------
    >>> import ordinate
    >>> study = ordinate.analyse(ordinate.datasets.path("housetasks"))
    >>> study.plan.analysis, study.test.n_significant
    ('ca', 2)
    """
    notices: list[Notice] = []
    with noting(notices):
        out = options.pop("out", None)
        plan = make_plan(plan, {"analysis": analysis, **options})
        # A mistake in the options should not wait for a long read.
        if plan.analysis:
            for_analysis(plan, plan.analysis)
        _reference(plan)
        place = None if out is None else destination(out, _files(source, plan))
        with opening(source) as opener:
            ready = settled(Settling(partial(prepared, opener), plan))
        check_size(place, ready.columns.scan.rows if not ready.data.is_small else 0)
        if place and place.suffix == ".sav":
            require_individuals(ready.data)
        with ready.model.reading_once():
            add_verdict(study := fitted(ready, source, notices), ready)
    if plan.segment_names and options.get("segment_names") is None:
        warn(Notice("segment_names", _NAMES_BY_ORDER, warns=True))
    if out is not None:
        study.write(out)
    return study


def settled(settling: Settling[Prepared]) -> Prepared:
    """Say which analysis was chosen and what was read, or else raise the doubts."""
    if not settling.doubts and (reason := settling.result.reason):
        warn(_choice_of_analysis(settling.result.plan, reason))
    return settling.settled()


def fitted(
    ready: Prepared, source: Any, notices: list[Notice], segmenting: Callable[[Prepared], Segments] | None = None
) -> Study:
    """Fit the model, and add all that the plan asks for but the tests and regions."""
    require_waves(ready.columns)
    fit_without_refusals(ready)
    if reference := _reference(ready.plan):
        ready.model.align_to(reference)
    model, plan, private = ready.model, ready.plan, ready.columns.edits.private
    study = Study(plan, model, ready.data, ready.reason, notices, _files(source, plan), _name(source), private=private)
    _assess(study, ready, segmenting or segments_of)
    return study


def _reference(plan: Plan) -> Any:
    """The earlier model with whose axes these are to agree."""
    earlier = plan.align_to.model if isinstance(plan.align_to, Study) else plan.align_to
    return None if earlier is None else saved_model(earlier)[0]


def _choice_of_analysis(plan: Plan, reason: Words) -> Notice:
    template = "Chose {}, because {}. To choose another analysis, use {option:analysis}."
    return Notice.of("analysis", template, plan.analysis, reason)


def _name(source: Any) -> str | None:
    """The name of the file, or of the first and the last that are stacked."""
    names = [Path(one).name for one in tables_in(source) if isinstance(one, str | os.PathLike) and one != "-"]
    return (" to " if len(names) > 2 else " and ").join(names[:1] + names[1:][-1:]) or None


def _files(source: Any, plan: Plan) -> list[Path]:
    """The files that a study reads, which its results must never replace."""
    given = (*tables_in(source), plan.metadata, plan.graph, plan.laplacian, plan.new_rows)
    paths = [Path("/dev/stdin" if one == "-" else one) for one in given if isinstance(one, str | os.PathLike)]
    paths += [model_file(plan.align_to)] if isinstance(plan.align_to, str) else []
    return [path.expanduser().absolute() for path in (*paths, *template_file(plan.template))]


def _assess(study: Study, ready: Prepared, segmenting: Callable[[Prepared], Segments]) -> None:
    """Add what the plan asks for beyond the axes."""
    model, data, plan = ready.model, ready.data, ready.plan
    if model.ordination_.figures.get("classes") is not None:
        study.verdict = model.verdict(data.shown.X, data.shown.y, data.shown.weights, data.shown.clusters)
    if plan.outside and model.n_components_:
        rows = data.everything
        found = associate(model, rows.X, rows.outside, plan.resamples or USUAL_RESAMPLES, y=rows.y, **rows.sampling)
        study.outside = found.shared(study.sees_names)
    if plan.segments or plan.segment_names:
        study.segments = segmenting(ready)
    if plan.by and model.n_components_:
        study.tracker = tracker_of(model, data, ready.columns, study.segments, study.sees_names)
    if plan.new_rows is not None and model.n_components_:
        study.new_rows = project(study.segments or model, plan.new_rows)


def segments_of(ready: Prepared, is_draft: bool = False) -> Segments:
    """A draft has what the map of the segments needs, but neither their profiles nor their stability."""
    model, data, plan = ready.model, ready.data, ready.plan

    def batches(task: str) -> Iterator[Batch]:
        return ((rows.X, rows.y, rows.weights) for rows in ([data.shown] if data.is_small else data.batches(task)))

    segments = Segments(model, plan.segments or len(plan.segment_names or ()))
    segments.check_parameters()
    segments.cluster(model, batches("Placing rows"), is_draft)
    # The columns of given distances are individuals.
    if plan.distance != "precomputed" and not is_draft:
        segments.profile_batches(batches("Profiling"))
    return segments.rename(plan.segment_names) if plan.segment_names else segments
