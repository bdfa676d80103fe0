"""A Parquet file, or a folder of them. The types of its columns are believed."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl

from ordinate.data.categories import natural_order
from ordinate.data.codebook import Entry
from ordinate.linalg.threads import parallel_map
from ordinate.messages import InputError, Words, listed
from ordinate.progress import progress
from ordinate.reading import limits
from ordinate.reading.cells import spelled
from ordinate.reading.chunks import Chunk, Contents, Piece, pieces_of_arrays
from ordinate.reading.options import Options
from ordinate.reading.sources import Source, needing

_UNNAMED = re.compile(r"__index_level_\d+__|__null_dask_index__")


def read_parquet(source: Source, options: Options, remarks: list[Words], as_text: Collection[int]) -> Contents:
    with needing("pyarrow", "Reading Parquet"):
        import pyarrow as pa
        import pyarrow.parquet as pq

    files, failures = _files(source), (pa.ArrowException, OSError)
    with source.read_as("a folder of Parquet files" if source.path.is_dir() else "Parquet", *failures):
        # A column may be absent, or whole numbers, in the first file only.
        schema = pa.unify_schemas(list(map(pq.read_schema, files)), promote_options="permissive")
        total = sum(pq.read_metadata(path).num_rows for path in files)
    limits.check_width(len(schema))
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        remarks.append(f"left out the nested columns {listed(nested)}")
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]
    keys = [key for partition in files.values() for key in partition]
    names = [name for name in dict.fromkeys([*index, *schema.names, *keys]) if name not in nested]
    texts = {field.name for field in schema if re.match("(large_)?string|dictionary", str(field.type))}
    orders: dict[int, dict[str, str]] = {at: {} for at, name in enumerate(names) if name in texts}

    def pieces(batch: list[Any]) -> list[Piece]:
        arrays = list(map(_as_array, batch))
        for at, order in orders.items():
            if getattr(arrays[at], "ordered", False):
                order |= {text: text for text in map(spelled, map(str, arrays[at].categories))}
        return pieces_of_arrays(arrays, options, as_text)

    def chunks() -> Iterator[Chunk]:
        done, batches = 0, (batch for path in files for batch in _batches(path, files[path], names, texts, options))
        with source.read_as("Parquet", *failures), progress(f"Reading {source.name}", total=total) as bar:
            for found in parallel_map(pieces, batches, ahead=1):
                yield Chunk(done + 1 + np.arange(count := found[0].codes.shape[1]), found)
                done += count
                bar.update(count)

    entries = {at: Entry("answers", labels=order) for at, order in orders.items()}
    shown = ["" if _UNNAMED.fullmatch(name) else spelled(name) for name in names]
    return Contents(shown, chunks(), typed=True, entries=entries, index=0 if index else None)


def _files(source: Source) -> dict[Path, dict[str, str]]:
    """Each file in natural order, with the values that its folders, named key=value, give its rows."""
    if not source.path.is_dir():
        return {source.path: {}}
    files = {}
    for path in sorted(source.path.rglob("*"), key=lambda path: natural_order(str(path))):
        parts = path.relative_to(source.path).parts
        is_shown = path.is_file() and path.stat().st_size and not any(re.match(r"[._][^=]*$", part) for part in parts)
        if is_shown and (".parq" in path.name or Source(path, "").starts_with(b"PAR1")):
            pairs = (map(unquote, part.split("=", 1)) for part in parts[:-1] if "=" in part)
            files[path] = {key: value.replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs}
    if not files:
        raise InputError(f"The folder {source.name} holds no Parquet file.")
    return files


def _batches(
    path: Path, keys: dict[str, str], names: list[str], texts: set[str], options: Options
) -> Iterator[list[Any]]:
    """Batches read on demand. pyarrow's scanner of folders reads ahead, and its memory grows with the files."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    about = pq.read_metadata(path)
    first: Any = about.row_group(0) if about.num_rows else None
    sizes = {(part := first.column(at)).path_in_schema: part for at in range(about.num_columns if first else 0)}
    # Text that takes little room is stored as codes, and is quickest to read as such.
    coded = [name for name in texts & sizes.keys() if sizes[name].total_uncompressed_size < 4 * first.num_rows]
    with pq.ParquetFile(path, read_dictionary=coded, buffer_size=1 << 16, pre_buffer=False) as file:
        stored = set(file.schema_arrow.names)
        for batch in file.iter_batches(
            max(100, options.chunk_cells // max(1, len(names))), columns=[*stored & {*names}]
        ):
            yield [
                batch[name] if name in stored else pa.repeat(keys.get(name), len(batch)).dictionary_encode()
                for name in names
            ]


def _as_array(array: Any) -> Any:
    if "string" in str(array.type).split("<")[0]:
        return pl.Series(array)
    return (array.cast("float64") if str(array.type).startswith("decimal") else array).to_pandas().array
