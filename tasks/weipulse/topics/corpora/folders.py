"""A corpus with a folder for each topic and a file for each text, on disk or in a zip file."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePosixPath

import polars as pl

from weipulse import progress
from weipulse.errors import InputError
from weipulse.tabular.unpacking import check_expansion, read_bytes
from weipulse.text import decode

_SYSTEM_FILES = ("__macosx", "thumbs.db", "desktop.ini")
# Folders that divide a corpus into parts, and are not topics.
_PARTS = {"train", "test", "dev", "val", "valid", "answer", "训练集", "测试集"}
_UTF8_NAME = 0x800
_FILES_AT_ONCE = 4096


def read_folders(path: Path, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    if path.is_dir():
        files = {
            file.relative_to(path).as_posix(): file for file in path.rglob("*") if file.is_file()
        }
        yield from _read_files(path, {n: partial(read_bytes, f) for n, f in files.items()}, dropped)
        return
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            check_expansion(path, path.stat().st_size, sum(member.file_size for member in members))
            readers = [partial(archive.read, member) for member in members]
            yield from _read_files(
                path, dict(zip(_names(members, path), readers, strict=True)), dropped
            )
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, UnicodeError) as error:
        raise InputError(f"Cannot unpack {path}: {error}. Copy it again, or unpack it.") from None


def _names(members: list[zipfile.ZipInfo], path: Path) -> list[str]:
    """zipfile takes unmarked names for cp437; they are in the encoding of whoever packed them."""
    unmarked = [member.filename for member in members if not member.flag_bits & _UTF8_NAME]
    mended = decode("\n".join(unmarked).encode("cp437"), path).split("\n")
    spelled = dict(zip(unmarked, mended, strict=False))
    return [spelled.get(m.filename, m.filename).replace("\\", "/") for m in members]


def _topics(names: list[str]) -> dict[str, str]:
    """Each file's topic: its folder at the first level where the files part ways."""
    folders = {
        name: [part for part in PurePosixPath(name).parts[:-1] if part.lower() not in _PARTS]
        for name in names
    }
    level = 0
    while True:
        topics = {name: parts[level] for name, parts in folders.items() if len(parts) > level}
        if len(set(topics.values())) != 1 or max(map(len, folders.values())) == level + 1:
            return topics
        level += 1


def _read_files(
    source: Path, readers: Mapping[str, Callable[[], bytes]], dropped: Counter[str]
) -> Iterator[pl.DataFrame]:
    def is_hidden(name: str) -> bool:
        return any(
            part.startswith(".") or part.lower() in _SYSTEM_FILES for part in name.split("/")
        )

    names = sorted(name for name in readers if not is_hidden(name))
    topics = _topics(names)
    if not topics:
        raise InputError(
            f"{source} has no folder of texts for each topic. If the corpus is a table in it, "
            "give that file."
        )
    dropped["outside a topic's folder"] += len(names) - len(topics)
    names = list(topics)
    with progress.track(f"Reading {source.name}", len(names)) as advance:
        for start in range(0, len(names), _FILES_AT_ONCE):
            rows = []
            for name in names[start : start + _FILES_AT_ONCE]:
                data = readers[name]()
                try:
                    rows.append((decode(data, name).strip() or None, topics[name]))
                except InputError:
                    dropped["not UTF-8, UTF-16 or GBK"] += 1
                advance(1)
            yield pl.DataFrame(rows, {"text": pl.String, "topic": pl.String}, orient="row")
