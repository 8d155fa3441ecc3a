"""How weipulse reads and writes Parquet, wherever the file is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from weipulse.errors import InputError
from weipulse.store.files import file_system, open_file

ROW_GROUP_ROWS = 1 << 18


@contextmanager
def parquet_writer(path: str, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
    # Without the Arrow schema, every reader sees plain Parquet types, whoever made the columns.
    with (
        file_system(path).create(path) as file,
        pq.ParquetWriter(file, schema, store_schema=False, **_encodings(schema)) as writer,
    ):
        yield writer


def _encodings(schema: pa.Schema) -> dict[str, Any]:
    """Spend time only where it saves space, or a later reader's time."""
    leaves = dict(_leaf(field) for field in schema)
    named = [path for path, kind in leaves.items() if pa.types.is_dictionary(kind)]
    small = [path for path, kind in leaves.items() if kind in (pa.int8(), pa.uint8())]
    numbers = {path: "snappy" for path, kind in leaves.items() if pa.types.is_primitive(kind)}
    return {
        # A dictionary is slow to build, and wasted on ids, times and free text.
        "use_dictionary": named + small,
        "write_statistics": list(numbers),
        "write_batch_size": 1 << 13,
        # On numbers zstd takes twice as long, and saves little.
        "compression": dict.fromkeys(leaves, "zstd") | numbers,
    }


def _leaf(field: pa.Field) -> tuple[str, pa.DataType]:
    path, kind = field.name, field.type
    while pa.types.is_list(kind) or pa.types.is_large_list(kind):
        path, kind = f"{path}.list.element", kind.value_type
    return path, kind


def write_parquet(path: str, table: pa.Table) -> None:
    with parquet_writer(path, table.schema) as writer:
        writer.write_table(table, ROW_GROUP_ROWS)


@contextmanager
def parquet_file(path: str, dictionaries: Sequence[str] = ()) -> Iterator[pq.ParquetFile]:
    """`dictionaries` names string columns to read as Arrow dictionaries."""
    with open_file(path) as file:
        try:
            parquet = pq.ParquetFile(file)
            if present := [name for name in dictionaries if _has_column(parquet, name)]:
                parquet = pq.ParquetFile(file, metadata=parquet.metadata, read_dictionary=present)
        except pa.ArrowInvalid as error:
            raise InputError(f"{path} is not a whole Parquet file: {error}") from None
        yield parquet


def _has_column(parquet: pq.ParquetFile, name: str) -> bool:
    return name.partition(".")[0] in parquet.schema_arrow.names


def read_parquet(path: str, columns: Sequence[str] | None = None) -> pa.Table:
    with parquet_file(path) as parquet:
        return parquet.read(columns)
