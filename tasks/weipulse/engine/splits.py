"""Cut a job's input into splits, and read one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import pyarrow as pa

from weipulse.engine.blocks import BATCH_ROWS, Block, RowGroup, TableBlock
from weipulse.engine.lines import is_compressed
from weipulse.errors import InputError
from weipulse.store.files import file_size
from weipulse.store.parquet import parquet_file


@dataclass(frozen=True)
class FileRange:
    """The lines, or Parquet row groups, that start from byte `start` and before `end`.

    In a compressed text file the offsets count decompressed bytes. None is the file's end.
    `tag` is the job's own, and tells its mapper about the file even when the file is a copy.
    """

    path: str
    start: int = 0
    end: int | None = None
    tag: str = ""


Input: TypeAlias = str | FileRange | pa.Table
Piece: TypeAlias = FileRange | pa.Table


@dataclass(frozen=True)
class Split:
    """One map task's input: part of a large file or table, or several small ones."""

    pieces: tuple[Piece, ...]

    def blocks(self, dictionaries: Sequence[str] = ()) -> Iterator[Block]:
        """`dictionaries` names string columns of Parquet files to read as Arrow dictionaries."""
        for piece in self.pieces:
            if isinstance(piece, FileRange):
                yield from _row_groups(piece, dictionaries)
            else:
                yield TableBlock(piece)

    def batches(
        self,
        columns: Sequence[str] | None = None,
        rows: int = BATCH_ROWS,
        dictionaries: Sequence[str] = (),
    ) -> Iterator[pa.RecordBatch]:
        """Columns of Parquet files and tables, at most `rows` at a time."""
        for block in self.blocks(dictionaries):
            yield from block.batches(columns, rows)


def _row_groups(piece: FileRange, dictionaries: Sequence[str]) -> Iterator[RowGroup]:
    with parquet_file(piece.path, dictionaries) as parquet:
        schema = parquet.schema_arrow
        for index in range(parquet.num_row_groups):
            group = RowGroup(parquet, index, schema, piece.path)
            offset = group.first_byte
            if piece.start <= offset and (piece.end is None or offset < piece.end):
                yield group


def measure(inputs: Sequence[Input]) -> list[tuple[Piece, int]]:
    """Each input with its size in bytes."""
    measured: list[tuple[Piece, int]] = []
    for given in inputs:
        piece = FileRange(given) if isinstance(given, str) else given
        if not isinstance(piece, FileRange):
            measured.append((piece, piece.nbytes))
            continue
        try:
            size = file_size(piece.path)
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise InputError(f"Cannot read {piece.path}: {error.strerror}.") from None
        if piece.end is not None:
            size = piece.end - piece.start
        elif not is_compressed(piece.path):
            piece, size = replace(piece, end=size), size - piece.start
        measured.append((piece, size))
    return measured


def plan_splits(measured: Sequence[tuple[Piece, int]], split_bytes: int) -> list[Split]:
    """Every split but the last is filled, so that tasks finish together."""
    splits: list[list[Piece]] = []
    room = 0
    for whole, size in measured:
        can_cut = not isinstance(whole, FileRange) or not is_compressed(whole.path)
        taken = 0
        while taken < size:
            if room <= 0:
                splits.append([])
                room = split_bytes
            length = min(room, size - taken) if can_cut else size
            splits[-1].append(whole if length == size else _part(whole, size, taken, length))
            taken, room = taken + length, room - length
    return [Split(tuple(pieces)) for pieces in splits]


def _part(whole: Piece, size: int, start: int, length: int) -> Piece:
    if isinstance(whole, FileRange):
        return replace(whole, start=whole.start + start, end=whole.start + start + length)
    first, last = (whole.num_rows * edge // size for edge in (start, start + length))
    return whole.slice(first, last - first)
