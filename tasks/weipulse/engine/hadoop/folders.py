"""The working folder on HDFS: uploads, shipped software and running jobs."""

import hashlib
import re
import time
from contextlib import suppress

from weipulse.errors import PermanentError
from weipulse.store.files import is_hdfs
from weipulse.store.hdfs import authority, hdfs_at

UNUSED_SECONDS = 14 * 24 * 3600
_OUR_NAME = re.compile(r"[/-][0-9a-f]{24}$")


def short_hash(*parts: str) -> str:
    """A stored name for anything; users' own names can hold what HDFS damages."""
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:24]


class WorkingFolder:
    def __init__(self, configured: str) -> None:
        path = configured
        if not is_hdfs(path):
            start = "hdfs://" if path.startswith("/") else f"{hdfs_at('hdfs:///').user_folder}/"
            path = start + path
        self.files = hdfs_at(path)
        self.path = self.qualified(path.rstrip("/"))

    def qualified(self, path: str) -> str:
        """A worker's default file system may not be ours, so it is always told which is meant."""
        if authority(path):
            return path
        return f"hdfs://{authority(hdfs_at(path).user_folder)}{path.removeprefix('hdfs://')}"

    def claim(self, kind: str, name: str) -> str:
        """A private folder, marked as in use. Others of its kind go once they are long unused.

        `name` ends in a `short_hash`. Nothing else is ever deleted, since the user may have named
        a folder that holds things of their own.
        """
        parent = f"{self.path}/{kind}"
        folder = f"{parent}/{name}"
        try:
            self.files.make_folder(folder, 0o700)
        except PermissionError:
            raise PermanentError(
                f"You may not write to {folder}. Ask the cluster's administrator for a home on "
                "HDFS, or name a folder of your own in the `hadoop.folder` setting."
            ) from None
        self.files.touch(folder)
        for entry in self.files.entries(parent):
            if _OUR_NAME.search(entry.path) and time.time() - entry.modified > UNUSED_SECONDS:
                with suppress(PermissionError):
                    self.files.remove(entry.path)
        return folder
