"""`permutation_test` and `bootstrap`, for any model that says how its data are resampled."""

from numbers import Real
from typing import Any, ClassVar, Protocol, runtime_checkable

from ordinate.data.parameters import require_count
from ordinate.data.partitions import gathered
from ordinate.messages import InputError, Words, quoted, require_choice
from ordinate.resample.constraint_tests import TESTS
from ordinate.resample.draws import Resampling, Sampling, generator
from ordinate.resample.resampler import Resampler
from ordinate.resample.significance import PermutationTest
from ordinate.show.regions import Bootstrap

UNITS = ("auto", "counts", "rows")


@runtime_checkable
class Resamplable(Protocol):
    has_constraints: ClassVar[bool]
    why_no_bootstrap: ClassVar[Words]

    def resampler(self, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> Resampler: ...


def permutation_test(
    model: Resamplable,
    X: Any,
    y: Any = None,
    n_permutations: int = 999,
    *,
    sample_weight: Any = None,
    clusters: Any = None,
    strata: Any = None,
    units: str = "auto",
    by: str = "axis",
    permutations: Any = None,
    level: float = 0.05,
    random_state: Any = 0,
) -> PermutationTest:
    """Test each axis's eigenvalue against those of data with no such axis.

    CA permutes the table, supervised kinds the labels, and CCA, RDA and DbRDA the constraints. The other models
    take out the links between variables or groups. DbRDA's test is PERMANOVA.
    Each test says what it was, and what it takes to be independent.

    Parameters
    ----------
    model : an ordinate model
        Fitted or not. It is left as it is.
    X, y, sample_weight
        As for the model's `fit`.
    clusters, strata : one label a row, optional
        The groups of rows that were sampled together, and those within which the sampling was done.
        Under constraints, each term is tested at its own level: between clusters, or within them.
    units : {"auto", "counts", "rows"}, default "auto"
        What was sampled independently in a table of counts: each count, or each row, as with species or words.
        "auto" takes the rows of a table of 0 and 1. Otherwise it takes the counts, and asks if they show clumps.
    n_permutations : int, default 999
    by : {"axis", "model", "term", "margin"}, default "axis"
        Under constraints, what is tested: each kept axis, all constraints together, what each adds to those before it,
        or what each adds to all the others but its own interactions.
    permutations : array, optional
        Under constraints, your own permutations of the rows, one to a row of the array, counted from 0.
        Those of vegan's `anova` are the inverses of these.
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
    require_choice("by", by, TESTS)
    if (by != "axis" or permutations is not None) and not model.has_constraints:
        raise InputError(f"by and permutations are for CCA, RDA and DbRDA. Leave them out for {type(model).__name__}.")
    resampler = _resampler(model, X, y, sample_weight, Sampling(units, gathered(clusters), gathered(strata)))
    return resampler.test(Resampling(n_permutations, level, generator(random_state), by, permutations))


def bootstrap(
    model: Resamplable,
    X: Any,
    y: Any = None,
    n_resamples: int = 999,
    *,
    sample_weight: Any = None,
    clusters: Any = None,
    strata: Any = None,
    units: str = "auto",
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
    clusters, strata : one label a row, optional
        The groups of rows that were sampled together, and those within which the sampling was done.
    units : {"auto", "counts", "rows"}, default "auto"
        What was sampled independently in a table of counts: each count, or each row, as with species or words.
        "auto" takes the rows of a table of 0 and 1. Otherwise it takes the counts, and asks if they show clumps.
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
    if model.why_no_bootstrap:
        raise InputError(model.why_no_bootstrap)
    resampler = _resampler(model, X, y, sample_weight, Sampling(units, gathered(clusters), gathered(strata)))
    if not resampler.ordination.count:
        raise InputError("The data give no axes, so there is nothing to resample.")
    return resampler.bootstrap(Resampling(n_resamples, confidence, generator(random_state)))


def _resampler(model: Resamplable, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> Resampler:
    require_choice("units", sampling.units, UNITS)
    return model.resampler(gathered(X), gathered(y), gathered(sample_weight), sampling)


def _check_request(model: object, name: str, count: Any, share_name: str, share: object) -> None:
    if not isinstance(model, Resamplable):
        raise InputError(f"The first argument must be an ordinate model, such as CA(), not a {type(model).__name__}.")
    require_count(name, count)
    if not isinstance(share, Real) or not 0 < float(share) < 1:
        raise InputError(f"{share_name} must lie between 0 and 1, not {quoted(share)}.")
