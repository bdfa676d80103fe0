"""The records of a model file: their stored names and fields, and the classes that hold them in memory.

The quoted names are the format, and never change, whatever a class is called. To rename an attribute, write
`stored=attribute` in place of its field. A new field is listed under the version that adds it, and needs a default in
its class, which is what older files get.
"""

from dataclasses import dataclass
from typing import Any

from ordinate.data.categories import Variable
from ordinate.data.codebook import Codebook, Entry
from ordinate.data.encoding import Encoding
from ordinate.data.frames import Labels
from ordinate.data.sums import SampleSize
from ordinate.linalg.completion import Imputer
from ordinate.messages import Category, InputError, Message, Notice, Option, Phrase, Private, Term
from ordinate.ordination.distance_projection import DistanceProjection, Reference
from ordinate.ordination.points import Points
from ordinate.ordination.projection import InteractionProjection, Projection
from ordinate.ordination.result import Ordination
from ordinate.ordination.segmentation import Segmentation

FORMAT_VERSION = 3


@dataclass(frozen=True)
class Record:
    """A class, and the stored fields that each version of the format added to it."""

    kind: type
    added: dict[int, str]

    def attributes(self, version: int = FORMAT_VERSION) -> dict[str, str]:
        """Give the attribute behind each field that a file of this version holds."""
        fields = (
            field.split("=") for since, names in self.added.items() if since <= version for field in names.split()
        )
        return {field[0]: field[-1] for field in fields}

    def built(self, fields: dict[str, Any], version: int) -> Any:
        attributes = self.attributes(version)
        if fields.keys() != attributes.keys():
            raise InputError("A record has other fields than its version of the format.")
        return self.kind(**{attributes[name]: value for name, value in fields.items()})


_PROJECTION = (
    "encoding centre scale vectors deviations total_mass mean_weight empty notes_new_counts ignores_gaps groups "
    "imputer is_rotated"
)
RECORDS = {
    # An ordination's `individuals` are left out on purpose.
    "Ordination": Record(
        Ordination,
        {
            2: "spectrum total projection column_projection size points tables signed_tables axis_figures figures "
            "details notices"
        },
    ),
    "Projection": Record(Projection, {2: _PROJECTION, 3: "transformation"}),
    "InteractionProjection": Record(InteractionProjection, {3: f"{_PROJECTION} transformation products origin means"}),
    "DistanceProjection": Record(
        DistanceProjection, {3: f"{_PROJECTION} transformation distance adds_one mixes reference total_labels"}
    ),
    "Reference": Record(Reference, {3: "distance centre weights table known"}),
    "Points": Record(
        Points, {1: "labels coordinates weights squared_distances deviations shares z_scores", 2: "is_supplementary"}
    ),
    "Encoding": Record(
        Encoding, {1: "columns numeric categorical variables as_profiles", 2: "counts totalled as_roots column_weights"}
    ),
    "Labels": Record(Labels, {1: "index are_names", 2: "codebook"}),
    "Variable": Record(Variable, {1: "name levels declared"}),
    "Codebook": Record(Codebook, {2: "entries settings"}),
    "Entry": Record(Entry, {2: "type wording unit labels missing is_meant", 3: "ends recoded box block"}),
    "SampleSize": Record(SampleSize, {2: "rows individuals weight self_pairs empty weight_type"}),
    "Imputer": Record(Imputer, {2: "centre scale vectors penalties gaps"}),
    "Segmentation": Record(
        Segmentation,
        {2: "centres shares sizes stability merge_costs between branches leaves is_automatic profile names"},
    ),
    "Notice": Record(Notice, {3: "kind message warns"}),
    "Message": Record(Message, {3: "parts"}),
    "Option": Record(Option, {3: "name value"}),
    "Phrase": Record(Phrase, {3: "estimator study"}),
    "Term": Record(Term, {3: "technical plain"}),
    "Category": Record(Category, {3: "label"}),
    "Private": Record(Private, {3: "words instead"}),
}
