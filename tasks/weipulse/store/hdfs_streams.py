"""pydoop's open files as Python's raw streams, with errors that say what failed."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from weipulse.errors import JobError

# libhdfs copies each write into an array on the JVM's heap.
_MOST_BYTES_IN_A_WRITE = 1 << 20
_PLAIN_ERRORS = (errno.ENOENT, errno.EACCES, errno.EEXIST, errno.ENOTDIR, errno.EDQUOT)


@contextmanager
def explained(action: str, path: str) -> Iterator[None]:
    """libhdfs gives only a number, and one same number for every failure of the cluster."""
    try:
        yield
    except OSError as error:
        if error.errno in _PLAIN_ERRORS:
            raise OSError(error.errno, os.strerror(error.errno), path) from None
        raise JobError(
            f"HDFS could not {action} {path}. Check that its NameNode and DataNodes are running, "
            "out of safe mode, and accept your login: `weipulse doctor`."
        ) from None


class _Stream(io.RawIOBase):
    def __init__(self, file: Any, path: str, position: int = 0) -> None:
        self._file = file
        self._path = path
        self._position = position

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        # libhdfs frees the file even when closing fails, so a second try would crash.
        if not self.closed:
            super().close()
            with explained("close", self._path):
                self._file.close()


class Reader(_Stream):
    """Seeks are put off until a read, since each one can cost a new connection to a DataNode."""

    def __init__(self, file: Any, path: str, size: int) -> None:
        super().__init__(file, path)
        self._size = size
        self._file_position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        with explained("read", self._path):
            if self._position != self._file_position:
                self._file.seek(self._position)
            count = self._file.readinto(memoryview(buffer)[: 1 << 30])
        self._position = self._file_position = self._position + count
        return count


class Writer(_Stream):
    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with explained("write", self._path):
            count = self._file.write(memoryview(data)[:_MOST_BYTES_IN_A_WRITE])
        self._position += count
        return count
