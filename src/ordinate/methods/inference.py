"""The public functions that test a model. Each checks its arguments, and leaves the work to `resample`."""

from contextlib import suppress
from numbers import Real
from typing import Any

from ordinate.data.design import Design
from ordinate.data.explanatory import as_table, beside
from ordinate.data.frames import Labels
from ordinate.data.inputs import as_frame
from ordinate.data.parameters import as_list, require_count
from ordinate.data.partitions import gathered
from ordinate.messages import InputError, counted, quoted, require_choice
from ordinate.methods.method import Method
from ordinate.methods.space_method import SpaceMethod
from ordinate.ordination.points import Points
from ordinate.ordination.tracks import LEVEL
from ordinate.resample.constraint_tests import TESTS
from ordinate.resample.dispersion import DispersionTest, compared_spreads
from ordinate.resample.draws import Resampling, Sampling, generator
from ordinate.resample.outside import OutsideFit, fit_outside
from ordinate.resample.resampler import Resampler
from ordinate.resample.significance import PermutationTest
from ordinate.show.regions import Bootstrap

UNITS = ("auto", "counts", "rows")


def permutation_test(
    model: Method,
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
    model: Method,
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


def associate(
    model: Method,
    X: Any,
    outside: Any,
    n_permutations: int = 999,
    *,
    y: Any = None,
    permutations: Any = None,
    sample_weight: Any = None,
    clusters: Any = None,
    strata: Any = None,
    dims: Any = (1, 2),
    random_state: Any = 0,
) -> OutsideFit:
    """Relate variables that took no part in a map to its axes, and test each by permuting it.

    A number's r squared is that of its regression on the axes. A factor's is the share of the rows' variance on them
    that lies between its categories. Rows weigh what they do in the map.

    Parameters
    ----------
    model : a fitted model
    X, sample_weight
        Its rows, and their weights.
    outside : table, or one value a row
        Numbers and categories. A variable with gaps is fitted on the rows that have it.
    n_permutations : int, default 999
    y : table, optional
        For CCA and RDA with conditions, a table that holds those. The fitted rows keep the conditions of the fit.
    permutations : array, optional
        Your own permutations of the rows, one to a row of the array, counted from 0.
    clusters, strata : one label a row, optional
        Permutations stay within strata. A variable that is constant in each cluster is tested between clusters, and
        any other within them.
    dims : list of int, default (1, 2)
        The axes, counted from 1.
    random_state : int, Generator or None, default 0

    Examples
    --------
    >>> import ordinate
    >>> plants, sites = ordinate.datasets.load("dune"), ordinate.datasets.load("dune_sites")
    >>> found = ordinate.associate(ordinate.CA().fit(plants), plants, sites)
    >>> round(float(found.table.loc["Management", "r_squared"]), 3)
    0.418
    """
    require_count("n_permutations", n_permutations)
    X, y, outside, sample_weight, clusters, strata = map(gathered, (X, y, outside, sample_weight, clusters, strata))
    axes, points = _axes(model, dims), _row_points(model, X, y, sample_weight)
    labels = Labels(points.labels, as_frame(X).rows.are_names)
    table = beside(as_table(outside, "outside"), labels, "outside")
    masses = points.weights * model.ordination_.took_part(labels.index)
    design = Design.of(labels, clusters, strata) or Design.simple(len(labels))
    resampling = Resampling(n_permutations, LEVEL, generator(random_state), permutations=permutations)
    return fit_outside(table, points.coordinates, masses, axes, design, resampling)


def dispersion_test(
    model: Method,
    X: Any,
    groups: Any,
    n_permutations: int = 999,
    *,
    clusters: Any = None,
    strata: Any = None,
    permutations: Any = None,
    random_state: Any = 0,
) -> DispersionTest:
    """Test whether groups of rows differ in spread, by Anderson's PERMDISP.

    Each row has z, its distance to the centroid of its group, over all axes, times sqrt(size / (size - 1)). F is the
    one-way F of z. For p, the rows are permuted once each group is centred, and z is measured afresh each time.

    Parameters
    ----------
    model : PCoA, DbRDA or RDA
        Fitted or not. Only how it reads and compares rows matters, and not its constraints or conditions.
    X : table
        As for the model's `fit`.
    groups : one label a row
    n_permutations : int, default 999
    clusters, strata : one label a row, optional
        As in `permutation_test`. Groups that are constant in each cluster are tested between clusters, and any others
        within them.
    permutations : array, optional
        Your own permutations of the rows, one to a row of the array, counted from 0.
    random_state : int, Generator or None, default 0

    Examples
    --------
    >>> import ordinate
    >>> plants, sites = ordinate.datasets.load("dune"), ordinate.datasets.load("dune_sites")
    >>> bool(ordinate.dispersion_test(ordinate.PCoA(), plants, sites["Management"]).table["p"].item() > 0.05)
    True
    """
    require_count("n_permutations", n_permutations)
    frame, read = model.explained(X) if isinstance(model, SpaceMethod) else (None, None)
    if frame is None or read is None or read.rows.masses is not None:
        raise InputError(f"The first argument must be a PCoA, DbRDA or RDA, not a {type(model).__name__}.")
    table = read.beside(as_table(gathered(groups), "groups"), frame, "groups")
    if table.shape[1] != 1:
        raise InputError(f"groups has {counted(table.shape[1], 'column')}. Test one factor at a time.")
    design = Design.of(frame.rows, gathered(clusters), gathered(strata)) or Design.simple(len(frame))
    resampling = Resampling(n_permutations, LEVEL, generator(random_state), "term", permutations)
    return compared_spreads(read, table, design, resampling)


def _row_points(model: Method, X: Any, y: Any, sample_weight: Any) -> Points:
    # Only rows that are placed as in the fit are known for totals or as empty, and lose their mass.
    with suppress(InputError):
        return model.row_points(X, sample_weight)
    return model.placed(X, y, sample_weight)


def _axes(model: object, dims: Any) -> list[int]:
    if not isinstance(model, Method):
        raise InputError(f"The first argument must be a fitted ordinate model, not a {type(model).__name__}.")
    count, chosen = model.ordination_.count, as_list(dims)
    chosen = [1] if count == 1 and chosen == [1, 2] else chosen
    if not chosen or len(set(chosen)) < len(chosen) or not set(chosen) <= set(range(1, count + 1)):
        template = "dims takes different axes, counted from 1, not {}: the model has {}."
        raise InputError.of(template, quoted(tuple(chosen)), counted(count, "axis", "axes"))
    return [int(dim) - 1 for dim in chosen]


def _resampler(model: Method, X: Any, y: Any, sample_weight: Any, sampling: Sampling) -> Resampler:
    require_choice("units", sampling.units, UNITS)
    return model.resampler(gathered(X), gathered(y), gathered(sample_weight), sampling)


def _check_request(model: object, name: str, count: Any, share_name: str, share: object) -> None:
    if not isinstance(model, Method):
        raise InputError(f"The first argument must be an ordinate model, such as CA(), not a {type(model).__name__}.")
    require_count(name, count)
    if not isinstance(share, Real) or not 0 < float(share) < 1:
        raise InputError(f"{share_name} must lie between 0 and 1, not {quoted(share)}.")
