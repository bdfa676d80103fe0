"""The test of whether a table's rows and columns are independent, as suits how its counts arose."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, fdtrc

from ordinate.data.contingency import Contingency
from ordinate.data.respondents import Respondents
from ordinate.linalg.arrays import Codes, Matrix, ratio
from ordinate.linalg.tables import membership
from ordinate.messages import Message, Term, Words, counted
from ordinate.ordination.result import Ordination

MOST_CELLS = 2_500
"""For Rao and Scott's test, which needs the covariance of every two cells."""
_REMEDY = "Resampling can test the axes."


def independence(table: Contingency, inertia: float) -> tuple[dict[str, float], Words]:
    """The figures, and a sentence on them."""
    (rows, columns), total, sample = table.counts.values.shape, float(table.counts.row_totals.sum()), table.respondents
    is_plain = sample is None or sample.are_independent_counts
    size, freedom = total if sample is None or is_plain else sample.count, (rows - 1) * (columns - 1)
    figures = {"grand_total": total, "chi_squared": size * inertia, "degrees_of_freedom": freedom, "p_value": np.nan}
    if table.is_subset:
        subset = f"{counted(table.rows.chosen.sum(), 'row')} and {counted(table.columns.chosen.sum(), 'column')}"
        return figures, f"A subset of {subset} is analysed with the whole table's masses, so there is no test."
    if table.counts.transformation:
        return figures, f"Transformed counts have no chi-squared test. {_REMEDY}"
    if table.holds_presences:
        return figures, f"The values are all 0 or 1, as presences are, so there is no chi-squared test. {_REMEDY}"
    if sample is None or is_plain:
        if not table.is_testable:
            return figures, f"The values {table.counts.fault}, so there is no chi-squared test."
        figures["p_value"] = float(chdtrc(freedom, size * inertia))
        return figures, pearsons_sentence(figures)
    if not sample.count_once:
        return figures, f"A respondent is in several cells, so there is no chi-squared test. {_REMEDY}"
    if rows * columns > MOST_CELLS:
        return figures, f"The table is too large for a weighted chi-squared test. {_REMEDY}"
    effects = _design_effects(sample, (table.rows.active[:, None] * sample.shape[1] + table.columns.active), size)
    f = float(ratio(size * inertia, np.trace(effects)))
    above = float(ratio(np.trace(effects) ** 2, float((effects * effects.T).sum())))
    sizes = sample.sampling.sizes(sample.repeats)
    below = above * (sizes.sum() - np.count_nonzero(sizes))
    figures |= {"p_value": float(fdtrc(above, below, f)), "f_statistic": f}
    test = f"Rao and Scott's F is {f:.4g} on {above:.3g} and {below:,.0f} degrees of freedom, "
    premise = f". It takes {sample.design or 'the respondents'} to be independent."
    return figures, Message((f"For the {counted(size, 'respondent')}, {test}", _p_term(figures["p_value"]), premise))


def in_study(fit: Ordination, is_tested: bool, are_rows_the_units: bool) -> Ordination:
    """The fit without advice that a study has followed, and without a test whose premise the study denies."""
    if (sentence := fit.details.get("test")) is None:
        return fit
    if are_rows_the_units and np.isfinite(fit.figures["p_value"]):
        sentence = f"The rows were sampled, and not each count, so there is no chi-squared test. {_REMEDY}"
        fit = replace(fit, notices=tuple(notice for notice in fit.notices if notice.kind != "small_counts"))
    if is_tested and isinstance(sentence, str):
        sentence = sentence.removesuffix(f" {_REMEDY}")
    return fit.adding(details={"test": sentence})


def pearsons_sentence(figures: dict[str, float]) -> Message:
    freedom = counted(figures["degrees_of_freedom"], "degree of freedom", "degrees of freedom")
    template = "Chi-squared is {:.6g} on {}, {}. It takes each count to be a separate person or event."
    return Message.of(template, figures["chi_squared"], freedom, _p_term(figures["p_value"]))


def _p_term(p_value: float) -> Words:
    exactly = "p < 1e-300" if p_value < 1e-300 else f"p = {p_value:.3g}"
    return Term(exactly, "p < 0.001") if p_value < 0.001 else exactly


def _design_effects(sample: Respondents, cells: Codes, size: float) -> Matrix:
    """Rao and Scott's (C'A / n)^-1 A'VA, with C the contrasts of interaction and A = diag(1 / p) C."""
    design, ticks = sample.sampling, sample.ticks[:, cells.ravel()]
    sums, sizes = design.by_unit(sample.weights) @ ticks, design.sizes(sample.repeats)
    factors = ratio(sizes, sizes - 1)
    if design.clusters is None and sample.repeats is not None:
        squares = sample.weights**2 / sample.repeats if sample.squares is None else sample.squares  # type: ignore[operator]
        products = np.diag((squares * factors[design.strata]) @ ticks)
    else:
        products = (sums.T @ (sums * factors[design.unit_strata, None])).toarray()
    by_stratum = membership(design.unit_strata, None, design.unit_strata.max() + 1) @ sums
    covariance = products - (by_stratum.T @ (by_stratum * ratio(factors, sizes)[:, None])).toarray()
    totals = sums.sum(axis=0)
    shares = totals / totals.sum()
    contrasts = np.kron(*(np.vstack([np.eye(length - 1), -np.ones(length - 1)]) for length in cells.shape))
    scaled = ratio(contrasts, shares[:, None])
    linearised = (scaled - shares @ scaled) / totals.sum()  # Shares are ratios, whose denominator varies too.
    return np.asarray(np.linalg.lstsq(contrasts.T @ scaled / size, linearised.T @ covariance @ linearised)[0])
