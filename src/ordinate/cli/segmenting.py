"""--segments: cluster the rows of any command's map."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from ordinate.cli.arguments import Output
from ordinate.cli.records import Inputs
from ordinate.methods.ca import CA
from ordinate.methods.method import Method
from ordinate.methods.segments import Segments
from ordinate.ordination.points import dims


@dataclass(frozen=True)
class SegmentOptions:
    count: int | str
    names: list[str]

    @classmethod
    def of(cls, output: Output) -> "SegmentOptions | None":
        names = [name.strip() for name in output.segment_names.split(",")] if output.segment_names else []
        if not (text := output.segments or (str(len(names)) if names else None)):
            return None
        count = int(text) if text.isdecimal() else text.lower()
        Segments(CA(), count).check_parameters()
        return cls(count, names)

    def found(self, model: Method, batches: Iterable[Inputs], profiled: Inputs) -> Segments:
        segments = Segments(model, self.count)
        segments.cluster(model, ((rows.X, rows.y, rows.weights) for rows in batches))
        segments.keep_profile(profiled.X, profiled.y, profiled.weights)
        return segments.rename(self.names) if self.names else segments


def segment_tables(segments: Segments) -> dict[str, pd.DataFrame]:
    profile = segments.segmentation_.profile
    assert profile is not None
    return {"segments": segments.sizes_.astype({"rows": int}).join(segments.centres_), "segment_profiles": profile}


def with_segments(table: pd.DataFrame, segments: Segments | None) -> pd.DataFrame:
    """A table of rows' coordinates, with each row's segment in front."""
    if segments:
        scores = table[dims(segments.model_.n_components_)]
        table.insert(0, "segment", segments.nearest(scores.to_numpy()), allow_duplicates=True)
    return table
