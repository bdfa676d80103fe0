"""Groups' profiles, and segments, as people read them."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from ordinate.data.codebook import Codebook
from ordinate.ordination.result import Ordination
from ordinate.ordination.segmentation import RESAMPLES, Segmentation
from ordinate.sharing import may_share
from ordinate.show.plain_words import in_a_list, said, trait
from ordinate.show.summary import Section, label_text

LISTED_TRAITS = 10
_TOLD_SEGMENTS, _TOLD_TRAITS = 8, 3
_FIRM, _LOOSE = 0.75, 0.6
_READING = (
    "Strongest first. An index of 200 is twice the overall share. A test value beyond 2 is more than chance, but for a "
    "column that made the groups it only ranks."
)


def profile_sections(
    table: pd.DataFrame, titles: dict[object, str], codebook: Codebook, extra: Collection[object] = ()
) -> list[Section]:
    """List the traits of `Profile.table` that stand out in each group that has a title, with shares and means apart.

    The `extra` columns did not make the groups, so they are weaker, and have places of their own.
    """
    sections: list[Section] = []
    for group, title in titles.items():
        own = table[table.index.get_level_values(0) == group].droplevel(0)
        strengths = own["test_value"].abs().round(8).to_numpy()
        is_mirror = pd.MultiIndex.from_arrays([own.index.codes[0], strengths]).duplicated() & (own["test_value"] < 0)
        own = own[(strengths >= 2) & ~is_mirror]  # Of yes and no, one says it all.
        is_extra = own.index.get_level_values(0).isin(extra)
        is_listed = np.where(is_extra, is_extra.cumsum() <= LISTED_TRAITS // 2, (~is_extra).cumsum() <= LISTED_TRAITS)
        traits = codebook.worded(_with_ends(own[is_listed], codebook))
        is_share, values = traits["index"].notna().to_numpy(), traits[["in_group", "overall"]].to_numpy()
        shares = pd.DataFrame(100 * values, traits.index, ["here %", "overall %"])
        shares["index"] = np.rint(traits["index"].fillna(0).to_numpy()).astype(int)
        means = pd.DataFrame(values, traits.index, ["mean here", "overall mean"])
        parts = [
            part.assign(**{"test value": traits["test_value"].to_numpy()})[rows]
            for part, rows in ((shares, is_share), (means, ~is_share))
            if rows.any()
        ]
        remarks = (() if sections else (_READING,)) if parts else ("No column sets it apart.",)
        sections.append(Section(title, remarks, parts[0] if parts else None))
        sections += [Section(f"{title}: numbers", (), part) for part in parts[1:]]
    return sections


def _with_ends(traits: pd.DataFrame, codebook: Codebook) -> pd.DataFrame:
    """Each rating with the end of its scale towards which the group leans."""
    labels = [
        (name, f"towards {codebook[name].ends[int(leaning > 0)]}" if codebook[name].ends else category)
        for (name, category), leaning in traits["test_value"].items()
    ]
    return traits.set_axis(pd.MultiIndex.from_tuples(labels, names=traits.index.names)) if labels else traits


def segment_title(label: object) -> str:
    return label_text(label) if isinstance(label, str) else f"Segment {label}"


def titles_with_shares(found: Segmentation) -> tuple[str, ...]:
    return tuple(map("{} ({:.0%})".format, map(segment_title, found.labels), found.shares))


def segment_sections(found: Segmentation, fit: Ordination) -> list[Section]:
    count, axes = found.centres.shape
    titles = [segment_title(label) for label in found.labels]
    bounds = [found.stability >= _FIRM, found.stability >= _LOOSE, found.stability >= 0]
    verdicts = np.select(bounds, ["firm", "loose", "unstable"], "")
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
    portraits = (
        _portrait(
            title,
            verdict,
            None if found.profile is None or label not in headings else found.profile.loc[label],
            codebook,
        )
        for label, title, verdict in zip(found.labels, titles_with_shares(found), verdicts, strict=True)
    )
    told = [
        *islice(portraits, _TOLD_SEGMENTS),
        *[f"The tables have the other {count - _TOLD_SEGMENTS}."] * (count > _TOLD_SEGMENTS),
    ]
    sections = [replace(sizes, finding=Section(f"{count} segments", tuple(told)))]
    return sections if found.profile is None else sections + profile_sections(found.profile, headings, codebook, extra)


def _portrait(title: str, verdict: str, traits: pd.DataFrame | None, codebook: Codebook) -> str:
    """A segment's size and its strongest traits: the answers that it gives more often, and its high or low numbers."""
    if not verdict:  # The segments are a draft.
        return f"{title}."
    names, leanings = list[str](), list[str]()
    for (name, category), row in () if traits is None else traits[traits["test_value"].abs() >= 2].iterrows():
        if np.isnan(row["index"]):
            (leanings if codebook[name].ends else names).append(trait(codebook, name, row["test_value"] > 0))
        elif row["test_value"] > 0:
            names.append(
                f"{said(codebook.title((name, category)))} ({row['in_group']:.0%}, against {row['overall']:.0%})"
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
