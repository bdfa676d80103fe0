"""The library's messages name Python parameters. Here they become the command's options."""

import re
import shlex

_WITH_VALUE = (
    "sheet|separator|encoding|decimal|index|exclude|categorical|na|case|margins|method|missing|unseen|kind|geometry|against"
    "|shrinkage|weight_type|min_frequency|max_pairs|n_components"
)
_PHRASES = {
    "header=True": "--header",
    "header=False": "--no-header",
    "blank_as_zero=True": "--blank-as-zero",
    "index=False": "--index none",
    'SupervisedPCA(kind="usual")': "`ordinate spca --kind usual`",
    "use FAMD": "use `ordinate famd`",
    "Use CA": "Use `ordinate ca`",
    "Normalized(max_pairs=...)": "--max-pairs N",
    "use pairs.Graph": "use --graph",
    "use pairs.TargetDifference": "use --target",
    "use TargetDifference": "use --target",
    "Leave it out or make it the index": "Leave it out with --exclude",
    ", or None for all": ", or all",
    "leave it at None": "leave it out",
    "leave categorical at None": "drop --categorical",
    "categorical needs": "--categorical needs",
    "passive names": "--passive names",
    "shrinkage acts on the scatter under `against`. Set against": "--shrinkage acts on --against. Set that",
    'or "norm"': "or norm",
    "leave shrinkage at 0": "drop --shrinkage",
    "Advanced's alpha": "The alpha of --kind",
    "Normalized's max_pairs": "--max-pairs",
    "y has": "--label has",
    "that fit did not see": "that the model did not see",
    "which fit did not see": "which the model did not see",
    " at fit": "",
    "n_components": "-n",
    "sample_weight": "--weight",
    "supplementary_columns": "--supplementary",
    **{
        name: f"--{name.replace('_', '-')}"
        for name in (
            "supplementary_rows", "supplementary_numeric", "subset_rows", "subset_columns", "min_frequency",
            "weight_type", "max_pairs", "align_to",
        )
    },
}  # fmt: skip
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_PARTS = re.compile(
    r"(?P<for_sklearn> \(n_(?:samples|features)=[^)]*\))"
    rf"|(?P<phrase>{'|'.join(re.escape(phrase) for phrase in _PHRASES if '=' in phrase)})"
    rf"|\b(?P<name>{_WITH_VALUE})=(?P<value>{_QUOTED}|\w+(?:\.\d+)?)"
    rf"|(?<![\w])(?:{_QUOTED})"  # A user's label stays as it is.
    rf"|(?:\b|(?=\W))(?P<words>{'|'.join(map(re.escape, _PHRASES))})(?!\w)"
)


def in_options(message: str) -> str:
    return _PARTS.sub(_reworded, message)


def _reworded(found: re.Match[str]) -> str:
    if found["for_sklearn"]:
        return ""
    if name := found["name"]:
        value = found["value"][1:-1] if found["value"][0] in "'\"" else found["value"]
        shown = f'"{value}"' if value in (".", ",") else shlex.quote(value)
        return f"{_PHRASES.get(name, '--' + name)} {shown}"
    return _PHRASES.get(found["phrase"] or found["words"], found[0])
