"""Turn a user's file into text."""

from pathlib import Path

from charset_normalizer import from_bytes

from weipulse.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "gb18030"]


def decode(data: bytes, source: str | Path) -> str:
    # The threshold is lifted because posts, full of symbols and emoji, look like noise to it.
    best = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100.0).best()
    if best is None:
        raise InputError(f"{source} is not text in UTF-8, UTF-16 or GBK. Save it as UTF-8.")
    return str(best)


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def as_utf8(data: bytes, source: str | Path) -> bytes:
    return decode(data, source).encode()
