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
from ordinate.reading.arrays import Coded, pieces_of_arrays
from ordinate.reading.cells import spelled
from ordinate.reading.chunks import Chunk, Contents, Piece
from ordinate.reading.options import Options
from ordinate.reading.sources import Source, needing

_UNNAMED = re.compile(r"__index_level_\d+__|__null_dask_index__")
_NO_NAME = "__index_level_0__"


def read_parquet(source: Source, options: Options, remarks: list[Words], as_text: Collection[int]) -> Contents:
    with needing("pyarrow", "Reading Parquet"):
        import pyarrow as pa
        import pyarrow.parquet as pq

    files, failures = _files(source), (pa.ArrowException, OSError)
    with source.read_as("a folder of Parquet files" if source.path.is_dir() else "Parquet", *failures):
        schemas, sizes = list(map(pq.read_schema, files)), [pq.read_metadata(path).num_rows for path in files]
        # A column may be absent, whole numbers, or coded in its own way, in the first file only.
        schema = pa.unify_schemas(list(map(_uncoded, schemas)), promote_options="permissive")
    limits.check_width(len(schema))
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        remarks.append(f"left out the nested columns {listed(nested)}")
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]
    if ranges := _range_index(schemas, sizes):
        index = [*ranges[0]]
        files = {path: keys | labels for (path, keys), labels in zip(files.items(), ranges, strict=True)}
    keys = [key for partition in files.values() for key in partition]
    names = [name for name in dict.fromkeys([*index, *schema.names, *keys]) if name not in nested]
    fields = (field for one in schemas for field in one)
    texts = {field.name for field in fields if re.match("(large_)?string|dictionary", str(field.type))}
    orders: dict[int, dict[str, str]] = {at: {} for at, name in enumerate(names) if name in texts}

    def batches() -> Iterator[list[Any]]:
        for path in files:
            for batch in _batches(path, files[path], names, texts, options):
                for at, order in orders.items():
                    for part in batch[at].chunks if getattr(batch[at].type, "ordered", False) else ():
                        _extend(order, [spelled(str(text)) for text in part.dictionary.to_pylist()])
                yield batch

    def pieces(batch: list[Any]) -> list[Piece]:
        return pieces_of_arrays(list(map(_as_array, batch)), options, as_text)

    def chunks() -> Iterator[Chunk]:
        done = 0
        with source.read_as("Parquet", *failures), progress(f"Reading {source.name}", total=sum(sizes)) as bar:
            for found in parallel_map(pieces, batches(), ahead=3):
                yield Chunk(done + 1 + np.arange(count := found[0].codes.shape[1]), found)
                done += count
                bar.update(count)

    entries = {at: Entry("answers", labels=order) for at, order in orders.items()}
    shown = ["" if _UNNAMED.fullmatch(name) else spelled(name) for name in names]
    return Contents(shown, chunks(), typed=True, entries=entries, index=0 if index else None)


def _uncoded(schema: Any) -> Any:
    """Give the schema with each dictionary replaced by the type of its values."""
    import pyarrow as pa

    fields = (
        field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field for field in schema
    )
    return pa.schema(fields, schema.metadata)


def _range_index(schemas: list[Any], sizes: list[int]) -> list[dict[str, range]]:
    """Give each file's index, by its name, if pandas stored it as a range other than the default one."""
    found = []
    for schema, rows in zip(schemas, sizes, strict=True):
        [index, *_] = (schema.pandas_metadata or {}).get("index_columns") or [None]
        if not isinstance(index, dict):
            return []
        name = _NO_NAME if index["name"] is None else str(index["name"])
        # The parts of a partitioned frame each carry the range of the whole.
        if len(labels := range(index["start"], index["stop"], index["step"])) != rows or name in schema.names:
            return []
        found.append({name: labels})
    return [] if found[0] == {_NO_NAME: range(sizes[0])} else found


def _extend(order: dict[str, str], more: list[str]) -> None:
    """Add categories to an order, each just before the first of its followers that is there already."""
    ahead, waiting = dict[str, list[str]](), list[str]()
    for text in more:
        if text in order:
            ahead[text], waiting = waiting, []
        else:
            waiting.append(text)
    texts = [one for text in order for one in (*ahead.get(text, ()), text)] + waiting
    order.clear()
    order |= {text: text for text in texts}


