"""Read a byte range of a text file, plain or compressed, as chunks of whole lines."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa

from weipulse.store.files import open_file

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: io.BufferedReader(pa.CompressedInputStream(file, "zstd")),
}


def _decompressor(file: pa.NativeFile) -> Callable[[Any], Any] | None:
    head = file.read(6)
    file.seek(0)
    return next(
        (opener for magic, opener in _DECOMPRESSORS.items() if head.startswith(magic)), None
    )


def is_compressed(path: str) -> bool:
    with open_file(path) as file:
        return _decompressor(file) is not None


@contextmanager
def open_decompressed(path: str, start: int = 0) -> Iterator[BinaryIO]:
    """The file's text from byte `start`. Compression is known by content, not by name."""
    with open_file(path) as file:
        decompressor = _decompressor(file)
        if decompressor is None:
            file.seek(start)
            yield io.BufferedReader(file)
            return
        stream = decompressor(file)
        while start > 0 and (skipped := len(stream.read(min(start, 8 << 20)))):
            start -= skipped
        yield stream


def read_lines(
    path: str, start: int, end: int | None, chunk_bytes: int
) -> Iterator[tuple[int, memoryview]]:
    """The lines that start in the range, with each chunk's offset."""
    offset = max(0, start - 1)
    with open_decompressed(path, offset) as stream:
        if start:
            offset += len(stream.readline())
        while end is None or offset < end:
            chunk = stream.read(chunk_bytes if end is None else min(chunk_bytes, end - offset))
            if not chunk:
                return
            if not chunk.endswith(b"\n"):
                chunk += stream.readline()
            yield offset, memoryview(chunk)
            offset += len(chunk)
