"""The manifest lists every live file. Adding the next one is the single step that publishes.

A file is renamed onto a name that does not exist yet, which is atomic on a local disk and on HDFS.
"""

import json
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypedDict

from weipulse.errors import PermanentError, WeipulseError
from weipulse.store.files import file_system

FORMAT_VERSION = 1
_KEPT_MANIFESTS = 8


class PartitionRecord(TypedDict):
    files: list[str]
    published: str
    note: dict[str, Any]


@dataclass
class Manifest:
    zone: str
    version: int = 0
    # Table name, then the partition's folder below the root.
    tables: dict[str, dict[str, PartitionRecord]] = field(default_factory=dict)
    # What this version changed, so that whoever comes next can finish showing and hiding files.
    added: list[str] = field(default_factory=list)
    # Replaced files and when, kept for a while for readers of older versions.
    retired: dict[str, float] = field(default_factory=dict)
    newly_retired: list[str] = field(default_factory=list)
    format: int = FORMAT_VERSION


def _paths(root: str) -> list[str]:
    entries = file_system(root).entries(f"{root}/_manifest")
    return [entry.path for entry in entries if entry.path.endswith(".json")]


def read_manifest(root: str, zone: str) -> Manifest:
    for _ in range(5):
        paths = _paths(root)
        if not paths:
            return Manifest(zone)
        # Many quick publications can remove the newest manifest that was just listed.
        with suppress(FileNotFoundError), file_system(root).open(paths[-1]) as file:
            return _parse(file.read(), paths[-1], zone)
    raise WeipulseError(f"The store at {root} is changing too fast to read. Try again.")


def _parse(data: bytes, path: str, zone: str) -> Manifest:
    try:
        fields = json.loads(data)
        if fields["format"] > FORMAT_VERSION:
            raise PermanentError(
                f"{path} belongs to a store of format {fields['format']}, and this weipulse reads "
                f"formats up to {FORMAT_VERSION}. Upgrade weipulse."
            )
        manifest = Manifest(**fields)
    except (ValueError, KeyError, TypeError) as error:
        raise PermanentError(
            f"The store's manifest {path} is damaged ({error}). Restore it from a backup, or "
            "move it away to go back to the publication before it, and run `weipulse tidy`."
        ) from None
    if manifest.zone != zone:
        raise PermanentError(
            f"The store's days are cut in {manifest.zone}, but the 'zone' setting is {zone}. "
            "Set it back, or import into a new home."
        )
    return manifest


def write_manifest(root: str, manifest: Manifest) -> None:
    files = file_system(root)
    draft = f"{root}/_scratch/manifest-{uuid.uuid4().hex}"
    try:
        with files.create(draft) as file:
            file.write(json.dumps(vars(manifest), separators=(",", ":")).encode())
        files.move(draft, f"{root}/_manifest/{manifest.version:012}.json")
    except FileExistsError:
        raise WeipulseError(
            f"Another home published to {root} at the same moment. Try again."
        ) from None
    finally:
        files.remove(draft)


def remove_old_manifests(root: str, keep: int = _KEPT_MANIFESTS) -> None:
    for path in _paths(root)[:-keep]:
        file_system(root).remove(path)
