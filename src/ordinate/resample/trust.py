"""`permutation_test` and `bootstrap`, for any model that says how its data are resampled."""

from numbers import Real
from typing import Any, Protocol, runtime_checkable

from ordinate.data.frames import require_count
from ordinate.data.partitions import gathered
from ordinate.linalg.arrays import Vector
from ordinate.messages import quoted
from ordinate.ordination.result import Ordination
from ordinate.resample.draws import Plan, generator
from ordinate.resample.significance import PermutationTest
from ordinate.show.regions import Bootstrap


class Resampler(Protocol):
    """A fit with its data."""

    @property
    def ordination(self) -> Ordination: ...

    def test(self, plan: Plan) -> tuple[Vector, str]:
        """Each axis's p-value, and what the first was compared with."""

    def bootstrap(self, plan: Plan) -> Bootstrap: ...


@runtime_checkable
class Resamplable(Protocol):
    def resampler(self, X: Any, y: Any, sample_weight: Any) -> Resampler: ...


def permutation_test(
    model: Resamplable,
    X: Any,
    y: Any = None,
    n_permutations: int = 999,
    *,
    sample_weight: Any = None,
    level: float = 0.05,
    random_state: Any = 0,
) -> PermutationTest:
    """Test each axis's eigenvalue against those of data with no such axis.

    For the first axis, CA draws tables with the same margins; MCA, FAMD and unsupervised kinds shuffle each
    variable; and supervised kinds shuffle the labels. A later axis of CA is tested against draws from the fit of
    the earlier ones, until one fails. The other models' later axes have no valid null, and get NaN.

    Parameters
    ----------
    model : an ordinate model
        Fitted or not. It is left as it is.
    X, y, sample_weight
        As for the model's `fit`.
    n_permutations : int, default 999
    level : float, default 0.05
        The p-value at or below which an axis counts as real.
    random_state : int, Generator or None, default 0

    Examples
    --------
    >>> import ordinate
    >>> ordinate.permutation_test(ordinate.CA(3), ordinate.datasets.load("hair_eye")).n_significant
    2
    """
    _check_request(model, "n_permutations", n_permutations, "level", level)
    resampler = model.resampler(gathered(X), gathered(y), gathered(sample_weight))
    p_values, null = resampler.test(Plan(n_permutations, level, generator(random_state)))
    return PermutationTest(resampler.ordination.eigenvalues, p_values, level, n_permutations, null)


def bootstrap(
    model: Resamplable,
    X: Any,
    y: Any = None,
    n_resamples: int = 999,
    *,
    sample_weight: Any = None,
    confidence: float = 0.95,
    random_state: Any = 0,
) -> Bootstrap:
    """Confidence regions for a map's points, intervals for components, and the stability of each axis.

    Each resample is fitted afresh. Since its axes may flip, swap or turn, its map is then aligned with the
    original by Procrustes. Supervised PCA's components are only flipped and swapped: their intervals are about
    single axes.

    Parameters
    ----------
    model : an ordinate model
        Fitted or not. It is left as it is.
    X, y, sample_weight
        As for the model's `fit`.
    n_resamples : int, default 999
    confidence : float, default 0.95
        Of the regions and intervals, and of `distinct` over all points together.
    random_state : int, Generator or None, default 0

    Examples
    --------
    >>> import ordinate
    >>> bool(ordinate.bootstrap(ordinate.CA(), ordinate.datasets.load("hair_eye")).rows["distinct"].all())
    True
    """
    _check_request(model, "n_resamples", n_resamples, "confidence", confidence)
    resampler = model.resampler(gathered(X), gathered(y), gathered(sample_weight))
    if not resampler.ordination.count:
        raise ValueError("The data give no axes, so there is nothing to resample.")
    return resampler.bootstrap(Plan(n_resamples, confidence, generator(random_state)))


def _check_request(model: object, name: str, count: Any, share_name: str, share: object) -> None:
    if not isinstance(model, Resamplable):
        raise ValueError(f"The first argument must be an ordinate model, such as CA(), not a {type(model).__name__}.")
    require_count(name, count)
    if not isinstance(share, Real) or not 0 < float(share) < 1:
        raise ValueError(f"{share_name} must lie between 0 and 1, not {quoted(share)}.")
