"""Hand the batches of a file to a Dask cluster."""

from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import pandas as pd

from ordinate.messages import InputError, quoted
from ordinate.reading.sources import needing


@contextmanager
def connected(address: str) -> Iterator[Any]:
    with needing('"dask[dataframe,distributed]"', "A Dask cluster"):
        from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {quoted(address)}. Give the address that `dask scheduler` printed, "
            "such as tcp://127.0.0.1:8786."
        ) from error
    with client:
        try:
            yield client
        except (CancelledError, KilledWorker) as error:
            raise InputError("The cluster lost a worker, and the rows that it held. Run the analysis again.") from error


def spread(frames: Iterable[pd.DataFrame], client: Any) -> Any:
    """A Dask data frame whose partitions the workers hold, so that they need no access to the file."""
    import dask.dataframe

    parts = []
    for frame in frames:
        parts.append(client.scatter(frame, hash=False))
        layout = frame.iloc[:0]
    with dask.config.set({"dataframe.convert-string": False}):
        return dask.dataframe.from_delayed(parts, meta=layout, verify_meta=False)
