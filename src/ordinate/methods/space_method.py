"""What the constrained methods and PCoA share: they read X into a space, and keep the rows that they fitted."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from ordinate.data.frames import Frame, Labels
from ordinate.data.inputs import as_frame
from ordinate.data.partitions import gathered
from ordinate.messages import InputError, Option, Words, counted
from ordinate.methods.method import Method, view
from ordinate.ordination.explained import Explained
from ordinate.ordination.points import Points
from ordinate.ordination.result import Ordination

Read = TypeVar("Read", bound=Explained)


def kept_points(name: str) -> Any:
    def read(fit: Ordination) -> Points:
        if (points := {**fit.points, **fit.individuals}.get(name)) is None:
            raise AttributeError("A model file holds no individuals. Use row_points and fitted_points on their data.")
        return points

    return view(read)


class SpaceMethod(Method, Generic[Read]):
    """A subclass says how X is read."""

    margins: str
    min_frequency: float | None

    _held: list[tuple[Any, tuple[Frame, Read]]] | None = None

    rows_ = kept_points("rows")

    @property
    def has_counts(self) -> bool:
        return True

    @abstractmethod
    def _read(self, frame: Frame) -> Read: ...

    def explained(self, X: Any) -> tuple[Frame, Read]:
        """Give all of X, and those of its rows that a fit would take."""
        self._check_parameters()
        if self._held and self._held[0][0] is X:
            return self._held[0][1]
        frame = as_frame(gathered(X), leading_labels=self.has_counts)
        found = frame, self._read(frame)
        if self._held is not None:
            self._held[:] = [(X, found)]
        return found

    @contextmanager
    def reading_once(self) -> Iterator[None]:
        self._held = []
        try:
            yield
        finally:
            del self._held

    def _size(self, rows: int) -> str:
        details = self.ordination_.details
        coding = f", {details['coding']}" if "coding" in details else ""
        return f"{counted(rows, 'row')} by {counted(len(self.columns_), 'column')}{coding}"

    def _column_remarks(self) -> list[str]:
        return []

    def _fitted_rows(self, colours: Any) -> tuple[Points | None, Labels | None]:
        """Give the rows that a map without X draws, if the model has any, and their labels."""
        rows = getattr(self, "rows_", None)
        if colours is not None and (rows is None or len(colours) != len(rows)):
            raise InputError("y has no value for each row that the model keeps. Pass X too.")
        return rows, rows and Labels(rows.labels, True)

    def _refuse_options_of_counts(self, remedy: Words) -> None:
        for name, usual in {"min_frequency": None, "absent": "error"}.items():
            if getattr(self, name) != usual and not self.has_counts:
                raise InputError.of("{} is for counts, and needs {}.", Option(name), remedy)
