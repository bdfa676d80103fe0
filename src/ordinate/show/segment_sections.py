"""Segments as people read them: their sizes, how firm they are, and what sets each apart."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ordinate.data.codebook import Codebook
from ordinate.ordination.result import Ordination
from ordinate.ordination.segmentation import RESAMPLES, Segmentation
from ordinate.sharing import may_share
from ordinate.show.profile_sections import profile_sections
from ordinate.show.summary import Section, label_text
from ordinate.show.wording import in_a_list, in_quotes, trait

_TOLD_SEGMENTS, _TOLD_TRAITS = 8, 3
_FIRM, _LOOSE = 0.75, 0.6


def segment_title(label: object) -> str:
    return label_text(label) if isinstance(label, str) else f"Segment {label}"


def titles_with_shares(found: Segmentation) -> tuple[str, ...]:
    return tuple(map("{} ({:.0%})".format, map(segment_title, found.labels), found.shares))


def stability_verdicts(found: Segmentation) -> list[str]:
    """Call each segment firm, loose or unstable. The segments of a draft get an empty verdict."""
    bounds = [found.stability >= _FIRM, found.stability >= _LOOSE, found.stability >= 0]
    return list(np.select(bounds, ["firm", "loose", "unstable"], "").tolist())


def segment_sections(found: Segmentation, fit: Ordination) -> list[Section]:
    count, axes = found.centres.shape
    titles = [segment_title(label) for label in found.labels]
    verdicts = stability_verdicts(found)
    columns = {
        "rows": np.rint(found.sizes).astype(int),
        "share %": 100 * found.shares,
        "found again %": 100 * found.stability,
    }
    sentences = [
        f"{count} segments hold {found.between:.0%} of the variation on the "
        f"{'kept axis' if axes == 1 else f'{axes} kept axes'}.",
        f"Any table can be cut into segments, so {RESAMPLES} resamples were cut too. Found again is a segment's "
        f"overlap with its match in them: from {_FIRM:.0%} it is firm, and under {_LOOSE:.0%} it is not to be trusted.",
    ]
    if found.is_automatic:
        costs = ", ".join(f"{cost:.3g}" for cost in found.merge_costs[:9])
        sentences.append(
            f"Their number was chosen from 3 to 10, and so is never 1 or 2. Going from 1 segment to 2, to 3 and so on "
            f"gains {costs}."
        )
    sizes = Section("Segments", tuple(sentences), pd.DataFrame(columns | {"verdict": verdicts}, titles))
    parts = zip(found.labels, titles_with_shares(found), found.sizes, strict=True)
    headings = {label: title for label, title, size in parts if may_share("figures", size, not fit.has_individuals)}
    extra = fit.tables.get("supplementary_variables", pd.DataFrame()).index.union(_extra_numbers(fit), sort=False)
    codebook = fit.projection.encoding.codebook
    told = []
    for label, title, verdict in zip(found.labels[:_TOLD_SEGMENTS], titles_with_shares(found), verdicts, strict=False):
        traits = found.profile.loc[label] if found.profile is not None and label in headings else None
        told.append(_portrait(title, verdict, traits, codebook))
    if count > _TOLD_SEGMENTS:
        told.append(f"The tables have the other {count - _TOLD_SEGMENTS}.")
    sections = [replace(sizes, finding=Section(f"{count} segments", tuple(told)))]
    return sections if found.profile is None else sections + profile_sections(found.profile, headings, codebook, extra)


def _portrait(title: str, verdict: str, traits: pd.DataFrame | None, codebook: Codebook) -> str:
    """Tell a segment's size and strongest traits: the answers that it gives more often, and its high or low numbers."""
    if not verdict:  # The segments are a draft.
        return f"{title}."
    names, leanings = list[str](), list[str]()
    for (name, category), row in () if traits is None else traits[traits["test_value"].abs() >= 2].iterrows():
        if np.isnan(row["index"]):
            (leanings if codebook[name].ends else names).append(trait(codebook, name, row["test_value"] > 0))
        elif row["test_value"] > 0:
            names.append(
                f"{in_quotes(codebook.title((name, category)))} ({row['in_group']:.0%}, against {row['overall']:.0%})"
            )
        if len(names + leanings) == _TOLD_TRAITS:
            break
    parts = [
        f"{verb} {in_a_list(own)}" for verb, own in (("leans towards", leanings), ("stands out for", names)) if own
    ]
    text = f"{title} {', and '.join(parts) or 'has no trait that can be told'}."
    doubts = {"loose": " It is only loosely defined.", "unstable": " Another sample would not find it."}
    return text + doubts.get(verdict, "")


def _extra_numbers(fit: Ordination) -> pd.Index:
    numbers, encoding = fit.signed_tables.get("correlations", pd.DataFrame()).index, fit.projection.encoding
    return numbers[~numbers.isin(encoding.columns.index[encoding.numeric])]
