"""A Parquet file, or a folder of them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ordinate.messages import Remarks, listed
from ordinate.progress import progress
from ordinate.reading import limits
from ordinate.reading.chunks import CHUNK_CELLS, Contents, chunks_of_frames, name_of
from ordinate.reading.options import Options
from ordinate.reading.sources import Source, needing


def read_parquet(source: Source, options: Options, remarks: Remarks) -> Contents:
    with needing("pyarrow", "Reading Parquet"):
        import pyarrow as pa
        import pyarrow.dataset

    failures = (pa.ArrowException, OSError)
    with source.read_as("a folder of Parquet files" if source.path.is_dir() else "Parquet", *failures):
        dataset = pyarrow.dataset.dataset(source.path, format="parquet", partitioning="hive")
        if not dataset.files:
            raise ValueError(f"The folder {source.name} holds no Parquet file.")
        # A column may be absent, or whole numbers, in the first file only.
        schemas = [dataset.schema, *(part.physical_schema for part in dataset.get_fragments())]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        dataset = pyarrow.dataset.dataset(source.path, schema, format="parquet", partitioning="hive")
    limits.check_width(len(schema))
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        remarks.append(f"left out the nested columns {listed(nested)}")
    labels = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]
    columns = labels + [name for name in schema.names if name not in labels + nested]
    orders: dict[int, list[str]] = {
        at: [] for at, name in enumerate(columns) if pa.types.is_dictionary(schema.field(name).type)
    }

    def frames() -> Iterator[pd.DataFrame]:
        with (
            source.read_as("Parquet", *failures),
            progress(f"Reading {source.name}", total=dataset.count_rows()) as bar,
        ):
            for batch in _batches(dataset, columns):
                frame = batch.to_pandas(ignore_metadata=True, use_threads=False)
                _note_orders(frame, orders)
                bar.update(len(frame))
                yield frame

    names = ["" if name.startswith("__index_level_") else name_of(name) for name in columns]
    return Contents(names, chunks_of_frames(frames(), options), typed=True, orders=orders)


def _batches(dataset: Any, columns: list[str]) -> Iterator[Any]:
    """Batches read on demand. The dataset's own scanner reads ahead, and its memory grows with the file."""
    import pyarrow as pa
    import pyarrow.dataset
    import pyarrow.parquet

    for part in dataset.get_fragments():
        keys = pyarrow.dataset.get_partition_keys(part.partition_expression)
        with pyarrow.parquet.ParquetFile(part.path, buffer_size=1 << 16, pre_buffer=False) as file:
            stored = [name for name in columns if name in file.schema_arrow.names]
            for batch in file.iter_batches(max(100, CHUNK_CELLS // max(1, len(columns))), columns=stored):
                found = (batch[name] if name in stored else pa.repeat(keys.get(name), len(batch)) for name in columns)
                yield pa.table(list(found), columns)


def _note_orders(frame: pd.DataFrame, orders: dict[int, list[str]]) -> None:
    for column, order in orders.items():
        dtype = frame.dtypes.iloc[column]
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            order[:] = dict.fromkeys([*order, *map(name_of, map(str, dtype.categories))])
