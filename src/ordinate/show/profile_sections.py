"""Groups' profiles, as people read them."""

from collections.abc import Collection
from statistics import NormalDist

import numpy as np
import pandas as pd

from ordinate.data.codebook import Codebook
from ordinate.show.summary import Section

_LISTED_TRAITS = 10
_READING = (
    "Strongest first. An index of 200 is twice the overall share. A test value beyond 2 is more than chance, but for a "
    "column that made the groups it only ranks."
)


def profile_sections(
    table: pd.DataFrame, titles: dict[object, str], codebook: Codebook, extra: Collection[object] = ()
) -> list[Section]:
    """Give each group that has a title a table of its `standing_out` shares, and one of its means."""
    sections: list[Section] = []
    for group, title in titles.items():
        traits = standing_out(table, group, codebook, extra)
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


def standing_out(
    table: pd.DataFrame, group: object, codebook: Codebook, extra: Collection[object] = ()
) -> pd.DataFrame:
    """Pick the strongest traits of one group from `Profile.table`, and word them.

    The `extra` columns did not make the groups, so they are weaker, and have places of their own.
    """
    own = table[table.index.get_level_values(0) == group].droplevel(0)
    strengths = own["test_value"].abs().round(8).to_numpy()
    is_mirror = pd.MultiIndex.from_arrays([own.index.codes[0], strengths]).duplicated() & (own["test_value"] < 0)
    is_extra = own.index.get_level_values(0).isin(extra)
    # Of many extra categories, some would pass a fixed limit by chance.
    limits = np.where(is_extra, -NormalDist().inv_cdf(0.025 / max(is_extra.sum(), 1)), 2)
    is_clear = (strengths >= limits) & ~is_mirror  # Of yes and no, one says it all.
    own, is_extra = own[is_clear], is_extra[is_clear]
    is_listed = np.where(is_extra, is_extra.cumsum() <= _LISTED_TRAITS // 2, (~is_extra).cumsum() <= _LISTED_TRAITS)
    return codebook.worded(_with_ends(own[is_listed], codebook))


def _with_ends(traits: pd.DataFrame, codebook: Codebook) -> pd.DataFrame:
    """Label each rating with the end of its scale towards which the group leans."""
    labels = [
        (name, f"towards {codebook[name].ends[int(leaning > 0)]}" if codebook[name].ends else category)
        for (name, category), leaning in traits["test_value"].items()
    ]
    return traits.set_axis(pd.MultiIndex.from_tuples(labels, names=traits.index.names)) if labels else traits
