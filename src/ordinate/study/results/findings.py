"""What a study has found, and the summary, maps and tables that show it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ordinate.messages import KEYWORDS, Audience, Message, Notice, Words, worded
from ordinate.methods.distance_method import DistanceMethod
from ordinate.methods.method import Method
from ordinate.methods.segments import Segments
from ordinate.ordination.points import dims
from ordinate.reading.matching import matching_all
from ordinate.resample.dispersion import DispersionTest
from ordinate.resample.outside import OutsideFit
from ordinate.resample.significance import PermutationTest
from ordinate.saving.result_maps import maps_of
from ordinate.saving.result_tables import axes_table, exported_points, result_tables
from ordinate.sharing import may_share
from ordinate.show.maps.map import Map
from ordinate.show.maps.new_rows import with_new_rows
from ordinate.show.regions import Bootstrap
from ordinate.show.report.headline import headline
from ordinate.show.report.tracker import Tracker
from ordinate.show.sections import summary_of
from ordinate.show.summary import Section, Summary
from ordinate.show.wording import report_readers
from ordinate.study.options.plan import Plan
from ordinate.study.options.values import offset_of
from ordinate.study.results.spread import Spread
from ordinate.study.table.records import Data, Records


@dataclass(repr=False, eq=False)
class Findings:
    """A fitted model with its data, and all that the plan asked for beyond the axes."""

    plan: Plan
    model: Method
    data: Data
    reason: Words | None
    """Why the analysis was chosen, unless the plan named it."""
    remarks: list[Notice]
    """What was said while the study ran."""
    files: list[Path]
    """Its inputs, which `write` never replaces."""
    name: str | None
    """The name of the file that was analysed."""
    verdict: list[Section] = field(default_factory=list)
    tests: dict[str, PermutationTest] = field(default_factory=dict)
    regions: Bootstrap | None = None
    outside: OutsideFit | None = None
    segments: Segments | None = None
    private: tuple[str, ...] = ()
    """The options whose values may name an individual."""
    tracker: Tracker | None = None
    spread: Spread | None = None
    new_rows: pd.DataFrame | None = None
    """The coordinates of the rows that the plan places on the map."""
    untested: Words = ""
    """Why the usual tests were not run, though the plan did not turn them off."""

    @property
    def test(self) -> PermutationTest | None:
        """The permutation test of the axes, or None if there was none."""
        return self.tests.get("axis")

    @property
    def moves(self) -> pd.DataFrame | None:
        """With `by`, each point's move from one wave to the next: `point`, `from`, `to`, `distance` and `p`."""
        return self.tracker.moves if self.tracker else None

    @property
    def places(self) -> pd.DataFrame | None:
        """With `by`, each point's `base`, `share` and coordinates in each wave."""
        return self.tracker.places if self.tracker else None

    @property
    def waves(self) -> pd.DataFrame | None:
        """With `by`, the waves in their order, each with its size."""
        return self.tracker.waves if self.tracker else None

    @property
    def dispersions(self) -> dict[str, DispersionTest]:
        """Beside PERMANOVA, the test of each factor's spread."""
        return self.spread.tests if self.spread else {}

    @property
    def has_records(self) -> bool:
        """Whether each row of the file has a place on the map, which an SPSS file can hold."""
        return isinstance(self.data, Records)

    @property
    def notices(self) -> list[Notice]:
        """What was chosen, what was read, and every remark on the data."""
        return [*self.remarks, *(notice for notice in self.model.ordination_.notices if notice not in self.remarks)]

    @property
    def read(self) -> Words:
        """What was read, guessed and left out."""
        return next(notice.message for notice in self.remarks if notice.kind == "read")

    @property
    def sees_names(self) -> bool:
        """Whether the study's results may name its rows. Those of a table of counts are no individuals."""
        return self.plan.row_labels or not self.model.ordination_.has_individuals

    def shared(self, audience: Audience) -> Audience:
        """The same audience, as readers of results that may be passed on."""
        return replace(audience, sees_names=self.sees_names)

    @cached_property
    def hidden_classes(self) -> list[Any]:
        """The classes whose names may not be shared."""
        if all(notice.kind != "small_classes" for notice in self.model.ordination_.notices):
            return []
        sizes = sum((Counter(rows.y.dropna()) for rows in self.data.batches("Counting classes")), Counter[Any]())
        return [name for name, size in sizes.items() if not may_share("name", size, self.sees_names)]

    def sections(self) -> list[Section]:
        """What was found beyond the model's own summary."""
        tests, others = list(self.tests.values()), [self.outside, self.segments, self.tracker]
        findings = [*tests, self.spread, *others] if self.model.has_constraints else [*others, *tests, self.regions]
        found = [*self.verdict, *(section for finding in findings if finding for section in finding.sections())]
        return [*found, Section("Not tested", (self.untested,), is_verdict=True)] if self.untested else found

    def headline(self, audience: Audience = KEYWORDS) -> list[Section]:
        """The finding in a few plain sentences, as the report and the slides open with it."""
        model, fit = self.model, self.model.ordination_
        sections = headline(
            fit, model.description(), self.maps().get("map"), self.sections(), model.told_counts(self.data.shown.X)
        )
        return [section.worded(report_readers(fit, self.shared(audience))) for section in sections]

    def summary(self, audience: Audience = KEYWORDS) -> Summary:
        """What the command prints: the analysis, its axes and what makes them, the verdicts, and the finding."""
        sections = self.sections()
        if self.model.has_constraints and not (self.tests or self.untested):
            hint = Message.of(
                "Only a test shows whether the constraints explain more than chance: add {option:resamples=999}."
            )
            sections.append(Section("Not tested", (hint,)))
        if self.reason or self.tests or self.untested:
            # It comes last, which is what a terminal leaves in view.
            told = (sentence for section in self.headline(audience) for sentence in section.sentences)
            sections.append(Section("The finding", tuple(told)))
        own = summary_of(
            self.model.ordination_, self.model.description(), self.regions.verdicts if self.regions else {}
        )
        summary = own.extended(*sections).worded(self.shared(audience))
        reason = f" ({self.plan.analysis}), because {worded(self.reason, audience)}" if self.reason else ""
        return replace(summary, title=summary.title + reason)

    def maps(self, **options: Any) -> dict[str, Map]:
        """The study's maps as plain data, by the names of their files."""
        model, plan, rows = self.model, self.plan, self.data.shown
        method, is_named = model.description().title, options.pop("row_labels", plan.row_labels)
        settings = {
            "title": plan.title or (f"{method} of {self.name}" if self.name else method),
            "dims": plan.dims or (1, 2),
            "scaling": plan.scaling,
            "join": self._joined_variables(),
            "regions": self.regions if self.regions and self.regions.point_sets else None,
            "outside": self.outside,
            "checks": [section for test in self.tests.values() for section in test.sections()],
            "verdict": self.verdict if rows.colour is None else [],
        } | options
        X = rows.X if model.ordination_.has_individuals or rows.colour is not None else None
        if isinstance(model, DistanceMethod):
            X = None  # It has kept its rows, which spares measuring their distances again.
        y = rows.colour if rows.colour is not None or X is None else rows.y
        maps = maps_of(model, X, y, rows.weights, rows.clusters, is_named, **settings)
        if self.tracker and maps["map"].layers[0].kind != "individuals":
            maps["map"] = self.tracker.on_map(maps["map"])
        elif self.tracker and "show" not in settings:
            # Individuals would hide the trails, and so have a map of their own.
            maps["individuals"] = replace(maps["map"], title=f"{maps['map'].title}: individuals")
            maps["map"] = self.tracker.on_map(model.map(**settings))
        if self.segments:
            maps["segments"] = self.segments.map(rows.X, rows.y, settings["dims"], is_named, anonymous=not is_named)
        if self.new_rows is not None and maps:
            name = "individuals" if "individuals" in maps else "map"
            maps[name] = with_new_rows(maps[name], self.new_rows[dims(model.n_components_)], self.sees_names)
        offsets = dict(map(offset_of, plan.label_at))
        return {name: replace(picture, offsets=offsets) for name, picture in maps.items()} if offsets else maps

    def tables(self) -> dict[str, Iterable[pd.DataFrame]]:
        """The study's tables by the names of their files, each in consecutive parts. Only "rows" can have several."""
        fit, segments = self.model.ordination_, self.segments
        whole = {"eigenvalues": axes_table(fit), **result_tables(fit)}
        whole |= {
            name: exported_points(rows).rename_axis(rows.labels.name or "row") for name, rows in fit.individuals.items()
        }
        whole |= self.added_tables()
        for name in whole.keys() & {"rows", "supplementary_rows"}:
            with_segments(whole[name], segments)
        whole |= (
            {} if self.new_rows is None else {"new_rows": self.new_rows.rename_axis(self.new_rows.index.name or "row")}
        )
        tables: dict[str, Iterable[pd.DataFrame]] = {name: [table] for name, table in whole.items()}
        return tables if "rows" in tables else tables | {"rows": self._individuals()}

    def added_tables(self) -> dict[str, pd.DataFrame]:
        """The tables of the segments and of the waves."""
        return segment_tables(self.segments, self.sees_names) | (self.tracker.tables() if self.tracker else {})

    def _individuals(self) -> Iterator[pd.DataFrame]:
        for rows in self.data.batches("Writing rows"):
            table = exported_points(self.model.row_points(rows.X, rows.weights))
            if (projection := self.model.ordination_.projection).groups:
                for name, scores in projection.partial_scores(self.model.coded(rows.X)).items():
                    table[[f"{axis}_{name}" for axis in dims(scores.shape[1])]] = scores
            table = with_segments(table, self.segments)
            if rows.y is not None:
                table.insert(0, rows.y.name, rows.y.array, allow_duplicates=True)
            yield table

    def _joined_variables(self) -> Any:
        sets = (points for points in self.model.ordination_.points.values() if points.z_scores is not None)
        variables, given = {str(label[0]): label[0] for points in sets for label in points.labels}, self.plan.join
        if not given or not variables or (given == ("ordered",) and "ordered" not in variables):
            return bool(given)
        return [variables[name] for name in matching_all(given, list(variables))]

    def account(self, audience: Audience = KEYWORDS) -> Summary:
        """The summary, after what was read and the remarks on it."""
        own, summary = self.model.ordination_.notices, self.summary(audience)
        remarks = (notice.message for notice in self.remarks if notice.kind != "analysis" and notice not in own)
        return replace(summary, sections=(Section("", tuple(remarks)).worded(self.shared(audience)), *summary.sections))


def segment_tables(segments: Segments | None, sees_names: bool) -> dict[str, pd.DataFrame]:
    if segments is None:
        return {}
    sizes = segments.sizes_.astype({"rows": int}).join(
        segments.centres_[may_share("figures", segments.sizes_["rows"], sees_names)]
    )
    profile = segments.segmentation_.profile
    return {"segments": sizes, **({} if profile is None else {"segment_profiles": profile})}


def with_segments(table: pd.DataFrame, segments: Segments | None) -> pd.DataFrame:
    """Put each row's segment in front of a table of rows' coordinates."""
    if segments:
        scores = table[dims(segments.model_.n_components_)]
        table.insert(0, "segment", segments.nearest(scores.to_numpy()), allow_duplicates=True)
    return table
