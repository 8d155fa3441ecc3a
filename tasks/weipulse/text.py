"""Turn a user's file into text."""

from mmap import mmap
from pathlib import Path
from typing import TypeAlias, TypeVar

from weipulse.errors import InputError

Data: TypeAlias = bytes | mmap
_D = TypeVar("_D", bound=Data)

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030")
_EXAMINED_BYTES = 1 << 21


def _encoding(data: Data) -> str:
    import chardet

    found = chardet.detect(
        data[: _EXAMINED_BYTES + 1],
        include_encodings=_ENCODINGS,
        no_match_encoding="gb18030",
        max_bytes=_EXAMINED_BYTES,
        compat_names=False,
    )
    return (found["encoding"] or "utf-8").replace("ascii", "utf-8")


def not_text(source: str | Path) -> InputError:
    return InputError(f"{source} is not all text in UTF-8, UTF-16 or GBK. Save it as UTF-8.")


def decode(data: Data, source: str | Path) -> str:
    try:
        return str(data, _encoding(data))
    except UnicodeDecodeError:
        raise not_text(source) from None


def as_utf8(data: _D, source: str | Path) -> _D | bytes:
    """UTF-8 is passed on uncopied, with its BOM, for the parser that reads it to validate."""
    return data if _encoding(data).startswith("utf-8") else decode(data, source).encode()


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
