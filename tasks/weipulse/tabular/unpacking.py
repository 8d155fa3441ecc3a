"""A file's bytes, unpacked if they are compressed, within limits."""

import bz2
import gzip
import io
import lzma
import zlib
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path

from weipulse.errors import InputError
from weipulse.text import Data

MAX_FILE_BYTES = 4 << 30
# A compressed file may expand to this many times its size, or to the allowance if that is more.
MAX_EXPANSION = 100
EXPANSION_ALLOWANCE = 256 << 20
_MAPPED_BYTES = 4 << 20
_OPENERS = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


def inner_name(path: Path) -> Path:
    """`posts.csv.gz` holds `posts.csv`."""
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GB. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    opener = _OPENERS.get(path.suffix.lower())
    if opener is None:
        return data
    unpacked = io.BytesIO()
    try:
        with opener(io.BytesIO(data)) as file:  # type: ignore[operator]
            while block := file.read(16 << 20):
                check_expansion(path, len(data), unpacked.tell() + len(block))
                unpacked.write(block)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"Cannot unpack {path}: {error}. Copy it again.") from None
    return unpacked.getvalue()


def map_bytes(path: Path) -> Data:
    """`read_bytes`, but without copying a large file into memory."""
    with suppress(OSError):
        if inner_name(path) == path and _MAPPED_BYTES < path.stat().st_size <= MAX_FILE_BYTES:
            with path.open("rb") as file:
                return mmap(file.fileno(), 0, access=ACCESS_READ)
    return read_bytes(path)


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > min(MAX_FILE_BYTES, max(EXPANSION_ALLOWANCE, MAX_EXPANSION * packed)):
        raise InputError(
            f"{path} expands past the limit ({MAX_EXPANSION} times its size, and "
            f"{MAX_FILE_BYTES >> 30} GB). Unpack it yourself, and split it if it is that large."
        )
