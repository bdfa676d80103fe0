"""`ordinate pca`."""

from dataclasses import replace
from typing import Any

from ordinate.cli.arguments import Names
from ordinate.cli.choosing import named
from ordinate.cli.job import Job
from ordinate.messages import InputError, listed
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
            raise InputError(
                f"Categories cannot shape a PCA. Name {listed(active)} in --supplementary too, or use `ordinate famd`."
            )
        chosen = job.selection(scan, extra)
        chosen.keep_numbers(
            "To show categories, name them in --supplementary; to analyse them, use `ordinate famd`.", extra
        )
        job.keep_categories(chosen)
        return job.run(replace(model, supplementary_columns=chosen.among(extra)), job.records(chosen, ()))
