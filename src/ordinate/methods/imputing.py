"""What the methods that can fill gaps share: when they do, and what they keep for new rows."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ordinate.data.encoding import Encoding
from ordinate.data.holes import holes_of, lacks_numbers_early
from ordinate.data.rows import Rows
from ordinate.data.sums import Sums
from ordinate.linalg.arrays import Mask
from ordinate.messages import GapsError, Notice, Option, require_choice
from ordinate.methods.individuals import Batch, IndividualsMethod
from ordinate.ordination.imputation import Imputation
from ordinate.ordination.outliers import dominant_gaps
from ordinate.ordination.result import Ordination
from ordinate.ordination.triplet import Axes, Triplet
from ordinate.resample.steps import Steps

_RESAMPLE_TOLERANCE = 0.03
"""As a share of the sampling error, which is about 1 / sqrt(n)."""


class ImputingMethod(IndividualsMethod):
    """A subclass gives its metric in `_coding`, and passes its result through `_ready_for_gaps`."""

    missing: str
    NO_IMPUTING: ClassVar[str] = "category"
    _MISSING: ClassVar[tuple[str, ...]] = ("auto", "category", "impute")

    @abstractmethod
    def _coding(self, triplet: Triplet) -> Triplet: ...

    @abstractmethod
    def _active(self, encoding: Encoding) -> Mask: ...

    def _axes(self, triplet: Triplet) -> Axes:
        return self._coding(triplet).axes(self.n_components)

    @property
    def imputes(self) -> bool:
        return self.missing in ("auto", "impute")

    @property
    def _imputation(self) -> Imputation:
        return Imputation(self._coding, self._active, self.n_components)

    def optional_numbers(self, labels: Iterable[Hashable]) -> list[Any]:
        return list(labels) if self.imputes else super().optional_numbers(labels)

    def fit_batches(self, batches: Callable[[], Iterable[Batch]]) -> Self:
        """Where gaps are to be filled, a second pass keeps the incomplete rows, and the sums of the others."""
        try:
            return super().fit_batches(batches)
        except GapsError:
            if not self.imputes:
                raise
        sums, held = self._split(batches())
        X, y, weights = (None if parts[0] is None else pd.concat(parts) for parts in zip(*held, strict=True))
        rows = self._schema().rows(X, y, weights, None if sums is None else sums.encoding)
        assert rows is not None
        rows = rows if sums is None else rows.widened(sums.encoding.union(rows.encoding))
        rows = self._imputation.completed(rows, sums)
        filled = self._chunk_sums()(rows)
        self._chunks = None
        self._solve(
            replace(Triplet.of(filled if sums is None else sums + filled), imputed=rows.imputed), self._ordinate
        )
        return self

    def _split(self, batches: Iterable[Batch]) -> tuple[Sums | None, list[Batch]]:
        sums: Sums | None = None
        held: list[Any] = []
        for batch in batches:
            if (rows := self._schema().rows(*batch, None if sums is None else sums.encoding)) is None:
                continue
            # A blank may be a box that was not ticked, but only all rows together can tell.
            gaps = rows.encoding.gaps(ticks_too=True) & self._active(rows.encoding)[rows.encoding.sources]
            has_holes = holes_of(rows, gaps).any(axis=1)
            among_passed = np.flatnonzero(has_holes) if rows.kept is None else np.flatnonzero(rows.kept)[has_holes]
            held.append(tuple(None if part is None else part.iloc[among_passed] for part in batch))
            if not has_holes.all():
                more = self._chunk_sums()(rows.take(np.flatnonzero(~has_holes)))
                sums = more if sums is None else sums + more
        return sums, held

    def _triplet(self, rows: Rows) -> Triplet:
        reasons: list[Notice] = []
        if not self.imputes or rows.imputed:
            return self._plain_triplet(rows)
        if not lacks_numbers_early(rows) and (self.missing == "auto" or not self._imputation.gaps(rows.encoding).any()):
            with suppress(GapsError):  # Looking for gaps only after the sums show them spares sound data a pass.
                if not (reasons := self._reasons(triplet := super()._triplet(rows))):
                    return triplet
        return super()._triplet(self._imputation.completed(rows, reasons=reasons))

    def _plain_triplet(self, rows: Rows) -> Triplet:
        try:
            return super()._triplet(rows)
        except GapsError as error:
            raise GapsError.of("{} Or set {option:missing=impute}.", error.message) from None

    def _complete(self, rows: Rows) -> Rows:
        imputation = self._imputation
        has_holes = self.imputes and holes_of(rows, imputation.gaps(rows.encoding)).any()
        return imputation.completed(rows) if has_holes else rows

    def _reasons(self, triplet: Triplet) -> list[Notice]:
        """Why missing answers cannot stay categories."""
        if self.missing != "auto" or not (gaps := self._imputation.gaps(triplet.sums.encoding)).any():
            return []
        return dominant_gaps(self._coding(triplet).axes(2).vectors[gaps], "are imputed")

    def _ready_for_gaps(self, fit: Ordination, triplet: Triplet, axes: Axes | None = None) -> Ordination:
        """With the imputer of new rows. `axes` are those of the coding, if they are known."""
        if not self.imputes:
            return fit
        encoding, imputation = triplet.sums.encoding, self._imputation
        if triplet.imputed:
            imputer, fit = triplet.imputed.imputer, fit.adding(triplet.imputed.notices, details={"is_imputed": True})
        elif (
            not isinstance(triplet.rows, Rows)
            and imputation.gaps(encoding).any()
            and (self.missing == "impute" or self._reasons(triplet))
        ):
            raise GapsError.of(
                "The missing answers are to be imputed, which takes the rows, and they came in chunks. Use fit on all "
                "rows in memory, or set {} to make a gap a category.",
                Option("missing", self.NO_IMPUTING),
            )
        else:
            axes = axes or self._coding(triplet).axes(self.n_components and self.n_components + 1)
            imputer = imputation.imputer(axes, np.zeros(len(triplet.scale), dtype=bool))
        return replace(
            fit, projection=replace(fit.projection, imputer=imputer.only(self._active(encoding)[encoding.sources]))
        )

    def _steps(self) -> Steps:
        """Resamples keep the fit's decision, and are imputed afresh."""
        steps, plain = super()._steps(), super()._triplet
        if not self.ordination_.details.get("is_imputed"):
            return replace(steps, triplet=plain)
        assert self.ordination_.size
        imputation = replace(self._imputation, tolerance=_RESAMPLE_TOLERANCE / self.ordination_.size.effective**0.5)
        return replace(steps, triplet=lambda rows: plain(rows if rows.imputed else imputation.completed(rows)))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_choice("missing", self.missing, self._MISSING)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.imputes
        return tags
