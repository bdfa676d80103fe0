"""Koren and Carmel's supervised PCA."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from ordinate.messages import InputError, quoted
from ordinate.methods.pair_method import PairMethod
from ordinate.ordination.criterion import Criterion
from ordinate.pairs.shorthands import spelled_out


@dataclass(repr=False, eq=False, kw_only=True)
class SupervisedPCA(PairMethod):
    """Koren and Carmel's supervised PCA: the axes along which chosen pairs of rows lie far apart.

    The axes are the leading eigenvectors of the sum over pairs of w_ij (x_i - x_j)(x_i - x_j)'.

    Parameters
    ----------
    n_components : int or None, default 2
        The axes to keep. None keeps all that exist.
    kind : str, float, matrix or pair weights, default "super"
        The weights w: "usual" (all 1), "norm" (1 / distance), "super" (1 between classes), "supernorm"
        (1 / distance between classes), a number (alpha, the attraction inside classes), an n-by-n Laplacian,
        or an object from `ordinate.pairs`.
    geometry : {"euclidean", "standardized", "chi2", "mixed"}, default "euclidean"
        The points x: the rows as they are, over their deviations, as in CA, or as in FAMD.
    categorical, unseen
        As in `FAMD`, for the mixed geometry.
    against : as `kind`, optional
        Maximise the ratio to the scatter under these weights.
    shrinkage : float, default 0
        From 0 to 1: how far the scatter under `against` is moved towards a sphere.
    missing : {"error", "impute"}, default "error"
        Whether a missing number is refused, or all gaps are imputed as in `FAMD`. That never uses y.
    weight_type : {"sampling", "frequency"}, default "sampling"
        Survey weights, on whose scale the axes never depend, or numbers of repeats.

    Attributes
    ----------
    components_ : ndarray
        One axis a row, of unit length. A row x lies at ((x - mean_) * scale_) @ components_.T.
    mean_, scale_ : ndarray
    classes_ : ndarray or None
    columns_ : Points
        The columns' contributions. A numeric column's coordinate is its covariance with the standardized axis.
    correlations_ : DataFrame
        Of the numeric columns with the axes.
    eigenvalue_errors_ : ndarray or None
        Standard errors, where the eigenvalues come from random pairs.

    Examples
    --------
    >>> import ordinate
    >>> X = ordinate.datasets.load("iris")
    >>> y = X.pop("Species")
    >>> ordinate.SupervisedPCA(kind="supernorm").fit(X, y).explained_variance_ratio_.round(3)
    array([0.921, 0.052])
    """

    kind: Any = "super"
    against: Any = None
    shrinkage: float = 0

    def _criterion(self) -> Criterion:
        against = None if self.against is None else spelled_out(self.against, "against")
        return Criterion(spelled_out(self.kind), against, self.shrinkage, self.n_components)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not isinstance(self.shrinkage, Real) or not 0 <= self.shrinkage <= 1:
            raise InputError.of("{option:shrinkage} must be a number from 0 to 1, not {}.", quoted(self.shrinkage))
        if self.shrinkage and self.against is None:
            raise InputError.of(
                "{option:shrinkage} acts on the scatter under {option:against}. Set that too, or drop it."
            )
