"""What PCoA and DbRDA share: the rows are compared by a distance, and the columns are related to the map afterwards."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ordinate.data.distances import DISTANCES, OF_COUNTS
from ordinate.data.frames import Frame
from ordinate.data.transformations import refuse_transformation
from ordinate.messages import InputError, Message, Notice, Option, Phrase, Private, counted, require_choice
from ordinate.methods.space_method import SpaceMethod
from ordinate.ordination.compared import Compared
from ordinate.ordination.distance_projection import DistanceProjection
from ordinate.ordination.points import axis_name
from ordinate.ordination.result import Ordination

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class DistanceMethod(SpaceMethod[Compared]):
    """A subclass finds its axes in the space of the compared rows."""

    distance: str
    save_table: bool

    why_no_bootstrap = Message.of(
        "A map of distances has no confidence regions: each row was seen once, and the columns do not make its axes. "
        "Test what explains the rows with {}, or resample the columns of {}.",
        Phrase("DbRDA and permutation_test", Option("analysis", "dbrda")),
        Phrase("CA, PCA or RDA", Option("analysis", "ca")),
    )

    @property
    def has_counts(self) -> bool:
        return self.distance in OF_COUNTS

    def _read(self, frame: Frame) -> Compared:
        return Compared.of(frame, self.distance, self.transformation, self.margins == "auto", self.min_frequency)

    def stored(self) -> Ordination:
        """Without `save_table`, the file holds nothing of single rows: no values, and no labels."""
        fit = self.ordination_
        if self.save_table:
            return fit
        notices = (
            replace(notice, message=notice.message.instead) if isinstance(notice.message, Private) else notice
            for notice in fit.notices
        )
        return replace(fit, projection=self._projection.without_individuals(), notices=tuple(notices))

    def plot_contributions(self, dim: int = 1, *, top: int = 15, ax: "Axes | None" = None) -> "Axes":
        """Draw the columns that covary most with one axis, on each side of it."""
        if self._projection.distance == "precomputed":
            raise InputError("Given distances have no columns. Relate variables to the map with ordinate.associate.")
        return super().plot_contributions(dim, top=top, ax=ax)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = is_given = self.distance == "precomputed"
        tags.input_tags.sparse = not is_given
        tags.input_tags.positive_only |= is_given
        return tags

    @property
    def _projection(self) -> DistanceProjection:
        projection = self.ordination_.projection
        assert isinstance(projection, DistanceProjection)
        return projection

    def _size(self, rows: int) -> str:
        projection = self._projection
        columns = f" by {counted(len(projection.centre), 'column')}" if len(projection.centre) else ""
        plus_one = " of the counts plus 1" if projection.distance == "aitchison" and projection.adds_one else ""
        return f"{counted(rows, 'row')}{columns}, compared by {DISTANCES[projection.distance]}{plus_one}"

    def _column_remarks(self) -> list[str]:
        remark = "A column's contribution is its share of all the columns' squared covariances with the axis."
        return [remark] if self._projection.distance in ("braycurtis", "jaccard") else []

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_choice("distance", self.distance, DISTANCES)
        require_choice("margins", self.margins, ("auto", "keep"))
        self._require_switch("save_table")
        if self.distance == "precomputed":
            refuse_transformation(self.transformation, "Given distances are analysed as they are.")
        self._refuse_options_of_counts(Message.of("a distance such as {option:distance=braycurtis}"))


def negative_eigenvalues(lowest: float, fit: Ordination) -> list[Notice]:
    """Say so if the lowest eigenvalue is larger in size than the last kept one."""
    if -lowest <= fit.eigenvalues[-1]:
        return []
    template = (
        "These distances fit no map exactly: a negative eigenvalue of {:.3g} outweighs {}, so read little into that "
        "axis. No correction is made."
    )
    return [Notice.of("negative_eigenvalues", template, lowest, axis_name(fit.count - 1))]
