"""A matrix with the names of its rows and columns, which SciPy's sparse ones cannot hold."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin, clone

from ordinate.data.frames import Frame
from ordinate.data.inputs import Labelled, as_frame, with_labels


class Named(Labelled):
    """A sparse or dense matrix with labels, for any model. Nothing is made dense.

    Parameters
    ----------
    matrix : array or sparse matrix
    rows, columns : list of labels, optional
        A side without them is matched by position.

    Examples
    --------
    >>> import ordinate
    >>> counts = ordinate.Named([[5, 1, 0], [1, 4, 2], [0, 2, 6]], columns=["oil", "gas", "coal"])
    >>> ordinate.CA().fit(counts).columns_.labels.tolist()
    ['oil', 'gas', 'coal']
    """

    def __init__(self, matrix: Any, rows: Any = None, columns: Any = None) -> None:
        self._frame = with_labels(as_frame(matrix), rows, columns)

    matrix = property(lambda named: named._frame.data)
    rows = property(lambda named: named._frame.rows.index)
    columns = property(lambda named: named._frame.columns.index)
    shape = property(lambda named: named._frame.data.shape)

    @staticmethod
    def output_of(transformer: Any) -> "NamedOutput":
        """A step for a pipeline: this transformer, such as a CountVectorizer, with its output `Named`."""
        return NamedOutput(transformer)

    def as_frame(self) -> Frame:
        return self._frame

    def __len__(self) -> int:
        return len(self._frame)

    def __getitem__(self, rows: Any) -> "Named":
        """Some rows, by position, as scikit-learn's splitters take them."""
        part = self._frame.take(np.atleast_1d(np.arange(len(self))[rows]))
        return Named(part.data, *(side.index if side.are_names else None for side in (part.rows, part.columns)))

    def __repr__(self) -> str:
        return f"Named({self.shape[0]:,} x {self.shape[1]:,} {type(self.matrix).__name__})"


@dataclass(repr=False, eq=False)
class NamedOutput(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """Columns are named by the transformer's `get_feature_names_out`, and rows by the index of pandas input."""

    transformer: Any

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Named:
        with config_context(transform_output="default"):
            matrix = (fitted := clone(self.transformer)).fit_transform(X, y)
        self.transformer_, self.columns_ = fitted, pd.Index(fitted.get_feature_names_out())
        return self._named(matrix, X)

    def transform(self, X: Any) -> Named:
        with config_context(transform_output="default"):
            return self._named(self.transformer_.transform(X), X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """The output stays `Named`, whatever a pipeline asks for: it has its labels, and a frame would be dense."""
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return self.transformer_.get_feature_names_out(input_features)

    def _named(self, matrix: Any, X: Any) -> Named:
        return Named(matrix, X.index if isinstance(X, pd.Series | pd.DataFrame) else None, self.columns_)
