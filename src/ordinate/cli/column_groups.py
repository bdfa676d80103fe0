"""`ordinate mfa`."""

from dataclasses import replace

from ordinate.cli.arguments import Choice, Names
from ordinate.cli.choosing import named
from ordinate.cli.job import Job
from ordinate.cli.matrices import NO_NAMES
from ordinate.messages import InputError, quoted
from ordinate.methods.mfa import MFA
from ordinate.reading.scan import Scan


def analyse_groups(job: Job, given: Names, **roles: Names) -> None:
    """`roles` holds what the user typed for each parameter of MFA that lists groups."""
    with job.contents() as scan:
        if not isinstance(scan, Scan):
            raise InputError(NO_NAMES)
        groups = _groups(given, list(scan.tallies))
        used = [label for labels in groups.values() for label in labels]
        chosen = replace(job, choice=Choice(used, None)).selection(scan, used)
        job.keep_categories(chosen)
        kept = {name: chosen.among(labels) for name, labels in groups.items()}
        parts = {role: named(names, list(groups), "group") or None for role, names in roles.items()}
        records = job.records(chosen, ())
        if fault := records.table.gap_among([one for name in parts["frequencies"] or () for one in kept[name] or ()]):
            raise InputError(fault)
        job.run(MFA(groups=kept, **job.parameters).set_params(**parts), records)


def _groups(given: Names, known: list[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for text in given or ():
        name, _, columns = text.partition("=")
        if not (name.strip() and columns):
            raise InputError(f"Cannot read --group {quoted(text)}. Write it as NAME=COLUMNS, such as taste=sweet,sour.")
        groups.setdefault(name.strip(), []).extend(named([columns], known))
    return groups
