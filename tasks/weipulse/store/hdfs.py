"""HDFS as a `FileSystem`, through pydoop's binding of libhdfs.

The binding is used without `pydoop.hdfs`, whose import runs a `hadoop` program that workers lack.
"""

import errno
import io
import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import Any, BinaryIO

import pyarrow as pa

from weipulse.errors import InputError, JobError, PermanentError
from weipulse.store.files import Entry
from weipulse.store.hdfs_streams import Reader, Writer, explained
from weipulse.store.jvm import java_errors, ready_for_jvm

_SCHEME = "hdfs://"
# With high availability, Hadoop's client would try its NameNodes in turn for minutes.
_CONNECT_SECONDS = 45
_BUFFER_BYTES = 64 << 10
# HDFS lets everyone read new files by default, and ours hold people's posts and addresses.
_FILE_MODE = 0o640

_connecting = threading.Lock()
_connections: dict[str, "Hdfs"] = {}


class Hdfs:
    """Paths are whole `hdfs://` addresses, and come back spelled as they were given."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self.user_folder: str = connection.get_working_directory()

    def open(self, path: str) -> pa.NativeFile:
        entry = self.stat(path)
        if entry.is_folder:
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        with explained("open", path):
            reader = Reader(self._connection.open_file(_inner(path), "r"), path, entry.size)
        return pa.PythonFile(io.BufferedReader(reader, _BUFFER_BYTES), mode="r")

    @contextmanager
    def create(self, path: str) -> Iterator[BinaryIO]:
        with explained("create", path):
            writer = Writer(self._connection.open_file(_inner(path), "w"), path)
        with io.BufferedWriter(writer, _BUFFER_BYTES) as file:
            with explained("protect", path):
                self._connection.chmod(_inner(path), _FILE_MODE)
            yield file

    def append(self, path: str) -> BinaryIO:
        """This fails for a minute after the file's last writer was killed."""
        with explained("append to", path):
            file = self._connection.open_file(_inner(path), "a")
        return io.BufferedWriter(Writer(file, path), _BUFFER_BYTES)

    def stat(self, path: str) -> Entry:
        with explained("look up", path):
            return _entry(path, self._connection.get_path_info(_inner(path)))

    def exists(self, path: str) -> bool:
        """pydoop's own `exists` also answers no when the NameNode is away."""
        with suppress(FileNotFoundError):
            return bool(self.stat(path))
        return False

    def entries(self, folder: str) -> list[Entry]:
        listed = []
        with suppress(FileNotFoundError), explained("list", folder):
            listed = self._connection.list_directory(_inner(folder))
        found = [_entry(f"{folder}/{info['name'].rpartition('/')[2]}", info) for info in listed]
        return sorted(found, key=lambda entry: entry.path)

    def move(self, source: str, target: str) -> None:
        # Given a folder that exists, HDFS would move the source into it and report success.
        if self.exists(target):
            raise FileExistsError(target)
        self.make_folder(target.rpartition("/")[0])
        try:
            with explained("rename", source):
                self._connection.rename(_inner(source), _inner(target))
        except JobError:
            if self.exists(target):
                raise FileExistsError(target) from None
            self.stat(source)
            raise

    def remove(self, path: str) -> None:
        try:
            with explained("remove", path):
                self._connection.delete(_inner(path), True)
        except JobError:
            if self.exists(path):
                raise

    def make_folder(self, path: str, mode: int | None = None) -> None:
        with explained("make", path):
            self._connection.create_directory(_inner(path))
            if mode is not None:
                self._connection.chmod(_inner(path), mode)

    def touch(self, path: str) -> None:
        with explained("touch", path):
            self._connection.utime(_inner(path), int(time.time()), -1)

    def hosts(self, path: str, start: int, length: int) -> list[list[str]]:
        """For each block in the range, the hosts that hold it; none if HDFS cannot tell."""
        with suppress(RuntimeError):
            return self._connection.get_hosts(_inner(path), start, length)
        return []


def hdfs_at(path: str) -> Hdfs:
    """The file system that holds `path`; `hdfs:///...` means the configured default."""
    name = authority(path)
    with _connecting:
        if _process_with_jvm() != os.getpid():
            raise PermanentError("HDFS cannot be used in a process forked after connecting to it.")
        if name not in _connections:
            _connections[name] = _connect_in_time(name)
        return _connections[name]


def authority(path: str) -> str:
    """The NameNode's host and port, or a name service; empty for the default."""
    return path.removeprefix(_SCHEME).partition("/")[0]


@cache
def _process_with_jvm() -> int:
    return os.getpid()


def _connect_in_time(name: str) -> Hdfs:
    connected: Future[Hdfs] = Future()

    def connect() -> None:
        try:
            connected.set_result(_connect(name))
        except Exception as error:
            connected.set_exception(error)

    threading.Thread(target=connect, daemon=True).start()
    try:
        return connected.result(_CONNECT_SECONDS)
    except TimeoutError:
        raise _unreachable(name, f"no answer in {_CONNECT_SECONDS} s") from None


def _connect(name: str) -> Hdfs:
    try:
        with ready_for_jvm(), java_errors() as errors:
            binding = import_module("pydoop.native_core_hdfs")
            files = Hdfs(binding.CoreHdfsFs(f"{_SCHEME}{name}" if name else "default", 0))
            files.exists(f"{_SCHEME}{name}/")
    except ImportError as error:
        raise PermanentError(f"pydoop cannot be loaded ({error}): run `weipulse doctor`.") from None
    except (RuntimeError, JobError, PermissionError) as error:
        raise _unreachable(name, errors[-1] if errors else str(error)) from None
    if not files.user_folder.startswith(_SCHEME):
        raise PermanentError(
            "Hadoop's default file system is not HDFS. Point HADOOP_CONF_DIR at your cluster's "
            "settings, or name the NameNode in the `hadoop.folder` and `store` settings."
        )
    return files


def _unreachable(name: str, cause: str) -> JobError:
    place = f"{_SCHEME}{name}" if name else "the address in core-site.xml"
    return JobError(
        f"Cannot reach HDFS at {place} ({cause}). Start the cluster (`weipulse cluster up` for the "
        "local one), renew your Kerberos ticket if it needs one, or run `weipulse doctor`."
    )


def _inner(path: str) -> str:
    inner = "/" + path.removeprefix(_SCHEME).partition("/")[2]
    # libhdfs damages characters that Java stores as two halves.
    if any(character == ":" or ord(character) > 0xFFFF for character in inner):
        raise InputError(f"{path} cannot be a name on HDFS: leave out colons and emoji.")
    return inner


def _entry(path: str, info: dict[str, Any]) -> Entry:
    return Entry(path, info["size"], info["last_mod"], info["kind"] == "directory")
