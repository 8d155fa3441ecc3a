"""The few file operations that a local disk and HDFS can both do in one step."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO, Protocol

import pyarrow as pa


@dataclass(frozen=True)
class Entry:
    path: str
    size: int
    modified: float
    is_folder: bool


class FileSystem(Protocol):
    """Paths are absolute strings. An absent one raises FileNotFoundError, and nothing else does."""

    def open(self, path: str) -> pa.NativeFile:
        """A seekable file to read."""

    def create(self, path: str) -> AbstractContextManager[BinaryIO]:
        """A file to write, with its folders made. It is durable once the block ends."""

    def stat(self, path: str) -> Entry: ...

    def entries(self, folder: str) -> list[Entry]:
        """A folder's children by name; none if it is absent."""

    def move(self, source: str, target: str) -> None:
        """Rename a file, making the target's folders. FileExistsError if the target exists."""

    def remove(self, path: str) -> None:
        """Remove a file or a whole folder, if it is there."""


class LocalDisk:
    def open(self, path: str) -> pa.NativeFile:
        return pa.OSFile(path)

    @contextmanager
    def create(self, path: str) -> Iterator[BinaryIO]:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def stat(self, path: str) -> Entry:
        status = os.stat(path)
        return Entry(path, status.st_size, status.st_mtime, os.path.isdir(path))

    def entries(self, folder: str) -> list[Entry]:
        found = []
        for name in sorted(os.listdir(folder)) if os.path.exists(folder) else ():
            with suppress(FileNotFoundError):
                found.append(self.stat(f"{folder}/{name}"))
        return found

    def move(self, source: str, target: str) -> None:
        if os.path.exists(target):
            raise FileExistsError(target)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.rename(source, target)

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            if os.path.isdir(path):
                shutil.rmtree(path)
            else:
                os.remove(path)


def is_hdfs(path: str) -> bool:
    return path.startswith("hdfs://")


def file_system(path: str) -> FileSystem:
    if not is_hdfs(path):
        return LocalDisk()
    from weipulse.store.hdfs import hdfs_at

    return hdfs_at(path)


def hidden_name(path: str) -> str:
    """Where a stored file waits before it is published, and after it is replaced.

    DuckDB's `*.parquet`, Spark and Hive all pass over this name.
    """
    folder, _, name = path.rpartition("/")
    return f"{folder}/.{name}.hidden"


def open_file(path: str) -> pa.NativeFile:
    """Open any file; a stored one is found even while a publication hides or shows it."""
    files = file_system(path)
    for name in (path, hidden_name(path), path):
        with suppress(FileNotFoundError):
            return files.open(name)
    raise FileNotFoundError(2, "No such file", path)


def file_size(path: str) -> int:
    with open_file(path) as file:
        return file.size()


def copy_file(source: str, target: str) -> None:
    with open_file(source) as reading, file_system(target).create(target) as writing:
        shutil.copyfileobj(reading, writing, 4 << 20)