def _files(source: Source) -> dict[Path, dict[str, Any]]:
    """List the files in natural order, each with the values that its folders, named key=value, give its rows."""
    if not source.path.is_dir():
        return {source.path: {}}
    files = {}
    for path in sorted(source.path.rglob("*"), key=lambda path: natural_order(str(path))):
        parts = path.relative_to(source.path).parts
        is_shown = path.is_file() and path.stat().st_size and not any(re.match(r"[._][^=]*$", part) for part in parts)
        if is_shown and (".parq" in path.name or Source(path, "").start.startswith(b"PAR1")):
            pairs = (map(unquote, part.split("=", 1)) for part in parts[:-1] if "=" in part)
            files[path] = {key: value.replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs}
    if not files:
        raise InputError(f"The folder {source.name} holds no Parquet file.")
    return files


def _batches(
    path: Path, keys: dict[str, Any], names: list[str], texts: set[str], options: Options
) -> Iterator[list[Any]]:
    """Read batches on demand. pyarrow's scanner of folders reads ahead, and its memory grows with the files."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    about = pq.read_metadata(path)
    first: Any = about.row_group(0) if about.num_rows else None
    sizes = {(part := first.column(at)).path_in_schema: part for at in range(about.num_columns if first else 0)}
    # Text that takes little room is stored as codes, and is quickest to read as such. Asking for codes where the
    # file has a dictionary would lose its order.
    plain = texts - {field.name for field in pq.read_schema(path) if pa.types.is_dictionary(field.type)}
    coded = [name for name in plain & sizes.keys() if sizes[name].total_uncompressed_size < 4 * first.num_rows]
    # A code takes half the room of a number, so a batch of them can have more rows.
    size = options.chunk_rows(len(names) - len({*coded, *(texts - plain)}) // 2)
    with pq.ParquetFile(path, read_dictionary=coded, buffer_size=1 << 16, pre_buffer=False) as file:
        stored, done = set(file.schema_arrow.names), 0
        for parts in _gathered(file.iter_batches(size, columns=[*stored & {*names}]), size):
            table = pa.Table.from_batches(parts)
            rows = slice(done, done := done + len(table))
            yield [
                table[name] if name in stored else pa.chunked_array([_unstored(keys.get(name), rows)]) for name in names
            ]


def _gathered(batches: Iterator[Any], size: int) -> Iterator[list[Any]]:
    """Group batches until they have so many rows. Those of dictionaries end with each row group, however small."""
    parts = []
    for batch in batches:
        parts.append(batch)
        if sum(map(len, parts)) >= size:
            yield parts
            parts = []
    if parts:
        yield parts


def _unstored(value: str | range | None, rows: slice) -> Any:
    """Make some rows of a column that is a partition's key or a range index, or that this file lacks."""
    import pyarrow as pa

    if isinstance(value, range):
        return pa.array(np.arange(rows.start, rows.stop) * value.step + value.start)
    return pa.repeat(value, rows.stop - rows.start).dictionary_encode()


def _as_array(column: Any) -> Any:
    """Give a column of Arrow in the form that `pieces_of_arrays` takes most quickly."""
    import pyarrow as pa

    if pa.types.is_dictionary(column.type) and "string" in str(column.type.value_type):
        if sum(len(part.dictionary) for part in column.chunks) > len(column) / 4:
            return pl.Series(column.cast(column.type.value_type))
        # The parts together may have more values than the codes of each can count.
        wide = pa.dictionary(pa.int32(), column.type.value_type)
        whole = column.chunk(0) if column.num_chunks == 1 else column.cast(wide).combine_chunks()
        codes = whole.indices.cast(pa.int32()).fill_null(-1) if whole.null_count else whole.indices
        return Coded(codes.to_numpy(), whole.dictionary.to_pylist())
    if "string" in str(column.type):
        return pl.Series(column)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.to_numpy()
    return (column.cast("float64") if pa.types.is_decimal(column.type) else column).to_pandas().array
