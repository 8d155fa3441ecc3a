"""The store: snapshots to read, publications to write, and room for work in progress."""

import logging
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from weipulse.store.files import file_system, hidden_name
from weipulse.store.manifest import Manifest, read_manifest, remove_old_manifests, write_manifest
from weipulse.store.publication import Publication
from weipulse.store.snapshot import Snapshot
from weipulse.window import DEFAULT_ZONE

log = logging.getLogger(__name__)

# A reader has this long to finish with a file that has been replaced.
_RETIRED_SECONDS = 6 * 3600
# Long enough to clear a failed task on Monday and find what Friday's earlier tasks left for it.
_ABANDONED_SECONDS = 7 * 24 * 3600
# Files that others have put among ours are left alone.
_OWN_FILE = re.compile(r"/[0-9a-f]{20}\.parquet$")


class Store:
    def __init__(self, root: str, locks: Path, zone: str = DEFAULT_ZONE) -> None:
        self.root = root.rstrip("/")
        self.zone = zone
        self._locks = locks

    def snapshot(self) -> Snapshot:
        return Snapshot(self.root, read_manifest(self.root, self.zone))

    @contextmanager
    def publish(self) -> Iterator[Publication]:
        """Everything added in the block is published at its end; after an error, nothing is."""
        publication = Publication(self.root)
        try:
            yield publication
        except BaseException:
            publication.discard()
            raise
        with self.lock("manifest"):
            manifest = read_manifest(self.root, self.zone)
            self._settle(manifest)
            if publication.is_empty:
                return
            self._delete_retired(manifest, older_than=_RETIRED_SECONDS)
            publication.apply_to(manifest)
            write_manifest(self.root, manifest)
            self._settle(manifest)
            remove_old_manifests(self.root)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Hold this from the snapshot to the publication whenever new rows depend on old ones.

        A thread may take it again while it holds it. It ends with its process, however that dies.
        """
        self._locks.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._locks / f"{name}.lock", is_singleton=True)
        try:
            lock.acquire(timeout=3)
        except Timeout:
            log.warning("Waiting for another weipulse process to finish with %s.", name)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def new_scratch(self, label: str) -> str:
        """A new folder path for output that a later step will read, then `remove_scratch`."""
        return f"{self.root}/_scratch/{label}-{uuid.uuid4().hex[:12]}"

    def remove_scratch(self, path: str) -> None:
        if not path.startswith(f"{self.root}/_scratch/") or ".." in path[len(self.root) :]:
            raise ValueError(f"{path} is not a scratch folder of {self.root}")
        file_system(path).remove(path)

    def remove_all_scratch(self, label: str) -> None:
        for entry in file_system(self.root).entries(f"{self.root}/_scratch"):
            if entry.path.rpartition("/")[2].rpartition("-")[0] == label:
                self.remove_scratch(entry.path)

    @contextmanager
    def scratch(self, label: str) -> Iterator[str]:
        path = self.new_scratch(label)
        try:
            yield path
        finally:
            self.remove_scratch(path)

    def sweep(self, *, erase_replaced: bool = False) -> None:
        """Delete what killed runs left behind; on request, also every replaced file at once."""
        files = file_system(self.root)
        with self.lock("manifest"):
            manifest = read_manifest(self.root, self.zone)
            self._settle(manifest)
            self._delete_retired(manifest, older_than=0 if erase_replaced else _RETIRED_SECONDS)
            awaited = {hidden_name(f"{self.root}/{path}") for path in manifest.retired}
            live = {
                hidden_name(path): path
                for records in manifest.tables.values()
                for folder, record in records.items()
                for path in (f"{self.root}/{folder}/{name}" for name in record["files"])
            }
            leftovers = files.entries(f"{self.root}/_scratch")
            folders = [f"{self.root}/{name}" for name in manifest.tables]
            while folders:
                for entry in files.entries(folders.pop()):
                    if entry.is_folder:
                        folders.append(entry.path)
                    elif entry.path in live:
                        # Someone has gone back to an older manifest.
                        files.move(entry.path, live[entry.path])
                    elif _OWN_FILE.search(entry.path) and hidden_name(entry.path) not in live:
                        files.move(entry.path, hidden_name(entry.path))
                    elif entry.path.endswith(".hidden") and entry.path not in awaited:
                        leftovers.append(entry)
            for entry in leftovers:
                if time.time() - entry.modified > _ABANDONED_SECONDS:
                    files.remove(entry.path)

    def _settle(self, manifest: Manifest) -> None:
        """Make the names that other programs see match the manifest. Safe to repeat."""
        files = file_system(self.root)
        retired = [f"{self.root}/{path}" for path in manifest.newly_retired]
        added = [f"{self.root}/{path}" for path in manifest.added]
        moves = [(p, hidden_name(p)) for p in retired] + [(hidden_name(p), p) for p in added]
        for source, target in moves:
            with suppress(FileNotFoundError, FileExistsError):
                files.move(source, target)

    def _delete_retired(self, manifest: Manifest, older_than: float) -> None:
        for path, since in list(manifest.retired.items()):
            if time.time() - since >= older_than:
                file_system(self.root).remove(hidden_name(f"{self.root}/{path}"))
                del manifest.retired[path]
