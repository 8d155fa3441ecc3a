"""Read a byte range of a text file, plain or compressed, as chunks of whole lines."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from weipulse.errors import InputError
from weipulse.store.files import open_file

LONGEST_LINE = 16 << 20
# An archive may unpack to this many bytes, plus this many times its own size. Logs reach about 50.
FREE_EXPANSION_BYTES = 256 << 20
EXPANSION_RATIO = 500
# This many bytes can be read past the end of a chunk, so that kernels may load whole vectors.
PADDING = 64

# What is decompressed in one step, and so the most that is lost before the point of damage.
_STEP_BYTES = 128 << 10
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: io.BufferedReader(pa.CompressedInputStream(file, "zstd")),
}


class ArchiveError(InputError):
    """Raised once the whole lines before the damage, or before the limit, have been given."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path} {cause}")
        self.cause = cause


class _Archive(io.RawIOBase):
    def __init__(self, path: str, size: int, stream: Any) -> None:
        self._path = path
        self._stream = stream
        self._allowed = FREE_EXPANSION_BYTES + EXPANSION_RATIO * size
        self._fault = ""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        filled = 0
        while filled < len(buffer) and not self._fault:
            if not (step := self._step(min(len(buffer) - filled, _STEP_BYTES))):
                break
            buffer[filled : filled + len(step)] = step
            filled += len(step)
        if self._fault and not filled:
            raise ArchiveError(self._path, self._fault)
        return filled

    def _step(self, size: int) -> bytes:
        try:
            data = self._stream.read1(size)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            self._fault = f"is cut off or damaged ({error}). Copy it again."
            return b""
        self._allowed -= len(data)
        if self._allowed < 0:
            self._fault = (
                f"unpacks to more than {EXPANSION_RATIO} times its size. "
                "If that is right, unpack it first."
            )
        return data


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
def open_decompressed(path: str, start: int = 0) -> Iterator["io.BufferedReader[Any]"]:
    """The file's text from byte `start`. Compression is known by content, not by name."""
    with open_file(path) as file:
        decompressor = _decompressor(file)
        if decompressor is None:
            file.seek(start)
            yield io.BufferedReader(file)
            return
        stream = io.BufferedReader(_Archive(path, file.size(), decompressor(file)))
        while start > 0 and (skipped := len(stream.read1(min(start, 1 << 20)))):
            start -= skipped
        yield stream


def read_lines(
    path: str, start: int, end: int | None, chunk_bytes: int, cut_at: int | None = None
) -> Iterator[tuple[int, memoryview]]:
    """The lines that start in the range, with each chunk's offset.

    A chunk is overwritten by the next one. A line longer than `cut_at` may come as a chunk of its
    first bytes only, still longer than that; without `cut_at`, `LONGEST_LINE` is an error.
    """
    # Reading starts a byte early, inside the line that is not ours.
    offset, skipping = max(0, start - 1), start > 0
    room = chunk_bytes if end is None else min(chunk_bytes, max(0, end - offset) + 1024)
    buffer, held = bytearray(room + PADDING), 0
    with open_decompressed(path, offset) as stream:
        while end is None or offset < end:
            read = stream.readinto1(memoryview(buffer)[held:room])
            held += read
            if not read:
                if held and not skipping:
                    yield offset, memoryview(buffer)[:held]
                return
            if skipping:
                newline = buffer.find(b"\n", 0, held)
                used, skipping = (held, True) if newline < 0 else (newline + 1, False)
                buffer[: held - used] = buffer[used:held]
                offset, held = offset + used, held - used
            if used := _whole_lines(buffer, held, None if end is None else end - offset):
                yield offset, memoryview(buffer)[:used]
                buffer[: held - used] = buffer[used:held]
                offset, held = offset + used, held - used
            elif held > (cut_at or LONGEST_LINE):
                if cut_at is None:
                    raise InputError(
                        f"{path} has a line of more than {LONGEST_LINE >> 20} MB at byte {offset}."
                    )
                yield offset, memoryview(buffer)[:held]
                offset, held, skipping = offset + held, 0, True
            elif held == room:
                buffer, room = buffer + bytes(room), room * 2


def _whole_lines(buffer: bytearray, held: int, limit: int | None) -> int:
    """The length of the whole lines that start before `limit`."""
    if limit is not None and limit <= 0:
        return 0
    if limit is not None and (last := buffer.find(b"\n", limit - 1, held)) >= 0:
        return last + 1
    return buffer.rfind(b"\n", 0, held) + 1
