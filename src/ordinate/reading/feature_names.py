"""The names by which the features of an omics table are shown: a gene's name, or a taxon's lowest named rank."""

import re
from collections import Counter
from functools import cache

import pandas as pd

_GENE_NAME = re.compile(r"(gene|feature)[ _.]?(name|symbol)s?|symbol", re.I)
_LINEAGE = re.compile(r"taxonomy|taxon|(consensus ?)?lineage", re.I)
_RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
_EVERYDAY_WORDS = (["domain"], ["class"], ["order"])  # With no other rank beside it, such a column is no taxonomy.
_PREFIX = re.compile(r"^(D_\d+|[a-z]{0,2})__|^[a-z]:|\(\d+(\.\d+)?\)$")  # Such as "g__", or mothur's confidence.
_NO_NAME = re.compile(
    r"|na|nan|none|null|other|root|spp?\.?|.*(metagenome|unclassified)"
    r"|(uncultured|unclassified|unidentified|unassigned|unknown|ambiguous|incertae)([ _].*)?",
    re.I,
)
_HASH = re.compile(r"[0-9a-f]{32,}")
_SHORT = 20


def feature_names(features: pd.DataFrame) -> dict[str, str]:
    """Give the name of each identifier that has one. Features that share a name get a tag after it."""
    labels = features.index.tolist()
    names = [name or label for label, name in zip(labels, _names(features), strict=True)]
    tags = [label[:8] if _HASH.fullmatch(label) else label for label in labels]
    uses, tag_uses = Counter(names), Counter(zip(names, tags, strict=True))
    found = {}
    for number, (label, name, tag) in enumerate(zip(labels, names, tags, strict=True), 1):
        if name != label:
            tag = tag if len(tag) <= _SHORT and tag_uses[name, tag] == 1 else f"feature {number}"
            found[label] = name if uses[name] == 1 else f"{name} ({tag})"
    return found


def _names(features: pd.DataFrame) -> list[str]:
    def texts(column: str) -> list[str]:
        return [text.strip() if isinstance(text, str) else "" for text in features[column].tolist()]

    columns = {str(column).lower(): column for column in features}
    if gene := next(filter(_GENE_NAME.fullmatch, columns), None):
        return texts(columns[gene])
    if lineage := next(filter(_LINEAGE.fullmatch, columns), None):
        lineages = texts(columns[lineage])
    elif (ranks := [rank for rank in _RANKS if rank in columns]) and ranks not in _EVERYDAY_WORDS:
        lineages = list(map(";".join, zip(*(texts(columns[rank]) for rank in ranks), strict=True)))
    else:
        # In a table that was collapsed to one rank, the identifiers are the lineages.
        lineages = [label if re.match(r"(D_0|[a-z]{1,2})__", label) else "" for label in features.index.tolist()]
    return list(map(cache(_lowest_rank), lineages))


def _lowest_rank(lineage: str) -> str:
    ranks = (_PREFIX.sub("", rank.strip()).strip() for rank in re.split(r"[;|]", lineage))
    named = [rank for rank in ranks if not _NO_NAME.fullmatch(rank)]
    # Greengenes gives a species by its epithet alone, which means nothing without the genus.
    is_epithet = len(named) > 1 and named[-1].isalpha() and named[-1].islower() and named[-2][0].isupper()
    words = " ".join(named[-2 if is_epithet else -1 :]).split()
    # The codebook would cut four shared words off, taking them for the opening of a battery of questions.
    return ("_" if len(words) > 3 else " ").join(words)
