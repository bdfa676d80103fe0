"""`ordinate pca` and `ordinate mfa`."""

from dataclasses import replace
from typing import Any

from ordinate.cli.arguments import Choice, Names
from ordinate.cli.choosing import named
from ordinate.cli.job import Job
from ordinate.cli.matrices import NO_NAMES
from ordinate.messages import listed, quoted
from ordinate.methods.mfa import MFA
from ordinate.methods.pca import PCA
from ordinate.reading.scan import Scan


def analyse_numbers(job: Job, supplementary: Names, **parameters: Any) -> None:
    model = PCA(**parameters, **job.parameters)
    with job.contents() as scan:
        if not isinstance(scan, Scan):
            return job.run_sparse(model, job.sparse_rows(scan, None, supplementary))
        extra = named(supplementary, list(scan.tallies))
        if active := [
            name for name in job.codes(scan) if name not in (*extra, *named(job.outside, list(scan.tallies)))
        ]:
            raise ValueError(
                f"Categories cannot shape a PCA. Name {listed(active)} in --supplementary too, or use `ordinate famd`."
            )
        chosen = job.selection(scan, extra)
        chosen.keep_numbers(
            "To show categories, name them in --supplementary; to analyse them, use `ordinate famd`.", extra
        )
        job.keep_categories(chosen)
        return job.run(replace(model, supplementary_columns=chosen.among(extra)), job.records(chosen, ()))


def analyse_groups(job: Job, given: Names, **roles: Names) -> None:
    """`roles` holds what the user typed for each parameter of MFA that lists groups."""
    with job.contents() as scan:
        if not isinstance(scan, Scan):
            raise ValueError(NO_NAMES)
        groups: dict[str, list[str]] = {}
        for text in given or ():
            name, _, columns = text.partition("=")
            if not (name.strip() and columns):
                raise ValueError(
                    f"Cannot read --group {quoted(text)}. Write it as NAME=COLUMNS, such as taste=sweet,sour."
                )
            groups.setdefault(name.strip(), []).extend(named([columns], list(scan.tallies)))
        columns_used = [label for labels in groups.values() for label in labels]
        chosen = replace(job, choice=Choice(columns_used, None)).selection(scan, columns_used)
        job.keep_categories(chosen)
        kept = {name: chosen.among(labels) for name, labels in groups.items()}
        model = MFA(groups=kept, **job.parameters).set_params(
            **{role: named(names, list(groups), "group") or None for role, names in roles.items()}
        )
        records = job.records(chosen, ())
        if fault := records.table.gap_among([label for name in model.frequencies or () for label in kept[name] or ()]):
            raise ValueError(fault)
        job.run(model, records)
